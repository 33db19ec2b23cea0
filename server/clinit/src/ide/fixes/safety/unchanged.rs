//! What does not follow from the cured fields must keep its value, and effects must keep their order.

use std::collections::BTreeMap;

use analysis::views::Shown;
use analysis::views::journal::{Access, AccessKind, FieldName, Journal, Target};
use rustc_hash::FxHashSet;

use super::steps::{Steps, writes};
use super::{Checked, Objection, Runs};

pub fn check(steps: Option<&Steps>, run: &Runs) -> Checked {
    // There was no such entry before.
    if steps.is_some_and(|steps| Some(run.start.entry.class) == steps.holder) {
        return no_new_early_read(run);
    }
    let (before, after) = (Dependence::of(steps, &run.before), Dependence::of(steps, &run.after));
    if let Some(steps) = steps {
        no_new_early_read(run)?;
        no_expected_null(steps, &run.before)?;
        same_values(&before, &after)?;
    }
    same_effects(&before, &after)
}

/// A finding would tell of most of these, but not of one that is suppressed, or that the code tests for null.
fn no_new_early_read(run: &Runs) -> Checked {
    if run.before.first_exception.is_some() && !run.before.returns {
        // It did not come as far as the reads that were early already.
        return Ok(());
    }
    match run.after.early_reads.iter().find(|field| !run.before.early_reads.contains(field)) {
        Some(field) => Err(Objection::risk(format!("`{}` is then read before it is set", field.name))),
        None => Ok(()),
    }
}

/// Code that tests for null, and does not go on to set the field, works as its author meant it to.
fn no_expected_null(steps: &Steps, before: &Journal) -> Checked {
    for read in before.accesses.iter().filter(|access| access.is_null_tested && steps.is_cured(access.target)) {
        let sets_it = |other: &Access| other.scope == read.scope && other.target == read.target && writes(other);
        let reader = steps.step_of(before, read).and_then(|old| steps.origins.iter().position(|&each| each == old));
        let is_passed = reader.is_some_and(|reader| (0..reader).any(|moved| steps.has_passed(moved, reader)));
        let went_on = before.initialized.contains(&steps.class);
        if (is_passed || steps.holder.is_some()) && went_on && !before.accesses.iter().any(sets_it) {
            let field = steps.own_field(read.target).unwrap_or(steps.field);
            return Err(Objection::risk(format!("code that expects `{field}` to be null then finds it set")));
        }
    }
    Ok(())
}

/// A journal, with the accesses that may follow from a cured field: all that a scope does once it has read such a
/// field, or anything that such an access wrote.
struct Dependence<'j> {
    journal: &'j Journal,
    follows: Vec<bool>,
}

impl<'j> Dependence<'j> {
    fn of(steps: Option<&Steps>, journal: &'j Journal) -> Dependence<'j> {
        let mut scopes = vec![false; journal.scopes.len()];
        let mut targets = FxHashSet::default();
        let mut follows = Vec::new();
        for access in &journal.accesses {
            let target = match access.target {
                Target::Object { index, .. } => Target::Object { index, has_escaped: false },
                other => other,
            };
            let is_cured = steps.is_some_and(|steps| steps.is_cured(target));
            let is_made = matches!(target, Target::Object { index, .. } if scopes[journal.makers[index]]);
            scopes[access.scope] |=
                access.kind != AccessKind::Write && (is_cured || is_made || targets.contains(&target));
            if scopes[access.scope] && writes(access) {
                targets.insert(target);
            }
            follows.push(scopes[access.scope] || is_cured);
        }
        Dependence { journal, follows }
    }

    /// With whether each follows from the cure.
    fn accesses(&self) -> impl Iterator<Item = (&'j Access, bool)> {
        self.journal.accesses.iter().zip(self.follows.iter().copied())
    }

    /// What is stored in each field, in order. `None` for a field with a value that follows from the cure.
    fn stored(&self) -> BTreeMap<FieldName, Option<Vec<Option<&'j Shown>>>> {
        let mut stored: BTreeMap<_, Option<Vec<_>>> = BTreeMap::new();
        for (access, follows) in self.accesses().filter(|(access, _)| writes(access)) {
            let Target::Field { field, .. } = access.target else { continue };
            let values = stored.entry(field).or_insert(Some(Vec::new()));
            match values {
                Some(values) if !follows => values.push(access.value.as_ref()),
                _ => *values = None,
            }
        }
        stored
    }
}

fn differ(old: Option<&Shown>, new: Option<&Shown>) -> bool {
    // By their text, since NaN does not equal itself.
    old.zip(new).is_some_and(|(old, new)| old != new && old.to_string() != new.to_string())
}

fn same_values(before: &Dependence<'_>, after: &Dependence<'_>) -> Checked {
    // A run that an exception cut short has left out steps that come first now.
    if before.journal.first_exception.is_some() {
        return Ok(());
    }
    let new = after.stored();
    for (field, old) in before.stored() {
        let (Some(old), Some(Some(new))) = (old, new.get(&field)) else { continue };
        if old.len() != new.len() || old.iter().zip(new).any(|(&old, &new)| differ(old, new)) {
            return Err(Objection::risk(format!("`{}` then gets another value", field.name)));
        }
    }
    Ok(())
}

/// The effects up to the first exception must all still happen, in their order.
fn same_effects(before: &Dependence<'_>, after: &Dependence<'_>) -> Checked {
    let is_effect = |access: &Access| {
        access.kind == AccessKind::Write
            && matches!(access.target, Target::Outside | Target::Setting(_) | Target::Defaults)
    };
    let reached = before.journal.first_exception.unwrap_or(usize::MAX);
    let mut new = after.accesses().filter(|(access, _)| is_effect(access));
    for (old, _) in before.accesses().take(reached).filter(|&(access, follows)| is_effect(access) && !follows) {
        let is_it = |(access, follows): (&Access, bool)| {
            access.target == old.target
                && access.method == old.method
                && (follows || !differ(old.value.as_ref(), access.value.as_ref()))
        };
        if !new.any(is_it) {
            let call = old.method.map_or("a call".into(), |method| format!("a call of `{method}`"));
            return Err(Objection::risk(format!("{call} then changes, moves or is left out")));
        }
    }
    Ok(())
}
