//! The modules on a module path, as `ModuleFinder.of` reads them.

use std::collections::BTreeSet;

use model::Name;
use model::loader::{APP, Root};

use crate::World;
use crate::wording::file_name;

pub(super) struct Observable {
    pub root: Root,
    pub name: Name,
    /// What it needs at run time. `None` for an automatic module.
    pub requires: Option<Vec<Name>>,
}

impl Observable {
    pub fn packages(&self, world: &dyn World) -> BTreeSet<String> {
        let extension = if matches!(self.root, Root::Sources(_)) { ".java" } else { ".class" };
        let entries = world.entries(self.root);
        let folders = entries.iter().filter_map(|entry| Some(entry.strip_suffix(extension)?.rsplit_once('/')?.0));
        // A hyphen marks what lies under `META-INF`.
        folders.filter(|folder| !folder.contains('-')).map(str::to_owned).collect()
    }
}

/// With `is_given`, the path is `--module-path` and the workspace's own module. Otherwise it is the class path.
pub(super) fn on_path(world: &dyn World, is_given: bool) -> Vec<Observable> {
    let mut modules = Vec::<Observable>::new();
    for &root in &world.loaders()[APP].path {
        let is_listed = !is_given || world.module_path().contains(&root) || matches!(root, Root::Sources(_));
        if !is_listed || modules.iter().any(|module| module.root == root) {
            continue;
        }
        match (world.module_in(root), root) {
            (Some(mut module), _) => {
                module.requires.retain(|required| !module.requires_static.contains(required));
                modules.push(Observable { root, name: module.name, requires: Some(module.requires) });
            }
            (None, Root::Archive(_)) => {
                let stated = world.manifest_header(root, "Automatic-Module-Name");
                let name = Name::new(&stated.unwrap_or_else(|| derived_name(file_name(root))));
                modules.push(Observable { root, name, requires: None });
            }
            (None, _) => {}
        }
    }
    modules
}

/// The modules that resolution starts from: the workspace's own, and those of `--add-modules`.
pub(super) fn root_modules(world: &dyn World, modules: &[Observable]) -> Vec<Name> {
    let words: Vec<_> = world.jvm_options().iter().flat_map(|option| option.split(['=', ' '])).collect();
    let lists = words.windows(2).filter(|pair| pair[0] == "--add-modules");
    let added: Vec<_> = lists.flat_map(|pair| pair[1].split(',')).collect();
    let is_root = |module: &&Observable| {
        world.is_own_root(module.root) || added.contains(&"ALL-MODULE-PATH") || added.contains(&module.name.as_str())
    };
    modules.iter().filter(is_root).map(|module| module.name).collect()
}

/// The same without compiling: each module that is only source gives way to those that it requires.
pub(super) fn built_root_modules(world: &dyn World, modules: &[Observable]) -> Vec<Name> {
    let sources: Vec<_> = modules.iter().filter(|module| matches!(module.root, Root::Sources(_))).collect();
    let mut names = root_modules(world, modules);
    names.extend(sources.iter().flat_map(|module| module.requires.iter().flatten()));
    names.retain(|&name| sources.iter().all(|module| module.name != name));
    names
}

/// An automatic module's name: that of its file, up to the version.
fn derived_name(file: &str) -> String {
    let stem = file.strip_suffix(".jar").unwrap_or(file);
    let starts_version = |&(at, _): &(usize, &str)| {
        let number = stem[at + 1..].split('.').next().unwrap_or_default();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let end = stem.match_indices('-').find(starts_version).map_or(stem.len(), |(at, _)| at);
    let words = stem[..end].split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    #[test]
    fn derives_names_as_the_module_finder_does() {
        assert_eq!(super::derived_name("foo-bar-1.2.3-SNAPSHOT.jar"), "foo.bar");
        assert_eq!(super::derived_name("jsr305-3.0.2.jar"), "jsr305");
        assert_eq!(super::derived_name("a_b-2x.jar"), "a.b.2x");
    }
}
