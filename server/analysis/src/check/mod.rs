//! Checking: which entries to run, what each run finds, and how the runs together become findings.
//!
//! Runs are independent, so the caller may make them in any order, in parallel, and keep those that an edit leaves
//! untouched.

mod container_entries;
mod entries;

use model::{Name, Origin};
use rustc_hash::FxHashSet;

pub use self::entries::entries_of;
pub(crate) use self::entries::{is_open, lock_takers, starts_of};
use crate::machine::{Machine, Mode};
use crate::rules::{self, init_deadlock};
use crate::{Entry, Finding, World};

/// What one run leaves once its machine is gone.
#[derive(Debug)]
pub struct Outcome {
    pub entry: Entry,
    /// Other entries that this run shows to be worth trying.
    pub follow_ups: Vec<Entry>,
    /// The source files whose bodies the run may have read.
    pub files: Vec<Name>,
    pub gave_up: bool,
    met_long_chain: bool,
    pub(crate) findings: Vec<Finding>,
    /// What only makes a deadlock together with another run.
    pub(crate) holds: init_deadlock::Holds,
}

/// A finished run, as the rules see it.
pub(crate) struct Run<'w> {
    pub entry: Entry,
    pub machine: Machine<'w>,
}

pub fn run(world: &dyn World, entry: Entry) -> Outcome {
    judge(&mut Run::of(world, entry, Mode::checking(entry.action)))
}

/// Runs an entry that met a long chain to the chain's end, and also gives the classes that it loaded.
fn run_deep(world: &dyn World, entry: Entry) -> (Outcome, Vec<Name>) {
    let Mode { depth, nested_initializers, .. } = Mode::EXACT;
    let mut run = Run::of(world, entry, Mode { depth, nested_initializers, ..Mode::checking(entry.action) });
    (judge(&mut run), run.machine.classes.iter().map(|(_, class)| class.name).collect())
}

/// Every class of a long chain would walk the rest of it, so runs stop early there. This follows each chain to its
/// end from one entry, and a cycle in it from the entries that the cycle suggests.
pub fn follow_long_chains<'a>(world: &dyn World, outcomes: impl Iterator<Item = &'a Outcome>) -> Vec<Outcome> {
    const MAX_CHAINS: usize = 16;
    let (mut deep, mut covered) = (Vec::new(), FxHashSet::default());
    let mut cut = outcomes.filter(|outcome| outcome.met_long_chain).map(|outcome| outcome.entry);
    for _ in 0..MAX_CHAINS {
        let Some(entry) = cut.find(|entry| !covered.contains(&entry.class)) else { break };
        let (outcome, classes) = run_deep(world, entry);
        covered.extend(classes);
        deep.extend(outcome.follow_ups.iter().filter(|&&other| other != entry).map(|&other| run_deep(world, other).0));
        deep.push(outcome);
    }
    deep
}

impl<'w> Run<'w> {
    fn of(world: &'w dyn World, entry: Entry, mode: Mode) -> Run<'w> {
        let mut machine = Machine::new(world, mode);
        machine.run(entry);
        Run { entry, machine }
    }
}

fn judge(run: &mut Run<'_>) -> Outcome {
    let entry = run.entry;
    let mut findings = Vec::new();
    for check in rules::TRACE_CHECKS {
        check(run, &mut findings);
    }
    for finding in findings.iter_mut().filter(|finding| finding.witness.entries.is_empty()) {
        finding.witness.entries.push(entry);
    }
    let (holds, follow_ups) = init_deadlock::Holds::of(run);
    let origins = run.machine.classes.iter().filter_map(|(_, class)| Some(class.declared()?.origin));
    let files: FxHashSet<_> = origins.filter(|origin| origin.is_source()).map(Origin::path).collect();
    Outcome {
        entry,
        follow_ups,
        files: files.into_iter().collect(),
        gave_up: run.machine.gave_up(),
        met_long_chain: run.machine.met_long_chain,
        findings,
        holds,
    }
}

/// Joins runs, and findings that need no run, into one finding for each cause. The result does not depend on the
/// order of `outcomes`.
pub fn conclude(mut outcomes: Vec<&Outcome>, others: Vec<Finding>) -> Vec<Finding> {
    outcomes.sort_by_key(|outcome| outcome.entry);
    let mut findings = others;
    findings.extend(outcomes.iter().flat_map(|outcome| outcome.findings.iter().cloned()));
    init_deadlock::conclude(&outcomes, &mut findings);
    findings.sort_by_key(|finding| (std::cmp::Reverse(finding.severity), precedence(finding), finding.related.len()));
    let mut places = FxHashSet::default();
    let mut causes = FxHashSet::default();
    findings.retain(|finding| {
        let cause = finding
            .witness
            .classes
            .first()
            .copied()
            .zip(finding.witness.field)
            .filter(|_| precedence(finding).is_some());
        // javac reports each forward reference, so those all stay.
        let is_new = |cause| causes.insert(cause) || finding.rule == rules::forward_reference::RULE.name;
        places.insert((finding.rule, finding.place)) && cause.is_none_or(is_new)
    });
    findings.sort_by(|left, right| (left.place, left.rule).cmp(&(right.place, right.rule)));
    findings
}

/// Where several of these rules fit one static, the first wins.
fn precedence(finding: &Finding) -> Option<usize> {
    use rules::{forward_reference, init_failure, overwritten_by_initializer, read_before_init};
    let order =
        [&forward_reference::RULE, &init_failure::RULE, &overwritten_by_initializer::RULE, &read_before_init::RULE];
    order.iter().position(|rule| rule.name == finding.rule)
}
