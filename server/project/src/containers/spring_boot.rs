//! Spring Boot's executable jar or WAR, as `java -jar` starts it.

use model::loader::{APP, Loader, Root};

use super::site::child;
use super::{Deployment, Site};
use crate::steps::{loader, parent_first};
use crate::{Storage, files};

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
    // The launcher moved, and the loader was renamed, in 3.2.
    let is_recent = site.storage.manifest(archive).get("Main-Class").is_none_or(|class| class.contains(".launch."));
    let class = if is_recent { "launch.LaunchedClassLoader" } else { "LaunchedURLClassLoader" };
    let launched =
        loader("launched", &format!("{LAUNCHER_PACKAGE}{class}").replace('.', "/"), APP, path, parent_first(APP));
    let launched = Loader { declared_at: site.header_line(archive, "Main-Class"), ..launched };
    Some(Deployment::new(classes, site.class_path()).with_home(launched))
}
