//! Supertypes. Their classes are found first and their type arguments later, which leaves few cycles to cut.

use std::cell::RefCell;

use model::Flags;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use syntax::ast::{self, TypeKind};

use super::signature::SignatureReader;
use super::{ClassId, Definition, Known, SourceClass, cached};
use crate::scope::{Notes, Place};
use crate::types::Type;
use crate::{Binder, Limit};

/// What a class inherits from further supertypes stays unresolved.
pub(crate) const MAX_ANCESTORS: usize = 512;

/// The superclass, which is `Object` for an interface, then the interfaces.
pub(super) type Parents = SmallVec<[ClassId; 4]>;

pub(super) struct Ancestry {
    /// The class, its superclasses from the nearest on, then all interfaces.
    classes: Box<[ClassId]>,
    is_cyclic: bool,
    is_complete: bool,
}

/// The headers that this thread is in the middle of resolving.
#[derive(Default)]
struct Headers {
    depth: usize,
    /// No parents for a header in progress; for a finished one, parents that are in doubt until `depth` is 0.
    provisional: FxHashMap<ClassId, Parents>,
}

thread_local! {
    static HEADERS: RefCell<Headers> = RefCell::default();
}

struct HeaderInProgress;

impl HeaderInProgress {
    fn begin(class: ClassId) -> HeaderInProgress {
        HEADERS.with_borrow_mut(|headers| {
            headers.depth += 1;
            headers.provisional.insert(class, Parents::new());
        });
        HeaderInProgress
    }
}

impl Drop for HeaderInProgress {
    fn drop(&mut self) {
        HEADERS.with_borrow_mut(|headers| {
            headers.depth -= 1;
            if headers.depth == 0 {
                headers.provisional.clear();
            }
        });
    }
}

/// A supertype of a source class.
enum Clause<'a> {
    Written(&'a ast::Type),
    Implied(Type),
}

impl Binder {
    /// While this holds, a failed look-up may succeed later, so it must not be cached.
    pub(crate) fn is_resolving_header(&self) -> bool {
        HEADERS.with_borrow(|headers| headers.depth > 0)
    }

    pub(crate) fn parents(&self, class: ClassId) -> Parents {
        let symbol = self.symbol(class);
        if let Some(parents) = symbol.facts.parents.get() {
            return parents.clone();
        }
        let parents: Parents = match &symbol.definition {
            Definition::Missing => Parents::new(),
            Definition::Binary(binary) => {
                binary.superclass.iter().chain(&binary.interfaces).map(|&name| self.class_named(name)).collect()
            }
            Definition::Source(source) => {
                if let Some(parents) = HEADERS.with_borrow(|headers| headers.provisional.get(&class).cloned()) {
                    return parents;
                }
                // Each header may name a member that the next class inherits.
                if HEADERS.with_borrow(|headers| headers.depth >= MAX_ANCESTORS) {
                    self.note_limit(Limit::Ancestors, class, None);
                    return Parents::new();
                }
                let parents = self.resolve_parents(class, source);
                if self.is_resolving_header() && !parents.iter().all(|&parent| self.exists(parent)) {
                    HEADERS.with_borrow_mut(|headers| headers.provisional.insert(class, parents.clone()));
                    return parents;
                }
                parents
            }
        };
        symbol.facts.parents.get_or_init(|| parents).clone()
    }

    fn resolve_parents(&self, class: ClassId, source: &SourceClass) -> Parents {
        let _in_progress = HeaderInProgress::begin(class);
        let scope = source.scope(class, Place::Header);
        let classes = self.clauses(class, source).into_iter().map(|clause| match clause {
            Clause::Written(ty) => self.resolve_class(&scope, ty),
            Clause::Implied(ty) => ty.class(),
        });
        classes.map(|parent| parent.unwrap_or_else(|| self.missing_class(model::name!("")))).collect()
    }

    fn clauses<'a>(&self, class: ClassId, source: &'a SourceClass) -> Vec<Clause<'a>> {
        let syntax = &source.declaration.syntax;
        let implied = |known| Clause::Implied(Type::raw(self.known(known)));
        let mut clauses = match (source.creation.get(), &syntax.superclass, syntax.kind) {
            (Some(creation), ..) if creation.supertype.class().is_some_and(|parent| self.is_interface(parent)) => {
                vec![implied(Known::Object), Clause::Implied(creation.supertype.clone())]
            }
            (Some(creation), ..) => vec![Clause::Implied(creation.supertype.clone())],
            (_, Some(superclass), _) => vec![Clause::Written(superclass)],
            (.., TypeKind::Enum) => {
                vec![Clause::Implied(Type::Class(self.known(Known::Enum), [Type::raw(class)].into_iter().collect()))]
            }
            (.., TypeKind::Record) => vec![implied(Known::Record)],
            (.., TypeKind::Annotation) => vec![implied(Known::Object), implied(Known::Annotation)],
            _ if self.symbol(class).name == "java/lang/Object" => Vec::new(),
            _ => vec![implied(Known::Object)],
        };
        clauses.extend(syntax.interfaces.iter().map(Clause::Written));
        clauses
    }

    /// The direct supertypes, in the order of [`Binder::parents`]. A class that inherits from itself has only `Object`.
    pub(crate) fn supertypes(&self, class: ClassId) -> &[Type] {
        let symbol = self.symbol(class);
        cached(&symbol.facts.supertypes, || {
            let generic = match &symbol.definition {
                _ if self.is_cyclic(class) => Some(vec![self.object()]),
                Definition::Source(source) => {
                    let scope = source.scope(class, Place::Header);
                    let types = self.clauses(class, source).into_iter().map(|clause| match clause {
                        Clause::Written(ty) => self.resolve_type(&scope, ty, &mut Notes::default()),
                        Clause::Implied(ty) => ty,
                    });
                    Some(types.collect())
                }
                _ => SignatureReader::of_class(self, class).and_then(SignatureReader::supertypes),
            };
            generic.unwrap_or_else(|| self.parents(class).into_iter().map(Type::raw).collect())
        })
        .as_slice()
    }

    pub(crate) fn superclass(&self, class: ClassId) -> Option<ClassId> {
        self.parents(class).first().copied()
    }

    fn ancestry(&self, class: ClassId) -> &Ancestry {
        cached(&self.symbol(class).facts.ancestry, || self.trace_ancestry(class))
    }

    fn trace_ancestry(&self, class: ClassId) -> Ancestry {
        let mut classes = Vec::new();
        let mut seen = FxHashSet::default();
        let mut superclass = Some(class);
        while let Some(next) = superclass.filter(|&next| classes.len() < MAX_ANCESTORS && seen.insert(next)) {
            classes.push(next);
            superclass = self.superclass(next);
        }
        let mut is_cyclic = false;
        let mut next = 0;
        while next < classes.len() && classes.len() < MAX_ANCESTORS {
            let parents = self.parents(classes[next]);
            is_cyclic |= parents.contains(&class);
            classes.extend(parents.into_iter().filter(|&parent| seen.insert(parent)));
            next += 1;
        }
        if classes.len() >= MAX_ANCESTORS {
            self.note_limit(Limit::Ancestors, class, None);
        }
        let object = self.known(Known::Object);
        let all_exist = classes.iter().all(|&ancestor| ancestor == object || self.exists(ancestor));
        let is_complete = all_exist && !is_cyclic && next == classes.len();
        if !seen.contains(&object) {
            classes.push(object);
        }
        Ancestry { classes: classes.into(), is_cyclic, is_complete }
    }

    /// The class, its superclasses from the nearest on, then all its interfaces.
    pub(crate) fn ancestors(&self, class: ClassId) -> &[ClassId] {
        &self.ancestry(class).classes
    }

    pub(crate) fn is_cyclic(&self, class: ClassId) -> bool {
        self.ancestry(class).is_cyclic
    }

    pub(crate) fn is_subclass(&self, sub: ClassId, sup: ClassId) -> bool {
        sub == sup || self.ancestors(sub).contains(&sup)
    }

    /// Whether every supertype was found.
    pub(crate) fn has_known_ancestors(&self, class: ClassId) -> bool {
        self.ancestry(class).is_complete
    }

    /// Whether `sup` could be among the supertypes of `sub` that were not found.
    pub(crate) fn may_be_subclass(&self, sub: ClassId, sup: ClassId) -> bool {
        !self.has_known_ancestors(sub) && !self.symbol(sup).flags.contains(Flags::FINAL)
    }

    /// Like [`Binder::ancestors`], but it caches nothing while a header that they may depend on is in progress.
    fn with_ancestors<T>(&self, class: ClassId, read: impl FnOnce(&[ClassId]) -> T) -> T {
        if self.symbol(class).facts.ancestry.get().is_none() && self.is_resolving_header() {
            read(&self.trace_ancestry(class).classes)
        } else {
            read(self.ancestors(class))
        }
    }

    /// Like [`Binder::is_subclass`], for use while headers are being resolved.
    pub(super) fn extends(&self, sub: ClassId, sup: ClassId) -> bool {
        self.with_ancestors(sub, |ancestors| ancestors.contains(&sup))
    }

    /// A member class that `class` declares or inherits.
    pub(crate) fn member_class(&self, class: ClassId, name: model::Name) -> Option<ClassId> {
        let declared =
            |owner| self.declared_member_class(owner, name).map(|member| (member, self.symbol(member).flags));
        self.declared_member_class(class, name)
            .or_else(|| self.with_ancestors(class, |ancestors| self.inherited(ancestors, declared)))
    }
}
