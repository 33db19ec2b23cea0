//! Running one body: the paths through it, and where they join.

use model::ir::{Body, Handler, Pc};
use model::name;

use super::exceptions::Thrown;
use super::heap::Heap;
use super::identity;
use super::loops::Loop;
use super::trial;
use super::{ClassId, Flow, Machine, Stop, Test, Value};
use crate::flow::{covers, recovers};

/// More exceptions than this leave a frame as one unknown exception.
const MAX_THROWN: usize = 4;

/// One call in progress.
pub(super) struct Activation<'w> {
    pub class: ClassId,
    pub body: &'w Body,
    pub has_this: bool,
    /// This is the JDK's code, which is given up at the first unknown branch.
    pub speculative: bool,
    pub registers: Vec<Value>,
    pub pc: Pc,
    /// The other paths, the next to run last.
    waiting: Vec<Path<'w>>,
    returned: Option<(Value, Heap<'w>)>,
    /// The exceptions that leave this frame.
    escaping: Vec<Thrown<'w>>,
    pub loops: Vec<Loop<'w>>,
    /// Counts the paths that were put aside, to date them.
    pub clock: u32,
    returned_at: u32,
    /// [`Path::loaders_at_test`] of the running path, and of those that have returned.
    loaders_at_test: usize,
    returned_loaders_at_test: usize,
    /// Whether the call itself was certain, and whether a caller catches.
    called_certainly: bool,
    caller_catches: bool,
    /// The handlers that can lead anywhere but to another `throw`.
    pub recovering: Vec<&'w Handler>,
}

struct Path<'w> {
    /// Twice its `pc`; or for a jump back to a loop's header, just past the loop's end, where such jumps meet.
    position: u32,
    pc: Pc,
    registers: Vec<Value>,
    heap: Heap<'w>,
    parked_at: u32,
    /// How many loaders there were at the last unknown test on this path, which can be about those only.
    loaders_at_test: usize,
}

/// Where a path goes after an instruction.
pub(super) enum Next {
    Continue,
    Jump(Pc),
    Return(Value),
}

impl<'w> Activation<'w> {
    pub fn new(class: ClassId, body: &'w Body, arguments: &[Value], has_this: bool, speculative: bool) -> Self {
        let mut registers = vec![Value::Unknown; arguments.len().max(body.registers as usize)];
        registers[..arguments.len()].copy_from_slice(arguments);
        Activation {
            class,
            body,
            has_this,
            speculative,
            registers,
            pc: 0,
            waiting: Vec::new(),
            returned: None,
            escaping: Vec::new(),
            loops: Vec::new(),
            clock: 0,
            returned_at: 0,
            loaders_at_test: 0,
            returned_loaders_at_test: 0,
            called_certainly: true,
            caller_catches: false,
            recovering: body.handlers.iter().filter(|handler| recovers(body, handler)).collect(),
        }
    }

    /// Whether a path has returned or been put aside since the clock showed `time`.
    pub fn has_forked_since(&self, time: u32) -> bool {
        self.returned_at > time || self.waiting.iter().any(|path| path.parked_at > time)
    }

    fn catches_here(&self) -> bool {
        self.caller_catches || self.recovering.iter().any(|each| covers(each, self.pc))
    }

    /// How many loaders there were at the last unknown test that led another path around the running one.
    fn loaders_at_guard(&self) -> usize {
        self.waiting.iter().map(|path| path.loaders_at_test).fold(self.returned_loaders_at_test, usize::max)
    }
}

impl<'w> Machine<'w> {
    /// Runs a body to its end on every path. The machine is left in the joined state of those that return.
    pub(super) fn run_body(&mut self, mut frame: Activation<'w>) -> Flow<Value> {
        (frame.called_certainly, frame.caller_catches) = (self.certain, self.catching);
        self.charge(frame.registers.len() + 8 * frame.body.handlers.len());
        self.cut_off_if_cancelled();
        let ran = self.run_paths(&mut frame);
        (self.certain, self.catching) = (frame.called_certainly, frame.caller_catches);
        ran?;
        if frame.returned.is_none() || self.catching {
            self.thrown.append(&mut frame.escaping);
        }
        let (value, heap) = frame.returned.ok_or(Stop::NoReturn)?;
        self.heap = heap;
        Ok(value)
    }

    fn run_paths(&mut self, frame: &mut Activation<'w>) -> Flow<()> {
        let first_thrown = self.thrown.len();
        let has_handlers = !frame.recovering.is_empty();
        loop {
            self.spent.steps += 1;
            self.spent.uncertain_steps += u64::from(!self.certain);
            let inst = match frame.body.code.get(frame.pc as usize) {
                Some(inst) if !self.abandons_frames() => inst,
                Some(_) if !self.is_in_entry() => return Err(Stop::Unmodelled),
                Some(inst) if !self.was_cut_off() => inst,
                _ => {
                    frame.returned = None;
                    frame.escaping.clear();
                    return Ok(());
                }
            };
            if frame.speculative && self.spent.steps > self.spent.speculation_ends {
                return Err(Stop::Unmodelled);
            }
            self.site.span = inst.span;
            if has_handlers {
                self.catching = frame.catches_here();
                self.charge(frame.recovering.len() / 4);
            }
            let first_event = self.next_event();
            let next = match trial::try_out(self, inst).and_then(|()| self.execute(frame, &inst.op)) {
                Ok(next) => Some(next),
                Err(Stop::NoReturn) => None,
                Err(Stop::Unmodelled) => return Err(Stop::Unmodelled),
            };
            if self.thrown.len() > first_thrown {
                self.note_guarded_casts(first_event, frame.loaders_at_guard(), frame.body, frame.pc);
                self.dispatch_exceptions(frame, first_thrown, next.is_some());
            }
            let goes_on = match next {
                Some(Next::Continue) => self.advance(frame, frame.pc + 1),
                Some(Next::Jump(target)) => self.advance(frame, target),
                Some(Next::Return(value)) => {
                    self.leave(frame, value);
                    false
                }
                None => false,
            };
            if !goes_on && !self.resume(frame) {
                return Ok(());
            }
        }
    }

    /// Whether the running frame is the entry's method, or the initializer of its class.
    fn is_in_entry(&self) -> bool {
        self.spent.depth == 1 || self.spent.depth == 2 && self.is_static_initializer(self.site.frame)
    }

    /// Moves the running path on. It stops running if another is behind it, or if its loop has settled.
    #[inline]
    fn advance(&mut self, frame: &mut Activation<'w>, target: Pc) -> bool {
        let position = self.position(frame, target);
        if frame.waiting.last().is_some_and(|other| other.position <= position) {
            let (registers, heap) = (std::mem::take(&mut frame.registers), self.heap.clone());
            self.park(frame, target, registers, heap, frame.loaders_at_test);
            return false;
        }
        frame.pc = target;
        position.is_multiple_of(2) || self.go_round(frame)
    }

    #[inline]
    fn position(&self, frame: &mut Activation<'w>, target: Pc) -> u32 {
        if target > frame.pc {
            return 2 * target;
        }
        let index = frame.loop_at(target);
        2 * frame.loops[index].end + 1
    }

    /// Sends a copy of the running path to `target`, for a test whose outcome is unknown.
    pub(super) fn branch(&mut self, frame: &mut Activation<'w>, target: Pc, registers: Vec<Value>) {
        frame.loaders_at_test = self.classes.loaders.count();
        self.send_copy(frame, target, registers, frame.loaders_at_test);
    }

    fn send_copy(&mut self, frame: &mut Activation<'w>, target: Pc, registers: Vec<Value>, loaders_at_test: usize) {
        self.charge(registers.len() / 4);
        self.park(frame, target, registers, self.heap.clone(), loaders_at_test);
    }

    fn park(
        &mut self,
        frame: &mut Activation<'w>,
        pc: Pc,
        mut registers: Vec<Value>,
        mut heap: Heap<'w>,
        mut loaders_at_test: usize,
    ) {
        if self.certain {
            tracing::trace!(at = self.trace_site(), "paths part");
        }
        let position = self.position(frame, pc);
        if let Some(index) = frame.waiting.iter().position(|other| other.position == position && other.pc == pc) {
            let other = frame.waiting.remove(index);
            loaders_at_test = loaders_at_test.max(other.loaders_at_test);
            std::mem::swap(&mut self.heap, &mut heap);
            self.join(&mut registers, &other.registers, &other.heap, false);
            std::mem::swap(&mut self.heap, &mut heap);
        }
        frame.clock += 1;
        let index = frame.waiting.partition_point(|other| other.position > position);
        frame.waiting.insert(index, Path { position, pc, registers, heap, parked_at: frame.clock, loaders_at_test });
        self.certain = false;
    }

    /// Takes up the path that is furthest behind.
    fn resume(&mut self, frame: &mut Activation<'w>) -> bool {
        while let Some(path) = frame.waiting.pop() {
            (frame.pc, frame.registers, self.heap) = (path.pc, path.registers, path.heap);
            frame.loaders_at_test = path.loaders_at_test;
            self.certain = frame.called_certainly && frame.waiting.is_empty() && frame.returned.is_none();
            if path.position.is_multiple_of(2) || self.go_round(frame) {
                return true;
            }
        }
        false
    }

    pub(super) fn leave(&mut self, frame: &mut Activation<'w>, mut value: Value) {
        if let Some((earlier, heap)) = frame.returned.take() {
            self.join(std::slice::from_mut(&mut value), &[earlier], &heap, false);
        }
        frame.clock += 1;
        frame.returned_at = frame.clock;
        frame.returned_loaders_at_test = frame.returned_loaders_at_test.max(frame.loaders_at_test);
        frame.returned = Some((value, self.heap.clone()));
    }

    /// Sends each new exception to its handler in this frame, or out of the frame.
    fn dispatch_exceptions(&mut self, frame: &mut Activation<'w>, first: usize, returns_too: bool) {
        // An exception that nothing recovers from says nothing about the paths that go on.
        let others_go_on = returns_too || !frame.waiting.is_empty() || frame.returned.is_some();
        let irrelevant = others_go_on && !self.catching;
        for mut thrown in self.thrown.split_off(first) {
            std::mem::swap(&mut self.heap, &mut thrown.heap);
            let handled = !irrelevant && self.enter_handlers(frame, thrown.exception);
            if !handled {
                let alike = frame.escaping.iter().position(|other| other.exception == thrown.exception);
                if let Some(index) = alike.or((frame.escaping.len() >= MAX_THROWN).then_some(MAX_THROWN - 1)) {
                    let other = frame.escaping.remove(index);
                    self.join(std::slice::from_mut(&mut thrown.exception), &[other.exception], &other.heap, false);
                }
                frame.escaping.push(Thrown { exception: thrown.exception, heap: self.heap.clone() });
            }
            self.heap = thrown.heap;
        }
    }

    /// Whether a handler surely takes the exception. Those that only may are entered too.
    fn enter_handlers(&mut self, frame: &mut Activation<'w>, exception: Value) -> bool {
        let (body, pc, site) = (frame.body, frame.pc, self.site);
        self.charge(body.handlers.len() / 4);
        let handlers: Vec<_> = if exception.is_known() {
            body.handlers.iter().filter(|handler| covers(handler, pc)).collect()
        } else {
            frame.recovering.iter().copied().filter(|handler| covers(handler, pc)).collect()
        };
        for handler in handlers {
            let takes = match handler.catches {
                Some(class) if class != name!("java/lang/Throwable") => {
                    self.site.span = handler.span;
                    let first = self.thrown.len();
                    let class = self.resolve_class(frame.class, class).ok().flatten();
                    self.thrown.truncate(first);
                    let takes = class.and_then(|class| self.test_type(exception, class, Test::Catch));
                    self.site = site;
                    takes
                }
                _ => Some(true),
            };
            if takes != Some(false) {
                if self.blame_for(exception).is_some() && recovers(body, handler) {
                    identity::note_handled(self, exception);
                }
                let mut registers = frame.registers.clone();
                registers[handler.exception as usize] = exception;
                self.send_copy(frame, handler.target, registers, 0);
            }
            if takes == Some(true) {
                return true;
            }
        }
        false
    }
}
