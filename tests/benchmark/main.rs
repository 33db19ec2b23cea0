//! Times clinit beside javac and jdtls, and prints a table for each part. `docs/performance.md` has the method.
//!
//! Arguments name the parts to run; the default is all. `JAVA_HOME` must be a JDK with `lib/src.zip`. The part `peers`
//! needs `jdtls` on the path, and `jars`, `shapes` and `checkouts` need Maven. It runs on Linux.

mod checkouts;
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

use inputs::Inputs;

type Part = (&'static str, fn(&Inputs));

const PARTS: [Part; 6] = [
    ("peers", peers::measure),
    ("features", features::measure),
    ("growth", growth::measure),
    ("jars", jars::measure),
    ("shapes", shapes::measure),
    ("checkouts", checkouts::measure),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|wanted| PARTS.iter().all(|(name, _)| name != wanted)) {
        panic!("there is no part `{unknown}`; the parts are {}", PARTS.map(|(name, _)| name).join(", "));
    }
    let inputs = Inputs::new();
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            measure(&inputs);
        }
    }
}
