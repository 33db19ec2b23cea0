//! The `StackMapTable` attribute (JVMS 4.7.4).

use super::frame::Frame;
use super::types::Type;
use super::{Outcome, STEPS_TO_KEEP, Verifier};
use crate::error::{bail, ensure};
use crate::raw::{Kind, Reader};

/// The frames that a method declares, in the order of their offsets.
pub(super) struct StackMap(Vec<(u32, Frame)>);

impl StackMap {
    pub fn read(verifier: &mut Verifier, initial: &Frame) -> Outcome<StackMap> {
        let mut frames: Vec<(u32, Frame)> = Vec::new();
        let table = verifier.code.attributes.clone().named("StackMapTable");
        let Some(mut reader) = table.filter(|table| !table.rest().is_empty()) else { return Ok(StackMap(frames)) };
        for _ in 0..reader.u16()? {
            let (earliest, previous) = frames.last().map_or((0, initial), |(offset, frame)| (offset + 1, frame));
            let (delta, frame) = read_frame(verifier, &mut reader, previous)?;
            let offset = earliest + u32::from(delta);
            *verifier.offset = offset;
            verifier.index_at(offset)?;
            verifier.check_size(&frame)?;
            verifier.classes.spend(frame.size() * STEPS_TO_KEEP)?;
            frames.push((offset, frame));
        }
        ensure!(reader.rest().is_empty(), "the stack map has extra bytes");
        Ok(StackMap(frames))
    }

    pub fn at(&self, offset: u32) -> Option<&Frame> {
        self.0.binary_search_by_key(&offset, |&(offset, _)| offset).ok().map(|index| &self.0[index].1)
    }
}

/// Gives the frame's distance from the previous one too.
fn read_frame(verifier: &Verifier, reader: &mut Reader, previous: &Frame) -> Outcome<(u16, Frame)> {
    let tag = reader.u8()?;
    let delta = match tag {
        0..=127 => u16::from(tag % 64),
        128..=246 => bail!("the stack map has a frame of the reserved type {tag}"),
        247.. => reader.u16()?,
    };
    let mut frame = Frame { locals: previous.locals.clone(), ..Frame::default() };
    let mut inherits_flag = true;
    match tag {
        64..=127 | 247 => read_types(verifier, reader, 1, &mut frame.stack)?,
        248..=250 => {
            inherits_flag = false;
            for _ in tag..251 {
                let Some(last) = frame.locals.pop() else { bail!("the stack map drops too many local variables") };
                frame.locals.pop_if(|_| last == Type::UpperHalf);
            }
        }
        252..=254 => read_types(verifier, reader, (tag - 251).into(), &mut frame.locals)?,
        255 => {
            inherits_flag = false;
            frame.locals.clear();
            for slots in [&mut frame.locals, &mut frame.stack] {
                let count = reader.u16()?;
                read_types(verifier, reader, count, slots)?;
            }
        }
        _ => {}
    }
    frame.this_is_uninitialized = (inherits_flag && previous.this_is_uninitialized)
        || frame.slots_mut().any(|slot| *slot == Type::UninitializedThis);
    Ok((delta, frame))
}

fn read_types(verifier: &Verifier, reader: &mut Reader, count: u16, slots: &mut Vec<Type>) -> Outcome {
    for _ in 0..count {
        let read = match reader.u8()? {
            0 => Type::Top,
            1 => Type::Primitive(Kind::Int),
            2 => Type::Primitive(Kind::Float),
            3 => Type::Primitive(Kind::Double),
            4 => Type::Primitive(Kind::Long),
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => Type::Reference(verifier.file.pool.class(reader.u16()?)?),
            8 => {
                let offset = reader.u16()?.into();
                verifier.class_allocated_at(offset)?;
                Type::Uninitialized(offset)
            }
            tag => bail!("the stack map has a type with the unknown tag {tag}"),
        };
        slots.extend(read.slots());
    }
    Ok(())
}
