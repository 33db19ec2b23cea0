//! Method references (JLS 15.13). Each is bound as the lambda that makes its call.

use model::{Flags, Span, name};
use syntax::ast;

use super::BodyBinder;
use super::calls::Receiver;

use super::overloads::Callee;
use super::poly::{FunctionType, Open};
use crate::scope::{Local, Scope};
use crate::symbols::MethodId;
use crate::tree::{Closure, ExprId, ExprKind, Function, Stmt};
use crate::types::Type;

pub(super) struct OpenReference<'a> {
    syntax: &'a ast::MethodReference,
    scope: Scope,
    receiver: Receiver,
    callee: Callee,
    /// The only method that it can mean.
    exact: Option<MethodId>,
}

impl OpenReference<'_> {
    pub fn is_exact(&self) -> bool {
        self.exact.is_some() || self.creates_array()
    }

    fn is_constructor(&self) -> bool {
        self.syntax.name.name == name!("<init>")
    }

    fn creates_array(&self) -> bool {
        self.is_constructor() && self.callee.site.element().is_some()
    }
}

impl<'a> BodyBinder<'a> {
    pub(super) fn reference(&mut self, syntax: &'a ast::MethodReference, span: Span) -> ExprId {
        let binder = self.binder;
        let (receiver, site) = self.receiver(&syntax.target);
        let is_raw_type = receiver == Receiver::None && binder.is_raw(&site);
        let mut callee = if syntax.name.name == name!("<init>") {
            self.constructors(site, is_raw_type, false)
        } else {
            self.methods(site, syntax.name.name, receiver)
        };
        callee.type_arguments = self.resolve_types(&syntax.type_arguments);
        let exact = callee.candidates.first().copied().filter(|&first| {
            !is_raw_type
                && callee.candidates[1..].iter().all(|&other| binder.have_same_signature(&callee.site, first, other))
                && !binder.method(first).flags.contains(Flags::VARARGS)
                && binder.method_type_parameters(first).len() <= callee.type_arguments.len()
        });
        let open = OpenReference { syntax, scope: self.scope.clone(), receiver, callee, exact };
        self.add_open(
            ExprKind::Unknown(receiver.value().into_iter().collect()),
            Type::Unknown,
            span,
            Open::Reference(open),
        )
    }

    /// Whether the function's first argument is the receiver of this method.
    fn takes_receiver(&self, reference: &OpenReference, method: MethodId) -> bool {
        reference.receiver == Receiver::None && !reference.is_constructor() && !self.binder.method(method).is_static()
    }

    /// The parameter types, with the receiver's if it is passed, and the result type of an exact reference.
    pub(super) fn exact_signature(&mut self, reference: &OpenReference) -> Option<(Vec<Type>, Type)> {
        if reference.creates_array() {
            return Some((vec![Type::INT], reference.callee.site.clone()));
        }
        let method = reference.exact?;
        let mut instance = self.instantiate(&reference.callee, method);
        if self.takes_receiver(reference, method) {
            instance.parameters.insert(0, reference.callee.site.clone());
        }
        Some((instance.parameters, instance.result))
    }

    /// For an inexact reference only the number of arguments counts (JLS 15.12.2.1).
    pub(super) fn reference_fits(&mut self, reference: &OpenReference, function: &FunctionType) -> bool {
        let Some((parameters, result)) = self.exact_signature(reference) else {
            self.solver.is_doubtful |= reference.callee.candidates.is_empty();
            return reference.callee.candidates.is_empty()
                || reference.callee.candidates.iter().any(|&method| {
                    let count = function.parameters.len().checked_sub(self.takes_receiver(reference, method).into());
                    count.is_some_and(|count| self.accepts_count(method, count))
                });
        };
        parameters.len() == function.parameters.len()
            && function.parameters.iter().zip(&parameters).all(|(from, to)| self.solver.is_convertible(from, to, true))
            && (function.result == Type::VOID || self.solver.is_convertible(&result, &function.result, true))
    }

    /// Gives the call, which may be open, as the one returned value.
    pub(super) fn finish_reference(
        &mut self,
        id: ExprId,
        reference: &OpenReference<'a>,
        function: Option<&FunctionType>,
    ) -> Vec<ExprId> {
        let Some(function) = function else { return Vec::new() };
        let span = self.exprs[id].span;
        let parameters: Vec<Local> =
            self.parameter_types(function).into_iter().map(|ty| Local::temporary(ty, span)).collect();
        let arguments = parameters.iter().map(|parameter| self.read(parameter, span)).collect();
        let bound = match reference.receiver {
            Receiver::Value(value) => Some((Local::temporary(self.ty(value).clone(), span), self.non_null(value))),
            _ => None,
        };
        let receiver = bound.as_ref().map_or(reference.receiver, |(local, _)| Receiver::Value(self.read(local, span)));
        let outer_scope = std::mem::replace(&mut self.scope, reference.scope.clone());
        let call = self.referenced_call(reference, receiver, arguments, span);
        self.scope = outer_scope;

        let function =
            Function { parameters, bindings: Vec::new(), result: Type::Unknown, body: Stmt::Return(Some(call), span) };
        let closure = Closure { method: None, function, is_reference: true, receiver: bound };
        self.exprs[id].kind = ExprKind::Closure(Box::new(closure));
        vec![call]
    }

    fn referenced_call(
        &mut self,
        reference: &OpenReference,
        receiver: Receiver,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let (binder, callee) = (self.binder, &reference.callee);
        if reference.creates_array() {
            return self.add(ExprKind::NewArray { lengths: arguments }, callee.site.clone(), span);
        }
        if reference.is_constructor() {
            return self.construct(callee, None, arguments, span);
        }
        if receiver != Receiver::None {
            return self.invoke(callee, receiver, arguments, span);
        }
        let is_static = self.choose(callee, &arguments).is_some_and(|choice| binder.method(choice.method).is_static());
        let Some((&first, rest)) = arguments.split_first().filter(|_| !is_static) else {
            return self.invoke(callee, receiver, arguments, span);
        };
        let raw = callee.site.class().filter(|_| binder.is_raw(&callee.site));
        let site = raw.and_then(|class| binder.as_super(&binder.capture(self.ty(first)), class));
        let mut unbound = Callee { site: site.unwrap_or_else(|| callee.site.clone()), ..callee.clone() };
        unbound.candidates.retain(|&method| !binder.method(method).is_static());
        self.invoke(&unbound, Receiver::Value(first), rest.to_vec(), span)
    }
}
