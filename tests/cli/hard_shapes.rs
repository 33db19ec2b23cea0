//! Programs built to exhaust the analysis. Each must end, and a fault beside it must still be found.

use crate::beside::{self, LATE_READ, nested, repeated};
use crate::support::Folder;

/// The rules of the warnings and errors.
#[track_caller]
fn check_source(source: &str) -> Vec<String> {
    beside::check_source(source).rules
}

/// A library's class, which its users can start first, with this initializer.
fn starter(n: usize, initializer: &str) -> String {
    format!("public class C{n} {{ static {{ {initializer} }} public static void touch() {{}} }}\n")
}

#[test]
fn a_chain_of_classes() {
    let chain = repeated(5_000, |n| format!("class C{n} {{ static int v = C{}.v + 1; }}\n", n + 1));
    assert_eq!(check_source(&(chain + "class C5000 { static int v = 1; }")), [""; 0]);
}

#[test]
fn a_chain_of_subclasses() {
    let chain = repeated(2_000, |n| format!("class C{n} extends C{} {{ static int v{n} = 1; }}\n", n + 1));
    assert_eq!(check_source(&(chain + "class C2000 {}")), [""; 0]);
}

#[test]
fn a_ring_is_one_deadlock() {
    let class = |n| starter(n, &format!("C{}.touch();", (n + 1) % 5_000));
    assert_eq!(check_source(&repeated(5_000, class)), ["init-deadlock"]);
}

#[test]
fn each_of_many_long_rings_is_a_deadlock() {
    let next = |n| n / 40 * 40 + (n + 1) % 40;
    let class = |n| starter(n, &format!("C{}.touch();", next(n)));
    assert_eq!(check_source(&repeated(20 * 40, class)), ["init-deadlock"; 20]);
}

#[test]
fn a_superclass_that_makes_all_its_subclasses_is_one_deadlock() {
    let subclasses = repeated(200, |n| format!("public class C{n} extends Shape {{ public static int v = 1; }}\n"));
    let all = repeated(200, |n| format!("new C{n}(), "));
    assert_eq!(
        check_source(&format!("public class Shape {{ public static Shape[] all = {{ {all} }}; }} {subclasses}")),
        ["init-deadlock"]
    );
}

#[test]
fn a_clique_is_one_deadlock() {
    let touches = repeated(60, |n| format!("C{n}.touch();"));
    let clique = repeated(60, |n| starter(n, &touches));
    assert_eq!(check_source(&clique), ["init-deadlock"]);
}

#[test]
fn calls_that_double_at_each_level() {
    let methods = repeated(60, |n| format!("static int f{n}() {{ return f{0}() + f{0}(); }}\n", n + 1));
    let source =
        format!("class Shape {{ static int v = f0(); {methods} static int f60() {{ return 1; }} {LATE_READ} }}");
    assert_eq!(check_source(&source), ["read-before-init"]);
}

#[test]
fn a_fault_after_hundreds_of_unknown_branches() {
    let branches = repeated(500, |n| format!("if (System.nanoTime() % 7 == {n}) sum += {n}; else sum--;\n"));
    let source = format!("class Shape {{ static int sum; static {{ {branches} }} {LATE_READ} }}");
    assert_eq!(check_source(&source), ["read-before-init"]);
}

#[test]
fn endless_loops_and_recursion() {
    let source = "class Counts { static long n; static { while (n >= 0) n = (n + 1) % 5; } }
        class Grows { static java.util.List<Object> all = new java.util.ArrayList<>(); static { while (all.add(new int[999])); } }
        class Recurs { static int f(int n) { return f(n + 1) + 1; } static int v = f(0); }";
    assert_eq!(check_source(source), [""; 0]);
}

#[test]
fn a_fault_after_a_block_that_spends_the_budget() {
    let blocks = [
        repeated(40, |n| format!("for (int i{n} = 0; System.nanoTime() > 0; i{n}++) ")) + "sum++;",
        "ClassLoader last = null;
        for (int i = 0; i < 1000; i++) for (int j = 0; j < 1000; j++) {
            last = new java.net.URLClassLoader(new java.net.URL[0], last);
            try { last.loadClass(\"Beside\"); } catch (Exception e) {}
        }"
        .into(),
        format!("try ({}) {{ sum++; }}", repeated(500, |n| format!("java.io.StringReader r{n} = null;"))),
    ];
    for block in blocks {
        let source = format!("class Shape {{ static int sum; static {{ {block} }} {LATE_READ} }}");
        assert_eq!(check_source(&source), ["read-before-init"], "{block}");
    }
}

#[test]
fn huge_arrays_and_strings() {
    let source = r#"class Shape {
        static long[][][] cube = new long[9_000][9_000][9_000];
        static byte[] flat = new byte[Integer.MAX_VALUE - 8];
        static String doubled = "ab", repeated = "ab".repeat(1 << 29);
        static { for (int i = 0; i < 60; i++) doubled += doubled; }
    }"#;
    assert_eq!(check_source(source), [""; 0]);
}

#[test]
fn long_and_deep_expressions() {
    let values = [
        format!("one{}", " + one".repeat(9_000)),
        format!("\"\"{}", " + one".repeat(20_000)),
        nested(600, "(one + ", "one", ")"),
        nested(600, "java.util.List.of(", "one", ")"),
        nested(40, "java.util.Optional.of(one).flatMap(_ -> ", "java.util.Optional.of(one)", ")"),
        format!("new StringBuilder(){}", ".append(one)".repeat(1_500)),
    ];
    let fields = repeated(values.len(), |n| format!("static Object v{n} = {};\n", values[n]));
    let source = format!("class Shape {{ static int one = Math.abs(1); {fields} {LATE_READ} }}");
    assert_eq!(check_source(&source), ["read-before-init"]);
}

#[test]
fn a_chain_of_constants_that_are_each_deep() {
    let constant =
        |n| format!("static final int K{n} = {};\n", nested(100, "(1 + ", &format!("Shape.K{}", n + 1), ")"));
    let guarded = "static { if (K0 == 100_000) early = Shape.late; } static int late = 1;";
    let source = format!(
        "class Shape {{ static int early; {} static final int K1000 = 0; {guarded} }}",
        repeated(1_000, constant)
    );
    assert_eq!(check_source(&source), ["read-before-init"]);
}

#[test]
fn a_chain_of_supertypes_that_are_inherited_members() {
    let chain = repeated(600, |n| format!("class C{n} extends C{}.Base {{}}\n", n + 1));
    assert_eq!(check_source(&(chain + "class C600 { static class Base extends C600 {} }")), [""; 0]);
}

#[test]
fn an_enum_constructor_that_reads_a_chain_of_almost_constants() {
    let fields = repeated(500, |n| format!("static final int K{n} = Shape.K{} + 1;\n", n + 1));
    let source =
        format!("enum Shape {{ A; {fields} static int K500; int sum = 0{}; }}", repeated(500, |n| format!(" + K{n}")));
    assert_eq!(check_source(&source).iter().filter(|rule| *rule == "forward-reference").count(), 500);
}

#[test]
fn interfaces_that_double_at_each_level() {
    let level = |n| format!("interface A{n} extends A{0}, B{0} {{}} interface B{n} extends A{0}, B{0} {{}}\n", n + 1);
    let source = format!(
        "{} interface A60 {{ default int f() {{ return 1; }} }} interface B60 {{}}
        class Shape implements A0 {{ static int v = new Shape().f(); {LATE_READ} }}",
        repeated(60, level)
    );
    assert_eq!(check_source(&source), ["read-before-init"]);
}

#[test]
fn cyclic_inheritance_and_constants() {
    let source = "class A extends B { static A a = new A(); } class B extends A { static final int X = C.Y; }
        interface I extends I { Object O = new I() {}; } class C extends C.D { static final int Y = 1; static class D {} }";
    assert!(!check_source(source).contains(&"init-failure".into()));
}

#[test]
fn output_does_not_depend_on_the_thread_count() {
    let class = |n| {
        format!("public class C{n} {{ static Object v = C{}.v, w = new C{}(); }}\n", (n * 7 + 3) % 40, (n + 1) % 40)
    };
    let folder = Folder::with((0..40).map(|n| (format!("C{n}.java"), class(n))));
    let with = |threads| {
        crate::support::Run::of(folder.command(&["check", "--format", "json"]).env("RAYON_NUM_THREADS", threads))
            .exits(1)
            .stdout
    };
    assert_eq!(with("1"), with("7"));
}

#[test]
fn many_classes_with_writes_on_unknown_branches() {
    let classes = repeated(200, |n| format!("class C{n} {{ static int v; }}\n"));
    let writes = repeated(200, |n| format!("C{n}.v = 1;"));
    let branches = repeated(100, |n| format!("if (System.nanoTime() > {n}) C{n}.v = 2;"));
    assert_eq!(check_source(&format!("class Shape {{ static {{ {writes} {branches} }} }}\n{classes}")), [""; 0]);
}

#[test]
fn a_chain_of_classes_under_locks() {
    let link =
        |n| format!("class C{n} {{ static int v; static {{ synchronized (C{n}.class) {{ v = C{}.v; }} }} }}\n", n + 1);
    assert_eq!(check_source(&(repeated(5_000, link) + "class C5000 { static int v = 1; }")), [""; 0]);
}

#[test]
fn a_class_with_thousands_of_fields_is_read_in_full() {
    let fields = repeated(3_000, |n| format!("static Object o{n} = new Object();\n"));
    assert_eq!(check_source(&format!("class Shape {{ {fields} {LATE_READ} }}")), ["read-before-init"]);
}

#[test]
fn a_cycle_that_closes_after_long_work_in_both_classes() {
    let class = |name: &str, other: &str| {
        format!(
            "public class {name} {{
                static {{ for (int i = 0; i < 100; i++) work(); use(); }}
                static void work() {{ for (int i = 0; i < 100; i++) {{}} }}
                static void use() {{ {other}.touch(); }}
                static void touch() {{}}
            }}"
        )
    };
    assert_eq!(check_source(&(class("A", "B") + &class("B", "A"))), ["init-deadlock"]);
}
