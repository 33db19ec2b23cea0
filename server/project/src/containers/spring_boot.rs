//! Spring Boot's executable jar or WAR, as `java -jar` starts it.

use std::path::Path;

use model::loader::{APP, Loader, Root};

use super::site::child;
use super::{Deployment, Site};
use crate::lists::dedup;
use crate::steps::{loader, parent_first};
use crate::storage::root_at;
use crate::{Storage, files, walk};

const LAUNCHER_PACKAGE: &str = "org.springframework.boot.loader.";

pub(super) fn is_executable(storage: &Storage, root: Root) -> bool {
    let manifest = storage.manifest(root);
    let has_launcher = manifest.get("Main-Class").is_some_and(|class| class.starts_with(LAUNCHER_PACKAGE));
    !matches!(root, Root::Sources(_)) && (has_launcher || child(storage, root, "BOOT-INF").is_some())
}

pub(super) fn deploy(site: &Site) -> Option<Deployment> {
    let archive = site.application().filter(|&root| is_executable(site.storage, root))?;
    let top = ["BOOT-INF", "WEB-INF"].into_iter().find(|top| child(site.storage, archive, top).is_some())?;
    let classes = Vec::from_iter(child(site.storage, archive, &format!("{top}/classes")));
    let mut path = classes.clone();
    path.extend(["lib", "lib-provided"].iter().flat_map(|folder| site.jars(archive, &format!("{top}/{folder}"))));
    match (archive, site.text(archive, &format!("{top}/classpath.idx"))) {
        (Root::Folder(_), Some(index)) => {
            let position = |jar| index.content.lines().position(|line| line.trim_end().ends_with(&format!("/{jar}\"")));
            path.sort_by_cached_key(|&root| position(files::root_file_name(root)));
        }
        (Root::Folder(_), None) => {}
        _ => {
            let entries = site.storage.entries(archive).unwrap_or_default();
            let position = |root: &Root| {
                let inner = root.path()?.as_str().strip_prefix(archive.path()?.as_str())?.strip_prefix("!/")?;
                entries.iter().position(|entry| entry.starts_with(inner))
            };
            path.sort_by_cached_key(position);
        }
    }
    let mut deployment = Deployment::new(classes, site.class_path());
    if site.storage.manifest(archive).get("Main-Class").is_some_and(|class| class.ends_with(".PropertiesLauncher")) {
        let added = loader_path(site, archive, &mut deployment.gaps);
        // A `lib` folder beside the archive was taken for the class path, and turns out to be this.
        deployment.class_path.retain(|root| !added.contains(root));
        path.splice(..0, added);
        dedup(&mut path);
    }
    // The launcher moved, and the loader was renamed, in 3.2.
    let is_recent = site.storage.manifest(archive).get("Main-Class").is_none_or(|class| class.contains(".launch."));
    let class = if is_recent { "launch.LaunchedClassLoader" } else { "LaunchedURLClassLoader" };
    let launched =
        loader("launched", &format!("{LAUNCHER_PACKAGE}{class}").replace('.', "/"), APP, path, parent_first(APP));
    let launched = Loader { declared_at: site.header_line(archive, "Main-Class"), ..launched };
    Some(deployment.with_home(launched))
}

/// What `PropertiesLauncher` puts before the archive's own classes and jars.
fn loader_path(site: &Site, archive: Root, gaps: &mut Vec<String>) -> Vec<Root> {
    let name = files::root_file_name(archive);
    let Some(list) = setting(site, archive, "loader.path", "Loader-Path") else {
        gaps.push(format!(
            "the jars that `loader.path` adds to {name} are unknown; set -Dloader.path in `jvm-options`"
        ));
        return Vec::new();
    };
    // Paths start from where the program is started, which is likely the workspace or the archive's folder.
    let home = setting(site, archive, "loader.home", "Loader-Home").unwrap_or_default();
    let beside = archive.path().and_then(|path| Path::new(path.as_str()).parent());
    let homes: Vec<_> =
        [site.jvm.folder].into_iter().chain(beside).map(|folder| files::resolve(folder, &home)).collect();
    let mut roots = Vec::new();
    for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
        let relative = entry.trim_start_matches("file:").trim_end_matches('*');
        let on_disk = homes.iter().map(|home| files::resolve(home, relative)).find(|path| path.exists());
        if let Some(path) = on_disk {
            roots.push(root_at(&path));
            roots.extend(walk::all(&path).filter(|file| files::has_extension(file, "jar")).map(|jar| root_at(&jar)));
        } else if let Some(inner) = child(site.storage, archive, relative) {
            roots.push(inner);
            roots.extend(site.jars(archive, relative.trim_matches('/')));
        } else {
            gaps.push(format!("the `loader.path` of {name} names `{entry}`, which is not at hand"));
        }
    }
    site.storage.with_manifest_paths(roots)
}

/// From a system property, else from `loader.properties`, else from the manifest.
fn setting(site: &Site, archive: Root, key: &str, header: &str) -> Option<String> {
    let from_file = || {
        let places = [(site.folder(), ""), (archive, ""), (archive, "BOOT-INF/classes/")];
        let file = places
            .into_iter()
            .find_map(|(root, folder)| site.properties(root, &format!("{folder}loader.properties")))?;
        Some(file.content.get(key)?.value.clone())
    };
    let from_manifest = || site.storage.manifest(archive).get(header).map(str::to_owned);
    site.jvm.property(key).map(str::to_owned).or_else(from_file).or_else(from_manifest)
}
