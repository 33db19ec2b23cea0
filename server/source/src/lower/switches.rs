//! Switches and patterns.

use model::ir::{CaseLabel, InvokeKind, Op, Reg};
use model::{Constant, Span, name};

use super::conversions::Value;
use super::emitter::Label;
use super::statements::Exit;
use super::{Frame, Lowerer, Slot, class_call, runtime};
use crate::symbols::ClassId;
use crate::tree::{self, Dispatch, Pattern, Switch};
use crate::types::Type;

/// The first javac that throws `MatchException` when no case matches.
const MATCH_EXCEPTION_SINCE: u16 = 21;

impl Frame<'_> {
    pub(super) fn ordinal(&mut self, mark: Reg, class: ClassId, value: Reg, span: Span) -> Reg {
        let call = class_call(InvokeKind::Virtual, self.binder.symbol(class).name, name!("ordinal"), name!("()I"));
        self.invoke(mark, call, vec![value], span)
    }

    pub(super) fn instance_of(&mut self, mark: Reg, value: Reg, ty: &Type, span: Span) -> Reg {
        match self.binder.runtime_name(ty) {
            Some(class) => self.code.produce(mark, span, |to| Op::InstanceOf { to, value, class }),
            None => self.unknown(mark, vec![value], span),
        }
    }

    fn throw_match_exception(&mut self, message: Reg, cause: Reg, span: Span) {
        let descriptor = name!("(Ljava/lang/String;Ljava/lang/Throwable;)V");
        self.throw_new(name!("java/lang/MatchException"), descriptor, &[message, cause], span);
    }
}

impl<'t, 'f: 't> Lowerer<'t, 'f> {
    /// `result` is the register and the type for the value of a switch expression.
    pub(super) fn switch(&mut self, switch: &'t Switch, result: Option<(Reg, &'t Type)>) {
        let span = self.tree.exprs[switch.selector].span;
        let (mark, end, unmatched) = (self.code.top, self.code.label(), self.code.label());
        let entries: Vec<Label> = switch.cases.iter().map(|_| self.code.label()).collect();
        let entry_with = |test: fn(&tree::Label) -> bool| {
            switch.cases.iter().position(|case| case.labels.iter().any(test)).map(|index| entries[index])
        };
        let default = entry_with(|label| matches!(label, tree::Label::Default));
        let default = default.unwrap_or(if switch.is_exhaustive { unmatched } else { end });
        if let Dispatch::String | Dispatch::Tests = switch.dispatch {
            self.dispatch_by_tests(switch, &entries, entry_with(|label| matches!(label, tree::Label::Null)), span);
            self.code.goto(default, span);
        } else {
            self.dispatch_by_number(switch, &entries, default, span);
        }
        self.code.top = mark;
        self.code.place(unmatched);
        if self.binder.options.java >= MATCH_EXCEPTION_SINCE {
            let null = self.constant(Constant::Null, span);
            self.throw_match_exception(null, null, span);
        } else {
            self.throw_new(name!("java/lang/IncompatibleClassChangeError"), name!("()V"), &[], span);
        }
        self.code.top = mark;
        self.within(Exit::Switch { end, result }, |it| {
            for (case, entry) in switch.cases.iter().zip(entries) {
                it.code.place(entry);
                for statement in &case.body {
                    it.statement(statement);
                }
                if !case.falls_through {
                    it.code.goto(end, span);
                }
            }
        });
        self.code.place(end);
        self.code.top = mark;
    }

    fn dispatch_by_number(&mut self, switch: &Switch, entries: &[Label], default: Label, span: Span) {
        let (binder, mark, ty) = (self.binder, self.code.top, &self.tree.exprs[switch.selector].ty);
        let table = if let Dispatch::Table(class) = switch.dispatch {
            Some(binder.switch_table(self.class, class))
        } else {
            None
        };
        let table = table.map(|field| self.get_static(field, span));
        let start = self.code.top;
        let selector = self.typed_value(switch.selector);

        let mut value = match binder.erasure(ty).class().filter(|_| switch.dispatch != Dispatch::Int) {
            Some(class) => self.ordinal(start, class, selector, span),
            None => self.convert(start, Value::new(selector, ty, span), &Type::INT),
        };
        if let Some(array) = table {
            value = self.code.produce(mark, span, |to| Op::ArrayLoad { to, array, index: value });
        }
        let key = |label: &tree::Label| match *label {
            tree::Label::Constant(Constant::Int(key)) => Some(key),
            tree::Label::EnumConstant(constant) if table.is_some() => Some(constant.switch_key()),
            // A source enum's constants are its first fields.
            tree::Label::EnumConstant(constant) => Some(constant.index as i32),
            _ => None,
        };
        let cases = switch.cases.iter().zip(entries);
        let mut cases: Vec<_> =
            cases.flat_map(|(case, entry)| case.labels.iter().filter_map(key).map(|key| (key, entry.0))).collect();
        cases.sort_by_key(|(key, _)| *key);
        self.code.emit(Op::Switch { value, cases: cases.into(), default: default.0 }, span);
    }

    fn dispatch_by_tests(&mut self, switch: &'t Switch, entries: &[Label], null: Option<Label>, span: Span) {
        let (mark, ty) = (self.code.top, &self.tree.exprs[switch.selector].ty);
        let selector = self.typed_value(switch.selector);
        let selector = self.code.settle(mark, selector, span);
        match null {
            Some(null) => self.jump_if(selector, false, null, span),
            None if switch.dispatch == Dispatch::Tests && !ty.is_primitive() => self.check_not_null(selector, span),
            None => {}
        }
        if switch.dispatch == Dispatch::String {
            self.invoke_for_effect(runtime!(Virtual, "java/lang/String", "hashCode", "()I"), vec![selector], span);
        }
        for (case, &entry) in switch.cases.iter().zip(entries) {
            for label in case.labels.iter().filter(|label| !matches!(label, tree::Label::Default | tree::Label::Null)) {
                let next = self.code.label();
                self.match_label(Value::new(selector, ty, span), label, switch.dispatch, next);
                self.code.top = selector + 1;
                if let Some(guard) = case.guard {
                    self.branch(guard, false, next);
                }
                self.code.goto(entry, span);
                self.code.place(next);
            }
        }
    }

    fn match_label(&mut self, selector: Value, label: &'t tree::Label, dispatch: Dispatch, fails: Label) {
        let (binder, mark, value, span) = (self.binder, self.code.top, selector.register, selector.span);
        let label = match label {
            tree::Label::Pattern(pattern) => return self.match_pattern(selector, pattern, true, fails),
            tree::Label::Constant(text) if dispatch == Dispatch::String => {
                let text = self.constant(text.clone(), span);
                let equals = runtime!(Virtual, "java/lang/String", "equals", "(Ljava/lang/Object;)Z");
                let is_equal = self.invoke(mark, equals, vec![value, text], span);
                return self.jump_if(is_equal, false, fails, span);
            }
            tree::Label::Constant(constant) if !selector.ty.is_primitive() => CaseLabel::Constant(constant.clone()),
            tree::Label::EnumConstant(constant) => {
                self.test_type(value, &Type::raw(constant.class), fails, span);
                CaseLabel::EnumConstant(binder.field(*constant).name)
            }
            _ => return self.test_type(value, &Type::Unknown, fails, span),
        };
        let restart = self.constant(Constant::Int(0), span);
        let index = self.code.produce(mark, span, |to| Op::MatchCase { to, value, restart, labels: [label].into() });
        self.jump_if(index, true, fails, span);
    }

    fn test_type(&mut self, value: Reg, ty: &Type, fails: Label, span: Span) {
        let mark = self.code.top;
        let is_instance = self.instance_of(mark, value, ty, span);
        self.jump_if(is_instance, false, fails, span);
        self.code.top = mark;
    }

    /// Binds the pattern's variables, or jumps to `fails`. With `trusts_total`, a total pattern is not tested.
    pub(super) fn match_pattern(&mut self, value: Value, pattern: &'t Pattern, trusts_total: bool, fails: Label) {
        let (from, span) = (value.register, pattern.span);
        if !pattern.is_total || !trusts_total && !value.ty.is_primitive() {
            self.test_type(from, &pattern.ty, fails, span);
        }
        if let Some(binding) = &pattern.binding
            && let Some(to) = self.slot(Slot::Variable(binding.clone()))
        {
            self.cast(&value, &pattern.ty);
            self.code.emit(Op::Move { to, from }, span);
        }
        for (accessor, component) in pattern.components.iter().flatten() {
            let (mark, start, read) = (self.code.top, self.code.pc(), self.code.label());
            let register = self.value(*accessor);
            let range = (start, self.code.pc());
            self.code.goto(read, span);
            let cause = self.code.register();
            self.code.handle(&[range], Some(name!("java/lang/Throwable")), cause, span);
            let describe = runtime!(Virtual, "java/lang/Throwable", "toString", "()Ljava/lang/String;");
            let message = self.invoke(cause + 1, describe, vec![cause], span);
            self.throw_match_exception(message, cause, span);
            self.code.top = cause;
            self.code.place(read);
            self.match_pattern(self.held(*accessor, register), component, true, fails);
            self.code.top = mark;
        }
    }
}
