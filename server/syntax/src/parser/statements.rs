//! Blocks and statements.

use model::Flags;

use super::Parser;
use crate::ast::{Block, Catch, Expr, Resource, Stmt, StmtKind, Try, Type, Variable};
use crate::token::Kind;

impl Parser<'_> {
    pub(crate) fn block(&mut self) -> Block {
        let (start, errors) = (self.token.start, self.errors);
        let mut statements = Vec::new();
        if self.expect(Kind::LBrace) {
            statements = self.statements_until(|_| false);
            self.expect(Kind::RBrace);
        }
        Block { statements, span: self.span_from(start), has_errors: self.errors > errors }
    }

    /// A closing brace ends them too.
    pub(super) fn statements_until(&mut self, is_end: impl Fn(Kind) -> bool) -> Vec<Stmt> {
        let mut statements = Vec::new();
        while !matches!(self.token.kind, Kind::RBrace | Kind::End) && !is_end(self.token.kind) {
            let start = self.token.start;
            let statement = self.statement();
            if self.token.start > start {
                statements.push(statement);
                continue;
            }
            self.error();
            let span = self.bump().span();
            match statements.last_mut() {
                Some(Stmt { kind: StmtKind::Error, span: previous }) => previous.end = span.end,
                _ => statements.push(Stmt { kind: StmtKind::Error, span }),
            }
        }
        statements
    }

    pub(super) fn statement(&mut self) -> Stmt {
        self.spanned_statement(|parser| parser.nested(Self::statement_kind, |_| StmtKind::Error))
    }

    pub(super) fn spanned_statement(&mut self, parse: impl FnOnce(&mut Self) -> StmtKind) -> Stmt {
        let start = self.token.start;
        Stmt { kind: parse(self), span: self.span_from(start) }
    }

    fn statement_kind(&mut self) -> StmtKind {
        let after_keyword: fn(&mut Self) -> StmtKind = match self.token.kind {
            Kind::LBrace => return StmtKind::Block(self.block()),
            Kind::Semicolon => |_| StmtKind::Empty,
            Kind::If => Self::if_chain,
            Kind::While => |parser| StmtKind::While { condition: parser.condition(), body: parser.body() },
            Kind::Do => Self::do_while,
            Kind::For => Self::for_loop,
            Kind::Try => Self::try_statement,
            Kind::Switch => |parser| StmtKind::Switch(parser.switch(StmtKind::Expr)),
            Kind::Synchronized => |parser| StmtKind::Synchronized { lock: parser.condition(), body: parser.block() },
            Kind::Break => |parser| parser.optional_operand(Self::ident, StmtKind::Break),
            Kind::Continue => |parser| parser.optional_operand(Self::ident, StmtKind::Continue),
            Kind::Return => |parser| parser.optional_operand(Self::expression, StmtKind::Return),
            Kind::Throw => |parser| parser.expression_statement(StmtKind::Throw),
            Kind::Assert => Self::assertion,
            Kind::Ident if self.at_yield() => |parser| parser.expression_statement(StmtKind::Yield),
            _ => return self.statement_without_keyword(),
        };
        self.bump();
        after_keyword(self)
    }

    fn statement_without_keyword(&mut self) -> StmtKind {
        let kind = match (self.token.kind, self.peek().kind) {
            (Kind::Ident, Kind::Colon) => {
                let label = self.ident();
                self.bump();
                return StmtKind::Labeled { label, body: self.body() };
            }
            (Kind::This | Kind::Super, Kind::LParen) | (Kind::LESS, _) => self.constructor_call(None),
            (Kind::Class | Kind::Interface | Kind::Enum, _) => return self.local_declaration(),
            (first, _) if first.modifier().is_some() || self.at_variable() => return self.local_declaration(),
            _ => {
                let expression = self.expression();
                if self.eat(Kind::Dot) {
                    self.constructor_call(Some(Box::new(expression)))
                } else {
                    StmtKind::Expr(expression)
                }
            }
        };
        self.terminated(kind)
    }

    fn terminated(&mut self, kind: StmtKind) -> StmtKind {
        self.expect(Kind::Semicolon);
        kind
    }

    pub(super) fn expression_statement(&mut self, make: fn(Expr) -> StmtKind) -> StmtKind {
        let kind = make(self.expression());
        self.terminated(kind)
    }

    fn optional_operand<T>(&mut self, operand: fn(&mut Self) -> T, make: fn(Option<T>) -> StmtKind) -> StmtKind {
        let kind = make((!self.at(Kind::Semicolon)).then(|| operand(self)));
        self.terminated(kind)
    }

    /// Elsewhere `yield` is a name, as it is in all code before Java 14.
    fn at_yield(&self) -> bool {
        if !self.in_switch_expression || !self.at_word("yield") {
            return false;
        }
        let next = self.peek();
        match next.kind {
            Kind::Assign | Kind::CompoundAssign(_) | Kind::GREATER | Kind::Dot | Kind::LBracket | Kind::Colon => false,
            Kind::PlusPlus | Kind::MinusMinus => self.lexer.after(next).kind != Kind::Semicolon,
            _ => true,
        }
    }

    /// An expression in the parentheses that belong to a statement.
    pub(super) fn condition(&mut self) -> Expr {
        self.expect(Kind::LParen);
        let condition = self.expression();
        self.expect(Kind::RParen);
        condition
    }

    fn body(&mut self) -> Box<Stmt> {
        Box::new(self.statement())
    }

    fn if_chain(&mut self) -> StmtKind {
        let mut branches = Vec::with_capacity(1);
        loop {
            branches.push((self.condition(), self.statement()));
            if !self.eat(Kind::Else) {
                return StmtKind::If { branches, otherwise: None };
            }
            if !self.eat(Kind::If) {
                return StmtKind::If { branches, otherwise: Some(self.body()) };
            }
        }
    }

    fn do_while(&mut self) -> StmtKind {
        let body = self.body();
        self.expect(Kind::While);
        let condition = self.condition();
        self.terminated(StmtKind::DoWhile { body, condition })
    }

    fn for_loop(&mut self) -> StmtKind {
        self.expect(Kind::LParen);
        let init = if self.at_variable() {
            let start = self.token.start;
            let is_final = self.variable_modifiers();
            let mut variables = self.variables(is_final);
            if self.eat(Kind::Colon) {
                let (variable, iterable) = (Box::new(variables.swap_remove(0)), self.expression());
                self.expect(Kind::RParen);
                return StmtKind::ForEach { variable, iterable, body: self.body() };
            }
            vec![Stmt { kind: StmtKind::Local(variables), span: self.span_from(start) }]
        } else {
            let expressions = self.expressions_before(Kind::Semicolon).into_iter();
            expressions.map(|expression| Stmt { span: expression.span, kind: StmtKind::Expr(expression) }).collect()
        };
        self.expect(Kind::Semicolon);
        let condition = (!self.at(Kind::Semicolon)).then(|| Box::new(self.expression()));
        self.expect(Kind::Semicolon);
        let update = self.expressions_before(Kind::RParen);
        self.expect(Kind::RParen);
        StmtKind::For { init, condition, update, body: self.body() }
    }

    fn expressions_before(&mut self, end: Kind) -> Vec<Expr> {
        if self.at(end) { Vec::new() } else { self.separated(Kind::Comma, Self::expression) }
    }

    fn try_statement(&mut self) -> StmtKind {
        let mut resources = Vec::new();
        if self.eat(Kind::LParen) {
            resources.push(self.resource());
            while self.eat(Kind::Semicolon) && !self.at(Kind::RParen) {
                resources.push(self.resource());
            }
            self.expect(Kind::RParen);
        }
        let body = self.block();
        let catches: Vec<_> = std::iter::from_fn(|| self.eat(Kind::Catch).then(|| self.catch())).collect();
        let finally = self.eat(Kind::Finally).then(|| self.block());
        if resources.is_empty() && catches.is_empty() && finally.is_none() {
            self.error();
        }
        StmtKind::Try(Box::new(Try { resources, body, catches, finally }))
    }

    fn resource(&mut self) -> Resource {
        if !self.at_variable() {
            return Resource::Existing(self.expression());
        }
        let is_final = self.variable_modifiers();
        let ty = self.variable_type();
        Resource::Declared(self.variable(is_final, ty))
    }

    fn catch(&mut self) -> Catch {
        self.expect(Kind::LParen);
        self.variable_modifiers();
        let (types, name) = (self.separated(Kind::BAR, Self::ty), self.ident());
        self.expect(Kind::RParen);
        Catch { types, name, body: self.block() }
    }

    fn assertion(&mut self) -> StmtKind {
        let condition = self.expression();
        let message = self.eat(Kind::Colon).then(|| Box::new(self.expression()));
        self.terminated(StmtKind::Assert { condition, message })
    }

    fn constructor_call(&mut self, outer: Option<Box<Expr>>) -> StmtKind {
        let type_arguments = self.type_arguments();
        let is_super = self.eat(Kind::Super);
        if !is_super && !self.expect(Kind::This) {
            return StmtKind::Error;
        }
        StmtKind::ConstructorCall { is_super, outer, type_arguments, arguments: self.arguments() }
    }

    fn local_declaration(&mut self) -> StmtKind {
        let start = self.token.start;
        let modifiers = self.modifiers();
        if let Some(kind) = self.type_keyword() {
            return self.type_declaration(start, modifiers, kind).map_or(StmtKind::Error, StmtKind::Type);
        }
        let variables = self.variables(modifiers.flags.contains(Flags::FINAL));
        self.terminated(StmtKind::Local(variables))
    }

    /// A type and one variable or more.
    fn variables(&mut self, is_final: bool) -> Vec<Variable> {
        let ty = self.variable_type();
        let mut variables = vec![self.variable(is_final, ty.clone())];
        while self.eat_next_variable(ty.span()) {
            variables.push(self.variable(is_final, ty.clone()));
        }
        variables
    }

    fn variable(&mut self, is_final: bool, ty: Type) -> Variable {
        let name = self.ident();
        let ty = self.dimensions(ty);
        Variable { is_final, ty, name, initializer: self.eat(Kind::Assign).then(|| self.initializer()) }
    }
}
