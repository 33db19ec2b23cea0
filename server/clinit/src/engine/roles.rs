//! Which units are programs, which are libraries, and on whose class path each one's code is linked.

use model::loader::{APP, Root};
use project::{Project, Scope};

/// How the other units use one.
#[derive(Clone, Copy, Default)]
pub(super) struct Users {
    /// The unit of its own tests.
    pub tests: Option<usize>,
    /// Another module has it on its path.
    pub has_dependents: bool,
}

/// One for each unit.
pub(super) fn users(project: &Project) -> Vec<Users> {
    let mut users = vec![Users::default(); project.units.len()];
    for (index, unit) in project.units.iter().enumerate() {
        let running = unit.loaders.iter().skip(APP).flat_map(|loader| &loader.path);
        let sources = running.filter(|root| matches!(root, Root::Sources(_)));
        for used in sources.filter_map(|&root| project.owner(root)).filter(|&used| used != index) {
            if unit.scope == Scope::Test && unit.name == project.units[used].name {
                users[used].tests = Some(index);
            } else {
                users[used].has_dependents = true;
            }
        }
    }
    users
}
