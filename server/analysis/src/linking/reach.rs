//! How the workspace comes to a piece of code.

use model::ir::{Body, Handler, Inst, Pc};
use model::loader::Root;
use model::{Name, Span};

use crate::Place;
use crate::machine::{ClassId, LoaderId, MethodId, covers, recovers};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach<'w> {
    /// How often the path depends on something unknown: a branch in a dependency, or the class of a receiver.
    pub doubt: u8,
    /// The errors that callers on the path handle.
    pub caught: Caught,
    /// `None` at a root.
    pub site: Option<Site<'w>>,
}

impl<'w> Reach<'w> {
    pub fn with_doubt(self, more: u8) -> Reach<'w> {
        Reach { doubt: self.doubt + more, ..self }
    }
}

/// A place in the code of a [`Step`], by that step's index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site<'w> {
    pub step: usize,
    pub span: Span,
    pub inst: Option<&'w Inst>,
    /// The instruction is in the body of a source lambda, which may run at any time.
    pub is_in_lambda: bool,
}

/// A node of the call graph, with the site that first led to it.
pub(super) struct Step<'w> {
    pub from: Option<Site<'w>>,
    pub kind: StepKind,
}

#[derive(Clone, Copy)]
pub(super) enum StepKind {
    Method(MethodId, Edge),
    /// A class of the workspace, before any of its code runs.
    Declaration(ClassId),
    /// A line of a service file.
    Provider {
        line: Place,
        loader: LoaderId,
        root: Root,
        service: Name,
        provider: Name,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edge {
    Call,
    Initializer,
    /// The JDK may call the method, on an object that the site makes.
    Callback,
    Closure,
    /// The method need not run: its whole class is verified.
    Verification,
}

/// A set of the kinds of `LinkageError`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Caught(u16);

/// Each error, with itself and its subclasses as bits.
const ERRORS: [(&str, u16); 14] = [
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
];

impl Caught {
    pub const NONE: Caught = Caught(0);
    pub const ALL: Caught = Caught(0xfff);

    fn of(error: Name) -> Caught {
        Caught(ERRORS.iter().find(|(name, _)| error == *name).map_or(0, |&(_, bits)| bits))
    }

    /// A handler that names one of the errors expects it. One for everything does only if it goes on afterwards.
    pub fn by(body: &Body, handler: &Handler) -> Caught {
        match handler.catches {
            Some(class) if class == "java/lang/Throwable" || class == "java/lang/Error" => {
                if recovers(body, handler) {
                    Caught::ALL
                } else {
                    Caught::NONE
                }
            }
            class => class.map_or(Caught::NONE, Caught::of),
        }
    }

    pub fn and(self, other: Caught) -> Caught {
        Caught(self.0 | other.0)
    }

    pub fn handles(self, error: Name) -> bool {
        self.and(Caught::of(error)) == self
    }
}

/// The handlers of a body that catch linkage errors.
pub(super) struct Catchers<'b>(Vec<(&'b Handler, Caught)>);

impl<'b> Catchers<'b> {
    pub fn of(body: &'b Body) -> Catchers<'b> {
        let handlers = body.handlers.iter().map(|handler| (handler, Caught::by(body, handler)));
        Catchers(handlers.filter(|(_, caught)| *caught != Caught::NONE).collect())
    }

    pub fn at(&self, pc: usize) -> Caught {
        let covering = self.0.iter().filter(|(handler, _)| covers(handler, pc as Pc));
        covering.fold(Caught::NONE, |all, &(_, caught)| all.and(caught))
    }
}
