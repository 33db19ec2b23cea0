//! A closed file's diagnostics have the right range, however it was saved.

use serde_json::json;

use crate::client::Client;
use crate::support::Folder;

#[test]
fn line_ends_marks_and_charsets() {
    let text = "class Pool { /* 池 */ static int early = Pool.late;\n  /* 池 */ static int next = Pool.last;\n static int late = 1, last = 2; }";
    for (charset, mark, end) in [("UTF-8", "", "\r"), ("UTF-8", "\u{feff}", "\r\n"), ("GBK", "", "\n")] {
        let saved = mark.to_owned() + &text.replace('\n', end);
        let bytes = project::Encoding::for_label(charset.as_bytes()).unwrap().encode(&saved).0;
        let folder = Folder::with([("my code/#1/Pool.java", bytes)]);
        folder.write("clinit.toml", format!("encoding = \"{charset}\""));
        let mut client = Client::start(&folder);
        let ends = client.settle().diagnostics("my code/#1/Pool.java").iter().map(|found| &found["range"]["end"]);
        let expected = [json!({ "line": 0, "character": 49 }), json!({ "line": 1, "character": 37 })];
        assert_eq!(ends.cloned().collect::<Vec<_>>(), expected, "{charset}, {end:?}");
    }
}
