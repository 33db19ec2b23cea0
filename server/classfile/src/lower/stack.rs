//! The operand stack as registers.
//!
//! Inside a block a slot only names the register that holds its value, so loads and `dup`s cost nothing. Between
//! blocks each value is at home: slot `n` in the `n`th register after the locals.

use model::Span;
use model::ir::{Inst, Op, Reg};
use smallvec::{SmallVec, smallvec};

use crate::raw::{Kind, Shuffle};

/// Bounds the work and memory per block. The longest argument list takes 255 slots.
const MAX_SLOTS: usize = 1024;

/// For each slot, whether a value starts there.
pub(super) type Shape = SmallVec<[bool; 16]>;

/// The stack on entry to an exception handler.
pub(super) fn caught() -> Shape {
    smallvec![true]
}

pub(super) struct Stack {
    /// `None` is the second half of a `long` or `double`.
    slots: Vec<Option<Reg>>,
    first_temporary: Reg,
    /// How many registers the code uses.
    pub registers: u32,
    pub code: Vec<Inst>,
    /// The span of what is emitted next.
    pub span: Span,
}

impl Stack {
    pub fn new(first_temporary: Reg, shape: &Shape) -> Stack {
        let slots = shape.iter().zip(first_temporary..).map(|(starts, home)| starts.then_some(home)).collect();
        let registers = first_temporary + shape.len() as u32;
        Stack { slots, first_temporary, registers, code: Vec::new(), span: Span::default() }
    }

    pub fn emit(&mut self, op: Op) {
        self.registers = self.registers.max(op.result().map_or(0, |register| register + 1));
        self.code.push(Inst { op, span: self.span });
    }

    pub fn push(&mut self, register: Reg, kind: Kind) -> Option<()> {
        self.slots.extend_from_slice(&[Some(register), None][..kind.slots()]);
        (self.slots.len() <= MAX_SLOTS).then_some(())
    }

    pub fn pop(&mut self, kind: Kind) -> Option<Reg> {
        if kind.slots() == 2 && self.slots.pop()?.is_some() {
            return None;
        }
        self.slots.pop()?
    }

    /// Pops values that were pushed in the order of `kinds`, and gives them in that order.
    pub fn pop_all(&mut self, kinds: &[Kind]) -> Option<Box<[Reg]>> {
        let mut registers = kinds.iter().rev().map(|&kind| self.pop(kind)).collect::<Option<Box<[Reg]>>>()?;
        registers.reverse();
        Some(registers)
    }

    pub fn shuffle(&mut self, shuffle: Shuffle) -> Option<()> {
        shuffle.apply(&mut self.slots, Option::is_some).filter(|()| self.slots.len() <= MAX_SLOTS)
    }

    pub fn holds(&self, register: Reg) -> bool {
        self.slots.contains(&Some(register))
    }

    /// A register that no slot holds: the home of the next slot, if that is free.
    pub fn free_register(&self) -> Reg {
        let home = self.first_temporary + self.slots.len() as Reg;
        if self.holds(home) {
            self.slots.iter().flatten().fold(home, |highest, &held| held.max(highest)) + 1
        } else {
            home
        }
    }

    /// Copies the value of `register` elsewhere if a slot still needs it.
    pub fn vacate(&mut self, register: Reg) {
        if self.holds(register) {
            let to = self.free_register();
            self.emit(Op::Move { to, from: register });
            for slot in self.slots.iter_mut().filter(|slot| **slot == Some(register)) {
                *slot = Some(to);
            }
        }
    }

    /// Brings home the values below the top `operands` slots, as a jump's target expects them.
    pub fn settle(&mut self, operands: usize) -> Option<Shape> {
        let depth = self.slots.len().checked_sub(operands)?;
        for (slot, home) in (0..depth).zip(self.first_temporary..) {
            if self.slots[slot].is_some_and(|register| register != home) {
                self.vacate(home);
                let from = self.slots[slot].replace(home)?;
                self.emit(Op::Move { to: home, from });
            }
        }
        Some(self.slots[..depth].iter().map(Option::is_some).collect())
    }
}
