//! Exit code 0 means that the code was checked, and every format says what was not.

use serde_json::json;

use crate::support::{Folder, Run, assert_holds, column};
use crate::{POOL, pool};

const SOUND: &str = "class A { static int a = 1; }";

#[test]
fn checking_nothing_fails_in_every_format() {
    for folder in [Folder::empty(), Folder::with([("src/Main.kt", "fun main() {}")])] {
        assert_holds(&folder.clinit(&["check"]).exits(2).stderr, &["error: nothing was checked"]);
        folder.clinit(&["prove"]).exits(2);

        let report = folder.clinit(&["check", "--format", "json"]).exits(2).json();
        assert_holds(report["summary"]["incomplete"][0].as_str().unwrap(), &["nothing was checked"]);
        let log = folder.clinit(&["check", "--format", "sarif"]).exits(2).json();
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
        assert_holds(&folder.clinit(&["check", "--format", "github"]).exits(2).stdout, &["::error ", "nothing was"]);

        folder.write("base.json", "kept");
        folder.clinit(&["check", "--write-baseline", "base.json"]).exits(2);
        assert_eq!(folder.read("base.json"), "kept");
    }
}

#[test]
fn a_file_without_a_class_counts_as_checked() {
    Folder::with([("p/package-info.java", "package p;")]).clinit(&["check"]).exits(0);
}

#[cfg(unix)]
#[test]
fn a_build_that_fails_is_exit_2_and_the_sources_are_still_checked() {
    let folder =
        Folder::with([("build.gradle", ""), ("gradlew", "#!/bin/sh\nexit 1\n"), ("src/main/java/Pool.java", POOL)]);
    folder.shell("chmod +x gradlew");
    // Without a path, no installed Gradle can stand in for the wrapper.
    let run = |args: &[&str]| Run::of(folder.command(args).arg("--run-build").env("PATH", "")).exits(2);
    assert_holds(&run(&["check"]).stdout, &["read-before-init", "1 warning, but the check is incomplete", "gradlew"]);
    assert_holds(&run(&["order", "Pool"]).stderr, &["gradlew", "error: the build ran"]);
}

#[test]
fn a_jar_that_is_not_fetched_is_in_every_format() {
    let pom = "<project><groupId>g</groupId><artifactId>app</artifactId><version>1</version><dependencies><dependency>
        <groupId>invalid.example</groupId><artifactId>unfetched</artifactId><version>1</version>
        </dependency></dependencies></project>";
    let folder = Folder::with([("pom.xml", pom), ("src/main/java/A.java", SOUND)]);
    let check = |format| folder.clinit(&["check", "--format", format]).exits(0);
    assert_holds(
        check("text").stdout.lines().last().unwrap(),
        &["no findings, but the check is incomplete", "unfetched"],
    );
    assert_holds(&check("json").json()["summary"]["incomplete"].to_string(), &["unfetched"]);
    assert_holds(&check("github").stdout, &["::warning title=", "unfetched"]);
    let invocation = &check("sarif").json()["runs"][0]["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], true);
    assert_holds(&invocation["toolExecutionNotifications"][0]["message"]["text"].to_string(), &["unfetched"]);
}

#[test]
fn a_long_loop_leaves_steps_for_the_rest_of_main() {
    let source = "public class A {
        static int send(int message) { for (int i = 0; i < 500; i++) message *= 31; return message; }
        public static void main(String[] args) { for (int n = 0; n < 1000; n++) send(n); }
    }";
    let report = Folder::with([("A.java", source)]).clinit(&["check", "--format", "json"]).exits(0).json();
    assert_eq!(report["summary"]["incomplete"], json!([]));
}

#[test]
fn each_kind_of_gap_is_incomplete() {
    let incomplete = |run: Run| run.exits(0).json()["summary"]["incomplete"].clone();
    let check = ["check", "--format", "json"];
    let sound = Folder::with([("A.java", SOUND)]);
    assert_eq!(incomplete(sound.clinit(&check)), json!([]));

    let endless = "class B { static int f(int n) { return n == 0 ? 1 : f(n - 1) + f(n - 1); } static int v = f(60); }";
    for (path, content, words) in [
        ("B.java", endless, "limit on its steps"),
        ("B.java", "class B { static int = ; }", "not valid Java"),
        ("lib/b.jar", "not an archive", "b.jar"),
    ] {
        let folder = Folder::with([("A.java", SOUND), (path, content)]);
        assert_holds(&incomplete(folder.clinit(&check)).to_string(), &[words]);
    }
    if cfg!(target_os = "linux") {
        let without_jdk = Run::of(sound.command(&check).env("PATH", "").env_remove("JAVA_HOME"));
        assert_holds(&incomplete(without_jdk).to_string(), &["no JDK"]);
    }
    if cfg!(debug_assertions) {
        let with_panic = Run::of(sound.command(&check).env("CLINIT_PANIC_IN", "A"));
        assert_holds(&incomplete(with_panic).to_string(), &["internal error"]);
    }
}

const POM: &str = "<project><groupId>g</groupId><artifactId>a</artifactId><version>1</version></project>";

#[test]
fn sources_beside_build_output_are_checked() {
    for (source, output) in [("bin/Pool.java", "bin/classes/A.java"), ("target/x/Pool.java", "target/generated/A.java")]
    {
        let folder = Folder::with([(source, POOL), (output, SOUND)]);
        assert_holds(&folder.clinit(&["check"]).exits(1).stdout, &[source, "Checked 1 file"]);
    }
}

#[test]
fn the_note_on_resources_names_only_what_is_not_checked() {
    let resources = "<build><resources><resource><directory>src</directory></resource></resources></build></project>";
    let pom = POM.replace("</project>", resources);
    let folder = Folder::with([("pom.xml", &*pom), ("src/main/java/A.java", SOUND), ("src/it/Pool.java", POOL)]);
    assert_holds(&folder.clinit(&["check"]).exits(0).stderr, &["the Java files in src/it are not checked"]);
}

#[test]
fn each_version_of_a_class_is_checked_or_named() {
    let [old, new] = ["src/main/java11/Pool.java", "src/main/java17/Pool.java"];
    let folder = Folder::with([("pom.xml", POM), ("src/main/java/A.java", SOUND), (old, POOL), (new, POOL)]);
    assert_holds(&folder.clinit(&["check"]).exits(1).stdout, &[old, new, "2 warnings."]);

    let folder = Folder::with([("one/Pool.java", "class Pool {}"), ("two/Pool.java", POOL)]);
    let run = folder.clinit(&["check", "one", "two"]);
    assert_holds(&run.stdout, &["the check is incomplete", "Pool.java declares `Pool` again"]);
}

#[test]
fn fail_on_sets_the_level_that_fails() {
    let folder = pool();
    for (level, codes) in [("hint", [1, 0, 0]), ("warning", [1, 1, 0]), ("error", [1, 1, 1])] {
        folder.write("clinit.toml", format!("[rules]\nread-before-init = \"{level}\"\n"));
        for (fail_on, code) in ["hint", "warning", "error"].into_iter().zip(codes) {
            assert_holds(&folder.clinit(&["check", "--fail-on", fail_on]).exits(code).stdout, &["read-before-init"]);
        }
    }
}

#[test]
fn sarif_paths_start_at_the_top_of_the_repository() {
    let folder = Folder::with([("backend/src/Pool.java", POOL)]);
    let assert_from_top = |run: Run| {
        let log = run.exits(1).json();
        let location = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(location["artifactLocation"]["uri"], "backend/src/Pool.java");
        for description in column(&log["runs"][0]["tool"]["driver"]["rules"], "fullDescription") {
            assert!((20..=1024).contains(&description["text"].as_str().unwrap().len()), "{description}");
        }
    };
    assert_from_top(folder.clinit(&["check", "backend", "--format", "sarif"]));
    folder.write(".git/HEAD", "");
    assert_from_top(Run::of(
        folder.command(&["check", "--format", "sarif"]).current_dir(folder.path().join("backend")),
    ));
}

#[test]
fn a_class_is_not_called_absent_from_a_path_that_is_unknown() {
    let folder = Folder::with([
        ("build.gradle", "plugins { id 'java' }\ndependencies { implementation 'org.pf4j:pf4j:3.12.0' }"),
        ("src/main/java/A.java", SOUND),
    ]);
    assert_holds(&folder.clinit(&["order", "org.pf4j.Plugin"]).exits(2).stderr, &["class path is not fully known"]);
}
