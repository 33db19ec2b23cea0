//! Class paths that the user writes down.

use std::path::Path;

use model::loader::{Declaration, Root};
use rustc_hash::FxHashMap;
use toml::Spanned;

use crate::settings::SettingsFile;
use crate::storage::root_at;
use crate::{Dependency, files};

#[derive(Clone, Default)]
pub(crate) struct ClassPath {
    pub roots: Vec<Root>,
    /// A wildcard gave several jars, which the JVM takes in the file system's order.
    pub unsorted: bool,
}

impl ClassPath {
    /// Adds a file, a folder or `folder/*`, and returns what that stands for.
    pub(crate) fn add(&mut self, base: &Path, entry: &Path) -> &[Root] {
        let (start, path) = (self.roots.len(), files::resolve(base, entry));
        match path.parent() {
            Some(folder) if path.ends_with("*") => {
                self.roots.extend(files::jars_in(folder).iter().map(|jar| root_at(jar)))
            }
            _ => self.roots.push(root_at(&path)),
        }
        self.unsorted |= self.roots.len() - start > 1;
        &self.roots[start..]
    }
}

/// Reads `--class-path`.
pub(crate) fn from_argument(base: &Path, argument: &str) -> ClassPath {
    let mut path = ClassPath::default();
    for entry in std::env::split_paths(argument) {
        path.add(base, &entry);
    }
    path
}

/// Reads a list in `clinit.toml`, and notes the line of each entry in `dependencies`.
pub(crate) fn from_settings(
    file: &SettingsFile,
    entries: &[Spanned<String>],
    dependencies: &mut FxHashMap<Root, Dependency>,
) -> ClassPath {
    let mut path = ClassPath::default();
    for entry in entries {
        declare(path.add(&file.folder, Path::new(entry.get_ref())), file.declaration(entry.span()), dependencies);
    }
    path
}

pub(crate) fn declare(roots: &[Root], line: Declaration, dependencies: &mut FxHashMap<Root, Dependency>) {
    for &root in roots {
        dependencies.entry(root).or_default().declared_at.get_or_insert(line);
    }
}
