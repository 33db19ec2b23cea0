//! Switches and patterns.

use super::Parser;
use crate::ast::{Case, CaseLabel, Expr, ExprKind, Pattern, StmtKind, Switch, Type};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn switch_expression(&mut self) -> ExprKind {
        self.bump();
        let outer = std::mem::replace(&mut self.in_switch_expression, true);
        let switch = self.switch(StmtKind::Yield);
        self.in_switch_expression = outer;
        ExprKind::Switch(switch)
    }

    /// What follows the keyword. `arrow_value` makes the statement for `-> value;`.
    pub(super) fn switch(&mut self, arrow_value: fn(Expr) -> StmtKind) -> Box<Switch> {
        let selector = self.condition();
        let mut cases = Vec::new();
        if self.expect(Kind::LBrace) {
            loop {
                let strays = self.statements_until(starts_case);
                self.errors += strays.len();
                if !starts_case(self.token.kind) {
                    break;
                }
                cases.push(self.case(arrow_value));
            }
            self.expect(Kind::RBrace);
        }
        Box::new(Switch { selector, cases })
    }

    fn case(&mut self, arrow_value: fn(Expr) -> StmtKind) -> Case {
        let keyword = self.bump();
        let labels = match keyword.kind {
            Kind::Default => vec![CaseLabel::Default],
            _ => self.separated(Kind::Comma, Self::case_label),
        };
        let guard = self.eat_word("when").then(|| self.label_expression());
        let is_arrow = self.eat(Kind::Arrow);
        let body = if !is_arrow {
            self.expect(Kind::Colon);
            self.statements_until(starts_case)
        } else if matches!(self.token.kind, Kind::LBrace | Kind::Throw) {
            vec![self.statement()]
        } else {
            vec![self.spanned_statement(|parser| parser.expression_statement(arrow_value))]
        };
        Case { labels, guard, is_arrow, body, span: self.span_from(keyword.start) }
    }

    fn case_label(&mut self) -> CaseLabel {
        if self.eat(Kind::Default) {
            CaseLabel::Default
        } else if self.at_variable() || self.after_type(self.token) == Some(Kind::LParen) {
            CaseLabel::Pattern(self.pattern())
        } else {
            CaseLabel::Value(self.label_expression())
        }
    }

    fn pattern(&mut self) -> Pattern {
        if self.at_word("_") {
            return Pattern::Any(self.bump().span());
        }
        self.variable_modifiers();
        let ty = self.variable_type();
        self.pattern_of(ty)
    }

    /// The part of a pattern that follows its type.
    pub(super) fn pattern_of(&mut self, ty: Type) -> Pattern {
        if !self.at(Kind::LParen) {
            return Pattern::Binding { ty, name: self.ident() };
        }
        let components = self.parenthesized_list(|parser| parser.nested(Self::pattern, Pattern::Any));
        Pattern::Record { span: self.span_from(ty.span().start), ty, components }
    }
}

fn starts_case(kind: Kind) -> bool {
    matches!(kind, Kind::Case | Kind::Default)
}
