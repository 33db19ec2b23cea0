//! A text, with positions counted as LSP does: lines that end in LF, CRLF or CR, and UTF-16 columns.

use model::Span;
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range, Uri};

#[derive(Clone)]
pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    /// `None` for a file that is not open.
    pub version: Option<i32>,
    text: Rope,
}

impl Document {
    pub fn new(uri: Uri, version: Option<i32>, text: &str) -> Document {
        Document { uri, version, text: Rope::from_str(text) }
    }

    pub fn text(&self) -> String {
        String::from(&self.text)
    }

    /// Replaces a range, or without one everything.
    pub fn edit(&mut self, range: Option<Range>, text: &str) -> Shift {
        let ends = range.map_or([0, self.text.len_chars()], |range| [range.start, range.end].map(|at| self.index(at)));
        let (start, end) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let old = Range::new(self.position_of(start), self.position_of(end));
        self.text.remove(start..end);
        self.text.insert(start, text);
        Shift { old, new_end: self.position_of(start + text.chars().count()) }
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.text.char_to_byte(self.index(position)) as u32
    }

    pub fn span(&self, range: Range) -> Span {
        Span::new(self.offset(range.start), self.offset(range.end))
    }

    pub fn position(&self, offset: u32) -> Position {
        self.position_of(self.text.byte_to_char((offset as usize).min(self.text.len_bytes())))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A line, counted from 0, without its indentation.
    pub fn line_range(&self, line: u32) -> Range {
        let [start, end] = [0, u32::MAX].map(|column| self.index(Position::new(line, column)));
        let indent = self.text.slice(start..end).chars().take_while(|letter| letter.is_whitespace()).count();
        Range::new(self.position_of(start + indent), self.position_of(end))
    }

    /// The index of a character. A position past the end of its line or of the text stands for that end.
    fn index(&self, position: Position) -> usize {
        let Some(line) = self.text.get_line(position.line as usize) else { return self.text.len_chars() };
        let ending = line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\n' | '\r')).count();
        let column = (position.character as usize).min(line.len_utf16_cu() - ending);
        self.text.line_to_char(position.line as usize) + line.utf16_cu_to_char(column)
    }

    fn position_of(&self, index: usize) -> Position {
        let line = self.text.char_to_line(index);
        let column = self.text.char_to_utf16_cu(index) - self.text.char_to_utf16_cu(self.text.line_to_char(line));
        Position::new(line as u32, column as u32)
    }
}

/// How an edit moves the text after it.
pub struct Shift {
    old: Range,
    new_end: Position,
}

impl Shift {
    /// Where a range is now; `None` if the edit changed its text.
    pub fn apply(&self, range: Range) -> Option<Range> {
        let moved = |at: Position| {
            let line = at.line - self.old.end.line + self.new_end.line;
            if at.line == self.old.end.line {
                Position::new(line, at.character - self.old.end.character + self.new_end.character)
            } else {
                Position::new(line, at.character)
            }
        };
        if range.end <= self.old.start {
            return Some(range);
        }
        (self.old.end <= range.start).then(|| Range::new(moved(range.start), moved(range.end)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: (u32, u32), end: (u32, u32)) -> Range {
        Range::new(Position::new(start.0, start.1), Position::new(end.0, end.1))
    }

    fn edited(text: &str, start: (u32, u32), end: (u32, u32)) -> (String, Shift) {
        let mut document = Document::new("file:///A.java".parse().unwrap(), None, text);
        let shift = document.edit(Some(range(start, end)), "X\nY");
        (document.text(), shift)
    }

    #[test]
    fn counts_utf16_units_and_only_the_line_breaks_of_lsp() {
        assert_eq!(edited("a\r\n😀\u{2028}bc\rd", (1, 3), (1, 4)).0, "a\r\n😀\u{2028}X\nYc\rd");
        assert_eq!(edited("a\rb", (1, 0), (1, 0)).0, "a\rX\nYb");
    }

    #[test]
    fn clamps_what_is_out_of_range() {
        assert_eq!(edited("ab\r\ncd", (0, 99), (0, 99)).0, "abX\nY\r\ncd");
        assert_eq!(edited("ab\ncd", (7, 0), (1, 1)).0, "ab\ncX\nY");
        assert_eq!(edited("😀", (0, 1), (0, 1)).0, "X\nY😀");
    }

    #[test]
    fn moves_later_ranges_and_drops_changed_ones() {
        let (_, shift) = edited("abcdef\ngh", (0, 1), (0, 3));
        assert_eq!(shift.apply(range((0, 0), (0, 1))), Some(range((0, 0), (0, 1))));
        assert_eq!(shift.apply(range((0, 2), (0, 4))), None);
        assert_eq!(shift.apply(range((0, 4), (1, 2))), Some(range((1, 2), (2, 2))));
    }
}
