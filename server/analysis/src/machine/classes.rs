//! Runtime classes: a name together with its defining loader.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use model::loader::{APP, Root};
use model::{Class, Flags, Name, descriptor, name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flow, LoaderId, Lookup, Machine, ObjectId, Site, Stop, Value, jdk};
use crate::intrinsics::{self, Intrinsic};

/// Supertypes further up than this are unknown.
const MAX_ANCESTORS: usize = 128;
/// Loading and preparing a class takes about as long as this many instructions.
const STEPS_OF_A_CLASS: u64 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ClassId(u32);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape<'w> {
    Declared(&'w Class),
    /// With its component type.
    Array(ClassId),
    /// With its descriptor.
    Primitive(u8),
    /// A lambda's class, a proxy, or a class made from bytes that are not known.
    Generated,
}

pub(crate) struct LoadedClass<'w> {
    pub name: Name,
    pub loader: LoaderId,
    pub shape: Shape<'w>,
    /// Where it was found.
    pub root: Option<Root>,
    pub defined_at: Site,
    pub superclass: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    /// The class itself, its superclasses from the nearest on, then all its interfaces.
    pub supertypes: Rc<[ClassId]>,
    /// A supertype or member may be missing from the model.
    pub incomplete: bool,
    /// It belongs to the JDK, even if the workspace holds its source.
    pub in_jdk: bool,
    /// It counts as initialized from the start, and leaves no trace.
    pub preinitialized: bool,
    /// See [`jdk::only_computes`].
    pub only_computes: bool,
    pub intrinsic: Option<Intrinsic>,
    /// The instance fields as `new` leaves them, inherited ones first.
    pub zeroed: Rc<[Value]>,
    pub statics: ObjectId,
    /// See [`Machine::awaited_statics`].
    pub(super) awaited: Option<Rc<[bool]>>,
    /// The objects that its initializer made the first time that it ran.
    pub(super) allocations: Vec<(ClassId, ObjectId)>,
}

impl<'w> LoadedClass<'w> {
    pub fn declared(&self) -> Option<&'w Class> {
        if let Shape::Declared(class) = self.shape { Some(class) } else { None }
    }

    pub fn flags(&self) -> Flags {
        self.declared().map_or(Flags::FINAL, |class| class.flags)
    }

    pub fn is_interface(&self) -> bool {
        self.flags().contains(Flags::INTERFACE)
    }

    pub fn declared_at(&self) -> Option<crate::Place> {
        self.declared().map(|class| crate::Place::Code { origin: class.origin, span: class.span })
    }
}

#[derive(Default)]
pub(crate) struct Classes<'w> {
    all: Vec<LoadedClass<'w>>,
    arrays: FxHashMap<ClassId, ClassId>,
    primitives: FxHashMap<u8, ClassId>,
    /// By host class and the address of the closure's code.
    pub(super) closures: FxHashMap<(ClassId, usize), ClassId>,
}

impl<'w> Classes<'w> {
    pub fn iter(&self) -> impl Iterator<Item = (ClassId, &LoadedClass<'w>)> {
        self.all.iter().enumerate().map(|(index, class)| (ClassId(index as u32), class))
    }

    /// A class, then its superclasses.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> + Clone {
        std::iter::successors(Some(class), |&class| self[class].superclass)
    }

    /// Whether a value of `class` can be assigned to `target`; `None` if a missing supertype could decide it.
    pub fn is_subtype(&self, class: ClassId, target: ClassId) -> Option<bool> {
        match (self[class].shape, self[target].shape) {
            _ if self[class].supertypes.contains(&target) => Some(true),
            (Shape::Array(component), Shape::Array(target)) => self.is_subtype(component, target),
            // The stand-in for a container's loader is filed under app, and may be the very class.
            _ if self[class].name == self[target].name && self[class].loader > LoaderId::APP => Some(false),
            _ => (!self[class].incomplete).then_some(false),
        }
    }

    /// The supertype of `class` that has the name of `target` but another loader.
    pub fn twin_of(&self, class: ClassId, target: ClassId) -> Option<ClassId> {
        match (self[class].shape, self[target].shape) {
            (Shape::Array(component), Shape::Array(target)) => self.twin_of(component, target),
            _ => self[class]
                .supertypes
                .iter()
                .copied()
                .find(|&each| each != target && self[each].name == self[target].name),
        }
    }
}

impl<'w> Index<ClassId> for Classes<'w> {
    type Output = LoadedClass<'w>;

    fn index(&self, id: ClassId) -> &LoadedClass<'w> {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<ClassId> for Classes<'_> {
    fn index_mut(&mut self, id: ClassId) -> &mut Self::Output {
        &mut self.all[id.0 as usize]
    }
}

impl<'w> Machine<'w> {
    /// Makes a runtime class. A supertype is `None` where it could not be loaded.
    pub fn add_class(&mut self, name: Name, loader: LoaderId, shape: Shape<'w>, supers: &[Option<ClassId>]) -> ClassId {
        let id = ClassId(self.classes.all.len() as u32);
        let classes = &self.classes;
        let superclass = supers.first().copied().flatten();
        let interfaces: Vec<_> = supers.iter().skip(1).flatten().copied().collect();
        let mut supertypes = vec![id];
        supertypes.extend(superclass.iter().flat_map(|&superclass| classes[superclass].supertypes.iter()));
        if !interfaces.is_empty() {
            let mut known: FxHashSet<_> = supertypes.iter().copied().collect();
            let inherited = interfaces.iter().flat_map(|&interface| classes[interface].supertypes.iter());
            supertypes.extend(inherited.filter(|&&each| known.insert(each)));
        }
        let mut zeroed = superclass.map(|superclass| classes[superclass].zeroed.to_vec()).unwrap_or_default();
        let mut incomplete = supers.iter().any(|each| each.is_none_or(|each| classes[each].incomplete));
        if let Shape::Declared(class) = shape {
            let fields = class.fields.iter().filter(|field| !field.flags.contains(Flags::STATIC));
            zeroed.extend(fields.map(|field| Value::zero(&field.descriptor)));
            incomplete |= class.incomplete;
        }
        self.steps += STEPS_OF_A_CLASS;
        self.charge(supertypes.len() * (1 + interfaces.len()) + zeroed.len());
        self.classes.all.push(LoadedClass {
            name,
            loader,
            shape,
            root: None,
            defined_at: self.site,
            superclass,
            interfaces,
            supertypes: supertypes.into(),
            incomplete,
            in_jdk: false,
            preinitialized: !matches!(shape, Shape::Declared(_)),
            only_computes: false,
            intrinsic: None,
            zeroed: zeroed.into(),
            statics: self.objects.fresh_id(),
            awaited: None,
            allocations: Vec::new(),
        });
        id
    }

    /// Derives a class (JVMS 5.3.5), loading its supertypes through its loader. `None` if it is its own supertype.
    pub fn define(&mut self, loader: LoaderId, class: &'w Class, root: Option<Root>) -> Flow<Option<ClassId>> {
        if self.loaders.deriving.contains(&(loader, class.name)) || self.loaders.deriving.len() > MAX_ANCESTORS {
            return Ok(None);
        }
        self.loaders.deriving.push((loader, class.name));
        let names = class.superclass.iter().chain(&class.interfaces);
        let lookups: Flow<Vec<_>> = names.clone().map(|&name| self.load(loader, name)).collect();
        self.loaders.deriving.pop();
        let lookups = lookups?;
        let supers: Vec<_> = lookups.iter().map(|lookup| lookup.found()).collect();
        let id = self.add_class(class.name, loader, Shape::Declared(class), &supers);
        if self.is_made_in_code(loader) {
            let mut supertypes = names.zip(lookups).enumerate();
            supertypes.try_for_each(|(index, (&name, lookup))| self.link_supertype(id, name, lookup, index > 0))?;
        }
        self.admit(id)?;
        let defined = &mut self.classes[id];
        defined.root = root;
        let from_image = matches!(root, Some(Root::Jdk(_)));
        if from_image || self.world.jdk_module(class.name.package()).is_some_and(|(_, index)| loader.is(index)) {
            defined.in_jdk = true;
            defined.preinitialized = from_image || jdk::starts_with_the_jvm(class.name);
            defined.only_computes = jdk::only_computes(class.name);
            defined.intrinsic = intrinsics::for_class(class.name);
        } else {
            defined.intrinsic = intrinsics::for_library_class(class.name);
        }
        Ok(Some(id))
    }

    pub fn primitive(&mut self, descriptor: u8) -> ClassId {
        if let Some(&id) = self.classes.primitives.get(&descriptor) {
            return id;
        }
        let keyword = descriptor::PRIMITIVES.iter().find(|each| each.0 == descriptor).map_or("void", |each| each.1);
        let id = self.add_class(Name::new(keyword), LoaderId::BOOTSTRAP, Shape::Primitive(descriptor), &[]);
        self.classes.primitives.insert(descriptor, id);
        id
    }

    /// The array class of a component type. It has its component's loader (JVMS 5.3.3).
    pub fn array_class(&mut self, component: ClassId) -> ClassId {
        if let Some(&id) = self.classes.arrays.get(&component) {
            return id;
        }
        let name = Name::new(&format!("[{}", self.descriptor_of(component)));
        let supers = [name!("java/lang/Object"), name!("java/lang/Cloneable"), name!("java/io/Serializable")]
            .map(|name| self.jdk_class(name).ok());
        let id = self.add_class(name, self.classes[component].loader, Shape::Array(component), &supers);
        self.classes.arrays.insert(component, id);
        id
    }

    /// Whether a class is the user's code, rather than a dependency's.
    pub fn is_own(&self, class: ClassId) -> bool {
        self.classes[class].declared().is_some_and(|class| self.world.is_own(class))
    }

    pub fn descriptor_of(&self, class: ClassId) -> String {
        match self.classes[class].shape {
            Shape::Primitive(letter) => char::from(letter).into(),
            _ => descriptor::of_class(&self.classes[class].name),
        }
    }

    /// The class that a type descriptor means to a loader.
    pub fn load_type(&mut self, loader: LoaderId, type_descriptor: &str) -> Flow<Lookup> {
        match descriptor::class_name(type_descriptor) {
            Some(name) => self.load(loader, name),
            None => Ok(type_descriptor
                .bytes()
                .next()
                .map_or(Lookup::Missing, |letter| Lookup::Found(self.primitive(letter)))),
        }
    }

    pub(super) fn load_array(&mut self, loader: LoaderId, name: Name) -> Flow<Lookup> {
        let component = *self.array_names.entry(name).or_insert_with(|| descriptor::class_name(&name[1..]));
        let component = match (component, name.as_bytes()) {
            (Some(component), _) => self.load(loader, component)?,
            (None, &[_, letter]) if b"ZBCSIJFD".contains(&letter) => Lookup::Found(self.primitive(letter)),
            (None, _) => Lookup::Missing,
        };
        Ok(component.found().map_or(component, |component| Lookup::Found(self.array_class(component))))
    }

    /// A class of the JDK. Without a JDK, whatever needs one is unmodelled.
    pub fn jdk_class(&mut self, name: Name) -> Flow<ClassId> {
        self.load(LoaderId::declared(APP), name)?.found().ok_or(Stop::Unmodelled)
    }

    /// Whether `class` is, or inherits from, the JDK's class of this name.
    pub fn extends(&self, class: ClassId, name: Name) -> bool {
        self.classes[class].supertypes.iter().any(|&each| self.classes[each].name == name)
    }
}
