//! `try` and `synchronized`. Cleanup code is copied to each way out, outside the ranges that its handlers cover.

use model::ir::{Op, Pc, Reg};
use model::{Span, name};

use super::statements::Exit;
use super::{Lowerer, Slot, runtime};
use crate::scope::Local;
use crate::tree::{Catch, ExprId, Stmt};

/// What runs when control leaves a statement.
#[derive(Clone, Copy)]
pub(super) enum Cleanup<'t> {
    Nothing,
    Finalizer(&'t Stmt),
    Unlock(Reg, Span),
    /// A resource, and the call that closes it.
    Close(&'t Local, ExprId),
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    /// Runs the cleanups of the exits from `depth` on, and then `jump`.
    pub(super) fn leave(&mut self, depth: usize, jump: Op, span: Span) {
        let mut left = Vec::new();
        while self.exits.len() > depth
            && let Some(mut exit) = self.exits.pop()
        {
            if let Exit::Guarded { cleanup, bounds } = &mut exit {
                bounds.push(self.code.pc());
                self.clean_up(*cleanup);
            }
            left.push(exit);
        }
        self.code.emit(jump, span);
        for mut exit in left.into_iter().rev() {
            if let Exit::Guarded { bounds, .. } = &mut exit {
                bounds.push(self.code.pc());
            }
            self.exits.push(exit);
        }
    }

    fn clean_up(&mut self, cleanup: Cleanup<'t>) {
        match cleanup {
            Cleanup::Nothing => {}
            Cleanup::Finalizer(finalizer) => self.statement(finalizer),
            Cleanup::Unlock(object, span) => self.code.emit(Op::MonitorExit { object }, span),
            Cleanup::Close(resource, close) => {
                let (end, register) = (self.code.label(), self.variable(resource, resource.name.span));
                self.jump_if(register, false, end, resource.name.span);
                self.effect(close);
                self.code.place(end);
            }
        }
    }

    /// Gives the ranges that handlers for this code must cover.
    fn guarded(&mut self, cleanup: Cleanup<'t>, lower: impl FnOnce(&mut Self)) -> Vec<(Pc, Pc)> {
        let exit = Exit::Guarded { cleanup, bounds: vec![self.code.pc()] };
        let Some(Exit::Guarded { mut bounds, .. }) = self.within(exit, lower) else { return Vec::new() };
        bounds.push(self.code.pc());
        bounds.chunks_exact(2).map(|range| (range[0], range[1])).collect()
    }

    pub(super) fn catching(&mut self, body: &'t Stmt, catches: &'t [Catch]) {
        let end = self.code.label();
        let ranges = self.guarded(Cleanup::Nothing, |it| it.statement(body));
        // A class that was not found may catch whatever the other clauses leave.
        let binder = self.binder;
        let is_known = |catch: &&Catch| catch.types.iter().all(|(ty, _)| binder.runtime_name(ty).is_some());
        for catch in catches.iter().filter(is_known).chain(catches.iter().filter(|catch| !is_known(catch))) {
            let span = catch.variable.name.span;
            self.code.goto(end, span);
            let exception = self.allocate(Slot::Variable(catch.variable.clone()));
            for (ty, span) in &catch.types {
                let class = binder.runtime_name(ty).unwrap_or(name!("java/lang/Throwable"));
                self.code.handle(&ranges, Some(class), exception, *span);
            }
            if !is_known(&catch) {
                let (caught, matches) = (self.code.label(), self.unknown(exception + 1, Vec::new(), span));
                self.jump_if(matches, true, caught, span);
                self.code.emit(Op::Throw { exception }, span);
                self.code.place(caught);
            }
            self.statement(&catch.body);
            self.code.top = exception;
        }
        self.code.place(end);
    }

    pub(super) fn with_cleanup(&mut self, cleanup: Cleanup<'t>, body: &'t Stmt, span: Span) {
        let end = self.code.label();
        let ranges = self.guarded(cleanup, |it| it.statement(body));
        self.clean_up(cleanup);
        self.code.goto(end, span);
        let exception = self.code.register();
        if let Cleanup::Close(..) = cleanup {
            self.code.handle(&ranges, Some(name!("java/lang/Throwable")), exception, span);
            self.close_suppressing(cleanup, exception, span);
        } else {
            self.code.handle(&ranges, None, exception, span);
            self.clean_up(cleanup);
        }
        self.code.emit(Op::Throw { exception }, span);
        self.code.place(end);
    }

    fn close_suppressing(&mut self, close: Cleanup<'t>, exception: Reg, span: Span) {
        let closed = self.code.label();
        let ranges = self.guarded(Cleanup::Nothing, |it| it.clean_up(close));
        self.code.goto(closed, span);
        let suppressed = self.code.register();
        self.code.handle(&ranges, Some(name!("java/lang/Throwable")), suppressed, span);
        let add = runtime!(Virtual, "java/lang/Throwable", "addSuppressed", "(Ljava/lang/Throwable;)V");
        self.invoke_for_effect(add, vec![exception, suppressed], span);
        self.code.place(closed);
    }

    pub(super) fn synchronized(&mut self, lock: ExprId, body: &'t Stmt, span: Span) {
        let (mark, value) = (self.code.top, self.value(lock));
        let object = self.code.settle(mark, value, span);
        self.code.emit(Op::MonitorEnter { object }, span);
        self.with_cleanup(Cleanup::Unlock(object, span), body, span);
    }
}
