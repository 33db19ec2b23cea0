//! Lambda expressions (JLS 15.27). A body is bound as soon as its parameter types are known.

use model::Span;
use syntax::ast::{self, LambdaBody};

use super::poly::{FunctionType, Open};
use super::{BodyBinder, Frame, flow};
use crate::scope::Scope;
use crate::tree::{Closure, ExprId, ExprKind, Function, Stmt};
use crate::types::Type;

pub(super) struct OpenLambda<'a> {
    syntax: &'a ast::Lambda,
    scope: Scope,
    /// The parameter types and the returned values of an explicitly typed lambda.
    pub explicit: Option<(Vec<Type>, Vec<ExprId>)>,
}

impl OpenLambda<'_> {
    pub fn is_explicit(&self) -> bool {
        self.explicit.is_some()
    }
}

impl<'a> BodyBinder<'a> {
    pub(super) fn lambda(&mut self, syntax: &'a ast::Lambda, span: Span) -> ExprId {
        let mut open = OpenLambda { syntax, scope: self.scope.clone(), explicit: None };
        let mut kind = ExprKind::Unknown(Vec::new());
        if !syntax.parameters.iter().any(|parameter| matches!(parameter.ty, ast::Type::Inferred(_))) {
            let types: Vec<Type> = syntax.parameters.iter().map(|parameter| self.resolve_type(&parameter.ty)).collect();
            let results;
            (kind, results) = self.lambda_body(&open, &types);
            open.explicit = Some((types, results));
        }
        self.add_open(kind, Type::Unknown, span, Open::Lambda(open))
    }

    /// Gives the closure and its returned values, which are still open.
    fn lambda_body(&mut self, lambda: &OpenLambda<'a>, types: &[Type]) -> (ExprKind, Vec<ExprId>) {
        let outer_scope = std::mem::replace(&mut self.scope, lambda.scope.clone());
        let lambda_end = Some(match &lambda.syntax.body {
            LambdaBody::Expr(value) => value.span.end,
            LambdaBody::Block(block) => block.span.end,
        });
        let outer_frame =
            std::mem::replace(&mut self.frame, Frame { returned: Some(Vec::new()), lambda_end, ..Frame::default() });
        let types = types.iter().cloned().chain(std::iter::repeat(Type::Unknown));
        let parameters =
            lambda.syntax.parameters.iter().zip(types).map(|(it, ty)| self.declare(it.name, ty, None)).collect();
        let body: Stmt = match &lambda.syntax.body {
            LambdaBody::Expr(value) => self.return_statement(Some(value), value.span),
            LambdaBody::Block(block) => self.block(&block.statements),
        };
        self.scope = outer_scope;
        let Frame { bindings, returned, .. } = std::mem::replace(&mut self.frame, outer_frame);
        let function = Function { parameters, bindings, result: Type::Unknown, body };
        let closure = Closure { method: None, function, is_reference: false, receiver: None };
        (ExprKind::Closure(Box::new(closure)), returned.unwrap_or_default())
    }

    /// For an implicitly typed lambda only the shape counts (JLS 15.12.2.1).
    pub(super) fn lambda_fits(
        &mut self,
        lambda: &OpenLambda<'a>,
        function: &FunctionType,
        has_wildcards: bool,
    ) -> bool {
        let is_void = function.result == Type::VOID;
        if lambda.syntax.parameters.len() != function.parameters.len() || !flow::has_shape(&lambda.syntax.body, is_void)
        {
            return false;
        }
        let Some((types, results)) = &lambda.explicit else { return true };
        self.parameters_fit(types, function, has_wildcards)
            && (is_void || results.iter().all(|&value| self.fits(value, &function.result, true)))
    }

    /// A wildcard in the target leaves room for a wider declared type (JLS 18.5.3).
    fn parameters_fit(&mut self, declared: &[Type], function: &FunctionType, has_wildcards: bool) -> bool {
        declared.iter().zip(&function.parameters).all(|(declared, expected)| {
            if has_wildcards && !declared.is_primitive() {
                self.solver.is_subtype(expected, declared) || expected.is_proper()
            } else {
                self.solver.is_same(expected, declared)
            }
        })
    }

    /// Gives the values that the lambda returns.
    pub(super) fn finish_lambda(
        &mut self,
        id: ExprId,
        lambda: &OpenLambda<'a>,
        function: Option<&FunctionType>,
        has_wildcards: bool,
    ) -> Vec<ExprId> {
        if let Some((types, results)) = &lambda.explicit {
            if let Some(function) = function {
                self.parameters_fit(types, function, has_wildcards);
            }
            return results.clone();
        }
        let types = function.map(|function| self.parameter_types(function)).unwrap_or_default();
        let (kind, results) = self.lambda_body(lambda, &types);
        self.exprs[id].kind = kind;
        results
    }

    pub(super) fn parameter_types(&mut self, function: &FunctionType) -> Vec<Type> {
        function.parameters.iter().map(|ty| self.solver.resolved(ty)).collect()
    }
}
