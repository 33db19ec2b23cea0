//! Copying, comparing and making arrays.

use model::name;

use super::UNMODELLED;
use crate::machine::{Flow, Invocation, Machine, Shape, Stop, Value};

pub(super) fn arrays(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    if let Ok(copy) = super::io::bytes::copy(m, call) {
        return Ok(copy);
    }
    match (call.name, call.arguments) {
        ("newInstance" | "newArray", &[Value::Class(component), length]) if call.parameter_kind(1) == b'I' => {
            let class = m.array_class(component);
            m.new_array(class, &[length])
        }
        ("getLength", &[array]) => Ok(m.array_length(array).map_or(Value::Unknown, Value::Int)),
        ("copyOf", &[original, Value::Int(length @ 0..), ref class @ ..]) => {
            let count = m.array_length(original).ok_or(Stop::Unmodelled)?.min(length);
            let class = class.first().map_or(m.class_of(original).ok_or(Stop::Unmodelled), |class| class.class())?;
            let copy = m.new_array(class, &[Value::Int(length)])?;
            copy_elements(m, &[original, Value::Int(0), copy, Value::Int(0), Value::Int(count)]).map(|_| copy)
        }
        ("fill", &[array, ref range @ .., value]) => {
            let length = m.elements(array)?.len();
            let range = if let [from, to] = range { from.size()?..to.size()? } else { 0..length };
            m.charge(length);
            let array = m.object_mut(array.object()?).ok_or(Stop::Unmodelled)?;
            array.slots.get_mut(range).ok_or(Stop::Unmodelled)?.fill(value);
            Ok(Value::VOID)
        }
        ("mismatch", &[left, right, length]) if m.classes[call.class].name.ends_with("Support") => {
            let pairs = m.elements(left)?.iter().zip(m.elements(right)?).take(length.size()?);
            for (index, (left, right)) in pairs.enumerate() {
                if !matches!(left, Value::Int(_) | Value::Long(_)) || !right.is_known() {
                    return UNMODELLED;
                } else if left != right {
                    return Ok(Value::Int(index as i32));
                }
            }
            Ok(Value::Int(-1))
        }
        _ => UNMODELLED,
    }
}

/// `System.arraycopy`.
pub(super) fn copy_elements(m: &mut Machine<'_>, arguments: &[Value]) -> Flow<Value> {
    let &[source, from, target, to, count] = arguments else { return UNMODELLED };
    let (source, target) = (m.dereference(source)?, m.dereference(target)?);
    let fits = |array, start: Value| {
        let (start, count) = (start.int().ok()?, count.int().ok()?);
        Some(start >= 0 && count >= 0 && i64::from(start) + i64::from(count) <= m.array_length(array)?.into())
    };
    let (source_fits, target_fits) = (fits(source, from), fits(target, to));
    if source_fits == Some(false) || target_fits == Some(false) {
        return Err(m.throw_new(name!("java/lang/ArrayIndexOutOfBoundsException")));
    }
    let is_array = |m: &mut Machine<'_>, array| {
        m.class_of(array).is_some_and(|class| matches!(m.classes[class].shape, Shape::Array(_)))
    };
    if source_fits.and(target_fits).is_none() || m.elements(target).is_err() || !is_array(m, source) {
        m.escape_contents(source);
        m.escape(target);
        return Ok(Value::VOID);
    }
    let (from, to, count) = (from.size()?, to.size()?, count.size()?);
    let part = m.elements(source).map_or_else(|_| vec![Value::Unknown; count], |all| all[from..from + count].to_vec());
    m.charge(count / 4);
    m.object_mut(target.object()?).ok_or(Stop::Unmodelled)?.slots[to..to + count].copy_from_slice(&part);
    Ok(Value::VOID)
}
