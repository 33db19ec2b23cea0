//! Least upper and greatest lower bounds (JLS 4.10.4 and 5.1.10).

use super::{Solver, Type};
use crate::Binder;
use crate::symbols::ClassId;

/// How deep a least upper bound follows type arguments, which can go on for ever.
const MAX_LUB_DEPTH: u32 = 2;

impl Binder {
    pub(crate) fn greatest_lower_bound(&self, types: impl IntoIterator<Item = Type>) -> Type {
        let object = self.object();
        let implies = |sub: &Type, sup: &Type| match sup {
            Type::Class(class, _) => self.as_super(sub, *class).is_some(),
            _ => sub.is_proper() && sup.is_proper() && Solver::new(self).is_subtype(sub, sup),
        };
        let mut kept: Vec<Type> = Vec::new();
        for ty in types {
            for component in ty.components().iter().filter(|component| **component != object) {
                if *component == Type::Unknown {
                    return Type::Unknown;
                }
                if let Some(raw) =
                    kept.iter_mut().find(|other| self.is_raw(other) && other.class() == component.class())
                {
                    *raw = component.clone();
                } else if !kept.iter().any(|other| other == component || implies(other, component)) {
                    kept.retain(|other| !implies(component, other));
                    kept.push(component.clone());
                }
            }
        }
        kept.sort_by_key(|ty| ty.class().is_some_and(|class| self.is_interface(class)));
        if kept.is_empty() { object } else { Type::intersection(kept) }
    }

    pub(crate) fn least_upper_bound(&self, types: &[Type]) -> Type {
        self.lub(types, 0)
    }

    fn lub(&self, all: &[Type], depth: u32) -> Type {
        let mut types: Vec<&Type> = Vec::new();
        for ty in all {
            if *ty != Type::Null && !types.contains(&ty) {
                types.push(ty);
            }
        }
        match types[..] {
            [] => return Type::Null,
            [only] => return only.clone(),
            _ if types.contains(&&Type::Unknown) => return Type::Unknown,
            _ => {}
        }
        let is_above_all = |top: &&&Type| {
            types.iter().all(|ty| !self.is_unchecked(ty, top) && Solver::new(self).is_certain_subtype(ty, top))
        };
        if let Some(&top) = types.iter().find(is_above_all) {
            return top.clone();
        }
        let elements = types.iter().map(|ty| self.upper_bound(ty).element().filter(|it| !it.is_primitive()).cloned());
        if let Some(elements) = elements.collect::<Option<Vec<_>>>() {
            return Type::array(self.lub(&elements, depth));
        }
        let mut shared = self.erased_supertypes(types[0]);
        shared.retain(|&class| types.iter().all(|ty| self.as_super(ty, class).is_some()));
        let is_minimal = |&&class: &&ClassId| !shared.iter().any(|&it| it != class && self.is_subclass(it, class));
        self.greatest_lower_bound(shared.iter().filter(is_minimal).map(|&class| self.merged(&types, class, depth)))
    }

    /// Whether `from` has `to`'s class only as a raw type, so that the conversion is unchecked (JLS 5.1.9).
    pub(crate) fn is_unchecked(&self, from: &Type, to: &Type) -> bool {
        let is_unbounded = |ty: &Type| matches!(ty, Type::Wildcard(it) if it.upper.is_none() && it.lower.is_none());
        match (from, to) {
            (Type::Array(from), Type::Array(to)) => self.is_unchecked(from, to),
            (_, Type::Class(class, arguments)) if !arguments.iter().all(is_unbounded) => {
                self.as_super(from, *class).is_some_and(|found| found.arguments().is_empty())
            }
            _ => false,
        }
    }

    /// Every class and interface that has members for values of this type.
    pub(crate) fn erased_supertypes(&self, ty: &Type) -> Vec<ClassId> {
        match self.upper_bound(ty) {
            Type::Class(class, _) => self.ancestors(class).to_vec(),
            Type::Array(_) => self.array_supertypes().to_vec(),
            Type::Intersection(components) => {
                let mut classes = Vec::new();
                for class in components.iter().flat_map(|component| self.erased_supertypes(component)) {
                    if !classes.contains(&class) {
                        classes.push(class);
                    }
                }
                classes
            }
            _ => Vec::new(),
        }
    }

    /// The least parameterization of `class` that contains those of all `types`.
    fn merged(&self, types: &[&Type], class: ClassId, depth: u32) -> Type {
        let views: Vec<Type> = types.iter().filter_map(|ty| self.as_super(ty, class)).collect();
        let count = views.iter().map(|view| view.arguments().len()).min().unwrap_or(0);
        let arguments = (0..count).map(|index| {
            let mut column = views.iter().map(|view| &view.arguments()[index]);
            let first = &views[0].arguments()[index];
            if column.clone().all(|argument| argument == first) {
                return first.clone();
            }
            if depth >= MAX_LUB_DEPTH {
                return Type::wildcard(None, None);
            }
            let uppers = column.by_ref().map(|argument| match argument {
                Type::Wildcard(_) => self.upper_bound(argument),
                _ => argument.clone(),
            });
            Type::wildcard(Some(self.lub(&uppers.collect::<Vec<_>>(), depth + 1)), None)
        });
        Type::Class(class, arguments.collect())
    }
}
