//! Baselines, suppression and levels.

use serde_json::json;

use crate::support::case::{Case, lay_out};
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

/// The workspace of `released/`, with the baseline that release 0.1.0 wrote for it.
fn released() -> Folder {
    let case = Case::parse("released".to_owned(), include_str!("released/workspace.txtar"));
    let folder = lay_out(&case.faulty);
    folder.write("base.json", include_str!("released/baseline.json"));
    folder
}

#[track_caller]
fn assert_all_accepted(folder: &Folder) {
    let run = folder.clinit(&["check", "--baseline", "base.json"]).exits(0);
    assert_holds(&run.stdout, &["more in the baseline"]);
}

#[test]
fn a_baseline_and_settings_of_the_first_release_still_work() {
    let folder = released();
    assert_holds(&folder.clinit(&["check"]).exits(1).stdout, &["error[overwritten-by-initializer]"]);
    assert_holds(&folder.clinit(&["loaders"]).exits(0).stdout, &["lib/a.jar", "lib/c.jar", "plugin"]);
    assert_all_accepted(&folder);
}

#[test]
fn wrapping_code_anew_makes_no_finding_new() {
    for is_renewed in [false, true] {
        let folder = released();
        if is_renewed {
            folder.clinit(&["check", "--write-baseline", "base.json"]).exits(0);
        }
        let sources = ["Main", "Pool", "Flags", "Shape", "Square", "Port"].map(|class| format!("src/{class}.java"));
        for path in &sources {
            let text = folder.read(path);
            folder.write(path, text.replace('(', "(\n").replace('.', "\n.").replace("new ", "new\n"));
        }
        assert_all_accepted(&folder);
        for path in &sources {
            folder.write(path, folder.read(path).replace("// the first line of a wrapped call", "").replace('\n', " "));
        }
        assert_all_accepted(&folder);
    }
}

#[test]
fn a_baseline_does_not_depend_on_the_words_of_a_message() {
    let folder = released();
    let as_written = include_str!("released/baseline-of-jar.json");
    let mut reworded: serde_json::Value = serde_json::from_str(as_written).unwrap();
    for record in reworded["findings"].as_array_mut().unwrap() {
        record["code"] = "in other words".into();
    }
    for baseline in [as_written.to_owned(), reworded.to_string()] {
        folder.write("base.json", baseline);
        folder.clinit(&["check", "lib/a.jar", "--baseline", "base.json"]).exits(0);
    }
    folder.clinit(&["check", "lib/a.jar"]).exits(1);
}

#[test]
fn a_record_of_a_step_of_the_witness_accepts_the_finding() {
    let folder = Folder::with([
        ("A.java", "class A { static int v = B.fail(); }"),
        ("B.java", "class B { static int fail() { throw new IllegalStateException(); } }"),
    ]);
    let accepts = |path: &str, code: &str| {
        let record = json!({ "path": path, "rule": "init-failure", "subject": "A", "code": code, "count": 1 });
        folder.write("base.json", json!({ "version": 1, "findings": [record] }).to_string());
        folder.clinit(&["check", "--baseline", "base.json"]).code == Some(0)
    };
    assert!(accepts("A.java", "B.fail") && accepts("B.java", "throw"));
    assert!(!accepts("A.java", "other") && !accepts("C.java", "B.fail"));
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
