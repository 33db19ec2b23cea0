//! Java text to syntax trees. Any text gives a tree; spans are UTF-8 byte offsets into the whole text.

pub mod ast;

use ast::{Block, CompilationUnit, Expr, ExprKind};
use model::{Name, Span};

/// Parses the declarations of a file and skips its code.
pub fn parse_file(_text: &str) -> CompilationUnit {
    CompilationUnit { has_errors: true, ..CompilationUnit::default() }
}

/// Parses the body of a method, constructor or initializer block.
pub fn parse_block(_text: &str, span: Span) -> Block {
    Block { statements: Vec::new(), span, has_errors: true }
}

/// Parses a field's initializer. One with an error anywhere inside is an [`ExprKind::Error`] as a whole.
pub fn parse_initializer(_text: &str, span: Span) -> Expr {
    Expr { kind: ExprKind::Error, span }
}

/// Parses an enum constant's arguments. A list with an error anywhere inside is one [`ExprKind::Error`].
pub fn parse_arguments(_text: &str, span: Span) -> Vec<Expr> {
    vec![Expr { kind: ExprKind::Error, span }]
}

/// Whether the range might hold one of these identifiers. It may answer `true` wrongly.
pub fn mentions(_text: &str, _span: Span, _names: &[Name]) -> bool {
    true
}
