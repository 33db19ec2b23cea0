//! Loaders and delegation (JVMS 5.3). A declared loader follows its steps; one made in code is executed.

use std::ops::{Index, IndexMut};

use model::loader::{self, APP, BOOTSTRAP, LoaderIndex, Root};
use model::{Name, name};
use rustc_hash::FxHashMap;

use super::{ClassId, Fact, Flow, Machine, Native, Site, Stop, Value};
use crate::World;

/// Asking a loader made in code takes about as long as this many instructions, even if it has no code of its own.
const STEPS_OF_A_REQUEST: u64 = 40;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Found(ClassId),
    Missing,
    Unknown,
}

impl Lookup {
    pub fn found(self) -> Option<ClassId> {
        if let Lookup::Found(class) = self { Some(class) } else { None }
    }
}

pub(crate) struct LoaderState<'w> {
    pub name: String,
    /// `None` for the bootstrap loader, and where the parent is unknown.
    pub parent: Option<LoaderId>,
    /// The description of a loader that no code in the workspace makes.
    pub declared: Option<&'w loader::Loader>,
    pub made_at: Option<Site>,
    /// The URLs of a `URLClassLoader` made in code, up to the first that is unknown.
    pub path: Vec<Root>,
    pub path_is_open: bool,
    object: Option<Value>,
    /// The class of a loader made in code.
    object_class: Option<ClassId>,
}

pub(crate) struct Loaders<'w> {
    all: Vec<LoaderState<'w>>,
    /// The classes that each loader has defined or initiated.
    loaded: FxHashMap<(LoaderId, Name), ClassId>,
    /// The classes whose supertypes are being loaded.
    pub(super) deriving: Vec<(LoaderId, Name)>,
    /// The look-ups under way in declared loaders, which may name each other in a circle.
    searching: Vec<(LoaderId, Name)>,
}

impl<'w> Loaders<'w> {
    pub(super) fn declared_in(world: &'w dyn World) -> Loaders<'w> {
        let state = |declared: &'w loader::Loader| LoaderState {
            name: declared.name.clone(),
            parent: declared.parent.map(LoaderId::declared),
            declared: Some(declared),
            made_at: None,
            path: Vec::new(),
            path_is_open: false,
            object: None,
            object_class: None,
        };
        let all = world.loaders().iter().map(state).collect();
        Loaders { all, loaded: Default::default(), deriving: Vec::new(), searching: Vec::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (LoaderId, &LoaderState<'w>)> {
        self.all.iter().enumerate().map(|(index, loader)| (LoaderId(index as u32), loader))
    }

    /// A loader, then its parents.
    pub fn ancestry(&self, loader: LoaderId) -> impl Iterator<Item = LoaderId> {
        std::iter::successors(Some(loader), |&each| self[each].parent)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Whether a loader was there when there were `count` of them.
    pub fn is_among_first(&self, loader: LoaderId, count: usize) -> bool {
        (loader.0 as usize) < count
    }

    pub fn already_loaded(&self, loader: LoaderId, name: Name) -> Option<ClassId> {
        self.loaded.get(&(loader, name)).copied()
    }

    pub fn remember(&mut self, loader: LoaderId, name: Name, class: ClassId) {
        self.loaded.entry((loader, name)).or_insert(class);
    }

    pub(super) fn forget(&mut self, loader: LoaderId, name: Name) -> Option<ClassId> {
        self.loaded.remove(&(loader, name))
    }
}

impl<'w> Index<LoaderId> for Loaders<'w> {
    type Output = LoaderState<'w>;

    fn index(&self, id: LoaderId) -> &LoaderState<'w> {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<LoaderId> for Loaders<'_> {
    fn index_mut(&mut self, id: LoaderId) -> &mut Self::Output {
        &mut self.all[id.0 as usize]
    }
}

impl<'w> Machine<'w> {
    /// Turns an object under construction into a loader.
    pub fn add_loader(&mut self, object: Value, name: String, parent: Option<LoaderId>) -> Flow<LoaderId> {
        let id = LoaderId(self.loaders.all.len() as u32);
        self.set_native(object, Native::Loader(id))?;
        self.charge(8 * self.loaders.count());
        let namesakes = self.loaders.all.iter().filter(|other| other.name.split(" #").next() == Some(&name)).count();
        let name = if namesakes == 0 { name } else { format!("{name} #{}", namesakes + 1) };
        let object_class = self.class_of(object);
        self.loaders.all.push(LoaderState {
            name,
            parent,
            declared: None,
            made_at: Some(self.site),
            path: Vec::new(),
            path_is_open: false,
            object: Some(object),
            object_class,
        });
        Ok(id)
    }

    /// The `ClassLoader` object of a loader: null for the bootstrap loader.
    pub fn loader_value(&mut self, loader: LoaderId) -> Flow<Value> {
        if let Some(object) = self.loaders[loader].object {
            return Ok(object);
        }
        let Some(class) = self.loaders[loader].declared.and_then(|declared| declared.class) else {
            return Ok(Value::NULL);
        };
        let class = match self.jdk_class(class) {
            Ok(class) if self.classes[class].in_jdk => class,
            // A container's loader is known by its steps, so its own code must not run.
            _ => {
                let base = self.jdk_class(name!("java/lang/ClassLoader"))?;
                self.add_class(class, LoaderId::APP, super::Shape::Generated, &[Some(base), None])
            }
        };
        let object = self.allocate_permanent(class, self.unknown_slots(class), Native::Loader(loader));
        self.loaders[loader].object = Some(object);
        Ok(object)
    }

    /// Whether a loader is an instance of `class`.
    pub fn is_code_of(&self, loader: LoaderId, class: ClassId) -> bool {
        let object = self.loaders[loader].object_class;
        object.is_some_and(|own| self.classes[own].supertypes.contains(&class))
    }

    /// The loader that a `ClassLoader` value is.
    pub fn loader_of(&self, value: Value) -> Flow<LoaderId> {
        match value {
            Value::Null(_) => Ok(LoaderId::BOOTSTRAP),
            _ => match self.native(value)? {
                Native::Loader(loader) => Ok(*loader),
                _ => Err(Stop::Unmodelled),
            },
        }
    }

    /// The class that a name means to code defined by `loader`.
    pub fn load(&mut self, loader: LoaderId, name: Name) -> Flow<Lookup> {
        if let Some(class) = self.loaders.already_loaded(loader, name) {
            return Ok(Lookup::Found(class));
        }
        let lookup =
            if name.starts_with('[') { self.load_array(loader, name)? } else { self.ask(loader, name, false)? };
        if let Lookup::Found(class) = lookup {
            if self.classes[class].name != name {
                return Ok(Lookup::Unknown);
            }
            self.check_constraints(loader, name, class)?;
            self.loaders.remember(loader, name, class);
        }
        Ok(lookup)
    }

    /// Gives a class that has just been derived to its loader, unless the JVM refuses it.
    pub(super) fn admit(&mut self, class: ClassId) -> Flow<()> {
        let loaded = &self.classes[class];
        let (loader, name) = (loaded.loader, loaded.name);
        for supertype in loaded.interfaces.clone().into_iter().chain(loaded.superclass) {
            self.check_class_access(class, supertype)?;
        }
        self.check_constraints(loader, name, class)?;
        self.loaders.remember(loader, name, class);
        Ok(())
    }

    /// `load` for reflection. For a hover, the walk is shown even if the class is already loaded.
    pub fn load_by_name(&mut self, loader: LoaderId, name: Name) -> Flow<Lookup> {
        if self.watched.is_some() && self.loaders[loader].declared.is_some() {
            self.follow_steps(loader, name)?;
        }
        self.load(loader, name)
    }

    /// The class that a name means to the code of `from`.
    #[inline]
    pub fn resolve_class(&mut self, from: ClassId, name: Name) -> Flow<Option<ClassId>> {
        if self.classes[from].name == name {
            return Ok(Some(from));
        }
        let class = self.load(self.classes[from].loader, name)?.found();
        class.map_or(Ok(()), |class| self.check_class_access(from, class))?;
        Ok(class)
    }

    /// Calls a loader's `loadClass`: the form with two parameters when a child asks its parent.
    pub fn ask(&mut self, loader: LoaderId, name: Name, as_parent: bool) -> Flow<Lookup> {
        if self.loaders[loader].declared.is_some() {
            return self.follow_steps(loader, name);
        }
        self.steps += STEPS_OF_A_REQUEST;
        if self.abandons_frames() {
            return Ok(Lookup::Unknown);
        }
        let arguments = [self.loader_value(loader)?, self.text(&name.binary()), false.into()];
        let (descriptor, arguments) = match as_parent {
            true => (name!("(Ljava/lang/String;Z)Ljava/lang/Class;"), &arguments[..]),
            false => (name!("(Ljava/lang/String;)Ljava/lang/Class;"), &arguments[..2]),
        };
        // A class is the same on whichever path first needs it, so its loader's code is followed in full.
        let uncertain_depth = std::mem::take(&mut self.uncertain_depth);
        let was_loaded = self.loaders.already_loaded(loader, name).is_some();
        let result = self.attempt(name!("java/lang/ClassNotFoundException"), |machine| {
            machine.with_loading_lock(|machine| machine.call_virtual(name!("loadClass"), descriptor, arguments))
        });
        self.uncertain_depth = uncertain_depth;
        Ok(match result?.map(|class| self.without_null_if_possible(class)) {
            Ok(Value::Class(class)) => Lookup::Found(class),
            Ok(Value::Null(_)) | Err(_) => Lookup::Missing,
            Ok(_) if was_loaded => Lookup::Unknown,
            Ok(_) => {
                // It will be asked again, which a real JVM does not do.
                self.take_back(loader, name);
                Lookup::Unknown
            }
        })
    }

    fn without_null_if_possible(&mut self, value: Value) -> Value {
        if matches!(value, Value::OneOf(_)) { self.without_null(value) } else { value }
    }

    /// Records for the hovers and for `which` that a loader was asked.
    pub fn note_asked(&mut self, loader: LoaderId, name: Name) {
        if self.watched.is_some() {
            self.record(Fact::Asked { loader, name });
        }
    }

    fn follow_steps(&mut self, loader: LoaderId, name: Name) -> Flow<Lookup> {
        if self.watched.is_none()
            && let Some(class) = self.loaders.already_loaded(loader, name)
        {
            return Ok(Lookup::Found(class));
        }
        let Some(declared) = self.loaders[loader].declared else { return Ok(Lookup::Unknown) };
        if self.loaders.searching.contains(&(loader, name)) {
            return Ok(Lookup::Missing);
        }
        self.note_asked(loader, name);
        self.loaders.searching.push((loader, name));
        let lookup = self.try_steps(loader, &declared.steps, name);
        self.loaders.searching.pop();
        lookup
    }

    fn try_steps(&mut self, loader: LoaderId, steps: &[loader::Step], name: Name) -> Flow<Lookup> {
        for step in steps.iter().filter(|step| step.filter.accepts(name)) {
            let lookup = match step.place {
                loader::Place::Own => self.find_on_path(loader, name)?,
                loader::Place::PathOf(other) => self.find_on_path(LoaderId::declared(other), name)?,
                loader::Place::Ask(other) => self.follow_steps(LoaderId::declared(other), name)?,
            };
            if lookup != Lookup::Missing || step.miss_is_final {
                return Ok(lookup);
            }
        }
        Ok(Lookup::Missing)
    }

    /// The entries of a loader's own path.
    pub fn path_of(&self, loader: LoaderId) -> &[Root] {
        let state = &self.loaders[loader];
        state.declared.map_or(&state.path, |declared| &declared.path)
    }

    /// Whether a loader's path may go on past what is known of it.
    pub fn path_is_open(&self, loader: LoaderId) -> bool {
        let state = &self.loaders[loader];
        let adds_urls = |class: ClassId| {
            let declared = self.classes[class].declared().filter(|_| !self.classes[class].in_jdk);
            declared.is_some_and(|class| class.bodies.may_mention(class, None, &[name!("addURL")]))
        };
        // Code that is not followed may have added some.
        let object = state.object.and_then(|object| self.object(object.object().ok()?));
        state.path_is_open
            || self.may_have_written_files() && state.path.iter().any(|root| matches!(root, Root::Folder(_)))
            || object.is_some_and(|object| object.escaped && self.classes.lineage(object.class).any(adds_urls))
    }

    /// Defines the first class of this name on a loader's own path.
    pub fn find_on_path(&mut self, loader: LoaderId, name: Name) -> Flow<Lookup> {
        if let Some(class) = self.loaders.already_loaded(loader, name)
            && self.classes[class].loader == loader
        {
            return Ok(Lookup::Found(class));
        }
        let world = self.world;
        let root = match self.loaders[loader].declared {
            Some(_) => world.first_root_with(loader.0 as LoaderIndex, name),
            None => self.path_of(loader).iter().copied().find(|&root| world.find_class(root, name).is_some()),
        };
        Ok(match root.and_then(|root| world.find_class(root, name)) {
            Some(Ok(class)) => self.define(loader, class, root)?.map_or(Lookup::Unknown, Lookup::Found),
            Some(Err(_)) => Lookup::Unknown,
            None if self.path_is_open(loader) => Lookup::Unknown,
            None => Lookup::Missing,
        })
    }
}
