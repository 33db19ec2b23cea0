//! Finds the line of the workspace that decides a dependency's version.

use model::Name;
use model::loader::{Declaration, Pin, PinKind};
use rustc_hash::FxHashMap;

use super::pom::{Pom, Requirement};
use super::resolve::Node;
use crate::files;

/// How many properties in a row may each stand for the next.
const MAX_ALIASES: usize = 8;

/// The pins of one module.
pub(super) struct Pins<'p> {
    pom: &'p Pom,
    /// The module's POM, and those of its ancestors that are in the workspace.
    own_files: Vec<Name>,
    /// Where those files set each property.
    properties: FxHashMap<&'p str, Declaration>,
}

impl<'p> Pins<'p> {
    pub(super) fn of(pom: &'p Pom) -> Pins<'p> {
        let mut pins = Pins { pom, own_files: Vec::new(), properties: FxHashMap::default() };
        for (index, file) in pom.lineage.files[..pom.lineage.files_in_workspace()].iter().enumerate() {
            let path = files::path_name(&file.path);
            pins.own_files.push(path);
            for section in pom.lineage.sections_of(index).into_iter().rev() {
                for property in section.list("properties").iter().rev() {
                    pins.properties.entry(&property.name).or_insert(Declaration { path, line: property.line });
                }
            }
        }
        pins
    }

    /// `None` where the version is the one that another library's POM asks for.
    pub(super) fn of_node(&self, node: &Node) -> Option<Pin> {
        let requirement = &node.requirement;
        let has_own_version = node.parent.is_none() && !requirement.version_source.is_managed;
        let pin = if has_own_version {
            self.of_entry(requirement, PinKind::Dependency)
        } else {
            self.of_managed(requirement)
        }?;
        let managed = self.pom.management.iter().filter_map(|management| management.get(&requirement.artifact));
        let inherited = pin.property.filter(|_| pin.version == requirement.version).and_then(|it| self.inherited(it));
        let mut others = inherited.into_iter().chain(managed.map(|entry| entry.version));
        Some(Pin { overrides: others.find(|&other| other != requirement.version && !other.is_empty()), ..pin })
    }

    /// What the ancestors outside the workspace say for a property that the workspace sets.
    fn inherited(&self, property: Name) -> Option<Name> {
        self.properties.get(property.as_str())?;
        let lineage = &self.pom.lineage;
        let mut outer = lineage.files[self.own_files.len()..].iter();
        outer.find_map(|file| lineage.value(file.project.at("properties")?, &property)).map(|value| Name::new(&value))
    }

    fn of_managed(&self, requirement: &Requirement) -> Option<Pin> {
        let artifact = &requirement.artifact;
        if let Some(entry) = self.pom.management.first()?.get(artifact) {
            return self.of_entry(entry, PinKind::Management);
        }
        let (import, bom) = self.pom.imports.iter().find(|(_, bom)| bom.managed(artifact).is_some())?;
        if bom.lineage.files_in_workspace() > 0 {
            return Pins::of(bom).of_managed(requirement);
        }
        self.of_entry(import, PinKind::Bom(Name::new(&import.to_string())))
    }

    /// The pin of an entry in the module's POM or an ancestor's.
    fn of_entry(&self, entry: &Requirement, kind: PinKind) -> Option<Pin> {
        if entry.version.is_empty() {
            return None;
        }
        let source = entry.version_source;
        let property = source.property.and_then(|name| self.deciding_property(name));
        let pin = Pin { kind, property, version: entry.version, at: source.at, overrides: None };
        if let Some(&at) = property.and_then(|name| self.properties.get(name.as_str())) {
            return Some(Pin { at, ..pin });
        }
        if property.is_none() && self.own_files.contains(&source.at.path) {
            return Some(pin);
        }
        let child = &self.pom.lineage.files[self.own_files.len().checked_sub(1)?];
        let parent = child.project.at("parent")?;
        let parts = ["groupId", "artifactId", "version"].map(|part| parent.text_at(part).unwrap_or_default());
        let at = child.declaration(parent.at("version").unwrap_or(parent));
        Some(Pin { kind: PinKind::Parent(Name::new(&parts.join(":"))), at, ..pin })
    }

    /// The last of a row of properties that each stand for the next. `None` for what no POM defines.
    fn deciding_property(&self, mut name: Name) -> Option<Name> {
        let properties = &self.pom.lineage.properties;
        for _ in 0..MAX_ALIASES {
            match sole_property(properties.get(name.as_str())?) {
                Some(next) if properties.contains_key(next) => name = Name::new(next),
                _ => break,
            }
        }
        Some(name)
    }
}

/// The name in a text that is nothing but `${name}`.
pub(super) fn sole_property(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.strip_suffix('}').filter(|name| !name.contains('}'))
}
