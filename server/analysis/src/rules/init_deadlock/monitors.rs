//! An initializer that takes a monitor, and a thread that holds that monitor while it first uses the class.

use model::loader::LoaderIndex;
use model::{Flags, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{RULE, starts_with, two_threads};
use crate::check::Run;
use crate::machine::{ClassId, Fact, Machine, Monitor, ObjectId, Value};
use crate::wording::short_name;
use crate::{Entry, Finding, ModuleId, Place, Related};

/// How many final fields may lie between a static and its monitor.
const MAX_FIELDS: usize = 3;
/// A run keeps this many.
const MAX_LOCKS: usize = 64;

/// A monitor that is the same in every run: a class, or what one of its final statics reaches through final fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Key {
    owner: Name,
    fields: Vec<Name>,
}

/// A monitor that an initializer of the workspace takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WantedMonitor {
    pub module: ModuleId,
    pub loader: LoaderIndex,
    /// The class itself, or the one whose static leads to the object.
    pub owner: Name,
    pub field: Option<Name>,
    /// The object that the static holds has methods of its own, which may take the monitor.
    pub is_locked_by_methods: bool,
}

#[derive(Debug)]
pub(super) struct Lock {
    entry: Entry,
    class: Name,
    monitor: Key,
    /// The class is started first and the monitor taken second.
    inside_initializer: bool,
    taken_at: Option<Place>,
    pub steps: Vec<Related>,
    pub wanted: Option<WantedMonitor>,
}

pub(super) fn collect(run: &Run<'_>) -> Vec<Lock> {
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
        let Some((owner, fields)) = path_to(m, monitor).filter(|&(owner, _)| owner != class) else { continue };
        let is_object_of_user = |object: ObjectId| m.object(object).is_some_and(|it| !m.classes[it.class].in_jdk);
        let wanted = WantedMonitor {
            module: run.entry.module,
            loader: m.classes[owner].loader.index(),
            owner: m.classes[owner].name,
            field: fields.first().copied(),
            is_locked_by_methods: fields.len() > 1
                || matches!(monitor, Monitor::Object(object) if is_object_of_user(object)),
        };
        let is_declared =
            !m.classes.loaders.is_made_in_code(m.classes[owner].loader) && !m.states[owner].preinitialized;
        let monitor = Key { owner: wanted.owner, fields };
        let name = m.classes.class_name(class);
        let mut steps = m.steps_to(taken);
        let taken_at = m.own_site(m.stack_within(taken, class)).map(|(_, place)| place);
        if inside_initializer {
            steps.extend(m.step(taken, format!("it waits for the monitor of {}", monitor_name(&monitor))));
        } else {
            steps.extend(m.step(taken, format!("it takes the monitor of {}", monitor_name(&monitor))));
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
            wanted: (inside_initializer && is_declared && taken_at.is_some()).then_some(wanted),
        });
    }
    locks
}

/// The class that a monitor belongs to, and the shortest chain of fields from there. The user's classes come first.
fn path_to(m: &Machine<'_>, monitor: Monitor) -> Option<(ClassId, Vec<Name>)> {
    let wanted = match monitor {
        Monitor::Class(class) => return Some((class, Vec::new())),
        Monitor::Object(object) => object,
        Monitor::Unknown => return None,
    };
    let mut chains = Vec::new();
    for (class, loaded) in m.classes.iter().filter(|&(class, _)| !m.states[class].preinitialized) {
        let (Some(declared), Some(statics)) = (loaded.declared(), m.object(m.states[class].statics)) else { continue };
        for (field, &value) in declared.fields.iter().zip(&statics.slots) {
            if let (Value::Object(object), true) = (value, field.flags.contains(Flags::STATIC | Flags::FINAL)) {
                chains.push((object, class, vec![field.name]));
            }
        }
    }
    // Another static may be an alias, so the class that made the object has the last word.
    let has_made = |class: ClassId, object| m.states[class].has_made(object);
    for _ in 0..MAX_FIELDS {
        let found = chains.iter().filter(|chain| chain.0 == wanted);
        if let Some((_, class, fields)) = found.min_by_key(|&&(_, class, _)| !has_made(class, wanted)) {
            return Some((*class, fields.clone()));
        }
        chains = chains.iter().flat_map(|chain| extended(m, chain)).collect();
    }
    None
}

type Chain = (ObjectId, ClassId, Vec<Name>);

/// The chains that are one final field longer.
fn extended(m: &Machine<'_>, (object, owner, fields): &Chain) -> Vec<Chain> {
    let Some(object) = m.object(*object) else { return Vec::new() };
    let mut longer = Vec::new();
    for class in m.classes.lineage(object.class).filter(|&class| !m.classes[class].in_jdk) {
        for index in 0..m.classes[class].declared().map_or(0, |class| class.fields.len()) {
            let field = m.classes.field_id(class, index);
            if let Some(&Value::Object(next)) =
                object.slots.get(field.slot as usize).filter(|_| field.is_final && !field.is_static)
            {
                longer.push((next, *owner, [&fields[..], &[m.classes.field(field).name]].concat()));
            }
        }
    }
    longer
}

fn monitor_name(Key { owner, fields }: &Key) -> String {
    let fields: Vec<_> = fields.iter().map(|field| field.as_str()).collect();
    format!("`{}.{}`", short_name(*owner), if fields.is_empty() { "class".into() } else { fields.join(".") })
}

pub(super) fn conclude(mut locks: Vec<&Lock>, findings: &mut Vec<Finding>) {
    locks.sort_by_key(|lock| std::cmp::Reverse(lock.steps.len()));
    let outside = locks.iter().filter(|lock| !lock.inside_initializer);
    let holders: FxHashMap<_, _> = outside.map(|lock| ((lock.class, &lock.monitor), lock)).collect();
    for lock in locks.iter().filter(|lock| lock.inside_initializer) {
        let (Some(holder), Some(place)) = (holders.get(&(lock.class, &lock.monitor)), lock.taken_at) else { continue };
        let (class, monitor) = (short_name(lock.class), monitor_name(&lock.monitor));
        let message = format!(
            "two threads deadlock if one initializes `{class}` while the other holds {monitor} and first uses `{class}`"
        );
        let mut finding = Finding::new(&RULE, place, message);
        finding.related = two_threads(&lock.steps, &holder.steps);
        (finding.witness.entries, finding.witness.classes) = (vec![lock.entry, holder.entry], vec![lock.class]);
        findings.push(finding);
    }
}
