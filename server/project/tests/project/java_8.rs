//! Asks a real Java 8 who defines each class, and from which file. `tests/peers` installs one and runs this.

use std::path::{Path, PathBuf};

use clinit_project::{Options, Project, load};

use crate::fixture::{Jar, Workspace, definer};

/// Every two of these share a class that no other has, so the answers show the whole order.
const JARS: [&str; 11] = [
    "prepended-1.jar",
    "prepended-2.jar",
    "endorsed/endorsed.jar",
    "endorsed/endorsed.jar.old",
    "appended-1.jar",
    "appended-2.jar",
    "ext-1/ext-1.jar",
    "ext-2/ext-2.zip",
    "ext-3/ext-3.jar.old",
    "app-1.jar",
    "app-2.jar",
];

/// Classes of `rt.jar` and of `lib/ext` that every jar also has. Nothing extends them, so empty copies do no harm.
const JDK_CLASSES: [&str; 2] = ["javax.sql.StatementEvent", "com.sun.nio.zipfs.ZipInfo"];

fn classes_of(jar: usize) -> Vec<String> {
    let shared = (0..JARS.len()).map(|other| format!("p.In{}And{}", jar.min(other), jar.max(other)));
    shared.chain(JDK_CLASSES.map(str::to_owned)).collect()
}

/// As the probe prints it: the loader and the jar's name, or `-`.
fn origin(project: &Project, class: &str) -> String {
    let unit = &project.units[0];
    let name = definer(project, unit, "app", class);
    let Some(loader) = unit.loaders.iter().find(|loader| loader.name == name) else { return name.to_owned() };
    let entry = format!("{}.class", class.replace('.', "/"));
    let found = loader.path.iter().find_map(|&root| project.storage.read(root, &entry).unwrap()).unwrap();
    let jar = Path::new(found.path.as_str().split_once('!').unwrap().0);
    format!("{name} {}", jar.file_name().unwrap().display())
}

#[test]
#[ignore = "needs a JDK 8 in CLINIT_JDK8"]
fn every_class_has_the_loader_and_file_that_the_jvm_gives_it() {
    let home = PathBuf::from(std::env::var_os("CLINIT_JDK8").expect("CLINIT_JDK8 names the home of a JDK 8"));
    let workspace = Workspace::new(&[(".probe/Java8Probe.java", include_str!("probes/Java8Probe.java"))]);
    workspace.run(&home, "javac", &[".probe/Java8Probe.java"]);
    for (index, jar) in JARS.iter().enumerate() {
        workspace.write(jar, Jar::loadable(&classes_of(index)).bytes());
    }
    let classes: Vec<_> = (0..JARS.len()).flat_map(classes_of).collect();

    let list = |paths: &[&str]| std::env::join_paths(paths).unwrap().into_string().unwrap();
    let class_path = list(&[".probe", "app-1.jar", "app-2.jar"].map(|name| workspace.name(name).as_str()));
    let extensions = format!("-Djava.ext.dirs={}", list(&["ext-2", "ext-3", "ext-1"]));
    let appended = ["-Xbootclasspath/a:appended-1.jar", "-Xbootclasspath/a:appended-2.jar"];
    let prepended = ["-Xbootclasspath/p:prepended-1.jar", "-Xbootclasspath/p:prepended-2.jar"];
    let endorsed = "-Djava.endorsed.dirs=endorsed";
    let all = [&appended[..], &prepended, &[endorsed, &extensions]].concat();
    for options in [&[][..], &appended, &[endorsed], &[&extensions], &all] {
        workspace.write("clinit.toml", format!("jvm-options = {options:?}"));
        let (jdk, given) = (Some(home.clone()), Some(class_path.clone()));
        let project = load(&Options { jdk, class_path: given, ..workspace.options() }).unwrap();
        assert_eq!(project.java, 8);

        let mut arguments = [options, &["-cp", &class_path, "Java8Probe"]].concat();
        arguments.extend(classes.iter().map(String::as_str));
        let output = workspace.run(&home, "java", &arguments);
        assert!(output.lines().count() > 500, "{output}");
        let answers = output.lines().map(|line| line.split_once(' ').unwrap());
        let compared = answers.map(|(class, theirs)| (class, theirs, origin(&project, class)));
        let wrong: Vec<_> = compared.filter(|(_, theirs, ours)| theirs != ours).collect();
        assert!(wrong.is_empty(), "with {options:?}, the JVM and clinit differ: {wrong:?}");
    }
}
