//! The results that pass from one snapshot to the next.

use std::sync::Arc;

use analysis::Finding;
use analysis::check::schedule::{Finished, Job};
use analysis::check::{Effort, Outcome};
use dashmap::{DashMap, DashSet};
use model::Name;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// What one source file holds, before anything runs.
#[derive(Default)]
pub(super) struct Survey {
    pub classes: usize,
    pub methods: usize,
    pub jobs: Vec<Job>,
    pub findings: Vec<Finding>,
    pub notices: Vec<String>,
}

#[derive(Default)]
pub(super) struct Memo {
    pub surveys: DashMap<Name, Arc<Survey>, FxBuildHasher>,
    pub outcomes: DashMap<(Job, Effort), Arc<Outcome>, FxBuildHasher>,
    /// The runs behind the findings that touch each file. They go first, so that findings do not flicker.
    pub concerns: DashSet<(Name, Job), FxBuildHasher>,
    /// The runs that the last edit made stale, with their steps.
    pub dropped: Vec<(Job, u64)>,
    pub linking: super::linking::Memo,
}

impl Memo {
    /// Remembers which runs gave these findings.
    pub fn note_concerns(&self, findings: &[Finding], outcomes: &[Finished]) -> FxHashSet<(Name, Job)> {
        let jobs: FxHashMap<_, _> = outcomes.iter().map(|&(job, _)| (job.1, job)).collect();
        let mut concerns = FxHashSet::default();
        for finding in findings {
            for &job in finding.witness.entries.iter().filter_map(|entry| jobs.get(entry)) {
                concerns.extend(finding.places().map(|place| (place.path(), job)));
            }
        }
        concerns.iter().for_each(|&concern| _ = self.concerns.insert(concern));
        concerns
    }

    /// What still holds after a change. `bodies` are the changed files if only their bodies changed, else `None`.
    pub fn after(&self, bodies: Option<&FxHashSet<Name>>) -> Memo {
        let linking = self.linking.after();
        let mut memo = Memo { concerns: self.concerns.clone(), linking, ..Memo::default() };
        if let Some(changed) = bodies {
            memo.surveys = self.surveys.clone();
            memo.surveys.retain(|path, _| !changed.contains(path));
            memo.outcomes = self.outcomes.clone();
            memo.outcomes.retain(|&(job, _), outcome| {
                let is_stale = outcome.files.iter().any(|file| changed.contains(file));
                memo.dropped.extend(is_stale.then_some((job, outcome.steps)));
                !is_stale
            });
        }
        memo
    }
}
