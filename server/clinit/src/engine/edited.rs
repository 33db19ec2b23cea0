//! A snapshot with some files edited, and the runs that can tell the two apart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use analysis::Entry;
use analysis::views::journal::{self, AskedSteps, Journal};
use model::{Name, Span};
use project::{Encoding, Options, Project};
use rayon::prelude::*;

use super::inputs::Inputs;
use super::selection::Selection;
use super::snapshot::Snapshot;
use super::sources::Slot;
use super::threads;

/// An entry, with its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Start {
    pub entry: Entry,
    /// Where the entry's class is declared.
    pub file: Name,
}

impl Snapshot {
    /// This snapshot with other texts in some files. If one is a build file, the project is loaded again.
    pub fn with_texts(&self, texts: &BTreeMap<Name, Arc<str>>) -> Snapshot {
        let mut inputs = Inputs::clone(&self.inputs);
        for (&path, text) in texts {
            for tree in inputs.trees.values_mut().filter(|tree| tree.files.contains_key(&path)) {
                let slot = Slot::new(path, Some(text.clone()), tree.encoding);
                threads::answer(|| Arc::make_mut(tree).replace(slot));
            }
        }
        let mut options = self.project().options.clone();
        for (path, text) in texts.iter().filter(|(path, _)| self.is_build_file(Path::new(path.as_str()))) {
            options.texts.set(Path::new(path.as_str()), text.clone());
        }
        if options.texts != self.project().options.texts
            && let Ok(project) = project::load(&options)
        {
            inputs.project = Arc::new(project);
        }
        self.next(inputs, None)
    }

    /// This snapshot's sources on the class paths of an edited build. The jars that only it reads go with it.
    pub fn with_project(&self, project: Project) -> Snapshot {
        let binaries = Arc::new(self.inputs.binaries.filtered(|_| true));
        Snapshot::new(Inputs { project: Arc::new(project), trees: self.inputs.trees.clone(), binaries }, self.selection)
    }

    pub fn is_build_file(&self, path: &Path) -> bool {
        self.project().build_files.iter().any(|file| file == path)
    }

    /// This snapshot with all its modules checked; `None` if a check of it already covers them.
    pub fn checked_in_every_module(&self) -> Option<Snapshot> {
        if self.selection == Selection::of(&Options::default()) {
            return None;
        }
        let whole = Snapshot::new(Inputs::clone(&self.inputs), Selection::of(&Options::default()));
        whole.check(&AtomicBool::new(false), &|_, _| ())?;
        Some(whole)
    }

    /// The charset of a source file or a build file.
    pub fn encoding_of(&self, path: Name) -> &'static Encoding {
        let tree = self.inputs.slot(path).and_then(|(root, _)| self.inputs.trees.get(&root.path()?));
        tree.map_or_else(|| project::build_file_encoding(Path::new(path.as_str())), |tree| tree.encoding)
    }

    pub fn source_count(&self) -> usize {
        self.inputs.trees.values().map(|tree| tree.files.len()).sum()
    }

    /// The source files of every module that hold this word.
    pub fn files_holding(&self, word: Name) -> BTreeSet<Name> {
        let holds = |slot: &&Arc<Slot>| {
            let text = slot.parse().map_or("", |file| file.text());
            text.contains(word.as_str()) || syntax::mentions(text, Span::new(0, text.len() as u32), &[word])
        };
        let slots: Vec<_> = self.inputs.trees.values().flat_map(|tree| tree.files.values()).collect();
        threads::answer(|| slots.into_par_iter().filter(holds).map(|slot| slot.path).collect())
    }

    /// The entries that came to one of these files when this snapshot was checked.
    pub fn starts_reaching(&self, files: &[Name]) -> Vec<Start> {
        let mut entries = BTreeSet::new();
        for run in self.memo.outcomes.iter() {
            if run.value().files.iter().any(|file| files.contains(file)) {
                entries.insert(run.key().0);
            }
        }
        let start = |entry| Some(Start { entry, file: self.exact.file_of(entry)? });
        threads::answer(|| entries.into_iter().filter_map(start).collect())
    }

    /// An entry in a class of a source file, on that file's own class path.
    pub fn start_in(&self, file: Name, class: Name, action: analysis::Action) -> Option<Start> {
        let (root, _) = self.inputs.slot(file)?;
        let world = self.exact.world(self.inputs.unit_of(root));
        Some(Start { entry: Entry::new(&world, world.unit.loader_of(root), class, action), file })
    }

    pub fn journal(&self, start: Start, steps: &AskedSteps) -> Journal {
        threads::answer(|| journal::journal(&self.exact.world(start.entry.module.0), start.entry, steps))
    }
}
