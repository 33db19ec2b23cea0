//! Edits to text files.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{Name, Span};

use super::layout;
use crate::ide::File;

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: Name,
    /// In the file's text as UTF-8, without a byte-order mark.
    pub span: Span,
    pub text: String,
}

/// The new text of each file that the edits touch. `None` if a file has no text, or if the edits overlap or do not fit.
pub fn apply(edits: &[Edit], text_of: impl Fn(Name) -> Option<Arc<str>>) -> Option<BTreeMap<Name, Arc<str>>> {
    let mut sorted: Vec<_> = edits.iter().collect();
    sorted.sort_by_key(|edit| (edit.path, edit.span));
    let mut texts = BTreeMap::new();
    for in_file in sorted.chunk_by(|one, other| one.path == other.path) {
        let old = text_of(in_file[0].path)?;
        let mut new = String::new();
        let mut copied = 0;
        for edit in in_file {
            new += old.get(copied..edit.span.start as usize)?;
            new += &edit.text;
            copied = edit.span.end as usize;
        }
        new += old.get(copied..)?;
        texts.insert(in_file[0].path, new.into());
    }
    Some(texts)
}

impl File<'_> {
    /// `text` is written with `\n`, and gets the file's own line endings.
    pub(super) fn replace(&self, span: Span, text: &str) -> Edit {
        let text = layout::with_line_endings(self.text(), span.start, text);
        Edit { path: self.source.path(), span, text }
    }

    pub(super) fn insert(&self, offset: u32, text: &str) -> Edit {
        self.replace(Span::new(offset, offset), text)
    }

    /// Puts code in front of what starts at `offset`, on lines of its own if that starts its line.
    pub(super) fn insert_before(&self, offset: u32, code: &str) -> Edit {
        if layout::starts_line(self.text(), offset) || code.contains("//") {
            self.insert(offset, &format!("{code}\n{}", layout::indent(self.text(), offset)))
        } else {
            self.insert(offset, &format!("{code} "))
        }
    }
}
