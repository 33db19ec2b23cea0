//! JAX-RS: resources, providers and applications, and the implementation that the API falls back on.

use model::{Class, Name};

use super::annotations::MetaAnnotations;
use super::class_path::{is_concrete, methods_where};
use super::uses::{Mention, Uses};
use super::{Context, Host, How, Use, names};

pub(super) const HOST: Host =
    Host { name: "JAX-RS", triggers: &[RUNTIMES[0], RUNTIMES[1], CLIENTS[0], CLIENTS[1]], uses, calls };

const RUNTIMES: [&str; 2] = ["jakarta/ws/rs/ext/RuntimeDelegate", "javax/ws/rs/ext/RuntimeDelegate"];
const CLIENTS: [&str; 2] = ["jakarta/ws/rs/client/ClientBuilder", "javax/ws/rs/client/ClientBuilder"];
const PATH: &str = "jakarta/ws/rs/Path";
const COMPONENTS: [&str; 3] = [PATH, "jakarta/ws/rs/ext/Provider", "jakarta/ws/rs/ApplicationPath"];
/// `@GET` and the other verbs are annotated with `@HttpMethod`.
const CALLED: [&str; 4] =
    [PATH, "jakarta/ws/rs/HttpMethod", "jakarta/ws/rs/core/Context", "jakarta/annotation/PostConstruct"];

pub(super) fn makes(context: &Context<'_>, class: &Class) -> bool {
    context.has_enterprise_api(PATH)
        && is_concrete(class)
        && MetaAnnotations::new(context).on_hierarchy(class).has_any(&COMPONENTS)
}

fn calls(context: &Context<'_>, class: &Class) -> Vec<usize> {
    if !context.has_enterprise_api(PATH) {
        return Vec::new();
    }
    let mut methods = MetaAnnotations::new(context).declared_methods_with(class, &CALLED);
    if makes(context, class) {
        methods.extend(methods_where(class, |_, method| method.name == "<init>"));
        methods.extend(context.overridden_callbacks(class, &["jakarta/ws/rs/", "javax/ws/rs/"]));
    }
    methods
}

pub(super) fn triggers_of(context: &Context<'_>, class: &Class) -> Vec<Name> {
    if makes(context, class) { names(&RUNTIMES) } else { Vec::new() }
}

fn uses(context: &Context<'_>) -> Vec<Use> {
    let mut uses = Uses::of_own_classes(context, makes, calls);
    // Without a service file, the older APIs load Jersey's classes by name. Code may need only one of the two.
    for api in HOST.triggers.iter().filter_map(|api| context.class(Name::new(api))) {
        if context.resource(&format!("META-INF/services/{}", api.name.binary())).is_some() {
            continue;
        }
        for default in context.classes_named_in(api) {
            if is_concrete(default) && context.is_subtype(default, &[&api.name]) {
                uses.add(default.name, How::Construct, Mention::by_class(api).conditional_if(true));
            }
        }
    }
    uses.into_list()
}
