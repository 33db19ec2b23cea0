//! What the session says to the client. No call here waits for an answer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::{Notification, Progress};
use tower_lsp_server::ls_types::*;

use super::context::Shared;
use super::session::Event;
use super::uri;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Indexing,
    Ready,
    Error,
}

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub state: State,
    pub message: String,
    /// A sentence for each thing that could not be checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incomplete: Vec<String>,
}

impl Status {
    pub fn of(state: State, message: &str) -> Status {
        Status { state, message: message.to_owned(), incomplete: Vec::new() }
    }
}

impl Notification for Status {
    type Params = Status;
    const METHOD: &'static str = "clinit/status";
}

/// A progress bar may be used only once the client has agreed to its token.
#[derive(Clone, Copy, PartialEq)]
enum Bar {
    Asked,
    Shown,
}

pub struct Editor {
    client: Client,
    runtime: Handle,
    events: Sender<Event>,
    published: BTreeMap<PathBuf, Vec<Diagnostic>>,
    told: FxHashSet<String>,
    state: Option<State>,
    bar: Option<Bar>,
    bars: u32,
}

impl Editor {
    pub fn new(client: Client, runtime: Handle, events: Sender<Event>) -> Editor {
        Editor {
            client,
            runtime,
            events,
            published: BTreeMap::new(),
            told: FxHashSet::default(),
            state: None,
            bar: None,
            bars: 0,
        }
    }

    pub fn published_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.published.keys()
    }

    pub fn published(&self, path: &Path) -> &[Diagnostic] {
        self.published.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn published_count(&self) -> usize {
        self.published.values().map(Vec::len).sum()
    }

    /// Sends a file's diagnostics if they have changed, or `anyway`.
    pub fn publish(&mut self, shared: &Shared, path: &Path, diagnostics: Vec<Diagnostic>, anyway: bool) {
        if !anyway && self.published(path) == diagnostics {
            return;
        }
        if diagnostics.is_empty() {
            self.published.remove(path);
        } else {
            self.published.insert(path.to_owned(), diagnostics.clone());
        }
        let open = shared.documents.get(path);
        if let Some(uri) = open.map(|document| document.uri.clone()).or_else(|| uri::from_path(path)) {
            let version = open.and_then(|document| document.version);
            self.runtime.block_on(self.client.publish_diagnostics(uri, diagnostics, version));
        }
    }

    /// `indexing` is said once; the others end a check, and are said each time.
    pub fn status(&mut self, status: Status) {
        let repeats_indexing = self.state == Some(State::Indexing) && status.state == State::Indexing;
        self.state = Some(status.state);
        if !repeats_indexing {
            self.runtime.block_on(self.client.send_notification::<Status>(status));
        }
    }

    pub fn show_error(&self, message: &str) {
        self.runtime.block_on(self.client.show_message(MessageType::ERROR, format!("clinit: {}", inert(message))));
    }

    pub fn show_once(&mut self, message: &str) {
        if self.told.insert(message.to_owned()) {
            let message = format!("clinit: {}", inert(message));
            self.runtime.block_on(self.client.show_message(MessageType::WARNING, message));
        }
    }

    pub fn log_once(&mut self, message: &str) {
        if self.told.insert(message.to_owned()) {
            self.runtime.block_on(self.client.log_message(MessageType::WARNING, message));
        }
    }

    pub fn report_progress(&mut self, percentage: u32) {
        match self.bar {
            None => {
                self.bar = Some(Bar::Asked);
                self.bars += 1;
                let (client, events, token, bar) = (self.client.clone(), self.events.clone(), self.token(), self.bars);
                self.runtime.spawn(async move {
                    if client.create_work_done_progress(token).await.is_ok() {
                        _ = events.send(Event::BarCreated(bar));
                    }
                });
            }
            Some(Bar::Asked) => {}
            Some(Bar::Shown) => self.progress(WorkDoneProgress::Report(WorkDoneProgressReport {
                percentage: Some(percentage),
                ..Default::default()
            })),
        }
    }

    pub fn begin_progress(&mut self, bar: u32) {
        if bar == self.bars && self.bar == Some(Bar::Asked) {
            self.bar = Some(Bar::Shown);
            let title = "Checking class loading".to_owned();
            self.progress(WorkDoneProgress::Begin(WorkDoneProgressBegin {
                title,
                percentage: Some(0),
                ..Default::default()
            }));
        }
    }

    pub fn end_progress(&mut self) {
        if self.bar.take() == Some(Bar::Shown) {
            self.progress(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
        }
    }

    /// Hints and lenses depend on other files than their own, which the client cannot know.
    pub fn refresh(&self, shared: &Shared) {
        let (hints, lenses) = (self.client.clone(), self.client.clone());
        if shared.abilities.refreshes_hints && !shared.documents.is_empty() {
            self.runtime.spawn(async move { hints.inlay_hint_refresh().await });
        }
        if shared.abilities.refreshes_lenses && !shared.documents.is_empty() {
            self.runtime.spawn(async move { lenses.code_lens_refresh().await });
        }
    }

    pub fn ask_for_settings(&self) {
        let (client, events) = (self.client.clone(), self.events.clone());
        self.runtime.spawn(async move {
            let item = ConfigurationItem { scope_uri: None, section: Some("clinit".to_owned()) };
            if let Ok(sections) = client.configuration(vec![item]).await {
                _ = events.send(Event::Configured(json!({ "clinit": sections.first() })));
            }
        });
    }

    pub fn ask_to_watch(&self) {
        let (client, method) = (self.client.clone(), notification::DidChangeWatchedFiles::METHOD.to_owned());
        let register_options = Some(json!({ "watchers": [{ "globPattern": "**/*" }] }));
        let registration = Registration { id: method.clone(), method, register_options };
        self.runtime.spawn(async move { client.register_capability(vec![registration]).await });
    }

    fn token(&self) -> ProgressToken {
        ProgressToken::String(format!("clinit/{}", self.bars))
    }

    fn progress(&self, value: WorkDoneProgress) {
        let params = ProgressParams { token: self.token(), value: ProgressParamsValue::WorkDone(value) };
        self.runtime.block_on(self.client.send_notification::<Progress>(params));
    }
}

/// VS Code makes a link of `[label](target)` in a message, and a message may quote a workspace's file.
fn inert(message: &str) -> String {
    message.replace("](", "] (")
}
