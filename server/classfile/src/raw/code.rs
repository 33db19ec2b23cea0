//! The `Code` attribute (JVMS 4.7.3).

use super::{Attributes, Instruction, Pool, Reader};
use crate::error::{Result, bail, ensure};

pub(crate) struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    pub handlers: Vec<Handler>,
    pub attributes: Attributes<'a>,
}

/// A row of the exception table.
#[derive(Clone, Copy)]
pub(crate) struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// A class in the constant pool, or 0 for any.
    pub catches: u16,
}

impl Handler {
    pub fn covers(&self, offset: u32) -> bool {
        (self.start..self.end).contains(&offset)
    }
}

impl<'a> Code<'a> {
    pub fn read(pool: &'a Pool, reader: &mut Reader<'a>) -> Result<Code<'a>> {
        let (max_stack, max_locals, bytes) = (reader.u16()?, reader.u16()?, reader.block()?);
        ensure!((1..=0xffff).contains(&bytes.len()), "a method has {} bytes of code", bytes.len());
        let handler = |[start, end, target, catches]: [u16; 4]| Handler {
            start: start.into(),
            end: end.into(),
            target: target.into(),
            catches,
        };
        let handlers = reader.table()?.map(handler).collect();
        Ok(Code { max_stack, max_locals, bytes, handlers, attributes: Attributes::read(pool, reader)? })
    }

    pub fn decode(&self) -> Result<Instructions<'a>> {
        // An instruction has about two bytes.
        let expected = self.bytes.len() / 2 + 2;
        let mut decoded = Instructions { list: Vec::with_capacity(expected), offsets: Vec::with_capacity(expected) };
        let mut reader = Reader::new(self.bytes);
        loop {
            let offset = (self.bytes.len() - reader.rest().len()) as u32;
            decoded.offsets.push(offset);
            if reader.rest().is_empty() {
                return Ok(decoded);
            }
            let Ok(instruction) = Instruction::read(&mut reader, offset) else {
                bail!("the instruction at offset {offset} is malformed")
            };
            decoded.list.push(instruction);
        }
    }

    /// The rows of every attribute with this name.
    pub fn rows<const N: usize>(&self, name: &'static str) -> impl Iterator<Item = [u16; N]> + use<'a, N> {
        self.attributes.clone().all_named(name).filter_map(|mut table| table.table().ok()).flatten()
    }

    /// The line of the first instruction that has one, or 0.
    pub fn first_line(&self) -> u32 {
        self.rows("LineNumberTable").min_by_key(|&[offset, _]| offset).map_or(0, |[_, line]| line.into())
    }

    pub fn lines(&self) -> Lines {
        let mut rows: Vec<_> = self.rows("LineNumberTable").collect();
        rows.sort_by_key(|&[offset, _]| offset);
        Lines(rows)
    }
}

/// Each offset at which a source line starts, in order.
pub(crate) struct Lines(Vec<[u16; 2]>);

impl Lines {
    /// 0 where it is unknown.
    pub fn at(&self, offset: u32) -> u32 {
        let started = self.0.partition_point(|&[start, _]| u32::from(start) <= offset);
        self.0[..started].last().map_or(0, |&[_, line]| line.into())
    }
}

pub(crate) struct Instructions<'a> {
    pub list: Vec<Instruction<'a>>,
    /// The offset of each instruction, and then the length of the code.
    pub offsets: Vec<u32>,
}

impl Instructions<'_> {
    /// The index of the instruction that starts at `offset`.
    pub fn index_at(&self, offset: u32) -> Option<usize> {
        self.boundary_at(offset).filter(|&index| index < self.list.len())
    }

    /// Like [`Self::index_at`], but the end of the code counts too.
    pub fn boundary_at(&self, offset: u32) -> Option<usize> {
        self.offsets.binary_search(&offset).ok()
    }
}
