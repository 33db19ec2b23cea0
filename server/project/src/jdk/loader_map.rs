//! Which loader defines each module: the lists that the JDK's build writes into `ModuleLoaderMap`.

use model::loader::{BOOTSTRAP, LoaderIndex, PLATFORM};
use rustc_hash::FxHashMap;

use crate::constant_pool::{Cursor, Pool};

/// The class that holds the lists: the first in recent JDKs, the second in older ones.
pub(super) const CLASSES: [&str; 2] = [
    "/java.base/jdk/internal/module/ModuleLoaderMap$Modules.class",
    "/java.base/jdk/internal/module/ModuleLoaderMap.class",
];

/// The lists are `bootModules` and `platformModules`: fields in recent JDKs, methods in older ones.
pub(super) fn read(class: &[u8]) -> Option<FxHashMap<&str, LoaderIndex>> {
    let (pool, class) = Pool::read(class)?;
    let mut loaders = FxHashMap::default();
    for (method, code) in methods(class, &pool)? {
        for (name, modules) in string_lists(method, code, &pool)? {
            let lists = [("boot", BOOTSTRAP), ("platform", PLATFORM)];
            if let Some((_, loader)) = lists.into_iter().find(|(list, _)| name.to_ascii_lowercase().starts_with(list)) {
                loaders.extend(modules.into_iter().map(|module| (module, loader)));
            }
        }
    }
    (!loaders.is_empty()).then_some(loaders)
}

/// The arrays of strings that a method starts by making, each under the field that it is stored to, else the method.
fn string_lists<'a>(method: &'a str, mut code: Cursor, pool: &Pool<'a>) -> Option<Vec<(&'a str, Vec<&'a str>)>> {
    let (mut lists, mut pushed) = (Vec::new(), Vec::new());
    loop {
        match code.number(1)? {
            // ldc, ldc_w
            opcode @ (0x12 | 0x13) => {
                pushed.extend(pool.link(code.number(opcode - 0x11)?, 0).and_then(|text| pool.text(text)))
            }
            // putstatic
            0xb3 => {
                lists.push((pool.text(pool.link(pool.link(code.number(2)?, 1)?, 0)?)?, std::mem::take(&mut pushed)))
            }
            // iconst, aastore, dup
            0x02..=0x08 | 0x53 | 0x59 => {}
            // bipush
            0x10 => drop(code.take(1)?),
            // sipush, invokestatic, anewarray
            0x11 | 0xb8 | 0xbd => drop(code.take(2)?),
            _ => break,
        }
    }
    lists.push((method, pushed));
    Some(lists)
}

/// The name and code of each method, given a cursor just after the constant pool.
fn methods<'a>(mut class: Cursor<'a>, pool: &Pool<'a>) -> Option<Vec<(&'a str, Cursor<'a>)>> {
    class.take(6)?;
    let interfaces = class.number(2)?;
    class.take(2 * interfaces)?;
    let mut methods = Vec::new();
    for _fields_then_methods in 0..2 {
        for _ in 0..class.number(2)? {
            let (_flags, member, _descriptor) = (class.number(2)?, class.number(2)?, class.number(2)?);
            for _ in 0..class.number(2)? {
                let (attribute, length) = (class.number(2)?, class.number(4)?);
                let content = class.take(length)?;
                if pool.text(attribute)? == "Code" {
                    methods.push((pool.text(member)?, Cursor(content.get(8..)?)));
                }
            }
        }
    }
    Some(methods)
}
