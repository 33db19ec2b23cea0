//! Checks how one class path links.

use model::loader::Root;

use crate::reach::{self, Request};
use crate::{Finding, World, rules};

#[derive(Default)]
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

pub fn check<'w>(world: &'w dyn World, request: &Request<'w>) -> Outcome {
    let _span = tracing::debug_span!("link", module = world.module().0).entered();
    let graph = reach::walk(world, request);
    Outcome { findings: rules::linking::findings(&graph), gave_up: graph.gave_up }
}
