//! The files that a project was loaded from or is waiting for, each as it was then.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use project::Project;

#[derive(Clone, Default)]
pub struct BuildFiles(BTreeMap<PathBuf, Stamp>);

#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Missing,
    Folder,
    File {
        length: u64,
        changed: Option<SystemTime>,
    },
    /// It changed while the project was loaded, which may have seen it before or after.
    Unsure,
}

impl BuildFiles {
    /// `started` is when the loading of the project began.
    pub(super) fn of(project: &Project, started: SystemTime) -> BuildFiles {
        let loading = started..SystemTime::now();
        let mut files = BTreeMap::new();
        for path in project.build_files.iter().cloned().chain(jdk_image(project)) {
            let stamp = match Stamp::of(&path) {
                Stamp::File { changed: Some(changed), .. } if loading.contains(&changed) => Stamp::Unsure,
                stamp => stamp,
            };
            files.insert(path, stamp);
        }
        BuildFiles(files)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    /// Those that are no longer on disk as they were.
    pub fn stale(&self) -> Vec<PathBuf> {
        let stale = self.0.iter().filter(|(path, stamp)| Stamp::of(path) != **stamp);
        stale.map(|(path, _)| path.clone()).collect()
    }

    /// Adds a file as it is now, unless it is known.
    pub(super) fn keep(&mut self, path: PathBuf) {
        let stamp = Stamp::of(&path);
        self.0.entry(path).or_insert(stamp);
    }

    /// The build files that a change at `path` has changed: itself, or those in it if it is or was a folder.
    pub(super) fn take_changes(&mut self, path: &Path) -> Vec<PathBuf> {
        let from_path = self.0.range_mut::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let mut changed = Vec::new();
        for (file, stamp) in from_path.take_while(|(file, _)| file.starts_with(path)) {
            let old = std::mem::replace(stamp, Stamp::of(file));
            // Two writes within one tick of the clock can leave the same stamp.
            if old != *stamp || file == path {
                changed.push(file.clone());
            }
        }
        changed
    }

    /// Whether both saw a file in the same state.
    pub(super) fn agree_on(&self, other: &BuildFiles, path: &Path) -> bool {
        self.0.get(path) == other.0.get(path) && self.0.get(path) != Some(&Stamp::Unsure)
    }
}

/// The file with the classes of a JDK since version 9.
pub(super) fn jdk_image(project: &Project) -> Option<PathBuf> {
    project.jdk.as_ref().map(|jdk| jdk.home.join("lib").join("modules"))
}

impl Stamp {
    fn of(path: &Path) -> Stamp {
        match path.metadata() {
            Err(_) => Stamp::Missing,
            Ok(metadata) if metadata.is_dir() => Stamp::Folder,
            Ok(metadata) => Stamp::File { length: metadata.len(), changed: time_of_change(&metadata) },
        }
    }
}

/// Not the time of modification, which Maven sets to that of the file that it has downloaded.
#[cfg(unix)]
fn time_of_change(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;

    let since_epoch =
        std::time::Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
fn time_of_change(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}
