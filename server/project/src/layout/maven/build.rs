//! What a module's `build` section says: folders, the compiler's settings and plugins.

use std::path::PathBuf;

use model::loader::Root;

use super::pom::{Lineage, path_at};
use crate::layout::{Build, Code, java_version};
use crate::xml::Element;
use crate::{Encoding, Scope, files, sources};

const COMPILER: &str = "maven-compiler-plugin";
/// The usual plugins that add no resources to the class path.
const PLAIN_PLUGINS: [&str; 14] = [
    COMPILER,
    "jacoco-maven-plugin",
    "maven-checkstyle-plugin",
    "maven-clean-plugin",
    "maven-deploy-plugin",
    "maven-enforcer-plugin",
    "maven-failsafe-plugin",
    "maven-gpg-plugin",
    "maven-install-plugin",
    "maven-jar-plugin",
    "maven-javadoc-plugin",
    "maven-release-plugin",
    "maven-source-plugin",
    "maven-surefire-plugin",
];

impl Lineage {
    /// The folders of a scope that exist.
    pub(super) fn code(&self, scope: Scope) -> Code {
        let (set, sources_key, resources_key, generated, goal) = match scope {
            Scope::Main => ("main", "sourceDirectory", "resources", "generated-sources", "add-source"),
            Scope::Test => {
                ("test", "testSourceDirectory", "testResources", "generated-test-sources", "add-test-source")
            }
        };
        let folder = self.file().folder();
        let path = |text: &str| path_at(folder, &self.expand(text));
        let mut code = Code::conventional(folder, set);

        let declared = self.property(&format!("project.build.{sources_key}"));
        let mut sources = vec![path(&declared.unwrap_or(format!("src/{set}/java")))];
        // Maven 4's way to list folders.
        for source in self.sections().into_iter().flat_map(|section| section.list("build/sources")) {
            if source.text_at("scope").unwrap_or("main") == set && source.text_at("lang").unwrap_or("java") == "java" {
                sources.extend(source.text_at("directory").map(path));
            }
        }
        let executions = self.plugins("build-helper-maven-plugin").flat_map(|plugin| plugin.list("executions"));
        let adding = executions.filter(|execution| execution.list("goals").iter().any(|listed| listed.text == goal));
        sources.extend(
            adding.flat_map(|execution| execution.list("configuration/sources")).map(|source| path(&source.text)),
        );
        let generated = files::children(&path(&format!("${{project.build.directory}}/{generated}")));
        sources.extend(generated.into_iter().filter(|folder| sources::holds_sources(folder)));
        code.sources = Code::existing(outermost(sources), Root::Sources);

        let lists = self.sections().into_iter().map(|section| section.list(&format!("build/{resources_key}")));
        if let Some(resources) = lists.into_iter().find(|list| !list.is_empty()) {
            // A folder that is copied to another place, or that holds the module, does not show what the class path holds.
            let folders = resources.iter().filter(|resource| resource.at("targetPath").is_none());
            let folders = folders.filter_map(|resource| resource.text_at("directory")).map(path);
            code.resources = Code::existing(folders.filter(|resources| !folder.starts_with(resources)), Root::Folder);
        }
        code
    }

    pub(super) fn release(&self) -> Option<u16> {
        ["release", "target", "source"]
            .into_iter()
            .find_map(|name| java_version(&self.compiler_setting(name)?))
            .or_else(|| java_version(self.properties.get("java.version")?))
    }

    pub(super) fn encoding(&self) -> Option<&'static Encoding> {
        let name = self.compiler_setting("encoding").or_else(|| self.property("project.build.sourceEncoding"))?;
        sources::encoding_named(&name)
    }

    pub(super) fn build(&self) -> Build {
        let file = self.file();
        let plugins = self.sections().into_iter().flat_map(|section| section.list("build/plugins"));
        let plugins: Vec<_> = plugins.filter_map(|plugin| self.value(plugin, "artifactId")).collect();
        Build {
            only_copies_resources: self.only_copies_resources(&plugins),
            opening_options: self.opening_options(),
            packaging: self.value(&file.project, "packaging").unwrap_or_else(|| "jar".to_owned()),
            plugins,
            artifact: self.expand("${project.groupId}:${project.artifactId}"),
            recipes: self.recipes(),
            plugin_id: self.properties.get("plugin.id").map(|id| self.expand(id)),
            declared_at: Some(file.declaration(file.project.at("packaging").unwrap_or(&file.project))),
            file: Some(files::path_name(&file.path)),
            web_modules: Vec::new(),
        }
    }

    fn only_copies_resources(&self, plugins: &[String]) -> bool {
        let lists = ["build/resources", "build/testResources"];
        let mut resources = lists.into_iter().flat_map(|list| self.sections().into_iter().flat_map(|it| it.list(list)));
        let is_on_path = |resource: &Element| {
            let folder = resource.text_at("directory").map(|text| path_at(self.file().folder(), &self.expand(text)));
            resource.at("targetPath").is_none()
                && folder.is_some_and(|it| it.is_dir() && !self.file().folder().starts_with(it))
        };
        resources.all(is_on_path) && plugins.iter().all(|plugin| PLAIN_PLUGINS.contains(&plugin.as_str()))
    }

    fn opening_options(&self) -> Vec<String> {
        let runners = self.plugins("maven-surefire-plugin").chain(self.plugins("maven-failsafe-plugin"));
        let mut lines: Vec<_> = runners.filter_map(|plugin| self.value(plugin, "configuration/argLine")).collect();
        lines.extend(self.property("argLine"));
        // An option's value follows a space or an `=`.
        let mut words = Vec::new();
        for word in lines.iter().flat_map(|line| line.split_whitespace()) {
            words.extend(word.splitn(if word.starts_with("--") { 2 } else { 1 }, '='));
        }
        let pairs =
            words.windows(2).filter(|pair| ["--add-opens", "--add-exports", "--add-modules"].contains(&pair[0]));
        let mut options: Vec<_> = pairs.map(|pair| pair.join("=")).collect();
        for plugin in self.plugins("maven-jar-plugin") {
            let packages = self.value(plugin, "configuration/archive/manifestEntries/Add-Opens").unwrap_or_default();
            options.extend(packages.split_whitespace().map(|package| format!("--add-opens={package}=ALL-UNNAMED")));
        }
        options
    }

    fn compiler_setting(&self, name: &str) -> Option<String> {
        let configured = self.plugins(COMPILER).find_map(|plugin| self.value(plugin, &format!("configuration/{name}")));
        configured.or_else(|| self.property(&format!("maven.compiler.{name}")))
    }

    /// Each element that configures a plugin, the most specific first.
    fn plugins(&self, name: &str) -> impl Iterator<Item = &Element> {
        let lists = ["build/plugins", "build/pluginManagement/plugins"].into_iter();
        let plugins = lists.flat_map(|list| self.sections().into_iter().flat_map(|section| section.list(list)));
        plugins.filter(move |plugin| plugin.text_at("artifactId") == Some(name))
    }
}

/// Leaves out the folders that lie inside others, so that no file is in two roots.
fn outermost(folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let is_inner = |folder: &PathBuf| folders.iter().any(|other| other != folder && folder.starts_with(other));
    folders.iter().filter(|folder| !is_inner(folder)).cloned().collect()
}
