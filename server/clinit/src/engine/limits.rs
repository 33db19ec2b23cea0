//! Tells the user what a check did not cover, and why.

use std::collections::BTreeSet;

use analysis::{Entry, Place};
use model::loader::Root;
use model::{Origin, Span};

use super::check::Report;
use super::snapshot::Snapshot;

/// How much of the workspace a check covered.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// A sentence for each thing that could not be checked. `failure` is the first.
    pub incomplete: Vec<String>,
    /// Why the check must not count as passed, whatever it found.
    pub failure: Option<String>,
}

impl Snapshot {
    /// `report` must still have all its findings.
    pub fn coverage(&self, report: &Report) -> Coverage {
        let mut incomplete = [&self.project().incomplete[..], &report.notices].concat();
        let failure = self.build_failure().or_else(|| self.why_nothing_was_checked(report, &incomplete));
        if let Some(failure) = &failure {
            incomplete.insert(0, failure.clone());
        }
        Coverage { incomplete, failure }
    }

    pub fn build_failure(&self) -> Option<String> {
        self.project().build_failed.then(|| "the build ran, but did not give all of the class path".to_owned())
    }

    fn why_nothing_was_checked(&self, report: &Report, incomplete: &[String]) -> Option<String> {
        // Files such as `package-info.java` declare no class, and are checked in full all the same.
        let has_only_empty_files = report.summary.files > 0 && incomplete.is_empty();
        if report.summary.classes > 0 || !report.findings.is_empty() || has_only_empty_files {
            return None;
        }
        let project = self.project();
        let is_whole = (0..project.units.len()).all(|unit| self.selection.includes(project, unit));
        let place = if is_whole { project.root.display().to_string() } else { "that module or scope".to_owned() };
        Some(format!("nothing was checked: no class was found in the Java files, class files or archives of {place}"))
    }

    /// One for each limit on source that was passed, and one for all files whose declarations do not parse.
    pub(super) fn limit_notices(&self) -> impl Iterator<Item = String> {
        let mut notices = Vec::new();
        let mut explained = BTreeSet::new();
        for (limit, files) in self.exact.passed_limits() {
            let Some((&path, &offset)) = files.first_key_value() else { continue };
            let at = self.locate(Place::Code { origin: Origin::Source(path), span: Span::new(offset, offset) });
            let others = if files.len() > 1 { format!(" (and in {} more)", files.len() - 1) } else { String::new() };
            notices.push(format!("{}:{}{others}: {limit}, so that part is not analysed", at.path, at.line));
            explained.extend(files.into_keys());
        }

        let mut broken = BTreeSet::new();
        for (&root, tree) in &self.inputs.trees {
            if self.selection.includes(self.project(), self.inputs.unit_of(Root::Sources(root))) {
                let files = tree.files.values().filter_map(|slot| slot.if_parsed());
                let files = files.filter(|file| file.has_errors() && !explained.contains(&file.path()));
                broken.extend(files.map(|file| self.display_path(&file.path())));
            }
        }
        if !broken.is_empty() {
            let names = project::abridged(&Vec::from_iter(broken));
            notices.push(format!("{names}: a declaration is not valid Java, so that part is not analysed"));
        }
        notices.into_iter()
    }

    pub(super) fn budget_notice(&self, unfinished: &[Entry]) -> Option<String> {
        let files = unfinished.iter().filter_map(|&job| Some(self.display_path(&self.exact.file_of(job)?)));
        let files = Vec::from_iter(files.collect::<BTreeSet<_>>());
        let names = project::abridged(&files);
        (!files.is_empty())
            .then(|| format!("{names}: a run passed the limit on its steps, so the rest of it is unknown"))
    }
}

pub(super) fn linking_notice(unfinished_walks: usize) -> Option<String> {
    let paths = if unfinished_walks == 1 { "class path" } else { "class paths" };
    (unfinished_walks > 0).then(|| {
        format!("linking passed the limit on its steps on {unfinished_walks} {paths}, so some calls are not checked")
    })
}
