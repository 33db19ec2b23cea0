//! Checking a hard workspace under a cap on memory, with a fault beside it that must still be found.

use crate::support::{Folder, Run, cap, column};

/// A `read-before-init`, for a class named `Shape`.
pub const LATE_READ: &str = "static int early = Shape.late; static int late = 1;";

const FAULT: &str = "class Beside { static int early = Beside.late; static int late = 1; }";

pub struct Checked {
    /// Of the warnings and errors, without the one beside.
    pub rules: Vec<String>,
    pub notices: String,
}

#[track_caller]
pub fn check(folder: &Folder, arguments: &[&str]) -> Checked {
    let path = if folder.path().join("pom.xml").exists() { "src/main/java/Beside.java" } else { "Beside.java" };
    folder.write(path, FAULT);
    let mut command = folder.command(&["check", "--format", "json"]);
    let report = Run::of(cap::to_two_gigabytes(command.args(arguments))).exits(1);
    assert!(!report.stderr.contains("internal error"), "{}", report.stderr);
    let findings = &report.json()["findings"];
    assert!(column(findings, "path").iter().any(|found| *found == path), "{findings}");
    let others = findings.as_array().unwrap().iter().filter(|each| each["path"] != path && each["severity"] != "hint");
    Checked { rules: others.map(|each| each["rule"].as_str().unwrap().to_owned()).collect(), notices: report.stderr }
}

#[track_caller]
pub fn check_source(source: &str) -> Checked {
    check(&Folder::with([("Shape.java", source)]), &[])
}

pub fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// `core` inside `depth` pairs of `open` and `close`.
pub fn nested(depth: usize, open: &str, core: &str, close: &str) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}
