//! `clinit order`, `which` and `loaders`.

use serde_json::json;

use crate::support::{Folder, assert_holds, column};

const SHOP: &str = "package shop;
public class Main {
    static int total = Cart.size + 1;
    static char letter = 'x';
    static double nothing = Cart.size * 0 / 0.0;
    static Object lock = new Object();
    public static void main(String[] args) {
        if (System.nanoTime() > 0) new Late();
    }
}
class Base {}
class Cart extends Base { static int size = 2; }
class Late {}
class Unused {}
";

fn shop() -> Folder {
    Folder::with([("src/shop/Main.java", SHOP)])
}

/// `p.C` is in two folders of classes, and has no source in the workspace.
fn twins() -> Folder {
    let folder = Folder::with([("C.java", "package p; public class C { static int a = 1; }")]);
    folder.shell("javac -d one C.java; cp -r one two; rm C.java");
    folder
}

#[test]
fn order_is_a_tree_with_the_statics() {
    let text = shop().clinit(&["order", "Main"]).exits(0).stdout;
    let tree =
        ["1. shop.Main: ", "\n└─ 3. shop.Cart: ", "Main.java:3)\n   └─ 2. shop.Base: ", "\n4. shop.Late (maybe): "];
    assert_holds(&text, &tree);
    assert_holds(&text, &["shop.Main.total = 3\n", "shop.Main.letter = 'x'\n"]);
}

#[test]
fn order_as_json() {
    let order = shop().clinit(&["order", "shop.Main", "--format", "json"]).exits(0).json();
    assert_eq!(order["entry"], "shop.Main");
    assert_eq!(column(&order["order"], "class"), ["shop.Main", "shop.Base", "shop.Cart", "shop.Late"]);
    assert_eq!(column(&order["order"], "certain"), [true, true, true, false]);
    let cart = ["loader", "path", "line"].map(|key| &order["order"][2][key]);
    assert_eq!(json!(cart), json!(["app", "src/shop/Main.java", 3]));
    let value =
        |field| order["statics"].as_array().unwrap().iter().find(|it| it["field"] == field).unwrap().get("value");
    assert_eq!(["total", "letter", "nothing", "lock"].map(value), [Some(&json!(3)), Some(&json!("x")), None, None]);
}

#[test]
fn what_the_jvm_leaves_to_chance_is_unknown() {
    let source = r#"import java.util.*;
        class Main {
            enum Size { S, M, L }
            static String pair = String.join("", Set.of("a", "b"));
            static String keys = Map.of("a", 1, "b", 2, "c", 3).keySet().toString();
            static String sizes = new HashSet<>(List.of(Size.values())).toString();
            static String sorted = new TreeSet<>(Set.of("c", "a", "b")).toString();
            static int count = new HashSet<>(List.of(Size.values())).size();
        }"#;
    let order = Folder::with([("Main.java", source)]).clinit(&["order", "Main", "--format", "json"]).exits(0).json();
    let values = order["statics"].as_array().unwrap().iter().take(5).map(|each| each.get("value"));
    assert_eq!(json!(Vec::from_iter(values)), json!([null, null, null, "[a, b, c]", 3]));
}

#[test]
fn why_keeps_only_the_chain() {
    let folder = shop();
    let order = folder.clinit(&["order", "Main", "--why", "Cart", "--format", "json"]).exits(0).json();
    assert_eq!(column(&order["order"], "class"), ["shop.Main", "shop.Cart"]);
    assert_holds(&folder.clinit(&["order", "Main", "--why", "Unused"]).exits(0).stderr, &["not lead", "shop.Unused"]);
}

#[test]
fn order_as_graphs() {
    let graph = |format| shop().clinit(&["order", "Main", "--format", format]).exits(0).stdout;
    assert_holds(&graph("dot"), &["digraph", "shop.Late\\napp\", style=dashed]", "n2 -> n1", "n0 -> n2", "n4 -> n3"]);
    assert_holds(&graph("mermaid"), &["flowchart", "n2 -->|", "| n1\n", "n4 -.->|"]);
}

#[test]
fn a_class_path_is_enough_by_itself() {
    let twins = twins();
    let path = std::env::join_paths(["one", "two"].map(|name| twins.path().join(name))).unwrap();
    let ask = |command| {
        let args = [command, "p.C", "--class-path", path.to_str().unwrap(), "--format", "json"];
        Folder::empty().clinit(&args).exits(0).json()
    };
    assert_eq!(ask("order")["statics"], json!([{ "class": "p.C", "field": "a", "value": 1 }]));
    let which = ask("which");
    assert_eq!(which["asked"], json!(["app", "platform", "bootstrap"]));
    assert_holds(&which["path"].to_string(), &["one", "C.class"]);
    assert_holds(&which["hidden"].to_string(), &["two", "C.class"]);
}

#[test]
fn which_knows_the_jdk_arrays_and_absence() {
    let folder = shop();
    for (class, loader) in [
        ("java.lang.String", "bootstrap"),
        ("java.sql.Date", "platform"),
        ("[[Lshop.Cart;", "app"),
        ("[I", "bootstrap"),
    ] {
        let which = folder.clinit(&["which", class, "--format", "json"]).exits(0).json();
        assert_eq!([&which["class"], &which["loader"]], [class, loader]);
    }
    assert_holds(&folder.clinit(&["which", "Cart"]).exits(0).stdout, &["shop.Cart is defined by app", "Main.java"]);
    assert_holds(&folder.clinit(&["which", "shop.Cart", "--loader", "platform"]).exits(1).stdout, &["is not found"]);
}

#[test]
fn which_finds_a_resource_and_lists_providers_in_order() {
    let folder = shop();
    folder.write("clinit.toml", "sources = [\"src\"]\nclasspath = [\"b\", \"a\"]\n");
    for (root, providers) in [("a", "p.A\np.Both\n"), ("b", "# ours\np.Both\np.B\n")] {
        folder.write(format!("{root}/logback.xml"), root);
        folder.write(format!("{root}/META-INF/services/p.Service"), providers);
    }
    let which = folder.clinit(&["which", "logback.xml", "--format", "json"]).exits(0).json();
    assert_eq!([&which["path"], &which["hidden"]], [&json!("b/logback.xml"), &json!(["a/logback.xml"])]);
    let service = folder.clinit(&["which", "META-INF/services/p.Service"]).exits(0);
    assert_holds(&service.stdout, &["Providers, in order:\n  p.Both\n  p.B\n  p.A\n"]);
    assert_holds(&folder.clinit(&["which", "META-INF/services/p.Other"]).exits(1).stdout, &["is not found"]);
}

#[test]
fn loaders_in_each_format() {
    let folder = shop();
    folder.write("plugin/readme.txt", "");
    folder.write(
        "clinit.toml",
        "sources = [\"src\"]\n[[loader]]\nname = \"plugin\"\nparent = \"app\"\npath = [\"plugin\"]\n",
    );
    let loaders = |format| folder.clinit(&["loaders", "--format", format]).exits(0);
    let plugin = json!({ "name": "plugin", "parent": "app", "path": ["plugin"] });
    assert_eq!(loaders("json").json()["loaders"][3], plugin);
    assert_holds(
        &loaders("text").stdout,
        &["bootstrap\n", "└─ platform\n", "└─ app\n", "src\n", "└─ plugin (clinit.toml:"],
    );
    assert_holds(&loaders("dot").stdout, &["n3 -> n2"]);
    assert_holds(&loaders("mermaid").stdout, &["n3 -->|\"parent\"| n2"]);
}

#[test]
fn a_class_that_may_have_started_earlier_has_no_certain_values() {
    let source = "class Main { static int n; public static void main(String[] args) {
            if (System.nanoTime() > 0) { n = 1; Z.touch(); }
            n = 10; Y.touch(); Z.touch(); } }
        class Y { static int fixed = 3; static void touch() {} }
        class Z { static int seen = Main.n++; static void touch() {} }";
    let order =
        crate::support::Folder::with([("Main.java", source)]).clinit(&["order", "Main", "--format", "json"]).json();
    assert_eq!(crate::support::column(&order["order"], "class"), ["Main", "Y", "Z"]);
    let known: Vec<_> =
        order["statics"].as_array().unwrap().iter().filter(|each| each.get("value").is_some()).collect();
    assert_eq!(known, [&serde_json::json!({ "class": "Y", "field": "fixed", "value": 3 })]);
}

#[test]
fn loaders_says_what_keeps_a_loader_from_being_unloaded() {
    let code = r#"
import java.net.*;

public class Main {
    static Object kept;

    public static void main(String[] args) throws Exception {
        URL[] path = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
        new URLClassLoader("dropped", path, null).loadClass("Main");
        kept = new URLClassLoader("held", path, null).loadClass("Main");
    }
}"#;
    let folder = Folder::with([("Main.java", code)]);
    let report = folder.clinit(&["loaders", "--format", "json"]).exits(0).json();
    let keepers: Vec<_> = report["loaders"].as_array().unwrap().iter().map(|it| it["kept_by"].clone()).collect();
    assert_eq!(keepers[2..], [json!(null), json!([]), json!(["the static `Main.kept`"])]);
    assert_holds(&folder.clinit(&["loaders"]).exits(0).stdout, &["can be unloaded", "cannot be unloaded: held by"]);
}
