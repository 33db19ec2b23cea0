//! Tells the user where a limit or a budget kept a check from going on.

use std::collections::BTreeSet;

use analysis::Place;
use analysis::check::schedule::Job;
use model::{Origin, Span};

use super::snapshot::Snapshot;

impl Snapshot {
    /// One for each limit on source that was passed.
    pub(super) fn limit_notices(&self) -> impl Iterator<Item = String> {
        self.exact.passed_limits().into_iter().filter_map(|(limit, files)| {
            let (&path, &offset) = files.first_key_value()?;
            let at = self.locate(Place::Code { origin: Origin::Source(path), span: Span::new(offset, offset) });
            let others = if files.len() > 1 { format!(" (and in {} more)", files.len() - 1) } else { String::new() };
            Some(format!("{}:{}{others}: {limit}, so that part is not analysed", at.path, at.line))
        })
    }

    pub(super) fn budget_notice(&self, unfinished: &[Job]) -> Option<String> {
        let files = unfinished.iter().filter_map(|&job| Some(self.display_path(&self.exact.file_of(job)?)));
        let files = Vec::from_iter(files.collect::<BTreeSet<_>>());
        let names = project::abridged(&files);
        (!files.is_empty())
            .then(|| format!("{names}: a run passed the limit on its steps, so the rest of it is unknown"))
    }
}
