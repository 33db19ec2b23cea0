//! A client for any Java language server.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::wire::read_messages;
pub use self::wire::uri_of;
use crate::inputs::read;
use crate::process::{Capture, clinit, wait_until_idle};

#[path = "../lsp/wire.rs"]
mod wire;

const PATIENCE: Duration = Duration::from_secs(120);
/// jdtls rests for a while between the stages of its start. clinit only waits for a pause in typing.
const QUIET_TIME_OF_A_PEER: Duration = Duration::from_secs(2);
const QUIET_TIME_OF_CLINIT: Duration = Duration::from_millis(500);

/// A position in a file, from 0.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub file: &'a Path,
    pub line: usize,
    pub column: usize,
}

impl<'a> Spot<'a> {
    /// Where the first `text` in a file ends.
    pub fn after(file: &'a Path, text: &str) -> Spot<'a> {
        let whole = read(file);
        let head = &whole[..whole.find(text).unwrap() + text.len()];
        Spot { file, line: head.matches('\n').count(), column: head.rsplit('\n').next().unwrap().len() }
    }

    /// Parameters that serve every request about a position, a range or a whole file.
    pub fn params(self) -> Value {
        let position = json!({ "line": self.line, "character": self.column });
        json!({
            "textDocument": { "uri": uri_of(self.file) },
            "position": position,
            "range": { "start": { "line": 0, "character": 0 }, "end": position },
            "context": { "diagnostics": [] },
        })
    }
}

pub struct Editor {
    name: String,
    server: Child,
    errors: Capture,
    quiet_time: Duration,
    inbox: Receiver<Value>,
    started: Instant,
    /// Numbers both requests and versions.
    count: u64,
}

impl Editor {
    pub fn start(command: &mut Command, root: &Path) -> Editor {
        let name = command.get_program().display().to_string();
        let errors = Capture::new();
        let started = Instant::now();
        let server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.stream()).spawn();
        let mut server = server.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let (output, (sender, inbox)) = (server.stdout.take().unwrap(), channel());
        std::thread::spawn(move || read_messages(output, &sender));
        let mut editor = Editor { name, server, errors, quiet_time: QUIET_TIME_OF_A_PEER, inbox, started, count: 0 };
        let folders = json!([{ "uri": uri_of(root), "name": "workspace" }]);
        let actions = json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } });
        let capabilities = json!({ "textDocument": { "codeAction": actions } });
        let params = json!({ "rootUri": uri_of(root), "workspaceFolders": folders, "capabilities": capabilities });
        editor.request("initialize", params);
        editor.send(json!({ "method": "initialized", "params": {} }));
        editor
    }

    pub fn of_clinit(root: &Path) -> Editor {
        let mut editor = Editor::start(clinit().arg("lsp"), root);
        editor.quiet_time = QUIET_TIME_OF_CLINIT;
        editor
    }

    pub fn process(&self) -> u32 {
        self.server.id()
    }

    pub fn milliseconds_since_start(&self) -> f64 {
        self.started.elapsed().as_secs_f64() * 1000.0
    }

    /// Waits until the server is idle, and drops what it has said so far.
    pub fn settle(&mut self) {
        wait_until_idle(self.process(), self.quiet_time);
        while let Ok(message) = self.inbox.try_recv() {
            self.acknowledge(&message);
        }
    }

    pub fn open(&mut self, file: &Path, text: &str) {
        let document = json!({ "uri": uri_of(file), "languageId": "java", "version": 0, "text": text });
        self.send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }));
    }

    /// Types over as many characters as `text` has.
    pub fn overwrite(&mut self, Spot { file, line, column }: Spot, text: &str) {
        self.count += 1;
        let [start, end] = [column, column + text.len()].map(|column| json!({ "line": line, "character": column }));
        let document = json!({ "uri": uri_of(file), "version": self.count });
        let change = json!({ "range": { "start": start, "end": end }, "text": text });
        let params = json!({ "textDocument": document, "contentChanges": [change] });
        self.send(json!({ "method": "textDocument/didChange", "params": params }));
    }

    /// Waits for diagnostics with, or without, an error or an early read on the line of `at`.
    pub fn wait_for_fault(&mut self, at: Spot, present: bool) {
        let uri = uri_of(at.file);
        let is_fault = |found: &Value| {
            found["range"]["start"]["line"] == at.line
                && (found["severity"] == 1 || found["code"] == "read-before-init")
        };
        self.wait(|message| {
            let published = message["params"]["diagnostics"].as_array().filter(|_| message["params"]["uri"] == uri);
            published.is_some_and(|all| all.iter().any(is_fault) == present)
        });
    }

    /// Waits for the end of clinit's next check of the whole workspace.
    pub fn wait_for_whole_check(&mut self) {
        self.wait(|message| message["method"] == "clinit/status" && message["params"]["state"] == "ready");
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        let id = self.count;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.wait(|message| message["id"] == id && message.get("method").is_none())["result"].take()
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        if self.server.stdin.as_mut().unwrap().write_all(frame.as_bytes()).is_err() {
            self.give_up();
        }
    }

    fn give_up(&mut self) -> ! {
        // A server closes its pipes a moment before it has an exit status.
        std::thread::sleep(Duration::from_secs(1));
        let state = match self.server.try_wait().unwrap() {
            Some(status) => format!("ended with {status}"),
            None => format!("has not answered in {} s", PATIENCE.as_secs()),
        };
        panic!("{} {state}. Its standard error:\n{}", self.name, self.errors.text());
    }

    fn wait(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Ok(message) = self.inbox.recv_timeout(PATIENCE) else { self.give_up() };
            if wanted(&message) {
                return message;
            }
            self.acknowledge(&message);
        }
    }

    fn acknowledge(&mut self, message: &Value) {
        if message.get("method").is_some() && message.get("id").is_some() {
            self.send(json!({ "id": message["id"], "result": null }));
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
