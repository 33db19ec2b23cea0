//! Verification types (JVMS 4.10.1.2).

use std::fmt;

use model::{Name, descriptor};

use super::Outcome;
use crate::error::bail;
use crate::raw::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    /// With `Kind::Reference` it only words a message.
    Primitive(Kind),
    /// The second slot of a `long` or `double`.
    UpperHalf,
    Null,
    UninitializedThis,
    /// With the offset of its `new`.
    Uninitialized(u32),
    /// A class or an array.
    Reference(Name),
    /// With the offset of the subroutine that it returns from.
    ReturnAddress(u32),
}

pub(super) const INT: Type = Type::Primitive(Kind::Int);

impl Type {
    pub fn object() -> Type {
        Type::Reference(model::name!("java/lang/Object"))
    }

    /// The type of a field descriptor.
    pub fn of(descriptor: &str) -> Outcome<Type> {
        match (descriptor::class_name(descriptor), Kind::of(descriptor)) {
            (Some(class), _) => Ok(Type::Reference(class)),
            (None, None | Some(Kind::Reference)) => bail!("{descriptor:?} is not the descriptor of a value"),
            (None, Some(kind)) => Ok(Type::Primitive(kind)),
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Type::Primitive(kind) if kind.slots() == 2)
    }

    /// What a value of this type puts in its one or two slots.
    pub fn slots(self) -> impl Iterator<Item = Type> {
        std::iter::once(self).chain(self.is_wide().then_some(Type::UpperHalf))
    }

    /// Whether instructions for this kind of value take the type. Those for references take uninitialized ones too.
    pub fn has_kind(self, kind: Kind) -> bool {
        match self {
            Type::Primitive(own) => own == kind,
            Type::Null | Type::UninitializedThis | Type::Uninitialized(_) | Type::Reference(_) => {
                kind == Kind::Reference
            }
            Type::Top | Type::UpperHalf | Type::ReturnAddress(_) => false,
        }
    }

    /// The descriptor of an array's elements.
    pub fn element(self) -> Option<&'static str> {
        let Type::Reference(name) = self else { return None };
        name.as_str().strip_prefix('[')
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Top => "no usable value",
            Type::Primitive(Kind::Int) => "`int`",
            Type::Primitive(Kind::Long) => "`long`",
            Type::Primitive(Kind::Float) => "`float`",
            Type::Primitive(Kind::Double) => "`double`",
            Type::Primitive(Kind::Reference) => "a reference",
            Type::UpperHalf => "half of a `long` or `double`",
            Type::Null => "null",
            Type::UninitializedThis => "the uninitialized `this`",
            Type::Uninitialized(_) => "an uninitialized object",
            Type::ReturnAddress(_) => "a return address",
            Type::Reference(array) if array.starts_with('[') => return write!(f, "`{}`", descriptor::display(array)),
            Type::Reference(class) => return write!(f, "`{}`", class.binary()),
        })
    }
}
