//! Short names for the jars outside the workspace, whose folders would fill a line.

use std::path::Path;

use model::loader::Root;
use project::Project;
use rustc_hash::{FxHashMap, FxHashSet};

/// By the path of an archive.
struct ShortNames(FxHashMap<&'static str, String>);

/// Replaces the archive in a path such as `/repository/a-1.jar!/p/C.class` by its coordinates, or else by its file's name.
pub fn shortened(project: &Project, path: String) -> String {
    let Some((archive, entry)) = path.split_once("!/") else { return path };
    match project.memo.get_or_make(|| short_names(project)).0.get(archive) {
        Some(name) => format!("{name}!/{entry}"),
        None => path,
    }
}

fn short_names(project: &Project) -> ShortNames {
    let mut names = FxHashMap::default();
    for unit in &project.units {
        for root in unit.loaders.iter().flat_map(|loader| &loader.path) {
            let Root::Archive(path) = *root else { continue };
            names.entry(path.as_str()).or_insert_with(|| {
                let coordinates = unit.dependencies.get(root).and_then(|dependency| dependency.coordinates.clone());
                coordinates
                    .unwrap_or_else(|| Path::new(path.as_str()).file_name().unwrap_or_default().display().to_string())
            });
        }
    }
    // A witness about two copies of a jar has to tell them apart.
    let mut seen = FxHashSet::default();
    let shared: FxHashSet<_> = names.values().filter(|name| !seen.insert(*name)).cloned().collect();
    names.retain(|_, name| !shared.contains(name));
    ShortNames(names)
}
