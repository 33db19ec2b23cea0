//! Bean Validation: the workspace's validators, and the provider and its parts that `validation.xml` names.

use model::Class;

use super::class_path::{is_concrete, methods_where};
use super::uses::Uses;
use super::{Context, Host, How, Use, files};

pub(super) const HOST: Host = Host {
    name: "Bean Validation",
    triggers: &["jakarta/validation/Validation", "javax/validation/Validation"],
    uses,
    calls,
};

const VALIDATOR: &str = "jakarta/validation/ConstraintValidator";
const ELEMENTS: [&str; 7] = [
    "default-provider",
    "message-interpolator",
    "traversable-resolver",
    "constraint-validator-factory",
    "parameter-name-provider",
    "clock-provider",
    "value-extractor",
];

pub(super) fn makes(context: &Context<'_>, class: &Class) -> bool {
    context.has_enterprise_api(VALIDATOR) && is_concrete(class) && context.is_subtype(class, &[VALIDATOR])
}

fn calls(context: &Context<'_>, class: &Class) -> Vec<usize> {
    if !makes(context, class) {
        return Vec::new();
    }
    let mut methods = context.overridden_callbacks(class, &["jakarta/validation/", "javax/validation/"]);
    methods.extend(methods_where(class, |_, method| method.name == "<init>"));
    methods
}

fn uses(context: &Context<'_>) -> Vec<Use> {
    let mut uses = Uses::of_own_classes(context, makes, calls);
    if let Some(file) = context.resource("META-INF/validation.xml") {
        files::each_element(&file, |element| {
            if ELEMENTS.contains(&element.name()) {
                uses.add_written(element.text(), How::Construct, element.mention());
            }
        });
    }
    uses.into_list()
}
