//! Places inside jars, and the rules' pages, open as files that last as long as the server.

use std::fs;

use serde_json::{Value, json};

use crate::POOL;
use crate::client::Client;
use crate::support::case::{Case, lay_out};
use crate::support::{Folder, assert_holds, files_under};

#[test]
fn places_without_a_file_get_a_read_only_one() {
    let folder = Folder::with([
        ("src/Pool.java", POOL),
        ("src/App.java", "class App { static int n = a.A.n; }"),
        ("vendor/a/A.java", "package a;\npublic class A {\n    public static int n = b.B.n;\n}\n"),
        ("vendor/b/B.java", "package b;\npublic class B {\n    public static int n = c.C.n;\n}\n"),
        ("vendor/c/C.java", "package c;\npublic class C {\n    public static int n = 7;\n}\n"),
    ]);
    folder.shell(
        "javac -d classes vendor/*/*.java; mkdir jars
         jar cf jars/a.jar -C classes a & jar cf jars/a-sources.jar -C vendor a & jar cf jars/b.jar -C classes b -C classes c
         wait; rm -r vendor classes",
    );
    let mut client = Client::start(&folder);
    client.settle().configure(json!({ "classPath": ["jars/a.jar", "jars/b.jar"] }));
    let order = client.request("clinit/order", json!({ "class": "App" }));
    let line_at = |location: &Value| {
        let path = client.path_of(&location["uri"]);
        assert!(fs::metadata(&path).unwrap().permissions().readonly(), "{path}");
        (path.rsplit('/').next().unwrap().to_owned(), client.text_at(&path, &location["range"]))
    };
    let [in_source, in_listing] = [2, 3].map(|step| line_at(&order["steps"][step]["triggerLocation"]));
    assert_eq!(in_source, ("A.java".into(), "public static int n = b.B.n;".into()));
    assert_eq!(in_listing, ("B.class.txt".into(), "// line 3".into()));

    client.wait_for_rules("src/Pool.java", &["read-before-init"]);
    let page = client.text(&client.path_of(&client.diagnostics("src/Pool.java")[0]["codeDescription"]["href"]));
    assert_holds(&page, &["# read-before-init", "```java"]);
    assert_eq!(client.request("clinit/ruleDoc", json!({ "rule": "read-before-init" })), page);

    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(0));
    assert!(files_under(client.scratch.path()).is_empty());
}

#[test]
fn a_link_error_stays_while_its_file_is_edited_and_goes_with_its_call() {
    let folder = Folder::with([
        ("src/App.java", "class App { int n = 1; int size() { return A.size(); } }"),
        ("vendor/A.java", "public class A { public static int size() { return B.size(); } }"),
        ("vendor/B.java", "public class B { public static int size() { return 7; } }"),
    ]);
    folder
        .shell("javac -d classes vendor/*.java; mkdir lib; jar cf lib/a.jar -C classes A.class; rm -r vendor classes");
    let mut client = Client::start(&folder);
    client.open("src/App.java").settle().replace("src/App.java", "int n = 1;", "int n = later; int later;");
    client.wait_until(|client| client.rules("src/App.java").contains(&"forward-reference"));
    assert_eq!(client.rules("src/App.java"), ["forward-reference", "missing-class"]);
    client.replace("src/App.java", "return A.size();", "return 0;").settle();
    assert_eq!(client.rules("src/App.java"), ["forward-reference"]);
}

#[test]
fn a_version_conflict_shows_on_the_pom_and_a_call_says_where_it_resolves() {
    let case = Case::all().into_iter().find(|case| case.name == "linking/inherited-member-is-missing-from-another-jar");
    let folder = lay_out(&case.unwrap().faulty);
    let (mut client, main) = (Client::start(&folder), "src/main/java/Main.java");
    client.open(main).settle();
    assert_eq!([client.rules(main), client.rules("pom.xml")], [["missing-member"]; 2]);
    assert_holds(&client.text_at("pom.xml", &client.diagnostics("pom.xml")[0]["range"]), &["<artifactId>parts<"]);

    client.replace(main, "shop.Uses.inherited();", "shop.Uses.run();");
    assert_holds(
        &client.hover(main, "Uses.^run"),
        &["Resolves to", "`Uses.run()`", "shop-1.jar", "`app`", "`example:shop:1`"],
    );
}
