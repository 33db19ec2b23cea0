//! Each quick fix, from a real finding: the finding goes, no other comes, and javac accepts the result.

use serde_json::Value;

use crate::POOL;
use crate::client::Client;
use crate::support::Folder;

/// A rule, the start of the action's title (empty for the preferred one) and a program.
const CASES: [(&str, &str, &str); 10] = [
    ("read-before-init", "", POOL),
    ("read-before-init", "Ignore", POOL),
    ("read-before-init", "Suppress", POOL),
    ("forward-reference", "", "class A {\n    static int a = b + 1;\n    // Why.\n    static int b = 1;\n}\n"),
    ("overwritten-by-initializer", "", "class A {\n    static { n = 7; }\n    static int n = 3;\n}\n"),
    ("overwritten-by-initializer", "Drop", "class A {\n    static { n = 7; }\n    static int n = 3;\n}\n"),
    (
        "forward-reference",
        "",
        "import java.util.*;
enum Color {
    RED, GREEN;
    private static final Map<String, Color> BY_NAME = new HashMap<>();
    Color() { BY_NAME.put(name(), this); }
    static Color named(String name) { return BY_NAME.get(name); }
}
",
    ),
    (
        "init-deadlock",
        "",
        "class Shape {
    static final Shape UNIT = new Square();
}
class Square extends Shape {}
class User { Object unit() { return Shape.UNIT; } Object square() { return new Square(); } }
",
    ),
    (
        "context-loader-not-restored",
        "",
        "class Runner {
    void run(ClassLoader loader, Runnable task) {
        ClassLoader previous = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(loader);
        task.run();
        Thread.currentThread().setContextClassLoader(previous);
    }
}
",
    ),
    (
        "duplicate-definition",
        "",
        r#"class Eager extends ClassLoader {
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.startsWith("java.")) {
            return super.loadClass(name, resolve);
        }
        try (java.io.InputStream in = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] code = in.readAllBytes();
            return defineClass(name, code, 0, code.length);
        } catch (java.io.IOException cause) {
            throw new ClassNotFoundException(name, cause);
        }
    }

    public static void main(String[] args) throws Exception {
        ClassLoader loader = new Eager();
        loader.loadClass(Plugin.class.getName());
        loader.loadClass(Plugin.class.getName());
    }
}
class Plugin {}
"#,
    ),
];

#[test]
fn each_fix_removes_its_finding_and_compiles() {
    let path = |index: usize| format!("src/p{index}/Case.java");
    let files = CASES.iter().enumerate().map(|(index, (.., text))| (path(index), format!("package p{index};\n{text}")));
    let folder = Folder::with(files);
    let mut client = Client::start(&folder);
    client.settle();

    let mut edits = Vec::new();
    for (index, (rule, title, text)) in CASES.into_iter().enumerate() {
        assert_eq!(client.rules(&path(index)), [rule], "{text}");
        let actions = client.request("textDocument/codeAction", client.whole(&path(index)));
        let is_wanted = |action: &&Value| match title {
            "" => action["isPreferred"] == true,
            _ => action["title"].as_str().unwrap().starts_with(title),
        };
        let action = actions.as_array().unwrap().iter().find(is_wanted);
        edits.push(action.unwrap_or_else(|| panic!("no fix {title:?} for {text} in {actions:#}"))["edit"].clone());
    }
    edits.iter().for_each(|edit| client.apply(edit));
    client.settle();

    let fixed: Vec<_> = (0..CASES.len()).map(|index| (path(index), client.text(&path(index)))).collect();
    for (path, text) in &fixed {
        assert_eq!(client.rules(path), [""; 0], "{text}");
    }
    Folder::with(fixed).shell("javac -d classes src/*/*.java");
}
