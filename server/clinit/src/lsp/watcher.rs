//! Watches the disk. The server does that itself, since some clients cannot.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{Config, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::session::Event;

/// Busy folders that hold nothing of a Java program.
const IGNORED: [&str; 6] = [".git", ".hg", ".svn", ".gradle", ".idea", "node_modules"];

/// Reports changes at or below `paths` until it is dropped.
pub struct Watcher {
    paths: Vec<PathBuf>,
    targets: Vec<(PathBuf, RecursiveMode)>,
    /// Why some changes will be missed.
    pub failure: Option<notify::Error>,
    _watcher: Option<RecommendedWatcher>,
}

impl Watcher {
    pub fn start(paths: Vec<PathBuf>, events: Sender<Event>) -> Watcher {
        let targets = targets(&paths);
        let aliases = targets.iter().filter_map(|(path, _)| Some((path.canonicalize().ok()?, path.clone())));
        let filter = Filter { paths: paths.clone(), aliases: aliases.filter(|(real, given)| real != given).collect() };
        let report = move |event: notify::Result<notify::Event>| {
            let changed = event.map(|event| filter.changed(event)).unwrap_or_default();
            if !changed.is_empty() {
                _ = events.send(Event::ChangedOnDisk(changed));
            }
        };
        match RecommendedWatcher::new(report, Config::default().with_follow_symlinks(false)) {
            Ok(mut watcher) => {
                // Links are not followed, so a folder that is one is watched by its real path.
                let mut watch =
                    |path: &PathBuf, mode| watcher.watch(path.canonicalize().as_ref().unwrap_or(path), mode);
                let failures: Vec<_> = targets.iter().filter_map(|(path, mode)| watch(path, *mode).err()).collect();
                Watcher { paths, targets, failure: failures.into_iter().next(), _watcher: Some(watcher) }
            }
            Err(error) => Watcher { paths, targets, failure: Some(error), _watcher: None },
        }
    }

    /// False also when one of the folders has come or gone since the start.
    pub fn covers(&self, paths: &[PathBuf]) -> bool {
        self.paths == paths && self.targets == targets(paths)
    }
}

/// Tools replace a file by renaming another onto it, so a file is watched through its folder.
fn targets(paths: &[PathBuf]) -> Vec<(PathBuf, RecursiveMode)> {
    let target = |path: &PathBuf| match path.is_dir() {
        true => Some((path.clone(), RecursiveMode::Recursive)),
        false => Some((path.parent().filter(|parent| parent.is_dir())?.to_owned(), RecursiveMode::NonRecursive)),
    };
    let mut targets: Vec<_> = paths.iter().filter_map(target).collect();
    targets.dedup();
    targets
}

/// Whether a change at `path` can matter to what is at or below `watched`.
pub fn concerns(watched: &Path, path: &Path) -> bool {
    let is_ignored = |below: &Path| below.iter().any(|name| IGNORED.iter().any(|ignored| name == *ignored));
    path.strip_prefix(watched).map_or(watched.starts_with(path), |below| !is_ignored(below))
}

struct Filter {
    paths: Vec<PathBuf>,
    /// Events have real paths, where the workspace may go through a link.
    aliases: Vec<(PathBuf, PathBuf)>,
}

impl Filter {
    fn changed(&self, event: notify::Event) -> Vec<PathBuf> {
        if event.need_rescan() {
            return self.paths.clone();
        }
        // The server's own reads come back as events too.
        if matches!(event.kind, EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write)) {
            return Vec::new();
        }
        let as_given = |path: PathBuf| {
            let alias = self.aliases.iter().find_map(|(real, given)| Some(given.join(path.strip_prefix(real).ok()?)));
            alias.unwrap_or(path)
        };
        // On Windows a folder is modified with each of its files, which have events of their own.
        let is_edit = matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        let paths = event.paths.into_iter().filter(|path| !(is_edit && path.is_dir())).map(as_given);
        paths.filter(|path| self.paths.iter().any(|watched| concerns(watched, path))).collect()
    }
}
