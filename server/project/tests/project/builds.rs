//! Gradle and Eclipse.

use clinit_project::{Options, load};
use model::loader::{APP, Root};

use crate::fixture::{Jar, Workspace};

fn gradle_build() -> Workspace {
    Workspace::new(&[
        ("settings.gradle", "include 'app', 'libs:my-core', 'other'"),
        (
            "app/build.gradle.kts",
            "dependencies {\n  implementation(projects.libs.myCore)\n  implementation(\"g:a:1\")\n}",
        ),
        ("app/src/main/java/A.java", ""),
        ("app/src/test/java/T.java", ""),
        ("libs/my-core/src/main/java/B.java", ""),
        ("other/src/main/java/C.java", ""),
    ])
}

#[test]
fn without_consent_gradle_gives_sources_and_a_notice() {
    let workspace = gradle_build();
    let project = workspace.load();
    let names: Vec<_> = project.units.iter().map(|unit| unit.name.as_str()).collect();
    assert_eq!(names, ["app", "app", "libs:my-core", "other"]);
    assert_eq!(
        workspace.show(&project.units[1].loaders[APP].path),
        "app/src/test/java app/src/main/java libs/my-core/src/main/java"
    );
    assert!(project.needs_consent && project.incomplete[0].contains("--run-build") && !project.units[0].complete);
}

#[cfg(unix)]
#[test]
fn the_gradle_wrapper_runs_only_with_consent() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = gradle_build();
    let path = r#"{"files": ["$PWD/core.jar", "$PWD/repo/2/b-2.jar"], "missing": [], "artifacts": [{"file": "$PWD/repo/2/b-2.jar",
        "coordinates": "g:b:2", "chain": ["g:a:1"], "lost": [{"version": "1", "chain": []}]}]}"#;
    let report = |folder: &str, output: &str| {
        format!(
            r#"cat > "$out/{output}.json" <<END
            {{"path": ":{folder}", "name": "", "folder": "$PWD/{folder}", "script": "$PWD/{folder}/build.gradle.kts", "war": false,
            "provided": [], "sets": [{{"name": "main", "sources": ["$PWD/{folder}/src/main/java"], "generated": [], "resources": [],
            "outputs": ["$PWD/{output}"], "compile": {path}, "runtime": {path}}}]}}"#
        ) + "\nEND\n"
    };
    let start = "#!/bin/sh\ntouch ran\nfor last; do out=${last#*=}; done\n".to_owned();
    workspace.write("gradlew", start + &report("app", "app.jar") + &report("libs/my-core", "core.jar"));
    std::fs::set_permissions(workspace.path("gradlew"), PermissionsExt::from_mode(0o755)).unwrap();
    for jar in ["repo/1/b-1.jar", "repo/2/b-2.jar"] {
        workspace.write(jar, Jar::default().bytes());
    }
    workspace.load();
    assert!(!workspace.path("ran").exists());

    let project = load(&Options { run_build: true, ..workspace.options() }).unwrap();
    // As on Android, Gradle has reported no source set of `other`.
    assert_eq!(workspace.units(&project)[2], "other: other/src/main/java");
    assert!(project.incomplete[0].contains("no Java source sets for other") && !project.build_failed);
    let unit = &project.units[0];
    assert_eq!(workspace.show(&unit.loaders[APP].path), "app/src/main/java libs/my-core/src/main/java repo/2/b-2.jar");
    let b = &unit.dependencies[&Root::Archive(workspace.name("repo/2/b-2.jar"))];
    assert_eq!(
        (b.declared_at.unwrap().line, b.lost[0].jar),
        (3, Some(Root::Archive(workspace.name("repo/1/b-1.jar"))))
    );
}

#[test]
fn eclipse_projects_refer_to_each_other() {
    let entries = |list: &[(&str, &str)]| {
        let entries = list.iter().map(|(kind, path)| format!("<classpathentry kind='{kind}' path='{path}'/>\n"));
        format!("<classpath>\n{}</classpath>", entries.collect::<String>())
    };
    let workspace = Workspace::new(&[
        (
            "a/.classpath",
            &entries(&[
                ("src", "code"),
                ("lib", "x.jar"),
                ("src", "/b"),
                ("con", "org.eclipse.jdt.launching.JRE_CONTAINER"),
            ]),
        ),
        ("a/.settings/org.eclipse.core.resources.prefs", "encoding/<project>=GBK"),
        ("a/code/A.java", ""),
        ("b/.classpath", &entries(&[("src", "src"), ("src", "/a"), ("lib", "/a/x.jar")])),
        ("b/src/B.java", ""),
    ]);
    workspace.write("a/x.jar", Jar::default().bytes());
    let unit = &workspace.load().units[0];
    assert_eq!(workspace.show(&unit.loaders[APP].path), "a/code a/x.jar b/src");
    assert_eq!((unit.complete, unit.encoding.name()), (true, "GBK"));
    assert_eq!(unit.dependencies[&Root::Archive(workspace.name("a/x.jar"))].declared_at.unwrap().line, 3);
}

#[test]
fn without_consent_projects_see_those_that_a_script_names() {
    let script = "// project(':web') { dependencies { api project(':tools') } }
        project(':web') {
            dependencies {
                implementation project(':storage:storage-api'),
                    project(path: \":moved\")
                testImplementation project(':moved').sourceSets.test.output
                clientImplementation(project(':tools'))
            }
            task copy { from(project(':tools').jar) }
        }";
    let settings = "include 'web', 'tools',\n 'storage:api', ':moved'\nproject(':storage:api').name = 'storage-api'\n\
        project(':moved').projectDir = file('libs/out')";
    let workspace = Workspace::new(&[("settings.gradle", settings), ("build.gradle", script)]);
    let sets = ["web/src/main", "web/src/test", "web/src/client", "tools/src/main", "storage/api/src/main"];
    for set in sets.into_iter().chain(["libs/out/src/main", "libs/out/src/test"]) {
        workspace.write(&format!("{set}/java/A.java"), "");
    }
    let options = Options { roots: vec![workspace.path("web")], in_editor: true, ..Options::default() };
    workspace.write("web/build.gradle", "");
    for project in [workspace.load(), load(&options).unwrap()] {
        let units = project.units.iter().filter(|unit| unit.name.starts_with("web"));
        let paths = Vec::from_iter(units.map(|unit| workspace.show(&unit.loaders[APP].path).replace("/java", "")));
        let main = "web/src/main storage/api/src/main libs/out/src/main";
        let test = format!("web/src/test {main} libs/out/src/test");
        assert_eq!(paths, [main.to_owned(), test, format!("web/src/client {main} tools/src/main")]);
    }
    assert!(load(&options).unwrap().incomplete[0].ends_with("turn on the setting `clinit.runBuild` to allow that"));
}

#[cfg(unix)]
#[test]
fn a_build_that_fails_keeps_its_sources() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = gradle_build();
    workspace.write("gradlew", "#!/bin/sh\necho no licence; exit 1\n");
    std::fs::set_permissions(workspace.path("gradlew"), PermissionsExt::from_mode(0o755)).unwrap();
    // No installed Gradle can stand in for the wrapper either.
    workspace.write("settings.gradle", "throw new Error()");
    let project = load(&Options { run_build: true, ..workspace.options() }).unwrap();
    assert!(project.build_failed && project.incomplete[0].ends_with("failed: no licence"));
    assert_eq!(project.units.len(), 4);
}
