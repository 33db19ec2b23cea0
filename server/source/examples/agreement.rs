//! Checks that modules of the JDK lower from source to what javac compiles them to.
//!
//! `cargo run --release -p clinit-source --example agreement -- JDK_HOME SOURCE_DIR MODULE...`
//!
//! `SOURCE_DIR` is the JDK's unpacked `lib/src.zip`. Each module is compiled with `javac --patch-module`; with
//! `AGREEMENT_CLASSES` set to a folder, the class files stay there for the next run. Differences go to standard error.

#[path = "../tests/support/comparison.rs"]
mod comparison;
#[path = "../tests/support/workspace.rs"]
mod workspace;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use project::Jdk;

const REQUIRED_SHARE: f64 = 0.999;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [jdk, sources, modules @ ..] if !modules.is_empty() => {
            workspace::on_large_stack(|| run(Path::new(jdk), Path::new(sources), modules))
        }
        _ => Err("usage: agreement JDK_HOME SOURCE_DIR MODULE...".into()),
    };
    match outcome {
        Ok(share) => ExitCode::from(u8::from(share < REQUIRED_SHARE)),
        Err(message) => {
            eprintln!("{message}");
            ExitCode::from(2)
        }
    }
}

/// Gives the share of bodies that agree.
fn run(jdk: &Path, sources: &Path, modules: &[String]) -> Result<f64, String> {
    let jdk = Arc::new(Jdk::open(jdk).map_err(|error| error.to_string())?);
    let temporary = tempfile::tempdir().map_err(|error| error.to_string())?;
    let classes = std::env::var_os("AGREEMENT_CLASSES").map_or(temporary.path().to_owned(), PathBuf::from);
    let (mut bodies, mut agreeing) = (0, 0);
    for module in modules {
        let (root, output) = (sources.join(module), classes.join(module));
        let paths = workspace::files_under(&root, "java");
        if !output.is_dir() {
            workspace::compile(&jdk, &paths, &[format!("--patch-module={module}={}", root.display())], &output)?;
        }
        let files = workspace::parse(&paths);
        let report = comparison::compare(&workspace::binder(&jdk, &files), &files, &workspace::read_classes(&output));
        for name in &report.unresolved {
            eprintln!("unresolved in {name}");
        }
        for difference in &report.declaration_differences {
            eprintln!("declaration {difference}");
        }
        for difference in &report.body_differences {
            eprintln!("body {difference}");
        }
        println!(
            "{module}: {} of {} bodies agree, {} of {} classes are declared differently, {} names are unresolved",
            report.agreeing,
            report.bodies,
            report.declaration_differences.len(),
            report.classes,
            report.unresolved.len(),
        );
        (bodies, agreeing) = (bodies + report.bodies, agreeing + report.agreeing);
    }
    let share = agreeing as f64 / bodies as f64;
    println!("{:.3}% of {bodies} bodies agree", 100.0 * share);
    Ok(share)
}
