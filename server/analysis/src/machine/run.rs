//! Starting a run from an entry.

use model::{Flags, Name, descriptor, name};

use super::arguments;
use super::hosted;
use super::lifetimes;
use super::{ClassId, Flow, LoaderId, Lookup, Machine, Stop, Trigger, Value};
use crate::machine::lifetimes::deployment;
use crate::{Action, Entry, Inputs};

impl Machine<'_> {
    /// Runs an entry, and says whether it can return. Afterwards the heap is the state in which the entry ended.
    pub fn run(&mut self, entry: Entry) -> bool {
        // The caller may have looked into the table.
        self.add_class_states();
        let loader = LoaderId::declared(entry.loader);
        let Ok(Lookup::Found(class)) = self.load(loader, entry.class) else { return false };
        if !self.mode.past_is_unknown || entry.inputs == Inputs::FromHost {
            let context = if entry.loader < model::loader::APP { LoaderId::APP } else { loader };
            self.heap.context_loader = self.loader_value(context).ok();
        }
        lifetimes::watch_lifetimes(self, entry.action);
        let agents = if entry.action == Action::Main { crate::intrinsics::start_agents(self) } else { Ok(()) };
        let returns = agents.and_then(|()| self.perform(class, entry)).is_ok();
        if !returns && let Some(first) = self.thrown.pop() {
            self.heap = first.heap;
            for other in std::mem::take(&mut self.thrown) {
                self.join(&mut [], &[], &other.heap, false);
            }
        }
        lifetimes::conclude_lifetimes(self, entry.action);
        returns
    }

    fn perform(&mut self, class: ClassId, Entry { action, inputs, .. }: Entry) -> Flow<Value> {
        if let Action::Initialize { host: Some(host) } = action
            && let Some(host) = self.resolve_class(class, host)?
        {
            self.reach(host)?;
        }
        if action != Action::Deploy {
            self.initialize(class, Trigger::Entry)?;
        }
        match action {
            Action::Deploy => deployment::deploy(self, self.classes[class].loader),
            Action::Initialize { .. } => Ok(Value::VOID),
            Action::Main => self.launch(class, inputs),
            Action::Call { name, descriptor } if inputs == Inputs::FromHost => hosted::call_as_host(
                self,
                self.classes.declared_method(class, name, descriptor).ok_or(Stop::Unmodelled)?,
            ),
            Action::Call { name, descriptor } => self.call_with_unknowns(class, name, descriptor),
        }
    }

    /// Initializes a class, after the classes around it that other code has to go through.
    fn reach(&mut self, class: ClassId) -> Flow<()> {
        let mut path = vec![class];
        while let Some(root) = self.classes[class].root
            && let Some(hidden) = self.classes[path[path.len() - 1]].declared()
            && !crate::classes::is_open(self.world, root, hidden)
            && let Some(outer) = hidden.nesting.outer()
            && let Some(outer) = self.resolve_class(class, outer)?.filter(|outer| !path.contains(outer))
        {
            path.push(outer);
        }
        path.into_iter().rev().try_for_each(|class| self.initialize(class, Trigger::Entry))
    }

    fn launch(&mut self, class: ClassId, inputs: Inputs) -> Flow<Value> {
        let main = self.classes.launched_method(class).ok_or(Stop::Unmodelled)?;
        let mut arguments = Vec::new();
        if !self.classes.method(main).is_static() {
            arguments.push(self.call_with_unknowns(class, name!("<init>"), name!("()V"))?);
        }
        if self.classes.method(main).descriptor != "()V" {
            arguments.push(arguments::make_arguments(self, inputs).unwrap_or(Value::NonNull));
        }
        self.invoke(main, &arguments)
    }

    /// Gives the receiver.
    fn call_with_unknowns(&mut self, class: ClassId, name: Name, signature: Name) -> Flow<Value> {
        let method = self.classes.declared_method(class, name, signature).ok_or(Stop::Unmodelled)?;
        let mut arguments: Vec<_> = descriptor::parameters(&signature).map(|_| Value::Unknown).collect();
        let mut receiver = Value::NonNull;
        if !self.classes.method(method).is_static() {
            // An object of the class itself, so that its calls of its own methods are followed.
            if name == "<init>" {
                receiver = Value::Object(self.instantiate(class));
            } else if !self.classes[class].flags().contains(Flags::ABSTRACT) {
                receiver = Value::Object(self.allocate(class, self.unknown_slots(class), super::Native::None));
            }
            arguments.insert(0, receiver);
        }
        let result = self.invoke(method, &arguments)?;
        if self.trial.is_some() {
            // The caller is left with both.
            for value in [result, receiver] {
                self.escape(value);
            }
        }
        Ok(receiver)
    }
}
