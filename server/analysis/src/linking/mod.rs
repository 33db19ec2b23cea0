//! Linking: the errors that wait in the code which the workspace can reach.
//!
//! `graph` walks from the `roots` by rapid type analysis. It resolves each reference through `resolution`, and keeps
//! out of the code that `guards` and `passage` show to be optional. `verification` and `copies` then look at the
//! classes that it came to, `evidence` and `trial` decide which faults are sure enough, and `report` makes the findings.

mod copies;
mod evidence;
mod graph;
mod guards;
mod modules;
mod passage;
mod reach;
mod read_ahead;
mod report;
mod resolution;
mod roots;
mod scan;
mod services;
mod trial;
mod verification;

use model::loader::{Dependency, LoaderIndex, Root};
use model::{Class, Module, Name};

pub(crate) use self::copies::Shadowing;
pub(crate) use self::resolution::VERSION_OFFSET;
pub use self::verification::{Cause, Rejection, Verdicts};
use crate::{Finding, World};

/// What linking needs to know beyond the classes: their bytes, and how the class path came about.
pub trait Deployment: World {
    fn is_own_root(&self, root: Root) -> bool;

    fn jdk_module_named(&self, name: Name) -> Option<&Module>;

    /// The roots that `--module-path` names.
    fn module_path(&self) -> &[Root];

    fn dependency(&self, root: Root) -> Option<&Dependency>;

    /// The roots on a loader's own path that have this class.
    fn roots_with(&self, loader: LoaderIndex, class: Name) -> Vec<Root>;

    /// Whether an archive has classes in a package.
    fn has_package(&self, root: Root, package: &str) -> bool;

    /// The names of the files in one folder of a root.
    fn files_in(&self, root: Root, folder: &str) -> Vec<String>;

    /// Makes the format checks on a class file and verifies it. `load` gives the root that a class comes from.
    fn verify(&self, root: Root, class: Name, load: &mut dyn FnMut(Name) -> Option<Root>) -> Result<(), Rejection>;
}

/// A class of the workspace, with the loader that it runs under.
pub struct OwnClass<'w> {
    pub class: &'w Class,
    pub loader: LoaderIndex,
}

pub struct Request<'w> {
    pub classes: Vec<OwnClass<'w>>,
    /// The roots whose service files are the workspace's own.
    pub own_roots: Vec<Root>,
    /// How many methods are followed beyond the roots. The most surely reached come first.
    pub budget: usize,
    pub verdicts: &'w Verdicts,
    pub is_cancelled: &'w (dyn Fn() -> bool + Sync),
}

pub struct Outcome {
    pub findings: Vec<Finding>,
    /// The budget ended the walk.
    pub gave_up: bool,
}

/// Sources that meet no class file but the JDK's link if they compile.
pub fn is_needed(world: &dyn World) -> bool {
    let mut roots = world.loaders().iter().flat_map(|loader| &loader.path);
    roots.any(|&root| match root {
        Root::Archive(_) => true,
        Root::Folder(_) => world.entries(root).iter().any(|entry| entry.ends_with(".class")),
        Root::Sources(_) | Root::Jdk(_) => false,
    })
}

pub fn check<'w>(world: &'w dyn Deployment, request: &Request<'w>) -> Outcome {
    let mut graph = graph::Graph::new(world);
    graph.add_service_files(&request.own_roots);
    graph.add_roots(&request.classes);
    let gave_up = !graph.walk(request.budget, request.is_cancelled);
    graph.verify_linked_classes(request.verdicts, request.is_cancelled);
    Outcome { findings: graph.findings(), gave_up }
}
