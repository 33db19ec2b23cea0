//! What a build file, or the look of a folder, says about sources and libraries.

mod plain;

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use model::loader::Root;
use rustc_hash::FxHashMap;

pub(crate) use self::plain::loose_files;
use crate::{Dependency, Jdk, Scope};

/// A [`crate::Unit`] before it has loaders.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    pub name: String,
    pub scope: Scope,
    pub folder: PathBuf,
    pub own: Vec<Root>,
    pub resources: Vec<Root>,
    /// What follows the own roots and resources on the path that runs.
    pub libraries: Vec<Root>,
    /// What the sources are compiled against, where that is not `libraries`.
    pub compile_libraries: Option<Vec<Root>>,
    /// The order of the libraries depends on the file system.
    pub unsorted: bool,
    pub encoding: Option<&'static Encoding>,
    /// The Java version that the build compiles for.
    pub release: Option<u16>,
    pub incomplete: bool,
    pub dependencies: FxHashMap<Root, Dependency>,
}

/// What the readers of layouts are given, and what they learn on the side.
pub(crate) struct Survey<'a> {
    pub jdk: Option<&'a Jdk>,
    /// The user has written the class path down, so none needs to be found.
    pub has_class_path: bool,
    pub notices: Vec<String>,
    pub build_files: Vec<PathBuf>,
}

/// The layouts of the build that a folder holds; none if it holds no build.
pub(crate) fn of_build(_folder: &Path, _survey: &mut Survey) -> Vec<Layout> {
    Vec::new()
}
