//! Which entries get which effort, so that a check as a whole has a budget too.
//!
//! Thousands of entries may each reach the same costly code. They get their usual effort, in order, until the check's
//! allowance is spent, and the least after that. Only steps count, so neither threads nor caches change the result.

use std::sync::Arc;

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
/// Keeps the threads busy when little of the allowance is left.
const SMALLEST_BATCH: usize = 16;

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

/// Runs the jobs in batches, each as large as the rest of the allowance could pay for if all its runs gave up.
fn run_in_order(mut jobs: &[Job], allowance: &mut u64, run: Runner<'_>) -> Vec<Finished> {
    let mut finished = Vec::new();
    while !jobs.is_empty() {
        let limits = jobs.iter().map(|&(_, entry)| Effort::Usual.mode(entry).steps);
        let affordable =
            limits.scan(*allowance, |left, limit| left.checked_sub(limit).map(|rest| *left = rest)).count();
        let (effort, size) = match allowance {
            0 => (Effort::Least, jobs.len()),
            _ => (Effort::Usual, affordable.max(SMALLEST_BATCH).min(jobs.len())),
        };
        let (batch, rest) = jobs.split_at(size);
        let done: Vec<_> = batch.par_iter().with_max_len(8).filter_map(|&job| Some((job, run(job, effort)?))).collect();
        *allowance = allowance.saturating_sub(done.iter().map(|(_, outcome)| outcome.steps).sum());
        finished.extend(done);
        jobs = rest;
    }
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use model::Name;

    use super::*;

    /// Runs entries that need these numbers of steps, and gives each run that was started.
    fn schedule(needs: &[u64], threads: usize) -> (Vec<Finished>, Vec<(usize, u64)>) {
        let entry = Entry { class: Name::new("A"), loader: 0, action: Action::Initialize { host: None } };
        let started = Mutex::new(Vec::new());
        let run = |(index, entry): Job, effort: Effort| {
            let limit = effort.mode(entry).steps;
            started.lock().unwrap().push((index, limit));
            Some(Arc::new(Outcome {
                entry,
                effort,
                steps: needs[index].min(limit),
                gave_up: needs[index] > limit,
                met_long_chain: false,
                follow_ups: Vec::new(),
                files: Vec::new(),
                covered: Vec::new(),
                findings: Vec::new(),
                holds: Default::default(),
            }))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let finished = pool.install(|| run_all((0..needs.len()).map(|index| (index, entry)).collect(), 0, &run));
        let mut started = started.into_inner().unwrap();
        started.sort();
        (finished, started)
    }

    #[test]
    fn a_modest_entry_after_hundreds_of_endless_ones_is_finished() {
        let needs = [vec![u64::MAX; 500], vec![SHORT_STEPS]].concat();
        assert!(!schedule(&needs, 2).0[500].1.gave_up);
    }

    #[test]
    fn the_same_runs_are_started_on_any_number_of_threads() {
        let needs: Vec<_> = (0..1_000).map(|index| index * 7_919 % 400_000).collect();
        let started = schedule(&needs, 1).1;
        assert!(started.iter().any(|&(_, limit)| limit == LEAST_STEPS));
        assert_eq!(started, schedule(&needs, 7).1);
    }
}
