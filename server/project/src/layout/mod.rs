//! What a build file, or the look of a folder, says about sources and libraries.

mod builds;
mod eclipse;
mod gradle;
mod inventory;
mod maven;
mod plain;
mod strays;
mod tool;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use encoding_rs::Encoding;
use model::Name;
use model::loader::{Declaration, Root};
use model::packaging::ShadedModule;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::gradle::ResolvedProject;
use self::inventory::Inventory;
pub use self::maven::releases;
use crate::lists::{abridged, dedup};
use crate::merging::Recipe;
use crate::{Dependency, Jdk, Scope, files, sources};

const OTHER_LANGUAGES: [&str; 4] = ["kotlin", "scala", "groovy", "clojure"];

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
    /// The groups of libraries that come in a folder's order.
    pub unordered: Vec<Vec<Root>>,
    pub encoding: Option<&'static Encoding>,
    /// The Java version that the build compiles for.
    pub release: Option<u16>,
    /// Libraries are missing or unknown, which a notice has explained.
    pub incomplete: bool,
    /// The build makes classes for this path that no Java source shows.
    pub has_unseen_classes: bool,
    pub dependencies: FxHashMap<Root, Dependency>,
    /// The modules among the libraries whose builds merge their jars.
    pub shaded_modules: Vec<ShadedModule>,
    pub build: Build,
}

/// What Maven or Gradle says about how the code is deployed.
#[derive(Clone, Default)]
pub(crate) struct Build {
    /// `jar`, `war`, `ear` and so on; empty without a build tool.
    pub packaging: String,
    pub declared_at: Option<Declaration>,
    /// The module's POM or Gradle script.
    pub file: Option<Name>,
    pub plugins: Vec<String>,
    /// `group:artifact` of the module itself.
    pub artifact: String,
    /// One for each merged jar that it makes.
    pub recipes: Vec<Recipe>,
    /// All its steps are known, and none makes resources outside `META-INF`.
    pub only_copies_resources: bool,
    /// The JVM's options by which the build opens packages, for its tests or in the jar's manifest.
    pub opening_options: Vec<String>,
    /// The `plugin.id` property, by which PF4J's plugins name themselves.
    pub plugin_id: Option<String>,
    /// What an EAR packs beside its libraries.
    pub web_modules: Vec<Layout>,
}

/// The folders of one source set.
#[derive(Clone, Default)]
struct Code {
    sources: Vec<Root>,
    resources: Vec<Root>,
    /// Some of its classes come from sources that are not Java.
    has_other_languages: bool,
}

/// What the readers of layouts are given, and what they learn on the side.
#[derive(Default)]
pub(crate) struct Survey<'a> {
    /// The workspace root, from which notices name files.
    pub root: PathBuf,
    pub jdk: Option<&'a Jdk>,
    /// The version of the JVM that would run the build.
    pub java: u16,
    /// The scope that was asked for, which gets a layout even if it has no sources.
    pub scope: Scope,
    pub run_build: bool,
    pub cancel: Arc<AtomicBool>,
    pub texts: crate::BuildTexts,
    /// The user has written the class path down, so none needs to be found.
    pub has_class_path: bool,
    pub resolved: &'a [ResolvedProject],
    pub needs_consent: bool,
    pub in_editor: bool,
    pub build_failed: bool,
    pub notices: Vec<String>,
    pub incomplete: Vec<String>,
    pub build_files: Vec<PathBuf>,
}

impl Survey<'_> {
    fn may_run_build(&self) -> bool {
        self.run_build && !self.has_class_path
    }

    /// How the user allows a build to run.
    fn consent_advice(&self) -> &'static str {
        if self.in_editor { "turn on the setting `clinit.runBuild`" } else { "pass --run-build" }
    }

    fn fail_build(&mut self, reason: String) {
        self.build_failed = true;
        self.incomplete.push(reason);
    }
}

impl Layout {
    fn of(name: String, scope: Scope, folder: &Path, code: &Code) -> Layout {
        let Code { sources: own, resources, has_other_languages: has_unseen_classes } = code.clone();
        Layout { name, scope, folder: folder.to_owned(), own, resources, has_unseen_classes, ..Layout::default() }
    }

    fn depend_on(&mut self, code: &Code) {
        self.libraries.extend(code.roots());
        self.has_unseen_classes |= code.has_other_languages;
    }

    pub(crate) fn has_sources(&self) -> bool {
        self.own.iter().any(|root| {
            let Root::Sources(path) = root else { return false };
            let path = Path::new(path.as_str());
            path.is_file() || sources::holds_sources(path)
        })
    }

    /// The path that runs.
    pub(crate) fn class_path(&self) -> Vec<Root> {
        [&self.own[..], &self.resources, &self.libraries].concat()
    }

    /// What the sources are compiled against and the path that runs does not have.
    pub(crate) fn provided(&self) -> Vec<Root> {
        let running: FxHashSet<_> = self.libraries.iter().collect();
        self.compile_libraries.iter().flatten().filter(|root| !running.contains(root)).copied().collect()
    }
}

impl Code {
    /// The folders under `src/main`, `src/test` or the like.
    fn conventional(project: &Path, set: &str) -> Code {
        let folder = |name| project.join("src").join(set).join(name);
        Code {
            sources: Code::existing([folder("java")], Root::Sources),
            resources: Code::existing([folder("resources")], Root::Folder),
            has_other_languages: OTHER_LANGUAGES.iter().any(|language| folder(language).is_dir()),
        }
    }

    fn existing(folders: impl IntoIterator<Item = PathBuf>, root: fn(Name) -> Root) -> Vec<Root> {
        let mut roots =
            folders.into_iter().filter(|path| path.is_dir()).map(|path| root(files::path_name(&path))).collect();
        dedup(&mut roots);
        roots
    }

    fn roots(&self) -> Vec<Root> {
        [&self.sources[..], &self.resources].concat()
    }
}

/// The layouts of the builds among `paths`, and one for all other paths together.
pub(crate) fn find(root: &Path, paths: &[PathBuf], survey: &mut Survey) -> Vec<Layout> {
    let (mut layouts, mut loose, mut inventories) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        let mut built = Vec::new();
        if path.is_dir() {
            let inventory = Inventory::take(path, survey);
            built = builds::layouts(&inventory, survey);
            inventories.push(inventory);
        }
        if built.is_empty() {
            loose.push(path.clone());
        }
        layouts.extend(built);
    }
    survey.build_files.extend([maven::BUILD_FILE, eclipse::BUILD_FILE].map(|file| root.join(file)));
    if !loose.is_empty() {
        layouts.push(plain::loose_files(root, &loose, survey));
    }
    note_unseen_classes(&mut layouts, &inventories, survey);
    layouts
}

fn note_unseen_classes(layouts: &mut [Layout], inventories: &[Inventory], survey: &mut Survey) {
    let mut is_mixed = FxHashMap::default();
    let mut names = Vec::new();
    for layout in layouts {
        for root in layout.own.iter().chain(&layout.libraries) {
            let Root::Sources(folder) = *root else { continue };
            layout.has_unseen_classes |=
                *is_mixed.entry(folder).or_insert_with(|| inventory::is_mixed(Path::new(folder.as_str()), inventories));
        }
        if layout.has_unseen_classes {
            names.push(layout.name.clone());
        }
    }
    dedup(&mut names);
    if !names.is_empty() && !survey.has_class_path {
        let names = abridged(&names);
        survey.incomplete.push(format!(
            "sources in other languages leave classes of {names} unknown; check the built jars to cover them"
        ));
    }
}

fn is_build_file(file: &Path) -> bool {
    let name = files::file_name(file);
    [maven::BUILD_FILE, eclipse::BUILD_FILE]
        .iter()
        .chain(&gradle::SCRIPTS)
        .chain(&gradle::SETTINGS)
        .any(|it| *it == name)
}

/// Reads `17` or `1.8`.
fn java_version(text: &str) -> Option<u16> {
    text.strip_prefix("1.").unwrap_or(text).parse().ok()
}
