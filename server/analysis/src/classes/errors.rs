//! The ways in which linking fails.

use std::rc::Rc;

use model::ir::MemberRef;
use model::loader::Root;
use model::{Flags, Name, name};

use super::{ClassId, Classes, MethodId};

/// A class file's major version is its Java release plus this.
pub(crate) const VERSION_OFFSET: u16 = 44;

pub(crate) type Linked<T> = Result<T, Unlinked>;

/// Why a reference gives nothing.
#[derive(Clone, Debug)]
pub(crate) enum Unlinked {
    /// The model lacks something, so the JVM may well link it.
    Unknown,
    Fault(Rc<Fault>),
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub error: LinkError,
    /// The class whose declaration fails to link, if the fault is not in the reference itself.
    pub subtype: Option<ClassId>,
}

impl From<LinkError> for Unlinked {
    fn from(error: LinkError) -> Unlinked {
        Unlinked::Fault(Rc::new(Fault { error, subtype: None }))
    }
}

/// A `LinkageError`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LinkError {
    MissingClass(Name),
    MissingMember(ClassId, MemberRef),
    Incompatible(ClassId, Incompatibility),
    Denied(ClassId, Denial),
    TooNew(ClassId),
    Malformed { name: Name, root: Root, reason: String, is_misnamed: bool },
    Unverifiable { class: ClassId, method: Name, reason: String },
}

/// How a class differs from what other code was compiled against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Incompatibility {
    /// It is a class where an interface is needed, or the other way round.
    Kind,
    Final,
    Sealed {
        subtype: ClassId,
    },
    Circular,
    Abstract,
    FinalMethod(MemberRef),
    Static {
        member: MemberRef,
        is_static: bool,
    },
    LacksInterface(ClassId),
    /// A lambda is made for what is now a class, or is sealed.
    NoLambdaType {
        is_sealed: bool,
    },
    /// A lambda in `host` was compiled for another method of the interface.
    LambdaLacks {
        host: ClassId,
        method: MethodId,
    },
    Unimplemented(MethodId),
    ConflictingDefaults(MethodId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Denial {
    Class,
    Member(MemberRef, Flags),
    FinalField(MemberRef),
    Unexported { module: Name },
    Unread { reader: Name },
}

impl LinkError {
    pub fn thrown_class(&self) -> Name {
        match self {
            LinkError::MissingClass(_) | LinkError::Malformed { is_misnamed: true, .. } => {
                name!("java/lang/NoClassDefFoundError")
            }
            LinkError::MissingMember(_, member) if member.descriptor.starts_with('(') => {
                name!("java/lang/NoSuchMethodError")
            }
            LinkError::MissingMember(..) => name!("java/lang/NoSuchFieldError"),
            LinkError::Incompatible(_, Incompatibility::Circular) => name!("java/lang/ClassCircularityError"),
            LinkError::Incompatible(_, Incompatibility::Abstract) => name!("java/lang/InstantiationError"),
            LinkError::Incompatible(_, Incompatibility::Unimplemented(_) | Incompatibility::LambdaLacks { .. }) => {
                name!("java/lang/AbstractMethodError")
            }
            LinkError::Incompatible(_, Incompatibility::NoLambdaType { is_sealed: false }) => {
                name!("java/lang/BootstrapMethodError")
            }
            LinkError::Incompatible(_, Incompatibility::NoLambdaType { is_sealed: true }) => {
                name!("java/lang/InternalError")
            }
            LinkError::Incompatible(..) => name!("java/lang/IncompatibleClassChangeError"),
            LinkError::Denied(..) => name!("java/lang/IllegalAccessError"),
            LinkError::TooNew(_) => name!("java/lang/UnsupportedClassVersionError"),
            LinkError::Malformed { .. } => name!("java/lang/ClassFormatError"),
            LinkError::Unverifiable { .. } => name!("java/lang/VerifyError"),
        }
    }

    /// The name of the class at fault.
    pub fn subject(&self, classes: &Classes<'_>) -> Name {
        match *self {
            LinkError::MissingClass(name) | LinkError::Malformed { name, .. } => name,
            LinkError::MissingMember(class, _)
            | LinkError::Incompatible(class, _)
            | LinkError::Denied(class, _)
            | LinkError::TooNew(class)
            | LinkError::Unverifiable { class, .. } => classes[class].name,
        }
    }

    /// The name and descriptor of the member at fault.
    pub fn member(&self, classes: &Classes<'_>) -> Option<(Name, Name)> {
        match *self {
            LinkError::MissingMember(_, member)
            | LinkError::Incompatible(
                _,
                Incompatibility::FinalMethod(member) | Incompatibility::Static { member, .. },
            )
            | LinkError::Denied(_, Denial::Member(member, _) | Denial::FinalField(member)) => {
                Some((member.name, member.descriptor))
            }
            LinkError::Incompatible(
                _,
                Incompatibility::LambdaLacks { method, .. }
                | Incompatibility::Unimplemented(method)
                | Incompatibility::ConflictingDefaults(method),
            ) => Some((classes.method(method).name, classes.method(method).descriptor)),
            _ => None,
        }
    }

    /// The class at fault, if it could be defined.
    pub fn class(&self) -> Option<ClassId> {
        match *self {
            LinkError::MissingClass(_) | LinkError::Malformed { .. } => None,
            LinkError::MissingMember(class, _)
            | LinkError::Incompatible(class, _)
            | LinkError::Denied(class, _)
            | LinkError::TooNew(class)
            | LinkError::Unverifiable { class, .. } => Some(class),
        }
    }
}
