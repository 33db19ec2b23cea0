//! The link errors that code handles.

use model::Name;
use model::ir::{Body, Handler, Pc};

use crate::flow::{covers, recovers};

/// A set of the kinds of `LinkageError`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Caught(u16);

/// Each error, with itself and its subclasses as bits.
const ERRORS: [(&str, u16); 16] = [
    ("java/lang/NoClassDefFoundError", 0x1),
    ("java/lang/ClassCircularityError", 0x2),
    ("java/lang/VerifyError", 0x4),
    ("java/lang/UnsupportedClassVersionError", 0x8),
    ("java/lang/ClassFormatError", 0x18),
    ("java/lang/NoSuchMethodError", 0x20),
    ("java/lang/NoSuchFieldError", 0x40),
    ("java/lang/AbstractMethodError", 0x80),
    ("java/lang/InstantiationError", 0x100),
    ("java/lang/IllegalAccessError", 0x200),
    ("java/lang/IncompatibleClassChangeError", 0x7e0),
    ("java/lang/BootstrapMethodError", 0x800),
    // What the JDK makes of the error of a lambda whose interface is sealed.
    ("java/lang/InternalError", 0x800),
    ("java/lang/LinkageError", 0xfff),
    ("java/lang/Error", 0xfff),
    ("java/lang/Throwable", 0xfff),
];

impl Caught {
    pub const NONE: Caught = Caught(0);
    pub const ALL: Caught = Caught(0xfff);

    fn of(error: Name) -> Caught {
        Caught(ERRORS.iter().find(|(name, _)| error == *name).map_or(0, |&(_, bits)| bits))
    }

    /// A handler that only wraps an error and throws again handles nothing.
    pub fn by(body: &Body, handler: &Handler) -> Caught {
        let named = handler.catches.map_or(Caught::NONE, Caught::of);
        if named != Caught::NONE && recovers(body, handler) { named } else { Caught::NONE }
    }

    pub fn and(self, other: Caught) -> Caught {
        Caught(self.0 | other.0)
    }

    pub fn handles(self, error: Name) -> bool {
        self.and(Caught::of(error)) == self
    }
}

/// Whether a handler is for a class or member that is not there, be it to reflection or to the linker.
pub(super) fn catches_absence(body: &Body, handler: &Handler) -> bool {
    const ABSENCES: [&str; 3] =
        ["java/lang/ClassNotFoundException", "java/lang/NoSuchMethodException", "java/lang/NoSuchFieldException"];
    let Some(class) = handler.catches else { return false };
    let is_link_error =
        Caught::of(class) != Caught::NONE && !["java/lang/Throwable", "java/lang/Error"].contains(&&*class);
    ABSENCES.contains(&class.as_str()) || is_link_error || Caught::by(body, handler) != Caught::NONE
}

/// The handlers of a body that catch link errors.
pub(super) struct Catchers<'b>(Vec<(&'b Handler, Caught)>);

impl<'b> Catchers<'b> {
    pub fn of(body: &'b Body) -> Catchers<'b> {
        let handlers = body.handlers.iter().map(|handler| (handler, Caught::by(body, handler)));
        Catchers(handlers.filter(|(_, caught)| *caught != Caught::NONE).collect())
    }

    pub fn at(&self, pc: Pc) -> Caught {
        let covering = self.0.iter().filter(|(handler, _)| covers(handler, pc));
        covering.fold(Caught::NONE, |all, &(_, caught)| all.and(caught))
    }
}
