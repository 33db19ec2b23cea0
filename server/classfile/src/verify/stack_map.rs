//! The `StackMapTable` attribute (JVMS 4.7.4).

use super::frame::Frame;
use super::types::Type;
use super::{Failure, Outcome, STEPS_TO_KEEP, Verifier};
use crate::error::{FormatError, Result, bail};
use crate::raw::{Kind, Reader};

/// The frames that a method declares, in the order of their offsets.
pub(super) struct StackMap(Vec<(u32, Frame)>);

impl StackMap {
    pub fn read(verifier: &mut Verifier, initial: &Frame) -> Outcome<StackMap> {
        let mut frames: Vec<(u32, Frame)> = Vec::new();
        let table = verifier.code.attributes.clone().named("StackMapTable");
        let Some(mut reader) = table.filter(|table| !table.rest().is_empty()) else { return Ok(StackMap(frames)) };
        for _ in 0..reader.u16().map_err(malformed)? {
            let (earliest, previous) = frames.last().map_or((0, initial), |(offset, frame)| (offset + 1, frame));
            let mut frame = Frame { stack: Vec::new(), ..previous.clone() };
            let delta = read_frame(verifier, &mut reader, &mut frame)?;
            for slot in frame.slots_mut() {
                if let Type::Uninitialized(allocation) = *slot {
                    verifier.class_allocated_at(allocation)?;
                }
            }
            let offset = earliest + u32::from(delta);
            *verifier.offset = offset;
            verifier.index_at(offset)?;
            verifier.classes.spend(frame.size() * STEPS_TO_KEEP)?;
            frames.push((offset, frame));
        }
        if !reader.rest().is_empty() {
            return Err(malformed(FormatError::new(format_args!("there are extra bytes"))));
        }
        Ok(StackMap(frames))
    }

    pub fn at(&self, offset: u32) -> Option<&Frame> {
        self.0.binary_search_by_key(&offset, |&(offset, _)| offset).ok().map(|index| &self.0[index].1)
    }
}

fn malformed(error: FormatError) -> Failure {
    Failure::Malformed(error.within(format_args!("the stack map is malformed")))
}

/// Turns the previous frame's locals into the next frame, and gives the distance between the two.
fn read_frame(verifier: &Verifier, reader: &mut Reader, frame: &mut Frame) -> Outcome<u16> {
    let tag = reader.u8().map_err(malformed)?;
    let delta = match tag {
        0..=127 => u16::from(tag % 64),
        128..=246 => return Err(malformed(FormatError::new(format_args!("a frame has the reserved type {tag}")))),
        247.. => reader.u16().map_err(malformed)?,
    };
    match tag {
        64..=127 | 247 => read_types(verifier, reader, 1, &mut frame.stack).map_err(malformed)?,
        248..=250 => {
            frame.this_is_uninitialized = false;
            for _ in tag..251 {
                let Some(last) = frame.locals.pop() else { bail!("the stack map drops too many local variables") };
                frame.locals.pop_if(|_| last == Type::UpperHalf);
            }
        }
        252..=254 => read_types(verifier, reader, (tag - 251).into(), &mut frame.locals).map_err(malformed)?,
        255 => {
            frame.this_is_uninitialized = false;
            frame.locals.clear();
            let mut read_all = |slots: &mut Vec<Type>| {
                reader.u16().and_then(|count| read_types(verifier, reader, count, slots)).map_err(malformed)
            };
            read_all(&mut frame.locals)?;
            verifier.check_size(frame)?;
            read_all(&mut frame.stack)?;
        }
        _ => {}
    }
    let holds_uninitialized_this = frame.slots_mut().any(|slot| *slot == Type::UninitializedThis);
    frame.this_is_uninitialized |= holds_uninitialized_this;
    verifier.check_size(frame)?;
    Ok(delta)
}

fn read_types(verifier: &Verifier, reader: &mut Reader, count: u16, slots: &mut Vec<Type>) -> Result<()> {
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
            8 => Type::Uninitialized(reader.u16()?.into()),
            tag => bail!("a type has the unknown tag {tag}"),
        };
        slots.extend(read.slots());
    }
    Ok(())
}
