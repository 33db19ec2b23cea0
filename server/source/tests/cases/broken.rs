//! Code that does not compile, and code of extreme shapes.

use model::Constant;
use model::ir::{Body, Op};

use crate::well_formed::assert_well_formed;
use crate::workspace::{files_under, on_large_stack};
use crate::{Sample, all_bodies, fixture};

fn called(body: &Body) -> Vec<String> {
    let mut methods = Vec::new();
    body.walk(&mut |inst| {
        if let Op::Invoke { call, .. } = inst.op {
            methods.push(format!("{}{}", call.method.name, call.method.descriptor));
        }
    });
    methods
}

fn lower_everything(text: &str) -> Sample {
    let sample = Sample::new(text);
    on_large_stack(|| {
        sample.binder.forward_references(&sample.file);
        all_bodies(&sample.binder, &sample.file).iter().for_each(assert_well_formed);
    });
    sample
}

#[test]
fn what_does_not_bind_is_unknown_and_its_operands_still_run() {
    let sample = lower_everything(
        "class A extends Missing { static void f(int i) {} static void f(String s) {} static void one(String s) {}
           static int g() { return 1; }
           static void test() { Absent.call(g(), () -> g()); f(nowhere); one(nowhere); one(1); } }",
    );
    let body = sample.body("A", "test").unwrap();
    let unresolved: Vec<_> = body.unresolved.iter().map(|&span| sample.text(span)).collect();
    assert_eq!(unresolved, ["Absent.call", "nowhere", "f", "nowhere", "one"]);
    assert_eq!(called(&body), ["g()I", "g()I", "one(Ljava/lang/String;)V"]);
    assert!(sample.class("A").incomplete);
}

#[test]
fn a_clause_for_a_missing_class_only_may_catch_what_the_others_leave() {
    let sample = lower_everything("class A { void f() { try { f(); } catch (Missing e) {} catch (Error e) {} } }");
    let body = sample.body("A", "f").unwrap();
    let caught: Vec<_> = body.handlers.iter().map(|handler| sample.text(handler.span)).collect();
    assert_eq!(caught, ["Error", "Missing"]);
    let doubt = &body.code[body.handlers[1].target as usize..];
    assert!(matches!(
        [&doubt[0].op, &doubt[1].op, &doubt[2].op],
        [Op::Unknown { .. }, Op::If { .. }, Op::Throw { .. }]
    ));
}

#[test]
fn a_field_that_may_be_a_constant_is_no_illegal_read_in_an_enum() {
    let sample = Sample::new("enum E { A; static final int K = Missing.K, L = K + 1; E() { int copy = L; } }");
    assert_eq!(sample.binder.forward_references(&sample.file), []);
}

#[test]
fn a_synchronized_statement_is_placed_at_its_header_unless_that_is_broken() {
    for (code, header) in [("(this) {}", Some("synchronized (this)")), ("(f()é) {}", None)] {
        let sample = lower_everything(&format!("class A {{ A f() {{ synchronized {code} return this; }} }}"));
        let body = sample.body("A", "f");
        let mut code = body.iter().flat_map(|body| &body.code);
        let entry = code.find(|inst| matches!(inst.op, Op::MonitorEnter { .. }));
        assert_eq!(entry.map(|entry| sample.text(entry.span)), header);
    }
}

#[test]
fn cycles_in_declarations_end() {
    let sample = lower_everything(
        "import static p.A.*; import static p.B.*;
         class A extends B { static final int X = B.Y; int f() { return g() + X + new A().h; } }
         class B extends A implements A.I, Absent { static final int Y = A.X; }
         class C<T extends U, U extends T> extends C<T, U>.D { class D extends C<D, D> {} T f(U u) { return u.g(); } }
         interface N<Z> {} class E<X> implements N<N<? super E<E<X>>>> {
           void f(N<? super E<String>> n) {} void f(String s) {} void g() { f(new E<String>()); } }",
    );
    assert!(sample.class("A").incomplete);
    assert_eq!(sample.class("A").fields[0].constant, None);
}

#[test]
fn long_chains_and_deep_nests_end() {
    let repeated = |count: usize, part: &dyn Fn(usize) -> String| (1..=count).map(part).collect::<String>();
    let constants = repeated(2_000, &|n| format!("static final int K{} = K{n} + 1;", n - 1));
    let sample = lower_everything(&format!(
        "interface I {{ int K = A.K0; }} class A {{ {constants} static final int K2000 = 0; }}"
    ));
    assert_eq!(sample.class("I").fields[0].constant, Some(Constant::Int(2_000)));

    let heirs = repeated(600, &|n| format!("class C{n} extends C{} {{ int f() {{ return super.f(); }} }}", n - 1));
    let sample = lower_everything(&format!("class C0 {{ int f() {{ return 0; }} }} {heirs}"));
    assert_eq!(called(&sample.body("C600", "f").unwrap()), ["f()I"]);

    let method = |code: String| {
        lower_everything(&format!(
            "import java.util.*; class A {{ static <T> T id(T t) {{ return t; }}
               static <T> Map<T, T> pair(T t) {{ return null; }} void f(int a, Object v0) {{ {code} }} }}"
        ))
    };
    for code in [
        format!("a = a{};", " + a".repeat(20_000)),
        format!("String s = {}\"\"{};", "id(".repeat(300), ")".repeat(300)),
        format!("Runnable r = {}f(a, v0){};", "() -> { Runnable r = ".repeat(40) + "() -> ", "; }".repeat(40)),
        format!(
            "Map<String, Object> m = Map.ofEntries({}Map.entry(\"\", 0));",
            "Map.entry(\"\", List.of(a)), ".repeat(300)
        ),
        repeated(60, &|n| format!("var v{n} = pair(v{});", n - 1)),
    ] {
        assert_eq!(method(code).body("A", "f").unwrap().unresolved, []);
    }
    let doubling = method(format!("{}a++;{}", "try { a++; } finally { ".repeat(40), " }".repeat(40)));
    assert!(doubling.body("A", "f").is_none());
}

#[test]
fn damaged_fixtures_lower_to_well_formed_code() {
    let mut seed = 1_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    for path in files_under(&fixture(""), "java") {
        let text = std::fs::read_to_string(path).unwrap();
        let words: Vec<&str> = text.split_inclusive(|it: char| !it.is_alphanumeric()).filter(|it| *it != " ").collect();
        for _ in 0..10 {
            let mut damaged = words.clone();
            for _ in 0..4 {
                damaged[below(words.len())] = if below(4) == 0 { "" } else { words[below(words.len())] };
            }
            lower_everything(&damaged.join(" "));
        }
    }
}
