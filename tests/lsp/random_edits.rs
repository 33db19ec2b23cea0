//! After any series of edits, the server answers as one that has just started on the same text.

use serde_json::{Value, json};

use crate::client::Client;
use crate::random::Random;
use crate::support::Folder;
use crate::{FAULTY_CONFIG, LIMITS, POOL};

const FILES: [(&str, &str); 5] = [
    ("src/Pool.java", POOL),
    ("src/Limits.java", LIMITS),
    ("src/Config.java", FAULTY_CONFIG),
    ("src/Shape.java", "public class Shape {\n    public static final Shape UNIT = new Square();\n}\n"),
    ("src/Square.java", "public class Square extends Shape {\n    static int sides = Pool.LIMIT + Limits.early;\n}\n"),
];
/// The files after these stay closed, and get their diagnostics from the whole check only.
const OPEN: usize = 4;

const MEMBERS: [&str; 9] = [
    "static int extra = Square.sides + Pool.size;",
    "static { size = 3; late = 4; }",
    "static int ahead = behind; static int behind = 1;",
    "static final int CONSTANT = 6;",
    "static Object made = new Object() { int n = Limits.late; };",
    "static class Config { static int base() { return 0; } }",
    "enum Mode { ON, OFF; static final Mode FIRST = values()[0]; }",
    "static Runnable later = () -> Pool.twice();",
    "/* é😀 */",
];
const SCRAPS: [&str; 10] = ["{", "}", "(", "\"", "/*", ";", "\n", "static ", "final ", "class "];

#[test]
fn any_series_of_edits_ends_as_a_fresh_start_does() {
    let seeds = std::env::var("CLINIT_EDIT_SEEDS").map_or(4, |count| count.parse().unwrap());
    let mut findings = 0;
    for seed in 0..seeds {
        let (folder, mut random) = (Folder::with(FILES), Random::new(seed));
        let mut client = Client::start(&folder);
        for (path, _) in FILES[..OPEN].iter() {
            client.open(path);
        }
        for round in 0..3 {
            for _ in 0..8 {
                edit(&mut client, &mut random);
            }
            let texts = FILES.map(|(path, _)| (path, client.text(path)));
            let copy = Folder::with(texts.clone());
            let mut fresh = Client::start(&copy);
            for (edited, started) in answers(&mut client).into_iter().zip(answers(&mut fresh)) {
                assert_eq!(edited, started, "seed {seed}, round {round}: {texts:#?}");
            }
            findings += FILES.iter().map(|(path, _)| client.rules(path).len()).sum::<usize>();
        }
    }
    assert!(findings > 0, "the edits leave nothing to compare");
}

fn edit(client: &mut Client, random: &mut Random) {
    let (path, original) = random.pick(&FILES[..OPEN]);
    let text = client.text(path);
    let anywhere: Vec<_> = (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)).collect();
    let between_members: Vec<_> = text.match_indices(['{', ';']).map(|(offset, _)| offset + 1).chain([0]).collect();
    let at = random.pick(&anywhere);
    let (range, new) = match random.within(0..8) {
        0 => (0..text.len(), original),
        1 | 2 => {
            (at..anywhere.iter().copied().filter(|&end| end >= at).nth(random.within(0..12)).unwrap_or(text.len()), "")
        }
        3 | 4 => (at..at, random.pick(&SCRAPS)),
        _ => {
            let at = random.pick(&between_members);
            (at..at, random.pick(&MEMBERS))
        }
    };
    client.edit(path, range.clone(), new);

    // Requests on the text in between fill the caches, and must not fail.
    for method in ["textDocument/inlayHint", "textDocument/codeLens", "textDocument/codeAction"] {
        if random.percent(50) {
            client.request(method, client.whole(path));
        }
    }
    if random.percent(12) {
        client.settle();
    }
    if random.percent(33) {
        client.edit(path, range.start..range.start + new.len(), &text[range]);
    }
}

fn answers(client: &mut Client) -> Vec<String> {
    client.settle();
    assert_eq!(client.status.as_ref().unwrap()["state"], "ready", "{:?}", client.status);
    let mut answers = Vec::new();
    for (path, _) in FILES {
        answers.push(Value::from(client.diagnostics(path)));
        for method in ["textDocument/inlayHint", "textDocument/codeLens", "clinit/order"] {
            answers.push(client.request(method, client.whole(path)));
        }
        for line in 0..client.text(path).lines().count() {
            for character in [7, 16, 25, 33] {
                let position = json!({ "line": line, "character": character });
                let place = json!({ "textDocument": client.document(path), "position": position });
                answers.push(client.request("textDocument/hover", place));
            }
        }
    }
    answers.iter().map(|answer| client.portable(&answer.to_string())).collect()
}
