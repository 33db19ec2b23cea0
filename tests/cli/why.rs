//! `clinit why` on texts that were written for each of its answers. `round_trip.rs` gives it real JVMs' output.

use serde_json::{Value, json};

use crate::support::case::{Case, lay_out};
use crate::support::{Folder, Run, assert_holds, column};

const SHOP: &str = r#"
-- src/app/Main.java --
package app;
public class Main {
    public static void main(String[] args) throws Exception {
        Class.forName(args[0]).getConstructor().newInstance();
        lib.Rates.touch();
    }
}
-- vendor/old/util/Text.java --
package util;
public class Text { public static String trim(String text) { return text; } }
-- vendor/new/util/Text.java --
package util;
public class Text {
    public static String trim(String text) { return text; }
    public static String pad(int width) { return ""; }
    public static int width;
}
-- vendor/lib/Report.java --
package lib;
public class Report {
    public Report() {
        util.Text.pad(3);
        util.Text.width = 1;
    }
}
-- vendor/lib/Rates.java --
package lib;
public class Rates {
    static final int BASE = Integer.parseInt("ten");
    public static void touch() {}
}
-- build.sh --
mkdir lib
javac -d old vendor/old/util/Text.java
javac -d new vendor/new/util/Text.java vendor/lib/*.java
jar cf lib/text-1.jar -C old util
jar cf lib/report.jar -C new lib
-- clinit.toml --
classpath = ["lib/text-1.jar", "lib/report.jar"]
"#;

const NO_PAD: &str = "java.lang.NoSuchMethodError: 'java.lang.String util.Text.pad(int)'
\tat lib.Report.<init>(Report.java:4)
\tat java.base/java.lang.reflect.Constructor.newInstance(Constructor.java:481)
\tat app.Main.main(Main.java:4)
";

fn shop() -> Folder {
    lay_out(&Case::parse("shop".into(), SHOP).faulty)
}

fn why(folder: &Folder, log: &str, format: &str) -> Run {
    folder.write("run.log", log);
    folder.clinit(&["why", "run.log", "--format", format])
}

fn findings(folder: &Folder, log: &str) -> Value {
    why(folder, log, "json").exits(0).json()["findings"].clone()
}

#[test]
fn a_path_that_check_cannot_see_is_resolved_from_the_trace() {
    let text = why(&shop(), NO_PAD, "text").exits(0).stdout;
    assert_holds(
        &text,
        &[
            "error[missing-member]: text-1.jar has no `",
            "src/app/Main.java:4",
            "calls the constructor of `Report` by way of the JDK",
            "lib/report.jar!/lib/Report.class:4",
            "explains: line 1 of the input",
        ],
    );
}

#[test]
fn failures_of_one_jar_give_one_finding_and_look_ups_come_last() {
    let look_up = "java.lang.ClassNotFoundException: optional.Extra\n\tat app.Main.main(Main.java:4)\n";
    let no_width = "java.lang.NoSuchFieldError: width\n\tat lib.Report.<init>(Report.java:5)\n";
    let found = findings(&shop(), &format!("{look_up}{NO_PAD}{no_width}{NO_PAD}"));
    assert_eq!(column(&found, "rule"), ["missing-member", "missing-class"]);
    assert_eq!(column(&found, "explains"), [3, 1]);
}

#[test]
fn an_initializer_whose_failure_is_gone_from_the_log_is_run() {
    let log = "java.lang.NoClassDefFoundError: Could not initialize class lib.Rates\n\tat app.Main.main(Main.java:5)";
    let found = findings(&shop(), log);
    assert_eq!(found[0]["message"], "initializing `Rates` throws a `NumberFormatException`");
    assert_eq!(found[0]["line"], 5);

    let healthy = why(&shop(), &log.replace("lib.Rates", "util.Text"), "text").exits(1);
    assert_holds(&healthy.stdout, &["Line 1: the initializer of `util.Text` failed earlier", "Found no cause"]);
}

#[test]
fn a_trace_that_contradicts_the_workspace_says_what_ran() {
    let log = "java.lang.NoSuchMethodError: util.Text.trim(Ljava/lang/String;)Ljava/lang/String;
        \tat lib.Report.<init>(Report.java:40)
        \tat util.Text.trim(Text.java:2) ~[text-0.9.jar:0.9]";
    assert_holds(
        &why(&shop(), log, "text").exits(0).stdout,
        &[
            "what ran was not this class path: text-1.jar has `Text.trim(String)`",
            "has no line 40 in report.jar",
            "ran from text-0.9.jar, but here it is in text-1.jar",
        ],
    );
}

#[test]
fn a_trace_makes_a_hint_sure() {
    let source = "class Pool {
        static String name;
        static { if (System.nanoTime() > 0) { copy(); } }
        static String label = \"pool\".repeat(2);
        static void copy() { name = label.trim(); }
    }";
    let folder = Folder::with([("src/Pool.java", source)]);
    let checked = folder.clinit(&["check", "--format", "json"]).exits(0).json();
    assert!(checked["findings"][0]["message"].as_str().unwrap().starts_with("on some paths, "));
    let log = "java.lang.ExceptionInInitializerError
        Caused by: java.lang.NullPointerException
        \tat Pool.copy(Pool.java:5)
        \tat Pool.<clinit>(Pool.java:3)";
    let found = findings(&folder, log);
    assert_eq!(found[0]["severity"], "warning");
    assert!(!found[0]["message"].as_str().unwrap().contains("on some paths"), "{found}");
    assert_eq!(found[0]["fixes"], checked["findings"][0]["fixes"]);
}

#[test]
fn another_failure_on_a_findings_way_is_not_blamed_on_it() {
    let main = "class Main { public static void main(String[] args) { args[Pool.LIMIT].trim(); } }";
    let folder = Folder::with([("src/Pool.java", crate::POOL), ("src/Main.java", main)]);
    for exception in ["java.lang.NullPointerException", "java.lang.ArrayIndexOutOfBoundsException"] {
        let document = why(&folder, &format!("{exception}\n\tat Main.main(Main.java:1)"), "json").exits(1).json();
        assert_eq!(document["findings"], json!([]));
        assert_eq!(column(&document["summary"]["unexplained"], "line"), [1]);
    }
    // The `int` that is read too early on this line cannot be null.
    let log = "java.lang.NullPointerException\n\tat Pool.twice(Pool.java:7)\n\tat Pool.<clinit>(Pool.java:3)";
    why(&folder, log, "json").exits(1);
}

#[test]
fn without_a_workspace_every_jdks_text_speaks_for_itself() {
    let recordings = crate::support::repository().join("server/logs/tests/jvms");
    for java in [8, 11, 17, 21, 25] {
        let log = std::fs::read_to_string(recordings.join(format!("{java}.txt"))).unwrap();
        let text = why(&Folder::empty(), &log, "text").exits(0).stdout;
        assert_holds(
            &text,
            &[
                "was compiled against `Library.join(String[], int)`",
                "`lib.Library$Gone` was not found when",
                "initializing `Failures.Broken` threw a `NullPointerException`",
                "two loaders each defined `app.Failures$Twin`",
                &format!("needs Java 55, but Java {java} ran it"),
                "warning[init-deadlock]: threads wait for each other",
                "no driver took the URL",
            ],
        );
        assert_holds(&text, &["\"one\" initializes `Failures.First` and waits for"]);
    }
}

#[test]
fn an_old_dump_gets_its_classes_from_the_workspace() {
    let jvms = crate::support::repository().join("server/logs/tests/jvms");
    let read = |name: &str| std::fs::read_to_string(jvms.join(name)).unwrap();
    let folder = Folder::with([("src/app/Failures.java", read("Failures.java"))]);
    let log = read("8.txt");
    let found = findings(&folder, &log[log.find("Full thread dump").unwrap()..]);
    assert_eq!(column(&found, "rule"), ["init-deadlock"]);
    let message = found[0]["message"].as_str().unwrap();
    assert_holds(message, &["\"one\" initializes `Failures.First` and waits for `Failures.Second`"]);
    assert_eq!(column(&found[0]["related"], "line"), [18, 17]);
}

#[test]
fn a_slow_initializer_is_no_deadlock() {
    let dump = r#"
        "one" #10 prio=5 tid=0x1 nid=0x1 waiting on condition
           java.lang.Thread.State: TIMED_WAITING (sleeping)
            at java.lang.Thread.sleep(Native Method)
            at Slow.<clinit>(Slow.java:2)

        "two" #11 prio=5 tid=0x2 nid=0x2 in Object.wait()
           java.lang.Thread.State: RUNNABLE
            at Main.run(Main.java:9)
            - waiting on the Class initialization monitor for Slow"#;
    assert_holds(&why(&Folder::empty(), dump, "text").exits(1).stdout, &["thread \"two\" waits for a class, but"]);
}

#[test]
fn a_logs_text_cannot_steer_the_terminal() {
    let text = why(&Folder::empty(), "java.lang.VerifyError: a\u{7}b\u{202e}c", "text").exits(0).stdout;
    assert_holds(&text, &["a\\u0007b\\u202ec"]);
}

#[test]
fn what_is_no_log_is_refused() {
    let folder = shop();
    assert_holds(&folder.clinit(&["why", "lib/report.jar"]).exits(2).stderr, &["lib/report.jar: it is not text"]);
    assert_holds(&folder.clinit(&["why", "absent.log"]).exits(2).stderr, &["cannot read absent.log"]);
    assert_holds(&folder.clinit(&["why"]).exits(1).stdout, &["holds no stack trace"]);
}
