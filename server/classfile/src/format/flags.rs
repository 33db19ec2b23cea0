//! Which access flags may go together (JVMS 4.1, 4.5, 4.6), with HotSpot's allowances for old versions.

use model::Flags;

use crate::error::{Result, ensure};
use crate::raw::ClassFile;

const ACCESS: Flags = Flags::PUBLIC.union(Flags::PROTECTED).union(Flags::PRIVATE);
/// On a class, this bit is `ACC_SUPER`.
const SUPER: Flags = Flags::SYNCHRONIZED;

fn only_if(condition: bool, flags: Flags) -> Flags {
    if condition { flags } else { Flags::empty() }
}

fn check(flags: Flags, required: Flags, forbidden: Flags) -> Result<()> {
    ensure!(flags.contains(required) && !flags.intersects(forbidden), "the flags {:#06x} are illegal", flags.bits());
    Ok(())
}

/// Every access flag but the first that is set.
fn other_access(flags: Flags) -> Flags {
    ACCESS - (flags & ACCESS).iter().next().unwrap_or_default()
}

pub(super) fn check_class(file: &ClassFile, flags: Flags) -> Result<()> {
    ensure!(!(file.since(9) && flags.contains(Flags::MODULE)), "the file declares a module, not a class");
    if flags.contains(Flags::INTERFACE) {
        check(
            flags,
            only_if(file.since(6), Flags::ABSTRACT),
            Flags::FINAL | only_if(file.since(5), SUPER | Flags::ENUM),
        )
    } else {
        let forbidden = only_if(flags.contains(Flags::ABSTRACT), Flags::FINAL);
        check(flags, Flags::empty(), forbidden | only_if(file.since(5), Flags::ANNOTATION))
    }
}

pub(super) fn check_field(file: &ClassFile, flags: Flags) -> Result<()> {
    let forbidden = other_access(flags) | only_if(flags.contains(Flags::FINAL), Flags::VOLATILE);
    if file.flags.contains(Flags::INTERFACE) {
        let forbidden = forbidden | Flags::TRANSIENT | only_if(file.since(5), Flags::ENUM);
        check(flags, Flags::PUBLIC | Flags::STATIC | Flags::FINAL, forbidden)
    } else {
        check(flags, Flags::empty(), forbidden)
    }
}

pub(super) fn check_method(file: &ClassFile, name: &[u8], flags: Flags) -> Result<()> {
    let in_interface = file.flags.contains(Flags::INTERFACE);
    let mut forbidden = only_if(!in_interface || file.since(5), other_access(flags));
    if flags.contains(Flags::ABSTRACT) {
        forbidden |= Flags::FINAL | Flags::NATIVE | Flags::STATIC;
        forbidden |= only_if(!in_interface || file.since(5), Flags::PRIVATE);
        forbidden |= only_if(file.since(5), Flags::SYNCHRONIZED | only_if(!file.since(17), Flags::STRICT));
    }
    let class_method_only = Flags::FINAL | Flags::SYNCHRONIZED | Flags::NATIVE;
    match name {
        b"<clinit>" => check(flags, Flags::STATIC, Flags::empty()),
        b"<init>" => {
            ensure!(!in_interface, "an interface has a constructor");
            forbidden |= class_method_only | Flags::STATIC | Flags::ABSTRACT | only_if(file.since(5), Flags::BRIDGE);
            check(flags, Flags::empty(), forbidden)
        }
        _ if !in_interface => check(flags, Flags::empty(), forbidden),
        _ if file.since(8) => {
            check(flags, only_if(!flags.contains(Flags::PRIVATE), Flags::PUBLIC), forbidden | class_method_only)
        }
        _ => check(flags, Flags::PUBLIC | Flags::ABSTRACT, forbidden),
    }
}
