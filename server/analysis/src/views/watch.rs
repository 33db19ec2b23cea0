//! What the instructions of one file see when they run, for hovers and inlay hints.

use model::ir::Op;
use model::{Name, Span};
use rustc_hash::FxHashMap;

use super::{Observation, Seen};
use crate::machine::{EventId, Fact, Machine, Mode, Value};
use crate::rules::read_before_init::misses_a_value;
use crate::{Entry, World};

/// An instruction in a loop is shown with this many different results.
const MAX_RESULTS: usize = 4;
/// A run records this many executions.
const MAX_EVENTS: usize = 20_000;

/// Runs an entry with an eye on a source file.
pub fn observations(world: &dyn World, entry: Entry, file: Name) -> Vec<(Span, Observation)> {
    let mut m = Machine::new(world, Mode { assumes_unset: false, ..Mode::checking(entry.action) });
    m.watched = Some(file);
    m.run(entry);
    let mut seen_at = std::collections::BTreeMap::<Span, Vec<Seen>>::new();
    let mut misses_at = FxHashMap::default();
    for (id, event) in m.trace() {
        if matches!(event.fact, Fact::EarlyRead { .. })
            && m.classes[m.frame(event.at.frame).class].declared().is_some_and(|class| class.origin.path() == file)
        {
            misses_at.entry(event.at.span).or_insert_with(|| misses_a_value(&m, id));
        }
        let Fact::Watched(seen) = &event.fact else { continue };
        let mut seen = seen.clone();
        if let Seen::Read { early, .. } = &mut seen {
            *early &= misses_at.get(&event.at.span) == Some(&true);
        }
        // A loader's path and keepers are known only at the end.
        if let Seen::Loader(loader) = &mut seen
            && let Some((id, _)) = m.classes.loaders.iter().find(|(_, state)| state.name == loader.name)
        {
            *loader = m.final_loader_view(id);
        }
        let results = seen_at.entry(event.at.span).or_default();
        if results.len() < MAX_RESULTS && !results.contains(&seen) {
            results.push(seen);
        }
    }
    seen_at
        .into_iter()
        .flat_map(|(span, all)| all.into_iter().map(move |seen| (span, Observation { entry, seen })))
        .collect()
}

impl Machine<'_> {
    /// Called after each instruction that touches other classes. `result` is `None` if it did not return.
    pub fn watch(&mut self, op: &Op, registers: &[Value], result: Option<Value>, first: EventId) {
        let class = self.current_class();
        if self.classes[class].declared().map(|class| class.origin.path()) != self.watched
            || self.events.len() > MAX_EVENTS
        {
            return;
        }
        let seen = match *op {
            Op::Cast { value, class: target } | Op::InstanceOf { value, class: target, .. } => {
                self.seen_test(registers[value as usize], target)
            }
            Op::GetStatic { field, .. } => result.map(|value| {
                let early = self
                    .events_from(first)
                    .any(|(_, event)| event.at == self.site && matches!(event.fact, Fact::EarlyRead { .. }));
                Seen::Read { value: self.show(value, &field.descriptor), early }
            }),
            Op::Invoke { call, ref arguments, .. } => {
                let made = arguments
                    .first()
                    .filter(|_| call.method.name == "<init>")
                    .map(|&receiver| registers[receiver as usize]);
                let returns_loader = call.method.descriptor.ends_with(")Ljava/lang/ClassLoader;");
                let texts = arguments.iter().filter_map(|&argument| self.string(registers[argument as usize]).ok());
                let named: Vec<_> = texts.map(|text| text.replace('.', "/")).collect();
                self.seen_call(made.or(result), returns_loader, &named, first)
            }
            _ => None,
        };
        if let Some(seen) = seen {
            self.record(Fact::Watched(seen));
        }
    }

    fn seen_test(&mut self, value: Value, target: Name) -> Option<Seen> {
        let loader = self.classes[self.current_class()].loader;
        // Watching must not run a loader's code.
        let target = match self.classes.loaders[loader].declared {
            Some(_) => self.load(loader, target).ok()?.found()?,
            None => self.classes.loaders.already_loaded(loader, target)?,
        };
        let class = self.class_of(value);
        let passes = class.and_then(|class| self.classes.is_subtype(class, target));
        Some(Seen::TypeTest {
            value: class.map(|class| self.classes.runtime_class(class)),
            target: self.classes.runtime_class(target),
            passes,
        })
    }

    /// `named` holds the string arguments, as internal names.
    fn seen_call(
        &mut self,
        result: Option<Value>,
        returns_loader: bool,
        named: &[String],
        first: EventId,
    ) -> Option<Seen> {
        let asked = self.events_from(first).find_map(|(_, event)| match event.fact {
            Fact::Asked { name, .. } if event.at == self.site => Some(name),
            _ => None,
        });
        match result {
            Some(Value::Class(class)) => {
                Some(Seen::Lookup(self.walk(first, self.classes[class].name, Some(class)))).filter(|_| asked.is_some())
            }
            Some(value) if returns_loader || !value.is_null() => {
                Some(Seen::Loader(self.loader_view(self.loader_of(value).ok()?)))
            }
            None if self.events_from(first).any(|(_, event)| matches!(event.fact, Fact::Absent)) => {
                // Linking the call and making its exception ask for other classes at the same site.
                let missing = self.events_from(first).find_map(|(_, event)| match event.fact {
                    Fact::Asked { name, .. } if named.iter().any(|text| name == text.as_str()) => Some(name),
                    _ => None,
                });
                Some(Seen::Lookup(self.walk(first, asked.and(missing)?, None)))
            }
            _ => None,
        }
    }
}
