//! Which fields a step of an initializer touches, through its calls too, and so which steps must keep their order.

use std::collections::BTreeSet;

use model::ir::{Call, ClosureTarget, Inst, MemberRef, Op};
use model::{Class, Flags, Name, Span, descriptor};

use crate::engine::View;
use crate::ide::instructions;
use crate::ide::uses::Use;

/// One fix follows this many calls in all.
const MAX_METHODS: usize = 2_000;

/// The declaring class and the name.
type FieldName = (Name, Name);

#[derive(Default)]
pub struct Effects {
    read: BTreeSet<FieldName>,
    written: BTreeSet<FieldName>,
    /// The fields read whose object the step may change.
    shared: BTreeSet<FieldName>,
}

impl Effects {
    /// Leaves out the field that the step declares, whose order with its users is meant to change.
    pub fn without(mut self, field: FieldName) -> Effects {
        for fields in [&mut self.read, &mut self.written, &mut self.shared] {
            fields.remove(&field);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.read.is_empty() && self.written.is_empty()
    }

    pub fn must_follow(&self, earlier: &Effects) -> bool {
        !(self.read.is_disjoint(&earlier.written)
            && self.written.is_disjoint(&earlier.written)
            && self.written.is_disjoint(&earlier.read)
            && self.shared.is_disjoint(&earlier.shared))
    }
}

/// Follows the workspace's source code from the static initializer of a class, or from its constructors.
pub struct Tracer<'a, 's> {
    view: &'a View<'s>,
    class: &'s Class,
    is_static: bool,
    budget: usize,
}

impl<'a, 's> Tracer<'a, 's> {
    pub fn new(view: &'a View<'s>, class: &'s Class, is_static: bool) -> Self {
        Tracer { view, class, is_static, budget: MAX_METHODS }
    }

    /// `None` once the budget is spent.
    pub fn effects(&mut self, step: Span) -> Option<Effects> {
        let (class, runner) = (self.class, if self.is_static { "<clinit>" } else { "<init>" });
        let runners = (0..class.methods.len()).filter(|&method| class.methods[method].name == runner);
        let code = runners.flat_map(|method| instructions(class, method)).filter(|inst| step.contains(inst.span));
        let mut pending: Vec<_> = code.map(|inst| (class, inst)).collect();
        let (mut effects, mut followed) = (Effects::default(), BTreeSet::new());
        while let Some((user, inst)) = pending.pop() {
            self.note(&mut effects, user, inst);
            for (owner, method) in self.callees(user, inst) {
                if owner.origin.is_source() && followed.insert((owner.name, method)) {
                    self.budget = self.budget.checked_sub(1)?;
                    pending.extend(instructions(owner, method).into_iter().map(|inst| (owner, inst)));
                }
            }
        }
        Some(effects)
    }

    fn note(&self, effects: &mut Effects, user: &Class, inst: &Inst) -> Option<()> {
        let is_own = |field: MemberRef| !self.is_static && field.class == self.class.name;
        let (field, writes) = match inst.op {
            Op::GetStatic { field, .. } => (field, false),
            Op::PutStatic { field, .. } => (field, true),
            Op::GetField { field, .. } if is_own(field) => (field, false),
            Op::PutField { field, .. } if is_own(field) => (field, true),
            _ => return None,
        };
        let (owner, index) = self.view.resolve(user.name, field).filter(|(owner, _)| owner.origin.is_source())?;
        // Another class runs its initializer once, whichever step comes first.
        if owner.name != self.class.name
            && owner.initializers.iter().any(|step| step.span.contains(inst.span))
            && user.name == owner.name
        {
            return None;
        }
        let name = (owner.name, field.name);
        let is_mutable = descriptor::is_reference(&field.descriptor)
            && field.descriptor != "Ljava/lang/String;"
            && !owner.fields[index].flags.intersects(Flags::ENUM | Flags::SYNTHETIC);
        if writes { &mut effects.written } else { &mut effects.read }.insert(name);
        effects.shared.extend(Some(name).filter(|_| is_mutable && !writes));
        Some(())
    }

    /// The methods that an instruction runs or hands out, with the initializer that it may trigger.
    fn callees(&self, user: &Class, inst: &Inst) -> Vec<(&'s Class, usize)> {
        let resolve = |call: Call| Vec::from_iter(self.view.resolve(user.name, call.method));
        let used = Use::of(self.view, user, inst).map(|used| used.class).filter(|used| used.name != self.class.name);
        let mut callees = match (&inst.op, used) {
            (Op::Invoke { call, .. }, _) => resolve(*call),
            (Op::Closure { closure, .. }, _) => match closure.target {
                ClosureTarget::Method(call) => resolve(call),
                ClosureTarget::Lambda { .. } => Vec::new(),
            },
            // A subtype's methods may be called through its supertype.
            (Op::New { .. }, Some(made)) if is_subtype(made) => {
                let methods = (0..made.methods.len()).filter(|&method| !made.methods[method].is_static());
                methods.map(|method| (made, method)).collect()
            }
            _ => Vec::new(),
        };
        callees.extend(used.and_then(|used| Some((used, used.static_initializer()?))));
        callees
    }
}

fn is_subtype(class: &Class) -> bool {
    !class.interfaces.is_empty() || class.superclass.is_some_and(|parent| parent != "java/lang/Object")
}
