//! What a change on disk costs: only the work that it makes stale.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clinit::engine::{Reload, Snapshot, Workspace};
use model::{Class, Name};
use serde_json::json;

use crate::POOL;
use crate::client::Client;
use crate::support::case::lay_out;
use crate::support::{Folder, assert_holds};

const POM: &str = "<project><groupId>g</groupId><artifactId>app</artifactId><version>1</version></project>";

/// `Main` calls `a.jar`, which calls `b.jar`. In `older`, a version of `b.jar`, the method is missing.
fn with_jars() -> Folder {
    let files = [
        ("src/Main.java", "class Main { public static void main(String[] args) { Lib.run(); } }"),
        ("vendor/Lib.java", "public class Lib { public static void run() { Part.oil(); } }"),
        ("vendor/Part.java", "class Part { static void oil() {} }"),
        ("vendor/old/Part.java", "class Part {}"),
        (
            "build.sh",
            "javac vendor/*.java && javac vendor/old/Part.java && mkdir lib
            jar cf lib/a.jar -C vendor Lib.class && jar cf lib/b.jar -C vendor Part.class
            jar cf older -C vendor/old Part.class",
        ),
    ];
    lay_out(&files.map(|(path, text)| (path.to_owned(), text.to_owned())).into())
}

fn checked(folder: &Folder) -> (Workspace, Arc<Snapshot>) {
    let options = project::Options { roots: vec![folder.path().into()], ..Default::default() };
    let mut workspace = Workspace::open(options).unwrap();
    let snapshot = workspace.snapshot();
    snapshot.check(&AtomicBool::new(false), &|_, _| ()).unwrap();
    (workspace, snapshot)
}

/// Writes a file, and tells the workspace of it and of each folder on the way that is new.
pub fn write(folder: &Folder, workspace: &mut Workspace, path: &str, content: impl AsRef<[u8]>) -> Reload {
    let file = folder.path().join(path);
    let mut paths: Vec<_> = file.ancestors().skip(1).filter(|up| !up.exists()).map(Into::into).collect();
    folder.write(path, content);
    paths.push(file);
    workspace.files_changed(&paths)
}

#[test]
fn what_a_build_writes_costs_nothing() {
    for build_file in ["pom.xml", "build.gradle", "notes.txt"] {
        let content = if build_file == "pom.xml" { POM } else { "" };
        let folder = Folder::with([(build_file, content), ("src/main/java/Pool.java", POOL)]);
        let (mut workspace, before) = checked(&folder);
        for path in [
            "target/surefire-reports/TEST-Pool.xml",
            "target/classes/Pool.class",
            "target/classes/META-INF/MANIFEST.MF",
            "target/maven-archiver/pom.properties",
            "target/app-1.jar",
            "build/test-results/test/binary/output",
            "build/resources/main/logback.xml",
            "docs/guide/index.md",
            "server.log",
        ] {
            assert_eq!(write(&folder, &mut workspace, path, "text"), Reload::Needless, "{path}");
            assert!(Arc::ptr_eq(&before, &workspace.snapshot()), "{path} beside {build_file}");
        }
        fs::remove_dir_all(folder.path().join("target")).unwrap();
        assert_eq!(workspace.files_changed(&[folder.path().join("target")]), Reload::Needless);
        assert!(Arc::ptr_eq(&before, &workspace.snapshot()));
    }
}

#[test]
fn what_can_change_the_layout_calls_for_one_reload() {
    let folder = Folder::with([("pom.xml", POM), ("src/main/java/Pool.java", POOL)]);
    let (mut workspace, _) = checked(&folder);
    for (path, reload) in [
        ("pom.xml", Reload::BuildFile),
        ("clinit.toml", Reload::BuildFile),
        ("src/test/java/A.java", Reload::Layout),
        ("src/test/java/B.java", Reload::Needless),
        ("target/generated-sources/annotations/C.java", Reload::Layout),
        ("src/main/resources/META-INF/services/p.Service", Reload::Layout),
        ("src/main/webapp/WEB-INF/web.xml", Reload::Layout),
        ("lib/new.jar", Reload::Layout),
        ("src/main/java/p/D.java", Reload::Needless),
    ] {
        assert_eq!(write(&folder, &mut workspace, path, ""), reload, "{path}");
    }
}

#[test]
fn a_changed_jar_drops_only_its_own_class_files() {
    let folder = with_jars();
    let (mut workspace, before) = checked(&folder);
    let older = fs::read(folder.path().join("older")).unwrap();
    assert_eq!(write(&folder, &mut workspace, "lib/b.jar", older), Reload::Needless);

    let after = workspace.snapshot();
    let class = |snapshot: &Snapshot, name| -> *const Class { snapshot.view(None).class(Name::new(name)).unwrap() };
    for (name, is_kept) in [("Lib", true), ("java/lang/Object", true), ("Part", false)] {
        assert_eq!(class(&before, name) == class(&after, name), is_kept, "{name}");
    }
    let findings = after.check(&AtomicBool::new(false), &|_, _| ()).unwrap().findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.rule)), ["missing-member"]);
}

#[test]
fn jars_that_are_fetched_while_the_server_runs_are_checked() {
    let jars = with_jars();
    let repository = Folder::empty();
    let coordinates = |name| format!("<groupId>g.h</groupId><artifactId>{name}</artifactId><version>1</version>");
    let pom = |name, needs: Option<&'static str>| {
        let dependency = needs.map(|other| format!("<dependency>{}</dependency>", coordinates(other)));
        format!(
            "<project>{}<dependencies>{}</dependencies></project>",
            coordinates(name),
            dependency.unwrap_or_default()
        )
    };
    let folder = Folder::with([
        ("pom.xml", pom("app", Some("a"))),
        (".mvn/maven.config", format!("-Dmaven.repo.local={}", repository.path().join("not/yet").display())),
        ("src/main/java/Main.java", jars.read("src/Main.java")),
    ]);
    let mut client = Client::start(&folder);
    let status = client.settle().status.clone().unwrap();
    assert_eq!(status["message"], "0 findings in 1 file, but the check is incomplete");
    assert_holds(status["incomplete"][0].as_str().unwrap(), &["g.h:a:1"]);

    for (name, needs, jar) in [("a", Some("b"), "lib/a.jar"), ("b", None, "older")] {
        repository.write(format!("not/yet/g/h/{name}/1/{name}-1.pom"), pom(name, needs));
        repository.write(format!("not/yet/g/h/{name}/1/{name}-1.jar"), fs::read(jars.path().join(jar)).unwrap());
    }
    client.wait_for_rules("src/main/java/Main.java", &["missing-member"]);
    client.wait_until(|client| client.status.as_ref().is_some_and(|status| status.get("incomplete").is_none()));
}

#[cfg(unix)]
#[test]
fn sources_behind_a_link_are_watched() {
    for link in ["src/main/java", "src/main/java/p"] {
        let elsewhere = Folder::with([("Sound.java", "class Sound {}")]);
        let folder = Folder::with([("pom.xml", POM)]);
        fs::create_dir_all(folder.path().join(link).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(elsewhere.path(), folder.path().join(link)).unwrap();
        let mut client = Client::start(&folder);
        client.settle();
        elsewhere.write("Pool.java", POOL);
        client.wait_for_rules(&format!("{link}/Pool.java"), &["read-before-init"]);
    }
}

#[test]
fn a_jdk_that_is_overwritten_in_place_is_read_anew() {
    let folder = Folder::with([("Pool.java", POOL)]);
    let installed = project::Jdk::find().unwrap().home.join("lib/modules");
    let jdk = Folder::with([("lib/modules", fs::read(&installed).unwrap())]);
    let options = json!({ "initializationOptions": { "clinit": { "jdk": jdk.path() } } });
    let mut client = Client::start_with(&folder, options);
    let is_in = |state| move |client: &Client| client.status.as_ref().is_some_and(|status| status["state"] == state);
    client.open("Pool.java").wait_until(is_in("ready"));

    jdk.write("lib/modules", "");
    client.replace("Pool.java", "= 8", "= new java.util.TreeSet<>().size() + 8").wait_until(is_in("error"));
    jdk.write("lib/modules", fs::read(&installed).unwrap());
    client.wait_until(|client| is_in("ready")(client) && client.status.as_ref().unwrap().get("incomplete").is_none());
    assert_eq!(client.rules("Pool.java"), ["read-before-init"]);
}
