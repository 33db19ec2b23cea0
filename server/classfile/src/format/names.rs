//! The grammar of names and descriptors (JVMS 4.2, 4.3). Before Java 5, names had to be Java identifiers.

use crate::error::{Result, ensure};
use crate::raw::{ClassFile, to_text};

pub(crate) const MAX_DIMENSIONS: usize = 255;

pub(super) fn check_class(file: &ClassFile, name: u16) -> Result<()> {
    check(file, name, "class name", |name| {
        if name.starts_with(b"[") { is_field_type(file, name) } else { is_class(file, name) }
    })
}

pub(super) fn check_field_name(file: &ClassFile, name: u16) -> Result<()> {
    check(file, name, "name", |name| is_unqualified(file, name))
}

pub(super) fn check_field(file: &ClassFile, name: u16, descriptor: u16) -> Result<()> {
    check_field_name(file, name)?;
    check(file, descriptor, "field descriptor", |descriptor| is_field_type(file, descriptor))
}

pub(super) fn check_method(file: &ClassFile, name: u16, descriptor: u16) -> Result<()> {
    check(file, name, "method name", |name| {
        matches!(name, b"<init>" | b"<clinit>")
            || is_unqualified(file, name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'))
    })?;
    check_method_type(file, descriptor)
}

pub(super) fn check_method_type(file: &ClassFile, descriptor: u16) -> Result<()> {
    check(file, descriptor, "method descriptor", |descriptor| {
        let mut rest = descriptor.strip_prefix(b"(");
        while let Some(parameters) = rest {
            if let Some(result) = parameters.strip_prefix(b")") {
                return result == b"V" || is_field_type(file, result);
            }
            rest = after_field_type(file, parameters);
        }
        false
    })
}

/// Checks the descriptor of a method, if it is `<init>` or `<clinit>`.
pub(super) fn check_initializer(file: &ClassFile, name: u16, descriptor: u16) -> Result<()> {
    let name = file.pool.utf8(name)?;
    check(file, descriptor, "descriptor for an initializer", |descriptor| match name {
        b"<clinit>" if file.since(7) => descriptor == b"()V",
        b"<clinit>" | b"<init>" => descriptor.ends_with(b")V"),
        _ => true,
    })
}

fn check(file: &ClassFile, index: u16, noun: &str, is_legal: impl Fn(&[u8]) -> bool) -> Result<()> {
    let text = file.pool.utf8(index)?;
    ensure!(is_legal(text), "{:?} is not a legal {noun}", to_text(text));
    Ok(())
}

fn is_unqualified(file: &ClassFile, name: &[u8]) -> bool {
    if file.since(5) {
        !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
    } else {
        !name.contains(&b'/') && is_old_name(name)
    }
}

fn is_class(file: &ClassFile, name: &[u8]) -> bool {
    if file.since(5) {
        name.split(|&byte| byte == b'/').all(|part| is_unqualified(file, part))
    } else {
        is_old_name(name)
    }
}

/// Identifiers with single slashes between them. Any character beyond ASCII passes for a letter.
fn is_old_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'/' | 0x80..))
        && !name.windows(2).any(|pair| pair == b"//")
}

fn is_field_type(file: &ClassFile, descriptor: &[u8]) -> bool {
    after_field_type(file, descriptor).is_some_and(<[u8]>::is_empty)
}

fn after_field_type<'a>(file: &ClassFile, text: &'a [u8]) -> Option<&'a [u8]> {
    let dimensions = text.iter().position(|&byte| byte != b'[').filter(|&count| count <= MAX_DIMENSIONS)?;
    match text[dimensions..].split_first()? {
        (b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z', rest) => Some(rest),
        (b'L', rest) => {
            let end = rest.iter().position(|&byte| byte == b';')?;
            is_class(file, &rest[..end]).then(|| &rest[end + 1..])
        }
        _ => None,
    }
}
