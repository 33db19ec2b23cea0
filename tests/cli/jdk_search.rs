//! Without `JAVA_HOME`, the JDK is that of the `java` on `PATH`, which may be a version manager's script.

use crate::support::{Folder, Run, assert_holds};

fn notes(folder: &Folder, path: &[&str]) -> String {
    let path = std::env::join_paths(path.iter().map(|entry| folder.path().join(entry))).unwrap();
    let mut command = folder.command(&["which", "java.lang.String"]);
    for variable in ["JAVA_HOME", "JENV_VERSION", "ASDF_JAVA_VERSION"] {
        command.env_remove(variable);
    }
    Run::of(command.env("PATH", path)).exits(0).stderr
}

#[test]
fn a_shim_is_followed_without_being_run_or_else_named() {
    let folder = Folder::with([
        (".jenv/shims/java", "#!/bin/sh"),
        (".asdf/shims/java", "#!/bin/sh"),
        (".other/bin/java", "#!/bin/sh"),
        (".java-version", "mine\n"),
        (".tool-versions", "nodejs 22\njava mine\n"),
    ]);
    let home = project::Jdk::find().unwrap().home;
    for versions in [".jenv/versions", ".asdf/installs/java"] {
        std::fs::create_dir_all(folder.path().join(versions)).unwrap();
        std::os::unix::fs::symlink(&home, folder.path().join(versions).join("mine")).unwrap();
    }
    assert_eq!(notes(&folder, &[".jenv/shims"]), "");
    assert_eq!(notes(&folder, &[".asdf/shims"]), "");
    let said = [".other/bin/java", "which JDK it starts is unknown", "is read instead", "JAVA_HOME"];
    assert_holds(&notes(&folder, &[".other/bin", ".jenv/versions/mine/bin"]), &said);
}
