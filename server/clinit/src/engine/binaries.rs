//! The class files that have been read. They outlive snapshots, until their archive or class folder changes.

use std::path::Path;
use std::sync::Arc;

use analysis::Malformed;
use dashmap::{DashMap, DashSet};
use model::loader::{LoaderIndex, Root};
use model::{Class, Module, Name, Origin};
use project::Project;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::arena::Arena;

#[derive(Clone)]
struct ClassFile {
    path: Name,
    bytes: Arc<[u8]>,
    class: Result<Arc<Class>, Malformed>,
}

#[derive(Default)]
pub(super) struct Binaries {
    files: Arena<(Root, Name), ClassFile>,
    listings: Arena<Root, Vec<Name>>,
    /// The small resources of archives. Each run that starts a library reads its settings and messages.
    resources: DashMap<(Root, String), project::Entry, FxBuildHasher>,
    modules: Arena<Name, Module>,
    /// The packages of each archive that has been indexed, and those archives by package.
    packages: Arena<Name, FxHashSet<Name>>,
    archives: DashMap<Name, Vec<Name>, FxBuildHasher>,
    /// What the analysis keeps for each root.
    pub memos: Arena<Root, model::Memo>,
    /// The class folders that something has looked in.
    pub folders: DashSet<Name, FxBuildHasher>,
    /// The other files and folders that something has asked for, whether or not they exist.
    pub looked_at: DashSet<Name, FxBuildHasher>,
    /// Why some archives or files could not be read.
    pub problems: DashSet<String>,
}

impl Binaries {
    /// The archives and class folders that something has been read from.
    pub fn roots(&self) -> FxHashSet<Name> {
        let archives = self.packages.keys();
        let listed = self.listings.keys().filter_map(Root::path);
        archives.chain(listed).chain(self.folders.iter().map(|folder| *folder)).collect()
    }

    /// A copy with the JDK's class files, and with those of the archives and folders that pass a test.
    pub fn filtered(&self, keeps: impl Fn(Name) -> bool) -> Binaries {
        // A failure is remembered as a miss. Its cause is told again only if the read is tried again.
        if !self.problems.is_empty() {
            return Binaries::default();
        }
        let keeps_root = |root: &Root| root.path().is_none_or(&keeps);
        let archives = self.archives.clone();
        for mut holders in archives.iter_mut() {
            holders.retain(|&archive| keeps(archive));
        }
        Binaries {
            archives,
            files: self.files.filtered(|(root, _)| keeps_root(root)),
            listings: self.listings.filtered(keeps_root),
            modules: self.modules.filtered(|_| true),
            packages: self.packages.filtered(|&archive| keeps(archive)),
            folders: self.folders.iter().map(|folder| *folder).filter(|&folder| keeps(folder)).collect(),
            ..Binaries::default()
        }
    }

    pub fn class(&self, project: &Project, root: Root, name: Name) -> Option<&Result<Arc<Class>, Malformed>> {
        self.file(project, root, name).map(|file| &file.class)
    }

    pub fn bytes(&self, project: &Project, root: Root, name: Name) -> Option<&Arc<[u8]>> {
        self.file(project, root, name).map(|file| &file.bytes)
    }

    /// The classes of a class folder or archive, sorted.
    pub fn classes_in(&self, project: &Project, root: Root) -> &[Name] {
        self.listings.get(root, || Some(self.or_note(project.storage.classes(root)))).map_or(&[], Vec::as_slice)
    }

    fn file(&self, project: &Project, root: Root, name: Name) -> Option<&ClassFile> {
        if let Some(known) = self.files.known(&(root, name)) {
            return known;
        }
        // Most archives of a long path lack the package, and those misses are not worth remembering.
        if let Root::Archive(archive) = root
            && !self.has_package(project, archive, name.package_name())
        {
            return None;
        }
        self.files.get((root, name), || {
            let entry = self.read_anew(project, root, &format!("{name}.class"))?;
            let malformed = |reason, is_misnamed| Malformed { path: entry.path, reason, is_misnamed };
            let class = match classfile::read(entry.bytes.clone(), Origin::ClassFile(entry.path)) {
                Ok(class) if class.name == name => Ok(Arc::new(class)),
                Ok(class) => {
                    Err(malformed(format!("it holds `{}`, not `{}`", class.name.binary(), name.binary()), true))
                }
                Err(error) => Err(malformed(error.to_string(), false)),
            };
            Some(ClassFile { path: entry.path, bytes: entry.bytes, class })
        })
    }

    pub fn has_package(&self, project: &Project, archive: Name, package: Name) -> bool {
        self.packages_of(project, archive).is_some_and(|packages| packages.contains(&package))
    }

    /// Makes an archive known to [`Binaries::archives_with`].
    pub fn index(&self, project: &Project, archive: Name) {
        self.packages_of(project, archive);
    }

    /// The indexed archives that have classes in a package.
    pub fn archives_with(&self, package: Name) -> Vec<Name> {
        self.archives.get(&package).map(|archives| archives.clone()).unwrap_or_default()
    }

    pub fn folder_has_package(&self, project: &Project, folder: Name, package: Name) -> bool {
        self.note_folder(folder);
        project.storage.has_folder(folder, &package)
    }

    fn note_folder(&self, folder: Name) {
        if !self.folders.contains(&folder) {
            self.folders.insert(folder);
        }
    }

    /// Whether an archive has a package, or one below it.
    pub fn has_package_under(&self, project: &Project, archive: Name, outer: &str) -> bool {
        let is_under =
            |package: &str| package.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.packages_of(project, archive).is_some_and(|packages| packages.iter().any(|package| is_under(package)))
    }

    fn packages_of(&self, project: &Project, archive: Name) -> Option<&FxHashSet<Name>> {
        self.packages.get(archive, || {
            let packages = self.or_note(project.storage.packages(archive));
            for &package in &packages {
                self.archives.entry(package).or_default().push(archive);
            }
            Some(packages)
        })
    }

    pub fn read(&self, project: &Project, root: Root, entry: &str) -> Option<project::Entry> {
        let Some(class) = entry.strip_suffix(".class") else { return self.resource(project, root, entry) };
        match self.files.known(&(root, Name::new(class))).flatten() {
            Some(file) => Some(project::Entry { bytes: file.bytes.clone(), path: file.path }),
            None => self.read_anew(project, root, entry),
        }
    }

    fn resource(&self, project: &Project, root: Root, entry: &str) -> Option<project::Entry> {
        const MAX_KEPT_BYTES: usize = 1 << 20;
        let key = (root, entry.to_owned());
        if let Some(kept) = self.resources.get(&key) {
            return Some(kept.clone());
        }
        let resource = self.read_anew(project, root, entry)?;
        if matches!(root, Root::Archive(_)) && resource.bytes.len() <= MAX_KEPT_BYTES {
            self.resources.insert(key, resource.clone());
        }
        Some(resource)
    }

    fn read_anew(&self, project: &Project, root: Root, entry: &str) -> Option<project::Entry> {
        match root {
            Root::Folder(folder) => self.note_folder(folder),
            Root::Archive(archive) => self.index(project, archive),
            _ => {}
        }
        if let Root::Sources(folder) = root {
            self.looked_at.insert(project::path_name(&Path::new(folder.as_str()).join(entry)));
        }
        self.or_note(project.storage.read(root, entry))
    }

    /// Keeps the cause of a failure for the report, and goes on with nothing.
    pub fn or_note<T: Default>(&self, result: Result<T, project::Error>) -> T {
        result.unwrap_or_else(|error| {
            self.problems.insert(error.to_string());
            T::default()
        })
    }

    pub fn jdk_module(&self, project: &Project, module: Name) -> Option<&Module> {
        self.modules.get(module, || classfile::read_module(&project.jdk.as_ref()?.module_info(&module)?).ok())
    }

    pub fn jdk_module_of(&self, project: &Project, package: &str) -> Option<(&Module, LoaderIndex)> {
        let (module, loader) = project.jdk.as_ref()?.module_of(package)?;
        Some((self.jdk_module(project, module)?, loader))
    }
}
