//! Restores the context loader in a `finally`.

use model::{Name, Span};
use syntax::ast::{Block, Stmt, StmtKind, Type, Variable};

use super::{Edit, layout};
use crate::ide::{File, slice};
use crate::tokens::is_word;

/// Puts what runs between the two calls into a `try`.
pub fn in_finally(file: &File, swap: Span, restore: Span) -> Option<Vec<Edit>> {
    let text = file.text();
    let block = block_around(text, Span::new(swap.start, restore.end))?;
    let index = |call| block.statements.iter().position(|statement| statement.span.contains(call));
    let (swapping, restoring) = (index(swap)?, index(restore)?);
    let statements = block.statements.get(swapping + 1..=restoring).filter(|statements| !statements.is_empty())?;
    let (last, after) = (&block.statements[restoring], &block.statements[restoring + 1..]);

    let (guarded, cleanup, cut) = if is_only(last, restore) {
        (&statements[..statements.len() - 1], last.span, layout::with_comments(text, last.span))
    } else {
        // The call is inside a branch or a `try`. It can leave only if the swap is not inside one too.
        is_only(&block.statements[swapping], swap).then_some(())?;
        let inner = block_around(text, restore)?;
        let call = inner.statements.iter().find(|statement| is_only(statement, restore))?;
        (statements, call.span, layout::with_comments(text, call.span))
    };
    let start = layout::with_comments(text, guarded.first()?.span).start;
    let is_used = |span: Span, variable: &Variable| syntax::mentions(text, span, &[variable.name.name]);
    if locals(guarded).any(|(_, variable)| is_used(cleanup, variable)) {
        return None;
    }

    // A local that later code needs is declared above the `try`, unless that code only returns it.
    let later = Span::new(last.span.end, block.span.end);
    // A pattern's variable cannot be declared there.
    let bound: Vec<_> = guarded.iter().flat_map(|statement| pattern_variables(text, statement)).collect();
    if [cleanup, later].into_iter().any(|span| syntax::mentions(text, span, &bound)) {
        return None;
    }
    let is_needed = |variable: &Variable| is_used(later, variable);
    let returned = match after {
        [only @ Stmt { kind: StmtKind::Return(Some(value)), .. }] => {
            locals(guarded).any(|(_, variable)| variable.name.name == slice(text, value.span)).then_some(only)
        }
        _ => None,
    };
    let mut changes = vec![(layout::removal(text, cut), String::new())];
    let mut hoisted = String::new();
    let indent = layout::indent(text, start);
    for (statement, variable) in locals(guarded).filter(|(_, variable)| returned.is_none() && is_needed(variable)) {
        let (declaration, assignment) = split(text, statement, variable)?;
        hoisted += &format!("{declaration}\n{indent}");
        changes.push((statement.span, assignment));
    }

    let whole = Span::new(start, layout::with_comments(text, returned.unwrap_or(last).span).end);
    let unit = layout::indent_unit(text, block.span.start, start);
    let body = layout::indented(rewritten(text, whole, changes).trim_end(), unit);
    let cleanup = layout::indented(slice(text, cut), unit);
    let code =
        format!("{hoisted}try {{\n{indent}{unit}{body}\n{indent}}} finally {{\n{indent}{unit}{cleanup}\n{indent}}}");
    Some(vec![file.replace(whole, &code)])
}

fn block_around(text: &str, span: Span) -> Option<Block> {
    let block = syntax::parse_block(text, *layout::braces_around(text, span).first()?);
    (!block.has_errors).then_some(block)
}

/// Whether a statement does nothing but this call, perhaps under a condition.
fn is_only(statement: &Stmt, call: Span) -> bool {
    match &statement.kind {
        StmtKind::Expr(_) => statement.span.contains(call),
        StmtKind::Block(block) => matches!(&block.statements[..], [only] if is_only(only, call)),
        StmtKind::If { branches, otherwise: None } => matches!(&branches[..], [(_, only)] if is_only(only, call)),
        _ => false,
    }
}

fn locals(statements: &[Stmt]) -> impl Iterator<Item = (&Stmt, &Variable)> {
    statements.iter().flat_map(|statement| {
        let variables = if let StmtKind::Local(variables) = &statement.kind { &variables[..] } else { &[] };
        variables.iter().map(move |variable| (statement, variable))
    })
}

/// The names that a statement's patterns may bring into scope after it, as `if (!(o instanceof T t)) return;` does.
fn pattern_variables(text: &str, statement: &Stmt) -> Vec<Name> {
    let code: Vec<_> = layout::tokens_in(text, statement.span).filter(|token| !token.is_comment()).collect();
    let patterns = code.split(|token| token.text == "instanceof").skip(1);
    let pairs = patterns.flat_map(|rest| {
        let mut depth = 0;
        rest.windows(2).take_while(move |pair| {
            depth += i32::from(pair[1].text == "(") - i32::from(pair[1].text == ")");
            depth >= 0 && !matches!(pair[1].text, ";" | "{" | "&&" | "||")
        })
    });
    let ends_type = |letter| is_word(letter) || matches!(letter, '>' | ']');
    let names = pairs.filter(|pair| pair[0].text.ends_with(ends_type) && pair[1].text.starts_with(is_word));
    names.map(|pair| Name::new(pair[1].text)).collect()
}

/// `T x = v;` as `T x;` and `x = v;`
fn split(text: &str, statement: &Stmt, variable: &Variable) -> Option<(String, String)> {
    let is_alone = matches!(&statement.kind, StmtKind::Local(all) if all.len() == 1);
    let Some(value) = &variable.initializer else {
        return is_alone.then(|| (slice(text, statement.span).to_owned(), String::new()));
    };
    let end = layout::end_before_value(text, Span::new(variable.name.span.start, value.span.start))?;
    let (head, rest) = (Span::new(statement.span.start, end), Span::new(end, statement.span.end));
    let can_split = is_alone && !matches!(variable.ty, Type::Inferred(_)) && !slice(text, value.span).starts_with('{');
    can_split.then(|| (format!("{};", slice(text, head)), format!("{}{}", variable.name.name, slice(text, rest))))
}

/// The text of `whole` with these replacements, which may reach past its ends.
fn rewritten(text: &str, whole: Span, mut changes: Vec<(Span, String)>) -> String {
    changes.sort();
    let (mut result, mut at) = (String::new(), whole.start);
    for (span, replacement) in changes {
        result += slice(text, Span::new(at, span.start));
        result += &replacement;
        at = span.end;
    }
    result + slice(text, Span::new(at, whole.end))
}
