//! Erasure, supertypes, capture and boxing.

use std::sync::Arc;

use model::Name;

use super::{ALL_PRIMITIVES, Bounds, Primitive, PrimitiveExt, Type};
use crate::Binder;
use crate::symbols::{ClassId, Known, MAX_ANCESTORS};

impl Binder {
    pub(crate) fn object(&self) -> Type {
        Type::raw(self.known(Known::Object))
    }

    pub(crate) fn string(&self) -> Type {
        Type::raw(self.known(Known::String))
    }

    /// The type of `this` in a class.
    pub(crate) fn this_type(&self, class: ClassId) -> Type {
        Type::Class(class, self.type_parameters(class).iter().copied().map(Type::Variable).collect())
    }

    pub(crate) fn is_raw(&self, ty: &Type) -> bool {
        matches!(ty, Type::Class(class, arguments) if arguments.is_empty() && !self.type_parameters(*class).is_empty())
    }

    /// Looks through type variables and wildcards.
    pub(crate) fn upper_bound(&self, ty: &Type) -> Type {
        match ty {
            Type::Variable(variable) => self.upper_bound(&self.declared_bound(*variable)),
            Type::Wildcard(bounds) | Type::Captured(bounds) => {
                bounds.upper.as_ref().map_or_else(|| self.object(), |upper| self.upper_bound(upper))
            }
            _ => ty.clone(),
        }
    }

    pub(crate) fn erasure(&self, ty: &Type) -> Type {
        match ty {
            Type::Unknown | Type::Null | Type::Primitive(_) => ty.clone(),
            Type::Class(class, _) => Type::raw(*class),
            Type::Array(element) => Type::array(self.erasure(element)),
            Type::Variable(_) | Type::Wildcard(_) | Type::Captured(_) => self.erasure(&self.upper_bound(ty)),
            Type::Intersection(components) => self.erasure(&components[0]),
            Type::Inferring(_) => self.object(),
        }
    }

    pub(crate) fn write_descriptor(&self, ty: &Type, out: &mut String) {
        match ty {
            Type::Primitive(primitive) => out.push(primitive.letter().into()),
            Type::Class(class, _) => out.extend(["L", &self.symbol(*class).name, ";"]),
            Type::Array(element) => {
                out.push('[');
                self.write_descriptor(element, out);
            }
            Type::Unknown | Type::Null => self.write_descriptor(&self.object(), out),
            _ => self.write_descriptor(&self.erasure(ty), out),
        }
    }

    pub(crate) fn descriptor(&self, ty: &Type) -> Name {
        let mut text = String::new();
        self.write_descriptor(ty, &mut text);
        Name::new(&text)
    }

    pub(crate) fn descriptor_of<'t>(&self, parameters: impl IntoIterator<Item = &'t Type>, result: &Type) -> Name {
        let mut text = String::from("(");
        for parameter in parameters {
            self.write_descriptor(parameter, &mut text);
        }
        text.push(')');
        self.write_descriptor(result, &mut text);
        Name::new(&text)
    }

    /// The class or array name of a reference type's erasure; `None` if that class was not found.
    pub(crate) fn runtime_name(&self, ty: &Type) -> Option<Name> {
        match self.erasure(ty) {
            Type::Class(class, _) => self.exists(class).then(|| self.symbol(class).name),
            Type::Array(element) => {
                (element.is_primitive() || self.runtime_name(&element).is_some()).then(|| self.descriptor(ty))
            }
            _ => None,
        }
    }

    /// Subtyping between erased reference types.
    pub(crate) fn is_erased_subtype(&self, sub: &Type, sup: &Type) -> bool {
        match (sub, sup) {
            (Type::Null, _) => true,
            (Type::Class(sub, _), Type::Class(sup, _)) => self.is_subclass(*sub, *sup),
            (Type::Array(sub), Type::Array(sup)) => self.is_erased_subtype(sub, sup),
            (Type::Array(_), Type::Class(sup, _)) => self.array_supertypes().contains(sup),
            _ => sub == sup,
        }
    }

    pub(crate) fn array_supertypes(&self) -> [ClassId; 3] {
        [Known::Object, Known::Serializable, Known::Cloneable].map(|known| self.known(known))
    }

    /// The parameterization of `target` that `ty` is a subtype of.
    pub(crate) fn as_super(&self, ty: &Type, target: ClassId) -> Option<Type> {
        match ty {
            Type::Class(class, _) if *class == target => Some(ty.clone()),
            Type::Class(class, _) if !self.is_subclass(*class, target) => None,
            Type::Class(..) if self.type_parameters(target).is_empty() => Some(Type::raw(target)),
            Type::Class(..) => {
                let towards_target = |ty: &Type| {
                    let leads_there = |parent: &&Type| parent.class().is_some_and(|it| self.is_subclass(it, target));
                    Some(self.seen_from(ty, self.supertypes(ty.class()?).iter().find(leads_there)?))
                };
                let mut path = std::iter::successors(Some(ty.clone()), towards_target).take(MAX_ANCESTORS);
                path.find(|step| step.class() == Some(target)).or(Some(Type::raw(target)))
            }
            Type::Array(_) => self.array_supertypes().contains(&target).then(|| Type::raw(target)),
            Type::Intersection(components) => components.iter().find_map(|part| self.as_super(part, target)),
            Type::Variable(_) | Type::Wildcard(_) | Type::Captured(_) => {
                self.as_super(&self.capture(&self.upper_bound(ty)), target)
            }
            _ => None,
        }
    }

    /// A type that is written inside a class, as it reads in `owner`, a parameterization of that class.
    pub(crate) fn seen_from(&self, owner: &Type, declared: &Type) -> Type {
        match owner {
            Type::Class(class, arguments) if !arguments.is_empty() => {
                declared.substitute(self.type_parameters(*class), arguments)
            }
            _ if self.is_raw(owner) => self.erasure(declared),
            _ => declared.clone(),
        }
    }

    /// The parameterization of `class` through which a value of type `site` has its members.
    pub(crate) fn owner_in(&self, site: &Type, class: ClassId) -> Type {
        if self.type_parameters(class).is_empty() {
            return Type::raw(class);
        }
        self.as_super(&self.capture(site), class).map_or(Type::raw(class), |owner| self.capture(&owner))
    }

    /// Capture conversion (JLS 5.1.10).
    pub(crate) fn capture(&self, ty: &Type) -> Type {
        self.without_wildcards(ty, |bounds, declared| {
            let upper = self.greatest_lower_bound(bounds.upper.iter().cloned().chain([declared]));
            Type::Captured(Arc::new(Bounds { upper: Some(upper), lower: bounds.lower.clone() }))
        })
    }

    /// The parameterization of a functional interface that a lambda implements (JLS 9.9).
    pub(crate) fn ground(&self, ty: &Type) -> Type {
        self.without_wildcards(ty, |bounds, declared| match (&bounds.lower, &bounds.upper) {
            (Some(bound), _) | (_, Some(bound @ Type::Inferring(_))) => bound.clone(),
            (None, upper) => self.greatest_lower_bound(upper.iter().cloned().chain([declared])),
        })
    }

    fn without_wildcards(&self, ty: &Type, replace: impl Fn(&Bounds, Type) -> Type) -> Type {
        let (Type::Class(class, arguments), true) = (ty, ty.has_wildcards()) else { return ty.clone() };
        let parameters = self.type_parameters(*class);
        let replaced = arguments.iter().zip(parameters).map(|(argument, parameter)| match argument {
            Type::Wildcard(bounds) => {
                replace(bounds, self.declared_bound(*parameter).substitute(parameters, arguments))
            }
            _ => argument.clone(),
        });
        Type::Class(*class, replaced.collect())
    }

    pub(crate) fn boxed(&self, ty: &Type) -> Type {
        ty.primitive().map_or_else(|| ty.clone(), |primitive| Type::raw(self.box_class(primitive)))
    }

    /// The primitive type that `ty` is, or that it unboxes to.
    pub(crate) fn unboxed(&self, ty: &Type) -> Option<Primitive> {
        match ty {
            Type::Primitive(Primitive::Void) => None,
            Type::Primitive(primitive) => Some(*primitive),
            Type::Class(class, _) => {
                let name = self.symbol(*class).name;
                ALL_PRIMITIVES
                    .into_iter()
                    .find(|primitive| *primitive != Primitive::Void && name == primitive.box_name())
            }
            Type::Intersection(components) => components.iter().find_map(|component| self.unboxed(component)),
            Type::Variable(_) | Type::Wildcard(_) | Type::Captured(_) => self.unboxed(&self.upper_bound(ty)),
            _ => None,
        }
    }
}
