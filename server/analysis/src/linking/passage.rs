//! Which instructions of a method run whenever the method does.

use model::ir::{Body, Handler, Op, Pc};
use smallvec::{SmallVec, smallvec};

use super::reach::Caught;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passage {
    /// Dead on this class path, or behind a guard whose outcome is not known.
    Optional,
    Sometimes,
    /// On every path that does not end in an exception.
    Always,
}

/// What is known of where an instruction leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Ordinary,
    Only(Pc),
    /// It tests the environment, with an unknown outcome. That decides about all code up to this index at least.
    Guard(Pc),
    /// It looks for a class that is not there.
    Throws,
}

fn successors(body: &Body, turns: &[Turn], pc: usize) -> SmallVec<[usize; 2]> {
    match turns[pc] {
        Turn::Only(target) => smallvec![target as usize],
        Turn::Throws => smallvec![],
        _ => body.code[pc].op.successors(pc as Pc).into_iter().map(|next| next as usize).collect(),
    }
}

/// Whether a handler is for a class or member that reflection does not find.
pub(super) fn catches_absence(handler: &Handler) -> bool {
    const ABSENCES: [&str; 3] =
        ["java/lang/ClassNotFoundException", "java/lang/NoSuchMethodException", "java/lang/NoSuchFieldException"];
    handler.catches.is_some_and(|class| ABSENCES.contains(&class.as_str()))
}

/// One passage for each instruction. Only loops jump backwards, so each question takes one sweep.
pub(super) fn passages(body: &Body, turns: &[Turn]) -> Vec<Passage> {
    let length = body.code.len();
    let mut passages = vec![Passage::Optional; length];
    spread(body, turns, 0, &mut passages);
    mark_unavoidable(body, turns, &mut passages);
    for handler in &body.handlers {
        let mut covered =
            (handler.start as usize..length.min(handler.end as usize)).filter(|&pc| passages[pc] != Passage::Optional);
        // A fallback runs only if what it stands in for is missing.
        let is_fallback = catches_absence(handler) || Caught::by(body, handler) != Caught::NONE;
        if covered.any(|pc| !is_fallback || turns[pc] == Turn::Throws) {
            spread(body, turns, handler.target as usize, &mut passages);
        }
    }
    let mut guarded_until = 0;
    for pc in 0..length {
        let is_live = passages[pc] != Passage::Optional;
        if pc < guarded_until {
            passages[pc] = Passage::Optional;
        }
        if let (true, Turn::Guard(until)) = (is_live, turns[pc]) {
            guarded_until = guarded_until.max(until as usize).max(pc + 1);
        }
        // The guarded code ends where all its paths meet again. If one of them leaves, they never do.
        if is_live && pc < guarded_until {
            guarded_until = guarded_until.max(successors(body, turns, pc).into_iter().max().unwrap_or(length));
        }
    }
    passages
}

/// Marks what can run once `start` does.
fn spread(body: &Body, turns: &[Turn], start: usize, passages: &mut [Passage]) {
    let mut pending = vec![start];
    while let Some(pc) = pending.pop() {
        if passages.get(pc) == Some(&Passage::Optional) {
            passages[pc] = Passage::Sometimes;
            pending.extend(successors(body, turns, pc));
        }
    }
}

/// Marks the instructions that no returning path jumps over.
fn mark_unavoidable(body: &Body, turns: &[Turn], passages: &mut [Passage]) {
    let length = passages.len();
    let mut returns = vec![false; length + 1];
    for pc in (0..length).rev() {
        returns[pc] = matches!(body.code[pc].op, Op::Return { .. })
            || successors(body, turns, pc).into_iter().any(|next| next <= pc || returns[next.min(length)]);
    }
    let counts = |pc: usize| returns[pc.min(length)] || !returns[0];
    let mut skipped_until = 0;
    for (pc, passage) in passages.iter_mut().enumerate() {
        if *passage == Passage::Optional || !counts(pc) {
            continue;
        }
        if skipped_until <= pc {
            *passage = Passage::Always;
        }
        let furthest = successors(body, turns, pc).into_iter().filter(|&next| counts(next)).max();
        skipped_until = skipped_until.max(furthest.unwrap_or(length));
    }
}
