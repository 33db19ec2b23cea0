//! The fields that javac adds to a class.

use model::ir::MemberRef;
use model::{Name, name};
use syntax::ast::{Stmt, StmtKind, TypeKind};

use crate::Binder;
use crate::memo::cached;
use crate::scope::Local;
use crate::symbols::ClassId;
use crate::types::Type;
use crate::walk::{Code, Node, may_fold};

impl Binder {
    fn field_named(&self, class: ClassId, name: &str, ty: &Type) -> MemberRef {
        MemberRef { class: self.symbol(class).name, name: Name::new(name), descriptor: self.descriptor(ty) }
    }

    /// `this$0`, numbered by the enclosing instances beyond it.
    pub(crate) fn outer_field(&self, class: ClassId) -> Option<MemberRef> {
        let outer = self.outer_instance(class)?;
        let depth = std::iter::successors(self.outer_instance(outer), |&class| self.outer_instance(class)).count();
        Some(self.field_named(class, &format!("this${depth}"), &Type::raw(outer)))
    }

    /// `val$x` for each captured variable.
    pub(crate) fn capture_fields(&self, class: ClassId) -> impl Iterator<Item = (&Local, MemberRef)> {
        self.captures(class).iter().filter_map(move |variable| Some((variable, self.capture_field(class, variable)?)))
    }

    pub(crate) fn capture_field(&self, class: ClassId, variable: &Local) -> Option<MemberRef> {
        let name = variable.name.name;
        let namesakes =
            self.captures(class).iter().filter(|other| other.name.name == name).position(|other| other == variable)?;
        Some(self.field_named(class, &format!("val${name}{}", "$".repeat(namesakes)), &variable.ty))
    }

    /// Not the body of an enum constant.
    pub(crate) fn is_enum_declaration(&self, class: ClassId) -> bool {
        self.source(class).is_some_and(|source| source.declaration.syntax.kind == TypeKind::Enum)
    }

    pub(crate) fn values_field(&self, class: ClassId) -> MemberRef {
        self.field_named(class, "$VALUES", &Type::array(Type::raw(class)))
    }

    pub(crate) fn has_assertions(&self, class: ClassId) -> bool {
        let Some(source) = self.source(class) else { return false };
        *cached(&source.summaries.has_assertions, || {
            let is_never_dropped = |node: Node| match node {
                Node::Stmt(Stmt { kind: StmtKind::Assert { condition, .. }, .. }) => !may_fold(condition),
                _ => false,
            };
            // An assertion that javac reduces to `true` is dropped, and only binding shows that.
            let units = || source.declaration.units().filter(|(_, code)| code.has_assert).map(|(unit, _)| unit);
            units().any(|unit| Code::parse(self.text_of(source), &source.declaration, unit).any(&is_never_dropped))
                || units().any(|unit| self.tree(class, unit).is_some_and(|tree| !tree.findings.assertions.is_empty()))
        })
    }

    /// An interface can have no such field, so a helper class holds it.
    pub(crate) fn assertion_field(&self, class: ClassId) -> MemberRef {
        let helpers = if self.is_interface(class) { self.helpers(self.outermost(class)) } else { &[] };
        helpers
            .iter()
            .find_map(|helper| helper.assertion_field())
            .unwrap_or_else(|| assertion_field_in(self.symbol(class).name))
    }
}

pub(super) fn assertion_field_in(class: Name) -> MemberRef {
    MemberRef { class, name: name!("$assertionsDisabled"), descriptor: name!("Z") }
}
