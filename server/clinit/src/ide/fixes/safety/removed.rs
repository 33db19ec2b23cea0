//! A step that is dropped, or put off until its holder is used, must do nothing that other code can tell.

use std::path::Path;

use analysis::views::Shown;
use analysis::views::journal::{Access, Journal, Target};
use model::ir::Op;
use model::{Class, Constant, Flags, Name, Nesting};

use super::steps::{Steps, writes};
use super::{Checked, Objection, Runs};
use crate::engine::Snapshot;
use crate::ide::{File, instructions};

pub fn check(steps: &Steps, after: &Snapshot, edited: &[Name], runs: &[Runs]) -> Checked {
    for dropped in (0..steps.before.len()).filter(|step| !steps.origins.contains(step)) {
        only_stores_zero(steps, dropped, runs)?;
    }
    match steps.holder {
        Some(holder) => can_be_put_off(steps, holder, after, edited, runs),
        None => Ok(()),
    }
}

fn only_stores_zero(steps: &Steps, dropped: usize, runs: &[Runs]) -> Checked {
    let is_zero = |value: &Shown| match *value {
        Shown::Constant(Constant::Float(number)) => number.to_bits() == 0,
        Shown::Constant(Constant::Double(number)) => number.to_bits() == 0,
        Shown::Constant(Constant::Null | Constant::Int(0) | Constant::Long(0)) => true,
        Shown::Boolean(false) | Shown::Char(0) => true,
        _ => false,
    };
    let stores_zero = |access: &Access| steps.is_cured(access.target) && access.value.as_ref().is_some_and(is_zero);
    let accesses: Vec<_> = runs.iter().flat_map(|run| steps.by_step(&run.before).swap_remove(dropped)).collect();
    if accesses.is_empty() || !accesses.into_iter().all(stores_zero) {
        return Err(Objection::risk(format!("`{}` loses its initial value", steps.field)));
    }
    Ok(())
}

fn can_be_put_off(steps: &Steps, holder: Name, after: &Snapshot, edited: &[Name], runs: &[Runs]) -> Checked {
    let field = steps.field;
    let holder_step = steps.holder_step();
    for run in runs {
        if !is_self_contained(steps, &run.after, |step| Some(step) == holder_step) {
            return Err(Objection::risk(format!("the initializer of `{field}` then runs at another time, or never")));
        }
    }

    // A read from another class used to start this one. Now only the holder's initializer can.
    let holder_starts_class =
        runs.iter().any(|run| run.start.entry.class == holder && run.after.initialized.contains(&steps.class));
    if !holder_starts_class && is_used_from_outside(steps, holder, after, edited) {
        for run in runs {
            if !is_self_contained(steps, &run.after, |step| Some(step) != holder_step) {
                let class = steps.class.unqualified();
                return Err(Objection::risk(format!("reading `{field}` then no longer initializes `{class}`")));
            }
        }
    }

    let file = File::open(after, Path::new(steps.path.as_str())).ok_or_else(Objection::no_cure)?;
    if steps.flags.contains(Flags::PUBLIC) && file.view.class(steps.class).is_none_or(|class| is_public(&file, class)) {
        return Err(Objection::risk(format!("code outside the workspace that uses `{field}` breaks")));
    }
    let quoted = format!("\"{field}\"");
    let quotes_it = |path: &Name| after.source(Path::new(path.as_str())).is_some_and(|it| it.text().contains(&quoted));
    if after.files_holding(field).iter().any(quotes_it) {
        return Err(Objection::risk(format!("reflection may look for `{field}` by its name")));
    }
    Ok(())
}

/// Whether these steps give the same result whenever they run, and leave no trace but in what they declare and make.
fn is_self_contained(steps: &Steps, journal: &Journal, is_among: impl Fn(usize) -> bool) -> bool {
    let is_declared_by_them = |name| match steps.holder_step() {
        Some(holder) if name == steps.field => is_among(holder),
        holder => !holder.is_some_and(&is_among),
    };
    journal.accesses.iter().all(|access| {
        if !steps.step_of(journal, access).is_some_and(&is_among) {
            return true;
        }
        match access.target {
            Target::Field { is_final, .. } => {
                is_final && !writes(access) || steps.own_field(access.target).is_some_and(is_declared_by_them)
            }
            Target::Object { .. } => steps.maker_of(journal, access.target).is_some_and(&is_among),
            // Asking for a logger, or for the default locale, does not count.
            Target::Setting(None) => !writes(access),
            _ => false,
        }
    })
}

fn is_used_from_outside(steps: &Steps, holder: Name, after: &Snapshot, edited: &[Name]) -> bool {
    let uses_holder = |class: &Class| {
        (0..class.methods.len()).flat_map(|method| instructions(class, method)).any(|inst| {
            matches!(inst.op, Op::GetStatic { field, .. } | Op::PutStatic { field, .. } if field.class == holder)
        })
    };
    let files = edited.iter().filter_map(|path| File::open(after, Path::new(path.as_str())));
    files.flat_map(|file| file.classes()).any(|class| {
        let is_inside = [steps.class, holder].contains(&class.name) || class.superclass == Some(steps.class);
        !is_inside && uses_holder(class)
    })
}

fn is_public(file: &File, class: &Class) -> bool {
    match class.nesting {
        Nesting::TopLevel => class.flags.contains(Flags::PUBLIC),
        Nesting::Member { outer, flags, .. } => {
            flags.intersects(Flags::PUBLIC | Flags::PROTECTED)
                && file.view.class(outer).is_none_or(|outer| is_public(file, outer))
        }
        Nesting::Local { .. } | Nesting::Anonymous { .. } => false,
    }
}
