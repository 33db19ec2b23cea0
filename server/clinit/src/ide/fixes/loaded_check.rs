//! Makes a loader ask `findLoadedClass` before it defines a class.

use model::{Flags, Span, name};
use syntax::ast::{Block, Member, StmtKind, Type};

use super::declarations::{class_around, member_around};
use super::{Edit, layout};
use crate::ide::{File, slice};

/// The check goes under the method's lock. A method without one gets the lock for the class's name.
pub fn add(file: &File, method: Span) -> Option<Vec<Edit>> {
    let text = file.text();
    let class = class_around(text, method)?;
    let Member::Method(method) = member_around(&class.body, method)? else { return None };
    let class_name = method.parameters.iter().find(|parameter| is_named(&parameter.ty, "String"))?.name.name;
    let body = syntax::parse_block(text, method.body?.span);
    if body.has_errors || !is_named(&method.result, "Class") || method.modifiers.flags.contains(Flags::STATIC) {
        return None;
    }

    let locked = locked_part(text, &body);
    let block = locked.unwrap_or(&body);
    let start = layout::with_comments(text, block.statements.first()?.span).start;
    let (indent, unit) = (layout::indent(text, start), layout::indent_unit(text, block.span.start, start));
    let loaded = layout::fresh_name(slice(text, method.span), "loaded");
    let check = format!(
        "Class<?> {loaded} = findLoadedClass({class_name});\n\
         {indent}if ({loaded} != null) {{\n\
         {indent}{unit}return {loaded};\n\
         {indent}}}"
    );
    if locked.is_some() || method.modifiers.flags.contains(Flags::SYNCHRONIZED) {
        return Some(vec![file.insert_before(start, &check)]);
    }
    let whole = Span::new(start, layout::with_comments(text, block.statements.last()?.span).end);
    let code = layout::indented(&format!("{check}\n{indent}{}", slice(text, whole)), unit);
    let lock = format!("synchronized (getClassLoadingLock({class_name}))");
    Some(vec![file.replace(whole, &format!("{lock} {{\n{indent}{unit}{code}\n{indent}}}"))])
}

/// The `synchronized` block that defines the class, or that is all of the body.
fn locked_part<'b>(text: &str, body: &'b Block) -> Option<&'b Block> {
    body.statements.iter().find_map(|statement| match &statement.kind {
        StmtKind::Synchronized { body: locked, .. } => {
            let defines = syntax::mentions(text, locked.span, &[name!("defineClass"), name!("findClass")]);
            (defines || body.statements.len() == 1).then_some(locked)
        }
        _ => None,
    })
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Named(segments, _) if segments.last().is_some_and(|last| last.name.name == name))
}
