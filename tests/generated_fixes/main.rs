//! `clinit fix` must do no harm to random faulty programs, as a real JVM shows from each of their entries.
//!
//! Each program comes with a reference that does what its author meant. `CLINIT_PROGRAMS` sets how many are tried, and
//! `CLINIT_SEED` the first seed.

mod early_use;
mod harm;
#[path = "../generator/random.rs"]
#[allow(dead_code, reason = "it is shared with the other generator")]
mod random;
mod shapes;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;

use random::{Random, setting};
use support::Folder;

/// How many programs share one workspace and one JVM.
const BATCH_SIZE: usize = 100;

/// One file. `«faulty¦reference»` stands for text that differs between the versions.
pub struct Program {
    pub kind: &'static str,
    pub text: String,
    /// Each is initialized, and its `main` is run if it has one.
    pub entries: Vec<&'static str>,
    /// False if the fault is one that javac rejects.
    pub compiles: bool,
}

impl Program {
    fn version(&self, seed: u64, is_reference: bool) -> String {
        let mut text = format!("package p{seed};\n\nimport java.util.*;\n\n");
        for part in self.text.split(['«', '»']) {
            text += match part.split_once('¦') {
                Some((_, reference)) if is_reference => reference,
                Some((faulty, _)) => faulty,
                None => part,
            };
        }
        text
    }
}

fn generate(seed: u64) -> Program {
    let random = &mut Random::new(seed);
    match random.within(0..20) {
        0..10 => early_use::program(random),
        10..12 => shapes::registry(random),
        12..14 => shapes::enum_table(random),
        14..17 => shapes::subclass_constant(random),
        17..19 => shapes::context_loader(random),
        _ => shapes::eager_loader(random),
    }
}

#[derive(Default)]
struct Tally {
    programs: usize,
    fixed: usize,
    /// No warning or error is left.
    cured: usize,
    harmed: usize,
}

#[test]
fn no_preferred_fix_does_harm() {
    let (first, count) = (setting("CLINIT_SEED", 0), setting("CLINIT_PROGRAMS", 60));
    let mut tallies = BTreeMap::new();
    for seeds in Vec::from_iter(first..first + count).chunks(BATCH_SIZE) {
        try_batch(seeds, &mut tallies);
    }
    for (kind, Tally { programs, fixed, cured, harmed }) in &tallies {
        println!("{kind}: {programs} programs, {fixed} got a preferred fix, {cured} cured, {harmed} harmed");
    }
    assert_eq!(tallies["all"].harmed, 0);
    // Offering nothing would do no harm either.
    assert!(count < 30 || tallies["all"].cured * 3 >= tallies["all"].programs, "too few programs were cured");
}

fn try_batch(seeds: &[u64], tallies: &mut BTreeMap<&'static str, Tally>) {
    let programs: Vec<_> = seeds.iter().map(|&seed| (seed, generate(seed))).collect();
    let path = |seed: u64| format!("p{seed}/Main.java");
    let workspace = Folder::with(programs.iter().map(|(seed, program)| (path(*seed), program.version(*seed, false))));
    let fix = workspace.clinit(&["fix"]);
    assert!(matches!(fix.code, Some(0 | 1)) && !fix.stderr.contains("panicked"), "{fix:?}");
    let left = workspace.clinit(&["check", "--format", "json"]).json();
    let has_warning = |seed: u64| {
        let mut findings = left["findings"].as_array().unwrap().iter();
        findings.any(|finding| finding["path"] == path(seed) && finding["severity"] != "hint")
    };

    let versions = Folder::with([("Driver.java", include_str!("Driver.java"))]);
    let mut plan = String::new();
    let is_fixed = |seed: u64, program: &Program| workspace.read(&path(seed)) != program.version(seed, false);
    for (seed, program) in programs.iter().filter(|(seed, program)| is_fixed(*seed, program)) {
        versions.write(format!("fixed/{}", path(*seed)), workspace.read(&path(*seed)));
        versions.write(format!("reference/{}", path(*seed)), program.version(*seed, true));
        if program.compiles {
            versions.write(format!("faulty/{}", path(*seed)), program.version(*seed, false));
        }
        plan += &format!("p{seed} {}\n", program.entries.join(" "));
    }
    versions.write("plan.txt", plan);
    let runs = harm::Runs::parse(&versions.shell("java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC Driver.java").stdout);

    for (seed, program) in &programs {
        let (fixed, cured) = (is_fixed(*seed, program), !has_warning(*seed));
        let mut entries = program.entries.iter().filter(|_| fixed);
        let harm = entries.find_map(|entry| runs.harm(*seed, entry, cured));
        if let Some(harm) = &harm {
            println!("seed {seed}: {harm}\n{}\n{}", program.version(*seed, false), workspace.read(&path(*seed)));
        } else if !fixed && setting("CLINIT_SHOW_UNFIXED", 0) == 1 {
            let notes: Vec<_> = fix.stderr.lines().filter(|line| line.contains(&format!(" {}", path(*seed)))).collect();
            println!("seed {seed} got no fix: {notes:?}\n{}", program.version(*seed, false));
        }
        for kind in [program.kind, "all"] {
            let tally = tallies.entry(kind).or_default();
            tally.programs += 1;
            tally.fixed += usize::from(fixed);
            tally.cured += usize::from(fixed && cured);
            tally.harmed += usize::from(harm.is_some());
        }
    }
}
