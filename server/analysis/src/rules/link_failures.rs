//! The link errors that a run throws and the call graph cannot see. They go under the same rules.

use super::describe_link_error;
use super::mismatch::{at_event, handlers_of, loader_origin, refusals};
use crate::Finding;
use crate::check::Run;
use crate::machine::{Incompatibility, LinkError, Refusal};

pub(super) fn check(run: &mut Run<'_>, out: &mut Vec<Finding>) {
    let m = &run.machine;
    for (id, event, refusal) in refusals(m) {
        let Refusal::Unlinked { error, thrown } = refusal else { continue };
        // Code on an uncertain path, or under a `catch`, may be optional.
        if !event.certain || handlers_of(m, id).next().is_some() {
            continue;
        }
        let (loader, error) = &m.identity.link_errors[error];
        let is_about_receiver = matches!(error, LinkError::Incompatible(_, Incompatibility::LacksInterface(_)));
        if !m.is_made_in_code(*loader) && !is_about_receiver {
            continue;
        }
        let (rule, mut message) = describe_link_error(m, error);
        let origin = m.loaders[*loader].made_at.and(loader_origin(m, *loader));
        if origin.is_some() {
            let joint = if matches!(error, LinkError::MissingClass(_)) { " of" } else { ", under" };
            message += &format!("{joint} loader `{}`", m.loaders[*loader].name);
        }
        message += &format!(": {}", thrown.unqualified());
        out.extend(at_event(m, rule, event, error.subject(m), message).map(|mut finding| {
            finding.related.splice(..0, origin);
            finding
        }));
    }
}
