use clinit_project::{Options, Storage, load};
use model::loader::Root;

use crate::fixture::{Jar, Workspace, definer};

fn text(storage: &Storage, root: Root, entry: &str) -> Option<String> {
    storage.read(root, entry).unwrap().map(|entry| String::from_utf8(entry.bytes.to_vec()).unwrap())
}

#[test]
fn a_multi_release_jar_gives_the_highest_version_that_runs() {
    let workspace = Workspace::new(&[]);
    let versions =
        Jar::of(&["A"]).with("META-INF/versions/21/A.class", "21").with("META-INF/versions/11/A.class", "11");
    let versions = versions.with("META-INF/versions/11/B.class", "11");
    workspace.write("plain.jar", versions.bytes());
    workspace.write("multi.jar", versions.manifest("Multi-Release: true").bytes());
    let root = |jar| Root::Archive(workspace.name(jar));
    let found = |jar, java| text(&Storage::new(None, java), root(jar), "A.class").unwrap();
    assert_eq!([8, 17, 25].map(|java| found("multi.jar", java)), ["A", "11", "21"]);
    assert_eq!(found("plain.jar", 25), "A");
    assert_eq!(Storage::new(None, 17).classes(root("multi.jar")).unwrap(), ["A", "B"]);
}

#[test]
fn archives_and_folders_inside_archives_are_roots() {
    let workspace = Workspace::new(&[]);
    let inner = Jar::of(&["p.B"]).bytes();
    let war = Jar::of(&["classes.p.A"]).with("lib/deflated.jar", &inner).with_stored("lib/stored.jar", inner);
    workspace
        .write("odd!/a.ear", [b"#!/bin/sh\n".to_vec(), Jar::default().with("a.war", war.bytes()).bytes()].concat());
    let storage = Storage::new(None, 17);
    let root = |name: &str| Root::Archive(workspace.name(&format!("odd!/a.ear!/a.war!/{name}")));
    assert_eq!(text(&storage, root("lib/deflated.jar"), "p/B.class").unwrap(), "p.B");
    assert_eq!(text(&storage, root("lib/stored.jar"), "p/B.class").unwrap(), "p.B");
    assert_eq!(storage.entries(root("classes")).unwrap(), ["p/A.class"]);
    let entry = storage.read(root("classes"), "p/A.class").unwrap().unwrap();
    assert_eq!(workspace.relative(&entry.path), "odd!/a.ear!/a.war!/classes/p/A.class");
    assert_eq!(storage.read_path(&entry.path).unwrap(), Some(entry.bytes));
}

#[test]
fn a_manifests_class_path_is_followed_depth_first_and_once() {
    let workspace = Workspace::new(&[("classes/x.txt", "")]);
    workspace
        .write("a.jar", Jar::default().manifest("Class-Path: sub/b%20b.jar absent.jar cl\r\n asses/ c.jar").bytes());
    workspace.write("sub/b b.jar", Jar::default().manifest("Class-Path: ../c.jar ../a.jar").bytes());
    workspace.write("c.jar", Jar::default().bytes());
    let roots = Storage::new(None, 17).roots_at(&workspace.path("a.jar"));
    assert_eq!(workspace.show(&roots), "a.jar sub/b b.jar c.jar classes");
}

#[test]
fn a_jar_that_is_rewritten_is_read_anew() {
    let workspace = Workspace::new(&[]);
    let (storage, root) = (Storage::new(None, 17), Root::Archive(workspace.name("a.jar")));
    workspace.write("a.jar", Jar::of(&["A"]).bytes());
    assert_eq!(text(&storage, root, "A.class").unwrap(), "A");
    workspace.write("a.jar", Jar::of(&["B"]).with("A.class", "new").bytes());
    assert_eq!(text(&storage, root, "A.class").unwrap(), "new");
    workspace.write("a.jar", "PK");
    assert!(storage.read(root, "A.class").unwrap_err().to_string().contains("not a readable archive"));
}

#[test]
fn damage_to_any_byte_of_an_archive_is_survived() {
    let workspace = Workspace::new(&[]);
    let sound = Jar::default().with_stored("b.jar", Jar::of(&["A"]).manifest("Class-Path: x").bytes()).bytes();
    let mut errors = 0;
    for index in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[index] = !bytes[index];
        workspace.write("a.jar", bytes);
        errors +=
            usize::from(Storage::new(None, 17).read(Root::Archive(workspace.name("a.jar!/b.jar")), "A.class").is_err());
    }
    assert!(errors > 20);
}

#[test]
fn an_entry_that_inflates_hugely_is_refused() {
    let workspace = Workspace::new(&[]);
    workspace.write("a.jar", Jar::default().with("a.txt", vec![0; 65 << 20]).bytes());
    let error = Storage::new(None, 17).read(Root::Archive(workspace.name("a.jar")), "a.txt").unwrap_err();
    assert_eq!(workspace.relative(&error.to_string()), "a.jar!/a.txt: larger than the limit of 64 MB");
}

#[test]
fn a_folder_shows_only_what_is_inside_it() {
    let workspace = Workspace::new(&[("out/p/A.class", "A"), ("secret", "")]);
    let (storage, root) = (Storage::new(None, 17), Root::Folder(workspace.name("out")));
    assert_eq!(
        ["p/A.class", "../secret", "p", "p/B.class"].map(|entry| text(&storage, root, entry).is_some()),
        [true, false, false, false]
    );
    workspace.write("out/p/B.class", "B");
    storage.forget(&workspace.path("out/p/B.class"));
    assert_eq!(text(&storage, root, "p/B.class").unwrap(), "B");
}

/// Each jar holds, or leads to, a class of its own.
#[cfg(unix)]
#[test]
fn a_class_path_has_the_classes_that_the_jvm_finds_on_it() {
    const MANIFEST: &str = "META-INF/MANIFEST.MF";
    let workspace = Workspace::new(&[("up/Up.class", ""), ("lib/sub/Dot.class", "")]);
    let jars = [
        ("up/in/a.jar", Jar::default().manifest("Class-Path: ..")),
        ("lib/dot.jar", Jar::default().manifest("Class-Path: sub/.")),
        (
            "lib/host.jar",
            Jar::default().with(MANIFEST, format!("Class-Path: file://localhost{}\n", workspace.name("x/Host.jar"))),
        ),
        ("lib/lower.jar", Jar::default().with("meta-inf/manifest.mf", "Class-Path: ../x/Lower.jar\n")),
        ("lib/return.jar", Jar::default().with(MANIFEST, "A: b\rClass-Path: ../x/Return.jar\r")),
        ("lib/unended.jar", Jar::default().with(MANIFEST, "A: b\nClass-Path: ../x/Unended.jar")),
        ("lib/cut.jar", Jar::default().with(MANIFEST, "Class-Path: ../x/Cut.jar\n  more.jar")),
        ("lib/later.jar", Jar::default().with(MANIFEST, "Class-Path: ../x/Later.jar\n\nName: a\n b")),
        ("x/real.jar", Jar::default().manifest("Class-Path: Linked.jar")),
        ("lib/a.JAR", Jar::of(&["Upper"])),
        ("lib/b.Jar", Jar::of(&["Mixed"])),
        ("a b/c.jar", Jar::of(&["Quoted"])),
    ];
    for (name, jar) in jars {
        workspace.write(name, jar.bytes());
    }
    let listed = ["Host", "Lower", "Return", "Unended", "Cut", "Later", "Linked"];
    for class in listed {
        workspace.write(&format!("x/{class}.jar"), Jar::of(&[class]).bytes());
    }
    std::os::unix::fs::symlink("../x/real.jar", workspace.path("lib/link.jar")).unwrap();
    let [up, lib, quoted] = ["up/in/a.jar", "lib/*", "a b/c.jar"].map(|name| workspace.name(name));
    workspace.write("path.txt", format!("# the jars\n{up}:\"{lib}:\\\n    {quoted}\"\n"));

    let class_path = format!("@{}", workspace.name("path.txt"));
    let project = load(&Options { class_path: Some(class_path.clone()), ..workspace.options() }).unwrap();
    let classes = [&listed[..], &["Up", "Dot", "Upper", "Mixed", "Quoted"]].concat();
    let found: Vec<_> =
        classes.iter().copied().filter(|class| definer(&project, &project.units[0], "app", class) == "app").collect();
    let probe = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/probes/ClassPathProbe.java");
    let home = &project.jdk.as_ref().unwrap().home;
    workspace.run(home, "javac", &["-J-XX:TieredStopAtLevel=1", "-d", "up", probe]);
    let output = workspace.run(home, "java", &[&["-cp", &class_path, "ClassPathProbe"][..], &classes].concat());
    assert_eq!(found, Vec::from_iter(output.lines()));
    assert_eq!(found, ["Host", "Lower", "Return", "Later", "Linked", "Up", "Dot", "Upper", "Quoted"]);
}
