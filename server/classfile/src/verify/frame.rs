//! The types in the local variables and on the operand stack.

use super::Outcome;
use super::types::Type;
use crate::error::{bail, ensure};
use crate::raw::Kind;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Frame {
    /// Slots past the end are `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// A constructor has yet to call `super` or `this`.
    pub this_is_uninitialized: bool,
}

impl Frame {
    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len()
    }

    pub fn push(&mut self, value: Type) {
        self.stack.extend(value.slots());
    }

    pub fn pop(&mut self) -> Outcome<Type> {
        match self.stack.pop() {
            Some(Type::UpperHalf) => Ok(self.stack.pop().filter(|lower| lower.is_wide()).unwrap_or(Type::Top)),
            Some(value) => Ok(value),
            None => bail!("the operand stack is empty"),
        }
    }

    pub fn pop_kind(&mut self, kind: Kind) -> Outcome<Type> {
        let found = self.pop()?;
        ensure!(found.has_kind(kind), "the operand stack has {found} where {} is needed", Type::Primitive(kind));
        Ok(found)
    }

    pub fn local(&self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn load(&self, slot: u16, kind: Kind) -> Outcome<Type> {
        let found = self.local(slot.into());
        let is_whole = !found.is_wide() || self.local(usize::from(slot) + 1) == Type::UpperHalf;
        let needed = Type::Primitive(kind);
        ensure!(found.has_kind(kind) && is_whole, "local variable {slot} has {found} where {needed} is needed");
        Ok(found)
    }

    pub fn store(&mut self, slot: u16, value: Type) {
        let (start, end) = (usize::from(slot), usize::from(slot) + value.slots().count());
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        // Overwriting one half of a `long` or `double` spoils the other.
        if start > 0 && self.locals[start - 1].is_wide() {
            self.locals[start - 1] = Type::Top;
        }
        if self.local(end) == Type::UpperHalf {
            self.locals[end] = Type::Top;
        }
        for (local, part) in self.locals[start..end].iter_mut().zip(value.slots()) {
            *local = part;
        }
    }

    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        self.locals.iter_mut().chain(&mut self.stack)
    }
}
