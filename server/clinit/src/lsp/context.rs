//! What a worker sees: one snapshot with the open documents that it was made from.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use analysis::{Finding, Place};
use model::{Name, Origin};
use rustc_hash::FxHashMap;
use tower_lsp_server::ls_types::Location;

use super::capabilities::Abilities;
use super::document::Document;
use super::library::Library;
use super::settings::Settings;
use super::uri;
use crate::engine::{Snapshot, View};
use crate::ide::File;
use crate::ide::fixes::QuickFix;

/// The part of the session that workers read. It is copied when it changes while one does.
#[derive(Clone, Default)]
pub struct Shared {
    pub abilities: Abilities,
    pub settings: Settings,
    pub documents: BTreeMap<PathBuf, Document>,
    pub library: Arc<Library>,
}

/// The findings of the last check of a whole workspace.
#[derive(Clone)]
pub struct Checked {
    pub findings: Arc<[Finding]>,
    /// Nothing has changed since, so their places still hold.
    pub is_current: bool,
    /// The repairs that have been tried since. An editor asks for them at each move of the cursor.
    pub repairs: Arc<Mutex<Vec<Repairs>>>,
}

type Repairs = (Finding, Vec<QuickFix>);

pub struct Context {
    pub snapshot: Arc<Snapshot>,
    pub shared: Arc<Shared>,
    pub checked: Option<Checked>,
    /// The file that a request is about.
    pub path: Option<PathBuf>,
    /// Set when the client has cancelled the request. What is worked out after that is incomplete, and never sent.
    pub cancel: Arc<AtomicBool>,
    closed: RefCell<FxHashMap<Name, Option<Document>>>,
}

impl Context {
    pub fn new(
        snapshot: Arc<Snapshot>,
        shared: Arc<Shared>,
        checked: Option<Checked>,
        path: Option<PathBuf>,
    ) -> Context {
        Context { snapshot, shared, checked, path, cancel: Arc::default(), closed: RefCell::default() }
    }

    pub fn view(&self) -> View<'_> {
        self.snapshot.view(self.home().as_deref()).cancelled_by(&self.cancel)
    }

    /// The path that picks the request's class path.
    fn home(&self) -> Option<PathBuf> {
        self.path.as_deref().map(|path| self.shared.library.home_of(path))
    }

    /// The request's file, if that is Java source.
    pub fn file(&self) -> Option<(File<'_>, Document)> {
        let mut file = File::open(&self.snapshot, self.path.as_deref()?)?;
        file.view = file.view.cancelled_by(&self.cancel);
        let document = self.source(Name::new(file.path().to_str()?))?;
        Some((file, document))
    }

    /// A source file, open or not.
    pub fn source(&self, path: Name) -> Option<Document> {
        self.document(path, || Some(self.snapshot.source(Path::new(path.as_str()))?.text().clone()))
    }

    /// A build file, unless it has been edited since the snapshot's project was loaded.
    pub fn build_file(&self, path: Name) -> Option<Document> {
        let file = Path::new(path.as_str());
        let loaded = self.snapshot.is_build_file(file).then(|| self.snapshot.project().options.texts.read(file))??;
        self.document(path, || Some(loaded.clone())).filter(|document| document.text() == *loaded)
    }

    /// Something that every editor can open, for a place inside an archive too.
    pub fn location(&self, place: Place) -> Option<Location> {
        let storage = &self.snapshot.project().storage;
        let (document, line) = match place {
            Place::Code { origin: Origin::Source(path), span } => {
                return self.source(path).map(|document| Location::new(document.uri.clone(), document.range(span)));
            }
            Place::Code { origin: Origin::ClassFile(path), span } => {
                let project = self.snapshot.project();
                let home = self.home().unwrap_or_else(|| project.root.clone());
                self.shared.library.class_file(project, path, span.start, home)?
            }
            Place::Line { path, line } if path.contains("!/") => {
                (self.shared.library.entry(storage, path)?, line.saturating_sub(1))
            }
            Place::Line { path, line } if self.snapshot.is_build_file(Path::new(path.as_str())) => {
                let text =
                    || Some(self.snapshot.project().options.texts.read(Path::new(path.as_str())).unwrap_or_default());
                (self.document(path, text)?, line.saturating_sub(1))
            }
            Place::Line { path, line } => {
                let bytes = || storage.read_path(&path).ok().flatten().filter(|_| line > 0).unwrap_or_default();
                (self.document(path, || Some(String::from_utf8_lossy(&bytes()).into()))?, line.saturating_sub(1))
            }
        };
        Some(Location::new(document.uri.clone(), document.line_range(line)))
    }

    fn document(&self, path: Name, read: impl FnOnce() -> Option<Arc<str>>) -> Option<Document> {
        let load = || Some(Document::new(uri::from_path(path.as_str())?, None, &read()?));
        let open = self.shared.documents.get(Path::new(path.as_str())).cloned();
        open.or_else(|| self.closed.borrow_mut().entry(path).or_insert_with(load).clone())
    }
}
