//! The edited code must still compile, the finding must be gone, and no other may appear.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use analysis::{Change, Finding, Place, Severity};
use model::Name;

use super::steps::Steps;
use super::{Checked, Objection, Precedence, Runs};
use crate::engine::Snapshot;
use crate::ide::{File, slice};

/// No syntax error and no unresolved name is added, and there is no syntax error that could hide one.
pub fn compiles_as_well(before: &Snapshot, after: &Snapshot, edited: &[Name]) -> Checked {
    let unresolved = |snapshot: &Snapshot, path: Name| {
        let file = File::open(snapshot, Path::new(path.as_str())).filter(|file| !file.source.has_errors())?;
        let mut spans = Vec::new();
        for class in file.classes() {
            let bodies = (0..class.methods.len()).filter_map(|method| class.body(method));
            spans.extend(bodies.flat_map(|body| body.unresolved.iter().copied()));
        }
        Some(spans.len())
    };
    for &path in edited {
        let Some(old) = unresolved(before, path) else {
            return Err(Objection::risk("not checked: the file has syntax errors"));
        };
        if unresolved(after, path).is_none_or(|new| new > old) {
            return Err(Objection::no_cure());
        }
    }
    Ok(())
}

pub fn compare(
    before: &Snapshot,
    after: &Snapshot,
    cured: &Finding,
    files: &[PathBuf],
    steps: Option<&Steps>,
    runs: &[Runs],
) -> Checked {
    let never = AtomicBool::new(false);
    let mut old = before.check_files(files, &never).unwrap_or_default();
    let new = after.check_files(files, &never).unwrap_or_default();
    let is_cured = |other: &Finding| other.rule == cured.rule && other.place == cured.place;
    old.retain(|other| !is_cured(other));

    // javac reports each read, so one move can remove several findings, and must.
    let cured_field = cured.witness.field.filter(|_| steps.is_some());
    let (mut appeared, mut remaining) = (Vec::new(), Vec::new());
    for finding in new.iter().filter(|finding| !only_describes(finding)) {
        let is_cured_field =
            cured_field.is_some() && finding.witness.field == cured_field && same_class(finding, cured);
        match old.iter().position(|earlier| is_same(earlier, finding)) {
            Some(index) if !is_cured_field => {
                old.swap_remove(index);
                remaining.push(finding);
            }
            _ => appeared.push(finding),
        }
    }
    if !appeared.is_empty() {
        return Err(with_remedies(Objection::no_cure(), steps, after, &appeared));
    }

    // Half a cure only turns one wrong value into another.
    let Some(steps) = steps else { return Ok(()) };
    remaining.retain(|finding| {
        let belongs_in_holder = steps.holder.is_some() && same_class(finding, cured) && needs_holder(finding);
        finding.witness.field.is_some() && (belongs_in_holder || is_in_a_user(steps, runs, finding))
    });
    match remaining.first().and_then(|finding| finding.witness.field) {
        Some(other) => {
            let reason = format!("`{other}` is still used too early");
            Err(with_remedies(Objection::risk(reason), Some(steps), after, &remaining))
        }
        None => Ok(()),
    }
}

/// A hint such as that of a cycle names nothing that goes wrong, and shows only once no finding covers it.
fn only_describes(finding: &Finding) -> bool {
    finding.severity == Severity::Hint && finding.witness.field.is_none() && finding.witness.throws.is_none()
}

fn needs_holder(finding: &Finding) -> bool {
    finding.fixes.iter().any(|fix| matches!(fix.change, Change::MoveToHolder { .. }))
}

fn same_class(one: &Finding, other: &Finding) -> bool {
    one.witness.classes.first() == other.witness.classes.first()
}

/// Places shift with the edit, and messages hold values that it may change.
fn is_same(old: &Finding, new: &Finding) -> bool {
    let same_subject = match old.witness.field {
        Some(_) => old.witness.field == new.witness.field && same_class(old, new),
        None => old.place.path() == new.place.path() && old.witness.classes == new.witness.classes,
    };
    old.rule == new.rule && old.severity >= new.severity && same_subject
}

/// Whether a finding's path goes through a step that uses a cured field.
fn is_in_a_user(steps: &Steps, runs: &[Runs], finding: &Finding) -> bool {
    let places = finding.places().filter(|place| place.path() == steps.path);
    let spans: Vec<_> = places.filter_map(|place| place.source_span()).collect();
    runs.iter().any(|run| {
        let uses = run.after.accesses.iter().filter(|access| steps.is_cured(access.target));
        let mut users = uses.filter_map(|access| steps.step_of(&run.after, access));
        users.any(|user| {
            let step = &steps.after[user];
            let is_declaration = step.field.is_some() && step.field == finding.witness.field;
            !is_declaration && spans.iter().any(|&span| step.span.contains(span))
        })
    })
}

/// Adds the moves that other findings in the class ask for, in terms of the text before the edit.
fn with_remedies(
    mut objection: Objection,
    steps: Option<&Steps>,
    after: &Snapshot,
    findings: &[&Finding],
) -> Objection {
    let Some(steps) = steps else { return objection };
    let Some(file) = after.source(Path::new(steps.path.as_str())) else { return objection };
    let old_name = |field: Place| {
        let name = field.source_span().filter(|_| field.path() == steps.path)?;
        steps.old_fields.get(&Name::new(slice(file.text(), name))).map(|field| field.span)
    };
    for fix in findings.iter().flat_map(|finding| &finding.fixes) {
        match fix.change {
            Change::MoveField { field, above } => {
                let user = steps.after.iter().position(|step| step.span.contains(above));
                if let (Some(name), Some(user)) = (old_name(field), user) {
                    objection.remedy.push(Precedence { earlier: name.start, later: steps.old_offset(user) });
                }
            }
            Change::MoveToHolder { field } => objection.need_holder.extend(old_name(field)),
            _ => {}
        }
    }
    objection
}
