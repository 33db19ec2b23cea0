//! Bytecode to the register IR, a basic block at a time. Code that nothing reaches is left out.

mod arrays;
mod block;
mod dynamic;
mod stack;

use std::cell::Cell;

use model::Span;
use model::ir::{Body, Handler, Op, Pc, Reg};

use self::block::Block;
use self::stack::{Shape, Stack};
use crate::raw::{ClassFile, Code, Instruction, Instructions, Lines, Member};

/// The data of a call site and the callers of a subroutine can be shared by any number of instructions, each of which
/// gets a copy. This bounds the items of all such copies in one method.
const MAX_COPIED_ITEMS: usize = 1 << 18;

/// What the blocks of one method share.
struct Context<'a> {
    file: &'a ClassFile,
    instructions: Instructions<'a>,
    lines: Lines,
    /// The register of each local variable slot. The registers of the stack follow these.
    locals: Vec<Reg>,
    /// The first instruction of each block, and then the number of instructions.
    starts: Vec<usize>,
    /// For each `jsr`, the offset of its subroutine and the offset to come back to.
    subroutine_calls: Vec<(u32, u32)>,
    items_left: Cell<usize>,
}

impl Context<'_> {
    fn spend(&self, items: usize) -> Option<()> {
        self.items_left.get().checked_sub(items).map(|left| self.items_left.set(left))
    }

    /// The block that starts at `offset`. The end of the code counts as one more.
    fn block_at(&self, offset: u32) -> Option<usize> {
        self.starts.binary_search(&self.instructions.boundary_at(offset)?).ok()
    }
}

/// `None` for a method without code, and for code whose stack or operands make no sense.
pub(crate) fn lower(file: &ClassFile, method: &Member) -> Option<Body> {
    let code = file.code(method).ok()??;
    let instructions = code.decode().ok()?;
    let subroutine_call = |(instruction, &next): (&Instruction, &u32)| match *instruction {
        Instruction::Jsr(subroutine) => Some((subroutine, next)),
        _ => None,
    };
    let context = Context {
        file,
        lines: code.lines(),
        locals: local_registers(file, method, code.max_locals)?,
        starts: block_starts(&code, &instructions)?,
        subroutine_calls: instructions
            .list
            .iter()
            .zip(&instructions.offsets[1..])
            .filter_map(subroutine_call)
            .collect(),
        instructions,
        items_left: Cell::new(MAX_COPIED_ITEMS),
    };
    let first_temporary = Reg::from(code.max_locals);

    let mut blocks: Vec<Option<(Shape, Vec<_>)>> = vec![None; context.starts.len() - 1];
    let mut pending = vec![(0, Shape::new())];
    pending.extend(code.handlers.iter().map(|handler| (handler.target, stack::caught())));
    let mut registers = first_temporary + u32::from(!code.handlers.is_empty());
    while let Some((offset, shape)) = pending.pop() {
        let index = context.block_at(offset)?;
        match blocks.get(index)? {
            Some((known, _)) if *known == shape => {}
            Some(_) => return None,
            None => {
                let mut stack = Stack::new(first_temporary, &shape);
                Block::lower(&context, index, &mut stack, &mut pending)?;
                registers = registers.max(stack.registers);
                blocks[index] = Some((shape, stack.code));
            }
        }
    }

    let mut body = Body { registers, ..Body::default() };
    body.code.reserve_exact(blocks.iter().flatten().map(|(_, code)| code.len()).sum());
    let mut block_pcs = Vec::with_capacity(context.starts.len());
    for block in blocks {
        block_pcs.push(body.code.len() as Pc);
        body.code.extend(block.into_iter().flat_map(|(_, code)| code));
    }
    block_pcs.push(body.code.len() as Pc);
    let pc_at = |offset| context.block_at(offset).map(|block| block_pcs[block]);
    for inst in &mut body.code {
        retarget(&mut inst.op, pc_at)?;
    }
    for handler in &code.handlers {
        body.handlers.push(Handler {
            start: pc_at(handler.start)?,
            end: pc_at(handler.end)?,
            target: pc_at(handler.target)?,
            catches: file.pool.optional_class(handler.catches).ok()?,
            exception: first_temporary,
            span: Span::line(context.lines.at(handler.target)),
        });
    }
    body.handlers.retain(|handler| handler.start < handler.end);
    Some(body)
}

/// Gives `this` and the arguments the first registers, although a `long` or `double` takes two slots.
fn local_registers(file: &ClassFile, method: &Member, max_locals: u16) -> Option<Vec<Reg>> {
    let arguments = file.argument_kinds(method).ok()?;
    let mut others = arguments.len() as Reg..Reg::from(max_locals);
    let mut locals = Vec::with_capacity(max_locals.into());
    for (register, kind) in (0..).zip(arguments) {
        locals.push(register);
        locals.extend(others.by_ref().take(kind.slots() - 1));
    }
    locals.extend(others);
    (locals.len() == usize::from(max_locals)).then_some(locals)
}

fn block_starts(code: &Code, instructions: &Instructions) -> Option<Vec<usize>> {
    let mut starts = vec![0, instructions.list.len()];
    for (index, instruction) in instructions.list.iter().enumerate() {
        for target in instruction.targets() {
            starts.push(instructions.index_at(target)?);
        }
        if !instruction.falls_through() {
            starts.push(index + 1);
        }
    }
    for offset in code.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]) {
        starts.push(instructions.boundary_at(offset)?);
    }
    starts.sort_unstable();
    starts.dedup();
    Some(starts)
}

/// Turns the bytecode offsets in a jump into indices of the IR.
fn retarget(op: &mut Op, pc_at: impl Fn(u32) -> Option<Pc>) -> Option<()> {
    match op {
        Op::Goto { target } | Op::If { target, .. } => *target = pc_at(*target)?,
        Op::Switch { cases, default, .. } => {
            for target in cases.iter_mut().map(|(_, target)| target).chain([default]) {
                *target = pc_at(*target)?;
            }
        }
        _ => {}
    }
    Some(())
}
