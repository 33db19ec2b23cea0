//! Annotations with their values (JVMS 4.7.16), in the same form from source and from a class file.

use crate::{Constant, Name, descriptor};

/// A declaration of a class that can have annotations. Members go by their index in the class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotated {
    Class,
    Field(usize),
    Method(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub class: Name,
    /// Reflection sees it. This is also assumed in source where the annotation's own class is missing.
    pub is_visible: bool,
    /// The elements that are written out. Those left at their default are not among them.
    pub elements: Vec<(Name, ElementValue)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ElementValue {
    Constant(Constant),
    /// A class literal, by the descriptor of its type.
    Class(Name),
    Enum {
        class: Name,
        constant: Name,
    },
    Annotation(Annotation),
    Array(Vec<ElementValue>),
    /// Source that does not bind to a value.
    Unknown,
}

impl Annotation {
    /// The items of an array, or the one value of any other element. An element that is not written has none.
    pub fn values(&self, element: &str) -> &[ElementValue] {
        match self.elements.iter().find(|(name, _)| *name == element) {
            Some((_, ElementValue::Array(items))) => items,
            Some((_, value)) => std::slice::from_ref(value),
            None => &[],
        }
    }

    pub fn strings(&self, element: &str) -> Vec<String> {
        self.values(element).iter().filter_map(ElementValue::as_string).collect()
    }

    pub fn classes(&self, element: &str) -> Vec<Name> {
        self.values(element).iter().filter_map(ElementValue::as_class).collect()
    }

    pub fn nested(&self, element: &str) -> impl Iterator<Item = &Annotation> {
        self.values(element).iter().filter_map(|value| match value {
            ElementValue::Annotation(annotation) => Some(annotation),
            _ => None,
        })
    }

    /// The names of the enum constants in an element.
    pub fn enum_constants(&self, element: &str) -> impl Iterator<Item = Name> {
        self.values(element).iter().filter_map(|value| match value {
            ElementValue::Enum { constant, .. } => Some(*constant),
            _ => None,
        })
    }

    pub fn boolean(&self, element: &str) -> Option<bool> {
        match self.values(element) {
            [ElementValue::Constant(Constant::Int(value))] => Some(*value != 0),
            _ => None,
        }
    }
}

impl ElementValue {
    pub fn as_string(&self) -> Option<String> {
        match self {
            ElementValue::Constant(Constant::String(units)) => Some(String::from_utf16_lossy(units)),
            _ => None,
        }
    }

    /// The class or array that a class literal names.
    pub fn as_class(&self) -> Option<Name> {
        match self {
            ElementValue::Class(ty) => descriptor::class_name(ty),
            _ => None,
        }
    }
}
