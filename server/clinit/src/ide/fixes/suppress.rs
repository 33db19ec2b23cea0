//! Silences a finding with a comment or an annotation.

use analysis::Finding;
use model::Span;
use syntax::ast::{Member, Modifiers, TypeKind};

use super::declarations::{member_around, named_classes_around};
use super::{Edit, QuickFix, layout};
use crate::ide::{File, slice};

pub fn suppressions(file: &File, finding: &Finding) -> Vec<QuickFix> {
    let (Some(span), rule) = (finding.place.source_span(), finding.rule) else { return Vec::new() };
    let fix = |title, edit| QuickFix { title, edits: vec![edit], is_preferred: false, risk: None };
    let comment = comment(file, span, rule).map(|edit| fix(format!("Ignore `{rule}` on this line"), edit));
    let annotation =
        annotation(file, span, rule).map(|(name, edit)| fix(format!("Suppress `{rule}` in `{name}`"), edit));
    comment.into_iter().chain(annotation).collect()
}

fn comment(file: &File, span: Span, rule: &str) -> Option<Edit> {
    let text = file.text();
    let line = format!("{}// clinit:ignore {rule}\n", layout::indent(text, span.start));
    (!layout::continues_from_above(text, span.start)).then(|| file.insert(layout::line_start(text, span.start), &line))
}

/// On the field or method around the span, else on its class.
fn annotation(file: &File, span: Span, rule: &str) -> Option<(model::Name, Edit)> {
    let class = named_classes_around(file.text(), span).pop()?;
    let (name, modifiers, extent) = match member_around(&class.body, span) {
        Some(Member::Field(field)) => (field.name, &field.modifiers, field.span),
        Some(Member::Method(method)) => (method.name, &method.modifiers, method.span),
        _ if class.kind == TypeKind::Implicit => return None,
        _ => (class.name, &class.modifiers, class.span),
    };
    Some((name.name, annotate(file, modifiers, extent.start, &format!("\"clinit:{rule}\""))?))
}

/// The annotation cannot be repeated, so one that is there gets another value.
fn annotate(file: &File, modifiers: &Modifiers, start: u32, value: &str) -> Option<Edit> {
    let mut annotations = modifiers.annotations.iter();
    let Some(existing) = annotations.find(|it| it.name.last().is_some_and(|last| last.name == "SuppressWarnings"))
    else {
        return Some(file.insert_before(start, &format!("@SuppressWarnings({value})")));
    };
    let (name, arguments) = slice(file.text(), existing.span).strip_suffix(')')?.split_once('(')?;
    let unnamed = arguments.trim().strip_prefix("value").and_then(|rest| rest.trim_start().strip_prefix('='));
    let values = unnamed.unwrap_or(arguments).trim().trim_start_matches('{').trim_end_matches('}');
    let all = if values.trim().is_empty() { value.to_owned() } else { format!("{value}, {values}") };
    Some(file.replace(existing.span, &format!("{name}({{{all}}})")))
}
