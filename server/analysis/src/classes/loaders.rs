//! The loaders, and the classes that each has defined or initiated.

use std::ops::{Index, IndexMut};

use model::Name;
use model::loader::{self, APP, BOOTSTRAP, LoaderIndex, Place, Root};
use rustc_hash::FxHashMap;

use super::ClassId;
use crate::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LoaderId(u32);

impl LoaderId {
    pub const BOOTSTRAP: LoaderId = LoaderId::declared(BOOTSTRAP);
    pub const APP: LoaderId = LoaderId::declared(APP);

    pub const fn declared(index: LoaderIndex) -> LoaderId {
        LoaderId(index as u32)
    }

    /// The place of a declared loader among the world's.
    pub fn index(self) -> LoaderIndex {
        self.0 as LoaderIndex
    }

    pub fn is(self, index: LoaderIndex) -> bool {
        self == LoaderId::declared(index)
    }
}

pub(crate) struct LoaderState<'w> {
    pub name: String,
    /// `None` for the bootstrap loader, and where the parent is unknown.
    pub parent: Option<LoaderId>,
    /// The description of a loader that no code in the workspace makes.
    pub declared: Option<&'w loader::Loader>,
    /// The URLs of a `URLClassLoader` made in code, up to the first that is unknown. For a declared loader, the jars
    /// that an agent has appended to its path.
    pub path: Vec<Root>,
    pub path_is_open: bool,
}

/// A name has come to mean a class to a loader.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub loader: LoaderId,
    pub name: Name,
    pub class: ClassId,
}

pub(crate) struct Loaders<'w> {
    all: Vec<LoaderState<'w>>,
    loaded: FxHashMap<(LoaderId, Name), ClassId>,
    /// Every binding in the order that it was made, those that were forgotten again included.
    pub bindings: Vec<Binding>,
    /// The classes whose supertypes are being loaded.
    pub(super) deriving: Vec<(LoaderId, Name)>,
    /// The look-ups under way in declared loaders, which may name each other in a circle.
    pub(super) searching: Vec<(LoaderId, Name)>,
}

impl<'w> Loaders<'w> {
    pub(super) fn declared_in(world: &'w dyn World) -> Loaders<'w> {
        let state = |declared: &'w loader::Loader| LoaderState {
            name: declared.name.clone(),
            parent: declared.parent.map(LoaderId::declared),
            declared: Some(declared),
            path: Vec::new(),
            path_is_open: false,
        };
        Loaders {
            all: world.loaders().iter().map(state).collect(),
            loaded: FxHashMap::default(),
            bindings: Vec::new(),
            deriving: Vec::new(),
            searching: Vec::new(),
        }
    }

    /// Adds a loader that code makes. It gets a number after its name if that is taken.
    pub fn add(&mut self, name: String, parent: Option<LoaderId>) -> LoaderId {
        let namesakes = self.all.iter().filter(|other| other.name.split(" #").next() == Some(&name)).count();
        let name = if namesakes == 0 { name } else { format!("{name} #{}", namesakes + 1) };
        self.all.push(LoaderState { name, parent, declared: None, path: Vec::new(), path_is_open: false });
        LoaderId(self.all.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (LoaderId, &LoaderState<'w>)> {
        self.all.iter().enumerate().map(|(index, loader)| (LoaderId(index as u32), loader))
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Whether a loader was there when there were `count` of them.
    pub fn is_among_first(&self, loader: LoaderId, count: usize) -> bool {
        loader.index() < count
    }

    pub fn is_made_in_code(&self, loader: LoaderId) -> bool {
        self[loader].declared.is_none()
    }

    /// A loader, then its parents.
    pub fn ancestry(&self, loader: LoaderId) -> impl Iterator<Item = LoaderId> {
        std::iter::successors(Some(loader), |&each| self[each].parent)
    }

    /// A declared loader and all that it delegates to.
    pub fn visible_from(&self, loader: LoaderId) -> Vec<LoaderId> {
        let mut loaders = vec![loader];
        let mut next = 0;
        while let Some(&loader) = loaders.get(next) {
            next += 1;
            for step in self[loader].declared.iter().flat_map(|declared| &declared.steps) {
                if let Place::Ask(other) | Place::PathOf(other) = step.place
                    && !loaders.contains(&LoaderId::declared(other))
                {
                    loaders.push(LoaderId::declared(other));
                }
            }
        }
        loaders
    }

    /// The entries of a loader's own path.
    pub fn path_of(&self, loader: LoaderId) -> &[Root] {
        let state = &self[loader];
        state.declared.map_or(&state.path, |declared| &declared.path)
    }

    /// The paths of a declared loader and of all that it delegates to.
    pub fn visible_roots(&self, loader: LoaderId) -> Vec<Root> {
        self.visible_from(loader).into_iter().flat_map(|loader| self.path_of(loader)).copied().collect()
    }

    #[inline]
    pub fn already_loaded(&self, loader: LoaderId, name: Name) -> Option<ClassId> {
        self.loaded.get(&(loader, name)).copied()
    }

    pub fn remember(&mut self, loader: LoaderId, name: Name, class: ClassId) {
        self.loaded.entry((loader, name)).or_insert_with(|| {
            self.bindings.push(Binding { loader, name, class });
            class
        });
    }

    pub fn forget(&mut self, loader: LoaderId, name: Name) -> Option<ClassId> {
        self.loaded.remove(&(loader, name))
    }
}

impl<'w> Index<LoaderId> for Loaders<'w> {
    type Output = LoaderState<'w>;

    fn index(&self, id: LoaderId) -> &LoaderState<'w> {
        &self.all[id.index()]
    }
}

impl IndexMut<LoaderId> for Loaders<'_> {
    fn index_mut(&mut self, id: LoaderId) -> &mut Self::Output {
        &mut self.all[id.index()]
    }
}
