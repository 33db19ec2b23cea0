//! `clinit why` on texts that were written for each of its answers. `round_trip.rs` gives it real JVMs' output.

use serde_json::{Value, json};

use crate::support::case::{Case, lay_out};
use crate::support::{Folder, Run, assert_holds, column, conflicts};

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

fn message(findings: &Value) -> &str {
    findings[0]["message"].as_str().unwrap()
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
            "the fault is in text-0.9.jar",
            "ran from text-0.9.jar, but here it is in text-1.jar",
            "has no line 40 in report.jar",
        ],
    );
}

#[test]
fn what_no_code_uses_any_more_is_a_stale_build() {
    for error in ["NoSuchMethodError: 'void util.Text.wrap()'", "NoClassDefFoundError: app/Gone"] {
        let found = findings(&shop(), &format!("java.lang.{error}\n\tat app.Main.main(Main.java:5)"));
        assert_holds(message(&found), &["no code here uses", "a stale build of `Main` ran"]);
    }
}

#[test]
fn one_line_gives_the_caller_the_line_of_the_build_and_the_edit() {
    let folder = conflicts::project(conflicts::pom("", &["parts:parts:1", "shop:shop:1"]));
    let found = findings(&folder, "java.lang.NoSuchMethodError: 'void parts.Tool.oil()'");
    assert_holds(message(&found), &["parts 1 has no `void Tool.oil()`, which shop 1 needs"]);
    assert_eq!((&found[0]["path"], &found[0]["line"]), (&json!("pom.xml"), &json!(4)));
    assert_holds(found[0]["try_first"].as_str().unwrap(), &["parts", "2"]);
}

#[test]
fn a_maven_plugins_failure_is_not_blamed_on_the_project() {
    let log = "An API incompatibility was encountered while executing g:a:1:run: java.lang.NoSuchMethodError: \
        'java.lang.String util.Text.pad(int)'";
    let found = findings(&shop(), log);
    assert_holds(message(&found), &["the Maven plugin g:a:1:run"]);
    assert_eq!(found[0]["related"], json!([]));
}

#[test]
fn a_missing_class_is_traced_to_the_module_that_keeps_it() {
    let provided = conflicts::dependency("parts:parts:2").replace("</dep", "<scope>provided</scope></dep");
    let module = |name: &str, dependency: &str| {
        let id = format!("<groupId>app</groupId><artifactId>{name}</artifactId><version>1</version>");
        format!("<project>{id}<dependencies>\n{dependency}\n</dependencies></project>")
    };
    let modules = "<packaging>pom</packaging><modules><module>core</module><module>web</module></modules>";
    let folder = conflicts::project(conflicts::pom(modules, &[]));
    folder.write("core/pom.xml", module("core", &provided));
    folder.write("web/pom.xml", module("web", &conflicts::dependency("app:core:1")));
    folder.write("core/src/main/java/a/Core.java", "package a; class Core { static void run() { parts.Tool.oil(); } }");
    folder.write("web/src/main/java/a/Web.java", "package a; class Web { void run() { Core.run(); } }");
    let log = "java.lang.NoClassDefFoundError: parts/Tool\n\tat a.Core.run(Core.java:1)\n\tat a.Web.run(Web.java:1)";
    let found = findings(&folder, log);
    assert_holds(message(&found), &["it is in parts 2, which is only `provided` in module `"]);
    assert!(column(&found[0]["related"], "path").contains(&&json!("core/pom.xml")), "{found}");
}

#[test]
fn a_look_up_is_told_of_a_class_of_a_like_name() {
    let folder = Folder::with([("src/a/Shop.java", "package a; class Shop { static class Till {} }")]);
    for (asked, meant) in [("Shop", "`a.Shop` exists"), ("a.Shop.Till", "`a.Shop$Till` exists")] {
        let found = findings(&folder, &format!("java.lang.ClassNotFoundException: {asked}"));
        assert_holds(message(&found), &[meant]);
    }
}

#[test]
fn a_look_up_of_a_bare_word_is_not_blamed_on_a_jar() {
    let folder = shop();
    folder.shell("echo 'class Bare {}' > Bare.java; javac Bare.java; jar uf lib/text-1.jar Bare.class; rm Bare.*");
    let found = findings(&folder, "java.lang.ClassNotFoundException: parent\n\tat app.Main.main(Main.java:4)");
    assert_eq!(found[0]["message"], "`parent` is not on the class path: ClassNotFoundException");
    assert!(!column(&found[0]["related"], "path").contains(&&json!("clinit.toml")), "{found}");
}

#[test]
fn a_package_that_the_workspace_opens_was_closed_in_another_launch() {
    let folder = Folder::with([("clinit.toml", r#"jvm-options = ["--add-opens", "java.base/java.io=ALL-UNNAMED"]"#)]);
    let log =
        "java.lang.reflect.InaccessibleObjectException: module java.base does not \"opens java.io\" to unnamed module";
    assert_holds(message(&findings(&folder, log)), &["the JVM that ran lacked them"]);
    assert_holds(message(&findings(&folder, &log.replace("java.io", "java.net"))), &["it needs `--add-opens="]);
}

#[test]
fn a_class_path_without_a_driver_is_the_cause_and_the_url_is_not_repeated() {
    let log = "java.sql.SQLException: No suitable driver found for jdbc:pg://db?password=1\n\tat Main.run(Main.java:1)";
    let folder = Folder::with([("src/Main.java", "class Main { void run() { toString(); } }")]);
    assert_eq!(
        findings(&folder, log)[0]["message"],
        "no jar on the class path lists a JDBC driver, so none takes `jdbc:pg`"
    );

    folder.write("src/Main.java", "class Main { void run() { java.sql.DriverManager.registerDriver(null); } }");
    why(&folder, log, "text").exits(1);
}

const TESTS: &str = "package app;
class ShopTest {
    void report() { new lib.Report(); }
    void rates() { lib.Rates.touch(); }
    void port() { Settings.port(); }
}
class Settings {
    static final int PORT = Integer.parseInt(System.getenv(\"PORT\"));
    static int port() { return PORT; }
}";

#[test]
fn gradles_summary_is_explained_by_running_the_tests_line() {
    let folder = shop();
    folder.write("src/app/ShopTest.java", TESTS);
    let log = "
        ShopTest > report() FAILED
            java.lang.NoSuchMethodError at ShopTest.java:3

        ShopTest > port() FAILED
            java.lang.ExceptionInInitializerError at ShopTest.java:5
                Caused by: java.lang.NumberFormatException at ShopTest.java:5

        ShopTest > rates() FAILED
            java.lang.ExceptionInInitializerError at ShopTest.java:4
                Caused by: java.lang.OutOfMemoryError at ShopTest.java:4";
    let text = why(&folder, log, "text").exits(0).stdout;
    assert_holds(
        &text,
        &[
            "text-1.jar has no `String Text.pad(int)`, which report.jar needs",
            "initializing `Settings` throws a `NumberFormatException`",
            "ShopTest.java:8: it fails while `PORT`, which is read here, is not set",
            "Line 10: Gradle's summary leaves out",
            "Found 2 causes",
        ],
    );
}

#[test]
fn an_initializer_is_blamed_for_the_exception_in_the_log() {
    let folder = Folder::with([("src/app/ShopTest.java", TESTS)]);
    let frame = "\n\tat app.Settings.<clinit>(ShopTest.java:8)";
    let found = findings(&folder, &format!("java.lang.OutOfMemoryError: heap{frame}"));
    assert_eq!(column(&found, "message"), ["initializing `Settings` threw an `OutOfMemoryError`: heap"]);

    // Without a workspace, only a later failure shows that nothing has caught it.
    let first = format!("java.lang.UnsatisfiedLinkError: no till{frame}");
    why(&Folder::empty(), &first, "text").exits(1);
    let log = format!("{first}\njava.lang.NoClassDefFoundError: Could not initialize class app.Settings");
    let found = findings(&Folder::empty(), &log);
    assert_eq!(column(&found, "message"), ["initializing `Settings` threw an `UnsatisfiedLinkError`: no till"]);
}

#[test]
fn a_cast_is_not_blamed_on_another_one() {
    let main = "package app;
        class Main {
            public static void main(String[] args) { Object url = (java.net.URLClassLoader) ClassLoader.getSystemClassLoader(); }
            void run(Object plugin) { Object report = (lib.Report) plugin; }
        }";
    let folder = shop();
    folder.write("src/app/Main.java", main);
    folder.write("plugins/copy.jar", std::fs::read(folder.path().join("lib/report.jar")).unwrap());
    let log = "java.lang.ClassCastException: class lib.Report cannot be cast to class lib.Report (lib.Report is in \
        unnamed module of loader java.net.URLClassLoader @1f; lib.Report is in unnamed module of loader 'app')
        \tat app.Main.run(Main.java:4)";
    let text = why(&folder, log, "text").exits(0).stdout;
    assert_holds(&text, &["two loaders each defined `lib.Report`", "lib/report.jar!", "plugins/copy.jar!"]);
}

#[test]
fn an_early_read_is_not_blamed_once_its_class_is_initialized() {
    let source = "class Tag {
        static final Tag ONE = new Tag(\"one\");
        static String prefix = \"p\".repeat(2);
        String label;
        Tag(String name) { label = prefix + name.trim(); }
    }";
    let folder = Folder::with([("src/Tag.java", source)]);
    why(&folder, "java.lang.NullPointerException\n\tat Tag.<init>(Tag.java:5)", "text").exits(1);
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
    assert_holds(
        &why(&Folder::empty(), dump, "text").exits(1).stdout,
        &["thread \"two\" waits for `Slow`, but no circle", "is in `Thread.sleep()`"],
    );
}

#[test]
fn a_wait_is_a_deadlock_only_with_a_task_of_the_initializer() {
    let dump = r#"
        "one" #10 prio=5 tid=0x1 nid=0x1 waiting on condition
           java.lang.Thread.State: TIMED_WAITING (parking)
            at java.util.concurrent.FutureTask.get(FutureTask.java:203)
            at Main$Cache.<clinit>(Main.java:2)

        "two" #11 prio=5 tid=0x2 nid=0x2 in Object.wait()
           java.lang.Thread.State: RUNNABLE
            at Main$Cache$$Lambda$1/0x01.call(Unknown Source)
            - waiting on the Class initialization monitor for Main$Cache"#;
    assert_holds(message(&findings(&Folder::empty(), dump)), &["wait for each other until a time limit ends it"]);
    why(&Folder::empty(), &dump.replace("Main$Cache$$Lambda", "Main$$Lambda"), "text").exits(1);
}

#[test]
fn a_dump_that_shows_no_waits_gets_them_from_the_workspace() {
    let source = "class A { static Object b = new B(); }\nclass B { static Object a = new A(); }\nclass C { static int n = \"\".length(); }";
    let folder = Folder::with([("src/A.java", source)]);
    let dump = r#"
#21 "one" RUNNABLE 2025-09-16T10:00:00Z
    at A.<clinit>(A.java:1)

#22 "two" virtual RUNNABLE 2025-09-16T10:00:00Z
    at B.<clinit>(A.java:2)"#;
    assert_holds(message(&findings(&folder, dump)), &["\"one\" initializes `A` and waits for `B`"]);
    why(&folder, &dump.replace("B.<clinit>(A.java:2)", "C.<clinit>(A.java:3)"), "text").exits(1);
}

#[test]
fn the_readme_shows_what_it_prints() {
    let top = crate::support::repository();
    let printed = Folder::copy_of(&top.join("examples/money")).clinit(&["why", "app.log"]).exits(0).stdout;
    let readme = std::fs::read_to_string(top.join("README.md")).unwrap();
    assert_holds(&readme, &[printed.split("\n\n").next().unwrap()]);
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
