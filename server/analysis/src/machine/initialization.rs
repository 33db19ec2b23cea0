//! The initialization procedure of JVMS 5.5.

use std::rc::Rc;

use model::{Class, name};

use super::gaps;
use super::identity;
use super::imports;
use super::{
    ClassId, Fact, Flow, FrameKind, Gap, InitState, Machine, MethodId, Monitor, Native, Object, Stop, Trigger, Value,
};

/// Of the monitors that are held when a class starts, the innermost are noted. A chain under locks holds thousands.
const MAX_NOTED_MONITORS: usize = 16;

/// A class on the running thread's stack of initializations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InProgress {
    pub class: ClassId,
    /// How many objects its initializer has made so far.
    pub(super) allocated: usize,
}

impl<'w> Machine<'w> {
    #[inline]
    pub fn init_state(&self, class: ClassId) -> Option<InitState> {
        match self.object(self.states[class].statics)?.native {
            Native::Statics(state) => Some(state),
            _ => None,
        }
    }

    fn set_init_state(&mut self, class: ClassId, state: InitState) {
        if let Some(statics) = self.object_mut(self.states[class].statics) {
            statics.native = Native::Statics(state);
        }
    }

    /// The innermost class that the user can see being initialized.
    pub fn innermost_initializer(&self) -> Option<ClassId> {
        self.initializing.iter().rev().map(|each| each.class).find(|&class| !self.states[class].preinitialized)
    }

    /// Makes sure that a class is initialized, or is being initialized by this thread.
    pub fn initialize(&mut self, class: ClassId, trigger: Trigger) -> Flow<()> {
        if self.states[class].preinitialized {
            return Ok(());
        }
        match self.init_state(class) {
            Some(InitState::Done) => Ok(()),
            None if trigger != Trigger::Entry && imports::import_start(self, class) => Ok(()),
            None => self.start(class, trigger),
            Some(InitState::Maybe) => {
                self.confirm(class, trigger);
                Ok(())
            }
            Some(InitState::Failed) => Err(self.throw_new(name!("java/lang/NoClassDefFoundError"))),
            Some(InitState::Running { thread }) if thread != self.thread => {
                let blocked = self.record(Fact::Blocked { class, trigger });
                for &(monitor, locked_at) in self.heap.monitors.clone().iter() {
                    self.record(Fact::HeldWhileBlocked { blocked, monitor, locked_at });
                }
                Err(Stop::NoReturn)
            }
            Some(InitState::Running { .. }) => {
                if let Some(from) = self.innermost_initializer()
                    && from != class
                    && self.reentries.insert((from, class, self.certain))
                {
                    self.record(Fact::Reentered { class, from, trigger });
                }
                Ok(())
            }
        }
    }

    /// A class that only some paths have initialized is needed on this one. The others initialize it now.
    fn confirm(&mut self, class: ClassId, trigger: Trigger) {
        self.set_init_state(class, InitState::Done);
        // Outside `main`, what the initializer can change is unknown anyway.
        if (self.certain || !self.mode.past_is_unknown) && !imports::is_imported(self, class) {
            let (initialized, thrown) = (self.heap.clone(), self.thrown.len());
            match self.start(class, trigger) {
                Ok(()) => drop(self.join(&mut [], &[], &initialized, false)),
                Err(_) => self.heap = initialized,
            }
            self.thrown.truncate(thrown);
        }
    }

    /// Gives each static its zero or its constant (JVMS 5.4.2), and marks the class as this thread's.
    fn prepare(&mut self, class: ClassId, declared: &Class) {
        let slots = declared
            .fields
            .iter()
            .map(|field| field.constant.as_ref().map_or(Value::Unset, |value| self.constant(value)));
        let slots = slots.collect();
        let native = Native::Statics(InitState::Running { thread: self.thread });
        *self.heap.slot(self.states[class].statics) = Some(Rc::new(Object { class, slots, escaped: false, native }));
    }

    fn start(&mut self, class: ClassId, trigger: Trigger) -> Flow<()> {
        let Some(declared) = self.classes[class].declared() else { return Ok(()) };
        self.link(class)?;
        identity::constrain_overrides(self, class)?;
        self.prepare(class, declared);
        if self.initializing.len() >= self.mode.nested_initializers || self.spent.depth > self.mode.depth {
            self.met_long_chain = true;
            self.finish_unknown(class);
            return Ok(());
        }
        let first_noted = self.heap.monitors.len().saturating_sub(MAX_NOTED_MONITORS);
        for (monitor, locked_at) in self.heap.monitors.clone().iter().skip(first_noted).copied() {
            if monitor != Monitor::Unknown {
                self.record(Fact::StartedUnderLock { class, monitor, locked_at });
            }
        }
        self.note_fresh_statics(class);
        let first_thrown = self.thrown.len();
        self.initializing.push(InProgress { class, allocated: 0 });
        let result = self.in_frame(class, FrameKind::Initialization(trigger), declared.span, |machine| {
            machine.initialize_supertypes(class)?;
            machine.run_initializer(class, declared)
        });
        self.initializing.pop();
        match result {
            Ok(()) => {
                self.thrown.truncate(first_thrown);
                self.set_init_state(class, InitState::Done);
                if self.mode.past_is_unknown {
                    self.forget_writable_statics(class);
                }
            }
            Err(_) => self.rethrow(first_thrown, |machine, exception| {
                machine.set_init_state(class, InitState::Failed);
                machine.wrap_unless_error(exception)
            }),
        }
        result
    }

    pub fn initialize_supertypes(&mut self, class: ClassId) -> Flow<()> {
        let needed = self.classes.started_before(class);
        self.charge(needed.len() * (8 + needed.len() / 8));
        needed.into_iter().try_for_each(|supertype| self.initialize(supertype, Trigger::Subtype(class)))
    }

    fn run_initializer(&mut self, class: ClassId, declared: &'w Class) -> Flow<()> {
        let first_thrown = self.thrown.len();
        self.record(Fact::Started { class });
        if let Some(index) = declared.static_initializer() {
            // An exception that leaves the initializer only matters if nothing else can.
            let catching = std::mem::replace(&mut self.catching, false);
            let result = match declared.body(index) {
                Some(body) => self.run_method(MethodId { class, index }, body, &[], false),
                None => Err(Stop::Unmodelled),
            };
            self.catching = catching;
            match result {
                Ok(_) => {}
                Err(Stop::Unmodelled) => self.finish_unknown(class),
                Err(stop) => {
                    self.record_failure(class, first_thrown);
                    return Err(stop);
                }
            }
        }
        if declared.incomplete {
            self.finish_unknown(class);
        }
        Ok(())
    }

    fn record_failure(&mut self, class: ClassId, first_thrown: usize) {
        let known = self.thrown[first_thrown..].iter().rfind(|thrown| thrown.exception.is_known());
        // With the budget spent, the paths that return may just have been cut off.
        let Some(thrown) = known.filter(|_| !self.gave_up()) else { return };
        let (exception, heap) = (thrown.exception, thrown.heap.clone());
        self.heap = heap;
        if let Ok(&Native::Thrown { at, blame }) = self.native(exception) {
            let exception = self.class_of(exception);
            self.record(Fact::Failed { class, exception, thrown_at: at, blame });
        }
    }

    /// Ends an initialization that could not be followed.
    fn finish_unknown(&mut self, class: ClassId) {
        if !self.states[class].preinitialized {
            gaps::note_gap(self, Gap::UnknownCode);
        }
        if let Some(statics) = self.object_mut(self.states[class].statics) {
            for slot in statics.slots.iter_mut().filter(|slot| **slot == Value::Unset) {
                *slot = Value::Unknown;
            }
            statics.native = Native::Statics(InitState::Done);
            // The rest of the initializer may still have filled these.
            for value in statics.slots.clone() {
                self.escape(value);
            }
        }
    }

    /// Works out the statics of a JDK class that only computes, once and leaving no trace.
    pub(super) fn compute_jdk_statics(&mut self, class: ClassId) {
        let Some(declared) = self.classes[class].declared().filter(|_| self.init_state(class).is_none()) else {
            return;
        };
        self.prepare(class, declared);
        let mut result = Ok(Value::VOID);
        if let Some(index) = declared.static_initializer()
            && let Some(body) = declared.body(index)
        {
            let (prepared, thrown) = (self.heap.clone(), self.thrown.len());
            self.initializing.push(InProgress { class, allocated: 0 });
            result = self.run_speculatively(MethodId { class, index }, body, &[]);
            self.initializing.pop();
            self.thrown.truncate(thrown);
            if result == Err(Stop::NoReturn) {
                self.heap = prepared;
            }
        }
        match result {
            Ok(_) => self.set_init_state(class, InitState::Done),
            Err(_) => self.finish_unknown(class),
        }
    }
}
