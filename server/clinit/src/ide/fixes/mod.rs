//! Turns the repairs that rules propose into text edits, and tries each before it is offered.
//!
//! `fields`, `holder`, `restore` and `loaded_check` make edits. `safety` judges an edit by what it does to the program,
//! whoever made it. `build` does both for build files.

mod build;
mod declarations;
mod edit;
mod fields;
mod holder;
mod layout;
mod loaded_check;
mod restore;
mod safety;
mod suppress;

use std::collections::BTreeSet;
use std::path::Path;

use analysis::{Change, Finding, Fix};
use model::{Name, Span};

pub use build::{advice, is_same_fault, likeliest_edit};
pub use edit::{Edit, apply};
pub use safety::Basis;
pub use suppress::suppressions;

use self::fields::Reordering;
use self::safety::{Judge, Verdict};
use super::{File, slice};
use crate::engine::{self, Snapshot};
use crate::render::count;

/// How often a fix is widened and tried again.
const MAX_ATTEMPTS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct QuickFix {
    pub title: String,
    /// They do not overlap. Without any, the title says what the user has to write.
    pub edits: Vec<Edit>,
    /// It was tried: it removes the finding, and changes nothing else.
    pub is_preferred: bool,
    /// Why it could not be shown safe. The title says so too.
    pub risk: Option<String>,
}

impl QuickFix {
    fn new(title: String, edits: Vec<Edit>, risk: Option<String>) -> QuickFix {
        let title = match &risk {
            Some(risk) => format!("{title} ({risk})"),
            None => title,
        };
        QuickFix { title, edits, is_preferred: risk.is_none(), risk }
    }

    pub fn by_hand(advice: &str) -> QuickFix {
        QuickFix::new(advice.to_owned(), Vec::new(), Some("clinit cannot make this edit".to_owned()))
    }
}

/// An edit that has not been judged.
struct Draft {
    title: String,
    edits: Vec<Edit>,
}

/// The repairs that remove the finding. The first that is safe is preferred.
pub fn repairs(snapshot: &Snapshot, finding: &Finding, basis: Basis<'_>) -> Vec<QuickFix> {
    let mut offered: Vec<QuickFix> = Vec::new();
    for fix in &finding.fixes {
        let found = if fix.change.edited_build().is_some() {
            build::best_fix(snapshot, finding, fix, basis)
        } else {
            let judge = Judge::new(snapshot, finding, &fix.change, basis);
            // It runs with the priority of a whole check, so that the check of an edit never waits for it.
            let best = engine::in_background(|| best_draft(snapshot, fix, &judge));
            best.map(|(draft, risk)| QuickFix::new(draft.title, draft.edits, risk))
        };
        let Some(mut found) = found else { continue };
        found.is_preferred &= !offered.iter().any(|earlier| earlier.is_preferred);
        offered.push(found);
    }
    offered.sort_by_key(|fix| !fix.is_preferred);
    offered
}

/// A draft that removes the finding, with its risk if it has one.
fn best_draft(snapshot: &Snapshot, fix: &Fix, judge: &Judge<'_>) -> Option<(Draft, Option<String>)> {
    let (file, name) = subject(snapshot, &fix.change)?;
    match fix.change {
        Change::MoveField { above, .. } => best_move(Reordering::new(&file, name, above)?, &fix.title, judge),
        Change::MoveToHolder { .. } => best_holder(&file, name, &fix.title, judge),
        _ => {
            let draft = Draft { title: fix.title.clone(), edits: edits(snapshot, &fix.change)? };
            match judge.verdict(&draft.edits) {
                Verdict::Safe => Some((draft, None)),
                Verdict::Objection(objection) => objection.cures.then_some((draft, Some(objection.reason))),
            }
        }
    }
}

/// Starts with the field alone, and adds those whose own findings would be left.
fn best_holder(file: &File, name: Span, title: &str, judge: &Judge<'_>) -> Option<(Draft, Option<String>)> {
    let mut names = BTreeSet::from([name]);
    let mut risky = None;
    for _ in 0..MAX_ATTEMPTS {
        let Some(edits) = holder::move_to_holder(file, &names) else { break };
        let others = names.iter().filter(|&&other| other != name).map(|&other| Name::new(slice(file.text(), other)));
        let draft = Draft { title: format!("{title}{}", companions(&Vec::from_iter(others), 0)), edits };
        let Verdict::Objection(objection) = judge.verdict(&draft.edits) else { return Some((draft, None)) };
        if objection.cures {
            risky = Some((draft, Some(objection.reason)));
        }
        if objection.need_holder.iter().all(|other| names.contains(other)) {
            break;
        }
        names.extend(objection.need_holder);
    }
    risky
}

/// What a title adds for the members that move too, such as ", with `a` and 1 block".
fn companions(fields: &[Name], blocks: usize) -> String {
    const MAX_NAMED: usize = 3;
    let mut parts: Vec<_> = fields.iter().map(|name| format!("`{name}`")).collect();
    if parts.len() > MAX_NAMED {
        parts = vec![count(parts.len(), "other field")];
    }
    if blocks > 0 {
        parts.push(count(blocks, "block"));
    }
    match parts.split_last() {
        None => String::new(),
        Some((last, [])) => format!(", with {last}"),
        Some((last, others)) => format!(", with {} and {last}", others.join(", ")),
    }
}

/// Starts with the field alone, and takes along whatever the judge finds that it needs.
fn best_move(mut reordering: Reordering<'_, '_>, title: &str, judge: &Judge<'_>) -> Option<(Draft, Option<String>)> {
    let mut risky = None;
    for _ in 0..MAX_ATTEMPTS {
        let Some(draft) = reordering.draft(title) else { break };
        let Verdict::Objection(objection) = judge.verdict(&draft.edits) else { return Some((draft, None)) };
        let can_go_on = reordering.require(&objection.remedy) || !objection.cures && reordering.take_a_block();
        if objection.cures {
            risky = Some((draft, Some(objection.reason)));
        }
        if !can_go_on {
            break;
        }
    }
    risky
}

/// The edits that make a change as it stands, with no check of what they do.
pub fn edits(snapshot: &Snapshot, change: &Change) -> Option<Vec<Edit>> {
    let (file, span) = subject(snapshot, change)?;
    match *change {
        Change::MoveField { above, .. } => Some(Reordering::new(&file, span, above)?.draft("")?.edits),
        Change::DropInitializer { .. } => fields::drop_initializer(&file, span),
        Change::MoveToHolder { .. } => holder::move_to_holder(&file, &BTreeSet::from([span])),
        Change::RestoreInFinally { restore, .. } => restore::in_finally(&file, span, restore),
        Change::CheckLoadedClass { .. } => loaded_check::add(&file, span),
        Change::EditBuild(_) | Change::EditPackaging(_) => None,
    }
}

/// The field, call or method that a change is about.
fn subject<'s>(snapshot: &'s Snapshot, change: &Change) -> Option<(File<'s>, Span)> {
    let (Change::MoveField { field: subject, .. }
    | Change::DropInitializer { field: subject }
    | Change::MoveToHolder { field: subject }
    | Change::RestoreInFinally { swap: subject, .. }
    | Change::CheckLoadedClass { method: subject }) = *change
    else {
        return None;
    };
    Some((File::open(snapshot, Path::new(subject.path().as_str()))?, subject.source_span()?))
}
