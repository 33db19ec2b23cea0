//! Loading and resolving as the machine does, with the reason for each failure.

use std::rc::Rc;

use model::ir::{Call, MemberRef};
use model::loader::{Place, Root};
use model::{Name, descriptor};
use rustc_hash::FxHashMap;

use super::Deployment;
use crate::machine::{ClassId, Denial, FieldId, Incompatibility, LinkError, LoaderId, Lookup, Machine, MethodId, Mode};

/// A class file's major version is its Java release plus this.
pub(crate) const VERSION_OFFSET: u16 = 44;
/// Before this release, the class path may use the JDK's internals.
const FIRST_JAVA_THAT_ENFORCES_EXPORTS: u16 = 16;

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
    /// The module that keeps each class of the JDK to itself, if one does.
    concealed: FxHashMap<ClassId, Option<Name>>,
    /// The packages that options and manifests export, as `module/package`.
    added_exports: Vec<String>,
}

impl<'w> Resolver<'w> {
    pub fn new(world: &'w dyn Deployment) -> Resolver<'w> {
        let (loaded, derived, concealed) = Default::default();
        let m = Machine::new(world, Mode::EXACT);
        Resolver { world, m, loaded, derived, concealed, added_exports: exports_in(world.jvm_options()) }
    }

    /// The launcher honours these headers of the main jar.
    pub fn add_exports_of(&mut self, root: Root) {
        for header in ["Add-Exports", "Add-Opens"].iter().filter_map(|name| self.world.manifest_header(root, name)) {
            self.added_exports.extend(header.split_whitespace().map(str::to_owned));
        }
    }

    /// Loads and derives a class (JVMS 5.3).
    pub fn load(&mut self, loader: LoaderId, name: Name) -> Linked<ClassId> {
        if let Some(known) = self.loaded.get(&(loader, name)) {
            return known.clone();
        }
        let result = match self.m.load(loader, name) {
            Ok(Lookup::Found(class)) => self.derive(class).map(|()| class),
            Ok(Lookup::Missing) if !self.may_exist(name) => fail(LinkError::MissingClass(name)),
            Ok(Lookup::Unknown) => self.malformed(loader, name).map_or(Err(None), fail),
            _ => Err(None),
        };
        self.loaded.insert((loader, name), result.clone());
        result
    }

    /// Whether the JDK that is read is another than the one that runs the code.
    fn has_other_jdk(&self) -> bool {
        self.world.jdk_version() != Some(self.world.java())
    }

    fn may_exist(&self, class: Name) -> bool {
        // Java 11 dropped the enterprise packages, and the JDK's internals change with each release.
        let enterprise = ["javax/", "org/omg/", "javafx/"].iter().filter(|_| self.world.java() < 11);
        let mut in_jdk = ["java/", "jdk/", "sun/", "com/sun/"].iter().chain(enterprise);
        self.world.may_be_provided(class) || self.has_other_jdk() && in_jdk.any(|prefix| class.starts_with(prefix))
    }

    fn malformed(&self, loader: LoaderId, name: Name) -> Option<LinkError> {
        self.visible_roots(loader).into_iter().find_map(|root| {
            let reason = self.world.find_class(root, name)?.err()?.reason.clone();
            Some(LinkError::Malformed { name, root, reason })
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
        if self.m.classes[class].in_jdk {
            return Ok(());
        }
        if let Some(known) = self.derived.get(&class) {
            return known.clone().unwrap_or_else(|| fail(LinkError::Incompatible(class, Incompatibility::Circular)));
        }
        self.derived.insert(class, None);
        let result = self.check_declaration(class);
        self.derived.insert(class, Some(result.clone()));
        result
    }

    fn check_declaration(&mut self, class: ClassId) -> Linked<()> {
        let Some(declared) = self.m.classes[class].declared() else { return Ok(()) };
        if declared.version.is_some_and(|version| version > self.world.java() + VERSION_OFFSET) {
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
        result.or_else(|error| {
            let Some(class) = error.class() else { return fail(error) };
            let supertypes = self.m.classes[class].supertypes.iter();
            let declarations = || supertypes.clone().filter_map(|&each| self.m.classes[each].declared());
            let is_source = self.m.classes[from].declared().is_some_and(|from| from.origin.is_source());
            let is_for_javac = is_source && declarations().all(|each| self.world.is_compiled_against(each));
            // An annotation processor may add members to a source class.
            let is_generated = matches!(
                error,
                LinkError::MissingMember(..) | LinkError::Incompatible(_, Incompatibility::Unimplemented(_))
            ) && declarations().any(|each| each.origin.is_source() && !each.annotations.is_empty());
            let varies = self.has_other_jdk() && self.m.classes[class].in_jdk;
            if is_for_javac || is_generated || varies { Err(None) } else { fail(error) }
        })
    }

    /// Loads a class that the code of `from` names.
    pub fn load_for(&mut self, from: ClassId, name: Name) -> Linked<ClassId> {
        self.load(self.m.classes[from].loader, name).map_err(|fault| {
            let is_source = self.m.classes[from].declared().is_some_and(|from| from.origin.is_source());
            let is_absent = |fault: &Fault| matches!(fault.error, LinkError::MissingClass(missing) if missing == name);
            // Source that names a class which it cannot be compiled against is javac's business.
            fault.filter(|fault| !(is_source && is_absent(fault) && !self.world.is_on_compile_path(name)))
        })
    }

    /// Resolves a class that the code of `from` names (JVMS 5.4.3.1). For an array, it gives the element class.
    pub fn class(&mut self, from: ClassId, name: Name) -> Linked<ClassId> {
        let name = if name.starts_with('[') { descriptor::element_class(&name).ok_or(None)? } else { name };
        if name == self.m.classes[from].name {
            return Ok(from);
        }
        let class = self.load_for(from, name)?;
        self.judge(from, self.m.check_class_is_accessible(from, class))?;
        match self.concealing_module(class) {
            Some(module) if !self.m.classes[from].in_jdk => {
                fail(LinkError::Denied(class, Denial::Unexported { module }))
            }
            _ => Ok(class),
        }
    }

    fn concealing_module(&mut self, class: ClassId) -> Option<Name> {
        if !self.m.classes[class].in_jdk || self.world.java() < FIRST_JAVA_THAT_ENFORCES_EXPORTS {
            return None;
        }
        let package = self.m.classes[class].name.package();
        *self.concealed.entry(class).or_insert_with(|| {
            let (module, _) = self.world.jdk_module(package)?;
            let is_exported = module.exports.iter().any(|export| export.package == package && export.to.is_empty())
                || self.added_exports.contains(&format!("{}/{}", module.name, package.replace('/', ".")));
            (!is_exported).then_some(module.name)
        })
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

/// The `module/package` of each `--add-exports` and `--add-opens`, whichever module it is for.
fn exports_in(options: &[String]) -> Vec<String> {
    let words: Vec<_> = options.iter().flat_map(|option| option.split(['=', ' '])).collect();
    let pairs = words.windows(2).filter(|pair| matches!(pair[0], "--add-exports" | "--add-opens"));
    pairs.map(|pair| pair[1].to_owned()).collect()
}
