//! The control-flow graph of a body: which instructions lead to which, and where a register's value comes from.
//!
//! The IR is laid out so that only loops jump backwards. Most questions therefore take one sweep over the code.

mod execution;
mod handlers;
mod origins;
mod users;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use model::ir::{Body, Op, Pc, Reg};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::execution::{Branching, Execution};
pub(crate) use self::handlers::{covers, recovers};
pub(crate) use self::origins::Origin;

pub struct Cfg<'b> {
    pub body: &'b Body,
    /// For each instruction, those that jump to it or throw to it. Falling through is not listed.
    jumps_to: OnceCell<Vec<SmallVec<[Pc; 2]>>>,
    marks: OnceCell<Marks>,
    /// For each branch, the instructions that it decides about.
    branches: OnceCell<Vec<Range<Pc>>>,
}

/// What one sweep tells, and spares most questions a search.
struct Marks {
    is_jump_target: Vec<bool>,
    is_written: Vec<bool>,
}

impl<'b> Cfg<'b> {
    pub fn of(body: &'b Body) -> Cfg<'b> {
        Cfg { body, jumps_to: OnceCell::new(), marks: OnceCell::new(), branches: OnceCell::new() }
    }

    pub fn op(&self, pc: Pc) -> &'b Op {
        &self.body.code[pc as usize].op
    }

    /// Each instruction with its place.
    pub fn ops(&self) -> impl Iterator<Item = (Pc, &'b Op)> + use<'b> {
        (0..).zip(self.body.code.iter().map(|inst| &inst.op))
    }

    fn len(&self) -> Pc {
        self.body.code.len() as Pc
    }

    fn marks(&self) -> &Marks {
        self.marks.get_or_init(|| {
            let mut is_jump_target = vec![false; self.body.code.len() + 1];
            let mut is_written = vec![false; self.body.registers as usize];
            let mark = |marks: &mut Vec<bool>, index: u32| {
                if let Some(mark) = marks.get_mut(index as usize) {
                    *mark = true;
                }
            };
            for (pc, op) in self.ops() {
                if let Some(register) = op.result() {
                    mark(&mut is_written, register);
                }
                for target in jump_targets(pc, op) {
                    mark(&mut is_jump_target, target);
                }
            }
            for handler in &self.body.handlers {
                mark(&mut is_written, handler.exception);
                mark(&mut is_jump_target, handler.target);
            }
            Marks { is_jump_target, is_written }
        })
    }

    fn is_jump_target(&self, pc: Pc) -> bool {
        self.marks().is_jump_target[pc as usize]
    }

    fn is_never_written(&self, register: Reg) -> bool {
        self.marks().is_written.get(register as usize) != Some(&true)
    }

    /// The instructions that can run just before `pc`. A handler follows each instruction that it covers.
    fn predecessors(&self, pc: Pc) -> impl Iterator<Item = Pc> {
        let falls_through = |&before: &Pc| {
            !matches!(self.op(before), Op::Goto { .. } | Op::Switch { .. } | Op::Return { .. } | Op::Throw { .. })
        };
        let jumps = &self.jumps_to.get_or_init(|| self.find_jumps())[pc as usize];
        pc.checked_sub(1).filter(falls_through).into_iter().chain(jumps.iter().copied())
    }

    fn find_jumps(&self) -> Vec<SmallVec<[Pc; 2]>> {
        let mut jumps_to = vec![SmallVec::new(); self.body.code.len()];
        for (pc, op) in self.ops() {
            for target in jump_targets(pc, op) {
                if let Some(jumps) = jumps_to.get_mut(target as usize) {
                    jumps.push(pc);
                }
            }
        }
        for handler in &self.body.handlers {
            if let Some(jumps) = jumps_to.get_mut(handler.target as usize) {
                jumps.extend(handler.start..handler.end.min(self.len()));
            }
        }
        jumps_to
    }

    /// The branches that decide whether `pc` runs.
    pub fn controlling_branches(&self, pc: Pc) -> Vec<Pc> {
        let branches = self.branches.get_or_init(|| self.find_branches());
        let earlier = branches.iter().take_while(|branch| branch.start < pc);
        earlier.filter(|branch| pc < branch.end).map(|branch| branch.start).collect()
    }

    /// The instructions that run or not as a branch goes.
    pub(crate) fn controlled_by(&self, branch: Pc) -> Range<Pc> {
        let branches = self.branches.get_or_init(|| self.find_branches());
        branches.iter().find(|each| each.start == branch).map_or(0..0, |each| each.start + 1..each.end.min(self.len()))
    }

    /// From each branch to where its paths meet again. If one of them leaves the method, they never do.
    fn find_branches(&self) -> Vec<Range<Pc>> {
        // For each instruction, the first place that all paths from it come to.
        let mut meetings = vec![self.len(); self.body.code.len()];
        let mut branches = Vec::new();
        for pc in (0..self.len()).rev() {
            let mut end = self.op(pc).successors(pc).into_iter().max().unwrap_or(self.len()).max(pc + 1);
            let mut inside = pc + 1;
            while inside < end.min(self.len()) {
                inside = meetings[inside as usize];
                end = end.max(inside);
            }
            meetings[pc as usize] = end;
            if matches!(self.op(pc), Op::If { .. } | Op::Switch { .. }) {
                branches.push(pc..end);
            }
        }
        branches.reverse();
        branches
    }

    /// The instructions that can run from one of `starts` on, where `next` says what follows each.
    pub fn reachable(&self, starts: impl IntoIterator<Item = Pc>, next: impl Fn(Pc) -> Vec<Pc>) -> BTreeSet<Pc> {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(starts);
        while let Some(pc) = pending.pop() {
            if pc < self.len() && reached.insert(pc) {
                pending.extend(next(pc));
            }
        }
        reached
    }
}

/// Where an instruction leads other than by falling through.
fn jump_targets(pc: Pc, op: &Op) -> SmallVec<[Pc; 2]> {
    match *op {
        Op::Goto { target } | Op::If { target, .. } => smallvec![target],
        Op::Switch { .. } => op.successors(pc),
        _ => SmallVec::new(),
    }
}

#[cfg(test)]
mod tests;
