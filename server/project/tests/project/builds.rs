//! Gradle and Eclipse.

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

    let project = clinit_project::load(&clinit_project::Options { run_build: true, ..workspace.options() }).unwrap();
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
