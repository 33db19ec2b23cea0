//! Where a declared loader looks for a name, in order.

use model::Name;
use model::loader::{LoaderIndex, Place, Root};

use crate::{Resource, World};

/// One of the files that a resource's name can mean.
pub(crate) struct ResourceCopy {
    /// The loader on whose path it is.
    pub loader: LoaderIndex,
    pub root: Root,
    pub file: Resource,
}

impl dyn World + '_ {
    /// The loaders whose own paths are searched.
    pub(crate) fn searched_loaders(&self, loader: LoaderIndex, name: Name) -> Vec<LoaderIndex> {
        let mut searched = Vec::new();
        follow_steps(self, loader, name, &mut Vec::new(), &mut searched);
        searched
    }

    /// `ClassLoader.getResources`.
    pub(crate) fn resource_copies(&self, loader: LoaderIndex, entry: &str) -> Vec<ResourceCopy> {
        let mut copies = Vec::<ResourceCopy>::new();
        for loader in self.searched_loaders(loader, Name::new(entry)) {
            for &root in &self.loaders()[loader].path {
                if let Some(file) = self.resource(root, entry)
                    && copies.iter().all(|copy| copy.file.path != file.path)
                {
                    copies.push(ResourceCopy { loader, root, file });
                }
            }
        }
        copies
    }
}

fn follow_steps(
    world: &dyn World,
    loader: LoaderIndex,
    name: Name,
    asked: &mut Vec<LoaderIndex>,
    searched: &mut Vec<LoaderIndex>,
) {
    if asked.contains(&loader) {
        return;
    }
    asked.push(loader);
    for step in world.loaders()[loader].steps.iter().filter(|step| step.filter.accepts(name)) {
        match step.place {
            Place::Own => searched.push(loader),
            Place::PathOf(other) => searched.push(other),
            Place::Ask(other) => follow_steps(world, other, name, asked, searched),
        }
        if step.miss_is_final {
            break;
        }
    }
}
