//! `clinit check` in each format.

use serde_json::json;

use crate::support::{Folder, Run, assert_holds, column, repository};
use crate::{POOL, pool};

#[test]
fn text_shows_the_line_the_witness_and_the_fix() {
    let example = repository().join("examples/pool");
    let run = Folder::empty().clinit(&["check", example.to_str().unwrap()]).exits(1);
    let headline = ["warning[read-before-init]: ", "--> src/Pool.java:7:16", "return size * 2;", " ^^^^\n"];
    assert_holds(&run.stdout, &headline);
    assert_holds(&run.stdout, &["1. src/Pool.java:", "2. src/Pool.java:", "fix: Move", "Checked 1 file", "1 warning."]);
    assert_eq!(run.stderr, "");
}

#[test]
fn a_clean_workspace_exits_0() {
    let folder = Folder::with([("A.java", "class A { static int a = 1, b = a; }")]);
    assert_eq!(folder.clinit(&["check"]).exits(0).stdout, "Checked 1 file, 1 class: no findings.\n");
}

#[test]
fn json_has_the_fixed_keys() {
    let report = pool().clinit(&["check", "--format", "json"]).exits(1).json();
    let fields = ["rule", "severity", "path", "line", "column"].map(|key| &report["findings"][0][key]);
    assert_eq!(json!(fields), json!(["read-before-init", "warning", "src/Pool.java", 7, 16]));
    assert!(column(&report["findings"][0]["related"], "line").contains(&&json!(3)), "{report}");
    let summary = ["files", "classes", "gave_up", "unresolved"].map(|key| &report["summary"][key]);
    assert_eq!(summary, [1, 1, 0, 0]);
}

#[test]
fn sarif_has_the_witness_as_a_code_flow() {
    let log = Folder::with([("my src/Pool.java", POOL)]).clinit(&["check", "--format", "sarif"]).exits(1).json();
    assert_eq!(log["version"], "2.1.0");
    let result = &log["runs"][0]["results"][0];
    assert!(column(&log["runs"][0]["tool"]["driver"]["rules"], "id").contains(&&result["ruleId"]));
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20src/Pool.java");
    assert_eq!(place["region"], json!({ "startLine": 7, "startColumn": 16, "endLine": 7, "endColumn": 20 }));
    let flow = column(&result["codeFlows"][0]["threadFlows"][0]["locations"], "location");
    assert!(flow.len() > 2 && flow[flow.len() - 1]["physicalLocation"] == *place, "{result}");
}

#[test]
fn github_annotations_are_one_line_with_a_path_from_the_checkout() {
    let folder = Folder::with([("a,b/src/Pool.java", POOL)]);
    let output = folder.clinit(&["check", "a,b", "--format", "github"]).exits(1).stdout;
    assert_holds(&output, &["::warning file=a%2Cb/src/Pool.java,line=7,", "title=read-before-init::", "%0A1. "]);
    assert_eq!(output.lines().count(), 1);
}

#[test]
fn colour_follows_the_environment() {
    let folder = pool();
    let has_colour = |variables: &[&str]| {
        Run::of(folder.command(&["check"]).envs(variables.iter().map(|name| (name, "1")))).stdout.contains('\x1b')
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn control_characters_in_source_do_not_reach_the_terminal() {
    let folder = Folder::with([("Pool.java", POOL.replace("return", "/* \x1b[2J\u{9b} */ return"))]);
    assert_holds(&folder.clinit(&["check"]).exits(1).stdout, &["/* \\u001b[2J\\u009b */ return"]);
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_says_nothing() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = pool();
    let output = folder.command(&["check"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_is_named_once_and_the_rest_is_checked() {
    let folder = pool();
    std::os::unix::fs::symlink("nowhere", folder.path().join("src/Gone.java")).unwrap();
    let run = folder.clinit(&["check"]).exits(1);
    assert_eq!(run.stderr.matches("Gone.java").count(), 1, "{run:?}");
}
