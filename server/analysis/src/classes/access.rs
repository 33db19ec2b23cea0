//! The checks of deriving (JVMS 5.3.5), resolving (5.4.3), access control (5.4.4) and selection (5.4.6).
//!
//! Where a class is incomplete in the model, a check finds no member and no error.

use model::ir::{Call, InvokeKind, MemberRef};
use model::{Class, Flags, Method, Name, descriptor};

use super::{ClassId, Classes, Denial, FieldId, Incompatibility, LinkError, MethodId};

fn require(holds: bool, error: impl FnOnce() -> LinkError) -> Result<(), LinkError> {
    if holds { Ok(()) } else { Err(error()) }
}

/// The methods of a class that are inherited and cannot be overridden.
fn final_methods(class: &Class) -> &[usize] {
    struct FinalMethods(Box<[usize]>);
    let is_final =
        |&index: &usize| class.methods[index].flags & (Flags::FINAL | Flags::PRIVATE | Flags::STATIC) == Flags::FINAL;
    &class.memo.get_or_make(|| FinalMethods((0..class.methods.len()).filter(is_final).collect())).0
}

impl Classes<'_> {
    /// A package that two loaders split is a fault of the loaders, which has its own rule.
    fn same_package_name(&self, one: ClassId, other: ClassId) -> bool {
        one == other || self[one].name.package_name() == self[other].name.package_name()
    }

    pub fn check_class_is_accessible(&self, from: ClassId, class: ClassId) -> Result<(), LinkError> {
        let is_public = self[class].flags().contains(Flags::PUBLIC) || self[class].declared().is_none();
        require(is_public || self.same_package_name(from, class), || LinkError::Denied(class, Denial::Class))
    }

    fn check_member_access(
        &self,
        from: ClassId,
        [named, owner]: [ClassId; 2],
        member: MemberRef,
        flags: Flags,
    ) -> Result<(), LinkError> {
        if flags.contains(Flags::PUBLIC) || from == owner && named == owner {
            return Ok(());
        }
        let host = |id: ClassId| {
            let class = &self[id];
            class.declared().and_then(|class| class.nest_host).unwrap_or(class.name)
        };
        let may_extend = |class, supertype| self.is_subtype(class, supertype) != Some(false);
        let is_related = flags.contains(Flags::STATIC) || may_extend(from, named) || may_extend(named, from);
        // javac lets a nested class go through the class around it.
        let is_nested_source =
            self[from].declared().is_some_and(|from| from.origin.is_source() && from.nesting.outer().is_some());
        let allowed = match flags {
            _ if flags.contains(Flags::PRIVATE) => host(from) == host(owner),
            _ if flags.contains(Flags::PROTECTED) && (is_nested_source || may_extend(from, owner) && is_related) => {
                true
            }
            _ => self.same_package_name(from, owner),
        };
        require(allowed, || LinkError::Denied(owner, Denial::Member(member, flags)))
    }

    pub fn check_supertype(&self, class: ClassId, supertype: ClassId, as_interface: bool) -> Result<(), LinkError> {
        let Some(declared) = self[supertype].declared() else { return Ok(()) };
        let changed = |how| move || LinkError::Incompatible(supertype, how);
        require(declared.is_interface() == as_interface, changed(Incompatibility::Kind))?;
        require(!declared.flags.contains(Flags::FINAL), changed(Incompatibility::Final))?;
        let permitted = &declared.permitted_subclasses;
        let is_permitted = permitted.is_empty() || permitted.contains(&self[class].name);
        require(is_permitted, changed(Incompatibility::Sealed { subtype: class }))?;
        self.check_class_is_accessible(class, supertype)
    }

    /// No method of a class may override a final one.
    pub fn check_overrides(&self, class: ClassId) -> Result<(), LinkError> {
        for ancestor in self.lineage(class).skip(1) {
            let Some(declared) = self[ancestor].declared() else { continue };
            for &index in final_methods(declared) {
                let method = &declared.methods[index];
                if let Some(own) = self.declared_method(class, method.name, method.descriptor)
                    && self.can_override(own, MethodId { class: ancestor, index })
                {
                    let member = MemberRef { class: declared.name, name: method.name, descriptor: method.descriptor };
                    return Err(LinkError::Incompatible(ancestor, Incompatibility::FinalMethod(member)));
                }
            }
        }
        Ok(())
    }

    fn no_member<T>(&self, class: ClassId, member: MemberRef) -> Result<Option<T>, LinkError> {
        require(self[class].incomplete, || LinkError::MissingMember(class, member)).map(|()| None)
    }

    /// `class` is what `member.class` means to `from`.
    pub fn check_field(
        &self,
        from: ClassId,
        class: ClassId,
        member: MemberRef,
        wants_static: bool,
        writes: bool,
    ) -> Result<Option<FieldId>, LinkError> {
        let Some(field) = self.find_field(class, member.name, member.descriptor) else {
            return self.no_member(class, member);
        };
        let (owner, is_static) = (field.class, field.is_static);
        self.check_member_access(from, [class, owner], member, self.field(field).flags)?;
        let changed = || LinkError::Incompatible(owner, Incompatibility::Static { member, is_static });
        require(is_static == wants_static, changed)?;
        require(!(writes && field.is_final) || owner == from, || LinkError::Denied(owner, Denial::FinalField(member)))?;
        Ok(Some(field))
    }

    /// `class` is what the call's class means to `from`.
    pub fn check_call(&self, from: ClassId, class: ClassId, call: Call) -> Result<Option<MethodId>, LinkError> {
        let member = call.method;
        let changed = |class, how| move || LinkError::Incompatible(class, how);
        require(self[class].is_interface() == call.on_interface, changed(class, Incompatibility::Kind))?;
        let Some(method) = self.find_method(class, member.name, member.descriptor) else {
            return self.no_member(class, member);
        };
        let (flags, is_static) = (self.method(method).flags, self.method(method).is_static());
        self.check_member_access(from, [class, method.class], member, flags)?;
        let fits = is_static == (call.kind == InvokeKind::Static);
        require(fits, changed(method.class, Incompatibility::Static { member, is_static }))?;
        let has_target = call.kind != InvokeKind::Special || !flags.contains(Flags::ABSTRACT);
        require(has_target || self[class].incomplete, changed(class, Incompatibility::Unimplemented(method)))?;
        Ok(Some(method))
    }

    pub fn check_lambda_type(&self, interface: ClassId) -> Result<(), LinkError> {
        let class = &self[interface];
        let is_sealed = class.is_interface() && class.declared().is_some_and(|it| !it.permitted_subclasses.is_empty());
        let changed = || LinkError::Incompatible(interface, Incompatibility::NoLambdaType { is_sealed });
        require(class.is_interface() && !is_sealed, changed)
    }

    /// Whether an interface has a method that a lambda compiled for this one implements, itself or by a bridge.
    pub fn has_function(&self, interface: ClassId, name: Name, signature: Name) -> bool {
        let arity = |signature: Name| descriptor::parameters(&signature).count();
        let declarations = self[interface].supertypes.iter().filter_map(|&each| self[each].declared());
        let mut methods = declarations.flat_map(|class| &class.methods);
        self[interface].incomplete
            || methods.any(|each| each.name == name && arity(each.descriptor) == arity(signature))
    }

    /// The verifier lets any object pass for an interface, so only the call finds out. A copy of the interface under
    /// another loader is a fault of the loaders.
    pub fn check_implements(&self, class: ClassId, interface: ClassId) -> Result<(), LinkError> {
        let fits = self.is_subtype(class, interface) != Some(false) || self.twin_of(class, interface).is_some();
        require(fits, || LinkError::Incompatible(class, Incompatibility::LacksInterface(interface)))
    }

    /// The method that a virtual call of `resolved` runs on an object of `class`.
    pub fn check_selection(&self, class: ClassId, resolved: MethodId) -> Result<Option<MethodId>, LinkError> {
        let Some(selected) = self.select(class, resolved) else { return Ok(None) };
        let has_body = |id: &MethodId| !self.method(*id).flags.contains(Flags::ABSTRACT);
        let changed = |how| move || LinkError::Incompatible(class, how);
        if !has_body(&selected) {
            let is_unknown = self[class].incomplete;
            return require(is_unknown, changed(Incompatibility::Unimplemented(resolved))).map(|()| None);
        }
        let Method { name, descriptor, flags, .. } = *self.method(selected);
        let is_visible = flags.intersects(Flags::PUBLIC | Flags::PRIVATE) || !self[resolved.class].is_interface();
        let member = MemberRef { class: self[selected.class].name, name, descriptor };
        require(is_visible, || LinkError::Denied(selected.class, Denial::Member(member, flags)))?;
        if selected.class != class && self[selected.class].is_interface() {
            let candidates = self.maximally_specific(class, name, descriptor);
            let defaults = candidates.into_iter().filter(has_body).count();
            require(defaults <= 1, changed(Incompatibility::ConflictingDefaults(resolved)))?;
        }
        Ok(Some(selected))
    }
}
