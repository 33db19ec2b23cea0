//! Lambdas and method references.

use model::ir::{self, ClosureTarget, Op, Reg};
use model::{Flags, Span, name};

use super::{Frame, Lowerer, Slot};
use crate::tree::{Closure, ExprKind, Function, Stmt};
use crate::types::Type;

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    pub(super) fn closure(&mut self, closure: &Closure, ty: &Type, span: Span) -> Reg {
        let (binder, mark) = (self.binder, self.code.top);
        let mut captures = Vec::new();
        if let Some((variable, value)) = &closure.receiver {
            let register = self.typed_value(*value);
            self.slots.insert(Slot::Variable(variable.clone()), register);
            captures.push(register);
        }
        let target = match self.direct_target(closure) {
            Some(call) => Some(ClosureTarget::Method(call)),
            None => self.lambda(&closure.function, &mut captures, span),
        };
        let Some(target) = target else { return self.unknown(mark, captures, span) };
        let Some(method) = closure.method else {
            // Unknown code gets the closure, and may run it.
            let parameters = closure.function.parameters.iter().map(|parameter| &parameter.ty);
            let descriptor = binder.descriptor_of(parameters, &closure.function.result);
            let closure = ir::Closure {
                interfaces: vec![name!("java/lang/Object")],
                method: name!("<unknown>"),
                descriptor,
                target,
                captures,
            };
            let register = self.code.produce(mark, span, |to| Op::Closure { to, closure: Box::new(closure) });
            return self.unknown(mark, vec![register], span);
        };
        let mut interfaces: Vec<_> = ty.lower_bound().components().iter().filter_map(Type::class).collect();
        interfaces.retain(|&class| binder.is_interface(class));
        interfaces.sort_by_key(|&class| !binder.is_subclass(class, method.class));
        let closure = ir::Closure {
            interfaces: interfaces.into_iter().map(|class| binder.symbol(class).name).collect(),
            method: binder.method(method).name,
            descriptor: binder.method_descriptor(method),
            target,
            captures,
        };
        self.code.produce(mark, span, |to| Op::Closure { to, closure: Box::new(closure) })
    }

    /// The method that a reference can name without a lambda in between.
    fn direct_target(&self, closure: &Closure) -> Option<ir::Call> {
        let binder = self.binder;
        let (true, Stmt::Return(Some(call), _)) = (closure.is_reference, &closure.function.body) else { return None };
        match &self.tree.exprs[*call].kind {
            ExprKind::Call(call) => {
                let is_adapted =
                    call.is_super || call.arguments.is_spread || binder.is_signature_polymorphic(call.method);
                let drops_receiver = closure.receiver.is_some() && binder.method(call.method).is_static();
                // Unlike a call, a reference names the class that declares the method.
                let owner = call.method.class;
                let is_visible =
                    binder.symbol(owner).flags.contains(Flags::PUBLIC) || binder.same_package(owner, self.class);
                let qualifier = if is_visible && !binder.is_object_method(call.method) {
                    &Type::raw(owner)
                } else {
                    &call.qualifier
                };
                (!is_adapted && !drops_receiver).then(|| self.method_call(call.method, qualifier, false))
            }
            ExprKind::New(new) => {
                let is_adapted =
                    new.arguments.is_spread || new.outer.is_some() || binder.may_capture(new.constructor.class);
                (!is_adapted).then(|| self.constructor_call(new.constructor))
            }
            _ => None,
        }
    }

    /// Captured values take the first registers, so a body is lowered once to find them and then again.
    fn lambda(&mut self, function: &Function, captures: &mut Vec<Reg>, span: Span) -> Option<ClosureTarget> {
        let binder = self.binder;
        let mut captured = self.shared.captures.borrow().get(&span).cloned().unwrap_or_default();
        let body = loop {
            let mut frame = Frame::new(binder, self.class, self.shared, Some(self.frame));
            for slot in captured.iter() {
                frame.allocate(slot.clone());
            }
            frame.allocate_all(&function.parameters);
            frame.run(self.tree, function);
            frame.end(&function.result, span);
            if frame.wanted.is_empty() {
                break frame.code.finish()?;
            }
            captured.extend(frame.wanted);
            self.shared.captures.borrow_mut().insert(span, captured.clone());
        };
        *captures = captured.iter().map(|slot| self.slot(slot.clone())).collect::<Option<_>>()?;
        let types = captured.iter().map(|slot| match slot {
            Slot::This => Type::raw(self.class),
            Slot::Outer => binder.outer_instance(self.class).map_or(Type::Unknown, Type::raw),
            Slot::Variable(variable) => variable.ty.clone(),
        });
        let parameters: Vec<Type> =
            types.chain(function.parameters.iter().map(|parameter| parameter.ty.clone())).collect();
        Some(ClosureTarget::Lambda { descriptor: binder.descriptor_of(&parameters, &function.result), body })
    }
}
