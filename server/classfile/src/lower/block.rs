//! The instructions of one basic block. Jumps hold bytecode offsets until the blocks are laid out.

use model::ir::{BinaryOp, Call, InvokeKind, Op, Reg};
use model::{Constant, Name, Span, descriptor};
use smallvec::SmallVec;

use super::stack::{Shape, Stack};
use super::{Context, arrays, dynamic};
use crate::raw::{Entry, Instruction, Kind, MemberKind};

pub(super) struct Block<'a> {
    context: &'a Context<'a>,
    /// The instructions of the block that follow the one being lowered.
    rest: &'a [Instruction<'a>],
    stack: &'a mut Stack,
    /// Each offset that control can go on to, with the stack that it finds there.
    successors: &'a mut Vec<(u32, Shape)>,
}

impl<'a> Block<'a> {
    pub fn lower(
        context: &'a Context<'a>,
        index: usize,
        stack: &'a mut Stack,
        successors: &'a mut Vec<(u32, Shape)>,
    ) -> Option<()> {
        let (start, end) = (context.starts[index], context.starts[index + 1]);
        let (list, offsets) = (&context.instructions.list, &context.instructions.offsets);
        let mut block = Block { context, rest: &list[start..end], stack, successors };
        while let Some((&instruction, rest)) = block.rest.split_first() {
            let position = end - block.rest.len();
            block.stack.span = Span::line(context.lines.at(offsets[position]));
            if let Some((array, rest)) = arrays::constant_array(&context.file.pool, block.rest) {
                block.rest = rest;
                block.produce(Kind::Reference, |to| Op::ConstArray {
                    to,
                    class: array.class,
                    elements: array.elements,
                })?;
            } else {
                block.rest = rest;
                block.instruction(instruction, offsets[position + 1])?;
            }
        }
        if list[end - 1].falls_through() { block.leave_for([offsets[end]], 0) } else { Some(()) }
    }

    fn instruction(&mut self, instruction: Instruction, next_offset: u32) -> Option<()> {
        use Instruction as I;

        let pool = &self.context.file.pool;
        let class = |index| pool.class(index).ok();
        let field = |index| pool.field(index).ok().and_then(|field| Some((field, Kind::of(&field.descriptor)?)));
        match instruction {
            I::Nop => Some(()),
            I::Null | I::Int(_) | I::Long(_) | I::Float(_) | I::Double(_) | I::Constant { .. } => {
                self.constant(instruction)
            }
            I::Load(kind, slot) => self.stack.push(self.local(slot)?, kind),
            I::Store(kind, slot) => self.store(kind, slot),
            I::Increment(slot, amount) => {
                let local = self.local(slot)?;
                self.stack.vacate(local);
                let right = self.stack.free_register();
                self.stack.emit(Op::Const { to: right, value: Constant::Int(amount.into()) });
                self.emit(Op::Binary { to: local, op: BinaryOp::Add, left: local, right })
            }
            I::Shuffle(shuffle) => self.stack.shuffle(shuffle),
            I::Binary(op, [left, right, result]) => {
                let (right, left) = (self.stack.pop(right)?, self.stack.pop(left)?);
                self.produce(result, |to| Op::Binary { to, op, left, right })
            }
            I::Unary(op, [operand, result]) => {
                let value = self.stack.pop(operand)?;
                self.produce(result, |to| Op::Unary { to, op, value })
            }

            I::GetStatic(index) => {
                let (field, kind) = field(index)?;
                self.produce(kind, |to| Op::GetStatic { to, field })
            }
            I::PutStatic(index) => {
                let (field, kind) = field(index)?;
                let value = self.stack.pop(kind)?;
                self.emit(Op::PutStatic { field, value })
            }
            I::GetField(index) => {
                let ((field, kind), object) = (field(index)?, self.pop()?);
                self.produce(kind, |to| Op::GetField { to, object, field })
            }
            I::PutField(index) => {
                let (field, kind) = field(index)?;
                let (value, object) = (self.stack.pop(kind)?, self.pop()?);
                self.emit(Op::PutField { object, field, value })
            }
            I::Invoke(kind, index) => {
                let (member, method) = pool.member(index).ok().filter(|(member, _)| *member != MemberKind::Field)?;
                let call = Call { kind, method, on_interface: member == MemberKind::InterfaceMethod };
                self.call(&method.descriptor, kind != InvokeKind::Static, |to, arguments| Op::Invoke {
                    to,
                    call,
                    arguments,
                })
            }
            I::InvokeDynamic(index) => {
                let site = dynamic::CallSite::read(self.context.file, index)?;
                self.context.spend(site.size())?;
                self.call(&site.descriptor, false, |to, arguments| site.lower(to, arguments))
            }

            I::New(index) => {
                let class = class(index)?;
                self.produce(Kind::Reference, |to| Op::New { to, class })
            }
            I::NewPrimitiveArray(_) | I::NewObjectArray(_) => self.new_array(arrays::class_of(pool, instruction)?, 1),
            I::NewMultiArray { class: index, dimensions } => self.new_array(class(index)?, dimensions),
            I::ArrayLength => {
                let array = self.pop()?;
                self.produce(Kind::Int, |to| Op::ArrayLength { to, array })
            }
            I::ArrayLoad(element) => {
                let (index, array) = (self.pop()?, self.pop()?);
                self.produce(element.kind(), |to| Op::ArrayLoad { to, array, index })
            }
            I::ArrayStore(element) => {
                let (value, index, array) = (self.stack.pop(element.kind())?, self.pop()?, self.pop()?);
                self.emit(Op::ArrayStore { array, index, value })
            }
            I::Cast(index) => {
                let value = self.pop()?;
                self.stack.emit(Op::Cast { value, class: class(index)? });
                self.stack.push(value, Kind::Reference)
            }
            I::InstanceOf(index) => {
                let (value, class) = (self.pop()?, class(index)?);
                self.produce(Kind::Int, |to| Op::InstanceOf { to, value, class })
            }
            I::MonitorEnter => self.pop().and_then(|object| self.emit(Op::MonitorEnter { object })),
            I::MonitorExit => self.pop().and_then(|object| self.emit(Op::MonitorExit { object })),

            I::If { comparison, operands, target, .. } => {
                self.leave_for([target], operands.into())?;
                let right = if operands == 2 { Some(self.pop()?) } else { None };
                let left = self.pop()?;
                self.emit(Op::If { comparison, left, right, target })
            }
            I::Goto(target) => self.goto(target),
            I::Switch(switch) => {
                self.leave_for(instruction.targets(), 1)?;
                let value = self.pop()?;
                self.emit(Op::Switch { value, cases: switch.cases().collect(), default: switch.default })
            }
            // A return address is the offset to come back to, as an `int`.
            I::Jsr(subroutine) => {
                self.leave_for([next_offset], 0)?;
                self.constant(I::Int(next_offset as i32))?;
                self.goto(subroutine)
            }
            I::Ret(slot) => self.ret(slot),
            I::Return(None) => self.emit(Op::Return { value: None }),
            I::Return(Some(kind)) => {
                self.stack.pop(kind).and_then(|value| self.emit(Op::Return { value: Some(value) }))
            }
            I::Throw => self.pop().and_then(|exception| self.emit(Op::Throw { exception })),
        }
    }

    fn emit(&mut self, op: Op) -> Option<()> {
        self.stack.emit(op);
        Some(())
    }

    /// Pops a value of one slot.
    fn pop(&mut self) -> Option<Reg> {
        self.stack.pop(Kind::Int)
    }

    fn local(&self, slot: u16) -> Option<Reg> {
        self.context.locals.get(usize::from(slot)).copied()
    }

    /// Emits an operation and pushes its result. One that is stored next goes straight to its local.
    fn produce(&mut self, kind: Kind, op: impl FnOnce(Reg) -> Op) -> Option<()> {
        let local = match self.rest.first() {
            Some(&Instruction::Store(_, slot)) => self.local(slot).filter(|&local| !self.stack.holds(local)),
            _ => None,
        };
        let to = local.unwrap_or_else(|| self.stack.free_register());
        self.stack.emit(op(to));
        self.stack.push(to, kind)
    }

    fn store(&mut self, kind: Kind, slot: u16) -> Option<()> {
        let (to, from) = (self.local(slot)?, self.stack.pop(kind)?);
        if to == from {
            return Some(());
        }
        // The value stays on the stack meanwhile, or its register would count as free.
        self.stack.push(from, kind)?;
        self.stack.vacate(to);
        self.stack.pop(kind)?;
        self.emit(Op::Move { to, from })
    }

    fn constant(&mut self, instruction: Instruction) -> Option<()> {
        let pool = &self.context.file.pool;
        let kind = match instruction {
            Instruction::Long(_) | Instruction::Double(_) | Instruction::Constant { slots: 2, .. } => Kind::Long,
            _ => Kind::Int,
        };
        if let Some(value) = arrays::constant(pool, instruction) {
            return self.produce(kind, |to| Op::Const { to, value });
        }
        match pool.get(instruction.pool_index()?).ok()? {
            Entry::Class(name) => {
                let class = pool.name(name).ok()?;
                self.produce(kind, |to| Op::ClassLiteral { to, class })
            }
            Entry::MethodHandle { .. } | Entry::MethodType(_) | Entry::Dynamic { .. } => {
                self.produce(kind, |to| Op::Unknown { to: Some(to), uses: Box::default() })
            }
            _ => None,
        }
    }

    fn call(&mut self, descriptor: &str, receiver: bool, op: impl FnOnce(Option<Reg>, Box<[Reg]>) -> Op) -> Option<()> {
        let kinds: SmallVec<[Kind; 16]> = Kind::of_arguments(descriptor, receiver).collect();
        let arguments = self.stack.pop_all(&kinds)?;
        match Kind::of(descriptor::result(descriptor)) {
            Some(kind) => self.produce(kind, |to| op(Some(to), arguments)),
            None => self.emit(op(None, arguments)),
        }
    }

    fn new_array(&mut self, class: Name, dimensions: u8) -> Option<()> {
        let lengths = self.stack.pop_all(&vec![Kind::Int; dimensions.into()]).filter(|lengths| !lengths.is_empty())?;
        self.produce(Kind::Reference, |to| Op::NewArray { to, class, lengths })
    }

    /// Readies the stack, but for the jump's own `operands`, for going on at each target.
    fn leave_for(&mut self, targets: impl IntoIterator<Item = u32>, operands: usize) -> Option<()> {
        let shape = self.stack.settle(operands)?;
        self.successors.extend(targets.into_iter().map(|target| (target, shape.clone())));
        Some(())
    }

    fn goto(&mut self, target: u32) -> Option<()> {
        self.leave_for([target], 0)?;
        self.emit(Op::Goto { target })
    }

    /// Switches over the callers of the subroutines that keep their return address in `slot`.
    fn ret(&mut self, slot: u16) -> Option<()> {
        let instructions = &self.context.instructions;
        let keeps_address_here = |subroutine| match instructions.index_at(subroutine).map(|at| instructions.list[at]) {
            Some(Instruction::Store(_, stored)) => stored == slot,
            _ => true,
        };
        let callers = self.context.subroutine_calls.iter().filter(|&&(subroutine, _)| keeps_address_here(subroutine));
        let mut cases: Vec<_> = callers.map(|&(_, back)| (back as i32, back)).collect();
        self.context.spend(cases.len())?;
        let (_, default) = cases.pop()?;
        self.stack.settle(0)?;
        self.emit(Op::Switch { value: self.local(slot)?, cases: cases.into(), default })
    }
}
