//! Statements (JLS 14).

use model::ir::{BinaryOp, Comparison};
use model::{Name, Span, name};
use syntax::ast::{self, Resource, StmtKind};

use super::{BodyBinder, flow};
use crate::Limit;
use crate::scope::Local;
use crate::symbols::Known;
use crate::tree::{Catch, ExprId, ExprKind, Loop, Stmt};
use crate::types::Type;

impl<'a> BodyBinder<'a> {
    pub(super) fn block(&mut self, statements: &'a [ast::Stmt]) -> Stmt {
        Stmt::Block(self.scoped(|it| it.statements(statements)))
    }

    pub(super) fn statements(&mut self, statements: &'a [ast::Stmt]) -> Vec<Stmt> {
        let mut bound = Vec::with_capacity(statements.len());
        for statement in statements {
            match &statement.kind {
                StmtKind::Local(variables) => bound.extend(variables.iter().map(|variable| self.local(variable))),
                _ => bound.push(self.statement(statement, Vec::new())),
            }
        }
        bound
    }

    fn nested(&mut self, statement: &'a ast::Stmt) -> Stmt {
        self.block(std::slice::from_ref(statement))
    }

    /// `labels` are those directly before the statement.
    fn statement(&mut self, statement: &'a ast::Stmt, mut labels: Vec<Name>) -> Stmt {
        let span = statement.span;
        let looping = |labels, condition, tests_first, body, update| {
            Stmt::Loop(Box::new(Loop { labels, condition, tests_first, body, update, span }))
        };
        match &statement.kind {
            StmtKind::Empty => Stmt::Block(Vec::new()),
            StmtKind::Block(block) => self.block(&block.statements),
            StmtKind::Local(_) => self.nested(statement),
            StmtKind::Type(class) => {
                self.local_class(class);
                Stmt::Block(Vec::new())
            }
            StmtKind::Expr(value) => Stmt::Expr(self.effect(value)),
            StmtKind::If { branches, otherwise } => self.if_statement(branches, otherwise.as_deref()),
            StmtKind::While { condition, body } => {
                let condition = self.condition(condition);
                let bound = self.assuming(condition, true, |it| it.nested(body));
                self.leave_loop(Some(condition), body);
                looping(labels, Some(condition), true, bound, Vec::new())
            }
            StmtKind::DoWhile { body, condition } => {
                let bound = self.nested(body);
                let condition = self.condition(condition);
                self.leave_loop(Some(condition), body);
                looping(labels, Some(condition), false, bound, Vec::new())
            }
            StmtKind::For { init, condition, update, body } => {
                let (statements, condition) = self.scoped(|it| {
                    let mut statements = it.statements(init);
                    let condition = condition.as_deref().map(|condition| it.condition(condition));
                    if let Some(condition) = condition {
                        it.assume(condition, true);
                    }
                    let update = update.iter().map(|step| it.effect(step)).collect();
                    statements.push(looping(labels, condition, true, it.nested(body), update));
                    (statements, condition)
                });
                self.leave_loop(condition, body);
                Stmt::Block(statements)
            }
            StmtKind::ForEach { variable, iterable, body } => {
                let Iteration { mut setup, condition, next, element, update } = self.iteration(iterable);
                let body = self.scoped(|it| {
                    let ty =
                        if let ast::Type::Inferred(_) = variable.ty { element } else { it.resolve_type(&variable.ty) };
                    vec![Stmt::Declare(it.declare(variable.name, ty, None), Some(next)), it.nested(body)]
                });
                setup.push(looping(labels, Some(condition), true, Stmt::Block(body), update));
                Stmt::Block(setup)
            }
            StmtKind::Switch(switch) => Stmt::Switch(Box::new(self.switch(switch, span))),
            StmtKind::Labeled { label, body } => {
                labels.push(label.name);
                Stmt::Labeled(label.name, Box::new(self.statement(body, labels)))
            }
            StmtKind::Break(label) => Stmt::Break(label.map(|label| label.name), span),
            StmtKind::Continue(label) => Stmt::Continue(label.map(|label| label.name), span),
            StmtKind::Yield(_) if self.frame.yielded.is_empty() => Stmt::Error(span),
            StmtKind::Yield(value) => {
                let value = self.expression(value);
                if let Some(values) = self.frame.yielded.last_mut() {
                    values.push(value);
                }
                Stmt::Yield(value)
            }
            StmtKind::Return(value) => self.return_statement(value.as_ref(), span),
            StmtKind::Throw(value) => {
                let value = self.standalone(value);
                self.check_thrown(value);
                Stmt::Throw(value, span)
            }
            StmtKind::Assert { condition, message } => {
                let condition = self.condition(condition);
                let message = message.as_deref().map(|it| self.assuming(condition, false, |this| this.standalone(it)));
                let is_trivial = self.folded_truth(condition) == Some(true);
                let turn = self.turn(span);
                self.findings.assertions.extend((!is_trivial).then_some((turn, span)));
                if is_trivial { Stmt::Block(Vec::new()) } else { Stmt::Assert { condition, message, span } }
            }
            StmtKind::Synchronized { lock, body } => {
                let text = self.binder.source(self.class).map_or("", |source| self.binder.text_of(source));
                let is_closed = text.as_bytes().get(lock.span.end as usize) == Some(&b')');
                let span = Span::new(span.start, lock.span.end + u32::from(is_closed));
                Stmt::Synchronized { lock: self.standalone(lock), body: Box::new(self.block(&body.statements)), span }
            }
            StmtKind::Try(statement) => self.try_statement(statement),
            StmtKind::ConstructorCall { is_super, outer, type_arguments, arguments } => {
                self.constructor_call(*is_super, outer.as_deref(), type_arguments, arguments, span)
            }
            StmtKind::Error => Stmt::Error(span),
        }
    }

    fn local(&mut self, variable: &'a ast::Variable) -> Stmt {
        let (local, value) = self.variable_declaration(variable);
        Stmt::Declare(local, value)
    }

    fn variable_declaration(&mut self, variable: &'a ast::Variable) -> (Local, Option<ExprId>) {
        self.check_declaration(variable);
        let initializer = variable.initializer.as_ref();
        let (ty, value) = if let ast::Type::Inferred(_) = variable.ty {
            let value = initializer.map(|value| self.standalone(value));
            (value.map_or(Type::Unknown, |value| self.ty(value).clone()), value)
        } else {
            // The variable is in scope in its own initializer.
            let ty = self.resolve_type(&variable.ty);
            let local = self.declare(variable.name, ty.clone(), None);
            let value = initializer.map(|value| self.assigned(value, &ty));
            if !variable.is_final || value.is_none_or(|value| self.constant(value).is_none()) {
                return (local, value);
            }
            (ty, value)
        };
        let constant = value.filter(|_| variable.is_final).and_then(|value| self.constant_as(value, &ty));
        (self.declare(variable.name, ty, constant), value)
    }

    pub(super) fn return_statement(&mut self, value: Option<&'a ast::Expr>, span: Span) -> Stmt {
        let value = value.map(|value| {
            if self.frame.returned.is_none() {
                // A lone `return` takes the next statement for its value.
                self.findings.is_broken |= self.result == Type::VOID;
                return self.assigned(value, &self.result.clone());
            }
            let value = self.expression(value);
            if let Some(values) = &mut self.frame.returned {
                values.push(value);
            }
            value
        });
        Stmt::Return(value, span)
    }

    fn if_statement(&mut self, branches: &'a [(ast::Expr, ast::Stmt)], otherwise: Option<&'a ast::Stmt>) -> Stmt {
        let (bound, bound_otherwise) = self.scoped(|it| {
            let mut is_decided = false;
            let bound = branches.iter().map(|(condition, then)| {
                let (condition, then) = it.pruned_if(is_decided, |it| {
                    let condition = it.condition(condition);
                    (condition, it.assuming(condition, true, |it| it.nested(then)))
                });
                it.assume(condition, false);
                is_decided |= it.outcome(condition) == Some(true);
                (condition, then)
            });
            let bound: Vec<_> = bound.collect();
            (bound, otherwise.map(|otherwise| Box::new(it.pruned_if(is_decided, |it| it.nested(otherwise)))))
        });
        // The first `if` alone is a statement of the block, so only its variables can stay in scope (JLS 6.3.2.2).
        if let (Some(((_, then), rest)), false) = (branches.split_first(), self.frame.bindings.is_empty()) {
            let else_completes =
                otherwise.is_none_or(flow::can_complete) || rest.iter().any(|(_, it)| flow::can_complete(it));
            if flow::can_complete(then) != else_completes {
                self.assume(bound[0].0, !else_completes);
            }
        }
        Stmt::If { branches: bound, otherwise: bound_otherwise }
    }

    fn leave_loop(&mut self, condition: Option<ExprId>, body: &ast::Stmt) {
        if let Some(condition) = condition.filter(|_| !self.frame.bindings.is_empty() && !flow::breaks(body, None)) {
            self.assume(condition, false);
        }
    }

    /// Desugars the head of an enhanced `for` (JLS 14.14.2).
    fn iteration(&mut self, iterable: &'a ast::Expr) -> Iteration {
        let (binder, span) = (self.binder, iterable.span);
        let source = self.standalone(iterable);
        let ty = binder.upper_bound(self.ty(source));
        if let Some(element) = ty.element().cloned() {
            let (array, index) = (Local::temporary(ty, span), Local::temporary(Type::INT, span));
            let (whole, position) = (self.read(&array, span), self.read(&index, span));
            let (zero, one) = (self.int(0, span), self.int(1, span));
            let length = self.add(ExprKind::Length(whole), Type::INT, span);
            let test =
                ExprKind::Compare { comparison: Comparison::Lt, operands: Type::INT, left: position, right: length };
            return Iteration {
                setup: vec![Stmt::Declare(array, Some(source)), Stmt::Declare(index, Some(zero))],
                condition: self.add(test, Type::BOOLEAN, span),
                next: self.add(ExprKind::Index { array: whole, index: position }, element.clone(), span),
                element,
                update: vec![self.update(BinaryOp::Add, position, one, false, span)],
            };
        }
        let start = self.call_on(source, name!("iterator"), span);
        let declared = self.ty(start).clone();
        let interface = binder.as_super(&binder.capture(&declared), binder.known(Known::Iterator));
        let iterator = Local::temporary(interface.unwrap_or(declared), span);
        let cursor = self.read(&iterator, span);
        let next = self.call_on(cursor, name!("next"), span);
        let iterable = binder.owner_in(&ty, binder.known(Known::Iterable));
        let element = iterable.arguments().first().unwrap_or(self.ty(next)).clone();
        self.exprs[next].ty = element.clone();
        let condition = self.call_on(cursor, name!("hasNext"), span);
        Iteration { setup: vec![Stmt::Declare(iterator, Some(start))], condition, next, element, update: Vec::new() }
    }

    fn try_statement(&mut self, statement: &'a ast::Try) -> Stmt {
        let mut bound = self.scoped(|it| it.with_resources(&statement.resources, &statement.body));
        if !statement.catches.is_empty() {
            let catches = statement.catches.iter().map(|catch| self.scoped(|it| it.catch(catch))).collect();
            bound = Stmt::Catching { body: Box::new(bound), catches };
        }
        match &statement.finally {
            Some(block) => Stmt::Finally {
                body: Box::new(bound),
                finalizer: Box::new(self.block(&block.statements)),
                span: block.span,
            },
            None => bound,
        }
    }

    fn with_resources(&mut self, resources: &'a [Resource], body: &'a ast::Block) -> Stmt {
        let Some((first, rest)) = resources.split_first() else { return self.block(&body.statements) };
        if rest.len() >= syntax::MAX_DEPTH as usize {
            self.binder.note_limit(Limit::Nesting, self.class, Some(body.span));
            return Stmt::Error(body.span);
        }
        let (resource, value) = match first {
            Resource::Declared(variable) => self.variable_declaration(variable),
            Resource::Existing(existing) => {
                let value = self.standalone(existing);
                (Local::temporary(self.ty(value).clone(), existing.span), Some(value))
            }
        };
        let receiver = self.read(&resource, resource.name.span);
        let close = self.call_on(receiver, name!("close"), resource.name.span);
        let body = Box::new(self.with_resources(rest, body));
        Stmt::Block(vec![Stmt::Declare(resource.clone(), value), Stmt::Resource { resource, close, body }])
    }

    fn catch(&mut self, catch: &'a ast::Catch) -> Catch {
        let types = self.resolve_types(&catch.types);
        let variable = self.declare(catch.name, self.binder.least_upper_bound(&types), None);
        let types = types.into_iter().zip(catch.types.iter().map(ast::Type::span)).collect();
        Catch { types, variable, body: self.block(&catch.body.statements) }
    }
}

struct Iteration {
    setup: Vec<Stmt>,
    condition: ExprId,
    next: ExprId,
    element: Type,
    update: Vec<ExprId>,
}
