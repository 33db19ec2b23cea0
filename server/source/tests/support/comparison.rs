//! Compares the classes that are lowered from source with those that javac wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use clinit_source::{Binder, SourceFile};
use model::ir::{Body, Call, ClosureTarget, InvokeKind, MemberRef, Op};
use model::{Annotated, Class, Flags, Name};

type Facts = BTreeSet<String>;

#[derive(Default)]
pub struct Report {
    pub classes: usize,
    /// The bodies that javac wrote, those of lambdas and accessors aside.
    pub bodies: usize,
    pub agreeing: usize,
    pub unresolved: Vec<String>,
    pub body_differences: Vec<String>,
    pub declaration_differences: Vec<String>,
}

pub fn compare(binder: &Binder, files: &[Arc<SourceFile>], compiled: &BTreeMap<Name, Class>) -> Report {
    let mut report = Report::default();
    let mut lowered = BTreeMap::new();
    for file in files {
        lowered.extend(
            binder.all_classes(file).into_iter().map(|name| (name, (file, binder.class(file, name).expect("a class")))),
        );
        let rejected = binder.forward_references(file).into_iter();
        report.declaration_differences.extend(rejected.map(|read| format!("{}: javac accepts {read:?}", file.path())));
    }
    let extra = lowered.keys().filter(|name| !compiled.contains_key(name));
    report.declaration_differences.extend(extra.map(|name| format!("{name}: javac writes no such class")));
    for (name, expected) in compiled {
        report.classes += 1;
        let actual = lowered.get(name);
        let declared = actual.map(|(_, class)| declarations(class)).unwrap_or_default();
        report.declaration_differences.extend(difference(name, &declared, &declarations(expected)));
        for (index, method) in expected.methods.iter().enumerate().filter(|(_, method)| !is_folded(method.name)) {
            let Some(expected_body) = expected.body(index) else { continue };
            report.bodies += 1;
            let title = format!("{name}.{}{}", method.name, method.descriptor);
            let body = actual.and_then(|(file, class)| {
                Some((file, class.body(class.method_index(method.name, method.descriptor)?)?))
            });
            let Some((file, body)) = body else {
                report.body_differences.push(format!("{title}: no body"));
                continue;
            };
            let text =
                |span: &model::Span| format!("{title}: {}", &file.text()[span.start as usize..span.end as usize]);
            report.unresolved.extend(body.unresolved.iter().map(text));
            let difference = difference(&title, &references(body, compiled), &references(expected_body, compiled));
            report.agreeing += usize::from(difference.is_none());
            report.body_differences.extend(difference);
        }
    }
    report
}

fn difference(title: &str, actual: &Facts, expected: &Facts) -> Option<String> {
    let only_source = actual.difference(expected).map(|fact| format!("\n  source: {fact}"));
    let only_javac = expected.difference(actual).map(|fact| format!("\n  javac:  {fact}"));
    (actual != expected).then(|| title.to_owned() + &only_source.chain(only_javac).collect::<String>())
}

/// Methods whose code counts as part of the code that uses them.
fn is_folded(method: Name) -> bool {
    ["lambda$", "access$", "$deserializeLambda$"].iter().any(|prefix| method.starts_with(prefix))
}

/// javac leaves out the fields for an enclosing instance and for captured variables where only constructors read them.
fn is_optional(field: Name) -> bool {
    field.starts_with("this$") || field.starts_with("val$")
}

fn declarations(class: &Class) -> Facts {
    let kind = class.flags
        & (Flags::PUBLIC | Flags::FINAL | Flags::INTERFACE | Flags::ABSTRACT | Flags::ENUM | Flags::SYNTHETIC);
    let header =
        format!("{kind:?} extends {:?} implements {:?} in {:?}", class.superclass, class.interfaces, class.nest_host);
    let fields = class.fields.iter().filter(|field| !is_optional(field.name));
    let fields = fields.map(|it| format!("{:?} {} {} = {:?}", it.flags, it.name, it.descriptor, it.constant));
    let methods = class.methods.iter().filter(|method| !is_folded(method.name));
    let methods =
        methods.map(|it| format!("{:?} {}{}", it.flags - Flags::VARARGS - Flags::STRICT, it.name, it.descriptor));
    fields.chain(methods).chain([header]).chain(annotations(class)).collect()
}

/// Records are left out: source does not pass the annotations of their components on to their members.
fn annotations(class: &Class) -> Facts {
    let mut targets = vec![(Annotated::Class, "class".to_owned())];
    if class.superclass != Some(Name::new("java/lang/Record")) {
        for (index, field) in class.fields.iter().enumerate() {
            targets.push((Annotated::Field(index), field.name.to_string()));
        }
        for (index, method) in class.methods.iter().enumerate() {
            targets.push((Annotated::Method(index), format!("{}{}", method.name, method.descriptor)));
        }
    }
    let mut facts = Facts::new();
    for (target, title) in targets {
        let annotations = class.annotations(target);
        if !annotations.is_empty() {
            facts.insert(format!("{title} has {annotations:?}"));
        }
    }
    facts
}

/// The fields, constructors and methods that a body refers to, and the classes that it creates or names as literals.
fn references(body: &Body, compiled: &BTreeMap<Name, Class>) -> Facts {
    let mut facts = Facts::new();
    let member = |kind: &str, MemberRef { class, name, descriptor }| format!("{kind} {class}.{name} {descriptor}");
    let called = |call: &Call| {
        let MemberRef { class, name, descriptor } = call.method;
        let folded =
            compiled.get(&class).filter(|_| is_folded(name)).and_then(|it| it.body(it.method_index(name, descriptor)?));
        let kind = if call.kind == InvokeKind::Static { "invokestatic" } else { "invoke" };
        folded.map_or_else(|| Facts::from([member(kind, call.method)]), |body| references(body, compiled))
    };
    body.walk(&mut |inst| match &inst.op {
        Op::GetStatic { field, .. } => facts.extend([member("getstatic", *field)]),
        Op::PutStatic { field, .. } => facts.extend([member("putstatic", *field)]),
        Op::GetField { field, .. } if !is_optional(field.name) => facts.extend([member("getfield", *field)]),
        Op::PutField { field, .. } if !is_optional(field.name) => facts.extend([member("putfield", *field)]),
        Op::ClassLiteral { class, .. } => facts.extend([format!("literal {class}")]),
        Op::Unknown { .. } => facts.extend(["unknown".to_owned()]),
        Op::Invoke { call, .. } => facts.extend(called(call)),
        Op::Closure { closure, .. } => {
            facts.insert(format!("closure {}.{}", closure.interfaces[0], closure.method));
            if let ClosureTarget::Method(call) = &closure.target {
                facts.extend(called(call));
            }
        }
        _ => {}
    });
    facts
}
