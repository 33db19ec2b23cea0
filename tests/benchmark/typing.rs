//! Faults that are typed into an open file, and out again.

use std::path::Path;

use serde_json::Value;

use crate::editor::{Editor, Spot};
use crate::inputs::with_members;
use crate::process::{median, milliseconds};

const EDITS: usize = 20;

/// A word that decides whether a fault shows.
pub struct Switch<'a> {
    at: Spot<'a>,
    /// The sound word and the faulty one, of one length.
    words: [&'static str; 2],
    /// Where the fault shows; on a field's name, unless it is typed there.
    pub fault: Spot<'a>,
    is_on: bool,
}

/// Opens a file with `members` added, and gives the place of `word` in them.
pub fn open<'a>(editor: &mut Editor, file: &'a Path, members: &str, word: &str) -> Spot<'a> {
    let (text, line) = with_members(file, members);
    editor.open(file, &text);
    Spot { file, line, column: members.find(word).unwrap() }
}

impl<'a> Switch<'a> {
    fn shown(editor: &mut Editor, at: Spot<'a>, words: [&'static str; 2], fault: Spot<'a>) -> Switch<'a> {
        editor.wait_for_fault(fault, true);
        Switch { at, words, fault, is_on: true }
    }

    /// A fault that every Java server shows.
    pub fn forward_reference(editor: &mut Editor, file: &'a Path) -> Switch<'a> {
        let at = open(editor, file, "static int early = later; static int later = 1;", "later");
        Switch::shown(editor, at, ["12345", "later"], Spot { column: "static int e".len(), ..at })
    }

    /// A static of `file` is read too early, by way of a method in `other`, where the edits are.
    pub fn early_read(editor: &mut Editor, file: &'a Path, other: &'a Path) -> Switch<'a> {
        let [class, other_class] = [file, other].map(|file| file.file_stem().unwrap().to_str().unwrap());
        let members = format!(
            "static int first() {{ return 1; }} static int later() {{ return limit; }} \
            static int early = {other_class}.pick(); static int limit = 8;"
        );
        let fault = open(editor, file, &members, "limit = 8");
        let at = open(editor, other, &format!("static int pick() {{ return {class}.later(); }}"), "later");
        Switch::shown(editor, at, ["first", "later"], fault)
    }

    /// Each edit changes what the class declares: the field that is read too early becomes a constant, or no longer.
    pub fn declaration(editor: &mut Editor, file: &'a Path) -> Switch<'a> {
        let members = "static int peek() { return limit; } static int early = peek(); static /* */ int limit = 8;";
        let at = open(editor, file, members, "/* */");
        Switch::shown(editor, at, ["final", "/* */"], at)
    }

    /// Gives the milliseconds until the fault goes or comes.
    pub fn flip(&mut self, editor: &mut Editor) -> f64 {
        self.is_on = !self.is_on;
        milliseconds(|| {
            editor.overwrite(self.at, self.words[usize::from(self.is_on)]);
            editor.wait_for_fault(self.fault, self.is_on);
        })
    }

    pub fn median_edit(&mut self, editor: &mut Editor) -> f64 {
        median((0..EDITS).map(|_| self.flip(editor)))
    }

    /// Each request follows the edit that brings the fault back, so that no earlier answer can serve.
    pub fn median_request(&mut self, editor: &mut Editor, method: &str, params: &Value) -> f64 {
        median((0..EDITS / 2).map(|_| {
            self.flip(editor);
            self.flip(editor);
            timed_request(editor, method, params)
        }))
    }
}

pub fn timed_request(editor: &mut Editor, method: &str, params: &Value) -> f64 {
    milliseconds(|| {
        let answer = editor.request(method, params.clone());
        assert!(!answer.is_null() && answer.as_array().is_none_or(|all| !all.is_empty()), "no answer to {method}");
    })
}
