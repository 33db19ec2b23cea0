//! From the command line's options to a [`Project`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::loader::{APP, Root};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::jdk::loaders::Jvm;
use crate::layout::{self, Layout, Survey};
use crate::lists::{abridged, dedup};
use crate::settings::{self, SettingsFile};
use crate::{Error, Jdk, Options, Project, Scope, Storage, Unit, class_path, declared_loaders, files, sources};

/// The JVM that is assumed where nothing names one.
const DEFAULT_JAVA: u16 = 25;

/// Reads the workspace's layout. Nothing of the workspace is run, unless [`Options::run_build`] is set.
pub fn load(options: &Options) -> Result<Project, Error> {
    let current = std::env::current_dir().map_err(|error| Error::at(".", error))?;
    let paths = given_paths(options, &current)?;
    let root = paths.iter().find(|path| path.is_dir()).unwrap_or(&current).clone();
    let file = SettingsFile::read(&root)?;
    let settings = file.settings()?;
    let jdk = match &options.jdk {
        Some(home) => Some(Arc::new(Jdk::open(&files::resolve(&current, home))?)),
        None => Jdk::find().map(Arc::new),
    };

    let installed = jdk.as_ref().map(|jdk| jdk.version);
    let mut survey = Survey {
        jdk: jdk.as_deref(),
        has_class_path: options.class_path.is_some() || file.keys.classpath.is_some(),
        java: file.java()?.or(installed).unwrap_or(DEFAULT_JAVA),
        scope: options.scope,
        run_build: options.run_build,
        build_files: vec![root.join(settings::FILE_NAME)],
        ..Survey::default()
    };
    let mut layouts = layout::find(&root, &paths, &mut survey);
    override_sources(&mut layouts, &paths, &file, options)?;
    override_libraries(&mut layouts, &file, options, &current);

    let release = layouts.iter().filter_map(|layout| layout.release).max();
    let java = file.java()?.or(installed.max(release)).unwrap_or(DEFAULT_JAVA);
    survey.notices.extend(jdk_notice(installed, java));
    let storage = Arc::new(Storage::new(jdk.clone(), java));
    let jvm = Jvm { jdk: jdk.as_deref(), version: java, options: &settings.jvm_options, folder: &root };

    let mut units = Vec::new();
    for layout in &layouts {
        let mut unit = assemble(layout, &jvm);
        unit.encoding = file.encoding()?.unwrap_or(unit.encoding);
        declared_loaders::add(&mut unit, &file)?;
        units.push(unit);
    }
    for path in paths.iter().filter(|path| !path.is_dir() && !sources::is_java(path)) {
        storage.probe(Root::Archive(files::path_name(path)))?;
    }
    open_libraries(&mut units, &storage, &mut survey);

    let selected = select(units.iter().map(|unit| (unit.name.as_str(), unit.scope)), options)?;
    let Survey { mut notices, mut build_files, needs_consent, .. } = survey;
    dedup(&mut notices);
    dedup(&mut build_files);
    Ok(Project { root, settings, jdk, java, units, selected, notices, needs_consent, storage, build_files })
}

fn given_paths(options: &Options, current: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    for given in &options.roots {
        let path = files::resolve(current, given);
        match path.try_exists() {
            Ok(true) => paths.push(path),
            Ok(false) => return Err(Error::at(given, "no such file or folder")),
            Err(error) => return Err(Error::at(given, error)),
        }
    }
    if paths.is_empty() {
        paths.push(current.to_owned());
    }
    let folders: Vec<_> = paths.iter().filter(|path| path.is_dir()).cloned().collect();
    paths.retain(|path| {
        !sources::is_java(path) || !folders.iter().any(|folder| folder != path && path.starts_with(folder))
    });
    dedup(&mut paths);
    Ok(paths)
}

/// `sources` leaves one layout: the selected one, with those source roots in place of the workspace root's.
fn override_sources(
    layouts: &mut Vec<Layout>,
    paths: &[PathBuf],
    file: &SettingsFile,
    options: &Options,
) -> Result<(), Error> {
    let Some(entries) = file.keys.sources.as_ref().filter(|_| paths.contains(&file.folder)) else { return Ok(()) };
    let mut own = Vec::new();
    for entry in entries {
        let path = files::resolve(&file.folder, entry.get_ref());
        if !path.exists() {
            return Err(file.error(entry.span(), format!("the source folder `{}` does not exist", entry.get_ref())));
        }
        own.push(Root::Sources(files::path_name(&path)));
    }
    let selected = select(layouts.iter().map(|layout| (layout.name.as_str(), layout.scope)), options)?;
    let mut layout = layouts.swap_remove(selected);
    let is_given = |root: &Root| {
        let path = root.path().map(|path| PathBuf::from(path.as_str()));
        path.is_some_and(|path| path != file.folder && paths.contains(&path))
    };
    own.extend(layout.own.iter().copied().filter(is_given));
    dedup(&mut own);
    layout.resources.retain(|folder| own.iter().all(|root| root.path() != folder.path()));
    layout.own = own;
    *layouts = vec![layout];
    Ok(())
}

/// `--class-path`, or else `classpath`, replaces every library but the workspace's other modules.
fn override_libraries(layouts: &mut [Layout], file: &SettingsFile, options: &Options, current: &Path) {
    let mut dependencies = FxHashMap::default();
    let path = match (&options.class_path, &file.keys.classpath) {
        (Some(argument), _) => class_path::from_argument(current, argument),
        (None, Some(entries)) => class_path::from_settings(file, entries, &mut dependencies),
        (None, None) => return,
    };
    for layout in layouts {
        layout.libraries.retain(|root| !matches!(root, Root::Archive(_)));
        layout.libraries.extend(&path.roots);
        layout.compile_libraries = None;
        layout.unsorted = path.unsorted;
        layout.incomplete = false;
        layout.dependencies = dependencies.clone();
    }
}

fn assemble(layout: &Layout, jvm: &Jvm) -> Unit {
    let modules = jvm.module_path();
    let compile_libraries = layout.compile_libraries.as_ref().unwrap_or(&layout.libraries);
    let mut loaders = jvm.loaders(&[&layout.own[..], &layout.resources, &modules, &layout.libraries].concat());
    loaders[APP].unsorted = layout.unsorted;
    let boot = loaders[..APP].iter().flat_map(|loader| &loader.path).filter(|root| root.path().is_some());
    Unit {
        name: layout.name.clone(),
        scope: layout.scope,
        own: layout.own.clone(),
        resources: layout.resources.clone(),
        compile_path: layout.own.iter().chain(boot).chain(&modules).chain(compile_libraries).copied().collect(),
        provided: layout.provided(),
        loaders,
        home: APP,
        encoding: layout.encoding.unwrap_or(encoding_rs::UTF_8),
        javac: jvm.version,
        complete: !layout.incomplete && jvm.jdk.is_some(),
        dependencies: layout.dependencies.clone(),
    }
}

/// Follows each manifest's `Class-Path`, and takes what is missing or unreadable off the paths.
fn open_libraries(units: &mut [Unit], storage: &Storage, survey: &mut Survey) {
    let paths =
        units.iter().flat_map(|unit| unit.loaders.iter().map(|loader| &loader.path).chain([&unit.compile_path]));
    let mut roots: Vec<Root> = paths.flatten().copied().collect();
    dedup(&mut roots);
    let probe = |&root: &Root| (root, storage.probe(root));
    let has_many_archives = roots.iter().filter(|root| matches!(root, Root::Archive(_))).count() > 8;
    let probed: Vec<_> =
        if has_many_archives { roots.par_iter().map(probe).collect() } else { roots.iter().map(probe).collect() };

    let (mut unusable, mut missing) = (FxHashSet::default(), Vec::new());
    for (root, found) in probed.into_iter().filter(|(_, found)| *found != Ok(true)) {
        unusable.insert(root);
        survey.build_files.extend(root.path().map(|path| PathBuf::from(path.as_str())));
        match found {
            Ok(_) => missing.extend(root.path().map(|path| path.to_string())),
            Err(error) => survey.notices.push(error.to_string()),
        }
    }
    if !missing.is_empty() {
        survey.notices.push(format!("the class path names files that do not exist: {}", abridged(&missing)));
    }
    for unit in units {
        unit.own.retain(|root| !unusable.contains(root));
        for path in unit.loaders.iter_mut().map(|loader| &mut loader.path).chain([&mut unit.compile_path]) {
            unit.complete &= !path.iter().any(|root| unusable.contains(root));
            *path = storage.with_manifest_paths(path.iter().copied().filter(|root| !unusable.contains(root)));
        }
    }
}

fn jdk_notice(installed: Option<u16>, java: u16) -> Option<String> {
    match installed {
        None => Some("no JDK was found, so its classes are unknown; set JAVA_HOME or pass --jdk".to_owned()),
        Some(installed) if installed != java => Some(format!(
            "the project runs on Java {java}, but the JDK's classes are read from Java {installed}; pass --jdk to match"
        )),
        Some(_) => None,
    }
}

/// The first unit of the module and scope that were asked for. A module with one scope has it for both.
fn select<'a>(units: impl Iterator<Item = (&'a str, Scope)>, options: &Options) -> Result<usize, Error> {
    let units: Vec<_> = units.collect();
    let is_wanted = |name: &str| {
        options.module.as_deref().is_none_or(|module| name.trim_start_matches(':') == module.trim_start_matches(':'))
    };
    let exact = units.iter().position(|&(name, scope)| is_wanted(name) && scope == options.scope);
    exact.or_else(|| units.iter().position(|(name, _)| is_wanted(name))).ok_or_else(|| {
        let mut names: Vec<_> = units.iter().map(|&(name, _)| name).collect();
        dedup(&mut names);
        let module = options.module.as_deref().unwrap_or_default();
        Error::new(format!("unknown module `{module}`; the modules are {}", names.join(", ")))
    })
}
