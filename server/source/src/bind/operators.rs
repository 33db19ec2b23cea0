//! Operators and assignments, with constant folding (JLS 15.29).

use model::ir::{BinaryOp, Comparison, UnaryOp};
use model::{Constant, Span, arithmetic};
use syntax::ast;

use super::BodyBinder;
use super::names::Purpose;
use crate::limits::STRING_BYTES;
use crate::tree::{ExprId, ExprKind, right_type, three_way};
use crate::types::{Primitive, PrimitiveExt, Type};
use crate::walk::without_parentheses;

/// A class file holds no longer string constant.
const MAX_CONSTANT_STRING: usize = 65_535;

enum Operator {
    Arithmetic(BinaryOp),
    Compare(Comparison),
    Logical { stops_at: bool },
}

fn classify(op: ast::BinaryOp) -> Operator {
    use Operator::{Arithmetic, Compare, Logical};
    match op {
        ast::BinaryOp::Add => Arithmetic(BinaryOp::Add),
        ast::BinaryOp::Sub => Arithmetic(BinaryOp::Sub),
        ast::BinaryOp::Mul => Arithmetic(BinaryOp::Mul),
        ast::BinaryOp::Div => Arithmetic(BinaryOp::Div),
        ast::BinaryOp::Rem => Arithmetic(BinaryOp::Rem),
        ast::BinaryOp::Shl => Arithmetic(BinaryOp::Shl),
        ast::BinaryOp::Shr => Arithmetic(BinaryOp::Shr),
        ast::BinaryOp::Ushr => Arithmetic(BinaryOp::Ushr),
        ast::BinaryOp::BitAnd => Arithmetic(BinaryOp::And),
        ast::BinaryOp::BitOr => Arithmetic(BinaryOp::Or),
        ast::BinaryOp::BitXor => Arithmetic(BinaryOp::Xor),
        ast::BinaryOp::And => Logical { stops_at: false },
        ast::BinaryOp::Or => Logical { stops_at: true },
        ast::BinaryOp::Eq => Compare(Comparison::Eq),
        ast::BinaryOp::Ne => Compare(Comparison::Ne),
        ast::BinaryOp::Lt => Compare(Comparison::Lt),
        ast::BinaryOp::Le => Compare(Comparison::Le),
        ast::BinaryOp::Gt => Compare(Comparison::Gt),
        ast::BinaryOp::Ge => Compare(Comparison::Ge),
    }
}

impl<'a> BodyBinder<'a> {
    pub(super) fn unary(&mut self, op: ast::UnaryOp, operand: &'a ast::Expr, span: Span) -> ExprId {
        use ast::UnaryOp::*;
        if let PreIncrement | PreDecrement | PostIncrement | PostDecrement = op {
            let target = self.assignment_target(operand, Purpose::Read, span);
            let one = self.int(1, span);
            let step = if let PreIncrement | PostIncrement = op { BinaryOp::Add } else { BinaryOp::Sub };
            return self.update(step, target, one, matches!(op, PostIncrement | PostDecrement), span);
        }
        let operand = self.standalone(operand);
        let numeric = self.binder.unboxed(self.ty(operand)).filter(|primitive| primitive.is_numeric());
        match (op, numeric.map(|primitive| Type::Primitive(primitive.promoted_with(Primitive::Int)))) {
            (Not, _) => match self.truth(operand) {
                Some(truth) => self.boolean(!truth, span),
                None => self.add(ExprKind::Not(operand), Type::BOOLEAN, span),
            },
            (_, None) => self.unknown(vec![operand], Type::Unknown, span),
            (Minus, Some(ty)) => {
                let folded = self.constant(operand).and_then(|value| arithmetic::unary(UnaryOp::Neg, value));
                self.add(folded.map_or(ExprKind::Negate(operand), ExprKind::Constant), ty, span)
            }
            (Complement, _) => {
                let all_bits = self.int(-1, span);
                self.arithmetic(BinaryOp::Xor, operand, all_bits, span)
            }
            (_, Some(ty)) => self.converted(operand, ty, span),
        }
    }

    pub(super) fn int(&mut self, value: i32, span: Span) -> ExprId {
        self.add(ExprKind::Constant(Constant::Int(value)), Type::INT, span)
    }

    fn boolean(&mut self, truth: bool, span: Span) -> ExprId {
        self.add(ExprKind::Constant(Constant::Int(truth.into())), Type::BOOLEAN, span)
    }

    pub(super) fn truth(&self, id: ExprId) -> Option<bool> {
        self.constant_as(id, &Type::BOOLEAN).map(|value| value != Constant::Int(0))
    }

    /// What javac reduces a condition to before it writes code. `true || check()` is no constant, but becomes `true`.
    pub(super) fn folded_truth(&self, id: ExprId) -> Option<bool> {
        match self.exprs[id].kind {
            ExprKind::Not(operand) => self.folded_truth(operand).map(|truth| !truth),
            ExprKind::Logical { stops_at, ref operands } => {
                let mut truths = operands.iter().map(|&operand| self.folded_truth(operand));
                truths.find(|&truth| truth != Some(!stops_at)).unwrap_or(Some(!stops_at))
            }
            ExprKind::Conditional { condition, then, otherwise, .. } => {
                self.folded_truth(if self.folded_truth(condition)? { then } else { otherwise })
            }
            _ => self.truth(id),
        }
    }

    pub(super) fn chain(&mut self, first: &'a ast::Expr, rest: &'a [(ast::BinaryOp, ast::Expr)]) -> ExprId {
        let mut left = self.standalone(first);
        for (op, operand) in rest {
            let span = Span::new(first.span.start, operand.span.end);
            left = match classify(*op) {
                Operator::Logical { stops_at } => {
                    let right = self.assuming(left, !stops_at, |it| it.standalone(operand));
                    self.logical(stops_at, left, right, span)
                }
                Operator::Compare(comparison) => {
                    let right = self.standalone(operand);
                    self.compare(comparison, left, right, span)
                }
                Operator::Arithmetic(op) => {
                    let right = self.standalone(operand);
                    self.arithmetic(op, left, right, span)
                }
            };
        }
        left
    }

    fn logical(&mut self, stops_at: bool, left: ExprId, right: ExprId, span: Span) -> ExprId {
        if let (Some(left), Some(right)) = (self.truth(left), self.truth(right)) {
            return self.boolean(if left == stops_at { left } else { right }, span);
        }
        match &mut self.exprs[left].kind {
            ExprKind::Logical { stops_at: same, operands } if *same == stops_at => {
                operands.push(right);
                left
            }
            _ => self.add(ExprKind::Logical { stops_at, operands: vec![left, right] }, Type::BOOLEAN, span),
        }
    }

    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        let types = [self.ty(left), self.ty(right)];
        let operands = match types.map(|ty| self.binder.unboxed(ty)) {
            _ if types.contains(&&Type::Unknown) => None,
            _ if is_equality && !types.iter().any(|ty| ty.is_primitive()) => Some(self.binder.object()),
            [Some(Primitive::Boolean), Some(Primitive::Boolean)] => Some(Type::BOOLEAN),
            [Some(left), Some(right)] => Some(Type::Primitive(left.promoted_with(right))),
            [Some(only), None] | [None, Some(only)] if is_equality => Some(Type::Primitive(only)),
            _ => None,
        };
        let Some(operands) = operands else { return self.unknown(vec![left, right], Type::BOOLEAN, span) };
        let compared = if operands.is_primitive() { operands.clone() } else { self.binder.string() };
        let order = match self.constant_as(left, &compared).zip(self.constant_as(right, &compared)) {
            Some((Constant::String(left), Constant::String(right))) => Some(Constant::Int((left != right).into())),
            Some((left, right)) => arithmetic::binary(three_way(comparison), &left, &right),
            None => None,
        };
        match order {
            Some(Constant::Int(order)) => self.boolean(comparison.holds(order.cmp(&0)), span),
            _ => self.add(ExprKind::Compare { comparison, operands, left, right }, Type::BOOLEAN, span),
        }
    }

    /// The type that an operator computes in.
    fn operation_type(&self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Type> {
        let binder = self.binder;
        let types = [self.ty(left), self.ty(right)];
        if op == BinaryOp::Add && types.iter().any(|ty| binder.upper_bound(ty) == binder.string()) {
            return Some(binder.string());
        }
        let (left, right) = (binder.unboxed(types[0])?, binder.unboxed(types[1])?);
        let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let are_integral = left.is_integral() && right.is_integral();
        let primitive = match op {
            _ if is_bitwise && (left, right) == (Primitive::Boolean, Primitive::Boolean) => Some(left),
            _ if is_bitwise => are_integral.then(|| left.promoted_with(right)),
            BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr => are_integral.then(|| left.promoted_with(Primitive::Int)),
            _ => (left.is_numeric() && right.is_numeric()).then(|| left.promoted_with(right)),
        };
        primitive.map(Type::Primitive)
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        match self.operation_type(op, left, right) {
            None => self.unknown(vec![left, right], Type::Unknown, span),
            Some(ty @ Type::Primitive(_)) => {
                let operands = self.constant_as(left, &ty).zip(self.constant_as(right, right_type(op, &ty)));
                let folded = operands.and_then(|(left, right)| arithmetic::binary(op, &left, &right));
                self.add(folded.map_or(ExprKind::Binary { op, left, right }, ExprKind::Constant), ty, span)
            }
            Some(string) => self.concatenation(left, right, string, span),
        }
    }

    /// Grows `left` in place where it can, so that a long chain stays small.
    fn concatenation(&mut self, left: ExprId, right: ExprId, string: Type, span: Span) -> ExprId {
        let text = |id: ExprId| {
            let value = self.constant(id).filter(|value| **value != Constant::Null)?;
            let is_known = arithmetic::has_known_text(value, self.binder.options.java);
            is_known.then(|| arithmetic::to_text(value, self.ty(id).letter()))
        };
        let folded = text(right).and_then(|right| Some([text(left)?, right].concat()));
        let folded = folded.filter(|text| text.len() <= MAX_CONSTANT_STRING);
        if folded.as_deref().is_some_and(|text| !self.binder.grant(&STRING_BYTES, self.class, span, size_of_val(text)))
        {
            // Like a name that did not bind, this keeps the field from counting as certainly no constant.
            self.findings.notes.unresolved.push(span);
            return self.unknown(Vec::new(), string, span);
        }
        let expr = &mut self.exprs[left];
        match (folded, &mut expr.kind) {
            (Some(text), kind) => *kind = ExprKind::Constant(Constant::String(text.into())),
            (None, ExprKind::Concat(pieces)) => pieces.push(right),
            (None, _) => return self.add(ExprKind::Concat(vec![left, right]), string, span),
        }
        (expr.ty, expr.span) = (string, span);
        left
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<ast::BinaryOp>,
        target: &'a ast::Expr,
        value: &'a ast::Expr,
        span: Span,
    ) -> ExprId {
        if let Some(Operator::Arithmetic(op)) = op.map(classify) {
            let target = self.assignment_target(target, Purpose::Read, span);
            let value = self.standalone(value);
            return self.update(op, target, value, false, span);
        }
        let target = self.assignment_target(target, Purpose::Write, span);
        let ty = self.ty(target).clone();
        let value = self.assigned(value, &ty);
        self.add(ExprKind::Assign { target, value }, ty, span)
    }

    fn assignment_target(&mut self, target: &'a ast::Expr, purpose: Purpose, assignment: Span) -> ExprId {
        let is_statement = assignment == self.statement && self.frame.yielded.is_empty();
        let target = self.named_variable(without_parentheses(target), purpose);
        if let (ExprKind::Local(local), false) = (&self.exprs[target].kind, is_statement) {
            self.findings.unstable.insert(local.clone());
        }
        target
    }

    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        value: ExprId,
        gives_old_value: bool,
        span: Span,
    ) -> ExprId {
        let operation = self.operation_type(op, target, value).unwrap_or(Type::Unknown);
        self.add(ExprKind::Update { op, operation, target, value, gives_old_value }, self.ty(target).clone(), span)
    }
}
