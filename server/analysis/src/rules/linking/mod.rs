//! What the rules about linking share: they judge the failures of a call graph, and those that a run throws.

mod closed;
mod failed_starts;
pub(super) mod in_runs;
mod level;
mod message;
mod named;
mod refusals;
mod steps;

use rustc_hash::FxHashSet;

pub(crate) use self::message::{blame_version, declaration, describe};
use super::{package_sealed, shadowed_class};
use crate::reach::{CallGraph, Doubts, Failure, Opinion, Path, Shadowing, SplitUse};
use crate::wording::short_name;
use crate::{Cause, Finding, Severity};

/// One finding for each cause, on its surest path.
pub(crate) fn findings(graph: &CallGraph<'_>) -> Vec<Finding> {
    let mut judged: Vec<_> = graph.failures.iter().filter_map(|it| Some((it, judge(graph, it)?))).collect();
    judged.sort_by_key(|&(_, level)| std::cmp::Reverse(level));
    let mut findings = Vec::new();
    let mut causes = FxHashSet::default();
    let mut blamed = FxHashSet::default();
    for (failure, level) in judged {
        // A jar of the wrong version has many faults. Those on unsure paths add nothing to the first.
        let is_blamed = failure.blame.culprit.is_some_and(|culprit| blamed.contains(&culprit));
        let is_unsure = !failure.path.doubts.is_empty() && failure.opinion < Opinion::Reached;
        if causes.contains(&failure.cause) || is_blamed && is_unsure {
            continue;
        }
        if let Some(finding) = describe_failure(graph, failure, level) {
            causes.insert(failure.cause);
            blamed.extend(failure.blame.culprit);
            findings.push(finding);
        }
    }
    findings.extend(refusals::findings(graph));
    findings.extend(graph.failed_starts.iter().filter_map(|failure| failed_starts::describe(graph, failure)));
    findings.extend(graph.closed_uses.iter().filter_map(|used| closed::describe(graph, used)));
    findings.extend(graph.shadowings.iter().filter_map(|shadowing| describe_shadowing(graph, shadowing)));
    findings.extend(graph.split_packages.iter().filter_map(|split| describe_split_package(graph, split)));
    findings
}

fn judge(graph: &CallGraph<'_>, failure: &Failure) -> Option<Severity> {
    let level = level::of(&graph.classes, failure);
    tracing::debug!(
        error = message::headline(&graph.classes, &failure.fault.error).1,
        user = failure.blame.user.map(|user| graph.classes[user].name.as_str()),
        kind = ?failure.kind,
        doubts = ?failure.path.doubts,
        guesses = failure.path.guesses,
        asked_for_other = failure.blame.user_asked_for_other(&graph.classes),
        opinion = ?failure.opinion,
        ?level,
        "judged a link failure"
    );
    level
}

fn describe_failure(graph: &CallGraph<'_>, failure: &Failure, level: Severity) -> Option<Finding> {
    let Failure { ref fault, path, ref blame, .. } = *failure;
    let place = steps::own_place(graph, path)?;
    let mut finding = named::describe(graph, failure, place)
        .unwrap_or_else(|| message::describe(&graph.classes, fault, blame, place));
    let needed = fault.subtype.map_or(fault.error.subject(&graph.classes), |subtype| graph.classes[subtype].name);
    add_path(graph, path, &format!("needs `{}`", short_name(needed)), &mut finding);
    if level == Severity::Hint {
        finding.lower_to_hint();
        finding.message = format!("{}, {}", level::reason(path.doubts), finding.message);
    }
    Some(finding)
}

fn describe_shadowing(graph: &CallGraph<'_>, shadowing: &Shadowing<'_>) -> Option<Finding> {
    let (world, class) = (graph.classes.world, graph.classes[shadowing.class].name);
    let (message, copies) = shadowed_class::describe(&graph.classes, shadowing);
    let mut finding = Finding::new(&shadowed_class::RULE, steps::own_place(graph, shadowing.path)?, message);
    let roots = [shadowing.winner, shadowing.hidden_root];
    finding.related = copies;
    finding.related.extend(roots.into_iter().rev().filter_map(|root| message::declaration(world, root)));
    let (culprit, hidden) = (Some(shadowing.winner), Some(shadowing.hidden_root));
    let fault = crate::ClassPathFault { culprit, hidden, ..crate::ClassPathFault::new(world.module(), class) };
    finding.fixes.extend(message::fix(world, fault).filter(|_| world.dependency(shadowing.hidden_root).is_some()));
    add_path(graph, shadowing.path, &format!("uses `{}`", short_name(class)), &mut finding);
    finding.cause = Some(Cause::Copies(roots));
    if !shadowing.is_likely() {
        finding.lower_to_hint();
        finding.message = format!("{}, {}", level::reason(shadowing.path.doubts), finding.message);
    } else if shadowing.is_replacement {
        finding.lower_to_hint();
    }
    finding.witness.classes.push(class);
    Some(finding)
}

fn describe_split_package(graph: &CallGraph<'_>, &SplitUse { split, paths }: &SplitUse) -> Option<Finding> {
    let place = steps::own_place(graph, paths[1]).or_else(|| steps::own_place(graph, paths[0]))?;
    let mut finding = package_sealed::describe(&graph.classes, split, place);
    for (member, path) in [(split.second, paths[1]), (split.first, paths[0])] {
        finding.related.extend(message::declaration(graph.classes.world, member.root));
        finding.related.splice(..0, steps::along(graph, path, &format!("uses `{}`", short_name(member.name))));
    }
    finding.witness.entries.extend(graph.entry_of(paths[1]).or(graph.entry_of(paths[0])));
    let doubts = paths[0].doubts | paths[1].doubts;
    if doubts.intersects(Doubts::GUESSES) {
        finding.lower_to_hint();
        finding.message = format!("{}, {}", level::reason(doubts), finding.message);
    }
    Some(finding)
}

fn add_path(graph: &CallGraph<'_>, path: Path, last: &str, finding: &mut Finding) {
    finding.related.splice(..0, steps::along(graph, path, last));
    finding.witness.entries.extend(graph.entry_of(path));
}
