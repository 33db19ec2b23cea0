//! Looks for identifiers without parsing.

use memchr::memmem;
use model::{Name, Span};

use crate::lexer::Lexer;
use crate::token::Kind;

/// Whether the range might hold one of these identifiers. It may answer `true` wrongly.
pub fn mentions(text: &str, span: Span, names: &[Name]) -> bool {
    let Some(code) = text.get(span.start as usize..span.end as usize) else { return true };
    let bytes = code.as_bytes();
    // An escape or an ignorable character may disguise a name, which only the lexer sees through.
    if !code.is_ascii() || memmem::find(bytes, br"\u").is_some() {
        let lexer = Lexer::new(code, false);
        let tokens = std::iter::successors(Some(lexer.token_from(0)), |&token| Some(lexer.after(token)));
        let mut tokens = tokens.take_while(|token| token.kind != Kind::End);
        return tokens.any(|token| names.iter().any(|name| lexer.word(token) == name.as_str()));
    }
    let continues_word = |at: usize| bytes.get(at).copied().is_some_and(crate::unicode::is_ascii_identifier_part);
    names.iter().any(|name| {
        memmem::find_iter(bytes, name.as_bytes())
            .any(|at| !continues_word(at.wrapping_sub(1)) && !continues_word(at + name.len()))
    })
}
