//! Threads that go on until they are told to stop.

use std::ops::RangeInclusive;

use model::Name;
use model::ir::{Body, Op, Pc};

use super::HoldKind;
use crate::machine::Machine;

impl Machine<'_> {
    /// The machine has not seen a loop come to its end.
    pub(in crate::machine) fn note_open_loop(&mut self, body: &Body, range: RangeInclusive<Pc>) {
        if self.thread == 0 || !self.has_mortal_loaders() || self.classes[self.current_class()].in_jdk {
            return;
        }
        let Some((work, flags)) = self.running_work().cloned().zip(flags_that_end(body, range)) else { return };
        let hold = self.hold(HoldKind::Thread, work.handle, work.held);
        (hold.at, hold.pool, hold.flags) = (work.at, work.pool, flags);
    }
}

/// The fields that a loop tests, if nothing else ends it but an interrupt or an exception.
fn flags_that_end(body: &Body, range: RangeInclusive<Pc>) -> Option<Vec<Name>> {
    let (mut flags, mut reached) = (Vec::new(), vec![*range.start()]);
    let mut next = 0;
    while let Some(&pc) = reached.get(next) {
        next += 1;
        let op = &body.code[pc as usize].op;
        let leaves = |&target: &Pc| {
            let is_jump_out = match body.code.get(target as usize).map(|inst| &inst.op) {
                Some(Op::Goto { target }) => !range.contains(target),
                other => matches!(other, Some(Op::Return { .. })),
            };
            is_jump_out || !range.contains(&target)
        };
        let successors = op.successors(pc);
        if matches!(op, Op::Return { .. }) {
            return None;
        }
        if successors.iter().any(leaves) {
            flags.extend(tested_flag(body, pc)?);
        }
        for target in successors.into_iter().filter(|target| !leaves(target)) {
            if !reached.contains(&target) {
                reached.push(target);
            }
        }
    }
    Some(flags)
}

/// The field that the test at `pc` reads; `Some(None)` if it asks about an interrupt.
fn tested_flag(body: &Body, pc: Pc) -> Option<Option<Name>> {
    let Op::If { right: None, .. } = body.code[pc as usize].op else { return None };
    let before = |distance: usize| Some(&body.code.get((pc as usize).checked_sub(distance)?)?.op);
    let field_read = |op: &Op| match *op {
        Op::GetField { field, .. } | Op::GetStatic { field, .. } => Some(field),
        _ => None,
    };
    match before(1)? {
        Op::Invoke { call, .. } if matches!(call.method.name.as_str(), "isInterrupted" | "interrupted") => Some(None),
        Op::Invoke { call, .. } if call.method.class.ends_with("/AtomicBoolean") => {
            Some(Some(field_read(before(2)?)?.name))
        }
        op => field_read(op).filter(|field| field.descriptor == "Z").map(|field| Some(field.name)),
    }
}
