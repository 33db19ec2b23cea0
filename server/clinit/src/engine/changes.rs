//! Works out what changes on disk mean, before anything is dropped. Most mean nothing: logs, reports, swap files.

use std::path::{Path, PathBuf};

use model::Name;
use model::loader::{APP, Root};
use project::Project;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::inputs::Inputs;
use super::sources::path_name;

/// Only the first files of a new folder are looked at. One with more is taken to change the layout.
const MAX_FILES_OF_NEW_FOLDER: usize = 10_000;

const OUTPUT_FOLDERS: [&str; 4] = ["bin", "build", "out", "target"];
const ARCHIVE_EXTENSIONS: [&str; 4] = ["jar", "war", "ear", "zip"];
const OTHER_SOURCE_EXTENSIONS: [&str; 4] = ["kt", "scala", "groovy", "clj"];
/// The files that describe a module or a deployment, wherever they appear.
const DESCRIPTORS: [&str; 12] = [
    ".classpath",
    ".gitignore",
    "MANIFEST.MF",
    "build.gradle",
    "build.gradle.kts",
    "catalina.properties",
    "module-info.java",
    "plugin.properties",
    "pom.xml",
    "settings.gradle",
    "settings.gradle.kts",
    "spring-devtools.properties",
];

/// Whether the project has to be loaded again. A later variant includes the earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reload {
    #[default]
    Needless,
    /// Jars, folders or descriptors came or went. A build that is running may be the cause, and can go on.
    Layout,
    /// A build file or the settings were edited, which makes a load that is under way worthless.
    BuildFile,
}

/// What some changes call for.
#[derive(Default)]
pub(super) struct Effects {
    pub reload: Reload,
    /// The known source files that may have another text.
    pub edited_sources: Vec<Name>,
    /// Source files may have come or gone.
    pub rescans: bool,
    /// The archives and class folders whose class files must be read again.
    pub stale_roots: FxHashSet<Name>,
    /// A resource or a file that the analysed code looked at has changed.
    pub rechecks: bool,
    /// The folders with sources or resources that belong to no root. Another layout may give them one.
    pub stray_folders: FxHashSet<PathBuf>,
}

pub(super) fn classify(inputs: &Inputs, paths: &[PathBuf]) -> Effects {
    let mut classifier = Classifier::new(inputs);
    for path in paths {
        classifier.path(path);
    }
    // This comes last, since a jar is compared with what was known of it.
    for path in paths {
        inputs.project.storage.forget(path);
    }
    classifier.effects
}

/// Every folder and archive that the project reads code from.
pub(super) fn roots_of(project: &Project) -> FxHashSet<Root> {
    let mut roots = FxHashSet::default();
    for unit in &project.units {
        roots.extend(unit.loaders.iter().flat_map(|loader| &loader.path));
        roots.extend(unit.own.iter().chain(&unit.compile_path));
    }
    roots
}

/// The file or folder of a root. For one inside an archive, that is the outermost archive.
pub(super) fn on_disk(root: Name) -> &'static Path {
    let path = root.as_str();
    Path::new(path.split_once("!/").map_or(path, |(archive, _)| archive))
}

pub(super) fn is_archive(path: &Path) -> bool {
    has_extension(path, &ARCHIVE_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

struct Classifier<'i> {
    inputs: &'i Inputs,
    /// The project's roots, by their file or folder.
    roots: FxHashMap<&'static Path, Vec<Root>>,
    /// The archives and class folders, those of loaders that code makes included.
    binary_roots: FxHashMap<&'static Path, Vec<Name>>,
    /// The folders around every source file, root and path that was looked at.
    known_folders: FxHashSet<&'static Path>,
    effects: Effects,
}

impl<'i> Classifier<'i> {
    fn new(inputs: &'i Inputs) -> Classifier<'i> {
        let mut roots = FxHashMap::<_, Vec<_>>::default();
        for root in roots_of(&inputs.project) {
            if let Some(path) = root.path() {
                roots.entry(on_disk(path)).or_default().push(root);
            }
        }
        let mut binary_roots = FxHashMap::<_, Vec<_>>::default();
        let declared = roots.values().flatten().filter(|root| !matches!(root, Root::Sources(_)));
        for root in inputs.binaries.roots().into_iter().chain(declared.filter_map(|root| root.path())) {
            binary_roots.entry(on_disk(root)).or_default().push(root);
        }

        let sources = inputs.trees.values().flat_map(|tree| tree.files.keys().copied());
        let files = sources.chain(inputs.binaries.looked_at.iter().map(|path| *path)).map(on_disk);
        let mut known_folders = FxHashSet::default();
        for path in files.chain(roots.keys().chain(binary_roots.keys()).copied()) {
            for folder in path.ancestors().skip(1) {
                if !known_folders.insert(folder) {
                    break;
                }
            }
        }
        Classifier { inputs, roots, binary_roots, known_folders, effects: Effects::default() }
    }

    fn path(&mut self, path: &Path) {
        // The files of a folder that was moved, replaced or deleted get no events of their own.
        if self.known_folders.contains(path) {
            self.known_folder(path);
        }
        self.file(path);
        if !path.is_dir() {
            return;
        }
        let walk = WalkDir::new(path).min_depth(1).follow_links(true).into_iter();
        let visible = walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut files = visible.flatten().filter(|entry| entry.file_type().is_file());
        for file in files.by_ref().take(MAX_FILES_OF_NEW_FOLDER) {
            self.file(file.path());
        }
        if files.next().is_some() && !self.is_output(path) {
            self.change_layout();
        }
    }

    fn known_folder(&mut self, folder: &Path) {
        let is_inside = |path: &Name| on_disk(*path).starts_with(folder);
        let sources = self.inputs.trees.values().flat_map(|tree| tree.files.keys().copied());
        let sources: Vec<_> = sources.filter(is_inside).collect();
        self.effects.rescans |= !sources.is_empty();
        self.effects.edited_sources.extend(sources);
        self.effects.stale_roots.extend(self.binary_roots.values().flatten().copied().filter(is_inside));
        self.effects.rechecks |= self.inputs.binaries.looked_at.iter().any(|path| is_inside(&path));
        if self.roots.keys().any(|root| root.starts_with(folder) && !root.exists()) {
            self.change_layout();
        }
    }

    /// `path` may also be gone, or be a folder, whose content is then not looked at.
    fn file(&mut self, path: &Path) {
        if self.is_descriptor(path) && !self.is_output(path) {
            self.change_layout();
        }
        if has_extension(path, &["java"]) {
            return self.source_file(path);
        }

        for around in path.ancestors() {
            self.effects.stale_roots.extend(self.binary_roots.get(around).into_iter().flatten());
        }
        let looked_at = |path: &Path| self.inputs.binaries.looked_at.contains(&path_name(path));
        // Code that lists a folder sees its files, and the services of a source folder are listed too.
        self.effects.rechecks |= looked_at(path) || path.parent().is_some_and(looked_at);
        self.effects.rechecks |= has_folder(path, "META-INF") && !self.is_output(path);

        if let Some(roots) = self.roots.get(path) {
            if roots.iter().any(|&root| self.changes_layout(root)) {
                self.change_layout();
            }
        } else if is_archive(path) {
            let has_sources = self.inputs.trees.values().any(|tree| !tree.files.is_empty());
            // Without sources, what a build has packed is all there is to check.
            if !self.is_output(path) || !has_sources {
                self.change_layout();
            }
        } else if !self.is_output(path) {
            let is_new_resource = has_folder(self.below_root(path), "resources") && !self.is_in_class_folder(path);
            if is_new_resource || has_extension(path, &OTHER_SOURCE_EXTENSIONS) {
                self.stray(path);
            }
        }
    }

    fn source_file(&mut self, path: &Path) {
        let name = path_name(path);
        let is_in_root = self.inputs.trees.keys().any(|root| path.starts_with(root.as_str()));
        if self.inputs.slot(name).is_some() && path.is_file() {
            self.effects.edited_sources.push(name);
        } else if is_in_root {
            self.effects.rescans = true;
        } else {
            self.stray(path);
        }
    }

    fn stray(&mut self, file: &Path) {
        if file.is_file() {
            self.effects.stray_folders.extend(file.parent().map(Path::to_owned));
        }
    }

    /// Whether a root that has changed can have changed more than its own classes and resources.
    fn changes_layout(&self, root: Root) -> bool {
        let Root::Archive(archive) = root else { return root.path().is_none_or(|path| !on_disk(path).exists()) };
        let project = &self.inputs.project;
        let old_manifest = project.storage.manifest(root);
        project.storage.forget(on_disk(archive));
        let is_unusable = !on_disk(archive).is_file() || project.storage.entries(root).is_err();
        // A container builds its loaders from what the archives hold.
        let is_deployed = project.units.iter().any(|unit| unit.own.contains(&root) || unit.loaders.len() > APP + 1);
        is_unusable || is_deployed || old_manifest.get("Class-Path") != project.storage.manifest(root).get("Class-Path")
    }

    fn change_layout(&mut self) {
        self.effects.reload = self.effects.reload.max(Reload::Layout);
    }

    fn is_descriptor(&self, path: &Path) -> bool {
        let is_for_container =
            ["META-INF", "WEB-INF", "conf"].iter().any(|name| has_folder(self.below_root(path), name));
        DESCRIPTORS.iter().any(|name| path.ends_with(name)) || is_for_container && has_extension(path, &["xml"])
    }

    /// By name alone. Code that is read from such a folder is known by its root, and needs no guess.
    fn is_output(&self, path: &Path) -> bool {
        OUTPUT_FOLDERS.iter().any(|name| has_folder(self.below_root(path), name))
    }

    /// Empty for a path outside the workspace.
    fn below_root<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.inputs.project.root).unwrap_or(Path::new(""))
    }

    fn is_in_class_folder(&self, path: &Path) -> bool {
        let mut around = path.ancestors().filter_map(|folder| self.roots.get(folder)).flatten();
        around.any(|root| matches!(root, Root::Folder(_)))
    }
}

fn has_folder(path: &Path, name: &str) -> bool {
    path.iter().any(|part| part == name)
}
