//! Verification by type checking (JVMS 4.10.1): one pass over the code, against its stack map.

use super::frame::Frame;
use super::stack_map::StackMap;
use super::types::Type;
use super::{Outcome, Verifier};
use crate::error::{bail, ensure};
use crate::raw::{Handler, Instruction};

pub(super) fn verify(verifier: &mut Verifier) -> Outcome {
    let mut frame = verifier.initial_frame()?;
    let handlers = verifier.handlers()?;
    for [start, length, _, _, _] in verifier.code.rows("LocalVariableTable") {
        verifier.check_range(start.into(), u32::from(start) + u32::from(length))?;
    }
    let map = StackMap::read(verifier, &frame)?;

    let mut is_reached = true;
    let mut locals_changed = true;
    for (index, &instruction) in verifier.instructions.list.iter().enumerate() {
        verifier.check_operands(index)?;
        let offset = *verifier.offset;
        if is_reached && map.at(offset).is_some() {
            check_flow(verifier, &frame, &frame.stack, &map, offset)?;
        }
        if let Some(declared) = map.at(offset) {
            frame.clone_from(declared);
            locals_changed = true;
        } else {
            ensure!(is_reached, "the stack map has no frame for offset {offset}");
        }

        verifier.classes.spend(handlers.len())?;
        let covering = handlers.iter().filter(|(handler, _)| handler.covers(offset));
        let unchecked = covering.clone().filter(|(handler, _)| locals_changed || handler.start == offset);
        check_handlers(verifier, &frame, unchecked, &map)?;

        ensure!(!matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)), "the code has a subroutine");
        let this_was_uninitialized = frame.this_is_uninitialized;
        verifier.execute(instruction, &mut frame)?;
        locals_changed = matches!(instruction, Instruction::Store(..)) || instruction.may_construct();
        if instruction.may_construct() {
            // A constructor that throws leaves its object half made, so a handler must fit both states.
            let this_is_uninitialized = std::mem::replace(&mut frame.this_is_uninitialized, this_was_uninitialized);
            check_handlers(verifier, &frame, covering, &map)?;
            frame.this_is_uninitialized = this_is_uninitialized;
        }
        for target in instruction.targets() {
            check_flow(verifier, &frame, &frame.stack, &map, target)?;
        }
        is_reached = instruction.falls_through();
    }
    ensure!(!is_reached, "control falls off the end of the code");
    Ok(())
}

fn check_handlers<'a>(
    verifier: &mut Verifier,
    frame: &Frame,
    mut handlers: impl Iterator<Item = &'a (Handler, Type)>,
    map: &StackMap,
) -> Outcome {
    handlers.try_for_each(|&(handler, caught)| check_flow(verifier, frame, &[caught], map, handler.target))
}

/// Checks that control may go to `target` with the locals of `frame` and with `stack`.
fn check_flow(verifier: &mut Verifier, frame: &Frame, stack: &[Type], map: &StackMap, target: u32) -> Outcome {
    let Some(declared) = map.at(target) else { bail!("the stack map has no frame for offset {target}") };
    verifier.classes.spend(declared.size())?;
    ensure!(stack.len() == declared.stack.len(), "the operand stack's size is not that declared for offset {target}");
    let locals = (0..declared.locals.len()).map(|slot| frame.local(slot));
    for (found, &needed) in locals.chain(stack.iter().copied()).zip(declared.locals.iter().chain(&declared.stack)) {
        let fits = found == needed || verifier.classes.is_assignable(found, needed)?;
        ensure!(fits, "there is {found} where the stack map declares {needed} for offset {target}");
    }
    let fits = declared.this_is_uninitialized || !frame.this_is_uninitialized;
    ensure!(fits, "`this` is not yet initialized at offset {target}");
    Ok(())
}
