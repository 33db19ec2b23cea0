//! Java text as tokens, for the comments and the layout that the syntax tree leaves out.

pub struct Token<'t> {
    pub start: usize,
    pub text: &'t str,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_comment(&self) -> bool {
        self.text.starts_with("//") || self.text.starts_with("/*")
    }
}

/// Comments, literals, words and single other characters.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let length = match rest.chars().next()? {
            '/' if rest.starts_with("//") => rest.find(['\n', '\r']),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            '"' if rest.starts_with("\"\"\"") => literal_length(rest, "\"\"\""),
            '"' | '\'' => literal_length(rest, &rest[..1]),
            letter if is_word(letter) => rest.find(|letter| !is_word(letter)),
            letter => Some(letter.len_utf8()),
        };
        let (token, tail) = rest.split_at(length.unwrap_or(rest.len()));
        let start = text.len() - rest.len();
        rest = tail;
        Some(Token { start, text: token })
    })
}

/// An unclosed literal other than a text block ends with its line.
fn literal_length(text: &str, quote: &str) -> Option<usize> {
    let mut letters = text.char_indices().skip(quote.len());
    loop {
        match letters.next()? {
            (_, '\\') => _ = letters.next(),
            (index, '\n' | '\r') if quote.len() == 1 => return Some(index),
            (index, _) if text[index..].starts_with(quote) => return Some(index + quote.len()),
            _ => {}
        }
    }
}

pub fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}
