//! The format checks (JVMS 4.8) that HotSpot makes when it defines a class from untrusted bytes.

mod attributes;
mod code;
mod flags;
mod names;
mod pool;

use model::Flags;
use rustc_hash::FxHashSet;

use self::attributes::Owner;
pub(crate) use self::names::MAX_DIMENSIONS;
use crate::error::{Result, ensure};
use crate::raw::{ClassFile, Member};

const OLDEST_MAJOR: u16 = 45;
const PREVIEW_MINOR: u16 = 0xffff;
const MAX_ARGUMENT_SLOTS: usize = 255;

/// Makes every check that needs no other class. Whether a JVM is new enough for the version is the caller's question.
pub fn check_format(bytes: &[u8]) -> Result<()> {
    check(&ClassFile::parse(bytes.into())?)
}

pub(crate) fn check(file: &ClassFile) -> Result<()> {
    let (major, minor) = (file.major, file.minor);
    let minor_is_valid = !file.since(12) || minor == 0 || minor == PREVIEW_MINOR;
    ensure!(major >= OLDEST_MAJOR && minor_is_valid, "{major}.{minor} is not a class file version");
    flags::check_class(file, file.flags)?;
    pool::check(file)?;
    check_header(file)?;
    check_members(file, "field", &file.fields, check_field)?;
    check_members(file, "method", &file.methods, check_method)?;
    attributes::check(file, Owner::Class, file.attributes())
}

/// The name of a class entry that must not be an array.
fn plain_class(file: &ClassFile, index: u16) -> Result<&[u8]> {
    let name = file.pool.utf8(file.pool.class_name_index(index)?)?;
    ensure!(!name.starts_with(b"["), "constant #{index} is an array where a class is needed");
    Ok(name)
}

fn check_header(file: &ClassFile) -> Result<()> {
    const OBJECT: &[u8] = b"java/lang/Object";
    let name = plain_class(file, file.this_class)?;
    if file.superclass == 0 {
        ensure!(name == OBJECT, "the class has no superclass");
    } else if plain_class(file, file.superclass)? != OBJECT {
        ensure!(!file.flags.contains(Flags::INTERFACE), "the superclass of an interface must be `java.lang.Object`");
    }
    let mut seen = FxHashSet::default();
    for &interface in &file.interfaces {
        ensure!(seen.insert(plain_class(file, interface)?), "`{}` is implemented twice", file.pool.class(interface)?);
    }
    Ok(())
}

fn check_members(
    file: &ClassFile,
    noun: &str,
    members: &[Member],
    check: fn(&ClassFile, &Member) -> Result<()>,
) -> Result<()> {
    let mut seen = FxHashSet::default();
    for member in members {
        let name = file.pool.text(member.name)?;
        let key = (file.pool.utf8(member.name)?, file.pool.utf8(member.descriptor)?);
        ensure!(seen.insert(key), "the {noun} `{name}` is declared twice");
        check(file, member).map_err(|error| error.within(format_args!("{noun} `{name}`")))?;
    }
    Ok(())
}

fn check_field(file: &ClassFile, field: &Member) -> Result<()> {
    flags::check_field(file, field.flags)?;
    names::check_field(file, field.name, field.descriptor)?;
    attributes::check(file, Owner::Field(field), file.attributes_of(field))
}

fn check_method(file: &ClassFile, method: &Member) -> Result<()> {
    names::check_method(file, method.name, method.descriptor)?;
    names::check_initializer(file, method.name, method.descriptor)?;
    flags::check_method(file, file.pool.utf8(method.name)?, method.flags)?;
    let slots: usize = file.argument_kinds(method)?.iter().map(|kind| kind.slots()).sum();
    ensure!(slots <= MAX_ARGUMENT_SLOTS, "there are too many parameters");
    let is_bodiless = method.flags.intersects(Flags::ABSTRACT | Flags::NATIVE);
    match file.code(method)? {
        None => ensure!(is_bodiless, "there is no code"),
        Some(code) => {
            ensure!(!is_bodiless, "an abstract or native method has code");
            ensure!(slots <= code.max_locals.into(), "the arguments do not fit in the local variables");
        }
    }
    attributes::check(file, Owner::Method, file.attributes_of(method))
}
