//! Types into any Java language server, and times its answers.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::wire::{read_messages, uri_of};
use crate::process::{median, milliseconds, peak_megabytes, wait_until_idle};

#[path = "../lsp/wire.rs"]
mod wire;

const EDITS: usize = 20;
const PATIENCE: Duration = Duration::from_secs(600);

/// In milliseconds, but for the memory.
pub struct Timings {
    pub first: f64,
    pub edit: f64,
    pub hover: f64,
    pub megabytes: f64,
}

pub struct Editor {
    server: Child,
    inbox: Receiver<Value>,
    started: Instant,
    /// Numbers both requests and versions.
    count: u64,
}

impl Editor {
    pub fn start(command: &mut Command, root: &Path) -> Editor {
        let started = Instant::now();
        let server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = server.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let (output, (sender, inbox)) = (server.stdout.take().unwrap(), channel());
        std::thread::spawn(move || read_messages(output, &sender));
        let mut editor = Editor { server, inbox, started, count: 0 };
        let folders = json!([{ "uri": uri_of(root), "name": "workspace" }]);
        editor
            .request("initialize", json!({ "rootUri": uri_of(root), "workspaceFolders": folders, "capabilities": {} }));
        editor.send(json!({ "method": "initialized", "params": {} }));
        editor
    }

    /// Adds a forward reference to the end of a file, then types it out and in again.
    pub fn type_in(mut self, file: &Path) -> Timings {
        let line = self.open(file, "static int early = later; static int later = 1;");
        self.wait_for_fault(file, line, true);
        let first = self.started.elapsed().as_secs_f64() * 1000.0;
        wait_until_idle(self.server.id());
        let edit = self.toggle((file, line, "static int early = ".len()), ["12345", "later"], (file, line));
        let place = json!({ "textDocument": { "uri": uri_of(file) }, "position": { "line": line, "character": 12 } });
        let hover = median((0..EDITS).map(|_| milliseconds(|| self.request("textDocument/hover", place.clone()))));
        Timings { first, edit, hover, megabytes: peak_megabytes(self.server.id()).unwrap() }
    }

    /// Makes a method in one file read a static of `file` too early, or not.
    pub fn type_in_another_file(mut self, file: &Path) -> f64 {
        let (other, class) = (file.with_file_name("Objects.java"), file.file_stem().unwrap().to_str().unwrap());
        let line = self.open(
            file,
            "static int first() { return 1; } static int later() { return size; } \
            static int early = Objects.pick(); static int size = 8;",
        );
        let start = format!("static int pick() {{ return {class}.");
        let other_line = self.open(&other, &format!("{start}later(); }}"));
        self.wait_for_fault(file, line, true);
        wait_until_idle(self.server.id());
        self.toggle((&other, other_line, start.len()), ["first", "later"], (file, line))
    }

    /// Types a sound and a faulty word in turn, and gives the median time until the fault goes or comes.
    fn toggle(&mut self, (file, line, column): (&Path, usize, usize), words: [&str; 2], fault: (&Path, usize)) -> f64 {
        let range = json!({ "start": { "line": line, "character": column }, "end": { "line": line, "character": column + words[0].len() } });
        median((0..EDITS).map(|edit| {
            self.count += 1;
            let document = json!({ "uri": uri_of(file), "version": self.count });
            let params =
                json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": words[edit % 2] }] });
            milliseconds(|| {
                self.send(json!({ "method": "textDocument/didChange", "params": params }));
                self.wait_for_fault(fault.0, fault.1, edit % 2 == 1);
            })
        }))
    }

    /// Opens a file with one more line in its last class, and gives that line.
    fn open(&mut self, file: &Path, members: &str) -> usize {
        let text = fs::read_to_string(file).unwrap();
        let head = format!("{}\n", &text[..text.rfind('}').unwrap()]);
        let document = json!({ "uri": uri_of(file), "languageId": "java", "version": 0, "text": format!("{head}{members}\n}}\n") });
        self.send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }));
        head.lines().count()
    }

    fn wait_for_fault(&mut self, file: &Path, line: usize, present: bool) {
        let uri = uri_of(file);
        let is_fault = |found: &Value| {
            found["range"]["start"]["line"] == line && (found["severity"] == 1 || found["code"] == "read-before-init")
        };
        self.wait(|message| {
            let published = message["params"]["diagnostics"].as_array().filter(|_| message["params"]["uri"] == uri);
            published.is_some_and(|all| all.iter().any(is_fault) == present)
        });
    }

    fn request(&mut self, method: &str, params: Value) {
        self.count += 1;
        let id = self.count;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.wait(|message| message["id"] == id && message.get("method").is_none());
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        self.server
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
    }

    fn wait(&mut self, wanted: impl Fn(&Value) -> bool) {
        loop {
            let message = self.inbox.recv_timeout(PATIENCE).expect("the server stopped answering");
            if wanted(&message) {
                return;
            }
            if message.get("method").is_some() && message.get("id").is_some() {
                self.send(json!({ "id": message["id"], "result": null }));
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
