//! Two jars have one class, and the file system decides which comes first.

use crate::support::{Folder, assert_holds};

/// The application needs a method that only the second jar by name has.
fn web_application() -> Folder {
    let folder = Folder::with([
        (".old/Lib.java", "package p; public class Lib {}"),
        (".new/Lib.java", "package p; public class Lib { public static void go() {} }"),
        (".app/Main.java", "public class Main { public static void main(String[] args) { p.Lib.go(); } }"),
    ]);
    folder.shell(
        "javac -d .old .old/Lib.java; javac -d WEB-INF/classes .new/Lib.java .app/Main.java; mv WEB-INF/classes/p .new
        mkdir WEB-INF/lib; jar cf WEB-INF/lib/a.jar -C .old p; jar cf WEB-INF/lib/b.jar -C .new p",
    );
    folder
}

#[test]
fn which_and_prove_say_when_a_folders_order_decides() {
    let folder = web_application();
    let is_certain = |class| folder.clinit(&["which", class, "--format", "json"]).exits(0).json()["certain"] == true;
    assert_eq!(["p.Lib", "Main", "java.lang.String"].map(is_certain), [false, true, true]);
    let said = ["from ", "a.jar", "or ", "b.jar", "depends on the order"];
    assert_holds(&folder.clinit(&["which", "p.Lib"]).stdout, &said);
    let proof = folder.clinit(&["prove", "--rule", "missing-member"]).exits(1).stdout;
    assert_holds(&proof, &["NoSuchMethodError", "which copy of `p.Lib` wins", "b.jar"]);

    folder.shell("mv WEB-INF/lib .jars; rm -r WEB-INF");
    for (entries, certain) in
        [(&[".jars/*"][..], false), (&[".jars/b.jar", ".jars/*"], true), (&[".jars/a.jar", ".jars/b.jar"], true)]
    {
        let path = std::env::join_paths(entries).unwrap().into_string().unwrap();
        assert_eq!(
            folder.clinit(&["which", "p.Lib", "--class-path", &path, "--format", "json"]).json()["certain"],
            certain
        );
    }
}
