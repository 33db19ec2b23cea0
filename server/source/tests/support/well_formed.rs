//! What must hold of lowered code, whatever it was lowered from.

use model::ir::{Body, ClosureTarget, InvokeKind, Op};

/// No path leaves the code, and no instruction writes outside the frame.
pub fn assert_runs_within_bounds(body: &Body) {
    let end = body.code.len() as u32;
    let last = &body.code.last().expect("an instruction").op;
    assert!(matches!(last, Op::Return { .. } | Op::Throw { .. } | Op::Goto { .. } | Op::Switch { .. }));
    assert!(body.handlers.iter().all(|it| it.target < end));
    for inst in &body.code {
        assert!(inst.op.result().is_none_or(|register| register < body.registers));
        match &inst.op {
            Op::Goto { target } | Op::If { target, .. } => assert!(*target < end),
            Op::Invoke { call, arguments, .. } => {
                let receiver = usize::from(call.kind != InvokeKind::Static);
                assert_eq!(arguments.len(), model::descriptor::parameters(&call.method.descriptor).count() + receiver);
            }
            _ => {}
        }
    }
}

/// In code from source, each handler also follows what it guards.
pub fn assert_well_formed(body: &Body) {
    assert_runs_within_bounds(body);
    assert!(body.handlers.iter().all(|it| it.start < it.end && it.end <= it.target));
    for inst in &body.code {
        if let Op::Closure { closure, .. } = &inst.op
            && let ClosureTarget::Lambda { body, .. } = &closure.target
        {
            assert_well_formed(body);
        }
    }
}
