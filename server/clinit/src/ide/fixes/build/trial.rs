//! Edits the build in memory, resolves it, and checks the workspace on the class paths that come out.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use analysis::{Change, Finding, Severity};
use dashmap::DashMap;
use model::Name;
use project::{BuildTexts, Goal, Options, Project, Unit};

use crate::engine::{Report, Snapshot};

/// One goal may take several edits, such as an exclusion in each dependency that brings a library.
const MAX_EDITS_OF_A_GOAL: usize = 8;

#[derive(Debug)]
pub(super) enum Verdict {
    /// The fault is gone, and there is no new one.
    Cured,
    /// The edit may be right, but could not be shown to be.
    Risky(String),
    /// Nothing speaks against the edit, and no other could be shown to be better.
    Unproven(String),
    Failed,
}

/// An edited build.
pub(super) struct Trial {
    pub texts: BuildTexts,
    /// `None` if the local repository lacks a part of it.
    report: Option<Report>,
}

/// The unit, by its build file and scope, and what is tried in it.
type TrialKey = (Option<Name>, project::Scope, Vec<Goal>);

/// What is kept with a snapshot, since one wrong jar has many findings, and each has the same candidates.
#[derive(Default)]
struct Known {
    trials: DashMap<TrialKey, Option<Arc<Trial>>>,
    releases: DashMap<String, Vec<Name>>,
}

/// The trials for one unit of a snapshot.
pub(super) struct Trials<'s> {
    snapshot: &'s Snapshot,
    unit: &'s Unit,
    options: Options,
    before: Report,
    known: &'s Known,
}

impl<'s> Trials<'s> {
    /// `None` if cancelled.
    pub fn new(snapshot: &'s Snapshot, unit: &'s Unit, cancel: &Arc<AtomicBool>) -> Option<Trials<'s>> {
        let options = Options { cancel: cancel.clone(), ..snapshot.project().options.clone() };
        let before = snapshot.check(cancel, &|_, _| ())?;
        Some(Trials { snapshot, unit, options, before, known: snapshot.derived.get() })
    }

    pub fn releases(&self, library: &str) -> Vec<Name> {
        let list = || project::releases(self.snapshot.project(), self.unit, library, &self.options);
        self.remembered(&self.known.releases, library.to_owned(), list)
    }

    /// `None` if no edit of the workspace's own POMs meets the goals.
    pub fn of(&self, goals: &[Goal]) -> Option<Arc<Trial>> {
        let key = (self.unit.build_file, self.unit.scope, goals.to_vec());
        self.remembered(&self.known.trials, key, || self.run(goals).map(Arc::new))
    }

    fn remembered<K: Eq + std::hash::Hash, V: Clone>(
        &self,
        map: &DashMap<K, V>,
        key: K,
        make: impl FnOnce() -> V,
    ) -> V {
        if let Some(known) = map.get(&key) {
            return known.clone();
        }
        let made = make();
        if !self.options.cancel.load(Ordering::Relaxed) {
            map.insert(key, made.clone());
        }
        made
    }

    fn run(&self, goals: &[Goal]) -> Option<Trial> {
        let mut texts = self.options.texts.clone();
        let mut edited: Option<Project> = None;
        let mut edits = vec![0; goals.len()];
        let mut may_fetch = self.options.run_build;
        loop {
            let project = edited.as_ref().unwrap_or(self.snapshot.project());
            let unit = project.units.iter().find(|unit| self.is_same_unit(unit))?;
            // One edit may meet several goals, and what Maven fetches may bring a library in again.
            let run_build = match (0..goals.len()).find(|&index| !goals[index].is_met(unit, edits[index])) {
                Some(unmet) if edits[unmet] == MAX_EDITS_OF_A_GOAL => return None,
                Some(unmet) => {
                    edits[unmet] += 1;
                    goals[unmet].approach(project, unit, &mut texts)?;
                    may_fetch = self.options.run_build;
                    false
                }
                None if project.needs_consent && std::mem::take(&mut may_fetch) => true,
                None => break,
            };
            edited = Some(project::load(&Options { texts: texts.clone(), run_build, ..self.options.clone() }).ok()?);
        }
        let edited = edited?;
        if !texts.iter().all(|(path, _)| edited.build_files.iter().any(|own| own == path)) {
            return None;
        }
        // What could not be checked would look like a cure.
        let old_gaps = &self.snapshot.project().incomplete;
        if edited.incomplete.iter().any(|gap| !old_gaps.contains(gap)) {
            return (edited.needs_consent && !self.options.run_build).then_some(Trial { texts, report: None });
        }
        let report = self.snapshot.with_project(edited).check(&self.options.cancel, &|_, _| ())?;
        Some(Trial { texts, report: Some(report) })
    }

    fn is_same_unit(&self, unit: &Unit) -> bool {
        (unit.build_file, &unit.name, unit.scope) == (self.unit.build_file, &self.unit.name, self.unit.scope)
    }

    /// Of the modules that share a fault only one reports it, so curing that one brings the next to light.
    fn is_elsewhere(&self, finding: &Finding) -> bool {
        let mut modules = finding.fixes.iter().filter_map(|fix| fix.change.edited_build());
        let units = &self.snapshot.project().units;
        modules.any(|module| units.get(module.0).is_some_and(|unit| unit.build_file != self.unit.build_file))
    }

    pub fn verdict(&self, trial: &Trial, finding: &Finding) -> Verdict {
        let Some(after) = &trial.report else {
            let consent = if self.options.in_editor { "turn on `clinit.runBuild`" } else { "pass --run-build" };
            return Verdict::Risky(format!("not tried: the local repository lacks it; {consent}"));
        };
        // A call that no longer compiles is not followed, so its faults vanish too.
        if after.findings.iter().any(|left| is_same_fault(left, finding) && !self.is_elsewhere(left))
            || after.summary.unresolved > self.before.summary.unresolved
        {
            return Verdict::Failed;
        }
        let is_new = |new: &&Finding| {
            !self.before.findings.iter().any(|old| is_same_fault(old, new) && old.severity >= new.severity)
        };
        let new: Vec<_> = after.findings.iter().filter(is_new).collect();
        if new.iter().any(|new| new.severity > Severity::Hint) {
            return Verdict::Failed;
        }
        if let Some(mismatch) = new.iter().find(|new| blames_a_jar(new)) {
            return Verdict::Risky(format!("it may add a fault: {}", mismatch.message));
        }
        // A log can show a fault that no check comes to.
        if !self.before.findings.iter().any(|old| is_same_fault(old, finding)) {
            return Verdict::Unproven(
                "a check does not come to this fault, so it cannot tell that it is gone".to_owned(),
            );
        }
        if !self.unit.complete {
            return Verdict::Unproven("a part of the class path is unknown, so a new fault could go unseen".to_owned());
        }
        Verdict::Cured
    }
}

/// Places and words change with the jars, but what a fault is about does not.
pub fn is_same_fault(one: &Finding, other: &Finding) -> bool {
    one.rule == other.rule
        && one.witness.classes == other.witness.classes
        && one.witness.field == other.witness.field
        && (one.packaging.is_none() || one.cause == other.cause)
}

fn blames_a_jar(finding: &Finding) -> bool {
    finding.fixes.iter().any(|fix| matches!(&fix.change, Change::EditBuild(fault) if fault.culprit.is_some()))
}
