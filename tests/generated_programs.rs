//! `clinit order` must agree with a real JVM on random programs, from source and from class files.
//!
//! `CLINIT_PROGRAMS` sets how many programs are tried, and `CLINIT_SEED` the first seed.

mod generator;

use std::fs;
use std::path::Path;
use std::process::Command;

use generator::oracle::{self, Static, Truth, Value};
use generator::random::setting;
use generator::{Program, generate};
use serde_json::Value as Json;

/// The most programs in one run of javac, which holds them all in memory.
const BATCH_SIZE: usize = 200;

#[test]
fn order_and_statics_equal_those_of_the_jvm() {
    let (first, count) = (setting("CLINIT_SEED", 0), setting("CLINIT_PROGRAMS", 25));
    let root = tempfile::Builder::new().prefix("clinit-programs-").tempdir().unwrap().keep();
    let empty = root.join("empty");
    fs::create_dir(&empty).unwrap();
    let (mut from_source, mut from_classes) = (0, 0);
    for seeds in Vec::from_iter(first..first + count).chunks(BATCH_SIZE) {
        let programs: Vec<Program> = seeds.iter().copied().map(generate).collect();
        let truths = oracle::observe(&programs, &root).unwrap_or_else(|error| panic!("{}: {error}", root.display()));
        for (program, truth) in programs.iter().zip(&truths) {
            let folder = root.join(&program.package);
            let agrees = |input: &str, command: &mut Command| {
                let outcome = compare(command, truth);
                outcome.inspect_err(|difference| println!("seed {}, from {input}: {difference}", program.seed)).is_ok()
            };
            let source = agrees("source", &mut order(program, &folder.join("src")));
            let classes = agrees("classes", order(program, &empty).arg("--class-path").arg(folder.join("classes")));
            from_source += u64::from(source);
            from_classes += u64::from(classes);
            if source && classes {
                fs::remove_dir_all(folder).unwrap();
            } else {
                fs::write(folder.join("truth.txt"), format!("{truth:#?}")).unwrap();
            }
        }
    }
    println!("of {count} programs, {from_source} agree from source and {from_classes} from class files");
    assert!(from_source == count && from_classes == count, "the others are kept in {}", root.display());
    fs::remove_dir_all(root).unwrap();
}

fn order(program: &Program, workspace: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clinit"));
    command.current_dir(workspace).args(["order", &program.entry(), "--format", "json"]);
    command
}

/// An error is the first difference.
fn compare(command: &mut Command, truth: &Truth) -> Result<(), String> {
    let output = command.output().unwrap();
    let answer: Json = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("no JSON ({}): {}", output.status, String::from_utf8_lossy(&output.stderr).trim()))?;
    let order = answer["order"].as_array().ok_or("no `order`")?;
    for step in 0..order.len().max(truth.order.len()) {
        let expected = truth.order.get(step).map_or("nothing", String::as_str);
        let actual = order.get(step).and_then(|entry| entry["class"].as_str()).unwrap_or("nothing");
        if actual != expected {
            return Err(format!("step {step} initializes {expected}, but clinit says {actual}"));
        }
        if order[step]["certain"] != true {
            return Err(format!("step {step} initializes {expected}, but clinit is not certain"));
        }
    }
    let statics = answer["statics"].as_array().ok_or("no `statics`")?;
    for Static { class, field, value } in &truth.statics {
        let entry = statics.iter().find(|entry| entry["class"] == *class && entry["field"] == *field);
        match entry.and_then(|entry| entry.get("value")) {
            Some(actual) if is_same(value, actual) => {}
            Some(actual) => return Err(format!("{class}.{field} is {value:?}, but clinit says {actual}")),
            None => return Err(format!("{class}.{field} is {value:?}, but clinit does not know")),
        }
    }
    Ok(())
}

fn is_same(expected: &Value, actual: &Json) -> bool {
    match expected {
        Value::Null => actual.is_null(),
        Value::Boolean(value) => actual == value,
        Value::Char(unit) => actual == unit || *actual == String::from_utf16_lossy(&[*unit]),
        Value::Integer(value) => actual == value,
        // serde_json may read a number one place off.
        Value::Double(value) => actual.as_f64().is_some_and(|actual| actual.to_bits().abs_diff(value.to_bits()) <= 2),
        Value::String(text) => actual == text,
    }
}
