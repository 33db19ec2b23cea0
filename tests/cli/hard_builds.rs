//! Folders, archives and POMs built to exhaust the reader. Each must end, and a fault beside it must still be found.

use crate::beside::{check, nested, repeated};
use crate::support::case::lay_out;
use crate::support::{Folder, assert_holds};

const NONE: [&str; 0] = [];

fn built(files: &[(&str, &str)]) -> Folder {
    lay_out(&files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect())
}

fn coordinates(name: &str) -> String {
    format!("<groupId>g</groupId><artifactId>{name}</artifactId><version>1</version>")
}

fn pom(name: &str, body: &str) -> String {
    format!("<project>{}{body}</project>", coordinates(name))
}

/// A build whose local repository has `a0` to `a{count - 1}`. The project has the body of the last of them.
fn maven(count: usize, body: impl Fn(&str) -> String) -> Folder {
    let folder = Folder::with([(".mvn/maven.config", "-Dmaven.repo.local=.m2"), ("pom.xml", &pom("app", &body("a0")))]);
    for n in 0..count {
        folder
            .write(format!(".m2/g/a{n}/1/a{n}-1.pom"), pom(&format!("a{n}"), &body(&format!("a{}", (n + 1) % count))));
    }
    folder
}

#[cfg(unix)]
#[test]
fn symlink_loops() {
    let folder = Folder::with([("p/A.java", "package p; class A {}"), ("q/B.java", ""), ("lib/notes", "")]);
    let links =
        [("p/top", ".."), ("p/q", "../q"), ("q/p", "../p"), ("Own.java", "Own.java"), ("lib/own.jar", "own.jar")];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    assert_eq!(check(&folder, &[]).rules, NONE);
}

#[cfg(unix)]
#[test]
fn pipes_in_place_of_files() {
    let folder = Folder::empty();
    folder.shell("mkdir lib && mkfifo Pipe.java lib/pipe.jar .gitignore");
    assert_holds(&check(&folder, &[]).notices, &["Pipe.java", "not a regular file"]);
}

#[test]
fn a_cut_off_jar_is_named() {
    let folder = built(&[
        ("vendor/Lib.java", "public class Lib {}"),
        ("A.java", "class A { static Object o = new Lib(); }"),
        ("build.sh", "javac vendor/Lib.java && mkdir lib && jar cf lib/cut.jar -C vendor Lib.class"),
    ]);
    let whole = std::fs::read(folder.path().join("lib/cut.jar")).unwrap();
    for length in [0, 6, whole.len() / 2, whole.len() - 10] {
        folder.write("lib/cut.jar", &whole[..length]);
        let checked = check(&folder, &[]);
        assert_eq!(checked.rules, NONE);
        assert_holds(&checked.notices, &["cut.jar", "not a readable archive"]);
    }
}

#[test]
fn a_jar_that_inflates_hugely_is_named_and_its_other_classes_are_read() {
    let script = r#"cd vendor && javac Lib.java && mkdir META-INF ../lib
        for name in Big1.class Big2.class Big3.class; do head -c 30000000 /dev/zero >$name; done
        yes a: | head -c 70000000 >META-INF/MANIFEST.MF
        python3 -m zipfile -c ../lib/a.jar *.class META-INF && cd .."#;
    let folder = built(&[
        ("vendor/Lib.java", "public class Lib { public static int zero() { return 0; } }"),
        ("A.java", "class A { static int v = 1 / Lib.zero(); } class B { static Object o = new Big1(); }"),
        ("build.sh", script),
    ]);
    let checked = check(&folder, &[]);
    assert_eq!(checked.rules, ["init-failure"]);
    assert_holds(&checked.notices, &["a.jar!/Big1.class", "limit of 20 times"]);
}

#[test]
fn a_ring_of_class_files() {
    let class = |n| format!("public static class C{n} {{ static {{ new C{}(); }} }}\n", (n + 1) % 1_000);
    let folder = built(&[
        ("vendor/Ring.java", &format!("public class Ring {{ {} }}", repeated(1_000, class))),
        ("build.sh", "javac -d vendor/classes vendor/Ring.java && jar cf ring.jar -C vendor/classes ."),
    ]);
    assert_eq!(check(&folder, &[".", "ring.jar"]).rules, ["init-deadlock"]);
}

#[test]
fn a_cycle_of_dependencies() {
    let folder =
        maven(50, |next| format!("<dependencies><dependency>{}</dependency></dependencies>", coordinates(next)));
    assert_eq!(check(&folder, &[]).rules, NONE);
}

#[test]
fn a_cycle_or_long_chain_of_parents_is_named() {
    for (count, culprit) in [(3, "a2-1.pom"), (100, "a62-1.pom")] {
        let folder = maven(count, |next| format!("<parent>{}</parent>", coordinates(next)));
        assert_holds(&check(&folder, &[]).notices, &[culprit, "cycle", "limit of 64"]);
    }
}

#[test]
fn a_cycle_or_long_chain_of_boms_is_named() {
    for (count, culprit) in [(3, "a0-1.pom"), (100, "a63-1.pom")] {
        let folder = maven(count, |next| {
            let import = format!("<dependency>{}<type>pom</type><scope>import</scope></dependency>", coordinates(next));
            format!("<dependencyManagement><dependencies>{import}</dependencies></dependencyManagement>")
        });
        assert_holds(&check(&folder, &[]).notices, &[culprit, "cycle", "limit of 64"]);
    }
}

#[test]
fn a_module_that_lists_itself_with_properties_that_double_and_deep_xml() {
    let properties = repeated(60, |n| format!("<p{n}>${{p{0}}}${{p{0}}}</p{n}>", (n + 1) % 60));
    let modules = "<modules><module>.</module><module>${p0}</module></modules>";
    let body = format!("{modules}<properties>{properties}</properties>{}", nested(100_000, "<a>", "", "</a>"));
    assert_eq!(check(&Folder::with([("pom.xml", pom("app", &body))]), &[]).rules, NONE);
}
