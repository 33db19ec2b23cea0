//! The annotations of a class, field or method (JVMS 4.7.16 and 4.7.17).

use model::{Annotated, Annotation, ElementValue, Name, descriptor};

use crate::error::{Result, bail, ensure};
use crate::raw::{ClassFile, Pool, Reader};

/// Far more than javac writes, because an annotation cannot hold one of its own type. It bounds the recursion.
const MAX_DEPTH: usize = 64;

/// The visible annotations, then the invisible ones. A malformed attribute counts as absent.
pub(crate) fn read(file: &ClassFile, target: Annotated) -> Vec<Annotation> {
    let Some(attributes) = file.attributes_on(target).filter(|_| file.since(5)) else { return Vec::new() };
    let mut annotations = Vec::new();
    for (name, is_visible) in [("RuntimeVisibleAnnotations", true), ("RuntimeInvisibleAnnotations", false)] {
        let Some(mut reader) = attributes.clone().named(name) else { continue };
        let table = Table { pool: &file.pool, is_visible };
        annotations.extend(reader.list(|reader| table.annotation(reader, 0)).unwrap_or_default());
    }
    annotations
}

struct Table<'a> {
    pool: &'a Pool,
    is_visible: bool,
}

impl Table<'_> {
    fn annotation(&self, reader: &mut Reader, depth: usize) -> Result<Annotation> {
        let class = self.class(reader)?;
        let elements = reader.list(|reader| Ok((self.pool.name(reader.u16()?)?, self.value(reader, depth)?)))?;
        Ok(Annotation { class, is_visible: self.is_visible, elements })
    }

    fn value(&self, reader: &mut Reader, depth: usize) -> Result<ElementValue> {
        ensure!(depth < MAX_DEPTH, "an annotation's values nest too deeply");
        Ok(match reader.u8()? {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => {
                self.pool.constant(reader.u16()?).map_or(ElementValue::Unknown, ElementValue::Constant)
            }
            b's' => ElementValue::Constant(self.pool.string(reader.u16()?)?),
            b'c' => ElementValue::Class(self.pool.name(reader.u16()?)?),
            b'e' => ElementValue::Enum { class: self.class(reader)?, constant: self.pool.name(reader.u16()?)? },
            b'@' => ElementValue::Annotation(self.annotation(reader, depth + 1)?),
            b'[' => ElementValue::Array(reader.list(|reader| self.value(reader, depth + 1))?),
            tag => bail!("an annotation has the unknown tag {tag}"),
        })
    }

    fn class(&self, reader: &mut Reader) -> Result<Name> {
        let ty = self.pool.text(reader.u16()?)?;
        let Some(class) = descriptor::class_name(&ty) else { bail!("an annotation names {ty}, which is no class") };
        Ok(class)
    }
}
