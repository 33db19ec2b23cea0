//! Poly expressions: testing them against a target type, and closing them once it is chosen (JLS 15.2 and 18.5.2).

use std::rc::Rc;

use model::Span;

use super::BodyBinder;
use super::lambdas::OpenLambda;
use super::references::OpenReference;
use crate::symbols::MethodId;
use crate::tree::{ExprId, ExprKind};
use crate::types::Type;

/// Why an expression still waits for its target type.
pub(super) enum Open<'a> {
    /// A generic call or a diamond whose type holds inference variables.
    Call(Inference),
    /// The values of a conditional or a switch.
    Branches(Vec<ExprId>),
    Lambda(OpenLambda<'a>),
    Reference(OpenReference<'a>),
}

/// What is left to infer for a call and the calls nested in its arguments.
#[derive(Clone, Default)]
pub(super) struct Inference {
    pub variables: Vec<Type>,
    /// Lambdas and method references that wait for their parameter types, with their targets.
    pub waiting: Vec<(ExprId, Type)>,
}

/// The function type of a functional interface type (JLS 9.9).
pub(super) struct FunctionType {
    pub method: MethodId,
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl<'a> BodyBinder<'a> {
    pub(super) fn add_open(&mut self, kind: ExprKind, ty: Type, span: Span, open: Open<'a>) -> ExprId {
        let id = self.add(kind, ty, span);
        self.open.insert(id, Rc::new(open));
        id
    }

    pub(super) fn open(&self, id: ExprId) -> Option<Rc<Open<'a>>> {
        self.open.get(&id).cloned()
    }

    pub(super) fn is_function(&self, id: ExprId) -> bool {
        matches!(self.open(id).as_deref(), Some(Open::Lambda(_) | Open::Reference(_)))
    }

    pub(super) fn function_type(&self, target: &Type) -> Option<FunctionType> {
        let binder = self.binder;
        target.lower_bound().components().iter().find_map(|component| {
            let method = binder.function_method(component.class()?)?;
            let owner = binder.owner_in(&binder.ground(component), method.class);
            let signature = binder.signature(method);
            let parameters = signature.parameters.iter().map(|ty| binder.seen_from(&owner, ty)).collect();
            Some(FunctionType { method, parameters, result: binder.seen_from(&owner, &signature.result) })
        })
    }

    /// Whether an argument is compatible with a parameter type. This only adds bounds, so it can be rolled back.
    pub(super) fn fits(&mut self, id: ExprId, target: &Type, allows_boxing: bool) -> bool {
        let open = self.open(id);
        let function = match open.as_deref() {
            None | Some(Open::Call(_)) => return self.solver.is_convertible(&self.exprs[id].ty, target, allows_boxing),
            Some(Open::Branches(values)) => return values.iter().all(|&value| self.fits(value, target, allows_boxing)),
            Some(function) => function,
        };
        match (self.function_type(target), function) {
            (Some(ty), Open::Lambda(lambda)) => self.lambda_fits(lambda, &ty, target.has_wildcards()),
            (Some(ty), Open::Reference(reference)) => self.reference_fits(reference, &ty),
            _ if matches!(target, Type::Inferring(_)) => true,
            _ => {
                let is_unknown = target.class().is_some_and(|class| !self.binder.has_known_ancestors(class));
                self.solver.is_doubtful |= is_unknown;
                is_unknown
            }
        }
    }

    /// Gives an open expression its type.
    pub(super) fn close(&mut self, id: ExprId, target: Option<&Type>) {
        let Some(open) = self.open(id) else { return };
        let mut inference = Inference::default();
        match (&*open, target) {
            (_, Some(target)) => self.attach(id, target, &mut inference),
            (Open::Branches(values), None) => {
                self.open.remove(&id);
                for &value in values.iter() {
                    self.close(value, None);
                }
                self.exprs[id].ty = self.common_type(values);
            }
            (Open::Call(nested), None) => {
                self.open.remove(&id);
                inference = nested.clone();
            }
            (Open::Lambda(_) | Open::Reference(_), None) => self.attach(id, &Type::Unknown, &mut inference),
        }
        self.solve(inference);
        self.exprs[id].ty = self.solver.resolved(&self.exprs[id].ty);
    }

    /// Commits an expression to a target type, and adds what is then left to infer to `inference`.
    pub(super) fn attach(&mut self, id: ExprId, target: &Type, inference: &mut Inference) {
        let Some(open) = self.open(id) else {
            if !target.is_proper() {
                self.fits(id, target, true);
            }
            return;
        };
        match &*open {
            Open::Call(nested) => {
                self.fits(id, target, true);
                self.open.remove(&id);
                inference.variables.extend_from_slice(&nested.variables);
                inference.waiting.extend_from_slice(&nested.waiting);
            }
            Open::Branches(values) => {
                self.open.remove(&id);
                self.exprs[id].ty = target.clone();
                for &value in values.iter() {
                    self.attach(value, target, inference);
                }
            }
            Open::Lambda(lambda) if lambda.is_explicit() && !matches!(target, Type::Inferring(_)) => {
                self.finish_function(id, target, inference);
            }
            Open::Lambda(_) => inference.waiting.push((id, target.clone())),
            Open::Reference(_) => {
                self.fits(id, target, true);
                inference.waiting.push((id, target.clone()));
            }
        }
    }

    pub(super) fn solve(&mut self, mut inference: Inference) {
        while !inference.waiting.is_empty() {
            let (id, target) = inference.waiting.remove(self.next_waiting(&inference.waiting));
            let target = match target {
                Type::Inferring(_) => self.solver.resolved(&target),
                _ => target,
            };
            self.finish_function(id, &target, &mut inference);
        }
        for variable in &inference.variables {
            self.solver.resolved(variable);
        }
    }

    /// Picks a function whose parameter types depend on no other's result (JLS 18.5.2.2).
    fn next_waiting(&self, waiting: &[(ExprId, Type)]) -> usize {
        let variables = |(_, target): &(ExprId, Type)| match self.function_type(target) {
            Some(function) => {
                let inputs = function.parameters.iter().flat_map(|ty| self.solver.unresolved(ty));
                (inputs.collect(), self.solver.unresolved(&function.result))
            }
            None => (self.solver.unresolved(target), Vec::new()),
        };
        if waiting.len() == 1 || variables(&waiting[0]).0.is_empty() {
            return 0;
        }
        // An exact method reference has already said all that it can, so it goes last.
        let is_spent =
            |id| matches!(self.open(id).as_deref(), Some(Open::Reference(reference)) if reference.is_exact());
        let active = waiting.iter().enumerate().filter(|(_, (id, _))| !is_spent(*id));
        let active: Vec<_> = active.map(|(index, entry)| (index, variables(entry))).collect();
        let is_independent = |(index, (inputs, _)): &&(usize, (Vec<usize>, Vec<usize>))| {
            let needed = self.solver.dependencies(inputs.clone());
            let mut others = active.iter().filter(|(other, _)| other != index);
            !others.any(|(_, (_, outputs))| outputs.iter().any(|output| needed.contains(output)))
        };
        active.iter().find(is_independent).or(active.first()).map_or(0, |(index, _)| *index)
    }

    fn finish_function(&mut self, id: ExprId, target: &Type, inference: &mut Inference) {
        let Some(open) = self.open.remove(&id) else { return };
        let function = self.function_type(target);
        self.exprs[id].ty = if function.is_some() { target.clone() } else { Type::Unknown };
        let results = match &*open {
            Open::Lambda(lambda) => self.finish_lambda(id, lambda, function.as_ref(), target.has_wildcards()),
            Open::Reference(reference) => self.finish_reference(id, reference, function.as_ref()),
            Open::Call(_) | Open::Branches(_) => return,
        };
        let result = function.as_ref().map_or(Type::Unknown, |function| function.result.clone());
        for value in results {
            if result == Type::VOID { self.close(value, None) } else { self.attach(value, &result, inference) }
        }
        if let ExprKind::Closure(closure) = &mut self.exprs[id].kind {
            closure.method = function.map(|function| function.method);
            closure.function.result = result;
        }
    }
}
