//! javac is the oracle.

use std::sync::Arc;

use clinit_source::SourceFile;
use model::ir::Op;
use model::{Class, Name};

use crate::{JDK, all_bodies, comparison, fixture, workspace};

fn line_of(file: &SourceFile, offset: u32) -> usize {
    file.text()[..offset as usize].matches('\n').count() + 1
}

/// The static fields that a class fills, such as its tables for enums, in order.
pub fn table_order(class: &Class) -> Vec<Name> {
    let code = class.static_initializer().and_then(|index| class.body(index)).into_iter().flat_map(|body| &body.code);
    code.filter_map(|inst| if let Op::PutStatic { field, .. } = inst.op { Some(field.name) } else { None }).collect()
}

#[test]
fn classes_agree_with_those_that_javac_writes() {
    let mut paths = workspace::files_under(&fixture("java17"), "java");
    if JDK.version >= 25 {
        paths.extend(workspace::files_under(&fixture("java25"), "java"));
    }
    let output = tempfile::tempdir().unwrap();
    workspace::compile(&JDK, &paths, &[], output.path()).unwrap_or_else(|messages| panic!("{messages}"));
    let (files, compiled) = (workspace::parse(&paths), workspace::read_classes(output.path()));
    let binder = workspace::binder(&JDK, &files);
    let report = workspace::on_large_stack(|| comparison::compare(&binder, &files, &compiled));

    let differences = [report.unresolved, report.declaration_differences, report.body_differences].concat();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(report.classes > 20 && report.agreeing == report.bodies);
    for (&name, expected) in &compiled {
        let actual = files.iter().find_map(|file| binder.class(file, name)).unwrap();
        assert_eq!(table_order(&actual), table_order(expected), "the order of the stores in {name}");
    }
}

#[test]
fn forward_references_are_those_that_javac_rejects() {
    let paths = [fixture("Forward.java")];
    let output = tempfile::tempdir().unwrap();
    let messages = workspace::compile(&JDK, &paths, &[], output.path()).unwrap_err();
    let errors = messages.lines().filter_map(|message| {
        let line: usize = message.split(':').nth(1)?.parse().ok()?;
        Some((line, message.split_once("compiler.err.")?.1.split(':').next()?))
    });
    let mut expected: Vec<_> = errors.collect();
    expected.sort();

    let files = workspace::parse(&paths);
    let found = workspace::binder(&JDK, &files).forward_references(&files[0]).into_iter().map(|reference| {
        let key = match reference.kind {
            model::ForwardKind::Forward => "illegal.forward.ref",
            model::ForwardKind::SelfReference => "illegal.self.ref",
            model::ForwardKind::EnumStatic => "illegal.enum.static.ref",
        };
        (line_of(&files[0], reference.read.start), key)
    });
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn bodies_do_not_depend_on_which_thread_asks_first() {
    let files = workspace::parse(&workspace::files_under(&fixture(""), "java"));
    let lower = |binder: &clinit_source::Binder, file: &Arc<SourceFile>| format!("{:?}", all_bodies(binder, file));
    let alone = workspace::binder(&JDK, &files);
    let expected: Vec<String> = files.iter().map(|file| lower(&alone, file)).collect();

    let shared = workspace::binder(&JDK, &files);
    std::thread::scope(|scope| {
        for start in 0..files.len() {
            let (files, expected, shared) = (&files, &expected, &shared);
            scope.spawn(move || {
                for index in (0..files.len()).map(|step| (start + step) % files.len()).rev() {
                    assert!(lower(shared, &files[index]) == expected[index], "{}", files[index].path());
                }
            });
        }
    });
}
