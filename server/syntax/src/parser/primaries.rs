//! Primary expressions, and the selections, calls and indexes that follow them.

use model::name;

use super::Parser;
use crate::ast::{Call, Expr, ExprKind, Ident, MethodReference, New, NewArray, Type, UnaryOp};
use crate::literal;
use crate::token::{Kind, Token};

impl Parser<'_> {
    pub(super) fn postfix(&mut self) -> Expr {
        let first = self.token;
        let kind = self.primary();
        let mut is_name = matches!(kind, ExprKind::Name(_));
        let mut target = self.finish(first.start, kind);
        loop {
            let kind = match self.token.kind {
                _ if is_name && self.name_is_type(first) => {
                    self.rewind(first);
                    self.type_expression()
                }
                Kind::Dot => match self.peek().kind {
                    Kind::Super | Kind::LESS if self.at_qualified_super_call() => return target,
                    _ => self.selection(target),
                },
                Kind::LBracket => ExprKind::Index { array: Box::new(target), index: Box::new(self.bracketed()) },
                Kind::ColonColon => self.method_reference(target),
                Kind::PlusPlus => self.suffix(UnaryOp::PostIncrement, target),
                Kind::MinusMinus => self.suffix(UnaryOp::PostDecrement, target),
                _ => return target,
            };
            is_name &= matches!(kind, ExprKind::Select { .. });
            target = self.finish_link(first.start, kind);
        }
    }

    fn primary(&mut self) -> ExprKind {
        match self.token.kind {
            Kind::Ident => self.name_or_call(None, Vec::new()),
            Kind::LParen => ExprKind::Parenthesized(Box::new(self.condition())),
            Kind::New => self.creation(None),
            Kind::Switch => self.switch_expression(),
            Kind::Primitive(_) | Kind::At => self.type_expression(),
            Kind::This | Kind::Super => self.receiver(None),
            kind if kind.is_literal() => {
                let token = self.bump();
                literal::decode(kind, self.lexer.text(token)).map_or_else(|| self.malformed(), ExprKind::Literal)
            }
            _ => {
                self.eat(Kind::Error);
                self.malformed()
            }
        }
    }

    fn malformed(&mut self) -> ExprKind {
        self.error();
        ExprKind::Error
    }

    /// Whether what follows shows that the dotted name read since `first` starts a type.
    fn name_is_type(&self, first: Token) -> bool {
        match self.token.kind {
            Kind::Dot => match self.peek().kind {
                Kind::Class | Kind::This => true,
                Kind::Super => !self.at_qualified_super_call(),
                _ => false,
            },
            Kind::LBracket | Kind::At => self.at_dimension(),
            Kind::LESS => self.after_type(first) == Some(Kind::ColonColon),
            _ => false,
        }
    }

    fn type_expression(&mut self) -> ExprKind {
        let ty = Box::new(self.ty());
        if self.at(Kind::ColonColon) {
            ExprKind::Type(ty)
        } else if !self.expect(Kind::Dot) {
            ExprKind::Error
        } else if self.eat(Kind::Class) {
            ExprKind::ClassLiteral(ty)
        } else {
            self.receiver(Some(ty))
        }
    }

    fn receiver(&mut self, qualifier: Option<Box<Type>>) -> ExprKind {
        if self.eat(Kind::This) {
            ExprKind::This(qualifier)
        } else if self.eat(Kind::Super) {
            ExprKind::Super(qualifier)
        } else {
            self.malformed()
        }
    }

    fn selection(&mut self, target: Expr) -> ExprKind {
        self.bump();
        if self.at(Kind::New) {
            return self.creation(Some(target));
        }
        let type_arguments = self.type_arguments();
        if self.at(Kind::Ident) { self.name_or_call(Some(target), type_arguments) } else { self.malformed() }
    }

    fn name_or_call(&mut self, target: Option<Expr>, type_arguments: Vec<Type>) -> ExprKind {
        let name = self.ident();
        if self.at(Kind::LParen) {
            return ExprKind::Call(Box::new(Call { target, type_arguments, name, arguments: self.arguments() }));
        }
        target.map_or(ExprKind::Name(name), |target| ExprKind::Select { target: Box::new(target), name })
    }

    fn bracketed(&mut self) -> Expr {
        self.bump();
        let inside = self.expression();
        self.expect(Kind::RBracket);
        inside
    }

    fn suffix(&mut self, op: UnaryOp, operand: Expr) -> ExprKind {
        self.bump();
        ExprKind::Unary { op, operand: Box::new(operand) }
    }

    fn method_reference(&mut self, target: Expr) -> ExprKind {
        self.bump();
        let type_arguments = self.type_arguments();
        let name = match self.token.kind {
            Kind::New => Ident { name: name!("<init>"), span: self.bump().span() },
            _ => self.ident(),
        };
        ExprKind::MethodReference(Box::new(MethodReference { target, type_arguments, name }))
    }

    fn creation(&mut self, outer: Option<Expr>) -> ExprKind {
        self.bump();
        let type_arguments = self.type_arguments();
        let ty = self.element_type();
        if matches!(self.token.kind, Kind::LBracket | Kind::At) {
            return self.array_creation(ty);
        }
        let Type::Named(segments, span) = &ty else { return self.malformed() };
        let is_diamond = segments.last().is_some_and(|last| last.arguments.is_empty() && last.name.span.end < span.end);
        let arguments = self.arguments();
        let body = self.at(Kind::LBrace).then(|| self.class_body(None));
        ExprKind::New(Box::new(New { outer, type_arguments, ty, is_diamond, arguments, body }))
    }

    fn array_creation(&mut self, mut ty: Type) -> ExprKind {
        let mut lengths = Vec::new();
        loop {
            self.annotations();
            if !self.at(Kind::LBracket) || self.at_dimension() {
                break;
            }
            lengths.push(self.bracketed());
            ty = self.array_of(ty);
        }
        let ty = self.dimensions(ty);
        let elements = match (lengths.is_empty(), self.token.kind) {
            (false, _) => None,
            (true, Kind::LBrace) => Some(self.elements()),
            (true, _) => return self.malformed(),
        };
        ExprKind::NewArray(Box::new(NewArray { ty, lengths, elements }))
    }
}
