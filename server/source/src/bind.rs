//! Binds parsed code into a [`Tree`], as javac's attribution does.
//!
//! Each expression is bound once, bottom-up. One whose type depends on its target stays open until [`poly`] closes it.

mod broken;
mod calls;
mod constructors;
mod expressions;
mod flow;
mod lambdas;
mod names;
mod operators;
mod overloads;
mod patterns;
mod poly;
mod references;
mod statements;

use std::rc::Rc;

use model::{Constant, ElementValue, Flags, Span};
use rustc_hash::FxHashMap;
use syntax::ast;

use crate::file::Unit;
use crate::scope::{Entry, Local, Place, Scope};
use crate::symbols::{ClassId, Creation, FieldId, MethodId, SourceClass};
use crate::tree::{Expr, ExprId, ExprKind, Findings, Function, Stmt, Tree};
use crate::types::{Solver, Type};
use crate::walk::Code;
use crate::{Binder, Limit};

/// Binds one unit. With a `cursor`, the tree's notes say which class is named there.
pub(crate) fn unit(binder: &Binder, class: ClassId, source: &SourceClass, unit: Unit, cursor: Option<u32>) -> Tree {
    let code = Code::parse(binder.text_of(source), &source.declaration, unit);
    let method = binder.method_of(class, unit);
    let place = if source.declaration.is_static(unit) { Place::Static } else { Place::Instance };
    let scope = method.and_then(|method| binder.method_scope(method)).unwrap_or_else(|| source.scope(class, place));
    let mut body = BodyBinder::new(binder, class, scope);
    body.findings.notes.cursor = cursor;
    body.findings.is_broken = code.has_errors;
    let function = match (method, binder.field_of(class, unit)) {
        (Some(method), _) => body.method(method, &code),
        (None, field) => {
            body.role = Role::Initializer { field, is_static: place == Place::Static };
            let statement = match (unit, field) {
                (Unit::EnumConstant(index), Some(field)) => {
                    let constant = &source.declaration.syntax.constants[index];
                    let value = body.enum_constant(constant, index, &code.expressions);
                    body.initialize(field, value, constant.name.span)
                }
                (_, Some(field)) => body.field_initializer(field, &code),
                (_, None) => {
                    // A broken block is bound all the same, for its local classes and for hovers.
                    let block = body.block(&code.statements);
                    if body.findings.is_broken {
                        body.unknown_block(binder.text_of(source), code.span, place == Place::Static)
                    } else {
                        block
                    }
                }
            };
            body.function(Vec::new(), statement)
        }
    };
    if body.findings.is_broken {
        let (limit, span) = code.passed_limit(binder.text_of(source)).unwrap_or((Limit::InvalidCode, code.span));
        binder.note_limit(limit, class, Some(span));
    }
    body.finish(function)
}

/// Binds a constructor that is not written out.
pub(crate) fn implicit_constructor(binder: &Binder, constructor: MethodId) -> Option<Tree> {
    let code = Code::default();
    let mut body = BodyBinder::new(binder, constructor.class, binder.method_scope(constructor)?);
    let function = body.method(constructor, &code);
    Some(body.finish(function))
}

/// The value of a field, if its initializer is a constant expression. The error lists fields to evaluate first.
pub(crate) fn constant_value(
    binder: &Binder,
    field: FieldId,
    initializer: &ast::Expr,
) -> Result<Option<Constant>, Vec<FieldId>> {
    let Some((mut body, value)) = initializer_value(binder, field, initializer, Some(Vec::new())) else {
        return Ok(None);
    };
    match body.unevaluated.take().filter(|fields| !fields.is_empty()) {
        Some(fields) => Err(fields),
        None => Ok(body.constant_as(value, binder.field_type(field))),
    }
}

/// The fields other than constants that a field's initializer names, and whether it has a name that did not bind.
pub(crate) fn fields_read(binder: &Binder, field: FieldId, initializer: &ast::Expr) -> (Vec<FieldId>, bool) {
    let Some((body, _)) = initializer_value(binder, field, initializer, None) else { return Default::default() };
    let read = |expr: &Expr| if let ExprKind::Field { field, .. } = expr.kind { Some(field) } else { None };
    (body.exprs.iter().filter_map(read).collect(), !body.findings.notes.unresolved.is_empty())
}

/// The value of an annotation's element of type `ty`, which is unknown if the annotation's class is missing.
pub(crate) fn element_value(
    binder: &Binder,
    class: ClassId,
    scope: Scope,
    value: &ast::Expr,
    ty: &Type,
) -> ElementValue {
    let mut body = BodyBinder::new(binder, class, scope);
    let value = body.standalone(value);
    match &body.exprs[value].kind {
        ExprKind::Constant(constant) => ElementValue::Constant(body.constant_as(value, ty).unwrap_or(constant.clone())),
        ExprKind::ClassLiteral(named) => ElementValue::Class(binder.descriptor(named)),
        ExprKind::Field { field, .. } if binder.field(*field).flags.contains(Flags::ENUM) => {
            ElementValue::Enum { class: binder.symbol(field.class).name, constant: binder.field(*field).name }
        }
        _ => ElementValue::Unknown,
    }
}

fn initializer_value<'a>(
    binder: &'a Binder,
    field: FieldId,
    value: &'a ast::Expr,
    unevaluated: Option<Vec<FieldId>>,
) -> Option<(BodyBinder<'a>, ExprId)> {
    let scope = binder.source(field.class)?.scope(field.class, Place::Instance);
    let mut body = BodyBinder { unevaluated, ..BodyBinder::new(binder, field.class, scope) };
    let value = body.standalone(value);
    Some((body, value))
}

/// What the code is for, as far as the rules on reading fields care.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Method,
    Constructor,
    /// `field` is `None` in a block.
    Initializer {
        field: Option<FieldId>,
        is_static: bool,
    },
}

/// The state of the innermost method or lambda.
#[derive(Default)]
struct Frame {
    bindings: Vec<Local>,
    /// In a lambda, the values returned so far, which are still open.
    returned: Option<Vec<ExprId>>,
    /// In a lambda, where its body ends.
    lambda_end: Option<u32>,
    /// The values yielded so far, for each enclosing switch expression.
    yielded: Vec<Vec<ExprId>>,
}

struct BodyBinder<'a> {
    binder: &'a Binder,
    class: ClassId,
    role: Role,
    result: Type,
    scope: Scope,
    frame: Frame,
    /// The expression that makes up the statement being bound.
    statement: Span,
    exprs: Vec<Expr>,
    open: FxHashMap<ExprId, Rc<poly::Open<'a>>>,
    solver: Solver<'a>,
    /// Anonymous classes whose supertypes are still being inferred.
    diamonds: Vec<(ClassId, Creation)>,
    findings: Findings,
    /// While a constant is evaluated, the fields that it names and whose own values are not known yet.
    unevaluated: Option<Vec<FieldId>>,
}

impl<'a> BodyBinder<'a> {
    fn new(binder: &'a Binder, class: ClassId, scope: Scope) -> BodyBinder<'a> {
        BodyBinder {
            binder,
            class,
            role: Role::Method,
            result: Type::VOID,
            scope,
            frame: Frame::default(),
            statement: Span::default(),
            exprs: Vec::new(),
            open: FxHashMap::default(),
            solver: Solver::new(binder),
            diamonds: Vec::new(),
            findings: Findings::default(),
            unevaluated: None,
        }
    }

    fn method(&mut self, method: MethodId, code: &'a Code) -> Function {
        let binder = self.binder;
        let signature = binder.signature(method);
        let written = binder.parameter_syntax(method);
        let parameters = signature.parameters.iter().enumerate().map(|(index, ty)| match written.get(index) {
            Some(parameter) => self.declare(parameter.name, ty.clone(), None),
            None => Local::temporary(ty.clone(), Span::default()),
        });
        let parameters: Vec<Local> = parameters.collect();
        let body = if binder.method(method).is_constructor() {
            self.role = Role::Constructor;
            self.constructor_body(method, &parameters, code)
        } else {
            self.result = signature.result.clone();
            self.block(&code.statements)
        };
        self.function(parameters, body)
    }

    fn field_initializer(&mut self, field: FieldId, code: &'a Code) -> Stmt {
        let Some(initializer) = code.expressions.first() else { return Stmt::Block(Vec::new()) };
        let value = self.assigned(initializer, self.binder.field_type(field));
        self.initialize(field, value, self.binder.field(field).span)
    }

    /// Stores to a field of this class.
    fn initialize(&mut self, field: FieldId, value: ExprId, span: Span) -> Stmt {
        let is_static = self.binder.field(field).flags.contains(Flags::STATIC);
        let receiver = (!is_static).then(|| self.this(self.class, span));
        let ty = self.binder.field_type(field);
        let target = self.add(ExprKind::Field { receiver, field, qualifier: self.class }, ty.clone(), span);
        Stmt::Expr(self.add(ExprKind::Assign { target, value }, ty.clone(), span))
    }

    fn function(&mut self, parameters: Vec<Local>, body: Stmt) -> Function {
        Function { parameters, bindings: std::mem::take(&mut self.frame.bindings), result: self.result.clone(), body }
    }

    /// Puts the results of inference in place of its variables.
    fn finish(mut self, function: Function) -> Tree {
        let mut settle = |ty: &mut Type| {
            if !ty.is_proper() {
                *ty = self.solver.resolved(ty);
            }
        };
        for expr in &mut self.exprs {
            settle(&mut expr.ty);
            match &mut expr.kind {
                ExprKind::Call(call) => call.arguments.parameters.iter_mut().for_each(&mut settle),
                ExprKind::New(new) => new.arguments.parameters.iter_mut().for_each(&mut settle),
                ExprKind::Closure(closure) => settle(&mut closure.function.result),
                _ => {}
            }
        }
        for (class, mut creation) in self.diamonds {
            settle(&mut creation.supertype);
            self.binder.record_creation(class, creation);
        }
        Tree { exprs: self.exprs, function, findings: self.findings }
    }

    fn add(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.exprs.push(Expr { kind, ty, span });
        ExprId(self.exprs.len() - 1)
    }

    fn ty(&self, id: ExprId) -> &Type {
        &self.exprs[id].ty
    }

    fn constant(&self, id: ExprId) -> Option<&Constant> {
        match &self.exprs[id].kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    fn field_constant(&mut self, field: FieldId) -> Option<&'a Constant> {
        let Some(unevaluated) = &mut self.unevaluated else { return self.binder.constant(field) };
        let known = self.binder.known_constant(field);
        unevaluated.extend(known.is_none().then_some(field));
        known.flatten()
    }

    /// An operation that cannot be modelled.
    fn unknown(&mut self, operands: Vec<ExprId>, ty: Type, span: Span) -> ExprId {
        for &operand in &operands {
            self.close(operand, None);
        }
        self.add(ExprKind::Unknown(operands), ty, span)
    }

    /// A name that binds to nothing.
    fn unresolved(&mut self, operands: Vec<ExprId>, span: Span) -> ExprId {
        self.findings.notes.unresolved.push(span);
        self.unknown(operands, Type::Unknown, span)
    }

    fn this(&mut self, class: ClassId, span: Span) -> ExprId {
        self.add(ExprKind::This(class), self.binder.this_type(class), span)
    }

    /// An enclosing instance, or the receiver of a method reference.
    fn non_null(&mut self, value: ExprId) -> ExprId {
        match self.exprs[value].kind {
            ExprKind::New(_) | ExprKind::Constant(Constant::String(_)) => value,
            ExprKind::This(class) if class == self.class => value,
            _ => self.add(ExprKind::NonNull(value), self.ty(value).clone(), self.exprs[value].span),
        }
    }

    fn read(&mut self, local: &Local, span: Span) -> ExprId {
        self.add(ExprKind::Local(local.clone()), local.ty.clone(), span)
    }

    fn declare(&mut self, name: ast::Ident, ty: Type, constant: Option<Constant>) -> Local {
        let local = Local::new(name, ty, constant);
        self.scope.add(Entry::Variable(local.clone()));
        local
    }

    fn resolve_type(&mut self, ty: &ast::Type) -> Type {
        self.binder.resolve_type(&self.scope, ty, &mut self.findings.notes)
    }

    fn resolve_types(&mut self, types: &[ast::Type]) -> Vec<Type> {
        types.iter().map(|ty| self.resolve_type(ty)).collect()
    }

    /// Runs `bind` and forgets the names that it declares.
    fn scoped<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let locals = self.scope.locals.clone();
        let bound = bind(self);
        self.scope.locals = locals;
        bound
    }
}
