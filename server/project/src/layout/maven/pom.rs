//! The effective POM: a file with its parents and active profiles, and its properties filled in.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use model::Name;
use model::loader::Declaration;
use rustc_hash::FxHashMap;

use super::BUILD_FILE;
use super::environment::Environment;
use super::pins::sole_property;
use super::profiles::Module;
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

    /// The POMs of the modules that `sections` of this file list. `expand` fills in properties.
    pub(super) fn modules(&self, sections: &[&Element], expand: impl Fn(&str) -> String) -> Vec<PathBuf> {
        let lists: Vec<_> =
            sections.iter().flat_map(|section| [section.at("modules"), section.at("subprojects")]).flatten().collect();
        // Maven 4 finds the subprojects of a POM that lists none.
        let discovers = self.project.text_at("packaging") == Some("pom") && self.is_for_maven_4();
        if lists.is_empty() && discovers {
            let poms = files::children(self.folder()).into_iter().map(|child| child.join(BUILD_FILE));
            return poms.filter(|pom| pom.is_file()).collect();
        }
        lists
            .iter()
            .flat_map(|list| &list.children)
            .map(|module| pom_at(self.folder(), &expand(&module.text)))
            .collect()
    }

    /// The namespace stands in for a `modelVersion` that is left out.
    fn is_for_maven_4(&self) -> bool {
        let version =
            self.project.text_at("modelVersion").or(self.project.namespace.rsplit_once("/POM/").map(|it| it.1));
        version.is_some_and(|version| version != "4.0.0")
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
    pub version_source: VersionSource,
}

/// Where a requirement's version is written.
#[derive(Clone, Copy, Debug)]
pub(super) struct VersionSource {
    pub at: Declaration,
    /// The property that stands there in place of a version.
    pub property: Option<Name>,
    /// The requirement names none, and has it from `dependencyManagement`.
    pub is_managed: bool,
}

impl Requirement {
    /// Takes from a managed entry what this one does not say.
    pub(super) fn complete_from(&mut self, managed: &Requirement) {
        if self.version.is_empty() {
            self.version = managed.version;
            self.version_source = VersionSource { is_managed: true, ..managed.version_source };
        }
        if self.exclusions.is_empty() {
            self.exclusions.clone_from(&managed.exclusions);
        }
        self.scope = self.scope.or(managed.scope);
        self.system_path = self.system_path.take().or_else(|| managed.system_path.clone());
    }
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
    /// The BOMs that it imports itself, each with the entry that does.
    pub imports: Vec<(Requirement, Rc<Pom>)>,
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
    /// For each file, the positions of its active profiles.
    profiles: Vec<Vec<usize>>,
    pub properties: FxHashMap<String, String>,
}

impl Lineage {
    pub(super) fn new(files: Vec<Rc<PomFile>>, environment: Rc<Environment>, is_module: bool) -> Lineage {
        let packaging = files[0].project.text_at("packaging").unwrap_or("jar");
        let module = Module { folder: is_module.then(|| files[0].folder()), packaging };
        let profiles = files.iter().map(|file| environment.active_profiles(&file.project, module)).collect();
        let mut lineage = Lineage { files, environment, profiles, properties: FxHashMap::default() };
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

    /// How many of the files come before the first from the local repository.
    pub(super) fn files_in_workspace(&self) -> usize {
        self.files.iter().take_while(|file| !file.path.starts_with(&self.environment.repository)).count()
    }

    /// The `project` of the file at an index, then its active profiles. The later overrides the earlier.
    pub(super) fn sections_of(&self, index: usize) -> Vec<&Element> {
        let project = &self.files[index].project;
        let profiles = self.profiles[index].iter().map(|&position| &project.list("profiles")[position]);
        std::iter::once(project).chain(profiles).collect()
    }

    /// The sections of all files. The earlier overrides the later.
    pub(super) fn sections(&self) -> Vec<&Element> {
        (0..self.files.len()).flat_map(|index| self.sections_of(index).into_iter().rev()).collect()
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
            // From Maven 4 on, `parent` may leave out what the parent's own file says.
            "groupId" | "version" => self.files.iter().find_map(|file| file.inheritable(path)),
            "parent.groupId" | "parent.version" => {
                let part = &path["parent.".len()..];
                let inferred = || self.files[1..].iter().find_map(|file| file.inheritable(part));
                file.project.at("parent").and_then(|parent| parent.text_at(part)).or_else(inferred)
            }
            _ if path.starts_with("build.") => {
                let inherited =
                    self.sections().into_iter().find_map(|section| section.text_at(&path.replace('.', "/")));
                inherited.or((path == "build.directory").then_some("${basedir}/target"))
            }
            _ => file.project.text_at(&path.replace('.', "/")),
        };
        value.map(str::to_owned)
    }

    pub(super) fn dependencies(&self) -> Vec<Requirement> {
        self.requirements("dependencies", |_| true)
    }

    /// Where a file lists an artifact twice, Maven goes by the first entry. But each merge of the list with another,
    /// be it a parent's, a profile's or a BOM's, goes through a map that keeps only the last.
    pub(super) fn managed_dependencies(&self) -> Vec<Requirement> {
        const LIST: &str = "dependencyManagement/dependencies";
        self.requirements(LIST, |index| {
            let sections = (index..self.files.len()).flat_map(|index| self.sections_of(index));
            let is_import = |entry: &Element| entry.text_at("scope") == Some("import");
            sections.skip(1).any(|section| !section.list(LIST).is_empty())
                || index == 0 && self.file().project.list(LIST).iter().any(is_import)
        })
    }

    /// The list at `path`, merged: a child's entries come before its parent's. `last_wins` tells by a file's index
    /// whether an entry replaces an earlier one of that file or its profiles.
    fn requirements(&self, path: &str, last_wins: impl Fn(usize) -> bool) -> Vec<Requirement> {
        let (mut merged, mut positions) = (Vec::<Requirement>::new(), FxHashMap::default());
        for (index, file) in self.files.iter().enumerate() {
            let first_of_file = merged.len();
            for element in self.sections_of(index).into_iter().flat_map(|section| section.list(path)) {
                let requirement = self.requirement(file, element);
                match *positions.entry(requirement.artifact).or_insert(merged.len()) {
                    position if position == merged.len() => merged.push(requirement),
                    position if position < first_of_file => {}
                    position if last_wins(index) => merged[position] = requirement,
                    // Both stay in the module's own list, so the later fills in what the earlier leaves open.
                    position if index == 0 => merged[position].complete_from(&requirement),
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
        let declared_at = file.declaration(element);
        let version_source = VersionSource {
            at: Declaration { line: element.at("version").unwrap_or(element).line, ..declared_at },
            property: element.text_at("version").and_then(sole_property).map(Name::new),
            is_managed: false,
        };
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
            system_path: self.value(element, "systemPath").map(|path| path_at(file.folder(), &path)),
            exclusions: element.list("exclusions").iter().map(group_and_name).collect(),
            declared_at,
            version_source,
        }
    }
}

/// A path that a POM gives. Maven takes either kind of slash on every system.
pub(super) fn path_at(base: &Path, text: &str) -> PathBuf {
    files::resolve(base, text.replace('\\', "/"))
}

/// The POM that a path to a folder or a file means.
pub(super) fn pom_at(base: &Path, relative: &str) -> PathBuf {
    let path = path_at(base, relative);
    if path.is_file() { path } else { path.join(BUILD_FILE) }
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
