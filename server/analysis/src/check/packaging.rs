//! Checks how one module is packaged and launched: its resources, signatures and module path. Nothing is run.

use std::cell::OnceCell;

use model::loader::{LoaderIndex, Root};
use model::packaging::Merger;

use crate::reach::{self, CallGraph, OwnClass, Request};
use crate::rules::{invalid_signature, module_conflict, shadowed_resource};
use crate::{Change, Finding, Fix, PackagingFault, World};

/// How many methods the walk for [`Packaged::graph`] follows.
const BUDGET: usize = 100_000;

/// A module, as the rules about packaging see it.
pub(crate) struct Packaged<'w> {
    pub world: &'w dyn World,
    /// The loader that the application starts in.
    pub home: LoaderIndex,
    is_cancelled: &'w (dyn Fn() -> bool + Sync),
    graph: OnceCell<CallGraph<'w>>,
}

impl<'w> Packaged<'w> {
    /// The workspace's code on the path of the home loader, other modules' included.
    pub fn workspace_roots(&self) -> Vec<Root> {
        let mut roots = self.world.loaders()[self.home].path.clone();
        roots.retain(|&root| self.is_of_workspace(root));
        roots
    }

    pub fn is_of_workspace(&self, root: Root) -> bool {
        matches!(root, Root::Sources(_) | Root::Folder(_)) || self.world.is_own_root(root)
    }

    /// What that code reaches. It is costly, so a rule asks only once it has found something suspect.
    pub fn graph(&self) -> &CallGraph<'w> {
        self.graph.get_or_init(|| {
            let (world, own_roots) = (self.world, self.workspace_roots());
            let classes = own_roots.iter().flat_map(|&root| world.classes_in(root));
            // In a plain folder, a file's path need not spell its class's name.
            let classes = classes.chain(world.own_classes_mentioning(model::name!("main"), None));
            let classes = classes.map(|class| OwnClass { class, loader: self.home, only_main: false }).collect();
            reach::walk(world, &Request { classes, own_roots, budget: BUDGET, is_cancelled: self.is_cancelled })
        })
    }
}

pub fn check<'w>(world: &'w dyn World, home: LoaderIndex, is_cancelled: &'w (dyn Fn() -> bool + Sync)) -> Vec<Finding> {
    let module = Packaged { world, home, is_cancelled, graph: OnceCell::new() };
    let mut findings = Vec::new();
    shadowed_resource::check(&module, &mut findings);
    invalid_signature::check(&module, &mut findings);
    module_conflict::check(&module, &mut findings);
    for finding in &mut findings {
        let title = finding.packaging.as_ref().and_then(|fault| fix_title(world, fault));
        finding.fixes.extend(title.map(|title| Fix { title, change: Change::EditPackaging(world.module()) }));
    }
    findings
}

fn fix_title(world: &dyn World, fault: &PackagingFault) -> Option<String> {
    match fault {
        PackagingFault::NotMerged { merger: Merger::MavenShade | Merger::GradleShadow, entries, .. } => {
            let others = if entries.len() > 1 { " and the other files" } else { "" };
            Some(format!("Add a transformer that merges `{}`{others}", entries.first()?))
        }
        PackagingFault::KeptSignatures { merger: Merger::MavenShade | Merger::GradleShadow, .. } => {
            Some("Filter the signature files out of the merged jar".to_owned())
        }
        PackagingFault::Modules { at_fault, .. } => {
            let root = at_fault.first().filter(|root| matches!(root, Root::Archive(_)))?;
            Some(format!("Take {} off the path", world.dependency(*root)?.artifact()?))
        }
        _ => None,
    }
}
