//! The values of literals.

use clinit_syntax::ast::{ExprKind, Literal};
use clinit_syntax::parse_initializer;
use model::Constant::{self, Double, Float, Int, Long};

use crate::whole;

fn literal(text: &str) -> Option<Literal> {
    match parse_initializer(text, whole(text)).kind {
        ExprKind::Literal(literal) => Some(literal),
        _ => None,
    }
}

#[test]
fn numbers_and_strings() {
    for (text, value) in [
        ("0", Int(0)),
        ("0_17", Int(15)),
        ("0b1_01", Int(5)),
        ("0xFFFF_ffff", Int(-1)),
        ("0x1e", Int(30)),
        ("2147483648", Int(i32::MIN)),
        ("9223372036854775808L", Long(i64::MIN)),
        (r"1\u0032l", Long(12)),
        ("1.", Double(1.0)),
        (".5e+1", Double(5.0)),
        ("09d", Double(9.0)),
        ("1.00000017881393432617187499f", Float(1.000_000_1)),
        ("0x1.fffffeP+127f", Float(f32::MAX)),
        ("0x0.000002P-126f", Float(f32::from_bits(1))),
        ("0x1.000001p0f", Float(1.0)),
        ("0x1.00000100000000000000001p0f", Float(1.0 + f32::EPSILON)),
        ("0x1.fffffffffffffP+1023", Double(f64::MAX)),
        ("0x0.0000000000001P-1022", Double(f64::from_bits(1))),
        ("0x.8p1d", Double(1.0)),
        (r#""a\tb\s\\u0041\u0041\101\477é😀""#, Constant::string("a\tb \\u0041AA'7é😀")),
        (r#""\u005cn\u005c"""#, Constant::string("\n\"")),
        (r#""\ud800""#, Constant::String([0xD800].into())),
        ("\"\"\" \r\n    a  \r\n\r\n      b\\\r\n    c\\s\r\n  \"\"\"", Constant::string("  a\n\n    b  c \n")),
        ("\"\"\"\n  \"a\"\n   b\"\"\"", Constant::string("\"a\"\n b")),
    ] {
        assert_eq!(literal(text), Some(Literal::Constant(value)), "{text}");
    }
}

#[test]
fn characters_and_booleans_keep_their_type() {
    assert_eq!(literal(r"'\''"), Some(Literal::Char(39)));
    assert_eq!(literal(r"'\uffff'"), Some(Literal::Char(0xFFFF)));
    assert_eq!(literal("false"), Some(Literal::Boolean(false)));
}

#[test]
fn malformed_literals_are_errors() {
    for text in ["2147483649", "0x1ffffffff", "09", "0x", "1e", "1x", "''", "'ab'", r#""\q""#, "\"a", r#""""a""""#] {
        assert_eq!(literal(text), None, "{text}");
    }
}
