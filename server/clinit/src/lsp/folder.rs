//! One workspace folder or lone file: its engine, its checks and their results.
//!
//! A change starts a quick check of the open files, and of the few that it touches, at once. When that is done and
//! nothing has changed for a moment, the whole workspace is checked. A change cancels whichever is running.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use analysis::Finding;
use project::Project;
use tokio::runtime::Handle;

use super::contained;
use super::context::{Checked, Context, Shared};
use super::diagnostics::{self, Board, ByFile};
use super::session::Event;
use super::watcher::{self, Watcher};
use crate::engine::{Report, Snapshot, Workspace};

/// Longer than the pause between two keys of someone who is typing.
const QUIET_TIME: Duration = Duration::from_millis(200);
/// A check that ends sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);

/// Where work runs, and where its results go.
#[derive(Clone)]
pub struct Workers {
    pub runtime: Handle,
    pub events: Sender<Event>,
}

/// The checks of one snapshot. The flag cancels them, and tells their results from those of any other.
pub type Round = Arc<AtomicBool>;

pub enum Outcome {
    /// The forward references of the open files. This and the next have an entry for each file that was checked.
    Surveyed(ByFile),
    Quick(Result<ByFile, String>),
    Progress(u32),
    Whole(Result<(Report, ByFile), String>),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Quick,
    Quiet { until: Instant },
    Whole,
    Done,
}

pub struct Folder {
    pub root: PathBuf,
    pub is_lone_file: bool,
    pub board: Board,
    /// Why the folder could not be loaded, or why its settings are older than their file.
    pub error: Option<String>,
    /// Why the last whole check gave no result.
    pub failure: Option<String>,
    pub file_count: usize,
    workspace: Option<Workspace>,
    /// The one that `round` is checking.
    snapshot: Option<Arc<Snapshot>>,
    /// The folders and files whose changes matter; none is inside another.
    reach: Vec<PathBuf>,
    watcher: Arc<Mutex<Option<Watcher>>>,
    checked: Option<Checked>,
    round: Round,
    phase: Phase,
}

impl Folder {
    pub fn open(root: PathBuf, is_lone_file: bool, options: project::Options) -> Folder {
        let mut folder = Folder {
            reach: vec![root.clone()],
            root,
            is_lone_file,
            board: Board::default(),
            error: None,
            failure: None,
            file_count: 0,
            workspace: None,
            snapshot: None,
            watcher: Arc::default(),
            checked: None,
            round: Round::default(),
            phase: Phase::Done,
        };
        folder.load(options);
        folder
    }

    /// Starts afresh. The open documents have to be set again.
    pub fn load(&mut self, options: project::Options) {
        let loaded = contained(|| Workspace::open(options).map_err(|error| error.to_string())).flatten();
        (self.error, self.snapshot, self.checked) = (loaded.as_ref().err().cloned(), None, None);
        self.workspace = loaded.ok();
        if let Some(workspace) = &mut self.workspace {
            self.reach = reach(&self.root, workspace.snapshot().project());
        } else {
            self.board = Board::default();
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.workspace.is_some()
    }

    pub fn reaches(&self, path: &Path) -> bool {
        self.reach.iter().any(|watched| watcher::concerns(watched, path))
    }

    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        if let Some(workspace) = &mut self.workspace {
            workspace.set_text(path, text);
        }
    }

    pub fn files_changed(&mut self, paths: &[PathBuf]) {
        let Some(workspace) = &mut self.workspace else { return };
        let snapshot = workspace.snapshot();
        // The settings may have failed over a folder or an archive that was missing, so they are read again.
        let is_root = |path: &PathBuf| path.is_dir() || path.extension().is_some_and(|extension| extension == "jar");
        let retries = self.error.is_some() && paths.iter().any(is_root);
        let paths = &[paths, if retries { &snapshot.project().build_files[..] } else { &[] }].concat();
        let is_build_file = |path: &PathBuf| snapshot.project().build_files.iter().any(|file| file.starts_with(path));
        let outcome = contained(|| workspace.files_changed(paths).map_err(|error| error.to_string())).flatten();
        if outcome.is_err() || paths.iter().any(is_build_file) {
            self.error = outcome.err();
        }
        self.reach = reach(&self.root, workspace.snapshot().project());
    }

    pub fn context(&mut self, shared: &Arc<Shared>, path: Option<PathBuf>) -> Option<Context> {
        Some(Context::new(self.workspace.as_mut()?.snapshot(), shared.clone(), self.checked.clone(), path))
    }

    /// Whether the engine has a newer snapshot than the one that is or was being checked.
    pub fn has_changed(&mut self) -> bool {
        let current = self.workspace.as_mut().map(Workspace::snapshot);
        current.as_ref().map(Arc::as_ptr) != self.snapshot.as_ref().map(Arc::as_ptr)
    }

    /// Cancels the old round, and starts a new one with a quick check of `open` and the files near the edit.
    pub fn restart(&mut self, shared: &Arc<Shared>, open: Vec<PathBuf>, workers: &Workers) {
        std::mem::take(&mut self.round).store(true, Ordering::Relaxed);
        self.checked = self.checked.take().map(|checked| Checked { is_current: false, ..checked });
        let context = self.context(shared, None);
        let old = std::mem::replace(&mut self.snapshot, context.as_ref().map(|context| context.snapshot.clone()));
        let is_first = old.is_none();
        self.phase = Phase::Quick;
        self.spawn(workers, move |round, send| {
            let check = |context: Context| {
                if open.is_empty() {
                    return Some(ByFile::new());
                }
                let of_each = |paths: &[PathBuf], findings: Vec<Finding>| {
                    let mut files = diagnostics::by_file(&context, &findings);
                    paths.iter().map(|path| (path.clone(), files.remove(path).unwrap_or_default())).collect()
                };
                send(Outcome::Surveyed(of_each(&open, context.snapshot.survey_files(&open, round)?)));
                let mut paths = [open, context.snapshot.files_near_edit()].concat();
                paths.sort();
                paths.dedup();
                Some(of_each(&paths, context.snapshot.check_files(&paths, round)?))
            };
            contained(|| context.map_or(Some(ByFile::new()), check)).transpose().map(Outcome::Quick)
        });
        if is_first {
            let watch = self.watch(workers);
            workers.runtime.spawn_blocking(watch);
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        if let Phase::Quiet { until } = self.phase { Some(until) } else { None }
    }

    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    pub fn check_whole(&mut self, shared: &Arc<Shared>, workers: &Workers) {
        self.phase = Phase::Whole;
        let (context, watch) = (self.context(shared, None), self.watch(workers));
        self.spawn(workers, move |round, send| {
            watch();
            let (started, reported) = (Instant::now(), AtomicU32::new(0));
            let progress = |done: usize, total: usize| {
                let percentage = (done * 100 / total.max(1)).clamp(1, 100) as u32;
                if started.elapsed() > PROGRESS_DELAY && reported.fetch_max(percentage, Ordering::Relaxed) < percentage
                {
                    send(Outcome::Progress(percentage));
                }
            };
            let check = |context: Context| {
                let report = context.snapshot.check(round, &progress)?;
                let files = diagnostics::by_file(&context, &report.findings);
                Some((report, files))
            };
            contained(|| context.map_or(Some(Default::default()), check)).transpose().map(Outcome::Whole)
        });
    }

    pub fn is_running(&self, round: &Round) -> bool {
        Arc::ptr_eq(&self.round, round)
    }

    pub fn finish_quick(&mut self, files: ByFile) {
        self.board.set_quick(files);
        self.phase = Phase::Quiet { until: Instant::now() + QUIET_TIME };
    }

    /// Returns the report's notices. After a failure the quick check's diagnostics are all there is.
    pub fn finish_whole(&mut self, result: Result<(Report, ByFile), String>) -> Vec<String> {
        (self.phase, self.failure) = (Phase::Done, result.as_ref().err().cloned());
        let Ok((report, files)) = result else {
            self.board.forget_whole();
            return Vec::new();
        };
        self.board.set_whole(files);
        self.file_count = report.summary.files;
        self.checked = Some(Checked { findings: report.findings.into(), is_current: true, repairs: Arc::default() });
        report.notices
    }

    pub fn awaits_quick_check(&self) -> bool {
        self.phase == Phase::Quick
    }

    pub fn project(&self) -> Option<&Project> {
        self.snapshot.as_deref().map(Snapshot::project)
    }

    fn spawn(
        &self,
        workers: &Workers,
        check: impl FnOnce(&AtomicBool, &(dyn Fn(Outcome) + Sync)) -> Option<Outcome> + Send + 'static,
    ) {
        let (round, events) = (self.round.clone(), workers.events.clone());
        workers.runtime.spawn_blocking(move || {
            let send = |outcome| _ = events.send(Event::Checked(round.clone(), outcome));
            if !round.load(Ordering::Relaxed) {
                check(&round, &send).into_iter().for_each(send);
            }
        });
    }

    /// Work that brings the watcher up to date. It walks the folders, so it is for a worker.
    fn watch(&self, workers: &Workers) -> impl FnOnce() + Send + use<> {
        let (watcher, reach, events) = (self.watcher.clone(), self.reach.clone(), workers.events.clone());
        let snapshot = self.snapshot.clone();
        move || {
            let mut watcher = watcher.lock().unwrap_or_else(PoisonError::into_inner);
            if watcher.as_ref().is_none_or(|watcher| !watcher.covers(&reach)) {
                let started = Watcher::start(reach, events.clone());
                if let Some(failure) = &started.failure {
                    _ = events.send(Event::CannotWatch(failure.to_string()));
                }
                *watcher = Some(started);
                // What changed before the watcher ran has no event.
                let missed = snapshot.map(|snapshot| snapshot.stale_files()).unwrap_or_default();
                if !missed.is_empty() {
                    _ = events.send(Event::ChangedOnDisk(missed));
                }
            }
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.round.store(true, Ordering::Relaxed);
    }
}

/// The root, and what the project reads outside it.
fn reach(root: &Path, project: &Project) -> Vec<PathBuf> {
    let units = project.units.iter();
    let roots = units.flat_map(|unit| unit.loaders.iter().flat_map(|loader| &loader.path).chain(&unit.compile_path));
    let files = roots.filter_map(|root| root.path()?.as_str().split("!/").next()).map(PathBuf::from);
    let mut paths: Vec<_> = files.chain(project.build_files.clone()).chain([root.to_owned()]).collect();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
