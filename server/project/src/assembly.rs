//! From layouts to units: deploys each, adds the loaders, and checks that its archives can be read.

use std::path::PathBuf;

use model::loader::{APP, Loader, Root};
use model::packaging::Packaging;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::containers::{self, Site};
use crate::jdk::loaders::Jvm;
use crate::layout::{Layout, Survey};
use crate::lists::{abridged, dedup};
use crate::settings::SettingsFile;
use crate::{Error, Scope, Storage, Unit, declared_loaders};

/// Fewer archives than this open sooner than threads start.
const PARALLEL_ARCHIVES: usize = 8;

/// Signs that a folder is built in a way that is not read, or keeps its resources apart from its sources.
const OTHER_BUILDS: [&str; 7] =
    ["build.xml", "Makefile", "BUILD", "BUILD.bazel", "build.gradle", "build.gradle.kts", "resources"];

pub(crate) fn units(
    layouts: Vec<Layout>,
    file: &SettingsFile,
    jvm: &Jvm,
    storage: &Storage,
    survey: &mut Survey,
) -> Result<Vec<Unit>, Error> {
    open_archives(&layouts, storage);
    let layouts = containers::separate_applications(layouts, storage);
    let mut units = Vec::new();
    for layout in &layouts {
        let mut unit = assemble(&Site { layout, layouts: &layouts, storage, jvm }, survey);
        unit.encoding = file.encoding()?.unwrap_or(unit.encoding);
        declared_loaders::add(&mut unit, file, storage)?;
        for loader in &mut unit.loaders {
            settle_unordered(loader, storage);
        }
        units.push(unit);
    }
    drop_unusable_roots(&mut units, storage, survey);
    Ok(units)
}

/// Every archive is needed for its manifest, so they are opened together.
fn open_archives(layouts: &[Layout], storage: &Storage) {
    let roots = layouts.iter().flat_map(|layout| layout.class_path().into_iter().chain(layout.provided()));
    let archives: FxHashSet<_> = roots.filter(|root| matches!(root, Root::Archive(_))).collect();
    if archives.len() >= PARALLEL_ARCHIVES {
        archives.par_iter().for_each(|&archive| drop(storage.probe(archive)));
    }
}

fn assemble(site: &Site, survey: &mut Survey) -> Unit {
    let Site { layout, jvm, storage, .. } = *site;
    let mut deployment = containers::deploy(site);
    // In a folder with nothing but `lib`, those jars are the program.
    if !survey.has_class_path
        && layout.build.packaging.is_empty()
        && deployment.own == layout.own
        && site.is_only_a_deployment()
    {
        deployment.own.extend(layout.libraries.iter().filter(|root| matches!(root, Root::Archive(_))));
    }
    let modules = jvm.module_path();
    let mut loaders = jvm.loaders(&[&deployment.class_path[..], &modules].concat());
    loaders[APP].unordered.clone_from(&layout.unordered);

    let boot = loaders[..APP].iter().flat_map(|loader| &loader.path).filter(|root| root.path().is_some());
    let libraries = layout.compile_libraries.as_ref().unwrap_or(&layout.libraries);
    let compile_path =
        deployment.own.iter().chain(boot).chain(&modules).chain(libraries).chain(&deployment.found_libraries);
    let compile_path = storage.with_manifest_paths(compile_path.copied());
    loaders.extend(deployment.loaders);

    let complete = !layout.incomplete && !layout.has_unseen_classes && jvm.jdk.is_some() && deployment.gaps.is_empty();
    survey.incomplete.extend(deployment.gaps);
    Unit {
        name: layout.name.clone(),
        scope: layout.scope,
        own: deployment.own,
        resources: layout.resources.clone(),
        compile_path,
        provided: layout.provided(),
        module_path: modules,
        provided_names: deployment.provided_names,
        loaders,
        home: deployment.home,
        encoding: layout.encoding.unwrap_or(encoding_rs::UTF_8),
        javac: jvm.version,
        complete,
        makes_resources: match layout.build.packaging.as_str() {
            "" => OTHER_BUILDS.iter().any(|file| layout.folder.join(file).exists()),
            _ => !layout.build.only_copies_resources,
        },
        jvm_options: [jvm.options, &layout.build.opening_options].concat(),
        dependencies: layout.dependencies.clone(),
        build_file: layout.build.file,
        packaging: packaging(site),
    }
}

fn packaging(&Site { layout, jvm, storage, .. }: &Site) -> Packaging {
    let makes_jar = layout.scope == Scope::Main && layout.build.packaging == "jar";
    let recipes = layout.build.recipes.iter().filter(|_| makes_jar);
    Packaging {
        // Plain javac compiles for its own release.
        release: layout.release.or(layout.build.packaging.is_empty().then_some(jvm.version)),
        merged_jars: recipes.map(|recipe| recipe.merged_jar(layout, storage)).collect(),
        shaded_modules: layout.shaded_modules.clone(),
    }
}

/// Narrows each group to what is on the path, and adds what its manifests name, since that moves with its jar.
fn settle_unordered(loader: &mut Loader, storage: &Storage) {
    loader.unordered.retain(|group| group.len() > 1);
    for group in &mut loader.unordered {
        let members: FxHashSet<_> = storage.with_manifest_paths(group.iter().copied()).into_iter().collect();
        let from_first = loader.path.iter().skip_while(|root| !group.contains(root));
        *group = from_first.filter(|root| members.contains(root)).copied().collect();
    }
    loader.unordered.retain(|group| group.len() > 1);
}

/// Takes what is missing or unreadable off the paths, and tells the user.
fn drop_unusable_roots(units: &mut [Unit], storage: &Storage, survey: &mut Survey) {
    let mut roots: Vec<Root> = units.iter_mut().flat_map(paths).flat_map(|path| path.clone()).collect();
    dedup(&mut roots);
    let (mut unusable, mut missing) = (FxHashSet::default(), Vec::new());
    for (root, path) in roots.into_iter().filter_map(|root| Some((root, root.path()?))) {
        match storage.probe(root) {
            Ok(true) => continue,
            Ok(false) => missing.push(path.to_string()),
            Err(error) => survey.incomplete.push(error.to_string()),
        }
        unusable.insert(root);
        survey.build_files.push(PathBuf::from(path.as_str()));
    }
    if !missing.is_empty() {
        survey.incomplete.push(format!("the class path names files that do not exist: {}", abridged(&missing)));
    }
    for unit in units {
        let dropped = paths(unit).flat_map(|path| path.extract_if(.., |root| unusable.contains(root))).count();
        unit.complete &= dropped == 0;
    }
}

fn paths(unit: &mut Unit) -> impl Iterator<Item = &mut Vec<Root>> {
    unit.loaders.iter_mut().map(|loader| &mut loader.path).chain([&mut unit.own, &mut unit.compile_path])
}
