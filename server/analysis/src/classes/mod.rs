//! The class table: loading, resolution and access (JVMS 5.3 and 5.4), with no code being run.
//!
//! A runtime class is a name together with its defining loader. The table follows the steps of the loaders that are
//! data. Only the machine can ask a loader that is code, and it enters here what such a loader defines.

mod access;
mod delegation;
mod errors;
mod loaders;
mod members;
mod modules;
mod openness;
mod packages;
mod resolution;
mod triggers;
mod verification;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use model::loader::Root;
use model::{Class, Flags, Name, descriptor, name};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) use self::delegation::Lookup;
pub(crate) use self::errors::{Denial, Fault, Incompatibility, LinkError, Linked, Unlinked, VERSION_OFFSET};
pub(crate) use self::loaders::{LoaderId, Loaders};
pub(crate) use self::members::{FieldId, Member, MethodId};
pub(crate) use self::openness::{is_inner, is_open};
pub(crate) use self::packages::{PackageConflict, PackageMember, SplitPackage};
pub(crate) use self::resolution::FieldAccess;
pub use self::triggers::main_method;
pub(crate) use self::verification::link_error;
use crate::{Place, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ClassId(u32);

impl ClassId {
    /// Classes are numbered from 0, each after its supertypes.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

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
    /// Those of its declaration, which is seldom in the processor's cache.
    flags: Flags,
    /// Where it was found.
    pub root: Option<Root>,
    pub superclass: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    /// The class itself, its superclasses from the nearest on, then all its interfaces.
    pub supertypes: Rc<[ClassId]>,
    /// How many instance fields it has, inherited ones included.
    pub instance_fields: usize,
    /// A supertype or member may be missing from the model.
    pub incomplete: bool,
    /// It belongs to the JDK, even if the workspace holds its source.
    pub in_jdk: bool,
    /// Why the JVM would refuse to derive it.
    pub defect: Option<Rc<Fault>>,
}

impl<'w> LoadedClass<'w> {
    pub fn declared(&self) -> Option<&'w Class> {
        if let Shape::Declared(class) = self.shape { Some(class) } else { None }
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    pub fn is_interface(&self) -> bool {
        self.flags().contains(Flags::INTERFACE)
    }

    /// Whether it comes from a class file outside the JDK, which no compiler has held against this class path.
    pub fn is_built(&self) -> bool {
        !self.in_jdk && self.declared().is_some_and(|class| !class.origin.is_source())
    }

    pub fn declared_at(&self) -> Option<Place> {
        self.declared().map(|class| Place::Code { origin: class.origin, span: class.span })
    }
}

pub(crate) struct Classes<'w> {
    pub world: &'w dyn World,
    pub loaders: Loaders<'w>,
    all: Vec<LoadedClass<'w>>,
    arrays: FxHashMap<ClassId, ClassId>,
    primitives: FxHashMap<u8, ClassId>,
}

impl<'w> Classes<'w> {
    pub fn new(world: &'w dyn World) -> Classes<'w> {
        Classes {
            world,
            loaders: Loaders::declared_in(world),
            all: Vec::new(),
            arrays: FxHashMap::default(),
            primitives: FxHashMap::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ClassId, &LoadedClass<'w>)> {
        self.all.iter().enumerate().map(|(index, class)| (ClassId(index as u32), class))
    }

    /// The classes that were added after there were `count` of them.
    pub fn added_since(&self, count: usize) -> impl Iterator<Item = ClassId> + use<> {
        (count as u32..self.all.len() as u32).map(ClassId)
    }

    /// Makes a runtime class. `supers` start with the superclass, and are `None` where one could not be loaded.
    pub fn add(&mut self, name: Name, loader: LoaderId, shape: Shape<'w>, supers: &[Option<ClassId>]) -> ClassId {
        let id = ClassId(self.all.len() as u32);
        let superclass = supers.first().copied().flatten();
        let interfaces: Vec<_> = supers.iter().skip(1).flatten().copied().collect();
        let mut supertypes: SmallVec<[_; 32]> = smallvec![id];
        supertypes.extend_from_slice(superclass.map_or(&[], |superclass| &self[superclass].supertypes));
        for &interface in &interfaces {
            let known = supertypes.len();
            for &inherited in self[interface].supertypes.iter() {
                if !supertypes[..known].contains(&inherited) {
                    supertypes.push(inherited);
                }
            }
        }
        let mut flags = Flags::FINAL;
        let mut instance_fields = superclass.map_or(0, |superclass| self[superclass].instance_fields);
        let mut incomplete = supers.iter().any(|each| each.is_none_or(|each| self[each].incomplete));
        if let Shape::Declared(class) = shape {
            instance_fields += class.fields.iter().filter(|field| !field.flags.contains(Flags::STATIC)).count();
            incomplete |= class.incomplete;
            flags = class.flags;
        }
        self.all.push(LoadedClass {
            name,
            loader,
            shape,
            flags,
            root: None,
            superclass,
            interfaces,
            supertypes: supertypes[..].into(),
            instance_fields,
            incomplete,
            in_jdk: false,
            defect: None,
        });
        id
    }

    pub fn primitive(&mut self, descriptor: u8) -> ClassId {
        if let Some(&id) = self.primitives.get(&descriptor) {
            return id;
        }
        let keyword = descriptor::PRIMITIVES.iter().find(|each| each.0 == descriptor).map_or("void", |each| each.1);
        let id = self.add(Name::new(keyword), LoaderId::BOOTSTRAP, Shape::Primitive(descriptor), &[]);
        self.primitives.insert(descriptor, id);
        id
    }

    /// The array class of a component type. It has its component's loader (JVMS 5.3.3).
    pub fn array_class(&mut self, component: ClassId) -> ClassId {
        if let Some(&id) = self.arrays.get(&component) {
            return id;
        }
        let name = Name::new(&format!("[{}", self.descriptor_of(component)));
        let supers = [name!("java/lang/Object"), name!("java/lang/Cloneable"), name!("java/io/Serializable")]
            .map(|name| self.find(LoaderId::APP, name).found());
        let id = self.add(name, self[component].loader, Shape::Array(component), &supers);
        self.arrays.insert(component, id);
        id
    }

    /// An array's innermost component, or else the class itself.
    pub fn element_of(&self, class: ClassId) -> ClassId {
        if let Shape::Array(component) = self[class].shape { self.element_of(component) } else { class }
    }

    pub fn descriptor_of(&self, class: ClassId) -> String {
        match self[class].shape {
            Shape::Primitive(letter) => char::from(letter).into(),
            _ => descriptor::of_class(&self[class].name),
        }
    }

    /// Whether a class is the user's code, rather than a dependency's.
    pub fn is_own(&self, class: ClassId) -> bool {
        self[class].declared().is_some_and(|class| self.world.is_own(class))
    }

    /// A class, then its superclasses.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> + Clone {
        std::iter::successors(Some(class), |&class| self[class].superclass)
    }

    /// Whether `class` is, or inherits from, a class of this name.
    pub fn extends(&self, class: ClassId, name: Name) -> bool {
        self[class].supertypes.iter().any(|&each| self[each].name == name)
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
        if let (Shape::Array(component), Shape::Array(target)) = (self[class].shape, self[target].shape) {
            return self.twin_of(component, target);
        }
        let mut supertypes = self[class].supertypes.iter().copied();
        supertypes.find(|&each| each != target && self[each].name == self[target].name)
    }

    pub fn same_runtime_package(&self, one: ClassId, other: ClassId) -> bool {
        self[one].loader == self[other].loader && self[one].name.package_name() == self[other].name.package_name()
    }
}

impl<'w> Index<ClassId> for Classes<'w> {
    type Output = LoadedClass<'w>;

    fn index(&self, id: ClassId) -> &LoadedClass<'w> {
        &self.all[id.index()]
    }
}

impl IndexMut<ClassId> for Classes<'_> {
    fn index_mut(&mut self, id: ClassId) -> &mut Self::Output {
        &mut self.all[id.index()]
    }
}
