//! One workspace folder or lone file: its engine, its checks and their results.
//!
//! A change starts a quick check of the open files, and of the few that it touches, at once. When that is done and
//! nothing has changed for a moment, the whole workspace is checked. A change cancels whichever is running.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use analysis::Finding;
use project::Project;
use tokio::runtime::Handle;

use super::contained;
use super::context::{Checked, Context, Shared};
use super::diagnostics::{self, ByFile, FolderDiagnostics};
use super::loading::{Loaded, Loading, Ticket};
use super::session::Event;
use super::watcher::{self, Plan, Watcher};
use crate::engine::{Reload, Report, Snapshot, Workspace};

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
    /// Before the first load has ended.
    Unloaded,
    Quick,
    Quiet {
        until: Instant,
    },
    Whole,
    Done,
}

pub struct Folder {
    pub root: PathBuf,
    pub is_lone_file: bool,
    pub diagnostics: FolderDiagnostics,
    /// Why the folder could not be loaded, or why its settings are older than their file.
    pub error: Option<String>,
    /// Why the last whole check gave no result.
    pub failure: Option<String>,
    /// What the last whole check could not cover.
    pub incomplete: Vec<String>,
    pub file_count: usize,
    options: project::Options,
    workers: Workers,
    workspace: Option<Workspace>,
    loading: Option<Loading>,
    /// The disk has changed in a way that `loading` may have missed.
    loads_again: bool,
    /// What `loading` gives must be told of these, since it may have read the files before.
    changes_while_loading: Vec<PathBuf>,
    /// The one that `round` is checking.
    snapshot: Option<Arc<Snapshot>>,
    /// The folders and files whose changes matter; none is inside another.
    reach: Vec<PathBuf>,
    watcher: Arc<Watcher>,
    checked: Option<Checked>,
    round: Round,
    phase: Phase,
}

impl Folder {
    /// Starts to load the folder.
    pub fn open(root: PathBuf, is_lone_file: bool, options: project::Options, workers: &Workers) -> Folder {
        Folder {
            reach: vec![root.clone()],
            root,
            is_lone_file,
            diagnostics: FolderDiagnostics::default(),
            error: None,
            failure: None,
            incomplete: Vec::new(),
            file_count: 0,
            loading: Some(Loading::of_workspace(&options, workers)),
            options,
            workers: workers.clone(),
            workspace: None,
            loads_again: false,
            changes_while_loading: Vec::new(),
            snapshot: None,
            watcher: Arc::new(Watcher::new(workers.events.clone())),
            checked: None,
            round: Round::default(),
            phase: Phase::Unloaded,
        }
    }

    pub fn set_options(&mut self, options: project::Options) {
        self.options = project::Options { texts: std::mem::take(&mut self.options.texts), ..options };
        self.load();
    }

    /// Whether the project is read from a POM that has not been saved.
    pub fn has_unsaved_pom(&self) -> bool {
        !self.options.texts.is_empty()
    }

    /// Sets an open POM's text, or with `None` goes back to the file on disk.
    pub fn set_pom_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let before = self.options.texts.clone();
        self.options.texts.set_unsaved(path, text);
        if self.options.texts != before {
            self.load();
        }
    }

    /// Cancels the load that is under way, if any, and starts another.
    fn load(&mut self) {
        self.loads_again = false;
        self.changes_while_loading.clear();
        self.loading = Some(match self.workspace {
            Some(_) => Loading::of_project(&self.options, &self.workers),
            None => Loading::of_workspace(&self.options, &self.workers),
        });
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// A request waits for a load that only reads files. While a build runs, the old class path answers.
    pub fn holds_up_requests(&self) -> bool {
        self.loading.as_ref().is_some_and(|loading| !loading.may_run_build)
    }

    pub fn is_unloaded(&self) -> bool {
        self.phase == Phase::Unloaded
    }

    pub fn awaits(&self, ticket: &Ticket) -> bool {
        self.loading.as_ref().is_some_and(|loading| loading.has(ticket))
    }

    /// The open documents have to be set again, and the checks restarted. After an error the old project stays.
    pub fn finish_loading(&mut self, result: Result<Loaded, project::Error>) {
        self.loading = None;
        let error = match &result {
            Err(error) | Ok(Loaded::Workspace(_, Some(error))) => Some(error),
            Ok(_) => None,
        };
        self.error = error.map(ToString::to_string);
        self.diagnostics.set_settings_error(error.filter(|_| !self.is_lone_file));
        match result {
            Ok(Loaded::Workspace(workspace, _)) => {
                self.loads_again |= self.options.run_build && workspace.project().needs_consent;
                self.workspace = Some(*workspace);
            }
            Ok(Loaded::Project(project)) => {
                self.workspace.as_mut().expect("a project is loaded only for a workspace").set_project(project);
            }
            Err(_) => {}
        }
        if let Some(workspace) = &self.workspace {
            self.reach = outermost([workspace.paths_read(), vec![self.root.clone()]].concat());
        }
        let changes_while_loading = std::mem::take(&mut self.changes_while_loading);
        self.files_changed(&changes_while_loading);
        if self.loads_again {
            self.load();
        }
        self.watch();
    }

    pub fn reaches(&self, path: &Path) -> bool {
        self.reach.iter().any(|watched| watcher::affects(watched, path))
    }

    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        if let Some(workspace) = &mut self.workspace {
            workspace.set_text(path, text);
        }
    }

    pub fn files_changed(&mut self, paths: &[PathBuf]) {
        if paths.is_empty() {
            return;
        }
        if self.is_loading() {
            self.changes_while_loading.extend_from_slice(paths);
        }
        let Some(workspace) = &mut self.workspace else {
            // Any change may be the cure for what made the first load fail.
            if !self.is_loading() {
                self.load();
            }
            return;
        };
        let mut reload = workspace.files_changed(paths);
        // The settings may have failed over a folder that was missing.
        if self.error.is_some() && paths.iter().any(|path| path.is_dir()) {
            reload = reload.max(Reload::Layout);
        }
        match reload {
            Reload::Needless => {}
            Reload::Layout if self.loading.is_some() => self.loads_again = true,
            Reload::Layout | Reload::BuildFile => self.load(),
        }
        let moves_targets =
            |path: &PathBuf| path.is_symlink() || self.reach.iter().any(|watched| watched.starts_with(path));
        if paths.iter().any(moves_targets) {
            self.watch();
        }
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
    pub fn restart(&mut self, shared: &Arc<Shared>, open: Vec<PathBuf>) {
        std::mem::take(&mut self.round).store(true, Ordering::Relaxed);
        self.checked = self.checked.take().map(|checked| Checked { is_current: false, ..checked });
        let context = self.context(shared, None);
        self.snapshot = context.as_ref().map(|context| context.snapshot.clone());
        self.phase = Phase::Quick;
        self.spawn(move |round, send| {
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
    }

    pub fn deadline(&self) -> Option<Instant> {
        if let Phase::Quiet { until } = self.phase { Some(until) } else { None }
    }

    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done && !self.is_loading()
    }

    pub fn check_whole(&mut self, shared: &Arc<Shared>) {
        self.phase = Phase::Whole;
        let context = self.context(shared, None);
        let watcher = self.watcher.clone();
        self.spawn(move |round, send| {
            // Once the editor hears that the check is done, no change on disk may go unnoticed.
            watcher.catch_up();
            let started = Instant::now();
            let reported = AtomicU32::new(0);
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
        self.diagnostics.set_quick(files);
        self.phase = Phase::Quiet { until: Instant::now() + QUIET_TIME };
    }

    /// After a failure the quick check's diagnostics are all there is.
    pub fn finish_whole(&mut self, result: Result<(Report, ByFile), String>) {
        self.phase = Phase::Done;
        self.failure = result.as_ref().err().cloned();
        let Ok((report, files)) = result else {
            self.diagnostics.forget_whole();
            return;
        };
        self.incomplete =
            self.snapshot.as_ref().map(|snapshot| snapshot.coverage(&report).incomplete).unwrap_or_default();
        self.diagnostics.set_whole(files);
        self.file_count = report.summary.files;
        self.checked = Some(Checked { findings: report.findings.into(), is_current: true, repairs: Arc::default() });
    }

    pub fn awaits_quick_check(&self) -> bool {
        matches!(self.phase, Phase::Unloaded | Phase::Quick)
    }

    pub fn project(&self) -> Option<&Project> {
        self.snapshot.as_deref().map(Snapshot::project)
    }

    fn spawn(&self, check: impl FnOnce(&AtomicBool, &(dyn Fn(Outcome) + Sync)) -> Option<Outcome> + Send + 'static) {
        let round = self.round.clone();
        let events = self.workers.events.clone();
        self.workers.runtime.spawn_blocking(move || {
            let send = |outcome| _ = events.send(Event::Checked(round.clone(), outcome));
            if !round.load(Ordering::Relaxed)
                && let Some(outcome) = check(&round, &send)
            {
                send(outcome);
            }
        });
    }

    /// Brings the watcher up to date, on a worker.
    fn watch(&mut self) {
        let build_files = self.workspace.as_ref().map(|workspace| workspace.build_files().clone()).unwrap_or_default();
        let snapshot = self.workspace.as_mut().map(Workspace::snapshot);
        self.watcher.plan(Plan { reach: self.reach.clone(), snapshot, build_files });
        let watcher = self.watcher.clone();
        self.workers.runtime.spawn_blocking(move || watcher.catch_up());
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.round.store(true, Ordering::Relaxed);
    }
}

fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
