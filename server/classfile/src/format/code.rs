//! Checks of the tables around a method's code. The instructions are the verifier's concern.

use rustc_hash::FxHashSet;

use super::attributes::{self, Owner};
use super::names;
use crate::error::{Result, ensure};
use crate::raw::{ClassFile, Code, Reader};

pub(super) fn check<'a>(file: &'a ClassFile, code: &Code<'a>) -> Result<()> {
    let length = code.bytes.len() as u32;
    for handler in &code.handlers {
        let is_inside = handler.start < handler.end && handler.end <= length && handler.target < length;
        ensure!(is_inside, "an exception handler has a bad range or target");
        if handler.catches != 0 {
            file.pool.class_name_index(handler.catches)?;
        }
    }
    attributes::check(file, Owner::Code(code), code.attributes.clone())?;
    if file.since(5) { check_variables_match(code) } else { Ok(()) }
}

pub(super) fn check_lines(code: &Code, reader: &mut Reader) -> Result<()> {
    ensure!(reader.table()?.all(|[start, _]| usize::from(start) < code.bytes.len()), "a line starts after the code");
    Ok(())
}

/// A table of local variables, with descriptors or else with generic signatures.
pub(super) fn check_variables(file: &ClassFile, code: &Code, reader: &mut Reader, has_descriptors: bool) -> Result<()> {
    for [start, length, name, descriptor, slot] in reader.table()? {
        let (start, length) = (usize::from(start), usize::from(length));
        ensure!(start < code.bytes.len() && start + length <= code.bytes.len(), "a variable outlives the code");
        let is_wide = matches!(file.pool.utf8(descriptor)?, b"J" | b"D") && has_descriptors;
        ensure!(slot.saturating_add(is_wide.into()) < code.max_locals, "there is no local variable {slot}");
        if has_descriptors {
            names::check_field(file, name, descriptor)?;
        } else {
            names::check_field_name(file, name)?;
        }
    }
    Ok(())
}

/// Each variable is listed once, and each generic signature belongs to one of them.
fn check_variables_match(code: &Code) -> Result<()> {
    let variables = |table| code.rows(table).map(|[start, length, name, _, slot]| [start, length, name, slot]);
    let mut untyped = FxHashSet::default();
    ensure!(variables("LocalVariableTable").all(|variable| untyped.insert(variable)), "a variable is listed twice");
    let all_match = untyped.is_empty() || variables("LocalVariableTypeTable").all(|variable| untyped.remove(&variable));
    ensure!(all_match, "a generic signature belongs to no local variable");
    Ok(())
}
