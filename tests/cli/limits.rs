//! Passing a limit of `docs/limits.md` gives a message that names the file, and costs only the part concerned.

use crate::beside::{LATE_READ, check, check_source, nested, repeated};
use crate::support::{Folder, assert_holds};

/// `members` stand on line 2, before a fault in the same class.
#[track_caller]
fn assert_passes(members: &str, limit: &str) {
    let checked = check_source(&format!("class Shape {{ static int one = Math.abs(1);\n{members}\n{LATE_READ} }}"));
    assert_eq!(checked.rules, ["read-before-init"]);
    assert_holds(&checked.notices, &["Shape.java:2: ", limit]);
}

#[test]
fn nesting() {
    for members in [
        format!("static int v = {};", nested(5_000, "(one + ", "one", ")")),
        format!("static {{ {} }}", nested(5_000, "{", "", "}")),
        format!("static Object o = new StringBuilder(){};", ".append(one)".repeat(5_000)),
        format!("static {} all;", nested(5_000, "java.util.List<", "String", ">")),
    ] {
        assert_passes(&members, "limit of 2000 levels");
    }
}

#[test]
fn the_length_of_code() {
    let zeros = "0,".repeat(1_100_000);
    assert_passes(&format!("static byte[] all = {{ {zeros} }};"), "limit of 2 MB");
    assert_passes(&format!("static {{ byte[] all = {{ {zeros} }}; }}"), "limit of 2 MB");
}

#[test]
fn operators() {
    assert_passes(&format!("static int v = one{};", " + one".repeat(20_000)), "limit of 10000 operators");
}

#[test]
fn finally_blocks_that_double_the_code() {
    let code = nested(40, "try { one++; } finally { ", "", "}");
    assert_passes(&format!("static void f() {{ {code} }} static {{ f(); }}"), "limit of 500000 instructions");
}

#[test]
fn the_sum_of_computed_constants() {
    let constants = repeated(20_000, |n| format!("static final String S{n} = LONG + {n}; "));
    let members = format!("static class All {{ static final String LONG = \"{}\"; {constants} }}", "x".repeat(60_000));
    assert_passes(&members, "limit of 64 MB");
}

#[test]
fn the_sum_of_large_methods() {
    let code = nested(15, "try { one++; } finally { ", "", "}");
    let classes = repeated(24, |n| format!("static class C{n} {{ static {{ {code} }} }} "));
    assert_passes(&classes, "limit of 2000000 instructions");
}

#[test]
fn local_classes() {
    let value = nested(100, "new Object() { Object o = ", "null", "; }");
    assert_passes(&format!("static Object o = {value};"), "limit of 64 levels");
}

#[test]
fn ancestors() {
    let interfaces = repeated(600, |n| format!("interface I{n} extends I{} {{}} ", n + 1));
    assert_passes(
        &format!("{interfaces} interface I600 {{}} static Object o = (I0) null, p = I0.class.cast(new I0() {{}});"),
        "limit of 512 classes",
    );
}

#[test]
fn imports() {
    let imports = repeated(2_000, |n| format!("import p{n}.*; "));
    let checked = check_source(&format!("{imports} class Shape {{ static Object o = new Gone(); {LATE_READ} }}"));
    assert_eq!(checked.rules, ["read-before-init"]);
    assert_holds(&checked.notices, &["Shape.java:1: ", "limit of 1000 imports"]);
}

#[test]
fn steps() {
    let checked = check_source(
        "class Shape { static int f(int n) { return n == 0 ? 1 : f(n - 1) + f(n - 1); } static int v = f(60); }",
    );
    assert_holds(&checked.notices, &["Shape.java: ", "limit on its steps"]);
}

#[test]
fn the_size_of_a_source_file() {
    assert_holds(&check_source(&" ".repeat(33 << 20)).notices, &["Shape.java", "limit of 32 MB"]);
}

#[test]
fn the_size_and_shape_of_a_pom() {
    for (content, limit) in [
        (" ".repeat(17 << 20), "limit of 16 MB"),
        (format!("<a {}/>", repeated(60_000, |n| format!("a{n}='' "))), "limit of 10000 attributes"),
        (format!("<a {}/>", repeated(1_000, |n| format!("xmlns:a{n}='{n}' "))), "limit of 500 namespaces"),
    ] {
        let folder = Folder::with([("pom.xml", format!("<project>{content}</project>"))]);
        assert_holds(&check(&folder, &[]).notices, &["pom.xml", limit]);
    }
}
