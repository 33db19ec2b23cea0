//! Inheritance, access and overriding of members.

use model::{Flags, Name};
use smallvec::SmallVec;

use super::{ClassId, FieldId, Known, MethodId, cached};
use crate::Binder;
use crate::types::Type;

impl Binder {
    pub(crate) fn same_package(&self, left: ClassId, right: ClassId) -> bool {
        left == right || self.symbol(left).name.package() == self.symbol(right).name.package()
    }

    /// Whether a member of `owner` with these flags is a member of its subclass `heir` too.
    pub(crate) fn is_inherited(&self, flags: Flags, owner: ClassId, heir: ClassId) -> bool {
        owner == heir
            || flags.intersects(Flags::PUBLIC | Flags::PROTECTED)
            || !flags.contains(Flags::PRIVATE) && self.same_package(owner, heir)
    }

    /// Whether code in `user` can name a member of `owner` through `site` (JLS 6.6).
    pub(crate) fn is_accessible(&self, flags: Flags, owner: ClassId, site: &Type, user: ClassId) -> bool {
        if flags.contains(Flags::PUBLIC) {
            return true;
        }
        if flags.contains(Flags::PRIVATE) {
            return self.outermost(owner) == self.outermost(user);
        }
        let grants_access = |subclass| {
            self.is_subclass(subclass, owner)
                && (flags.contains(Flags::STATIC) || self.as_super(site, subclass).is_some())
        };
        self.same_package(owner, user)
            || flags.contains(Flags::PROTECTED) && self.lexical_chain(user).any(grants_access)
    }

    /// A field that `class` declares or inherits.
    pub(crate) fn member_field(&self, class: ClassId, name: Name) -> Option<FieldId> {
        self.declared_field(class, name).or_else(|| {
            self.inherited(self.ancestors(class), |ancestor| {
                self.declared_field(ancestor, name).map(|field| (field, self.field(field).flags))
            })
        })
    }

    /// The field or member class that the first of `ancestors` inherits. One that is not inherited still hides others.
    pub(super) fn inherited<T>(
        &self,
        ancestors: &[ClassId],
        declared: impl Fn(ClassId) -> Option<(T, Flags)>,
    ) -> Option<T> {
        let (&heir, ancestors) = ancestors.split_first()?;
        let mut found: SmallVec<[_; 2]> =
            ancestors.iter().filter_map(|&owner| Some((owner, declared(owner)?))).collect();
        let is_hidden = |owner| found.iter().any(|&(other, _)| other != owner && self.extends(other, owner));
        let index =
            found.iter().position(|&(owner, (_, flags))| self.is_inherited(flags, owner, heir) && !is_hidden(owner))?;
        let (_, (member, _)) = found.swap_remove(index);
        Some(member)
    }

    /// The methods of a type with this name. Of those with one descriptor, only the overriding one is kept.
    pub(crate) fn member_methods(&self, site: &Type, name: Name) -> Vec<MethodId> {
        let classes = self.erased_supertypes(site);
        let mut found: Vec<MethodId> = Vec::new();
        for &class in &classes {
            let inherited_from = found.len();
            for method in self.declared_methods(class, name) {
                let flags = self.method(method).flags;
                let is_interface_static = flags.contains(Flags::STATIC) && self.is_interface(class);
                if class != classes[0] && (is_interface_static || !self.is_inherited(flags, class, classes[0])) {
                    continue;
                }
                let same = |other: &&mut MethodId| self.method_descriptor(**other) == self.method_descriptor(method);
                match found[..inherited_from].iter_mut().find(same) {
                    Some(other) if self.is_interface(other.class) && self.is_subclass(class, other.class) => {
                        *other = method;
                    }
                    Some(_) => {}
                    None => found.push(method),
                }
            }
        }
        found
    }

    /// The erased parameter types of a method as a member of `site`.
    pub(crate) fn erased_parameters(&self, site: &Type, method: MethodId) -> Vec<Type> {
        let owner = self.owner_in(site, method.class);
        let own_bound = |part: &Type| match part {
            Type::Variable(it) if it.class == method.class && it.method.is_some() => Some(self.declared_bound(*it)),
            _ => None,
        };
        let parameters = self.signature(method).parameters.iter();
        parameters.map(|parameter| self.erasure(&self.seen_from(&owner, &parameter.replace(&own_bound)))).collect()
    }

    /// Whether two methods of one name are override-equivalent as members of `site` (JLS 8.4.2).
    pub(crate) fn have_same_signature(&self, site: &Type, left: MethodId, right: MethodId) -> bool {
        let (these, those) = (&self.signature(left).parameters, &self.signature(right).parameters);
        these.len() == those.len()
            && (these.iter().zip(those).all(|(this, that)| self.erasure(this) == self.erasure(that))
                || self.erased_parameters(site, left) == self.erased_parameters(site, right))
    }

    /// The abstract methods that a class inherits or declares and does not implement.
    pub(crate) fn abstract_methods(&self, class: ClassId) -> impl Iterator<Item = MethodId> {
        let site = self.this_type(class);
        let ancestors = self.ancestors(class);
        let is_overridden = move |method: MethodId| {
            let name = self.method(method).name;
            let mut others = ancestors.iter().flat_map(|&ancestor| self.declared_methods(ancestor, name));
            others.any(|other| {
                let flags = self.method(other).flags;
                let implements =
                    !self.is_interface(other.class) && flags & (Flags::PUBLIC | Flags::ABSTRACT) == Flags::PUBLIC;
                other.class != method.class
                    && (self.is_subclass(other.class, method.class) || implements && self.is_interface(method.class))
                    && self.have_same_signature(&site, other, method)
            })
        };
        let methods = ancestors.iter().flat_map(|&ancestor| self.methods(ancestor));
        methods.filter(move |&method| self.method(method).flags.contains(Flags::ABSTRACT) && !is_overridden(method))
    }

    /// The one abstract method of a functional interface (JLS 9.8).
    pub(crate) fn function_method(&self, class: ClassId) -> Option<MethodId> {
        *cached(&self.symbol(class).facts.function, || {
            let mut methods = self.is_interface(class).then(|| self.abstract_methods(class))?;
            let site = self.this_type(class);
            let first = methods.next()?;
            methods.try_fold(first, |best, other| {
                let agrees =
                    self.method(best).name == self.method(other).name && self.have_same_signature(&site, best, other);
                agrees.then(|| if self.has_narrower_result(&site, other, best) { other } else { best })
            })
        })
    }

    pub(crate) fn has_narrower_result(&self, site: &Type, method: MethodId, other: MethodId) -> bool {
        let result =
            |it: MethodId| self.erasure(&self.seen_from(&self.owner_in(site, it.class), &self.signature(it).result));
        let (narrow, wide) = (result(method), result(other));
        narrow != wide && self.is_erased_subtype(&narrow, &wide)
    }

    /// `MethodHandle.invokeExact` and its like, which take the descriptor of each call (JLS 15.12.3).
    pub(crate) fn is_signature_polymorphic(&self, method: MethodId) -> bool {
        self.method(method).flags.contains(Flags::NATIVE | Flags::VARARGS)
            && matches!(
                &*self.symbol(method.class).name,
                "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle"
            )
    }

    pub(crate) fn is_object_method(&self, method: MethodId) -> bool {
        method.class == self.known(Known::Object)
    }
}
