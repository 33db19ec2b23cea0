//! Subtyping with inference variables (JLS 18). A question about a variable is answered by bounding it.

use rustc_hash::FxHashSet;

use super::{Bounds, PrimitiveExt, Type};
use crate::Binder;
use crate::symbols::ClassId;

/// Subtyping is undecidable, so a question that goes deeper or takes more steps is answered with a doubtful yes.
const MAX_DEPTH: u32 = 64;
const MAX_STEPS: u32 = 20_000;

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Equal,
    /// The bound is a supertype of the variable.
    Upper,
    Lower,
}

#[derive(Default)]
struct Variable {
    bounds: Vec<(Relation, Type)>,
    value: Option<Type>,
    is_resolving: bool,
}

pub(crate) struct Solver<'a> {
    binder: &'a Binder,
    variables: Vec<Variable>,
    /// The variable that each bound was added to, for [`Solver::roll_back`].
    trail: Vec<usize>,
    depth: u32,
    steps: u32,
    /// Set by a yes that rests on a type that is not fully known.
    pub is_doubtful: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    variables: usize,
    trail: usize,
}

impl<'a> Solver<'a> {
    pub fn new(binder: &'a Binder) -> Solver<'a> {
        Solver { binder, variables: Vec::new(), trail: Vec::new(), depth: 0, steps: 0, is_doubtful: false }
    }

    pub fn fresh(&mut self) -> Type {
        self.variables.push(Variable::default());
        Type::Inferring(self.variables.len() - 1)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { variables: self.variables.len(), trail: self.trail.len() }
    }

    /// Forgets the variables and bounds made since. Nothing may have been resolved in between.
    pub fn roll_back(&mut self, snapshot: Snapshot) {
        for variable in self.trail.drain(snapshot.trail..) {
            self.variables[variable].bounds.pop();
        }
        self.variables.truncate(snapshot.variables);
    }

    /// Compatibility in a strict or loose invocation context (JLS 5.3).
    pub fn is_convertible(&mut self, from: &Type, to: &Type, allows_boxing: bool) -> bool {
        match (from, to) {
            (Type::Unknown, _) | (_, Type::Unknown) => self.doubt(),
            (Type::Primitive(from), Type::Primitive(to)) => from.widens_to(*to),
            (Type::Primitive(_), _) => {
                allows_boxing && *from != Type::VOID && self.is_subtype(&self.binder.boxed(from), to)
            }
            (_, Type::Primitive(_)) if !allows_boxing => false,
            (Type::Inferring(variable), Type::Primitive(primitive)) => {
                let mut bounds = self.variables[*variable].bounds.iter();
                match bounds.find_map(|(_, bound)| self.binder.unboxed(bound)) {
                    Some(unboxed) => unboxed.widens_to(*primitive),
                    None => self.is_subtype(from, &self.binder.boxed(to)),
                }
            }
            (_, Type::Primitive(to)) => self.binder.unboxed(from).is_some_and(|from| from.widens_to(*to)),
            _ => self.is_subtype(from, to),
        }
    }

    pub fn is_certain_subtype(&mut self, sub: &Type, sup: &Type) -> bool {
        self.is_doubtful = false;
        self.is_subtype(sub, sup) && !self.is_doubtful
    }

    /// A raw type counts as a subtype of each of its parameterizations.
    pub fn is_subtype(&mut self, sub: &Type, sup: &Type) -> bool {
        sub == sup || self.step(|solver| solver.subtype(sub, sup))
    }

    pub fn is_same(&mut self, left: &Type, right: &Type) -> bool {
        left == right || self.step(|solver| solver.same(left, right))
    }

    fn step(&mut self, question: impl FnOnce(&mut Self) -> bool) -> bool {
        self.steps = if self.depth == 0 { 0 } else { self.steps + 1 };
        if self.depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return self.doubt();
        }
        self.depth += 1;
        let answer = question(self);
        self.depth -= 1;
        answer
    }

    fn doubt(&mut self) -> bool {
        self.is_doubtful = true;
        true
    }

    fn subtype(&mut self, sub: &Type, sup: &Type) -> bool {
        let binder = self.binder;
        match (sub, sup) {
            (Type::Primitive(sub), Type::Primitive(sup)) => sub.widens_to(*sup),
            (Type::Primitive(_), _) | (_, Type::Primitive(_)) => false,
            (Type::Null, _) => true,
            (Type::Inferring(below), Type::Inferring(above)) => {
                self.bound(*below, Relation::Upper, sup) & self.bound(*above, Relation::Lower, sub)
            }
            (_, Type::Class(..)) if *sup == binder.object() && *sub != Type::Unknown => true,
            (Type::Inferring(variable), _) => self.bound(*variable, Relation::Upper, sup),
            (Type::Wildcard(_), _) => self.is_subtype(&binder.upper_bound(sub), sup),
            (_, Type::Inferring(variable)) => self.bound(*variable, Relation::Lower, sub),
            (Type::Unknown, _) | (_, Type::Unknown) => self.doubt(),
            (_, Type::Intersection(components)) => components.iter().all(|part| self.is_subtype(sub, part)),
            (_, Type::Captured(bounds) | Type::Wildcard(bounds))
                if bounds.lower.as_ref().is_some_and(|lower| self.is_subtype(sub, lower)) =>
            {
                true
            }
            (Type::Variable(variable), _) => self.is_subtype(&binder.declared_bound(*variable), sup),
            (Type::Captured(bounds), _) => bounds.upper.as_ref().is_some_and(|upper| self.is_subtype(upper, sup)),
            (Type::Array(sub), Type::Array(sup)) => !sub.is_primitive() && self.is_subtype(sub, sup),
            (Type::Intersection(components), _) => components.iter().any(|part| self.is_subtype(part, sup)),
            (_, Type::Class(class, arguments)) => self.is_subclass_with(sub, *class, arguments),
            _ => false,
        }
    }

    fn is_subclass_with(&mut self, sub: &Type, class: ClassId, arguments: &[Type]) -> bool {
        let binder = self.binder;
        let found = if arguments.is_empty() {
            binder.as_super(sub, class)
        } else {
            binder.as_super(&binder.capture(sub), class)
        };
        match found {
            Some(found) => found.arguments().iter().zip(arguments).all(|(inner, outer)| self.contains(outer, inner)),
            None => sub.class().is_some_and(|sub| binder.may_be_subclass(sub, class)) && self.doubt(),
        }
    }

    /// Containment of type arguments (JLS 4.5.1).
    fn contains(&mut self, outer: &Type, inner: &Type) -> bool {
        let Type::Wildcard(bounds) = outer else { return self.is_same(inner, outer) };
        let fits_below = bounds.upper.as_ref().is_none_or(|upper| self.is_subtype(inner, upper));
        fits_below && bounds.lower.as_ref().is_none_or(|lower| self.is_subtype(lower, inner.lower_bound()))
    }

    fn same(&mut self, left: &Type, right: &Type) -> bool {
        match (left, right) {
            (Type::Primitive(_), _) | (_, Type::Primitive(_)) => false,
            (Type::Inferring(first), Type::Inferring(second)) => {
                self.bound(*first, Relation::Equal, right) & self.bound(*second, Relation::Equal, left)
            }
            (Type::Inferring(_), Type::Wildcard(_)) | (Type::Wildcard(_), Type::Inferring(_)) => false,
            (Type::Inferring(variable), other) | (other, Type::Inferring(variable)) => {
                self.bound(*variable, Relation::Equal, other)
            }
            (Type::Unknown, _) | (_, Type::Unknown) => self.doubt(),
            (Type::Class(left, these), Type::Class(right, those)) => left == right && self.are_same(these, those),
            (Type::Intersection(these), Type::Intersection(those)) => self.are_same(these, those),
            (Type::Array(left), Type::Array(right)) => self.is_same(left, right),
            (Type::Wildcard(left) | Type::Captured(left), Type::Wildcard(right) | Type::Captured(right)) => {
                let object = self.binder.object();
                let upper = |bounds: &Bounds| bounds.upper.clone().unwrap_or_else(|| object.clone());
                self.is_same(&upper(left), &upper(right))
                    && self.are_same(left.lower.as_slice(), right.lower.as_slice())
            }
            _ => false,
        }
    }

    fn are_same(&mut self, these: &[Type], those: &[Type]) -> bool {
        these.len() == those.len() && these.iter().zip(those).all(|(left, right)| self.is_same(left, right))
    }

    /// Adds a bound with all that follows from it (JLS 18.3.1), and says whether the bounds can still be met.
    fn bound(&mut self, variable: usize, relation: Relation, ty: &Type) -> bool {
        let bounds = &mut self.variables[variable].bounds;
        if bounds.iter().any(|(known, bound)| *known == relation && bound == ty) {
            return true;
        }
        let earlier = bounds.len();
        bounds.push((relation, ty.clone()));
        self.trail.push(variable);
        let mut holds = true;
        for index in 0..earlier {
            let (other_relation, other) = &self.variables[variable].bounds[index];
            // Other bounds travel along a chain of variables, so its ends need no link of their own.
            let links_variables = matches!((ty, other), (Type::Inferring(_), Type::Inferring(_)));
            if links_variables || (relation, *other_relation) == (Relation::Lower, Relation::Lower) {
                continue;
            }
            let other = other.clone();
            holds &= match (relation, *other_relation) {
                (Relation::Equal, Relation::Equal) => self.is_same(ty, &other),
                (Relation::Upper, Relation::Upper) => self.agree_on_arguments(ty, &other),
                (Relation::Lower, _) | (_, Relation::Upper) => self.is_subtype(ty, &other),
                (Relation::Upper, _) | (_, Relation::Lower) => self.is_subtype(&other, ty),
            };
        }
        holds
    }

    /// Two upper bounds must parameterize a class that they share in the same way.
    fn agree_on_arguments(&mut self, left: &Type, right: &Type) -> bool {
        let view = |sub: &Type, sup: &Type| Some((self.binder.as_super(sub, sup.class()?)?, sup.clone()));
        let Some((left, right)) = view(left, right).or_else(|| view(right, left)) else { return true };
        left.arguments().iter().zip(right.arguments()).all(|pair| match pair {
            (Type::Wildcard(_), _) | (_, Type::Wildcard(_)) => true,
            (left, right) => self.is_same(left, right),
        })
    }

    /// Replaces the variables that are resolved.
    pub fn current(&self, ty: &Type) -> Type {
        if ty.is_proper() {
            return ty.clone();
        }
        ty.replace(&|part| match part {
            Type::Inferring(variable) => self.variables[*variable].value.clone(),
            _ => None,
        })
    }

    /// Resolves every variable in a type (JLS 18.4).
    pub fn resolved(&mut self, ty: &Type) -> Type {
        for variable in self.unresolved(ty) {
            self.resolve(variable);
        }
        self.current(ty)
    }

    pub fn unresolved(&self, ty: &Type) -> Vec<usize> {
        let mut found = Vec::new();
        ty.any(&mut |part| {
            if let Type::Inferring(variable) = *part
                && self.variables[variable].value.is_none()
            {
                found.push(variable);
            }
            false
        });
        found
    }

    /// These variables, and all on whose resolution theirs depends.
    pub fn dependencies(&self, mut pending: Vec<usize>) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        while let Some(variable) = pending.pop() {
            if found.insert(variable) {
                pending.extend(self.variables[variable].bounds.iter().flat_map(|(_, bound)| self.unresolved(bound)));
            }
        }
        found
    }

    fn resolve(&mut self, variable: usize) {
        let state = &mut self.variables[variable];
        if state.value.is_some() || state.is_resolving {
            return;
        }
        state.is_resolving = true;
        let value = self.choose(variable);
        self.variables[variable].value = Some(value.clone());
        self.is_same(&Type::Inferring(variable), &value);
    }

    fn choose(&mut self, variable: usize) -> Type {
        if let Some(value) = self.proper_bounds(variable, Relation::Equal).into_iter().next() {
            return value;
        }
        self.resolve_inside(variable, Relation::Equal);
        self.resolve_inside(variable, Relation::Lower);
        if let Some(value) = self.least_value(variable) {
            return value;
        }
        self.resolve_inside(variable, Relation::Upper);
        for above in self.bounds(variable, Relation::Upper) {
            if let Type::Inferring(above) = above
                && self.bounds(above, Relation::Lower).iter().any(|bound| !matches!(bound, Type::Inferring(_)))
            {
                self.resolve(above);
            }
        }
        self.least_value(variable).unwrap_or_else(|| {
            // What is still not proper mentions the variable itself, as `T extends Comparable<T>` does.
            let mut bounds = self.bounds(variable, Relation::Equal);
            bounds.extend(self.bounds(variable, Relation::Upper));
            let proper = bounds.into_iter().map(|it| if it.is_proper() { it } else { self.binder.erasure(&it) });
            self.binder.greatest_lower_bound(proper)
        })
    }

    fn least_value(&self, variable: usize) -> Option<Type> {
        self.proper_bounds(variable, Relation::Equal).into_iter().next().or_else(|| {
            let lower = self.proper_bounds(variable, Relation::Lower);
            (!lower.is_empty()).then(|| self.binder.least_upper_bound(&lower))
        })
    }

    /// Resolves the variables nested in bounds. A bound that is itself a variable has passed on its own bounds.
    fn resolve_inside(&mut self, variable: usize, relation: Relation) {
        for bound in self.bounds(variable, relation) {
            if !matches!(bound, Type::Inferring(_)) {
                self.resolved(&bound);
            }
        }
    }

    fn bounds(&self, variable: usize, relation: Relation) -> Vec<Type> {
        let bounds = self.variables[variable].bounds.iter().filter(|(kind, _)| *kind == relation);
        bounds.map(|(_, bound)| self.current(bound)).collect()
    }

    fn proper_bounds(&self, variable: usize, relation: Relation) -> Vec<Type> {
        let mut bounds = self.bounds(variable, relation);
        bounds.retain(Type::is_proper);
        bounds
    }
}
