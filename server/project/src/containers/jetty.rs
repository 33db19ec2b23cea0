//! Jetty's `WebAppClassLoader`.

use model::loader::{Filter, Loader, LoaderIndex, Place, Root};

use super::Site;
use super::site::jar_named;
use super::web::WebApp;
use crate::files;
use crate::steps::{loader, look, look_for, names, not};

const CLASS: &str = "org/eclipse/jetty/ee10/webapp/WebAppClassLoader";
const DESCRIPTORS: [&str; 6] = [
    "jetty-ee11-web.xml",
    "jetty-ee10-web.xml",
    "jetty-ee9-web.xml",
    "jetty-ee8-web.xml",
    "jetty-web.xml",
    "jetty-env.xml",
];

pub(super) const PACKAGE: &str = "org.eclipse.jetty.";

/// What an application cannot override.
const PROTECTED: [&str; 5] = ["java.", "javax.", "jakarta.", "org.xml.", "org.w3c."];

/// The parts of Jetty that its features show to applications and protect, under any of [`ENVIRONMENTS`].
const FEATURES: [&str; 6] =
    ["apache.", "jndi.", "jsp.", "servlet.DefaultServlet", "servlet.NoJspServlet", "websocket."];
/// The parts that are only shown.
const UTILITIES: [&str; 2] = ["servlet.listener.", "servlets."];
const ENVIRONMENTS: [&str; 5] = ["", "ee8.", "ee9.", "ee10.", "ee11."];

pub(super) fn serves(site: &Site, app: &WebApp, server: &[Root]) -> bool {
    let has_descriptor = |top| DESCRIPTORS.iter().any(|name| site.text(top, &format!("WEB-INF/{name}")).is_some());
    // Many projects name Jetty's plugin only to try the application out, so Tomcat's descriptor outweighs it.
    let is_for_tomcat = app.top.is_some_and(|top| site.text(top, "META-INF/context.xml").is_some());
    let has_plugin = site.layout.build.plugins.iter().any(|plugin| plugin.contains("jetty"));
    app.top.is_some_and(has_descriptor)
        || jar_named(server, &["jetty-server"]).is_some()
        || has_plugin && !is_for_tomcat
}

pub(super) fn web_loader(site: &Site, app: &WebApp, parent: LoaderIndex) -> Loader {
    let setting = DESCRIPTORS.iter().find_map(|name| {
        let file = site.xml(app.top?, &format!("WEB-INF/{name}"))?;
        let names_priority = |name: &str| name.eq_ignore_ascii_case("parentLoaderPriority");
        let set = file.content.children.iter().find(|set| set.attribute("name").is_some_and(names_priority))?;
        Some((set.text == "true", file.line(set.line)))
    });
    let visible = Filter::AnyOf(vec![not(names([PACKAGE])), parts(&FEATURES), parts(&UTILITIES)]);
    let protected = Filter::AnyOf(vec![names(PROTECTED), parts(&FEATURES)]);
    let ask = Place::Ask(parent);
    let steps = if setting.is_some_and(|(has_priority, _)| has_priority) {
        vec![look_for(visible, ask), look(Place::Own)]
    } else {
        vec![look_for(not(protected.clone()), Place::Own), look_for(visible, ask), look_for(protected, Place::Own)]
    };
    let mut libraries = app.libraries.clone();
    libraries.sort_by_key(|&root| files::root_file_name(root));
    let path = site.storage.with_manifest_paths(app.classes.iter().copied().chain(libraries));
    Loader {
        declared_at: setting.map(|(_, line)| line).or(app.declared_at),
        ..loader("webapp", CLASS, parent, path, steps)
    }
}

fn parts(list: &[&str]) -> Filter {
    names(
        ENVIRONMENTS
            .iter()
            .flat_map(|environment| list.iter().map(move |part| format!("{PACKAGE}{environment}{part}"))),
    )
}
