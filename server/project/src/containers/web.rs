//! Web applications, packed or in sources, whatever the server.

use model::loader::{APP, Declaration, Filter, Loader, LoaderIndex, Root};

use super::site::child;
use super::{Deployment, Site, jetty, tomcat};
use crate::layout::Layout;
use crate::steps::{URL_CLASS_LOADER, loader, names, parent_first};
use crate::{Storage, files};

/// Where projects keep what goes at the top of the WAR.
const WEB_FOLDERS: [&str; 7] = ["src/main/webapp", "WebContent", "WebRoot", "web", "webapp", "war", "."];
pub(super) const SERVLET_APIS: [&str; 2] = ["jakarta/servlet/Servlet", "javax/servlet/Servlet"];

pub(super) struct WebApp {
    pub own: Vec<Root>,
    /// `WEB-INF/classes`, or what a build puts there.
    pub classes: Vec<Root>,
    /// `WEB-INF/lib`, likewise.
    pub libraries: Vec<Root>,
    /// What the server is expected to have.
    pub provided: Vec<Root>,
    /// The folder or archive that holds `WEB-INF` and `META-INF`.
    pub top: Option<Root>,
    pub declared_at: Option<Declaration>,
}

pub(super) fn is_war(storage: &Storage, root: Root) -> bool {
    let may_be = matches!(root, Root::Folder(_)) || files::has_extension(files::root_file_name(root), "war");
    may_be && child(storage, root, "WEB-INF").is_some()
}

pub(super) fn deploy(site: &Site) -> Option<Deployment> {
    let app = WebApp::of(site, site.layout)?;
    let class_path = if site.application().is_some() { site.libraries() } else { Vec::new() };
    let mut deployment = Deployment::new(app.own.clone(), class_path);
    deployment.found_libraries.clone_from(&app.libraries);
    deployment.provided_names = Some(server_names());
    let server = [&deployment.class_path[..], &app.provided].concat();
    let parent =
        if app.provided.is_empty() { APP } else { deployment.add(shared_loader("common", APP, app.provided.clone())) };
    let webapp = if jetty::serves(site, &app, &server) {
        jetty::web_loader(site, &app, parent)
    } else {
        tomcat::web_loader(site, &app, parent, &server)
    };
    Some(deployment.with_home(webapp))
}

/// The packages that a server supplies, even where its jars are not in the workspace.
pub(super) fn server_names() -> Filter {
    Filter::AnyOf(vec![names(["jakarta.", "javax.", jetty::PACKAGE]), names(tomcat::PACKAGES)])
}

/// A server's loader above the applications.
pub(super) fn shared_loader(name: &str, parent: LoaderIndex, path: Vec<Root>) -> Loader {
    loader(name, URL_CLASS_LOADER, parent, path, parent_first(parent))
}

impl WebApp {
    pub(super) fn of(site: &Site, layout: &Layout) -> Option<WebApp> {
        match layout.own[..] {
            [root] if is_war(site.storage, root) => Some(WebApp::packed(site, root)),
            _ => WebApp::in_sources(site, layout),
        }
    }

    pub(super) fn packed(site: &Site, war: Root) -> WebApp {
        let classes = Vec::from_iter(child(site.storage, war, "WEB-INF/classes"));
        let libraries = site.jars(war, "WEB-INF/lib");
        let has_classes =
            classes.iter().any(|&root| site.storage.classes(root).is_ok_and(|classes| !classes.is_empty()));
        let own = if has_classes { classes.clone() } else { libraries.clone() };
        WebApp { own, classes, libraries, provided: Vec::new(), top: Some(war), declared_at: None }
    }

    fn in_sources(site: &Site, layout: &Layout) -> Option<WebApp> {
        let folder = Root::Folder(files::path_name(&layout.folder));
        let mut tops = WEB_FOLDERS.iter().filter_map(|name| child(site.storage, folder, name));
        let has = |top, name| child(site.storage, top, name).is_some();
        let (mut libraries, mut provided) = (layout.libraries.clone(), layout.provided());
        let top = match layout.build.packaging.as_str() {
            "war" => tops.find(|&top| has(top, "WEB-INF") || has(top, "META-INF")),
            "" if layout.own.iter().any(|root| matches!(root, Root::Sources(_))) => {
                let top = tops.find(|&top| has(top, "WEB-INF/lib") || site.text(top, "WEB-INF/web.xml").is_some())?;
                // No build says what gets packed: all but the server's own jars, then.
                let is_servers = |root: &mut Root| SERVLET_APIS.iter().any(|class| site.has_class(&[*root], class));
                provided.extend(libraries.extract_if(.., is_servers));
                Some(top)
            }
            _ => return None,
        };
        libraries.extend(top.map(|top| site.jars(top, "WEB-INF/lib")).unwrap_or_default());
        let classes = [&layout.own[..], &layout.resources].concat();
        Some(WebApp {
            own: layout.own.clone(),
            classes,
            libraries,
            provided,
            top,
            declared_at: layout.build.declared_at,
        })
    }

    pub(super) fn path(&self) -> Vec<Root> {
        [&self.classes[..], &self.libraries].concat()
    }
}
