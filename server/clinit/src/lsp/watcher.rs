//! Watches the disk. The server does that itself, since some clients cannot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{Config, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

use super::session::Event;
use crate::engine::{BuildFiles, Snapshot};

/// Busy folders that hold nothing of a Java program.
const IGNORED: [&str; 6] = [".git", ".hg", ".svn", ".gradle", ".idea", "node_modules"];

/// What to watch.
pub struct Plan {
    /// Folders and files, which need not exist; none is inside another.
    pub reach: Vec<PathBuf>,
    /// These two tell what changed before it was watched.
    pub snapshot: Option<Arc<Snapshot>>,
    pub build_files: BuildFiles,
}

/// Reports changes until it is dropped.
pub struct Watcher {
    events: Sender<Event>,
    /// Apart from the state, so that giving a plan never waits for a walk of the folders.
    next_plan: Mutex<Option<Plan>>,
    state: Mutex<State>,
    filter: Arc<Mutex<Filter>>,
}

/// The two kinds are apart, so that waiting for another jar does not cost a new walk of the workspace.
#[derive(Default)]
struct State {
    trees: Subscription,
    folders: Subscription,
}

#[derive(Default)]
struct Subscription {
    targets: BTreeSet<PathBuf>,
    _watcher: Option<RecommendedWatcher>,
}

impl Watcher {
    pub fn new(events: Sender<Event>) -> Watcher {
        Watcher { events, next_plan: Mutex::default(), state: Mutex::default(), filter: Arc::default() }
    }

    /// It takes effect with [`Watcher::catch_up`].
    pub fn plan(&self, plan: Plan) {
        *lock(&self.next_plan) = Some(plan);
    }

    /// Carries out the latest plan. It walks the folders, so it is for a worker.
    pub fn catch_up(&self) {
        let mut state = lock(&self.state);
        let Some(Plan { reach, snapshot, build_files }) = lock(&self.next_plan).take() else { return };
        let links = snapshot.as_deref().map(|snapshot| links_among_sources(snapshot, &reach)).unwrap_or_default();
        let mut watches_more_sources = false;
        // A folder that appears while its parent is not yet watched has no event, so the targets are looked up again.
        loop {
            let Targets { trees, folders, aliases } = Targets::of(reach.iter().chain(&links));
            *lock(&self.filter) = Filter { reach: reach.clone(), aliases };
            if state.trees.targets == trees && state.folders.targets == folders {
                break;
            }
            watches_more_sources |= state.trees.targets != trees;
            self.subscribe(&mut state.trees, trees, RecursiveMode::Recursive);
            self.subscribe(&mut state.folders, folders, RecursiveMode::NonRecursive);
        }

        let mut missed = build_files.stale();
        if let Some(snapshot) = snapshot.filter(|_| watches_more_sources) {
            missed.extend(snapshot.stale_files());
        }
        if !missed.is_empty() {
            _ = self.events.send(Event::ChangedOnDisk(missed));
        }
    }

    fn subscribe(&self, subscription: &mut Subscription, targets: BTreeSet<PathBuf>, mode: RecursiveMode) {
        if subscription.targets == targets {
            return;
        }
        let (filter, events) = (self.filter.clone(), self.events.clone());
        let report = move |event: notify::Result<notify::Event>| {
            let changed = event.map(|event| lock(&filter).changed(event)).unwrap_or_default();
            if !changed.is_empty() {
                _ = events.send(Event::ChangedOnDisk(changed));
            }
        };
        let complain = |error: notify::Error| _ = self.events.send(Event::CannotWatch(error.to_string()));
        let mut watcher =
            RecommendedWatcher::new(report, Config::default().with_follow_symlinks(false)).map_err(complain).ok();
        if let Some(watcher) = &mut watcher {
            let failures: Vec<_> = targets.iter().filter_map(|target| watcher.watch(target, mode).err()).collect();
            if let Some(first) = failures.into_iter().next() {
                complain(first);
            }
        }
        // The old watcher ends only now, so that no change falls between the two.
        *subscription = Subscription { targets, _watcher: watcher };
    }
}

/// Links are not followed, so these are real paths.
#[derive(Default)]
struct Targets {
    /// Folders with all that is below them.
    trees: BTreeSet<PathBuf>,
    /// Folders with their own files only.
    folders: BTreeSet<PathBuf>,
    aliases: Vec<Alias>,
}

impl Targets {
    fn of<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Targets {
        let mut targets = Targets::default();
        for path in paths {
            // Tools replace a file by renaming another onto it, so a file is watched through its folder. One that is
            // missing is awaited in the nearest folder that exists.
            let Some(folder) = path.ancestors().find(|path| path.is_dir()) else { continue };
            let Some(real) = targets.resolve(folder) else { continue };
            if folder == path {
                targets.trees.insert(real);
                continue;
            }
            targets.folders.insert(real);
            if let Some(linked_file) = path.is_symlink().then(|| targets.resolve(path)).flatten() {
                targets.folders.extend(linked_file.parent().map(Path::to_owned));
            }
        }
        let trees = targets.trees.clone();
        targets.trees.retain(|tree| !tree.ancestors().skip(1).any(|outer| trees.contains(outer)));
        targets.folders.retain(|folder| !folder.ancestors().any(|outer| trees.contains(outer)));
        targets
    }

    fn resolve(&mut self, given: &Path) -> Option<PathBuf> {
        let real = given.canonicalize().ok()?;
        if real != given {
            self.aliases.push(Alias { real: real.clone(), given: given.to_owned() });
        }
        Some(real)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The symbolic links on the way from the reach down to a source root or file.
fn links_among_sources(snapshot: &Snapshot, reach: &[PathBuf]) -> Vec<PathBuf> {
    let mut seen: FxHashSet<&Path> = reach.iter().map(PathBuf::as_path).collect();
    let mut links = Vec::new();
    for source in snapshot.source_paths() {
        for path in source.ancestors().take_while(|path| seen.insert(path)) {
            if path.is_symlink() {
                links.push(path.to_owned());
            }
        }
    }
    links
}

/// Whether a change at `path` can matter to what is at or below `watched`.
pub fn affects(watched: &Path, path: &Path) -> bool {
    match path.strip_prefix(watched) {
        Ok(below) => !below.iter().any(|name| IGNORED.iter().any(|ignored| name == *ignored)),
        Err(_) => watched.starts_with(path),
    }
}

#[derive(Default)]
struct Filter {
    reach: Vec<PathBuf>,
    aliases: Vec<Alias>,
}

/// Events have real paths, where the workspace may go through a link.
struct Alias {
    real: PathBuf,
    given: PathBuf,
}

impl Filter {
    fn changed(&self, event: notify::Event) -> Vec<PathBuf> {
        if event.need_rescan() {
            return self.reach.clone();
        }
        // The server's own reads come back as events too.
        if matches!(event.kind, EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write)) {
            return Vec::new();
        }
        // On Windows a folder is modified with each of its files, which have events of their own.
        let is_edit = matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        let mut changed = Vec::new();
        for path in event.paths.into_iter().filter(|path| !(is_edit && path.is_dir())) {
            for alias in &self.aliases {
                if let Ok(below) = path.strip_prefix(&alias.real) {
                    changed.push(alias.given.iter().chain(below).collect());
                }
            }
            changed.push(path);
        }
        changed.retain(|path: &PathBuf| self.reach.iter().any(|watched| affects(watched, path)));
        changed
    }
}
