//! `Unsafe` and `VarHandle`, on which the JDK's atomics and concurrent collections stand. An offset is a slot.

use model::name;

use super::{Model, UNMODELLED, singleton};
use crate::machine::{FieldId, Flow, Invocation, Machine, Stop, Value};

#[derive(Clone, Copy)]
enum Cell {
    Slot(Value, usize),
    Static(FieldId),
}

pub(super) fn unsafe_access(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let number =
        |value: u32| if call.descriptor.ends_with('J') { Value::Long(value.into()) } else { Value::Int(value as i32) };
    match (call.name, call.arguments) {
        ("getUnsafe", []) => singleton(m, name!("jdk/internal/misc/Unsafe"), None),
        ("objectFieldOffset", &[_, Value::Class(class), name]) => {
            Ok(number(m.field_named(class, &m.string(name)?).ok_or(Stop::Unmodelled)?.slot))
        }
        ("arrayBaseOffset", _) => Ok(number(0)),
        ("arrayIndexScale", _) => Ok(number(1)),
        ("ensureClassInitialized", &[_, Value::Class(class)]) => m
            .initialize(class, crate::machine::Trigger::Reflection("Unsafe.ensureClassInitialized"))
            .map(|()| Value::VOID),
        (name, _) if name.ends_with("Fence") => Ok(Value::VOID),
        (name, &[_, object @ Value::Object(_), Value::Long(slot), ref operands @ ..])
            if m.classes[m.current_class()].only_computes =>
        {
            access(m, name, Cell::Slot(object, slot as usize), operands)
        }
        _ => UNMODELLED,
    }
}

pub(super) fn atomic_long(_: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    if call.name == "VMSupportsCS8" { Ok(true.into()) } else { UNMODELLED }
}

pub(super) fn var_handle(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    if call.name.ends_with("Fence") {
        return Ok(Value::VOID);
    }
    let (&handle, arguments) = call.arguments.split_first().ok_or(Stop::Unmodelled)?;
    match (m.model(handle)?, arguments) {
        (&Model::Field(field), operands) if field.is_static => access(m, call.name, Cell::Static(field), operands),
        (Model::Field(field), &[object @ Value::Object(_), ref operands @ ..]) => {
            access(m, call.name, Cell::Slot(object, field.slot as usize), operands)
        }
        (Model::ArrayHandle, &[array, index, ref operands @ ..]) if index.size()? < m.elements(array)?.len() => {
            access(m, call.name, Cell::Slot(array, index.size()?), operands)
        }
        _ => UNMODELLED,
    }
}

fn access(m: &mut Machine<'_>, operation: &str, cell: Cell, operands: &[Value]) -> Flow<Value> {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| operation.starts_with(prefix));
    let old = match cell {
        Cell::Slot(object, slot) => m.read_slot(object, slot, false),
        Cell::Static(field) => m.get_static(field)?,
    };
    let (new, result) = match *operands {
        [] if is(&["get"]) => return Ok(old),
        [new] if is(&["put", "set", "getAndSet"]) => (new, old),
        [delta] if is(&["getAndAdd"]) => (m.binary(model::ir::BinaryOp::Add, old, delta)?, old),
        [expected, new] if is(&["compareAnd", "weakCompareAnd"]) => {
            let equal = m.same(old, expected).ok_or(Stop::Unmodelled)?;
            (if equal { new } else { old }, if operation.contains("Exchange") { old } else { equal.into() })
        }
        _ => return UNMODELLED,
    };
    match cell {
        Cell::Slot(object, slot) => m.write_slot(object, slot, new),
        Cell::Static(field) => m.put_static(field, new)?,
    }
    Ok(result)
}
