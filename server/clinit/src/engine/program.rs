//! The classes of one snapshot: sources bound on demand, and class files.

use std::sync::{Arc, OnceLock};

use analysis::{Entry, Malformed};
use model::loader::{Loader, LoaderIndex, Root};
use model::{Class, Memo, Name};
use rustc_hash::FxHashSet;
use source::{Binder, SourceFile};

use super::arena::Arena;
use super::inputs::{CompilePath, Inputs, Search};
use super::package_roots::PackageRoots;
use super::stale::Stale;
use super::world::UnitWorld;

pub(super) struct Program {
    pub inputs: Arc<Inputs>,
    pub search: Search,
    /// These two have one for each unit.
    settled: Vec<Arc<Settled>>,
    current: Vec<OnceLock<Box<Current>>>,
    classes: Arena<(Name, Name), Arc<Class>>,
    /// What the analysis keeps for each root of sources.
    source_memos: Arena<Root, Memo>,
}

/// What holds for a unit until a declaration on its path changes. It passes from one program to the next.
struct Settled {
    /// The inputs as they were then. Their binder serves the files that have not changed since.
    inputs: Arc<Inputs>,
    binder: OnceLock<Arc<Binder>>,
    /// For each loader's own path.
    package_roots: OnceLock<Vec<PackageRoots>>,
    memo: Memo,
}

/// What holds for a unit only as long as its bodies do, since those declare local classes.
#[derive(Default)]
struct Current {
    /// For the files whose bodies have changed.
    binder: OnceLock<Arc<Binder>>,
    memo: Memo,
}

impl Settled {
    fn new(inputs: &Arc<Inputs>) -> Arc<Settled> {
        Arc::new(Settled {
            inputs: inputs.clone(),
            binder: OnceLock::new(),
            package_roots: OnceLock::new(),
            memo: Memo::default(),
        })
    }

    fn has_file(&self, root: Root, file: &Arc<SourceFile>) -> bool {
        let slot = root.path().and_then(|root| self.inputs.trees.get(&root)?.files.get(&file.path()));
        slot.and_then(|slot| slot.if_parsed()).is_some_and(|same| Arc::ptr_eq(same, file))
    }
}

impl Program {
    pub fn new(inputs: Arc<Inputs>, search: Search) -> Program {
        let settled = inputs.project.units.iter().map(|_| Settled::new(&inputs)).collect();
        Program::with(inputs, search, settled)
    }

    /// The program of inputs that differ from this one's by an edit.
    pub fn after(&self, inputs: Arc<Inputs>, stale: &Stale) -> Program {
        let keep = |(unit, settled): (usize, &Arc<Settled>)| {
            if stale.redeclared.contains(&unit) { Settled::new(&inputs) } else { settled.clone() }
        };
        let settled = self.settled.iter().enumerate().map(keep).collect();
        Program::with(inputs, self.search, settled)
    }

    fn with(inputs: Arc<Inputs>, search: Search, settled: Vec<Arc<Settled>>) -> Program {
        let current = settled.iter().map(|_| OnceLock::new()).collect();
        Program { inputs, search, settled, current, classes: Arena::default(), source_memos: Arena::default() }
    }

    pub fn world(&self, unit: usize) -> UnitWorld<'_> {
        UnitWorld { program: self, index: unit, unit: &self.inputs.project.units[unit], cancel: None }
    }

    fn current(&self, unit: usize) -> &Current {
        self.current[unit].get_or_init(Box::default)
    }

    pub fn binder(&self, root: Root, file: &Arc<SourceFile>) -> &Arc<Binder> {
        let unit = self.inputs.unit_of(root);
        let settled = &self.settled[unit];
        let (binder, inputs) = if settled.has_file(root, file) {
            (&settled.binder, &settled.inputs)
        } else {
            (&self.current(unit).binder, &self.inputs)
        };
        binder.get_or_init(|| {
            let path = CompilePath::new(inputs.clone(), unit, self.search);
            Binder::new(Arc::new(path), source::Options { java: inputs.project.units[unit].javac })
        })
    }

    pub fn memo(&self, unit: usize) -> &Memo {
        &self.settled[unit].memo
    }

    pub fn current_memo(&self, unit: usize) -> &Memo {
        &self.current(unit).memo
    }

    pub fn memo_of(&self, root: Root) -> &Memo {
        let memos = if matches!(root, Root::Sources(_)) { &self.source_memos } else { &self.inputs.binaries.memos };
        memos.get(root, || Some(Memo::default())).expect("it was just made")
    }

    /// A loader's own path, without the roots that lack a package.
    pub fn roots_for_package(&self, unit: usize, loader: LoaderIndex, package: Name) -> &[Root] {
        let Settled { inputs, package_roots, .. } = &*self.settled[unit];
        let of_loader = |loader: &Loader| PackageRoots::new(loader.path.clone(), self.search);
        let by_loader =
            package_roots.get_or_init(|| inputs.project.units[unit].loaders.iter().map(of_loader).collect());
        by_loader[loader].get(inputs, package)
    }

    pub fn first_root_with(&self, unit: usize, loader: LoaderIndex, name: Name) -> Option<Root> {
        let roots = self.roots_for_package(unit, loader, name.package_name());
        roots.iter().copied().find(|&root| self.class(root, name).is_some())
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

    /// The classes that a file declares outside bodies.
    pub fn declared_classes_of(&self, root: Root, file: &Arc<SourceFile>) -> Vec<&Class> {
        self.classes_of(root, file, self.binder(root, file).declared_classes(file))
    }

    /// The file of the class that an entry starts from.
    pub fn file_of(&self, entry: Entry) -> Option<Name> {
        let root = self.first_root_with(entry.module.0, entry.loader, entry.class)?;
        Some(self.class(root, entry.class)?.ok()?.origin.path())
    }

    /// The classes of a class folder or archive, sorted.
    pub fn binary_classes(&self, root: Root) -> &[Name] {
        self.inputs.binaries.classes_in(&self.inputs.project, root)
    }

    /// The limits that binding the present files has met.
    pub fn passed_limits(&self) -> source::PassedLimits {
        let mut passed = source::PassedLimits::new();
        let settled = self.settled.iter().filter_map(|settled| Some((settled.binder.get()?, &settled.inputs)));
        let current = self.current.iter().filter_map(|current| Some((current.get()?.binder.get()?, &self.inputs)));
        let version = |inputs: &Inputs, path| inputs.slot(path).map(|(_, slot)| Arc::as_ptr(slot));
        for (binder, inputs) in settled.chain(current) {
            for (limit, mut files) in binder.passed_limits() {
                files.retain(|&path, _| version(inputs, path) == version(&self.inputs, path));
                passed.entry(limit).or_default().append(&mut files);
            }
        }
        passed
    }

    /// How many names bound to nothing, in the bodies that have been lowered.
    pub fn unresolved(&self) -> usize {
        let places = self.classes.values().flat_map(|class| {
            class.lowered_bodies().flat_map(|(_, body)| &body.unresolved).map(|span| (class.origin, *span))
        });
        places.collect::<FxHashSet<_>>().len()
    }
}
