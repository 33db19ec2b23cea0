//! Times clinit beside javac and jdtls on `java.base`, and prints the ratios. `docs/performance.md` has the method.
//!
//! `JAVA_HOME` must be a JDK with `lib/src.zip`, and `jdtls` must be on the path. It runs on Linux.

mod editor;
mod process;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use editor::Editor;
use process::{Cost, median, run};

const CLINIT: &str = env!("CARGO_BIN_EXE_clinit");
const EDITED: &str = "java/util/StringTokenizer.java";
const LARGE: &str = "java/util/regex/Pattern.java";
const ECLIPSE_PROJECT: &str = "<projectDescription><name>base</name><buildSpec><buildCommand>\
    <name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>\
    <natures><nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>";
const ECLIPSE_PATH: &str = r#"<classpath><classpathentry kind="src" path="java.base"/>
    <classpathentry kind="output" path="bin"/></classpath>"#;

fn main() {
    let jdk = PathBuf::from(env::var_os("JAVA_HOME").expect("JAVA_HOME must name a JDK with lib/src.zip"));
    let scratch = tempfile::Builder::new().prefix("clinit-benchmark").tempdir().unwrap();
    let workspace = scratch.path().join("workspace");
    fs::create_dir(&workspace).unwrap();
    run(Command::new(jdk.join("bin/jar"))
        .arg("xf")
        .arg(jdk.join("lib/src.zip"))
        .arg("java.base")
        .current_dir(&workspace));
    let sources = workspace.join("java.base");

    println!("| | peer | clinit | ratio |\n| --- | ---: | ---: | ---: |");
    command_line(&jdk, &sources, scratch.path());
    editors(&workspace, &sources, scratch.path());
}

fn row(what: &str, peer: Option<f64>, ours: f64, unit: &str) {
    let figure = |value: f64| format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 0 });
    let [peer, ratio] = peer.map_or_else(Default::default, |peer| [figure(peer), format!("{:.1}x", peer / ours)]);
    println!("| {what} | {peer} | {} | {ratio} |", figure(ours));
}

fn clinit(folder: &Path, arguments: &[&str]) -> Cost {
    let runs = [(); 5].map(|()| run(Command::new(CLINIT).args(arguments).current_dir(folder)));
    Cost { milliseconds: median(runs.map(|run| run.milliseconds)), megabytes: median(runs.map(|run| run.megabytes)) }
}

fn command_line(jdk: &Path, sources: &Path, scratch: &Path) {
    let files = project::source_files(model::Name::new(sources.to_str().unwrap()));
    let list = scratch.join("files");
    fs::write(&list, files.iter().map(|file| format!("{file:?}\n")).collect::<String>()).unwrap();
    let mut javac = Command::new(jdk.join("bin/javac"));
    let javac = run(javac
        .args(["-nowarn", "-proc:none", "-d"])
        .arg(scratch.join("classes"))
        .arg(format!("@{}", list.display())));
    assert!(scratch.join("classes/java/lang/Object.class").exists(), "javac failed");
    let check = clinit(sources, &["check"]);
    row("full check, against javac", Some(javac.milliseconds), check.milliseconds, "ms");
    row("its peak memory", Some(javac.megabytes), check.megabytes, "MB");
    row(
        "`order java.util.regex.Pattern`",
        None,
        clinit(sources, &["order", "java.util.regex.Pattern"]).milliseconds,
        "ms",
    );
    row("`which java.sql.Driver`", None, clinit(sources, &["which", "java.sql.Driver"]).milliseconds, "ms");
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/pool");
    row("check of one file", None, clinit(&example, &["check"]).milliseconds, "ms");
}

fn editors(workspace: &Path, sources: &Path, scratch: &Path) {
    let clinit = || Editor::start(Command::new(CLINIT).arg("lsp"), sources);
    let ours = clinit().type_in(&sources.join(EDITED));
    let large = clinit().type_in(&sources.join(LARGE));
    let elsewhere = clinit().type_in_another_file(&sources.join(EDITED));
    fs::write(workspace.join(".project"), ECLIPSE_PROJECT).unwrap();
    fs::write(workspace.join(".classpath"), ECLIPSE_PATH).unwrap();
    let peer = Editor::start(Command::new("jdtls").arg("-data").arg(scratch.join("jdtls")), workspace)
        .type_in(&sources.join(EDITED));
    row("start to first diagnostic, against jdtls", Some(peer.first), ours.first, "ms");
    row("edit to diagnostic", Some(peer.edit), ours.edit, "ms");
    row("hover", Some(peer.hover), ours.hover, "ms");
    row("server's peak memory", Some(peer.megabytes), ours.megabytes, "MB");
    row("edit in a 6,000-line file", None, large.edit, "ms");
    row("edit to `read-before-init` in another file", None, elsewhere, "ms");
}
