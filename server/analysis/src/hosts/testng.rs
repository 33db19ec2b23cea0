//! TestNG: test classes and their listeners.

use model::{Annotated, Class, Flags, Name};

use super::annotations::{Annotations, annotated_methods};
use super::class_path::{is_concrete, methods_where};
use super::uses::{Mention, Uses};
use super::{Context, Host, Use};

pub(super) const HOST: Host = Host { name: "TestNG", triggers: &[TESTNG], uses, calls };

const TESTNG: &str = "org/testng/TestNG";
const TEST: &str = "org/testng/annotations/Test";

pub(super) fn makes(context: &Context<'_>, class: &Class) -> bool {
    let has_tests = |each: &&Class| {
        is_test_as_a_whole(each) || !annotated_methods(each, &[TEST, "org/testng/annotations/Factory"]).is_empty()
    };
    context.has(TESTNG) && is_concrete(class) && context.lineage(class).iter().any(has_tests)
}

/// `@Test` on a class makes a test of each public method.
fn is_test_as_a_whole(class: &Class) -> bool {
    Annotations::written(class, Annotated::Class).get(TEST).is_some_and(|test| test.boolean("enabled") != Some(false))
}

fn calls(context: &Context<'_>, class: &Class) -> Vec<usize> {
    if !context.has(TESTNG) {
        return Vec::new();
    }
    let (is_run, all_are_tests) = (makes(context, class), context.lineage(class).into_iter().any(is_test_as_a_whole));
    methods_where(class, |index, method| {
        let annotations = Annotations::written(class, Annotated::Method(index));
        let mut of_testng = annotations.iter().filter(|it| it.class.package() == "org/testng/annotations").peekable();
        if method.name == "<init>" {
            is_run
        } else if of_testng.peek().is_some() {
            of_testng.all(|it| it.boolean("enabled") != Some(false) && it.class.unqualified() != "Ignore")
        } else {
            all_are_tests && method.flags.contains(Flags::PUBLIC)
        }
    })
}

pub(super) fn triggers_of(context: &Context<'_>, class: &Class) -> Vec<Name> {
    if makes(context, class) { vec![Name::new(TESTNG)] } else { Vec::new() }
}

fn uses(context: &Context<'_>) -> Vec<Use> {
    let mut uses = Uses::of_own_classes(context, makes, calls);
    for class in context.own.iter().filter(|class| makes(context, class)) {
        let mention = Mention::by_class(class);
        uses.call_named(context, Name::new(TESTNG), &["run"], mention);
        for each in context.lineage(class) {
            let annotations = Annotations::written(each, Annotated::Class);
            for listener in annotations.all("org/testng/annotations/Listeners").flat_map(|it| it.classes("value")) {
                uses.construct_with_callbacks(context, listener, &["org/testng/"], mention);
            }
        }
    }
    uses.into_list()
}
