//! Reproduces findings on a real JVM. This runs the user's code.
//!
//! Each finding becomes a plan: what to start and what to watch for. The Java program in `driver/` runs the plan
//! in a second JVM and watches that through the debug interface.

mod build;
mod entries;
mod folder_order;
mod kit;
mod lines;
mod packaging;
mod plan;
mod process;

use std::path::Path;
use std::time::Duration;

use analysis::Finding;

use self::build::{Builder, PathEntry};
use self::kit::Kit;
use self::plan::Plan;
pub use self::process::{catch_interrupts, is_interrupted};
use crate::engine::{Snapshot, View};
use crate::render::path_and_line;

/// The oldest JDK that compiles the driver.
const OLDEST_JDK: u16 = 11;

/// The error says why a proof cannot be attempted.
type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    NotAttempted,
    NotReproduced,
    Reproduced,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::NotAttempted => "not-attempted",
            Verdict::NotReproduced => "not-reproduced",
            Verdict::Reproduced => "reproduced",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Proof {
    pub verdict: Verdict,
    /// What was seen, or why nothing was.
    pub evidence: String,
}

/// How the program is run, each time.
pub struct Runs {
    pub time_limit: Duration,
    /// What a `main` gets.
    pub arguments: Vec<String>,
}

pub struct Prover<'s> {
    snapshot: &'s Snapshot,
    builder: Builder<'s>,
    runs: Runs,
    proofs: usize,
}

impl<'s> Prover<'s> {
    /// With `emit`, the reproducers stay in that folder.
    pub fn new(snapshot: &'s Snapshot, runs: Runs, emit: Option<&Path>) -> Result<Prover<'s>> {
        let project = snapshot.project();
        let jdk = project.jdk.as_deref().filter(|jdk| jdk.version >= OLDEST_JDK);
        let jdk = jdk.ok_or(format!("proving needs a JDK of version {OLDEST_JDK} or later; name one with `--jdk`"))?;
        let builder = Builder::new(snapshot, Kit::new(&jdk.home, &project.root, emit)?);
        Ok(Prover { snapshot, builder, runs, proofs: 0 })
    }

    pub fn prove(&mut self, finding: &Finding) -> Proof {
        self.proofs += 1;
        let name = format!("{}-{}", self.proofs, finding.rule);
        let proof = self.attempt(&name, finding).unwrap_or_else(not_attempted);
        let heading = format!("{}: {}", path_and_line(self.snapshot, finding.place), finding.message);
        let report = format!("{heading}\n\n{}: {}\n", proof.verdict.name(), proof.evidence);
        self.builder.kit.write(&format!("{name}.txt"), report).map_or_else(not_attempted, |_| proof)
    }

    fn attempt(&mut self, name: &str, finding: &Finding) -> Result<Proof> {
        if let Some(fault) = &finding.packaging {
            let plan = packaging::plan(self.snapshot.project(), fault, finding.witness.classes.first().copied())?;
            return self.builder.kit.drive(&format!("{name}.properties"), &plan, self.runs.time_limit);
        }
        // A module's code may fail only on the class path of another, where the witness starts.
        let sources = finding.places().filter(|place| place.source_span().is_some());
        let files: Vec<_> = sources.map(|place| Path::new(place.path().as_str())).collect();
        let has_entries = |view: &View| finding.witness.entries.iter().all(|entry| view.class(entry.class).is_some());
        let view = files.iter().map(|&file| self.snapshot.view(Some(file))).find(has_entries);
        let view = view.unwrap_or_else(|| self.snapshot.view(files.first().copied()));
        if finding.definition().proof == analysis::Proof::Compiler {
            return self.builder.rejection(view.unit(), finding.place);
        }
        let starts = entries::to_try(&view, finding);
        let mut best = not_attempted("the finding has no entry that could be started".into());
        for (index, start) in starts.iter().enumerate() {
            let paths = self.builder.loader_paths(&view, finding, &start.entries)?;
            let mut plan = Plan::new(self.snapshot, view.unit(), finding, start, &paths, &self.runs);
            if start.entries[0].action == analysis::Action::Deploy {
                plan.add_life(&view.life(start.entries[0].loader));
            }
            // A deadlock gets one run for each thread that can go first, and all may be repeated as if after a build.
            let time_limit = self.runs.time_limit * (2 * start.entries.len() as u32);
            let file = if index == 0 { format!("{name}.properties") } else { format!("{name}-{index}.properties") };
            let mut proof = self.builder.kit.drive(&file, &plan, time_limit).unwrap_or_else(not_attempted);
            if start.entries != starts[0].entries {
                proof.evidence +=
                    &format!("\nthis run started from {}, not from the witness's entry", start.describe());
            }
            if proof.verdict != Verdict::NotAttempted && paths.iter().flatten().any(PathEntry::is_partial) {
                proof.evidence += "\nthe parts of the sources that do not compile were left out";
            }
            if index == 0 || proof.verdict > best.verdict {
                best = proof;
            }
            if best.verdict == Verdict::Reproduced {
                break;
            }
        }
        if best.verdict != Verdict::NotAttempted {
            best.evidence.extend(folder_order::caveat(self.snapshot, &view, finding));
        }
        Ok(best)
    }
}

fn not_attempted(reason: String) -> Proof {
    Proof { verdict: Verdict::NotAttempted, evidence: reason }
}
