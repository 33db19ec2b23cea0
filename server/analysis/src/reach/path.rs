//! How the workspace comes to a piece of code, and what is unsure about that.

use model::ir::{Body, Pc};
use model::loader::Root;
use model::{Name, Span};

use super::caught::Caught;
use super::outline::nested_body;
use crate::Place;
use crate::classes::{ClassId, Classes, LoaderId, MethodId};

bitflags::bitflags! {
    /// Why a path might not be taken.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Doubts: u8 {
        /// A library takes a branch that it could avoid. The workspace's own branches are there to be taken.
        const BRANCH = 1;
        /// A call is paired with one of the classes that could receive it.
        const RECEIVER = 1 << 1;
        /// A function or an object is handed over, and nothing is seen to call it.
        const CALLBACK = 1 << 2;
        /// A provider is on the path, and nothing is seen to ask for it.
        const PROVIDER = 1 << 3;
        /// The code lies in an archive of the workspace that may have libraries merged into it.
        const MERGED = 1 << 4;
        /// A framework loads the class under a condition that could not be worked out.
        const CONDITION = 1 << 5;
        /// A string spells the class, and nothing is seen to load it.
        const SPELLED = 1 << 6;
        /// The failing call itself fails only for a guessed object, so coming to the call shows nothing.
        const PAIRING = 1 << 7;
    }
}

impl Doubts {
    /// All but branches, which only choose among code that is surely there to run.
    pub const GUESSES: Doubts = Doubts::all().difference(Doubts::BRANCH);
}

/// One way to a place in the code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Path {
    pub doubts: Doubts,
    /// How many of its steps are guesses. The walk takes the paths with the fewest first.
    pub guesses: u8,
    /// The errors that callers on the path handle.
    pub caught: Caught,
    /// Where it ends; `None` at a root.
    pub site: Option<Site>,
}

impl Path {
    pub fn with(self, doubt: Doubts) -> Path {
        let guesses = self.guesses.saturating_add(doubt.intersects(Doubts::GUESSES).into());
        Path { doubts: self.doubts | doubt, guesses, ..self }
    }

    pub fn with_if(self, applies: bool, doubt: Doubts) -> Path {
        if applies { self.with(doubt) } else { self }
    }

    /// The same path, for a call that also needs the object which `made` leads to.
    pub fn needing(self, made: Path) -> Path {
        Path {
            doubts: self.doubts | made.doubts,
            guesses: self.guesses.max(made.guesses),
            caught: self.caught.and(made.caught),
            site: self.site,
        }
    }

    /// Lower is surer: 0 for no doubt at all, 1 for branches alone.
    pub fn rank(self) -> usize {
        usize::from(!self.doubts.is_empty()) + usize::from(self.guesses)
    }
}

/// A place in the code of a [`Step`], by that step's index.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub step: u32,
    pub span: Span,
    /// The instruction, if the step runs code.
    pub pc: Option<Pc>,
}

/// A node of the call graph, with the site that first led to it.
pub(crate) struct Step {
    pub from: Option<Site>,
    pub kind: StepKind,
    /// Those of the path to it.
    pub guesses: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum StepKind {
    Code(Code, Edge),
    /// A class of the workspace, before any of its code runs.
    Declaration(ClassId),
    /// A host uses a class that a file or an annotation names.
    Hosted {
        host: &'static str,
        class: Name,
        named_at: Place,
    },
    /// A line of a service file.
    Provider {
        line: Place,
        loader: LoaderId,
        root: Root,
        service: Name,
        provider: Name,
    },
}

/// A method's body, or the body of a lambda that is written in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub method: MethodId,
    /// 0 for the method itself. Its source lambdas are numbered on from there, each before those inside it.
    pub nested: u16,
}

impl Code {
    pub fn of(method: MethodId) -> Code {
        Code { method, nested: 0 }
    }

    pub fn body<'w>(self, classes: &Classes<'w>) -> Option<&'w Body> {
        nested_body(classes.body(self.method)?, self.nested)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edge {
    Call,
    /// A virtual call, if it meets an object of the method's class.
    GuessedCall,
    Initializer,
    /// The JDK may call the method, on an object that the site makes.
    Callback,
    Closure,
    /// The method need not run: its whole class is verified.
    Verification,
}
