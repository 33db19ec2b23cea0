//! Spring Boot DevTools, which runs `main` again in a child-first loader of the class path's folders.

use model::loader::{APP, Loader, Place, Root};
use regex_lite::Regex;

use super::site::jar_named;
use super::{Deployment, Site};
use crate::steps::{loader, look, look_only, names};

const CLASS: &str = "org/springframework/boot/devtools/restart/classloader/RestartClassLoader";

pub(super) fn deploy(site: &Site) -> Option<Deployment> {
    let devtools = jar_named(&site.layout.libraries, &["spring-boot-devtools"])?;
    let is_packed = site.layout.own.iter().all(|root| matches!(root, Root::Archive(_)));
    if is_packed || site.jvm.property("spring.devtools.restart.enabled") == Some("false") {
        return None;
    }
    let class_path = site.class_path();
    let files: Vec<_> =
        class_path.iter().filter_map(|&root| site.properties(root, "META-INF/spring-devtools.properties")).collect();
    let patterns = |prefix: &str| -> Vec<Regex> {
        let settings = files.iter().flat_map(|file| &file.content).filter(|(key, _)| key.starts_with(prefix));
        // In Java, a hyphen after a class such as `\d` makes no range.
        let escaped = settings.map(|(_, pattern)| pattern.value.replace(r"\d-", r"\d\-").replace(r"\w-", r"\w\-"));
        escaped.filter_map(|pattern| Regex::new(&pattern).ok()).collect()
    };
    let (included, excluded) = (patterns("restart.include."), patterns("restart.exclude."));
    let restarts = |root: &Root| {
        let url = url(*root);
        let matches = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(&url));
        (!matches!(root, Root::Archive(_)) || matches(&included)) && !matches(&excluded)
    };
    let path = class_path.iter().copied().filter(restarts).collect();
    let steps = vec![look_only(names(["java."]), Place::Ask(APP)), look(Place::Own), look(Place::Ask(APP))];
    let restart = Loader { declared_at: site.declaration(devtools), ..loader("restart", CLASS, APP, path, steps) };
    Some(Deployment::new(site.layout.own.clone(), class_path).with_home(restart))
}

/// The URL that the patterns see; for sources, that of Maven's output.
fn url(root: Root) -> String {
    let path = root.path().map(|path| path.replace('\\', "/")).unwrap_or_default();
    match (root, path.rsplit_once("/src/main/")) {
        (Root::Archive(_), _) => format!("file:{path}"),
        (_, Some((module, _))) => format!("file:{module}/target/classes/"),
        _ => format!("file:{path}/"),
    }
}
