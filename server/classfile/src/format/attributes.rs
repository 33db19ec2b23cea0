//! Checks of the attributes that the JVM knows (JVMS 4.7). It ignores one that is misplaced or newer than the file.

use model::Flags;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{code, flags, names, plain_class};
use crate::error::{Result, ensure};
use crate::raw::{Attributes, ClassFile, Code, Entry, Member, Reader, to_text};

/// What a table of attributes belongs to.
#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Class,
    Field(&'a Member),
    Method,
    Code(&'a Code<'a>),
    RecordComponent,
}

/// How often an attribute may occur in its table.
#[derive(PartialEq)]
enum Count {
    One,
    Any,
}

pub(super) fn check<'a>(file: &'a ClassFile, owner: Owner, attributes: Attributes<'a>) -> Result<()> {
    let mut seen = SmallVec::<[&[u8]; 8]>::new();
    for (name, mut contents) in attributes {
        let count = check_attribute(file, owner, name, &mut contents)
            .map_err(|error| error.within(format_args!("attribute `{}`", to_text(name))))?;
        let Some(count) = count else { continue };
        ensure!(contents.rest().is_empty(), "the attribute `{}` has the wrong length", to_text(name));
        if count == Count::One {
            ensure!(!seen.contains(&name), "the attribute `{}` occurs twice", to_text(name));
            seen.push(name);
        }
    }
    let has = |name: &[u8]| seen.contains(&name);
    ensure!(!(has(b"NestHost") && has(b"NestMembers")), "the class is both the host and a member of a nest");
    Ok(())
}

/// Reads as much as the attribute should hold. `None` for one that the JVM ignores.
fn check_attribute<'a>(
    file: &'a ClassFile,
    owner: Owner,
    name: &[u8],
    reader: &mut Reader<'a>,
) -> Result<Option<Count>> {
    let pool = &file.pool;
    let classes = |reader: &mut Reader| reader.indices()?.try_for_each(|class| pool.class_name_index(class).map(drop));
    let unchecked = |reader: &mut Reader| reader.take(reader.rest().len()).map(drop);
    match (owner, name) {
        (Owner::Code(code), b"LineNumberTable") => return code::check_lines(code, reader).map(|()| Some(Count::Any)),
        (Owner::Code(code), b"LocalVariableTable") => {
            return code::check_variables(file, code, reader, true).map(|()| Some(Count::Any));
        }
        (Owner::Code(code), b"LocalVariableTypeTable") if file.since(5) => {
            return code::check_variables(file, code, reader, false).map(|()| Some(Count::Any));
        }
        (Owner::Code(_), b"StackMapTable") if file.since(6) => unchecked(reader)?,
        (Owner::Code(_), _) => return Ok(None),

        (Owner::Class | Owner::Field(_) | Owner::Method, b"Synthetic" | b"Deprecated") => return Ok(Some(Count::Any)),
        (_, b"Signature") if file.since(5) => _ = pool.utf8(reader.u16()?)?,
        (
            _,
            b"RuntimeVisibleAnnotations"
            | b"RuntimeInvisibleAnnotations"
            | b"RuntimeVisibleTypeAnnotations"
            | b"RuntimeInvisibleTypeAnnotations",
        )
        | (
            Owner::Method,
            b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations" | b"AnnotationDefault",
        ) if file.since(5) => unchecked(reader)?,

        (Owner::Field(field), b"ConstantValue") if field.flags.contains(Flags::STATIC) => {
            check_constant_value(file, field, reader.u16()?)?;
        }

        (Owner::Method, b"Code") => code::check(file, &Code::read(pool, reader)?)?,
        (Owner::Method, b"Exceptions") => return classes(reader).map(|()| Some(Count::Any)),
        (Owner::Method, b"MethodParameters") => {
            let count = reader.u8()?;
            reader.take(usize::from(count) * 4)?;
        }

        (Owner::Class, b"SourceFile") => _ = pool.utf8(reader.u16()?)?,
        (Owner::Class, b"SourceDebugExtension") => unchecked(reader)?,
        (Owner::Class, b"InnerClasses") => {
            check_inner_classes(file, reader)?;
            if !file.since(5) {
                unchecked(reader)?;
            }
        }
        (Owner::Class, b"EnclosingMethod") if file.since(5) => {
            pool.class_name_index(reader.u16()?)?;
            if let method @ 1.. = reader.u16()? {
                pool.name_and_type(method)?;
            }
        }
        (Owner::Class, b"BootstrapMethods") if file.since(7) => {
            _ = reader.list(|reader| check_bootstrap(file, reader))?
        }
        (Owner::Class, b"NestHost") if file.since(11) => _ = pool.class_name_index(reader.u16()?)?,
        (Owner::Class, b"NestMembers") if file.since(11) => classes(reader)?,
        (Owner::Class, b"Record") if file.since(16) => {
            for _ in 0..reader.u16()? {
                names::check_field(file, reader.u16()?, reader.u16()?)?;
                check(file, Owner::RecordComponent, Attributes::read(pool, reader)?)?;
            }
        }
        (Owner::Class, b"PermittedSubclasses") if file.since(17) => {
            ensure!(!file.flags.contains(Flags::FINAL), "a final class cannot be sealed");
            classes(reader)?;
        }
        _ => return Ok(None),
    }
    Ok(Some(Count::One))
}

fn check_constant_value(file: &ClassFile, field: &Member, value: u16) -> Result<()> {
    let fits = matches!(
        (file.pool.utf8(field.descriptor)?, file.pool.get(value)?),
        (b"B" | b"C" | b"I" | b"S" | b"Z", Entry::Int(_))
            | (b"J", Entry::Long(_))
            | (b"F", Entry::Float(_))
            | (b"D", Entry::Double(_))
            | (b"Ljava/lang/String;", Entry::String(_))
    );
    ensure!(fits, "the value does not have the field's type");
    Ok(())
}

fn check_inner_classes(file: &ClassFile, reader: &mut Reader) -> Result<()> {
    let mut seen = FxHashSet::default();
    for row @ [inner, outer, name, flags] in reader.table()? {
        file.pool.class_name_index(inner)?;
        if outer != 0 {
            plain_class(file, outer)?;
        }
        if name != 0 {
            file.pool.utf8(name)?;
        }
        ensure!(inner != outer, "a class is its own outer class");
        flags::check_class(file, Flags::from_bits_retain(flags))?;
        ensure!(seen.insert(row) || !file.since(5), "a class is listed twice");
    }
    Ok(())
}

fn check_bootstrap(file: &ClassFile, reader: &mut Reader) -> Result<()> {
    let method = reader.u16()?;
    ensure!(matches!(file.pool.get(method)?, Entry::MethodHandle { .. }), "constant #{method} is not a method handle");
    for argument in reader.indices()? {
        let is_loadable = !matches!(
            file.pool.get(argument)?,
            Entry::Utf8(_) | Entry::Member { .. } | Entry::NameAndType { .. } | Entry::InvokeDynamic { .. }
        );
        ensure!(is_loadable, "constant #{argument} cannot be an argument");
    }
    Ok(())
}
