//! A sound class stays without findings while a statement is typed into it, key by key.

use crate::support::{Folder, assert_holds};

/// Each `@` is a place to type at. Every other statement is needed by one that runs later.
const SOUND: &str = "import java.util.*;
class Sound {
    static final Map<String, Sound> ALL;
    private static List<String> names;
    static final int SIZE;
    final List<String> tags;
    final StringBuilder label;
    static {
        @
        ALL = new HashMap<>();
        @
        load();
        SIZE = 2;
        @
    }
    static final Sound FIRST = new Sound();
    static final int COUNT = ALL.size() + names.size() + FIRST.tags.size() + FIRST.label.length() + 4 / SIZE;
    {
        @
        label = new StringBuilder();
    }
    Sound() {
        @
        tags = new ArrayList<>();
    }
    static void load() {
        @
        names = new ArrayList<>();
    }
}
";

const STATEMENTS: [&str; 5] = [
    "if (names == null) {",
    "throw new Error(\"x\")",
    "for (int i = 0; i < 2; i++) {",
    "try { load(); } catch (Error e",
    "return",
];

#[test]
fn no_prefix_of_a_statement_gives_a_finding() {
    let parts: Vec<_> = SOUND.split('@').collect();
    let mut files = Vec::new();
    for place in 1..parts.len() {
        for statement in STATEMENTS {
            // A finished `if (..)` or `for (..)` takes the next statement for its body, which is valid Java.
            let prefixes = (1..=statement.len()).map(|end| &statement[..end]);
            for typed in prefixes.filter(|typed| !typed.trim_end().ends_with(')') || typed.starts_with('t')) {
                let package = format!("p{}", files.len());
                let text = format!("package {package};\n{}{typed}{}", parts[..place].concat(), parts[place..].concat());
                files.push((format!("{package}/Sound.java"), text));
            }
        }
    }
    let folder = Folder::with(files);
    let report = folder.clinit(&["check", "--format", "json"]).json();
    if let Some(first) = report["findings"].get(0) {
        let all = report["findings"].as_array().unwrap().len();
        panic!("{all} findings, such as {first:#} in\n{}", folder.read(first["path"].as_str().unwrap()));
    }
}

#[test]
fn a_broken_body_is_named_and_hides_no_fault_beside_it() {
    let text = format!("class Shape {{\n static {{ for (int i }}\n {} }}", crate::beside::LATE_READ);
    let run = Folder::with([("Shape.java", text)]).clinit(&["check"]).exits(1);
    assert_holds(&run.stdout, &["read-before-init", "incomplete", "Shape.java:2: code is not valid Java"]);
}
