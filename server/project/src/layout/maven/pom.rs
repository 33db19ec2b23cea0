//! The effective POM: a file with its parents and active profiles, and its properties filled in.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use model::Name;
use model::loader::Declaration;
use rustc_hash::FxHashMap;

use super::environment::Environment;
use crate::files;
use crate::xml::Element;

/// How many properties one value may refer to, directly or not.
const MAX_EXPANSIONS: usize = 200;
const MAX_VALUE_BYTES: usize = 16 << 10;

pub(super) struct PomFile {
    pub path: PathBuf,
    pub project: Element,
}

impl PomFile {
    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// `groupId` or `version`, which default to the parent's.
    pub(super) fn inheritable(&self, name: &str) -> Option<&str> {
        self.project.text_at(name).or_else(|| self.project.at("parent")?.text_at(name))
    }

    pub(super) fn declaration(&self, element: &Element) -> Declaration {
        Declaration { path: files::path_name(&self.path), line: element.line }
    }
}

/// What makes two dependencies the same, whatever their versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Artifact {
    pub group: Name,
    pub name: Name,
    pub extension: Name,
    pub classifier: Name,
}

/// Each of the first four includes less of a program's life than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MavenScope {
    Compile,
    Runtime,
    Provided,
    Test,
    System,
    Import,
}

#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub artifact: Artifact,
    /// A version or a range; empty where none is given.
    pub version: Name,
    pub scope: Option<MavenScope>,
    pub is_optional: bool,
    pub system_path: Option<PathBuf>,
    /// Groups and names, either of which may be `*`.
    pub exclusions: Vec<(Name, Name)>,
    pub declared_at: Declaration,
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.artifact.group, self.artifact.name, self.version)
    }
}

pub(super) type Management = FxHashMap<Artifact, Requirement>;

pub(super) struct Pom {
    pub lineage: Lineage,
    pub dependencies: Vec<Requirement>,
    /// The POM's own `dependencyManagement`, then that of each BOM. The first to name an artifact decides.
    pub management: Vec<Rc<Management>>,
    /// The parents and BOMs that could not be read.
    pub missing: Vec<String>,
}

impl Pom {
    pub(super) fn managed(&self, artifact: &Artifact) -> Option<&Requirement> {
        self.management.iter().find_map(|management| management.get(artifact))
    }
}

/// A POM and its ancestors, nearest first.
pub(super) struct Lineage {
    pub files: Vec<Rc<PomFile>>,
    environment: Rc<Environment>,
    is_module: bool,
    pub properties: FxHashMap<String, String>,
}

impl Lineage {
    pub(super) fn new(files: Vec<Rc<PomFile>>, environment: Rc<Environment>, is_module: bool) -> Lineage {
        let mut lineage = Lineage { files, environment, is_module, properties: FxHashMap::default() };
        let sections = lineage.sections().into_iter().rev();
        let properties = sections.flat_map(|section| section.list("properties"));
        lineage.properties = properties.map(|property| (property.name.clone(), property.text.clone())).collect();
        if is_module {
            lineage.properties.extend(lineage.environment.user_properties.clone());
        }
        lineage
    }

    pub(super) fn file(&self) -> &PomFile {
        &self.files[0]
    }

    /// A file's `project`, then its active profiles. The later overrides the earlier.
    pub(super) fn sections_of<'a>(&self, file: &'a PomFile) -> Vec<&'a Element> {
        let folder = self.is_module.then(|| self.file().folder());
        [vec![&file.project], self.environment.active_profiles(&file.project, folder)].concat()
    }

    /// The sections of all files. The earlier overrides the later.
    pub(super) fn sections(&self) -> Vec<&Element> {
        self.files.iter().flat_map(|file| self.sections_of(file).into_iter().rev()).collect()
    }

    /// The text at a path below `element`, with properties filled in.
    pub(super) fn value(&self, element: &Element, path: &str) -> Option<String> {
        element.text_at(path).map(|text| self.expand(text)).filter(|text| !text.is_empty())
    }

    /// The value of `${name}`.
    pub(super) fn property(&self, name: &str) -> Option<String> {
        self.unexpanded(name).map(|text| self.expand(&text))
    }

    pub(super) fn expand(&self, text: &str) -> String {
        expanded(text, |name| self.unexpanded(name))
    }

    fn unexpanded(&self, name: &str) -> Option<String> {
        let in_model =
            name.strip_prefix("project.").or(name.strip_prefix("pom.")).and_then(|path| self.model_value(path));
        in_model
            .or_else(|| self.properties.get(name).cloned())
            .or_else(|| self.environment.property(name))
            .or_else(|| self.model_value(name))
    }

    fn model_value(&self, path: &str) -> Option<String> {
        let file = self.file();
        let value = match path {
            "basedir" => file.folder().to_str(),
            "groupId" | "version" => file.inheritable(path),
            _ if path.starts_with("build.") => {
                let inherited =
                    self.sections().into_iter().find_map(|section| section.text_at(&path.replace('.', "/")));
                inherited.or((path == "build.directory").then_some("${basedir}/target"))
            }
            _ => file.project.text_at(&path.replace('.', "/")),
        };
        value.map(str::to_owned)
    }

    /// The list at `path`, merged: a child's entries come before its parent's, and a profile's replace its file's.
    pub(super) fn requirements(&self, path: &str) -> Vec<Requirement> {
        let (mut merged, mut positions) = (Vec::new(), FxHashMap::default());
        for file in &self.files {
            let first_of_file = merged.len();
            for element in self.sections_of(file).into_iter().flat_map(|section| section.list(path)) {
                let requirement = self.requirement(file, element);
                match *positions.entry(requirement.artifact).or_insert(merged.len()) {
                    position if position == merged.len() => merged.push(requirement),
                    position if position >= first_of_file => merged[position] = requirement,
                    _ => {}
                }
            }
        }
        merged
    }

    fn requirement(&self, file: &PomFile, element: &Element) -> Requirement {
        let name = |element, path| Name::new(&self.value(element, path).unwrap_or_default());
        let (extension, default_classifier) = match name(element, "type").as_str() {
            "" | "bundle" | "ejb" | "maven-plugin" | "classpath-jar" | "modular-jar" => ("jar", ""),
            "test-jar" => ("jar", "tests"),
            "ejb-client" => ("jar", "client"),
            other => (other, ""),
        };
        let classifier = Name::new(self.value(element, "classifier").as_deref().unwrap_or(default_classifier));
        let group_and_name = |element| (name(element, "groupId"), name(element, "artifactId"));
        let (group, artifact) = group_and_name(element);
        Requirement {
            artifact: Artifact { group, name: artifact, extension: Name::new(extension), classifier },
            version: name(element, "version"),
            scope: self.value(element, "scope").map(|scope| match scope.as_str() {
                "runtime" => MavenScope::Runtime,
                "provided" => MavenScope::Provided,
                "test" => MavenScope::Test,
                "system" => MavenScope::System,
                "import" => MavenScope::Import,
                _ => MavenScope::Compile,
            }),
            is_optional: self.value(element, "optional").is_some_and(|value| value == "true"),
            system_path: self.value(element, "systemPath").map(|path| files::resolve(file.folder(), path)),
            exclusions: element.list("exclusions").iter().map(group_and_name).collect(),
            declared_at: file.declaration(element),
        }
    }
}

/// Replaces each `${name}` that has a value, within the limits that cycles would pass.
pub(super) fn expanded(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let (mut text, mut done) = (text.to_owned(), 0);
    for _ in 0..MAX_EXPANSIONS {
        let Some(start) = text[done..].find("${").map(|start| done + start) else { break };
        let Some(end) = text[start..].find('}').map(|end| start + end) else { break };
        match value_of(&text[start + 2..end]).filter(|value| text.len() + value.len() <= MAX_VALUE_BYTES) {
            Some(value) => text.replace_range(start..=end, &value),
            None => done = end,
        }
    }
    text
}
