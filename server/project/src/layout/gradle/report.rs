//! Asks Gradle for its source sets, through the init script beside this file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use model::Name;
use model::loader::{Declaration, Root};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{CATALOG, unit_name};
use crate::layout::{Code, Layout, Survey, java_version, tool};
use crate::lists::{abridged, dedup};
use crate::storage::root_at;
use crate::{Dependency, Error, LostVersion, Scope, files, sources};

#[derive(Deserialize)]
struct Report {
    path: String,
    name: String,
    folder: PathBuf,
    script: PathBuf,
    /// It belongs to a build that `includeBuild` names.
    #[serde(default)]
    is_included: bool,
    war: bool,
    /// What the `war` plugin leaves to the server.
    provided: Vec<PathBuf>,
    sets: Vec<SourceSet>,
}

#[derive(Deserialize)]
struct SourceSet {
    name: String,
    sources: Vec<PathBuf>,
    generated: Vec<PathBuf>,
    resources: Vec<PathBuf>,
    /// The folders and the jar that building this set would make.
    outputs: Vec<PathBuf>,
    encoding: Option<String>,
    release: Option<String>,
    compile: ClassPath,
    runtime: ClassPath,
}

#[derive(Deserialize)]
struct ClassPath {
    files: Vec<PathBuf>,
    artifacts: Vec<Artifact>,
    missing: Vec<String>,
}

#[derive(Deserialize)]
struct Artifact {
    file: PathBuf,
    coordinates: Option<String>,
    chain: Vec<String>,
    lost: Vec<Lost>,
}

#[derive(Deserialize)]
struct Lost {
    version: String,
    chain: Vec<String>,
}

/// The layouts of the projects in `folder`, which is part of the build at `top`.
pub(super) fn layouts(top: &Path, folder: &Path, survey: &mut Survey) -> Result<Vec<Layout>, Error> {
    let mut reports = ask(top, &survey.cancel)?;
    reports.sort_by(|a, b| (a.is_included, &a.path).cmp(&(b.is_included, &b.path)));
    // Gradle reports real paths, and the rest of the workspace is known by the path that the user gave.
    let real_top = top.canonicalize().unwrap_or_else(|_| top.to_owned());
    let as_given = |path: &PathBuf| path.strip_prefix(&real_top).map_or(path.clone(), |rest| files::resolve(top, rest));
    let code = |report: &Report, set: &SourceSet| Code {
        sources: Code::existing(
            set.sources
                .iter()
                .chain(set.generated.iter().filter(|folder| sources::holds_sources(folder)))
                .map(as_given),
            Root::Sources,
        ),
        resources: Code::existing(set.resources.iter().map(as_given), Root::Folder),
        ..Code::conventional(&report.folder, &set.name)
    };
    let sets = || reports.iter().flat_map(|report| report.sets.iter().map(move |set| (report, set)));
    let mut built = FxHashMap::default();
    for (report, set) in sets() {
        let code = code(report, set);
        built.extend(set.outputs.iter().map(|output| (output, code.clone())));
    }

    let (mut layouts, mut missing) = (Vec::new(), Vec::new());
    // An included build that lies elsewhere only serves as a dependency.
    let is_wanted =
        |report: &Report| folder == top && !report.is_included || as_given(&report.folder).starts_with(folder);
    for (report, set) in sets().filter(|(report, _)| is_wanted(report)) {
        let project = report.path.strip_prefix(':').filter(|path| !path.is_empty()).unwrap_or(&report.name);
        let (name, scope) = unit_name(project, &set.name);
        let mut layout = Layout::of(name, scope, &as_given(&report.folder), &code(report, set));
        if layout.own.is_empty() && scope != Scope::Main && scope != survey.scope {
            continue;
        }
        let roots_of = |file: &PathBuf| built.get(file).map_or_else(|| vec![root_at(&as_given(file))], Code::roots);
        let roots = |path: &ClassPath, left_out: &[PathBuf]| {
            let files = path.files.iter().filter(|file| !set.outputs.contains(file) && !left_out.contains(file));
            let mut roots: Vec<_> = files.flat_map(roots_of).collect();
            dedup(&mut roots);
            roots
        };
        layout.libraries = roots(&set.runtime, if scope == Scope::Main { &report.provided } else { &[] });
        layout.compile_libraries = Some(roots(&set.compile, &[]));
        let scripts = Scripts::read([as_given(&report.script), files::resolve(top, CATALOG)]);
        for artifact in set.compile.artifacts.iter().chain(&set.runtime.artifacts) {
            let dependency = dependency(artifact, &scripts);
            layout.dependencies.extend(roots_of(&artifact.file).into_iter().map(|root| (root, dependency.clone())));
        }
        let unresolved = [&set.compile.missing[..], &set.runtime.missing].concat();
        layout.incomplete = !unresolved.is_empty();
        layout.has_unseen_classes |=
            set.runtime.files.iter().any(|file| built.get(file).is_some_and(|code| code.has_other_languages));
        missing.extend(unresolved);
        layout.encoding = set.encoding.as_deref().and_then(sources::encoding_named);
        layout.release = set.release.as_deref().and_then(java_version);
        layout.build.packaging = if report.war { "war" } else { "jar" }.to_owned();
        layout.build.declared_at = scripts.line_with(&layout.build.packaging);
        layout.build.file = Some(files::path_name(&as_given(&report.script)));
        layout.build.recipes = super::merging::recipes(&as_given(&report.script));
        survey.build_files.push(as_given(&report.script));
        layouts.push(layout);
    }
    dedup(&mut missing);
    if !missing.is_empty() {
        survey.fail_build(format!("Gradle could not resolve {}", abridged(&missing)));
    }
    Ok(layouts)
}

fn ask(top: &Path, cancel: &AtomicBool) -> Result<Vec<Report>, Error> {
    let failed = |error: std::io::Error| Error::new(format!("cannot ask Gradle: {error}"));
    let scratch = tempfile::tempdir().map_err(failed)?;
    let script = scratch.path().join("clinit.gradle");
    std::fs::write(&script, include_str!("layout.gradle")).map_err(failed)?;
    let mut output = OsString::from("-Pclinit.output=");
    output.push(scratch.path());
    // The script reads each project while its task runs, which the configuration cache and isolation forbid.
    let options = [
        "--quiet",
        "--no-daemon",
        "-Dorg.gradle.configuration-cache=false",
        "-Dorg.gradle.unsafe.isolated-projects=false",
        "-Dorg.gradle.isolated-projects=false",
        "clinitLayout",
        "--init-script",
    ];
    let arguments: Vec<_> = options.into_iter().map(OsString::from).chain([script.into(), output]).collect();
    tool::run(top, "gradlew", "gradle", &arguments, cancel)?;
    let read = |path: &PathBuf| Ok(serde_json::from_str(&files::read_build_file(path)?)?);
    let reports = files::children(scratch.path());
    reports.iter().filter(|path| files::has_extension(path, "json")).map(|path| read(path).map_err(failed)).collect()
}

fn dependency(artifact: &Artifact, scripts: &Scripts) -> Dependency {
    let direct = artifact.chain.first().or(artifact.coordinates.as_ref());
    let spellings = match direct.and_then(|direct| direct.rsplit_once(':')) {
        Some((module, _)) => [module, module.rsplit(':').next().unwrap_or(module), "dependencies"],
        None => [files::file_name(&artifact.file), "fileTree", "dependencies"],
    };
    let lost = artifact.lost.iter().map(|lost| LostVersion {
        version: lost.version.clone(),
        chain: lost.chain.iter().map(|link| Name::new(link)).collect(),
        jar: other_version(artifact, &lost.version).map(|jar| root_at(&jar)),
    });
    Dependency {
        coordinates: artifact.coordinates.clone(),
        chain: artifact.chain.iter().map(|link| Name::new(link)).collect(),
        lost: lost.collect(),
        declared_at: spellings.into_iter().find_map(|text| scripts.line_with(text)),
        ..Dependency::default()
    }
}

/// Looks beside the jar: in `VERSION/` of a Maven repository, or `VERSION/HASH/` of Gradle's cache.
fn other_version(artifact: &Artifact, version: &str) -> Option<PathBuf> {
    let (_, winner) = artifact.coordinates.as_ref()?.rsplit_once(':')?;
    let folder = artifact.file.ancestors().find(|folder| folder.ends_with(winner))?.parent()?.join(version);
    let name = files::file_name(&artifact.file).replace(winner, version);
    files::children(&folder).into_iter().chain([folder]).map(|folder| folder.join(&name)).find(|jar| jar.is_file())
}

/// The texts in which a dependency may be declared. Gradle does not tell the line.
struct Scripts([(PathBuf, String); 2]);

impl Scripts {
    fn read(paths: [PathBuf; 2]) -> Scripts {
        Scripts(paths.map(|path| {
            let text = files::read_build_file(&path).unwrap_or_default();
            (path, text)
        }))
    }

    /// The first line where `wanted` is not just the start of a longer name.
    fn line_with(&self, wanted: &str) -> Option<Declaration> {
        self.0.iter().find_map(|(path, text)| {
            let ends_there = |&(at, _): &(usize, &str)| {
                !text[at + wanted.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '-')
            };
            let (offset, _) = text.match_indices(wanted).find(ends_there)?;
            Some(Declaration { path: files::path_name(path), line: files::line_at(text, offset) })
        })
    }
}
