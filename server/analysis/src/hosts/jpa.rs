//! Jakarta Persistence: entities, and what `persistence.xml` names.

use model::{Annotated, Class};

use super::annotations::{Annotations, annotated_methods};
use super::class_path::methods_where;
use super::uses::Uses;
use super::{Context, Host, How, Use, files};

pub(super) const HOST: Host = Host {
    name: "JPA",
    triggers: &[
        "jakarta/persistence/Persistence",
        "javax/persistence/Persistence",
        "org/springframework/orm/jpa/AbstractEntityManagerFactoryBean",
    ],
    uses,
    calls,
};

const ENTITY: &str = "jakarta/persistence/Entity";
const MANAGED: [&str; 3] = [ENTITY, "jakarta/persistence/Embeddable", "jakarta/persistence/Converter"];
const CALLBACKS: [&str; 7] = [
    "jakarta/persistence/PrePersist",
    "jakarta/persistence/PostPersist",
    "jakarta/persistence/PreUpdate",
    "jakarta/persistence/PostUpdate",
    "jakarta/persistence/PreRemove",
    "jakarta/persistence/PostRemove",
    "jakarta/persistence/PostLoad",
];

pub(super) fn makes(context: &Context<'_>, class: &Class) -> bool {
    context.has_enterprise_api(ENTITY) && Annotations::written(class, Annotated::Class).has_any(&MANAGED)
}

fn calls(context: &Context<'_>, class: &Class) -> Vec<usize> {
    if !context.has_enterprise_api(ENTITY) {
        return Vec::new();
    }
    let mut methods = annotated_methods(class, &CALLBACKS);
    if makes(context, class) {
        methods.extend(methods_where(class, |_, method| method.name == "<init>" && method.descriptor == "()V"));
        methods.extend(context.overridden_callbacks(class, &["jakarta/persistence/", "javax/persistence/"]));
    }
    methods
}

fn uses(context: &Context<'_>) -> Vec<Use> {
    let mut uses = Uses::of_own_classes(context, makes, calls);
    for file in context.resources("META-INF/persistence.xml") {
        files::each_element(&file, |element| {
            // Code asks for one unit by its name.
            let units = element.node.document().root_element().children();
            let has_others = units.filter(|unit| unit.is_element()).nth(1).is_some();
            let mention = || element.mention().conditional_if(has_others);
            let attribute = |name| element.node.attribute(name).unwrap_or_default();
            match element.name() {
                "provider" => uses.add_written(element.text(), How::Construct, mention()),
                "class" => uses.add_written(element.text(), How::Reflect, mention()),
                "property" if attribute("name").ends_with(".persistence.jdbc.driver") => {
                    uses.add_written(attribute("value"), How::Construct, mention());
                }
                _ => {}
            }
        });
    }
    uses.into_list()
}
