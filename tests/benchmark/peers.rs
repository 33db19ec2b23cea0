//! clinit beside javac and jdtls, on `java.base`.

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::editor::Editor;
use crate::inputs::{Inputs, java_files, write};
use crate::process::{Cost, median, peak_megabytes, run, run_clinit};
use crate::table::{Goal, header, ratio, ratio_with_goal};
use crate::typing::{Switch, timed_request};

pub const EDITED: &str = "java/util/StringTokenizer.java";
const HOVER: &str = "textDocument/hover";
const ECLIPSE_PROJECT: &str = "<projectDescription><name>base</name><buildSpec><buildCommand>\
    <name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>\
    <natures><nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>";
const ECLIPSE_PATH: &str = r#"<classpath><classpathentry kind="src" path="java.base"/>
    <classpathentry kind="output" path="bin"/></classpath>"#;

/// In milliseconds, but for the memory.
struct Session {
    first: f64,
    edit: f64,
    hover: f64,
    fresh_hover: f64,
    megabytes: f64,
}

pub fn measure(inputs: &Inputs) {
    let sources = inputs.java_base("peers");
    let (workspace, file) = (sources.parent().unwrap(), sources.join(EDITED));
    let (javac, check) = (compile(inputs, &sources), run_clinit(&sources, &["check"]));
    header("java.base", &["peer", "clinit", "ratio", "goal"]);
    ratio_with_goal("full check, against javac", javac.milliseconds, check.milliseconds, " ms", Goal::AtLeast(20.0));
    ratio("its peak memory", javac.megabytes, check.megabytes, " MB");

    let ours = type_in(Editor::of_clinit(&sources), &file);
    let (elsewhere, busy_hover) = (edit_in_another_file(&sources, &file), hover_while_indexing(&sources, &file));
    write(&workspace.join(".project"), ECLIPSE_PROJECT);
    write(&workspace.join(".classpath"), ECLIPSE_PATH);
    let mut jdtls = Command::new("jdtls");
    // With only the hosts file to go by, it cannot look for Gradle's list of versions on the internet.
    jdtls.args(["--jvm-arg=-Djdk.net.hosts.file=/etc/hosts", "-data"]).arg(inputs.folder("jdtls"));
    let jdtls = type_in(Editor::start(&mut jdtls, workspace), &file);
    ratio("start to first diagnostic, against jdtls", jdtls.first, ours.first, " ms");
    ratio("edit to diagnostic", jdtls.edit, ours.edit, " ms");
    ratio("the same, with clinit showing `read-before-init` in another file", jdtls.edit, elsewhere, " ms");
    ratio("hover", jdtls.hover, ours.hover, " ms");
    ratio("the same, with clinit still indexing", jdtls.hover, busy_hover, " ms");
    ratio("first hover after an edit", jdtls.fresh_hover, ours.fresh_hover, " ms");
    ratio("server's peak memory", jdtls.megabytes, ours.megabytes, " MB");
}

fn compile(inputs: &Inputs, sources: &Path) -> Cost {
    let classes = inputs.folder("classes");
    let list = classes.join("files");
    write(&list, &java_files(sources).iter().map(|file| format!("{file:?}\n")).collect::<String>());
    let mut javac = Command::new(inputs.jdk.join("bin/javac"));
    let cost = run(javac.args(["-nowarn", "-proc:none", "-d"]).arg(&classes).arg(format!("@{}", list.display())));
    assert!(classes.join("java/lang/Object.class").exists(), "javac failed");
    cost
}

fn type_in(mut editor: Editor, file: &Path) -> Session {
    let mut switch = Switch::forward_reference(&mut editor, file);
    let (first, place) = (editor.milliseconds_since_start(), switch.fault.params());
    editor.settle();
    let edit = switch.median_edit(&mut editor);
    let hover = median_hover(&mut editor, &place);
    let fresh_hover = switch.median_request(&mut editor, HOVER, &place);
    Session { first, edit, hover, fresh_hover, megabytes: peak_megabytes(editor.process()).unwrap() }
}

fn edit_in_another_file(sources: &Path, file: &Path) -> f64 {
    let (mut editor, other) = (Editor::of_clinit(sources), file.with_file_name("Objects.java"));
    let mut switch = Switch::early_read(&mut editor, file, &other);
    editor.settle();
    switch.median_edit(&mut editor)
}

/// The whole check begins 200 ms after the first diagnostic, and the hovers are spread over its first half second.
fn hover_while_indexing(sources: &Path, file: &Path) -> f64 {
    let mut editor = Editor::of_clinit(sources);
    let place = Switch::forward_reference(&mut editor, file).fault.params();
    thread::sleep(Duration::from_millis(200));
    median_hover(&mut editor, &place)
}

/// With a pause before each, so that the server has to wake as it does for a user.
fn median_hover(editor: &mut Editor, place: &Value) -> f64 {
    median((0..20).map(|_| {
        thread::sleep(Duration::from_millis(25));
        timed_request(editor, HOVER, place)
    }))
}
