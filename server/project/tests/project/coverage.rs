//! Every Java file is read, or a notice says why not.

use clinit_project::{Project, source_files};
use model::loader::{APP, Root};

use crate::fixture::{Jar, Workspace};
use crate::maven::{Maven, dependencies, pom};

/// The Java files that the units own, sorted. A file in two roots comes twice.
fn read_files(workspace: &Workspace, project: &Project) -> Vec<String> {
    let mut files = Vec::new();
    for root in project.units.iter().flat_map(|unit| &unit.own) {
        if let Root::Sources(root) = *root {
            files.extend(source_files(root).iter().map(|file| workspace.relative(file.to_str().unwrap())));
        }
    }
    files.sort();
    files
}

#[test]
fn no_layout_loses_a_file() {
    let mut files = [
        "Top.java",
        "adapters/out/src/main/java/Adapter.java",
        "bin/Script.java",
        "build/tools/Release.java",
        "deep/er/and/deeper/src/main/java/Deep.java",
        "docs/Example.java",
        "src/it/java/Slow.java",
        "src/main/java/Main.java",
        "src/main/java11/Main.java",
        "src/test/java/Test.java",
    ];
    files.sort();
    let maven = pom("app:1", "");
    let builds: [&[(&str, &str)]; 6] = [
        &[("conf/server.xml", "<Server/>"), ("webapps/ROOT/WEB-INF/web.xml", "<web-app/>")],
        &[("pom.xml", &maven)],
        &[("pom.xml", &maven), ("deep/er/and/deeper/build.gradle", "")],
        &[("deep/er/and/deeper/pom.xml", &maven), (".gitignore", "out/")],
        &[(".classpath", "<classpath><classpathentry kind='src' path='docs'/></classpath>")],
        &[("adapters/settings.gradle", "include 'out'")],
    ];
    for build in builds {
        let workspace = Workspace::new(build);
        for file in files {
            workspace.write(file, "");
        }
        assert_eq!(read_files(&workspace, &workspace.load()), files, "{build:?}");
    }
}

#[test]
fn a_stray_file_leaves_the_build_as_it_is() {
    let maven = Maven::new();
    maven.publish("a:1", &[]).0.write("backend/pom.xml", pom("app:1", &dependencies(&["a:1"])));
    maven.0.write(".mvn/maven.config", "-Dmaven.repo.local=${maven.multiModuleProjectDirectory}/.repo");
    for file in ["backend/src/main/java/A.java", "backend/src/jmh/B.java", "docs/Example.java"] {
        maven.0.write(file, "");
    }
    let project = maven.0.load();
    let paths = Vec::from_iter(project.units.iter().map(|unit| (maven.0.show(&unit.loaders[APP].path), unit.complete)));
    let built = "backend/src/main/java .repo/g/a/1/a-1.jar";
    assert_eq!(paths, [(built.into(), true), (format!("backend/src/jmh {built}"), false), ("docs".into(), true)]);
    assert!(project.incomplete.is_empty() && maven.0.relative(&project.notices[0]).contains("backend/src/jmh"));
}

#[test]
fn a_module_that_is_not_listed_still_sees_the_others() {
    let maven = Maven::new();
    let release = "<properties><maven.compiler.release>99</maven.compiler.release></properties>";
    maven.0.write("core/pom.xml", pom("core:1", ""));
    maven.0.write("demo/pom.xml", pom("demo:1", &(dependencies(&["core:1"]) + release)));
    for file in ["core/src/main/java/A.java", "demo/src/main/java/B.java", "core/src/main/resources/t/Template.java"] {
        maven.0.write(file, "");
    }
    let project = maven.load("<packaging>pom</packaging><modules><module>core</module></modules>");
    assert_eq!(maven.0.units(&project), ["core: core/src/main/java", "demo: demo/src/main/java"]);
    assert_eq!(project.java, project.jdk.as_ref().unwrap().version);
    assert!(project.units[1].complete && project.units[1].compile_path.contains(&project.units[0].own[0]));
    assert!(maven.0.relative(&project.notices[0]).starts_with("the Java files in core/src/main/resources are not"));
}

#[test]
fn an_archetypes_templates_are_not_its_sources() {
    let workspace = Workspace::new(&[("pom.xml", &pom("app:1", "")), ("src/main/resources/template/A.java", "")]);
    let project = workspace.load();
    assert!(read_files(&workspace, &project).is_empty() && project.notices[0].contains("as resources"));
}

#[test]
fn an_installation_among_sources_is_checked_too() {
    let workspace = Workspace::new(&[("conf/server.xml", "<Server/>"), ("src/A.java", "")]);
    workspace.write("webapps/shop/WEB-INF/lib/a.jar", Jar::of(&["A"]).bytes());
    let project = workspace.load();
    let own = Vec::from_iter(project.units.iter().map(|unit| workspace.show(&unit.own)));
    assert_eq!(own, ["webapps/shop/WEB-INF/lib/a.jar", "."]);
    workspace.write("webapps/shop/WEB-INF/classes/B.java", "");
    assert_eq!(workspace.load().units.len(), 1);
}

#[test]
fn without_sources_the_jars_are_checked() {
    for (jars, own) in [
        (&["lib/a.jar", "lib/b.jar"][..], ". lib/a.jar lib/b.jar"),
        (&["target/x.jar", "target/original-x.jar", "target/x-sources.jar", "lib/a.jar"], "target/x.jar"),
        (&["build/libs/x.jar"], "build/libs/x.jar"),
    ] {
        let workspace = Workspace::new(&[]);
        for jar in jars {
            workspace.write(jar, Jar::of(&["A"]).bytes());
        }
        assert_eq!(workspace.show(&workspace.load().units[0].own), own);
    }
}

#[test]
fn kotlin_is_noticed_wherever_it_lies() {
    let maven = pom("app:1", "");
    let workspaces: [&[(&str, &str)]; 3] = [
        &[("src/A.kt", "")],
        &[("pom.xml", &maven), ("src/main/java/p/A.kt", ""), ("src/main/java/p/B.java", "")],
        &[("build.gradle.kts", ""), ("src/main/kotlin/A.kt", "")],
    ];
    for files in workspaces {
        let project = Workspace::new(files).load();
        assert!(!project.units[0].complete && project.incomplete.iter().any(|it| it.contains("other languages")));
    }
}

/// Permissions do not bind the superuser, so the folder is one whose path is too long to open.
#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_listed_is_named() {
    let deep = vec!["d".repeat(200); 4].join("/");
    let workspace = Workspace::new(&[("src/A.java", ""), ("0/B.java", "")]);
    for level in 1..7 {
        let outer = workspace.path(&format!("{level}/{deep}"));
        std::fs::create_dir_all(&outer).unwrap();
        std::fs::rename(workspace.path(&(level - 1).to_string()), outer.join("in")).unwrap();
    }
    let project = workspace.load();
    assert_eq!(read_files(&workspace, &project), ["src/A.java"]);
    assert!(workspace.relative(&project.incomplete[0]).starts_with("cannot read 6/ddd"), "{:?}", project.incomplete);
}
