//! Bad messages, floods and the ways to end.

use serde_json::{Value, json};

use crate::POOL;
use crate::client::Client;
use crate::support::case::lay_out;
use crate::support::{Folder, assert_holds, cap};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const NOT_INITIALIZED: i64 = -32002;
const CANCELLED: i64 = -32800;

fn pool() -> (Folder, Client) {
    let folder = Folder::with([("Pool.java", POOL)]);
    let mut client = Client::start(&folder);
    client.open("Pool.java");
    (folder, client)
}

#[track_caller]
fn assert_works(client: &mut Client) {
    assert_holds(&client.hover("Pool.java", "int ^size"), &["step 2 of 2"]);
}

#[test]
fn a_malformed_message_costs_only_itself() {
    let (_folder, mut client) = pool();
    let nested = "[".repeat(100_000);
    let bodies: [(&[u8], _); 6] = [
        (b"{\"jsonrpc\":", PARSE_ERROR),
        (b"", PARSE_ERROR),
        (b"\xff\xfe", PARSE_ERROR),
        (nested.as_bytes(), PARSE_ERROR),
        (b"[1]", INVALID_REQUEST),
        (b"{\"method\":7}", INVALID_REQUEST),
    ];
    for (body, code) in bodies {
        client.send_frame(body);
        assert_eq!(client.response(&Value::Null)["error"]["code"], code);
    }
    for bytes in ["Content-Length: many\r\n\r\n{}", "No-Length: 2\r\n\r\n", "stray output\n"] {
        client.send_bytes(bytes.as_bytes());
        assert_works(&mut client);
    }
    assert_eq!(client.call("textDocument/nonsense", json!({}))["error"]["code"], METHOD_NOT_FOUND);
    assert_eq!(client.call("textDocument/hover", json!({ "position": -1 }))["error"]["code"], INVALID_PARAMS);
    client.notify("textDocument/didChange", json!(7));
    client.send(json!({ "id": 999, "result": null }));
    assert_works(&mut client);
}

#[test]
fn messages_out_of_order_get_errors() {
    let folder = Folder::with([("Pool.java", POOL)]);
    let mut client = Client::spawn(&folder);
    let hover = client.at("Pool.java", "int ^size");
    assert_eq!(client.call("textDocument/hover", hover.clone())["error"]["code"], NOT_INITIALIZED);
    let params = client.fixture("initialize-neovim.json");
    client.ask("initialize", params.clone());
    assert_eq!(client.call("initialize", params)["error"]["code"], INVALID_REQUEST);

    let unopened = json!({ "uri": client.uri("Pool.java"), "version": 3 });
    client.notify("textDocument/didChange", json!({ "textDocument": unopened, "contentChanges": [{ "text": "" }] }));
    client.close("Pool.java");
    assert_works(&mut client);
    client.request("shutdown", Value::Null);
    assert_eq!(client.call("textDocument/hover", hover)["error"]["code"], INVALID_REQUEST);
}

#[test]
fn what_the_protocol_allows_a_client_is_understood() {
    let folder = Folder::with([("Pool.java", POOL)]);
    let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["asciidoc", "markdown"] } } });
    let mut client = Client::start_with(&folder, json!({ "trace": "compact", "capabilities": capabilities }));
    client.open("Pool.java");
    let hover = client.request("textDocument/hover", client.at("Pool.java", "int ^size"));
    assert_eq!(hover["contents"]["kind"], "markdown");

    // This client has not said that it knows code action literals.
    let actions = client.request("textDocument/codeAction", client.whole("Pool.java"));
    assert_eq!(crate::support::column(&actions, "command"), ["clinit.prove"]);
    assert_eq!(client.call("$/unknown", json!({}))["error"]["code"], METHOD_NOT_FOUND);
    assert_eq!(client.request("shutdown", json!({})), Value::Null);
    client.notify("exit", json!({}));
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn documents_that_are_not_java_files_are_left_alone() {
    let (_folder, mut client) = pool();
    let twin = client.uri("Pool.java").replace("file:", "git:");
    for uri in ["untitled:Untitled-1", "jdt://contents/a b.jar/C.class?=x<y", &twin, &client.uri("notes.txt")] {
        let document = json!({ "uri": uri, "languageId": "java", "version": 1, "text": "class Pool {}" });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let place = json!({ "textDocument": document, "position": { "line": 0, "character": 7 } });
        assert_eq!(client.request("textDocument/hover", place), Value::Null, "{uri}");
    }
    assert_works(&mut client);
}

#[test]
fn a_uri_with_bare_brackets_and_text_with_half_a_surrogate_are_understood() {
    let folder = Folder::with([("a [1]/Pool.java", "")]);
    let mut client = Client::start(&folder);
    let uri = client.uri("a [1]/Pool.java").replace("%5B", "[").replace("%5D", "]").replace("%20", " ");
    let document = json!({ "uri": uri, "languageId": "java", "version": 1, "text": format!("/*HALF*/{POOL}") });
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    client.send_frame(message.to_string().replace("HALF", r"\ud83d \\ud83d \ud83d\ude00").as_bytes());
    client.wait_for_rules("a [1]/Pool.java", &["read-before-init"]);
}

#[test]
fn positions_out_of_range_stand_for_the_end() {
    let (_folder, mut client) = pool();
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    let change = json!({ "range": { "start": far, "end": far }, "text": "class A { static int a = b, b = 1; }" });
    let document = json!({ "uri": client.uri("Pool.java"), "version": 2 });
    client.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
    client.wait_for_rules("Pool.java", &["read-before-init", "forward-reference"]);
    assert_eq!(client.request("textDocument/hover", json!({ "textDocument": document, "position": far })), Value::Null);
}

#[test]
fn each_request_in_a_flood_of_edits_and_cancellations_gets_one_answer() {
    let (_folder, mut client) = pool();
    let mut waiting = Vec::new();
    for round in 0..2000 {
        client.replace("Pool.java", &format!("= {};", round + 8), &format!("= {};", round + 9));
        if round % 10 == 0 {
            let id = client.ask("textDocument/hover", client.at("Pool.java", "int ^size"));
            if round % 20 == 0 {
                client.notify("$/cancelRequest", json!({ "id": id }));
            }
            waiting.push((id, round));
        }
    }
    while !waiting.is_empty() {
        let message = client.receive();
        if message.get("method").is_none() {
            let (_, round) = waiting.remove(waiting.iter().position(|(id, _)| *id == message["id"]).unwrap());
            match message["result"]["contents"]["value"].as_str() {
                Some(hover) => assert_holds(hover, &[&format!("`{}`", round + 9)]),
                None => assert!(round % 20 == 0 && message["error"]["code"] == CANCELLED, "{message}"),
            }
        }
    }
    assert_eq!(client.settle().rules("Pool.java"), ["read-before-init"]);
}

#[cfg(debug_assertions)]
#[test]
fn a_panic_in_a_rule_costs_only_its_entry() {
    let folder = Folder::with([("Pool.java", POOL.to_owned()), ("Bad.java", POOL.replace("Pool", "Bad"))]);
    let mut client = Client::spawn_with(&folder, |command| {
        command.env("CLINIT_PANIC_IN", "Bad").stderr(std::process::Stdio::null())
    })
    .initialized(json!({}));
    client.open("Bad.java").open("Pool.java");
    while !client.receive()["params"]["message"].as_str().is_some_and(|text| text.contains("`Bad` was skipped")) {}
    assert_eq!(client.settle().rules("Pool.java"), ["read-before-init"]);
    assert_works(&mut client);
    client.replace("Bad.java", "Bad", "Good").wait_for_rules("Bad.java", &["read-before-init"]);
}

#[test]
fn hard_text_is_served_under_a_cap_on_memory() {
    let chain: String = (0..25).map(|n| format!("class C{n} {{ static int v = C{}.v + 1; }}\n", n + 1)).collect();
    let folder = Folder::with([("Pool.java", POOL), ("Shape.java", &chain)]);
    let mut client = Client::spawn_with(&folder, cap::to_two_gigabytes).initialized(json!({}));
    client.open("Pool.java").open("Shape.java");
    let around = |depth, open: &str, close: &str| open.repeat(depth) + "1" + &close.repeat(depth);
    for value in
        [around(1_900, "(", ")"), around(50_000, "(", ")"), around(1_900, "", ".f()"), around(5_000, "", " + v")]
    {
        let shape = format!("class Shape {{ static int deep = {value}, v = 1; }}\n");
        client.edit("Shape.java", 0..client.text("Shape.java").len() - chain.len(), &shape);
        assert_holds(&client.settle().hover("Shape.java", "int ^deep"), &["deep"]);
        for method in ["inlayHint", "codeLens", "codeAction"] {
            client.request(&format!("textDocument/{method}"), client.whole("Shape.java"));
        }
    }
    assert_eq!(client.rules("Pool.java"), ["read-before-init"]);
}

#[test]
fn a_jar_that_is_rewritten_while_it_is_open_is_read_anew() {
    let files = [
        ("Main.java", "class Main { public static void main(String[] args) { Lib.run(); } }"),
        ("vendor/Lib.java", "public class Lib { public static void run() { Part.oil(); } }"),
        ("vendor/Part.java", "class Part { static void oil() {} }"),
        ("vendor/old/Part.java", "class Part {}"),
        (
            "build.sh",
            "javac vendor/*.java && mkdir lib && jar cf lib/a.jar -C vendor Lib.class -C vendor Part.class
            javac vendor/old/Part.java && jar cf older -C vendor Lib.class -C vendor/old Part.class",
        ),
    ];
    let folder = lay_out(&files.map(|(path, text)| (path.to_owned(), text.to_owned())).into());
    let [newer, older] = ["lib/a.jar", "older"].map(|path| std::fs::read(folder.path().join(path)).unwrap());
    let mut client = Client::start_with(&folder, json!({ "capabilities": {} }));
    client.open("Main.java").wait_until(|client| client.published.contains_key("Main.java"));
    for (bytes, rules) in
        [(&older[..], &["missing-member"][..]), (&older[..100], &[]), (&older, &["missing-member"]), (&newer, &[])]
    {
        folder.write("lib/a.jar", bytes);
        client.wait_for_rules("Main.java", rules);
    }
}

#[test]
fn exits_with_1_unless_it_was_shut_down() {
    let (_folder, mut client) = pool();
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(1));

    let (_folder, mut client) = pool();
    client.send_bytes(b"Content-Length: 100\r\n\r\n{");
    client.close_input();
    assert_eq!(client.exit_code(), Some(1));
}

#[cfg(unix)]
#[test]
fn exits_when_the_client_process_is_gone_though_its_pipe_stays_open() {
    let mut editor = std::process::Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let folder = Folder::empty();
    let mut client = Client::start_with(&folder, json!({ "processId": editor.id() }));
    client.settle();
    editor.kill().and_then(|()| editor.wait()).unwrap();
    assert_eq!(client.exit_code(), Some(1));
}
