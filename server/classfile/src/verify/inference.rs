//! Verification by type inference (JVMS 4.10.2): the frames are merged until nothing changes.

use std::collections::{BTreeMap, BTreeSet};

use super::frame::Frame;
use super::types::Type;
use super::{Outcome, STEPS_TO_KEEP, Verifier};
use crate::error::{bail, ensure};
use crate::raw::{Handler, Instruction};

/// What is known before an instruction.
#[derive(Clone)]
struct State {
    frame: Frame,
    /// The subroutines that every path here is inside, the outermost first.
    subroutines: Vec<Subroutine>,
}

#[derive(Clone, PartialEq)]
struct Subroutine {
    entry: u32,
    /// The local variables used since its `jsr`. The others get their caller's types back.
    used: BTreeSet<usize>,
}

impl State {
    fn size(&self) -> usize {
        1 + self.frame.size() + self.subroutines.iter().map(|subroutine| 1 + subroutine.used.len()).sum::<usize>()
    }

    /// An object cannot be allocated on one side of a subroutine's border and constructed on the other.
    fn forget_uninitialized(&mut self) {
        let uninitialized = self.frame.slots_mut().filter(|slot| matches!(slot, Type::Uninitialized(_)));
        for slot in uninitialized {
            *slot = Type::Top;
        }
    }
}

struct Inference<'v, 'a, 'h> {
    verifier: &'v mut Verifier<'a, 'h>,
    /// By instruction; `None` until a path gets there.
    states: Vec<Option<State>>,
    changed: BTreeSet<usize>,
    /// For each subroutine, the instructions that call it.
    callers: BTreeMap<u32, Vec<usize>>,
    /// For each subroutine, its one `ret`.
    returns: BTreeMap<u32, usize>,
}

pub(super) fn verify(verifier: &mut Verifier) -> Outcome {
    let mut callers = BTreeMap::<_, Vec<_>>::new();
    for (index, instruction) in verifier.instructions.list.iter().enumerate() {
        verifier.check_operands(index)?;
        if let Instruction::Jsr(entry) = *instruction {
            callers.entry(entry).or_default().push(index);
        }
    }
    let handlers = verifier.handlers()?;
    let initial = State { frame: verifier.initial_frame()?, subroutines: Vec::new() };
    let states = vec![None; verifier.instructions.list.len()];
    let mut inference = Inference { verifier, states, changed: BTreeSet::new(), callers, returns: BTreeMap::new() };
    inference.flow(initial, 0)?;

    // Sweeps in the order of the code, as HotSpot does: the order of the merges decides which classes get loaded.
    let mut cursor = 0;
    while let Some(&index) = inference.changed.range(cursor..).next().or(inference.changed.first()) {
        inference.changed.remove(&index);
        inference.step(index, &handlers)?;
        cursor = index + 1;
    }
    Ok(())
}

impl Inference<'_, '_, '_> {
    fn step(&mut self, index: usize, handlers: &[(Handler, Type)]) -> Outcome {
        let Some(mut state) = self.states[index].clone() else { return Ok(()) };
        let instructions = self.verifier.instructions;
        let (instruction, offset) = (instructions.list[index], instructions.offsets[index]);
        *self.verifier.offset = offset;
        self.verifier.classes.spend(handlers.len())?;
        let covering = handlers.iter().filter(|(handler, _)| handler.covers(offset));
        self.flow_to_handlers(&state, covering.clone())?;

        self.verifier.execute(instruction, &mut state.frame)?;
        for subroutine in &mut state.subroutines {
            subroutine.used.extend(instruction.local_slots().unwrap_or_default());
        }
        if instruction.may_construct() {
            self.flow_to_handlers(&state, covering)?;
        }
        match instruction {
            Instruction::Jsr(entry) => {
                ensure!(state.subroutines.iter().all(|outer| outer.entry != entry), "a subroutine calls itself");
                state.subroutines.push(Subroutine { entry, used: BTreeSet::new() });
                state.forget_uninitialized();
                self.changed.extend(self.returns.get(&entry));
            }
            Instruction::Ret(slot) => return self.leave_subroutine(index, slot, state),
            _ => {}
        }
        for target in instruction.targets() {
            self.flow(state.clone(), self.verifier.index_at(target)?)?;
        }
        if instruction.falls_through() { self.flow(state, index + 1) } else { Ok(()) }
    }

    fn flow_to_handlers<'a>(&mut self, state: &State, handlers: impl Iterator<Item = &'a (Handler, Type)>) -> Outcome {
        for &(handler, caught) in handlers {
            let mut state = state.clone();
            state.frame.stack = vec![caught];
            self.flow(state, self.verifier.index_at(handler.target)?)?;
        }
        Ok(())
    }

    fn leave_subroutine(&mut self, index: usize, slot: u16, mut state: State) -> Outcome {
        let Type::ReturnAddress(entry) = state.frame.local(slot.into()) else {
            bail!("local variable {slot} holds no return address")
        };
        ensure!(*self.returns.entry(entry).or_insert(index) == index, "a subroutine has more than one `ret`");
        let Some(depth) = state.subroutines.iter().position(|subroutine| subroutine.entry == entry) else {
            bail!("`ret` is outside its subroutine")
        };
        let used = state.subroutines.split_off(depth).swap_remove(0).used;
        state.forget_uninitialized();
        for caller in self.callers.get(&entry).cloned().unwrap_or_default() {
            let Some(before) = &self.states[caller] else { continue };
            let mut after = state.clone();
            let slots = 0..before.frame.locals.len().max(state.frame.locals.len());
            let origin = |slot| if used.contains(&slot) { &state.frame } else { &before.frame };
            after.frame.locals = slots.map(|slot| origin(slot).local(slot)).collect();
            self.flow(after, caller + 1)?;
        }
        Ok(())
    }

    /// Merges `new` into what is known before an instruction.
    fn flow(&mut self, new: State, index: usize) -> Outcome {
        let classes = &mut *self.verifier.classes;
        let Some(known) = self.states.get_mut(index) else { bail!("control falls off the end of the code") };
        let Some(known) = known else {
            classes.spend(new.size() * STEPS_TO_KEEP)?;
            *known = Some(new);
            self.changed.insert(index);
            return Ok(());
        };
        classes.spend(known.size() + new.size() * (1 + new.subroutines.len()))?;
        ensure!(known.frame.stack.len() == new.frame.stack.len(), "two paths meet with stacks of different sizes");

        let mut changed = new.frame.this_is_uninitialized && !known.frame.this_is_uninitialized;
        known.frame.this_is_uninitialized |= changed;
        for (slot, &new) in known.frame.stack.iter_mut().zip(&new.frame.stack) {
            let merged = classes.merge(*slot, new)?;
            ensure!(merged != Type::Top || *slot == new, "two paths meet with {slot} and {new} on the operand stack");
            changed |= std::mem::replace(slot, merged) != merged;
        }
        for (position, slot) in known.frame.locals.iter_mut().enumerate() {
            let merged = classes.merge(*slot, new.frame.local(position))?;
            changed |= std::mem::replace(slot, merged) != merged;
        }
        let shared = known.subroutines.iter().filter_map(|known| {
            let new = new.subroutines.iter().find(|new| new.entry == known.entry)?;
            Some(Subroutine { entry: known.entry, used: &known.used | &new.used })
        });
        let shared: Vec<_> = shared.collect();
        if changed || shared != known.subroutines {
            known.subroutines = shared;
            self.changed.insert(index);
        }
        Ok(())
    }
}
