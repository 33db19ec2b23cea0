//! The files and settings as they are now.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::Name;
use model::loader::Root;
use project::{Error, Options, Project};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Inputs;
use super::snapshot::Snapshot;
use super::sources::{Slot, Tree, path_name};
use super::threads;

/// The files that can change a project's layout or what its code loads, wherever they lie.
const PROGRAM_EXTENSIONS: [&str; 10] =
    ["java", "jar", "war", "ear", "zip", "toml", "xml", "gradle", "kts", "properties"];

/// Changes are cheap; the work happens in a [`Snapshot`].
pub struct Workspace {
    options: Options,
    inputs: Inputs,
    documents: FxHashMap<Name, Arc<str>>,
    latest: Option<Arc<Snapshot>>,
    /// The source files with a new version since `latest`.
    edited: FxHashSet<Name>,
    /// Something else has changed since `latest`: which files there are, a class file, a resource or a setting.
    reshaped: bool,
}

impl Workspace {
    /// Reads settings and build files, but no source yet.
    pub fn open(options: Options) -> Result<Workspace, Error> {
        let inputs = Inputs { project: load(&options)?, trees: Default::default(), binaries: Default::default() };
        let (documents, edited) = Default::default();
        let mut workspace = Workspace { options, inputs, documents, latest: None, edited, reshaped: true };
        workspace.scan();
        Ok(workspace)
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

    /// Takes note of files or folders that were created, changed or deleted. On an error, the old settings stay.
    pub fn files_changed(&mut self, paths: &[PathBuf]) -> Result<(), Error> {
        let (mut rescans, mut reloads) = (false, false);
        let paths: Vec<_> = paths.iter().filter(|path| self.may_matter(path)).collect();
        for path in paths {
            let name = path_name(path);
            let is_java = path.extension().is_some_and(|extension| extension == "java");
            let changes_layout = path
                .extension()
                .is_none_or(|extension| ["jar", "war", "ear", "zip"].iter().any(|each| extension == *each));
            reloads |=
                changes_layout || path.ends_with("module-info.java") || self.inputs.project.build_files.contains(path);
            if !is_java {
                self.inputs.project.storage.forget(path);
                self.inputs.binaries = Default::default();
                self.reshaped = true;
                // The files in a folder that was replaced get no events of their own.
                let inside = self
                    .inputs
                    .trees
                    .values()
                    .flat_map(|tree| tree.files.keys())
                    .filter(|file| Path::new(file.as_str()).starts_with(path));
                inside.copied().collect::<Vec<_>>().into_iter().for_each(|file| self.renew(file));
            } else if self.inputs.slot(name).is_none() || !path.is_file() {
                rescans = true;
            } else if !self.documents.contains_key(&name) {
                self.renew(name);
            }
        }
        let loaded = if reloads { load(&self.options).map(|project| self.inputs.project = project) } else { Ok(()) };
        if rescans || reloads {
            self.scan();
        }
        loaded
    }

    /// The same snapshot until something changes.
    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        if let Some(latest) = &self.latest
            && self.edited.is_empty()
            && !self.reshaped
        {
            return latest.clone();
        }
        let only_bodies =
            |latest: &Snapshot| !self.reshaped && self.edited.iter().all(|&path| self.has_same_interface(latest, path));
        let snapshot = Arc::new(match &self.latest {
            Some(latest) => {
                latest.next(self.inputs.clone(), &self.options, only_bodies(latest).then_some(&self.edited))
            }
            None => Snapshot::new(self.inputs.clone(), &self.options),
        });
        (self.edited, self.reshaped) = Default::default();
        // Freeing a whole workspace's classes takes longer than answering an edit.
        let previous = self.latest.replace(snapshot.clone());
        threads::discard(previous);
        snapshot
    }

    /// Logs, notes and an editor's swap files change all the time, and must not cost a new check each.
    fn may_matter(&self, path: &Path) -> bool {
        let project = &self.inputs.project;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let roots = project.units.iter().flat_map(|unit| &unit.loaders).flat_map(|loader| &loader.path);
        let mut folders = roots.filter(|root| matches!(root, Root::Folder(_))).filter_map(|root| root.path());
        let mut sources = self.inputs.trees.values().flat_map(|tree| tree.files.keys());
        // A Java server's build writes class files that nothing here reads.
        if name.ends_with(".class") {
            let looked_in = self.inputs.binaries.folders.iter().map(|folder| *folder);
            return folders.chain(looked_in).any(|folder| path.starts_with(folder.as_str()));
        }
        name.rsplit_once('.').is_some_and(|(_, extension)| PROGRAM_EXTENSIONS.contains(&extension))
            || name == ".gitignore"
            || path.is_dir()
            || project.build_files.iter().any(|file| file.starts_with(path))
            || folders.any(|folder| path.starts_with(folder.as_str()))
            // It may have been a folder. Vim tries a name of digits before each save.
            || !path.exists() && !name.contains('.') && name.parse::<u32>().is_err()
            || !path.exists() && sources.any(|file| Path::new(file.as_str()).starts_with(path))
    }

    fn has_same_interface(&self, latest: &Snapshot, path: Name) -> bool {
        let old = latest.inputs.slot(path).and_then(|(_, slot)| slot.if_parsed());
        let hash = |slot: &Slot| slot.parse().ok().map(|file| file.interface_hash());
        old.is_some_and(|old| {
            threads::answer(|| self.inputs.slot(path).and_then(|(_, slot)| hash(slot)) == Some(old.interface_hash()))
        })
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
        let old = std::mem::take(&mut self.inputs.trees);
        let units = &self.inputs.project.units;
        let own = units.iter().flat_map(|unit| unit.own.iter().map(move |root| (unit, root)));
        let used = units.iter().flat_map(|unit| unit.compile_path.iter().map(move |root| (unit, root)));
        for (unit, &root) in own.chain(used) {
            let Root::Sources(root) = root else { continue };
            self.inputs.trees.entry(root).or_insert_with(|| {
                let old = old.get(&root).filter(|tree| tree.encoding == unit.encoding);
                let on_disk = project::source_files(root).into_iter().map(|path| path_name(&path));
                let open =
                    self.documents.keys().copied().filter(|path| Path::new(path.as_str()).starts_with(root.as_str()));
                let slot = |path| {
                    let kept = old.and_then(|tree| tree.files.get(&path)).cloned();
                    kept.unwrap_or_else(|| Slot::new(path, self.documents.get(&path).cloned(), unit.encoding))
                };
                Arc::new(Tree::new(on_disk.chain(open).map(slot), unit.encoding))
            });
        }
        self.reshaped = true;
    }
}

fn load(options: &Options) -> Result<Arc<Project>, Error> {
    let project = project::load(options)?;
    let is_unknown = |name: &String| !analysis::RULES.iter().any(|rule| rule.name == name);
    if let Some((name, line)) = project.settings.rule_lines.iter().find(|(name, _)| is_unknown(name)) {
        let rules: Vec<_> = analysis::RULES.iter().map(|rule| rule.name).collect();
        return Err(Error::new(format!(
            "{}:{}: there is no rule `{name}`; the rules are {}",
            line.path,
            line.line,
            rules.join(", ")
        )));
    }
    Ok(Arc::new(project))
}
