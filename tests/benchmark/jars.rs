//! A Spring Boot application on more than 200 jars, and one fat jar.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::editor::{Editor, Spot};
use crate::features::whole_check;
use crate::inputs::{Inputs, read};
use crate::process::{clinit, median, peak_megabytes, run, run_clinit};
use crate::table::{Goal, header, memory, time, with_goal};
use crate::typing::Switch;

pub fn measure(inputs: &Inputs) {
    let folder = inputs.application("jars");
    let loaders = ["loaders", "--module", "web", "--format", "json"];
    let loaders = clinit().args(loaders).current_dir(&folder).output().unwrap();
    assert!(loaders.stderr.is_empty(), "{}", String::from_utf8_lossy(&loaders.stderr));
    let loaders: Value = serde_json::from_slice(&loaders.stdout).unwrap();
    let path = loaders["loaders"][2]["path"].as_array().unwrap();
    let jars = path.iter().filter(|root| root.as_str().unwrap().ends_with(".jar")).count();

    header(&format!("a Spring Boot application on {jars} jars"), &["clinit", "goal"]);
    let check = run_clinit(&folder, &["check"]);
    with_goal("full check", check.milliseconds, " ms", Goal::AtMost(2000.0));
    with_goal("its peak memory", check.megabytes, " MB", Goal::AtMost(400.0));
    let file = folder.join("web/src/main/java/archive/Archive.java");
    let start = || {
        let mut editor = Editor::of_clinit(&folder);
        let switch = Switch::forward_reference(&mut editor, &file);
        (editor.milliseconds_since_start(), editor, switch)
    };
    time("start to first diagnostic", median((0..5).map(|_| start().0)));
    time("start to the `NoSuchMethodError` in the open file", median((0..5).map(|_| first_link_error(&folder))));
    let (_, mut editor, mut switch) = start();
    editor.settle();
    time("edit to diagnostic", switch.median_edit(&mut editor));
    time("processor time of the whole check after it", whole_check(&mut editor, &mut switch));
    memory("server's peak memory", peak_megabytes(editor.process()).unwrap());
    drop(editor);
    fat_jar(&inputs.folder("fat-jar"));
}

fn fat_jar(folder: &Path) {
    let fetch = ["--quiet", "dependency:copy", "-Dartifact=org.apache.tika:tika-app:2.9.2", "-DoutputDirectory=."];
    run(Command::new("mvn").args(fetch).current_dir(folder));
    header("tika-app 2.9.2, one jar of 31,714 classes", &["clinit", "goal"]);
    let check = run_clinit(folder, &["check", "tika-app-2.9.2.jar"]);
    with_goal("full check", check.milliseconds, " ms", Goal::AtMost(5000.0));
    with_goal("its peak memory", check.megabytes, " MB", Goal::AtMost(500.0));
}

/// Hadoop's Commons Compress wins over the newer one that Tika needs.
fn first_link_error(folder: &Path) -> f64 {
    let (mut editor, file) = (Editor::of_clinit(folder), folder.join("web/src/main/java/archive/Attachments.java"));
    let text = read(&file);
    editor.open(&file, &text);
    let line = text.lines().position(|line| line.contains(".parse(")).unwrap();
    editor.wait_for_fault(Spot { file: &file, line, column: 0 }, true);
    editor.milliseconds_since_start()
}
