//! The order in which classes are initialized.

use model::loader::LoaderIndex;
use model::{Flags, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BackEdge, Order, OrderStep, Shown, StaticValue};
use crate::machine::{ClassId, Event, Fact, FrameKind, InitState, Machine, Mode, Shuffle, Site, main_method};
use crate::{Action, Entry, World};

/// `None` if `loader` does not find the class.
pub fn order(world: &dyn World, loader: LoaderIndex, class: Name, run_main: bool) -> Option<Order> {
    let run = |shuffle| {
        let mut m = Machine::new(world, Mode { shuffle, ..Mode::EXACT });
        Some((order_on(&mut m, loader, class, run_main)?, m.met_chance))
    };
    let (mut order, met_chance) = run(Shuffle::First)?;
    if met_chance && !order.gave_up {
        [Shuffle::Reversed, Shuffle::Other]
            .into_iter()
            .filter_map(run)
            .for_each(|(other, _)| agree(&mut order, &other));
    }
    Some(order)
}

/// What differs between two runs was left to chance.
fn agree(order: &mut Order, other: &Order) {
    let mut others = other.steps.iter();
    for step in &mut order.steps {
        step.certain &= others.next().is_some_and(|other| other.class == step.class);
    }
    let values: FxHashMap<_, _> = other.statics.iter().map(|each| ((each.class, each.field), &each.value)).collect();
    for each in order.statics.iter_mut().filter(|each| values.get(&(each.class, each.field)) != Some(&&each.value)) {
        each.value = Shown::Unknown;
    }
}

fn order_on(m: &mut Machine<'_>, loader: LoaderIndex, class: Name, run_main: bool) -> Option<Order> {
    let declared = m
        .load(crate::machine::LoaderId::declared(loader), class)
        .ok()?
        .found()
        .and_then(|id| m.classes[id].declared())?;
    let launches = run_main && main_method(declared, m.world.java()).is_some();
    m.run(Entry { class, loader, action: if launches { Action::Main } else { Action::Initialize { host: None } } });

    // A class that may start early and then surely does stands where it surely does.
    let started = |event: &Event| if let Fact::Started { class } = event.fact { Some(class) } else { None };
    let sure: FxHashSet<_> = m.events.iter().filter(|event| event.certain).filter_map(started).collect();
    let (mut starts, mut indexes) = (Vec::new(), FxHashMap::default());
    for event in &m.events {
        if let Some(class) =
            started(event).filter(|class| !indexes.contains_key(class) && event.certain == sure.contains(class))
        {
            indexes.insert(class, starts.len());
            starts.push((class, event));
        }
    }
    let mut steps: Vec<_> = starts.iter().filter_map(|&(class, event)| step(m, class, event, &indexes)).collect();
    let (mut cycles, mut edges) = (Vec::new(), FxHashSet::default());
    for event in &m.events {
        match event.fact {
            Fact::Failed { class, exception, .. } => {
                steps[indexes[&class]].throws = exception.map(|class| m.classes[class].name)
            }
            Fact::Reentered { class, from, trigger } => {
                if let (Some(&from), Some(&to), Some(place)) =
                    (indexes.get(&from), indexes.get(&class), m.visible_place(event.at))
                    && edges.insert((from, to))
                {
                    cycles.push(BackEdge { from, to, trigger: m.trigger_text(class, trigger), place });
                }
            }
            _ => {}
        }
    }
    let classes: Vec<_> = starts.into_iter().map(|(class, _)| class).collect();
    for (step, &class) in steps.iter_mut().zip(&classes) {
        // Started on every path, though on none for certain.
        step.certain |= m.init_state(class) == Some(InitState::Done);
    }
    let statics = classes.into_iter().flat_map(|class| statics(m, class)).collect();
    Some(Order { entry: class, steps, cycles, statics, gave_up: m.gave_up() })
}

fn step(m: &Machine<'_>, class: ClassId, start: &Event, indexes: &FxHashMap<ClassId, usize>) -> Option<OrderStep> {
    let frame = m.frame(start.at.frame);
    let FrameKind::Initialization(trigger) = frame.kind else { return None };
    let declared_at = m.classes[class].declared_at()?;
    let initializes = |site: Site| {
        let frame = m.frame(site.frame);
        matches!(frame.kind, FrameKind::Initialization(_)).then(|| indexes.get(&frame.class).copied())?
    };
    Some(OrderStep {
        class: m.classes[class].name,
        loader: m.loaders[m.classes[class].loader].name.clone(),
        certain: start.certain,
        trigger: m.trigger_text(class, trigger),
        triggered_at: m.visible_place(frame.caller?).unwrap_or(declared_at),
        declared_at,
        parent: m.stack(frame.caller?).find_map(initializes),
        throws: None,
    })
}

fn statics(m: &mut Machine<'_>, class: ClassId) -> Vec<StaticValue> {
    let Some(declared) = m.classes[class].declared() else { return Vec::new() };
    let ended = matches!(m.init_state(class), Some(InitState::Done | InitState::Maybe)) && !m.was_cut_off();
    let fields = declared.fields.iter().enumerate();
    let statics =
        fields.filter(|(_, field)| field.flags.contains(Flags::STATIC) && !field.flags.contains(Flags::SYNTHETIC));
    let value = |(index, field): (usize, &model::Field)| {
        let value =
            if ended { m.show(m.stored_static(m.field_id(class, index)), &field.descriptor) } else { Shown::Unknown };
        StaticValue { class: declared.name, field: field.name, value }
    };
    statics.map(value).collect()
}
