//! How costs grow with the workspace, and with the length of a session.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::editor::Editor;
use crate::inputs::{Inputs, java_files, read, write};
use crate::peers::EDITED;
use crate::process::{processor_milliseconds, resident_megabytes, run_clinit};
use crate::table::{Goal, figure, header, memory, row, time};
use crate::typing::{Switch, open};

const EDITS: usize = 10_000;
/// After this many edits the typist pauses, and the whole workspace is checked.
const EDITS_BETWEEN_PAUSES: usize = 1000;
/// After this many edits a field gets a name that the server has not seen.
const EDITS_BETWEEN_RENAMES: usize = 10;
const IDLE_SECONDS: u64 = 10;

pub fn measure(inputs: &Inputs) {
    let (base, all) = (inputs.java_base("growth"), inputs.jdk_sources("all", &[]));
    let tenfold = tenfold(inputs, &base);
    header("workspace", &["lines", "check", "per line", "goal", "memory", "per line", "first diagnostic", "edit"]);
    let mut first = None;
    let workspaces = [
        ("java.base", &base, base.clone()),
        ("all JDK sources", &all, all.join("java.base")),
        ("java.base and renamed copies", &tenfold, tenfold.join("java.base")),
    ];
    for (name, folder, module) in workspaces {
        let (lines, cost, file) = (lines_in(folder) as f64, run_clinit(folder, &["check"]), module.join(EDITED));
        let per_line = (cost.milliseconds / lines, cost.megabytes / lines);
        let (time, memory) = *first.get_or_insert(per_line);
        let mut editor = Editor::of_clinit(folder);
        let mut switch = Switch::forward_reference(&mut editor, &file);
        let first_diagnostic = editor.milliseconds_since_start();
        editor.settle();
        let cells = [
            figure(lines / 1e6, " M"),
            figure(cost.milliseconds, " ms"),
            figure(per_line.0 / time, "x"),
            Goal::AtMost(1.3).cell(per_line.0 / time, "x"),
            figure(cost.megabytes, " MB"),
            figure(per_line.1 / memory, "x"),
            figure(first_diagnostic, " ms"),
            figure(switch.median_edit(&mut editor), " ms"),
        ];
        row(name, &cells);
    }
}

fn lines_in(folder: &Path) -> usize {
    java_files(folder).iter().map(|file| read(file).lines().count()).sum()
}

/// `java.base`, and copies of it under other package names until there are ten times its lines. A copy keeps using
/// the real `java.lang`, which the language itself depends on.
fn tenfold(inputs: &Inputs, base: &Path) -> PathBuf {
    let (top, mut lines_left) = (inputs.jdk_sources("tenfold", &["java.base"]), 9 * lines_in(base));
    let mut files = java_files(base);
    files.retain(|file| !file.starts_with(base.join("java/lang")) && !file.ends_with("module-info.java"));
    for copy in (1..).map(|number| format!("copy{number}")) {
        write(&top.join(&copy).join("module-info.java"), &format!("module {copy} {{}}"));
        for file in &files {
            let text = renamed(&read(file), &copy);
            lines_left = lines_left.saturating_sub(text.lines().count());
            write(&top.join(&copy).join(&copy).join(file.strip_prefix(base).unwrap()), &text);
        }
        if lines_left == 0 {
            break;
        }
    }
    top
}

fn renamed(text: &str, prefix: &str) -> String {
    let mut text = text.to_owned();
    for package in ["java.", "javax.", "jdk.internal.", "sun.", "com.sun."] {
        for before in [" ", "(", "<"] {
            text = text.replace(&format!("{before}{package}"), &format!("{before}{prefix}.{package}"));
        }
    }
    text.replace(&format!("{prefix}.java.lang"), "java.lang")
}

pub fn long_session(inputs: &Inputs) {
    let sources = inputs.java_base("session");
    let (mut editor, file) = (Editor::of_clinit(&sources), sources.join(EDITED));
    let other = file.with_file_name("Objects.java");
    let mut switch = Switch::early_read(&mut editor, &file, &other);
    let renamed = file.with_file_name("Optional.java");
    let name = open(&mut editor, &renamed, "static int field00000 = 1;", "field00000");
    header("a long session on java.base", &["clinit"]);
    for edit in 1..=EDITS {
        if edit % EDITS_BETWEEN_RENAMES == 0 {
            editor.overwrite(name, &format!("field{edit:05}"));
        }
        switch.flip(&mut editor);
        if edit % EDITS_BETWEEN_PAUSES == 0 {
            editor.wait_for_whole_check();
        }
        if [EDITS / 10, EDITS / 2, EDITS].contains(&edit) {
            editor.settle();
            memory(&format!("memory after {edit} edits"), resident_megabytes(editor.process()).unwrap());
        }
    }
    let idle = processor_milliseconds(editor.process(), || thread::sleep(Duration::from_secs(IDLE_SECONDS)));
    time(&format!("processor time in {IDLE_SECONDS} idle seconds"), idle);
}
