//! Classes and their members.

use model::{Flags, Span};

use super::Parser;
use crate::ast::{
    ClassBody, EnumConstant, FieldDecl, Ident, InitializerBlock, Member, MethodDecl, MethodKind, Modifiers, Parameter,
    Primitive, Type, TypeDecl, TypeKind, TypeParameter,
};
use crate::token::Kind;

/// What a member declares before its name.
struct Header {
    start: u32,
    modifiers: Modifiers,
    type_parameters: Vec<TypeParameter>,
    ty: Type,
}

impl Parser<'_> {
    /// Passes the keyword that starts a type's declaration, if one is here.
    pub(super) fn type_keyword(&mut self) -> Option<TypeKind> {
        let kind = match self.token.kind {
            Kind::Class => TypeKind::Class,
            Kind::Interface => TypeKind::Interface,
            Kind::Enum => TypeKind::Enum,
            Kind::Ident if self.at_record() => TypeKind::Record,
            Kind::At if self.peek().kind == Kind::Interface => {
                self.bump();
                TypeKind::Annotation
            }
            _ => return None,
        };
        self.bump();
        Some(kind)
    }

    /// What follows the keyword. A type without a name gives `None`.
    pub(super) fn type_declaration(
        &mut self,
        start: u32,
        modifiers: Modifiers,
        kind: TypeKind,
    ) -> Option<Box<TypeDecl>> {
        if !self.at(Kind::Ident) || self.at_member_line() {
            self.skip_broken_member();
            return None;
        }
        let errors = self.errors;
        let mut declaration = Box::new(TypeDecl::new(kind, modifiers, self.ident()));
        declaration.type_parameters = self.type_parameters();
        if kind == TypeKind::Record {
            declaration.components = self.parameters();
        }
        if kind == TypeKind::Class {
            declaration.superclass = self.types_after(Kind::Extends, Kind::Comma).into_iter().next();
        }
        let keyword = if kind == TypeKind::Interface { Kind::Extends } else { Kind::Implements };
        declaration.interfaces = self.types_after(keyword, Kind::Comma);
        if self.eat_word("permits") {
            declaration.permits = self.separated(Kind::Comma, Self::ty);
        }
        self.skip_rest_of_header();
        declaration.body = self.class_body((kind == TypeKind::Enum).then_some(&mut declaration.constants));
        declaration.span = self.span_from(start);
        declaration.has_errors = self.errors > errors;
        Some(declaration)
    }

    /// An enum's body comes with a place for its constants.
    pub(super) fn class_body(&mut self, constants: Option<&mut Vec<EnumConstant>>) -> ClassBody {
        let (start, errors) = (self.token.start, self.errors);
        let mut members = Vec::new();
        if self.expect(Kind::LBrace) {
            let inside = |parser: &mut Self| {
                if let Some(constants) = constants {
                    parser.enum_constants(constants);
                }
                parser.members(&mut members);
            };
            self.nested(inside, |_| ());
        }
        members.shrink_to_fit();
        ClassBody { members, span: self.span_from(start), has_errors: self.errors > errors }
    }

    /// Up to and past the closing brace.
    fn members(&mut self, members: &mut Vec<Member>) {
        let mut is_indented = false;
        loop {
            if self.at(Kind::End) || self.has_left_class(&mut is_indented) {
                return self.unbalanced();
            }
            if self.eat(Kind::RBrace) {
                return;
            }
            self.member(members);
        }
    }

    /// Parses something whose code lies to the right of the line that starts here.
    fn indented<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.indentation;
        self.indentation = self.lexer.indentation(self.token.start).unwrap_or(outer);
        let node = parse(self);
        self.indentation = outer;
        node
    }

    fn enum_constants(&mut self, constants: &mut Vec<EnumConstant>) {
        while matches!(self.token.kind, Kind::Ident | Kind::At) && !self.at_member_line() {
            let first = self.token.start;
            constants.extend(self.indented(Self::enum_constant));
            if self.token.start == first || matches!(self.token.kind, Kind::Semicolon | Kind::RBrace) {
                break;
            }
            self.expect(Kind::Comma);
        }
        self.eat(Kind::Comma);
        if !self.at(Kind::RBrace) {
            self.expect(Kind::Semicolon);
        }
        constants.shrink_to_fit();
    }

    fn enum_constant(&mut self) -> Option<EnumConstant> {
        let annotations = self.annotations();
        let name = self.ident();
        let arguments = self.at(Kind::LParen).then(|| self.defer_arguments());
        let body = self.at(Kind::LBrace).then(|| self.class_body(None));
        let span = self.span_from(name.span.start);
        (!name.name.is_empty()).then_some(EnumConstant { annotations, name, arguments, body, span })
    }

    /// Passes at least one token.
    pub(super) fn member(&mut self, members: &mut Vec<Member>) {
        if self.eat(Kind::Semicolon) {
            return;
        }
        let start = self.token.start;
        self.indented(|parser| parser.declaration(members));
        if self.token.start == start {
            self.error();
            self.bump();
        }
    }

    fn declaration(&mut self, members: &mut Vec<Member>) {
        let start = self.token.start;
        let mut modifiers = self.modifiers();
        if self.at(Kind::LBrace) {
            let (is_static, body) = (modifiers.flags.contains(Flags::STATIC), self.defer_block());
            return members.push(Member::Initializer(InitializerBlock {
                is_static,
                body,
                span: self.span_from(start),
            }));
        }
        if let Some(kind) = self.type_keyword() {
            return members.extend(self.type_declaration(start, modifiers, kind).map(Member::Type));
        }
        let type_parameters = self.type_parameters();
        modifiers.annotations.extend(self.annotations());
        let constructor = match (self.token.kind, self.peek().kind) {
            (Kind::Ident, Kind::LParen) => Some(MethodKind::Constructor),
            (Kind::Ident, Kind::LBrace) => Some(MethodKind::CompactConstructor),
            _ => None,
        };
        let nothing = Span::new(self.token.start, self.token.start);
        let ty = if constructor.is_some() { Type::Primitive(Primitive::Void, nothing) } else { self.ty() };
        if matches!(ty, Type::Error(_)) || !self.at(Kind::Ident) || (constructor.is_none() && self.at_member_line()) {
            return self.skip_broken_member();
        }
        let header = Header { start, modifiers, type_parameters, ty };
        let name = self.ident();
        match constructor.or(self.at(Kind::LParen).then_some(MethodKind::Method)) {
            Some(kind) => members.push(Member::Method(self.method(header, kind, name))),
            None => self.fields(header, name, members),
        }
    }

    fn method(&mut self, header: Header, kind: MethodKind, name: Ident) -> MethodDecl {
        let Header { start, modifiers, type_parameters, ty } = header;
        let parameters = if kind == MethodKind::CompactConstructor { Vec::new() } else { self.parameters() };
        let result = self.dimensions(ty);
        let throws = self.types_after(Kind::Throws, Kind::Comma);
        if self.eat(Kind::Default) {
            self.defer_initializer();
        }
        self.skip_rest_of_header();
        let body = self.at(Kind::LBrace).then(|| self.defer_block());
        if body.is_none() {
            self.expect(Kind::Semicolon);
        }
        let span = self.span_from(start);
        MethodDecl { kind, modifiers, type_parameters, result, name, parameters, throws, body, span }
    }

    fn fields(&mut self, header: Header, mut name: Ident, members: &mut Vec<Member>) {
        let first = members.len();
        while !name.name.is_empty() {
            let ty = self.dimensions(header.ty.clone());
            let initializer = self.eat(Kind::Assign).then(|| self.defer_initializer());
            let modifiers = header.modifiers.clone();
            members.push(Member::Field(FieldDecl { modifiers, ty, name, initializer, span: Span::default() }));
            if !self.eat_next_variable(Span::new(header.start, header.ty.span().end)) {
                break;
            }
            name = self.ident();
        }
        if !self.eat(Kind::Semicolon) {
            self.skip_broken_member();
        }
        for member in &mut members[first..] {
            if let Member::Field(field) = member {
                field.span = self.span_from(header.start);
            }
        }
    }

    fn parameters(&mut self) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        self.parenthesized_list(|parser| {
            if parser.at_member_line() { parser.error() } else { parameters.extend(parser.parameter(Self::ty)) }
        });
        parameters.shrink_to_fit();
        parameters
    }

    /// A receiver parameter gives `None`.
    pub(super) fn parameter(&mut self, ty: fn(&mut Self) -> Type) -> Option<Parameter> {
        self.variable_modifiers();
        let mut ty = ty(self);
        self.annotations();
        let is_varargs = self.eat(Kind::Ellipsis);
        if is_varargs {
            ty = self.array_of(ty);
        }
        if self.eat(Kind::This) {
            return None;
        }
        let name = self.ident();
        if self.eat(Kind::Dot) {
            while self.eat(Kind::Ident) && self.eat(Kind::Dot) {}
            self.expect(Kind::This);
            return None;
        }
        Some(Parameter { ty: self.dimensions(ty), name, is_varargs })
    }
}
