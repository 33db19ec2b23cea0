//! The values of an annotation, which the first reading of a file skips.

use model::name;

use super::Parser;
use crate::ast::{Element, ElementValue};
use crate::token::Kind;

impl Parser<'_> {
    /// From the `@` past the arguments.
    pub(crate) fn annotation_elements(&mut self) -> Vec<Element> {
        self.expect(Kind::At);
        self.path();
        if self.at(Kind::LParen) { self.parenthesized_list(Self::element) } else { Vec::new() }
    }

    fn element(&mut self) -> Element {
        let mut name = name!("value");
        if self.at(Kind::Ident) && self.peek().kind == Kind::Assign {
            name = self.ident().name;
            self.bump();
        }
        Element { name, value: self.element_value() }
    }

    fn element_value(&mut self) -> ElementValue {
        match self.token.kind {
            Kind::At => ElementValue::Annotation(self.annotation()),
            Kind::LBrace => ElementValue::Array(self.nested(Self::element_values, |_| Vec::new())),
            _ => ElementValue::Expr(self.expression()),
        }
    }

    /// From a `{` past its `}`.
    fn element_values(&mut self) -> Vec<ElementValue> {
        self.bump();
        let mut values = Vec::new();
        while !matches!(self.token.kind, Kind::RBrace | Kind::Comma) {
            values.push(self.element_value());
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.eat(Kind::Comma);
        self.expect(Kind::RBrace);
        values
    }
}
