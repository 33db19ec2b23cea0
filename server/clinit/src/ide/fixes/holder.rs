//! Moves a static into a nested class of its own, which the JVM initializes only when the field is used.

use std::path::Path;

use model::ir::{MemberRef, Op};
use model::{Class, Flags, Span};
use syntax::ast::{FieldDecl, ImportKind, TypeKind};

use super::declarations::{Declaration, class_around, field_named};
use super::{Edit, layout};
use crate::ide::uses::sites;
use crate::ide::{Declaration as Declared, File, instructions, slice, word_at};
use crate::tokens::tokens;

pub fn move_to_holder(file: &File, name: Span) -> Option<Vec<Edit>> {
    let text = file.text();
    let (_, class, Declared::Field(index)) = file.declaration_at(name.start)? else { return None };
    let syntax = class_around(text, name)?;
    let field = field_named(&syntax.body, name).filter(|field| field.initializer.is_some())?;
    // A subclass in another package could not reach a protected field of the holder.
    if class.fields[index].constant.is_some() || field.modifiers.flags.contains(Flags::PROTECTED) {
        return None;
    }

    // Each file is read on the class path of its own module, where the class's name may mean another class or none.
    let mut users = Vec::new();
    for path in file.snapshot.files_holding(field.name.name) {
        let user = File::open(file.snapshot, Path::new(path.as_str()))?;
        if user.view.class(class.name).is_some_and(|seen| seen.origin == class.origin) {
            users.push(user);
        }
    }
    if users.iter().any(|user| may_hide_a_use(user, class, index)) {
        return None;
    }

    let holder = layout::fresh_name(text, &holder_name(&field.name.name));
    let declaration = Declaration::of(text, &syntax.body, field);
    let is_moved = |other: &FieldDecl| other == field;
    let moved = declaration.with_only(is_moved)?;
    let modifiers = if matches!(syntax.kind, TypeKind::Interface | TypeKind::Annotation) {
        // The field relies on being public, static and final without saying so.
        format!("interface {holder}")
    } else {
        format!("{}static final class {holder}", visibility(field.modifiers.flags))
    };
    let indent = layout::indent(text, field.span.start);
    let unit = layout::indent_unit(text, syntax.span.start, field.span.start);
    let code = format!("{modifiers} {{\n{indent}{unit}{}\n{indent}}}", layout::indented(&moved, unit));

    let mut edits = match declaration.with_only(|other| !is_moved(other)) {
        Some(rest) => vec![file.replace(declaration.replaced(), &format!("{rest}\n\n{indent}{code}"))],
        None => vec![file.replace(layout::with_comments(text, field.span), &code)],
    };
    edits.extend(requalify(&users, class, index, field, &holder)?);
    Some(edits)
}

/// `BY_NAME` and `byName` give `ByNameHolder`.
fn holder_name(field: &str) -> String {
    let is_upper_case = !field.chars().any(char::is_lowercase);
    let capitalized = |word: &str| {
        let mut letters = word.chars();
        let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
        first + &if is_upper_case { letters.as_str().to_lowercase() } else { letters.collect() }
    };
    field.split('_').map(capitalized).collect::<String>() + "Holder"
}

fn visibility(flags: Flags) -> &'static str {
    let keywords = [(Flags::PUBLIC, "public "), (Flags::PRIVATE, "private ")];
    keywords.into_iter().find(|(flag, _)| flags.contains(*flag)).map_or("", |(_, keyword)| keyword)
}

/// Points each use of the field to the holder. `None` if one cannot be rewritten.
fn requalify(users: &[File], class: &Class, index: usize, field: &FieldDecl, holder: &str) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for user in users {
        let mut sites = sites(&user.view, &user.view.classes_in(user.path()), class, &[field.name.name]);
        sites.retain(|site| site.used.field() == Some(index));
        let (text, is_home) = (user.text(), user.source.path() == class.origin.path());
        let import = static_import(text, class, field);
        edits.extend(import.map(|name| user.insert(name.start, &format!("{holder}."))));
        for span in sites.iter().map(|site| site.inst.span) {
            let name = word_at(text, span.end);
            if is_home && field.span.contains(span) {
                // The declaration is rewritten whole, so only its own initializer may stay as it is.
                let own = Span::new(field.name.span.start, field.initializer?.span.end);
                own.contains(span).then_some(()).filter(|()| span == name)?;
                continue;
            }
            let is_through_value = span == name && text[..name.start as usize].trim_end().ends_with('.');
            if field.name.name != slice(text, name) || is_through_value {
                return None;
            }
            if import.is_none() || span != name {
                edits.push(user.insert(name.start, &format!("{holder}.")));
            }
        }
    }
    edits.dedup();
    Some(edits)
}

/// Whether the text has a name that may mean the field and that left no instruction, as in a dead branch.
fn may_hide_a_use(user: &File, class: &Class, index: usize) -> bool {
    let (field, classes, imports) = (&class.fields[index], user.classes(), syntax::parse_file(user.text()).imports);
    let has_field = |owner| {
        let member = MemberRef { class: owner, name: field.name, descriptor: field.descriptor };
        user.view.resolve(class.name, member).is_some_and(|(found, _)| found.name == class.name)
    };
    let is_imported = imports.iter().any(|import| match (import.kind, &import.path[..]) {
        (ImportKind::Static, [.., owner, _]) | (ImportKind::StaticOnDemand, [.., owner]) => {
            owner.name == crate::ide::simple_name(class)
        }
        _ => false,
    });
    let is_explained = |end: u32| {
        classes.iter().filter(|around| around.extent.touches(end)).any(|around| {
            let methods = (0..around.methods.len()).filter(|&method| around.methods[method].extent.touches(end));
            let mut code = methods.flat_map(|method| instructions(around, method)).filter(|inst| inst.span.end == end);
            around.fields.iter().any(|declared| declared.span.end == end)
                || code.any(|inst| {
                    matches!(
                        inst.op,
                        Op::GetStatic { .. } | Op::PutStatic { .. } | Op::GetField { .. } | Op::PutField { .. }
                    )
                })
        })
    };
    let code: Vec<_> = tokens(user.text()).filter(|token| !token.is_comment()).collect();
    code.windows(4).any(|window| {
        let [qualifier, before, name, after] = window else { return false };
        let end = name.end() as u32;
        if field.name != name.text || after.text == "(" || imports.iter().any(|import| import.span.touches(end)) {
            return false;
        }
        let may_mean_it = match before.text {
            "." => user.view.type_at(user.path(), qualifier.start as u32).is_none_or(|(_, owner)| has_field(owner)),
            _ => is_imported || classes.iter().any(|around| around.extent.touches(end) && has_field(around.name)),
        };
        may_mean_it && !is_explained(end)
    })
}

/// The field's name in an `import static` of it.
fn static_import(text: &str, class: &Class, field: &FieldDecl) -> Option<Span> {
    let imports = syntax::parse_file(text).imports;
    imports.iter().filter(|import| import.kind == ImportKind::Static).find_map(|import| match import.path[..] {
        [.., owner, member] if owner.name == crate::ide::simple_name(class) && member.name == field.name.name => {
            Some(member.span)
        }
        _ => None,
    })
}
