//! Calls of methods and constructors.

use model::ir::{self, InvokeKind, MemberRef, Op, Reg};
use model::{Constant, Flags, Span};

use super::{Frame, Lowerer, Slot};
use crate::symbols::MethodId;
use crate::tree::{Arguments, Call, Construction, ExprId, ExprKind};
use crate::types::Type;

/// The first javac whose inner classes reject a null enclosing instance.
const OUTER_CHECK_SINCE: u16 = 25;

impl Frame<'_> {
    pub(super) fn method_call(&self, method: MethodId, qualifier: &Type, is_special: bool) -> ir::Call {
        let binder = self.binder;
        let symbol = binder.method(method);
        let on_interface = qualifier.class().is_some_and(|class| binder.is_interface(class));
        let kind = match (symbol.is_static(), is_special, on_interface) {
            (true, ..) => InvokeKind::Static,
            (_, true, _) => InvokeKind::Special,
            (.., true) => InvokeKind::Interface,
            _ => InvokeKind::Virtual,
        };
        let class = qualifier.class().map_or_else(|| binder.descriptor(qualifier), |class| binder.symbol(class).name);
        ir::Call {
            kind,
            method: MemberRef { class, name: symbol.name, descriptor: binder.method_descriptor(method) },
            on_interface,
        }
    }

    pub(super) fn constructor_call(&self, constructor: MethodId) -> ir::Call {
        self.method_call(constructor, &Type::raw(constructor.class), true)
    }

    /// Stores the enclosing instance and the captured variables, which precedes the superclass's constructor.
    fn store_surroundings(&mut self, object: Reg, span: Span) {
        let (binder, class) = (self.binder, self.class);
        if let Some((field, value)) = binder.outer_field(class).zip(self.slot(Slot::Outer)) {
            if binder.options.java >= OUTER_CHECK_SINCE {
                self.check_not_null(value, span);
            }
            self.code.emit(Op::PutField { object, field, value }, span);
        }
        for (variable, field) in binder.capture_fields(class) {
            let value = self.variable(variable, span);
            self.code.emit(Op::PutField { object, field, value }, span);
        }
    }
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    pub(super) fn call(&mut self, call: &Call, ty: &Type, span: Span) -> Reg {
        let (binder, mark) = (self.binder, self.code.top);
        let mut target = self.method_call(call.method, &call.qualifier, call.is_super);
        if binder.is_signature_polymorphic(call.method) {
            target.method.descriptor = binder.descriptor_of(&call.arguments.parameters, ty);
        }
        let mut arguments = Vec::with_capacity(call.arguments.parameters.len() + 1);
        match call.receiver {
            Some(receiver) if target.kind == InvokeKind::Static => self.effect(receiver),
            Some(receiver) => arguments.push(self.value_as(receiver, &call.qualifier)),
            None => {}
        }
        self.arguments(&call.arguments, &mut arguments, span);
        self.invoke(mark, target, arguments, span)
    }

    fn arguments(&mut self, arguments: &Arguments, registers: &mut Vec<Reg>, span: Span) {
        let Arguments { values, parameters, is_spread } = arguments;
        let fixed = parameters.len().saturating_sub(usize::from(*is_spread));
        registers.extend(values.iter().zip(&parameters[..fixed]).map(|(&value, ty)| self.value_as(value, ty)));
        if let Some(array) = parameters.get(fixed) {
            registers.push(self.array(&self.binder.erasure(array), &values[fixed..], span));
        }
    }

    pub(super) fn creation(&mut self, new: &Construction, span: Span) -> Reg {
        let class = self.binder.symbol(new.constructor.class).name;
        let mark = self.code.top;
        let object = self.code.produce(mark, span, |to| Op::New { to, class });
        let mut leading = vec![object];
        if let Some((name, ordinal)) = new.constant {
            leading.extend([Constant::string(&name), Constant::Int(ordinal)].map(|value| self.constant(value, span)));
        }
        self.construct(new, leading, span);
        object
    }

    fn construct(&mut self, new: &Construction, mut arguments: Vec<Reg>, span: Span) {
        let binder = self.binder;
        arguments.extend(new.outer.map(|outer| self.typed_value(outer)));
        self.arguments(&new.arguments, &mut arguments, span);
        arguments.extend(binder.captures(new.constructor.class).iter().map(|variable| self.variable(variable, span)));
        let call = self.constructor_call(new.constructor);
        // Only code that does not compile passes another number, as by creating an enum.
        if model::descriptor::parameters(&call.method.descriptor).count() + 1 == arguments.len() {
            self.invoke_for_effect(call, arguments, span);
        } else {
            self.code.emit(Op::Unknown { to: None, uses: arguments.into() }, span);
        }
    }

    /// `this(...)` or `super(...)`.
    pub(super) fn chain_constructor(&mut self, call: ExprId, is_super: bool) {
        let (binder, class, expr) = (self.binder, self.class, &self.tree.exprs[call]);
        let Some(this) = self.slot(Slot::This).filter(|_| self.is_constructing) else { return self.effect(call) };
        let mark = self.code.top;
        if is_super {
            self.store_surroundings(this, expr.span);
        }
        match &expr.kind {
            // An enum's constructors pass on the name and the ordinal, which follow `this`.
            ExprKind::New(new) if binder.symbol(class).flags.contains(Flags::ENUM) => {
                self.construct(new, vec![this, 1, 2], expr.span)
            }
            ExprKind::New(new) => self.construct(new, vec![this], expr.span),
            _ => {
                let uses = [this, self.value(call)].into();
                self.code.emit(Op::Unknown { to: None, uses }, expr.span);
            }
        }
        self.code.top = mark;
        self.is_constructing = false;
        if is_super {
            self.run_initializers(false);
        }
    }
}
