//! Which entries get which effort, so that a check as a whole has a budget too.
//!
//! Thousands of entries may each reach the same costly code. They get their usual effort, in order, until the check's
//! allowance is spent, and the least after that. Only steps count, so neither threads nor caches change the result.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Effort, Outcome};
use crate::{Action, Entry};

pub(super) const BRIEF_STEPS: u64 = 10_000;
pub(super) const SHORT_STEPS: u64 = 20_000;
pub(super) const LEAST_STEPS: u64 = 2_000;
const STEPS_OF_ANY_CHECK: u64 = 60_000_000;
const STEPS_FOR_EACH_METHOD: u64 = 1_000;
const STEPS_FOR_SHORT_TRIES: u64 = 15_000_000;
const STEPS_FOR_USUAL_TRIES: u64 = 5_000_000;
const STEPS_FOR_CHAINS: u64 = 10_000_000;

/// An entry, with the index of the class path that it runs on.
pub type Job = (usize, Entry);
pub type Finished = (Job, Arc<Outcome>);
/// Gives `None` for a run that was cancelled or failed.
pub type Runner<'a> = &'a (dyn Fn(Job, Effort) -> Option<Arc<Outcome>> + Sync);

/// Runs the jobs of code with this many methods, and the entries that those runs suggest. The result is sorted.
pub fn run_all(mut jobs: Vec<Job>, methods: usize, run: Runner<'_>) -> Vec<Finished> {
    let mut allowance = STEPS_OF_ANY_CHECK + STEPS_FOR_EACH_METHOD * methods as u64;
    let (mut finished, mut seen) = (Vec::new(), FxHashSet::default());
    jobs.sort_by_key(|(_, entry)| entry.action != Action::Main);
    // Suggestions are followed twice: to the members of a cycle, and to the cycles that those start.
    for _ in 0..3 {
        jobs.retain(|&job| seen.insert(job));
        let mut round = run_in_order(&jobs, &mut allowance, run);
        if allowance == 0 {
            try_again(&mut round, Effort::Short, STEPS_FOR_SHORT_TRIES, run);
            try_again(&mut round, Effort::Usual, STEPS_FOR_USUAL_TRIES, run);
        }
        let suggested = round.iter().flat_map(|((unit, _), run)| run.follow_ups.iter().map(|&entry| (*unit, entry)));
        jobs = suggested.collect();
        finished.extend(round);
    }
    finished.sort_by_key(|(job, _)| *job);
    finished
}

/// Threads take the jobs in order, and each goes by what the finished ones have spent. The few that thereby get too
/// much are run again.
fn run_in_order(jobs: &[Job], allowance: &mut u64, run: Runner<'_>) -> Vec<Finished> {
    let effort_after = |spent: u64| if spent < *allowance { Effort::Usual } else { Effort::Least };
    let (next, spent) = (AtomicUsize::new(0), AtomicU64::new(0));
    let take_one = |_| {
        let effort = effort_after(spent.load(Relaxed));
        let index = next.fetch_add(1, Relaxed);
        let outcome = run(jobs[index], effort)?;
        spent.fetch_add(outcome.steps, Relaxed);
        Some((index, outcome))
    };
    let mut attempts: Vec<_> = (0..jobs.len()).into_par_iter().with_max_len(8).filter_map(take_one).collect();
    attempts.sort_by_key(|&(index, _)| index);
    let mut spent = 0;
    let settle = |(index, outcome): (usize, Arc<Outcome>)| {
        let outcome =
            if outcome.effort == effort_after(spent) { outcome } else { run(jobs[index], effort_after(spent))? };
        spent += outcome.steps;
        Some((jobs[index], outcome))
    };
    let finished = attempts.into_iter().filter_map(settle).collect();
    *allowance = allowance.saturating_sub(spent);
    finished
}

/// Gives more effort to some runs that did not finish with less than the usual: first to those that have least in
/// common with the other unfinished ones, and so were held back for no fault of their own.
fn try_again(round: &mut [Finished], effort: Effort, allowance: u64, run: Runner<'_>) {
    let mut unfinished: Vec<_> = round.iter_mut().filter(|(_, outcome)| outcome.gave_up).collect();
    let mut users = FxHashMap::<_, usize>::default();
    unfinished.iter().flat_map(|(_, outcome)| &outcome.files).for_each(|&file| *users.entry(file).or_default() += 1);
    unfinished.sort_by_cached_key(|(_, outcome)| outcome.files.iter().map(|file| users[file]).max());
    let mut spent = 0;
    for (job, outcome) in unfinished.into_iter().filter(|(_, outcome)| outcome.effort != Effort::Usual) {
        let Some(again) = (spent < allowance).then(|| run(*job, effort)).flatten() else { return };
        spent += again.steps;
        *outcome = again;
    }
}

/// Every class of a long chain would walk the rest of it, so runs stop early there. This follows each chain to its
/// end from one entry, and a cycle in it from the entries that the cycle suggests. It also gives the jobs whose
/// chains were left.
pub fn follow_long_chains(finished: &[Finished], run: Runner<'_>) -> (Vec<Finished>, Vec<Job>) {
    let (mut deep, mut left, mut covered, mut spent) = (Vec::new(), Vec::new(), FxHashSet::default(), 0);
    for &(job @ (unit, entry), _) in finished.iter().filter(|(_, outcome)| outcome.met_long_chain) {
        if covered.contains(&(unit, entry.class)) {
            continue;
        }
        if spent > STEPS_FOR_CHAINS {
            left.push(job);
            continue;
        }
        let Some(outcome) = run(job, Effort::Deep) else { continue };
        covered.extend(outcome.covered.iter().map(|&class| (unit, class)));
        let others = outcome.follow_ups.par_iter().filter(|&&other| other != entry).map(|&other| (unit, other));
        let mut chain: Vec<_> = others.filter_map(|job| Some((job, run(job, Effort::Deep)?))).collect();
        chain.push((job, outcome));
        spent += chain.iter().map(|(_, outcome)| outcome.steps).sum::<u64>();
        deep.extend(chain);
    }
    (deep, left)
}
