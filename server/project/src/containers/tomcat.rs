//! Tomcat 9 to 11 (`WebappClassLoaderBase`), which also stands for any server that leaves no sign.

use std::path::{Path, PathBuf};

use model::loader::{APP, Filter, Loader, LoaderIndex, PLATFORM, Place, Root};

use super::web::{self, SERVLET_APIS, WebApp};
use super::{Deployment, Site};
use crate::class_path::ClassPath;
use crate::layout::Layout;
use crate::steps::{loader, look, look_for, names, not, parent_first};
use crate::storage::root_at;
use crate::{Storage, files, walk};

const CLASS: &str = "org/apache/catalina/loader/ParallelWebappClassLoader";

pub(super) const PACKAGES: [&str; 7] = [
    "org.apache.catalina.",
    "org.apache.coyote.",
    "org.apache.el.",
    "org.apache.jasper.",
    "org.apache.juli.",
    "org.apache.naming.",
    "org.apache.tomcat.",
];

/// `server` is what the loaders above the application hold, as far as that is known.
pub(super) fn web_loader(site: &Site, app: &WebApp, parent: LoaderIndex, server: &[Root]) -> Loader {
    let context = app.top.and_then(|top| site.xml(top, "META-INF/context.xml"));
    let setting = context.as_ref().and_then(|context| Some((context, context.content.at("Loader")?)));
    let mut steps = vec![look(Place::Ask(PLATFORM))];
    if setting.is_some_and(|(_, setting)| setting.attribute("delegate") == Some("true")) {
        steps.extend(parent_first(parent));
    } else {
        let filtered = filtered_names(site, server);
        let ask = Place::Ask(parent);
        steps.extend([look_for(filtered.clone(), ask), look(Place::Own), look_for(not(filtered), ask)]);
    }
    Loader {
        // Tomcat unpacks a WAR before it lists `WEB-INF/lib`, so the order in the archive does not count either.
        unordered: vec![app.libraries.clone()],
        declared_at: setting.map(|(context, setting)| context.line(setting.line)).or(app.declared_at),
        ..loader("webapp", CLASS, parent, app.path(), steps)
    }
}

/// What an application cannot override: Tomcat itself, and its APIs, which moved from `javax` to `jakarta` in 10.
fn filtered_names(site: &Site, server: &[Root]) -> Filter {
    let spaces = match SERVLET_APIS.map(|class| site.has_class(server, class)) {
        [true, false] => &["jakarta"][..],
        [false, true] => &["javax"],
        _ => &["jakarta", "javax"],
    };
    let mut patterns = Vec::from(["javax.websocket.", "-org.apache.tomcat.jdbc."].map(String::from));
    patterns.extend(PACKAGES.map(String::from));
    for space in spaces {
        patterns.extend(
            ["annotation", "el", "security.auth.message", "servlet", "websocket"].map(|api| format!("{space}.{api}.")),
        );
        patterns.push(format!("-{space}.servlet.jsp.jstl."));
    }
    names(patterns)
}

pub(super) fn is_installation(layout: &Layout) -> bool {
    let base = &layout.folder;
    base.join("conf/server.xml").is_file() && base.join("webapps").is_dir() && layout.build.packaging.is_empty()
}

/// A workspace that is a Tomcat installation, with `conf` and `webapps`.
pub(super) fn deploy_installation(site: &Site) -> Option<Deployment> {
    let base = &site.layout.folder;
    if !is_installation(site.layout) || site.layout.has_sources() {
        return None;
    }
    let settings = site.properties(site.folder(), "conf/catalina.properties");
    let setting = |key: &str| settings.as_ref().and_then(|file| Some((file, file.content.get(key)?)));
    let mut deployment = Deployment::new(Vec::new(), site.jars(site.folder(), "bin"));
    deployment.provided_names = Some(web::server_names());
    let (mut parent, mut server) = (APP, Vec::new());
    for (name, default) in [("common", "lib,lib/*.jar"), ("shared", "")] {
        let setting = setting(&format!("{name}.loader"));
        let ClassPath { roots: mut path, unordered } =
            repositories(base, setting.map_or(default, |(_, list)| &list.value));
        path.retain(|&root| site.storage.probe(root) != Ok(false));
        if !path.is_empty() {
            server.extend(&path);
            let declared_at = setting.map(|(file, list)| file.line(list.line));
            parent = deployment.add(Loader { unordered, declared_at, ..web::shared_loader(name, parent, path) });
        }
    }
    for path in applications(base, site.storage) {
        let app = WebApp::packed(site, root_at(&path));
        let name = files::file_name(&path).trim_end_matches(".war").to_owned();
        deployment.add(Loader { name, ..web_loader(site, &app, parent, &server) });
        deployment.own.extend(app.own);
    }
    Some(deployment)
}

/// Whether an installation has an application that is built. In the server's own source tree they are only sources.
pub(super) fn has_built_applications(base: &Path, storage: &Storage) -> bool {
    applications(base, storage).iter().any(|path| {
        let has = |extension| walk::all(&path.join("WEB-INF")).any(|file| files::has_extension(file, extension));
        path.is_file() || has("class") || has("jar") && !has("java")
    })
}

fn applications(base: &Path, storage: &Storage) -> Vec<PathBuf> {
    let mut entries = files::children(&base.join("webapps"));
    // Tomcat unpacks a WAR beside it, and runs that.
    entries.retain(|path| (path.is_dir() || !path.with_extension("").is_dir()) && web::is_war(storage, root_at(path)));
    entries
}

/// Reads a list such as `"${catalina.base}/lib","${catalina.base}/lib/*.jar"`.
fn repositories(base: &Path, list: &str) -> ClassPath {
    let mut path = ClassPath::default();
    for entry in list.split(',').map(|entry| entry.trim().trim_matches('"')).filter(|entry| !entry.is_empty()) {
        let entry = entry.replace("${catalina.base}", ".").replace("${catalina.home}", ".").replace("*.jar", "*");
        path.add(base, Path::new(&entry));
    }
    crate::lists::dedup(&mut path.roots);
    path
}
