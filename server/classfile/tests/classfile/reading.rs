//! Summaries, modules, format errors and listings.

use clinit_classfile::{check_format, listing, read_module};
use model::{Constant, Flags, Name, Nesting, Span};

use crate::jvm::{CLASSIC, MODERN, fixture, method_named, summary, with_version};

#[test]
fn reads_declarations() {
    let class = fixture("modern/Modern");
    assert_eq!((class.flags, class.version), (Flags::PUBLIC, Some(61)));
    assert_eq!(class.signature(model::Annotated::Class).unwrap(), "<T::Ljava/lang/Comparable<TT;>;>Ljava/lang/Object;");
    assert_eq!(
        class.annotations(model::Annotated::Class).iter().map(|it| it.class).collect::<Vec<_>>(),
        ["modern/Modern$Tag", "java/lang/Deprecated"]
    );
    assert_eq!(class.fields[0].constant, Some(Constant::String([0x68, 0xe9, 0, 0xd800].into())));
    assert_eq!(class.signature(model::Annotated::Field(1)).unwrap(), "Ljava/util/List<TT;>;");
    assert_eq!(class.methods[method_named(&class, "describe")].span, Span::line(57));
    assert_eq!((class.member_classes.len(), class.nest_members.len()), (5, 6));

    let node = fixture("modern/Modern$Node");
    assert_eq!(node.permitted_subclasses, ["modern/Modern$Leaf", "modern/Modern$Colour"]);
    assert_eq!(node.nest_host, Some(class.name));
}

#[test]
fn reads_nesting() {
    let outer = Name::new("classic/Shapes");
    let nesting = |suffix| fixture(&format!("{outer}{suffix}")).nesting;
    assert_eq!(nesting(""), Nesting::TopLevel);
    assert_eq!(nesting("$Square"), Nesting::Member { outer, simple_name: Name::new("Square"), flags: Flags::STATIC });
    assert_eq!(nesting("$1Cube"), Nesting::Local { outer, simple_name: Name::new("Cube") });
    assert_eq!(nesting("$1"), Nesting::Anonymous { outer });
}

#[test]
fn reads_a_version_from_the_future() {
    let bytes = with_version(&MODERN["modern/Task"], 200);
    assert_eq!((summary(&bytes).unwrap().version, check_format(&bytes)), (Some(200), Ok(())));
}

#[test]
fn finds_mentions_by_member_and_simple_class_name() {
    let class = fixture("classic/Shapes");
    let mentions = |method: Option<&str>, name| {
        class.bodies.may_mention(&class, method.map(|method| method_named(&class, method)), &[Name::new(name)])
    };
    for name in ["StringReader", "ready", "Failure", "Counter"] {
        assert_eq!([None, Some("read"), Some("weight")].map(|method| mentions(method, name)), [true, true, false]);
    }
    assert!(mentions(Some("unit"), "Cube") && !mentions(None, "Reader"));
    assert_eq!(class.lowered_bodies().count(), 0);
}

#[test]
fn reads_a_module() {
    let module = read_module(&MODERN["module-info"]).unwrap();
    assert_eq!(module.name, "sample.modern");
    assert_eq!(module.requires, ["java.base", "java.logging", "java.xml"]);
    assert_eq!(module.requires_transitive, ["java.logging"]);
    assert_eq!(module.exports, [model::Export { package: Name::new("modern"), to: vec![Name::new("java.xml")] }]);
    assert_eq!(module.provides, [(Name::new("java/lang/Runnable"), vec![Name::new("modern/Task")])]);
    assert!(read_module(&MODERN["modern/Task"]).is_err());
}

#[test]
fn format_errors_say_what_is_wrong() {
    let message = |bytes: &[u8]| check_format(bytes).unwrap_err().to_string();
    let task = &MODERN["modern/Task"];
    assert_eq!(message(b"<html>"), "the file starts with 0x3c68746d, not with the magic number 0xcafebabe");
    assert_eq!(message(&[task, &[0][..]].concat()), "there are extra bytes at the end of the class file");
    assert!((0..task.len()).all(|length| message(&task[..length]) == "the class file is truncated"));
}

#[test]
fn lists_code_under_its_source_lines() {
    let expected = "\
// Class file version 61.0, compiled from Task.java
public class modern.Task implements java.lang.Runnable {

    public Task() {
        // line 3
            0: aload_0
            1: invokespecial java.lang.Object.<init>(): void
            4: return
    }

    public void run() {
        // line 4
            0: return
    }
}
";
    assert_eq!(listing(&MODERN["modern/Task"]).unwrap(), expected);
    let shapes = listing(&CLASSIC["classic/Shapes"]).unwrap();
    for row in ["LIMIT = 1099511627776L;", "multianewarray long[][], 2", "case 900: ", "catch java.io.IOException"] {
        assert!(shapes.contains(row), "{row} is not in {shapes}");
    }
}
