//! The wording that the rules about two classes of one name share.

use crate::machine::{ClassId, Event, Fact, Machine, Test};
use crate::{Finding, Related, Rule};

/// The test of an event that failed only because of loaders, with the class that it got and the one that it wanted.
pub(super) fn mismatch(event: &Event) -> Option<(Test, ClassId, ClassId)> {
    if let Fact::Mismatch { test, actual, expected } = event.fact { Some((test, actual, expected)) } else { None }
}

/// "`Codec` of loader `app`".
pub(super) fn with_loader(m: &Machine<'_>, class: ClassId) -> String {
    format!("`{}` of loader `{}`", m.class_name(class), m.loaders[m.classes[class].loader].name)
}

/// A finding at the user's line, with the way there and where each of the two classes comes from.
pub(super) fn describe(
    m: &Machine<'_>,
    rule: &Rule,
    event: &Event,
    classes: [ClassId; 2],
    message: String,
) -> Option<Finding> {
    let (_, place) = m.own_site(m.stack(event.at))?;
    let mut finding = Finding::new(rule, place, message);
    finding.related = classes.into_iter().flat_map(|class| provenance(m, class)).collect();
    finding.related.extend(m.steps_to(event.at));
    finding.witness.classes.push(m.classes[classes[1]].name);
    Some(finding)
}

fn provenance(m: &Machine<'_>, id: ClassId) -> Vec<Related> {
    let (class, mut steps) = (&m.classes[id], Vec::new());
    let loader = &m.loaders[class.loader];
    let name = &loader.name;
    steps.extend(
        m.loader_place(class.loader).map(|place| Related { place, message: format!("loader `{name}` is made here") }),
    );
    if loader.declared.is_none() {
        let in_loader =
            |site: &crate::machine::Site| m.extends(m.frame(site.frame).class, model::name!("java/lang/ClassLoader"));
        let defining = m.stack(class.defined_at).find(in_loader);
        steps.extend(
            defining.and_then(|site| m.step(site, format!("`{name}` defines its own `{}` here", m.class_name(id)))),
        );
    }
    let from_file = m.runtime_class(id).declared_at.filter(|_| !class.in_jdk);
    steps.extend(
        from_file.map(|place| Related { place, message: format!("{} comes from this file", with_loader(m, id)) }),
    );
    steps
}
