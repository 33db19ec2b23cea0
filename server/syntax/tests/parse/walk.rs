//! Parses all the code of a file, that of its local and anonymous classes too.

use clinit_syntax::ast::*;
use clinit_syntax::{parse_arguments, parse_block, parse_file, parse_initializer};
use model::Span;

/// Where the file has errors, and where a flag of deferred code misses a class.
pub fn faults(text: &str) -> Vec<Span> {
    let unit = parse_file(text);
    let mut walk = Walk { text, faults: Vec::from_iter(unit.has_errors.then(Span::default)), classes: 0 };
    for declaration in &unit.types {
        walk.declaration(declaration);
    }
    walk.faults
}

struct Walk<'t> {
    text: &'t str,
    faults: Vec<Span>,
    classes: usize,
}

impl Walk<'_> {
    fn declaration(&mut self, declaration: &TypeDecl) {
        for constant in &declaration.constants {
            self.deferred(constant.arguments, |walk, span| walk.expressions(&parse_arguments(walk.text, span)));
            if let Some(body) = &constant.body {
                self.class(body);
            }
        }
        self.class(&declaration.body);
    }

    fn class(&mut self, body: &ClassBody) {
        self.classes += 1;
        let block = |walk: &mut Self, span| walk.block(&parse_block(walk.text, span));
        for member in &body.members {
            match member {
                Member::Field(field) => {
                    self.deferred(field.initializer, |walk, span| walk.expression(&parse_initializer(walk.text, span)));
                }
                Member::Method(method) => self.deferred(method.body, block),
                Member::Initializer(initializer) => self.deferred(Some(initializer.body), block),
                Member::Type(declaration) => self.declaration(declaration),
            }
        }
    }

    fn deferred(&mut self, code: Option<Deferred>, visit: impl FnOnce(&mut Self, Span)) {
        let Some(code) = code else { return };
        let classes = self.classes;
        visit(self, code.span);
        if self.classes > classes && !code.may_declare_classes {
            self.faults.push(code.span);
        }
    }

    fn block(&mut self, block: &Block) {
        self.faults.extend(block.has_errors.then_some(block.span));
        self.statements(&block.statements);
    }

    fn statements<'a>(&mut self, statements: impl IntoIterator<Item = &'a Stmt>) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn expressions<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    fn switch(&mut self, switch: &Switch) {
        self.expression(&switch.selector);
        for case in &switch.cases {
            self.expressions(&case.guard);
            self.statements(&case.body);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        use StmtKind::*;
        assert!(self.text.get(statement.span.start as usize..statement.span.end as usize).is_some());
        match &statement.kind {
            Empty | Break(_) | Continue(_) | Error => {}
            Block(block) => self.block(block),
            Local(variables) => self.expressions(variables.iter().flat_map(|variable| &variable.initializer)),
            Type(declaration) => self.declaration(declaration),
            Expr(value) | Yield(value) | Throw(value) => self.expression(value),
            Return(value) => self.expressions(value),
            If { branches, otherwise } => {
                self.expressions(branches.iter().map(|(condition, _)| condition));
                self.statements(branches.iter().map(|(_, then)| then).chain(otherwise.as_deref()));
            }
            While { condition: value, body }
            | DoWhile { body, condition: value }
            | ForEach { iterable: value, body, .. } => {
                self.expression(value);
                self.statement(body);
            }
            For { init, condition, update, body } => {
                self.expressions(update.iter().chain(condition.as_deref()));
                self.statements(init.iter().chain([&**body]));
            }
            Switch(switch) => self.switch(switch),
            Labeled { body, .. } => self.statement(body),
            Assert { condition, message } => self.expressions(message.as_deref().into_iter().chain([condition])),
            Synchronized { lock, body } => {
                self.expression(lock);
                self.block(body);
            }
            Try(statement) => {
                self.expressions(statement.resources.iter().filter_map(|resource| match resource {
                    Resource::Declared(variable) => variable.initializer.as_ref(),
                    Resource::Existing(value) => Some(value),
                }));
                let catches = statement.catches.iter().map(|catch| &catch.body);
                for block in catches.chain([&statement.body]).chain(&statement.finally) {
                    self.block(block);
                }
            }
            ConstructorCall { outer, arguments, .. } => self.expressions(arguments.iter().chain(outer.as_deref())),
        }
    }

    fn expression(&mut self, expression: &Expr) {
        use ExprKind::*;
        assert!(self.text.get(expression.span.start as usize..expression.span.end as usize).is_some());
        match &expression.kind {
            Literal(_) | Name(_) | This(_) | Super(_) | ClassLiteral(_) | Type(_) => {}
            Error => self.faults.push(expression.span),
            Select { target: operand, .. }
            | Parenthesized(operand)
            | Unary { operand, .. }
            | Cast { operand, .. }
            | InstanceOf { operand, .. }
            | Matches { operand, .. } => self.expression(operand),
            Index { array: left, index: right } | Assign { target: left, value: right, .. } => {
                self.expressions([&**left, right])
            }
            Conditional { condition, then, otherwise } => self.expressions([&**condition, then, otherwise]),
            Binary { first, rest } => self.expressions(rest.iter().map(|(_, operand)| operand).chain([&**first])),
            Call(call) => self.expressions(call.target.iter().chain(&call.arguments)),
            New(new) => {
                self.expressions(new.outer.iter().chain(&new.arguments));
                if let Some(body) = &new.body {
                    self.class(body);
                }
            }
            NewArray(new) => self.expressions(new.lengths.iter().chain(new.elements.iter().flatten())),
            ArrayInitializer(elements) => self.expressions(elements),
            Lambda(lambda) => match &lambda.body {
                LambdaBody::Expr(value) => self.expression(value),
                LambdaBody::Block(block) => self.block(block),
            },
            MethodReference(reference) => self.expression(&reference.target),
            Switch(switch) => self.switch(switch),
        }
    }
}
