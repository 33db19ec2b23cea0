//! Which link errors are real, and those that a run throws.
//!
//! The call graph of `linking` reports for the loaders that are data. A run adds what only it can know: the loaders
//! that code makes, and which object a call meets. It throws in compiled code under any loader, since what follows such
//! an error does not happen.

use model::Name;
use model::ir::{Call, InvokeKind};
use model::loader::Root;

use super::{
    ClassId, Flow, Incompatibility, LinkError, LoadedClass, LoaderId, Lookup, Machine, MethodId, Refusal, Value,
};

impl Machine<'_> {
    /// Whether the JDK that is read is another than the one that runs the code.
    fn has_other_jdk(&self) -> bool {
        self.world.jdk_version() != Some(self.world.java())
    }

    /// Whether a class that no loader finds may be there all the same.
    pub fn may_exist(&self, class: Name) -> bool {
        // Java 11 dropped the enterprise packages, and the JDK's internals change with each release.
        let enterprise = ["javax/", "org/omg/", "javafx/"].iter().filter(|_| self.world.java() < 11);
        let mut in_jdk = ["java/", "jdk/", "sun/", "com/sun/"].iter().chain(enterprise);
        self.world.may_be_provided(class) || self.has_other_jdk() && in_jdk.any(|prefix| class.starts_with(prefix))
    }

    /// Whether an error in the code of `from` only shows a gap in the model, or is the compiler's to report.
    pub fn is_gap(&self, from: ClassId, error: &LinkError) -> bool {
        let sources = self.classes[from].root.filter(|root| matches!(root, Root::Sources(_)));
        let Some(class) = error.class() else {
            let LinkError::MissingClass(name) = *error else { return false };
            return sources.is_some_and(|sources| !self.world.counts_on(sources, name));
        };
        let declarations = || self.classes[class].supertypes.iter().filter_map(|&each| self.classes[each].declared());
        let is_for_javac =
            sources.is_some_and(|sources| declarations().all(|each| self.world.is_compiled_against(sources, each)));
        // An annotation processor may add members to a source class.
        let is_generated = matches!(
            error,
            LinkError::MissingMember(..) | LinkError::Incompatible(_, Incompatibility::Unimplemented(_))
        ) && declarations().any(|each| each.may_gain_members);
        is_for_javac || is_generated || self.has_other_jdk() && self.classes[class].in_jdk
    }

    pub fn is_made_in_code(&self, loader: LoaderId) -> bool {
        self.loaders[loader].declared.is_none()
    }

    /// Throws a link error in the code of `from`, if it is real.
    pub(super) fn fail_to_link(&mut self, from: ClassId, error: LinkError) -> Flow<()> {
        if self.is_gap(from, &error) || matches!(error, LinkError::MissingClass(name) if self.may_exist(name)) {
            return Ok(());
        }
        let refusal = Refusal::Unlinked { error: self.identity.link_errors.len(), thrown: error.thrown_class() };
        self.identity.link_errors.push((self.classes[from].loader, error));
        Err(self.refuse(refusal))
    }

    /// The workspace's own class files are linked before they start (JVMS 5.5).
    pub(super) fn link(&mut self, class: ClassId) -> Flow<()> {
        let LoadedClass { loader, name, .. } = self.classes[class];
        let is_checked = self.is_built(class) && !self.is_made_in_code(loader) && self.is_own(class);
        let thrown = is_checked.then(|| self.world.link_error(loader.index(), name)).flatten();
        thrown.map_or(Ok(()), |thrown| Err(self.refuse(Refusal::Unlinkable { thrown })))
    }

    fn is_built(&self, class: ClassId) -> bool {
        !self.classes[class].in_jdk && self.classes[class].declared().is_some_and(|class| !class.origin.is_source())
    }

    /// A reference gave nothing. `check` says why, given the class that it names.
    pub(super) fn explain_unresolved<T>(
        &mut self,
        from: ClassId,
        class: Name,
        check: impl FnOnce(&mut Self, ClassId) -> Result<T, LinkError>,
    ) -> Flow<()> {
        let loader = self.classes[from].loader;
        if !(self.is_made_in_code(loader) || self.is_built(from)) || class.starts_with('[') {
            return Ok(());
        }
        let lookup = self.load(loader, class)?;
        self.check_lookup(from, class, lookup, check)
    }

    pub(super) fn link_supertype(
        &mut self,
        class: ClassId,
        name: Name,
        lookup: Lookup,
        is_interface: bool,
    ) -> Flow<()> {
        self.check_lookup(class, name, lookup, |m, supertype| m.check_supertype(class, supertype, is_interface))
    }

    fn check_lookup<T>(
        &mut self,
        from: ClassId,
        name: Name,
        lookup: Lookup,
        check: impl FnOnce(&mut Self, ClassId) -> Result<T, LinkError>,
    ) -> Flow<()> {
        let error = match lookup {
            Lookup::Found(class) => check(self, class).err(),
            Lookup::Missing => Some(LinkError::MissingClass(name)),
            Lookup::Unknown => None,
        };
        error.map_or(Ok(()), |error| self.fail_to_link(from, error))
    }

    /// Checks that an object can take a call (JVMS 6.5, `invokeinterface` and `invokevirtual`).
    pub(super) fn check_receiver(&mut self, from: ClassId, call: Call, method: MethodId, receiver: Value) -> Flow<()> {
        // Sources fit what they are compiled against, and an intrinsic's object may only stand in for the real one.
        let Some(class) = self.class_of(receiver).filter(|&class| self.is_built(class)) else { return Ok(()) };
        let mut error = None;
        if call.kind == InvokeKind::Interface
            && let Some(interface) = self.resolve_class(from, call.method.class)?
        {
            error = self.check_implements(class, interface).err();
        }
        if error.is_none() && self.is_made_in_code(self.classes[class].loader) {
            error = self.check_selection(class, method).err();
        }
        error.map_or(Ok(()), |error| self.fail_to_link(class, error))
    }
}
