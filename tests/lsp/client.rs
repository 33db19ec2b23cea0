//! A small editor: it keeps documents, answers the server's requests and remembers what was published.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tower_lsp_server::ls_types::Uri;

use crate::support::{Folder, repository};
use crate::wire::read_messages;
pub use crate::wire::uri_of;

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    root: PathBuf,
    /// The server's temporary files go here.
    pub scratch: Folder,
    server: Child,
    inbox: Receiver<Value>,
    last_id: u64,
    /// By path below the root: the text, its version and the last version that got diagnostics.
    documents: BTreeMap<String, (String, i64, Option<i64>)>,
    /// The last `publishDiagnostics` for each file.
    pub published: BTreeMap<String, Value>,
    /// The status with which a check of the latest edits ended.
    pub status: Option<Value>,
    pub messages: Vec<String>,
}

impl Client {
    pub fn spawn(folder: &Folder) -> Client {
        Client::spawn_with(folder, |command| command)
    }

    pub fn spawn_with(folder: &Folder, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Client {
        let (scratch, (sender, inbox)) = (Folder::empty(), channel());
        let mut command = folder.command(&["lsp", "--stdio"]);
        command.current_dir(scratch.path()).envs(["TMPDIR", "TMP"].map(|name| (name, scratch.path())));
        let mut server = adjust(&mut command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = server.stdout.take().unwrap();
        std::thread::spawn(move || read_messages(output, &sender));
        let (documents, published, messages) = Default::default();
        let root = folder.path().to_owned();
        Client { root, scratch, server, inbox, last_id: 0, documents, published, status: None, messages }
    }

    pub fn start(folder: &Folder) -> Client {
        Client::start_with(folder, json!({}))
    }

    pub fn start_with(folder: &Folder, overrides: Value) -> Client {
        Client::spawn(folder).initialized(overrides)
    }

    /// As VS Code starts it, but with these parameters of `initialize`.
    pub fn initialized(mut self, overrides: Value) -> Client {
        let mut params = self.fixture("initialize-vscode.json");
        params.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
        self.request("initialize", params);
        self.notify("initialized", json!({}));
        self
    }

    /// A JSON file of `protocol-fixtures`, with this workspace for `/workspace`.
    pub fn fixture(&self, name: &str) -> Value {
        self.localized(&std::fs::read_to_string(repository().join("protocol-fixtures").join(name)).unwrap())
    }

    pub fn localized(&self, json: &str) -> Value {
        serde_json::from_str(&json.replace("file:///workspace", &uri_of(&self.root))).unwrap()
    }

    pub fn uri(&self, path: &str) -> String {
        uri_of(&self.root.join(path))
    }

    pub fn document(&self, path: &str) -> Value {
        json!({ "uri": self.uri(path) })
    }

    pub fn text(&self, path: &str) -> String {
        let open = self.documents.get(path).map(|(text, ..)| text.clone());
        open.unwrap_or_else(|| std::fs::read_to_string(self.root.join(path)).unwrap())
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_frame(&mut self, body: &[u8]) {
        self.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_frame(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Sends a request without waiting, and returns its id.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        json!(self.last_id)
    }

    /// The whole response.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.response(&id)
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let response = self.call(method, params);
        response.get("result").unwrap_or_else(|| panic!("{method} failed: {response}")).clone()
    }

    pub fn response(&mut self, id: &Value) -> Value {
        loop {
            let message = self.receive();
            if message.get("method").is_none() && message["id"] == *id {
                return message;
            }
        }
    }

    pub fn receive(&mut self) -> Value {
        let message = self.inbox.recv_timeout(PATIENCE).unwrap_or_else(|error| {
            panic!("the server says no more ({error}); it published {:#?} and {:?}", self.published, self.status)
        });
        let params = &message["params"];
        match message["method"].as_str() {
            Some(_) if message.get("id").is_some() => self.send(json!({ "id": message["id"], "result": null })),
            Some("textDocument/publishDiagnostics") => {
                let path = self.path_of(&params["uri"]);
                if let Some((.., checked)) = self.documents.get_mut(&path) {
                    *checked = params["version"].as_i64();
                }
                self.published.insert(path, params.clone());
            }
            Some("clinit/status") => {
                let is_current = self.documents.values().all(|(_, version, checked)| Some(*version) == *checked);
                self.status = (is_current && params["state"] != "indexing").then(|| params.clone());
            }
            Some("window/showMessage") => self.messages.push(params["message"].as_str().unwrap().to_owned()),
            _ => {}
        }
        message
    }

    pub fn wait_until(&mut self, holds: impl Fn(&Client) -> bool) {
        while !holds(self) {
            self.receive();
        }
    }

    /// Waits until the whole workspace has been checked with the open documents as they are.
    pub fn settle(&mut self) -> &mut Client {
        self.wait_until(|client| client.status.is_some());
        self
    }

    pub fn wait_for_rules(&mut self, path: &str, rules: &[&str]) {
        self.wait_until(|client| client.rules(path) == rules);
    }

    pub fn open(&mut self, path: &str) -> &mut Client {
        self.open_with(path, &self.text(path))
    }

    pub fn open_with(&mut self, path: &str, text: &str) -> &mut Client {
        self.documents.insert(path.to_owned(), (text.to_owned(), 1, None));
        self.status = None;
        let document = json!({ "uri": self.uri(path), "languageId": "java", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self
    }

    pub fn close(&mut self, path: &str) {
        self.documents.remove(path);
        self.notify("textDocument/didClose", json!({ "textDocument": self.document(path) }));
    }

    /// Replaces a range of bytes.
    pub fn edit(&mut self, path: &str, range: std::ops::Range<usize>, new: &str) -> &mut Client {
        let (text, version, _) = self.documents.get_mut(path).unwrap();
        let change = json!({ "range": range_in(text, range.clone()), "text": new });
        text.replace_range(range, new);
        *version += 1;
        let document = json!({ "version": *version, "uri": self.uri(path) });
        self.status = None;
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
        self
    }

    pub fn replace(&mut self, path: &str, old: &str, new: &str) -> &mut Client {
        let start = self.text(path).find(old).unwrap();
        self.edit(path, start..start + old.len(), new)
    }

    pub fn configure(&mut self, settings: Value) {
        self.notify("workspace/didChangeConfiguration", json!({ "settings": { "clinit": settings } }));
    }

    /// Applies a `WorkspaceEdit`, and opens the files that it changes.
    pub fn apply(&mut self, edit: &Value) {
        for change in edit["documentChanges"].as_array().unwrap() {
            let path = self.path_of(&change["textDocument"]["uri"]);
            if !self.documents.contains_key(&path) {
                self.open(&path);
            }
            let text = self.text(&path);
            let offsets = |edit: &Value| ["start", "end"].map(|end| offset_in(&text, &edit["range"][end]));
            let mut edits = change["edits"].as_array().unwrap().clone();
            edits.sort_by_key(offsets);
            for edit in edits.iter().rev() {
                let [start, end] = offsets(edit);
                self.edit(&path, start..end, edit["newText"].as_str().unwrap());
            }
        }
    }

    /// A document and a position: that of the `^` in a piece of its text.
    pub fn at(&self, path: &str, marked: &str) -> Value {
        let text = self.text(path);
        let start = text.find(&marked.replace('^', "")).unwrap_or_else(|| panic!("no {marked:?} in {path}"));
        let position = position_in(&text, start + marked.find('^').unwrap());
        json!({ "textDocument": self.document(path), "position": position })
    }

    pub fn whole(&self, path: &str) -> Value {
        let text = self.text(path);
        let range = range_in(&text, 0..text.len());
        json!({ "textDocument": self.document(path), "range": range, "context": { "diagnostics": [] } })
    }

    /// Empty if there is no hover.
    pub fn hover(&mut self, path: &str, marked: &str) -> String {
        let hover = self.request("textDocument/hover", self.at(path, marked));
        hover["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    pub fn diagnostics(&self, path: &str) -> &[Value] {
        self.published.get(path).map_or(&[], |params| params["diagnostics"].as_array().unwrap())
    }

    pub fn rules(&self, path: &str) -> Vec<&str> {
        self.diagnostics(path).iter().map(|diagnostic| diagnostic["code"].as_str().unwrap()).collect()
    }

    /// The text that a range covers.
    pub fn text_at(&self, path: &str, range: &Value) -> String {
        let text = self.text(path);
        text[offset_in(&text, &range["start"])..offset_in(&text, &range["end"])].to_owned()
    }

    /// Below the root, or absolute.
    pub fn path_of(&self, uri: &Value) -> String {
        let uri: Uri = uri.as_str().unwrap().parse().unwrap();
        let path = uri.to_file_path().unwrap();
        path.strip_prefix(&self.root).unwrap_or(&path).to_str().unwrap().replace('\\', "/")
    }

    /// JSON with `/workspace` for the root, and `/library` for the folder of each of the server's own files.
    pub fn portable(&self, json: &str) -> String {
        let text = json.replace(&uri_of(&self.root), "file:///workspace");
        let scratch = uri_of(self.scratch.path());
        let mut parts = text.split(&scratch);
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + "file:///library/" + part.splitn(4, '/').last().unwrap())
    }

    pub fn close_input(&mut self) {
        self.server.stdin.take();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        while self.inbox.recv_timeout(PATIENCE).is_ok() {}
        assert_eq!(self.inbox.try_recv(), Err(std::sync::mpsc::TryRecvError::Disconnected), "the server lives on");
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn position_in(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
}

fn range_in(text: &str, range: std::ops::Range<usize>) -> Value {
    json!({ "start": position_in(text, range.start), "end": position_in(text, range.end) })
}

fn offset_in(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<_> = text[start..].encode_utf16().take(column).collect();
    start + String::from_utf16(&units).unwrap().len()
}
