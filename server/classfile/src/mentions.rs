//! Whether code names a member or a class, answered from the constant pool without lowering anything.

use std::sync::Arc;

use memchr::memmem;
use model::Name;

use crate::error::Result;
use crate::raw::{ClassFile, Entry, Member};

/// Gives `read` the texts of a class file's constant pool, which hold every name that it mentions.
pub fn with_texts<T>(bytes: Arc<[u8]>, read: impl FnOnce(&[&[u8]]) -> T) -> Result<T> {
    let file = ClassFile::parse(bytes)?;
    let texts =
        file.pool.entries().filter_map(|(_, entry)| if let Entry::Utf8(text) = entry { Some(text) } else { None });
    Ok(read(&Vec::from_iter(texts)))
}

pub(crate) fn in_class(file: &ClassFile, names: &[Name]) -> bool {
    if !may_spell(file, names) {
        return false;
    }
    // Every other entry is made of these.
    let mut leaves = file.pool.entries().filter(|(_, entry)| {
        matches!(entry, Entry::Class(_) | Entry::NameAndType { .. } | Entry::InvokeDynamic { .. })
    });
    leaves.any(|(index, _)| Search { file, names }.in_entry(index, MAX_DEPTH).unwrap_or(true))
}

pub(crate) fn in_method(file: &ClassFile, method: &Member, names: &[Name]) -> bool {
    let Ok(Some(code)) = file.code(method) else { return false };
    let Ok(instructions) = code.decode() else { return false };
    let operands = instructions.list.iter().filter_map(|instruction| instruction.pool_index());
    let caught = code.handlers.iter().map(|handler| handler.catches).filter(|&class| class != 0);
    Search { file, names }.in_any(operands.chain(caught), MAX_DEPTH).unwrap_or(true)
}

/// A search of the pool's bytes, which rules out most classes. Only ASCII is sure to be spelled there as in a [`Name`].
fn may_spell(file: &ClassFile, names: &[Name]) -> bool {
    names.iter().any(|name| !name.is_ascii() || memmem::find(file.pool.raw(), name.as_bytes()).is_some())
}

/// A call site leads to a method handle, that to a member and that to its name. Only a malformed pool goes deeper.
const MAX_DEPTH: u8 = 4;

struct Search<'a> {
    file: &'a ClassFile,
    names: &'a [Name],
}

impl Search<'_> {
    fn in_any(&self, indices: impl IntoIterator<Item = u16>, depth: u8) -> Result<bool> {
        let mut answers = indices.into_iter().map(|index| self.in_entry(index, depth));
        answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
    }

    fn in_entry(&self, index: u16, depth: u8) -> Result<bool> {
        let Some(depth) = depth.checked_sub(1) else { return Ok(true) };
        let pool = &self.file.pool;
        Ok(match pool.get(index)? {
            Entry::Class(name) => self.in_type(&pool.text(name)?),
            Entry::NameAndType { name, .. } => {
                let member = pool.text(name)?;
                self.names.iter().any(|name| *name == &*member)
            }
            Entry::Member { class, name_and_type, .. } => self.in_any([class, name_and_type], depth)?,
            Entry::MethodHandle { member, .. } => self.in_entry(member, depth)?,
            Entry::InvokeDynamic { bootstrap, name_and_type } => {
                let (_, descriptor) = pool.name_and_type(name_and_type)?;
                self.in_type(model::descriptor::result(&pool.text(descriptor)?))
                    || self.in_entry(name_and_type, depth)?
                    || self.in_any(self.file.bootstrap(bootstrap)?.arguments, depth)?
            }
            Entry::Dynamic { .. } => true,
            _ => false,
        })
    }

    /// Whether a class name or a descriptor ends in one of the simple names. `p/A$1B` ends in `A$1B` and in `B`.
    fn in_type(&self, text: &str) -> bool {
        let class = text.strip_suffix(';').map_or(text, |text| text.split_once('L').map_or(text, |(_, class)| class));
        let mut qualifiers = self.names.iter().filter_map(|name| class.strip_suffix(name.as_str()));
        qualifiers.any(|qualifier| {
            qualifier.is_empty()
                || qualifier.ends_with('/')
                || qualifier.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('$')
        })
    }
}
