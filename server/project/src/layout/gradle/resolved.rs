//! The class paths that a Java server such as jdtls has already got from Gradle.

use std::path::{Path, PathBuf};

use model::loader::Root;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::layout::Layout;
use crate::lists::dedup;
use crate::{Scope, files, sources};

/// One project of a build. Each path has jars, and the folders that the Java server compiles to.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ResolvedProject {
    pub folder: PathBuf,
    pub runtime: Vec<PathBuf>,
    pub test: Vec<PathBuf>,
}

/// Gives each layout the libraries of its project. Returns whether all of them got theirs.
pub(super) fn apply(projects: &[ResolvedProject], layouts: &mut [Layout]) -> bool {
    if projects.is_empty() {
        return false;
    }
    let by_folder: FxHashMap<_, _> = projects.iter().map(|project| (real(&project.folder), project)).collect();
    let mains = layouts.iter().filter(|layout| layout.scope == Scope::Main);
    let mains: FxHashMap<_, _> = mains.map(|layout| (real(&layout.folder), layout.clone())).collect();
    let main_compiled_to = |output: &Path| {
        let mut around = output.ancestors().map(real);
        mains.get(&around.find(|folder| by_folder.contains_key(folder))?)
    };
    let mut is_complete = true;
    for layout in layouts {
        let Some(project) = by_folder.get(&real(&layout.folder)) else {
            is_complete = false;
            continue;
        };
        for entry in if layout.scope == Scope::Main { &project.runtime } else { &project.test } {
            if files::has_extension(entry, "jar") {
                layout.libraries.push(Root::Archive(files::path_name(entry)));
            } else if let Some(other) = main_compiled_to(entry)
                && other.folder != layout.folder
            {
                // The sources stand for the class files, which may be stale.
                layout.libraries.extend(other.own.iter().chain(&other.resources));
                layout.has_unseen_classes |= other.has_unseen_classes;
            }
        }
        dedup(&mut layout.libraries);
        layout.incomplete = false;
        layout.has_unseen_classes |= sources::holds_sources(&layout.folder.join("build/generated"));
    }
    is_complete
}

/// Gradle resolves links, and an editor does not.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
