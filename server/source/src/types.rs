//! Java's types, and the operations on them that need no class.

mod bounds;
mod inference;
mod primitives;
mod relations;

use std::sync::Arc;

pub(crate) use inference::Solver;
pub(crate) use primitives::{ALL_PRIMITIVES, PrimitiveExt};
pub(crate) use syntax::ast::Primitive;

use crate::symbols::ClassId;

/// A type with more parts loses its arguments, because substitution can double a type at each step.
const MAX_TYPE_SIZE: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    /// The type of what did not bind.
    Unknown,
    Null,
    Primitive(Primitive),
    /// A generic class without arguments is raw.
    Class(ClassId, Arguments),
    Array(Arc<Type>),
    Variable(TypeVariable),
    Wildcard(Arc<Bounds>),
    /// Captures with equal bounds count as equal, which errs only towards accepting code.
    Captured(Arc<Bounds>),
    /// The first component is the erasure.
    Intersection(Arc<[Type]>),
    /// A variable of a [`Solver`].
    Inferring(usize),
}

/// A class's own type arguments, then those of the classes that it is an inner member of.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Arguments(Option<Arc<[Type]>>);

impl std::ops::Deref for Arguments {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl FromIterator<Type> for Arguments {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Arguments {
        let types = types.into_iter();
        let is_empty = types.size_hint().1 == Some(0);
        Arguments((!is_empty).then(|| types.collect()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeVariable {
    pub class: ClassId,
    /// The index of the method that declares it, unless the class does.
    pub method: Option<u32>,
    pub index: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub upper: Option<Type>,
    pub lower: Option<Type>,
}

impl Type {
    pub const BOOLEAN: Type = Type::Primitive(Primitive::Boolean);
    pub const INT: Type = Type::Primitive(Primitive::Int);
    pub const VOID: Type = Type::Primitive(Primitive::Void);

    pub fn raw(class: ClassId) -> Type {
        Type::Class(class, Arguments::default())
    }

    pub fn array(element: Type) -> Type {
        Type::Array(Arc::new(element))
    }

    pub fn wildcard(upper: Option<Type>, lower: Option<Type>) -> Type {
        let flattened = |bound: Option<Type>, side: fn(&Bounds) -> &Option<Type>| match &bound {
            Some(Type::Wildcard(inner)) => side(inner).clone(),
            _ => bound,
        };
        let (upper, lower) = (flattened(upper, |bounds| &bounds.upper), flattened(lower, |bounds| &bounds.lower));
        Type::Wildcard(Arc::new(Bounds { upper, lower }))
    }

    /// `Unknown` for no components.
    pub fn intersection(mut components: Vec<Type>) -> Type {
        if components.len() > 1 {
            Type::Intersection(components.into())
        } else {
            components.pop().unwrap_or(Type::Unknown)
        }
    }

    /// The parts of an intersection, or else the type itself.
    pub fn components(&self) -> &[Type] {
        match self {
            Type::Intersection(components) => components,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn class(&self) -> Option<ClassId> {
        match *self {
            Type::Class(class, _) => Some(class),
            _ => None,
        }
    }

    pub fn arguments(&self) -> &[Type] {
        match self {
            Type::Class(_, arguments) => arguments,
            _ => &[],
        }
    }

    pub fn primitive(&self) -> Option<Primitive> {
        match *self {
            Type::Primitive(primitive) => Some(primitive),
            _ => None,
        }
    }

    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Array(element) => Some(element),
            _ => None,
        }
    }

    /// The first byte of a primitive type's descriptor, or `L`.
    pub fn letter(&self) -> u8 {
        self.primitive().map_or(b'L', PrimitiveExt::letter)
    }

    /// `T` for `? super T` and its capture; otherwise the type itself.
    pub fn lower_bound(&self) -> &Type {
        match self {
            Type::Wildcard(bounds) | Type::Captured(bounds) => bounds.lower.as_ref().unwrap_or(self),
            _ => self,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::Primitive(_))
    }

    pub fn has_wildcards(&self) -> bool {
        self.arguments().iter().any(|argument| matches!(argument, Type::Wildcard(_)))
    }

    /// Whether no inference variable occurs in it.
    pub fn is_proper(&self) -> bool {
        !self.any(&mut |part| matches!(part, Type::Inferring(_)))
    }

    /// Whether the test holds for this type or a part of it.
    pub fn any(&self, test: &mut impl FnMut(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Class(_, arguments) => arguments.iter().any(|argument| argument.any(test)),
                Type::Intersection(components) => components.iter().any(|component| component.any(test)),
                Type::Array(element) => element.any(test),
                Type::Wildcard(bounds) | Type::Captured(bounds) => {
                    bounds.upper.iter().chain(&bounds.lower).any(|bound| bound.any(test))
                }
                _ => false,
            }
    }

    /// Replaces the type variables and inference variables for which `replacement` answers.
    pub fn replace(&self, replacement: &impl Fn(&Type) -> Option<Type>) -> Type {
        let replaced = self.replace_parts(replacement);
        let mut size = 0;
        let is_too_large = replaced.any(&mut |_| {
            size += 1;
            size > MAX_TYPE_SIZE
        });
        if is_too_large { replaced.class().map_or(Type::Unknown, Type::raw) } else { replaced }
    }

    fn replace_parts(&self, replacement: &impl Fn(&Type) -> Option<Type>) -> Type {
        let part = |part: &Type| part.replace_parts(replacement);
        match self {
            Type::Unknown | Type::Null | Type::Primitive(_) => self.clone(),
            Type::Variable(_) | Type::Inferring(_) => replacement(self).unwrap_or_else(|| self.clone()),
            Type::Class(class, arguments) => Type::Class(*class, arguments.iter().map(part).collect()),
            Type::Array(element) => Type::array(part(element)),
            Type::Intersection(components) => Type::Intersection(components.iter().map(part).collect()),
            Type::Wildcard(bounds) => Type::wildcard(bounds.upper.as_ref().map(part), bounds.lower.as_ref().map(part)),
            Type::Captured(bounds) => Type::Captured(Arc::new(Bounds {
                upper: bounds.upper.as_ref().map(part),
                lower: bounds.lower.as_ref().map(part),
            })),
        }
    }

    pub fn substitute(&self, variables: &[TypeVariable], values: &[Type]) -> Type {
        self.replace(&|part| {
            let position = variables.iter().position(|variable| *part == Type::Variable(*variable))?;
            values.get(position).cloned()
        })
    }
}
