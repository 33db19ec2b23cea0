//! Moves a field above its first use, or drops its initializer.

use model::{Flags, Span};
use syntax::ast::{FieldDecl, TypeKind};

use super::declarations::{Declaration, class_around, extent, field_named, fields, member_around};
use super::{Edit, layout};
use crate::ide::{File, slice};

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

    let mut moved = vec![field];
    let passed = fields(&class.body).rev().filter(|other| (target.start..name.start).contains(&other.name.span.start));
    for other in passed {
        if moved.iter().any(|field| needs(text, field, other)) {
            moved.push(other);
        }
    }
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

pub fn drop_initializer(file: &File, name: Span) -> Option<Vec<Edit>> {
    let class = class_around(file.text(), name)?;
    let field = field_named(&class.body, name)?;
    if field.modifiers.flags.contains(Flags::FINAL) || class.kind == TypeKind::Interface {
        return None;
    }
    let initializer = field.initializer?.span;
    let (dimensions, _) = slice(file.text(), Span::new(name.end, initializer.start)).split_once('=')?;
    Some(vec![file.replace(Span::new(name.end + dimensions.trim_end().len() as u32, initializer.end), "")])
}

fn needs(text: &str, field: &FieldDecl, other: &FieldDecl) -> bool {
    field.initializer.is_some_and(|initializer| syntax::mentions(text, initializer.span, &[other.name.name]))
}
