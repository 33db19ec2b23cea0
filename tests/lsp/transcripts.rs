//! Replays `protocol-fixtures/*.txt`, whose README gives the format. `UPDATE_FIXTURES=1` records them anew.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{Folder, files_under, repository};

const LINE_WIDTH: usize = 116;
/// A longer text is cut after its first line.
const MAX_TEXT: usize = 700;

#[test]
fn the_server_answers_as_the_transcripts_say() {
    let fixtures = repository().join("protocol-fixtures");
    let mut transcripts = files_under(&fixtures);
    transcripts.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    assert!(!transcripts.is_empty());
    for path in transcripts {
        let expected = fs::read_to_string(&path).unwrap();
        let actual = replay(&expected, &fixtures);
        if std::env::var_os("UPDATE_FIXTURES").is_some() {
            fs::write(&path, actual).unwrap();
            continue;
        }
        let difference = expected.split("\n\n").zip(actual.split("\n\n")).find(|(old, new)| old != new);
        if let Some((old, new)) = difference {
            panic!("{} has\n{old}\nbut the server gives\n{new}\nUPDATE_FIXTURES=1 records that.", path.display());
        }
    }
}

/// The transcript, with the answers that the server gives now.
fn replay(transcript: &str, fixtures: &Path) -> String {
    let folder = Folder::copy_of(&fixtures.join("workspace"));
    let mut client = Client::spawn(&folder);
    let mut exchanges = Vec::new();
    for exchange in transcript.trim_end().split("\n\n") {
        let (sent, answers) = exchange.split_once("\n<-- ").unwrap_or((exchange, ""));
        for command in sent.lines().filter_map(|line| line.strip_prefix("== ")) {
            match command.split_once(' ').unwrap() {
                ("start", name) => {
                    client.request("initialize", client.fixture(&format!("initialize-{name}.json")));
                    client.notify("initialized", json!({}));
                    client.settle();
                }
                ("delete", path) => fs::remove_file(folder.path().join(path)).unwrap(),
                _ => panic!("unknown command {command}"),
            }
        }
        let answers = match sent.split_once("--> ") {
            Some((_, message)) => {
                let message = included(client.localized(message), &client, fixtures);
                exchange_with(&mut client, message, answers.contains("clinit/status"))
            }
            None => Vec::new(),
        };
        let answers = answers.iter().map(|answer| serde_json::from_str(&client.portable(&answer.to_string())).unwrap());
        exchanges.push(answers.fold(sent.to_owned(), |text, answer| format!("{text}\n<-- {}", pretty(&answer, 4, 4))));
    }
    exchanges.join("\n\n") + "\n"
}

fn exchange_with(client: &mut Client, message: Value, starts_a_check: bool) -> Vec<Value> {
    let before = client.published.clone();
    client.status = None;
    client.send(message.clone());
    if let Some(id) = message.get("id") {
        let mut response = client.response(id);
        response.as_object_mut().unwrap().remove("jsonrpc");
        return vec![response];
    }
    if !starts_a_check {
        return Vec::new();
    }
    let status = json!({ "method": "clinit/status", "params": client.settle().status });
    let changed = client
        .published
        .iter()
        .filter(|(path, new)| before.get(*path).map_or(&json!([]), |old| &old["diagnostics"]) != &new["diagnostics"]);
    let changed = changed.map(|(_, params)| json!({ "method": "textDocument/publishDiagnostics", "params": params }));
    changed.chain([status]).collect()
}

/// Puts a file in the place of each string `@FILE`.
fn included(value: Value, client: &Client, fixtures: &Path) -> Value {
    match value.as_str().and_then(|text| text.strip_prefix('@')) {
        Some(name) if name.ends_with(".json") => client.fixture(name),
        Some(name) => fs::read_to_string(fixtures.join(name)).unwrap().into(),
        None => match value {
            Value::Object(object) => {
                object.into_iter().map(|(key, value)| (key, included(value, client, fixtures))).collect()
            }
            other => other,
        },
    }
}

/// On one line where that fits, with `column` characters before it.
fn pretty(value: &Value, indent: usize, column: usize) -> String {
    let (brackets, entries): (_, Vec<_>) = match value {
        Value::Object(object) => {
            (["{", "}"], object.iter().map(|(key, value)| (format!("{key:?}: "), value)).collect())
        }
        Value::Array(items) => (["[", "]"], items.iter().map(|item| (String::new(), item)).collect()),
        Value::String(text) if text.len() > MAX_TEXT => {
            return json!(format!("{}\n…", text.lines().next().unwrap())).to_string();
        }
        _ => return value.to_string(),
    };
    let [open, close] = brackets;
    let entry = |(key, value): &(String, &Value)| format!("{key}{}", pretty(value, indent + 2, indent + 2 + key.len()));
    let entries: Vec<_> = entries.iter().map(entry).collect();
    let line = format!("{open}{}{close}", entries.join(", "));
    if !line.contains('\n') && column + line.len() <= LINE_WIDTH {
        return line;
    }
    let margin = " ".repeat(indent);
    format!("{open}\n{margin}  {}\n{margin}{close}", entries.join(&format!(",\n{margin}  ")))
}
