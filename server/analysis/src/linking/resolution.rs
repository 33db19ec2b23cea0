//! Loading and resolving as the machine does, with the reason for each failure.

use std::rc::Rc;

use model::ir::{Call, MemberRef};
use model::loader::{Place, Root};
use model::{Name, descriptor};
use rustc_hash::FxHashMap;

use super::Deployment;
use super::modules::Modules;
use crate::Malformed;
use crate::machine::{ClassId, FieldId, Incompatibility, LinkError, LoaderId, Lookup, Machine, MethodId, Mode};

/// A class file's major version is its Java release plus this.
pub(crate) const VERSION_OFFSET: u16 = 44;
/// Supertypes further up than this are taken to fit.
const MAX_DERIVING: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub error: LinkError,
    /// The class whose declaration fails to link, if the fault is not in the reference itself.
    pub subtype: Option<ClassId>,
}

/// The error is `None` where the outcome is not known.
pub(super) type Linked<T> = Result<T, Option<Rc<Fault>>>;

pub(super) fn fail<T>(error: LinkError) -> Linked<T> {
    Err(Some(Rc::new(Fault { error, subtype: None })))
}

pub(super) struct Resolver<'w> {
    pub world: &'w dyn Deployment,
    /// Only its class table is used: it runs no code.
    pub m: Machine<'w>,
    loaded: FxHashMap<(LoaderId, Name), Linked<ClassId>>,
    /// `None` while a class's supertypes are being checked.
    derived: FxHashMap<ClassId, Option<Linked<()>>>,
    deriving: usize,
    pub modules: Modules<'w>,
}

impl<'w> Resolver<'w> {
    pub fn new(world: &'w dyn Deployment) -> Resolver<'w> {
        let (loaded, derived, deriving) = Default::default();
        Resolver { world, m: Machine::new(world, Mode::EXACT), loaded, derived, deriving, modules: Modules::new(world) }
    }

    /// Loads and derives a class (JVMS 5.3).
    pub fn load(&mut self, loader: LoaderId, name: Name) -> Linked<ClassId> {
        if let Some(known) = self.loaded.get(&(loader, name)) {
            return known.clone();
        }
        let result = match self.m.load(loader, name) {
            Ok(Lookup::Found(class)) => self.derive(class).map(|()| class),
            Ok(Lookup::Missing) if !self.m.may_exist(name) => fail(LinkError::MissingClass(name)),
            Ok(Lookup::Unknown) => self.malformed(loader, name).map_or(Err(None), fail),
            _ => Err(None),
        };
        self.loaded.insert((loader, name), result.clone());
        result
    }

    fn malformed(&self, loader: LoaderId, name: Name) -> Option<LinkError> {
        self.visible_roots(loader).into_iter().find_map(|root| {
            let Malformed { reason, is_misnamed, .. } = self.world.find_class(root, name)?.err()?.clone();
            Some(LinkError::Malformed { name, root, reason, is_misnamed })
        })
    }

    pub fn visible_roots(&self, loader: LoaderId) -> Vec<Root> {
        self.visible_loaders(loader).into_iter().flat_map(|loader| self.m.path_of(loader)).copied().collect()
    }

    /// A loader and all that it delegates to.
    pub fn visible_loaders(&self, loader: LoaderId) -> Vec<LoaderId> {
        let (mut loaders, mut next) = (vec![loader], 0);
        while let Some(&loader) = loaders.get(next) {
            next += 1;
            for step in self.m.loaders[loader].declared.iter().flat_map(|declared| &declared.steps) {
                if let Place::Ask(other) | Place::PathOf(other) = step.place
                    && !loaders.contains(&LoaderId::declared(other))
                {
                    loaders.push(LoaderId::declared(other));
                }
            }
        }
        loaders
    }

    fn derive(&mut self, class: ClassId) -> Linked<()> {
        if self.m.classes[class].in_jdk || self.deriving == MAX_DERIVING {
            return Ok(());
        }
        if let Some(known) = self.derived.get(&class) {
            return known.clone().unwrap_or_else(|| fail(LinkError::Incompatible(class, Incompatibility::Circular)));
        }
        self.derived.insert(class, None);
        self.deriving += 1;
        let result = self.check_declaration(class);
        self.deriving -= 1;
        self.derived.insert(class, Some(result.clone()));
        result
    }

    fn check_declaration(&mut self, class: ClassId) -> Linked<()> {
        let Some(declared) = self.m.classes[class].declared() else { return Ok(()) };
        let newest = self.world.java() + VERSION_OFFSET;
        if declared.version.is_some_and(|version| version > newest || declared.uses_preview && version != newest) {
            return fail(LinkError::TooNew(class));
        }
        let interfaces = declared.interfaces.iter().map(|&name| (name, true));
        let checked =
            interfaces.chain(declared.superclass.map(|name| (name, false))).try_for_each(|(name, is_interface)| {
                match self.class(class, name) {
                    Ok(supertype) => self.judge(class, self.m.check_supertype(class, supertype, is_interface)),
                    // A supertype that is not known leaves the class incomplete, but its own code can be checked.
                    Err(None) => Ok(()),
                    Err(fault) => Err(fault),
                }
            });
        let blame =
            |fault: Rc<Fault>| Rc::new(Fault { error: fault.error.clone(), subtype: fault.subtype.or(Some(class)) });
        checked.and_then(|()| self.judge(class, self.m.check_overrides(class))).map_err(|fault| fault.map(blame))
    }

    /// Drops an error in the code of `from` that only shows a gap in the model.
    pub fn judge<T>(&self, from: ClassId, result: Result<T, LinkError>) -> Linked<T> {
        result.or_else(|error| if self.m.is_gap(from, &error) { Err(None) } else { fail(error) })
    }

    /// Loads a class that the code of `from` names.
    pub fn load_for(&mut self, from: ClassId, name: Name) -> Linked<ClassId> {
        let is_absent = |fault: &Fault| fault.error == LinkError::MissingClass(name);
        let loaded = self.load(self.m.classes[from].loader, name);
        loaded.map_err(|fault| fault.filter(|fault| !(is_absent(fault) && self.m.is_gap(from, &fault.error))))
    }

    /// Resolves a class that the code of `from` names (JVMS 5.4.3.1). For an array, it gives the element class.
    pub fn class(&mut self, from: ClassId, name: Name) -> Linked<ClassId> {
        let name = if name.starts_with('[') { descriptor::element_class(&name).ok_or(None)? } else { name };
        if name == self.m.classes[from].name {
            return Ok(from);
        }
        let class = self.load_for(from, name)?;
        self.judge(from, self.m.check_class_is_accessible(from, class))?;
        match self.modules.denial(&self.m.classes[from], &self.m.classes[class]) {
            Some(denial) => fail(LinkError::Denied(class, denial)),
            None => Ok(class),
        }
    }

    pub fn field(&mut self, from: ClassId, member: MemberRef, is_static: bool, writes: bool) -> Linked<FieldId> {
        let class = self.class(from, member.class)?;
        let field = self.m.check_field(from, class, member, is_static, writes);
        self.judge(from, field)?.ok_or(None)
    }

    /// Gives the class that the call names, and the method.
    pub fn method(&mut self, from: ClassId, call: Call) -> Linked<(ClassId, MethodId)> {
        let class = self.class(from, call.method.class)?;
        if call.method.class.starts_with('[') {
            return Err(None);
        }
        Ok((class, self.judge(from, self.m.check_call(from, class, call))?.ok_or(None)?))
    }
}
