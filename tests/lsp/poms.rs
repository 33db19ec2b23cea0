//! A POM in the editor: its unsaved text counts, and it has fixes.

use serde_json::Value;

use crate::client::Client;
use crate::support::conflicts::{MAIN, pom, project};

const POM: &str = "pom.xml";

fn with_parts(version: &str) -> String {
    pom("  <!-- 😀 -->\n", &["shop:shop:1", &format!("parts:parts:{version}")])
}

fn preferred_edit(client: &mut Client, path: &str) -> Value {
    let actions = client.request("textDocument/codeAction", client.whole(path));
    let action = actions.as_array().unwrap().iter().find(|action| action["isPreferred"] == true).unwrap();
    assert_eq!(action["title"], "Upgrade parts from 1 to 2");
    action["edit"].clone()
}

#[test]
fn typing_a_version_tries_it_and_closing_goes_back_to_the_file() {
    let folder = project(with_parts("2"));
    let mut client = Client::start(&folder);
    assert_eq!(client.settle().rules(MAIN), [""; 0]);
    client.open(POM).replace(POM, "<version>2", "<version>1");
    client.wait_for_rules(MAIN, &["missing-member"]);
    client.wait_for_rules(POM, &["missing-member"]);

    // Half-typed XML changes nothing, and a version that is in no repository is no reason for a pop-up.
    client.replace(POM, "</project>", "</proj");
    client.request("textDocument/codeAction", client.whole(MAIN));
    assert_eq!(client.rules(MAIN), ["missing-member"]);
    client.edit(POM, 0..client.text(POM).len(), &with_parts("1.")).wait_for_rules(MAIN, &[]);
    client.replace(POM, "1.<", "1<").wait_for_rules(MAIN, &["missing-member"]);
    assert!(client.messages.is_empty(), "{:?}", client.messages);

    client.close(POM);
    client.wait_for_rules(MAIN, &[]);
    assert_eq!(folder.read(POM), with_parts("2"));
}

#[test]
fn the_fix_is_offered_in_the_code_and_in_the_pom_and_needs_no_save() {
    let folder = project(with_parts("1"));
    let mut client = Client::start(&folder);
    let edit = preferred_edit(client.settle(), MAIN);
    assert_eq!(preferred_edit(&mut client, POM), edit);
    client.apply(&edit);
    assert_eq!(client.text(POM), with_parts("2"));
    client.wait_for_rules(MAIN, &[]);
    client.wait_for_rules(POM, &[]);
}
