//! Questions about one class path.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use analysis::views::{self, LoaderView, Observation, Order, Which};
use analysis::{Action, Entry, World, check};
use dashmap::DashMap;
use model::ir::MemberRef;
use model::loader::{Dependency, LoaderIndex, Root};
use model::{Class, Name, PathStyle, Span};
use rayon::prelude::*;
use source::SourceFile;

use super::snapshot::Snapshot;
use super::sources::path_name;
use super::threads::answer;
use super::world::UnitWorld;

/// A file's instructions are watched on this many runs that start in other files.
const MAX_OUTSIDE_RUNS: usize = 8;

type Observations = Arc<Vec<(Span, Observation)>>;

/// A snapshot's cached answers. Each key ends with whether the exact program gave it.
#[derive(Default)]
pub(super) struct Answers {
    orders: DashMap<(usize, Name, bool, bool), Option<Arc<Order>>>,
    /// Also by the entries outside the file, which the checks add to.
    observations: DashMap<(Name, Vec<Entry>, bool), Observations>,
}

pub struct View<'s> {
    pub(super) snapshot: &'s Snapshot,
    pub(super) world: UnitWorld<'s>,
}

impl<'s> View<'s> {
    pub fn unit(&self) -> &'s project::Unit {
        self.world.unit
    }

    /// Once the flag is set, runs end early. What they give then is not kept.
    pub fn cancelled_by(mut self, cancel: &'s AtomicBool) -> View<'s> {
        self.world.cancel = Some(cancel);
        self
    }

    /// Whether the project's JVM can launch a class by a `main` of its own.
    pub fn has_main(&self, class: &Class) -> bool {
        analysis::main_method(class, self.world.java()).is_some()
    }

    pub fn module(&self) -> analysis::ModuleId {
        self.world.module()
    }

    fn is_cancelled(&self) -> bool {
        self.world.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed))
    }

    fn is_exact(&self) -> bool {
        std::ptr::eq(self.world.program, &*self.snapshot.exact)
    }

    /// The class that a user means by `p.Outer.Inner`, `p.Outer$Inner` or a unique simple name. The error says why not.
    pub fn class_named(&self, spelled: &str) -> Result<Name, String> {
        let mut internal = spelled.replace('.', "/");
        while self.class(Name::new(&internal)).is_none() {
            match internal.rfind('/') {
                Some(last) => internal.replace_range(last..=last, "$"),
                None => return answer(|| self.class_ending_with(spelled, &internal)),
            }
        }
        Ok(Name::new(&internal))
    }

    fn class_ending_with(&self, spelled: &str, ending: &str) -> Result<Name, String> {
        let program = self.world.program;
        let mut names: Vec<_> =
            self.files().flat_map(|(root, file)| program.binder(root, file).declared_classes(file)).collect();
        let binary_roots = self.unit().loaders.iter().flat_map(|loader| &loader.path);
        names.extend(
            binary_roots
                .filter(|root| matches!(root, Root::Folder(_) | Root::Archive(_)))
                .flat_map(|&root| program.binary_classes(root).iter().copied()),
        );
        names.retain(|name| name.strip_suffix(ending).is_some_and(|start| start.ends_with(['/', '$'])));
        names.sort();
        names.dedup();
        let in_java_lang = Name::new(&format!("java/lang/{ending}"));
        match names[..] {
            [] if self.class(in_java_lang).is_some() => Ok(in_java_lang),
            [] if !self.world.is_complete() => {
                Err(format!("there is no class `{spelled}` in the workspace, and its class path is not fully known"))
            }
            [] => Err(format!("there is no class `{spelled}` in the workspace or on its class path")),
            [name] => Ok(name),
            _ => Err(format!(
                "`{spelled}` could be {}",
                names.iter().map(|name| name.binary()).collect::<Vec<_>>().join(" or ")
            )),
        }
    }

    /// The parsed source files that this unit can see.
    fn files(&self) -> impl Iterator<Item = (Root, &'s Arc<SourceFile>)> {
        let trees = &self.snapshot.inputs.trees;
        let trees = self.unit().compile_path.iter().filter_map(|&root| Some((root, trees.get(&root.path()?)?)));
        let parse_all = self.is_exact();
        trees.flat_map(move |(root, tree)| {
            tree.files
                .values()
                .filter_map(move |slot| Some((root, if parse_all { slot.parse().ok() } else { slot.if_parsed() }?)))
        })
    }

    fn file(&self, path: &Path) -> Option<(Root, &'s Arc<SourceFile>)> {
        let (root, slot) = self.snapshot.inputs.slot(path_name(path))?;
        Some((root, slot.parse().ok()?))
    }

    /// A class, with the loader whose path has it: the application's own loader if that does.
    fn find(&self, name: Name) -> Option<(&'s Class, LoaderIndex)> {
        std::iter::once(self.unit().home).chain(0..self.unit().loaders.len()).find_map(|loader| {
            let root = self.world.first_root_with(loader, name)?;
            Some((self.world.program.class(root, name)?.ok()?, loader))
        })
    }

    pub fn class(&self, name: Name) -> Option<&'s Class> {
        answer(|| Some(self.find(name)?.0))
    }

    /// The class that a class file holds or, if another copy hides it, that copy.
    pub fn class_in_file(&self, path: Name) -> Option<&'s Class> {
        let names = names_for_class_file(PathStyle::HOST, &path);
        let classes: Vec<_> = names.into_iter().filter_map(|name| self.class(name)).collect();
        classes.iter().find(|class| class.origin.path() == path).or(classes.first()).copied()
    }

    /// What the build says of the archive that a class comes from.
    pub fn dependency_with(&self, class: &Class) -> Option<&'s Dependency> {
        let (archive, _) = class.origin.path().as_str().rsplit_once("!/")?;
        self.unit().dependencies.get(&Root::Archive(Name::new(archive)))
    }

    /// Every class that a source file compiles to.
    pub fn classes_in(&self, path: &Path) -> Vec<&'s Class> {
        answer(|| self.file(path).map(|(root, file)| self.world.program.all_classes_of(root, file)).unwrap_or_default())
    }

    /// The class that a type name at this offset denotes.
    pub fn type_at(&self, path: &Path, offset: u32) -> Option<(Span, Name)> {
        answer(|| self.file(path).and_then(|(root, file)| self.world.program.binder(root, file).type_at(file, offset)))
    }

    /// The name of a constant at this offset, with the class that declares it and its simple name.
    pub fn constant_at(&self, path: &Path, offset: u32) -> Option<(Span, Name, Name)> {
        let (root, file) = answer(|| self.file(path))?;
        answer(|| self.world.program.binder(root, file).constant_at(file, offset))
    }

    /// The class that declares the member that `from` refers to, and its index among the fields or methods.
    pub fn resolve(&self, from: Name, member: MemberRef) -> Option<(&'s Class, usize)> {
        answer(|| {
            let (root, class, index) = views::resolve(&self.world, self.find(from)?.1, from, member)?;
            Some((self.world.program.class(root, class)?.ok()?, index))
        })
    }

    /// The classes of the source files that hold one of these simple names.
    pub fn classes_mentioning(&self, names: &[Name]) -> Vec<&'s Class> {
        let in_file = |&(root, file): &(Root, &'s Arc<SourceFile>)| {
            let mentions = syntax::mentions(file.text(), Span::new(0, file.text().len() as u32), names);
            if mentions { self.world.program.all_classes_of(root, file) } else { Vec::new() }
        };
        answer(|| self.files().collect::<Vec<_>>().par_iter().flat_map_iter(in_file).collect())
    }

    /// The workspace's methods, as (class, method index), that may mention this simple name.
    pub fn mentions(&self, name: Name) -> Vec<(&'s Class, usize)> {
        methods_mentioning(&self.classes_mentioning(&[name]), &[name])
    }

    /// Cached for the life of the snapshot.
    pub fn order(&self, class: Name, run_main: bool) -> Option<Arc<Order>> {
        let (orders, key) = (&self.snapshot.answers.orders, (self.world.index, class, run_main, self.is_exact()));
        if let Some(known) = orders.get(&key) {
            return known.clone();
        }
        let order = answer(|| views::order(&self.world, self.find(class)?.1, class, run_main).map(Arc::new));
        if !self.is_cancelled() {
            orders.insert(key, order.clone());
        }
        order
    }

    /// The constructors that run when this one is called, in the order in which their own code runs.
    pub fn construction(&self, class: Name, constructor: usize) -> Vec<views::BuildStep> {
        answer(|| views::construction(&self.world, self.find(class)?.1, class, constructor)).unwrap_or_default()
    }

    /// The error names the loaders that exist.
    pub fn which(&self, class: Name, loader: Option<&str>) -> Result<Which, String> {
        let loader = loader.unwrap_or(&self.unit().loaders[self.unit().home].name);
        let found = answer(|| {
            views::which(&self.world, &[], loader, class)
                .or_else(|| views::which(&self.world, &self.mains(), loader, class))
        });
        found.ok_or_else(|| {
            let names: Vec<_> = self.loaders().into_iter().map(|loader| loader.name).collect();
            format!("there is no loader `{loader}`; the loaders are {}", names.join(", "))
        })
    }

    /// The copies of a resource that a declared loader sees.
    pub fn which_resource(&self, entry: &str, loader: Option<&str>) -> Result<views::WhichResource, String> {
        let names: Vec<_> = self.unit().loaders.iter().map(|loader| loader.name.as_str()).collect();
        let loader = loader.unwrap_or(names[self.unit().home]);
        let Some(index) = names.iter().position(|&name| name == loader) else {
            return Err(format!("there is no declared loader `{loader}`; the loaders are {}", names.join(", ")));
        };
        Ok(answer(|| views::which_resource(&self.world, index, entry)))
    }

    /// The declared loaders, then those that a `main` makes.
    pub fn loaders(&self) -> Vec<LoaderView> {
        answer(|| views::loaders(&self.world, &self.mains()))
    }

    /// What a host calls between the start and the end of a loader.
    pub fn life(&self, loader: model::loader::LoaderIndex) -> Arc<analysis::Life> {
        analysis::Life::of(&self.world, loader)
    }

    fn entries_in(&self, root: Root, file: &Arc<SourceFile>) -> Vec<Entry> {
        let classes = self.world.program.declared_classes_of(root, file);
        classes
            .into_iter()
            .flat_map(|class| check::entries_of(&self.world, root, self.unit().loader_of(root), class))
            .collect()
    }

    /// The first few `main` methods of the unit's own sources.
    fn mains(&self) -> Vec<Entry> {
        let launchable =
            self.files().filter(|(root, file)| self.unit().own.contains(root) && file.text().contains("void main"));
        let entries = launchable.flat_map(|(root, file)| self.entries_in(root, file));
        entries.filter(|entry| entry.action == Action::Main).take(MAX_OUTSIDE_RUNS).collect()
    }

    /// What the instructions of a source file saw, by their span, on the runs that reach them.
    pub fn observations(&self, path: &Path) -> Observations {
        let (cache, name) = (&self.snapshot.answers.observations, path_name(path));
        let key = (name, self.entries_concerning(name), self.is_exact());
        if let Some(known) = cache.get(&key) {
            return known.clone();
        }
        let observations = Arc::new(answer(|| self.observe(path, key.1.clone()).unwrap_or_default()));
        if !self.is_cancelled() {
            cache.insert(key, Arc::clone(&observations));
        }
        observations
    }

    /// Some of the entries whose findings have a place in this file.
    fn entries_concerning(&self, file: Name) -> Vec<Entry> {
        let witnesses = self.snapshot.memo.witnesses.iter();
        let here = witnesses.filter(|each| each.0 == file && each.1.module.0 == self.world.index);
        let mut entries: Vec<_> = here.map(|each| each.1).collect();
        entries.sort();
        entries.retain(|entry| entry.loader < self.unit().loaders.len());
        entries.truncate(MAX_OUTSIDE_RUNS);
        entries
    }

    fn observe(&self, path: &Path, outside: Vec<Entry>) -> Option<Vec<(Span, Observation)>> {
        let (root, file) = self.file(path)?;
        let mut entries = [self.entries_in(root, file), outside].concat();
        if self.snapshot.inputs.trees.values().map(|tree| tree.files.len()).sum::<usize>() <= MAX_FILES_FOR_MAINS {
            entries.extend(self.mains());
        }
        // A hover names the first run that shows something, and a class's own first use is the simplest.
        entries.sort_by_key(|entry| {
            (!matches!(entry.action, Action::Initialize { .. }), entry.action != Action::Main, *entry)
        });
        entries.dedup();
        Some(entries.par_iter().flat_map_iter(|&entry| views::observations(&self.world, entry, file.path())).collect())
    }
}

/// The names that a class file's path can end in, the longest first.
fn names_for_class_file(style: PathStyle, path: &str) -> Vec<Name> {
    let path = style.with_slashes(path);
    path.match_indices('/').filter_map(|(at, _)| path[at + 1..].strip_suffix(".class")).map(Name::new).collect()
}

/// In a larger workspace a hover does not look for `main` methods in other files.
const MAX_FILES_FOR_MAINS: usize = 500;

pub fn methods_mentioning<'s>(classes: &[&'s Class], names: &[Name]) -> Vec<(&'s Class, usize)> {
    let in_class = |&class: &&'s Class| {
        let methods =
            (0..class.methods.len()).filter(move |&index| class.bodies.may_mention(class, Some(index), names));
        methods.map(move |index| (class, index))
    };
    answer(|| classes.par_iter().flat_map_iter(in_class).collect())
}

#[test]
fn a_class_file_on_windows_is_named_with_slashes() {
    assert_eq!(names_for_class_file(PathStyle::Windows, r"C:\out\p\A.class"), ["out/p/A", "p/A", "A"].map(Name::new));
}
