//! Reading classes and resources from folders, archives and the JDK.

mod archive;
mod manifest;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use model::Name;
use model::loader::Root;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::archive::Archive;
pub(crate) use self::manifest::MANIFEST;
pub use self::manifest::Manifest;
use crate::files::{self, file_name, path_name};
use crate::{Error, Jdk, walk};

/// The most that one class file or resource may hold.
pub(crate) const MAX_ENTRY_BYTES: u64 = 64 << 20;
const MAX_ARCHIVE_NESTING: usize = 8;

#[derive(Clone, Debug)]
pub struct Entry {
    pub bytes: Arc<[u8]>,
    /// `/abs/a.jar!/p/C.class`, `/abs/out/p/C.class` or `jrt:/java.base/java/lang/Object.class`.
    pub path: Name,
}

/// Opens archives and lists folders when they are first needed, and remembers what they hold.
pub struct Storage {
    jdk: Option<Arc<Jdk>>,
    java: u16,
    mounts: DashMap<Name, Arc<OnceLock<Mounted>>, FxBuildHasher>,
    listings: DashMap<String, FxHashSet<String>, FxBuildHasher>,
    inflated: AtomicU64,
}

/// An archive, or a folder inside one.
#[derive(Clone)]
struct Mount {
    archive: Arc<Archive>,
    archive_path: Name,
    /// Empty, or ending in `/`.
    folder: &'static str,
}

/// `None` where there is no such file.
type Mounted = Result<Option<Mount>, Error>;

impl Storage {
    /// `java` picks the versions of multi-release jars.
    pub fn new(jdk: Option<Arc<Jdk>>, java: u16) -> Storage {
        Storage { jdk, java, mounts: DashMap::default(), listings: DashMap::default(), inflated: AtomicU64::new(0) }
    }

    /// Reads `p/C.class` or a resource. Class files that lie among sources are leftovers, and are not found.
    pub fn read(&self, root: Root, entry: &str) -> Result<Option<Entry>, Error> {
        match (root, &self.jdk) {
            (Root::Sources(_), _) if entry.ends_with(".class") => Ok(None),
            (Root::Sources(folder) | Root::Folder(folder), _) => self.read_in_folder(folder, entry),
            (Root::Archive(path), _) => self.read_in_archive(path, entry).or_else(|error| {
                let Some(mount) = self.mount(path)? else { return Err(error) };
                self.forget(mount.archive.rewritten_file().ok_or(error)?);
                self.read_in_archive(path, entry)
            }),
            (Root::Jdk(loader), Some(jdk)) => match jdk.jars(loader) {
                Some(jars) => jars.iter().find_map(|&jar| self.read(jar, entry).transpose()).transpose(),
                None => jdk.read(loader, entry),
            },
            (Root::Jdk(_), None) => Ok(None),
        }
    }

    /// Reads by an [`Entry::path`].
    pub fn read_path(&self, path: &str) -> Result<Option<Arc<[u8]>>, Error> {
        if let Some(resource) = path.strip_prefix("jrt:") {
            return self.jdk.as_ref().map_or(Ok(None), |jdk| jdk.resource(resource));
        }
        if Path::new(path).is_file() {
            return read_file(path).map(Some);
        }
        let Some((archive, entry)) = path.rsplit_once("!/") else { return Ok(None) };
        Ok(self.read(Root::Archive(Name::new(archive)), entry)?.map(|entry| entry.bytes))
    }

    /// The files of a root: in an archive's own order, and sorted for a folder.
    pub fn entries(&self, root: Root) -> Result<Vec<String>, Error> {
        match (root, &self.jdk) {
            (Root::Sources(folder), _) => Ok(relative_paths(folder, walk::visible(Path::new(folder.as_str())))),
            (Root::Folder(folder), _) => Ok(relative_paths(folder, walk::all(Path::new(folder.as_str())))),
            (Root::Archive(path), _) => Ok(self.mount(path)?.map_or_else(Vec::new, |mount| {
                mount.archive.names().filter_map(|name| name.strip_prefix(mount.folder)).map(str::to_owned).collect()
            })),
            (Root::Jdk(loader), Some(jdk)) => match jdk.jars(loader) {
                Some(jars) => Ok(jars.iter().map(|&jar| self.entries(jar)).collect::<Result<Vec<_>, _>>()?.concat()),
                None => Ok(jdk.entries(loader)),
            },
            (Root::Jdk(_), None) => Ok(Vec::new()),
        }
    }

    /// The classes that a loader can ask a root for, sorted, with those that only a multi-release version has.
    pub fn classes(&self, root: Root) -> Result<Vec<Name>, Error> {
        let mut entries = self.entries(root)?;
        if let Root::Archive(path) = root
            && let Some(Mount { archive, folder: "", .. }) = self.mount(path)?
        {
            entries.extend(archive.names_added_by_versions().map(str::to_owned));
        }
        // A hyphen marks `module-info`, `package-info`, and what lies under `META-INF`, `WEB-INF` or `BOOT-INF`.
        let classes =
            entries.iter().filter_map(|entry| entry.strip_suffix(".class")).filter(|name| !name.contains('-'));
        let mut classes: Vec<_> = classes.map(Name::new).collect();
        classes.sort_unstable();
        classes.dedup();
        Ok(classes)
    }

    /// The folders of an archive that hold class files, with those that only a multi-release version has.
    pub fn packages(&self, archive: Name) -> Result<FxHashSet<Name>, Error> {
        let Some(Mount { archive, folder, .. }) = self.mount(archive)? else { return Ok(FxHashSet::default()) };
        let names = archive.names().chain(archive.names_added_by_versions());
        let classes = names.filter_map(|name| name.strip_prefix(folder)?.strip_suffix(".class"));
        let mut packages: Vec<_> =
            classes.map(|class| class.rsplit_once('/').map_or("", |(package, _)| package)).collect();
        packages.dedup();
        Ok(packages.into_iter().map(Name::new).collect())
    }

    /// Whether a folder root has a folder for a package.
    pub fn has_folder(&self, root: Name, package: &str) -> bool {
        let mut folder = root.to_string();
        for part in package.split('/').filter(|part| !part.is_empty()) {
            if !self.is_listed(&folder, part) {
                return false;
            }
            folder.extend([std::path::MAIN_SEPARATOR_STR, part]);
        }
        true
    }

    /// The names of the files in one folder of a root, sorted.
    pub fn files_in(&self, root: Root, folder: &str) -> Result<Vec<String>, Error> {
        let mut names: Vec<String> = match root {
            Root::Sources(path) | Root::Folder(path) => {
                let children = files::children(&Path::new(path.as_str()).join(folder));
                children.iter().map(|child| file_name(child).to_owned()).collect()
            }
            Root::Archive(path) => self.mount(path)?.map_or_else(Vec::new, |mount| {
                let prefix = format!("{}{folder}{}", mount.folder, if folder.is_empty() { "" } else { "/" });
                let inside = mount.archive.names().filter_map(|name| name.strip_prefix(&prefix));
                inside.filter(|name| !name.contains('/')).map(str::to_owned).collect()
            }),
            Root::Jdk(_) => Vec::new(),
        };
        names.sort_unstable();
        Ok(names)
    }

    /// Empty where the root has none.
    pub fn manifest(&self, root: Root) -> Arc<Manifest> {
        if let Root::Archive(path) = root
            && let Ok(Some(Mount { archive, folder: "", .. })) = self.mount(path)
        {
            return archive.manifest.clone();
        }
        self.read(root, MANIFEST)
            .ok()
            .flatten()
            .map(|entry| Arc::new(Manifest::parse(&entry.bytes)))
            .unwrap_or_default()
    }

    /// What a `URLClassLoader` makes of a file or folder: itself, then its manifest's `Class-Path`.
    pub fn roots_at(&self, path: &Path) -> Vec<Root> {
        self.follow_manifests(path.exists().then(|| root_at(path)), false)
    }

    /// Forgets what is known of a file or folder that has changed on disk.
    pub fn forget(&self, path: &Path) {
        let text = path.to_string_lossy();
        self.mounts.retain(|mounted, _| !mounted.starts_with(&*text));
        self.listings.retain(|folder, _| !path.starts_with(folder) && !Path::new(folder).starts_with(path));
    }

    /// Each root once, followed depth first by those entries of its `Class-Path` that exist. As for `java -cp`, a root
    /// that is a link stands for the real file.
    pub(crate) fn with_manifest_paths(&self, roots: impl IntoIterator<Item = Root>) -> Vec<Root> {
        self.follow_manifests(roots, true)
    }

    fn follow_manifests(&self, roots: impl IntoIterator<Item = Root>, resolves_links: bool) -> Vec<Root> {
        let mut pending: Vec<_> = roots.into_iter().map(|root| (root, resolves_links)).collect();
        pending.reverse();
        let (mut path, mut seen, mut followed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        while let Some((root, resolves_links)) = pending.pop() {
            if !seen.insert(root) {
                continue;
            }
            path.push(root);
            let Root::Archive(archive) = root else { continue };
            let (archive, manifest) = (Path::new(archive.as_str()), self.manifest(root));
            if manifest.get("Class-Path").is_none() {
                continue;
            }
            // By real path, or a link to its own folder would give a jar endless names.
            let real = archive.canonicalize().unwrap_or(archive.into());
            if !followed.insert(real.clone()) {
                continue;
            }
            let listed = manifest.class_path().filter_map(|entry| {
                let target = beside(archive, if resolves_links { &real } else { archive }, &entry);
                let is_folder = entry.ends_with('/');
                let exists = is_folder == target.is_dir() && (is_folder || self.is_archive(path_name(&target)));
                exists.then(|| (root_at(&target), false))
            });
            pending.extend(listed.collect::<Vec<_>>().into_iter().rev());
        }
        path
    }

    /// Whether the root is there; an error if it cannot be read.
    pub(crate) fn probe(&self, root: Root) -> Result<bool, Error> {
        match root {
            Root::Archive(path) => Ok(self.mount(path)?.is_some()),
            Root::Sources(path) | Root::Folder(path) => Ok(Path::new(path.as_str()).exists()),
            Root::Jdk(_) => Ok(true),
        }
    }

    fn is_archive(&self, path: Name) -> bool {
        matches!(self.mount(path), Ok(Some(Mount { folder: "", .. })))
    }

    fn read_in_folder(&self, root: Name, entry: &str) -> Result<Option<Entry>, Error> {
        let stays_inside = entry.split(['/', '\\']).all(|part| !matches!(part, "" | "..") && !part.contains(':'));
        let separator = std::path::MAIN_SEPARATOR_STR;
        let path = format!("{root}{separator}{}", entry.replace('/', separator));
        let Some((folder, file)) = path.rsplit_once(separator).filter(|_| stays_inside) else { return Ok(None) };
        if !self.is_listed(folder, file) || !Path::new(&path).is_file() {
            return Ok(None);
        }
        Ok(Some(Entry { bytes: read_file(&path)?, path: Name::new(&path) }))
    }

    /// The JVM's names are case-sensitive, even where the file system's are not.
    fn is_listed(&self, folder: &str, name: &str) -> bool {
        if let Some(listing) = self.listings.get(folder) {
            return listing.contains(name);
        }
        let children = files::children(Path::new(folder));
        let listing = children.iter().map(|child| file_name(child).to_owned()).collect();
        self.listings.entry(folder.to_owned()).or_insert(listing).contains(name)
    }

    fn read_in_archive(&self, path: Name, entry: &str) -> Result<Option<Entry>, Error> {
        let Some(Mount { archive, archive_path, folder }) = self.mount(path)? else { return Ok(None) };
        let record = if folder.is_empty() { archive.find(entry) } else { archive.find(&[folder, entry].concat()) };
        let Some(record) = record else { return Ok(None) };
        let path = format!("{archive_path}!/{}", archive.name(record));
        let bytes = archive.read(record).map_err(|error| Error::at(&path, error))?;
        Ok(Some(Entry { bytes: bytes.into(), path: Name::new(&path) }))
    }

    fn mount(&self, path: Name) -> Mounted {
        if let Some(mounted) = self.mounts.get(&path).and_then(|cell| cell.get().cloned()) {
            return mounted;
        }
        let cell = self.mounts.entry(path).or_default().clone();
        cell.get_or_init(|| self.open(path)).clone()
    }

    fn open(&self, path: Name) -> Mounted {
        let file = Path::new(path.as_str());
        let opened = if file.exists() {
            Archive::open(file, self.java)
        } else if path.matches("!/").count() > MAX_ARCHIVE_NESTING {
            return Err(Error::at(file, format!("archives nest deeper than the limit of {MAX_ARCHIVE_NESTING}")));
        } else {
            let Some((outer, entry)) = path.as_str().rsplit_once("!/") else { return Ok(None) };
            let Some(outer) = self.mount(Name::new(outer))? else { return Ok(None) };
            let entry = [outer.folder, entry].concat();
            let Some(record) = outer.archive.find(&entry) else {
                let folder = Name::new(&format!("{}/", entry.trim_end_matches('/'))).as_str();
                let exists = outer.archive.names().any(|name| name.starts_with(folder));
                return Ok(exists.then_some(Mount { folder, ..outer }));
            };
            outer.archive.open_nested(record, self.java, &self.inflated)
        };
        let archive = Arc::new(opened.map_err(|error| Error::at(file, error))?);
        Ok(Some(Mount { archive, archive_path: path, folder: "" }))
    }
}

/// A folder of classes, or else an archive.
pub(crate) fn root_at(path: &Path) -> Root {
    if path.is_dir() { Root::Folder(path_name(path)) } else { Root::Archive(path_name(path)) }
}

/// The path `relative` from the folder of `real`. Where it is the same file, it is spelled from that of `given`.
fn beside(given: &Path, real: &Path, relative: &str) -> PathBuf {
    let [as_given, target] = [given, real].map(|file| files::resolve(file.parent().unwrap_or(file), relative));
    if as_given == target || as_given.canonicalize().ok() == target.canonicalize().ok() { as_given } else { target }
}

fn read_file(path: &str) -> Result<Arc<[u8]>, Error> {
    files::read(Path::new(path), MAX_ENTRY_BYTES).map(Arc::from).map_err(|error| Error::at(path, error))
}

fn relative_paths(folder: Name, files: impl Iterator<Item = PathBuf>) -> Vec<String> {
    let folder = Path::new(folder.as_str());
    let relative =
        |path: &Path| Some(path.strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
    let mut entries: Vec<_> = files.filter_map(|path| relative(&path)).collect();
    entries.sort_unstable();
    entries
}
