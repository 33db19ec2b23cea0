//! What the engine relies on besides the code itself: spans, hashes and look-ups.

use std::sync::Arc;

use model::ir::Op;
use model::{Name, name};

use crate::Sample;

#[test]
fn instructions_and_steps_have_the_spans_that_findings_underline() {
    let sample = Sample::new(
        "class A { static final int K = 1; static Object a = new StringBuilder(A.b).length(); static String b;
           static { b = String.valueOf(K); } }",
    );
    let body = sample.body("A", "<clinit>").unwrap();
    let spans = |test: fn(&Op) -> bool| {
        body.code.iter().filter(|inst| test(&inst.op)).map(|inst| sample.text(inst.span)).collect::<Vec<_>>()
    };
    assert_eq!(spans(|op| matches!(op, Op::New { .. })), ["new StringBuilder"]);
    assert_eq!(spans(|op| matches!(op, Op::GetStatic { .. } | Op::PutStatic { .. })), ["A.b", "a", "b"]);
    assert_eq!(
        spans(|op| matches!(op, Op::Invoke { .. })),
        ["new StringBuilder", "length", "length", "String.valueOf"]
    );
    let steps: Vec<_> =
        sample.class("A").initializers.iter().map(|step| (step.field, sample.text(step.span))).collect();
    assert_eq!(steps, [(Some(1), "a = new StringBuilder(A.b).length()"), (None, "static { b = String.valueOf(K); }")]);
}

#[test]
fn the_interface_hash_follows_only_what_other_files_see() {
    let original = "class A { static final int K = 1; static int v = 2; int f(int a) { return 3; } }";
    let hash = |from: &str, to: &str| Sample::new(&original.replace(from, to)).file.interface_hash();
    let unchanged = hash("", "");
    for (from, to) in [("return 3", "return 4"), ("v = 2", "v = 5"), ("int a", "int b"), ("class", "/* note */ class")]
    {
        assert_eq!(hash(from, to), unchanged, "{to}");
    }
    for (from, to) in
        [("K = 1", "K = 6"), ("int a", "long a"), ("int f", "static int f"), ("class", "import p.*; class")]
    {
        assert_ne!(hash(from, to), unchanged, "{to}");
    }
}

#[test]
fn a_type_name_is_found_wherever_it_is_written() {
    let sample = Sample::new(
        "import java.util.Map; class A extends Thread { Map.Entry<String, A> e;
           void f(State s) { class L { Long n = (Integer) null + Short.hashCode((short) 0) + 0L; } new L(); } }",
    );
    let at = |marker: &str| {
        let (span, class) = sample.binder.type_at(&sample.file, sample.file.text().find(marker)? as u32)?;
        Some((sample.text(span), class.as_str()))
    };
    assert_eq!(at("Map;"), Some(("Map", "java/util/Map")));
    assert_eq!(at("Thread"), Some(("Thread", "java/lang/Thread")));
    assert_eq!(at("Entry"), Some(("Entry", "java/util/Map$Entry")));
    assert_eq!(at("State"), Some(("State", "java/lang/Thread$State")));
    assert_eq!(at("Integer"), Some(("Integer", "java/lang/Integer")));
    assert_eq!(at("Short"), Some(("Short", "java/lang/Short")));
    assert_eq!(at("L()"), Some(("L", "A$1L")));
    assert_eq!(at("null"), None);
}

#[test]
fn a_compact_file_declares_a_class_that_sees_the_base_module() {
    let sample = Sample::new("class Inner {} void main() { List.of(new Inner()); }");
    assert_eq!(sample.binder.declared_classes(&sample.file), [name!("Sample"), name!("Sample$Inner")]);
    assert_eq!(sample.body("Sample", "main").unwrap().unresolved, []);
}

#[test]
fn classes_are_cached_and_do_not_keep_their_binder_alive() {
    let sample = Sample::new("class A { Object f() { return new Object() {}; } }");
    let class = sample.class("A$1");
    assert!(Arc::ptr_eq(&class, &sample.class("A$1")));
    assert!(sample.binder.class(&sample.file, Name::new("A$2")).is_none());
    let binder = Arc::downgrade(&sample.binder);
    drop(sample);
    assert!(binder.upgrade().is_none());
}
