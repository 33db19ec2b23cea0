//! Real Maven builds, beside Maven Enforcer's check of version numbers.

use std::process::Command;

use crate::inputs::{Inputs, checkouts};
use crate::process::{run, run_clinit};
use crate::table::{Goal, figure, header, row};

const ENFORCER: &str = "org.apache.maven.plugins:maven-enforcer-plugin:3.5.0";
const RULE: [&str; 2] = ["-Denforcer.rules=requireUpperBoundDeps", "-Denforcer.fail=false"];
const MAX_MEGABYTES: f64 = 400.0;
/// By a checkout's folder: half of what Enforcer took on two cores when the goal was set.
const MAX_MILLISECONDS: [(&str, f64); 2] = [("dubbo", 3000.0), ("rocketmq", 1600.0)];

pub fn measure(inputs: &Inputs) {
    if checkouts().is_empty() {
        return println!("\nNo checkout was timed: CLINIT_CHECKOUTS is not set.");
    }
    // This fetches the plugin, which is not to be timed.
    run(Command::new("mvn").arg(format!("{ENFORCER}:help")).current_dir(inputs.folder("enforcer")));
    header("checkout", &["Enforcer", "clinit", "ratio", "goal"]);
    for folder in checkouts() {
        let name = folder.file_name().unwrap().to_string_lossy();
        let enforce = ["--quiet", "--fail-never", &format!("{ENFORCER}:enforce")];
        let enforcer = run(Command::new("mvn").args(enforce).args(RULE).current_dir(&folder));
        let check = run_clinit(&folder, &["check"]);
        let known = MAX_MILLISECONDS.iter().find(|(known, _)| *known == name);
        let limit = known.map_or((enforcer.milliseconds / 2.0).round(), |&(_, limit)| limit);
        compare(&name, enforcer.milliseconds, check.milliseconds, " ms", limit);
        compare("its peak memory", enforcer.megabytes, check.megabytes, " MB", MAX_MEGABYTES);
    }
}

fn compare(what: &str, enforcer: f64, ours: f64, unit: &str, limit: f64) {
    let goal = Goal::AtMost(limit).cell(ours, unit);
    row(what, &[figure(enforcer, unit), figure(ours, unit), figure(enforcer / ours, "x"), goal]);
}
