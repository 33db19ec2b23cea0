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

    let [source, listing] = [1, 2].map(|step| order["steps"][step]["location"]["uri"].clone());
    assert_holds(client.text(&client.path_of(&listing)).lines().next().unwrap(), &["b.jar!/b/B.class"]);
    for (uri, class) in [(source, "a.A"), (listing, "b.B")] {
        let here = json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 0 } });
        assert_eq!(client.request("clinit/order", here.clone())["entry"], class);
        assert_eq!(client.request("clinit/which", here.clone())["loader"], "app");
        assert_ne!(client.request("clinit/loaders", here)["loaders"], json!([]));
    }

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

#[test]
fn a_gradle_build_takes_the_class_paths_that_a_java_server_has_resolved() {
    let folder = Folder::with([
        ("settings.gradle", "include 'app', 'core'"),
        ("app/build.gradle", ""),
        ("core/build.gradle", ""),
        ("app/src/main/java/App.java", "class App { int size() { return A.size() + Core.size; } }"),
        ("core/src/main/java/Core.java", "public class Core { public static int size = 1; }"),
        ("vendor/A.java", "public class A { public static int size() { return B.size(); } }"),
        ("vendor/B.java", "public class B { public static int size() { return 7; } }"),
    ]);
    folder.shell(
        "javac -d classes vendor/*.java; jar cf a.jar -C classes A.class & jar cf all.jar -C classes .
         wait; rm -r vendor classes",
    );
    let settings = |jars: &[&str]| {
        let at = |path: &str| folder.path().join(path);
        let path: Vec<_> = ["app/bin/main", "core/bin/main"].iter().chain(jars).map(|entry| at(entry)).collect();
        json!({ "resolvedProjects": [
            { "folder": at("app"), "runtime": path, "test": path },
            { "folder": at("core"), "runtime": [], "test": [] },
        ] })
    };
    let (mut client, app) = (Client::start(&folder), "app/src/main/java/App.java");
    client.open(app).settle();
    assert_ne!(client.status.as_ref().unwrap()["incomplete"], Value::Null);

    client.configure(settings(&["a.jar"]));
    client.wait_for_rules(app, &["missing-class"]);
    assert_eq!(client.settle().status.as_ref().unwrap()["incomplete"], Value::Null);
    assert_eq!(client.request("clinit/which", client.at(app, "^Core"))["path"], "core/src/main/java/Core.java");

    client.configure(settings(&["a.jar", "all.jar"]));
    client.wait_until(|client| !client.rules(app).contains(&"missing-class"));
    let which = client.request("clinit/which", client.at(app, "^A.size"));
    assert_holds(&client.text(&client.path_of(&which["hiddenLocations"][0]["uri"])), &["all.jar!/A.class"]);
}

#[test]
fn consent_is_not_asked_for_while_a_java_server_imports_the_build() {
    let folder = Folder::with([("build.gradle", ""), ("src/main/java/App.java", "class App {}")]);
    let mut client =
        Client::start_with(&folder, json!({ "initializationOptions": { "clinit": { "awaitsJavaServer": true } } }));
    client.settle();
    assert_ne!(client.status.as_ref().unwrap()["incomplete"], Value::Null);
    assert_eq!(client.messages, [""; 0]);

    client.configure(json!({ "awaitsJavaServer": false }));
    client.wait_until(|client| client.messages.iter().any(|message| message.contains("clinit.runBuild")));
}
