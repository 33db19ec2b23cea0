//! Code that is being typed. What the parser makes of it is a guess, and running a guess would give findings that
//! come and go with each key. So such a body counts as unknown code, as a whole.

use model::{Flags, Span};
use syntax::ast;

use super::BodyBinder;
use crate::symbols::Known;
use crate::tree::{ExprId, Stmt};
use crate::types::Type;

impl BodyBinder<'_> {
    /// What runs in place of a broken initializer block.
    pub(super) fn unknown_block(&mut self, text: &str, span: Span, is_static: bool) -> Stmt {
        let binder = self.binder;
        let mut statements = vec![Stmt::Error(span)];
        // Unknown code is taken to leave final fields alone, but this block may be the one that sets them.
        for field in binder.fields(self.class) {
            let symbol = binder.field(field);
            let is_blank_final = symbol.flags.contains(Flags::FINAL)
                && binder.field_syntax(field).is_some_and(|syntax| syntax.initializer.is_none());
            if is_blank_final
                && symbol.flags.contains(Flags::STATIC) == is_static
                && syntax::mentions(text, span, &[symbol.name])
            {
                let value = self.unknown(Vec::new(), binder.field_type(field).clone(), span);
                statements.push(self.initialize(field, value, span));
            }
        }
        Stmt::Block(statements)
    }

    /// A word on a line of its own, above `field = value;`, reads as the type of a new variable that hides the field.
    /// In a real declaration of two lines, the second is indented further.
    pub(super) fn check_declaration(&mut self, variable: &ast::Variable) {
        let binder = self.binder;
        let Some(source) = binder.source(self.class) else { return };
        let text = binder.text_of(source);
        let ty = variable.ty.span();
        let Some(gap) = text.get(ty.end as usize..variable.name.span.start as usize) else { return };
        let Some((_, indentation)) = gap.rsplit_once(['\n', '\r']).filter(|_| !gap.contains(',')) else { return };
        let before_type = text[..ty.start as usize].rsplit(['\n', '\r']).next().unwrap_or_default();
        let has_field = |class| binder.member_field(class, variable.name.name).is_some();
        self.findings.is_broken |= indentation.len() <= before_type.len() - before_type.trim_start().len()
            && binder.lexical_chain(self.class).any(has_field);
    }

    /// A lone `throw` takes the next statement for its operand, so that only the type shows the error.
    pub(super) fn check_thrown(&mut self, value: ExprId) {
        let binder = self.binder;
        self.findings.is_broken |= match *self.ty(value) {
            Type::Primitive(_) | Type::Array(_) => true,
            // Inference that falls short gives `Object`.
            Type::Class(class, _) if class != binder.known(Known::Object) => {
                binder.has_known_ancestors(class) && !binder.is_subclass(class, binder.known(Known::Throwable))
            }
            _ => false,
        };
    }
}
