//! `Object`, `Objects`, `Enum` and `Throwable`.

use model::{descriptor, name};

use super::UNMODELLED;
use crate::machine::{Flow, Invocation, Machine, Shape, Trigger, Value};

pub(super) fn object(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("<init>" | "notify" | "notifyAll", _) => Ok(Value::VOID),
        ("getClass", &[this]) => Ok(class_object(m, this)),
        ("hashCode", &[this]) => Ok(identity_hash(m, this)),
        ("equals", &[this, other]) => Ok(identical(m, this, other)),
        ("toString", _) => Ok(Value::NonNull),
        ("clone", &[this]) => match m.class_of(this) {
            Some(class) if m.extends(class, name!("java/lang/Cloneable")) => m.shallow_copy(this),
            _ => UNMODELLED,
        },
        _ => UNMODELLED,
    }
}

fn class_object(m: &mut Machine<'_>, value: Value) -> Value {
    let exact = |m: &Machine<'_>, class| !m.classes[class].flags().contains(model::Flags::ABSTRACT);
    m.class_of(value).filter(|&class| exact(m, class)).map_or(Value::NonNull, Value::Class)
}

pub(super) fn identical(m: &mut Machine<'_>, this: Value, other: Value) -> Value {
    m.note_twin_values(this, other, "equals");
    m.same(this, other).into()
}

/// An identity hash differs from run to run, so it is unknown. A hash table works with any, and gets a made-up one.
pub(super) fn identity_hash(m: &mut Machine<'_>, value: Value) -> Value {
    const NEAREST_FRAMES: usize = 8;
    let is_table = |name: &str| name.starts_with("java/util/") && (name.contains("Hash") || name.contains("Immutable"));
    let for_table = m.stack(m.site).take(NEAREST_FRAMES).any(|site| {
        let hashes_itself = m.method_at(site.frame).is_some_and(|method| method.name == "hashCode");
        !hashes_itself && is_table(&m.classes[m.frame(site.frame).class].name)
    });
    m.met_chance |= for_table;
    let hash = |identity| Value::Int(m.mode.shuffle.hash(identity));
    match value {
        Value::Null(_) => Value::Int(0),
        Value::Object(id) if for_table => hash((Some(id), None)),
        // Twins share a bucket, so that a look-up compares them.
        Value::Class(class) if for_table => hash((None, Some(m.classes[class].name))),
        _ => Value::Unknown,
    }
}

pub(super) fn objects(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("requireNonNull", &[value, ..]) => m.dereference(value),
        ("isNull" | "nonNull", &[value]) => {
            let is_null = m.compare_references(value, Value::NULL, false);
            Ok(is_null.map(|is_null| is_null == (call.name == "isNull")).into())
        }
        _ => UNMODELLED,
    }
}

pub(super) fn enumeration(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("<init>", &[this, name, ordinal]) => {
            m.set_field_by_name(this, "name", name);
            m.set_field_by_name(this, "ordinal", ordinal);
            Ok(Value::VOID)
        }
        ("name" | "toString", &[this]) => m.field_by_name(this, "name"),
        ("ordinal", &[this]) => m.field_by_name(this, "ordinal"),
        ("hashCode", &[this]) => Ok(identity_hash(m, this)),
        ("equals", &[this, other]) => Ok(identical(m, this, other)),
        ("valueOf", &[Value::Class(class), name]) => {
            let constants = enum_constants(m, class, "Enum.valueOf")?;
            let name = m.dereference(name).and_then(|name| m.units(name))?;
            // An enum that is still being built has no constants yet.
            for constant in if constants.is_null() { Vec::new() } else { m.elements(constants)?.to_vec() } {
                if m.field_by_name(constant, "name").and_then(|each| m.units(each))? == name {
                    return Ok(constant);
                }
            }
            let blame = if let Value::Null(blame) = constants { blame } else { None };
            let exception = m.new_exception(name!("java/lang/IllegalArgumentException"), Value::NULL, blame);
            Err(m.throw(exception))
        }
        _ => UNMODELLED,
    }
}

/// `values()` as the JDK calls it, by reflection: null if it throws.
pub(super) fn enum_constants(
    m: &mut Machine<'_>,
    class: crate::machine::ClassId,
    through: &'static str,
) -> Flow<Value> {
    let Shape::Declared(declared) = m.classes[class].shape else { return Ok(Value::NULL) };
    if !declared.flags.contains(model::Flags::ENUM) || declared.superclass != Some(name!("java/lang/Enum")) {
        return Ok(Value::NULL);
    }
    let returns = model::Name::new(&format!("()[{}", descriptor::of_class(&declared.name)));
    let Some(values) = m.declared_method(class, name!("values"), returns) else { return UNMODELLED };
    m.initialize(class, Trigger::Reflection(through))?;
    let constants = m.attempt(name!("java/lang/RuntimeException"), |m| m.invoke(values, &[]))?;
    Ok(constants.unwrap_or_else(|exception| Value::Null(m.blame_for(exception))))
}

pub(super) fn throwable(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("<init>", &[this, ..]) => {
            let cause = call.argument_of_type("Ljava/lang/Throwable;");
            let message = call.argument_of_type("Ljava/lang/String;");
            m.forget_fields(this, call.class);
            m.set_field_by_name(
                this,
                "detailMessage",
                message.unwrap_or(cause.map_or(Value::NULL, |_| Value::Unknown)),
            );
            m.set_field_by_name(this, "cause", cause.unwrap_or(this));
            Ok(Value::VOID)
        }
        ("fillInStackTrace", &[this, ..]) => Ok(this),
        ("printStackTrace" | "addSuppressed" | "setStackTrace", _) => Ok(Value::VOID),
        ("getStackTrace", _) => Ok(Value::NonNull),
        _ => UNMODELLED,
    }
}
