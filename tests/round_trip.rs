//! Runs each faulty case on a JVM, and gives what it prints to `clinit why`.

mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use support::case::{Case, lay_out};

/// One of each way to a cause. The other cases take minutes, and run only with `--ignored`.
const SAMPLE: [&str; 4] = [
    "init/enum-constructor-names-static-map",
    "init/block-joins-thread-that-sets-a-static",
    "linking/older-helper-lacks-overload",
    "loaders/sibling-loaders-share-context-value",
];

const PLAIN_RUN: &str = "javac -d out $(find src -name '*.java') && java -cp out Main";

/// Makes a JVM that hangs print its threads. It is asked until one is seen to wait for a class or a monitor.
const DUMPING_JAVA: &str = r#"
    java() {
        command java "$@" > running.log 2>&1 &
        for _ in $(seq 60); do
            sleep 2
            jstack -J-XX:TieredStopAtLevel=1 $! > dump.log 2>&1 || true
            ! grep -q -e 'Class initialization monitor' -e 'Java-level deadlock' dump.log || break
        done
        kill -9 $!
        cat running.log dump.log
    }"#;

fn main() -> std::process::ExitCode {
    let cases: Vec<_> =
        Case::all().into_iter().filter(|case| !case.expected.is_empty() && !case.shows.is_empty()).collect();
    assert!(SAMPLE.iter().all(|name| cases.iter().any(|case| case.name == *name)));
    let trial = |case: Case| {
        let is_sampled = SAMPLE.contains(&case.name.as_str());
        Trial::test(case.name.clone(), move || round_trip(&case)).with_ignored_flag(!is_sampled)
    };
    libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect()).exit_code()
}

fn round_trip(case: &Case) -> Result<(), Failed> {
    let script = case.faulty.get("run.sh").map_or(PLAIN_RUN, String::as_str);
    let hangs = case.shows.contains("TIMEOUT");
    let prelude = if hangs { DUMPING_JAVA } else { "" };
    let printed = lay_out(&case.faulty).shell(&format!("{prelude}\n({script}\n) 2>&1 || true")).stdout;

    let folder = lay_out(&case.faulty);
    folder.write("printed.log", &printed);
    let run = folder.clinit(&["why", "printed.log", "--format", "json"]);
    let first = &run.json()["findings"][0];
    // A trace shows only the first fault that strikes, so any one of the case's will do.
    let is_right = !first.is_null() && case.expected.iter().any(|wanted| wanted.is_met_by(first));
    // A program that only prints a wrong value gives nothing to explain, and nothing may be made up.
    let has_failure = hangs || printed.contains("\tat ");
    match (is_right, has_failure || !first.is_null(), case.says("Known gap:").or(case.says("Unexplained:"))) {
        (true, ..) => _ = run.exits(0),
        (false, false, _) => _ = run.exits(1),
        (false, true, Some(_)) if first.is_null() || case.says("Known gap:").is_some() => {}
        (false, true, _) => return Err(format!("the JVM printed:\n{printed}\nand `why` says:\n{}", run.stdout).into()),
    }
    Ok(())
}
