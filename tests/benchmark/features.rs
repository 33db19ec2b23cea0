//! The commands, requests and events that no peer has, on `java.base`.

use std::path::Path;

use serde_json::json;

use crate::editor::{Editor, Spot};
use crate::inputs::{Inputs, in_repository, java_files, read, with_members, write};
use crate::process::{median, milliseconds, processor_milliseconds, run_clinit};
use crate::table::{header, time};
use crate::typing::Switch;

const SWITCHED_FILES: usize = 1000;
const LARGE_FILE_LINES: usize = 10_000;

pub fn measure(inputs: &Inputs) {
    let sources = inputs.java_base("features");
    header("features", &["clinit"]);
    time("`check` of a one-file project", run_clinit(&in_repository("examples/pool"), &["check"]).milliseconds);
    for command in ["order java.util.regex.Pattern", "order java.util.Locale --format dot", "which java.sql.Driver"] {
        time(&format!("`{command}`"), run_clinit(&sources, &Vec::from_iter(command.split(' '))).milliseconds);
    }
    requests(&sources);
    edits(&sources);
    branch_switch(&sources);
}

fn requests(sources: &Path) {
    let (file, other) = (sources.join("java/util/Locale.java"), sources.join("java/util/Objects.java"));
    let mut editor = Editor::of_clinit(sources);
    let mut switch = Switch::early_read(&mut editor, &file, &other);
    editor.settle();
    time("edit to `read-before-init` in `Locale`, which starts dozens of classes", switch.median_edit(&mut editor));
    let place = switch.fault.params();
    let item = editor.request("textDocument/prepareCallHierarchy", place.clone())[0].take();
    let requests = [
        ("hover", "textDocument/hover", &place),
        ("inlay hints", "textDocument/inlayHint", &place),
        ("lenses", "textDocument/codeLens", &place),
        ("quick fixes", "textDocument/codeAction", &place),
        ("the order, for its tree and graph", "clinit/order", &place),
        ("which", "clinit/which", &place),
        ("who triggers it", "callHierarchy/incomingCalls", &json!({ "item": item })),
    ];
    for (what, method, params) in requests {
        time(&format!("then {what}"), switch.median_request(&mut editor, method, params));
    }
}

fn edits(sources: &Path) {
    let large = java_files(sources).into_iter().filter(|file| read(file).lines().count() >= LARGE_FILE_LINES);
    let large = large.min_by_key(|file| read(file).len()).unwrap();
    let mut editor = Editor::of_clinit(sources);
    let mut switch = Switch::forward_reference(&mut editor, &large);
    editor.settle();
    time(&format!("edit in a file of {} lines", switch.fault.line), switch.median_edit(&mut editor));
    time("processor time of the whole check after it", whole_check(&mut editor, &mut switch));

    let (mut editor, central) = (Editor::of_clinit(sources), sources.join("java/io/IOException.java"));
    let mut switch = Switch::declaration(&mut editor, &central);
    editor.settle();
    time("edit to a declaration in `IOException`, which over 1,000 files name", switch.median_edit(&mut editor));
    time("processor time of the whole check after it", whole_check(&mut editor, &mut switch));
}

/// What a pause in typing costs in the background.
pub fn whole_check(editor: &mut Editor, switch: &mut Switch) -> f64 {
    editor.settle();
    median((0..3).map(|_| {
        switch.flip(editor);
        processor_milliseconds(editor.process(), || editor.wait_for_whole_check())
    }))
}

/// Every file gains a field, and the last one a fault.
fn branch_switch(sources: &Path) {
    let mut editor = Editor::of_clinit(sources);
    editor.settle();
    let files = java_files(sources).into_iter().filter(|file| read(file).contains("\npublic class "));
    let mut files: Vec<_> =
        files.chain(java_files(&sources.join("sun"))).filter(|file| read(file).contains('}')).collect();
    files.sort();
    files.dedup();
    let (last, others) = files[..SWITCHED_FILES].split_last().unwrap();
    let texts: Vec<_> =
        others.iter().map(|file| (file, with_members(file, "static final int BRANCH = 2;").0)).collect();
    let (faulty, line) = with_members(last, "static int early = later; static int later = 1;");
    let shown = milliseconds(|| {
        for (file, text) in texts.iter() {
            write(file, text);
        }
        write(last, &faulty);
        editor.wait_for_fault(Spot { file: last, line, column: 0 }, true);
    });
    time(&format!("branch switch of {SWITCHED_FILES} files, to the finding in one that is not open"), shown);
}
