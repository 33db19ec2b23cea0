//! Holds a log against the workspace.

use std::cell::LazyCell;
use std::sync::atomic::{AtomicBool, Ordering};

use analysis::explain::{self, Answer};
use analysis::{Finding, Place, World};
use logs::Log;
use model::Name;
use project::Scope;

use super::snapshot::Snapshot;
use super::threads;

impl Snapshot {
    /// `check` gives the findings of this snapshot, and is called only if they are needed. `input` is the path that
    /// stands for the log in a finding.
    pub fn why(
        &self,
        log: &Log,
        input: Name,
        check: impl FnOnce() -> Vec<Finding> + Send,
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
                findings: &LazyCell::new(check),
                lines: &lines,
                input,
                is_cancelled: &|| cancel.load(Ordering::Relaxed),
            };
            explain::explain(log, &workspace)
        })
    }
}
