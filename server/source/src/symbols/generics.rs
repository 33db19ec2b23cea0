//! Type parameters and their bounds.

use syntax::ast;

use super::signature::SignatureReader;
use super::{ClassId, MethodId, cached};
use crate::Binder;
use crate::scope::{Notes, Place, Scope};
use crate::types::{Type, TypeVariable};

impl Binder {
    /// A class's own type parameters, then those of the classes that it is an inner member of.
    pub(crate) fn type_parameters(&self, class: ClassId) -> &[TypeVariable] {
        cached(&self.symbol(class).facts.type_parameters, || {
            let own = (0..self.own_type_parameter_count(class) as u32).map(|index| TypeVariable {
                class,
                method: None,
                index,
            });
            let outer = self.inner_member_of(class).map_or(&[][..], |outer| self.type_parameters(outer));
            own.chain(outer.iter().copied()).collect()
        })
        .as_slice()
    }

    pub(crate) fn own_type_parameter_count(&self, class: ClassId) -> usize {
        match self.source(class) {
            Some(source) => source.declaration.syntax.type_parameters.len(),
            None => SignatureReader::of_class(self, class).map_or(0, |reader| reader.parameter_names().len()),
        }
    }

    pub(crate) fn method_type_parameters(&self, method: MethodId) -> Vec<TypeVariable> {
        let variable = |index| TypeVariable { class: method.class, method: Some(method.index), index };
        (0..self.method_bounds(method).len() as u32).map(variable).collect()
    }

    pub(crate) fn declared_bound(&self, variable: TypeVariable) -> Type {
        let bounds = match variable.method {
            Some(index) => self.method_bounds(MethodId { class: variable.class, index }),
            None => self.class_bounds(variable.class),
        };
        bounds.get(variable.index as usize).cloned().unwrap_or_else(|| self.object())
    }

    fn class_bounds(&self, class: ClassId) -> &[Type] {
        cached(&self.symbol(class).facts.bounds, || {
            let bounds = match self.source(class) {
                Some(source) => {
                    self.resolve_bounds(&source.scope(class, Place::Header), &source.declaration.syntax.type_parameters)
                }
                None => SignatureReader::of_class(self, class).and_then(|mut it| it.bounds()).unwrap_or_default(),
            };
            self.without_cycles(bounds, class, None)
        })
        .as_slice()
    }

    fn method_bounds(&self, method: MethodId) -> &[Type] {
        cached(&self.method(method).facts().bounds, || {
            let bounds = match self.method_syntax(method).zip(self.method_scope(method)) {
                Some((syntax, scope)) => self.resolve_bounds(&scope, &syntax.type_parameters),
                None => SignatureReader::of_method(self, method).and_then(|mut it| it.bounds()).unwrap_or_default(),
            };
            self.without_cycles(bounds, method.class, Some(method.index))
        })
        .as_slice()
    }

    fn resolve_bounds(&self, scope: &Scope, parameters: &[ast::TypeParameter]) -> Vec<Type> {
        let resolve = |bound| self.resolve_type(scope, bound, &mut Notes::default());
        let bounds = parameters.iter().map(|parameter| match &parameter.bounds[..] {
            [] => self.object(),
            bounds => Type::intersection(bounds.iter().map(resolve).collect()),
        });
        bounds.collect()
    }

    /// Gives `Object` to a variable whose bound is illegal in a way that would make erasure endless.
    fn without_cycles(&self, bounds: Vec<Type>, class: ClassId, method: Option<u32>) -> Vec<Type> {
        let next = |bound: &&Type| match bound {
            Type::Variable(it) if it.class == class && it.method == method => bounds.get(it.index as usize),
            _ => None,
        };
        let is_legal = |bound| match bound {
            &Type::Variable(_) => std::iter::successors(Some(bound), next).nth(bounds.len()).is_none(),
            _ => bound.components().iter().all(|component| component.class().is_some()),
        };
        bounds.iter().map(|bound| if is_legal(bound) { bound.clone() } else { self.object() }).collect()
    }
}
