//! A static field or block: its step in its class's initialization, and the values around it.

use analysis::Place;
use analysis::views::{Order, Shown};
use model::ir::Op;
use model::{Class, Constant, Field, Initializer};

use super::Scene;
use crate::ide::prose::{Block, Inline, Line};
use crate::ide::{entry_step, instructions, place_in};

pub(super) fn field(scene: &Scene, class: &Class, index: usize) -> Vec<Block> {
    let field = &class.fields[index];
    let subject = Line::new().code(format!("{}.{}", class.name.unqualified(), field.name));
    let prepared = prepared_value(field);
    if field.constant.is_some() {
        let line = subject.text(" is a constant: it is ").value(&prepared).text(" from preparation on, ");
        return vec![Block::Paragraph(line.text("and reading it does not initialize ").class(class.name).text("."))];
    }

    let own_step = class.initializers.iter().position(|step| step.field == Some(index));
    let step = own_step.or_else(|| class.initializers.iter().position(|step| writes(class, step).contains(&index)));
    let order = scene.file.view.order(class.name, false);
    let thrown = order.as_deref().and_then(|order| order.steps[entry_step(order)?].throws);
    let failing = thrown.and_then(|_| failing_step(scene, class));
    let stops_at = failing.filter(|&failing| step.is_some_and(|step| failing < step) || own_step == Some(failing));
    let headline = match (stops_at, step) {
        (Some(failing), _) => subject.text(" is never set: an exception ends ").then(step_of(scene, class, failing)),
        (_, Some(step)) => subject.text(" is set in ").then(step_of(scene, class, step)),
        _ if class.origin.is_source() => subject.text(" has no initializer."),
        _ => subject.text(" is a static of a compiled class."),
    };
    let last = order.as_deref().and_then(|order| final_value(order, class, field));
    let outcome = match thrown {
        Some(thrown) => Line::new().text("unusable, since the class fails with ").class(thrown),
        None => Line::new().value(last.unwrap_or(&Shown::Unknown)),
    };
    let mut blocks = vec![
        Block::Paragraph(headline),
        Block::Bullet(Line::labelled("After preparation").value(&prepared)),
        Block::Bullet(Line::labelled("After initialization").then(outcome)),
    ];
    blocks.extend(own_step.and_then(|step| started(order.as_deref()?, &class.initializers[step])));
    if let (Some(order), Some(step)) = (&order, own_step) {
        blocks.extend(super::effects::of_step(scene, class, order, &class.initializers[step]));
    }
    blocks
}

pub(super) fn block(scene: &Scene, class: &Class, index: usize) -> Vec<Block> {
    let step = &class.initializers[index];
    let order = scene.file.view.order(class.name, false);
    let mut blocks = vec![Block::Paragraph(Line::new().text("This block is ").then(step_of(scene, class, index)))];
    let written = writes(class, step);
    if !written.is_empty() {
        blocks.push(Block::Bullet(Line::labelled("Sets").list(written, ", ", |line, field| {
            let field = &class.fields[field];
            match order.as_deref().and_then(|order| final_value(order, class, field)) {
                Some(value) => line.code(field.name).text(" (in the end ").value(value).text(")"),
                None => line.code(field.name),
            }
        })));
    }
    if let Some(order) = &order {
        blocks.extend(started(order, step));
        blocks.extend(super::effects::of_step(scene, class, order, step));
    }
    blocks
}

/// What a static holds before any code runs (JVMS 5.4.2).
pub(super) fn prepared_value(field: &Field) -> Shown {
    let value = field.constant.clone().unwrap_or(match field.descriptor.as_str() {
        "Z" | "B" | "C" | "S" | "I" => Constant::Int(0),
        "J" => Constant::Long(0),
        "F" => Constant::Float(0.0),
        "D" => Constant::Double(0.0),
        _ => Constant::Null,
    });
    match (field.descriptor.as_str(), value) {
        ("Z", Constant::Int(bit)) => Shown::Boolean(bit != 0),
        ("C", Constant::Int(unit)) => Shown::Char(unit as u16),
        (_, value) => Shown::Constant(value),
    }
}

/// `None` where it is unknown.
pub(super) fn final_value<'o>(order: &'o Order, class: &Class, field: &Field) -> Option<&'o Shown> {
    let found = order.statics.iter().find(|found| found.class == class.name && found.field == field.name)?;
    (found.value != Shown::Unknown).then_some(&found.value)
}

/// The step that always throws, as the last check found it.
fn failing_step(scene: &Scene, class: &Class) -> Option<usize> {
    let mut failures =
        scene.findings?.iter().filter(|finding| finding.definition().proof == analysis::Proof::FailedInitializer);
    let failure = failures.find(|finding| finding.witness.classes.last() == Some(&class.name))?;
    let places = failure.related.iter().map(|related| related.place).chain([failure.place]);
    let mut spans = places.filter(|place| place.path() == class.origin.path()).filter_map(Place::source_span);
    spans.find_map(|span| class.initializers.iter().position(|step| step.span.contains(span)))
}

fn step_of(scene: &Scene, class: &Class, step: usize) -> Line {
    let number = Inline::Strong(format!("step {} of {}", step + 1, class.initializers.len()));
    let line = Line::new().with(number).text(" in the initialization of ").class(class.name);
    line.text(" (").with(scene.link(place_in(class, class.initializers[step].span))).text(").")
}

/// The class's own fields that a step assigns.
fn writes(class: &Class, step: &Initializer) -> Vec<usize> {
    let code = class.static_initializer().map(|method| instructions(class, method)).unwrap_or_default();
    let mut fields: Vec<_> = code
        .iter()
        .filter_map(|inst| match inst.op {
            Op::PutStatic { field, .. } if field.class == class.name && step.span.contains(inst.span) => {
                class.field_index(field.name, field.descriptor)
            }
            _ => None,
        })
        .collect();
    fields.sort_unstable();
    fields.dedup();
    fields
}

/// The classes that a step is the first to use.
fn started(order: &Order, step: &Initializer) -> Option<Block> {
    let own = entry_step(order)?;
    let others = order.steps.iter().filter(|other| other.parent == Some(own));
    let is_in_step = |place: Place| place.source_span().is_some_and(|span| step.span.contains(span));
    let mut others = others.filter(|other| other.line_of_parent.is_some_and(is_in_step)).peekable();
    others.peek()?;
    Some(Block::Bullet(Line::labelled("Initializes").list(others, ", ", |line, other| {
        let line = line.with(Inline::CodeLink(other.label.clone(), other.declared_at));
        if other.certain { line } else { line.text(" (maybe)") }
    })))
}
