//! Half-typed code costs as few members as possible.

use clinit_syntax::ast::StmtKind;
use clinit_syntax::{parse_block, parse_file};

use crate::{outline, walk, whole};

/// A class with a line put between two members.
fn class_with(line: &str) -> String {
    format!(
        "class A {{\n    int a;\n    {line}\n    String b = \"\";\n    /** Doc. */\n    static void g() {{\n        \
         if (a) {{\n        }}\n    }}\n    class B {{\n        int c;\n    }}\n}}\nclass C {{}}\n"
    )
}

fn assert_keeps_other_members(line: &str, own: &str) {
    let text = class_with(line);
    assert_eq!(outline(&text), format!("A{{a {own}b g() B{{c}}}} C{{}}"), "{text}");
    assert!(!walk::faults(&text).is_empty(), "{text}");
}

#[test]
fn a_broken_member_costs_only_itself() {
    for (line, own) in [
        ("Foo", ""),
        ("static int", ""),
        ("List<", ""),
        ("int x", "x "),
        ("int x =", "x "),
        ("int x = 1", "x "),
        ("int x = Foo.", "x "),
        ("int x = f(1,", "x "),
        ("int x = f(1;", "x "),
        ("int[] x = {1,", "x "),
        ("String x = \"abc;", "x "),
        ("void f(", "f() "),
        ("void f(int x, {}", "f() "),
        ("void f() {", "f() "),
        ("static {", "{} "),
        ("class", ""),
        ("class D extends", "D{} "),
        ("@A(", ""),
        ("# ) ]", ""),
        ("class D {\n        int d;", "D{d} "),
        ("enum D {\n        E(1,\n    }", "D{E} "),
    ] {
        assert_keeps_other_members(line, own);
    }
}

#[test]
fn a_broken_body_costs_no_member() {
    for code in ["if (a) {", "f(", "f(\"abc);", "f(() -> {", "}", "/* note", "new A() {", "s = \"\"\"", "a."] {
        assert_keeps_other_members(&format!("void f() {{\n        {code}\n        int local = 1;\n    }}"), "f() ");
    }
}

#[test]
fn indentation_means_nothing_where_braces_balance() {
    let text = "class A {\n    void f() {\n        {\n    }\nint local = 1;\n        }\n}";
    assert_eq!((outline(text).as_str(), walk::faults(text)), ("A{f()}", vec![]));
}

#[test]
fn errors_mark_only_their_own_type() {
    let unit = parse_file("import a.\nclass A { int x = 1 }\nclass B { int y; }");
    assert!(unit.has_errors && unit.imports.is_empty());
    assert_eq!((unit.types[0].has_errors, unit.types[1].has_errors), (true, false));
}

#[test]
fn statements_after_an_error_are_kept() {
    let text = "{ a = ; ) ] return 1; }";
    let block = parse_block(text, whole(text));
    let kinds: Vec<_> = block.statements.iter().map(|statement| &statement.kind).collect();
    assert!(block.has_errors && matches!(kinds[..], [StmtKind::Expr(_), StmtKind::Error, StmtKind::Return(Some(_))]));
}
