//! Everything that a snapshot reads: settings, source files and class files.

use std::sync::Arc;

use model::Name;
use model::loader::{APP, Root};
use project::Project;
use rustc_hash::FxHashMap;
use source::{Found, SourceFile};

use super::binaries::Binaries;
use super::sources::{Slot, Tree};

#[derive(Clone)]
pub(super) struct Inputs {
    pub project: Arc<Project>,
    /// By the path of each source root.
    pub trees: FxHashMap<Name, Arc<Tree>>,
    pub binaries: Arc<Binaries>,
}

/// How source classes are found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// By what the files declare. It takes a parse of every file.
    Exact,
    /// By file name, for the first answers in a large workspace. A class in a file of another name is unknown.
    Quick,
}

impl Inputs {
    /// The source root that holds a file: the innermost, if several do.
    pub fn slot(&self, path: Name) -> Option<(Root, &Arc<Slot>)> {
        let holders = self.trees.iter().filter_map(|(&root, tree)| Some((root, tree.files.get(&path)?)));
        holders.max_by_key(|(root, _)| root.len()).map(|(root, slot)| (Root::Sources(root), slot))
    }

    /// The unit that compiles a root.
    pub fn unit_of(&self, root: Root) -> usize {
        let units = &self.project.units;
        let mut candidates = std::iter::once(self.project.selected).chain(0..units.len());
        candidates.find(|&index| units[index].own.contains(&root)).unwrap_or(self.project.selected)
    }

    pub fn declaring(&self, root: Name, class: Name, search: Search) -> Option<&Arc<SourceFile>> {
        let tree = self.trees.get(&root)?;
        if search == Search::Exact { tree.declaring(class) } else { tree.named_after(class) }
    }
}

/// What the sources of one unit bind against.
pub(super) struct CompilePath {
    pub inputs: Arc<Inputs>,
    pub unit: usize,
    pub search: Search,
}

impl source::Environment for CompilePath {
    fn find(&self, class: Name) -> Option<Found> {
        let Inputs { project, binaries, .. } = &*self.inputs;
        let unit = &project.units[self.unit];
        let jdk =
            unit.loaders[..=APP].iter().flat_map(|loader| &loader.path).filter(|root| matches!(root, Root::Jdk(_)));
        // No jar can add to a package of the JDK.
        let in_jdk = project.jdk.as_ref().is_some_and(|jdk| jdk.module_of(class.package()).is_some());
        let own = unit.compile_path.iter().filter(|root| !in_jdk || matches!(root, Root::Sources(_)));
        own.chain(jdk).chain(unit.loaders[..APP].iter().flat_map(|loader| &loader.path)).find_map(|&root| match root {
            Root::Sources(root) => self.inputs.declaring(root, class, self.search).cloned().map(Found::Source),
            _ => binaries.class(project, root, class)?.clone().ok().map(Found::Binary),
        })
    }

    fn exported_packages(&self, module: Name) -> Vec<Name> {
        let (mut packages, mut modules, mut next) = (Vec::new(), vec![module], 0);
        while let Some(&name) = modules.get(next) {
            next += 1;
            let Some(module) = self.inputs.binaries.jdk_module(&self.inputs.project, name) else { continue };
            packages.extend(module.exports.iter().filter(|export| export.to.is_empty()).map(|export| export.package));
            let new: Vec<_> = module.requires_transitive.iter().filter(|each| !modules.contains(each)).collect();
            modules.extend(new);
        }
        packages
    }
}
