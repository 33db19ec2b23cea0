//! Lexical scopes, and the meaning of type names in them (JLS 6.3 and 6.5.5).

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use model::{Constant, Name, Span};
use syntax::ast::{self, BoundKind, Ident, Segment};

use crate::Binder;
use crate::file::{conventional_class_name, in_package};
use crate::memo::Visit;
use crate::symbols::{ClassId, FileId, MethodId};
use crate::types::{Type, TypeVariable};

/// What is visible at one point of a class. The scopes further out hang from the class's symbol.
#[derive(Clone)]
pub(crate) struct Scope {
    pub file: FileId,
    pub class: Option<ClassId>,
    /// The index of the method whose type parameters are visible.
    pub method: Option<u32>,
    pub place: Place,
    pub locals: Option<Arc<Link>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// In `extends`, `implements` or a bound, where the class's members are not in scope.
    Header,
    Static,
    /// In a constructor, before `this` exists.
    Prologue,
    Instance,
}

pub(crate) struct Link {
    entry: Entry,
    previous: Option<Arc<Link>>,
}

impl Drop for Link {
    /// Without recursion, because a method can declare any number of variables.
    fn drop(&mut self) {
        let mut next = self.previous.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.previous.take();
        }
    }
}

pub(crate) enum Entry {
    Variable(Local),
    Class(Name, ClassId),
}

/// A local variable or parameter. It equals only itself.
#[derive(Clone)]
pub(crate) struct Local(Arc<Variable>);

pub(crate) struct Variable {
    pub name: Ident,
    pub ty: Type,
    pub constant: Option<Constant>,
}

impl Local {
    pub fn new(name: Ident, ty: Type, constant: Option<Constant>) -> Local {
        Local(Arc::new(Variable { name, ty, constant }))
    }

    /// A variable that desugaring needs.
    pub fn temporary(ty: Type, span: Span) -> Local {
        Local::new(Ident { name: model::name!(""), span }, ty, None)
    }
}

impl std::ops::Deref for Local {
    type Target = Variable;

    fn deref(&self) -> &Variable {
        &self.0
    }
}

impl PartialEq for Local {
    fn eq(&self, other: &Local) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Local {}

impl Hash for Local {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Scope {
    pub fn of_file(file: FileId) -> Scope {
        Scope { file, class: None, method: None, place: Place::Static, locals: None }
    }

    pub fn add(&mut self, entry: Entry) {
        self.locals = Some(Arc::new(Link { entry, previous: self.locals.take() }));
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        std::iter::successors(self.locals.as_deref(), |link| link.previous.as_deref()).map(|link| &link.entry)
    }

    pub fn variable(&self, name: Name) -> Option<&Local> {
        self.entries().find_map(|entry| match entry {
            Entry::Variable(local) if local.name.name == name => Some(local),
            _ => None,
        })
    }

    fn local_class(&self, name: Name) -> Option<ClassId> {
        self.entries().find_map(|entry| match *entry {
            Entry::Class(declared, class) if declared == name => Some(class),
            _ => None,
        })
    }
}

/// What resolving names reports on the side.
#[derive(Default)]
pub(crate) struct Notes {
    pub unresolved: Vec<Span>,
    /// An offset at which to look for the name of a class or a constant.
    pub cursor: Option<u32>,
    pub at_cursor: Option<(Span, ClassId)>,
    pub constant_at_cursor: Option<(Span, crate::symbols::FieldId)>,
}

impl Notes {
    pub fn saw(&mut self, name: Ident, ty: &Type) {
        if self.cursor.is_some_and(|cursor| name.span.touches(cursor)) {
            self.at_cursor = ty.class().map(|class| (name.span, class));
        }
    }
}

impl Binder {
    /// This scope, then the one around each enclosing class.
    pub(crate) fn scopes<'a>(&'a self, innermost: &'a Scope) -> impl Iterator<Item = &'a Scope> {
        std::iter::successors(Some(innermost), |scope| Some(&self.source(scope.class?)?.enclosing))
    }

    /// What a simple type name denotes. A class comes raw, with the enclosing class that has it as a member.
    fn find_type(&self, scope: &Scope, name: Name) -> Option<(Type, Option<ClassId>)> {
        let in_class = |scope: &Scope| {
            let class = scope.class?;
            let declaration = &self.source(class)?.declaration;
            let variable = |parameters: &[ast::TypeParameter], method| {
                let index = parameters.iter().position(|parameter| parameter.name.name == name)? as u32;
                Some((Type::Variable(TypeVariable { class, method, index }), None))
            };
            let member = |find: fn(&Binder, ClassId, Name) -> Option<ClassId>| {
                let member = (scope.place != Place::Header).then(|| find(self, class, name))??;
                Some((Type::raw(member), Some(class)))
            };
            let method = scope.method.and_then(|index| self.method_syntax(MethodId { class, index }));
            let is_own_name =
                declaration.name() == name && matches!(self.symbol(class).nesting, model::Nesting::Local { .. });
            (scope.local_class(name).map(|local| (Type::raw(local), None)))
                .or_else(|| variable(&method?.type_parameters, scope.method))
                .or_else(|| member(Binder::declared_member_class))
                .or_else(|| variable(&declaration.syntax.type_parameters, None))
                .or_else(|| member(Binder::member_class))
                .or_else(|| is_own_name.then(|| (Type::raw(class), None)))
        };
        self.scopes(scope).find_map(in_class).or_else(|| Some((Type::raw(self.class_in_file(scope.file, name)?), None)))
    }

    /// The type that a simple name denotes, without type arguments.
    pub(crate) fn simple_type(&self, scope: &Scope, name: Name) -> Option<Type> {
        self.find_type(scope, name).map(|(ty, _)| ty)
    }

    /// Finds where a dotted name stops being a package: the type there, and the index of its segment.
    fn first_type(&self, scope: &Scope, segments: &[Segment]) -> Option<(Type, Option<ClassId>, usize)> {
        if let Some((ty, holder)) = self.find_type(scope, segments[0].name.name) {
            return Some((ty, holder, 0));
        }
        let mut package = segments[0].name.name.to_string();
        segments.iter().enumerate().skip(1).find_map(|(index, segment)| {
            let class = self.class_in_package(scope.file, &package, segment.name.name);
            package.extend(["/", &segment.name.name]);
            Some((Type::raw(class?), None, index))
        })
    }

    /// The class of a supertype. This looks at no type argument, so it needs few other headers.
    pub(crate) fn resolve_class(&self, scope: &Scope, ty: &ast::Type) -> Option<ClassId> {
        let ast::Type::Named(segments, _) = ty else { return None };
        let found = self.first_type(scope, segments).and_then(|(first, _, index)| {
            let mut rest = segments[index + 1..].iter();
            rest.try_fold(first.class()?, |outer, segment| self.member_class(outer, segment.name.name))
        });
        Some(found.unwrap_or_else(|| self.stand_in(scope, segments)))
    }

    /// The missing class that stands for a name which denotes nothing.
    fn stand_in(&self, scope: &Scope, segments: &[Segment]) -> ClassId {
        self.missing_class(match segments {
            [simple] => in_package(&self.file(scope.file).source.package(), &simple.name.name),
            _ => conventional_class_name(&segments.iter().map(|segment| segment.name).collect::<Vec<_>>()),
        })
    }

    pub(crate) fn resolve_type(&self, scope: &Scope, ty: &ast::Type, notes: &mut Notes) -> Type {
        match ty {
            ast::Type::Primitive(primitive, _) => Type::Primitive(*primitive),
            ast::Type::Array(element, _) => Type::array(self.resolve_type(scope, element, notes)),
            ast::Type::Wildcard(None, _) => Type::wildcard(None, None),
            ast::Type::Wildcard(Some((kind, bound)), _) => {
                let bound = Some(self.resolve_type(scope, bound, notes));
                if *kind == BoundKind::Extends { Type::wildcard(bound, None) } else { Type::wildcard(None, bound) }
            }
            ast::Type::Named(segments, span) => {
                let found = self.named_type(scope, segments, notes);
                let ty = found.unwrap_or_else(|| Type::raw(self.stand_in(scope, segments)));
                if ty.class().is_some_and(|class| !self.exists(class)) {
                    notes.unresolved.push(*span);
                }
                ty
            }
            ast::Type::Inferred(_) | ast::Type::Error(_) => Type::Unknown,
        }
    }

    fn named_type(&self, scope: &Scope, segments: &[Segment], notes: &mut Notes) -> Option<Type> {
        let (first, holder, index) = self.first_type(scope, segments)?;
        let Some(class) = first.class() else { return (index + 1 == segments.len()).then_some(first) };
        let outer = holder.filter(|_| self.inner_member_of(class).is_some()).map(|holder| self.this_type(holder));
        let first = self.segment_type(scope, class, outer.as_ref(), &segments[index], notes);
        segments[index + 1..].iter().try_fold(first, |outer, segment| {
            let class = self.member_class(outer.class()?, segment.name.name)?;
            Some(self.segment_type(scope, class, Some(&outer), segment, notes))
        })
    }

    /// `class` with the arguments of `segment`, as a member of `outer`.
    pub(crate) fn segment_type(
        &self,
        scope: &Scope,
        class: ClassId,
        outer: Option<&Type>,
        segment: &Segment,
        notes: &mut Notes,
    ) -> Type {
        notes.saw(segment.name, &Type::raw(class));
        let mut arguments: Vec<Type> = segment.arguments.iter().map(|it| self.resolve_type(scope, it, notes)).collect();
        if let Some((outer, owner)) = outer.zip(self.inner_member_of(class))
            && let Some(outer) = self.outer_type(outer, owner)
        {
            arguments.extend_from_slice(outer.arguments());
        }
        self.parameterized(class, arguments)
    }

    /// Like [`Binder::as_super`], but it ends when a class's supertypes mention its own inherited members.
    fn outer_type(&self, ty: &Type, owner: ClassId) -> Option<Type> {
        let _visit = match ty.class() {
            Some(class) if class != owner => Some(Visit::begin(self.symbol(class))?),
            _ => None,
        };
        self.as_super(ty, owner)
    }

    /// A class with its type arguments; raw unless all of them are there.
    pub(crate) fn parameterized(&self, class: ClassId, arguments: Vec<Type>) -> Type {
        let is_complete = !arguments.is_empty() && arguments.len() == self.type_parameters(class).len();
        if is_complete { Type::Class(class, arguments.into_iter().collect()) } else { Type::raw(class) }
    }
}
