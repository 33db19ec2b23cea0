//! On random trees of loaders over overlapping jars, clinit must agree with a real JVM on which loader defines each
//! class and on each `instanceof`.
//!
//! `CLINIT_TREES` sets how many trees are tried, and `CLINIT_SEED` the first seed.

#[allow(dead_code, reason = "the generator of programs uses the rest")]
#[path = "../generator/random.rs"]
mod random;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fmt::Write;

use random::{Random, setting};
use support::Folder;

/// Each class with the rest of its declaration. `base.jar` has the first `SUPERTYPES` of them.
const CLASSES: [(&str, &str); 8] = [
    ("api.Shape", "interface Shape {}"),
    ("api.Named", "interface Named {}"),
    ("api.Polygon", "class Polygon implements Shape {}"),
    ("api.Labelled", "class Labelled extends Polygon implements Named {}"),
    ("impl.Circle", "class Circle implements api.Shape {}"),
    ("impl.Square", "class Square extends api.Polygon {}"),
    ("impl.Sign", "class Sign extends api.Labelled {}"),
    ("impl.Probe", PROBE),
];
const SUPERTYPES: usize = 4;
const PROBE: &str = r#"class Probe implements java.util.function.Function<Object, String> {
    public String apply(Object value) {
        return (value instanceof api.Shape) + " " + (value instanceof api.Named) + " " + (value instanceof api.Polygon)
            + " " + (value instanceof api.Labelled) + " " + (value instanceof Probe);
    }
}"#;
const JARS: usize = 5;
const CLASS_PATH: [&str; 2] = ["jars/0.jar", "jars/base.jar"];

#[test]
fn defining_loaders_and_type_tests_equal_those_of_the_jvm() {
    let first = setting("CLINIT_SEED", 0);
    let trees: Vec<_> =
        (first..first + setting("CLINIT_TREES", 10)).map(|seed| (format!("Tree{seed}"), seed)).collect();
    let folder = Folder::with([("src/Loaders.java", include_str!("Loaders.java"))]);
    folder.write("clinit.toml", format!("sources = [\"src\"]\nclasspath = {CLASS_PATH:?}\n"));
    build_jars(&folder, first);
    for (name, seed) in &trees {
        folder.write(format!("src/{name}.java"), tree(name, *seed));
    }
    let names = trees.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ");
    let class_path = std::env::join_paths(["built"].iter().chain(&CLASS_PATH)).unwrap();
    let printed =
        folder.shell(&format!("javac -d built src/*.java; java -cp '{}' Loaders {names}", class_path.display())).stdout;
    let truth: BTreeMap<_, _> = printed.lines().map(|line| line.split_once('=').unwrap()).collect();

    let mut answers = BTreeMap::new();
    for (name, _) in &trees {
        let order = folder.clinit(&["order", name, "--format", "json"]).exits(0).json();
        let statics = order["statics"].as_array().unwrap().iter().filter(|each| each["class"] == **name);
        answers
            .extend(statics.map(|each| (format!("{name}.{}", each["field"].as_str().unwrap()), each["value"].clone())));
    }
    let wrong = truth.iter().filter(|&(field, value)| answers.get(*field).is_none_or(|answer| answer != value));
    let wrong: Vec<_> =
        wrong.map(|(field, value)| format!("{field} is {value}, not {:?}", answers.get(*field))).collect();
    println!("{} of {} answers agree", truth.len() - wrong.len(), truth.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(["true", "false", "missing"].iter().all(|word| truth.values().any(|value| value.contains(word))));
}

fn build_jars(folder: &Folder, seed: u64) {
    for (name, declaration) in CLASSES {
        let (package, simple) = name.split_once('.').unwrap();
        folder.write(format!("vendor/{simple}.java"), format!("package {package};\npublic {declaration}\n"));
    }
    let mut script =
        String::from("mkdir jars; javac -d vendor vendor/*.java; cd vendor; jar cf ../jars/base.jar api\n");
    let mut random = Random::new(seed);
    for jar in 0..JARS {
        let chosen = CLASSES.iter().filter(|_| random.percent(45)).map(|(name, _)| name.replace('.', "/") + ".class ");
        writeln!(script, "jar cf ../jars/{jar}.jar Probe.java {}", chosen.collect::<String>()).unwrap();
    }
    folder.shell(&format!("{script}cd ..; rm -r vendor"));
}

/// A class whose `String` statics hold the answers.
fn tree(name: &str, seed: u64) -> String {
    let mut random = Random::new(seed);
    let count = random.within(3..7);
    let mut code = format!("class {name} {{\n    static final Loaders ALL = new Loaders();\n    static {{\n");
    for index in 0..count {
        writeln!(code, "        ALL.add({});", loader(&mut random, index)).unwrap();
    }
    code += "    }\n";
    // The order of the requests decides which loader has which class already.
    let mut requests: Vec<_> = (0..count).flat_map(|loader| CLASSES.map(|(class, _)| (loader, class))).collect();
    while !requests.is_empty() {
        let (loader, class) = requests.swap_remove(random.within(0..requests.len()));
        let field = format!("{}{loader}", class.replace('.', "_"));
        writeln!(code, "    static final String {field} = ALL.definerOf({loader}, \"{class}\");").unwrap();
        if !CLASSES[..SUPERTYPES / 2].iter().any(|interface| interface.0 == class) {
            let tester = random.within(0..count);
            writeln!(code, "    static final String {field}_in{tester} = ALL.test({loader}, \"{class}\", {tester});")
                .unwrap();
        }
    }
    code + "}\n"
}

/// An expression that makes a loader, which may lean on the `earlier` ones.
fn loader(random: &mut Random, earlier: usize) -> String {
    let mut jars: Vec<_> =
        (0..random.within(1..4)).map(|_| format!("\"jars/{}.jar\"", random.within(0..JARS))).collect();
    let mut other = |random: &mut Random| match random.within(0..earlier + 2) {
        0 => "ClassLoader.getSystemClassLoader()".to_owned(),
        1 => {
            // Every loader must find the supertypes somewhere.
            jars.push("\"jars/base.jar\"".into());
            random.pick(&["null", "ClassLoader.getPlatformClassLoader()"]).to_owned()
        }
        index => format!("ALL.get({})", index - 2),
    };
    let (parent, prefix) = (other(random), random.pick(&["api.", "impl.", "api.S", "none."]));
    let jars = jars.join(", ");
    match random.within(0..5) {
        0 => format!("Loaders.parentFirst({parent}, {jars})"),
        1 => format!("new Loaders.ChildFirst({parent}, \"{prefix}\", {jars})"),
        2 if earlier > 0 => {
            format!("new Loaders.Importing({parent}, ALL.get({}), \"{prefix}\", {jars})", random.within(0..earlier))
        }
        kind => format!("new Loaders.Unzipping({parent}, {}, {jars})", kind == 3),
    }
}
