//! Overload resolution (JLS 15.12.2).

use model::{Flags, name};

use super::BodyBinder;
use super::poly::{Inference, Open};
use crate::symbols::{Known, MethodId};
use crate::tree::{Arguments, ExprId};
use crate::types::{Type, TypeVariable};

/// The methods or constructors that a call may mean.
#[derive(Clone)]
pub(super) struct Callee {
    /// The type that they are members of.
    pub site: Type,
    /// Whether the type arguments of the site's class are to be inferred.
    pub is_diamond: bool,
    pub type_arguments: Vec<Type>,
    pub candidates: Vec<MethodId>,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub method: MethodId,
    is_spread: bool,
}

/// A method's signature at one call.
pub(super) struct Instance {
    variables: Vec<Type>,
    pub parameters: Vec<Type>,
    /// For a constructor, the type that it creates.
    pub result: Type,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Strict,
    Loose,
    Varargs,
}

/// The type of the parameter that takes the argument at `index`.
fn parameter_at(parameters: &[Type], index: usize, is_spread: bool) -> &Type {
    let spread = parameters.last().filter(|_| is_spread && index + 1 >= parameters.len());
    spread.map_or(parameters.get(index), Type::element).unwrap_or(&Type::Unknown)
}

impl BodyBinder<'_> {
    pub(super) fn accepts_count(&self, method: MethodId, count: usize) -> bool {
        [false, true].into_iter().any(|is_spread| self.takes(Choice { method, is_spread }, count))
    }

    fn takes(&self, Choice { method, is_spread }: Choice, count: usize) -> bool {
        let declared = self.binder.signature(method).parameters.len();
        if is_spread {
            self.binder.method(method).flags.contains(Flags::VARARGS) && count + 1 >= declared
        } else {
            count == declared
        }
    }

    /// `None` if no method applies, or if the choice would rest on a type that is not known.
    pub(super) fn choose(&mut self, callee: &Callee, arguments: &[ExprId]) -> Option<Choice> {
        let choices = [false, true]
            .into_iter()
            .flat_map(|is_spread| callee.candidates.iter().map(move |&method| Choice { method, is_spread }));
        let mut choices: Vec<Choice> = choices.filter(|&choice| self.takes(choice, arguments.len())).collect();
        if choices.len() > 1 {
            for phase in [Phase::Strict, Phase::Loose, Phase::Varargs] {
                let mut applicable = Vec::new();
                let mut doubtful = Vec::new();
                for &choice in choices.iter().filter(|choice| choice.is_spread == (phase == Phase::Varargs)) {
                    if self.is_applicable(callee, choice, arguments, phase) {
                        applicable.push(choice);
                        doubtful.extend(self.solver.is_doubtful.then_some(choice.method));
                    }
                }
                if !applicable.is_empty() {
                    let best = self.most_specific(callee, &applicable, arguments)?;
                    let is_rival =
                        |other: &Choice| !self.binder.have_same_signature(&callee.site, best.method, other.method);
                    let is_guess =
                        doubtful.contains(&best.method) && self.plausible(choices, arguments).iter().any(is_rival);
                    return (!is_guess).then_some(best);
                }
            }
        }
        // Erased types are enough when there is nothing to choose from.
        choices = self.plausible(choices, arguments);
        choices.first().copied().filter(|first| choices.iter().all(|other| other.method == first.method))
    }

    fn plausible(&mut self, mut choices: Vec<Choice>, arguments: &[ExprId]) -> Vec<Choice> {
        choices.retain(|choice| {
            let parameters = &self.binder.signature(choice.method).parameters;
            arguments.iter().enumerate().all(|(index, id)| {
                let erased = self.binder.erasure(parameter_at(parameters, index, choice.is_spread));
                self.open.contains_key(id) || self.solver.is_convertible(&self.exprs[*id].ty, &erased, true)
            })
        });
        choices
    }

    fn is_applicable(&mut self, callee: &Callee, choice: Choice, arguments: &[ExprId], phase: Phase) -> bool {
        self.tentatively(|it| {
            let instance = it.instantiate(callee, choice.method);
            it.solver.is_doubtful = false;
            let mut arguments = arguments.iter().enumerate();
            arguments.all(|(index, &id)| {
                it.fits(id, parameter_at(&instance.parameters, index, choice.is_spread), phase != Phase::Strict)
            })
        })
    }

    fn tentatively(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let snapshot = self.solver.snapshot();
        let answer = test(self);
        self.solver.roll_back(snapshot);
        answer
    }

    fn most_specific(&mut self, callee: &Callee, applicable: &[Choice], arguments: &[ExprId]) -> Option<Choice> {
        let binder = self.binder;
        let mut best = applicable.iter().copied().filter(|this| {
            applicable.iter().all(|that| {
                this.method == that.method
                    || binder.have_same_signature(&callee.site, this.method, that.method)
                    || self.tentatively(|it| it.is_as_specific(callee, *this, that.method, arguments))
            })
        });
        let first = best.next()?;
        best.try_fold(first, |kept, other| {
            let is_concrete = |method: MethodId| {
                !binder.is_interface(method.class) && !binder.method(method).flags.contains(Flags::ABSTRACT)
            };
            let prevails = !is_concrete(kept.method)
                && (binder.is_subclass(other.method.class, kept.method.class)
                    || binder.has_narrower_result(&callee.site, other.method, kept.method));
            binder.have_same_signature(&callee.site, kept.method, other.method).then_some(if prevails {
                other
            } else {
                kept
            })
        })
    }

    fn is_as_specific(&mut self, callee: &Callee, this: Choice, that: MethodId, arguments: &[ExprId]) -> bool {
        let these = self.instantiate_with(callee, this.method, |_, variable| Type::Variable(variable)).parameters;
        let those = self.instantiate(callee, that).parameters;
        (0..arguments.len().max(these.len()).max(those.len())).all(|index| {
            let [narrow, wide] = [&these, &those].map(|parameters| parameter_at(parameters, index, this.is_spread));
            let by_function =
                arguments.get(index).and_then(|&argument| self.is_better_function(argument, narrow, wide));
            by_function.unwrap_or_else(|| self.solver.is_subtype(narrow, wide))
        })
    }

    /// Compares two unrelated functional interfaces by what a lambda or method reference returns (JLS 15.12.2.5).
    fn is_better_function(&mut self, argument: ExprId, narrow: &Type, wide: &Type) -> Option<bool> {
        let open = self.open(argument)?;
        let (this, that) = (narrow.class()?, wide.class()?);
        if self.binder.is_subclass(this, that) || self.binder.is_subclass(that, this) {
            return None;
        }
        let gives_primitives: Vec<bool> = match &*open {
            Open::Lambda(lambda) => lambda.explicit.as_ref()?.1.iter().map(|&id| self.ty(id).is_primitive()).collect(),
            Open::Reference(reference) => vec![self.exact_signature(reference)?.1.is_primitive()],
            Open::Branches(values) => {
                return values
                    .iter()
                    .try_fold(true, |all, &id| Some(all && self.is_better_function(id, narrow, wide)?));
            }
            Open::Call(_) => return None,
        };
        let (this, that) = (self.function_type(narrow)?, self.function_type(wide)?);
        let same_parameters =
            this.parameters.iter().zip(&that.parameters).all(|(this, that)| self.solver.is_same(this, that));
        Some(
            same_parameters
                && match (&this.result, &that.result) {
                    (_, &Type::VOID) => true,
                    (&Type::VOID, _) => false,
                    (this, that) if this.is_primitive() != that.is_primitive() => {
                        !gives_primitives.is_empty() && gives_primitives.iter().all(|&it| it == this.is_primitive())
                    }
                    (this, that) => self.solver.is_subtype(this, that),
                },
        )
    }

    /// The signature of a method at a call, with a fresh inference variable for each type argument that is not given.
    pub(super) fn instantiate(&mut self, callee: &Callee, method: MethodId) -> Instance {
        self.instantiate_with(callee, method, |it, _| it.solver.fresh())
    }

    fn instantiate_with(
        &mut self,
        callee: &Callee,
        method: MethodId,
        value_for: fn(&mut Self, TypeVariable) -> Type,
    ) -> Instance {
        let binder = self.binder;
        let (symbol, signature) = (binder.method(method), binder.signature(method));
        let mut names = Vec::new();
        let mut values = Vec::new();
        let mut inferred = Vec::new();
        let creates = symbol.is_constructor();
        let mut result = if creates { callee.site.clone() } else { self.declared_result(&callee.site, method) };
        if let Some(class) = callee.site.class().filter(|_| callee.is_diamond) {
            result = binder.this_type(class);
            inferred.extend_from_slice(binder.type_parameters(class));
        } else if !symbol.is_static() {
            let owner = binder.owner_in(&callee.site, method.class);
            if binder.is_raw(&owner) {
                let parameters = signature.parameters.iter().map(|ty| binder.erasure(ty)).collect();
                return Instance { variables: Vec::new(), parameters, result: binder.erasure(&result) };
            }
            names.extend_from_slice(binder.type_parameters(method.class));
            values.extend_from_slice(owner.arguments());
        }
        let own = binder.method_type_parameters(method);
        if own.len() == callee.type_arguments.len() {
            names.extend(own);
            values.extend_from_slice(&callee.type_arguments);
        } else {
            inferred.extend(own);
        }
        let variables: Vec<Type> = inferred.iter().map(|&variable| value_for(self, variable)).collect();
        names.extend_from_slice(&inferred);
        values.extend_from_slice(&variables);
        if names.is_empty() {
            return Instance { variables, parameters: signature.parameters.clone(), result };
        }
        for (variable, value) in inferred.iter().zip(&variables) {
            self.solver.is_subtype(value, &binder.declared_bound(*variable).substitute(&names, &values));
        }
        if !creates || callee.is_diamond {
            result = result.substitute(&names, &values);
        }
        let parameters = signature.parameters.iter().map(|ty| ty.substitute(&names, &values)).collect();
        Instance { variables, parameters, result }
    }

    /// `getClass` and an array's `clone` have types that their declarations do not show (JLS 4.3.2 and 10.7).
    fn declared_result(&self, site: &Type, method: MethodId) -> Type {
        let binder = self.binder;
        let name = binder.method(method).name;
        if name == name!("getClass") && binder.is_object_method(method) {
            binder.parameterized(binder.known(Known::Class), vec![Type::wildcard(Some(binder.erasure(site)), None)])
        } else if name == name!("clone") && site.element().is_some() {
            site.clone()
        } else {
            binder.signature(method).result.clone()
        }
    }

    /// Commits the arguments to the chosen method, and gives the call's type with what is left to infer.
    pub(super) fn apply(
        &mut self,
        callee: &Callee,
        choice: Choice,
        values: Vec<ExprId>,
    ) -> (Arguments, Type, Inference) {
        let binder = self.binder;
        let Instance { variables, parameters, mut result } = self.instantiate(callee, choice.method);
        let mut inference = Inference { variables, waiting: Vec::new() };
        let mut is_unchecked = false;
        for (index, &value) in values.iter().enumerate() {
            let parameter = parameter_at(&parameters, index, choice.is_spread);
            is_unchecked |= binder.is_unchecked(self.ty(value), parameter);
            self.attach(value, parameter, &mut inference);
        }
        if is_unchecked && !binder.method(choice.method).is_constructor() {
            let declared = &binder.signature(choice.method).result;
            result = binder.erasure(if inference.variables.is_empty() { &result } else { declared });
        }
        (Arguments { values, parameters, is_spread: choice.is_spread }, result, inference)
    }
}
