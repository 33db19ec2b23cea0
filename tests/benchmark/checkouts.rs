//! Real Maven builds, beside Maven Enforcer's check of version numbers. `CLINIT_CHECKOUTS` lists their folders as a
//! class path would. Their jars must have been fetched.

use std::process::Command;

use crate::inputs::Inputs;
use crate::process::{run, run_clinit};
use crate::table::{header, ratio};

const ENFORCER: [&str; 5] = [
    "--quiet",
    "--fail-never",
    "org.apache.maven.plugins:maven-enforcer-plugin:3.5.0:enforce",
    "-Denforcer.rules=requireUpperBoundDeps",
    "-Denforcer.fail=false",
];

pub fn measure(_: &Inputs) {
    let Some(folders) = std::env::var_os("CLINIT_CHECKOUTS") else {
        return println!("\nNo checkout was timed: CLINIT_CHECKOUTS is not set.");
    };
    header("checkout", &["Enforcer", "clinit", "ratio"]);
    for folder in std::env::split_paths(&folders) {
        let name = folder.file_name().unwrap().to_string_lossy();
        // The first run fetches the plugin.
        let [_, enforcer] = [(); 2].map(|()| run(Command::new("mvn").args(ENFORCER).current_dir(&folder)));
        let check = run_clinit(&folder, &["check"]);
        ratio(&name, enforcer.milliseconds, check.milliseconds, " ms");
        ratio("its peak memory", enforcer.megabytes, check.megabytes, " MB");
    }
}
