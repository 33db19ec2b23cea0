//! Enterprise archives. The platform's specification fixes only what each module sees; the loaders follow the
//! servers' convention of one for the libraries and EJB jars, with a parent-first child for each WAR.

use model::loader::{APP, Loader, Root};

use super::site::child;
use super::web::{self, WebApp};
use super::{Deployment, Site};
use crate::lists::dedup;
use crate::{Storage, files};

const DESCRIPTOR: &str = "META-INF/application.xml";

pub(super) fn is_ear(storage: &Storage, root: Root) -> bool {
    match root {
        Root::Archive(path) => files::has_extension(path.as_str(), "ear"),
        Root::Folder(_) => matches!(storage.read(root, DESCRIPTOR), Ok(Some(_))),
        _ => false,
    }
}

pub(super) fn deploy(site: &Site) -> Option<Deployment> {
    match site.application().filter(|&root| is_ear(site.storage, root)) {
        Some(ear) => Some(packed(site, ear)),
        None => (site.layout.build.packaging == "ear").then(|| in_sources(site)),
    }
}

fn packed(site: &Site, ear: Root) -> Deployment {
    let descriptor = site.xml(ear, DESCRIPTOR);
    let listed = |path: &str, default_extension| match &descriptor {
        Some(file) => {
            let modules = file.content.children.iter().filter_map(|module| module.text_at(path));
            modules.filter_map(|uri| child(site.storage, ear, uri)).collect()
        }
        None => site.archives(ear, "", default_extension),
    };
    let (beans, wars) = (listed("ejb", "jar"), listed("web/web-uri", "war"));
    let setting = descriptor.as_ref().and_then(|file| file.content.at("library-directory"));
    let mut path = match setting.map_or("lib", |folder| &folder.text) {
        "" => Vec::new(),
        folder => site.jars(ear, folder),
    };
    path.extend(&beans);
    // What a WAR's manifest names lies in the EAR, and servers load it once for all modules.
    path.extend(wars.iter().flat_map(|&war| site.storage.with_manifest_paths([war]).split_off(1)));
    let shared = web::shared_loader("ear", APP, site.storage.with_manifest_paths(path));
    let shared = Loader { declared_at: descriptor.as_ref().map(|file| file.line(file.content.line)), ..shared };
    let name = |war| files::root_file_name(war).trim_end_matches(".war").to_owned();
    let apps = wars.into_iter().map(|war| (name(war), WebApp::packed(site, war)));
    with_modules(Deployment::new(beans, site.libraries()), shared, apps)
}

fn in_sources(site: &Site) -> Deployment {
    let (layout, path) = (site.layout, site.class_path());
    let own = path.iter().copied().filter(|root| matches!(root, Root::Sources(_))).collect();
    let shared = Loader { declared_at: layout.build.declared_at, ..web::shared_loader("ear", APP, path) };
    let modules = &layout.build.web_modules;
    let apps: Vec<_> =
        modules.iter().filter_map(|module| Some((module.name.clone(), WebApp::of(site, module)?))).collect();
    // The server has what the modules expect of it and the EAR does not bring.
    let members = site.layouts.iter().filter(|other| other.own.iter().any(|root| shared.path.contains(root)));
    let mut server: Vec<_> = members.chain(modules).chain([layout]).flat_map(|member| member.provided()).collect();
    server.retain(|root| !shared.path.contains(root));
    dedup(&mut server);
    let mut deployment = Deployment::new(own, server);
    deployment.found_libraries =
        apps.iter().flat_map(|(_, app)| app.path()).chain(deployment.class_path.clone()).collect();
    with_modules(deployment, shared, apps.into_iter())
}

fn with_modules(deployment: Deployment, shared: Loader, apps: impl Iterator<Item = (String, WebApp)>) -> Deployment {
    let mut deployment = deployment.with_home(Loader { unordered: vec![shared.path.clone()], ..shared });
    deployment.provided_names = Some(web::server_names());
    for (name, app) in apps {
        let loader = web::shared_loader(&name, deployment.home, app.path());
        deployment.add(Loader { unordered: vec![app.libraries.clone()], declared_at: app.declared_at, ..loader });
        deployment.own.extend(app.own);
    }
    deployment
}
