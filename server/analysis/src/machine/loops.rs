//! Loops: going round, widening until one has settled, and skipping one that the budget does not allow.

use std::ops::RangeInclusive;

use model::ir::{Op, Pc};

use super::frame::Activation;
use super::heap::Heap;
use super::{Machine, Value};
use crate::machine::lifetimes::endless_loops;

/// A loop that has not settled after this many widening rounds is skipped.
const MAX_WIDENINGS: u32 = 10;

pub(super) struct Loop<'w> {
    header: Pc,
    /// The last jump back to the header.
    pub end: Pc,
    iterations: u32,
    /// The rounds in which some path left the loop while another stayed.
    uncertain_rounds: u32,
    round_began: u32,
    /// How many classes there were at the last round, and the step at which that number last grew.
    classes: usize,
    idle_since: u64,
    /// What is known at the header on every round so far.
    summary: Option<(Vec<Value>, Heap<'w>)>,
}

impl Activation<'_> {
    pub fn loop_at(&mut self, header: Pc) -> usize {
        self.loops.iter().position(|each| each.header == header).unwrap_or_else(|| {
            let jumps_back = |op: &Op| matches!(op, Op::Goto { target } | Op::If { target, .. } if *target == header);
            let end = self.body.code.iter().rposition(|inst| jumps_back(&inst.op)).unwrap_or(0) as Pc;
            let end = end.max(self.pc);
            self.loops.push(Loop {
                header,
                end,
                iterations: 0,
                uncertain_rounds: 0,
                round_began: 0,
                classes: 0,
                idle_since: 0,
                summary: None,
            });
            self.loops.len() - 1
        })
    }
}

impl<'w> Machine<'w> {
    /// Starts another round of the loop at `frame.pc`, unless it could show nothing new.
    pub(super) fn go_round(&mut self, frame: &mut Activation<'w>) -> bool {
        let header = frame.pc;
        frame.loops.retain(|each| each.header <= header);
        let index = frame.loop_at(header);
        if self.gave_up() && !frame.speculative {
            self.skip_loop(frame, header..=frame.loops[index].end);
            return false;
        }
        let began = std::mem::replace(&mut frame.loops[index].round_began, frame.clock);
        let (some_path_left, this) = (frame.has_forked_since(began), &mut frame.loops[index]);
        this.iterations += 1;
        if this.classes != self.classes.len() {
            (this.classes, this.idle_since) = (self.classes.len(), self.steps());
        }
        let is_idle = self.steps() - this.idle_since > self.mode.idle_loop_steps && !frame.speculative;
        let too_long = this.iterations > self.mode.iterations || is_idle;
        if !(some_path_left || too_long || this.summary.is_some()) {
            return true;
        }
        this.uncertain_rounds += 1;
        if this.uncertain_rounds == 1 {
            endless_loops::note_open_loop(self, frame.body, header..=this.end);
        }
        if this.uncertain_rounds > MAX_WIDENINGS {
            self.skip_loop(frame, header..=frame.loops[index].end);
            return false;
        }
        if let Some((mut registers, heap)) = this.summary.take() {
            let latest = std::mem::replace(&mut self.heap, heap);
            let changed = self.join(&mut registers, &frame.registers, &latest, true);
            frame.registers = registers;
            if !changed {
                return false;
            }
        }
        frame.loops[index].summary = Some((frame.registers.clone(), self.heap.clone()));
        true
    }

    /// Takes the remaining rounds for unknown code, and goes on at each of the loop's exits.
    fn skip_loop(&mut self, frame: &mut Activation<'w>, range: RangeInclusive<Pc>) {
        let (body, mut exits, mut returns) = (frame.body, Vec::new(), false);
        self.run_unknown_code(&frame.registers);
        self.charge(range.clone().count());
        for pc in range.clone() {
            let op = &body.code[pc as usize].op;
            if let Some(to) = op.result() {
                frame.registers[to as usize] = Value::Unknown;
            }
            exits.extend(op.successors(pc));
            returns |= matches!(op, Op::Return { .. });
            if let Op::PutStatic { field, .. } = *op
                && let Ok(Some(field)) = self.resolve_field(frame.class, field)
                && let Some(statics) = self.object_mut(self.states[field.class].statics).filter(|_| field.is_static)
            {
                statics.slots[field.slot as usize] = Value::Unknown;
            }
        }
        for handler in frame.recovering.iter().filter(|each| each.start <= *range.end() && *range.start() < each.end) {
            frame.registers[handler.exception as usize] = Value::NonNull;
            exits.push(handler.target);
        }
        exits.retain(|exit| !range.contains(exit));
        exits.sort_unstable();
        exits.dedup();
        for exit in exits {
            self.branch(frame, exit, frame.registers.clone());
        }
        if returns {
            self.leave(frame, Value::Unknown);
        }
    }
}
