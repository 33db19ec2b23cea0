//! Links each class path, from the code that it is responsible for.
//!
//! A library module's own runtime path is not a program: it lacks what the module leaves to its users. Its code is
//! judged on the path of its tests, and on those of the modules that use it. Only its `main` methods run on its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use analysis::check::linking::{self, Outcome};
use analysis::check::packaging;
use analysis::{Finding, OwnClass, Request, World};
use dashmap::DashMap;
use model::Class;
use model::loader::Root;
use project::Scope;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::program::Program;
use super::sources::Slot;
use super::stale::Stale;
use super::world::UnitWorld;

/// How many methods are followed beyond the roots, for one class path.
const BUDGET: usize = 200_000;
/// The same for the first answer on open files.
const QUICK_BUDGET: usize = 500;
/// A workspace with no more class paths than this gets thorough walks.
const FEW_PATHS: usize = 24;

/// What passes from one snapshot to the next.
#[derive(Default)]
pub(super) struct Memo {
    /// The whole check's outcome on each unit's path.
    outcomes: DashMap<usize, Arc<Outcome>>,
    /// What it found in the packaging of each unit.
    packaging: DashMap<usize, Vec<Finding>>,
    /// This snapshot or an earlier one has had a whole check.
    was_checked: std::sync::atomic::AtomicBool,
}

impl Memo {
    /// Without a change, everything is stale.
    pub fn after(&self, stale: Option<&Stale>) -> Memo {
        let outcomes = self.outcomes.clone();
        outcomes.retain(|unit, _| stale.is_some_and(|stale| !stale.touched.contains(unit)));
        let packaging = self.packaging.clone();
        packaging.retain(|unit, _| stale.is_some_and(|stale| !stale.touched.contains(unit)));
        Memo { outcomes, packaging, was_checked: self.was_checked().into() }
    }

    fn was_checked(&self) -> bool {
        self.was_checked.load(std::sync::atomic::Ordering::Relaxed)
    }
}

type File<'f> = (Root, &'f Arc<Slot>);

/// The code that the walk on one class path starts from.
#[derive(Default)]
struct Roots<'f> {
    files: Vec<File<'f>>,
    /// The files of which only a `main` counts.
    launchers: Vec<File<'f>>,
    roots: Vec<Root>,
}

pub(super) struct Linker<'s> {
    pub program: &'s Program,
    pub memo: &'s Memo,
    pub is_cancelled: &'s (dyn Fn() -> bool + Sync),
}

impl<'s> Linker<'s> {
    /// Links from these source files and roots of class files. It also gives how many walks spent their budget.
    pub fn everything(&self, files: &[File<'_>], roots: &[Root]) -> (Vec<Finding>, usize) {
        let link = |unit: usize, roots: Roots<'_>| {
            if let Some(known) = self.memo.outcomes.get(&unit) {
                return known.clone();
            }
            let outcome = Arc::new(self.link(unit, &roots, BUDGET));
            if !(self.is_cancelled)() {
                self.memo.outcomes.insert(unit, outcome.clone());
            }
            outcome
        };
        // A walk waits for other threads now and then. With `par_bridge` its own does not start another walk meanwhile,
        // which would keep both in memory.
        let assigned = self.assign(files, roots).into_iter().par_bridge();
        let outcomes: BTreeMap<_, _> = assigned.map(|(unit, roots)| (unit, link(unit, roots))).collect();
        self.memo.was_checked.fetch_or(!(self.is_cancelled)(), std::sync::atomic::Ordering::Relaxed);
        let gave_up = outcomes.values().filter(|outcome| outcome.gave_up).count();
        (outcomes.values().flat_map(|outcome| outcome.findings.clone()).collect(), gave_up)
    }

    /// Checks how these units are packaged. Tests are not.
    pub fn packaging(&self, units: &[usize]) -> Vec<Finding> {
        let check = |&unit: &usize| {
            let world = self.program.world(unit);
            if world.unit.scope == Scope::Test || (self.is_cancelled)() {
                return Vec::new();
            }
            if let Some(known) = self.memo.packaging.get(&unit) {
                return known.clone();
            }
            let findings = packaging::check(&world, world.unit.home, self.is_cancelled);
            if !(self.is_cancelled)() {
                self.memo.packaging.insert(unit, findings.clone());
            }
            findings
        };
        units.par_iter().flat_map_iter(check).collect()
    }

    /// Only the whole check knows which of a cause's lines gets the finding. Once there has been one, an edit leaves
    /// linking to the next.
    pub fn files(&self, files: &[File<'_>]) -> Vec<Finding> {
        if self.memo.was_checked() {
            let units = 0..self.program.inputs.project.units.len();
            return units.filter_map(|unit| self.memo.outcomes.get(&unit)).flat_map(|it| it.findings.clone()).collect();
        }
        let link = |(unit, roots): (usize, Roots<'_>)| self.link(unit, &roots, QUICK_BUDGET).findings;
        self.assign(files, &[]).into_par_iter().flat_map_iter(link).collect()
    }

    /// Sorts code by the unit on whose path it is linked.
    fn assign<'f>(&self, files: &[File<'f>], roots: &[Root]) -> Vec<(usize, Roots<'f>)> {
        let inputs = &self.program.inputs;
        let mut by_unit: FxHashMap<usize, Roots<'f>> = FxHashMap::default();
        for &(root, slot) in files {
            let unit = inputs.unit_of(root);
            let judge = self.program.world(unit).judge();
            if let Some(judge) = judge {
                by_unit.entry(judge).or_default().files.push((root, slot));
            }
            if judge != Some(unit) && slot.may_declare_main() {
                by_unit.entry(unit).or_default().launchers.push((root, slot));
            }
        }
        for &root in roots {
            let unit = inputs.unit_of(root);
            by_unit.entry(self.program.world(unit).judge().unwrap_or(unit)).or_default().roots.push(root);
        }
        let mut assigned = Vec::from_iter(by_unit);
        assigned.retain(|(_, roots)| !roots.is_empty());
        assigned.sort_by_key(|&(unit, _)| unit);
        assigned
    }

    fn link(&self, unit: usize, roots: &Roots<'_>, budget: usize) -> Outcome {
        let world = self.program.world(unit);
        if (self.is_cancelled)() || !self.is_needed(world) {
            return Outcome::default();
        }
        let inputs = &self.program.inputs;
        let mut own_roots = roots.roots.clone();
        for &root in &roots.roots {
            own_roots.extend(&inputs.project.units[inputs.unit_of(root)].resources);
        }
        let is_thorough = inputs.project.units.len() <= FEW_PATHS;
        let request = Request {
            classes: self.own_classes(world, roots),
            own_roots,
            budget,
            is_thorough,
            is_cancelled: self.is_cancelled,
        };
        linking::check(&world, &request)
    }

    /// Another module on the path may have been compiled against jars that this path lacks.
    fn is_needed(&self, world: UnitWorld<'s>) -> bool {
        let sources = world.unit.compile_path.iter().filter(|root| matches!(root, Root::Sources(_)));
        let mut units = sources.map(|&root| self.program.inputs.unit_of(root)).filter(|&unit| unit != world.index);
        world.has_class_files() || units.any(|unit| self.program.world(unit).has_class_files())
    }

    fn own_classes(&self, world: UnitWorld<'s>, roots: &Roots<'_>) -> Vec<OwnClass<'s>> {
        let program = self.program;
        let own = |root, class: &'s Class, only_main| OwnClass { class, loader: world.unit.loader_of(root), only_main };
        let sources = roots.files.par_iter().filter(|_| !(self.is_cancelled)()).flat_map_iter(|&(root, slot)| {
            let classes = slot.parse().map(|file| program.all_classes_of(root, file)).unwrap_or_default();
            classes.into_iter().map(move |class| own(root, class, false))
        });
        let launchers = roots.launchers.par_iter().flat_map_iter(|&(root, slot)| {
            let classes = slot.parse().map(|file| program.declared_classes_of(root, file)).unwrap_or_default();
            classes.into_iter().map(move |class| own(root, class, true))
        });
        let binaries = roots.roots.par_iter().filter(|root| !matches!(root, Root::Sources(_))).flat_map(|&root| {
            let names = program.binary_classes(root).par_iter().copied();
            names.filter_map(move |name| Some(own(root, program.class(root, name)?.ok()?, false)))
        });
        sources.chain(launchers).chain(binaries).collect()
    }
}

impl Roots<'_> {
    fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.launchers.is_empty()
            && self.roots.iter().all(|root| matches!(root, Root::Sources(_)))
    }
}

impl UnitWorld<'_> {
    /// The unit on whose path all of this one's code is linked. A library without tests has none: only what its users
    /// reach is.
    fn judge(&self) -> Option<usize> {
        let users = self.users();
        match users.tests {
            _ if self.is_application() => Some(self.index),
            Some(tests) if self.program.inputs.project.units[tests].complete || !self.unit.complete => Some(tests),
            _ if users.has_dependents && users.tests.is_none() => None,
            _ => Some(self.index),
        }
    }

    fn has_class_files(&self) -> bool {
        struct HasClassFiles(bool);
        self.program.memo(self.index).get_or_make(|| HasClassFiles(linking::is_needed(self))).0
    }
}
