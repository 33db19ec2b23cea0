//! What a build makes of a module's code: the class files' version, and jars that merge it with its dependencies.

use crate::Name;
use crate::loader::{Declaration, Root};

#[derive(Clone, Debug, Default)]
pub struct Packaging {
    /// The Java release that the sources are compiled for, where that is known.
    pub release: Option<u16>,
    /// The jars that this module's build merges.
    pub merged_jars: Vec<MergedJar>,
    /// The merged jars of other modules, which their sources stand for on this class path.
    pub shaded_modules: Vec<ShadedModule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merger {
    MavenShade,
    MavenAssembly,
    GradleShadow,
    /// A `Jar` task that unpacks the class path with `zipTree`.
    GradleJar,
}

#[derive(Clone, Debug)]
pub struct MergedJar {
    pub merger: Merger,
    /// The line of the plugin or task.
    pub declared_at: Declaration,
    /// In the order of the class path.
    pub parts: Vec<Part>,
    /// Of several files with one name, the first part's is kept. Otherwise it is not known which.
    pub keeps_first: bool,
}

/// A root that goes into a merged jar.
#[derive(Clone, Debug)]
pub struct Part {
    pub root: Root,
    /// The resources at the top and under `META-INF` that are copied as they are: neither dropped nor merged.
    pub copied: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ShadedModule {
    /// Its own roots, and those of the dependencies that it bundles.
    pub parts: Vec<Root>,
    pub relocations: Vec<Relocation>,
}

/// Renames the classes whose internal names start with `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub from: Name,
    pub to: Name,
}

impl ShadedModule {
    pub fn relocates(&self, class: Name) -> bool {
        self.relocations.iter().any(|relocation| class.starts_with(relocation.from.as_str()))
    }

    /// The names that a class of the merged jar may have had before it was relocated.
    pub fn original_names(&self, class: Name) -> impl Iterator<Item = Name> {
        self.relocations.iter().filter_map(move |Relocation { from, to }| {
            Some(Name::new(&format!("{from}{}", class.strip_prefix(to.as_str())?)))
        })
    }
}
