//! Types, type parameters, modifiers and annotations.

use model::name;

use super::Parser;
use crate::ast::{Annotation, BoundKind, Modifiers, Segment, Type, TypeParameter};
use crate::token::{Kind, Token};

/// The JVM's limit on the dimensions of an array type (JVMS 4.3.2).
const MAX_DIMENSIONS: usize = 255;

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Type {
        let element = self.element_type();
        self.dimensions(element)
    }

    /// A type where `var` may stand.
    pub(super) fn variable_type(&mut self) -> Type {
        match self.ty() {
            Type::Named(segments, span) if segments.len() == 1 && segments[0].name.name == name!("var") => {
                Type::Inferred(span)
            }
            ty => ty,
        }
    }

    pub(super) fn element_type(&mut self) -> Type {
        self.annotations();
        let start = self.token.start;
        match self.token.kind {
            Kind::Primitive(primitive) => Type::Primitive(primitive, self.bump().span()),
            Kind::Ident => {
                let mut segments = vec![self.segment()];
                while self.at(Kind::Dot) && matches!(self.peek().kind, Kind::Ident | Kind::At) {
                    self.bump();
                    self.annotations();
                    segments.push(self.segment());
                }
                Type::Named(segments.into(), self.span_from(start))
            }
            _ => self.missing_type(),
        }
    }

    fn missing_type(&mut self) -> Type {
        self.error();
        Type::Error(self.span_from(self.previous_end))
    }

    fn segment(&mut self) -> Segment {
        Segment { name: self.ident(), arguments: self.type_arguments().into() }
    }

    /// Adds each `[]` that follows.
    pub(super) fn dimensions(&mut self, mut ty: Type) -> Type {
        while self.at_dimension() {
            self.annotations();
            self.bump();
            self.bump();
            ty = self.array_of(ty);
        }
        ty
    }

    pub(super) fn array_of(&mut self, element: Type) -> Type {
        let span = self.span_from(element.span().start);
        let levels = std::iter::successors(Some(&element), |ty| match ty {
            Type::Array(element, _) => Some(&**element),
            _ => None,
        });
        if levels.count() > MAX_DIMENSIONS {
            self.error();
            return Type::Error(span);
        }
        Type::Array(Box::new(element), span)
    }

    /// Empty unless a `<` follows.
    pub(super) fn type_arguments(&mut self) -> Vec<Type> {
        if !self.eat(Kind::LESS) || self.eat(Kind::GREATER) {
            return Vec::new();
        }
        let arguments = self.separated(Kind::Comma, |parser| parser.nested(Self::type_argument, Type::Error));
        self.expect(Kind::GREATER);
        arguments
    }

    fn type_argument(&mut self) -> Type {
        self.annotations();
        let start = self.token.start;
        if !self.eat(Kind::Question) {
            return self.ty();
        }
        let kind = match self.token.kind {
            Kind::Extends => BoundKind::Extends,
            Kind::Super => BoundKind::Super,
            _ => return Type::Wildcard(None, self.span_from(start)),
        };
        self.bump();
        Type::Wildcard(Some((kind, Box::new(self.ty()))), self.span_from(start))
    }

    /// Empty unless a `<` follows.
    pub(super) fn type_parameters(&mut self) -> Vec<TypeParameter> {
        if !self.eat(Kind::LESS) {
            return Vec::new();
        }
        let parameters = self.separated(Kind::Comma, |parser| {
            parser.annotations();
            TypeParameter { name: parser.ident(), bounds: parser.types_after(Kind::Extends, Kind::AMPERSAND) }
        });
        self.expect(Kind::GREATER);
        parameters
    }

    /// Empty unless the keyword follows.
    pub(super) fn types_after(&mut self, keyword: Kind, separator: Kind) -> Vec<Type> {
        if !self.eat(keyword) {
            return Vec::new();
        }
        self.separated(separator, |parser| if parser.at_member_line() { parser.missing_type() } else { parser.ty() })
    }

    pub(super) fn annotations(&mut self) -> Vec<Annotation> {
        let mut annotations = Vec::new();
        while self.at_annotation() {
            annotations.push(self.annotation());
        }
        annotations
    }

    fn at_annotation(&self) -> bool {
        self.at(Kind::At) && self.peek().kind != Kind::Interface
    }

    pub(super) fn annotation(&mut self) -> Annotation {
        let start = self.bump().start;
        let name = self.path();
        if self.at(Kind::LParen) {
            self.defer_arguments();
        }
        Annotation { name, span: self.span_from(start) }
    }

    /// Passes the modifiers of a parameter or pattern, and tells whether `final` is among them.
    pub(super) fn variable_modifiers(&mut self) -> bool {
        self.annotations();
        let is_final = self.eat(Kind::Final);
        self.annotations();
        is_final
    }

    pub(super) fn modifiers(&mut self) -> Modifiers {
        let mut modifiers = Modifiers::default();
        loop {
            if let Some(flag) = self.token.kind.modifier() {
                self.errors += usize::from(modifiers.flags.contains(flag));
                modifiers.flags |= flag;
            } else if self.at_annotation() {
                modifiers.annotations.push(self.annotation());
                continue;
            } else if self.at(Kind::Default) {
                modifiers.is_default = true;
            } else if self.is_sealed_modifier(self.token) {
                modifiers.is_sealed = true;
            } else if self.at_non_sealed() {
                self.bump();
                self.bump();
            } else {
                return modifiers;
            }
            self.bump();
        }
    }

    fn is_sealed_modifier(&self, token: Token) -> bool {
        self.lexer.is_word(token, "sealed") && {
            let next = self.lexer.after(token).kind;
            matches!(next, Kind::Class | Kind::Interface | Kind::At) || next.modifier().is_some()
        }
    }

    fn at_non_sealed(&self) -> bool {
        self.at_word("non") && self.peek().kind == Kind::MINUS && self.is_sealed_modifier(self.lexer.after(self.peek()))
    }
}
