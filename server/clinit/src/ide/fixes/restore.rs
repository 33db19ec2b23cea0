//! Restores the context loader in a `finally`.

use model::{Name, Span, name};
use syntax::ast::{Block, Expr, ExprKind, Stmt, StmtKind, Type, Variable};

use super::{Edit, layout};
use crate::ide::{File, slice};
use crate::tokens::{Token, is_word};

/// Puts what runs between the two calls into a `try`.
pub fn in_finally(file: &File, swap: Span, restore: Span) -> Option<Vec<Edit>> {
    let text = file.text();
    let block = block_around(text, Span::new(swap.start, restore.end))?;
    let index = |call| block.statements.iter().position(|statement| statement.span.contains(call));
    let (swapping, restoring) = (index(swap)?, index(restore)?);
    let statements = block.statements.get(swapping + 1..=restoring).filter(|statements| !statements.is_empty())?;
    let (last, after) = (&block.statements[restoring], &block.statements[restoring + 1..]);

    // A condition goes into the `finally` only if it tells whether there was a swap, and does nothing else.
    let is_conditional = |statement: &Stmt| matches!(statement.kind, StmtKind::If { .. });
    let moves_whole = match &last.kind {
        StmtKind::If { branches, .. } => {
            is_conditional(&block.statements[swapping]) && branches.iter().all(|(test, _)| !has_call(text, test.span))
        }
        _ => true,
    };
    let (guarded, cleanup, cut) = if is_only(last, restore) && moves_whole {
        (&statements[..statements.len() - 1], last.span, layout::with_comments(text, last.span))
    } else {
        // The call is inside a branch or a `try`. It can leave only if the swap is not inside one too.
        if !is_only(&block.statements[swapping], swap) || is_conditional(&block.statements[swapping]) {
            return None;
        }
        let inner = block_around(text, restore)?;
        let call = inner.statements.iter().find(|statement| is_only(statement, restore))?;
        (statements, call.span, layout::with_comments(text, call.span))
    };
    // Code that follows the call must go on seeing the restored loader, so then the call stays, and the `finally`
    // repeats it. That would undo a loader which such code sets.
    let stays = !ends_with(last, restore);
    let following = Span::new(restore.end, last.span.end);
    if stays && syntax::mentions(text, following, &[name!("setContextClassLoader")]) {
        return None;
    }
    let start = layout::with_comments(text, guarded.first()?.span).start;
    // What the `try` assigns may have no value yet in the `finally`.
    let in_try = Span::new(start, guarded.last()?.span.end);
    if layout::tokens_in(text, cleanup).any(|token| layout::assigns(text, in_try, token.text)) {
        return None;
    }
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
    let mut changes = if stays { Vec::new() } else { vec![(layout::removal(text, cut), String::new())] };
    let mut hoisted = String::new();
    let indent = layout::indent(text, start);
    for (statement, variable) in locals(guarded).filter(|(_, variable)| returned.is_none() && is_needed(variable)) {
        // Further up, its name would hide a field, or clash with the variable of an inner block.
        if is_used(Span::new(start, statement.span.start), variable) {
            return None;
        }
        if may_be_constant(text, variable) {
            // Split in two, it would no longer be a constant. With a name in it, its value may depend on its place.
            let value = variable.initializer.as_ref()?.span;
            let is_name = |token: Token| token.text.starts_with(|letter: char| is_word(letter) && !letter.is_numeric());
            if !is_alone(statement) || layout::tokens_in(text, value).any(is_name) {
                return None;
            }
            let whole = layout::with_comments(text, statement.span);
            hoisted += &format!("{}\n{indent}", slice(text, whole));
            changes.push((layout::removal(text, whole), String::new()));
        } else {
            let (declaration, assignment) = split(text, statement, variable)?;
            hoisted += &format!("{declaration}\n{indent}");
            changes.push((statement.span, assignment));
        }
    }

    let whole = Span::new(start, layout::with_comments(text, returned.unwrap_or(last).span).end);
    let unit = layout::indent_unit(text, block.span.start, start);
    let body = layout::indented(rewritten(text, whole, changes).trim(), unit);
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

/// Whether nothing of a statement runs after this call, but for the return of a name or a literal.
fn ends_with(statement: &Stmt, call: Span) -> bool {
    let in_block = |block: &Block| match &block.statements[..] {
        [.., before, Stmt { kind: StmtKind::Return(value), .. }] if before.span.contains(call) => {
            let is_plain = |value: &Expr| matches!(value.kind, ExprKind::Name(_) | ExprKind::Literal(_));
            ends_with(before, call) && value.as_ref().is_none_or(is_plain)
        }
        [.., last] => ends_with(last, call),
        [] => false,
    };
    match &statement.kind {
        StmtKind::Expr(_) => statement.span.contains(call),
        StmtKind::Block(block) | StmtKind::Synchronized { body: block, .. } => in_block(block),
        StmtKind::If { branches, otherwise } => {
            branches.iter().map(|(_, branch)| branch).chain(otherwise.as_deref()).any(|branch| ends_with(branch, call))
        }
        StmtKind::Try(attempt) => attempt.resources.is_empty() && attempt.finally.is_none() && in_block(&attempt.body),
        _ => false,
    }
}

/// Whether a local may be a constant variable (JLS 4.12.4), which a `case` label or a comparison of strings can tell.
fn may_be_constant(text: &str, variable: &Variable) -> bool {
    let Some(value) = variable.initializer.as_ref().filter(|_| variable.is_final) else { return false };
    let mut code = layout::tokens_in(text, value.span);
    !has_call(text, value.span) && !code.any(|token| matches!(token.text, "new" | "null" | "[" | "{" | "->" | "::"))
}

fn has_call(text: &str, expression: Span) -> bool {
    let code: Vec<_> = layout::tokens_in(text, expression).filter(|token| !token.is_comment()).collect();
    code.windows(2).any(|pair| pair[0].text.ends_with(is_word) && pair[1].text == "(")
}

fn is_alone(statement: &Stmt) -> bool {
    matches!(&statement.kind, StmtKind::Local(all) if all.len() == 1)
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
    let is_alone = is_alone(statement);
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
