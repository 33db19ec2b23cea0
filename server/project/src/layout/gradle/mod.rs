//! Gradle builds. Only Gradle can tell their class paths, and asking it runs the project's code.

mod report;

use std::path::{Path, PathBuf};

use super::{Code, Layout, Survey};
use crate::lists::closure;
use crate::{Scope, files, sources};

const SCRIPTS: [&str; 2] = ["build.gradle", "build.gradle.kts"];
const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const CATALOG: &str = "gradle/libs.versions.toml";
const MAX_PROJECT_DEPTH: usize = 8;

pub(super) fn is_build(folder: &Path) -> bool {
    first_file(folder, &SCRIPTS).or_else(|| first_file(folder, &SETTINGS)).is_some()
}

pub(super) fn layouts(folder: &Path, survey: &mut Survey) -> Vec<Layout> {
    let top = folder.ancestors().find(|folder| first_file(folder, &SETTINGS).is_some()).unwrap_or(folder);
    let mut projects = Vec::new();
    find_projects(folder, MAX_PROJECT_DEPTH, &mut projects);
    let shared = SETTINGS.iter().chain(&SCRIPTS).chain(&[CATALOG, "gradle.properties"]);
    survey.build_files.extend(shared.map(|file| files::resolve(top, file)));
    survey.build_files.extend(projects.iter().filter_map(|project| first_file(project, &SCRIPTS)));
    if survey.may_run_build() {
        match report::layouts(top, folder, survey) {
            Ok(layouts) if !layouts.is_empty() => return layouts,
            Ok(_) => {
                survey.incomplete.push("Gradle reports no Java source sets, so the class path is unknown".to_owned())
            }
            Err(error) => survey.fail_build(error.to_string()),
        }
    } else if !survey.has_class_path {
        survey.needs_consent = true;
        survey.incomplete.push(format!(
            "the class path is unknown: only Gradle can tell it, which runs the build's code; {} to allow that",
            survey.consent_advice()
        ));
    }
    by_convention(top, &projects)
}

fn first_file(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The folders that have `src/main` or `src/test`.
fn find_projects(folder: &Path, depth: usize, projects: &mut Vec<PathBuf>) {
    if folder.join("src/main").is_dir() || folder.join("src/test").is_dir() {
        projects.push(folder.to_owned());
    }
    for child in files::children(folder).iter().filter(|child| depth > 0 && !child.ends_with("src")) {
        if sources::is_searchable(child) && !child.is_symlink() {
            find_projects(child, depth - 1, projects);
        }
    }
}

/// Each project's conventional folders, with those of the projects that its script names.
fn by_convention(top: &Path, projects: &[PathBuf]) -> Vec<Layout> {
    let name_of = |project: &PathBuf| {
        let parts: Vec<_> =
            project.strip_prefix(top).unwrap_or(project).iter().map(|part| part.to_string_lossy()).collect();
        if parts.is_empty() { files::file_name(top).to_owned() } else { parts.join(":") }
    };
    let names: Vec<_> = projects.iter().map(name_of).collect();
    let mains: Vec<_> = projects.iter().map(|project| Code::conventional(project, "main")).collect();
    let by_key: rustc_hash::FxHashMap<_, _> =
        names.iter().enumerate().map(|(index, name)| (reference_key(name), index)).collect();
    let named_by = |project: &PathBuf| -> Vec<usize> {
        let script =
            first_file(project, &SCRIPTS).and_then(|script| files::read_build_file(&script).ok()).unwrap_or_default();
        let words = script.split(|c: char| !c.is_alphanumeric() && !":.-_".contains(c));
        let references = words.filter_map(|word| word.strip_prefix(':').or(word.strip_prefix("projects.")));
        references.filter_map(|reference| by_key.get(&reference_key(reference)).copied()).collect()
    };
    let references: Vec<_> = projects.iter().map(named_by).collect();

    let mut layouts = Vec::new();
    for (index, project) in projects.iter().enumerate() {
        let needed = closure(index, |&project| references[project].clone());
        let test = Code::conventional(project, "test");
        for (scope, code, needed) in [(Scope::Main, &mains[index], &needed[1..]), (Scope::Test, &test, &needed[..])] {
            if !code.sources.is_empty() {
                let mut layout = Layout { incomplete: true, ..Layout::of(names[index].clone(), scope, project, code) };
                needed.iter().for_each(|&other| layout.depend_on(&mains[other]));
                layouts.push(layout);
            }
        }
    }
    layouts
}

/// The same for `core:my-api` and for the accessor `core.myApi`.
fn reference_key(name: &str) -> String {
    name.replace(['-', '_'], "").replace('.', ":").to_lowercase()
}
