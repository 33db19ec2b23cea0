//! Gradle builds. Only Gradle can tell their class paths, and asking it runs the project's code.

mod convention;
mod merging;
mod report;
mod resolved;
mod script;

use std::path::{Path, PathBuf};

use self::convention::Projects;
pub use self::resolved::ResolvedProject;
use super::inventory::Inventory;
use super::{Layout, Survey};
use crate::lists::{abridged, dedup};
use crate::{Scope, files};

pub(super) const SCRIPTS: [&str; 2] = ["build.gradle", "build.gradle.kts"];
pub(super) const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const CATALOG: &str = "gradle/libs.versions.toml";

pub(super) fn is_build(folder: &Path) -> bool {
    first_file(folder, &SCRIPTS).or_else(|| first_file(folder, &SETTINGS)).is_some()
}

/// Whether a folder inside a Gradle build belongs to it. One with settings of its own is another build.
pub(super) fn is_subproject(folder: &Path) -> bool {
    first_file(folder, &SCRIPTS).is_some() && first_file(folder, &SETTINGS).is_none()
}

pub(super) fn layouts(folder: &Path, inventory: &Inventory, survey: &mut Survey) -> Vec<Layout> {
    let top = folder.ancestors().find(|folder| first_file(folder, &SETTINGS).is_some()).unwrap_or(folder);
    let projects = Projects::find(top, folder, inventory);
    let shared = SETTINGS.iter().chain(&SCRIPTS).chain(&[CATALOG, "gradle.properties"]);
    survey.build_files.extend(shared.map(|file| files::resolve(top, file)).chain(projects.scripts()));
    let is_wanted = |project: &Path| folder == top || project.starts_with(folder);
    // A workspace may hold several builds, and most of it may well be checked.
    let of_build = if survey.root.starts_with(top) {
        String::new()
    } else {
        format!(" of the build in {}", files::shown(&survey.root, top))
    };
    if survey.may_run_build() {
        match report::layouts(top, folder, survey) {
            Ok(mut layouts) => {
                // Android's projects, for one, keep their sources outside Java's source sets.
                let unreported =
                    projects.layouts(|it| is_wanted(it) && layouts.iter().all(|layout| layout.folder != it));
                note_unreported(&unreported, layouts.is_empty(), &of_build, survey);
                layouts.extend(unreported);
                return layouts;
            }
            Err(error) if of_build.is_empty() => survey.fail_build(error.to_string()),
            Err(error) => survey.fail_build(format!("the class path{of_build} is unknown: {error}")),
        }
    }
    let mut layouts = projects.layouts(is_wanted);
    if !survey.has_class_path && !resolved::apply(survey.resolved, &mut layouts) && !survey.run_build {
        survey.needs_consent = true;
        survey.incomplete.push(format!(
            "the class path{of_build} is unknown: only Gradle can tell it, which runs the build's code; {} to allow that",
            survey.consent_advice()
        ));
    }
    layouts
}

fn note_unreported(unreported: &[Layout], is_all: bool, of_build: &str, survey: &mut Survey) {
    let mut names: Vec<_> = unreported.iter().map(|layout| layout.name.clone()).collect();
    dedup(&mut names);
    if is_all {
        survey.incomplete.push(format!("Gradle reports no Java source sets, so the class path{of_build} is unknown"));
    } else if !names.is_empty() {
        let names = abridged(&names);
        survey.incomplete.push(format!(
            "Gradle reports no Java source sets for {names}{of_build}, so the class path there is unknown"
        ));
    }
}

/// The name and scope of a project's source set.
fn unit_name(project: &str, set: &str) -> (String, Scope) {
    match set {
        "main" => (project.to_owned(), Scope::Main),
        "test" => (project.to_owned(), Scope::Test),
        other => (format!("{project}:{other}"), Scope::Test),
    }
}

fn first_file(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}
