//! Java files that lie in or beside a build and that it does not compile.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use model::loader::Root;
use rustc_hash::FxHashSet;

use super::inventory::{Inventory, lies_in, resource_folders};
use super::{Code, Layout, Survey, plain};
use crate::lists::{abridged, dedup};
use crate::{Scope, files};

/// What a stray file is checked with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// The layout of the module in whose folder it lies.
    Module(usize),
    /// It lies in a build, but in none of its modules.
    Build,
    Nothing,
}

/// Adds layouts for the files that none has. `builds` are the folders whose build files gave `layouts`.
pub(super) fn add(layouts: &mut Vec<Layout>, builds: &[PathBuf], inventory: &Inventory, survey: &mut Survey) {
    let sources = inventory.source_roots(layouts);
    let resources = resource_folders(layouts);
    let taken = sources.iter().chain(&resources).chain(builds).chain(layouts.iter().map(|layout| &layout.folder));
    // A root for strays must not reach into what is taken.
    let blocked: FxHashSet<_> =
        taken.flat_map(|folder| folder.ancestors()).chain(inventory.folder.ancestors()).collect();

    let (mut roots, mut data, mut loose_files) = (BTreeMap::<Owner, Vec<&Path>>::new(), Vec::new(), 0);
    for file in inventory.java_files.iter().filter(|file| !lies_in(file, &sources)) {
        if let Some(folder) = file.ancestors().find(|folder| resources.contains(*folder)) {
            // A resource folder may hold source roots too, whose files are checked.
            let is_data = |part: &&Path| part.starts_with(folder) && !sources.iter().any(|root| root.starts_with(part));
            data.push(files::shown(&survey.root, file.ancestors().take_while(is_data).last().unwrap_or(file)));
            continue;
        }
        let owner = owner(file, layouts, builds);
        loose_files += usize::from(owner == Owner::Nothing);
        roots.entry(owner).or_default().extend(file.ancestors().take_while(|folder| !blocked.contains(folder)).last());
    }
    dedup(&mut data);
    if !data.is_empty() {
        let folders = abridged(&data);
        survey.notices.push(format!("the Java files in {folders} are not checked: the build copies them as resources"));
    }

    let main_code = layouts.iter().filter(|layout| layout.scope == Scope::Main).flat_map(|layout| layout.own.clone());
    let main_code: Vec<_> = main_code.collect();
    let mut guessed = Vec::new();
    for (owner, mut roots) in roots {
        roots.dedup();
        let own = roots.iter().map(|root| Root::Sources(files::path_name(root))).collect();
        let mut layout = match owner {
            Owner::Module(index) => beside_module(&layouts[index], own),
            Owner::Build | Owner::Nothing => beside_builds(&inventory.folder, own, &main_code, survey),
        };
        if owner != Owner::Nothing {
            (layout.name, layout.incomplete) = (format!("{}:other", layout.name), true);
            guessed.extend(roots.iter().map(|root| files::shown(&survey.root, root)));
        }
        let variants = match owner {
            Owner::Module(_) => split_off_variants(&mut layout, &roots, inventory, survey),
            Owner::Build | Owner::Nothing => Vec::new(),
        };
        // The first layout answers where no module is named, so that is the loose files' if they are the most.
        let is_main = owner == Owner::Nothing && 2 * loose_files > inventory.java_files.len();
        layouts.insert(if is_main { 0 } else { layouts.len() }, layout);
        layouts.extend(variants);
    }
    if !guessed.is_empty() && !survey.has_class_path {
        let roots = abridged(&guessed);
        survey.notices.push(format!(
            "the build names no class path for {roots}; those sources are checked without one of their own"
        ));
    }
}

/// On one class path, a file would hide its namesake in a later root, as `java11` would `java17`. So such a root gets
/// a layout of its own, where it comes first.
fn split_off_variants(layout: &mut Layout, roots: &[&Path], inventory: &Inventory, survey: &Survey) -> Vec<Layout> {
    let mut names = FxHashSet::default();
    let mut variants = Vec::new();
    for &folder in roots.iter().filter(|root| root.is_dir()) {
        let files = inventory.java_files_in(folder).iter().filter_map(|file| file.strip_prefix(folder).ok());
        if !files.clone().any(|file| names.contains(file)) {
            names.extend(files);
            continue;
        }
        let root = Root::Sources(files::path_name(folder));
        layout.own.retain(|&other| other != root);
        variants.push(Layout {
            name: format!("{}:{}", layout.name, files::shown(&survey.root, folder)),
            own: vec![root],
            libraries: layout.class_path(),
            compile_libraries: layout.compile_libraries.as_ref().map(|rest| [&layout.own[..], rest].concat()),
            ..layout.clone()
        });
    }
    variants
}

/// Of a module's layouts, that of its tests sees the most.
fn owner(file: &Path, layouts: &[Layout], builds: &[PathBuf]) -> Owner {
    let around = layouts.iter().enumerate().filter(|(_, layout)| file.starts_with(&layout.folder));
    match around.max_by_key(|(_, layout)| (layout.folder.as_os_str().len(), layout.libraries.len())) {
        Some((index, _)) => Owner::Module(index),
        None if builds.iter().any(|build| file.starts_with(build)) => Owner::Build,
        None => Owner::Nothing,
    }
}

fn beside_module(module: &Layout, sources: Vec<Root>) -> Layout {
    let libraries = module.class_path();
    Layout {
        compile_libraries: Some([libraries.clone(), module.provided()].concat()),
        libraries,
        encoding: module.encoding,
        dependencies: module.dependencies.clone(),
        ..Layout::of(module.name.clone(), Scope::Test, &module.folder, &Code { sources, ..Code::default() })
    }
}

/// As a plain folder. The builds' classes are there to bind against, and count as unknown when the code runs.
fn beside_builds(folder: &Path, own: Vec<Root>, built_code: &[Root], survey: &Survey) -> Layout {
    let plain = plain::loose_files(folder, &[folder.to_owned()], survey);
    Layout { own, compile_libraries: Some([&plain.libraries[..], built_code].concat()), ..plain }
}
