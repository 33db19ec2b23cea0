//! The configuration of the shade and assembly plugins.

use model::Name;
use model::loader::Declaration;
use model::packaging::{Merger, Relocation};

use super::pom::{Lineage, path_at};
use crate::lists::dedup;
use crate::merging::{FileFilter, LOG4J_PLUGINS, Pattern, Recipe, SERVICE_FILES, SIGNATURE_FILES, Selection};
use crate::xml::Element;

/// The shade plugin's transformers for files that no loader or library looks up.
const OTHER_TRANSFORMERS: [&str; 8] = [
    "ApacheLicenseResourceTransformer",
    "ApacheNoticeResourceTransformer",
    "ComponentsXmlResourceTransformer",
    "GroovyResourceTransformer",
    "ManifestResourceTransformer",
    "PluginXmlResourceTransformer",
    "ResourceBundleAppendingTransformer",
    "SisuIndexResourceTransformer",
];

/// One run of a plugin's goal.
struct Execution<'p> {
    /// The line of the plugin.
    declared_at: Declaration,
    /// The most specific first.
    configurations: Vec<&'p Element>,
}

impl<'p> Execution<'p> {
    fn setting(&self, path: &str) -> Option<&'p Element> {
        self.configurations.iter().find_map(|configuration| configuration.at(path))
    }

    /// Maven merges inherited lists item by item, so any item may count.
    fn items(&self, path: &str) -> Vec<&'p Element> {
        self.configurations.iter().flat_map(|configuration| configuration.list(path)).collect()
    }
}

impl Lineage {
    pub(super) fn recipes(&self) -> Vec<Recipe> {
        let mut recipes = Vec::new();
        for execution in self.executions("maven-shade-plugin", "shade") {
            recipes.push(self.shade_recipe(&execution));
        }
        for execution in self.executions("maven-assembly-plugin", "single") {
            recipes.extend(self.assembly_recipes(&execution));
        }
        recipes
    }

    fn executions(&self, name: &str, goal: &str) -> Vec<Execution<'_>> {
        let (mut plugins, mut declared_at) = (Vec::new(), None);
        for list in ["build/plugins", "build/pluginManagement/plugins"] {
            for (index, file) in self.files.iter().enumerate() {
                for plugin in self.sections_of(index).into_iter().rev().flat_map(|section| section.list(list)) {
                    let applies = index == 0 || plugin.text_at("inherited") != Some("false");
                    if applies && plugin.text_at("artifactId") == Some(name) {
                        plugins.push(plugin);
                        declared_at.get_or_insert(file.declaration(plugin));
                    }
                }
            }
            // A plugin that is only managed does not run.
            if plugins.is_empty() {
                return Vec::new();
            }
        }
        let Some(declared_at) = declared_at else { return Vec::new() };
        let listed: Vec<_> = plugins.iter().flat_map(|plugin| plugin.list("executions")).collect();
        let mut ids: Vec<_> = listed.iter().map(|execution| execution.text_at("id").unwrap_or("default")).collect();
        dedup(&mut ids);
        let mut found = Vec::new();
        for id in ids {
            let mut elements = listed.clone();
            elements.retain(|execution| execution.text_at("id").unwrap_or("default") == id);
            let has_goal = elements.iter().flat_map(|execution| execution.list("goals")).any(|it| it.text == goal);
            let phase = elements.iter().find_map(|execution| self.value(execution, "phase"));
            if has_goal && phase.as_deref() != Some("none") {
                found.push(elements);
            }
        }
        // `mvn package assembly:single` needs no execution.
        if listed.is_empty() && goal == "single" {
            found.push(Vec::new());
        }
        let configured = found.into_iter().map(|elements| {
            let configurations = elements.iter().chain(&plugins).filter_map(|element| element.at("configuration"));
            Execution { declared_at, configurations: configurations.collect() }
        });
        configured
            .filter(|execution| !self.is_on(execution, "skip") && !self.is_on(execution, "skipAssembly"))
            .collect()
    }

    fn is_on(&self, execution: &Execution<'_>, setting: &str) -> bool {
        execution.setting(setting).is_some_and(|element| self.expand(&element.text) == "true")
    }

    fn selection(&self, element: &Element, pattern: fn(&str) -> Pattern) -> Selection {
        let patterns = |list| element.list(list).iter().map(|item| pattern(&self.expand(&item.text))).collect();
        Selection { includes: patterns("includes"), excludes: patterns("excludes") }
    }

    fn shade_recipe(&self, execution: &Execution<'_>) -> Recipe {
        let mut recipe = Recipe::new(Merger::MavenShade, execution.declared_at);
        recipe.keeps_first = true;
        recipe.replaces_jar =
            !self.is_on(execution, "shadedArtifactAttached") && execution.setting("outputFile").is_none();
        if let Some(artifacts) = execution.setting("artifactSet") {
            recipe.artifacts = self.selection(artifacts, Pattern::of_artifacts);
        }
        for filter in execution.items("filters") {
            let artifact = Pattern::of_artifacts(&self.value(filter, "artifact").unwrap_or_default());
            recipe.filters.push(FileFilter { artifact, files: self.selection(filter, Pattern::of_files) });
        }
        for transformer in execution.items("transformers") {
            recipe.transformed.extend(self.transformed_by(transformer));
        }
        for relocation in execution.items("relocations") {
            let name = |path| self.value(relocation, path).map(|text| Name::from_binary(&text));
            let from = name("pattern").unwrap_or(Name::new(""));
            let to = name("shadedPattern").unwrap_or_else(|| Name::new(&format!("hidden/{from}")));
            recipe.relocations.push(Relocation { from, to });
        }
        recipe
    }

    fn transformed_by(&self, transformer: &Element) -> Vec<Pattern> {
        let class = self.expand(transformer.attribute("implementation").unwrap_or_default());
        let class = class.rsplit('.').next().unwrap_or_default();
        let named = transformer.at("resource").into_iter().chain(transformer.list("resources"));
        let named: Vec<_> = named.map(|resource| self.expand(&resource.text)).collect();
        match class {
            "ServicesResourceTransformer" => vec![Pattern::of_files(SERVICE_FILES)],
            // It goes by the end of a file's name.
            "DontIncludeResourceTransformer" => {
                named.iter().map(|end| Pattern::of_files(&format!("**/*{end}"))).collect()
            }
            _ if !named.is_empty() => named.iter().map(|file| Pattern::of_files(file)).collect(),
            _ if OTHER_TRANSFORMERS.contains(&class) => Vec::new(),
            _ if class.contains("PluginsCache") || class.contains("PluginCache") => {
                vec![Pattern::of_files(LOG4J_PLUGINS)]
            }
            // A transformer that is not known may take any file.
            _ => vec![Pattern::of_files("**")],
        }
    }

    fn assembly_recipes(&self, execution: &Execution<'_>) -> Vec<Recipe> {
        let mut plain = Recipe::new(Merger::MavenAssembly, execution.declared_at);
        // The plugin drops these from every jar that it makes.
        plain.exclude(SIGNATURE_FILES.map(Pattern::of_files));
        let mut recipes = Vec::new();
        if execution.items("descriptorRefs").iter().any(|name| name.text == "jar-with-dependencies") {
            recipes.push(plain.clone());
        }
        for file in execution.items("descriptors").into_iter().chain(execution.setting("descriptor")) {
            if let Ok(descriptor) = Element::read(&path_at(self.file().folder(), &self.expand(&file.text))) {
                recipes.extend(self.described_recipe(&descriptor, plain.clone()));
            }
        }
        recipes
    }

    /// `None` unless the descriptor plainly unpacks one set of dependencies into a jar.
    fn described_recipe(&self, descriptor: &Element, mut recipe: Recipe) -> Option<Recipe> {
        let [set] = descriptor.list("dependencySets") else { return None };
        let is_jar = descriptor.list("formats").iter().any(|format| format.text == "jar");
        let adds_files = ["files", "fileSets", "componentDescriptors"].iter().any(|list| descriptor.at(list).is_some());
        if !is_jar || adds_files || set.text_at("unpack") != Some("true") {
            return None;
        }
        recipe.artifacts = self.selection(set, Pattern::of_artifacts);
        if let Some(options) = set.at("unpackOptions") {
            let files = self.selection(options, Pattern::of_files);
            recipe.filters.push(FileFilter { artifact: Pattern::of_artifacts("*"), files });
        }
        for handler in descriptor.list("containerDescriptorHandlers") {
            recipe.transformed.push(match handler.text_at("handlerName")? {
                "metaInf-services" => Pattern::of_files(SERVICE_FILES),
                "metaInf-spring" => Pattern::of_files("META-INF/spring.*"),
                "file-aggregator" => Pattern::of_files(handler.text_at("configuration/outputPath")?),
                "plexus" => continue,
                _ => return None,
            });
        }
        Some(recipe)
    }
}
