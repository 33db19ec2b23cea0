//! Each quick fix, from a real finding: the finding goes, no other comes, and javac accepts the result.

use serde_json::Value;

use crate::POOL;
use crate::client::Client;
use crate::support::{Folder, assert_holds};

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
class User { public static void main(String[] args) { Object first = args.length > 0 ? Shape.UNIT : new Square(); } }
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
    for edit in edits.iter() {
        client.apply(edit);
    }
    client.settle();

    let fixed: Vec<_> = (0..CASES.len()).map(|index| (path(index), client.text(&path(index)))).collect();
    for (path, text) in &fixed {
        assert_eq!(client.rules(path), [""; 0], "{text}");
    }
    Folder::with(fixed).shell("javac -d classes src/*/*.java");
}

const SWAP: &str = "Thread t = Thread.currentThread();
        ClassLoader old = t.getContextClassLoader();
        t.setContextClassLoader(loader);
        task.run();";

fn swapping(rest: &str) -> String {
    format!(
        "class A {{\n    int go(ClassLoader loader, Runnable task) {{\n        {SWAP}\n        {rest}\n    }}\n}}\n"
    )
}

/// The program after the fix whose title starts like this, if its finding has one.
fn fixed(text: &str, title: &str) -> Option<String> {
    let folder = Folder::with([("A.java", text)]);
    let mut client = Client::start(&folder);
    assert!(!client.settle().rules("A.java").is_empty(), "{text}");
    let actions = client.request("textDocument/codeAction", client.whole("A.java"));
    let action =
        actions.as_array().unwrap().iter().find(|action| action["title"].as_str().unwrap().starts_with(title))?;
    client.apply(&action["edit"]);
    Some(client.text("A.java"))
}

#[test]
fn a_field_moves_with_what_its_calls_read() {
    for modifier in ["static", ""] {
        let text = r#"class A {
    MOD int a = c;
    MOD int unrelated = 1;
    MOD String s = new String("abc");
    MOD int c = len();
    MOD int len() { return s.length(); }
}"#;
        let text = fixed(&text.replace("MOD", modifier), "Move").unwrap();
        assert_holds(&text, &["String s", "int c", "int a", "int unrelated"]);
    }
}

#[test]
fn a_field_takes_along_the_blocks_that_it_depends_on() {
    let filled =
        "static final StringBuilder L = new StringBuilder(); static { L.append(1); } static int c = L.length();";
    let assigned = "static final int K; static { K = Integer.parseInt(\"3\"); } static int c = K + 1;";
    for rest in [filled, assigned] {
        let text = fixed(&format!("class A {{ static int a = A.c; {rest} }}"), "Move").unwrap();
        assert_holds(&text, &["static final", "static {", "int c", "int a"]);
    }
    let text = fixed("class A { static int a = A.c, b = 1, k; static { k = 1; } static int c = b; }", "Move").unwrap();
    assert_holds(&text, &["int b = 1", "int c", "int a = A.c, k", "static {"]);
}

#[test]
fn a_fix_that_is_not_shown_safe_names_its_risk_and_is_not_preferred() {
    let text = "class A {
    static int a = size();
    static int b = say();
    static int size() { System.out.println(\"first\"); return b; }
    static int say() { System.out.println(\"second\"); return 1; }
}";
    let folder = Folder::with([("A.java", text)]);
    let mut client = Client::start(&folder);
    assert_eq!(client.settle().rules("A.java"), ["read-before-init"]);
    let actions = client.request("textDocument/codeAction", client.whole("A.java"));
    assert_eq!(actions[0]["title"], "Move `b` above `a` (the effects of `b` then come before those of `a`)");
    assert!(actions.as_array().unwrap().iter().all(|action| action["isPreferred"] != true), "{actions:#}");
}

#[test]
fn no_holder_is_offered_that_would_miss_a_use() {
    let program = |statement| {
        format!(
            "class A {{ static final A UNIT = new B(); static final boolean DEBUG = false; void v() {{ {statement} }} }}
             class B extends A {{}}
             class C {{ static final Object UNIT = null;
                 public static void main(String[] args) {{ Object first = args.length > 0 ? A.UNIT : new B(); }} }}"
        )
    };
    assert_eq!(fixed(&program("if (DEBUG) System.out.println(UNIT);"), "Move"), None);
    assert_eq!(fixed(&program("if (DEBUG) System.out.println(A.UNIT);"), "Move"), None);
    assert_holds(
        &fixed(&program("System.out.println(UNIT == C.UNIT);"), "Move").unwrap(),
        &["UnitHolder.UNIT == C.UNIT"],
    );
}

#[test]
fn no_finally_is_offered_that_would_hide_a_pattern_variable() {
    let test = "if (!(task instanceof Thread own)) throw new Error();\nt.setContextClassLoader(old);";
    assert_eq!(fixed(&swapping(&format!("{test} return own.getPriority();")), "Restore"), None);
    assert!(fixed(&swapping(&format!("{test} return new Error().hashCode();")), "Restore").is_some());
}

#[test]
fn fixes_keep_comments() {
    let shared =
        "class A {\n  static int a = A.c;\n  static int b = 1, // about b\n    // about c\n    c = 2; // tail\n}";
    let parts = ["// about c\n", "// tail\n", "static int c = 2;", "int a", "// about b\n", "static int b = 1;"];
    assert_holds(&fixed(shared, "Move").unwrap(), &parts);
    let dropped = "class A { static { n = 7; } static int n = /* why */ 3; }";
    assert_holds(&fixed(dropped, "Drop").unwrap(), &["int n /* why */;"]);
    let split = swapping("int n = /* a = b */ task.hashCode();\nt.setContextClassLoader(old);\nreturn n + 1;");
    assert_holds(&fixed(&split, "Restore").unwrap(), &["int n;", "try", "n = /* a = b */ task.hashCode();"]);
}
