//! Finds the end of code without parsing it, and the next member after an error.

use model::Span;

use super::{Layout, Parser};
use crate::MAX_DEPTH;
use crate::ast::Deferred;
use crate::token::Kind;

/// What skipped tokens tell about their code.
struct Survey {
    code: Deferred,
    previous: Kind,
    /// A stack of bits, one for each open parenthesis: whether it follows a keyword such as `if`.
    control_parentheses: u64,
    closed_control_parenthesis: bool,
    most_open_braces: u32,
}

/// Where skipped code ends, besides a `;` and a bracket that it did not open.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    Comma,
    Closer,
}

impl Parser<'_> {
    pub(super) fn defer_block(&mut self) -> Deferred {
        self.defer(Self::skip_braces)
    }

    pub(super) fn defer_initializer(&mut self) -> Deferred {
        self.defer(|parser, survey| parser.skip_expressions(survey, Until::Comma))
    }

    pub(super) fn defer_arguments(&mut self) -> Deferred {
        self.defer(|parser, survey| {
            parser.bump();
            parser.skip_expressions(survey, Until::Closer);
            parser.expect(Kind::RParen);
        })
    }

    fn defer(&mut self, skip: impl FnOnce(&mut Self, &mut Survey)) -> Deferred {
        let start = self.token.start;
        let mut survey = Survey {
            code: Deferred::default(),
            previous: Kind::End,
            control_parentheses: 0,
            closed_control_parenthesis: false,
            most_open_braces: 0,
        };
        skip(self, &mut survey);
        // Callers recurse from code into its classes and on into their code, so the limit has to span those steps.
        if survey.code.may_declare_classes && survey.most_open_braces > MAX_DEPTH {
            self.pass_depth_limit(start);
            return Deferred { span: Span::new(start, start), ..Deferred::default() };
        }
        Deferred { span: self.span_from(start), ..survey.code }
    }

    #[inline(always)]
    fn pass(&mut self, survey: &mut Survey) {
        use Kind::*;
        let token = self.bump();
        let previous = std::mem::replace(&mut survey.previous, token.kind);
        let code = &mut survey.code;
        match token.kind {
            LParen => {
                let is_control = matches!(previous, If | For | While | Switch | Catch | Try | Synchronized);
                survey.control_parentheses = survey.control_parentheses << 1 | u64::from(is_control);
            }
            RParen => {
                survey.closed_control_parenthesis = survey.control_parentheses & 1 == 1;
                survey.control_parentheses >>= 1;
            }
            // The body of an anonymous class or of a record.
            LBrace => code.may_declare_classes |= previous == RParen && !survey.closed_control_parenthesis,
            Class => code.may_declare_classes |= previous != Dot,
            Enum | Interface | Implements => code.may_declare_classes = true,
            Switch => code.has_switch = true,
            Assert => code.has_assert = true,
            _ => {}
        }
    }

    /// From a `{` past its `}`.
    fn skip_braces(&mut self, survey: &mut Survey) {
        let mut open = 0;
        let mut is_indented = self.indentation > 0;
        loop {
            if self.layout == Layout::Trusted
                && open > 0
                && let Some(indentation) = self.lexer.indentation(self.token.start)
            {
                is_indented |= indentation > self.indentation;
                if self.at(Kind::RBrace) && (is_indented || indentation < self.indentation) {
                    let expected = if indentation > self.indentation { open.max(2) } else { 1 };
                    self.errors += usize::from(open != expected);
                    open = expected;
                }
                if self.has_left_block(indentation, is_indented) {
                    return self.error();
                }
            }
            match self.token.kind {
                Kind::LBrace => {
                    open += 1;
                    survey.most_open_braces = survey.most_open_braces.max(open);
                }
                Kind::RBrace if open == 1 => return self.pass(survey),
                Kind::RBrace => open -= 1,
                Kind::End => return self.unbalanced(),
                _ => {}
            }
            self.pass(survey);
        }
    }

    /// Whether a class whose `}` is missing ends here. It is `is_indented` if its members so far were.
    pub(super) fn has_left_class(&self, is_indented: &mut bool) -> bool {
        if self.layout == Layout::Ignored {
            return false;
        }
        self.lexer.indentation(self.token.start).is_some_and(|indentation| {
            *is_indented |= indentation > self.indentation;
            (*is_indented || self.at(Kind::RBrace)) && self.has_left_block(indentation, true)
        })
    }

    /// Whether the line that starts here lies outside the current member, judging by its indentation.
    fn has_left_block(&self, indentation: u32, is_indented: bool) -> bool {
        match self.token.kind {
            Kind::RBrace => indentation < self.indentation,
            _ if indentation > self.indentation => false,
            // Where nothing is indented, only a keyword tells a member from a local variable.
            kind => (is_indented || kind.only_declares()) && self.at_member_line(),
        }
    }

    fn skip_expressions(&mut self, survey: &mut Survey, until: Until) {
        let mut open = 0u32;
        // A pattern, as in `instanceof Type name;`, looks like a field.
        let mut may_be_pattern = false;
        loop {
            match self.token.kind {
                Kind::Semicolon | Kind::RBrace | Kind::End => return,
                Kind::Comma if open == 0 && until == Until::Comma => return,
                Kind::RParen | Kind::RBracket if open == 0 => return,
                Kind::RParen | Kind::RBracket => open -= 1,
                Kind::LParen | Kind::LBracket => open += 1,
                Kind::Instanceof => may_be_pattern = true,
                Kind::LBrace => {
                    self.skip_braces(survey);
                    continue;
                }
                Kind::LESS if open == 0 => {
                    let mut scout = self.scout_from(self.token);
                    if scout.type_arguments() {
                        let end = scout.token.start;
                        while self.token.start < end {
                            self.pass(survey);
                        }
                        continue;
                    }
                }
                kind if kind.only_declares() || (!may_be_pattern && self.at_member_line()) => return,
                _ => {}
            }
            self.pass(survey);
        }
    }

    pub(super) fn unbalanced(&mut self) {
        self.braces_balance = false;
        self.error();
    }

    /// Skips what is left of a broken header, up to a brace, a `;` or the next member.
    pub(super) fn skip_rest_of_header(&mut self) {
        while !matches!(self.token.kind, Kind::LBrace | Kind::RBrace | Kind::Semicolon | Kind::End)
            && !self.token.kind.only_declares()
            && !self.at_member_line()
        {
            self.error();
            self.bump();
        }
    }

    /// Skips a member that cannot be read, with its body.
    pub(super) fn skip_broken_member(&mut self) {
        self.error();
        self.skip_rest_of_header();
        if self.at(Kind::LBrace) {
            self.defer_block();
        }
    }

    /// Skips to the next `;` or closing bracket of this level.
    pub(super) fn skip_level(&mut self) {
        let mut open = 0u32;
        loop {
            match self.token.kind {
                Kind::End => return,
                Kind::Semicolon | Kind::RParen | Kind::RBracket | Kind::RBrace if open == 0 => return,
                Kind::RParen | Kind::RBracket | Kind::RBrace => open -= 1,
                Kind::LParen | Kind::LBracket | Kind::LBrace => open += 1,
                _ => {}
            }
            self.bump();
        }
    }
}
