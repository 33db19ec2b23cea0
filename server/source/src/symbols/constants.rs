//! The values of constant fields (JLS 4.12.4).

use model::{Constant, Flags};
use syntax::ast;

use super::FieldId;
use crate::memo::{Visit, cached};
use crate::walk::has_constant_form;
use crate::{Binder, bind};

impl Binder {
    /// No field on a cycle is constant, nor any that depends on one, so the answer is the same from every start.
    pub(crate) fn constant(&self, field: FieldId) -> Option<&Constant> {
        let symbol = self.field(field);
        if !symbol.flags.contains(Flags::FINAL) {
            return None;
        }
        if let Some(binary) = self.binary_field(field) {
            return binary.constant.as_ref();
        }
        if let Some(known) = symbol.constant.get() {
            return known.as_ref();
        }
        let _visit = Visit::begin(symbol)?;
        cached(&symbol.constant, || {
            let value = constant_initializer(self.text_of(self.source(field.class)?), self.field_syntax(field)?)?;
            bind::constant_value(self, field, &value)
        })
        .as_ref()
    }

    /// Whether a field is not a constant, whatever the names that did not bind would mean.
    pub(crate) fn is_certainly_variable(&self, field: FieldId) -> bool {
        let mut fields = vec![field];
        let mut next = 0;
        while let Some(&field) = fields.get(next) {
            next += 1;
            if self.constant(field).is_some() {
                continue;
            }
            let written = self.source(field.class).zip(self.field_syntax(field));
            let written = written.filter(|_| self.field(field).flags.contains(Flags::FINAL));
            let Some(value) = written.and_then(|(source, it)| constant_initializer(self.text_of(source), it)) else {
                return true;
            };
            let read: Vec<_> =
                bind::fields_read(self, field, &value).into_iter().filter(|it| !fields.contains(it)).collect();
            fields.extend(read);
        }
        false
    }
}

/// The initializer of a field, if the field's type and the initializer's form allow a constant.
pub(crate) fn constant_initializer(text: &str, field: &ast::FieldDecl) -> Option<ast::Expr> {
    let has_constant_type = match &field.ty {
        ast::Type::Primitive(..) => true,
        ast::Type::Named(segments, _) => segments.last().is_some_and(|last| last.name.name == "String"),
        _ => false,
    };
    let value = syntax::parse_initializer(text, field.initializer.filter(|_| has_constant_type)?.span);
    has_constant_form(&value).then_some(value)
}
