//! Finds the cause of each failure and hang in a log.
//!
//! A trace proves that a path runs, and the workspace says why it fails. So a failure is first held against the
//! findings of `check` (`matching`). Failing that, the reference that it names is resolved (`linking`), or the
//! initializer is run (`initializers`). What is left is worded from the text (`symptoms`), or said to be unexplained.

mod contradictions;
mod hangs;
mod initializers;
mod linking;
mod matching;
mod stack;
mod symptoms;
mod users;

use std::ops::{Deref, RangeInclusive};

use logs::{Failure, Log, Symptom};
use model::Name;
use model::loader::Root;
use rustc_hash::FxHashSet;

use self::stack::Stack;
use crate::{Finding, Phase, Place, World};

/// How many of the class paths that fit a trace equally well are tried.
const MAX_CLASS_PATHS: usize = 4;

/// What a log is held against.
pub struct Workspace<'w> {
    /// The class paths that may have run, the likeliest first. There is at least one.
    pub worlds: Vec<&'w dyn World>,
    /// What `check` finds, hints included. Most link errors are explained sooner without it, so it may be lazy.
    pub findings: &'w dyn Deref<Target = Vec<Finding>>,
    /// The lines that a place takes.
    pub lines: &'w dyn Fn(Place) -> RangeInclusive<u32>,
    /// The path of the log, for findings that have no place in the workspace.
    pub input: Name,
    pub is_cancelled: &'w dyn Fn() -> bool,
}

#[derive(Debug, Default)]
pub struct Answer {
    /// One for each cause, the likeliest first.
    pub explanations: Vec<Explanation>,
    pub unexplained: Vec<Unexplained>,
}

#[derive(Debug)]
pub struct Explanation {
    pub finding: Finding,
    /// The first line of the input that has this cause.
    pub line: u64,
    basis: Basis,
    /// The jar of the wrong version. Its other failures are not reported again.
    culprit: Option<Root>,
}

#[derive(Debug, serde::Serialize)]
pub struct Unexplained {
    pub line: u64,
    pub reason: String,
}

/// What an explanation rests on, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    /// The workspace fails in the same way.
    Workspace,
    /// The workspace does not fail in that way.
    Contradiction,
    Text,
    /// Code has asked for a class by name in vain, which libraries do all the time.
    LookUp,
}

impl Explanation {
    fn new(finding: Finding, basis: Basis) -> Explanation {
        Explanation { finding, line: 0, basis, culprit: None }
    }

    fn has_cause_of(&self, other: &Explanation) -> bool {
        let (one, another) = (&self.finding, &other.finding);
        self.culprit.is_some() && self.culprit == other.culprit
            || one.cause.is_some() && one.cause == another.cause
            || one.rule == another.rule && one.message == another.message
    }
}

impl Workspace<'_> {
    fn line_of_input(&self, line: u64) -> Place {
        Place::Line { path: self.input, line: u32::try_from(line).unwrap_or(u32::MAX) }
    }
}

pub fn explain(log: &Log, workspace: &Workspace<'_>) -> Answer {
    let mut answer = Answer::default();
    let mut found = Vec::new();
    let mut failed_initializers = FxHashSet::default();
    let searches = users::Searches::default();
    let mut explained: Vec<&Failure> = Vec::new();
    let mut failures = Vec::from_iter(&log.failures);
    failures.sort_by_key(|failure| is_summary(failure));
    for failure in failures.into_iter().take_while(|_| !(workspace.is_cancelled)()) {
        let is_aftermath =
            initializers::uninitialized(failure).is_some_and(|class| failed_initializers.contains(class));
        if is_aftermath || is_summary(failure) && explained.iter().any(|whole| summarizes(failure, whole)) {
            continue;
        }
        match explain_failure(failure, workspace, &searches) {
            Some(explanation) => {
                let initializers = failure.frames().iter().filter(|frame| frame.is_static_initializer());
                failed_initializers.extend(initializers.map(|frame| frame.class.as_str()));
                found.push(Explanation { line: failure.line(), ..explanation });
                explained.push(failure);
            }
            None => answer.unexplained.push(Unexplained { line: failure.line(), reason: symptoms::why_not(failure) }),
        }
    }
    for dump in &log.dumps {
        let hangs = hangs::explain(dump, workspace);
        if hangs.is_empty() {
            answer.unexplained.push(Unexplained { line: dump.line, reason: hangs::why_not(dump) });
        }
        found.extend(hangs);
    }
    answer.unexplained.sort_by_key(|unexplained| unexplained.line);
    // Later failures are often only the consequences of the first.
    found.sort_by_key(|explanation| (explanation.basis, explanation.line));
    for explanation in found {
        match answer.explanations.iter_mut().find(|earlier| earlier.has_cause_of(&explanation)) {
            Some(earlier) => earlier.line = earlier.line.min(explanation.line),
            None => answer.explanations.push(explanation),
        }
    }
    answer
}

/// Whether a failure is a line of a log or of a build's summary, which may repeat a whole trace elsewhere in the text.
fn is_summary(failure: &Failure) -> bool {
    failure.frames().iter().all(|frame| !frame.class.contains('.') && !frame.is_static_initializer())
}

fn summarizes(summary: &Failure, whole: &Failure) -> bool {
    let short = summary.root_cause();
    let start = short.headline().trim_end_matches("...");
    whole.chain.iter().any(|thrown| thrown.class == short.class && thrown.headline().starts_with(start))
}

fn explain_failure(failure: &Failure, workspace: &Workspace<'_>, searches: &users::Searches) -> Option<Explanation> {
    let worlds = stack::worlds_for(failure.frames(), workspace);
    let stacks = worlds.into_iter().take(MAX_CLASS_PATHS).map(|world| Stack::new(world, workspace, failure.frames()));
    let mut stacks: Vec<_> = stacks.collect();
    let mut linked = stacks.iter_mut().find_map(|stack| linking::explain(failure, stack, searches));
    if let Some(explanation) = linked.take_if(|_| !linking::may_be_loaders_fault(failure)) {
        return Some(explanation);
    }
    let checked = matching::best(workspace.findings, failure, &stacks[0]);
    // A loader that code makes fails in ways that the class table cannot show.
    if linked.is_some() && checked.is_none_or(|finding| finding.definition().phase == Phase::Link) {
        return linked;
    }
    if let Some(finding) = checked {
        return Some(Explanation::new(finding.as_seen(), Basis::Workspace));
    }
    let stack = &mut stacks[0];
    match failure.symptom() {
        None | Some(Symptom::InitializerFailed | Symptom::Uninitialized(_)) => initializers::explain(failure, stack),
        Some(_) => contradictions::explain(failure, stack).or_else(|| symptoms::explain(failure, stack)),
    }
}
