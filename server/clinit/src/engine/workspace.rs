//! The files and settings as they are now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use model::Name;
use model::loader::Root;
use project::{Error, Options, Project};
use rustc_hash::{FxHashMap, FxHashSet};

use super::build_files::{BuildFiles, jdk_image};
use super::changes::{self, Reload};
use super::inputs::Inputs;
use super::selection::Selection;
use super::snapshot::Snapshot;
use super::sources::{Slot, Tree, path_name};
use super::threads;

/// Changes are cheap; the work happens in a [`Snapshot`], and in [`LoadedProject::load`].
pub struct Workspace {
    options: Options,
    inputs: Inputs,
    build_files: BuildFiles,
    /// Folders with files that belong to no root. The project has been loaded again for each, which once is enough.
    stray_folders: FxHashSet<PathBuf>,
    documents: FxHashMap<Name, Arc<str>>,
    latest: Option<Arc<Snapshot>>,
    /// The source files with a new version since `latest`.
    edited: FxHashSet<Name>,
    /// Something else has changed since `latest`: which files there are, a class file, a resource or a setting.
    reshaped: bool,
}

/// The settings and class paths, as the build files gave them at one moment.
pub struct LoadedProject {
    project: Arc<Project>,
    build_files: BuildFiles,
}

impl LoadedProject {
    /// This can take minutes if [`Options::run_build`] is set.
    pub fn load(options: &Options) -> Result<LoadedProject, Error> {
        let started = SystemTime::now();
        let project = project::load(options)?;
        check_rule_names(&project)?;
        Ok(LoadedProject { build_files: BuildFiles::of(&project, started), project: Arc::new(project) })
    }
}

impl Workspace {
    /// Reads settings and build files, but no source yet.
    pub fn open(options: Options) -> Result<Workspace, Error> {
        let LoadedProject { project, build_files } = LoadedProject::load(&options)?;
        let mut workspace = Workspace {
            options,
            inputs: Inputs { project, trees: FxHashMap::default(), binaries: Arc::default() },
            build_files,
            stray_folders: FxHashSet::default(),
            documents: FxHashMap::default(),
            latest: None,
            edited: FxHashSet::default(),
            reshaped: true,
        };
        workspace.scan();
        Ok(workspace)
    }

    /// Goes on with a project that was loaded again. The sources and class files that it still has are not read again.
    pub fn set_project(&mut self, loaded: LoadedProject) {
        let LoadedProject { project, mut build_files } = loaded;
        let old = std::mem::replace(&mut self.inputs.project, project.clone());
        let has_same_jvm = jdk_image(&old) == jdk_image(&project)
            && jdk_image(&old).is_none_or(|image| build_files.agree_on(&self.build_files, &image))
            && old.java == project.java
            && old.settings.jvm_options == project.settings.jvm_options;
        self.inputs.binaries = if has_same_jvm {
            // A root that leaves the class path is watched no longer, so what is known of it could go stale.
            let roots: FxHashSet<_> = changes::roots_of(&project).iter().filter_map(|root| root.path()).collect();
            Arc::new(self.inputs.binaries.filtered(|root| roots.contains(&root)))
        } else {
            Arc::default()
        };
        // A JDK that is being overwritten is no JDK for a moment, and must be found again when it is whole.
        if let Some(image) = jdk_image(&old) {
            build_files.keep(image);
        }
        self.build_files = build_files;
        self.reshaped = true;
        self.scan();
        let trees = &self.inputs.trees;
        self.stray_folders
            .retain(|folder| folder.is_dir() && !trees.keys().any(|root| folder.starts_with(root.as_str())));
    }

    pub fn project(&self) -> &Project {
        &self.inputs.project
    }

    pub fn build_files(&self) -> &BuildFiles {
        &self.build_files
    }

    /// Every folder and file that the project reads, and those whose creation it waits for.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        let roots = changes::roots_of(self.project());
        let roots = roots.iter().filter_map(|root| root.path()).map(|root| changes::on_disk(root).to_owned());
        roots.chain(self.build_files.paths().cloned()).collect()
    }

    /// Sets an open document's text, or with `None` goes back to the file on disk.
    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let name = path_name(path);
        let belongs = text.is_some() || path.is_file();
        match text {
            Some(text) => self.documents.insert(name, text),
            None => self.documents.remove(&name),
        };
        match self.inputs.slot(name) {
            Some(_) if belongs => self.renew(name),
            None if !self.inputs.trees.keys().any(|root| path.starts_with(root.as_str())) => {}
            _ => self.scan(),
        }
    }

    /// Takes note of files or folders that were created, changed or deleted, and drops what they make stale.
    /// If the project must be loaded again, that is left to the caller.
    pub fn files_changed(&mut self, paths: &[PathBuf]) -> Reload {
        let effects = changes::classify(&self.inputs, paths);
        if !effects.stale_roots.is_empty() {
            self.inputs.binaries = Arc::new(self.inputs.binaries.filtered(|root| !effects.stale_roots.contains(&root)));
        }
        self.reshaped |= effects.rechecks || !effects.stale_roots.is_empty();
        for file in effects.edited_sources {
            if !self.documents.contains_key(&file) {
                self.renew(file);
            }
        }
        if effects.rescans {
            self.scan();
        }

        let mut reload = effects.reload;
        for folder in effects.stray_folders {
            if self.stray_folders.insert(folder) {
                reload = reload.max(Reload::Layout);
            }
        }
        let image = jdk_image(self.project());
        for file in paths.iter().flat_map(|path| self.build_files.take_changes(path)) {
            if image.as_ref() == Some(&file) {
                self.inputs.binaries = Arc::default();
            }
            let is_fetched = changes::is_archive(&file) || file.extension().is_some_and(|extension| extension == "pom");
            reload = reload.max(if is_fetched { Reload::Layout } else { Reload::BuildFile });
        }
        reload
    }

    /// The same snapshot until something changes.
    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        if let Some(latest) = &self.latest
            && self.edited.is_empty()
            && !self.reshaped
        {
            return latest.clone();
        }
        let snapshot = Arc::new(match &self.latest {
            Some(latest) => latest.next(self.inputs.clone(), (!self.reshaped).then_some(&self.edited)),
            None => Snapshot::new(self.inputs.clone(), Selection::of(&self.options)),
        });
        self.edited.clear();
        self.reshaped = false;
        // Freeing a whole workspace's classes takes longer than answering an edit.
        let previous = self.latest.replace(snapshot.clone());
        threads::discard(previous);
        snapshot
    }

    /// Gives a file that the trees have its present text.
    fn renew(&mut self, path: Name) {
        let text = self.documents.get(&path);
        let current = self.inputs.slot(path).and_then(|(_, slot)| slot.if_parsed());
        if text.zip(current).is_some_and(|(text, current)| text == current.text()) {
            return;
        }
        // A tree is indexed through a shared reference, so the latest snapshot's copy is this very one.
        for tree in self.inputs.trees.values_mut().filter(|tree| tree.files.contains_key(&path)) {
            let slot = Slot::new(path, text.cloned(), tree.encoding);
            threads::answer(|| Arc::make_mut(tree).replace(slot));
        }
        self.edited.insert(path);
    }

    /// Finds which source files there are, and keeps those that are already parsed.
    fn scan(&mut self) {
        let old_trees = std::mem::take(&mut self.inputs.trees);
        let project = self.inputs.project.clone();
        // The unit that owns a root goes first, since its charset is the one that counts.
        let own = project.units.iter().flat_map(|unit| unit.own.iter().map(move |root| (unit, root)));
        let used = project.units.iter().flat_map(|unit| unit.compile_path.iter().map(move |root| (unit, root)));
        for (unit, &root) in own.chain(used) {
            let Root::Sources(root) = root else { continue };
            if self.inputs.trees.contains_key(&root) {
                continue;
            }
            let files = self.source_files(root);
            let old = old_trees.get(&root).filter(|tree| tree.encoding == unit.encoding);
            if let Some(unchanged) = old.filter(|tree| tree.files.keys().eq(&files)) {
                self.inputs.trees.insert(root, unchanged.clone());
                continue;
            }
            let slots = files.into_iter().map(|path| match old.and_then(|tree| tree.files.get(&path)) {
                Some(slot) => slot.clone(),
                None => Slot::new(path, self.documents.get(&path).cloned(), unit.encoding),
            });
            let tree = Arc::new(Tree::new(slots, unit.encoding));
            self.inputs.trees.insert(root, tree);
            self.reshaped = true;
        }
    }

    /// Those on disk, and the open documents that have not been saved yet.
    fn source_files(&self, root: Name) -> BTreeSet<Name> {
        let on_disk = project::source_files(root).into_iter().map(|path| path_name(&path));
        let open = self.documents.keys().copied().filter(|path| Path::new(path.as_str()).starts_with(root.as_str()));
        on_disk.chain(open).collect()
    }
}

fn check_rule_names(project: &Project) -> Result<(), Error> {
    let rules: Vec<_> = analysis::RULES.iter().map(|rule| rule.name).collect();
    for (name, line) in &project.settings.rule_lines {
        if !rules.contains(&name.as_str()) {
            let rules = rules.join(", ");
            return Err(Error::in_settings(*line, format!("there is no rule `{name}`; the rules are {rules}")));
        }
    }
    Ok(())
}
