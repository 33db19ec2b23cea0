//! Builds a [`Body`]: labels, registers and reachability. Unreachable code is dropped, as javac drops it.

use model::ir::{Body, Handler, Inst, Op, Pc, Reg};
use model::{Name, Span};

/// A method has at most 65,535 bytes of code. Nested `finally` blocks can multiply code beyond any bound.
pub(crate) const MAX_INSTRUCTIONS: usize = 500_000;

#[derive(Clone, Copy)]
pub(super) struct Label(pub Pc);

#[derive(Default)]
struct LabelState {
    pc: Pc,
    is_used: bool,
}

#[derive(Default)]
pub(super) struct Emitter {
    body: Body,
    labels: Vec<LabelState>,
    is_dead: bool,
    /// Where the latest label or handler was placed.
    joined_at: Option<Pc>,
    /// The first free register. Registers are taken and freed like a stack.
    pub top: Reg,
}

impl Emitter {
    pub fn pc(&self) -> Pc {
        self.body.code.len() as Pc
    }

    pub fn first_span(&self) -> Option<Span> {
        self.body.code.first().map(|inst| inst.span)
    }

    pub fn is_alive(&self) -> bool {
        !self.is_dead && !self.is_full()
    }

    fn is_full(&self) -> bool {
        self.body.code.len() >= MAX_INSTRUCTIONS
    }

    pub fn register(&mut self) -> Reg {
        self.top += 1;
        self.body.registers = self.body.registers.max(self.top);
        self.top - 1
    }

    /// Jumps name a [`Label`] in place of a [`Pc`] until [`Emitter::finish`].
    pub fn emit(&mut self, mut op: Op, span: Span) {
        if !self.is_alive() {
            return;
        }
        for_each_target(&mut op, |label| self.labels[*label as usize].is_used = true);
        self.is_dead = matches!(op, Op::Goto { .. } | Op::Switch { .. } | Op::Return { .. } | Op::Throw { .. });
        self.body.code.push(Inst { op, span });
    }

    /// Frees the registers from `mark` on, and emits an operation whose result goes to `mark`.
    pub fn produce(&mut self, mark: Reg, span: Span, op: impl FnOnce(Reg) -> Op) -> Reg {
        self.top = mark;
        let to = self.register();
        self.emit(op(to), span);
        to
    }

    /// Frees the registers from `mark` on, and leaves `value` in `mark`.
    pub fn settle(&mut self, mark: Reg, value: Reg, span: Span) -> Reg {
        self.top = mark;
        let to = self.register();
        if value != to {
            self.emit(Op::Move { to, from: value }, span);
        }
        to
    }

    /// Moves a temporary that is not needed afterwards, if possible by redirecting the operation that made it.
    pub fn give(&mut self, target: Reg, temporary: Reg, span: Span) {
        let is_straight = self.is_alive() && self.joined_at != Some(self.pc());
        match self.body.code.last_mut().filter(|_| is_straight).map(|last| &mut last.op) {
            Some(
                Op::Const { to, .. }
                | Op::Unary { to, .. }
                | Op::Binary { to, .. }
                | Op::GetField { to, .. }
                | Op::ArrayLoad { to, .. }
                | Op::Invoke { to: Some(to), .. },
            ) if *to == temporary => *to = target,
            _ => self.emit(Op::Move { to: target, from: temporary }, span),
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as Pc - 1)
    }

    pub fn place(&mut self, label: Label) {
        let pc = self.pc();
        let state = &mut self.labels[label.0 as usize];
        state.pc = pc;
        self.is_dead &= !state.is_used;
        self.joined_at = Some(pc);
    }

    pub fn goto(&mut self, label: Label, span: Span) {
        self.emit(Op::Goto { target: label.0 }, span);
    }

    /// Makes the next instruction a handler for these ranges.
    pub fn handle(&mut self, ranges: &[(Pc, Pc)], catches: Option<Name>, exception: Reg, span: Span) {
        let target = self.pc();
        for &(start, end) in ranges.iter().filter(|(start, end)| start < end) {
            self.body.handlers.push(Handler { start, end, target, catches, exception, span });
            self.is_dead = false;
        }
        self.joined_at = Some(target);
    }

    pub fn add_unresolved(&mut self, spans: &[Span]) {
        self.body.unresolved.extend_from_slice(spans);
    }

    /// `None` for code that is too large.
    pub fn finish(mut self) -> Option<Body> {
        if self.is_full() {
            return None;
        }
        for inst in &mut self.body.code {
            for_each_target(&mut inst.op, |target| *target = self.labels[*target as usize].pc);
        }
        self.body.code.shrink_to_fit();
        Some(self.body)
    }
}

fn for_each_target(op: &mut Op, mut visit: impl FnMut(&mut Pc)) {
    match op {
        Op::Goto { target } | Op::If { target, .. } => visit(target),
        Op::Switch { cases, default, .. } => {
            cases.iter_mut().map(|(_, target)| target).chain([default]).for_each(visit)
        }
        _ => {}
    }
}
