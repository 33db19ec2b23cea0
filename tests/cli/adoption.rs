//! Baselines, suppression and levels.

use crate::support::{Folder, assert_holds, column};
use crate::{POOL, pool};

#[test]
fn a_baseline_survives_moved_lines_and_lets_new_findings_through() {
    let folder = pool();
    folder.clinit(&["check", "--write-baseline", "base.json"]).exits(0);
    folder.write("src/Pool.java", format!("\n\n{}", POOL.replace("    ", "\t")));
    let run = folder.clinit(&["check", "--baseline", "base.json"]).exits(0);
    assert_holds(&run.stdout, &["no findings (1 more in the baseline)"]);

    folder.write("src/Other.java", POOL.replace("Pool", "Other"));
    let report = folder.clinit(&["check", "--baseline", "base.json", "--format", "json"]).exits(1).json();
    assert_eq!(column(&report["findings"], "path"), ["src/Other.java"]);
}

#[test]
fn a_mended_finding_is_noticed_and_leaves_a_rewritten_baseline() {
    let folder = pool();
    folder.clinit(&["check", "--write-baseline", "base.json"]).exits(0);
    folder.write("src/Pool.java", POOL.replace("static int size", "static final int size"));
    assert_holds(&folder.clinit(&["check", "--baseline", "base.json"]).exits(0).stderr, &["1 finding no longer found"]);
    folder.clinit(&["check", "--write-baseline", "base.json"]).exits(0);
    assert_eq!(folder.read("base.json"), "{\n  \"version\": 1,\n  \"findings\": []\n}\n");
    assert_eq!(crate::support::files_under(folder.path()).len(), 2);
}

#[test]
fn a_bad_baseline_is_an_error() {
    let folder = Folder::with([("new.json", r#"{"version": 2}"#), ("cut.json", r#"{"version": 1, "#)]);
    folder.write("Pool.java", POOL);
    for (flag, file, problem) in [
        ("--baseline", "new.json", "format version 2"),
        ("--baseline", "cut.json", "line 1"),
        ("--baseline", "none.json", ""),
        ("--write-baseline", "no/folder.json", "not found"),
    ] {
        assert_holds(&folder.clinit(&["check", flag, file]).exits(2).stderr, &["error: ", file, problem]);
    }
}

#[test]
fn suppressions_silence_their_rule_only() {
    for (old, new, code) in [
        ("* 2;", "* 2; // clinit:ignore read-before-init", 0),
        ("* 2;", "* 2; // clinit:ignore init-cycle", 1),
        ("public class", "@SuppressWarnings(\"clinit:read-before-init\") public class", 0),
        ("static int twice", "@SuppressWarnings(\"clinit:read-before-init\") static int twice", 0),
        ("public static void", "@SuppressWarnings(\"clinit:read-before-init\") public static void", 1),
    ] {
        Folder::with([("Pool.java", POOL.replace(old, new))]).clinit(&["check"]).exits(code);
    }
}

#[test]
fn a_hint_is_shown_and_does_not_fail() {
    let folder = pool();
    folder.write("clinit.toml", "[rules]\nread-before-init = \"hint\"\n");
    assert_holds(&folder.clinit(&["check"]).exits(0).stdout, &["hint[read-before-init]", "1 hint."]);
}
