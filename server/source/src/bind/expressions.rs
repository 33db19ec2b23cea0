//! Expressions other than names, operators, calls and functions.

use model::{Constant, Span};
use syntax::ast::{self, Literal};

use super::BodyBinder;
use super::names::Purpose;
use super::poly::Open;
use crate::symbols::Known;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Primitive, PrimitiveExt, Type};

impl<'a> BodyBinder<'a> {
    /// Binds an expression that has no target type.
    pub(super) fn standalone(&mut self, expr: &'a ast::Expr) -> ExprId {
        let id = self.expression(expr);
        self.close(id, None);
        id
    }

    /// Binds an expression in an assignment context.
    pub(super) fn assigned(&mut self, expr: &'a ast::Expr, target: &Type) -> ExprId {
        if let ast::ExprKind::ArrayInitializer(elements) = &expr.kind {
            return self.array(elements, target, expr.span);
        }
        let id = self.expression(expr);
        self.close(id, Some(target));
        id
    }

    /// Binds an expression whose value is dropped.
    pub(super) fn effect(&mut self, expr: &'a ast::Expr) -> ExprId {
        self.statement = expr.span;
        let id = self.standalone(expr);
        self.set_polymorphic_result(id, &Type::VOID);
        id
    }

    /// Binds an expression and may leave it open.
    pub(super) fn expression(&mut self, expr: &'a ast::Expr) -> ExprId {
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Literal(literal) => self.literal(literal, span),
            ast::ExprKind::Name(_) | ast::ExprKind::Select { .. } => self.named_variable(expr, Purpose::Read),
            ast::ExprKind::This(None) => self.this(self.class, span),
            ast::ExprKind::This(Some(ty)) => match self.resolve_type(ty).class() {
                Some(class) => self.this(class, span),
                None => self.unresolved(Vec::new(), span),
            },
            ast::ExprKind::ClassLiteral(ty) => {
                let ty = self.resolve_type(ty);
                let class = self.binder.known(Known::Class);
                let literal_type = self.binder.parameterized(class, vec![self.binder.boxed(&ty)]);
                self.add(ExprKind::ClassLiteral(ty), literal_type, span)
            }
            ast::ExprKind::Parenthesized(inner) => self.expression(inner),
            ast::ExprKind::Index { array, index } => {
                let (array, index) = (self.standalone(array), self.assigned(index, &Type::INT));
                match self.binder.upper_bound(self.ty(array)).element() {
                    Some(element) => self.add(ExprKind::Index { array, index }, element.clone(), span),
                    None => self.unknown(vec![array, index], Type::Unknown, span),
                }
            }
            ast::ExprKind::Call(call) => self.call(call),
            ast::ExprKind::New(new) => self.creation(new, span),
            ast::ExprKind::NewArray(new) => {
                let ty = self.resolve_type(&new.ty);
                if let Some(elements) = &new.elements {
                    return self.array(elements, &ty, span);
                }
                let lengths = new.lengths.iter().map(|length| self.assigned(length, &Type::INT)).collect();
                self.add(ExprKind::NewArray { lengths }, ty, span)
            }
            ast::ExprKind::ArrayInitializer(elements) => self.array(elements, &Type::Unknown, span),
            ast::ExprKind::Unary { op, operand } => self.unary(*op, operand, span),
            ast::ExprKind::Binary { first, rest } => self.chain(first, rest),
            ast::ExprKind::Assign { op, target, value } => self.assignment(*op, target, value, span),
            ast::ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise, span)
            }
            ast::ExprKind::Cast { types, operand } => self.cast(types, operand, span),
            ast::ExprKind::InstanceOf { operand, ty } => {
                let operand = self.standalone(operand);
                let ty = self.resolve_type(ty);
                let pattern = Box::new(self.type_test(ty, &self.ty(operand).clone(), span));
                self.add(ExprKind::Matches { operand, pattern }, Type::BOOLEAN, span)
            }
            ast::ExprKind::Matches { operand, pattern } => {
                let operand = self.standalone(operand);
                let mut pattern = Box::new(self.pattern(pattern, &self.ty(operand).clone()));
                pattern.span = span;
                self.add(ExprKind::Matches { operand, pattern }, Type::BOOLEAN, span)
            }
            ast::ExprKind::Lambda(lambda) => self.lambda(lambda, span),
            ast::ExprKind::MethodReference(reference) => self.reference(reference, span),
            ast::ExprKind::Switch(switch) => {
                self.frame.yielded.push(Vec::new());
                let mut switch = Box::new(self.switch(switch, span));
                switch.is_exhaustive = true;
                let values = self.frame.yielded.pop().unwrap_or_default();
                self.add_open(ExprKind::Switch(switch), Type::Unknown, span, Open::Branches(values))
            }
            ast::ExprKind::Super(_) | ast::ExprKind::Type(_) | ast::ExprKind::Error => {
                self.unknown(Vec::new(), Type::Unknown, span)
            }
        }
    }

    fn literal(&mut self, literal: &Literal, span: Span) -> ExprId {
        let (value, ty) = match literal {
            Literal::Boolean(truth) => (Constant::Int((*truth).into()), Type::BOOLEAN),
            Literal::Char(unit) => (Constant::Int((*unit).into()), Type::Primitive(Primitive::Char)),
            Literal::Constant(value) => (
                value.clone(),
                match value {
                    Constant::Null => Type::Null,
                    Constant::Int(_) => Type::INT,
                    Constant::Long(_) => Type::Primitive(Primitive::Long),
                    Constant::Float(_) => Type::Primitive(Primitive::Float),
                    Constant::Double(_) => Type::Primitive(Primitive::Double),
                    Constant::String(_) => self.binder.string(),
                },
            ),
        };
        self.add(ExprKind::Constant(value), ty, span)
    }

    fn array(&mut self, elements: &'a [ast::Expr], ty: &Type, span: Span) -> ExprId {
        let element_type = ty.element().unwrap_or(&Type::Unknown);
        let elements = elements.iter().map(|element| self.assigned(element, element_type)).collect();
        self.add(ExprKind::Array { elements }, ty.clone(), span)
    }

    fn cast(&mut self, types: &[ast::Type], operand: &'a ast::Expr, span: Span) -> ExprId {
        let ty = Type::intersection(self.resolve_types(types));
        let operand = self.expression(operand);
        let is_function = self.is_function(operand);
        self.close(operand, is_function.then_some(&ty));
        self.set_polymorphic_result(operand, &ty);
        self.converted(operand, ty, span)
    }

    pub(super) fn converted(&mut self, operand: ExprId, ty: Type, span: Span) -> ExprId {
        let kind = self.constant_as(operand, &ty).map_or(ExprKind::Cast(operand), ExprKind::Constant);
        self.add(kind, ty, span)
    }

    /// The value of a constant expression, converted to a primitive type or to `String`.
    pub(super) fn constant_as(&self, id: ExprId, ty: &Type) -> Option<Constant> {
        match (self.constant(id)?, self.ty(id), ty) {
            (value, Type::Primitive(from), Type::Primitive(to)) => from.convert(value, *to),
            (value @ Constant::String(_), from, _) if from == ty => Some(value.clone()),
            _ => None,
        }
    }

    fn conditional(
        &mut self,
        test: &'a ast::Expr,
        then: &'a ast::Expr,
        otherwise: &'a ast::Expr,
        span: Span,
    ) -> ExprId {
        let condition = self.condition(test);
        let then = self.assuming(condition, true, |it| it.expression(then));
        let otherwise = self.assuming(condition, false, |it| it.expression(otherwise));
        let kind = ExprKind::Conditional { condition, then, otherwise };
        let is_simple = |&id: &ExprId| {
            let is_boxed = !self.open.contains_key(&id) && self.binder.unboxed(self.ty(id)).is_some();
            is_boxed || self.constant(id).is_some()
        };
        let branches = [then, otherwise];
        let mixes_kinds = || branches.iter().filter(|&&id| *self.ty(id) == self.binder.string()).count() == 1;
        if !branches.iter().all(is_simple) || mixes_kinds() {
            return self.add_open(kind, Type::Unknown, span, Open::Branches(branches.into()));
        }
        let ty = self.common_type(&branches);
        let folded = match (self.constant(condition), self.constant_as(then, &ty), self.constant_as(otherwise, &ty)) {
            (Some(Constant::Int(truth)), Some(then), Some(otherwise)) => {
                Some(if *truth != 0 { then } else { otherwise })
            }
            _ => None,
        };
        self.add(folded.map_or(kind, ExprKind::Constant), ty, span)
    }

    pub(super) fn condition(&mut self, expr: &'a ast::Expr) -> ExprId {
        self.assigned(expr, &Type::BOOLEAN)
    }

    /// The type of a standalone conditional or switch expression (JLS 15.25 and 15.28.1).
    pub(super) fn common_type(&self, values: &[ExprId]) -> Type {
        let Some(first) = values.first().map(|&first| self.ty(first)) else { return Type::Unknown };
        if values.iter().all(|&value| self.ty(value) == first) {
            return first.clone();
        }
        let primitives: Option<Vec<_>> = values.iter().map(|&value| self.binder.unboxed(self.ty(value))).collect();
        let holds = |candidate: Primitive, value: ExprId, primitive: Primitive| {
            let fits = |constant| Primitive::Int.convert(constant, candidate).as_ref() == Some(constant);
            let is_small_constant = primitive == Primitive::Int && self.constant(value).is_some_and(fits);
            primitive.widens_to(candidate) || is_small_constant
        };
        let common = primitives.and_then(|primitives| {
            let holds_all =
                |&candidate: &Primitive| values.iter().zip(&primitives).all(|(id, it)| holds(candidate, *id, *it));
            let narrowest = primitives.iter().copied().filter(holds_all).min_by_key(|&candidate| candidate as u8);
            narrowest.or(Some(Primitive::Int).filter(holds_all))
        });
        common.map(Type::Primitive).unwrap_or_else(|| {
            let boxed: Vec<Type> = values.iter().map(|&value| self.binder.boxed(self.ty(value))).collect();
            self.binder.least_upper_bound(&boxed)
        })
    }
}
