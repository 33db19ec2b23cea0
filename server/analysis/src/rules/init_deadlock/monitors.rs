//! An initializer that takes a monitor, and a thread that holds that monitor while it first uses the class.

use model::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{RULE, entries_for, starts_with, two_threads};
use crate::check::{Run, lock_takers};
use crate::machine::{ClassId, Fact, Machine, Monitor, Value};
use crate::wording::short_name;
use crate::{Entry, Finding, Place, Related};

/// A run keeps this many.
const MAX_LOCKS: usize = 64;

/// A monitor that is the same in every run: a class, or the object in one of its static final fields.
type Key = (Name, Option<Name>);

#[derive(Debug)]
pub(super) struct Lock {
    entry: Entry,
    class: Name,
    monitor: Key,
    /// The class is started first and the monitor taken second.
    inside_initializer: bool,
    taken_at: Option<Place>,
    pub steps: Vec<Related>,
}

pub(super) fn collect(run: &Run<'_>, others: &mut Vec<Entry>) -> Vec<Lock> {
    let m = &run.machine;
    let (mut locks, mut seen) = (Vec::new(), FxHashSet::default());
    for event in m.events.iter().filter(|event| event.certain) {
        if locks.len() == MAX_LOCKS {
            break;
        }
        let (class, monitor, taken, inside_initializer) = match event.fact {
            Fact::Locked { class, monitor } if starts_with(run.entry, m.classes[class].name) => {
                (class, monitor, event.at, true)
            }
            Fact::StartedUnderLock { class, monitor, locked_at } => (class, monitor, locked_at, false),
            _ => continue,
        };
        if !seen.insert((class, monitor, inside_initializer)) {
            continue;
        }
        // Whoever gets at a class's own lock has started that class.
        let Some((owner, field)) = owner(m, monitor).filter(|&(owner, _)| owner != class) else { continue };
        let (monitor, name) = ((m.classes[owner].name, field), m.class_name(class));
        let mut steps = m.steps_to(taken);
        let taken_at = m.own_site(m.stack_within(taken, class)).map(|(_, place)| place);
        if inside_initializer {
            steps.extend(m.step(taken, format!("it waits for the monitor of {}", monitor_name(monitor))));
            others.extend(taken_at.iter().flat_map(|_| entries_for(m, owner, lock_takers)));
        } else {
            steps.extend(m.step(taken, format!("it takes the monitor of {}", monitor_name(monitor))));
            steps.extend(m.steps_after(taken.frame, event.at));
            steps.extend(m.step(event.at, format!("it waits for `{name}`")));
        }
        locks.push(Lock {
            entry: run.entry,
            class: m.classes[class].name,
            monitor,
            inside_initializer,
            taken_at,
            steps,
        });
    }
    locks
}

fn owner(m: &Machine<'_>, monitor: Monitor) -> Option<(ClassId, Option<Name>)> {
    match monitor {
        Monitor::Class(class) => Some((class, None)),
        Monitor::Object(object) => m.classes.iter().find_map(|(id, class)| {
            let index = m.object(class.statics)?.slots.iter().position(|&slot| slot == Value::Object(object))?;
            let field = m.field_id(id, index);
            field.is_final.then(|| (id, Some(m.field(field).name)))
        }),
        Monitor::Unknown => None,
    }
}

fn monitor_name((class, field): Key) -> String {
    format!("`{}.{}`", short_name(class), field.map_or("class", Name::as_str))
}

pub(super) fn conclude(mut locks: Vec<&Lock>, findings: &mut Vec<Finding>) {
    locks.sort_by_key(|lock| std::cmp::Reverse(lock.steps.len()));
    let outside = locks.iter().filter(|lock| !lock.inside_initializer);
    let holders: FxHashMap<_, _> = outside.map(|lock| ((lock.class, lock.monitor), lock)).collect();
    for lock in locks.iter().filter(|lock| lock.inside_initializer) {
        let (Some(holder), Some(place)) = (holders.get(&(lock.class, lock.monitor)), lock.taken_at) else { continue };
        let (class, monitor) = (short_name(lock.class), monitor_name(lock.monitor));
        let message = format!(
            "two threads deadlock if one initializes `{class}` while the other holds {monitor} and first uses `{class}`"
        );
        let mut finding = Finding::new(&RULE, place, message);
        finding.related = two_threads(&lock.steps, &holder.steps);
        (finding.witness.entries, finding.witness.classes) = (vec![lock.entry, holder.entry], vec![lock.class]);
        findings.push(finding);
    }
}
