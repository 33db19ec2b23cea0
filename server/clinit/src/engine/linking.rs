//! Gives the analysis of linking its class files, its verifier and the build's dependencies.

use std::sync::{Arc, OnceLock};

use analysis::linking::{self, Cause, Deployment, Outcome, OwnClass, Rejection, Request};
use analysis::{Finding, World};
use classfile::VerifyError;
use model::loader::{Dependency, LoaderIndex, Root};
use model::{Class, Module, Name};
use rayon::prelude::*;

use super::program::Program;
use super::sources::Slot;
use super::world::UnitWorld;

/// How many methods are followed beyond the roots, for one class path.
const BUDGET: usize = 100_000;
/// The same for the first answer on open files.
const QUICK_BUDGET: usize = 500;

/// What passes from one snapshot to the next.
#[derive(Default)]
pub(super) struct Memo {
    /// The findings of this snapshot's whole check.
    current: OnceLock<Arc<[Finding]>>,
    /// An earlier snapshot has had one.
    was_checked: bool,
}

impl Memo {
    pub fn after(&self) -> Memo {
        Memo { current: OnceLock::new(), was_checked: self.was_checked || self.current.get().is_some() }
    }
}

pub(super) struct Linker<'s> {
    pub program: &'s Program,
    pub memo: &'s Memo,
    pub is_cancelled: &'s (dyn Fn() -> bool + Sync),
}

impl<'s> Linker<'s> {
    /// Links from these source files and roots of class files. It also gives how many walks spent their budget.
    pub fn everything(&self, files: &[(Root, &Arc<Slot>)], roots: &[Root]) -> (Vec<Finding>, usize) {
        let outcomes = self.link(files, roots, BUDGET);
        let gave_up = outcomes.iter().filter(|outcome| outcome.gave_up).count();
        let findings: Vec<_> = outcomes.into_iter().flat_map(|outcome| outcome.findings).collect();
        if !(self.is_cancelled)() {
            self.memo.current.get_or_init(|| findings.clone().into());
        }
        (findings, gave_up)
    }

    /// Only the whole check knows which of a cause's lines gets the finding. Once there has been one, an edit leaves
    /// linking to the next.
    pub fn files(&self, files: &[(Root, &Arc<Slot>)]) -> Vec<Finding> {
        match self.memo.current.get() {
            Some(current) => current.to_vec(),
            None if self.memo.was_checked => Vec::new(),
            None => self.link(files, &[], QUICK_BUDGET).into_iter().flat_map(|outcome| outcome.findings).collect(),
        }
    }

    fn link(&self, files: &[(Root, &Arc<Slot>)], roots: &[Root], budget: usize) -> Vec<Outcome> {
        let link_unit = |unit: usize| {
            let world = self.program.world(unit);
            let is_here = |root: Root| self.program.inputs.unit_of(root) == unit;
            let files: Vec<_> = files.iter().copied().filter(|&(root, _)| is_here(root)).collect();
            let mut own_roots: Vec<_> = roots.iter().copied().filter(|&root| is_here(root)).collect();
            if files.is_empty() && own_roots.is_empty() || !self.is_needed(world) {
                return None;
            }
            let classes = self.own_classes(world, &files, &own_roots);
            own_roots.extend(&world.unit.resources);
            let verdicts = self.program.verdicts(unit);
            let request = Request { classes, own_roots, budget, verdicts, is_cancelled: self.is_cancelled };
            Some(linking::check(&world, &request))
        };
        (0..self.program.inputs.project.units.len()).into_par_iter().filter_map(link_unit).collect()
    }

    /// Another module on the path may have been compiled against jars that this path lacks.
    fn is_needed(&self, world: UnitWorld<'s>) -> bool {
        let sources = world.unit.compile_path.iter().filter(|root| matches!(root, Root::Sources(_)));
        let mut units = sources.map(|&root| self.program.inputs.unit_of(root)).filter(|&unit| unit != world.index);
        linking::is_needed(&world) || units.any(|unit| linking::is_needed(&self.program.world(unit)))
    }

    /// The walk has one thread, so the bodies that it starts from are lowered here, on all.
    fn own_classes(&self, world: UnitWorld<'s>, files: &[(Root, &Arc<Slot>)], roots: &[Root]) -> Vec<OwnClass<'s>> {
        let program = self.program;
        let sources = files.par_iter().filter(|_| !(self.is_cancelled)()).flat_map_iter(|&(root, slot)| {
            let classes = slot.parse().map(|file| program.all_classes_of(root, file)).unwrap_or_default();
            classes.into_iter().map(move |class| (root, class))
        });
        let binaries = roots.par_iter().filter(|root| !matches!(root, Root::Sources(_))).flat_map(|&root| {
            let names = program.binary_classes(root).par_iter().copied();
            names.filter_map(move |name| Some((root, program.class(root, name)?.ok()?)))
        });
        let prepare = |(root, class): (Root, &'s Class)| {
            (0..class.methods.len()).for_each(|method| _ = class.body(method));
            OwnClass { class, loader: world.unit.loader_of(root) }
        };
        sources.chain(binaries).map(prepare).collect()
    }
}

impl Deployment for UnitWorld<'_> {
    fn is_own_root(&self, root: Root) -> bool {
        self.unit.own.contains(&root)
    }

    fn jdk_module_named(&self, name: Name) -> Option<&Module> {
        self.program.inputs.binaries.jdk_module(self.project(), name)
    }

    fn module_path(&self) -> &[Root] {
        &self.unit.module_path
    }

    fn dependency(&self, root: Root) -> Option<&Dependency> {
        self.unit.dependencies.get(&root)
    }

    fn roots_with(&self, loader: LoaderIndex, class: Name) -> Vec<Root> {
        let roots = self.program.roots_for_package(self.index, loader, class.package()).iter().copied();
        roots.filter(|&root| self.find_class(root, class).is_some()).collect()
    }

    fn has_package(&self, root: Root, package: &str) -> bool {
        matches!(root, Root::Archive(path) if self.program.inputs.binaries.has_package(self.project(), path, package))
    }

    fn files_in(&self, root: Root, folder: &str) -> Vec<String> {
        self.program.inputs.binaries.or_note(self.project().storage.files_in(root, folder))
    }

    fn verify(&self, root: Root, class: Name, load: &mut dyn FnMut(Name) -> Option<Root>) -> Result<(), Rejection> {
        let Some(bytes) = self.program.inputs.binaries.bytes(self.project(), root, class) else { return Ok(()) };
        classfile::check_format(bytes).map_err(|error| Rejection::Format(error.to_string()))?;
        classfile::verify(bytes, &mut Loaded { program: self.program, load }).map_err(|error| match error {
            VerifyError::Rejected { method, descriptor, line, message } => {
                Rejection::Code { method, descriptor, line, cause: Cause::Invalid(message) }
            }
            VerifyError::MissingClass { class, method, descriptor, line } => {
                Rejection::Code { method, descriptor, line, cause: Cause::Needs(class) }
            }
        })
    }
}

/// The classes that a loader finds, as the verifier wants them.
struct Loaded<'a> {
    program: &'a Program,
    load: &'a mut dyn FnMut(Name) -> Option<Root>,
}

impl classfile::Hierarchy for Loaded<'_> {
    fn load(&mut self, name: Name) -> Option<Arc<Class>> {
        self.program.shared_class((self.load)(name)?, name)?.ok().cloned()
    }
}
