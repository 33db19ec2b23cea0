//! `@SuppressWarnings("clinit:RULE")` and `// clinit:ignore RULE`.
//!
//! This reads tokens and not the syntax tree, which has no comments and skips the declarations inside bodies.

use source::SourceFile;

use crate::tokens::{Token, tokens};

/// Whether a finding of `rule` that starts at `offset` is suppressed.
pub fn is_suppressed(file: &SourceFile, offset: u32, rule: &str) -> bool {
    suppresses(file.text(), offset as usize, rule)
}

fn suppresses(text: &str, offset: usize, rule: &str) -> bool {
    if memchr::memmem::find(text.as_bytes(), b"clinit:").is_none()
        || !text.contains(rule)
        || !text.is_char_boundary(offset)
    {
        return false;
    }
    let (comments, code): (Vec<_>, Vec<_>) = tokens(text).partition(|token| token.is_comment());
    by_comment(text, &comments, offset, rule) || by_annotation(&code, offset, rule)
}

/// The comment ends the finding's line, or is among the whole-line comments directly above it.
fn by_comment(text: &str, comments: &[Token], offset: usize, rule: &str) -> bool {
    let line_start = |offset: usize| text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let line_end = text[offset..].find(['\n', '\r']).map_or(text.len(), |end| offset + end);
    let mut top = line_start(offset);
    for comment in comments.iter().rev().skip_while(|comment| comment.start >= line_end) {
        if comment.start < top {
            let start = line_start(comment.start);
            let is_adjacent = matches!(text.get(comment.end()..top), Some("\n" | "\r\n" | "\r"));
            if !is_adjacent || !text[start..comment.start].trim().is_empty() {
                return false;
            }
            top = start;
        }
        if ignored_rules(comment.text).any(|word| word == rule) {
            return true;
        }
    }
    false
}

/// The words after `clinit:ignore`, up to a `--` that starts the reason.
fn ignored_rules(comment: &str) -> impl Iterator<Item = &str> {
    let list =
        comment.strip_prefix("//").and_then(|rest| rest.split_once("clinit:ignore")).map_or("", |(_, list)| list);
    list.split([' ', '\t', ',', ':']).take_while(|word| *word != "--")
}

fn by_annotation(code: &[Token], offset: usize, rule: &str) -> bool {
    let literal = format!("\"clinit:{rule}\"");
    let before = code.iter().enumerate().take_while(|(_, token)| token.start <= offset);
    before.filter(|(_, token)| token.text == "@").any(|(at, _)| {
        let (name, arguments) = annotation(&code[at..]);
        name.last().is_some_and(|name| name.text == "SuppressWarnings")
            && arguments.iter().any(|argument| argument.text == literal)
            && declaration_end(&code[at..]).is_none_or(|end| offset < end)
    })
}

/// The dotted name and the parenthesized arguments of the annotation whose `@` is the first token.
fn annotation<'c, 't>(code: &'c [Token<'t>]) -> (&'c [Token<'t>], &'c [Token<'t>]) {
    let mut end = 2;
    while text_at(code, end) == "." {
        end += 2;
    }
    let (name, rest) = code[1..].split_at(end.min(code.len()) - 1);
    (name, if text_at(rest, 0) == "(" { &rest[..group_length(rest)] } else { &[] })
}

/// Where the declaration ends that starts with these annotations; `None` if it runs to the end of the file.
fn declaration_end(mut code: &[Token]) -> Option<usize> {
    while text_at(code, 0) == "@" && text_at(code, 1) != "interface" {
        let (name, arguments) = annotation(code);
        code = &code[1 + name.len() + arguments.len()..];
    }
    let after_name = 1 + if text_at(code, 1) == "(" { group_length(&code[1..]) } else { 0 };
    let is_enum_constant = text_at(code, after_name) == ",";
    let mut has_initializer = false;
    loop {
        let length = group_length(code);
        match code.first()?.text {
            ";" | ")" | "}" => return Some(code[0].start),
            "," if is_enum_constant => return Some(code[0].start),
            "{" if !has_initializer => return Some(code[length - 1].end()),
            "=" => has_initializer = true,
            _ => {}
        }
        code = &code[length..];
    }
}

/// The number of tokens from an opening bracket to its partner, and 1 for any other token.
fn group_length(code: &[Token]) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(matches!(token.text, "(" | "{")) - i32::from(matches!(token.text, ")" | "}"));
        depth <= 0
    };
    code.iter().position(closes).map_or(code.len(), |last| last + 1)
}

fn text_at<'t>(code: &[Token<'t>], index: usize) -> &'t str {
    code.get(index).map_or("", |token| token.text)
}

#[cfg(test)]
mod tests {
    /// `YES` marks where the rule `a-b` is suppressed, and `NO` where it is not.
    #[track_caller]
    fn check(text: &str) {
        let text = text.replace("@S", "@SuppressWarnings(\"clinit:a-b\")");
        for (marker, expected) in [("YES", true), ("NO", false)] {
            for (offset, _) in text.match_indices(marker) {
                assert_eq!(super::suppresses(&text, offset, "a-b"), expected, "at {offset} in {text}");
            }
        }
    }

    #[test]
    fn comments_cover_their_line_or_the_next() {
        check("NO;\nYES; // clinit:ignore a-b\nNO;");
        check("NO;\r\n  // clinit:ignore c, a-b -- on purpose\r\n  // more\r\n  YES;\r\nNO;");
        check("// clinit:ignore a-b\n\nNO;");
        check("NO; // clinit:ignore a-b-c\nNO; // clinit:ignore c -- not a-b\nNO; // clinit:ignore");
        check("s = \"// clinit:ignore a-b\" + NO; t = \"\"\"\n// clinit:ignore a-b\n\"\"\" + NO;");
    }

    #[test]
    fn annotations_cover_their_declaration() {
        check("@S class A implements B, C { int a = YES; class D { { '}'; YES; } } } class E { int b = NO; }");
        check("class A { int a = NO; @S static int[] b = {YES}, c = f(() -> { g(); }, YES); int d = NO; }");
        check("class A { @S @Other({1}) A() throws B, C { YES; } void f() { @S int a = YES; NO; } }");
        check("enum A { @S B(YES), C(NO), @S D { int a = YES; }, E(NO), @S F(YES) }  class G { int a = NO; }");
        check("class A { @java.lang.SuppressWarnings(value = {\"x\", \"clinit:a-b\"}) int a = YES; }");
        check("class A { @Other(\"clinit:a-b\") int a = NO; /* @S */ int b = NO; }");
    }

    #[test]
    fn half_typed_text_is_harmless() {
        let text = "// clinit:ignore a-b\n@a.b.SuppressWarnings(\"clinit:a-b\") /* é */ A(\"\\\"\") { '\\''; }";
        for (end, _) in text.char_indices() {
            assert_eq!(super::suppresses(&text[..end], end, "a-b"), end >= "// clinit:ignore a-b".len());
        }
    }
}
