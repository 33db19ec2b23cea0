//! What an exception handler covers, and whether the method goes on after it.

use model::ir::{Body, Handler, Op, Pc};

pub(crate) fn covers(handler: &Handler, pc: Pc) -> bool {
    (handler.start..handler.end).contains(&pc)
}

/// Whether a handler can lead anywhere but to another `throw`.
pub(crate) fn recovers(body: &Body, handler: &Handler) -> bool {
    if handler.catches.is_none() {
        return false;
    }
    let mut furthest = handler.target;
    for (inst, pc) in body.code.iter().zip(0..).skip(handler.target as usize) {
        match inst.op {
            Op::Throw { .. } if furthest <= pc => return false,
            Op::Goto { target } | Op::If { target, .. } if target > pc => furthest = furthest.max(target),
            // A loop within the handler, such as one over the causes.
            Op::Goto { target } | Op::If { target, .. } if target > handler.target => {}
            Op::Goto { .. } | Op::If { .. } | Op::Switch { .. } | Op::Return { .. } => return true,
            _ => {}
        }
    }
    true
}
