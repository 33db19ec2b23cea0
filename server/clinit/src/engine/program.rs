//! The classes of one snapshot: sources bound on demand, and class files.

use std::sync::{Arc, OnceLock};

use analysis::check::schedule::Job;
use analysis::linking::Verdicts;
use analysis::{Malformed, World};
use dashmap::DashMap;
use model::loader::{LoaderIndex, Root};
use model::{Class, Name};
use rustc_hash::FxBuildHasher;
use source::{Binder, SourceFile};

use super::binaries::Arena;
use super::inputs::{CompilePath, Inputs, Search};
use super::world::UnitWorld;

pub(super) struct Program {
    pub inputs: Arc<Inputs>,
    search: Search,
    /// An earlier program with the same declarations. It serves the files that have not changed since.
    settled: Option<Arc<Program>>,
    /// These two have one for each unit.
    binders: Vec<OnceLock<Arc<Binder>>>,
    verdicts: Vec<OnceLock<Verdicts>>,
    classes: Arena<(Name, Name), Arc<Class>>,
    /// Where each loader of each unit finds a class on its own path.
    pub first_roots: DashMap<(usize, LoaderIndex, Name), Option<Root>, FxBuildHasher>,
    package_roots: Arena<(usize, LoaderIndex, &'static str), Vec<Root>>,
}

impl Program {
    pub fn new(inputs: Arc<Inputs>, search: Search) -> Program {
        let binders = inputs.project.units.iter().map(|_| OnceLock::new()).collect();
        Program {
            verdicts: inputs.project.units.iter().map(|_| OnceLock::new()).collect(),
            inputs,
            search,
            settled: None,
            binders,
            classes: Arena::default(),
            first_roots: DashMap::default(),
            package_roots: Arena::default(),
        }
    }

    /// The program of inputs that differ from this one's only in bodies.
    pub fn with_other_bodies(self: &Arc<Program>, inputs: Arc<Inputs>) -> Program {
        Program { settled: Some(self.settled.as_ref().unwrap_or(self).clone()), ..Program::new(inputs, self.search) }
    }

    pub fn world(&self, unit: usize) -> UnitWorld<'_> {
        UnitWorld { program: self, index: unit, unit: &self.inputs.project.units[unit], cancel: None }
    }

    pub fn binder(&self, root: Root, file: &Arc<SourceFile>) -> &Arc<Binder> {
        let has_file = |settled: &&Program| {
            let slot = root.path().and_then(|root| settled.inputs.trees.get(&root)?.files.get(&file.path()));
            slot.and_then(|slot| slot.if_parsed()).is_some_and(|same| Arc::ptr_eq(same, file))
        };
        let Program { inputs, search, binders, .. } = self.settled.as_deref().filter(has_file).unwrap_or(self);
        let unit = inputs.unit_of(root);
        binders[unit].get_or_init(|| {
            let path = CompilePath { inputs: inputs.clone(), unit, search: *search };
            Binder::new(Arc::new(path), source::Options { java: inputs.project.units[unit].javac })
        })
    }

    pub fn verdicts(&self, unit: usize) -> &Verdicts {
        self.settled.as_deref().unwrap_or(self).verdicts[unit].get_or_init(Verdicts::default)
    }

    /// A loader's own path, without the archives that lack a package.
    pub fn roots_for_package(&self, unit: usize, loader: LoaderIndex, package: &'static str) -> &[Root] {
        let Program { inputs, package_roots, .. } = self.settled.as_deref().unwrap_or(self);
        let may_have_it = |root: &Root| match *root {
            Root::Archive(path) => inputs.binaries.has_package(&inputs.project, path, package),
            _ => true,
        };
        let path = &inputs.project.units[unit].loaders[loader].path;
        let make = || Some(path.iter().copied().filter(may_have_it).collect());
        package_roots.get((unit, loader, package), make).map_or(&[], Vec::as_slice)
    }

    pub fn class(&self, root: Root, name: Name) -> Option<Result<&Class, &Malformed>> {
        Some(self.shared_class(root, name)?.map(|class| &**class))
    }

    pub fn shared_class(&self, root: Root, name: Name) -> Option<Result<&Arc<Class>, &Malformed>> {
        let Root::Sources(path) = root else {
            return Some(self.inputs.binaries.class(&self.inputs.project, root, name)?.as_ref());
        };
        let class = self.classes.get((path, name), || {
            self.files_for(path, name).find_map(|file| self.binder(root, file).class(file, name))
        });
        class.map(Ok)
    }

    /// The files that could compile to a class: any `$` may be the end of a top-level name.
    fn files_for(&self, root: Name, class: Name) -> impl Iterator<Item = &Arc<SourceFile>> {
        let start = class.len() - class.unqualified().len();
        let ends = class.as_str().match_indices('$').map(|(end, _)| end).filter(move |&end| end > start);
        let outer_names = ends.map(move |end| Name::new(&class[..end]));
        std::iter::once(class).chain(outer_names).filter_map(move |top| self.inputs.declaring(root, top, self.search))
    }

    /// The classes among `names` that come from `file`, and not from another file that declares them too.
    pub fn classes_of(&self, root: Root, file: &SourceFile, names: Vec<Name>) -> Vec<&Class> {
        let classes = names.into_iter().filter_map(|name| self.class(root, name)?.ok());
        classes.filter(|class| class.origin.path() == file.path()).collect()
    }

    /// Every class of a file, local and anonymous ones included.
    pub fn all_classes_of(&self, root: Root, file: &Arc<SourceFile>) -> Vec<&Class> {
        self.classes_of(root, file, self.binder(root, file).all_classes(file))
    }

    /// The file of the class that a job starts from.
    pub fn file_of(&self, (unit, entry): Job) -> Option<Name> {
        let root = self.world(unit).first_root_with(entry.loader, entry.class)?;
        Some(self.class(root, entry.class)?.ok()?.origin.path())
    }

    /// The classes of a class folder or archive, sorted.
    pub fn binary_classes(&self, root: Root) -> &[Name] {
        self.inputs.binaries.classes_in(&self.inputs.project, root)
    }

    /// The limits that binding the present files has met.
    pub fn passed_limits(&self) -> source::PassedLimits {
        let mut passed = source::PassedLimits::new();
        for program in std::iter::once(self).chain(self.settled.as_deref()) {
            let slot = |program: &Program, path| program.inputs.slot(path).map(|(_, slot)| Arc::as_ptr(slot));
            for (limit, mut files) in program.binders.iter().filter_map(OnceLock::get).flat_map(|it| it.passed_limits())
            {
                files.retain(|&path, _| slot(program, path) == slot(self, path));
                passed.entry(limit).or_default().append(&mut files);
            }
        }
        passed
    }

    /// How many names bound to nothing, in the bodies that have been lowered.
    pub fn unresolved(&self) -> usize {
        let places = self.classes.values().flat_map(|class| {
            class.lowered_bodies().flat_map(|body| &body.unresolved).map(|span| (class.origin, *span))
        });
        places.collect::<rustc_hash::FxHashSet<_>>().len()
    }
}
