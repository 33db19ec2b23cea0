//! Classes and their members as the compiler sees them, from source or from class files.

mod constants;
mod generics;
mod hierarchy;
mod lookup;
mod members;
mod signature;

use std::sync::{Arc, OnceLock};

pub(crate) use constants::constant_initializer;
use dashmap::DashMap;
pub(crate) use hierarchy::MAX_ANCESTORS;
pub(crate) use members::{FieldId, FieldOrigin, MethodId, MethodOrigin, Signature};
use model::{Class, Flags, Name, Nesting};
use rustc_hash::{FxBuildHasher, FxHashMap};
use syntax::ast::TypeKind;

use crate::file::{Declaration, in_package};
use crate::imports::FileScope;
use crate::local_classes::LocalClasses;
use crate::memo::cached;
use crate::scope::{Place, Scope};
use crate::summary::Summaries;
use crate::types::{ALL_PRIMITIVES, Primitive, PrimitiveExt, Type, TypeVariable};
use crate::{Binder, Found, Limit, SourceFile};

/// Its value depends on the order of threads, so nothing may be sorted by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClassId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileId(u32);

/// The classes of `java.base` that the language itself refers to.
#[derive(Clone, Copy)]
pub(crate) enum Known {
    Object,
    String,
    Class,
    Enum,
    Record,
    Iterable,
    Iterator,
    Cloneable,
    Serializable,
    Annotation,
    Throwable,
}

const KNOWN: [&str; 11] = [
    "java/lang/Object",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/Enum",
    "java/lang/Record",
    "java/lang/Iterable",
    "java/util/Iterator",
    "java/lang/Cloneable",
    "java/io/Serializable",
    "java/lang/annotation/Annotation",
    "java/lang/Throwable",
];

#[derive(Default)]
pub(crate) struct Symbols {
    classes: boxcar::Vec<ClassSymbol>,
    files: boxcar::Vec<FileScope>,
    found: DashMap<Name, Option<ClassId>, FxBuildHasher>,
    missing: DashMap<Name, ClassId, FxBuildHasher>,
    /// By the address of the [`SourceFile`], which `files` keeps alive.
    file_ids: DashMap<usize, FileId, FxBuildHasher>,
    certainly_variable: constants::Verdicts,
    reads_unresolved: constants::Verdicts,
    known: [OnceLock<ClassId>; KNOWN.len()],
    boxes: [OnceLock<ClassId>; ALL_PRIMITIVES.len()],
}

pub(crate) struct ClassSymbol {
    pub name: Name,
    /// Those of the declaration, with the ones that the language implies.
    pub flags: Flags,
    pub nesting: Nesting,
    pub definition: Definition,
    facts: Facts,
}

pub(crate) enum Definition {
    Source(Box<SourceClass>),
    Binary(Arc<Class>),
    /// A name that was not found. It has no members, and serves to write descriptors.
    Missing,
}

pub(crate) struct SourceClass {
    pub declaration: Arc<Declaration>,
    /// The scope that the declaration stands in.
    pub enclosing: Scope,
    /// Set by the code that creates an anonymous class.
    pub creation: OnceLock<Creation>,
    pub locals: LocalClasses,
    pub summaries: Summaries,
    member_classes: Box<[OnceLock<ClassId>]>,
}

/// What an anonymous class takes from its `new`.
pub(crate) struct Creation {
    pub supertype: Type,
    /// The superclass's; `None` if it did not bind.
    pub constructor: Option<MethodId>,
    /// The type of `outer` in `outer.new Inner() {}`.
    pub qualifier: Option<Type>,
}

#[derive(Default)]
struct Facts {
    type_parameters: OnceLock<Vec<TypeVariable>>,
    bounds: OnceLock<Vec<Type>>,
    parents: OnceLock<hierarchy::Parents>,
    supertypes: OnceLock<Vec<Type>>,
    ancestry: OnceLock<hierarchy::Ancestry>,
    /// By simple name: an index into the declaration's or the class file's member classes.
    member_classes: OnceLock<FxHashMap<Name, usize>>,
    members: OnceLock<members::Members>,
    function: OnceLock<Option<MethodId>>,
}

impl Binder {
    pub(crate) fn symbol(&self, class: ClassId) -> &ClassSymbol {
        &self.symbols.classes[class.0 as usize]
    }

    pub(crate) fn source(&self, class: ClassId) -> Option<&SourceClass> {
        match &self.symbol(class).definition {
            Definition::Source(source) => Some(source),
            _ => None,
        }
    }

    pub(crate) fn file(&self, file: FileId) -> &FileScope {
        &self.symbols.files[file.0 as usize]
    }

    pub(crate) fn text_of(&self, class: &SourceClass) -> &str {
        self.file(class.enclosing.file).source.text()
    }

    pub(crate) fn file_id(&self, file: &Arc<SourceFile>) -> FileId {
        if let Some(offset) = file.unit.too_deep {
            self.limits.note(Limit::Nesting, file.path(), offset);
        }
        let add = || FileId(self.symbols.files.push(FileScope::new(file.clone())) as u32);
        *self.symbols.file_ids.entry(Arc::as_ptr(file).addr()).or_insert_with(add)
    }

    pub(crate) fn exists(&self, class: ClassId) -> bool {
        !matches!(self.symbol(class).definition, Definition::Missing)
    }

    pub(crate) fn is_interface(&self, class: ClassId) -> bool {
        self.symbol(class).flags.contains(Flags::INTERFACE)
    }

    pub(crate) fn known(&self, known: Known) -> ClassId {
        *cached(&self.symbols.known[known as usize], || self.class_named(Name::new(KNOWN[known as usize])))
    }

    pub(crate) fn box_class(&self, primitive: Primitive) -> ClassId {
        *cached(&self.symbols.boxes[primitive as usize], || self.class_named(Name::new(primitive.box_name())))
    }

    /// A class of `java.lang`. Those that the language refers to have a symbol even without a JDK.
    pub(crate) fn language_class(&self, simple_name: Name) -> Option<ClassId> {
        let name = in_package("java/lang", &simple_name);
        self.find_class(name).or_else(|| KNOWN.contains(&name.as_str()).then(|| self.missing_class(name)))
    }

    pub(crate) fn class_named(&self, name: Name) -> ClassId {
        self.find_class(name).unwrap_or_else(|| self.missing_class(name))
    }

    pub(crate) fn missing_class(&self, name: Name) -> ClassId {
        let add = || self.add_class(name, Flags::PUBLIC, Nesting::TopLevel, Definition::Missing);
        *self.symbols.missing.entry(name).or_insert_with(add)
    }

    /// Finds a class by its binary name.
    pub(crate) fn find_class(&self, name: Name) -> Option<ClassId> {
        if let Some(known) = self.symbols.found.get(&name) {
            return *known;
        }
        let mut binary = None;
        let source = self.find_source_member(name).or_else(|| match self.environment.find(name)? {
            Found::Source(file) => {
                let index = file.class_index(name.unqualified())?;
                Some(self.top_level_class(self.file_id(&file), index))
            }
            Found::Binary(class) => {
                binary = Some(class);
                None
            }
        });
        let add = |class: Arc<Class>| {
            let flags = if let Nesting::Member { flags, .. } = class.nesting { flags } else { class.flags };
            self.add_class(name, flags, class.nesting, Definition::Binary(class))
        };
        *self.symbols.found.entry(name).or_insert_with(|| source.or_else(|| binary.map(add)))
    }

    fn find_source_member(&self, name: Name) -> Option<ClassId> {
        let (outer, simple_name) = name.rsplit_once('$')?;
        let outer = self.find_class(Name::new(outer)).filter(|&outer| self.source(outer).is_some())?;
        self.declared_member_class(outer, Name::new(simple_name))
    }

    pub(crate) fn top_level_class(&self, file: FileId, index: usize) -> ClassId {
        let FileScope { source, classes, .. } = self.file(file);
        *classes[index].get_or_init(|| {
            let declaration = &source.classes[index];
            let name = in_package(&source.package(), &declaration.name());
            let flags = class_flags(declaration) - Flags::STATIC;
            self.add_source_class(name, flags, Nesting::TopLevel, declaration.clone(), Scope::of_file(file))
        })
    }

    pub(crate) fn top_level_classes(&self, file: &Arc<SourceFile>) -> impl Iterator<Item = ClassId> {
        let id = self.file_id(file);
        (0..file.classes.len()).map(move |index| self.top_level_class(id, index))
    }

    /// The member classes that a source class declares.
    pub(crate) fn member_classes(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        let count = self.source(class).map_or(0, |source| source.member_classes.len());
        (0..count).filter_map(move |index| self.member_class_at(class, index))
    }

    pub(crate) fn declared_member_class(&self, class: ClassId, simple_name: Name) -> Option<ClassId> {
        let symbol = self.symbol(class);
        let indices = cached(&symbol.facts.member_classes, || match &symbol.definition {
            Definition::Source(source) => {
                source.declaration.nested.iter().enumerate().rev().map(|(index, it)| (it.name(), index)).collect()
            }
            Definition::Binary(binary) => {
                let simple = |member: &Name| Some(Name::new(member.get(symbol.name.len() + 1..)?));
                binary.member_classes.iter().zip(0..).filter_map(|(it, index)| Some((simple(it)?, index))).collect()
            }
            Definition::Missing => FxHashMap::default(),
        });
        self.member_class_at(class, *indices.get(&simple_name)?)
    }

    fn member_class_at(&self, class: ClassId, index: usize) -> Option<ClassId> {
        let outer = self.symbol(class);
        match &outer.definition {
            Definition::Source(source) => Some(*source.member_classes[index].get_or_init(|| {
                let declaration = &source.declaration.nested[index];
                let mut flags = class_flags(declaration);
                if outer.flags.contains(Flags::INTERFACE) {
                    flags |= Flags::PUBLIC | Flags::STATIC;
                }
                let simple_name = declaration.name();
                let name = Name::new(&[&outer.name, "$", &simple_name].concat());
                let place = if flags.contains(Flags::STATIC) { Place::Static } else { Place::Instance };
                let nesting = Nesting::Member { outer: outer.name, simple_name, flags };
                self.add_source_class(name, flags, nesting, declaration.clone(), source.scope(class, place))
            })),
            Definition::Binary(binary) => self.find_class(binary.member_classes[index]),
            Definition::Missing => None,
        }
    }

    pub(crate) fn add_source_class(
        &self,
        name: Name,
        flags: Flags,
        nesting: Nesting,
        declaration: Arc<Declaration>,
        enclosing: Scope,
    ) -> ClassId {
        let source = SourceClass {
            member_classes: declaration.nested.iter().map(|_| OnceLock::new()).collect(),
            declaration,
            enclosing,
            creation: OnceLock::new(),
            locals: LocalClasses::default(),
            summaries: Summaries::default(),
        };
        self.add_class(name, flags, nesting, Definition::Source(Box::new(source)))
    }

    pub(crate) fn record_creation(&self, class: ClassId, creation: Creation) {
        self.source(class).map(|source| source.creation.get_or_init(|| creation));
    }

    fn add_class(&self, name: Name, flags: Flags, nesting: Nesting, definition: Definition) -> ClassId {
        let symbol = ClassSymbol { name, flags, nesting, definition, facts: Facts::default() };
        ClassId(self.symbols.classes.push(symbol) as u32)
    }

    /// A source class, then each class around it.
    pub(crate) fn lexical_chain(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.source(class)?.enclosing.class)
    }

    pub(crate) fn outermost(&self, class: ClassId) -> ClassId {
        self.lexical_chain(class).last().unwrap_or(class)
    }

    /// The class that a class is a non-static member of.
    pub(crate) fn inner_member_of(&self, class: ClassId) -> Option<ClassId> {
        let symbol = self.symbol(class);
        match (symbol.nesting, &symbol.definition) {
            _ if symbol.flags.intersects(Flags::STATIC | Flags::INTERFACE) => None,
            (Nesting::Member { .. }, Definition::Source(source)) => source.enclosing.class,
            // A shorter name rules out a cycle among malformed class files.
            (Nesting::Member { outer, .. }, _) if outer.len() < symbol.name.len() => Some(self.class_named(outer)),
            _ => None,
        }
    }

    /// The class of the instance that a constructor takes first and keeps in `this$0`.
    pub(crate) fn outer_instance(&self, class: ClassId) -> Option<ClassId> {
        let Some(source) = self.source(class) else { return self.inner_member_of(class) };
        match source.enclosing.place {
            _ if self.symbol(class).flags.contains(Flags::STATIC) => None,
            Place::Instance => source.enclosing.class,
            Place::Prologue => self.outer_instance(source.enclosing.class?),
            Place::Static | Place::Header => None,
        }
    }
}

impl SourceClass {
    /// A scope directly inside this class, whose id is `class`.
    pub fn scope(&self, class: ClassId, place: Place) -> Scope {
        Scope { class: Some(class), place, ..Scope::of_file(self.enclosing.file) }
    }
}

/// The written and implied flags of a nested class.
pub(crate) fn class_flags(declaration: &Declaration) -> Flags {
    let class = &declaration.syntax;
    let interface = Flags::INTERFACE | Flags::ABSTRACT | Flags::STATIC;
    let implied = match class.kind {
        TypeKind::Class => Flags::empty(),
        TypeKind::Implicit => Flags::FINAL,
        TypeKind::Interface => interface,
        TypeKind::Annotation => interface | Flags::ANNOTATION,
        TypeKind::Record => Flags::FINAL | Flags::STATIC,
        TypeKind::Enum if class.constants.iter().any(|constant| constant.body.is_some()) => Flags::ENUM | Flags::STATIC,
        TypeKind::Enum => Flags::ENUM | Flags::STATIC | Flags::FINAL,
    };
    (class.modifiers.flags | implied) - Flags::STRICT
}
