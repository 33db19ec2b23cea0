//! Looks ahead, without building anything, where the next token does not decide what follows.

use std::cell::Cell;

use super::Parser;
use crate::lexer::Lexer;
use crate::token::{Kind, Token};

/// The tokens that any decision may read. Further ones come from a budget in proportion to the text, which keeps
/// `a < a < a < ...` from taking quadratic time.
const FREE_LOOKAHEAD: u64 = 32;

/// What an opening parenthesis starts in an expression.
pub(super) enum Parenthesis {
    Lambda,
    Cast,
    Grouping,
}

pub(super) struct Scout<'l> {
    lexer: &'l Lexer<'l>,
    pub(super) token: Token,
    steps: u64,
    budget: &'l Cell<u64>,
}

impl Scout<'_> {
    fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    fn peek(&self) -> Kind {
        self.lexer.after(self.token).kind
    }

    fn bump(&mut self) {
        self.steps += 1;
        match self.budget.get().checked_sub((self.steps > FREE_LOOKAHEAD).into()) {
            Some(budget) => {
                self.budget.set(budget);
                self.token = self.lexer.after(self.token);
            }
            None => self.token.kind = Kind::End,
        }
    }

    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        self.at(kind).then(|| self.bump()).is_some()
    }

    fn annotations(&mut self) {
        while self.eat(Kind::At) {
            while self.eat(Kind::Ident) && self.eat(Kind::Dot) {}
            let mut open = u32::from(self.eat(Kind::LParen));
            while open > 0 && !self.at(Kind::End) {
                open = open + u32::from(self.at(Kind::LParen)) - u32::from(self.at(Kind::RParen));
                self.bump();
            }
        }
    }

    /// Passes from a `<` to its `>`, if all between can be part of a type.
    pub(super) fn type_arguments(&mut self) -> bool {
        let mut open = 0;
        loop {
            self.annotations();
            match self.token.kind {
                Kind::LESS => open += 1,
                Kind::GREATER => open -= 1,
                Kind::LBracket if self.peek() == Kind::RBracket => self.bump(),
                Kind::Ident | Kind::Primitive(_) | Kind::Dot | Kind::Comma => {}
                Kind::Question | Kind::Extends | Kind::Super => {}
                _ => return false,
            }
            self.bump();
            if open == 0 {
                return true;
            }
        }
    }

    /// Passes a type, if one stands here.
    fn ty(&mut self) -> bool {
        self.annotations();
        if let Kind::Primitive(_) = self.token.kind {
            self.bump();
        } else {
            loop {
                if !self.eat(Kind::Ident) || (self.at(Kind::LESS) && !self.type_arguments()) {
                    return false;
                }
                if !self.eat(Kind::Dot) {
                    break;
                }
                self.annotations();
            }
        }
        loop {
            self.annotations();
            if !self.eat(Kind::LBracket) {
                return true;
            }
            if !self.eat(Kind::RBracket) {
                return false;
            }
        }
    }
}

impl Parser<'_> {
    pub(super) fn scout_from(&self, token: Token) -> Scout<'_> {
        Scout { lexer: &self.lexer, token, steps: 0, budget: &self.lookahead_budget }
    }

    /// What follows the type that starts at a token, if one does.
    pub(super) fn after_type(&self, token: Token) -> Option<Kind> {
        let mut scout = self.scout_from(token);
        scout.ty().then_some(scout.token.kind)
    }

    pub(super) fn at_variable(&self) -> bool {
        matches!(self.token.kind, Kind::Final | Kind::At) || self.after_type(self.token) == Some(Kind::Ident)
    }

    pub(super) fn at_dimension(&self) -> bool {
        let mut scout = self.scout_from(self.token);
        scout.annotations();
        scout.at(Kind::LBracket) && scout.peek() == Kind::RBracket
    }

    pub(super) fn at_record(&self) -> bool {
        let mut scout = self.scout_from(self.token);
        self.at_word("record")
            && scout.eat(Kind::Ident)
            && scout.eat(Kind::Ident)
            && matches!(scout.token.kind, Kind::LParen | Kind::LESS)
    }

    /// Whether a member starts here, on a line of its own. Neither an expression nor a parameter looks like one.
    pub(super) fn at_member_line(&self) -> bool {
        if self.lexer.indentation(self.token.start).is_none() {
            return false;
        }
        let mut scout = self.scout_from(self.token);
        scout.annotations();
        while scout.eat(Kind::Final) || scout.eat(Kind::Synchronized) || scout.eat(Kind::Default) {}
        if scout.token.kind.only_declares() || (scout.at(Kind::Class) && scout.peek() == Kind::Ident) {
            return true;
        }
        scout.ty()
            && scout.eat(Kind::Ident)
            && matches!(scout.token.kind, Kind::Assign | Kind::Semicolon | Kind::LParen)
    }

    /// Whether the dot here starts the rest of `outer.super(...)`.
    pub(super) fn at_qualified_super_call(&self) -> bool {
        let mut scout = self.scout_from(self.token);
        scout.eat(Kind::Dot)
            && (!scout.at(Kind::LESS) || scout.type_arguments())
            && scout.eat(Kind::Super)
            && scout.at(Kind::LParen)
    }

    pub(super) fn classify_parenthesis(&self) -> Parenthesis {
        let first = self.peek();
        if matches!(first.kind, Kind::RParen | Kind::Final) {
            return Parenthesis::Lambda;
        }
        let mut scout = self.scout_from(first);
        scout.annotations();
        let is_primitive = matches!(scout.token.kind, Kind::Primitive(_));
        if !scout.ty() {
            return Parenthesis::Grouping;
        }
        if matches!(scout.token.kind, Kind::Ident | Kind::Comma | Kind::Ellipsis) {
            return Parenthesis::Lambda;
        }
        while scout.eat(Kind::AMPERSAND) {
            if !scout.ty() {
                return Parenthesis::Grouping;
            }
        }
        if !scout.eat(Kind::RParen) {
            return Parenthesis::Grouping;
        }
        match scout.token.kind {
            Kind::Arrow if !self.in_case_label => Parenthesis::Lambda,
            Kind::Ident | Kind::Primitive(_) | Kind::LParen | Kind::Bang | Kind::Tilde => Parenthesis::Cast,
            Kind::This | Kind::Super | Kind::New | Kind::Switch => Parenthesis::Cast,
            next if is_primitive || next.is_literal() => Parenthesis::Cast,
            _ => Parenthesis::Grouping,
        }
    }
}
