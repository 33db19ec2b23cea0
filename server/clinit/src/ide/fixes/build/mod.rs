//! Fixes for faults of the class path, which are edits to the build.
//!
//! `candidates` and `packaging` propose changes, the likeliest first, and `trial` makes each in memory and checks the result.

mod candidates;
mod packaging;
mod trial;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use analysis::{Change, Finding, Fix};
use model::Span;
use project::{BuildTexts, Goal, Project, Unit};

use self::candidates::{Candidate, Candidates};
pub use self::packaging::advice;
pub use self::trial::is_same_fault;
use self::trial::{Trials, Verdict};
use super::{Basis, Edit, QuickFix};
use crate::engine::Snapshot;

/// Each trial is a check of the whole workspace, and may be a run of Maven.
const MAX_TRIALS: usize = 20;

/// The first change that is shown to cure the fault, or else the most promising one, with its risk.
pub(super) fn best_fix(snapshot: &Snapshot, finding: &Finding, fix: &Fix, basis: Basis<'_>) -> Option<QuickFix> {
    let snapshot = basis.checked.unwrap_or(snapshot);
    let project = snapshot.project();
    let unit = project.units.get(fix.change.edited_build()?.0).filter(|unit| unit.build_file.is_some())?;
    let (candidates, mut first) = match &fix.change {
        Change::EditBuild(fault) => (Some(Candidates::new(project, unit, fault)), Vec::new()),
        _ => (None, vec![packaging::candidate(unit, finding.packaging.as_ref()?, &fix.title)?]),
    };
    first.extend(candidates.iter().flat_map(Candidates::named_by_the_build));
    first.retain(|candidate| candidate.goals.iter().all(Goal::is_plain));
    if !unit.is_built_by_maven() {
        return Some(for_gradle(snapshot, unit, first.into_iter().next()?));
    }

    let trials = Trials::new(snapshot, unit, basis.cancel)?;
    // Listing a library's releases may take a run of Maven, so that waits until the others have failed.
    let others = candidates.iter().flat_map(|it| it.other_releases(|library| trials.releases(library)));
    let mut seen = Vec::new();
    let mut risky = None;
    for candidate in first.into_iter().chain(others) {
        if seen.len() == MAX_TRIALS || basis.cancel.load(Ordering::Relaxed) {
            break;
        }
        if seen.contains(&candidate.goals) {
            continue;
        }
        seen.push(candidate.goals.clone());
        let Some(trial) = trials.of(&candidate.goals) else { continue };
        let verdict = trials.verdict(&trial, finding);
        tracing::debug!(candidate.title, ?verdict, "tried an edit of the build");
        let fix = |risk| QuickFix::new(candidate.title, edits(project, &trial.texts), risk);
        match verdict {
            Verdict::Cured => return Some(fix(None)),
            Verdict::Unproven(risk) => return Some(fix(Some(risk))),
            Verdict::Risky(risk) if risky.is_none() => risky = Some(fix(Some(risk))),
            Verdict::Risky(_) | Verdict::Failed => {}
        }
    }
    risky
}

/// The title of the change to the build that would be tried first. Trying it takes a check of its own.
pub fn likeliest_edit(project: &Project, finding: &Finding) -> Option<String> {
    let Change::EditBuild(fault) = &finding.fixes.first()?.change else { return None };
    let unit = project.units.get(fault.module.0).filter(|unit| unit.build_file.is_some())?;
    let mut candidates = Candidates::new(project, unit, fault).named_by_the_build().into_iter();
    Some(candidates.find(|candidate| candidate.goals.iter().all(Goal::is_plain))?.title)
}

/// Only Gradle can resolve its build, and only from the files on disk.
fn for_gradle(snapshot: &Snapshot, unit: &Unit, candidate: Candidate) -> QuickFix {
    let project = snapshot.project();
    let mut texts = project.options.texts.clone();
    let mut left = candidate.goals.clone();
    left.retain(|goal| goal.approach(project, unit, &mut texts).is_none());
    // The members of a family that the script does not name follow those that it does.
    if left.len() < candidate.goals.len() {
        let risk = "not tried: only Gradle can resolve the edited build".to_owned();
        return QuickFix::new(candidate.title, edits(project, &texts), Some(risk));
    }
    let script = unit.build_file.map_or("", model::Name::as_str);
    let advice = format!("add to {}: {}", snapshot.display_path(script), project::gradle_lines(&left, script));
    QuickFix::new(candidate.title, Vec::new(), Some(advice))
}

/// What turns the project's texts into `texts`, line by line.
fn edits(project: &Project, texts: &BuildTexts) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, new) in texts.iter() {
        let old: Arc<str> = project.options.texts.read(path).unwrap_or_default();
        let diff = similar::TextDiff::from_lines(&*old, &**new);
        let offset = |line: usize| diff.old_slices()[..line].iter().map(|text| text.len() as u32).sum();
        for change in diff.ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal) {
            edits.push(Edit {
                path: project::path_name(path),
                span: Span::new(offset(change.old_range().start), offset(change.old_range().end)),
                text: diff.new_slices()[change.new_range()].concat(),
            });
        }
    }
    edits
}
