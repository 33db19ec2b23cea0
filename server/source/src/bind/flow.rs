//! Whether statements can complete normally (JLS 14.22). Only a literal `true` counts as an endless condition.

use model::Name;
use syntax::ast::{CaseLabel, Expr, ExprKind, LambdaBody, Stmt, StmtKind, Switch, UnaryOp};

use crate::walk::{Node, is_true};

pub(super) fn can_complete(statement: &Stmt) -> bool {
    let can_end = |condition: Option<&Expr>, body| !condition.is_none_or(is_true) || breaks(body, None);
    match &statement.kind {
        StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Yield(_) | StmtKind::Return(_) | StmtKind::Throw(_) => {
            false
        }
        StmtKind::Block(body) | StmtKind::Synchronized { body, .. } => all_complete(&body.statements),
        StmtKind::If { branches, otherwise } => {
            otherwise.as_deref().is_none_or(can_complete) || branches.iter().any(|(_, then)| can_complete(then))
        }
        StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => can_end(Some(condition), body),
        StmtKind::For { condition, body, .. } => can_end(condition.as_deref(), body),
        StmtKind::Labeled { label, body } => can_complete(body) || breaks(body, Some(label.name)),
        StmtKind::Switch(switch) => switch_completes(switch),
        StmtKind::Try(statement) => {
            let mut blocks = std::iter::once(&statement.body).chain(statement.catches.iter().map(|catch| &catch.body));
            blocks.any(|block| all_complete(&block.statements))
                && statement.finally.as_ref().is_none_or(|block| all_complete(&block.statements))
        }
        _ => true,
    }
}

/// Code after a statement that cannot complete is illegal, so the last one decides.
fn all_complete(statements: &[Stmt]) -> bool {
    statements.last().is_none_or(can_complete)
}

fn switch_completes(switch: &Switch) -> bool {
    let is_exhaustive = switch.cases.iter().flat_map(|case| &case.labels).any(|it| !matches!(it, CaseLabel::Value(_)));
    !is_exhaustive
        || switch.cases.last().is_none_or(|last| all_complete(&last.body))
        || switch
            .cases
            .iter()
            .any(|case| case.is_arrow && all_complete(&case.body) || case.body.iter().any(|it| breaks(it, None)))
}

/// Whether a statement holds a `break` with this label, or without one, that leaves it.
pub(super) fn breaks(statement: &Stmt, label: Option<Name>) -> bool {
    match &statement.kind {
        StmtKind::Break(target) => target.map(|target| target.name) == label,
        StmtKind::While { .. }
        | StmtKind::DoWhile { .. }
        | StmtKind::For { .. }
        | StmtKind::ForEach { .. }
        | StmtKind::Switch(_)
            if label.is_none() =>
        {
            false
        }
        _ => any_inside(statement, |inner| breaks(inner, label)),
    }
}

fn any_inside(statement: &Stmt, test: impl Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    Node::Stmt(statement).children(&mut |child| found = found || matches!(child, Node::Stmt(inner) if test(inner)));
    found
}

fn returns(statement: &Stmt, with_value: bool) -> bool {
    match &statement.kind {
        StmtKind::Return(value) => value.is_some() == with_value,
        _ => any_inside(statement, |inner| returns(inner, with_value)),
    }
}

/// Whether a lambda's body is void-compatible, or value-compatible (JLS 15.27.2).
pub(super) fn has_shape(body: &LambdaBody, is_void: bool) -> bool {
    match body {
        LambdaBody::Expr(value) => match value.kind {
            ExprKind::Call(_) | ExprKind::New(_) | ExprKind::Assign { .. } => true,
            ExprKind::Unary { op: UnaryOp::Plus | UnaryOp::Minus | UnaryOp::Not | UnaryOp::Complement, .. } => !is_void,
            ExprKind::Unary { .. } => true,
            _ => !is_void,
        },
        LambdaBody::Block(block) => {
            let has_return = |with_value| block.statements.iter().any(|statement| returns(statement, with_value));
            if is_void {
                !has_return(true)
            } else {
                has_return(true) || !has_return(false) && !all_complete(&block.statements)
            }
        }
    }
}
