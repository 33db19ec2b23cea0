//! Resolving fields and methods (JVMS 5.4.3) and selecting the method that a call runs (JVMS 5.4.6).

use model::ir::MemberRef;
use model::{Class, Field, Flags, Method, Name};
use rustc_hash::FxHashMap;

use super::{ClassId, Flow, Machine, Member};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldId {
    /// The class that declares it.
    pub class: ClassId,
    pub index: u32,
    /// Its place in an instance, or in its class's statics.
    pub slot: u32,
    pub is_final: bool,
    pub is_static: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MethodId {
    /// The class that declares it.
    pub class: ClassId,
    pub index: usize,
}

#[derive(Default)]
pub(super) struct Caches {
    fields: FxHashMap<(ClassId, MemberRef), Option<FieldId>>,
    methods: FxHashMap<(ClassId, MemberRef), Option<MethodId>>,
    selected: FxHashMap<(ClassId, MethodId), Option<MethodId>>,
}

impl<'w> Machine<'w> {
    pub fn field(&self, id: FieldId) -> &'w Field {
        &self.classes[id.class].declared().expect("only declared classes have fields").fields[id.index as usize]
    }

    pub fn method(&self, id: MethodId) -> &'w Method {
        &self.classes[id.class].declared().expect("only declared classes have methods").methods[id.index]
    }

    /// The field that the code of `from` means.
    pub fn resolve_field(&mut self, from: ClassId, reference: MemberRef) -> Flow<Option<FieldId>> {
        if let Some(&field) = self.members.fields.get(&(from, reference)) {
            return Ok(field);
        }
        let index_in = |class: &Class| class.field_index(reference.name, reference.descriptor);
        let field = self.resolve_class(from, reference.class)?.and_then(|class| self.find_field(class, index_in));
        field.map_or(Ok(()), |field| self.check_member(from, Member::Field(field)))?;
        self.members.fields.insert((from, reference), field);
        Ok(field)
    }

    pub fn field_named(&self, class: ClassId, name: &str) -> Option<FieldId> {
        self.find_field(class, |class| class.fields.iter().position(|field| field.name == name))
    }

    /// Looks in each class up the chain, and in its interfaces before its superclass.
    fn find_field(&self, class: ClassId, index_in: impl Fn(&Class) -> Option<usize>) -> Option<FieldId> {
        let with_interfaces = |class: ClassId| {
            let inherited =
                self.classes[class].interfaces.iter().flat_map(|&each| self.classes[each].supertypes.iter());
            std::iter::once(class).chain(inherited.copied())
        };
        self.classes
            .lineage(class)
            .flat_map(with_interfaces)
            .find_map(|class| Some(self.field_id(class, index_in(self.classes[class].declared()?)?)))
    }

    pub fn field_id(&self, class: ClassId, index: usize) -> FieldId {
        let fields = &self.classes[class].declared().expect("only declared classes have fields").fields;
        let is_static = |field: &Field| field.flags.contains(Flags::STATIC);
        let slot = match is_static(&fields[index]) {
            true => index,
            false => {
                self.classes[class].zeroed.len() - fields[index..].iter().filter(|field| !is_static(field)).count()
            }
        };
        let is_final = fields[index].flags.contains(Flags::FINAL);
        FieldId { class, index: index as u32, slot: slot as u32, is_final, is_static: is_static(&fields[index]) }
    }

    /// The method that the code of `from` means.
    pub fn resolve_method(&mut self, from: ClassId, reference: MemberRef) -> Flow<Option<MethodId>> {
        if let Some(&method) = self.members.methods.get(&(from, reference)) {
            return Ok(method);
        }
        let class = self.resolve_class(from, reference.class)?;
        let method = class.and_then(|class| self.find_method(class, reference.name, reference.descriptor));
        method.map_or(Ok(()), |method| self.check_member(from, Member::Method(method)))?;
        self.members.methods.insert((from, reference), method);
        Ok(method)
    }

    pub fn declared_method(&self, class: ClassId, name: Name, descriptor: Name) -> Option<MethodId> {
        Some(MethodId { class, index: self.classes[class].declared()?.method_index(name, descriptor)? })
    }

    pub fn find_method(&self, class: ClassId, name: Name, descriptor: Name) -> Option<MethodId> {
        if name == "<init>" {
            return self.declared_method(class, name, descriptor);
        }
        let in_classes = self.classes.lineage(class).find_map(|class| self.declared_method(class, name, descriptor));
        in_classes.or_else(|| self.interface_method(class, name, descriptor)).or_else(|| self.polymorphic(class, name))
    }

    /// A signature polymorphic method (JVMS 2.9.3), which takes any descriptor.
    fn polymorphic(&self, class: ClassId, name: Name) -> Option<MethodId> {
        let declared = self.classes[class].declared().filter(|class| class.name.package() == "java/lang/invoke")?;
        let takes_anything =
            |method: &Method| method.name == name && method.flags.contains(Flags::NATIVE | Flags::VARARGS);
        Some(MethodId { class, index: declared.methods.iter().position(takes_anything)? })
    }

    /// A maximally specific method of the interfaces of `class`: one with a body, if there is one.
    fn interface_method(&self, class: ClassId, name: Name, descriptor: Name) -> Option<MethodId> {
        let specific = self.maximally_specific(class, name, descriptor).into_iter();
        specific.min_by_key(|&method| self.method(method).flags.contains(Flags::ABSTRACT))
    }

    /// The methods of the interfaces of `class` that no other of them overrides (JVMS 5.4.3.3).
    pub(super) fn maximally_specific(&self, class: ClassId, name: Name, descriptor: Name) -> Vec<MethodId> {
        let interfaces = self.classes[class].supertypes.iter().filter(|&&each| self.classes[each].is_interface());
        let candidates: Vec<_> = interfaces
            .filter_map(|&interface| self.declared_method(interface, name, descriptor))
            .filter(|&method| !self.method(method).flags.intersects(Flags::PRIVATE | Flags::STATIC))
            .collect();
        let overridden = |method: &MethodId| {
            candidates
                .iter()
                .any(|other| other != method && self.classes[other.class].supertypes.contains(&method.class))
        };
        candidates.iter().copied().filter(|method| !overridden(method)).collect()
    }

    /// The method that a virtual call of `resolved` runs on an object of `class`.
    pub fn select(&mut self, class: ClassId, resolved: MethodId) -> Option<MethodId> {
        let method = self.method(resolved);
        if class == resolved.class || method.flags.intersects(Flags::PRIVATE | Flags::FINAL) {
            return Some(resolved);
        }
        if let Some(&selected) = self.members.selected.get(&(class, resolved)) {
            return selected;
        }
        let lineage: Vec<_> = self.classes.lineage(class).take_while(|&each| each != resolved.class).collect();
        let mut selected = self.classes[class].supertypes.contains(&resolved.class).then_some(resolved);
        for &each in lineage.iter().rev() {
            match self.declared_method(each, method.name, method.descriptor) {
                Some(candidate) if selected.is_none_or(|overridden| self.can_override(candidate, overridden)) => {
                    selected = Some(candidate)
                }
                None if self.classes[each].declared().is_some_and(|class| class.gains_methods) => selected = None,
                _ => {}
            }
        }
        if selected.is_some_and(|selected| self.classes[selected.class].is_interface()) {
            // A missing supertype may hold the method that really runs.
            let complete = !self.classes[class].incomplete;
            selected = self.interface_method(class, method.name, method.descriptor).filter(|_| complete);
        }
        self.members.selected.insert((class, resolved), selected);
        selected
    }

    /// JVMS 5.4.5.
    pub(super) fn can_override(&self, method: MethodId, overridden: MethodId) -> bool {
        !self.method(method).flags.intersects(Flags::PRIVATE | Flags::STATIC)
            && (self.method(overridden).flags.intersects(Flags::PUBLIC | Flags::PROTECTED)
                || self.same_runtime_package(method.class, overridden.class))
    }

    pub fn same_runtime_package(&self, one: ClassId, other: ClassId) -> bool {
        let (one, other) = (&self.classes[one], &self.classes[other]);
        one.loader == other.loader && one.name.package() == other.name.package()
    }
}
