//! The meaning of names in expressions (JLS 6.5), and the rules on reading a field too early (JLS 8.3.3 and 8.9.2).

use model::{Flags, ForwardKind, Span};
use syntax::ast::{self, Ident};

use super::{BodyBinder, Role};
use crate::symbols::{ClassId, FieldId};
use crate::tree::{ExprId, ExprKind, Use};
use crate::types::Type;

pub(super) enum Meaning {
    Value(ExprId),
    /// `super`: an instance, seen as one of its direct supertypes.
    Super(ExprId, Type),
    Type(Type),
    /// With slashes. Also any name that denotes nothing.
    Package(String),
}

/// What a field is named for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Read,
    /// The target of a simple assignment.
    Write,
}

impl<'a> BodyBinder<'a> {
    /// What stands before a `.` or `::`.
    pub(super) fn qualifier(&mut self, expr: &'a ast::Expr) -> Meaning {
        match &expr.kind {
            ast::ExprKind::Name(name) => match self.variable(*name, Purpose::Read) {
                Some(value) => Meaning::Value(value),
                None => match self.binder.simple_type(&self.scope, name.name) {
                    Some(ty) => self.type_name(*name, ty),
                    None => Meaning::Package(name.name.to_string()),
                },
            },
            ast::ExprKind::Select { target, name } => self.select(target, *name, expr.span, Purpose::Read),
            ast::ExprKind::Type(ty) => Meaning::Type(self.resolve_type(ty)),
            ast::ExprKind::Super(qualifier) => self.super_of(qualifier.as_deref(), expr.span),
            _ => Meaning::Value(self.standalone(expr)),
        }
    }

    /// A simple or qualified name that must denote a variable.
    pub(super) fn named_variable(&mut self, expr: &'a ast::Expr, purpose: Purpose) -> ExprId {
        let found = match &expr.kind {
            ast::ExprKind::Name(name) => self.variable(*name, purpose),
            ast::ExprKind::Select { target, name } => match self.select(target, *name, expr.span, purpose) {
                Meaning::Value(value) => Some(value),
                _ => None,
            },
            _ => Some(self.standalone(expr)),
        };
        found.unwrap_or_else(|| self.unresolved(Vec::new(), expr.span))
    }

    fn type_name(&mut self, name: Ident, ty: Type) -> Meaning {
        self.findings.notes.saw(name, &ty);
        Meaning::Type(ty)
    }

    fn super_of(&mut self, qualifier: Option<&ast::Type>, span: Span) -> Meaning {
        let binder = self.binder;
        let named = qualifier.map_or(Some(self.class), |ty| self.resolve_type(ty).class());
        let found = named.and_then(|named| {
            if binder.is_interface(named) && named != self.class {
                Some((self.class, binder.as_super(&binder.this_type(self.class), named)?))
            } else {
                Some((named, binder.supertypes(named).first()?.clone()))
            }
        });
        match found {
            Some((class, supertype)) => Meaning::Super(self.this(class, span), supertype),
            None => Meaning::Value(self.unresolved(Vec::new(), span)),
        }
    }

    fn variable(&mut self, Ident { name, span }: Ident, purpose: Purpose) -> Option<ExprId> {
        let binder = self.binder;
        let innermost = self.scope.clone();
        for (depth, scope) in binder.scopes(&innermost).enumerate() {
            if let Some(local) = scope.variable(name) {
                if let Some(value) = local.constant.clone() {
                    return Some(self.add(ExprKind::Constant(value), local.ty.clone(), span));
                }
                if depth > 0 {
                    self.findings.uses.push((span.start, Use::Variable(local.clone())));
                }
                return Some(self.read(local, span));
            }
            let Some((class, field)) = scope.class.and_then(|class| Some((class, binder.member_field(class, name)?)))
            else {
                continue;
            };
            if purpose == Purpose::Read {
                self.check_order(field, span);
            }
            let is_static = binder.field(field).flags.contains(Flags::STATIC);
            let site = if is_static && depth > 0 { Type::raw(field.class) } else { binder.this_type(class) };
            let receiver = (!is_static && self.field_constant(field).is_none()).then(|| self.this(class, span));
            return Some(self.field(receiver, &site, field, span));
        }
        let mut owners =
            binder.static_imports(innermost.file, name).chain(binder.static_imports_on_demand(innermost.file));
        let (owner, field) = owners.find_map(|owner| {
            let field = self.accessible_field(&Type::raw(owner), name)?;
            binder.field(field).flags.contains(Flags::STATIC).then_some((owner, field))
        })?;
        Some(self.field(None, &Type::raw(owner), field, span))
    }

    fn select(&mut self, target: &'a ast::Expr, name: Ident, span: Span, purpose: Purpose) -> Meaning {
        let binder = self.binder;
        match self.qualifier(target) {
            Meaning::Package(package) => match binder.class_in_package(self.scope.file, &package, name.name) {
                Some(class) => self.type_name(name, Type::raw(class)),
                None => Meaning::Package(package + "/" + &name.name),
            },
            Meaning::Type(ty) => {
                let field = self.accessible_field(&ty, name.name);
                if let Some(field) = field.filter(|&field| binder.field(field).flags.contains(Flags::STATIC)) {
                    return Meaning::Value(self.field(None, &ty, field, span));
                }
                match ty.class().and_then(|class| binder.member_class(class, name.name)) {
                    Some(member) => self.type_name(name, Type::raw(member)),
                    None => Meaning::Value(self.unresolved(Vec::new(), span)),
                }
            }
            Meaning::Super(this, site) => {
                let field = site.class().and_then(|class| binder.member_field(class, name.name));
                Meaning::Value(self.selected_field(this, &site, field, name))
            }
            Meaning::Value(receiver) => {
                let site = self.ty(receiver).clone();
                if name.name == "length" && purpose == Purpose::Read && binder.upper_bound(&site).element().is_some() {
                    return Meaning::Value(self.add(ExprKind::Length(receiver), Type::INT, name.span));
                }
                let field = self.accessible_field(&site, name.name);
                Meaning::Value(self.selected_field(receiver, &site, field, name))
            }
        }
    }

    fn selected_field(&mut self, receiver: ExprId, site: &Type, field: Option<FieldId>, name: Ident) -> ExprId {
        match field {
            Some(field) => self.field(Some(receiver), site, field, name.span),
            None => self.unresolved(vec![receiver], name.span),
        }
    }

    fn accessible_field(&self, site: &Type, name: model::Name) -> Option<FieldId> {
        let binder = self.binder;
        let bound = binder.upper_bound(site);
        let field = bound.components().iter().find_map(|part| binder.member_field(part.class()?, name))?;
        binder.is_accessible(binder.field(field).flags, field.class, site, self.class).then_some(field)
    }

    fn field(&mut self, receiver: Option<ExprId>, site: &Type, field: FieldId, span: Span) -> ExprId {
        let binder = self.binder;
        let declared = binder.field_type(field);
        if let (None, Some(value)) = (receiver, self.field_constant(field)) {
            if self.findings.notes.cursor.is_some_and(|cursor| span.touches(cursor)) {
                self.findings.notes.constant_at_cursor = Some((span, field));
            }
            return self.add(ExprKind::Constant(value.clone()), declared.clone(), span);
        }
        let ty = if binder.field(field).flags.contains(Flags::STATIC) {
            self.check_enum_static(field, span);
            declared.clone()
        } else {
            binder.seen_from(&binder.owner_in(site, field.class), declared)
        };
        let qualifier = self.qualifying_type(site, field.class).class().unwrap_or(field.class);
        self.add(ExprKind::Field { receiver, field, qualifier }, ty, span)
    }

    /// The type that a class file names for a member of `owner` that is used through `site` (JLS 13.1).
    pub(super) fn qualifying_type(&self, site: &Type, owner: ClassId) -> Type {
        let erased = self.binder.erasure(site);
        if self.binder.is_erased_subtype(&erased, &Type::raw(owner)) { erased } else { Type::raw(owner) }
    }

    fn check_order(&mut self, field: FieldId, span: Span) {
        let Role::Initializer { field: initialized, is_static } = self.role else { return };
        let symbol = self.binder.field(field);
        if field.class != self.class || symbol.flags.contains(Flags::STATIC) != is_static {
            return;
        }
        if initialized == Some(field) {
            self.findings.illegal_reads.push((ForwardKind::SelfReference, field, span));
        } else if symbol.span.start > span.start {
            self.findings.illegal_reads.push((ForwardKind::Forward, field, span));
        }
    }

    fn check_enum_static(&mut self, field: FieldId, span: Span) {
        let binder = self.binder;
        if matches!(self.role, Role::Constructor | Role::Initializer { is_static: false, .. })
            && binder.symbol(field.class).flags.contains(Flags::ENUM)
            && binder.is_subclass(self.class, field.class)
            && binder.is_certainly_variable(field)
        {
            self.findings.illegal_reads.push((ForwardKind::EnumStatic, field, span));
        }
    }
}
