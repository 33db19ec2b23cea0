//! Builds that differ only in their shape: how many classes share a library, and how many modules share the classes.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::editor::{Editor, Spot};
use crate::inputs::{Inputs, fetch_jars, read, write};
use crate::process::{median, processor_milliseconds, processor_milliseconds_so_far, run_clinit};
use crate::table::{Goal, figure, header, row, time, with_goal};
use crate::typing::{open, timed_request};

/// Processor time comes in ticks of 10 ms, so a small cost is the mean of this many changes.
const CHANGES: u32 = 10;
/// Long enough for the server to see a file, and to start a check if it is going to.
const TIME_AFTER_A_WRITE: Duration = Duration::from_millis(400);
const HOVERED_CLASSES: usize = 10;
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
    let compare = |what: &str, base: f64, other: f64, limit: f64| {
        let goal = Goal::AtMost(limit).cell(other / base, "x");
        row(what, &[figure(base, " ms"), figure(other, " ms"), figure(other / base, "x"), goal]);
    };
    header("processor time", &["first", "second", "ratio", "goal"]);
    let in_one = cost(costly);
    compare("10 classes with a logger and an `ObjectMapper`; 500", cost(Shape { classes: 10, ..costly }), in_one, 2.0);
    let spread = Shape { modules: 50, ..costly };
    compare("those 500 in one module; in 50", in_one, cost(spread), 1.5);
    let in_one = cost(plain);
    compare("5,000 plain classes in one module; in 500", in_one, cost(Shape { modules: 500, ..plain }), 2.0);
    compare("the same, with test folders", in_one, cost(Shape { modules: 500, has_tests: true, ..plain }), 2.0);
    let folder = spread.write(inputs);
    changes(&folder);
    hovers(&folder);
}

/// What small changes cost a running server.
fn changes(folder: &Path) {
    let (file, reports) = (folder.join("m0/src/main/java/p0/C0.java"), folder.join("m0/target/surefire-reports"));
    let mut editor = Editor::of_clinit(folder);
    let field = |number: u32| format!("private int field{number:02};");
    let blank = " ".repeat(field(0).len());
    let at = open(&mut editor, &file, &blank, &blank);
    editor.wait_for_whole_check();
    editor.settle();
    let cold = processor_milliseconds_so_far(editor.process());
    let share = |what: &str, total: f64, limit: f64| {
        let each = total / f64::from(CHANGES);
        let percent = 100.0 * each / cold;
        let goal = Goal::AtMost(limit).cell(percent, "%");
        row(what, &[figure(cold, " ms"), figure(each, " ms"), figure(percent, "%"), goal]);
    };

    let fields = processor_milliseconds(editor.process(), || {
        for number in 0..CHANGES {
            editor.overwrite(at, &field(number));
            editor.wait_for_whole_check();
        }
    });
    share("the server's cold start on the 50 modules; a new private field in a leaf", fields, 3.0);
    let writes = processor_milliseconds(editor.process(), || {
        for number in 0..CHANGES {
            write(&reports.join(format!("TEST-p0.C{number}Test.xml")), "<testsuite/>");
            thread::sleep(TIME_AFTER_A_WRITE);
        }
        editor.settle();
    });
    // The goal is nothing, but receiving the events may take a tick of the clock.
    share("that cold start; a test report written under `target`", writes, 0.5);
}

/// Each hover is the first on its class, and each class is in a module of its own.
fn hovers(folder: &Path) {
    let class = |number| {
        let file = folder.join(format!("m{number}/src/main/java/p{number}/Logged.java"));
        let logger = "static final Object LOG = org.slf4j.LoggerFactory.getLogger(Logged.class);";
        write(&file, &format!("package p{number};\n\npublic class Logged {{\n    {logger}\n}}\n"));
        file
    };
    let files: Vec<_> = (0..=HOVERED_CLASSES).map(class).collect();
    let mut editor = Editor::of_clinit(folder);
    for file in &files {
        editor.open(file, &read(file));
    }
    editor.wait_for_whole_check();
    editor.settle();
    let mut hover = |file| timed_request(&mut editor, "textDocument/hover", &Spot::after(file, "class ").params());
    header("hover on a class with a Logback logger", &["clinit", "goal"]);
    time("the first of a session", hover(&files[0]));
    let later = median(files[1..].iter().map(|file| hover(file)));
    with_goal("on another class, once the library has been seen", later, " ms", Goal::AtMost(20.0));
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
        fetch_jars(&folder);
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
