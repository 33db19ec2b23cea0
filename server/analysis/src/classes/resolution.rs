//! Resolving the references in code (JVMS 5.4.3), with the reason for each failure.

use model::ir::{Call, MemberRef};
use model::loader::Root;
use model::{Flags, Name, descriptor};

use super::{
    ClassId, Classes, FieldId, Incompatibility, LinkError, Linked, LoaderId, Lookup, MethodId, Unlinked, modules,
};
use crate::Malformed;

impl Classes<'_> {
    /// Loads and derives a class through a declared loader (JVMS 5.3).
    pub fn load(&mut self, loader: LoaderId, name: Name) -> Linked<ClassId> {
        let lookup = self.find(loader, name);
        self.check_loading(loader, name, lookup)
    }

    fn check_loading(&self, loader: LoaderId, name: Name, lookup: Lookup) -> Linked<ClassId> {
        match lookup {
            Lookup::Found(class) => self[class].defect.clone().map_or(Ok(class), |fault| Err(Unlinked::Fault(fault))),
            Lookup::Missing if !self.may_exist(name) => Err(LinkError::MissingClass(name).into()),
            Lookup::Missing => Err(Unlinked::Unknown),
            Lookup::Unknown => Err(self.malformed(loader, name).map_or(Unlinked::Unknown, Unlinked::from)),
        }
    }

    fn malformed(&self, loader: LoaderId, name: Name) -> Option<LinkError> {
        self.loaders[loader].declared?;
        self.loaders.visible_roots(loader).into_iter().find_map(|root| {
            let Malformed { reason, is_misnamed, .. } = self.world.find_class(root, name)?.err()?.clone();
            Some(LinkError::Malformed { name, root, reason, is_misnamed })
        })
    }

    /// Resolves a class that the code of `from` names (JVMS 5.4.3.1). For an array, it gives the element class.
    pub fn resolve_class(&mut self, from: ClassId, name: Name) -> Linked<ClassId> {
        let name = if name.is_array() { descriptor::element_class(&name).ok_or(Unlinked::Unknown)? } else { name };
        if name == self[from].name {
            return Ok(from);
        }
        let lookup = self.find(self[from].loader, name);
        self.check_lookup(from, name, lookup)
    }

    /// Whether no check of access can keep any code from a class.
    pub fn is_accessible_to_all(&self, class: ClassId) -> bool {
        self[class].flags().contains(Flags::PUBLIC) && modules::is_exported_to_all(self.world, &self[class])
    }

    /// [`Classes::resolve_class`], given what the loader of `from` has found.
    pub fn check_lookup(&self, from: ClassId, name: Name, lookup: Lookup) -> Linked<ClassId> {
        let class = self.check_loading_for(from, name, lookup)?;
        self.judge(from, self.check_class_is_accessible(from, class))?;
        match modules::denial(self.world, &self[from], &self[class]) {
            Some(denial) => Err(LinkError::Denied(class, denial).into()),
            None => Ok(class),
        }
    }

    /// The same for a class that is only loaded, with no check of access.
    pub fn check_loading_for(&self, from: ClassId, name: Name, lookup: Lookup) -> Linked<ClassId> {
        if lookup == Lookup::Missing && self.is_gap(from, &LinkError::MissingClass(name)) {
            return Err(Unlinked::Unknown);
        }
        self.check_loading(self[from].loader, name, lookup)
    }

    /// `named` is what the reference's class means to `from`.
    pub fn resolve_field(&self, from: ClassId, named: ClassId, access: FieldAccess) -> Linked<FieldId> {
        let field = self.check_field(from, named, access.field, access.is_static, access.writes);
        self.judge(from, field)?.ok_or(Unlinked::Unknown)
    }

    /// `named` is what the call's class means to `from`.
    pub fn resolve_method(&self, from: ClassId, named: ClassId, call: Call) -> Linked<MethodId> {
        if call.method.class.is_array() {
            return Err(Unlinked::Unknown);
        }
        self.judge(from, self.check_call(from, named, call))?.ok_or(Unlinked::Unknown)
    }

    /// The method that the code of `from` means, without the checks.
    pub fn method_named_by(&mut self, from: ClassId, method: MemberRef) -> Option<MethodId> {
        let named = self.find(self[from].loader, method.class).found()?;
        self.find_method(named, method.name, method.descriptor)
    }

    /// The method that a call in the code of `from` runs on an object of `class`, without the checks.
    pub fn callee_on(&mut self, class: ClassId, from: ClassId, call: Call) -> Option<MethodId> {
        let resolved = self.method_named_by(from, call.method)?;
        if call.kind == model::ir::InvokeKind::Special { Some(resolved) } else { self.select(class, resolved) }
    }

    /// The field that the code of `from` means, without the checks.
    pub fn field_named_by(&mut self, from: ClassId, field: MemberRef) -> Option<FieldId> {
        let named = self.find(self[from].loader, field.class).found()?;
        self.find_field(named, field.name, field.descriptor)
    }

    /// Turns an error in the code of `from` that only shows a gap in the model into an unknown.
    pub fn judge<T>(&self, from: ClassId, result: Result<T, LinkError>) -> Linked<T> {
        result.map_err(|error| if self.is_gap(from, &error) { Unlinked::Unknown } else { error.into() })
    }

    /// Whether the JDK that is read is another than the one that runs the code.
    fn has_other_jdk(&self) -> bool {
        self.world.jdk_version() != Some(self.world.java())
    }

    /// Whether a class that no loader finds may be there all the same.
    pub fn may_exist(&self, class: Name) -> bool {
        // Java 11 dropped the enterprise packages, and the JDK's internals change with each release.
        let enterprise = ["javax/", "org/omg/", "javafx/"].iter().filter(|_| self.world.java() < 11);
        let mut in_jdk = ["java/", "jdk/", "sun/", "com/sun/"].iter().chain(enterprise);
        self.world.may_be_provided(class) || self.has_other_jdk() && in_jdk.any(|prefix| class.starts_with(prefix))
    }

    /// Whether `from` gets a shaded module's bundled copy of a class, and not the one on this path.
    fn is_replaced_by_shading(&self, from: ClassId, class: Name) -> bool {
        let is_on_path = |root: &Root| self.world.loaders().iter().any(|loader| loader.path.contains(root));
        self.world.packaging().shaded_modules.iter().any(|module| {
            let is_in_reach =
                !module.relocates(class) || self[from].root.is_some_and(|root| module.parts.contains(&root));
            is_in_reach
                && module.parts.iter().any(|root| !is_on_path(root) && self.world.find_class(*root, class).is_some())
        })
    }

    /// Whether an error in the code of `from` only shows a gap in the model, or is the compiler's to report.
    fn is_gap(&self, from: ClassId, error: &LinkError) -> bool {
        if self.is_replaced_by_shading(from, error.subject(self)) {
            return true;
        }
        let sources = self[from].root.filter(|root| matches!(root, Root::Sources(_)));
        let Some(class) = error.class() else {
            let LinkError::MissingClass(name) = *error else { return false };
            return sources.is_some_and(|sources| !self.world.counts_on(sources, name));
        };
        let declarations = || self[class].supertypes.iter().filter_map(|&each| self[each].declared());
        let is_for_javac =
            sources.is_some_and(|sources| declarations().all(|each| self.world.is_compiled_against(sources, each)));
        // An annotation processor may add members to a source class.
        let is_generated = matches!(
            error,
            LinkError::MissingMember(..) | LinkError::Incompatible(_, Incompatibility::Unimplemented(_))
        ) && declarations().any(|each| each.may_gain_members);
        is_for_javac || is_generated || self.has_other_jdk() && self[class].in_jdk
    }
}

/// An instruction that reads or writes a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldAccess {
    pub field: MemberRef,
    pub is_static: bool,
    pub writes: bool,
}

impl FieldAccess {
    pub fn of(op: &model::ir::Op) -> Option<FieldAccess> {
        use model::ir::Op::{GetField, GetStatic, PutField, PutStatic};
        let (GetStatic { field, .. } | PutStatic { field, .. } | GetField { field, .. } | PutField { field, .. }) = *op
        else {
            return None;
        };
        let is_static = matches!(op, GetStatic { .. } | PutStatic { .. });
        Some(FieldAccess { field, is_static, writes: matches!(op, PutStatic { .. } | PutField { .. }) })
    }
}
