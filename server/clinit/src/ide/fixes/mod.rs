//! Turns the repairs that rules propose into text edits. A repair that could not compile is not offered.

mod declarations;
mod effects;
mod fields;
mod holder;
mod layout;
mod loaded_check;
mod restore;
mod suppress;

use std::path::Path;

use analysis::{Change, Finding};
use model::{Name, Span};

pub use suppress::suppressions;

use super::File;
use crate::engine::Snapshot;

#[derive(Clone, Debug, PartialEq)]
pub struct QuickFix {
    pub title: String,
    /// They do not overlap.
    pub edits: Vec<Edit>,
    /// It removes the finding's cause.
    pub is_preferred: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: Name,
    pub span: Span,
    pub text: String,
}

/// Best first.
pub fn repairs(snapshot: &Snapshot, finding: &Finding) -> Vec<QuickFix> {
    let repairs = finding.fixes.iter().enumerate().filter_map(|(rank, fix)| {
        Some(QuickFix { title: fix.title.clone(), edits: edits(snapshot, &fix.change)?, is_preferred: rank == 0 })
    });
    repairs.collect()
}

fn edits(snapshot: &Snapshot, change: &Change) -> Option<Vec<Edit>> {
    let (Change::MoveField { field: subject, .. }
    | Change::DropInitializer { field: subject }
    | Change::MoveToHolder { field: subject }
    | Change::RestoreInFinally { swap: subject, .. }
    | Change::CheckLoadedClass { method: subject }) = *change;
    let (file, span) = (File::open(snapshot, Path::new(subject.path().as_str()))?, subject.source_span()?);
    match *change {
        Change::MoveField { above, .. } => fields::move_above(&file, span, above),
        Change::DropInitializer { .. } => fields::drop_initializer(&file, span),
        Change::MoveToHolder { .. } => holder::move_to_holder(&file, span),
        Change::RestoreInFinally { restore, .. } => restore::in_finally(&file, span, restore),
        Change::CheckLoadedClass { .. } => loaded_check::add(&file, span),
    }
}

impl File<'_> {
    /// `text` is written with `\n`, and gets the file's own line endings.
    fn replace(&self, span: Span, text: &str) -> Edit {
        let text = text.replace("\r\n", "\n").replace(['\r', '\n'], layout::line_ending(self.text()));
        Edit { path: self.source.path(), span, text }
    }

    fn insert(&self, offset: u32, text: &str) -> Edit {
        self.replace(Span::new(offset, offset), text)
    }

    /// Puts code in front of what starts at `offset`, on lines of its own if that starts its line.
    fn insert_before(&self, offset: u32, code: &str) -> Edit {
        match layout::starts_line(self.text(), offset) || code.contains("//") {
            true => self.insert(offset, &format!("{code}\n{}", layout::indent(self.text(), offset))),
            false => self.insert(offset, &format!("{code} ")),
        }
    }
}
