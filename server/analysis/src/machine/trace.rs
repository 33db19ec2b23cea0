//! What a run leaves behind: its calls, and the facts that rules and views read.

use model::{Name, Span};

use super::{ClassId, FieldId, LoaderId, Machine, MethodId, ObjectId, Value};
use crate::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FrameId(u32);

impl FrameId {
    pub const ENTRY: FrameId = FrameId(0);

    pub(super) fn at(index: usize) -> FrameId {
        FrameId(index as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Later events have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct EventId(u32);

impl EventId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An instruction in one call. Its frame's callers are the whole stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub frame: FrameId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub caller: Option<Site>,
    pub class: ClassId,
    pub kind: FrameKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FrameKind {
    Entry,
    Method(usize),
    Lambda,
    /// The procedure of JVMS 5.5. It calls that of the supertypes, and then `<clinit>`.
    Initialization(Trigger),
    /// The bottom of another thread's stack; its caller is the code that handed the work over.
    Thread,
    /// The JDK has been handed an object, and may call it at any time, or never.
    Callback,
}

/// Why a class is needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trigger {
    Entry,
    New,
    Call(Name),
    Read(Name),
    Write(Name),
    Subtype(ClassId),
    LambdaBody,
    /// The name of the JDK's method, such as `Class.forName`.
    Reflection(&'static str),
}

/// An operation that tells two classes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    InstanceOf,
    Catch,
    /// A cast, or the JDK's method that makes one.
    Cast(Option<&'static str>),
    /// `==`, or the JDK's method that compares.
    Comparison(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Monitor {
    Class(ClassId),
    Object(ObjectId),
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub fact: Fact,
    pub at: Site,
    pub certain: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Fact {
    /// A class's own initializer starts. The site is in its `Initialization` frame.
    Started { class: ClassId },
    /// An initializer can only throw. `thrown_at` is where the exception first came from.
    Failed { class: ClassId, exception: Option<ClassId>, thrown_at: Site, blame: Option<EventId> },
    /// The initializer of `from` needs a class that this thread is still initializing.
    Reentered { class: ClassId, from: ClassId, trigger: Trigger },
    /// Another thread needs a class that is still being initialized, and waits.
    Blocked { class: ClassId, trigger: Trigger },
    /// The thread of a `Blocked` event holds a monitor.
    HeldWhileBlocked { blocked: EventId, monitor: Monitor, locked_at: Site },
    /// An initializer waits, in the named method, for the thread of a `Blocked` event.
    Waited { blocked: EventId, method: String },
    /// An initializer takes a monitor.
    Locked { class: ClassId, monitor: Monitor },
    /// A thread first uses a class while it holds a monitor.
    StartedUnderLock { class: ClassId, monitor: Monitor, locked_at: Site },

    /// A stand-in is given for the first logger of this method, so its library does not start.
    LoggingLeftOut { factory: MethodId },

    /// A static is read during its class's initialization, before anything wrote it.
    EarlyRead { field: FieldId },
    /// A field of an object that is being built is read before anything wrote it.
    UnsetField { field: FieldId },
    /// The code compares the null of an early read with another reference.
    Compared { read: EventId, with: Value },
    /// A static is written during its class's initialization.
    InitWrite { field: FieldId, value: Value, previous: Value },

    /// A property or environment variable was taken to be unset. `key` is its name, where it is just one.
    AssumedUnset { key: Option<Name> },
    /// The run relied on which files, classes or JVM there are, which may differ where the program is deployed.
    Absent,
    /// The run asked where a class was loaded from, or by whom, which may differ there too.
    AskedOrigin,

    /// A test fails that would pass if `actual` and `expected` were one class.
    Mismatch { test: Test, actual: ClassId, expected: ClassId },
    /// A loader's code defines a class.
    Defined { class: ClassId },
    /// Another thread checks for the class of a `Defined` event, with no lock in common.
    Raced { definition: EventId },
    /// Loading or linking fails because of which loader has which class.
    Refused(super::Refusal),
    /// A handler goes on after the exception of a `Refused` or `Mismatch` event, or after another that wraps it.
    Handled { refusal: EventId, is_wrapped: bool },
    /// Code tests such an exception for exactly its class, in a `catch` or otherwise.
    Recognized { cause: EventId, class: ClassId },
    /// An unknown test decides whether a failing cast runs, and may be about the value's loader.
    Guarded { cast: EventId },
    /// Another loader has the class that a `Refused` look-up has missed.
    SeenElsewhere { refusal: EventId, class: ClassId },
    /// A look-up by name succeeds, after one for the same name has failed.
    FoundAfterAll { name: Name },
    /// The first write to a static from outside its class's initializer.
    StaticWrite { field: FieldId },
    /// A static is read that has had no such write, while its copy under another loader has.
    SplitRead { field: FieldId, write: EventId },
    /// The program exits.
    Exit,
    /// The running thread waits until another has done its work.
    Joined,
    /// A call touches the world. Only a run that notes its gaps records these.
    Effect { kind: super::EffectKind, method: super::MethodId },
    /// Code outside the JDK reads or sets a system property.
    Property(super::PropertyUse),
    /// Code that might start classes is not followed.
    Gap(super::Gap),
    /// A loader was asked for a class.
    Asked { loader: LoaderId, name: Name },
}

impl Fact {
    /// Whether the run has relied on something that may differ where the program is deployed.
    pub fn is_about_surroundings(&self) -> bool {
        matches!(self, Fact::Absent | Fact::AskedOrigin)
    }
}

impl<'w> Machine<'w> {
    pub fn record(&mut self, fact: Fact) -> EventId {
        self.events.push(Event { fact, at: self.site, certain: self.certain });
        EventId(self.events.len() as u32 - 1)
    }

    /// The running instruction, for the log.
    pub(super) fn trace_site(&self) -> String {
        let method = self.method_at(self.site.frame).map_or("", |method| method.name.as_str());
        format!("{}.{method}:{}", self.classes[self.current_class()].name, self.site.span.start)
    }

    pub fn event(&self, id: EventId) -> &Event {
        &self.events[id.0 as usize]
    }

    /// The id that the next event gets.
    pub fn next_event(&self) -> EventId {
        EventId(self.events.len() as u32)
    }

    pub fn events_from(&self, first: EventId) -> impl DoubleEndedIterator<Item = (EventId, &Event)> + Clone {
        self.events.iter().enumerate().skip(first.0 as usize).map(|(index, event)| (EventId(index as u32), event))
    }

    pub fn trace(&self) -> impl DoubleEndedIterator<Item = (EventId, &Event)> + Clone {
        self.events_from(EventId(0))
    }

    pub fn frame(&self, id: FrameId) -> &Frame {
        &self.frames[id.0 as usize]
    }

    /// The id that the next frame gets.
    pub fn next_frame(&self) -> FrameId {
        FrameId(self.frames.len() as u32)
    }

    /// The code of the method that a frame runs.
    pub fn code_of(&self, frame: FrameId) -> Option<crate::Cfg<'w>> {
        let Frame { class, kind: FrameKind::Method(index), .. } = *self.frame(frame) else { return None };
        self.classes.body(super::MethodId { class, index }).map(crate::Cfg::of)
    }

    /// Runs `run` in a new frame, called from the present site.
    pub fn in_frame<T>(&mut self, class: ClassId, kind: FrameKind, span: Span, run: impl FnOnce(&mut Self) -> T) -> T {
        let caller = self.site;
        self.frames.push(Frame { caller: Some(caller), class, kind });
        self.site = Site { frame: FrameId(self.frames.len() as u32 - 1), span };
        self.spent.depth += 1;
        let result = run(self);
        self.spent.depth -= 1;
        self.site = caller;
        result
    }

    /// `site`, then its callers.
    pub fn stack(&self, site: Site) -> impl Iterator<Item = Site> + Clone {
        std::iter::successors(Some(site), |site| self.frame(site.frame).caller)
    }

    pub fn place(&self, site: Site) -> Option<Place> {
        let origin = self.classes[self.frame(site.frame).class].declared()?.origin;
        Some(Place::Code { origin, span: site.span })
    }

    /// The classes that are being initialized in these frames.
    pub fn initializing_at(&self, sites: impl Iterator<Item = Site>) -> impl Iterator<Item = ClassId> {
        let frames = sites.map(|site| self.frame(site.frame));
        frames.filter(|frame| matches!(frame.kind, FrameKind::Initialization(_))).map(|frame| frame.class)
    }

    pub fn is_static_initializer(&self, frame: FrameId) -> bool {
        self.method_at(frame).is_some_and(|method| method.name == "<clinit>")
    }

    /// The method that a frame runs.
    pub fn method_at(&self, frame: FrameId) -> Option<&model::Method> {
        let Frame { class, kind: FrameKind::Method(index), .. } = *self.frame(frame) else { return None };
        Some(&self.classes[class].declared()?.methods[index])
    }
}
