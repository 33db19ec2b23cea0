//! Steps that trade places must not depend on each other, and a field must come with all that fills it.
//!
//! This reads the runs after the edit, because those before it may end at the fault and show nothing of later steps.

use std::collections::{BTreeMap, BTreeSet};

use analysis::views::journal::{Access, AccessKind, Journal, Target};

use model::{Name, Span};

use super::steps::{Steps, writes};
use super::{Checked, Objection, Precedence, Runs};

pub fn check(steps: &Steps, runs: &[Runs]) -> Checked {
    for run in runs {
        is_filled_in_time(steps, &run.after)?;
        leaves_no_possible_filler(steps, &run.after)?;
    }
    for run in runs {
        let accesses = steps.by_step(&run.after);
        let setters = Setters::new(steps, &run.after);
        let used_to_fail = run.before.first_exception.is_some() && !run.before.initialized.contains(&steps.class);
        for moved in 0..steps.after.len() {
            for passed in (moved..steps.after.len()).filter(|&passed| steps.has_passed(moved, passed)) {
                let swap = Swap { steps, setters: &setters, accesses: &accesses, moved, passed, used_to_fail };
                if let Some(reason) = swap.conflict() {
                    let remedy = vec![Precedence { earlier: steps.old_offset(passed), later: steps.old_offset(moved) }];
                    return Err(Objection { remedy, ..Objection::risk(reason) });
                }
            }
        }
    }
    Ok(())
}

/// A moved step must not read a field that it has left behind. Its run may end there, and then shows no other conflict.
pub fn has_what_it_reads(steps: &Steps, runs: &[Runs]) -> Checked {
    let mut remedy = Vec::new();
    for run in runs {
        for (moved, accesses) in steps.by_step(&run.after).iter().enumerate().take(steps.after.len()) {
            let read: Vec<_> = accesses.iter().filter_map(|access| steps.own_field(access.target)).collect();
            for passed in (moved..steps.after.len()).filter(|&passed| steps.has_passed(moved, passed)) {
                if steps.after[passed].field.is_some_and(|field| read.contains(&field)) {
                    remedy.push(Precedence { earlier: steps.old_offset(passed), later: steps.old_offset(moved) });
                }
            }
        }
    }
    if remedy.is_empty() { Ok(()) } else { Err(Objection { remedy, ..Objection::no_cure() }) }
}

/// Which moved step first sets each cured field, or makes each object.
struct Setters<'a> {
    steps: &'a Steps,
    journal: &'a Journal,
    of_fields: BTreeMap<Name, usize>,
}

impl<'a> Setters<'a> {
    fn new(steps: &'a Steps, journal: &'a Journal) -> Setters<'a> {
        let mut of_fields = BTreeMap::new();
        for access in journal.accesses.iter().filter(|access| access.kind == AccessKind::Write) {
            if let Some(field) = steps.own_field(access.target)
                && let Some(step) = steps.step_of(journal, access).filter(|&step| steps.is_moved(step))
                && steps.cured.contains(&field)
            {
                of_fields.entry(field).or_insert(step);
            }
        }
        Setters { steps, journal, of_fields }
    }

    /// For an older object that a cured field was set to, or that it leads to.
    fn of_alias(&self, target: Target) -> Option<usize> {
        let Target::Object { index, .. } = target else { return None };
        let mut fields = self.journal.contents.iter().filter(|(_, objects)| objects.contains(&index));
        fields.find_map(|(field, _)| self.of_fields.get(&field.name).copied())
    }

    fn of(&self, target: Target) -> Option<usize> {
        match self.steps.own_field(target) {
            Some(field) => self.of_fields.get(&field).copied(),
            None => self.steps.maker_of(self.journal, target).filter(|&maker| self.steps.is_moved(maker)),
        }
    }
}

/// `moved` now runs before `passed`.
struct Swap<'a> {
    steps: &'a Steps,
    setters: &'a Setters<'a>,
    accesses: &'a [Vec<&'a Access>],
    moved: usize,
    passed: usize,
    /// The class could not be initialized before the edit.
    used_to_fail: bool,
}

impl Swap<'_> {
    fn conflict(&self) -> Option<String> {
        let (moved, passed) = (&self.accesses[self.moved], &self.accesses[self.passed]);
        // From here on, `passed` cannot run without `moved`.
        let mut supplied = BTreeSet::from([self.moved]);
        if moved.iter().any(|access| writes(access)) {
            supplied.extend(moved.iter().filter_map(|access| self.setters.of(access.target)));
        }
        let is_supplied =
            |access: &&Access| self.setters.of(access.target).is_some_and(|setter| supplied.contains(&setter));
        let first_need = passed.iter().position(is_supplied).unwrap_or(passed.len());
        let mut seen = rustc_hash::FxHashSet::default();
        for first in moved.iter().filter(|access| seen.insert((access.target, access.kind))) {
            for (index, second) in passed.iter().enumerate() {
                let clash = first.target.overlaps(second.target) && (writes(first) || writes(second));
                if clash
                    && !self.is_the_cure(first, second)
                    && !(index > first_need && self.cannot_matter(first, second))
                {
                    return Some(self.describe(first, second));
                }
            }
        }
        None
    }

    /// The point of the move is that the passed step gets the field, set and filled.
    fn is_the_cure(&self, first: &Access, second: &Access) -> bool {
        let Some(setter) = self.setters.of(first.target) else { return false };
        let came_early = self.steps.origins[self.passed] < self.steps.origins[setter];
        // Two steps that both change it later would do so in another order.
        came_early && (setter == self.moved || writes(first) && second.kind != AccessKind::Write)
    }

    /// For what the passed step does once it has needed the moved one. If it used to fail there, it has no order to
    /// keep; and a mere chance that it changes what the moved step reads does not count against the only order that works.
    fn cannot_matter(&self, first: &Access, second: &Access) -> bool {
        let is_guess = second.kind == AccessKind::MayWrite;
        let is_effect = matches!(second.target, Target::Outside | Target::Clock);
        let may_be_the_field = !writes(second) && [first.target, second.target].contains(&Target::UnknownObject);
        self.used_to_fail && (is_guess || is_effect || may_be_the_field) || is_guess && !writes(first)
    }

    fn describe(&self, first: &Access, second: &Access) -> String {
        let (moved, passed) = (self.steps.describe(self.moved), self.steps.describe(self.passed));
        match first.target {
            _ if first.kind == AccessKind::MayWrite || second.kind == AccessKind::MayWrite => {
                format!("{moved} then runs before {passed}, which it may depend on")
            }
            Target::Field { field, .. } => format!("{moved} and {passed} then use `{}` in another order", field.name),
            Target::Setting(_) | Target::Defaults => {
                format!("{moved} and {passed} then use a property in another order")
            }
            Target::Outside | Target::Clock => format!("the effects of {moved} then come before those of {passed}"),
            _ => format!("{moved} and {passed} then use an object in another order"),
        }
    }
}

/// Code that came too early for the field must not now see it half filled: that turns a crash into a wrong value.
fn is_filled_in_time(steps: &Steps, journal: &Journal) -> Checked {
    let setters = Setters::new(steps, journal);
    // An unknown object counts as a field's in a step that has read that field.
    let mut last_read = BTreeMap::new();
    let mut early: Vec<(&Access, Option<usize>)> = Vec::new();
    let mut objection = None;
    for access in &journal.accesses {
        let step = steps.step_of(journal, access);
        let setter = match access.target {
            Target::UnknownObject | Target::Anything => last_read.get(&step).copied(),
            target => setters.of(target).or_else(|| setters.of_alias(target)),
        };
        let Some(setter) = setter else { continue };
        if steps.is_cured(access.target) && !writes(access) {
            last_read.insert(step, setter);
        }
        let Some(filler) = step.filter(|&step| steps.origins[step] >= steps.origins[setter]) else {
            early.push((access, step));
            continue;
        };
        let missed_it = |&&(read, reader): &&(&Access, Option<usize>)| {
            // Steps that each add themselves in the same way, as to a registry, are meant to run in turn.
            let is_peer = || early.iter().any(|&(own, by)| by == reader && writes(own) && own.place == access.place);
            read.kind != AccessKind::Write && !read.only_adds && read.target.overlaps(access.target) && !is_peer()
        };
        if writes(access)
            && let Some(&(_, reader)) = early.iter().find(missed_it)
        {
            let field = steps.after[setter].field.unwrap_or(steps.field);
            let reason = format!("`{field}` is then used before {} has filled it", steps.describe(filler));
            let precede = |reader| Precedence { earlier: steps.old_offset(filler), later: steps.old_offset(reader) };
            objection.get_or_insert_with(|| Objection::risk(reason)).remedy.extend(reader.map(precede));
        }
    }
    objection.map_or(Ok(()), Err)
}

/// A run shows only what a step does in the code that it follows. A later step may fill the field all the same, if it
/// names the field in code that did not run, or runs code that could be any.
fn leaves_no_possible_filler(steps: &Steps, journal: &Journal) -> Checked {
    let setters = Setters::new(steps, journal);
    let accesses = steps.by_step(journal);
    let mut objection = None;
    for reader in 0..steps.after.len() {
        for (field, setter) in changeable_fields_read(&setters, &accesses[reader]) {
            if steps.origins[reader] >= steps.origins[setter] {
                continue;
            }
            let mentions = steps.mentions_of(reader, field);
            for filler in (reader + 1..steps.after.len()).filter(|&step| steps.origins[step] > steps.origins[setter]) {
                let has_run = |mention: &Span| {
                    let uses = accesses[filler].iter().filter(|access| steps.own_field(access.target) == Some(field));
                    uses.filter_map(|access| access.place?.source_span()).any(|span| span.contains(*mention))
                };
                // What both steps call makes them peers, which are meant to run in turn.
                let is_unseen = |mention: &Span| !mentions.contains(mention) && !has_run(mention);
                let runs_any_code = accesses[filler].iter().any(|access| access.target == Target::Anything);
                if runs_any_code || steps.mentions_of(filler, field).iter().any(is_unseen) {
                    let reason = format!("`{field}` is then used before {}, which may fill it", steps.describe(filler));
                    let precedence = Precedence { earlier: steps.old_offset(filler), later: steps.old_offset(reader) };
                    objection.get_or_insert_with(|| Objection::risk(reason)).remedy.push(precedence);
                }
            }
        }
    }
    objection.map_or(Ok(()), Err)
}

/// The cured fields of which a step reads something that can still change, each with the step that sets it.
fn changeable_fields_read(setters: &Setters<'_>, accesses: &[&Access]) -> BTreeMap<Name, usize> {
    let reads = || accesses.iter().filter(|access| access.kind != AccessKind::Write && !access.only_adds);
    let mut fields = BTreeMap::new();
    for read in reads() {
        let Target::Field { field, is_final } = read.target else { continue };
        let Some(setter) = setters.of(read.target) else { continue };
        let is_content = |target: Target| match target {
            Target::Object { .. } => setters.of(target).or_else(|| setters.of_alias(target)).is_some(),
            other => matches!(other, Target::UnknownObject | Target::Anything),
        };
        if !is_final || reads().any(|other| is_content(other.target)) {
            fields.insert(field.name, setter);
        }
    }
    fields
}
