//! Holds a log against the workspace.

use std::sync::atomic::{AtomicBool, Ordering};

use analysis::explain::{self, Answer};
use analysis::{Finding, Place, World};
use logs::Log;
use model::Name;
use project::Scope;

use super::snapshot::Snapshot;
use super::threads;

impl Snapshot {
    /// `findings` gives those of this snapshot's check, if they are needed.
    /// `input` is the path that stands for the log in a finding.
    pub fn why<'f>(
        &self,
        log: &Log,
        input: Name,
        findings: &(dyn Fn() -> &'f [Finding] + Sync),
        cancel: &AtomicBool,
    ) -> Answer {
        let project = self.project();
        let mut units: Vec<_> =
            (0..project.units.len()).filter(|&unit| self.selection.includes(project, unit)).collect();
        units.sort_by_key(|&unit| (unit != project.selected, project.units[unit].scope == Scope::Test));
        threads::answer(|| {
            self.inputs.trees.values().for_each(|tree| tree.parse_all(|| cancel.load(Ordering::Relaxed)));
            let worlds: Vec<_> = units.iter().map(|&unit| self.exact.world(unit)).collect();
            let lines = |place: Place| match place {
                Place::Code { origin, span } if !origin.is_source() => span.start..=span.end,
                _ => {
                    let location = self.locate(place);
                    location.line..=location.end_line
                }
            };
            let workspace = explain::Workspace {
                worlds: worlds.iter().map(|world| world as &dyn World).collect(),
                findings: &|| findings(),
                lines: &lines,
                input,
                is_cancelled: &|| cancel.load(Ordering::Relaxed),
            };
            explain::explain(log, &workspace)
        })
    }
}
