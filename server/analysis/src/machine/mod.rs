//! The abstract JVM: it executes the IR on partly known values, by JVMS 5.3 to 5.5, and leaves a trace.
//!
//! One [`Machine`] runs one entry. A known branch is followed; an unknown one runs both ways and joins.

mod arguments;
mod budget;
mod class_states;
mod closures;
pub(crate) mod constructions;
mod effects;
mod exceptions;
mod execute;
mod frame;
pub(crate) mod gaps;
mod heap;
mod hosted;
pub(crate) mod identity;
pub(crate) mod imports;
mod initialization;
mod invoke;
mod jdk;
mod join;
pub(crate) mod lifetimes;
mod loading;
pub(crate) mod loggers;
mod loops;
mod mode;
mod objects;
mod observer;
mod opaque;
mod property_uses;
mod resolution;
mod run;
mod shuffle;
pub(crate) mod static_copies;
mod statics;
mod summary;
mod text;
mod trace;
pub(crate) mod trial;
mod type_tests;
mod value;

use std::sync::atomic::AtomicBool;

use model::Span;
use rustc_hash::FxHashSet;

pub(crate) use self::arguments::is_settings_file;
pub(crate) use self::constructions::{Construction, FieldUse, UseKind};
pub use self::effects::EffectKind;
pub(crate) use self::gaps::Gap;
pub(crate) use self::heap::{InitState, Native, Object, ObjectId};
pub(crate) use self::identity::Refusal;
pub(crate) use self::invoke::Invocation;
pub(crate) use self::jdk::starts_with_the_jvm;
pub(crate) use self::lifetimes::{HoldKind, Keeper, KeeperRoot, LateUse, LockOrder, NeedKind};
pub(crate) use self::loggers::Logging;
pub(crate) use self::mode::Mode;
pub(crate) use self::observer::{Executed, Observer};
pub(crate) use self::property_uses::{PropertyUse, is_read_once_by_jdk};
pub(crate) use self::resolution::LinkFailure;
pub(crate) use self::shuffle::Shuffle;
pub(crate) use self::text::MAX_TEXT;
pub(crate) use self::trace::{Event, EventId, Fact, Frame, FrameId, FrameKind, Monitor, Site, Test, Trigger};
pub(crate) use self::trial::Trial;
pub(crate) use self::value::Value;
use crate::World;
use crate::classes::Classes;
pub(crate) use crate::classes::{
    ClassId, FieldId, Incompatibility, LinkError, LoaderId, Lookup, Member, MethodId, Shape,
};
use crate::intrinsics;

/// Why an operation gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// No path goes on from here: each has thrown, exited or blocked. Exceptions wait in `Machine::thrown`.
    NoReturn,
    /// An intrinsic or the JDK's own code met a value that it cannot work with. The call is tried another way.
    Unmodelled,
}

pub(crate) type Flow<T> = Result<T, Stop>;

pub(crate) struct Machine<'w> {
    pub world: &'w dyn World,
    pub mode: Mode,
    /// Once this is set, the run is cut off at its next call.
    pub cancel: Option<&'w AtomicBool>,

    pub classes: Classes<'w>,
    pub states: class_states::ClassStates,
    loader_objects: loading::LoaderObjects,
    pub identity: identity::Identity,
    pub lifetimes: lifetimes::Lifetimes,
    static_copies: static_copies::StaticCopies,
    pub constructions: constructions::Constructions,
    resolved: resolution::Resolved,
    imports: imports::Imports,
    loggers: loggers::Loggers,
    pub arguments: arguments::Arguments,
    texts: text::Texts,
    sets: value::Sets,
    objects: objects::Allocator<'w>,
    pub library: intrinsics::State,

    /// The state of the path that is running.
    pub heap: heap::Heap<'w>,
    /// Exceptions on their way to a handler, each with the state that it left.
    thrown: Vec<exceptions::Thrown<'w>>,
    /// The instruction that is running.
    pub site: Site,
    /// Whether the running path is taken on every run of the entry.
    pub certain: bool,
    /// The classes that this thread is initializing, outermost first.
    pub initializing: Vec<initialization::InProgress>,
    pub thread: u32,
    /// Whether some caller would go on after an exception.
    catching: bool,
    spent: budget::Spent,
    /// Code of the user's is in the hands of code that is not followed.
    code_escaped: bool,
    /// A chain of initializers was longer than the mode follows.
    pub met_long_chain: bool,
    /// Something may depend on [`Mode::shuffle`].
    pub met_chance: bool,

    pub frames: Vec<Frame>,
    pub events: Vec<Event>,
    reentries: FxHashSet<(ClassId, ClassId, bool)>,
    observer: Option<Box<dyn Observer>>,
    pub trial: Option<Trial>,
}

impl<'w> Machine<'w> {
    pub fn new(world: &'w dyn World, mode: Mode) -> Machine<'w> {
        let mut machine = Machine {
            world,
            mode,
            cancel: world.cancel_flag(),
            classes: Classes::new(world),
            states: Default::default(),
            loader_objects: Default::default(),
            identity: Default::default(),
            lifetimes: Default::default(),
            static_copies: Default::default(),
            constructions: Default::default(),
            resolved: Default::default(),
            imports: Default::default(),
            loggers: Default::default(),
            arguments: Default::default(),
            texts: Default::default(),
            sets: Default::default(),
            objects: Default::default(),
            library: Default::default(),
            heap: Default::default(),
            thrown: Vec::new(),
            site: Site { frame: FrameId::ENTRY, span: Span::default() },
            certain: true,
            initializing: Vec::new(),
            thread: 0,
            catching: false,
            spent: Default::default(),
            code_escaped: false,
            met_long_chain: false,
            met_chance: false,
            frames: Vec::new(),
            events: Vec::new(),
            reentries: Default::default(),
            observer: None,
            trial: None,
        };
        let class = machine.primitive(b'V');
        machine.frames.push(Frame { caller: None, class, kind: FrameKind::Entry });
        machine
    }

    /// The class whose code is running.
    pub fn current_class(&self) -> ClassId {
        self.frame(self.site.frame).class
    }
}
