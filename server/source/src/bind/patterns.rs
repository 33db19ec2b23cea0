//! Patterns, the scope of their variables (JLS 6.3.1) and switches.

use model::{Constant, Flags, Span};
use syntax::ast::{self, CaseLabel};

use super::BodyBinder;
use crate::scope::{Entry, Local};
use crate::symbols::ClassId;
use crate::tree::{Case, Dispatch, ExprId, ExprKind, Label, Pattern, Switch, TableSwitch, Turn};
use crate::types::{Primitive, PrimitiveExt, Type};

/// The first javac that switches on the ordinal of an enum in the same top-level class.
const ORDINAL_SWITCH_SINCE: u16 = 21;
/// Earlier javacs first turn lambdas into methods, which go to the end of their class in reverse order.
const LAMBDAS_IN_PLACE_SINCE: u16 = 24;

impl<'a> BodyBinder<'a> {
    pub(super) fn type_test(&self, ty: Type, operand: &Type, span: Span) -> Pattern {
        let binder = self.binder;
        let is_total = binder.is_erased_subtype(&binder.erasure(operand), &binder.erasure(&ty));
        Pattern { ty, is_total, binding: None, components: None, span }
    }

    pub(super) fn pattern(&mut self, pattern: &ast::Pattern, operand: &Type) -> Pattern {
        match pattern {
            ast::Pattern::Any(span) => self.type_test(operand.clone(), operand, *span),
            ast::Pattern::Binding { ty: written, name } => {
                let ty =
                    if let ast::Type::Inferred(_) = written { operand.clone() } else { self.resolve_type(written) };
                let binding = Local::new(*name, ty.clone(), None);
                self.frame.bindings.push(binding.clone());
                Pattern { binding: Some(binding), ..self.type_test(ty, operand, written.span()) }
            }
            ast::Pattern::Record { ty: written, components, span } => {
                let binder = self.binder;
                let ty = self.resolve_type(written);
                let record = Local::temporary(self.record_type(ty.clone(), operand), *span);
                self.frame.bindings.push(record.clone());
                let fields =
                    ty.class().into_iter().flat_map(|class| binder.fields(class)).map(|field| binder.field(field));
                let mut fields = fields.filter(|field| !field.flags.contains(Flags::STATIC));
                let components = components.iter().map(|component| {
                    let receiver = self.read(&record, *span);
                    let value = match fields.next() {
                        Some(field) => self.call_on(receiver, field.name, *span),
                        None => self.unknown(vec![receiver], Type::Unknown, *span),
                    };
                    (value, self.pattern(component, &self.ty(value).clone()))
                });
                let components = Some(components.collect());
                Pattern { ty, is_total: false, binding: Some(record), components, span: written.span() }
            }
        }
    }

    /// Infers the type arguments of a record pattern that has none (JLS 18.5.5).
    fn record_type(&mut self, written: Type, operand: &Type) -> Type {
        let binder = self.binder;
        let Some(class) = written.class().filter(|_| binder.is_raw(&written)) else { return written };
        let parameters = binder.type_parameters(class);
        let variables: Vec<Type> = parameters.iter().map(|_| self.solver.fresh()).collect();
        for (parameter, variable) in parameters.iter().zip(&variables) {
            self.solver.is_subtype(variable, &binder.declared_bound(*parameter).substitute(parameters, &variables));
        }
        let record = binder.parameterized(class, variables);
        self.solver.is_subtype(&record, &binder.upper_bound(operand));
        self.solver.resolved(&record)
    }

    /// Runs `bind` with the variables in scope that `condition` introduces when it is `truth`.
    pub(super) fn assuming<T>(&mut self, condition: ExprId, truth: bool, bind: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|it| {
            it.assume(condition, truth);
            it.pruned_if(it.outcome(condition) == Some(!truth), bind)
        })
    }

    pub(super) fn turn(&self, span: Span) -> Turn {
        let moved = self.frame.lambda_end.filter(|_| self.binder.options.java < LAMBDAS_IN_PLACE_SINCE);
        let class_end = || Some(self.binder.source(self.class)?.declaration.syntax.span.end);
        (moved.and_then(|_| class_end()).unwrap_or(span.end), std::cmp::Reverse(moved.unwrap_or(u32::MAX)), span.end)
    }

    /// The value of a condition that is constant, or that starts with an operand which decides it.
    pub(super) fn outcome(&self, condition: ExprId) -> Option<bool> {
        match &self.exprs[condition].kind {
            ExprKind::Logical { stops_at, operands } => {
                let mut undecided =
                    operands.iter().map(|&operand| self.outcome(operand)).skip_while(|it| *it == Some(!stops_at));
                undecided.next().unwrap_or(Some(!stops_at))
            }
            ExprKind::Not(operand) => self.outcome(*operand).map(|outcome| !outcome),
            _ => self.truth(condition),
        }
    }

    /// javac makes no switch table or assertion flag for a dead branch, unless the branch declares a class.
    pub(super) fn pruned_if<T>(&mut self, is_dead: bool, bind: impl FnOnce(&mut Self) -> T) -> T {
        let found = &self.findings;
        let (classes, switches, assertions) = (found.classes.len(), found.table_switches.len(), found.assertions.len());
        let bound = bind(self);
        if is_dead && self.findings.classes.len() == classes {
            self.findings.table_switches.truncate(switches);
            self.findings.assertions.truncate(assertions);
        }
        bound
    }

    pub(super) fn assume(&mut self, condition: ExprId, truth: bool) {
        if self.frame.bindings.is_empty() {
            return;
        }
        let mut pending = vec![(condition, truth)];
        while let Some((condition, truth)) = pending.pop() {
            match &self.exprs[condition].kind {
                ExprKind::Not(operand) => pending.push((*operand, !truth)),
                ExprKind::Logical { stops_at, operands } if *stops_at != truth => {
                    pending.extend(operands.iter().map(|&operand| (operand, truth)));
                }
                ExprKind::Matches { pattern, .. } if truth => introduce(pattern, &mut self.scope),
                _ => {}
            }
        }
    }

    pub(super) fn switch(&mut self, switch: &'a ast::Switch, span: Span) -> Switch {
        let selector = self.standalone(&switch.selector);
        let ty = self.binder.upper_bound(self.ty(selector));
        let cases: Vec<Case> = self.scoped(|it| switch.cases.iter().map(|case| it.case(case, &ty)).collect());
        let labels = || cases.iter().flat_map(|case| &case.labels);
        let dispatch = match ty.class() {
            _ if labels().any(|label| matches!(label, Label::Null | Label::Pattern(_) | Label::Unknown)) => {
                Dispatch::Tests
            }
            _ if self.binder.unboxed(&ty).is_some_and(|it| it.widens_to(Primitive::Int)) => Dispatch::Int,
            _ if ty == self.binder.string() => Dispatch::String,
            Some(class) if self.binder.symbol(class).flags.contains(Flags::ENUM) => self.enum_dispatch(class),
            _ => Dispatch::Tests,
        };
        if let Dispatch::Table(class) = dispatch {
            let constants =
                labels().filter_map(|label| if let Label::EnumConstant(it) = label { Some(*it) } else { None });
            self.findings.table_switches.push(TableSwitch {
                class,
                constants: constants.collect(),
                span,
                turn: self.turn(span),
            });
        }
        let is_enhanced = |label: &Label| match label {
            Label::Null | Label::Pattern(_) => true,
            Label::EnumConstant(_) => {
                dispatch == Dispatch::Tests && ty.class().is_some_and(|it| self.binder.is_interface(it))
            }
            _ => false,
        };
        Switch { selector, dispatch, is_exhaustive: labels().any(is_enhanced), cases }
    }

    fn enum_dispatch(&self, class: ClassId) -> Dispatch {
        let binder = self.binder;
        let in_constant_body =
            binder.superclass(self.class).is_some_and(|it| binder.symbol(it).flags.contains(Flags::ENUM));
        let is_near = binder.outermost(class) == binder.outermost(self.class) && !in_constant_body;
        if is_near && binder.options.java >= ORDINAL_SWITCH_SINCE { Dispatch::Ordinal } else { Dispatch::Table(class) }
    }

    /// What the statements of an old-style case declare stays in scope in the later cases.
    fn case(&mut self, case: &'a ast::Case, selector: &Type) -> Case {
        let before = self.scope.locals.clone();
        let labels: Vec<Label> = case.labels.iter().map(|label| self.label(label, selector)).collect();
        let guard = case.guard.as_ref().map(|guard| self.condition(guard));
        if let Some(guard) = guard {
            self.assume(guard, true);
        }
        let body = self.statements(&case.body);
        let declared = body.iter().filter_map(|statement| match statement {
            crate::tree::Stmt::Declare(local, _) => Some(local.clone()),
            _ => None,
        });
        self.scope.locals = before;
        for local in declared {
            self.scope.add(Entry::Variable(local));
        }
        Case { labels, guard, body, falls_through: !case.is_arrow }
    }

    fn label(&mut self, label: &'a CaseLabel, selector: &Type) -> Label {
        let binder = self.binder;
        let value = match label {
            CaseLabel::Default => return Label::Default,
            CaseLabel::Pattern(pattern) => {
                let pattern = self.pattern(pattern, selector);
                introduce(&pattern, &mut self.scope);
                return Label::Pattern(pattern);
            }
            CaseLabel::Value(value) => value,
        };
        let is_enum = |class: &ClassId| !binder.exists(*class) || binder.symbol(*class).flags.contains(Flags::ENUM);
        if let (ast::ExprKind::Name(name), Some(class)) = (&value.kind, selector.class().filter(is_enum)) {
            let constant =
                binder.declared_field(class, name.name).filter(|&it| binder.field(it).flags.contains(Flags::ENUM));
            self.findings.notes.unresolved.extend(constant.is_none().then_some(name.span));
            return constant.map_or(Label::Unknown, Label::EnumConstant);
        }
        let illegal_reads = self.findings.illegal_reads.len();
        let value = self.standalone(value);
        match &self.exprs[value].kind {
            ExprKind::Constant(Constant::Null) => Label::Null,
            ExprKind::Constant(value @ (Constant::Int(_) | Constant::String(_))) => Label::Constant(value.clone()),
            other => {
                // This is the name of an enum constant, which the switch does not read.
                self.findings.illegal_reads.truncate(illegal_reads);
                match other {
                    ExprKind::Field { field, .. } if binder.field(*field).flags.contains(Flags::ENUM) => {
                        Label::EnumConstant(*field)
                    }
                    _ => Label::Unknown,
                }
            }
        }
    }
}

fn introduce(pattern: &Pattern, scope: &mut crate::scope::Scope) {
    match (&pattern.components, &pattern.binding) {
        (Some(components), _) => {
            for (_, component) in components.iter() {
                introduce(component, scope);
            }
        }
        (None, Some(binding)) => scope.add(Entry::Variable(binding.clone())),
        (None, None) => {}
    }
}
