//! Traversal of unbound code. It never enters a class body.

use model::Span;
use syntax::ast::{self, CaseLabel, Expr, ExprKind, LambdaBody, Member, Resource, Stmt, StmtKind};

use crate::Limit;
use crate::file::{Declaration, Unit};

#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

/// The parsed code of a [`Unit`].
#[derive(Default)]
pub(crate) struct Code {
    pub statements: Vec<Stmt>,
    /// A field's initializer, or an enum constant's arguments.
    pub expressions: Vec<Expr>,
    pub has_errors: bool,
    pub span: Span,
}

impl Code {
    pub fn parse(text: &str, class: &Declaration, unit: Unit) -> Code {
        let block = |body: ast::Deferred| {
            let ast::Block { statements, has_errors, .. } = syntax::parse_block(text, body.span);
            Code { statements, has_errors, span: body.span, ..Code::default() }
        };
        let values = |expressions: Vec<Expr>, span| {
            let has_errors = expressions.iter().any(|value| value.kind == ExprKind::Error);
            Code { expressions, has_errors, span, ..Code::default() }
        };
        if let (Unit::Member(0), Some(logger)) = (unit, &class.logger) {
            return values(vec![logger.initializer.clone()], logger.initializer.span);
        }
        let code = match unit {
            Unit::EnumConstant(index) => class.syntax.constants[index]
                .arguments
                .map(|list| values(syntax::parse_arguments(text, list.span), list.span)),
            Unit::Member(index) => match &class.syntax.body.members[index] {
                Member::Field(field) => {
                    field.initializer.map(|value| values(vec![syntax::parse_initializer(text, value.span)], value.span))
                }
                Member::Method(method) => method.body.map(block),
                Member::Initializer(initializer) => Some(block(initializer.body)),
                Member::Type(_) => None,
            },
        };
        code.unwrap_or_default()
    }

    /// The limit that is the cause of the code's errors, and where it is passed.
    pub fn passed_limit(&self, text: &str) -> Option<(Limit, Span)> {
        if syntax::is_too_long(self.span) {
            return Some((Limit::CodeLength, self.span));
        }
        let offset = self.has_errors.then(|| syntax::too_deep(text, self.span))??;
        Some((Limit::Nesting, Span::new(offset, offset)))
    }

    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.statements.iter().map(Node::Stmt).chain(self.expressions.iter().map(Node::Expr))
    }

    pub fn any(&self, test: &impl Fn(Node) -> bool) -> bool {
        self.roots().any(|node| node.any(test))
    }
}

struct Visitor<'v, 'a>(&'v mut dyn FnMut(Node<'a>));

impl<'a> Node<'a> {
    /// Whether the test holds for this node or one below it.
    pub fn any(self, test: &impl Fn(Node) -> bool) -> bool {
        let mut found = test(self);
        self.children(&mut |child| found = found || child.any(test));
        found
    }

    /// Visits the nodes directly below this one, in source order.
    pub fn children(self, visit: &mut dyn FnMut(Node<'a>)) {
        match self {
            Node::Stmt(statement) => Visitor(visit).statement(statement),
            Node::Expr(expression) => Visitor(visit).expression(expression),
        }
    }
}

impl<'a> Visitor<'_, 'a> {
    fn exprs(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> &mut Self {
        for expression in expressions {
            (self.0)(Node::Expr(expression));
        }
        self
    }

    fn stmts(&mut self, statements: impl IntoIterator<Item = &'a Stmt>) -> &mut Self {
        for statement in statements {
            (self.0)(Node::Stmt(statement));
        }
        self
    }

    fn switch(&mut self, switch: &'a ast::Switch) -> &mut Self {
        self.exprs([&switch.selector]);
        for case in &switch.cases {
            let values = case.labels.iter().filter_map(|label| match label {
                CaseLabel::Value(value) => Some(value),
                _ => None,
            });
            self.exprs(values).exprs(&case.guard).stmts(&case.body);
        }
        self
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Empty | StmtKind::Type(_) | StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Error => self,
            StmtKind::Block(block) => self.stmts(&block.statements),
            StmtKind::Local(variables) => self.exprs(variables.iter().flat_map(|variable| &variable.initializer)),
            StmtKind::Expr(value) | StmtKind::Yield(value) | StmtKind::Throw(value) => self.exprs([value]),
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::If { branches, otherwise } => {
                for (condition, then) in branches {
                    self.exprs([condition]).stmts([then]);
                }
                self.stmts(otherwise.as_deref())
            }
            StmtKind::While { condition: head, body } | StmtKind::ForEach { iterable: head, body, .. } => {
                self.exprs([head]).stmts([&**body])
            }
            StmtKind::DoWhile { body, condition } => self.stmts([&**body]).exprs([condition]),
            StmtKind::For { init, condition, update, body } => {
                self.stmts(init).exprs(condition.as_deref()).exprs(update).stmts([&**body])
            }
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Labeled { body, .. } => self.stmts([&**body]),
            StmtKind::Assert { condition, message } => self.exprs([condition]).exprs(message.as_deref()),
            StmtKind::Synchronized { lock, body } => self.exprs([lock]).stmts(&body.statements),
            StmtKind::Try(statement) => {
                let resources = statement.resources.iter().filter_map(|resource| match resource {
                    Resource::Declared(variable) => variable.initializer.as_ref(),
                    Resource::Existing(value) => Some(value),
                });
                let handlers = statement.catches.iter().map(|catch| &catch.body).chain(&statement.finally);
                self.exprs(resources).stmts(&statement.body.statements);
                self.stmts(handlers.flat_map(|block| &block.statements))
            }
            StmtKind::ConstructorCall { outer, arguments, .. } => self.exprs(outer.as_deref()).exprs(arguments),
        };
    }

    fn expression(&mut self, expression: &'a Expr) {
        match &expression.kind {
            ExprKind::Literal(_)
            | ExprKind::Name(_)
            | ExprKind::This(_)
            | ExprKind::Super(_)
            | ExprKind::ClassLiteral(_)
            | ExprKind::Type(_)
            | ExprKind::Error => self,
            ExprKind::Select { target: operand, .. }
            | ExprKind::Parenthesized(operand)
            | ExprKind::Unary { operand, .. }
            | ExprKind::Cast { operand, .. }
            | ExprKind::InstanceOf { operand, .. }
            | ExprKind::Matches { operand, .. } => self.exprs([&**operand]),
            ExprKind::Index { array: left, index: right } | ExprKind::Assign { target: left, value: right, .. } => {
                self.exprs([&**left, right])
            }
            ExprKind::Call(call) => self.exprs(&call.target).exprs(&call.arguments),
            ExprKind::New(new) => self.exprs(&new.outer).exprs(&new.arguments),
            ExprKind::NewArray(new) => self.exprs(&new.lengths).exprs(new.elements.iter().flatten()),
            ExprKind::ArrayInitializer(elements) => self.exprs(elements),
            ExprKind::Binary { first, rest } => self.exprs([&**first]).exprs(rest.iter().map(|(_, operand)| operand)),
            ExprKind::Conditional { condition, then, otherwise } => self.exprs([&**condition, then, otherwise]),
            ExprKind::Lambda(lambda) => match &lambda.body {
                LambdaBody::Expr(value) => self.exprs([value]),
                LambdaBody::Block(block) => self.stmts(&block.statements),
            },
            ExprKind::MethodReference(reference) => self.exprs([&reference.target]),
            ExprKind::Switch(switch) => self.switch(switch),
        };
    }
}

pub(crate) fn without_parentheses(mut expression: &Expr) -> &Expr {
    while let ExprKind::Parenthesized(inner) = &expression.kind {
        expression = inner;
    }
    expression
}

pub(crate) fn is_true(expression: &Expr) -> bool {
    without_parentheses(expression).kind == ExprKind::Literal(ast::Literal::Boolean(true))
}

/// Whether javac could reduce a condition to `true` or `false`, for which its first part is enough.
pub(crate) fn may_fold(condition: &Expr) -> bool {
    let is_logical = |op: &ast::BinaryOp| matches!(op, ast::BinaryOp::And | ast::BinaryOp::Or);
    match &condition.kind {
        ExprKind::Parenthesized(operand) | ExprKind::Unary { operand, .. } => may_fold(operand),
        ExprKind::Binary { first, rest } if rest.iter().any(|(op, _)| is_logical(op)) => may_fold(first),
        ExprKind::Conditional { condition, .. } => may_fold(condition),
        _ => has_constant_form(condition),
    }
}

/// Whether an expression could be constant, depending on what its names mean and on what did not parse (JLS 15.29).
pub(crate) fn has_constant_form(expression: &Expr) -> bool {
    let rules_out = |node: Node| match node {
        Node::Expr(part) => match &part.kind {
            ExprKind::Literal(literal) => *literal == ast::Literal::Constant(model::Constant::Null),
            ExprKind::Name(_)
            | ExprKind::Select { .. }
            | ExprKind::Parenthesized(_)
            | ExprKind::Unary { .. }
            | ExprKind::Binary { .. }
            | ExprKind::Conditional { .. }
            | ExprKind::Cast { .. }
            | ExprKind::Error => false,
            _ => true,
        },
        Node::Stmt(_) => true,
    };
    !Node::Expr(expression).any(&rules_out)
}
