//! Which modules and scopes of a build a command is about.

use std::sync::Arc;

use model::loader::Root;
use model::{Name, Origin};
use project::{Options, Project, Scope};

use super::snapshot::Snapshot;
use super::sources::Slot;
use super::view::View;

/// What `--module` and `--scope` ask for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Selection {
    names_module: bool,
    scope: Option<Scope>,
}

impl Selection {
    pub fn of(options: &Options) -> Selection {
        Selection { names_module: options.module.is_some(), scope: options.scope_is_given.then_some(options.scope) }
    }

    /// Whether a check covers the unit at this index.
    pub fn includes(self, project: &Project, unit: usize) -> bool {
        if self.names_module {
            return unit == project.selected;
        }
        // A workspace with one scope, such as a plain folder, has it for both.
        self.scope.is_none_or(|scope| {
            project.units[unit].scope == scope || project.units.iter().all(|other| other.scope != scope)
        })
    }
}

/// A class, on the class path of a module that has it.
pub struct ClassInModule<'s> {
    pub view: View<'s>,
    pub class: Name,
    origin: Origin,
}

impl ClassInModule<'_> {
    /// Whether the class is this module's own code, and not that of a library or another module.
    fn is_own(&self) -> bool {
        let holds = |root: &Root| {
            root.path().is_some_and(|root| std::path::Path::new(self.origin.path().as_str()).starts_with(root.as_str()))
        };
        self.view.unit().own.iter().any(holds)
    }
}

impl Snapshot {
    /// The selected modules that have a class, each once, with the one that the user most likely means first.
    /// `spelled` is as for [`View::class_named`].
    pub fn modules_with(&self, spelled: &str) -> Vec<ClassInModule<'_>> {
        let selected = self.project().selected;
        // A full name takes one look-up in each module. Any other takes a search of all their classes.
        let mut found = self.find_in_modules(|_| Some(Name::from_binary(spelled)));
        let is_full_name = !found.is_empty();
        if !is_full_name {
            found = self.find_in_modules(|view| view.class_named(spelled).ok());
        }
        found.sort_by_key(|each| {
            // `Main` means the workspace's class sooner than a library's of the same simple name.
            let is_unlikely = !is_full_name && !each.origin.is_source();
            (is_unlikely, each.view.world.index != selected, !each.is_own(), each.view.unit().scope == Scope::Test)
        });

        let mut modules: Vec<ClassInModule<'_>> = Vec::new();
        for each in found {
            // The modules that depend on a source file, and those that share the JDK, have no copy of their own.
            let is_shared = each.origin.is_source() || each.view.is_in_jdk(each.class);
            let repeats = |earlier: &ClassInModule<'_>| {
                earlier.origin == each.origin && (is_shared || earlier.view.unit().name == each.view.unit().name)
            };
            if !modules.iter().any(repeats) {
                modules.push(each);
            }
        }
        modules
    }

    /// The indices of the units that a check covers.
    pub(super) fn selected_units(&self) -> Vec<usize> {
        let project = self.project();
        (0..project.units.len()).filter(|&index| self.selection.includes(project, index)).collect()
    }

    /// The roots of their own code.
    pub(super) fn selected_roots(&self) -> Vec<Root> {
        let mut roots = Vec::new();
        for index in self.selected_units() {
            let own = self.project().units[index].own.iter().copied();
            roots.extend(own.filter(|&root| self.inputs.unit_of(root) == index));
        }
        roots
    }

    /// The source files of these roots, each with the one root that it belongs to.
    pub(super) fn files_under(&self, roots: &[Root]) -> Vec<(Root, &Arc<Slot>)> {
        let inputs = &self.inputs;
        let trees = roots.iter().filter_map(|&root| Some((root, inputs.trees.get(&root.path()?)?)));
        let files = trees.flat_map(|(root, tree)| tree.files.values().map(move |slot| (root, slot)));
        files.filter(|(root, slot)| inputs.slot(slot.path).is_some_and(|holder| holder.0 == *root)).collect()
    }

    fn find_in_modules(&self, name_in: impl Fn(&View<'_>) -> Option<Name>) -> Vec<ClassInModule<'_>> {
        let project = self.project();
        let selected_view = self.view(None);
        let mut found = Vec::new();
        for index in (0..project.units.len()).filter(|&index| self.selection.includes(project, index)) {
            let view = View { snapshot: self, world: selected_view.world.program.world(index) };
            if let Some(class) = name_in(&view).and_then(|name| view.class(name)) {
                found.push(ClassInModule { view, class: class.name, origin: class.origin });
            }
        }
        found
    }
}

impl View<'_> {
    fn is_in_jdk(&self, class: Name) -> bool {
        let storage = &self.snapshot.project().storage;
        let mut roots = self.unit().loaders.iter().flat_map(|loader| &loader.path);
        let entry = format!("{class}.class");
        roots.any(|&root| matches!(root, Root::Jdk(_)) && matches!(storage.read(root, &entry), Ok(Some(_))))
    }
}
