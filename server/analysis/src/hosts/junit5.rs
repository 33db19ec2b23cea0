//! The JUnit Platform and its Jupiter engine: test classes, engines and extensions.

use model::{Annotated, Class, Name};

use super::annotations::{Annotations, MetaAnnotations, named_classes};
use super::class_path::{is_concrete, methods_where};
use super::uses::{Mention, Uses};
use super::{Context, Host, How, Use, files, names};

pub(super) const HOST: Host = Host { name: "JUnit 5", triggers: &TRIGGERS, uses, calls };

/// A build tool brings the launcher and the engine if the project has only the API.
const TRIGGERS: [&str; 3] =
    ["org/junit/platform/launcher/core/LauncherFactory", "org/junit/jupiter/engine/JupiterTestEngine", EXTENSION];
const EXTENSION: &str = "org/junit/jupiter/api/extension/Extension";
const EXTENSION_API: &str = "org/junit/jupiter/api/extension/";
const TESTS: [&str; 3] =
    ["org/junit/jupiter/api/Test", "org/junit/jupiter/api/TestTemplate", "org/junit/jupiter/api/TestFactory"];
const LIFE_CYCLE: [&str; 4] = [
    "org/junit/jupiter/api/BeforeAll",
    "org/junit/jupiter/api/BeforeEach",
    "org/junit/jupiter/api/AfterEach",
    "org/junit/jupiter/api/AfterAll",
];
const DISABLED: &str = "org/junit/jupiter/api/Disabled";

pub(super) fn makes(context: &Context<'_>, class: &Class) -> bool {
    if !context.has(EXTENSION) || !is_concrete(class) {
        return false;
    }
    let meta = MetaAnnotations::new(context);
    let is_nested_test = |member: &Name| {
        context.class(*member).is_some_and(|member| meta.on_class(member).has("org/junit/jupiter/api/Nested"))
    };
    let has_tests = !meta.methods_with(class, &TESTS).is_empty() || class.member_classes.iter().any(is_nested_test);
    has_tests && !meta.on_class(class).has(DISABLED)
}

fn calls(context: &Context<'_>, class: &Class) -> Vec<usize> {
    let meta = MetaAnnotations::new(context);
    if !context.has(EXTENSION) || meta.on_class(class).has(DISABLED) {
        return Vec::new();
    }
    let (mut methods, mut sources) = (Vec::new(), Vec::new());
    for (index, method) in class.methods.iter().enumerate() {
        let annotations = meta.on_method(class, index);
        if annotations.has_any(&LIFE_CYCLE) || annotations.has_any(&TESTS) && !annotations.has(DISABLED) {
            methods.push(index);
        }
        // Without a name, the arguments come from the static method that is named like the test.
        for source in annotations.all("org/junit/jupiter/params/provider/MethodSource") {
            let named = source.strings("value");
            sources.extend(if named.is_empty() { vec![method.name.to_string()] } else { named });
        }
    }
    methods.extend(methods_where(class, |_, method| sources.iter().any(|source| method.name == source.as_str())));
    if makes(context, class) {
        methods.extend(methods_where(class, |_, method| method.name == "<init>"));
    }
    methods
}

pub(super) fn triggers_of(context: &Context<'_>, class: &Class) -> Vec<Name> {
    if !makes(context, class) {
        return Vec::new();
    }
    [names(&TRIGGERS), extensions_of(context, class)].concat()
}

/// The extensions that a test class, its methods and its fields ask for.
fn extensions_of(context: &Context<'_>, class: &Class) -> Vec<Name> {
    let mut written = Vec::new();
    for declaring in context.hierarchy(class) {
        let methods = (0..declaring.methods.len()).map(Annotated::Method);
        let fields = (0..declaring.fields.len()).map(Annotated::Field);
        for target in [Annotated::Class].into_iter().chain(methods).chain(fields) {
            written.extend(declaring.annotations(target));
        }
    }
    let annotations: Annotations = MetaAnnotations::new(context).expand(written);
    let requests = annotations
        .repeated("org/junit/jupiter/api/extension/ExtendWith", "org/junit/jupiter/api/extension/Extensions");
    requests.flat_map(|request| named_classes(request, &["value"])).collect()
}

fn uses(context: &Context<'_>) -> Vec<Use> {
    let mut uses = Uses::of_own_classes(context, makes, calls);
    let tests: Vec<_> = context.own.iter().filter(|class| makes(context, class)).collect();
    for test in &tests {
        for extension in extensions_of(context, test) {
            uses.construct_with_callbacks(context, extension, &[EXTENSION_API], Mention::by_class(test));
        }
    }
    if let Some(test) = tests.first() {
        let launcher = [("LauncherFactory", "create"), ("DefaultLauncher", "execute")];
        for (class, method) in launcher {
            let class = Name::new(&format!("org/junit/platform/launcher/core/{class}"));
            uses.call_named(context, class, &[method], Mention::by_class(test));
        }
    }
    // The launcher that asks for this service is often not on the project's path.
    for file in context.resources("META-INF/services/org.junit.platform.engine.TestEngine") {
        for (engine, line) in file.listed_names().unwrap_or_default() {
            let mention = files::at_line(&file, line);
            uses.add(engine, How::Construct, mention);
            uses.call_named(context, engine, &["discover", "execute"], mention);
        }
    }
    uses.into_list()
}
