//! Statements, expressions and patterns. Chains of operators and of `else if` are flat, so that no tree is deep.

use model::{Constant, Span};

use super::{ClassBody, Ident, Parameter, Type, TypeDecl};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub statements: Vec<Stmt>,
    pub span: Span,
    /// Whether there is an error anywhere inside, deferred code aside.
    pub has_errors: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Empty,
    Block(Block),
    /// One declaration, with each of its variables.
    Local(Vec<Variable>),
    Type(Box<TypeDecl>),
    Expr(Expr),
    /// `if`, then each `else if`.
    If {
        branches: Vec<(Expr, Stmt)>,
        otherwise: Option<Box<Stmt>>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    For {
        init: Vec<Stmt>,
        condition: Option<Box<Expr>>,
        update: Vec<Expr>,
        body: Box<Stmt>,
    },
    ForEach {
        variable: Box<Variable>,
        iterable: Expr,
        body: Box<Stmt>,
    },
    Switch(Box<Switch>),
    Labeled {
        label: Ident,
        body: Box<Stmt>,
    },
    Break(Option<Ident>),
    Continue(Option<Ident>),
    Yield(Expr),
    Return(Option<Expr>),
    Throw(Expr),
    Assert {
        condition: Expr,
        message: Option<Box<Expr>>,
    },
    Synchronized {
        lock: Expr,
        body: Block,
    },
    Try(Box<Try>),
    /// `this(...)`, `super(...)` or `outer.super(...)`.
    ConstructorCall {
        is_super: bool,
        outer: Option<Box<Expr>>,
        type_arguments: Vec<Type>,
        arguments: Vec<Expr>,
    },
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub is_final: bool,
    pub ty: Type,
    /// May be `_`.
    pub name: Ident,
    pub initializer: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Try {
    pub resources: Vec<Resource>,
    pub body: Block,
    pub catches: Vec<Catch>,
    pub finally: Option<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    Declared(Variable),
    Existing(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    pub types: Vec<Type>,
    pub name: Ident,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Switch {
    pub selector: Expr,
    pub cases: Vec<Case>,
}

/// One `case` or `default`. In `case 1: case 2: f();` the first has no statements.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub labels: Vec<CaseLabel>,
    pub guard: Option<Expr>,
    /// Written with `->`, so it does not fall through.
    pub is_arrow: bool,
    /// `-> value;` is a `Yield` in a switch expression, and an `Expr` in a switch statement.
    pub body: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CaseLabel {
    Default,
    /// A constant, an enum constant's name or `null`.
    Value(Expr),
    Pattern(Pattern),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// `String s`, `String _` or `var s`.
    Binding {
        ty: Type,
        name: Ident,
    },
    Record {
        ty: Type,
        components: Vec<Pattern>,
        span: Span,
    },
    /// `_`
    Any(Span),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// A variable, or the start of a type's or package's name.
    Name(Ident),
    /// A field, or a longer name of a type or package.
    Select {
        target: Box<Expr>,
        name: Ident,
    },
    /// `this` or `Outer.this`.
    This(Option<Box<Type>>),
    /// `super` or `Outer.super`, as the target of a selection, a call or a method reference.
    Super(Option<Box<Type>>),
    /// `String[].class`
    ClassLiteral(Box<Type>),
    /// The target of a method reference that can only be a type: `int[]`, `List<T>`.
    Type(Box<Type>),
    Parenthesized(Box<Expr>),
    Index {
        array: Box<Expr>,
        index: Box<Expr>,
    },
    Call(Box<Call>),
    New(Box<New>),
    NewArray(Box<NewArray>),
    /// `{1, 2}`, as an initializer or inside another one.
    ArrayInitializer(Vec<Expr>),
    /// A minus before `2147483648` or `9223372036854775808L` finds the literal wrapped, which negation preserves.
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// A left fold over at least one operator of any precedence: `a * b + c * d` is `a`, `* b`, `+ (c * d)`.
    Binary {
        first: Box<Expr>,
        rest: Vec<(BinaryOp, Expr)>,
    },
    /// `op` is that of a compound assignment.
    Assign {
        op: Option<BinaryOp>,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// Several types for an intersection; never none.
    Cast {
        types: Vec<Type>,
        operand: Box<Expr>,
    },
    InstanceOf {
        operand: Box<Expr>,
        ty: Box<Type>,
    },
    /// `instanceof` with a pattern.
    Matches {
        operand: Box<Expr>,
        pattern: Box<Pattern>,
    },
    Lambda(Box<Lambda>),
    MethodReference(Box<MethodReference>),
    Switch(Box<Switch>),
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Boolean(bool),
    Char(u16),
    /// `null`, a number or a string.
    Constant(Constant),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub target: Option<Expr>,
    pub type_arguments: Vec<Type>,
    pub name: Ident,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct New {
    /// `outer.new Inner()`
    pub outer: Option<Expr>,
    pub type_arguments: Vec<Type>,
    pub ty: Type,
    pub is_diamond: bool,
    pub arguments: Vec<Expr>,
    pub body: Option<ClassBody>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewArray {
    /// The type of the whole array: `int[][]` for `new int[3][]`.
    pub ty: Type,
    pub lengths: Vec<Expr>,
    /// Present where `lengths` is empty.
    pub elements: Option<Vec<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    pub parameters: Vec<Parameter>,
    pub body: LambdaBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LambdaBody {
    Expr(Expr),
    Block(Block),
}

#[derive(Clone, Debug, PartialEq)]
pub struct MethodReference {
    pub target: Expr,
    pub type_arguments: Vec<Type>,
    /// `<init>` for `::new`.
    pub name: Ident,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
    Complement,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}
