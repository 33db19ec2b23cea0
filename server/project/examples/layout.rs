//! Prints the units of a workspace: `cargo run -p clinit-project --example layout -- PATH...`

use std::collections::BTreeSet;
use std::time::Instant;

use clinit_project::{Error, Options, load, source_files};
use model::loader::Root;

fn main() -> Result<(), Error> {
    let (flags, roots): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--run-build");
    let roots = roots.into_iter().map(Into::into).collect();
    let start = Instant::now();
    let project = load(&Options { roots, run_build: !flags.is_empty(), ..Options::default() })?;
    eprintln!("loaded for Java {} in {:?}", project.java, start.elapsed());
    for notice in project.incomplete.iter().chain(&project.notices) {
        eprintln!("notice: {notice}");
    }
    let mut files = BTreeSet::new();
    for root in project.units.iter().flat_map(|unit| &unit.own) {
        if let Root::Sources(folder) = *root {
            files.extend(source_files(folder));
        }
    }
    eprintln!("{} Java files in {} units", files.len(), project.units.len());
    for unit in &project.units {
        println!("{} ({:?}, complete: {}): {:?}", unit.name, unit.scope, unit.complete, unit.own);
        for loader in &unit.loaders {
            println!("  {}", loader.name);
            for root in &loader.path {
                println!("    {root:?}");
            }
        }
    }
    Ok(())
}
