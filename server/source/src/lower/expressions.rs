//! Expressions. Each leaves its value in the first free register, unless it is a variable that has its own.

use model::ir::{Comparison, MemberRef, Op, Piece, Reg, UnaryOp};
use model::{Constant, Name, Span, arithmetic, name};

use super::conversions::Value;
use super::emitter::Label;
use super::places::Place;
use super::{Frame, Lowerer, MAX_DEPTH, runtime};
use crate::Limit;
use crate::tree::{Expr, ExprId, ExprKind, right_type, three_way};
use crate::types::{Primitive, PrimitiveExt, Type};

impl Frame<'_> {
    pub(super) fn class_literal(&mut self, ty: &Type, span: Span) -> Reg {
        let mark = self.code.top;
        if let Some(primitive) = ty.primitive() {
            let class = Name::new(primitive.box_name());
            return self
                .get_static(MemberRef { class, name: name!("TYPE"), descriptor: name!("Ljava/lang/Class;") }, span);
        }
        match self.binder.runtime_name(ty) {
            Some(class) => self.code.produce(mark, span, |to| Op::ClassLiteral { to, class }),
            None => self.unknown(mark, Vec::new(), span),
        }
    }

    pub(super) fn new_array(&mut self, class: Name, count: usize, span: Span) -> Reg {
        let length = self.constant(Constant::Int(count as i32), span);
        self.code.produce(length, span, |to| Op::NewArray { to, class, lengths: [length].into() })
    }

    /// Frees the registers above `array`.
    pub(super) fn store_element(&mut self, array: Reg, index: usize, value: Reg, span: Span) {
        let index = self.constant(Constant::Int(index as i32), span);
        self.code.emit(Op::ArrayStore { array, index, value }, span);
        self.code.top = array + 1;
    }

    /// Jumps if a `boolean` is `when`; for a reference, if its being non-null is `when`.
    pub(super) fn jump_if(&mut self, left: Reg, when: bool, target: Label, span: Span) {
        let comparison = if when { Comparison::Ne } else { Comparison::Eq };
        self.code.emit(Op::If { comparison, left, right: None, target: target.0 }, span);
    }

    /// An object becomes a string before the next operand is evaluated.
    pub(super) fn piece(&mut self, mark: Reg, Value { mut register, ty, span, .. }: Value) -> Piece {
        let binder = self.binder;
        let is_immutable = binder.unboxed(ty).is_some() || binder.erasure(ty) == binder.string();
        if !is_immutable {
            let to_string = runtime!(Static, "java/lang/String", "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;");
            register = self.invoke(mark, to_string, vec![register], span);
        }
        Piece::Value { value: register, descriptor: ty.letter() }
    }
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    pub(super) fn value(&mut self, id: ExprId) -> Reg {
        let (mark, expr) = (self.code.top, &self.tree.exprs[id]);
        self.depth += 1;
        if self.depth == MAX_DEPTH {
            self.binder.note_limit(Limit::Operators, self.class, Some(expr.span));
        }
        let is_within_limits = self.depth < MAX_DEPTH && self.step();
        let register =
            if is_within_limits { self.compute(id, mark) } else { self.unknown(mark, Vec::new(), expr.span) };
        self.depth -= 1;
        if register < mark && !self.is_unstable(id) {
            self.code.top = mark;
            return register;
        }
        self.code.settle(mark, register, expr.span)
    }

    pub(super) fn is_unstable(&self, id: ExprId) -> bool {
        matches!(&self.tree.exprs[id].kind, ExprKind::Local(local) if self.tree.findings.unstable.contains(local))
    }

    fn values(&mut self, ids: &[ExprId]) -> Vec<Reg> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// Evaluates an expression and drops its value.
    pub(super) fn effect(&mut self, id: ExprId) {
        let mark = self.code.top;
        match self.tree.exprs[id].kind {
            ExprKind::Assign { .. } | ExprKind::Update { .. } => self.assignment(id, false),
            _ => self.value(id),
        };
        self.code.top = mark;
    }

    fn compute(&mut self, id: ExprId, mark: Reg) -> Reg {
        let Expr { kind, ty, span } = &self.tree.exprs[id];
        let span = *span;
        match kind {
            ExprKind::Unknown(operands) => {
                let uses = self.values(operands);
                self.unknown(mark, uses, span)
            }
            ExprKind::Constant(value) => self.constant(value.clone(), span),
            ExprKind::Local(local) => self.variable(local, span),
            ExprKind::This(class) => {
                self.instance(*class, span).unwrap_or_else(|| self.unknown(mark, Vec::new(), span))
            }
            ExprKind::Field { field, .. } => {
                let place = self.place(id);
                let Some(value) = self.binder.constant(*field) else { return self.load(mark, &place, span) };
                if let Place::Field(object, _) = place {
                    self.check_not_null(object, span);
                }
                self.code.produce(mark, span, |to| Op::Const { to, value: value.clone() })
            }
            ExprKind::Index { .. } => {
                let place = self.place(id);
                self.load(mark, &place, span)
            }
            ExprKind::Length(array) => {
                let array = self.typed_value(*array);
                self.code.produce(mark, span, |to| Op::ArrayLength { to, array })
            }
            ExprKind::ClassLiteral(ty) => self.class_literal(ty, span),
            ExprKind::Call(call) => self.call(call, ty, span),
            ExprKind::New(new) => self.creation(new, span),
            ExprKind::NewArray { lengths } => {
                let lengths: Vec<Reg> = lengths.iter().map(|&length| self.value_as(length, &Type::INT)).collect();
                match self.binder.runtime_name(ty) {
                    Some(class) => {
                        self.code.produce(mark, span, |to| Op::NewArray { to, class, lengths: lengths.into() })
                    }
                    None => self.unknown(mark, lengths, span),
                }
            }
            ExprKind::Array { elements } => self.array(ty, elements, span),
            ExprKind::NonNull(operand) => {
                let value = self.typed_value(*operand);
                self.check_not_null(value, span);
                value
            }
            ExprKind::Negate(operand) => {
                let value = self.value_as(*operand, ty);
                self.code.produce(mark, span, |to| Op::Unary { to, op: UnaryOp::Neg, value })
            }
            &ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.value_as(left, ty), self.value_as(right, right_type(op, ty)));
                self.code.produce(mark, span, |to| Op::Binary { to, op, left, right })
            }
            ExprKind::Matches { operand, pattern } if pattern.binding.is_none() && !pattern.ty.is_primitive() => {
                let value = self.value(*operand);
                self.instance_of(mark, value, &pattern.ty, span)
            }
            ExprKind::Not(_) | ExprKind::Compare { .. } | ExprKind::Logical { .. } | ExprKind::Matches { .. } => {
                self.choice(id, span, |it, truth| it.constant(Constant::Int(truth.into()), span))
            }
            &ExprKind::Conditional { condition, then, otherwise } => {
                self.choice(condition, span, |it, truth| it.value_as(if truth { then } else { otherwise }, ty))
            }
            ExprKind::Concat(operands) => self.concatenation(mark, Vec::new(), operands, span),
            ExprKind::Assign { .. } | ExprKind::Update { .. } => self.assignment(id, true),
            ExprKind::Cast(operand) => self.explicit_cast(*operand, ty, span),
            ExprKind::Closure(closure) => self.closure(closure, ty, span),
            ExprKind::Switch(switch) => {
                let result = self.code.register();
                self.switch(switch, Some((result, ty)));
                result
            }
        }
    }

    /// One of two values, by a condition.
    fn choice(&mut self, condition: ExprId, span: Span, value: impl Fn(&mut Self, bool) -> Reg) -> Reg {
        let (mark, otherwise, end) = (self.code.top, self.code.label(), self.code.label());
        self.branch(condition, false, otherwise);
        let then = value(self, true);
        self.code.settle(mark, then, span);
        self.code.goto(end, span);
        self.code.top = mark;
        self.code.place(otherwise);
        let other = value(self, false);
        self.code.settle(mark, other, span);
        self.code.place(end);
        mark
    }

    /// Jumps to `target` if the condition is `when`, and otherwise goes on.
    pub(super) fn branch(&mut self, id: ExprId, when: bool, target: Label) {
        let (mark, Expr { kind, span, .. }) = (self.code.top, &self.tree.exprs[id]);
        let span = *span;
        self.depth += 1;
        match kind {
            ExprKind::Constant(value) if (*value != Constant::Int(0)) == when => self.code.goto(target, span),
            ExprKind::Constant(_) => {}
            ExprKind::Not(operand) => self.branch(*operand, !when, target),
            ExprKind::Logical { stops_at, operands } if self.depth < MAX_DEPTH => {
                let end = self.code.label();
                for (index, &operand) in operands.iter().enumerate() {
                    let decides = *stops_at == when || index + 1 == operands.len();
                    if decides { self.branch(operand, when, target) } else { self.branch(operand, *stops_at, end) }
                }
                self.code.place(end);
            }
            ExprKind::Compare { comparison, operands, left, right } => {
                let (left, right) = self.comparison_operands(*comparison, operands, *left, *right, span);
                let comparison = if when { *comparison } else { comparison.negated() };
                self.code.emit(Op::If { comparison, left, right, target: target.0 }, span);
            }
            ExprKind::Matches { operand, pattern } => {
                let (value, fails) = (self.value(*operand), if when { self.code.label() } else { target });
                self.match_pattern(self.held(*operand, value), pattern, false, fails);
                if when {
                    self.code.goto(target, span);
                    self.code.place(fails);
                }
            }
            _ => {
                let truth = self.value_as(id, &Type::BOOLEAN);
                self.jump_if(truth, when, target, span);
            }
        }
        self.depth -= 1;
        self.code.top = mark;
    }

    fn comparison_operands(
        &mut self,
        comparison: Comparison,
        ty: &Type,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> (Reg, Option<Reg>) {
        let mark = self.code.top;
        if self.constant_as(left, ty) == Some(Constant::Null) {
            return (self.value_as(right, ty), None);
        }
        let left = self.value_as(left, ty);
        if matches!(self.constant_as(right, ty), Some(Constant::Null | Constant::Int(0))) {
            return (left, None);
        }
        let right = self.value_as(right, ty);
        if !matches!(ty.primitive(), Some(Primitive::Long | Primitive::Float | Primitive::Double)) {
            return (left, Some(right));
        }
        (self.code.produce(mark, span, |to| Op::Binary { to, op: three_way(comparison), left, right }), None)
    }

    pub(super) fn array(&mut self, ty: &Type, elements: &[ExprId], span: Span) -> Reg {
        let mark = self.code.top;
        let Some((class, element)) = self.binder.runtime_name(ty).zip(ty.element()) else {
            let uses = self.values(elements);
            return self.unknown(mark, uses, span);
        };
        let constants: Option<Box<[Constant]>> = elements.iter().map(|&id| self.constant_as(id, element)).collect();
        if let Some(elements) = constants {
            return self.code.produce(mark, span, |to| Op::ConstArray { to, class, elements });
        }
        let array = self.new_array(class, elements.len(), span);
        for (index, &id) in elements.iter().enumerate() {
            let value = self.value_as(id, element);
            self.frame.store_element(array, index, value, self.tree.exprs[id].span);
        }
        array
    }

    pub(super) fn concatenation(&mut self, mark: Reg, mut pieces: Vec<Piece>, operands: &[ExprId], span: Span) -> Reg {
        for &operand in operands {
            let (start, expr) = (self.code.top, &self.tree.exprs[operand]);
            pieces.push(match &expr.kind {
                ExprKind::Constant(Constant::String(text)) => Piece::Text(text.clone()),
                ExprKind::Constant(value) if arithmetic::has_known_text(value, self.binder.options.java) => {
                    Piece::Text(arithmetic::to_text(value, expr.ty.letter()).into())
                }
                _ => {
                    let is_string = expr.ty == self.binder.string();
                    let register = if is_string { self.typed_value(operand) } else { self.value(operand) };
                    self.piece(start, Value::new(register, &expr.ty, expr.span))
                }
            });
        }
        self.code.produce(mark, span, |to| Op::Concat { to, pieces: pieces.into() })
    }
}
