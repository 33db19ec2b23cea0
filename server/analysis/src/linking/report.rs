//! Turns faults into findings: one for each cause, at the workspace's line, with the path and the dependencies.

use model::loader::{Dependency, LostVersion, Root};
use model::{Class, Flags, Name, name};
use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::reach::{Edge, Reach, Site, StepKind};
use super::resolution::Fault;
use super::trial::MAX_TRIALS;
use crate::machine::{ClassId, Denial, Incompatibility, LinkError, LoaderId, MethodId, main_method};
use crate::rules::{self, shadowed_class};
use crate::wording::{abridged, file_name, root_name, short_name};
use crate::{Action, Entry, Finding, Place, Related, Rule};

/// A lost version's classes are not checked for cycles.
const MAX_LINEAGE: usize = 100;

/// What faults have in common if one change to the class path mends them all.
#[derive(PartialEq, Eq, Hash)]
enum Cause {
    Package(&'static str),
    Version(Option<Root>),
    Single(LinkError),
}

fn joined(chain: &[Name]) -> String {
    chain.iter().map(|link| link.as_str()).collect::<Vec<_>>().join(" > ")
}

impl<'w> Graph<'w> {
    pub fn findings(&mut self) -> Vec<Finding> {
        let mut faults = std::mem::take(&mut self.faults);
        faults.sort_by_key(|(_, reach)| reach.doubt);
        let (mut findings, mut causes, mut blamed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        let mut trials = 0..MAX_TRIALS;
        for (fault, reach) in faults {
            let cause = self.cause_of(&fault);
            if causes.contains(&cause) || !self.is_sure(&fault, reach) {
                continue;
            }
            // A jar of the wrong version has many faults. Those on unsure paths add nothing to the first.
            let home = self.root_at_fault(&fault, reach);
            let is_new = home.is_none_or(|home| !blamed.contains(&home)) || reach.doubt <= 1;
            if is_new && trials.next().and_then(|_| self.is_refuted(&fault, reach)) != Some(true) {
                blamed.extend(home);
                causes.insert(cause);
                findings.extend(self.finding_of(&fault, reach, home));
            }
        }
        for (shadowing, reach) in self.shadowings() {
            let (message, mut related) = shadowed_class::describe(self.resolver.world, &self.resolver.m, &shadowing);
            related.extend(
                [shadowing.winner, shadowing.hidden_root].into_iter().filter_map(|root| self.declaration(root)),
            );
            let class = self.resolver.m.classes[shadowing.class].name;
            let use_of = format!("uses `{}`", short_name(class));
            findings.extend(self.finding(&shadowed_class::RULE, message, reach, &use_of, related).map(
                |mut finding| {
                    finding.witness.classes.push(class);
                    finding
                },
            ));
        }
        findings
    }

    fn root_of(&self, class: ClassId) -> Option<Root> {
        self.resolver.m.classes[class].root
    }

    fn cause_of(&self, fault: &Fault) -> Cause {
        match fault.error {
            LinkError::MissingClass(name) => Cause::Package(name.package()),
            LinkError::Denied(class, Denial::Unexported { .. } | Denial::Unread { .. }) => {
                Cause::Package(self.resolver.m.classes[class].name.package())
            }
            LinkError::TooNew(class) => Cause::Version(self.root_of(class)),
            ref error => Cause::Single(error.clone()),
        }
    }

    /// The root that has, or should have, the class that a fault is about.
    pub fn root_at_fault(&self, fault: &Fault, reach: Reach<'w>) -> Option<Root> {
        match fault.error {
            LinkError::MissingClass(name) => self.home_of(name, self.user_of(fault, reach)?),
            LinkError::Malformed { root, .. } => Some(root),
            LinkError::MissingMember(class, _) => self.root_lacking_member(class, fault, reach),
            ref error => self.root_of(error.class()?).filter(|root| !matches!(root, Root::Jdk(_))),
        }
    }

    /// The member may have been inherited from another library, and a library fits its own code.
    fn root_lacking_member(&self, class: ClassId, fault: &Fault, reach: Reach<'w>) -> Option<Root> {
        let (classes, user) = (&self.resolver.m.classes, self.root_of_user(fault, reach));
        let supertypes = classes[class].supertypes.iter().filter(|&&each| !classes[each].in_jdk);
        supertypes.filter_map(|&each| self.root_of(each)).min_by_key(|&root| {
            let lost = self.resolver.world.dependency(root).map_or(&[][..], |dependency| &dependency.lost);
            (!lost.iter().any(|lost| self.has_what_is_missing(lost, &fault.error)), Some(root) == user, lost.is_empty())
        })
    }

    fn finding_of(&self, fault: &Fault, reach: Reach<'w>, home: Option<Root>) -> Option<Finding> {
        let m = &self.resolver.m;
        let (rule, mut message) = rules::describe_link_error(m, &fault.error);
        let user = self.user_of(fault, reach);
        let subject = fault.error.subject(m);
        let mut related = Vec::new();
        if let Some(subtype) = fault.subtype.filter(|&subtype| m.classes[subtype].name != subject) {
            let message = format!("`{}` inherits from `{}`", m.class_name(subtype), short_name(subject));
            related.extend(m.classes[subtype].declared_at().map(|place| Related { place, message }));
        }
        if let Some(class) = fault.error.class().filter(|&class| !m.classes[class].in_jdk) {
            let message = format!("this is the `{}` that is loaded", m.class_name(class));
            related.extend(m.classes[class].declared_at().map(|place| Related { place, message }));
        }
        let user_root = self.root_of_user(fault, reach).filter(|&root| Some(root) != home);
        related.extend(user_root.into_iter().chain(home).filter_map(|root| self.declaration(root)));

        let is_provider = matches!(self.steps[reach.site?.step].kind, StepKind::Provider { .. });
        let throws = match fault.error {
            LinkError::MissingClass(_) if is_provider && fault.subtype.is_none() => {
                name!("java/util/ServiceConfigurationError")
            }
            ref error => error.thrown_class(),
        };
        if let LinkError::MissingMember(class, _) = fault.error {
            let inherited_from = home.filter(|&home| Some(home) != self.root_of(class));
            message.extend(inherited_from.map(|home| format!(", nor has its supertype in {}", file_name(home))));
        }
        let needed_by = user.filter(|&user| !self.is_own(user)).and(user_root);
        message.extend(needed_by.map(|root| format!(", in code of {}", root_name(self.resolver.world, root))));
        message += &format!(": {}", throws.unqualified());
        message.extend(home.and_then(|home| self.lost_version(home, &fault.error)).map(|text| format!("; {text}")));

        let needed = fault.subtype.map_or(subject, |subtype| m.classes[subtype].name);
        let mut finding = self.finding(rule, message, reach, &format!("needs `{}`", short_name(needed)), related)?;
        finding.witness.classes.push(subject);
        finding.witness.throws = Some(throws);
        Some(finding)
    }

    /// The line that puts a root on the path.
    fn declaration(&self, root: Root) -> Option<Related> {
        let Dependency { chain, declared_at, .. } = self.resolver.world.dependency(root)?;
        let (line, name) = ((*declared_at)?, root_name(self.resolver.world, root));
        let message = match chain.is_empty() {
            true => format!("{name} is put on the path here"),
            false => format!("{name} is pulled in by {}", joined(chain)),
        };
        Some(Related { place: Place::Line { path: line.path, line: line.line }, message })
    }

    fn has_what_is_missing(&self, lost: &LostVersion, error: &LinkError) -> bool {
        let m = &self.resolver.m;
        let find = |name| self.resolver.world.find_class(lost.jar?, name)?.ok();
        let (class, name, descriptor) = match *error {
            LinkError::MissingClass(class) => return find(class).is_some(),
            LinkError::MissingMember(class, member) => (class, member.name, member.descriptor),
            LinkError::Incompatible(class, Incompatibility::Unimplemented(id)) => {
                (class, m.method(id).name, m.method(id).descriptor)
            }
            _ => return false,
        };
        let lineage = |&class: &ClassId| {
            std::iter::successors(find(m.classes[class].name), |class| find(class.superclass?)).take(MAX_LINEAGE)
        };
        let has_it = |class: &Class| {
            let is_usable = |index: usize| {
                matches!(error, LinkError::MissingMember(..)) || !class.methods[index].flags.contains(Flags::ABSTRACT)
            };
            class.method_index(name, descriptor).is_some_and(is_usable) || class.field_index(name, descriptor).is_some()
        };
        m.classes[class].supertypes.iter().flat_map(lineage).any(has_it)
    }

    /// Says which version lost to the one in `home`: if possible, one that has what is missing.
    fn lost_version(&self, home: Root, error: &LinkError) -> Option<String> {
        let world = self.resolver.world;
        let versions = &world.dependency(home)?.lost;
        let with_it = versions.iter().find(|lost| self.has_what_is_missing(lost, error));
        let lost = with_it.or(versions.first())?;
        let asker = if lost.chain.is_empty() { "the build".into() } else { joined(&lost.chain) };
        let has = if with_it.is_some() { "has it and " } else { "" };
        Some(format!("{} won over {}, which {has}is asked for by {asker}", root_name(world, home), lost.version))
    }

    fn place(&self, site: Site<'w>) -> Option<Place> {
        let origin = |class: ClassId| Some(self.resolver.m.classes[class].declared()?.origin);
        Some(match self.steps[site.step].kind {
            StepKind::Method(MethodId { class, .. }, _) | StepKind::Declaration(class) => {
                Place::Code { origin: origin(class)?, span: site.span }
            }
            StepKind::Provider { line, .. } => line,
        })
    }

    /// The code at a site, as the subject of a sentence.
    fn subject(&self, site: Site<'w>) -> String {
        match self.steps[site.step].kind {
            StepKind::Method(method, Edge::Verification) => {
                format!("verifying {}", self.resolver.m.code_in(method, site.span))
            }
            StepKind::Method(method, _) => self.resolver.m.code_in(method, site.span),
            StepKind::Declaration(class) => format!("loading `{}`", self.resolver.m.class_name(class)),
            StepKind::Provider { service, .. } => format!("the service file of `{}`", short_name(service)),
        }
    }

    /// What leads into the step of a site, as the rest of a sentence.
    fn predicate(&self, site: Site<'w>) -> String {
        let m = &self.resolver.m;
        match self.steps[site.step].kind {
            StepKind::Method(method, Edge::Initializer) => format!("starts `{}`", m.class_name(method.class)),
            StepKind::Method(method, Edge::Verification) => {
                format!("links `{}`, so all its methods are verified", m.class_name(method.class))
            }
            StepKind::Method(_, Edge::Callback) => {
                format!("makes an object on which {} can be called", self.subject(site))
            }
            StepKind::Method(_, Edge::Closure) => format!("makes a function that runs {}", self.subject(site)),
            StepKind::Method(_, Edge::Call) | StepKind::Declaration(_) => format!("calls {}", self.subject(site)),
            StepKind::Provider { service, provider, .. } => {
                format!("can load `{}` as a provider of `{}`", short_name(provider), short_name(service))
            }
        }
    }

    /// `last` says what the innermost site does, and `more` follows the path to it.
    fn finding(
        &self,
        rule: &Rule,
        message: String,
        reach: Reach<'w>,
        last: &str,
        more: Vec<Related>,
    ) -> Option<Finding> {
        let path = self.path_to(reach);
        let step = |&index: &usize| {
            let predicate = index.checked_sub(1).map_or(last.to_owned(), |inner| self.predicate(path[inner]));
            Some(Related {
                place: self.place(path[index])?,
                message: format!("{} {predicate}", self.subject(path[index])),
            })
        };
        let mut finding = Finding::new(rule, self.own_place(&path)?, message);
        finding.related = abridged(&Vec::from_iter((0..path.len()).rev()), step);
        finding.related.extend(more);
        finding.witness.entries.extend(self.entry_at(*path.last()?));
        Some(finding)
    }

    /// The innermost of the workspace's lines on a path. One that starts in a dependency's service file has none.
    fn own_place(&self, path: &[Site<'w>]) -> Option<Place> {
        path.iter().find_map(|&site| match self.steps[site.step].kind {
            StepKind::Method(MethodId { class, .. }, _) | StepKind::Declaration(class) => {
                self.place(site).filter(|_| self.is_own(class))
            }
            StepKind::Provider { line, root, .. } => {
                let declared = self.declaration(root).map_or(line, |declaration| declaration.place);
                self.steps[site.step].from.is_none().then_some(declared)
            }
        })
    }

    pub fn entry_at(&self, root: Site<'w>) -> Option<Entry> {
        let (m, first_use) = (&self.resolver.m, Action::Initialize { host: None });
        let entry = |class, loader: LoaderId, action| Some(Entry { class, loader: loader.index(), action });
        let main_of = |class: ClassId| main_method(m.classes[class].declared()?, m.world.java());
        let (class, action) = match self.steps[root.step].kind {
            StepKind::Provider { provider, loader, .. } => {
                return entry(provider, loader, Action::Call { name: name!("<init>"), descriptor: name!("()V") });
            }
            StepKind::Declaration(class) => (class, first_use),
            StepKind::Method(id, _) => match m.method(id) {
                _ if main_of(id.class) == Some(id.index) => (id.class, Action::Main),
                method if method.name == "<clinit>" => (id.class, first_use),
                method => (id.class, Action::Call { name: method.name, descriptor: method.descriptor }),
            },
        };
        entry(m.classes[class].name, m.classes[class].loader, action)
    }
}
