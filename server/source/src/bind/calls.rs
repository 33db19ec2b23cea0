//! Method invocations (JLS 15.12).

use model::{Flags, Name, Span, name};
use syntax::ast;

use super::BodyBinder;
use super::names::Meaning;
use super::overloads::Callee;
use super::poly::{Inference, Open};
use crate::symbols::{ClassId, MethodId};
use crate::tree::{Arguments, Call, ExprId, ExprKind};
use crate::types::{Primitive, Type};

/// The first javac that calls the methods of `Object` through an interface.
const OBJECT_METHODS_ON_INTERFACES_SINCE: u16 = 18;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Receiver {
    /// The method is named through a type.
    None,
    Value(ExprId),
    Super(ExprId),
    /// The method has a simple name, and is a member of this enclosing class.
    Enclosing(ClassId),
    /// The method has a simple name, and is statically imported.
    Imported,
}

impl Receiver {
    pub fn value(self) -> Option<ExprId> {
        match self {
            Receiver::Value(value) | Receiver::Super(value) => Some(value),
            _ => None,
        }
    }
}

impl<'a> BodyBinder<'a> {
    pub(super) fn call(&mut self, call: &'a ast::Call) -> ExprId {
        let ast::Ident { name, mut span } = call.name;
        let (receiver, mut callee) = match &call.target {
            None => self.methods_in_scope(name),
            Some(target) => {
                let (receiver, site) = self.receiver(target);
                if receiver == Receiver::None {
                    span.start = target.span.start;
                }
                (receiver, self.methods(site, name, receiver))
            }
        };
        callee.type_arguments = self.resolve_types(&call.type_arguments);
        let arguments = self.arguments(&call.arguments);
        self.invoke(&callee, receiver, arguments, span)
    }

    /// What a method is selected from, and its type.
    pub(super) fn receiver(&mut self, target: &'a ast::Expr) -> (Receiver, Type) {
        match self.qualifier(target) {
            Meaning::Value(value) => (Receiver::Value(value), self.ty(value).clone()),
            Meaning::Super(this, site) => (Receiver::Super(this), site),
            Meaning::Type(ty) => (Receiver::None, ty),
            Meaning::Package(_) => (Receiver::None, Type::Unknown),
        }
    }

    pub(super) fn arguments(&mut self, arguments: &'a [ast::Expr]) -> Vec<ExprId> {
        arguments.iter().map(|argument| self.expression(argument)).collect()
    }

    /// A call without arguments that desugaring needs.
    pub(super) fn call_on(&mut self, receiver: ExprId, name: Name, span: Span) -> ExprId {
        let callee = self.methods(self.ty(receiver).clone(), name, Receiver::Value(receiver));
        let call = self.invoke(&callee, Receiver::Value(receiver), Vec::new(), span);
        self.close(call, None);
        call
    }

    /// The accessible methods of a type that have this name.
    pub(super) fn methods(&self, site: Type, name: Name, receiver: Receiver) -> Callee {
        let binder = self.binder;
        let site = binder.capture(&binder.upper_bound(&site));
        let mut candidates = binder.member_methods(&site, name);
        let sees_protected =
            matches!(receiver, Receiver::Super(_)) || name == name!("clone") && site.element().is_some();
        candidates.retain(|&method| self.can_call(method, &site, sees_protected));
        Callee { site, is_diamond: false, type_arguments: Vec::new(), candidates }
    }

    pub(super) fn can_call(&self, method: MethodId, site: &Type, sees_protected: bool) -> bool {
        let flags = self.binder.method(method).flags;
        sees_protected && flags.contains(Flags::PROTECTED)
            || self.binder.is_accessible(flags, method.class, site, self.class)
    }

    fn methods_in_scope(&self, name: Name) -> (Receiver, Callee) {
        let binder = self.binder;
        for class in binder.lexical_chain(self.class) {
            let callee = self.methods(binder.this_type(class), name, Receiver::Enclosing(class));
            if !callee.candidates.is_empty() {
                return (Receiver::Enclosing(class), callee);
            }
        }
        let mut candidates = Vec::new();
        for (_, method) in self.imported_methods(name) {
            if !candidates.contains(&method) {
                candidates.push(method);
            }
        }
        (Receiver::Imported, Callee { site: Type::Unknown, is_diamond: false, type_arguments: Vec::new(), candidates })
    }

    /// The statically imported methods of this name, each with the class that the import names.
    fn imported_methods(&self, name: Name) -> Vec<(ClassId, MethodId)> {
        let binder = self.binder;
        let from = |owner| {
            let methods = self.methods(Type::raw(owner), name, Receiver::None).candidates.into_iter();
            methods.filter(|&method| binder.method(method).is_static()).map(move |method| (owner, method))
        };
        let mut by_name = binder.static_imports(self.scope.file, name).peekable();
        let is_named = by_name.peek().is_some();
        let mut methods: Vec<_> = by_name.flat_map(from).collect();
        // A method that is imported by name from a class that is missing may shadow the others.
        if !is_named || binder.static_imports(self.scope.file, name).all(|owner| binder.exists(owner)) {
            let on_demand = binder.static_imports_on_demand(self.scope.file).flat_map(from);
            let is_shadowed =
                |method| methods.iter().any(|&(_, named)| binder.have_same_signature(&Type::Unknown, named, method));
            let on_demand: Vec<_> = on_demand.filter(|&(_, method)| !is_shadowed(method)).collect();
            methods.extend(on_demand);
        }
        methods
    }

    pub(super) fn invoke(&mut self, callee: &Callee, receiver: Receiver, arguments: Vec<ExprId>, span: Span) -> ExprId {
        let binder = self.binder;
        let is_callable = |method| receiver != Receiver::None || binder.method(method).is_static();
        let Some(choice) = self.choose(callee, &arguments).filter(|choice| is_callable(choice.method)) else {
            return self.unresolved(receiver.value().into_iter().chain(arguments).collect(), span);
        };
        let method = choice.method;
        let (arguments, ty, inference) = if binder.is_signature_polymorphic(method) {
            (self.polymorphic_arguments(arguments), binder.signature(method).result.clone(), Inference::default())
        } else {
            self.apply(callee, choice, arguments)
        };
        let qualifier = self.method_qualifier(callee, receiver, method);
        let value = match receiver {
            Receiver::Enclosing(class) if !binder.method(method).is_static() => Some(self.this(class, span)),
            _ => receiver.value(),
        };
        let call =
            Call { method, qualifier, receiver: value, is_super: matches!(receiver, Receiver::Super(_)), arguments };
        self.add_call(ExprKind::Call(Box::new(call)), ty, span, inference)
    }

    /// Leaves a call open if its target type can still say something about its type arguments.
    pub(super) fn add_call(&mut self, kind: ExprKind, ty: Type, span: Span, inference: Inference) -> ExprId {
        if ty.is_proper() {
            self.solve(inference);
            self.add(kind, ty, span)
        } else {
            self.add_open(kind, ty, span, Open::Call(inference))
        }
    }

    fn method_qualifier(&self, callee: &Callee, receiver: Receiver, method: MethodId) -> Type {
        let binder = self.binder;
        let symbol = binder.method(method);
        match receiver {
            Receiver::Imported => {
                let import = self.imported_methods(symbol.name).into_iter().find(|&(_, imported)| imported == method);
                Type::raw(import.map_or(method.class, |(owner, _)| owner))
            }
            Receiver::Enclosing(class) if class != self.class && symbol.is_static() => Type::raw(method.class),
            _ if symbol.name == name!("clone") && callee.site.element().is_some() => binder.erasure(&callee.site),
            _ if binder.is_object_method(method) => {
                let is_named = |site: &Type| site.class().is_some_and(|class| binder.is_interface(class));
                let site = Some(binder.erasure(&callee.site))
                    .filter(|_| binder.options.java >= OBJECT_METHODS_ON_INTERFACES_SINCE);
                site.filter(is_named).unwrap_or(Type::raw(method.class))
            }
            _ => self.qualifying_type(&callee.site, method.class),
        }
    }

    fn polymorphic_arguments(&mut self, values: Vec<ExprId>) -> Arguments {
        let binder = self.binder;
        let parameters = values.iter().map(|&value| {
            self.close(value, Some(&binder.object()));
            match self.ty(value) {
                Type::Null => Type::raw(binder.box_class(Primitive::Void)),
                ty => binder.erasure(ty),
            }
        });
        Arguments { parameters: parameters.collect(), values, is_spread: false }
    }

    /// A signature polymorphic call returns what its context casts it to.
    pub(super) fn set_polymorphic_result(&mut self, id: ExprId, ty: &Type) {
        let expr = &mut self.exprs[id];
        if matches!(&expr.kind, ExprKind::Call(call) if self.binder.is_signature_polymorphic(call.method))
            && expr.ty == self.binder.object()
        {
            expr.ty = ty.clone();
        }
    }
}
