//! A finding's places, in the terms that a debugger knows: a file and lines.

use analysis::Place;
use model::{Origin, Span};

use crate::engine::Snapshot;
use crate::tokens::tokens;

/// Lines from 1, both inclusive; 0 stands for any line.
pub struct Lines {
    pub from: u32,
    pub to: u32,
    /// `p/File.java`, or a path that ends in `p/C.class`.
    pub file: String,
}

impl Lines {
    /// `None` for a place that is not code.
    pub fn of(snapshot: &Snapshot, place: Place) -> Option<Lines> {
        let Place::Code { origin, span } = place else { return None };
        let path = std::path::Path::new(origin.path().as_str());
        if let Origin::ClassFile(path) = origin {
            let file = snapshot.display_path(&path).replace('\\', "/");
            return Some(Lines { from: span.start, to: span.end, file });
        }
        let source = snapshot.source(path)?;
        let location = snapshot.locate(Place::Code { origin, span: statement_around(source.text(), span) });
        let file = format!("{}/{}", source.package(), path.file_name()?.display());
        Some(Lines { from: location.line, to: location.end_line, file: file.trim_start_matches('/').to_owned() })
    }
}

/// javac gives an instruction some line of its statement, which need not be its own.
fn statement_around(text: &str, span: Span) -> Span {
    let (mut start, mut previous, mut braces) = (0, "", Vec::new());
    let mut at_boundary = true;
    for token in tokens(text).filter(|token| !token.is_comment()) {
        let (word, token) = (token.text, Span::new(token.start as u32, token.end() as u32));
        if at_boundary && token.start <= span.start {
            start = token.start;
        }
        at_boundary = match word {
            "{" => {
                let is_block = !matches!(previous, "=" | "]") && braces.last() != Some(&false);
                braces.push(is_block);
                is_block
            }
            "}" => braces.pop().unwrap_or(true),
            _ => word == ";",
        };
        if at_boundary && token.end >= span.end {
            return Span::new(start, token.end);
        }
        previous = word;
    }
    span
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_ends_at_blocks_but_not_at_array_initializers() {
        for (text, statement) in [
            ("class A { void f() {} /* ; */ int[] a = {{1}, {HERE}}; int b; }", "int[] a = {{1}, {HERE}};"),
            ("{ f(); if (\";\" == HERE) { g(); } }", "if (\";\" == HERE) {"),
        ] {
            let start = text.find("HERE").unwrap() as u32;
            let found = statement_around(text, Span::new(start, start + 4));
            assert_eq!(&text[found.start as usize..found.end as usize], statement);
        }
    }
}
