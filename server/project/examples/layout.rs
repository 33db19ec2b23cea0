//! Prints the units of a workspace: `cargo run -p clinit-project --example layout -- PATH...`

use std::time::Instant;

use clinit_project::{Error, Options, load};

fn main() -> Result<(), Error> {
    let (flags, roots): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--run-build");
    let roots = roots.into_iter().map(Into::into).collect();
    let start = Instant::now();
    let project = load(&Options { roots, run_build: !flags.is_empty(), ..Options::default() })?;
    eprintln!("loaded for Java {} in {:?}", project.java, start.elapsed());
    for notice in project.incomplete.iter().chain(&project.notices) {
        eprintln!("notice: {notice}");
    }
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
