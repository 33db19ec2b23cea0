//! Eclipse projects, from `.classpath`.

use std::path::{Path, PathBuf};

use model::loader::{Declaration, Root};

use super::{Code, Layout, Survey, java_version};
use crate::lists::{abridged, dedup};
use crate::storage::root_at;
use crate::xml::Element;
use crate::{Scope, class_path, files, properties, sources};

pub(super) const BUILD_FILE: &str = ".classpath";
const MAX_PROJECTS: usize = 1_000;

pub(super) fn layouts(folder: &Path, survey: &mut Survey) -> Vec<Layout> {
    let mut layout = Layout::of(files::file_name(folder).to_owned(), Scope::Main, folder, &Code::default());
    let (mut projects, mut unknown) = (vec![folder.to_owned()], Vec::new());
    for index in 0..MAX_PROJECTS {
        let Some(project) = projects.get(index).cloned() else { break };
        let path = project.join(BUILD_FILE);
        survey.build_files.push(path.clone());
        let file = Element::read(&path).unwrap_or_else(|error| {
            survey.incomplete.push(error.to_string());
            layout.incomplete = true;
            Element::default()
        });
        for entry in &file.children {
            let (kind, text) =
                (entry.attribute("kind").unwrap_or_default(), entry.attribute("path").unwrap_or_default());
            let target = locate(&project, text);
            match kind {
                "src" if text.starts_with('/') => projects.push(target),
                "src" => {
                    let roots = if index == 0 { &mut layout.own } else { &mut layout.libraries };
                    roots.extend(Code::existing([target], Root::Sources));
                }
                "lib" => {
                    let line = Declaration { path: files::path_name(&path), line: entry.line };
                    class_path::declare(&[root_at(&target)], line, &mut layout.dependencies);
                    layout.libraries.push(root_at(&target));
                }
                "con" if text.contains("JRE_CONTAINER") => {
                    layout.release =
                        layout.release.or(text.rsplit_once("SE-").and_then(|(_, version)| java_version(version)));
                }
                "con" | "var" => unknown.push(text.to_owned()),
                _ => {}
            }
        }
        dedup(&mut projects);
    }
    dedup(&mut unknown);
    if !unknown.is_empty() && !survey.has_class_path {
        layout.incomplete = true;
        survey.incomplete.push(format!(
            "only Eclipse knows the jars of {}; list them as `classpath` in clinit.toml",
            abridged(&unknown)
        ));
    }
    let preferences =
        files::read_build_file(&folder.join(".settings/org.eclipse.core.resources.prefs")).unwrap_or_default();
    layout.encoding =
        properties::parse(&preferences).get("encoding/<project>").and_then(|name| sources::encoding_named(&name.value));
    if layout.own.is_empty() { Vec::new() } else { vec![layout] }
}

/// A path that starts with `/` names a project beside this one, unless it is a file's absolute path.
fn locate(project: &Path, text: &str) -> PathBuf {
    let beside = text.strip_prefix('/').map(|rest| files::resolve(project, Path::new("..").join(rest)));
    let plain = files::resolve(project, text);
    beside.filter(|beside| beside.exists() || !plain.exists()).unwrap_or(plain)
}
