//! Moves statics into a nested class of their own, which the JVM initializes only when one of them is used.

use std::collections::BTreeSet;
use std::path::Path;

use model::ir::{MemberRef, Op};
use model::{Class, Flags, Name, Span};
use syntax::ast::{FieldDecl, ImportKind, TypeKind};

use super::declarations::{Declaration, class_around, field_named};
use super::{Edit, layout};
use crate::ide::uses::sites;
use crate::ide::{Declaration as Declared, File, instructions, slice, word_at};
use crate::tokens::tokens;

/// `names` are fields of one class. They share a holder, which stands where the first of them stood.
pub fn move_to_holder(file: &File, names: &BTreeSet<Span>) -> Option<Vec<Edit>> {
    let text = file.text();
    let syntax = class_around(text, *names.first()?)?;
    let moved: Vec<_> = names.iter().map(|&name| field_named(&syntax.body, name)).collect::<Option<_>>()?;
    let wanted = if let [only] = moved[..] { holder_name(&only.name.name) } else { "Holder".into() };
    let holder = layout::fresh_name(text, &wanted);
    let mut edits = Vec::new();
    for field in &moved {
        edits.extend(follow_uses(file, field, &moved, &holder)?);
    }

    let is_moved = |field: &FieldDecl| moved.contains(&field);
    let mut declarations: Vec<_> = moved.iter().map(|field| Declaration::of(text, &syntax.body, field)).collect();
    declarations.dedup_by_key(|declaration| declaration.span);
    let modifiers = if matches!(syntax.kind, TypeKind::Interface | TypeKind::Annotation) {
        // The fields rely on being public, static and final without saying so.
        format!("interface {holder}")
    } else {
        format!("{}static final class {holder}", visibility(&moved))
    };
    let (first, others) = declarations.split_first()?;
    let indent = layout::indent(text, first.span.start);
    let unit = layout::indent_unit(text, syntax.span.start, first.span.start);
    let members: Vec<_> = declarations.iter().filter_map(|declaration| declaration.with_only(is_moved)).collect();
    let members = layout::indented(&members.join(&format!("\n{indent}")), unit);
    let code = format!("{modifiers} {{\n{indent}{unit}{members}\n{indent}}}");

    edits.push(match first.with_only(|field| !is_moved(field)) {
        Some(rest) => file.replace(first.replaced(), &format!("{rest}\n\n{indent}{code}")),
        None => file.replace(layout::with_comments(text, first.span), &code),
    });
    for declaration in others {
        edits.push(match declaration.with_only(|field| !is_moved(field)) {
            Some(rest) => file.replace(declaration.replaced(), &rest),
            None => file.replace(layout::removal(text, layout::with_comments(text, declaration.span)), ""),
        });
    }
    Some(edits)
}

/// The edits to the uses of one of the moved fields, in every module. `None` if it cannot be moved.
fn follow_uses(file: &File, field: &FieldDecl, moved: &[&FieldDecl], holder: &str) -> Option<Vec<Edit>> {
    let (_, class, Declared::Field(index)) = file.declaration_at(field.name.span.start)? else { return None };
    // A subclass in another package could not reach a protected field of the holder.
    let is_protected = field.modifiers.flags.contains(Flags::PROTECTED);
    if field.initializer.is_none() || class.fields[index].constant.is_some() || is_protected {
        return None;
    }
    let mut edits = Vec::new();
    for path in file.snapshot.files_holding(field.name.name) {
        // Each file is read on the class path of its own module, where the class's name may mean another class or none.
        let user = File::open(file.snapshot, Path::new(path.as_str()))?;
        if user.view.class(class.name).is_none_or(|seen| seen.origin != class.origin) {
            continue;
        }
        if may_hide_a_use(&user, class, index) {
            return None;
        }
        edits.extend(requalify(&user, class, index, if user.path() == file.path() { moved } else { &[] }, holder)?);
    }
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

/// That of the most visible field.
fn visibility(fields: &[&FieldDecl]) -> &'static str {
    if fields.iter().any(|field| field.modifiers.flags.contains(Flags::PUBLIC)) {
        "public "
    } else if fields.iter().all(|field| field.modifiers.flags.contains(Flags::PRIVATE)) {
        "private "
    } else {
        ""
    }
}

/// Points each use of the field in one file to the holder. `moved` are the declarations that leave that file's class.
/// `None` if a use cannot be rewritten.
fn requalify(user: &File, class: &Class, index: usize, moved: &[&FieldDecl], holder: &str) -> Option<Vec<Edit>> {
    let (text, field) = (user.text(), class.fields[index].name);
    let import = static_import(text, class, field);
    let mut edits = Vec::from_iter(import.map(|name| user.insert(name.start, &format!("{holder}."))));
    let sites = sites(&user.view, &user.view.classes_in(user.path()), class, &[field]);
    for span in sites.iter().filter(|site| site.used.field() == Some(index)).map(|site| site.inst.span) {
        let name = word_at(text, span.end);
        if moved.iter().any(|declaration| declaration.span.contains(span)) {
            // A declaration is rewritten whole, so only a simple name that goes into the holder too may stay as it is.
            let goes_along = |each: &&FieldDecl| {
                each.initializer.is_some_and(|value| Span::new(each.name.span.start, value.span.end).contains(span))
            };
            if span != name || !moved.iter().any(goes_along) {
                return None;
            }
            continue;
        }
        let is_through_value = span == name && text[..name.start as usize].trim_end().ends_with('.');
        if field != slice(text, name) || is_through_value {
            return None;
        }
        if import.is_none() || span != name {
            edits.push(user.insert(name.start, &format!("{holder}.")));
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
fn static_import(text: &str, class: &Class, field: Name) -> Option<Span> {
    let imports = syntax::parse_file(text).imports;
    imports.iter().filter(|import| import.kind == ImportKind::Static).find_map(|import| match import.path[..] {
        [.., owner, member] if owner.name == crate::ide::simple_name(class) && member.name == field => {
            Some(member.span)
        }
        _ => None,
    })
}
