//! Primitive conversions, boxing, and the casts that erasure needs (JLS 5).

use model::ir::{InvokeKind, Op, Reg};
use model::{Name, Span, name};

use super::{Frame, Lowerer, class_call};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Primitive, PrimitiveExt, Type};

/// A value in a register.
pub(super) struct Value<'t> {
    pub register: Reg,
    pub ty: &'t Type,
    /// The type that its member was declared with, whose erasure is all that the JVM knows.
    pub declared: &'t Type,
    pub span: Span,
}

impl<'t> Value<'t> {
    pub fn new(register: Reg, ty: &'t Type, span: Span) -> Value<'t> {
        Value { register, ty, declared: ty, span }
    }
}

impl Frame<'_> {
    /// An implicit conversion. A new value goes to `mark`.
    pub(super) fn convert(&mut self, mark: Reg, value: Value, target: &Type) -> Reg {
        let binder = self.binder;
        match (value.ty, target) {
            (Type::Unknown, _) | (_, Type::Unknown) => value.register,
            (&Type::VOID, _) | (_, &Type::VOID) => self.unknown(mark, Vec::new(), value.span),
            (Type::Primitive(from), Type::Primitive(to)) => {
                self.convert_primitive(mark, value.register, *from, *to, value.span)
            }
            (Type::Primitive(from), _) => {
                let narrowed = binder.unboxed(target).unwrap_or(*from);
                let register = self.convert_primitive(mark, value.register, *from, narrowed, value.span);
                let boxed = Type::raw(binder.box_class(narrowed));
                let descriptor = binder.descriptor_of([&Type::Primitive(narrowed)], &boxed);
                let call = class_call(InvokeKind::Static, Name::new(narrowed.box_name()), name!("valueOf"), descriptor);
                self.invoke(mark, call, vec![register], value.span)
            }
            (_, Type::Primitive(to)) => {
                let from = binder.unboxed(value.ty).unwrap_or(*to);
                self.cast(&value, &Type::raw(binder.box_class(from)));
                let (class, name) = (Name::new(from.box_name()), Name::new(&format!("{}Value", from.keyword())));
                let call =
                    class_call(InvokeKind::Virtual, class, name, binder.descriptor_of([], &Type::Primitive(from)));
                let register = self.invoke(mark, call, vec![value.register], value.span);
                self.convert_primitive(mark, register, from, *to, value.span)
            }
            _ => {
                // A cast that the static type does not promise would turn a wrong guess into an exception.
                let target = binder.erasure(target);
                let is_promised = || match target.class() {
                    Some(class) => binder.as_super(value.ty, class).is_some(),
                    None => binder.is_erased_subtype(&binder.erasure(value.ty), &target),
                };
                if !binder.is_erased_subtype(&binder.erasure(value.declared), &target) && is_promised() {
                    self.cast(&value, &target);
                }
                value.register
            }
        }
    }

    /// Checks a reference, unless the JVM knows its type already.
    pub(super) fn cast(&mut self, value: &Value, target: &Type) {
        let binder = self.binder;
        if !binder.is_erased_subtype(&binder.erasure(value.declared), &binder.erasure(target))
            && let Some(class) = binder.runtime_name(target)
        {
            self.code.emit(Op::Cast { value: value.register, class }, value.span);
        }
    }

    fn convert_primitive(&mut self, mark: Reg, mut value: Reg, from: Primitive, to: Primitive, span: Span) -> Reg {
        let Some(steps) = from.conversion(to) else { return self.unknown(mark, Vec::new(), span) };
        for op in steps.into_iter().flatten() {
            value = self.code.produce(mark, span, |to| Op::Unary { to, op, value });
        }
        value
    }
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    /// Describes the register that holds the value of an expression.
    pub(super) fn held(&self, id: ExprId, register: Reg) -> Value<'t> {
        let (binder, expr) = (self.binder, &self.tree.exprs[id]);
        let declared = match &expr.kind {
            ExprKind::Call(call) if !binder.is_signature_polymorphic(call.method) => {
                &binder.signature(call.method).result
            }
            ExprKind::Field { field, .. } => binder.field_type(*field),
            _ => &expr.ty,
        };
        Value { register, ty: &expr.ty, declared, span: expr.span }
    }

    pub(super) fn value_as(&mut self, id: ExprId, target: &Type) -> Reg {
        if let Some(constant) = self.constant_as(id, target) {
            return self.frame.constant(constant, self.tree.exprs[id].span);
        }
        let mark = self.code.top;
        let register = self.value(id);
        let value = self.held(id, register);
        self.convert(mark, value, target)
    }

    /// The value of a constant expression, if it converts to `target` without boxing.
    pub(super) fn constant_as(&self, id: ExprId, target: &Type) -> Option<model::Constant> {
        let expr = &self.tree.exprs[id];
        match (&expr.kind, expr.ty.primitive(), target.primitive()) {
            (ExprKind::Constant(value), Some(from), Some(to)) => from.convert(value, to),
            (ExprKind::Constant(value), None, None) => Some(value.clone()),
            _ => None,
        }
    }

    /// A value with the type of its own expression, as a receiver or an array needs.
    pub(super) fn typed_value(&mut self, id: ExprId) -> Reg {
        self.value_as(id, &self.tree.exprs[id].ty)
    }

    pub(super) fn explicit_cast(&mut self, operand: ExprId, target: &Type, span: Span) -> Reg {
        let mark = self.code.top;
        let register = self.value(operand);
        let value = Value { span, ..self.held(operand, register) };
        if value.ty.is_primitive() || target.is_primitive() {
            return self.convert(mark, value, target);
        }
        if target.components().iter().any(|part| self.binder.runtime_name(part).is_none()) {
            return self.unknown(mark, vec![register], span);
        }
        for part in target.components().iter().rev() {
            self.cast(&value, part);
        }
        register
    }
}
