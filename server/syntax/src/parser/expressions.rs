//! Operators, casts and lambdas.

use model::Span;

use super::Parser;
use super::lookahead::Parenthesis;
use crate::MAX_DEPTH;
use crate::ast::{BinaryOp, Expr, ExprKind, Lambda, LambdaBody, Parameter, Type, UnaryOp};
use crate::token::{Kind, Token};

/// That of `<`, and of `instanceof`.
const RELATIONAL: u8 = 7;

fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Or => 1,
        And => 2,
        BitOr => 3,
        BitXor => 4,
        BitAnd => 5,
        Eq | Ne => 6,
        Lt | Le | Gt | Ge => RELATIONAL,
        Shl | Shr | Ushr => 8,
        Add | Sub => 9,
        Mul | Div | Rem => 10,
    }
}

fn error_at(span: Span) -> Expr {
    Expr { kind: ExprKind::Error, span }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Expr {
        self.expression_where(false)
    }

    /// An expression that `->` may follow.
    pub(super) fn label_expression(&mut self) -> Expr {
        self.expression_where(true)
    }

    fn expression_where(&mut self, in_case_label: bool) -> Expr {
        let outer = std::mem::replace(&mut self.in_case_label, in_case_label);
        let expression = self.assignment();
        self.in_case_label = outer;
        expression
    }

    /// An expression or `{...}`.
    pub(crate) fn initializer(&mut self) -> Expr {
        if !self.at(Kind::LBrace) {
            return self.expression();
        }
        let start = self.token.start;
        let kind = self.nested(|parser| ExprKind::ArrayInitializer(parser.elements()), |_| ExprKind::Error);
        self.finish(start, kind)
    }

    /// From a `{` past its `}`.
    pub(super) fn elements(&mut self) -> Vec<Expr> {
        self.bump();
        let mut elements = Vec::new();
        while !matches!(self.token.kind, Kind::RBrace | Kind::Comma) {
            elements.push(self.initializer());
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        if elements.is_empty() {
            self.eat(Kind::Comma);
        }
        self.expect(Kind::RBrace);
        elements
    }

    pub(crate) fn arguments(&mut self) -> Vec<Expr> {
        self.parenthesized_list(Self::expression)
    }

    pub(super) fn finish(&self, start: u32, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    /// Finishes a node that a loop put on top of the previous one, which deepens the tree without any recursion.
    pub(super) fn finish_link(&mut self, start: u32, kind: ExprKind) -> Expr {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            self.pass_depth_limit(start);
            return error_at(self.span_from(start));
        }
        self.finish(start, kind)
    }

    fn operand(&mut self, parse: fn(&mut Self) -> Expr) -> Box<Expr> {
        Box::new(self.nested(parse, error_at))
    }

    /// The current token, or the operator that it forms with the `>` and `=` that touch it.
    fn operator(&self) -> Token {
        use BinaryOp::*;
        let mut joined = self.token;
        while let Kind::Operator(op @ (Gt | Shr | Ushr)) = joined.kind {
            let next = self.lexer.after(joined);
            joined.kind = match (op, next.kind) {
                _ if next.start != joined.end => break,
                (Gt, Kind::GREATER) => Kind::Operator(Shr),
                (Shr, Kind::GREATER) => Kind::Operator(Ushr),
                (Gt, Kind::Assign) => Kind::Operator(Ge),
                (_, Kind::Assign) => Kind::CompoundAssign(op),
                _ => break,
            };
            joined.end = next.end;
        }
        joined
    }

    fn pass_operator(&mut self, operator: Token) {
        self.token = operator;
        self.bump();
    }

    fn assignment(&mut self) -> Expr {
        let start = self.token.start;
        let left = self.binary(0);
        let operator = self.operator();
        let op = match operator.kind {
            Kind::Assign => None,
            Kind::CompoundAssign(op) => Some(op),
            Kind::Question => return self.conditional(start, left),
            _ => return left,
        };
        self.pass_operator(operator);
        let value = self.operand(Self::assignment);
        self.finish(start, ExprKind::Assign { op, target: Box::new(left), value })
    }

    fn conditional(&mut self, start: u32, condition: Expr) -> Expr {
        self.bump();
        let then = self.operand(Self::expression);
        self.expect(Kind::Colon);
        let otherwise = self.operand(Self::assignment);
        self.finish(start, ExprKind::Conditional { condition: Box::new(condition), then, otherwise })
    }

    /// Takes the operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Expr {
        let start = self.token.start;
        let mut first = self.nested(Self::unary, error_at);
        let mut rest = Vec::new();
        let mut type_tests = 0;
        loop {
            let operator = self.operator();
            match operator.kind {
                Kind::Operator(op) if precedence(op) > floor => {
                    self.pass_operator(operator);
                    rest.push((op, self.binary(precedence(op))));
                }
                // Only primitive patterns can test the result of a test, and a longer chain makes no sense.
                Kind::Instanceof if RELATIONAL > floor && type_tests < 2 => {
                    type_tests += 1;
                    let operand = Box::new(self.chain(start, first, std::mem::take(&mut rest)));
                    let test = self.type_test(operand);
                    first = self.finish(start, test);
                }
                _ => return self.chain(start, first, rest),
            }
        }
    }

    fn chain(&self, start: u32, first: Expr, rest: Vec<(BinaryOp, Expr)>) -> Expr {
        if rest.is_empty() { first } else { self.finish(start, ExprKind::Binary { first: Box::new(first), rest }) }
    }

    fn type_test(&mut self, operand: Box<Expr>) -> ExprKind {
        self.bump();
        self.variable_modifiers();
        let ty = self.ty();
        match self.token.kind {
            Kind::Ident | Kind::LParen => ExprKind::Matches { operand, pattern: Box::new(self.pattern_of(ty)) },
            _ => ExprKind::InstanceOf { operand, ty: Box::new(ty) },
        }
    }

    fn unary(&mut self) -> Expr {
        let start = self.token.start;
        let kind = match self.token.kind {
            Kind::PLUS => self.prefix(UnaryOp::Plus),
            Kind::MINUS => self.prefix(UnaryOp::Minus),
            Kind::Bang => self.prefix(UnaryOp::Not),
            Kind::Tilde => self.prefix(UnaryOp::Complement),
            Kind::PlusPlus => self.prefix(UnaryOp::PreIncrement),
            Kind::MinusMinus => self.prefix(UnaryOp::PreDecrement),
            Kind::Ident if !self.in_case_label && self.peek().kind == Kind::Arrow => self.lambda(),
            Kind::LParen => match self.classify_parenthesis() {
                Parenthesis::Lambda => self.lambda(),
                Parenthesis::Cast => self.cast(),
                Parenthesis::Grouping => return self.postfix(),
            },
            _ => return self.postfix(),
        };
        self.finish(start, kind)
    }

    fn prefix(&mut self, op: UnaryOp) -> ExprKind {
        self.bump();
        ExprKind::Unary { op, operand: self.operand(Self::unary) }
    }

    fn cast(&mut self) -> ExprKind {
        self.bump();
        let types = self.separated(Kind::AMPERSAND, Self::ty);
        self.expect(Kind::RParen);
        ExprKind::Cast { types, operand: self.operand(Self::unary) }
    }

    fn lambda(&mut self) -> ExprKind {
        let parameters = match self.token.kind {
            Kind::Ident => self.lambda_parameter().into_iter().collect(),
            _ => self.parenthesized_list(Self::lambda_parameter).into_iter().flatten().collect(),
        };
        if !self.expect(Kind::Arrow) {
            return ExprKind::Error;
        }
        let body = match self.token.kind {
            Kind::LBrace => LambdaBody::Block(self.block()),
            _ => LambdaBody::Expr(self.expression()),
        };
        ExprKind::Lambda(Box::new(Lambda { parameters, body }))
    }

    fn lambda_parameter(&mut self) -> Option<Parameter> {
        if !matches!(self.peek().kind, Kind::Comma | Kind::RParen | Kind::Arrow) {
            return self.parameter(Self::variable_type);
        }
        let name = self.ident();
        Some(Parameter { ty: Type::Inferred(name.span), name, is_varargs: false })
    }
}
