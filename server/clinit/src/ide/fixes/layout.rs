//! Lines, indentation, comments and braces: what edits must respect and the syntax tree leaves out.

use model::Span;

use crate::ide::slice;
use crate::tokens::{Token, tokens};

const BREAKS: [char; 2] = ['\n', '\r'];
const BLANKS: [char; 2] = [' ', '\t'];

/// The terminator of the first line.
fn line_ending(text: &str) -> &'static str {
    match text.find(BREAKS).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// Gives new code at `offset` the line ends of the file. In a file with several kinds, a line that is only moved or
/// indented keeps its own, and a new one gets that of the line at `offset`.
pub fn with_line_endings(text: &str, offset: u32, code: &str) -> String {
    let mut old_lines = Vec::new();
    let mut rest = text;
    while let Some(end) = rest.find(BREAKS) {
        let ending = line_ending(&rest[end..]);
        old_lines.push((rest[..end].trim(), ending));
        rest = &rest[end + ending.len()..];
    }
    let mut next = text[..offset as usize].replace("\r\n", "\n").matches(BREAKS).count();
    let usual = old_lines.get(next).or(old_lines.last()).map_or("\n", |&(_, ending)| ending);

    let mut result = String::new();
    for line in code.replace("\r\n", "\n").split_inclusive(BREAKS) {
        let Some(line) = line.strip_suffix(BREAKS) else { return result + line };
        // Lines such as `}` repeat, so the search goes on from the last one found.
        let mut candidates = (next..old_lines.len()).chain(0..next.min(old_lines.len()));
        let same = candidates.find(|&index| old_lines[index].0 == line.trim() && !line.trim().is_empty());
        result += line;
        result += same.map_or(usual, |index| old_lines[index].1);
        next = same.map_or(next, |index| index + 1);
    }
    result
}

pub fn line_start(text: &str, offset: u32) -> u32 {
    text[..offset as usize].rfind(BREAKS).map_or(0, |at| at as u32 + 1)
}

/// Before the line's terminator.
pub fn line_end(text: &str, offset: u32) -> u32 {
    text[offset as usize..].find(BREAKS).map_or(text.len() as u32, |at| offset + at as u32)
}

pub fn indent(text: &str, offset: u32) -> &str {
    let line = slice(text, Span::new(line_start(text, offset), offset));
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

pub fn starts_line(text: &str, offset: u32) -> bool {
    line_start(text, offset) + indent(text, offset).len() as u32 == offset
}

/// One level of indentation, as between the line of a brace and that of something inside it.
pub fn indent_unit(text: &str, outer: u32, inner: u32) -> &str {
    indent(text, inner).strip_prefix(indent(text, outer)).filter(|unit| !unit.is_empty()).unwrap_or("    ")
}

/// Indents all lines but the first, which goes where the caller puts it. A text block keeps its value.
pub fn indented(code: &str, unit: &str) -> String {
    let code = code.replace("\r\n", "\n");
    let indent = |(index, line): (usize, &str)| {
        if index == 0 || line.is_empty() { line.to_owned() } else { format!("{unit}{line}") }
    };
    code.split(BREAKS).enumerate().map(indent).collect::<Vec<_>>().join("\n")
}

/// A declaration or statement with the comments directly above it and the one at the end of its last line.
pub fn with_comments(text: &str, span: Span) -> Span {
    let comments: Vec<_> = tokens(text).filter(Token::is_comment).map(span_of).collect();
    let mut whole = span;
    for comment in comments.iter().rev().skip_while(|comment| comment.end > span.start) {
        let gap = slice(text, Span::new(comment.end, whole.start)).replace("\r\n", "\n");
        if !gap.trim().is_empty() || gap.matches(BREAKS).count() > 1 || !starts_line(text, comment.start) {
            break;
        }
        whole.start = comment.start;
    }
    for comment in comments.iter().skip_while(|comment| comment.start < span.end) {
        if !slice(text, Span::new(whole.end, comment.start)).trim_matches(BLANKS).is_empty() {
            break;
        }
        whole.end = comment.end;
    }
    whole
}

/// The tokens of a range that starts and ends between tokens, comments included.
pub fn tokens_in(text: &str, span: Span) -> impl Iterator<Item = Token<'_>> {
    tokens(slice(text, span)).map(move |token| Token { start: span.start as usize + token.start, ..token })
}

/// Whether the code has `name = ...`.
pub fn assigns(text: &str, span: Span, name: &str) -> bool {
    let code: Vec<_> = tokens_in(text, span).filter(|token| !token.is_comment()).collect();
    code.windows(2).any(|pair| pair[0].text == name && pair[1].text == "=")
}

/// Where the name or the brackets of a variable end, given the range from its name to its value.
pub fn end_before_value(text: &str, span: Span) -> Option<u32> {
    let code = tokens_in(text, span).filter(|token| !token.is_comment());
    code.take_while(|token| token.text != "=").last().map(|token| token.end() as u32)
}

/// What to delete so that `span` goes, and no empty line or double gap is left of it.
pub fn removal(text: &str, span: Span) -> Span {
    let after = &text[span.end as usize..];
    let end = span.end + (after.len() - after.trim_start_matches(BLANKS).len()) as u32;
    if !starts_line(text, span.start) || line_end(text, span.end) != end {
        return Span::new(span.start, end);
    }
    let next_line = (end + line_ending(&text[end as usize..]).len() as u32).min(text.len() as u32);
    let (start, end) = (line_start(text, span.start), next_line);
    let before = &text[..start as usize];
    let Some(above) = before.strip_suffix("\r\n").or(before.strip_suffix(BREAKS)) else { return Span::new(start, end) };
    let blank_above = starts_line(text, above.len() as u32).then(|| line_start(text, above.len() as u32));
    let below = slice(text, Span::new(end, line_end(text, end))).trim();
    match blank_above {
        Some(blank) if below.is_empty() || below == "}" => Span::new(blank, end),
        _ => Span::new(start, end),
    }
}

/// The pairs of braces around a span, innermost first.
pub fn braces_around(text: &str, span: Span) -> Vec<Span> {
    let (mut open, mut around) = (Vec::new(), Vec::new());
    for token in tokens(text) {
        match token.text {
            "{" => open.push(token.start as u32),
            "}" => around.extend(open.pop().map(|start| Span::new(start, token.end() as u32))),
            _ => {}
        }
    }
    around.retain(|braces| braces.contains(span));
    around
}

/// Whether a comment or a text block goes on over the start of this offset's line.
pub fn continues_from_above(text: &str, offset: u32) -> bool {
    let start = line_start(text, offset);
    tokens(text).map(span_of).any(|token| token.start < start && start < token.end)
}

/// A name that the file does not use yet.
pub fn fresh_name(text: &str, wanted: &str) -> String {
    let is_taken = |name: &str| tokens(text).any(|token| token.text == name);
    let numbered = (2..).map(|number| format!("{wanted}{number}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

pub fn span_of(token: Token) -> Span {
    Span::new(token.start as u32, token.end() as u32)
}
