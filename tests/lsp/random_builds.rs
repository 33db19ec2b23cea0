//! In a build of several modules, nothing that is kept or shared changes a result: after any series of changes, a check
//! finds what a fresh one does that shares nothing.

use std::sync::atomic::AtomicBool;

use clinit::engine::{LoadedProject, Reload, Workspace};

use crate::disk::write;
use crate::random::{Random, setting};
use crate::support::{Folder, Run};

const MODULES: usize = 4;
/// Every module may declare each of these, so that one name means different code on different paths.
const CLASSES: [&str; 5] = ["A", "B", "C", "D", "E"];

/// `#` stands for any class.
const INITIALIZERS: [&str; 8] = [
    "1",
    "0",
    "#.N + 1",
    "10 / #.N",
    "#.twice()",
    "#.TEXT.length()",
    "new #().hashCode() * 0",
    "Integer.getInteger(\"n\", 0)",
];
const TEXTS: [&str; 4] = ["String.valueOf(N)", "#.TEXT", "System.getProperty(\"text\")", "new String(\"x\")"];

fn class(name: &str, random: &mut Random) -> String {
    let mut fill = |choices: &[&str]| random.pick(choices).replace('#', random.pick(&CLASSES));
    let (number, text) = (fill(&INITIALIZERS), fill(&TEXTS));
    let extra = fill(&["", "", "public static int extra = #.N;"]);
    format!(
        "public class {name} {{
    public static final int N = Math.abs({number});
    public static final String TEXT = {text};
    {extra}
    public static int twice() {{ return 2 * N; }}
}}\n"
    )
}

fn coordinates(name: &str) -> String {
    format!("<groupId>g</groupId><artifactId>{name}</artifactId><version>1</version>")
}

/// A module depends on the first, which has every class, and before that on some of the others below it.
fn pom(module: usize, random: &mut Random) -> String {
    let used = (0..module).rev().filter(|&other| other == 0 || random.percent(50));
    let dependencies: String =
        used.map(|other| format!("<dependency>{}</dependency>", coordinates(&format!("m{other}")))).collect();
    format!("<project>{}<dependencies>{dependencies}</dependencies></project>", coordinates(&format!("m{module}")))
}

fn random_file(random: &mut Random) -> (String, String) {
    let module = random.within(0..MODULES);
    if random.percent(15) {
        return (format!("m{module}/pom.xml"), pom(module, random));
    }
    let name = random.pick(&CLASSES);
    (format!("m{module}/src/main/java/{name}.java"), class(name, random))
}

fn build(random: &mut Random) -> Folder {
    let modules: String = (0..MODULES).map(|module| format!("<module>m{module}</module>")).collect();
    let top =
        format!("<project>{}<packaging>pom</packaging><modules>{modules}</modules></project>", coordinates("all"));
    let folder = Folder::with([("pom.xml", top)]);
    for module in 0..MODULES {
        folder.write(format!("m{module}/pom.xml"), pom(module, random));
        for name in CLASSES {
            if module == 0 || name == "A" || random.percent(30) {
                folder.write(format!("m{module}/src/main/java/{name}.java"), class(name, random));
            }
        }
    }
    folder
}

#[test]
fn any_series_of_changes_ends_as_a_fresh_check_without_sharing_does() {
    let mut compared = 0;
    for seed in 0..setting("CLINIT_BUILDS", 8) {
        let random = &mut Random::new(seed);
        let folder = build(random);
        let options = project::Options { roots: vec![folder.path().into()], ..Default::default() };
        let mut workspace = Workspace::open(options.clone()).unwrap();
        for round in 0..5 {
            let findings = workspace.snapshot().check(&AtomicBool::new(false), &|_, _| ()).unwrap().findings;
            let mut kept: Vec<_> = findings.iter().map(|it| format!("{}: {}", it.rule, it.message)).collect();
            let fresh = Run::of(folder.command(&["check", "--format", "json"]).env("CLINIT_NO_SHARING", "1")).json();
            let describe = |it: &serde_json::Value| {
                format!("{}: {}", it["rule"].as_str().unwrap(), it["message"].as_str().unwrap())
            };
            let mut fresh: Vec<_> = fresh["findings"].as_array().unwrap().iter().map(describe).collect();
            kept.sort();
            fresh.sort();
            assert_eq!(kept, fresh, "seed {seed}, round {round}");
            compared += kept.len();
            let (path, text) = random_file(random);
            if write(&folder, &mut workspace, &path, text) != Reload::Needless {
                workspace.set_project(LoadedProject::load(&options).unwrap());
            }
        }
    }
    assert!(compared > 0, "the builds leave nothing to compare");
}
