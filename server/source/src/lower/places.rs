//! Reading and assigning variables.

use model::ir::{BinaryOp, MemberRef, Op, Reg};
use model::{Flags, Span};

use super::conversions::Value;
use super::{Frame, Lowerer};
use crate::symbols::{ClassId, FieldId};
use crate::tree::{Expr, ExprId, ExprKind, right_type};
use crate::types::Type;

/// A variable whose object and index are evaluated.
pub(super) enum Place {
    Register(Reg),
    Static(MemberRef),
    Field(Reg, MemberRef),
    Element { array: Reg, index: Reg },
    Unknown(Reg),
}

impl Frame<'_> {
    pub(super) fn field_ref(&self, field: FieldId, qualifier: ClassId) -> MemberRef {
        let binder = self.binder;
        MemberRef {
            class: binder.symbol(qualifier).name,
            name: binder.field(field).name,
            descriptor: binder.field_descriptor(field),
        }
    }

    pub(super) fn load(&mut self, mark: Reg, place: &Place, span: Span) -> Reg {
        self.code.produce(mark, span, |to| match *place {
            Place::Register(from) | Place::Unknown(from) => Op::Move { to, from },
            Place::Static(field) => Op::GetStatic { to, field },
            Place::Field(object, field) => Op::GetField { to, object, field },
            Place::Element { array, index } => Op::ArrayLoad { to, array, index },
        })
    }
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    pub(super) fn place(&mut self, id: ExprId) -> Place {
        let expr = &self.tree.exprs[id];
        match expr.kind {
            ExprKind::Local(ref local) => Place::Register(self.variable(local, expr.span)),
            ExprKind::Field { receiver, field, qualifier } => {
                let object = receiver.map(|receiver| self.value_as(receiver, &Type::raw(qualifier)));
                let reference = self.field_ref(field, qualifier);
                match object.filter(|_| !self.binder.field(field).flags.contains(Flags::STATIC)) {
                    Some(object) => Place::Field(object, reference),
                    None => Place::Static(reference),
                }
            }
            ExprKind::Index { array, index } => {
                Place::Element { array: self.typed_value(array), index: self.value_as(index, &Type::INT) }
            }
            _ => Place::Unknown(self.value(id)),
        }
    }

    pub(super) fn assignment(&mut self, id: ExprId, is_used: bool) -> Reg {
        let kind = &self.tree.exprs[id].kind;
        let (ExprKind::Assign { target, value } | ExprKind::Update { target, value, .. }) = *kind else {
            return self.value(id);
        };
        let Expr { ty, span, .. } = &self.tree.exprs[target];
        let place = self.place(target);
        let mark = self.code.top;
        let (stored, result) = match kind {
            ExprKind::Update { op, operation, gives_old_value, .. } => {
                let keeps_old = is_used && *gives_old_value;
                let old = match place {
                    Place::Register(variable) if !keeps_old && !self.is_unstable(target) => variable,
                    _ => self.load(mark, &place, *span),
                };
                let start = if keeps_old { self.code.top } else { mark };
                let new = self.updated(start, self.held(target, old), *op, operation, value);
                (new, if keeps_old { old } else { new })
            }
            _ => {
                // A reference is checked only against what the JVM knows of the variable.
                let is_reference = !self.tree.exprs[value].ty.is_primitive();
                let new = self.value_as(value, if is_reference { self.held(target, mark).declared } else { ty });
                (new, new)
            }
        };
        let store = match place {
            Place::Register(to) if !is_used && stored >= mark => {
                self.code.give(to, stored, *span);
                return to;
            }
            Place::Register(to) => Op::Move { to, from: stored },
            Place::Static(field) => Op::PutStatic { field, value: stored },
            Place::Field(object, field) => Op::PutField { object, field, value: stored },
            Place::Element { array, index } => Op::ArrayStore { array, index, value: stored },
            Place::Unknown(target) => Op::Unknown { to: None, uses: [target, stored].into() },
        };
        self.code.emit(store, *span);
        result
    }

    /// The new value of a compound assignment, in `mark`.
    fn updated(&mut self, mark: Reg, old: Value, op: BinaryOp, operation: &Type, value: ExprId) -> Reg {
        let (ty, span) = (old.ty, old.span);
        match operation {
            Type::Primitive(_) => {
                let left = self.convert(mark, old, operation);
                let right = self.value_as(value, right_type(op, operation));
                let result = self.code.produce(mark, span, |to| Op::Binary { to, op, left, right });
                self.convert(mark, Value::new(result, operation, span), ty)
            }
            Type::Unknown => {
                let uses = vec![old.register, self.value(value)];
                self.unknown(mark, uses, span)
            }
            _ => {
                let first = self.piece(mark, old);
                self.concatenation(mark, vec![first], &[value], span)
            }
        }
    }
}
