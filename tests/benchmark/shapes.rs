//! Builds that differ only in their shape: how many classes share a library, and how many modules share the classes.

use std::path::{Path, PathBuf};

use crate::editor::Editor;
use crate::features::whole_check;
use crate::inputs::{Inputs, write};
use crate::process::{clinit, run, run_clinit};
use crate::table::{figure, header, row};
use crate::typing::Switch;

const LIBRARIES: [&str; 2] =
    ["ch.qos.logback:logback-classic:1.5.12", "com.fasterxml.jackson.core:jackson-databind:2.18.2"];

#[derive(Clone, Copy)]
struct Shape {
    classes: usize,
    modules: usize,
    /// Each class has a logger and an `ObjectMapper`.
    has_libraries: bool,
    has_tests: bool,
}

pub fn measure(inputs: &Inputs) {
    let costly = Shape { classes: 500, modules: 1, has_libraries: true, has_tests: false };
    let plain = Shape { classes: 5_000, has_libraries: false, ..costly };
    let cost = |shape: Shape| run_clinit(&shape.write(inputs), &["check"]).processor_milliseconds;
    let compare = |what: &str, base: f64, other: f64| {
        row(what, &[figure(base, " ms"), figure(other, " ms"), figure(other / base, "x")]);
    };
    header("processor time", &["first", "second", "ratio"]);
    let in_one = cost(costly);
    compare("10 classes with a logger and an `ObjectMapper`; 500", cost(Shape { classes: 10, ..costly }), in_one);
    let spread = Shape { modules: 50, ..costly };
    let cold = cost(spread);
    compare("those 500 in one module; in 50", in_one, cold);
    compare("a cold start on those 50; a declaration edited in one", cold, edit_in_leaf(&spread.write(inputs)));
    let in_one = cost(plain);
    compare("5,000 plain classes in one module; in 500", in_one, cost(Shape { modules: 500, ..plain }));
    compare("the same, with test folders", in_one, cost(Shape { modules: 500, has_tests: true, ..plain }));
}

fn edit_in_leaf(folder: &Path) -> f64 {
    let file = folder.join("m0/src/main/java/p0/C0.java");
    let mut editor = Editor::of_clinit(folder);
    let mut switch = Switch::declaration(&mut editor, &file);
    editor.settle();
    whole_check(&mut editor, &mut switch)
}

impl Shape {
    fn write(self, inputs: &Inputs) -> PathBuf {
        let folder = inputs.folder(&format!("shape-{}-{}-{}", self.classes, self.modules, self.has_tests));
        let modules: String = (0..self.modules).map(|module| format!("<module>m{module}</module>")).collect();
        write(&folder.join("pom.xml"), &pom("all", &format!("<packaging>pom</packaging><modules>{modules}</modules>")));
        let libraries = LIBRARIES.iter().filter(|_| self.has_libraries);
        let dependencies: String =
            libraries.map(|it| format!("<dependency>{}</dependency>", coordinates(it))).collect();
        for module in 0..self.modules {
            let name = format!("m{module}");
            write(
                &folder.join(&name).join("pom.xml"),
                &pom(&name, &format!("<dependencies>{dependencies}</dependencies>")),
            );
            if self.has_tests {
                let test = format!("package p{module};\nclass CTest {{ static int n = C{module}.n; }}\n");
                write(&folder.join(format!("{name}/src/test/java/p{module}/CTest.java")), &test);
            }
        }
        for class in 0..self.classes {
            let module = class % self.modules;
            write(&folder.join(format!("m{module}/src/main/java/p{module}/C{class}.java")), &self.class(class, module));
        }
        run(clinit().args(["loaders", "--run-build"]).current_dir(&folder));
        folder
    }

    fn class(self, class: usize, module: usize) -> String {
        let mut members = format!("    static int n = Math.abs({class});\n");
        if self.has_libraries {
            members += &format!("    static final Object LOG = org.slf4j.LoggerFactory.getLogger(C{class}.class);\n");
            members += "    static final Object MAPPER = new com.fasterxml.jackson.databind.ObjectMapper();\n";
        }
        format!("package p{module};\n\npublic class C{class} {{\n{members}}}\n")
    }
}

fn coordinates(written: &str) -> String {
    let tags = ["groupId", "artifactId", "version"].into_iter().zip(written.split(':'));
    tags.map(|(tag, part)| format!("<{tag}>{part}</{tag}>")).collect()
}

fn pom(name: &str, body: &str) -> String {
    format!("<project><modelVersion>4.0.0</modelVersion>{}{body}</project>", coordinates(&format!("g:{name}:1")))
}
