use model::ir::{Body, Comparison, Inst, Op};
use model::{Constant, Span};

use super::{Branching, Cfg, Execution, Origin};

/// `r1 = 1; if (r0) r1 = 2; r2 = r1; return r2;`
fn diamond() -> Body {
    let code = [
        Op::Const { to: 1, value: Constant::Int(1) },
        Op::If { comparison: Comparison::Eq, left: 0, right: None, target: 3 },
        Op::Const { to: 1, value: Constant::Int(2) },
        Op::Move { to: 2, from: 1 },
        Op::Return { value: Some(2) },
    ];
    Body { registers: 3, code: code.map(|op| Inst { op, span: Span::default() }).into(), ..Body::default() }
}

#[test]
fn a_value_has_an_origin_on_each_path() {
    let body = diamond();
    let cfg = Cfg::of(&body);
    assert_eq!(cfg.origins(4, 2)[..], [Origin::Instruction(2), Origin::Instruction(0)]);
    assert_eq!(cfg.origins(4, 0)[..], [Origin::Parameter(0)]);
    assert_eq!(cfg.constant(4, 2), None);
    assert_eq!(cfg.constant(2, 1), Some(&Constant::Int(1)));
}

#[test]
fn a_branch_controls_only_its_arms() {
    let body = diamond();
    let cfg = Cfg::of(&body);
    assert_eq!(cfg.controlling_branches(2), [1]);
    assert!(cfg.controlling_branches(3).is_empty());
}

#[test]
fn a_guard_makes_its_arms_optional() {
    use Execution::{Always, Optional, Sometimes};
    let body = diamond();
    let with =
        |at_branch| Cfg::of(&body).executions(&|pc| if pc == 1 { at_branch } else { Branching::Free }, &|_| false);
    assert_eq!(with(Branching::Free), [Always, Always, Sometimes, Always, Always]);
    assert_eq!(with(Branching::Guard { until: 0 }), [Always, Always, Optional, Always, Always]);
    assert_eq!(with(Branching::Only(2)), [Always; 5]);
}
