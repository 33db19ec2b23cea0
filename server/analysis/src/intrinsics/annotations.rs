//! Looking for an annotation on a class. The class's own loader says what the annotation's name means.

use model::Annotated;

use super::UNMODELLED;
use crate::machine::{ClassId, Flow, Invocation, Lookup, Machine, Value};

pub(super) fn on_class(m: &mut Machine<'_>, call: &Invocation<'_>, class: ClassId, wanted: ClassId) -> Flow<Value> {
    let name = m.classes[wanted].name;
    let has = |class: ClassId| {
        m.classes[class].declared().is_some_and(|class| {
            class.annotations(Annotated::Class).iter().any(|each| each.is_visible && each.class == name)
        })
    };
    let absent = if call.name == "isAnnotationPresent" { false.into() } else { Value::NULL };
    if !has(class) {
        // Whether a superclass passes its annotation on is not known.
        let may_inherit = m.classes[class].incomplete || m.classes.lineage(class).any(has);
        return if may_inherit { UNMODELLED } else { Ok(absent) };
    }
    match m.load(m.classes[class].loader, name)? {
        Lookup::Found(meant) if meant != wanted => {
            m.note_twin_values(Value::Class(meant), Value::Class(wanted), "an annotation look-up");
            Ok(absent)
        }
        // It is there if its retention is `RUNTIME`.
        _ => Ok(Value::Unknown),
    }
}
