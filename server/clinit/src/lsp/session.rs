//! The thread that owns the server's state. It takes events in order, and leaves analysis to workers.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};

use super::capabilities::Abilities;
use super::context::{Context, Shared};
use super::diagnostics::is_forward_reference;
use super::document::Document;
use super::editor::{Editor, State, Status};
use super::folder::{Folder, Outcome, Round, Workers};
use super::library::Library;
use super::loading::{Loaded, Ticket};
use super::settings::Settings;
use super::{contained, uri};
use crate::engine;
use crate::render::count;

/// Changes on disk are gathered this long, so that a branch switch counts as few changes and not as thousands.
const DISK_DELAY: Duration = Duration::from_millis(50);
/// How many waiting events are taken in before the checks start again.
const MAX_BATCH: usize = 1000;
/// An edited POM is read once the typing pauses this long, since that may start Maven.
const POM_DELAY: Duration = Duration::from_millis(300);
const LOADING: &str = "Reading the workspace";

pub enum Event {
    Initialize { abilities: Abilities, options: Value, folders: Vec<PathBuf> },
    Initialized,
    Shutdown,
    Opened(TextDocumentItem),
    Edited(DidChangeTextDocumentParams),
    Closed(Uri),
    ChangedOnDisk(Vec<PathBuf>),
    Configured(Value),
    Folders { added: Vec<PathBuf>, removed: Vec<PathBuf> },
    Request(Request),
    Loaded(Ticket, Result<Loaded, project::Error>),
    Checked(Round, Outcome),
    BarCreated(u32),
    CannotWatch(String),
}

/// Work on the workspace of a file, or of the first folder. It is dropped if there is none.
pub struct Request {
    pub path: Option<PathBuf>,
    /// Set when the client no longer wants the answer.
    pub cancel: Arc<AtomicBool>,
    pub work: Box<dyn FnOnce(&Context) + Send>,
}

pub fn start(options: project::Options, library: Arc<Library>, client: Client, runtime: Handle) -> Sender<Event> {
    let (events, inbox) = channel();
    let session = Session {
        options,
        editor: Editor::new(client, runtime.clone(), events.clone()),
        workers: Workers { runtime, events: events.clone() },
        shared: Arc::new(Shared { library, ..Shared::default() }),
        roots: Vec::new(),
        folders: Vec::new(),
        pending: Pending::default(),
        backlog: VecDeque::new(),
        unpublished: BTreeSet::new(),
        client_watches: false,
    };
    std::thread::spawn(move || session.run(&inbox));
    events
}

struct Session {
    options: project::Options,
    editor: Editor,
    workers: Workers,
    shared: Arc<Shared>,
    /// The client's workspace folders.
    roots: Vec<PathBuf>,
    /// One for each root, and for each open file outside them.
    folders: Vec<Folder>,
    pending: Pending,
    /// A request that waits for its folder to load, and the edits and requests after it, which must not overtake it.
    backlog: VecDeque<Event>,
    /// The files that were opened or edited since their diagnostics were last sent.
    unpublished: BTreeSet<PathBuf>,
    client_watches: bool,
}

/// What the folders have not been told yet. A flood of events costs one update.
#[derive(Default)]
struct Pending {
    texts: BTreeSet<PathBuf>,
    /// The POMs that were opened, edited, saved or closed. They wait with the changes on disk.
    poms: BTreeSet<PathBuf>,
    disk: BTreeSet<PathBuf>,
    disk_deadline: Option<Instant>,
    folders: bool,
    reload: bool,
    recheck: bool,
}

impl Session {
    fn run(mut self, inbox: &Receiver<Event>) {
        loop {
            let deadline = self.folders.iter().filter_map(Folder::deadline).chain(self.pending.disk_deadline).min();
            let first = match deadline {
                Some(deadline) => inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok(),
                None => inbox.recv().ok(),
            };
            for event in first.into_iter().chain(inbox.try_iter().take(MAX_BATCH)) {
                if matches!(event, Event::Shutdown) {
                    return;
                }
                self.guarded(|session| session.receive(event));
            }
            self.guarded(Session::advance);
        }
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Session)) {
        if let Err(error) = contained(|| work(self)) {
            self.editor.show_once(&error);
        }
    }

    fn receive(&mut self, event: Event) {
        let keeps_order = matches!(event, Event::Opened(_) | Event::Edited(_) | Event::Closed(_) | Event::Request(_));
        if keeps_order && !self.backlog.is_empty() {
            self.backlog.push_back(event);
        } else {
            self.handle(event);
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Initialize { abilities, options, folders } => {
                Arc::make_mut(&mut self.shared).abilities = abilities;
                self.roots = folders;
                self.configure(options.get("clinit").unwrap_or(&options));
            }
            Event::Initialized => self.pending.folders = true,
            Event::Shutdown => {}
            Event::Opened(item) => self.open(item),
            Event::Edited(params) => self.edit(params),
            Event::Closed(uri) => self.close(&uri),
            Event::ChangedOnDisk(paths) => {
                let is_open_pom = |path: &&PathBuf| is_pom(path) && self.shared.documents.contains_key(*path);
                self.pending.poms.extend(paths.iter().filter(is_open_pom).cloned());
                self.pending.disk.extend(paths);
                self.pending.disk_deadline.get_or_insert_with(|| Instant::now() + DISK_DELAY);
            }
            Event::Configured(settings) => match settings.get("clinit") {
                Some(section) => self.configure(section),
                None if self.shared.abilities.gives_settings => self.editor.ask_for_settings(),
                None => {}
            },
            Event::Folders { added, removed } => {
                self.roots.retain(|root| !removed.contains(root) && !added.contains(root));
                self.roots.extend(added);
                self.pending.folders = true;
            }
            Event::Request(request) => self.answer(request),
            Event::Loaded(ticket, result) => self.take_project(&ticket, result),
            Event::Checked(round, outcome) => {
                // Edits that are still pending make this round an old one.
                self.update();
                self.take_outcome(&round, outcome);
            }
            Event::BarCreated(bar) => self.editor.begin_progress(bar),
            Event::CannotWatch(error) if !self.shared.abilities.watches_files => {
                self.editor.show_once(&format!("changes on disk may go unnoticed: {error}"));
            }
            Event::CannotWatch(_) if self.client_watches => {}
            Event::CannotWatch(_) => {
                self.client_watches = true;
                self.editor.ask_to_watch();
            }
        }
    }

    fn open(&mut self, item: TextDocumentItem) {
        let is_read = |path: &PathBuf| is_source(path) || is_pom(path) || is_gradle_file(path);
        let Some(path) = uri::to_path(&item.uri).filter(|path| is_read(path) && !self.shared.library.holds(path))
        else {
            return;
        };
        let document = Document::new(item.uri, Some(item.version), &item.text);
        Arc::make_mut(&mut self.shared).documents.insert(path.clone(), document);
        self.pending.folders = true;
        self.note_text(path);
    }

    fn note_text(&mut self, path: PathBuf) {
        if is_source(&path) {
            self.pending.texts.insert(path);
        } else if is_pom(&path) {
            self.pending.poms.insert(path);
            self.pending.disk_deadline = Some(Instant::now() + POM_DELAY);
        }
    }

    fn edit(&mut self, params: DidChangeTextDocumentParams) {
        let Some(path) = uri::to_path(&params.text_document.uri) else { return };
        let Some(document) = Arc::make_mut(&mut self.shared).documents.get_mut(&path) else { return };
        document.version = Some(params.text_document.version);
        for change in params.content_changes {
            let shift = document.edit(change.range, &change.text);
            for folder in &mut self.folders {
                folder.diagnostics.shift(&path, &shift);
            }
        }
        self.note_text(path);
    }

    fn close(&mut self, uri: &Uri) {
        let Some(path) = uri::to_path(uri) else { return };
        if Arc::make_mut(&mut self.shared).documents.remove(&path).is_some() {
            for folder in &mut self.folders {
                folder.diagnostics.close(&path);
            }
            self.pending.folders = true;
            self.note_text(path);
        }
    }

    fn answer(&mut self, request: Request) {
        if request.cancel.load(Ordering::Relaxed) {
            return;
        }
        self.pending.disk_deadline = self.pending.disk_deadline.map(|_| Instant::now());
        self.pending.folders |= self.folders.is_empty();
        self.update();
        let owner = request.path.as_deref().map_or(Some(0), |path| self.owner(&self.shared.library.home_of(path)));
        let must_wait = match owner.and_then(|owner| self.folders.get(owner)) {
            Some(folder) => folder.holds_up_requests(),
            None => self.folders.iter().any(Folder::is_unloaded),
        };
        if must_wait {
            return self.backlog.push_back(Event::Request(request));
        }
        let folder = owner.and_then(|owner| self.folders.get_mut(owner));
        if let Some(mut context) = folder.and_then(|folder| folder.context(&self.shared, request.path)) {
            context.cancel = request.cancel;
            self.workers.runtime.spawn_blocking(|| engine::answer(move || (request.work)(&context)));
        }
    }

    /// The innermost folder around a file, else one that reads it.
    fn owner(&self, path: &Path) -> Option<usize> {
        let around = self.folders.iter().enumerate().filter(|(_, folder)| path.starts_with(&folder.root));
        let innermost = around.max_by_key(|(_, folder)| folder.root.as_os_str().len()).map(|(index, _)| index);
        innermost.or_else(|| self.folders.iter().position(|folder| folder.reaches(path)))
    }

    fn advance(&mut self) {
        self.update();
        for event in std::mem::take(&mut self.backlog) {
            self.receive(event);
        }
        self.update();
        let now = Instant::now();
        for folder in self.folders.iter_mut().filter(|folder| folder.deadline().is_some_and(|until| until <= now)) {
            folder.check_whole(&self.shared);
        }
    }

    fn configure(&mut self, section: &Value) {
        match Settings::read(section) {
            Ok(settings) if settings != self.shared.settings => {
                self.pending.reload |= settings.project != self.shared.settings.project;
                self.pending.recheck = true;
                Arc::make_mut(&mut self.shared).settings = settings;
            }
            // Lua writes an empty table as `[]`.
            Err(error) if !section.is_null() && *section != Value::Array(Vec::new()) => self.editor.show_error(&error),
            _ => {}
        }
    }

    /// Tells the folders what is pending, and restarts the checks of those that it changes.
    fn update(&mut self) {
        let mut pending = std::mem::take(&mut self.pending);
        if pending.disk_deadline.is_some_and(|deadline| Instant::now() < deadline) {
            self.pending.disk = std::mem::take(&mut pending.disk);
            self.pending.poms = std::mem::take(&mut pending.poms);
            self.pending.disk_deadline = pending.disk_deadline;
        }
        if pending.reload {
            for folder in &mut self.folders {
                folder.set_options(self.shared.settings.project.options(&folder.root, &self.options));
            }
        }
        if pending.folders {
            // The files of a folder that is gone may have another owner now.
            pending.recheck |= self.match_folders();
        }
        for index in 0..self.folders.len() {
            self.update_folder(index, &pending);
        }
        if self.folders.iter().any(Folder::is_loading) {
            self.editor.status(Status::of(State::Indexing, LOADING));
        }
        self.unpublished.extend(pending.texts.into_iter().filter(|path| self.shared.documents.contains_key(path)));
    }

    fn update_folder(&mut self, index: usize, pending: &Pending) {
        let folder = &mut self.folders[index];
        let changed: Vec<_> = pending.disk.iter().filter(|path| folder.reaches(path)).cloned().collect();
        folder.files_changed(&changed);
        for path in &pending.poms {
            if folder.reaches(path) {
                folder.set_pom_text(path, self.shared.documents.get(path).map(|document| document.text().into()));
            }
        }
        let texts: Vec<_> = pending.texts.iter().filter(|path| folder.reaches(path)).collect();
        for path in &texts {
            folder.set_text(path, self.shared.documents.get(*path).map(|document| document.text().into()));
        }
        let is_stale = pending.recheck || !texts.is_empty() || !changed.is_empty() && folder.has_changed();
        if is_stale && !folder.is_unloaded() {
            self.restart(index);
        }
    }

    fn restart(&mut self, index: usize) {
        let sources = self.shared.documents.keys().filter(|path| is_source(path));
        let open = sources.filter(|path| self.owner(path) == Some(index)).cloned().collect();
        self.folders[index].restart(&self.shared, open);
    }

    fn take_project(&mut self, ticket: &Ticket, result: Result<Loaded, project::Error>) {
        let Some(index) = self.folders.iter().position(|folder| folder.awaits(ticket)) else { return };
        let folder = &mut self.folders[index];
        if let Err(error) = &result
            && error.setting.is_none()
            && folder.error != Some(error.to_string())
            && !folder.is_lone_file
        {
            self.editor.show_error(&error.to_string());
        }
        folder.finish_loading(result);
        for (path, document) in &self.shared.documents {
            if is_source(path) && folder.reaches(path) {
                folder.set_text(path, Some(document.text().into()));
            } else if is_pom(path) && folder.reaches(path) && !self.pending.poms.contains(path) {
                folder.set_pom_text(path, Some(document.text().into()));
            }
        }
        self.restart(index);
        // Only now is it known which open files outside the folder are its own.
        self.pending.folders = true;
    }

    /// Drops the folders that are not wanted any more, and adds the missing ones. Returns whether it dropped any.
    fn match_folders(&mut self) -> bool {
        let before = self.folders.len();
        self.folders.retain(|folder| {
            if folder.is_lone_file {
                let is_open = self.shared.documents.contains_key(&folder.root);
                is_open && !self.roots.iter().any(|root| folder.root.starts_with(root))
            } else {
                self.roots.contains(&folder.root)
            }
        });
        let has_dropped = self.folders.len() < before;
        for root in self.roots.clone() {
            self.add_folder(root, false);
        }
        for path in self.shared.clone().documents.keys().filter(|path| is_source(path)) {
            let may_hold = |folder: &Folder| {
                path.starts_with(&folder.root) || !folder.is_lone_file && (folder.is_unloaded() || folder.reaches(path))
            };
            if !self.folders.iter().any(may_hold) {
                self.add_folder(path.clone(), true);
            }
        }
        if has_dropped {
            self.publish();
        }
        if self.folders.is_empty() {
            self.report_if_done();
        }
        has_dropped
    }

    fn add_folder(&mut self, root: PathBuf, is_lone_file: bool) {
        if self.folders.iter().all(|folder| folder.root != root) {
            let options = self.shared.settings.project.options(&root, &self.options);
            self.folders.push(Folder::open(root, is_lone_file, options, &self.workers));
        }
    }

    fn take_outcome(&mut self, round: &Round, outcome: Outcome) {
        let Some(folder) = self.folders.iter_mut().find(|folder| folder.is_running(round)) else { return };
        match outcome {
            // A forward reference that comes or goes does not wait for the runs.
            Outcome::Surveyed(files) => {
                for (path, found) in files {
                    let shown = self.editor.published(&path).iter().filter(|old| is_forward_reference(old)).count();
                    if shown != found.len() {
                        folder.diagnostics.set_forward_references(&path, found);
                        self.editor.publish(&self.shared, &path, folder.diagnostics.of(&path), false);
                    }
                }
            }
            Outcome::Quick(files) => {
                folder.finish_quick(files.inspect_err(|error| self.editor.log_once(error)).unwrap_or_default());
                self.publish();
            }
            Outcome::Progress(percentage) => {
                self.editor.status(Status::of(State::Indexing, "Checking the workspace"));
                if self.shared.abilities.progress {
                    self.editor.report_progress(percentage);
                }
            }
            Outcome::Whole(result) => {
                folder.finish_whole(result);
                // While a load is under way, what the project lacks may be about to come.
                if let Some(project) = folder.project().filter(|_| !folder.is_loading()) {
                    // A version that is being typed is in no repository, and a Java server that is importing the
                    // build is about to get its jars. The status says so, which is enough.
                    let is_passing =
                        folder.has_unsaved_pom() || project.needs_consent && self.shared.settings.awaits_java_server;
                    if !is_passing {
                        for notice in project.incomplete.iter().chain(&project.notices) {
                            self.editor.show_once(notice);
                        }
                        for gap in &folder.incomplete {
                            self.editor.log_once(gap);
                        }
                    }
                }
                self.publish();
                self.editor.refresh(&self.shared);
                self.report_if_done();
            }
        }
    }

    /// Sends what has changed, the edited files first.
    fn publish(&mut self) {
        let is_checked = |path: &PathBuf| match self.owner(path) {
            Some(owner) => !self.folders[owner].awaits_quick_check(),
            None => !self.folders.iter().any(Folder::is_unloaded),
        };
        let edited: BTreeSet<_> = self.unpublished.iter().filter(|path| is_checked(path)).cloned().collect();
        let found = self.folders.iter().flat_map(|folder| folder.diagnostics.files());
        let known: BTreeSet<_> =
            found.chain(self.editor.published_files()).filter(|path| is_checked(path)).cloned().collect();
        for path in edited.iter().chain(known.difference(&edited)) {
            let diagnostics = match self.owner(path) {
                Some(owner) => self.folders[owner].diagnostics.of(path),
                None => self
                    .folders
                    .iter()
                    .map(|folder| folder.diagnostics.of(path))
                    .max_by_key(Vec::len)
                    .unwrap_or_default(),
            };
            self.editor.publish(&self.shared, path, diagnostics, self.unpublished.remove(path));
        }
    }

    fn report_if_done(&mut self) {
        if !self.folders.iter().all(Folder::is_done) {
            return;
        }
        self.editor.end_progress();
        if let Some(error) = self.folders.iter().find_map(|folder| folder.error.as_ref().or(folder.failure.as_ref())) {
            return self.editor.status(Status::of(State::Error, error));
        }
        let files = self.folders.iter().map(|folder| folder.file_count).sum();
        let mut message = format!("{} in {}", count(self.editor.published_count(), "finding"), count(files, "file"));
        let mut incomplete = Vec::new();
        for gap in self.folders.iter().flat_map(|folder| &folder.incomplete) {
            if !incomplete.contains(gap) {
                incomplete.push(gap.clone());
            }
        }
        if !incomplete.is_empty() {
            message += ", but the check is incomplete";
        }
        self.editor.status(Status { state: State::Ready, message, incomplete });
    }
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "java")
}

fn is_pom(path: &Path) -> bool {
    path.ends_with("pom.xml")
}

/// Its unsaved text does not count, but a fix must not be made against another.
fn is_gradle_file(path: &Path) -> bool {
    [".gradle", ".gradle.kts", ".versions.toml"].iter().any(|end| path.to_string_lossy().ends_with(end))
}
