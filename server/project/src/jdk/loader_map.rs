//! Which loader defines each module: the lists that the JDK's build writes into `ModuleLoaderMap`.

use model::loader::{BOOTSTRAP, LoaderIndex, PLATFORM};
use rustc_hash::FxHashMap;

use crate::constant_pool::{Cursor, Pool};

/// The class that holds the lists: the first in recent JDKs, the second in older ones.
pub(super) const CLASSES: [&str; 2] = [
    "/java.base/jdk/internal/module/ModuleLoaderMap$Modules.class",
    "/java.base/jdk/internal/module/ModuleLoaderMap.class",
];

/// Follows the static initializer, which pushes strings and then stores them to `bootModules` or `platformModules`.
pub(super) fn read(class: &[u8]) -> Option<FxHashMap<&str, LoaderIndex>> {
    let (pool, mut class) = Pool::read(class)?;
    let mut code = static_initializer(&mut class, &pool)?;
    let (mut loaders, mut pushed) = (FxHashMap::default(), Vec::new());
    loop {
        match code.number(1)? {
            // ldc, ldc_w
            opcode @ (0x12 | 0x13) => pushed.push(pool.text(pool.link(code.number(opcode - 0x11)?, 0)?)?),
            // putstatic
            0xb3 => {
                let field = pool.text(pool.link(pool.link(code.number(2)?, 1)?, 0)?)?.to_ascii_lowercase();
                let lists = [("boot", BOOTSTRAP), ("platform", PLATFORM)];
                if let Some((_, loader)) = lists.into_iter().find(|(list, _)| field.starts_with(list)) {
                    loaders.extend(pushed.iter().map(|&module| (module, loader)));
                }
                pushed.clear();
            }
            // iconst, aastore, dup
            0x02..=0x08 | 0x53 | 0x59 => {}
            // bipush
            0x10 => drop(code.take(1)?),
            // sipush, invokestatic, anewarray
            0x11 | 0xb8 | 0xbd => drop(code.take(2)?),
            _ => return (!loaders.is_empty()).then_some(loaders),
        }
    }
}

/// The code of `<clinit>`, given a cursor just after the constant pool.
fn static_initializer<'a>(class: &mut Cursor<'a>, pool: &Pool) -> Option<Cursor<'a>> {
    class.take(6)?;
    let interfaces = class.number(2)?;
    class.take(2 * interfaces)?;
    for _fields_then_methods in 0..2 {
        for _ in 0..class.number(2)? {
            let (_flags, member, _descriptor) = (class.number(2)?, class.number(2)?, class.number(2)?);
            for _ in 0..class.number(2)? {
                let (attribute, length) = (class.number(2)?, class.number(4)?);
                let content = class.take(length)?;
                if pool.text(member)? == "<clinit>" && pool.text(attribute)? == "Code" {
                    return content.get(8..).map(Cursor);
                }
            }
        }
    }
    None
}
