//! The `Module` attribute of a `module-info.class` (JVMS 4.7.25).

use model::{Export, Module, Name};

use crate::error::{Result, bail};
use crate::raw::{ClassFile, Entry, Pool, Reader};

const TRANSITIVE: u16 = 0x20;
const STATIC_PHASE: u16 = 0x40;
const OPEN: u16 = 0x20;

/// Reads what a `module-info.class` declares.
pub fn read_module(bytes: &[u8]) -> Result<Module> {
    let file = ClassFile::parse(bytes.into())?;
    let pool = &file.pool;
    let Some(mut reader) = file.attributes().named("Module") else { bail!("the class file declares no module") };
    let (name, flags, _version) = (name_at(pool, reader.u16()?)?, reader.u16()?, reader.u16()?);
    let requires = reader.table::<3>()?;
    let modules = |mask| {
        let chosen = requires.clone().filter(|[_, flags, _]| flags & mask == mask);
        chosen.map(|[module, ..]| name_at(pool, module)).collect::<Result<_>>()
    };
    let export = |reader: &mut Reader| {
        let (package, _flags) = (name_at(pool, reader.u16()?)?, reader.u16()?);
        Ok(Export { package, to: reader.list(|reader| name_at(pool, reader.u16()?))? })
    };
    let (exports, opens, _uses) = (reader.list(export)?, reader.list(export)?, reader.indices()?);
    let provides = reader.list(|reader| Ok((pool.class(reader.u16()?)?, pool.classes(reader)?)))?;
    Ok(Module {
        name,
        requires: modules(0)?,
        requires_transitive: modules(TRANSITIVE)?,
        requires_static: modules(STATIC_PHASE)?,
        exports,
        opens,
        is_open: flags & OPEN != 0,
        provides,
    })
}

fn name_at(pool: &Pool, index: u16) -> Result<Name> {
    let (Entry::Module(name) | Entry::Package(name)) = pool.get(index)? else {
        bail!("constant #{index} is not a module or package")
    };
    pool.name(name)
}
