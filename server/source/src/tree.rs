//! Bound code: each name is a symbol and each expression has a type. Conversions are still implicit.

use model::ir::{BinaryOp, Comparison};
use model::{Constant, ForwardKind, Name, Span};
use rustc_hash::FxHashSet;

use crate::scope::{Local, Notes};
use crate::symbols::{ClassId, FieldId, MethodId};
use crate::types::Type;

/// The bound code of a method, a constructor or one initializer.
pub(crate) struct Tree {
    pub exprs: Vec<Expr>,
    pub function: Function,
    pub findings: Findings,
}

/// What binding learns about a piece of code as a whole.
#[derive(Default)]
pub(crate) struct Findings {
    pub notes: Notes,
    /// It is not valid Java, so the tree is only a guess at what is meant.
    pub is_broken: bool,
    /// The local and anonymous classes that it declares.
    pub classes: Vec<ClassId>,
    /// What it may need from the code around its class, by offset.
    pub uses: Vec<(u32, Use)>,
    /// The variables that change in the middle of an expression.
    pub unstable: FxHashSet<Local>,
    pub illegal_reads: Vec<(ForwardKind, FieldId, Span)>,
    pub table_switches: Vec<TableSwitch>,
    pub assertions: Vec<(Turn, Span)>,
}

pub(crate) enum Use {
    Variable(Local),
    /// A local class that is declared or instantiated, with all that it captures.
    Class(ClassId),
}

/// A switch on an enum that goes through a `$SwitchMap$` table.
#[derive(Clone)]
pub(crate) struct TableSwitch {
    pub class: ClassId,
    pub constants: Vec<FieldId>,
    pub span: Span,
    pub turn: Turn,
}

/// Orders the statements of a file as javac comes to desugar them.
pub(crate) type Turn = (u32, std::cmp::Reverse<u32>, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExprId(pub usize);

impl std::ops::Index<ExprId> for Vec<Expr> {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self[id.0]
    }
}

impl std::ops::IndexMut<ExprId> for Vec<Expr> {
    fn index_mut(&mut self, id: ExprId) -> &mut Expr {
        &mut self[id.0]
    }
}

pub(crate) struct Function {
    pub parameters: Vec<Local>,
    /// The variables of patterns, which outlive the expressions that declare them.
    pub bindings: Vec<Local>,
    pub result: Type,
    pub body: Stmt,
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// What a finding underlines, as [`model::ir::Inst::span`] describes it.
    pub span: Span,
}

pub(crate) enum ExprKind {
    /// What did not bind, with the operands that still run.
    Unknown(Vec<ExprId>),
    Constant(Constant),
    Local(Local),
    /// The instance of this class or of one around it.
    This(ClassId),
    /// A static field has a `receiver` only if it is named through an expression.
    Field {
        receiver: Option<ExprId>,
        field: FieldId,
        qualifier: ClassId,
    },
    Length(ExprId),
    Index {
        array: ExprId,
        index: ExprId,
    },
    ClassLiteral(Type),
    Call(Box<Call>),
    New(Box<Construction>),
    NewArray {
        lengths: Vec<ExprId>,
    },
    Array {
        elements: Vec<ExprId>,
    },
    /// The operand, after a check that it is not null.
    NonNull(ExprId),
    Negate(ExprId),
    Not(ExprId),
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    },
    Compare {
        comparison: Comparison,
        operands: Type,
        left: ExprId,
        right: ExprId,
    },
    /// `&&` stops at `false`, and `||` at `true`.
    Logical {
        stops_at: bool,
        operands: Vec<ExprId>,
    },
    Concat(Vec<ExprId>),
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// A compound assignment, `++` or `--`. `operation` is the type that it computes in, `String` for a concatenation.
    Update {
        op: BinaryOp,
        operation: Type,
        target: ExprId,
        value: ExprId,
        gives_old_value: bool,
    },
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Cast(ExprId),
    Matches {
        operand: ExprId,
        pattern: Box<Pattern>,
    },
    Closure(Box<Closure>),
    Switch(Box<Switch>),
}

/// The three-way comparison after which `comparison` treats NaN as Java does.
pub(crate) fn three_way(comparison: Comparison) -> BinaryOp {
    if matches!(comparison, Comparison::Lt | Comparison::Le) { BinaryOp::CompareGreater } else { BinaryOp::CompareLess }
}

/// The type of the right operand of an operation that computes in `ty`.
pub(crate) fn right_type(op: BinaryOp, ty: &Type) -> &Type {
    if matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr) { &Type::INT } else { ty }
}

pub(crate) struct Call {
    pub method: MethodId,
    /// The erased qualifying type (JLS 13.1).
    pub qualifier: Type,
    pub receiver: Option<ExprId>,
    pub is_super: bool,
    pub arguments: Arguments,
}

pub(crate) struct Construction {
    pub constructor: MethodId,
    pub outer: Option<ExprId>,
    /// The name and ordinal of an enum constant.
    pub constant: Option<(Name, i32)>,
    pub arguments: Arguments,
}

#[derive(Default)]
pub(crate) struct Arguments {
    pub values: Vec<ExprId>,
    /// With the type arguments of this call.
    pub parameters: Vec<Type>,
    /// Whether the values from the last parameter on go into a new array.
    pub is_spread: bool,
}

/// A lambda. A method reference is the lambda that makes its call.
pub(crate) struct Closure {
    /// `None` if there is no functional interface to implement.
    pub method: Option<MethodId>,
    pub function: Function,
    pub is_reference: bool,
    /// The value before `::`, and the variable through which `function` reads it.
    pub receiver: Option<(Local, ExprId)>,
}

pub(crate) struct Pattern {
    pub ty: Type,
    /// Whether it matches every value of its operand's type, and null too when it is nested.
    pub is_total: bool,
    pub binding: Option<Local>,
    /// For a record: each accessor's call on `binding`, with the pattern for its result.
    pub components: Option<Vec<(ExprId, Pattern)>>,
    pub span: Span,
}

pub(crate) struct Switch {
    pub selector: ExprId,
    pub dispatch: Dispatch,
    pub cases: Vec<Case>,
    /// Whether it throws when no case matches.
    pub is_exhaustive: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dispatch {
    Int,
    Ordinal,
    Table(ClassId),
    String,
    /// Each label is tried in turn.
    Tests,
}

pub(crate) struct Case {
    pub labels: Vec<Label>,
    pub guard: Option<ExprId>,
    pub body: Vec<Stmt>,
    pub falls_through: bool,
}

pub(crate) enum Label {
    Default,
    Null,
    Constant(Constant),
    EnumConstant(FieldId),
    Pattern(Pattern),
    Unknown,
}

pub(crate) enum Stmt {
    Block(Vec<Stmt>),
    /// The variable lives to the end of the enclosing block.
    Declare(Local, Option<ExprId>),
    Expr(ExprId),
    If {
        branches: Vec<(ExprId, Stmt)>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Labeled(Name, Box<Stmt>),
    Break(Option<Name>, Span),
    Continue(Option<Name>, Span),
    Yield(ExprId),
    Return(Option<ExprId>, Span),
    Throw(ExprId, Span),
    Assert {
        condition: ExprId,
        message: Option<ExprId>,
        span: Span,
    },
    Synchronized {
        lock: ExprId,
        body: Box<Stmt>,
        span: Span,
    },
    Catching {
        body: Box<Stmt>,
        catches: Vec<Catch>,
    },
    Finally {
        body: Box<Stmt>,
        finalizer: Box<Stmt>,
        span: Span,
    },
    /// `close` runs after `body`, unless `resource` is null.
    Resource {
        resource: Local,
        close: ExprId,
        body: Box<Stmt>,
    },
    /// `this(...)`, or `super(...)` followed by the instance initializers. `call` is a `New` unless it did not bind.
    Construct {
        call: ExprId,
        is_super: bool,
    },
    /// A syntax error, which may do anything with the variables in scope.
    Error(Span),
}

pub(crate) struct Loop {
    pub labels: Vec<Name>,
    pub condition: Option<ExprId>,
    pub tests_first: bool,
    pub body: Stmt,
    pub update: Vec<ExprId>,
    pub span: Span,
}

pub(crate) struct Catch {
    pub types: Vec<(Type, Span)>,
    pub variable: Local,
    pub body: Stmt,
}
