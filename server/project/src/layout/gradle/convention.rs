//! A Gradle build that was not run: the conventional folders, and the dependencies that its scripts spell out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use model::loader::Root;
use rustc_hash::FxHashMap;

use super::script::{self, Subject};
use super::{SCRIPTS, SETTINGS, first_file, is_subproject};
use crate::files;
use crate::layout::inventory::Inventory;
use crate::layout::{Code, Layout, OTHER_LANGUAGES};
use crate::lists::closure;

pub(super) struct Projects {
    top: PathBuf,
    /// By folder.
    projects: BTreeMap<PathBuf, Project>,
}

#[derive(Default)]
struct Project {
    /// The source sets, by name.
    sets: BTreeMap<String, Code>,
    needs: Vec<Need>,
}

struct Need {
    configuration: String,
    folder: PathBuf,
    set: &'static str,
}

impl Projects {
    /// The projects that the settings at `top` include, and any others in `folder` that have sources.
    pub(super) fn find(top: &Path, folder: &Path, inventory: &Inventory) -> Projects {
        let included = script::included(&read(first_file(top, &SETTINGS)), top);
        let mut folders: BTreeSet<_> = included.iter().map(|project| project.folder.clone()).collect();
        folders.insert(top.to_owned());
        let other_builds = inventory.builds.iter().filter(|build| {
            build.starts_with(folder) && *build != folder && !is_subproject(build) && !folders.contains(*build)
        });
        let other_builds: Vec<_> = other_builds.filter(|build| !build.join(".classpath").is_file()).collect();
        for file in inventory.java_files_in(folder).iter().chain(inventory.other_files_in(folder)) {
            if !other_builds.iter().any(|build| file.starts_with(build)) {
                folders.extend(project_of(file, folder));
            }
        }
        let projects =
            folders.iter().map(|folder| (folder.clone(), Project::at(folder, &folders, inventory))).collect();
        let mut found = Projects { top: top.to_owned(), projects };

        let mut by_key = FxHashMap::from_iter(found.projects.keys().map(|it| (key(&found.path(it)), it.clone())));
        by_key.extend(included.into_iter().map(|project| (key(&project.path), project.folder)));
        for folder in Vec::from_iter(found.projects.keys().cloned()) {
            found.add_needs(&folder, &by_key);
        }
        found
    }

    pub(super) fn scripts(&self) -> impl Iterator<Item = PathBuf> {
        self.projects.keys().filter_map(|folder| script_of(folder))
    }

    /// A layout for each source set of the projects whose folders are wanted.
    pub(super) fn layouts(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<Layout> {
        let mut layouts = Vec::new();
        for (folder, project) in self.projects.iter().filter(|(folder, _)| is_wanted(folder)) {
            let name = if *folder == self.top { files::file_name(folder).to_owned() } else { self.path(folder) };
            let mut sets: Vec<_> =
                project.sets.iter().filter(|(_, code)| !code.sources.is_empty() || code.has_other_languages).collect();
            sets.sort_by_key(|(set, _)| (*set != "main", *set != "test"));
            for (set, code) in sets {
                let (name, scope) = super::unit_name(&name, set);
                let mut layout = Layout { incomplete: true, ..Layout::of(name, scope, folder, code) };
                for (folder, set) in
                    closure((folder.as_path(), set.as_str()), |it| self.needed_by(it.0, it.1)).split_off(1)
                {
                    if let Some(code) = self.projects[folder].sets.get(set) {
                        layout.depend_on(code);
                    }
                }
                layouts.push(layout);
            }
        }
        layouts
    }

    /// The source sets that one depends on directly.
    fn needed_by<'a>(&'a self, folder: &'a Path, set: &str) -> Vec<(&'a Path, &'a str)> {
        let project = &self.projects[folder];
        let mut needed = match set {
            "main" => Vec::new(),
            "test" => vec![(folder, "main"), (folder, "testFixtures")],
            _ => vec![(folder, "main")],
        };
        for need in &project.needs {
            // `testImplementation` serves the set `test`, and a plain `implementation` serves `main`.
            let names = project.sets.keys().map(String::as_str).chain(["test"]);
            let served = names.filter(|name| need.configuration.starts_with(name)).max_by_key(|name| name.len());
            if served.unwrap_or("main") == set {
                needed.push((&need.folder, need.set));
            }
        }
        needed
    }

    /// Reads the script of the project in `folder`, which may configure others too.
    fn add_needs(&mut self, folder: &Path, by_key: &FxHashMap<String, PathBuf>) {
        for reference in script::references(&read(script_of(folder))) {
            let Some(needed) = by_key.get(&key(&reference.project)) else { continue };
            let named = if let Subject::Named(path) = &reference.from { by_key.get(&key(path)) } else { None };
            for (other, project) in &mut self.projects {
                let is_subject = match reference.from {
                    Subject::Own => other == folder,
                    Subject::Named(_) => Some(other) == named,
                    Subject::Nested => other.starts_with(folder),
                };
                if is_subject {
                    let configuration = reference.configuration.clone();
                    project.needs.push(Need { configuration, folder: needed.clone(), set: reference.set });
                }
            }
        }
    }

    /// `libs:core` for the folder `libs/core`.
    fn path(&self, folder: &Path) -> String {
        let relative = folder.strip_prefix(&self.top).unwrap_or(Path::new(files::file_name(folder)));
        relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(":")
    }
}

impl Project {
    /// `projects` are the folders of all the build's projects.
    fn at(folder: &Path, projects: &BTreeSet<PathBuf>, inventory: &Inventory) -> Project {
        let mut project = Project::default();
        for set in files::children(&folder.join("src")).iter().filter(|set| set.is_dir()) {
            let set = files::file_name(set);
            project.sets.insert(set.to_owned(), Code::conventional(folder, set));
        }
        // Builds that came from Ant or Eclipse have their packages right in `src` and `test`.
        let is_source_root = |root: &Path| {
            !inventory.java_files_in(root).is_empty() && !projects.iter().any(|project| project.starts_with(root))
        };
        let is_conventional = project.sets.values().any(|code| !code.sources.is_empty() || code.has_other_languages);
        if !is_conventional && is_source_root(&folder.join("src")) {
            // The other folders in `src` are packages, and no source sets.
            project.sets.retain(|_, code| !code.resources.is_empty());
            for (set, root) in [("main", folder.join("src")), ("test", folder.join("test"))] {
                if is_source_root(&root) {
                    project.sets.entry(set.to_owned()).or_default().sources =
                        vec![Root::Sources(files::path_name(&root))];
                }
            }
        }
        project
    }
}

/// `PROJECT` for a file under `PROJECT/src/SET/LANGUAGE`.
fn project_of(file: &Path, within: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = file.strip_prefix(within).ok()?.iter().collect();
    let is_code =
        |folder: &std::ffi::OsStr| folder == "java" || OTHER_LANGUAGES.iter().any(|language| folder == *language);
    let at = parts.windows(3).position(|it| it[0] == "src" && (is_code(it[2]) || it[2] == "resources"))?;
    Some(parts[..at].iter().fold(within.to_owned(), |folder, part| folder.join(part)))
}

/// Some builds name each script after its project.
fn script_of(folder: &Path) -> Option<PathBuf> {
    let name = files::file_name(folder);
    first_file(folder, &SCRIPTS)
        .or_else(|| first_file(folder, &[&format!("{name}.gradle"), &format!("{name}.gradle.kts")]))
}

fn read(script: Option<PathBuf>) -> String {
    script.and_then(|script| files::read_build_file(&script).ok()).unwrap_or_default()
}

/// The same for `:core:my-api` and for the accessor `core.myApi`.
fn key(path: &str) -> String {
    path.trim_start_matches(':').replace(['-', '_'], "").replace('.', ":").to_lowercase()
}
