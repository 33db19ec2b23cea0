//! A rough lexer for Java, Groovy and Kotlin: enough to tell names from strings and comments.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A name, with its dots.
    Word,
    /// A string, a text block or a character, with its quotes.
    Quoted,
    Comment,
    LineEnd,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The byte offset.
    pub start: usize,
}

impl<'a> Token<'a> {
    /// What stands between the quotes of a string.
    pub(crate) fn string(&self) -> Option<&'a str> {
        (self.kind == Kind::Quoted).then(|| self.text.trim_matches(['"', '\'']))
    }
}

pub(crate) fn of(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start_matches([' ', '\t']);
        let start = text.len() - rest.len();
        let (kind, length) = first_token(rest)?;
        end = start + length;
        Some(Token { kind, text: &rest[..length], start })
    })
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = Token<'_>> {
    of(text).filter(|token| token.kind == Kind::Word)
}

/// Its kind and length.
fn first_token(text: &str) -> Option<(Kind, usize)> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '.');
    let first = text.chars().next()?;
    Some(if text.starts_with("//") {
        (Kind::Comment, text.find(['\n', '\r']).unwrap_or(text.len()))
    } else if let Some(comment) = text.strip_prefix("/*") {
        (Kind::Comment, comment.find("*/").map_or(text.len(), |end| end + "/**/".len()))
    } else if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote)) {
        (Kind::Quoted, quoted_length(text, quote))
    } else if is_word(first) {
        (Kind::Word, text.find(|c| !is_word(c)).unwrap_or(text.len()))
    } else if matches!(first, '\n' | '\r') {
        (Kind::LineEnd, 1)
    } else {
        (Kind::Symbol, first.len_utf8())
    })
}

/// A string that is not closed ends with its line.
fn quoted_length(text: &str, quote: &str) -> usize {
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' | '\r' if quote.len() == 1 => return at,
            _ if text[at..].starts_with(quote) => return at + quote.len(),
            _ => {}
        }
    }
    text.len()
}
