//! From the command line's options to a [`Project`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::loader::Root;
use rustc_hash::FxHashMap;

use crate::jdk::loaders::Jvm;
use crate::layout::{self, Layout, Survey};
use crate::lists::dedup;
use crate::settings::{self, SettingsFile};
use crate::{Error, Jdk, Options, Project, Scope, Storage, assembly, class_path, files, jdk, sources};

/// The JVM that is assumed where nothing names one.
const DEFAULT_JAVA: u16 = 25;

/// Reads the workspace's layout. Nothing of the workspace is run, unless [`Options::run_build`] is set.
pub fn load(options: &Options) -> Result<Project, Error> {
    let current = std::env::current_dir().map_err(|error| Error::at(".", error))?;
    let paths = given_paths(options, &current)?;
    let root = paths.iter().find(|path| path.is_dir()).unwrap_or(&current).clone();
    let file = if options.ignores_settings { SettingsFile::empty(&root) } else { SettingsFile::read(&root)? };
    let settings = file.settings()?;
    let mut notices = Vec::new();
    let jdk = match &options.jdk {
        Some(home) => Some(Arc::new(Jdk::open(&files::resolve(&current, home))?)),
        None => jdk::search::find(&root, &mut notices).map(Arc::new),
    };

    let installed = jdk.as_ref().map(|jdk| jdk.version);
    let mut survey = Survey {
        root: root.clone(),
        jdk: jdk.as_deref(),
        has_class_path: options.class_path.is_some() || file.keys.classpath.is_some(),
        java: file.java()?.or(installed).unwrap_or(DEFAULT_JAVA),
        scope: options.scope,
        run_build: options.run_build,
        in_editor: options.in_editor,
        resolved: &options.resolved,
        cancel: options.cancel.clone(),
        texts: options.texts.clone(),
        build_files: vec![root.join(settings::FILE_NAME)],
        notices,
        ..Survey::default()
    };
    let [unused, used] = [&current, &root].map(|folder| folder.join(settings::FILE_NAME).is_file());
    if unused && !used && root.starts_with(&current) {
        survey.notices.push(format!(
            "{} of the current folder does not apply, since the workspace is {}",
            settings::FILE_NAME,
            root.display()
        ));
    }
    let mut layouts = layout::find(&root, &paths, &mut survey);
    override_sources(&mut layouts, &paths, &file, options)?;
    override_libraries(&mut layouts, &file, options, &current)?;

    let release = layouts.iter().filter_map(|layout| layout.release).max();
    let java = file.java()?.or(installed.max(release)).unwrap_or(DEFAULT_JAVA);
    note_jdk(installed, java, &mut survey);
    let ignores_versions =
        settings.jvm_options.iter().any(|option| option == "-Djdk.util.jar.enableMultiRelease=false");
    let storage = Arc::new(Storage::new(jdk.clone(), if ignores_versions { 8 } else { java }));
    let jvm = Jvm { jdk: jdk.as_deref(), version: java, options: &settings.jvm_options, folder: &root };

    for path in paths.iter().filter(|path| !path.is_dir() && !sources::is_java(path)) {
        storage.probe(Root::Archive(files::path_name(path)))?;
    }
    let units = assembly::units(layouts, &file, &jvm, &storage, &mut survey)?;

    let selected = select(units.iter().map(|unit| (unit.name.as_str(), unit.scope)), options)?;
    let Survey { mut notices, mut incomplete, build_failed, mut build_files, needs_consent, .. } = survey;
    dedup(&mut notices);
    dedup(&mut incomplete);
    dedup(&mut build_files);
    Ok(Project {
        options: Options { cancel: Arc::default(), ..options.clone() },
        root,
        settings,
        jdk,
        java,
        units,
        selected,
        notices,
        incomplete,
        build_failed,
        needs_consent,
        storage,
        build_files,
        memo: model::Memo::default(),
    })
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
fn override_libraries(
    layouts: &mut [Layout],
    file: &SettingsFile,
    options: &Options,
    current: &Path,
) -> Result<(), Error> {
    let mut dependencies = FxHashMap::default();
    let path = match (&options.class_path, &file.keys.classpath) {
        (Some(argument), _) => class_path::from_argument(current, argument)?,
        (None, Some(entries)) => class_path::from_settings(file, entries, &mut dependencies),
        (None, None) => return Ok(()),
    };
    for layout in layouts {
        layout.libraries.retain(|root| !matches!(root, Root::Archive(_)));
        layout.libraries.extend(&path.roots);
        layout.compile_libraries = None;
        layout.unordered.clone_from(&path.unordered);
        (layout.incomplete, layout.has_unseen_classes) = (false, false);
        layout.dependencies = dependencies.clone();
    }
    Ok(())
}

fn note_jdk(installed: Option<u16>, java: u16, survey: &mut Survey) {
    let advice = if survey.in_editor { "set `clinit.jdk`" } else { "pass --jdk" };
    match installed {
        None => {
            survey.incomplete.push(format!("no JDK was found, so its classes are unknown; set JAVA_HOME or {advice}"))
        }
        Some(installed) if installed != java => survey.notices.push(format!(
            "the project runs on Java {java}, but the JDK's classes are read from Java {installed}; {advice} to match"
        )),
        Some(_) => {}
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
