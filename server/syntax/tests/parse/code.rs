//! The shapes of statements and expressions.

use clinit_syntax::ast::{Expr, ExprKind, LambdaBody, StmtKind, Type};
use clinit_syntax::{mentions, parse_block, parse_initializer};
use model::Name;

use crate::{GRAMMAR, slice, walk, whole};

fn shape(text: &str, expression: &Expr) -> String {
    let of = |inner: &Expr| shape(text, inner);
    match &expression.kind {
        ExprKind::Binary { first, rest } => {
            rest.iter().fold(of(first), |left, (op, right)| format!("({left} {op:?} {})", of(right)))
        }
        ExprKind::Unary { op, operand } => format!("({op:?} {})", of(operand)),
        ExprKind::Assign { op, target, value } => format!("({} {op:?}= {})", of(target), of(value)),
        ExprKind::Conditional { condition, then, otherwise } => {
            format!("({} ? {} : {})", of(condition), of(then), of(otherwise))
        }
        ExprKind::Cast { types, operand } => format!("(cast{} {})", types.len(), of(operand)),
        ExprKind::InstanceOf { operand, .. } | ExprKind::Matches { operand, .. } => format!("(test {})", of(operand)),
        ExprKind::Lambda(lambda) => match &lambda.body {
            LambdaBody::Expr(body) => format!("(lambda{} {})", lambda.parameters.len(), of(body)),
            LambdaBody::Block(_) => "block lambda".to_owned(),
        },
        ExprKind::Call(call) => format!("call{}", call.arguments.len()),
        ExprKind::New(new) => format!("diamond {}", new.is_diamond),
        ExprKind::MethodReference(reference) => format!("({} :: {})", of(&reference.target), reference.name.name),
        ExprKind::Type(ty) => format!("type {}", slice(text, ty.span())),
        ExprKind::Error => "error".to_owned(),
        _ => slice(text, expression.span).to_owned(),
    }
}

#[test]
fn the_whole_grammar_parses_with_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(walk::faults(&format!("\u{feff}{}\u{1a}", GRAMMAR.replace('\n', ending))), []);
    }
}

#[test]
fn expressions_group_as_the_language_says() {
    for (text, expected) in [
        ("a - b - c * d << e", "(((a Sub b) Sub (c Mul d)) Shl e)"),
        ("a || b && c | d ^ e & f == g", "(a Or (b And (c BitOr (d BitXor (e BitAnd (f Eq g))))))"),
        ("a >>>= b >> c >= d", "(a Some(Ushr)= ((b Shr c) Ge d))"),
        ("a > > b", "error"),
        ("a = b ? c : d ? e : f", "(a None= (b ? c : (d ? e : f)))"),
        ("a + b instanceof C c == d", "((test (a Add b)) Eq d)"),
        ("a && b instanceof C", "(a And (test b))"),
        ("(a) - b", "((a) Sub b)"),
        ("(int) - b++ * c", "((cast1 (Minus (PostIncrement b))) Mul c)"),
        ("(A & B<C>) x -> (y, z) -> y + z", "(cast2 (lambda1 (lambda2 (y Add z))))"),
        ("(a < b) & (c & d)", "((a < b) BitAnd (c & d))"),
        ("f(a < b, c > d)", "call2"),
        ("a.B<C, D>[]::new", "(type a.B<C, D>[] :: <init>)"),
        ("a.b::c", "(a.b :: c)"),
        ("new A<>()", "diamond true"),
        ("new A<B>()", "diamond false"),
        (r"a \u002b\uu003d b // \u000a * c", "(a Some(Add)= (b Mul c))"),
        (r"a // \\u000a * c", "a"),
        ("f(a, )", "error"),
    ] {
        assert_eq!(shape(text, &parse_initializer(text, whole(text))), expected, "{text}");
    }
}

#[test]
fn statements_are_told_apart() {
    let text =
        "{ a<b> c, d[]; a.b[0] = 1; var e = 1; yield(); record r; record R() {} x.super(); if (a) if (b) ; else ; }";
    let block = parse_block(text, whole(text));
    assert!(!block.has_errors);
    let kinds: Vec<_> = block.statements.iter().map(|statement| &statement.kind).collect();
    use StmtKind::{ConstructorCall, Expr, If, Local};
    let [Local(generic), Expr(_), Local(inferred), Expr(_), Local(_), StmtKind::Type(_), call, branch] = kinds[..]
    else {
        panic!("{kinds:#?}")
    };
    assert!(matches!((&generic[0].ty, &generic[1].ty), (Type::Named(..), Type::Array(..))));
    assert!(matches!(inferred[0].ty, Type::Inferred(_)));
    assert!(matches!(call, ConstructorCall { is_super: true, outer: Some(_), .. }));
    assert!(matches!(branch, If { otherwise: None, .. }));
}

#[test]
fn only_a_switch_expression_yields() {
    let text = "switch (a) { case B -> f(); }";
    let ExprKind::Switch(switch) = parse_initializer(text, whole(text)).kind else { panic!() };
    assert!(matches!(switch.cases[0].body[0].kind, StmtKind::Yield(_)));
    let text = &format!("{{ {text} }}");
    let StmtKind::Switch(switch) = &parse_block(text, whole(text)).statements[0].kind else { panic!() };
    assert!(matches!(switch.cases[0].body[0].kind, StmtKind::Expr(_)));
}

#[test]
fn mentions_finds_whole_and_disguised_names() {
    let finds = |text: &str| mentions(text, whole(text), &[Name::new("other"), Name::new("load")]);
    assert!(finds("load") && finds("x.load()") && finds(r"l\u006fad") && finds("lo\u{200b}ad") && finds("é + load"));
    assert!(!finds("loader.reload()") && !finds("loadé") && !finds(""));
}
