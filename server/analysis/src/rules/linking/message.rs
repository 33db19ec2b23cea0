//! Words a link error, and the lines of the build that lead to it.

use model::loader::{Dependency, Root};
use model::{Name, name};

use crate::classes::{Classes, Fault, LinkError};
use crate::reach::Blame;
use crate::rules::{
    illegal_access, incompatible_class_change, malformed_class, missing_class, missing_member,
    unsupported_class_version, verify_error,
};
use crate::wording::{file_name, root_name, short_name};
use crate::{Cause, Finding, Place, Related, Rule, World};

/// The rule that a link error goes under, and what is wrong.
pub(super) fn headline(classes: &Classes<'_>, error: &LinkError) -> (&'static Rule, String) {
    match *error {
        LinkError::MissingClass(name) => (&missing_class::RULE, missing_class::describe(name)),
        LinkError::MissingMember(class, member) => {
            (&missing_member::RULE, missing_member::describe(classes, class, member))
        }
        LinkError::Incompatible(class, how) => {
            (&incompatible_class_change::RULE, incompatible_class_change::describe(classes, class, how))
        }
        LinkError::Denied(class, denial) => (&illegal_access::RULE, illegal_access::describe(classes, class, denial)),
        LinkError::TooNew(class) => {
            (&unsupported_class_version::RULE, unsupported_class_version::describe(classes, class))
        }
        LinkError::Malformed { name, ref reason, .. } => {
            (&malformed_class::RULE, malformed_class::describe(name, reason))
        }
        LinkError::Unverifiable { class, method, ref reason } => {
            (&verify_error::RULE, verify_error::describe(classes, class, method, reason))
        }
    }
}

/// A finding for a fault under a declared loader. The way to it has yet to be put before its steps.
pub(crate) fn describe(classes: &Classes<'_>, fault: &Fault, blame: &Blame, place: Place) -> Finding {
    let (world, error) = (classes.world, &fault.error);
    let (rule, mut message) = headline(classes, error);
    let subject = error.subject(classes);
    let is_listed_provider = blame.user.is_none() && matches!(error, LinkError::MissingClass(_));
    let throws = if is_listed_provider { name!("java/util/ServiceConfigurationError") } else { error.thrown_class() };
    let user_root = blame.user_root.filter(|&root| Some(root) != blame.culprit);

    if let LinkError::MissingMember(class, _) = *error
        && let Some(inherited_from) = blame.culprit.filter(|&culprit| Some(culprit) != classes[class].root)
    {
        message += &format!(", nor has its supertype in {}", file_name(inherited_from));
    }
    if let Some(library) = user_root.filter(|_| blame.user.is_some_and(|user| !classes.is_own(user))) {
        message += &format!(", in code of {}", root_name(world, library));
    }
    message += &format!(": {}", throws.unqualified());
    if let Some(lost) = lost_version(classes, blame, error) {
        message += &format!("; {lost}");
    }

    let mut finding = Finding::new(rule, place, message);
    if let Some(subtype) = fault.subtype.filter(|&subtype| classes[subtype].name != subject) {
        let message = format!("`{}` inherits from `{}`", classes.class_name(subtype), short_name(subject));
        finding.related.extend(classes[subtype].declared_at().map(|place| Related { place, message }));
    }
    if let Some(class) = error.class().filter(|&class| !classes[class].in_jdk) {
        let message = format!("this is the `{}` that is loaded", classes.class_name(class));
        finding.related.extend(classes[class].declared_at().map(|place| Related { place, message }));
    }
    finding.related.extend(user_root.into_iter().chain(blame.culprit).filter_map(|root| declaration(world, root)));
    finding.cause = Some(Cause::ClassPath(blame.cause(classes, error)));
    finding.witness.classes.push(subject);
    finding.witness.throws = Some(throws);
    finding
}

/// The line that puts a root on the path.
pub(crate) fn declaration(world: &dyn World, root: Root) -> Option<Related> {
    let Dependency { chain, declared_at, .. } = world.dependency(root)?;
    let (line, name) = ((*declared_at)?, root_name(world, root));
    let message = if chain.is_empty() {
        format!("{name} is put on the path here")
    } else {
        format!("{name} is pulled in by {}", joined(chain))
    };
    Some(Related { place: Place::Line { path: line.path, line: line.line }, message })
}

/// Says which version lost to the culprit: if possible, one that has what is missing.
fn lost_version(classes: &Classes<'_>, blame: &Blame, error: &LinkError) -> Option<String> {
    let versions = blame.lost_versions(classes, error);
    let &(lost, has_it) = versions.iter().find(|(_, has_it)| *has_it).or(versions.first())?;
    let asker = if lost.chain.is_empty() { "the build".into() } else { joined(&lost.chain) };
    let has = if has_it { "has it and " } else { "" };
    let winner = root_name(classes.world, blame.culprit?);
    Some(format!("{winner} won over {}, which {has}is asked for by {asker}", lost.version))
}

fn joined(chain: &[Name]) -> String {
    chain.iter().map(|link| link.as_str()).collect::<Vec<_>>().join(" > ")
}
