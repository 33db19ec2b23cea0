//! What `parse_file` finds without parsing code.

use clinit_syntax::ast::{Deferred, Directive, ImportKind, Member, MethodKind, Type, TypeKind};
use clinit_syntax::parse_file;
use model::Flags;

use crate::{GRAMMAR, outline, slice};

fn members(text: &str) -> Vec<Member> {
    let mut unit = parse_file(text);
    assert!(!unit.has_errors, "{text}");
    unit.types.remove(0).body.members
}

#[test]
fn finds_every_member() {
    assert_eq!(
        outline(GRAMMAR),
        "T{value() type()} Grammar{Open{Open()} Shape{sides()} Point{Point()} Pair{} Level{LOW HIGH Level() weight()} \
         Inner{Inner()} Derived{Derived()} a b grid c größe first second list test {} {} Grammar() Grammar() old() code()}"
    );
    let kinds: Vec<_> = parse_file(GRAMMAR).imports.iter().map(|import| import.kind).collect();
    use ImportKind::*;
    assert_eq!(kinds, [StaticOnDemand, Static, Type, TypeOnDemand, TypeOnDemand, Module]);
}

#[test]
fn commas_in_type_arguments_end_no_initializer() {
    let text = "class A { M x = new M<A, B>(), y = a < b, z, u = M<A, B>::new, v = c > d, w = { 1, \"}\", ',' }; }";
    let initializers = members(text).into_iter().map(|member| match member {
        Member::Field(field) => field.initializer.map_or("", |code| slice(text, code.span)),
        _ => panic!(),
    });
    let expected = ["new M<A, B>()", "a < b", "", "M<A, B>::new", "c > d", "{ 1, \"}\", ',' }"];
    assert_eq!(initializers.collect::<Vec<_>>(), expected);
}

#[test]
fn methods_have_their_whole_signature() {
    let text = "record R() { @A(1) public static <T> int f(R this, T... rest)[] throws E { } R { } }";
    let [Member::Method(method), Member::Method(compact)] = &members(text)[..] else { panic!() };
    assert_eq!(method.modifiers.flags, Flags::PUBLIC | Flags::STATIC);
    assert_eq!(slice(text, method.modifiers.annotations[0].span), "@A(1)");
    assert!(matches!(method.result, Type::Array(..)));
    assert!(matches!(&method.parameters[..], [rest] if rest.is_varargs && matches!(rest.ty, Type::Array(..))));
    assert_eq!((method.type_parameters.len(), method.throws.len()), (1, 1));
    assert_eq!(compact.kind, MethodKind::CompactConstructor);
}

#[test]
fn skipped_code_is_surveyed() {
    let survey = |code: &str| match &members(&format!("class A {{ {{ {code} }} }}"))[0] {
        Member::Initializer(block) => block.body,
        _ => panic!(),
    };
    for code in ["new A(f()) {};", "class B {}", "enum B {}", "record B() {}", "record B() implements C {}"] {
        assert!(survey(code).may_declare_classes, "{code}");
    }
    let plain = survey("if (f(A.class)) { g(() -> {}, new int[] {}); } // switch assert class\n");
    assert_eq!(plain, Deferred { span: plain.span, ..Deferred::default() });
    assert!(survey("switch (a) {}").has_switch && survey("assert a;").has_assert);
}

#[test]
fn reads_a_module() {
    let unit = parse_file(
        "@A open module a.b { requires static transitive c; requires transitive; exports d to e, f; \
         opens g; uses h.I; provides h.I with j.K; }",
    );
    assert!(!unit.has_errors);
    let module = unit.module.unwrap();
    assert!(module.is_open && module.name.len() == 2);
    assert!(matches!(&module.directives[..], [
        Directive::Requires { is_static: true, is_transitive: true, .. },
        Directive::Requires { is_static: false, is_transitive: false, .. },
        Directive::Exports { to, .. },
        Directive::Opens { .. },
        Directive::Uses(_),
        Directive::Provides { .. },
    ] if to.len() == 2));
}

#[test]
fn a_compact_file_has_one_implicit_class() {
    let text = "import a.B; record R() {} int count; void main() {}";
    let unit = parse_file(text);
    assert!(!unit.has_errors && unit.types[0].kind == TypeKind::Implicit);
    assert_eq!(outline(text), "{R{} count main()}");
}
