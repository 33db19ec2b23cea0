//! Statements, and the jumps out of them.

use model::ir::{Op, Pc, Reg};
use model::{Name, Span, name};

use super::emitter::Label;
use super::exceptions::Cleanup;
use super::{Lowerer, Slot};
use crate::tree::{ExprId, Loop, Stmt};
use crate::types::{Primitive, Type};

/// An enclosing statement that a jump can end at or pass through.
pub(super) enum Exit<'t> {
    Loop {
        labels: &'t [Name],
        next: Label,
        end: Label,
    },
    Labeled {
        label: Name,
        end: Label,
    },
    /// A switch expression has the register and the type of its value.
    Switch {
        end: Label,
        result: Option<(Reg, &'t Type)>,
    },
    /// Code with handlers. `bounds` alternate between the start and the end of what they cover.
    Guarded {
        cleanup: Cleanup<'t>,
        bounds: Vec<Pc>,
    },
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    pub(super) fn statement(&mut self, statement: &'t Stmt) {
        let mark = self.code.top;
        match statement {
            Stmt::Declare(variable, value) => {
                // A variable that is declared in unreachable code can still be used in a later `case`.
                match value.filter(|_| self.code.is_alive()) {
                    Some(value) => {
                        let register = self.value_as(value, &variable.ty);
                        self.code.settle(mark, register, variable.name.span)
                    }
                    None => self.code.register(),
                };
                self.slots.insert(Slot::Variable(variable.clone()), mark);
                return;
            }
            _ if !self.code.is_alive() || !self.step() => {}
            Stmt::Block(statements) => {
                for statement in statements.iter() {
                    self.statement(statement);
                }
            }
            Stmt::Expr(value) => self.effect(*value),
            Stmt::If { branches, otherwise } => self.if_statement(branches, otherwise.as_deref()),
            Stmt::Loop(statement) => self.loop_statement(statement),
            Stmt::Switch(switch) => self.switch(switch, None),
            Stmt::Labeled(label, body) => {
                let end = self.code.label();
                self.within(Exit::Labeled { label: *label, end }, |it| it.statement(body));
                self.code.place(end);
            }
            Stmt::Break(wanted, span) => self.jump(*span, |exit| match (exit, wanted) {
                (Exit::Loop { end, .. } | Exit::Switch { end, result: None }, None) => Some(*end),
                (Exit::Labeled { label, end }, Some(wanted)) if label == wanted => Some(*end),
                _ => None,
            }),
            Stmt::Continue(wanted, span) => self.jump(*span, |exit| match exit {
                Exit::Loop { labels, next, .. } if wanted.is_none_or(|wanted| labels.contains(&wanted)) => Some(*next),
                _ => None,
            }),
            Stmt::Yield(value) => self.yield_statement(*value),
            Stmt::Return(value, span) => self.return_statement(*value, *span),
            Stmt::Throw(value, span) => {
                let exception = self.typed_value(*value);
                self.code.emit(Op::Throw { exception }, *span);
            }
            Stmt::Assert { condition, message, span } => self.assertion(*condition, *message, *span),
            Stmt::Synchronized { lock, body, span } => self.synchronized(*lock, body, *span),
            Stmt::Catching { body, catches } => self.catching(body, catches),
            Stmt::Finally { body, finalizer, span } => self.with_cleanup(Cleanup::Finalizer(finalizer), body, *span),
            Stmt::Resource { resource, close, body } => {
                self.with_cleanup(Cleanup::Close(resource, *close), body, resource.name.span)
            }
            Stmt::Construct { call, is_super } => self.chain_constructor(*call, *is_super),
            Stmt::Error(span) => self.broken(*span),
        }
        self.code.top = mark;
    }

    pub(super) fn within(&mut self, exit: Exit<'t>, lower: impl FnOnce(&mut Self)) -> Option<Exit<'t>> {
        self.exits.push(exit);
        lower(self);
        self.exits.pop()
    }

    /// A statement with an error may have used or assigned any variable.
    fn broken(&mut self, span: Span) {
        let (top, this) = (self.code.top, self.slots.get(&Slot::This).copied());
        let mut variables: Vec<Reg> = self.slots.values().copied().filter(|&register| register < top).collect();
        variables.sort_unstable();
        variables.dedup();
        self.code.emit(Op::Unknown { to: None, uses: variables.as_slice().into() }, span);
        for register in variables.into_iter().filter(|&register| Some(register) != this) {
            self.code.emit(Op::Unknown { to: Some(register), uses: Box::default() }, span);
        }
    }

    fn if_statement(&mut self, branches: &'t [(ExprId, Stmt)], otherwise: Option<&'t Stmt>) {
        let end = self.code.label();
        for (index, (condition, then)) in branches.iter().enumerate() {
            let next = self.code.label();
            self.branch(*condition, false, next);
            self.statement(then);
            if otherwise.is_some() || index + 1 < branches.len() {
                self.frame.code.goto(end, self.tree.exprs[*condition].span);
            }
            self.code.place(next);
        }
        if let Some(otherwise) = otherwise {
            self.statement(otherwise);
        }
        self.code.place(end);
    }

    fn loop_statement(&mut self, statement: &'t Loop) {
        let (start, next, end) = (self.code.label(), self.code.label(), self.code.label());
        self.code.place(start);
        if let Some(condition) = statement.condition.filter(|_| statement.tests_first) {
            self.branch(condition, false, end);
        }
        self.within(Exit::Loop { labels: &statement.labels, next, end }, |it| it.statement(&statement.body));
        self.code.place(next);
        for &step in &statement.update {
            self.effect(step);
        }
        match statement.condition.filter(|_| !statement.tests_first) {
            Some(condition) => self.branch(condition, true, start),
            None => self.code.goto(start, statement.span),
        }
        self.code.place(end);
    }

    /// Leaves the statements up to the innermost one that gives a label.
    fn jump(&mut self, span: Span, target: impl Fn(&Exit) -> Option<Label>) {
        match self.exits.iter().enumerate().rev().find_map(|(index, exit)| Some((index, target(exit)?))) {
            Some((index, label)) => self.leave(index + 1, Op::Goto { target: label.0 }, span),
            None => self.broken(span),
        }
    }

    fn yield_statement(&mut self, value: ExprId) {
        let span = self.tree.exprs[value].span;
        let result = self
            .exits
            .iter()
            .rev()
            .find_map(|exit| if let Exit::Switch { result, .. } = exit { *result } else { None });
        if let Some((to, ty)) = result {
            let from = self.value_as(value, ty);
            self.code.emit(Op::Move { to, from }, span);
        }
        self.jump(span, |exit| if let Exit::Switch { end, result: Some(_) } = exit { Some(*end) } else { None });
    }

    fn return_statement(&mut self, value: Option<ExprId>, span: Span) {
        let mark = self.code.top;
        let mut register = match value {
            _ if *self.result == Type::VOID => {
                if let Some(value) = value {
                    self.effect(value);
                }
                None
            }
            Some(value) => Some(self.value_as(value, self.result)),
            None => Some(self.unknown(mark, Vec::new(), span)),
        };
        // A `finally` block may assign the variable that is returned.
        if self.exits.iter().any(|exit| matches!(exit, Exit::Guarded { cleanup: Cleanup::Finalizer(_), .. })) {
            register = register.map(|register| self.code.settle(mark, register, span));
        }
        self.leave(0, Op::Return { value: register }, span);
    }

    fn assertion(&mut self, condition: ExprId, message: Option<ExprId>, span: Span) {
        let end = self.code.label();
        let flag = self.binder.assertion_field(self.class);
        let is_disabled = self.get_static(flag, span);
        self.jump_if(is_disabled, true, end, span);
        self.code.top = is_disabled;
        self.branch(condition, true, end);
        let parameter = message.map(|message| match self.tree.exprs[message].ty.primitive() {
            Some(Primitive::Byte | Primitive::Short) => Type::INT,
            Some(primitive) => Type::Primitive(primitive),
            None => self.binder.object(),
        });
        let detail = message.map(|message| self.value(message));
        let descriptor = self.binder.descriptor_of(&parameter, &Type::VOID);
        self.throw_new(name!("java/lang/AssertionError"), descriptor, detail.as_slice(), span);
        self.code.place(end);
    }
}
