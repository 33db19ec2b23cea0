//! The structure of a class file (JVMS 4.1), as offsets into its bytes. Nothing is decoded before it is asked for.

mod code;
mod instruction;
mod pool;
mod reader;

use std::sync::Arc;

use model::{Annotated, Flags};

pub(crate) use self::code::{Code, Handler, Instructions, Lines};
pub(crate) use self::instruction::{Element, Instruction, Kind, Shuffle};
pub(crate) use self::pool::{Entry, MemberKind, Pool, handle, to_text};
pub(crate) use self::reader::Reader;
use crate::error::{Result, bail, ensure};

pub(crate) struct ClassFile {
    pub major: u16,
    pub minor: u16,
    pub pool: Pool,
    pub flags: Flags,
    pub this_class: u16,
    pub superclass: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<Member>,
    pub methods: Vec<Member>,
    attributes: u32,
    /// Where each entry of `BootstrapMethods` starts.
    bootstraps: Vec<u32>,
}

/// A field or a method.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub flags: Flags,
    pub name: u16,
    pub descriptor: u16,
    attributes: u32,
}

/// An entry of `BootstrapMethods`, as constant pool indices.
pub(crate) struct Bootstrap {
    pub method: u16,
    pub arguments: Vec<u16>,
}

impl ClassFile {
    pub fn parse(bytes: Arc<[u8]>) -> Result<ClassFile> {
        ensure!(u32::try_from(bytes.len()).is_ok(), "the class file is larger than 4 GB");
        let reader = &mut Reader::new(&bytes);
        let magic = reader.i32()? as u32;
        ensure!(magic == 0xcafe_babe, "the file starts with {magic:#010x}, not with the magic number 0xcafebabe");
        let (minor, major) = (reader.u16()?, reader.u16()?);
        let pool = Pool::read(bytes.clone(), reader)?;
        let skip_attributes = |reader: &mut Reader| -> Result<u32> {
            let offset = bytes.len() - reader.rest().len();
            Attributes::skip(&pool, reader).map(|()| offset as u32)
        };
        let member = |reader: &mut Reader| {
            let (flags, name, descriptor) = (Flags::from_bits_retain(reader.u16()?), reader.u16()?, reader.u16()?);
            Ok(Member { flags, name, descriptor, attributes: skip_attributes(reader)? })
        };
        let mut file = ClassFile {
            major,
            minor,
            flags: Flags::from_bits_retain(reader.u16()?),
            this_class: reader.u16()?,
            superclass: reader.u16()?,
            interfaces: reader.indices()?.collect(),
            fields: reader.list(member)?,
            methods: reader.list(member)?,
            attributes: skip_attributes(reader)?,
            bootstraps: Vec::new(),
            pool,
        };
        ensure!(reader.rest().is_empty(), "there are extra bytes at the end of the class file");
        file.bootstraps = file.index_bootstraps().unwrap_or_default();
        file.apply_implied_flags()?;
        Ok(file)
    }

    fn index_bootstraps(&self) -> Option<Vec<u32>> {
        let start = self.pool.bytes.as_ptr().addr();
        let offsets = self.attributes().named("BootstrapMethods")?.list(|reader| {
            let offset = reader.rest().as_ptr().addr() - start;
            reader.u16()?;
            reader.indices().map(|_| offset as u32)
        });
        offsets.ok()
    }

    /// Old compilers left out flags that the JVM takes for granted.
    fn apply_implied_flags(&mut self) -> Result<()> {
        if !self.since(6) && self.flags.contains(Flags::INTERFACE) {
            self.flags |= Flags::ABSTRACT;
        }
        let states_static = self.since(7);
        for method in &mut self.methods {
            if self.pool.utf8(method.name)? == b"<clinit>" {
                method.flags = if states_static { method.flags & Flags::STATIC } else { Flags::STATIC };
            }
        }
        Ok(())
    }

    /// Whether the file's version is that of this Java release or a later one.
    pub fn since(&self, release: u16) -> bool {
        self.major >= release + 44
    }

    /// The kinds of `this`, if the method has it, and of each parameter.
    pub fn argument_kinds(&self, method: &Member) -> Result<Vec<Kind>> {
        Ok(Kind::of_arguments(&self.pool.text(method.descriptor)?, !method.flags.contains(Flags::STATIC)).collect())
    }

    fn reader_at(&self, offset: u32) -> Reader<'_> {
        Reader::new(&self.pool.bytes[offset as usize..])
    }

    pub fn attributes(&self) -> Attributes<'_> {
        Attributes::at(&self.pool, self.reader_at(self.attributes))
    }

    pub fn attributes_of(&self, member: &Member) -> Attributes<'_> {
        Attributes::at(&self.pool, self.reader_at(member.attributes))
    }

    /// Those of the class, or of one of its members.
    pub fn attributes_on(&self, target: Annotated) -> Option<Attributes<'_>> {
        match target {
            Annotated::Class => Some(self.attributes()),
            Annotated::Field(index) => Some(self.attributes_of(self.fields.get(index)?)),
            Annotated::Method(index) => Some(self.attributes_of(self.methods.get(index)?)),
        }
    }

    /// `None` for a method without a `Code` attribute.
    pub fn code(&self, method: &Member) -> Result<Option<Code<'_>>> {
        self.attributes_of(method).named("Code").map(|mut reader| Code::read(&self.pool, &mut reader)).transpose()
    }

    pub fn has_bootstrap(&self, index: u16) -> bool {
        usize::from(index) < self.bootstraps.len()
    }

    pub fn bootstrap(&self, index: u16) -> Result<Bootstrap> {
        let Some(&offset) = self.bootstraps.get(usize::from(index)) else {
            bail!("there is no bootstrap method {index}")
        };
        let mut reader = self.reader_at(offset);
        Ok(Bootstrap { method: reader.u16()?, arguments: reader.indices()?.collect() })
    }
}

/// The name and the contents of each attribute in a table.
#[derive(Clone)]
pub(crate) struct Attributes<'a> {
    pool: &'a Pool,
    reader: Reader<'a>,
    left: u16,
}

impl<'a> Attributes<'a> {
    /// Steps over a table, and checks that each attribute has a name and fits.
    fn skip(pool: &Pool, reader: &mut Reader) -> Result<()> {
        for _ in 0..reader.u16()? {
            pool.utf8(reader.u16()?)?;
            reader.block()?;
        }
        Ok(())
    }

    pub fn read(pool: &'a Pool, reader: &mut Reader<'a>) -> Result<Attributes<'a>> {
        let attributes = Attributes::at(pool, *reader);
        Attributes::skip(pool, reader).map(|()| attributes)
    }

    fn at(pool: &'a Pool, mut reader: Reader<'a>) -> Attributes<'a> {
        Attributes { pool, left: reader.u16().unwrap_or(0), reader }
    }

    #[inline]
    pub fn all_named(self, name: &'static str) -> impl Iterator<Item = Reader<'a>> {
        self.filter(move |(found, _)| *found == name.as_bytes()).map(|(_, contents)| contents)
    }

    #[inline]
    pub fn named(self, name: &'static str) -> Option<Reader<'a>> {
        self.all_named(name).next()
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a [u8], Reader<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let name = self.pool.utf8(self.reader.u16().ok()?).ok()?;
        Some((name, Reader::new(self.reader.block().ok()?)))
    }
}
