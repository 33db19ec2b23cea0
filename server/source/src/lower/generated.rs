//! The code that javac writes for enums, records, bridges, assertions and switch tables.

use model::ir::{BinaryOp, Body, InvokeKind, MemberRef, Op, RecordMethod, Reg};
use model::{Constant, Name, Span, name};

use super::conversions::Value;
use super::{Frame, body, class_call, runtime};
use crate::Binder;
use crate::summary::{Bridge, Helper};
use crate::symbols::{ClassId, FieldId};
use crate::tree::TableSwitch;
use crate::types::Type;

/// An enum's `$values()`.
pub(crate) fn enum_values(binder: &Binder, class: ClassId, span: Span) -> Option<Body> {
    body(binder, class, |frame| {
        let array = frame.new_array(binder.values_field(class).descriptor, binder.enum_constants(class).count(), span);
        for (ordinal, constant) in binder.enum_constants(class).enumerate() {
            let value = frame.get_static(frame.field_ref(constant, class), span);
            frame.store_element(array, ordinal, value, span);
        }
        frame.return_value(array, span);
        Some(())
    })
}

pub(crate) fn bridge(binder: &Binder, class: ClassId, bridge: Bridge, span: Span) -> Option<Body> {
    body(binder, class, |frame| {
        let (taken, passed) = (binder.signature(bridge.overridden), binder.signature(bridge.implementation));
        let mut arguments = vec![frame.code.register()];
        for (taken, passed) in taken.parameters.iter().zip(&passed.parameters) {
            let register = frame.code.register();
            frame.cast(&Value::new(register, taken, span), passed);
            arguments.push(register);
        }
        let is_inherited = bridge.implementation.class != class;
        let qualifier = if is_inherited { binder.superclass(class)? } else { class };
        let call = frame.method_call(bridge.implementation, &Type::raw(qualifier), is_inherited);
        let result = frame.invoke(frame.code.top, call, arguments, span);
        frame.code.emit(Op::Return { value: (passed.result != Type::VOID).then_some(result) }, span);
        Some(())
    })
}

/// The static initializer of a synthetic class inside the top-level class `host`.
pub(crate) fn helper_initializer(binder: &Binder, host: ClassId, helper: &Helper) -> Option<Body> {
    body(binder, host, |frame| {
        for table in &helper.tables {
            frame.fill_table(table);
        }
        if let Some(flag) = helper.assertion_field() {
            frame.store_assertion_status(flag, helper.span);
        }
        frame.end(&Type::VOID, helper.span);
        Some(())
    })
}

impl Frame<'_> {
    fn return_value(&mut self, value: Reg, span: Span) {
        self.code.emit(Op::Return { value: Some(value) }, span);
    }

    fn enum_method(&self, class: ClassId, name: Name) -> model::ir::Call {
        let descriptor = self.binder.descriptor_of([], &Type::array(Type::raw(class)));
        class_call(InvokeKind::Static, self.binder.symbol(class).name, name, descriptor)
    }

    pub(super) fn store_values(&mut self, span: Span) {
        let value = self.invoke(self.code.top, self.enum_method(self.class, name!("$values")), Vec::new(), span);
        self.code.emit(Op::PutStatic { field: self.binder.values_field(self.class), value }, span);
        self.code.top = value;
    }

    pub(super) fn clone_values(&mut self, span: Span) {
        let field = self.binder.values_field(self.class);
        let values = self.get_static(field, span);
        let clone = class_call(InvokeKind::Virtual, field.descriptor, name!("clone"), name!("()Ljava/lang/Object;"));
        let value = self.invoke(values, clone, vec![values], span);
        self.code.emit(Op::Cast { value, class: field.descriptor }, span);
        self.return_value(value, span);
    }

    pub(super) fn value_of(&mut self, span: Span) {
        let name = self.code.register();
        let class = self.class_literal(&Type::raw(self.class), span);
        let find =
            runtime!(Static, "java/lang/Enum", "valueOf", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Enum;");
        let value = self.invoke(class, find, vec![class, name], span);
        self.code.emit(Op::Cast { value, class: self.binder.symbol(self.class).name }, span);
        self.return_value(value, span);
    }

    pub(super) fn accessor(&mut self, field: FieldId, span: Span) {
        let field = self.field_ref(field, self.class);
        let value = self.code.produce(self.code.top, span, |to| Op::GetField { to, object: 0, field });
        self.return_value(value, span);
    }

    pub(super) fn record_method(&mut self, method: RecordMethod, parameters: usize, span: Span) {
        let arguments: Box<[Reg]> = [0].into_iter().chain((0..parameters).map(|_| self.code.register())).collect();
        let value = self.code.produce(self.code.top, span, |to| Op::RecordMethod { to, method, arguments });
        self.return_value(value, span);
    }

    pub(super) fn store_assertion_status(&mut self, field: MemberRef, span: Span) {
        let host = self.class_literal(&Type::raw(self.binder.outermost(self.class)), span);
        let left =
            self.invoke(host, runtime!(Virtual, "java/lang/Class", "desiredAssertionStatus", "()Z"), vec![host], span);
        let right = self.constant(Constant::Int(1), span);
        let value = self.code.produce(host, span, |to| Op::Binary { to, op: BinaryOp::Xor, left, right });
        self.code.emit(Op::PutStatic { field, value }, span);
        self.code.top = host;
    }

    fn fill_table(&mut self, &TableSwitch { class, ref constants, span, .. }: &TableSwitch) {
        let field = self.binder.switch_table(self.class, class);
        let values = self.invoke(self.code.top, self.enum_method(class, name!("values")), Vec::new(), span);
        let length = self.code.produce(values, span, |to| Op::ArrayLength { to, array: values });
        let array = self.code.produce(length, span, |to| Op::NewArray {
            to,
            class: field.descriptor,
            lengths: [length].into(),
        });
        self.code.emit(Op::PutStatic { field, value: array }, span);
        self.code.top = array;
        for &constant in constants {
            let (start, next) = (self.code.pc(), self.code.label());
            let array = self.get_static(field, span);
            let object = self.get_static(self.field_ref(constant, class), span);
            let index = self.ordinal(object, class, object, span);
            let value = self.constant(Constant::Int(constant.switch_key()), span);
            self.code.emit(Op::ArrayStore { array, index, value }, span);
            let range = (start, self.code.pc());
            self.code.goto(next, span);
            self.code.handle(&[range], Some(name!("java/lang/NoSuchFieldError")), object, span);
            self.code.place(next);
            self.code.top = array;
        }
    }
}
