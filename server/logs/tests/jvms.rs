//! The wording of real JVMs, which `jvms/record` has recorded.

use clinit_logs::{Log, Member, Symptom, Wait};

const RECORDINGS: [(u16, &str); 5] = [
    (8, include_str!("jvms/8.txt")),
    (11, include_str!("jvms/11.txt")),
    (17, include_str!("jvms/17.txt")),
    (21, include_str!("jvms/21.txt")),
    (25, include_str!("jvms/25.txt")),
];

fn read(text: &str) -> Log {
    clinit_logs::read(text.as_bytes()).unwrap()
}

fn member(class: &str, name: &str, descriptor: &str) -> Member {
    Member { class: Some(class.into()), name: name.into(), descriptor: Some(descriptor.into()) }
}

#[test]
fn every_jdk_gives_the_same_symptoms() {
    for (java, text) in RECORDINGS {
        let log = read(text);
        let mut symptoms: Vec<_> = log.failures.iter().map(|failure| failure.symptom().cloned().unwrap()).collect();
        let Symptom::Cast { from, to } = symptoms.remove(11) else { panic!("no cast on Java {java}") };
        assert_eq!([&from.class, &to.class], ["app.Failures$Twin"; 2]);
        assert_eq!(to.loader.as_deref(), (java > 8).then_some("app"));
        assert_eq!(from.loader.is_some_and(|loader| loader.starts_with("java.net.URLClassLoader @")), java > 8);

        let field = match java {
            ..21 => Member { class: None, name: "size".into(), descriptor: None },
            _ => member("lib.Library", "size", "I"),
        };
        let expected = [
            Symptom::MissingMember(member("lib.Library", "join", "([Ljava/lang/String;I)Ljava/lang/String;")),
            Symptom::MissingMember(member("lib.Library$Box", "<init>", "(J)V")),
            Symptom::MissingMember(field),
            Symptom::MissingClass("lib.Library$Gone".into()),
            Symptom::Unimplemented(Some(member("app.Failures$Job", "start", "(I)V"))),
            Symptom::Denied,
            Symptom::Incompatible,
            Symptom::Incompatible,
            Symptom::Unverifiable,
            Symptom::InitializerFailed,
            // From Java 17 on, the first failure is repeated as the cause.
            if java < 17 { Symptom::Uninitialized("app.Failures$Broken".into()) } else { Symptom::InitializerFailed },
            Symptom::TooNew,
            Symptom::Malformed,
            Symptom::ProhibitedPackage,
            Symptom::DuplicateDefinition,
            Symptom::NoDriver,
        ];
        assert_eq!(symptoms, expected, "on Java {java}");
    }
}

#[test]
fn every_trace_ends_in_main() {
    for (java, text) in RECORDINGS {
        for failure in read(text).failures {
            let last = failure.frames().last().unwrap();
            assert_eq!((&*last.class, &*last.method), ("app.Failures", "main"), "Java {java}: {failure:?}");
            let heading = text.lines().nth(failure.line() as usize - 1).unwrap();
            assert!(heading.starts_with(&failure.chain[0].class), "Java {java}: {heading}");
        }
    }
}

#[test]
fn every_dump_shows_the_two_threads_that_wait_for_a_class() {
    for (java, text) in RECORDINGS {
        let log = read(text);
        assert_eq!(log.dumps.len(), 1, "on Java {java}");
        let waiting = log.dumps[0].threads.iter().filter(|thread| matches!(thread.waits, Some(Wait::Class(_))));
        let mut waiting: Vec<_> = waiting.map(|it| (&*it.name, it.frames[0].line, it.waits.clone().unwrap())).collect();
        waiting.sort_by_key(|&(name, ..)| name);
        let class = |name: &str| Wait::Class((java >= 17).then(|| format!("app.Failures${name}")));
        assert_eq!(waiting, [("one", Some(17), class("Second")), ("two", Some(18), class("First"))], "on Java {java}");
    }
}
