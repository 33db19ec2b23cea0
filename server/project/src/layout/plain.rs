//! Folders, archives and source files that no build describes.

use std::path::{Path, PathBuf};

use model::loader::Root;

use super::{Layout, Survey};
use crate::files::{self, file_name, has_extension, path_name};
use crate::sources::{self, is_java};
use crate::storage::{MANIFEST, MAX_ENTRY_BYTES, root_at};
use crate::walk::{self, SAMPLED_FILES};
use crate::{constant_pool, containers};

/// Deep enough for `src/java.base/share/classes`.
const MODULE_SEARCH_DEPTH: usize = 4;
/// How many files of a folder without sources are searched for class files.
const MAX_SEARCHED_FILES: usize = 200_000;
const RESOURCE_FOLDERS: [&str; 3] = ["resources", "src/resources", "src/main/resources"];
const LIBRARY_FOLDERS: [&str; 2] = ["lib", "libs"];
/// Where Maven and Gradle put the archives that they build.
const ARCHIVE_FOLDERS: [&str; 2] = ["target", "build/libs"];
/// How the names of the archives end that builds make beside the one that runs.
const SIDE_ARCHIVES: [&str; 4] = ["-sources.jar", "-javadoc.jar", "-tests.jar", "-plain.jar"];

/// One class path of all the paths.
pub(super) fn loose_files(root: &Path, paths: &[PathBuf], survey: &Survey) -> Layout {
    let mut layout = Layout { name: file_name(root).to_owned(), folder: root.to_owned(), ..Layout::default() };
    for path in paths {
        if path.is_dir() {
            add_folder(&mut layout, path, survey);
        } else {
            layout.own.push(if is_java(path) { Root::Sources(path_name(path)) } else { root_at(path) });
        }
    }
    if paths.iter().any(|path| is_java(path)) && !paths.iter().any(|path| path.is_dir()) {
        add_libraries(&mut layout, root);
    }
    layout
}

fn add_folder(layout: &mut Layout, folder: &Path, survey: &Survey) {
    if containers::is_unpacked_application(folder) && !sources::holds_sources(folder) {
        return layout.own.push(root_at(folder));
    }
    add_libraries(layout, folder);
    if !sources::holds_sources(folder) {
        let built = built_code(folder, survey);
        if !built.is_empty() {
            return layout.own.extend(built);
        }
    }
    layout.own.extend(source_roots(folder, survey).iter().map(|root| Root::Sources(path_name(root))));
    let mut resources: Vec<_> = RESOURCE_FOLDERS.iter().map(|name| files::resolve(folder, name)).collect();
    resources.retain(|folder| folder.is_dir());
    let src = folder.join("src");
    if resources.is_empty() && walk::visible(&src).take(SAMPLED_FILES).any(|file| !is_java(&file) && !is_class(&file)) {
        resources.push(src);
    }
    layout.resources.extend(resources.iter().map(|folder| root_at(folder)));
}

fn add_libraries(layout: &mut Layout, folder: &Path) {
    for name in LIBRARY_FOLDERS {
        let jars: Vec<_> = files::jars_in(&folder.join(name)).iter().map(|jar| root_at(jar)).collect();
        layout.libraries.extend(&jars);
        layout.unordered.push(jars);
    }
}

/// The code of a folder without sources: its archives, or its class files.
fn built_code(folder: &Path, survey: &Survey) -> Vec<Root> {
    // Where the user gives a class path, jars and classes that lie here are likely what it names.
    let extensions = if survey.has_class_path { &["war", "ear"][..] } else { &["jar", "war", "ear"] };
    let archives_in = |folder: &Path| {
        let mut archives = files::children(folder);
        archives.retain(|path| {
            !file_name(path).starts_with('.') && extensions.iter().any(|extension| has_extension(path, extension))
        });
        archives
    };
    let mut roots = archives_in(folder);
    if roots.is_empty() && !survey.has_class_path {
        roots = class_roots(folder);
    }
    if roots.is_empty() {
        roots = ARCHIVE_FOLDERS.iter().flat_map(|name| archives_in(&files::resolve(folder, name))).collect();
        roots.retain(|path| {
            let name = file_name(path);
            !name.starts_with("original-") && !SIDE_ARCHIVES.iter().any(|end| name.ends_with(end))
        });
    }
    roots.iter().map(|root| root_at(root)).collect()
}

/// The folders, in `folder`, where the packages of its class files start.
fn class_roots(folder: &Path) -> Vec<PathBuf> {
    let root_of = |file: &Path| {
        let bytes = files::read(file, MAX_ENTRY_BYTES).ok()?;
        let name = PathBuf::from(format!("{}.class", constant_pool::class_name(&bytes)?));
        let root = file.ancestors().nth(name.components().count())?;
        (file.ends_with(&name) && root.starts_with(folder)).then(|| root.to_owned())
    };
    let mut roots: Vec<PathBuf> = Vec::new();
    for file in walk::all(folder).take(MAX_SEARCHED_FILES).filter(|file| is_class(file)) {
        if !roots.iter().any(|root| file.starts_with(root)) {
            roots.extend(root_of(&file));
        }
    }
    roots
}

fn is_class(path: &Path) -> bool {
    has_extension(path, "class")
}

/// The folder itself, unless its sources are those of several modules or bundles, or of a module of the JDK.
fn source_roots(folder: &Path, survey: &Survey) -> Vec<PathBuf> {
    let is_module = |folder: &Path| folder.join("module-info.java").is_file() || folder.join(MANIFEST).is_file();
    let modules = partition(folder, MODULE_SEARCH_DEPTH, &is_module);
    let jdk_loader = |root: &PathBuf| survey.jdk?.loader_of_module(&sources::module_name(root)?);
    if modules.len() > 1 || modules.first().and_then(jdk_loader).is_some() { modules } else { vec![folder.to_owned()] }
}

/// The outermost folders that pass a test, if between them they hold all sources; else nothing.
fn partition(folder: &Path, depth: usize, test: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut parts, mut pending) = (Vec::new(), vec![(folder.to_owned(), depth)]);
    let mut unsearched = Vec::new();
    while let Some((folder, depth_left)) = pending.pop() {
        if test(&folder) {
            parts.push(folder);
        } else if depth_left == 0 || depth_left < depth && folder.is_symlink() {
            unsearched.push(folder);
        } else {
            let children = files::children(&folder);
            if children.iter().any(|child| is_java(child)) {
                return Vec::new();
            }
            let searchable = children.into_iter().rev().filter(|child| walk::is_searchable(child));
            pending.extend(searchable.map(|child| (child, depth_left - 1)));
        }
    }
    if parts.is_empty() || unsearched.iter().any(|folder| sources::holds_sources(folder)) { Vec::new() } else { parts }
}
