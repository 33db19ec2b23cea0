//! Times clinit beside javac and jdtls, and prints a table for each part. `docs/performance.md` has the method.
//!
//! Arguments name the parts to run; the default is all. `JAVA_HOME` must be a JDK with `lib/src.zip`. The part `peers`
//! needs `jdtls` on the path, and `jars`, `shapes`, `checkouts` and `commands` need Maven. `CLINIT_CHECKOUTS` lists the
//! folders of real Maven builds as a class path would. `CLINIT_BINARY` times another binary, such as an earlier release.
//! It runs on Linux.

mod checkouts;
mod commands;
mod editor;
mod features;
mod growth;
mod inputs;
mod jars;
mod peers;
mod process;
mod shapes;
mod table;
mod typing;

use std::panic::catch_unwind;
use std::process::ExitCode;

use inputs::Inputs;

type Part = (&'static str, fn(&Inputs));

const PARTS: [Part; 8] = [
    ("peers", peers::measure),
    ("jars", jars::measure),
    ("shapes", shapes::measure),
    ("checkouts", checkouts::measure),
    ("growth", growth::measure),
    ("commands", commands::measure),
    ("features", features::measure),
    ("session", growth::long_session),
];

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|wanted| PARTS.iter().all(|(name, _)| name != wanted)) {
        panic!("there is no part `{unknown}`; the parts are {}", PARTS.map(|(name, _)| name).join(", "));
    }
    let inputs = Inputs::new();
    let mut code = ExitCode::SUCCESS;
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            // A part that fails must not cost the figures of the others.
            let mut has_failed = false;
            let took = process::milliseconds(|| has_failed = catch_unwind(|| measure(&inputs)).is_err());
            eprintln!("`{name}` {} {:.0} s", if has_failed { "FAILED after" } else { "took" }, took / 1000.0);
            if has_failed {
                code = ExitCode::FAILURE;
            }
        }
    }
    code
}
