//! Whether an edit is safe. It is applied to a copy of the workspace, and both versions are run from every entry that
//! reaches the edited files. The finding must be gone and no other may appear (`findings`). Steps of an initializer that
//! trade places must not depend on each other (`reordered`), and one that is put off or dropped must do nothing that
//! others can see (`removed`). All that does not follow from the cured field must stay as it was (`unchanged`).

mod findings;
mod removed;
mod reordered;
mod steps;
mod unchanged;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use analysis::views::journal::Journal;
use analysis::{Action, Change, Finding, Place};
use model::{Name, Span};
use rayon::prelude::*;

use self::steps::Steps;
use super::{Edit, apply};
use crate::engine::{Snapshot, Start};

/// What tells the entries that an edit concerns.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    /// A version of the workspace whose whole check has ended. Without one, nothing can be shown safe.
    pub checked: Option<&'a Snapshot>,
    /// An edit that concerns more entries is not tried.
    pub max_entries: usize,
    /// Setting it ends the trials of edits to the build, and Maven with them.
    pub cancel: &'a std::sync::Arc<std::sync::atomic::AtomicBool>,
}

pub enum Verdict {
    Safe,
    Objection(Objection),
}

pub struct Objection {
    /// A phrase for the fix's title.
    pub reason: String,
    /// As far as is known, the edit still removes the finding and brings no other.
    pub cures: bool,
    /// An order of the class's members that would meet the objection.
    pub remedy: Vec<Precedence>,
    /// Or the fields that would have to go into the holder too, by their names in the text before the edit.
    pub need_holder: Vec<Span>,
}

/// One member must run before another. Each is given by an offset into it, in the text before the edit.
#[derive(Clone, Copy)]
pub struct Precedence {
    pub earlier: u32,
    pub later: u32,
}

impl Objection {
    fn risk(reason: impl Into<String>) -> Objection {
        Objection { reason: reason.into(), cures: true, remedy: Vec::new(), need_holder: Vec::new() }
    }

    fn no_cure() -> Objection {
        Objection { reason: String::new(), cures: false, remedy: Vec::new(), need_holder: Vec::new() }
    }
}

type Checked = Result<(), Objection>;

/// The journals of one entry.
struct Runs {
    start: Start,
    before: Journal,
    after: Journal,
}

/// Judges the edits that are meant to remove one finding.
pub struct Judge<'a> {
    before: &'a Snapshot,
    finding: &'a Finding,
    /// The field whose class's initializer the edits may rearrange.
    field: Option<Place>,
    basis: Basis<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(before: &'a Snapshot, finding: &'a Finding, change: &Change, basis: Basis<'a>) -> Judge<'a> {
        let field = match *change {
            Change::MoveField { field, .. } | Change::DropInitializer { field } | Change::MoveToHolder { field } => {
                Some(field)
            }
            _ => None,
        };
        Judge { before, finding, field, basis }
    }

    pub fn verdict(&self, edits: &[Edit]) -> Verdict {
        match self.check(edits) {
            Ok(()) => Verdict::Safe,
            Err(objection) => Verdict::Objection(objection),
        }
    }

    fn check(&self, edits: &[Edit]) -> Checked {
        let text_of = |path: Name| Some(self.before.source(Path::new(path.as_str()))?.text().clone());
        if edits.iter().any(|edit| text_of(edit.path).is_none()) {
            return Err(Objection::risk("not checked: it edits a file that is not Java"));
        }
        let texts: BTreeMap<Name, Arc<str>> = apply(edits, text_of).ok_or_else(Objection::no_cure)?;
        let edited: Vec<Name> = texts.keys().copied().collect();
        let checked = self.basis.checked.ok_or_else(|| Objection::risk("not checked yet"))?;
        let mut starts = checked.starts_reaching(&edited);
        if starts.len() > self.basis.max_entries {
            return Err(Objection::risk("not checked: too much code uses the class; `clinit fix` checks it"));
        }

        let after = self.before.with_texts(&texts);
        findings::compiles_as_well(self.before, &after, &edited)?;
        let steps = match self.field {
            Some(field) => Some(Steps::of(self.before, &after, field).ok_or_else(Objection::no_cure)?),
            None => None,
        };
        if let Some(steps) = &steps {
            steps.add_own_starts(&after, &mut starts);
        }
        let runs = self.run(&after, &starts, steps.as_ref());
        let mut files: Vec<PathBuf> = Vec::new();
        for path in
            starts.iter().map(|start| start.file).chain(self.finding.places().map(Place::path)).chain(edited.clone())
        {
            files.push(path.as_str().into());
        }
        files.sort();
        files.dedup();

        if let Some(steps) = &steps {
            reordered::has_what_it_reads(steps, &runs)?;
        }
        findings::compare(self.before, &after, self.finding, &files, steps.as_ref(), &runs)?;
        if runs.iter().any(|run| run.before.is_cut_short || run.after.is_cut_short) {
            return Err(Objection::risk("not checked: too much code runs"));
        }
        if let Some(steps) = &steps {
            let is_own = |run: &&Runs| run.start.entry.action != Action::Main && run.start.entry.class == steps.class;
            if !runs.iter().filter(is_own).any(|run| run.after.returns) {
                return Err(Objection::no_cure());
            }
            reordered::check(steps, &runs)?;
            removed::check(steps, &after, &edited, &runs)?;
        }
        runs.iter().try_for_each(|run| unchanged::check(steps.as_ref(), run))
    }

    fn run(&self, after: &Snapshot, starts: &[Start], steps: Option<&Steps>) -> Vec<Runs> {
        let old_steps = steps.map(Steps::asked_before).unwrap_or_default();
        let new_steps = steps.map(Steps::asked_after).unwrap_or_default();
        let run = |&start: &Start| Runs {
            start,
            before: self.before.journal(start, &old_steps),
            after: after.journal(start, &new_steps),
        };
        starts.par_iter().map(run).collect()
    }
}
