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

/// The lexer's tokens, and the comments between them.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let code = syntax::tokens(text).map(|span| span.start as usize..span.end as usize);
    let mut previous_end = 0;
    code.chain(std::iter::once(text.len()..text.len())).flat_map(move |range| {
        let gap_start = std::mem::replace(&mut previous_end, range.end);
        let token = (!range.is_empty()).then(|| Token { start: range.start, text: &text[range.clone()] });
        comments(&text[..range.start], gap_start).chain(token)
    })
}

/// From `offset` on, the text must hold only blanks and comments.
fn comments(text: &str, mut offset: usize) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let start = offset + text[offset..].find('/')?;
        let rest = &text[start..];
        let length = match rest.strip_prefix("/*") {
            Some(content) => content.find("*/").map(|end| end + "/**/".len()),
            None => rest.find(['\n', '\r']),
        };
        offset = start + length.unwrap_or(rest.len());
        Some(Token { start, text: &text[start..offset] })
    })
}

pub fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}
