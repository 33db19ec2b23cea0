//! Picks the module that answers a question, and says which it is.

use project::{Project, abridged};

use super::terminal;
use crate::engine::{ClassInModule, Snapshot, View};

/// The class path of a module that has the class, else the selected one. A note says which, unless that is plain.
pub fn view_with<'s>(snapshot: &'s Snapshot, spelled: &str) -> View<'s> {
    let mut modules = snapshot.modules_with(spelled);
    if modules.is_empty() {
        return snapshot.view(None);
    }
    let chosen = modules.remove(0);
    let project = snapshot.project();
    let answer = format!("the answer is for {}", describe(&chosen));
    if !modules.is_empty() {
        let others = abridged(&modules.iter().map(describe).collect::<Vec<_>>());
        terminal::notice(&format!("{answer}; `{spelled}` is also in {others}; choose with --module and --scope"));
    } else if !std::ptr::eq(chosen.view.unit(), &project.units[project.selected]) {
        terminal::notice(&answer);
    }
    chosen.view
}

/// For a command that answers for the selected module alone.
pub fn note_if_one_of_several(project: &Project) {
    let selected = &project.units[project.selected];
    let mut others = Vec::new();
    for unit in &project.units {
        let name = format!("`{}`", unit.name);
        if unit.name != selected.name && !others.contains(&name) {
            others.push(name);
        }
    }
    if project.options.module.is_none() && !others.is_empty() {
        let (selected, others) = (selected.label(), abridged(&others));
        terminal::notice(&format!("the answer is for {selected}; --module picks another: {others}"));
    }
}

fn describe(found: &ClassInModule<'_>) -> String {
    found.view.unit().label()
}
