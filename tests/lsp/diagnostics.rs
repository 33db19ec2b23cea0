//! Diagnostics follow edits, the disk, the settings and the set of folders.

use std::fs;

use serde_json::json;

use crate::client::Client;
use crate::support::{Folder, assert_holds};
use crate::{CONFIG, FAULTY_CONFIG, LIMITS, POOL};

const EARLY: &[&str] = &["read-before-init"];
const FORWARD: &str = "class A { static int a = b; static int b = 1; }";

#[test]
fn an_unsaved_edit_causes_a_fault_in_another_file_until_it_is_undone() {
    for is_other_open in [true, false] {
        let folder = Folder::with([("src/Limits.java", LIMITS), ("src/Config.java", CONFIG)]);
        let mut client = Client::start(&folder);
        if is_other_open {
            client.open("src/Limits.java");
        }
        assert!(client.open("src/Config.java").settle().rules("src/Limits.java").is_empty());

        client.replace("src/Config.java", "1 + 1", "Limits.late() + 1").settle();
        assert_eq!(client.rules("src/Limits.java"), EARLY);
        let diagnostic = &client.diagnostics("src/Limits.java")[0];
        assert_eq!(client.text_at("src/Limits.java", &diagnostic["range"]), "late");
        let related = diagnostic["relatedInformation"].as_array().unwrap();
        assert!(related.iter().any(|step| step["location"]["uri"] == client.uri("src/Config.java")), "{related:?}");

        assert!(client.replace("src/Config.java", "Limits.late()", "1").settle().rules("src/Limits.java").is_empty());
    }
}

#[test]
fn open_files_and_those_near_an_edit_get_their_diagnostics_before_the_whole_check() {
    for is_other_open in [true, false] {
        let folder = Folder::with([("Limits.java", LIMITS), ("Config.java", CONFIG)]);
        let mut client = Client::start(&folder);
        if is_other_open {
            client.open("Limits.java");
        }
        client.open("Config.java").settle().replace("Config.java", "1 + 1", "Limits.late()");
        client.wait_for_rules("Limits.java", EARLY);
        assert_eq!(client.status, None);
    }
}

#[test]
fn closing_a_file_goes_back_to_the_disk() {
    let folder = Folder::with([("Limits.java", LIMITS), ("Config.java", CONFIG)]);
    let mut client = Client::start(&folder);
    client.open_with("Config.java", FAULTY_CONFIG).wait_for_rules("Limits.java", EARLY);
    client.close("Config.java");
    client.wait_for_rules("Limits.java", &[]);
}

#[test]
fn positions_are_right_after_wide_characters_and_in_odd_paths() {
    let path = "é #1 [x]/Pool.java";
    let folder = Folder::with([(path, POOL.replace("return", "/* 😀é */ return").replace('\n', "\r\n"))]);
    let mut client = Client::start(&folder);
    for is_open in [false, true] {
        if is_open {
            client.open(path).replace(path, "é */", "𝄞 */");
        }
        let range = client.settle().diagnostics(path)[0]["range"].clone();
        assert_eq!(client.text_at(path, &range), "size");
    }
}

#[test]
fn follows_the_disk_without_help_from_the_client() {
    let folder = Folder::with([("src/Limits.java", LIMITS), ("src/Config.java", CONFIG)]);
    let mut client = Client::start(&folder);
    client.settle();
    folder.write("src/Config.java", FAULTY_CONFIG);
    client.wait_for_rules("src/Limits.java", EARLY);
    folder.write("src/new/Pool.java", POOL);
    client.wait_for_rules("src/new/Pool.java", EARLY);
    fs::rename(folder.path().join("src/new"), folder.path().join("src/moved")).unwrap();
    client.wait_for_rules("src/moved/Pool.java", EARLY);
    client.wait_for_rules("src/new/Pool.java", &[]);
    fs::remove_file(folder.path().join("src/Config.java")).unwrap();
    client.wait_for_rules("src/Limits.java", &[]);
}

#[test]
fn a_folder_that_git_starts_to_ignore_is_left_out() {
    let folder = Folder::with([("Limits.java", LIMITS), ("Config.java", CONFIG), ("generated/Pool.java", POOL)]);
    let mut client = Client::start(&folder);
    client.settle().wait_for_rules("generated/Pool.java", EARLY);
    folder.write(".gitignore", "generated/\n");
    client.wait_for_rules("generated/Pool.java", &[]);
}

#[test]
fn a_snapshot_knows_what_changed_before_the_watcher_ran() {
    let files = ["Gone.java", "Read.java", "Same.java", "Unread.java"];
    let folder = Folder::with(files.map(|file| (file, "class A {}")));
    let options = project::Options { roots: vec![folder.path().into()], ..Default::default() };
    let snapshot = clinit::engine::Workspace::open(options).unwrap().snapshot();
    assert!(files[1..3].iter().all(|file| snapshot.source(&folder.path().join(file)).is_some()));
    fs::remove_file(folder.path().join("Gone.java")).unwrap();
    for file in ["Read.java", "Unread.java", "New.java"].iter() {
        folder.write(file, "class B {}");
    }
    assert_eq!(snapshot.stale_files(), ["Gone.java", "Read.java", "New.java"].map(|file| folder.path().join(file)));
}

#[test]
fn a_busy_log_file_does_not_hold_up_the_whole_check() {
    let folder = Folder::with([("src/Pool.java", POOL)]);
    let mut client = Client::start(&folder);
    let changes = json!({ "changes": [{ "uri": client.uri("server.log"), "type": 2 }] });
    let started = std::time::Instant::now();
    while client.status.is_none() && started.elapsed() < crate::client::PATIENCE {
        folder.write("server.log", "more");
        client.notify("workspace/didChangeWatchedFiles", changes.clone());
        client.hover("src/Pool.java", "int ^size");
    }
    assert_eq!(client.rules("src/Pool.java"), EARLY);
}

#[test]
fn reloads_clinit_toml_and_says_when_it_is_wrong() {
    let folder = Folder::with([("Pool.java", POOL), ("clinit.toml", "sorces = 1")]);
    let mut client = Client::start(&folder);
    let is_in = |state| move |client: &Client| client.status.as_ref().is_some_and(|status| status["state"] == state);
    client.open("Pool.java").wait_until(is_in("error"));
    assert_eq!(client.rules("Pool.java"), EARLY, "the defaults stand in");
    assert_holds(client.diagnostics("clinit.toml")[0]["message"].as_str().unwrap(), &["unknown key `sorces`"]);
    assert!(client.messages.is_empty(), "{:?}", client.messages);

    folder.write("clinit.toml", "");
    client.wait_until(is_in("ready"));
    assert!(client.diagnostics("clinit.toml").is_empty());
    folder.write("clinit.toml", "java = 17\n[rules");
    client.wait_until(is_in("error"));
    assert_eq!(client.diagnostics("clinit.toml")[0]["range"]["start"]["line"], 1);
    assert_eq!(client.rules("Pool.java"), EARLY, "the old settings stay");
    folder.write("clinit.toml", "[rules]\nread-before-init = \"off\"");
    client.wait_for_rules("Pool.java", &[]);
    client.wait_until(is_in("ready"));
}

#[test]
fn an_error_ends_when_the_missing_folder_is_made() {
    let folder = Folder::with([("src/Config.java", CONFIG), ("clinit.toml", "sources = [\"src\"]")]);
    let mut client = Client::start(&folder);
    client.settle();
    folder.write("clinit.toml", "sources = [\"gen\"]");
    client.wait_until(|client| client.status.as_ref().is_some_and(|status| status["state"] == "error"));
    folder.write("gen/Pool.java", POOL);
    client.wait_for_rules("gen/Pool.java", EARLY);
    client.wait_until(|client| client.status.as_ref().is_some_and(|status| status["state"] == "ready"));
}

#[cfg(unix)]
#[test]
fn follows_the_disk_through_a_link() {
    let folder = Folder::with([("real/Config.java", CONFIG)]);
    std::os::unix::fs::symlink("real", folder.path().join("link")).unwrap();
    let uri = format!("file://{}/link", folder.path().display());
    let mut client = Client::start_with(&folder, json!({ "workspaceFolders": [{ "uri": uri, "name": "link" }] }));
    client.settle();
    folder.write("real/Pool.java", POOL);
    client.wait_for_rules("link/Pool.java", EARLY);
}

#[test]
fn forward_references_can_be_left_to_the_compiler() {
    let folder = Folder::with([("A.java", FORWARD)]);
    let options = json!({ "initializationOptions": { "clinit": { "forwardReferences": false } } });
    let mut client = Client::start_with(&folder, options);
    assert!(client.open("A.java").settle().rules("A.java").is_empty());
    let actions = client.request("textDocument/codeAction", client.whole("A.java"));
    assert_eq!(actions[0]["isPreferred"], true, "the fix is still offered");

    client.configure(json!({ "forwardReferences": "maybe" }));
    client.wait_until(|client| client.messages.concat().contains("settings"));
    client.configure(json!({ "forwardReferences": true }));
    client.wait_for_rules("A.java", &["forward-reference"]);
}

#[test]
fn each_workspace_folder_stands_alone() {
    let files = [("a/Pool.java", POOL), ("b/Pool.java", POOL), ("b/A.java", FORWARD)];
    let folder = Folder::with(files.into_iter().chain([("b/clinit.toml", "[rules]\nread-before-init = \"off\"")]));
    let [a, b] =
        ["a", "b"].map(|name| json!({ "name": name, "uri": crate::client::uri_of(&folder.path().join(name)) }));
    let mut client = Client::start_with(&folder, json!({ "workspaceFolders": [a] }));
    assert_eq!(client.settle().rules("a/Pool.java"), EARLY);

    client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [b], "removed": [] } }));
    client.wait_for_rules("b/A.java", &["forward-reference"]);
    assert!(client.settle().rules("b/Pool.java").is_empty());
    client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [], "removed": [a] } }));
    client.wait_for_rules("a/Pool.java", &[]);
}

#[test]
fn a_lone_file_needs_no_folder() {
    let folder = Folder::with([("Pool.java", POOL)]);
    let mut client =
        Client::start_with(&folder, json!({ "workspaceFolders": null, "rootUri": null, "rootPath": null }));
    assert_eq!(client.open("Pool.java").settle().rules("Pool.java"), EARLY);
    assert_holds(&client.hover("Pool.java", "int ^size"), &["step 2 of 2"]);
    client.close("Pool.java");
    client.wait_for_rules("Pool.java", &[]);
}

#[test]
fn a_file_that_was_never_saved_is_checked() {
    let folder = Folder::with([("src/Config.java", CONFIG)]);
    let mut client = Client::start(&folder);
    assert_eq!(client.settle().open_with("src/Pool.java", POOL).settle().rules("src/Pool.java"), EARLY);
}
