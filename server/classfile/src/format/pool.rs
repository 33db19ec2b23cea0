//! Checks of the constant pool (JVMS 4.4).

use super::names;
use crate::error::{Result, bail, ensure};
use crate::raw::{ClassFile, Entry, MemberKind, handle};

pub(super) fn check(file: &ClassFile) -> Result<()> {
    file.pool.entries().try_for_each(|(index, entry)| {
        check_entry(file, entry).map_err(|error| error.within(format_args!("constant #{index}")))
    })
}

fn check_entry(file: &ClassFile, entry: Entry) -> Result<()> {
    let pool = &file.pool;
    let release = match entry {
        Entry::MethodHandle { .. } | Entry::MethodType(_) | Entry::InvokeDynamic { .. } => 7,
        Entry::Dynamic { .. } => 11,
        _ => 1,
    };
    ensure!(file.since(release), "its kind needs the class file version of Java {release}");
    match entry {
        Entry::Int(_) | Entry::Float(_) | Entry::Long(_) | Entry::Double(_) => {}
        Entry::Utf8(bytes) => ensure!(is_modified_utf8(bytes, !file.since(4)), "the text is not modified UTF-8"),
        Entry::Class(name) => names::check_class(file, name)?,
        Entry::String(text) => _ = pool.utf8(text)?,
        Entry::NameAndType { name, descriptor } if is_method_type(file, descriptor)? => {
            names::check_method(file, name, descriptor)?;
        }
        Entry::NameAndType { name, descriptor } => names::check_field(file, name, descriptor)?,
        Entry::Member { kind, class, name_and_type } => {
            pool.class_name_index(class)?;
            let (name, descriptor) = check_sort(file, name_and_type, kind != MemberKind::Field)?;
            if kind == MemberKind::Method {
                ensure!(pool.utf8(name)? != b"<clinit>", "it refers to a static initializer");
                names::check_initializer(file, name, descriptor)?;
            }
        }
        Entry::MethodHandle { kind, member } => check_handle(file, kind, member)?,
        Entry::MethodType(descriptor) => names::check_method_type(file, descriptor)?,
        Entry::Dynamic { bootstrap, name_and_type } | Entry::InvokeDynamic { bootstrap, name_and_type } => {
            check_sort(file, name_and_type, matches!(entry, Entry::InvokeDynamic { .. }))?;
            ensure!(file.has_bootstrap(bootstrap), "there is no bootstrap method {bootstrap}");
        }
        Entry::Module(_) | Entry::Package(_) => bail!("only a module may have this kind of constant"),
    }
    Ok(())
}

fn is_method_type(file: &ClassFile, descriptor: u16) -> Result<bool> {
    Ok(file.pool.utf8(descriptor)?.starts_with(b"("))
}

/// Checks that a name and type is a method's, or that it is a field's, and gives its parts.
fn check_sort(file: &ClassFile, name_and_type: u16, is_method: bool) -> Result<(u16, u16)> {
    let (name, descriptor) = file.pool.name_and_type(name_and_type)?;
    ensure!(is_method_type(file, descriptor)? == is_method, "it mixes up a field and a method");
    Ok((name, descriptor))
}

fn check_handle(file: &ClassFile, kind: u8, member: u16) -> Result<()> {
    let (sort, target) = file.pool.member(member)?;
    let is_constructor = target.name == "<init>";
    let fits = match (kind, sort) {
        (1..handle::INVOKE_VIRTUAL, MemberKind::Field) | (handle::INVOKE_INTERFACE, MemberKind::InterfaceMethod) => {
            true
        }
        (handle::INVOKE_VIRTUAL..=handle::INVOKE_SPECIAL, MemberKind::Method) => !is_constructor,
        (handle::INVOKE_STATIC | handle::INVOKE_SPECIAL, MemberKind::InterfaceMethod) => {
            file.since(8) && !is_constructor
        }
        (handle::NEW_INVOKE_SPECIAL, MemberKind::Method) => is_constructor,
        _ => false,
    };
    ensure!(fits, "a method handle of kind {kind} cannot refer to constant #{member}");
    Ok(())
}

fn is_modified_utf8(mut bytes: &[u8], allows_overlong: bool) -> bool {
    loop {
        bytes = match bytes {
            [] => return true,
            [0x01..=0x7f, rest @ ..] | [0xc0, 0x80, rest @ ..] => rest,
            [0xc0..=0xc1, ..] | [0xe0, 0x80..=0x9f, ..] if !allows_overlong => return false,
            [0xc0..=0xdf, 0x80..=0xbf, rest @ ..] | [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            _ => return false,
        };
    }
}
