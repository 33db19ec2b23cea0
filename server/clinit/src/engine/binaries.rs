//! The class files that have been read. They outlive snapshots, until their archive or class folder changes.

use std::path::Path;
use std::sync::Arc;

use analysis::Malformed;
use dashmap::{DashMap, DashSet};
use model::loader::{LoaderIndex, Root};
use model::{Class, Module, Name, Origin};
use project::Project;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// A concurrent cache that never drops or moves a value, so that it can lend them for as long as it lives.
pub(super) struct Arena<K, V> {
    indexes: DashMap<K, Option<usize>, FxBuildHasher>,
    values: boxcar::Vec<V>,
}

impl<K: Eq + std::hash::Hash, V> Default for Arena<K, V> {
    fn default() -> Self {
        Arena { indexes: DashMap::default(), values: boxcar::Vec::new() }
    }
}

impl<K: Eq + std::hash::Hash, V> Arena<K, V> {
    /// `make` runs outside any lock, and the first value to be stored wins.
    pub fn get(&self, key: K, make: impl FnOnce() -> Option<V>) -> Option<&V> {
        let known = self.indexes.get(&key).map(|index| *index);
        let index = known.unwrap_or_else(|| {
            let made = make();
            *self.indexes.entry(key).or_insert_with(|| made.map(|value| self.values.push(value)))
        });
        self.values.get(index?)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.values.iter().map(|(_, value)| value)
    }
}

impl<K: Eq + std::hash::Hash + Clone, V: Clone> Arena<K, V> {
    /// A copy with the keys that pass a test.
    fn filtered(&self, keeps: impl Fn(&K) -> bool) -> Self {
        let copy = Self::default();
        for entry in self.indexes.iter().filter(|entry| keeps(entry.key())) {
            copy.get(entry.key().clone(), || self.values.get((*entry.value())?).cloned());
        }
        copy
    }
}

#[derive(Clone)]
struct ClassFile {
    bytes: Arc<[u8]>,
    class: Result<Arc<Class>, Malformed>,
}

#[derive(Default)]
pub(super) struct Binaries {
    files: Arena<(Root, Name), ClassFile>,
    listings: Arena<Root, Vec<Name>>,
    modules: Arena<Name, Module>,
    packages: Arena<Name, FxHashSet<Box<str>>>,
    /// What the analysis keeps for each root.
    pub memos: Arena<Root, model::Memo>,
    /// The class folders that something has looked in.
    pub folders: DashSet<Name>,
    /// The other files and folders that something has asked for, whether or not they exist.
    pub looked_at: DashSet<Name>,
    /// Why some archives or files could not be read.
    pub problems: DashSet<String>,
}

impl Binaries {
    /// The archives and class folders that something has been read from.
    pub fn roots(&self) -> FxHashSet<Name> {
        let archives = self.packages.indexes.iter().map(|entry| *entry.key());
        let listed = self.listings.indexes.iter().filter_map(|entry| entry.key().path());
        archives.chain(listed).chain(self.folders.iter().map(|folder| *folder)).collect()
    }

    /// A copy with the JDK's class files, and with those of the archives and folders that pass a test.
    pub fn filtered(&self, keeps: impl Fn(Name) -> bool) -> Binaries {
        // A failure is remembered as a miss. Its cause is told again only if the read is tried again.
        if !self.problems.is_empty() {
            return Binaries::default();
        }
        let keeps_root = |root: &Root| root.path().is_none_or(&keeps);
        Binaries {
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
        // Most archives of a long path lack the package, and those misses are not worth remembering.
        if let Root::Archive(archive) = root
            && !self.has_package(project, archive, name.package())
        {
            return None;
        }
        self.files.get((root, name), || {
            let entry = self.read(project, root, &format!("{name}.class"))?;
            let malformed = |reason, is_misnamed| Malformed { path: entry.path, reason, is_misnamed };
            let class = match classfile::read(entry.bytes.clone(), Origin::ClassFile(entry.path)) {
                Ok(class) if class.name == name => Ok(Arc::new(class)),
                Ok(class) => {
                    Err(malformed(format!("it holds `{}`, not `{}`", class.name.binary(), name.binary()), true))
                }
                Err(error) => Err(malformed(error.to_string(), false)),
            };
            Some(ClassFile { bytes: entry.bytes, class })
        })
    }

    pub fn has_package(&self, project: &Project, archive: Name, package: &str) -> bool {
        self.packages_of(project, archive).is_some_and(|packages| packages.contains(package))
    }

    /// Whether an archive has a package, or one below it.
    pub fn has_package_under(&self, project: &Project, archive: Name, outer: &str) -> bool {
        let is_under =
            |package: &str| package.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.packages_of(project, archive).is_some_and(|packages| packages.iter().any(|package| is_under(package)))
    }

    fn packages_of(&self, project: &Project, archive: Name) -> Option<&FxHashSet<Box<str>>> {
        self.packages.get(archive, || Some(self.or_note(project.storage.packages(archive))))
    }

    pub fn read(&self, project: &Project, root: Root, entry: &str) -> Option<project::Entry> {
        if let Root::Folder(folder) = root
            && !self.folders.contains(&folder)
        {
            self.folders.insert(folder);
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
