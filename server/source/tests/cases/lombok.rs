//! Lombok's logger fields, against javac's class files for the code that Lombok writes.

use std::path::{Path, PathBuf};

use model::name;

use super::javac::table_order;
use crate::{JDK, Sample, comparison, fixture, workspace};

/// Each library's factory class and method, and the logger that it gives.
const FACTORIES: [(&str, &str, &str); 7] = [
    ("org.slf4j.LoggerFactory", "getLogger", "org.slf4j.Logger"),
    ("org.slf4j.ext.XLoggerFactory", "getXLogger", "org.slf4j.ext.XLogger"),
    ("org.apache.log4j.Logger", "getLogger", "org.apache.log4j.Logger"),
    ("org.apache.logging.log4j.LogManager", "getLogger", "org.apache.logging.log4j.Logger"),
    ("org.apache.commons.logging.LogFactory", "getLog", "org.apache.commons.logging.Log"),
    ("org.jboss.logging.Logger", "getLogger", "org.jboss.logging.Logger"),
    ("com.google.common.flogger.FluentLogger", "forEnclosingClass", "com.google.common.flogger.FluentLogger"),
];

const ANNOTATIONS: [&str; 8] = [
    "slf4j.Slf4j",
    "slf4j.XSlf4j",
    "java.Log",
    "log4j.Log4j",
    "log4j.Log4j2",
    "apachecommons.CommonsLog",
    "jbosslog.JBossLog",
    "flogger.Flogger",
];

fn write_libraries(folder: &Path) -> Vec<PathBuf> {
    let write = |class: &str, kind: &str, body: &str| {
        let (package, name) = class.rsplit_once('.').unwrap();
        std::fs::create_dir_all(folder.join(package)).unwrap();
        let text = format!("package {package}; import java.lang.annotation.*; public {kind} {name} {{ {body} }}");
        std::fs::write(folder.join(package).join(format!("{name}.java")), text).unwrap();
    };
    for (factory, method, logger) in FACTORIES {
        write(logger, "class", "");
        let overloads = ["", "String name", "Class<?> type"]
            .map(|parameter| format!("public static {logger} {method}({parameter}) {{ return null; }}"));
        write(factory, "class", &overloads.concat());
    }
    for annotation in ANNOTATIONS {
        let kind = "@Retention(RetentionPolicy.SOURCE) @interface";
        write(&format!("lombok.extern.{annotation}"), kind, "String topic() default \"\";");
    }
    workspace::files_under(folder, "java")
}

#[test]
fn logger_fields_are_those_that_lombok_adds() {
    let (folder, output) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let libraries = write_libraries(folder.path());
    let with = |name: &str| [libraries.clone(), vec![fixture(name)]].concat();
    workspace::compile(&JDK, &with("lombok/expanded/Loggers.java"), &[], output.path()).unwrap();
    let compiled = workspace::read_classes(output.path());
    let files = workspace::parse(&with("lombok/written/Loggers.java"));
    let binder = workspace::binder(&JDK, &files);
    let report = workspace::on_large_stack(|| comparison::compare(&binder, &files, &compiled));

    let differences = [report.unresolved, report.declaration_differences, report.body_differences].concat();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    for name in [name!("Loggers"), name!("Loggers$Mode")] {
        let class = binder.class(files.last().unwrap(), name).unwrap();
        assert_eq!(table_order(&class), table_order(&compiled[&name]));
        assert!(class.bodies.may_mention(&class, class.static_initializer(), &[name!("getLogger")]));
    }
}

#[test]
fn another_annotation_of_the_same_name_adds_no_field() {
    let sample = Sample::new("import lombok.extern.java.*; import audit.Log; @Log class Sample {}");
    assert!(sample.class("Sample").fields.is_empty());
}
