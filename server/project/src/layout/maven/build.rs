//! What a module's `build` section says: folders, the compiler's settings and plugins.

use std::path::PathBuf;

use model::loader::Root;

use super::pom::{Lineage, path_at};
use crate::layout::{Build, Code, java_version};
use crate::xml::Element;
use crate::{Encoding, Scope, files, sources};

const COMPILER: &str = "maven-compiler-plugin";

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
        Build {
            packaging: self.value(&file.project, "packaging").unwrap_or_else(|| "jar".to_owned()),
            plugins: plugins.filter_map(|plugin| self.value(plugin, "artifactId")).collect(),
            plugin_id: self.properties.get("plugin.id").map(|id| self.expand(id)),
            declared_at: Some(file.declaration(file.project.at("packaging").unwrap_or(&file.project))),
            web_modules: Vec::new(),
        }
    }

    pub(super) fn is_shaded(&self) -> bool {
        let mut plugins = self.sections().into_iter().flat_map(|section| section.list("build/plugins"));
        plugins.any(|plugin| plugin.text_at("artifactId") == Some("maven-shade-plugin"))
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
