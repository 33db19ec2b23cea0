//! Maven builds, from their POMs and the local repository.

mod build;
mod environment;
mod pom;
mod repository;
mod resolve;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use model::loader::Root;
use rustc_hash::FxHashMap;

use self::environment::{Environment, OPTION_FILES};
use self::pom::{Artifact, MavenScope, Pom, PomFile};
use self::repository::Repository;
use self::resolve::{Node, Tree};
use super::{Code, Layout, Survey, tool};
use crate::lists::{abridged, dedup};
use crate::xml::Element;
use crate::{Dependency, LostVersion, Scope, files};

pub(super) const BUILD_FILE: &str = "pom.xml";

/// The layouts of the modules in `folder`. The other modules of the same build serve as their dependencies.
pub(super) fn layouts(folder: &Path, survey: &mut Survey) -> Vec<Layout> {
    let top = topmost(folder);
    let mut reader = Reader::new(&top, folder, survey);
    let mut layouts = reader.layouts(folder, survey.scope);
    if !reader.missing.is_empty() && survey.may_run_build() {
        let arguments = ["--batch-mode", "--quiet", "--fail-never", "dependency:resolve"];
        survey.incomplete.extend(tool::run(&top, "mvnw", "mvn", &arguments).err().map(|error| error.to_string()));
        reader = Reader::new(&top, folder, survey);
        layouts = reader.layouts(folder, survey.scope);
    }
    let Reader { repository, mut missing, build_files, .. } = reader;
    survey.build_files.extend(OPTION_FILES.iter().map(|file| files::resolve(&top, file)).chain(build_files));
    survey.incomplete.extend(repository.errors.iter().map(ToString::to_string));
    dedup(&mut missing);
    if !missing.is_empty() && !survey.has_class_path {
        survey.needs_consent |= !survey.run_build;
        survey.build_failed |= survey.run_build;
        let advice = if survey.run_build {
            String::new()
        } else {
            format!("; run `mvn dependency:resolve`, or {}", survey.consent_advice())
        };
        survey.incomplete.push(format!("the local Maven repository lacks {}{advice}", abridged(&missing)));
    }
    layouts
}

/// The folder of the POM that has `folder` as a module, directly or through others.
fn topmost(folder: &Path) -> PathBuf {
    let lists = |ancestor: &Path, module: &Path| {
        let pom = Element::read(&ancestor.join(BUILD_FILE)).unwrap_or_default();
        let sections = std::iter::once(&pom).chain(pom.list("profiles"));
        sections
            .flat_map(|section| section.list("modules"))
            .any(|listed| files::resolve(ancestor, &listed.text) == module)
    };
    folder
        .ancestors()
        .skip(1)
        .fold(folder, |top, ancestor| if lists(ancestor, top) { ancestor } else { top })
        .to_owned()
}

struct Reader {
    repository: Repository,
    code: FxHashMap<(PathBuf, Scope), Code>,
    /// The coordinates of what the local repository lacks.
    missing: Vec<String>,
    build_files: Vec<PathBuf>,
}

impl Reader {
    fn new(top: &Path, folder: &Path, survey: &Survey) -> Reader {
        let poms = vec![folder.join(BUILD_FILE), top.join(BUILD_FILE)];
        let repository = Repository::new(poms.clone(), Environment::new(top, survey.java));
        Reader { repository, code: FxHashMap::default(), missing: Vec::new(), build_files: poms }
    }

    fn layouts(&mut self, folder: &Path, wanted: Scope) -> Vec<Layout> {
        let mut layouts = Vec::new();
        let listed: Vec<_> = self.repository.modules.clone();
        let is_whole_build = listed.first().is_some_and(|top| top.folder() == folder);
        for file in &listed {
            let Some(pom) = self.repository.module_pom(file.clone()) else { continue };
            let stored = &self.repository.environment.repository;
            self.build_files.extend(
                pom.lineage.files.iter().map(|file| file.path.clone()).filter(|path| !path.starts_with(stored)),
            );
            let only_gathers = file.project.text_at("packaging") == Some("pom") && listed.len() > 1;
            if only_gathers || !(is_whole_build || file.path.starts_with(folder)) {
                continue;
            }
            let tree = Tree::resolve(&pom, &mut self.repository);
            let mut main = self.layout(&pom, &tree, Scope::Main);
            if main.build.packaging == "ear" {
                main.build.web_modules = self.web_modules(&tree);
            }
            layouts.push(main);
            if wanted == Scope::Test || !self.code(&pom, Scope::Test).sources.is_empty() {
                layouts.push(self.layout(&pom, &tree, Scope::Test));
            }
        }
        layouts
    }

    fn layout(&mut self, pom: &Pom, tree: &Tree, scope: Scope) -> Layout {
        let (lineage, file) = (&pom.lineage, pom.lineage.file());
        let name = lineage.property("project.artifactId").unwrap_or_else(|| files::file_name(file.folder()).to_owned());
        let mut layout = Layout::of(name, scope, file.folder(), &self.code(pom, scope));
        (layout.encoding, layout.release, layout.build) = (lineage.encoding(), lineage.release(), lineage.build());
        if scope == Scope::Test {
            layout.depend_on(&self.code(pom, Scope::Main));
        }
        let mut compile_libraries = layout.libraries.clone();
        let mut missing = [&pom.missing[..], &tree.unsatisfied].concat();
        let lacks_poms = !missing.is_empty()
            || tree.nodes.iter().any(|node| !node.missing.is_empty() && node.scope != MavenScope::Test);
        for node in tree.order(self.repository.environment.breadth_first).into_iter().map(|index| &tree.nodes[index]) {
            let (runs, compiles) = match (scope, node.scope) {
                (Scope::Test, _) | (_, MavenScope::Compile) => (true, true),
                (_, MavenScope::Runtime) => (true, false),
                (_, MavenScope::Provided | MavenScope::System) => (false, true),
                _ => continue,
            };
            missing.extend(node.missing.iter().cloned());
            if node.requirement.artifact.extension != "jar" {
                continue;
            }
            let roots = match self.module_of(node) {
                Some(module) => self.module_roots(module, &node.requirement.artifact, &mut layout.has_unseen_classes),
                None => self.jar(node).into_iter().collect(),
            };
            if roots.is_empty() && self.module_of(node).is_none() {
                missing.push(node.requirement.to_string());
            }
            for root in roots {
                layout.libraries.extend(runs.then_some(root));
                compile_libraries.extend(compiles.then_some(root));
                layout.dependencies.insert(root, self.dependency(tree, node, lacks_poms));
            }
        }
        layout.compile_libraries = Some(compile_libraries);
        layout.incomplete |= !missing.is_empty() || !self.repository.errors.is_empty();
        self.missing.extend(missing);
        layout
    }

    /// The WARs that an EAR packs.
    fn web_modules(&mut self, tree: &Tree) -> Vec<Layout> {
        let mut modules = Vec::new();
        for node in tree.nodes.iter().filter(|node| node.requirement.artifact.extension == "war") {
            if let Some(pom) = self.module_of(node).and_then(|file| self.repository.module_pom(file)) {
                let tree = Tree::resolve(&pom, &mut self.repository);
                modules.push(self.layout(&pom, &tree, Scope::Main));
            } else if let Some(war) = self.jar(node) {
                modules.push(Layout {
                    name: node.requirement.artifact.name.to_string(),
                    own: vec![war],
                    ..Layout::default()
                });
            } else {
                self.missing.push(node.requirement.to_string());
            }
        }
        modules
    }

    fn code(&mut self, pom: &Pom, scope: Scope) -> Code {
        self.code.entry((pom.lineage.file().path.clone(), scope)).or_insert_with(|| pom.lineage.code(scope)).clone()
    }

    fn module_of(&self, node: &Node) -> Option<Rc<PomFile>> {
        let Artifact { group, name, .. } = node.requirement.artifact;
        self.repository.module(group, name, node.requirement.version)
    }

    /// The sources that stand for a module's jar.
    fn module_roots(&mut self, module: Rc<PomFile>, artifact: &Artifact, has_unseen_classes: &mut bool) -> Vec<Root> {
        let Some(pom) = self.repository.module_pom(module) else { return Vec::new() };
        let code = self.code(&pom, if artifact.classifier == "tests" { Scope::Test } else { Scope::Main });
        // A shaded jar holds classes that no source shows.
        *has_unseen_classes |=
            code.has_other_languages || pom.lineage.build().plugins.iter().any(|name| name == "maven-shade-plugin");
        code.roots()
    }

    /// Notes a jar that is not there as a file to wait for.
    fn jar(&mut self, node: &Node) -> Option<Root> {
        let requirement = &node.requirement;
        let stored = || self.repository.path(&requirement.artifact, requirement.version);
        let path = requirement.system_path.clone().unwrap_or_else(stored);
        if path.is_file() {
            return Some(Root::Archive(files::path_name(&path)));
        }
        self.build_files.push(path);
        None
    }

    fn dependency(&self, tree: &Tree, node: &Node, lacks_poms: bool) -> Dependency {
        let chain = |asker| {
            let mut chain: Vec<_> = tree.ancestry(asker).map(|node| node.coordinates).collect();
            chain.reverse();
            chain
        };
        let lost = node.lost.iter().map(|&(version, asker)| {
            let jar = self.repository.path(&node.requirement.artifact, version);
            let jar = jar.is_file().then(|| Root::Archive(files::path_name(&jar)));
            LostVersion { version: version.to_string(), chain: chain(asker), jar }
        });
        let direct = tree.ancestry(node.parent).last().unwrap_or(node);
        Dependency {
            coordinates: Some(node.requirement.to_string()),
            chain: chain(node.parent),
            lost: lost.collect(),
            is_optional: direct.requirement.is_optional,
            is_tentative: lacks_poms && node.parent.is_some(),
            declared_at: Some(direct.requirement.declared_at),
        }
    }
}
