//! Which of the builds in a folder are read, and by which reader.

use std::path::{Path, PathBuf};

use model::loader::Root;

use super::inventory::{Inventory, lies_in, resource_folders};
use super::{Layout, Survey, eclipse, gradle, maven, plain, strays};
use crate::files;

/// How far below the folder a build without sources is looked for.
const SOURCELESS_BUILD_DEPTH: usize = 3;

/// The layouts of the builds, and of the sources that they leave out. Empty if the folder has no build.
pub(super) fn layouts(inventory: &Inventory, survey: &mut Survey) -> Vec<Layout> {
    let mut builds: Vec<_> = inventory.builds.iter().filter(|build| counts(build, inventory)).collect();
    // One without sources of its own may list those beside it as its modules, so it goes first.
    builds.sort_by_key(|build| **build != inventory.folder && inventory.has_sources_in(build));
    let (mut layouts, mut read) = (Vec::<Layout>::new(), Vec::<PathBuf>::new());
    for build in builds {
        let is_covered = layouts.iter().any(|layout| layout.folder == *build)
            || read.iter().any(|outer| build.starts_with(outer)) && !stands_apart(build, &read, &layouts, inventory);
        if !is_covered {
            layouts.extend(of_build(build, inventory, survey));
            read.push(build.clone());
        }
    }
    if !layouts.is_empty() {
        strays::add(&mut layouts, &read, inventory, survey);
    }
    layouts
}

/// Whether a folder lies among the sources of the build at `outer`, where a build file is a template or a test's data.
pub(super) fn is_among_sources(folder: &Path, outer: &Path) -> bool {
    folder.strip_prefix(outer).is_ok_and(|relative| relative.iter().any(|part| part == "src"))
}

/// Unpacked archives and release folders hold POMs that build nothing here.
fn counts(build: &Path, inventory: &Inventory) -> bool {
    let depth = build.components().count() - inventory.folder.components().count();
    depth == 0
        || inventory.has_sources_in(build)
        || depth <= SOURCELESS_BUILD_DEPTH && (inventory.java_files.is_empty() || maven::lists_modules(build))
}

/// Whether a build inside others is no part of them, and has sources that they have left out.
fn stands_apart(build: &Path, outer: &[PathBuf], layouts: &[Layout], inventory: &Inventory) -> bool {
    let is_part_of = |outer: &PathBuf| {
        is_among_sources(build, outer)
            || build.starts_with(outer) && gradle::is_build(outer) && gradle::is_subproject(build)
    };
    if outer.iter().any(is_part_of) || layouts.iter().any(|layout| layout.folder.starts_with(build)) {
        return false;
    }
    let roots = inventory.source_roots(layouts);
    inventory.java_files_in(build).iter().any(|file| !lies_in(file, &roots))
}

/// Never empty: where the build file shows no sources, they are found as in a plain folder.
fn of_build(folder: &Path, inventory: &Inventory, survey: &mut Survey) -> Vec<Layout> {
    let mut layouts = if folder.join(maven::BUILD_FILE).is_file() {
        maven::layouts(folder, inventory, survey)
    } else if gradle::is_build(folder) {
        gradle::layouts(folder, inventory, survey)
    } else {
        eclipse::layouts(folder, survey)
    };
    let shows_no_sources = layouts.iter().all(|layout| layout.own.is_empty());
    let resources = resource_folders(&layouts);
    let has_code = inventory.java_files_in(folder).iter().any(|file| !lies_in(file, &resources));
    match layouts.first_mut() {
        None => layouts.push(Layout { incomplete: true, ..plain::loose_files(folder, &[folder.to_owned()], survey) }),
        Some(first) if shows_no_sources && has_code => first.own.push(Root::Sources(files::path_name(folder))),
        Some(_) => {}
    }
    layouts
}
