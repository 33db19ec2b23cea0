//! The results that pass from one snapshot to the next.

use std::sync::Arc;

use analysis::check::schedule::Runs;
use analysis::check::{Effort, Outcome};
use analysis::{Entry, Finding};
use dashmap::{DashMap, DashSet};
use model::Name;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::stale::Stale;

/// What one source file holds, before anything runs.
#[derive(Default)]
pub(super) struct Survey {
    pub unit: usize,
    pub classes: usize,
    pub entries: Vec<Entry>,
    /// The other source files whose code decided which entries there are.
    pub files: Vec<Name>,
    pub findings: Vec<Finding>,
    pub notices: Vec<String>,
}

#[derive(Default)]
pub(super) struct Memo {
    pub surveys: DashMap<Name, Arc<Survey>, FxBuildHasher>,
    pub outcomes: DashMap<(Entry, Effort), Arc<Outcome>, FxBuildHasher>,
    /// The entries behind the findings that have a place in each file. They run first, so that findings do not flicker.
    pub witnesses: DashSet<(Name, Entry), FxBuildHasher>,
    /// The runs that the last edit made stale, with their steps.
    pub dropped: Vec<(Entry, u64)>,
    pub linking: super::linking::Memo,
}

impl Memo {
    /// Remembers which of the entries that ran gave these findings.
    pub fn note_witnesses(&self, findings: &[Finding], runs: &Runs) -> FxHashSet<(Name, Entry)> {
        let ran: FxHashSet<_> = runs.outcomes.iter().map(|outcome| outcome.entry).collect();
        let mut witnesses = FxHashSet::default();
        for finding in findings {
            for &entry in finding.witness.entries.iter().filter(|entry| ran.contains(entry)) {
                witnesses.extend(finding.places().map(|place| (place.path(), entry)));
            }
        }
        for &witness in &witnesses {
            self.witnesses.insert(witness);
        }
        witnesses
    }

    /// What still holds after an edit. Without one, anything may have changed.
    pub fn after(&self, stale: Option<&Stale>) -> Memo {
        let mut memo =
            Memo { witnesses: self.witnesses.clone(), linking: self.linking.after(stale), ..Memo::default() };
        let Some(stale) = stale else { return memo };
        memo.surveys = self.surveys.clone();
        memo.surveys.retain(|path, survey| {
            let has_read_edit =
                stale.files.contains(path) || survey.files.iter().any(|file| stale.files.contains(file));
            !has_read_edit && !stale.redeclared.contains(&survey.unit)
        });
        memo.outcomes = self.outcomes.clone();
        memo.outcomes.retain(|&(entry, _), outcome| {
            let has_read_edit = outcome.files.iter().any(|file| stale.files.contains(file));
            if has_read_edit {
                memo.dropped.push((entry, outcome.steps));
            }
            !has_read_edit && !stale.redeclared.contains(&entry.module.0)
        });
        memo
    }
}
