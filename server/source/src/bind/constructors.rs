//! Instance creation, constructor bodies, and the declarations of local and anonymous classes (JLS 8.8.7 and 15.9).

use std::sync::Arc;

use model::{Flags, Nesting, Span, name};
use syntax::ast::{self, MethodKind, StmtKind, TypeKind};

use super::BodyBinder;
use super::overloads::Callee;
use crate::file::Declaration;
use crate::scope::{Entry, Local, Place};
use crate::symbols::{ClassId, Creation, Known, MethodId, class_flags};
use crate::tree::{Arguments, Construction, ExprId, ExprKind, Stmt, Use};
use crate::types::Type;
use crate::walk::Code;

impl<'a> BodyBinder<'a> {
    pub(super) fn creation(&mut self, new: &'a ast::New, whole: Span) -> ExprId {
        let span = Span::new(new.outer.as_ref().map_or(whole, |_| new.ty.span()).start, new.ty.span().end);
        let outer = new.outer.as_ref().map(|outer| self.standalone(outer)).map(|outer| self.non_null(outer));
        let ty = match outer {
            Some(outer) => self.inner_type(outer, &new.ty).unwrap_or(Type::Unknown),
            None => self.resolve_type(&new.ty),
        };
        let mut callee = self.constructors(ty, new.is_diamond, new.body.is_some());
        callee.type_arguments = self.resolve_types(&new.type_arguments);
        let arguments = self.arguments(&new.arguments);
        let id = self.construct(&callee, outer, arguments, span);
        if let Some(body) = &new.body {
            self.add_body(id, &callee, outer, Declaration::anonymous(body, span, whole), Flags::empty());
        }
        id
    }

    /// The type after `outer.new`.
    fn inner_type(&mut self, outer: ExprId, ty: &ast::Type) -> Option<Type> {
        let ast::Type::Named(segments, _) = ty else { return None };
        let outer = self.binder.capture(&self.binder.upper_bound(self.ty(outer)));
        let class = self.binder.member_class(outer.class()?, segments[0].name.name)?;
        Some(self.binder.segment_type(&self.scope, class, Some(&outer), &segments[0], &mut self.findings.notes))
    }

    pub(super) fn enum_constant(
        &mut self,
        constant: &ast::EnumConstant,
        ordinal: usize,
        arguments: &'a [ast::Expr],
    ) -> ExprId {
        let callee = self.constructors(Type::raw(self.class), false, false);
        let arguments = self.arguments(arguments);
        let id = self.construct(&callee, None, arguments, constant.name.span);
        if let Some(body) = &constant.body {
            let declaration = Declaration::anonymous(body, constant.name.span, constant.span);
            self.add_body(id, &callee, None, declaration, Flags::ENUM | Flags::FINAL);
        }
        if let ExprKind::New(new) = &mut self.exprs[id].kind {
            new.constant = Some((constant.name.name, ordinal as i32));
        }
        id
    }

    /// An anonymous class that implements an interface calls the constructor of `Object`.
    pub(super) fn constructors(&self, site: Type, is_diamond: bool, for_subclass: bool) -> Callee {
        let binder = self.binder;
        let class = site
            .class()
            .map(|it| if for_subclass && binder.is_interface(it) { binder.known(Known::Object) } else { it });
        let declared = class.into_iter().flat_map(|class| binder.declared_methods(class, name!("<init>")));
        let candidates = declared.filter(|&method| self.can_call(method, &site, for_subclass)).collect();
        Callee { site, is_diamond, type_arguments: Vec::new(), candidates }
    }

    pub(super) fn construct(
        &mut self,
        callee: &Callee,
        outer: Option<ExprId>,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let Some(choice) = self.choose(callee, &arguments) else {
            let id = self.unresolved(outer.into_iter().chain(arguments).collect(), span);
            self.exprs[id].ty = if callee.is_diamond { Type::Unknown } else { callee.site.clone() };
            return id;
        };
        let (arguments, ty, inference) = self.apply(callee, choice, arguments);
        let construction = self.construction(choice.method, outer, arguments, span);
        self.add_call(construction, ty, span, inference)
    }

    fn construction(
        &mut self,
        constructor: MethodId,
        outer: Option<ExprId>,
        arguments: Arguments,
        span: Span,
    ) -> ExprKind {
        if self.binder.may_capture(constructor.class) {
            self.findings.uses.push((span.start, Use::Class(constructor.class)));
        }
        let outer = outer.or_else(|| self.implicit_outer(constructor.class, span));
        ExprKind::New(Box::new(Construction { constructor, outer, constant: None, arguments }))
    }

    /// The enclosing instance for an inner class that is created without one (JLS 15.9.2).
    fn implicit_outer(&mut self, class: ClassId, span: Span) -> Option<ExprId> {
        let binder = self.binder;
        let wanted = binder.outer_instance(class)?;
        let scopes = binder.scopes(&self.scope).filter(|scope| scope.place != Place::Prologue);
        let holder = scopes
            .filter_map(|scope| scope.class)
            .find(|&it| !binder.is_local(class) && binder.is_subclass(it, wanted));
        Some(self.this(holder.unwrap_or(wanted), span))
    }

    /// Turns the creation of a class into that of an anonymous subclass.
    fn add_body(
        &mut self,
        id: ExprId,
        callee: &Callee,
        outer: Option<ExprId>,
        declaration: Arc<Declaration>,
        flags: Flags,
    ) {
        let binder = self.binder;
        let (span, supertype) = (self.exprs[id].span, self.ty(id).clone());
        let nesting = Nesting::Anonymous { outer: binder.symbol(self.class).name };
        let class = self.add_class(declaration, flags, nesting);
        let qualifier = outer.map(|outer| binder.erasure(self.ty(outer)));
        let mut creation = Creation { supertype, constructor: None, qualifier };
        let own_constructor = class.and_then(|class| binder.declared_methods(class, name!("<init>")).next());
        match (std::mem::replace(&mut self.exprs[id].kind, ExprKind::Unknown(Vec::new())), own_constructor) {
            (ExprKind::New(mut new), Some(constructor)) => {
                creation.constructor = Some(new.constructor);
                new.arguments.values.splice(0..0, outer);
                new.arguments.parameters.splice(0..0, creation.qualifier.clone());
                self.exprs[id].kind = self.construction(constructor, None, new.arguments, span);
            }
            (ExprKind::New(new), None) => self.exprs[id].kind = ExprKind::Unknown(new.arguments.values),
            (unknown, _) => self.exprs[id].kind = unknown,
        }
        match class {
            Some(class) if callee.is_diamond => self.diamonds.push((class, creation)),
            Some(class) => {
                binder.record_creation(class, creation);
                self.exprs[id].ty = Type::raw(class);
            }
            None => {}
        }
    }

    pub(super) fn local_class(&mut self, syntax: &ast::TypeDecl) {
        let declaration = Declaration::new(syntax.clone());
        let nesting = Nesting::Local { outer: self.binder.symbol(self.class).name, simple_name: syntax.name.name };
        let flags = class_flags(&declaration);
        if let Some(class) = self.add_class(declaration, flags, nesting) {
            self.scope.add(Entry::Class(syntax.name.name, class));
        }
    }

    fn add_class(&mut self, declaration: Arc<Declaration>, flags: Flags, nesting: Nesting) -> Option<ClassId> {
        let body = declaration.syntax.body.span;
        let name = self.binder.local_names(self.class)?.of(body)?;
        let class = self.binder.add_source_class(name, flags, nesting, declaration, self.scope.clone());
        self.findings.classes.push(class);
        self.findings.uses.push((body.start, Use::Class(class)));
        Some(class)
    }

    pub(super) fn constructor_body(&mut self, constructor: MethodId, parameters: &[Local], code: &'a Code) -> Stmt {
        let binder = self.binder;
        let Some(source) = binder.source(self.class) else { return Stmt::Block(Vec::new()) };
        let syntax = binder.method_syntax(constructor);
        let span = syntax.map_or(source.declaration.syntax.name.span, |syntax| syntax.name.span);
        let mut statements = Vec::new();
        self.scope.place = Place::Prologue;
        if let Some(creation) = source.creation.get() {
            statements.push(self.forward_to_superclass(creation, parameters, span));
        } else if !code.statements.iter().any(|statement| matches!(statement.kind, StmtKind::ConstructorCall { .. })) {
            statements.push(self.constructor_call(true, None, &[], &[], span));
        }
        statements.push(self.block(&code.statements));
        if source.declaration.syntax.kind == TypeKind::Record
            && syntax.is_none_or(|it| it.kind == MethodKind::CompactConstructor)
        {
            for parameter in parameters {
                let Some(field) = binder.declared_field(self.class, parameter.name.name) else { continue };
                let value = self.read(parameter, parameter.name.span);
                statements.push(self.initialize(field, value, parameter.name.span));
            }
        }
        Stmt::Block(statements)
    }

    /// The body of an anonymous class's constructor.
    fn forward_to_superclass(&mut self, creation: &Creation, parameters: &[Local], span: Span) -> Stmt {
        let mut values: Vec<ExprId> = parameters.iter().map(|parameter| self.read(parameter, span)).collect();
        let outer = creation.qualifier.as_ref().map(|_| values.remove(0)).map(|outer| self.non_null(outer));
        let parameters = values.iter().map(|&value| self.ty(value).clone()).collect();
        let kind = match creation.constructor {
            Some(it) => self.construction(it, outer, Arguments { values, parameters, is_spread: false }, span),
            None => ExprKind::Unknown(values),
        };
        Stmt::Construct { call: self.add(kind, Type::VOID, span), is_super: true }
    }

    pub(super) fn constructor_call(
        &mut self,
        is_super: bool,
        outer: Option<&'a ast::Expr>,
        type_arguments: &[ast::Type],
        arguments: &'a [ast::Expr],
        span: Span,
    ) -> Stmt {
        let binder = self.binder;
        let site =
            if is_super { binder.supertypes(self.class).first().cloned() } else { Some(binder.this_type(self.class)) };
        let outer = outer.map(|outer| self.standalone(outer)).map(|outer| self.non_null(outer));
        let arguments = self.arguments(arguments);
        let call = site.map(|site| {
            let is_enum = site.class() == Some(binder.known(Known::Enum));
            let mut callee = self.constructors(site, false, true);
            callee.type_arguments = self.resolve_types(type_arguments);
            match callee.candidates.first() {
                // Lowering passes the name and the ordinal.
                Some(&constructor) if is_enum => {
                    let construction = self.construction(constructor, None, Arguments::default(), span);
                    self.add(construction, Type::VOID, span)
                }
                _ => self.construct(&callee, outer, arguments, span),
            }
        });
        self.scope.place = Place::Instance;
        call.map_or(Stmt::Block(Vec::new()), |call| Stmt::Construct { call, is_super })
    }
}
