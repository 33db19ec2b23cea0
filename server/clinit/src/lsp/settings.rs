//! The client's settings. They come from the client alone: no file of the workspace can set `runBuild`.

use std::path::{Path, PathBuf};

use model::PathStyle;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    #[serde(flatten)]
    pub project: ProjectSettings,
    /// A Java server has yet to say what it has resolved.
    pub awaits_java_server: bool,
    pub forward_references: Switch,
    pub inlay_hints: InlayHints,
    pub code_lens: Switch,
}

/// The settings whose change calls for loading the workspace again.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProjectSettings {
    jdk: Option<PathBuf>,
    class_path: Option<ClassPath>,
    run_build: Option<bool>,
    resolved_projects: Vec<project::ResolvedProject>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "`classPath` must be a string or a list of strings")]
enum ClassPath {
    Joined(String),
    Entries(Vec<PathBuf>),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InlayHints {
    pub steps: Switch,
    pub early_reads: Switch,
}

/// On unless it is turned off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Switch(Option<bool>);

impl Switch {
    pub fn is_on(self) -> bool {
        self.0 != Some(false)
    }
}

impl Settings {
    pub fn read(section: &Value) -> Result<Settings, String> {
        Settings::deserialize(section).map_err(|error| format!("the clinit settings are ignored: {error}"))
    }
}

impl ProjectSettings {
    /// The command line's options with these settings on top. A relative path starts at the folder.
    pub fn options(&self, root: &Path, base: &project::Options) -> project::Options {
        let folder = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
        let resolved = |path: &PathBuf| (!path.as_os_str().is_empty()).then(|| folder.join(path));
        let entries = match &self.class_path {
            Some(ClassPath::Joined(path)) => PathStyle::HOST.split_class_path(path).map(PathBuf::from).collect(),
            Some(ClassPath::Entries(entries)) => entries.clone(),
            None => Vec::new(),
        };
        let class_path = std::env::join_paths(entries.iter().filter_map(resolved)).ok();
        let class_path = class_path.and_then(|path| path.into_string().ok()).filter(|path| !path.is_empty());
        project::Options {
            roots: vec![root.to_owned()],
            jdk: self.jdk.as_ref().and_then(resolved).or_else(|| base.jdk.clone()),
            class_path: class_path.or_else(|| base.class_path.clone()),
            run_build: self.run_build.unwrap_or(base.run_build),
            resolved: self.resolved_projects.clone(),
            in_editor: true,
            ..base.clone()
        }
    }
}
