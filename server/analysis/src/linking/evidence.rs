//! Which faults are sure enough to report.
//!
//! Two jars that do not fit together are wrong however the code gets there. A library that is absent altogether, or
//! a JVM that lacks something, is normal for code that this program never takes, so such a fault needs a surer path.

use model::loader::Root;
use model::{Name, name};
use rustc_hash::FxHashMap;

use super::Deployment;
use super::graph::Graph;
use super::reach::{Reach, StepKind};
use super::resolution::Fault;
use crate::machine::{ClassId, Denial, Incompatibility, LinkError};

/// The walk ends at this doubt, up to which jars that do not fit together are reported.
pub(super) const MAX_DOUBT: u8 = 3;
/// For an absence, in a library that has no optional parts.
const MAX_DOUBT_OF_ABSENCE: u8 = 2;
/// For a method that a receiver lacks, since the analysis may pair a call with an object that never gets there.
const MAX_DOUBT_OF_SELECTION: u8 = 2;

#[derive(Default)]
pub(super) struct Libraries {
    with_optional_parts: FxHashMap<Root, bool>,
}

impl Libraries {
    /// Whether an archive says that it can do without some dependency, or looks classes up by name.
    pub fn has_optional_parts(&mut self, world: &dyn Deployment, root: Root) -> bool {
        let is_archive = matches!(root, Root::Archive(path) if !path.ends_with("/classes"));
        is_archive && *self.with_optional_parts.entry(root).or_insert_with(|| shows_optional_parts(world, root))
    }
}

fn shows_optional_parts(world: &dyn Deployment, root: Root) -> bool {
    let in_pom = |entry: &String| {
        let pom = world.resource(root, entry).map(|pom| String::from_utf8_lossy(&pom.bytes).into_owned());
        pom.is_some_and(|pom| pom.contains("<optional>true<") || pom.contains("<scope>provided<"))
    };
    let look_ups =
        [name!("forName"), name!("loadClass"), name!("ClassNotFoundException"), name!("NoClassDefFoundError")];
    let entries = world.entries(root);
    world.manifest_header(root, "Import-Package").is_some_and(|imports| imports.contains("optional"))
        || entries
            .iter()
            .filter(|entry| entry.starts_with("META-INF/maven/") && entry.ends_with("/pom.xml"))
            .any(in_pom)
        || any_class_mentions(world, root, &look_ups)
}

pub(super) fn any_class_mentions(world: &dyn Deployment, root: Root, names: &[Name]) -> bool {
    let class = |entry: &String| {
        let name = entry.strip_suffix(".class").or(entry.strip_suffix(".java"))?;
        world.find_class(root, Name::new(name))?.ok()
    };
    world.entries(root).iter().filter_map(class).any(|class| class.bodies.may_mention(class, None, names))
}

impl<'w> Graph<'w> {
    /// Whether a class is surely the user's own work. An archive of the workspace may have libraries merged into it.
    pub fn is_trusted(&mut self, class: ClassId) -> bool {
        let root = self.resolver.m.classes[class].root;
        self.is_own(class) && !root.is_some_and(|root| self.libraries.has_optional_parts(self.resolver.world, root))
    }

    pub fn is_tentative(&self, root: Root) -> bool {
        self.resolver.world.dependency(root).is_some_and(|dependency| dependency.is_tentative)
    }

    pub fn is_sure(&mut self, fault: &Fault, reach: Reach<'w>) -> bool {
        let mut roots = self.root_of_user(fault, reach).into_iter().chain(self.root_at_fault(fault, reach));
        if roots.any(|root| self.is_tentative(root)) {
            return false;
        }
        let is_absence = match fault.error {
            LinkError::MissingClass(name) => !self.is_left_out_of_this_version(name, fault, reach),
            LinkError::TooNew(_) | LinkError::Denied(_, Denial::Unread { .. }) => true,
            LinkError::Incompatible(
                _,
                Incompatibility::LacksInterface(_)
                | Incompatibility::LambdaLacks { .. }
                | Incompatibility::Unimplemented(_)
                | Incompatibility::ConflictingDefaults(_),
            ) => {
                return reach.doubt <= MAX_DOUBT_OF_SELECTION;
            }
            ref error => error.class().is_some_and(|class| self.resolver.m.classes[class].in_jdk),
        };
        let world = self.resolver.world;
        let user = self.root_of_user(fault, reach);
        match reach.doubt {
            0 => true,
            doubt if is_absence => {
                doubt <= MAX_DOUBT_OF_ABSENCE
                    && !user.is_some_and(|root| self.libraries.has_optional_parts(world, root))
            }
            doubt => doubt <= MAX_DOUBT,
        }
    }

    /// The class whose code or declaration has the reference that fails.
    pub fn user_of(&self, fault: &Fault, reach: Reach<'w>) -> Option<ClassId> {
        fault.subtype.or(match self.steps[reach.site?.step].kind {
            StepKind::Method(method, _) => Some(method.class),
            StepKind::Declaration(class) => Some(class),
            StepKind::Provider { .. } => None,
        })
    }

    pub fn root_of_user(&self, fault: &Fault, reach: Reach<'w>) -> Option<Root> {
        match (self.user_of(fault, reach), self.steps[reach.site?.step].kind) {
            (None, StepKind::Provider { root, .. }) => Some(root),
            (user, _) => self.resolver.m.classes[user?].root,
        }
    }

    /// The root that should hold a missing class: one of which another version has it, or else one with its package.
    pub fn home_of(&self, class: Name, user: ClassId) -> Option<Root> {
        let (world, user) = (self.resolver.world, &self.resolver.m.classes[user]);
        let roots = self.resolver.visible_roots(user.loader);
        let lost_it = |root: &Root| {
            let mut lost = world.dependency(*root).into_iter().flat_map(|dependency| &dependency.lost);
            lost.any(|lost| lost.jar.is_some_and(|jar| world.find_class(jar, class).is_some()))
        };
        // Where the user has the package itself, the package is spread over several libraries.
        let is_shared = user.root.is_some_and(|root| world.has_package(root, class.package()));
        let has_package = |root: &Root| !is_shared && world.has_package(*root, class.package());
        roots.iter().copied().find(lost_it).or_else(|| roots.iter().copied().find(has_package))
    }

    fn is_left_out_of_this_version(&self, class: Name, fault: &Fault, reach: Reach<'w>) -> bool {
        self.user_of(fault, reach).is_some_and(|user| self.home_of(class, user).is_some())
    }
}
