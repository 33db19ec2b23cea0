//! Moves a field above its first use, or drops its initializer.

use model::{Flags, Span};
use syntax::ast::{FieldDecl, Member, TypeKind};

use super::declarations::{Declaration, class_around, extent, field_named, fields, member_around};
use super::effects::Tracer;
use super::{Edit, layout};
use crate::ide::File;
use crate::tokens::Token;

/// The fields in between that its initializer needs move with it.
pub fn move_above(file: &File, name: Span, above: Span) -> Option<Vec<Edit>> {
    let text = file.text();
    let class = class_around(text, name)?;
    let (field, target) = (field_named(&class.body, name)?, extent(member_around(&class.body, above)?));
    let user = fields(&class.body).rfind(|other| other.span == target && other.name.span.start <= above.start);
    let user = user.or_else(|| fields(&class.body).find(|other| other.span == target));
    if name.start < target.start || user.is_some_and(|user| user.name.span.start >= name.start) {
        return None;
    }

    let between = |member: &&Member| {
        let start = if let Member::Field(other) = member { other.name.span.start } else { extent(member).start };
        (target.start..name.start).contains(&start)
    };
    let moved = with_dependencies(file, field, class.body.members.iter().filter(between))?;
    if user.is_some_and(|user| moved.contains(&user)) {
        return None;
    }

    let is_moved = |field: &FieldDecl| moved.contains(&field);
    let mut declarations: Vec<_> = moved.iter().rev().map(|field| Declaration::of(text, &class.body, field)).collect();
    declarations.dedup_by_key(|declaration| declaration.span);
    let start = layout::with_comments(text, target).start;
    let texts: Vec<_> = declarations.iter().filter_map(|declaration| declaration.with_only(is_moved)).collect();
    let insertion = file.insert_before(start, &texts.join(&format!("\n{}", layout::indent(text, start))));
    Some(std::iter::once(insertion).chain(declarations.iter().map(|from| from.remove(file, is_moved))).collect())
}

/// The field, and the passed fields that must stay ahead of it, last first. `None` if a block must.
fn with_dependencies<'a>(
    file: &File,
    field: &'a FieldDecl,
    passed: impl DoubleEndedIterator<Item = &'a Member>,
) -> Option<Vec<&'a FieldDecl>> {
    let (class, is_static) = file.classes().into_iter().find_map(|class| {
        let declared = class.fields.iter().find(|declared| declared.span == field.name.span)?;
        Some((class, declared.flags.contains(Flags::STATIC)))
    })?;
    let mut tracer = Tracer::new(&file.view, class, is_static);
    let step = |field: &FieldDecl| {
        Span::new(field.name.span.start, field.initializer.map_or(field.name.span, |value| value.span).end)
    };
    let mut moved = vec![field];
    let mut effects = vec![tracer.effects(step(field))?.without((class.name, field.name.name))];
    for member in passed.rev() {
        let (span, other) = match member {
            Member::Field(other) => (step(other), Some(other)),
            Member::Initializer(block) => (block.span, None),
            Member::Method(_) | Member::Type(_) => continue,
        };
        // A constant leaves no instruction, so only its name tells that it is needed.
        let is_named = other.is_some_and(|other| moved.iter().any(|field| needs(file.text(), field, other)));
        if !is_named && effects.iter().all(|later| later.is_empty()) {
            continue;
        }
        let earlier = tracer.effects(span)?;
        if is_named || effects.iter().any(|later| later.must_follow(&earlier)) {
            moved.push(other?);
            effects.push(earlier.without((class.name, other?.name.name)));
        }
    }
    Some(moved)
}

pub fn drop_initializer(file: &File, name: Span) -> Option<Vec<Edit>> {
    let class = class_around(file.text(), name)?;
    let field = field_named(&class.body, name)?;
    if field.modifiers.flags.contains(Flags::FINAL) || class.kind == TypeKind::Interface {
        return None;
    }
    let initializer = field.initializer?.span;
    let start = layout::end_before_value(file.text(), Span::new(name.start, initializer.start))?;
    let dropped = Span::new(start, initializer.end);
    let kept = layout::tokens_in(file.text(), dropped).filter(Token::is_comment).map(|comment| {
        let indent = layout::indent(file.text(), name.start);
        if comment.text.starts_with("//") {
            format!(" {}\n{indent}", comment.text)
        } else {
            format!(" {}", comment.text)
        }
    });
    Some(vec![file.replace(dropped, &kept.collect::<String>())])
}

fn needs(text: &str, field: &FieldDecl, other: &FieldDecl) -> bool {
    field.initializer.is_some_and(|initializer| syntax::mentions(text, initializer.span, &[other.name.name]))
}
