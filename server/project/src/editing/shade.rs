//! Adds to the configuration of Maven's shade plugin.

use std::path::Path;

use model::Name;
use model::loader::Declaration;
use roxmltree::Node;

use super::pom::{coordinates, edit};
use super::xml_text::{Tag, XmlText, child, child_text};
use crate::BuildTexts;

pub(super) const SIGNATURES: [&str; 4] = ["META-INF/*.SF", "META-INF/*.DSA", "META-INF/*.RSA", "META-INF/*.EC"];

/// What a merged jar has to do with some files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merging {
    DropSignatures,
    MergeServices,
    /// Put the copies of this file one after the other.
    Append(Name),
    /// Merge `spring.factories` key by key, with the help of this version of Spring Boot.
    MergeSpringFactories(Name),
    MergeLog4jPlugins,
}

pub(super) fn add(merging: Merging, at: Declaration, texts: &mut BuildTexts) -> Option<()> {
    let path = Path::new(at.path.as_str());
    let transformer = |class, resource: Option<&'static str>| {
        let resource = resource.map(|resource| Tag::Text("resource", resource));
        ("transformers", Tag::WithAttribute("transformer", ("implementation", class), Vec::from_iter(resource)))
    };
    let (list, item) = match merging {
        Merging::DropSignatures => {
            let excludes = Tag::Parent("excludes", SIGNATURES.map(|files| Tag::Text("exclude", files)).into());
            ("filters", Tag::Parent("filter", vec![Tag::Text("artifact", "*:*"), excludes]))
        }
        Merging::MergeServices => {
            transformer("org.apache.maven.plugins.shade.resource.ServicesResourceTransformer", None)
        }
        Merging::Append(file) => {
            transformer("org.apache.maven.plugins.shade.resource.AppendingTransformer", Some(file.as_str()))
        }
        Merging::MergeSpringFactories(version) => {
            add_dependency(at, "org.springframework.boot:spring-boot-maven-plugin", version, texts)?;
            let class = "org.springframework.boot.maven.PropertiesMergingResourceTransformer";
            transformer(class, Some("META-INF/spring.factories"))
        }
        Merging::MergeLog4jPlugins => {
            let library = "org.apache.logging.log4j:log4j-transform-maven-shade-plugin-extensions";
            add_dependency(at, library, Name::new("0.2.0"), texts)?;
            transformer(
                "org.apache.logging.log4j.maven.plugins.shade.transformer.Log4j2PluginCacheFileTransformer",
                None,
            )
        }
    };
    edit(path, texts, |pom| {
        let plugin = plugin(pom, at)?;
        // An execution's list would hide the plugin's.
        let executions = child(plugin, "executions").into_iter().flat_map(|executions| executions.children());
        match executions.chain([plugin]).find_map(|owner| child(child(owner, "configuration")?, list)) {
            Some(existing) => pom.add(existing, &[], item, &[]),
            None => {
                // Without this, Maven merges the list with an inherited one item by item.
                let list = Tag::WithAttribute(list, ("combine.children", "append"), vec![item]);
                pom.add(plugin, &["configuration"], list, &[])
            }
        }
    })
}

/// For a transformer that is not the plugin's own.
fn add_dependency(at: Declaration, library: &str, version: Name, texts: &mut BuildTexts) -> Option<()> {
    edit(Path::new(at.path.as_str()), texts, |pom| {
        let dependency = Tag::Parent("dependency", coordinates(Name::new(library), Some(version))?);
        pom.add(plugin(pom, at)?, &["dependencies"], dependency, &[])
    })
}

fn plugin<'a>(pom: &XmlText<'a>, at: Declaration) -> Option<Node<'a, 'a>> {
    let mut plugins = pom.on_line(at.line, "plugin").into_iter();
    plugins.find(|&plugin| child_text(plugin, "artifactId") == Some("maven-shade-plugin"))
}
