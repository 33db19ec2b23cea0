//! The verifier's verdicts, and the classes that it loads for them.

use clinit_classfile::VerifyError;
use model::Name;

use crate::assembler::{Assembler, subroutines};
use crate::jvm::{CLASSIC, Jvm, MODERN, verify, with_version};

#[test]
fn loads_the_classes_that_hotspot_loads() {
    let mut jvm = Jvm::start(CLASSIC.iter().chain(MODERN.iter()));
    let old = CLASSIC.iter().map(|(name, bytes)| (name, with_version(bytes, 49)));
    let compiled = CLASSIC.iter().chain(MODERN.iter()).map(|(name, bytes)| (name, bytes.clone()));
    // HotSpot verifies the supertypes too, so this takes the classes whose supertypes load nothing.
    for (name, bytes) in compiled.chain(old).filter(|(name, _)| !name.contains('$') && *name != "module-info") {
        let loaded = jvm.link(name, &bytes).unwrap();
        assert_eq!(jvm.predict(name, &bytes), Ok(loaded), "{name} of version {}", bytes[7]);
    }
}

#[test]
fn only_a_class_that_verification_needs_is_missed() {
    let shapes = &CLASSIC["classic/Shapes"];
    let without = |absent: &str| Jvm::start(CLASSIC.iter().filter(|(name, _)| *name != absent));
    assert_eq!(verify(shapes, &mut without("classic/Shapes$OnlyCast")), Ok(()));

    let mut jvm = without("classic/Shapes$Failure");
    assert!(jvm.link("classic/Shapes", shapes).unwrap_err().contains("NoClassDefFoundError"));
    let Err(VerifyError::MissingClass { class, method, .. }) = verify(shapes, &mut jvm) else { panic!() };
    assert_eq!((class.as_str(), method.as_str()), ("classic/Shapes$Failure", "read"));
}

#[test]
fn a_rejection_names_the_method_the_line_and_the_types() {
    // `describe` starts with `iload_0; lload_1; invokedynamic`.
    let mut bytes = MODERN["modern/Modern"].clone();
    let start = bytes.windows(3).position(|code| code == [0x1a, 0x1f, 0xba]).unwrap();
    bytes[start] = 0x2a;
    let expected = VerifyError::Rejected {
        method: Name::new("describe"),
        descriptor: Name::new("(CJ)Ljava/lang/String;"),
        line: 57,
        message: "local variable 0 has `int` where a reference is needed".into(),
    };
    assert_eq!(verify(&bytes, &mut Jvm::start(MODERN.iter())), Err(expected));
}

#[test]
fn hand_written_code_gets_the_verdict_of_hotspot() {
    let call_on_string = |class, name, descriptor| {
        let mut assembler = Assembler::new();
        let (text, method) = (assembler.string("text") as u8, assembler.method(class, name, descriptor) as u8);
        assembler.finish(52, 0, &[0x12, text, 0xb6, 0, method, 0x09, 0xad], &[])
    };
    let cases = [
        ("subroutines before stack maps", subroutines(49), true),
        ("subroutines by fail-over", subroutines(50), true),
        ("subroutines with no fail-over", subroutines(51), false),
        ("a public method", call_on_string("java/lang/Object", "notify", "()V"), true),
        ("a protected method of another object", call_on_string("java/lang/Object", "finalize", "()V"), false),
        ("a receiver of another class", call_on_string("java/lang/Thread", "run", "()V"), false),
    ];
    let mut jvm = Jvm::start([]);
    for (case, bytes, is_valid) in cases {
        assert_eq!([jvm.link("T", &bytes).is_ok(), jvm.predict("T", &bytes).is_ok()], [is_valid; 2], "{case}");
    }
}

#[test]
fn huge_frames_end_the_work_and_not_the_memory() {
    // A store to the last of 65,535 locals, and then 60,000 instructions that each have a frame of that size.
    let code = [&[0x03, 0xc4, 0x36, 0xff, 0xfe], &[0; 60_000][..], &[0x09, 0xad]].concat();
    assert_eq!(verify(&Assembler::new().finish(49, u16::MAX, &code, &[]), &mut Jvm::start([])), Ok(()));
}
