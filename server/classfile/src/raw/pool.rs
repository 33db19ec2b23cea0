//! The constant pool (JVMS 4.4): indexed once, and decoded an entry at a time.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use model::ir::MemberRef;
use model::{Constant, Name, descriptor};
use rustc_hash::FxHashMap;

use super::Reader;
use crate::error::{FormatError, Result, bail, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemberKind {
    Field,
    Method,
    InterfaceMethod,
}

/// The `reference_kind` of a method handle (JVMS 5.4.3.5). Those below `INVOKE_VIRTUAL` access fields.
pub(crate) mod handle {
    pub const INVOKE_VIRTUAL: u8 = 5;
    pub const INVOKE_STATIC: u8 = 6;
    pub const INVOKE_SPECIAL: u8 = 7;
    pub const NEW_INVOKE_SPECIAL: u8 = 8;
    pub const INVOKE_INTERFACE: u8 = 9;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry<'a> {
    Utf8(&'a [u8]),
    Int(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(u16),
    String(u16),
    Member { kind: MemberKind, class: u16, name_and_type: u16 },
    NameAndType { name: u16, descriptor: u16 },
    MethodHandle { kind: u8, member: u16 },
    MethodType(u16),
    Dynamic { bootstrap: u16, name_and_type: u16 },
    InvokeDynamic { bootstrap: u16, name_and_type: u16 },
    Module(u16),
    Package(u16),
}

/// The tags of the entries that nearly every instruction leads to. They are read without making an [`Entry`].
const UTF8: u8 = 1;
const CLASS: u8 = 7;
const NAME_AND_TYPE: u8 = 12;

impl<'a> Entry<'a> {
    #[inline(always)]
    fn read(reader: &mut Reader<'a>) -> Result<Entry<'a>> {
        let member =
            |kind, reader: &mut Reader| Ok(Entry::Member { kind, class: reader.u16()?, name_and_type: reader.u16()? });
        Ok(match reader.u8()? {
            UTF8 => {
                let length = reader.u16()?;
                Entry::Utf8(reader.take(length.into())?)
            }
            3 => Entry::Int(reader.i32()?),
            4 => Entry::Float(f32::from_be_bytes(reader.array()?)),
            5 => Entry::Long(i64::from_be_bytes(reader.array()?)),
            6 => Entry::Double(f64::from_be_bytes(reader.array()?)),
            CLASS => Entry::Class(reader.u16()?),
            8 => Entry::String(reader.u16()?),
            9 => return member(MemberKind::Field, reader),
            10 => return member(MemberKind::Method, reader),
            11 => return member(MemberKind::InterfaceMethod, reader),
            NAME_AND_TYPE => Entry::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
            15 => Entry::MethodHandle { kind: reader.u8()?, member: reader.u16()? },
            16 => Entry::MethodType(reader.u16()?),
            17 => Entry::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
            18 => Entry::InvokeDynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
            19 => Entry::Module(reader.u16()?),
            20 => Entry::Package(reader.u16()?),
            tag => bail!("the constant pool has the unknown tag {tag}"),
        })
    }
}

pub(crate) struct Pool {
    /// The whole class file.
    pub(super) bytes: Arc<[u8]>,
    /// Where each entry starts, or `UNUSABLE`.
    offsets: Vec<u32>,
    /// Where the last entry ends.
    end: u32,
    /// The name of each text that has been asked for; empty until [`Pool::keep_names`].
    names: Box<[OnceLock<Name>]>,
    /// The strings decoded so far. Each use shares one copy, since any number of them can name the same long text.
    strings: Mutex<FxHashMap<u16, Arc<[u16]>>>,
}

/// Index 0, and the index after a `long` or `double`.
const UNUSABLE: u32 = 0;

impl Pool {
    /// `reader` stands at the pool's count in `bytes`.
    pub(super) fn read(bytes: Arc<[u8]>, reader: &mut Reader) -> Result<Pool> {
        let count = usize::from(reader.u16()?);
        let mut offsets = Vec::with_capacity(count);
        offsets.push(UNUSABLE);
        while offsets.len() < count {
            offsets.push((bytes.len() - reader.rest().len()) as u32);
            if let Entry::Long(_) | Entry::Double(_) = Entry::read(reader)? {
                offsets.push(UNUSABLE);
            }
        }
        ensure!(offsets.len() == count, "the constant pool does not have the size that it declares");
        let end = (bytes.len() - reader.rest().len()) as u32;
        Ok(Pool { bytes, offsets, end, names: Box::default(), strings: Mutex::default() })
    }

    /// Interns each name only once from now on. That takes memory, so it is for a pool that is soon dropped.
    pub fn keep_names(&mut self) {
        self.names = self.offsets.iter().map(|_| OnceLock::new()).collect();
    }

    /// The class file up to the end of the pool.
    pub fn raw(&self) -> &[u8] {
        &self.bytes[..self.end as usize]
    }

    /// What follows the tag of an entry, if it has this one.
    #[inline]
    fn tagged(&self, index: u16, tag: u8) -> Option<Reader<'_>> {
        let offset = *self.offsets.get(usize::from(index)).filter(|&&offset| offset != UNUSABLE)?;
        Some(Reader::new(self.bytes.get(offset as usize..)?.strip_prefix(&[tag])?))
    }

    #[cold]
    fn is_not(&self, index: u16, expected: &str) -> FormatError {
        self.get(index).err().unwrap_or_else(|| FormatError::new(format_args!("constant #{index} is not {expected}")))
    }

    #[inline]
    pub fn get(&self, index: u16) -> Result<Entry<'_>> {
        match self.offsets.get(usize::from(index)) {
            None | Some(&UNUSABLE) => bail!("the constant pool has no entry #{index}"),
            Some(&offset) => Entry::read(&mut Reader::new(&self.bytes[offset as usize..])),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (u16, Entry<'_>)> {
        let usable = (0..=u16::MAX).zip(&self.offsets).filter(|&(_, &offset)| offset != UNUSABLE);
        usable.filter_map(|(index, _)| Some((index, self.get(index).ok()?)))
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&[u8]> {
        let mut entry = self.tagged(index, UTF8).ok_or_else(|| self.is_not(index, "a text"))?;
        let length = entry.u16()?;
        entry.take(length.into())
    }

    pub fn text(&self, index: u16) -> Result<Cow<'_, str>> {
        self.utf8(index).map(to_text)
    }

    pub fn name(&self, index: u16) -> Result<Name> {
        let kept = self.names.get(usize::from(index));
        if let Some(&name) = kept.and_then(OnceLock::get) {
            return Ok(name);
        }
        let bytes = self.utf8(index)?;
        let name = Name::from_utf8(bytes).unwrap_or_else(|| Name::new(&to_text(bytes)));
        Ok(kept.map_or(name, |kept| *kept.get_or_init(|| name)))
    }

    /// The index of a class entry's name.
    #[inline]
    pub fn class_name_index(&self, index: u16) -> Result<u16> {
        self.tagged(index, CLASS).ok_or_else(|| self.is_not(index, "a class"))?.u16()
    }

    pub fn class(&self, index: u16) -> Result<Name> {
        self.name(self.class_name_index(index)?)
    }

    /// The array type whose elements have this class.
    pub fn array_of(&self, index: u16) -> Result<Name> {
        Ok(Name::new(&format!("[{}", descriptor::of_class(&self.class(index)?))))
    }

    /// A class, where index 0 stands for none.
    pub fn optional_class(&self, index: u16) -> Result<Option<Name>> {
        (index != 0).then(|| self.class(index)).transpose()
    }

    /// The classes whose indices follow their count.
    pub fn classes(&self, reader: &mut Reader) -> Result<Vec<Name>> {
        reader.indices()?.map(|index| self.class(index)).collect()
    }

    /// The indices of a name and of its descriptor.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Result<(u16, u16)> {
        let mut entry = self.tagged(index, NAME_AND_TYPE).ok_or_else(|| self.is_not(index, "a name and type"))?;
        Ok((entry.u16()?, entry.u16()?))
    }

    /// The name and the descriptor of a call site or a dynamic constant.
    pub fn dynamic(&self, index: u16) -> Result<(Name, Name)> {
        let (Entry::Dynamic { name_and_type, .. } | Entry::InvokeDynamic { name_and_type, .. }) = self.get(index)?
        else {
            bail!("constant #{index} is not dynamic")
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Ok((self.name(name)?, self.name(descriptor)?))
    }

    pub fn member(&self, index: u16) -> Result<(MemberKind, MemberRef)> {
        let Entry::Member { kind, class, name_and_type } = self.get(index)? else {
            bail!("constant #{index} is not a field or method")
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Ok((kind, MemberRef { class: self.class(class)?, name: self.name(name)?, descriptor: self.name(descriptor)? }))
    }

    pub fn field(&self, index: u16) -> Result<MemberRef> {
        let (MemberKind::Field, field) = self.member(index)? else { bail!("constant #{index} is not a field") };
        Ok(field)
    }

    /// The string that a `Utf8` entry spells.
    pub fn string(&self, index: u16) -> Result<Constant> {
        Ok(Constant::String(to_utf16(self.utf8(index)?).into()))
    }

    /// A number or a string.
    pub fn constant(&self, index: u16) -> Option<Constant> {
        Some(match self.get(index).ok()? {
            Entry::Int(value) => Constant::Int(value),
            Entry::Float(value) => Constant::Float(value),
            Entry::Long(value) => Constant::Long(value),
            Entry::Double(value) => Constant::Double(value),
            Entry::String(text) => {
                let (bytes, mut strings) = (self.utf8(text).ok()?, self.strings.lock().ok()?);
                Constant::String(strings.entry(text).or_insert_with(|| to_utf16(bytes).into()).clone())
            }
            _ => return None,
        })
    }
}

/// Modified UTF-8 (JVMS 4.4.7) as text. A lone surrogate becomes U+FFFD.
pub(crate) fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => String::from_utf16_lossy(&to_utf16(bytes)).into(),
    }
}

fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    let mut units = Vec::with_capacity(bytes.len());
    let mut bytes = bytes.iter().map(|&byte| u16::from(byte));
    while let Some(first) = bytes.next() {
        let mut next = || bytes.next().unwrap_or(0) & 0x3f;
        units.push(match first {
            0xc0..=0xdf => ((first & 0x1f) << 6) | next(),
            0xe0..=0xef => ((first & 0x0f) << 12) | (next() << 6) | next(),
            _ => first,
        });
    }
    units
}
