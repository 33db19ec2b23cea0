//! Compiles a batch of programs with one `javac` and runs them all in one JVM.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use super::Program;

#[derive(Debug)]
pub enum Value {
    Null,
    Boolean(bool),
    Char(u16),
    Integer(i64),
    Double(f64),
    String(String),
}

#[derive(Debug)]
pub struct Static {
    pub class: String,
    pub field: String,
    pub value: Value,
}

/// What the JVM did with a program.
#[derive(Debug, Default)]
pub struct Truth {
    /// Binary names, in the order of `-Xlog:class+init`, without the hidden classes of lambdas.
    pub order: Vec<String>,
    /// Those that are primitives, strings or null, in the classes whose initialization succeeded.
    pub statics: Vec<Static>,
}

/// Gives each program's truth, and leaves its files in `ROOT/PACKAGE/src` and `ROOT/PACKAGE/classes`.
pub fn observe(programs: &[Program], root: &Path) -> io::Result<Vec<Truth>> {
    compile(programs, root)?;
    let mut truths = run(programs, root)?;
    for Program { package, .. } in programs {
        let classes = root.join(package).join("classes");
        fs::create_dir(&classes)?;
        fs::rename(root.join("classes").join(package), classes.join(package))?;
    }
    Ok(programs.iter().map(|program| truths.remove(&program.package).unwrap_or_default()).collect())
}

fn jdk_tool(name: &str, directory: &Path) -> Command {
    let bin = env::var_os("JAVA_HOME").map(|home| PathBuf::from(home).join("bin"));
    let mut command = Command::new(bin.unwrap_or_default().join(name));
    command.current_dir(directory);
    command
}

fn compile(programs: &[Program], root: &Path) -> io::Result<()> {
    fs::write(root.join("Driver.java"), include_str!("Driver.java"))?;
    let mut sources = String::from("Driver.java\n");
    for Program { package, files, .. } in programs {
        let folder = format!("{package}/src/{package}");
        fs::create_dir_all(root.join(&folder))?;
        for (name, text) in files {
            fs::write(root.join(&folder).join(name), text)?;
            sources += &format!("{folder}/{name}\n");
        }
    }
    fs::write(root.join("sources.txt"), sources)?;
    let options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn"];
    let output = jdk_tool("javac", root).args(options).args(["-d", "classes", "@sources.txt"]).output()?;
    if output.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&output.stderr))) }
}

/// The truths by package.
fn run(programs: &[Program], root: &Path) -> io::Result<HashMap<String, Truth>> {
    let mut jvm = jdk_tool("java", root)
        .args(["-Xlog:class+init=info:file=init.log:none:filecount=0", "-XX:TieredStopAtLevel=1"])
        .args(["-cp", "classes", "Driver", "statics.txt"])
        .args(programs.iter().map(Program::entry))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    BufReader::new(jvm.stdout.as_mut().expect("piped")).read_line(&mut String::new())?;

    let mut truths: HashMap<_, _> =
        programs.iter().map(|program| (program.package.clone(), Truth::default())).collect();
    let mut names = String::new();
    for class in fs::read_to_string(root.join("init.log"))?.lines().filter_map(initialized_class) {
        if let Some(truth) = truths.get_mut(package_of(&class)) {
            names += &format!("{class}\n");
            truth.order.push(class);
        }
    }
    let sent = jvm.stdin.take().expect("piped").write_all(names.as_bytes());
    if !jvm.wait()?.success() {
        return Err(io::Error::other("the JVM failed"));
    }
    sent?;

    for line in fs::read_to_string(root.join("statics.txt"))?.lines() {
        let found = parse_static(line).ok_or_else(|| io::Error::other(format!("cannot read `{line}`")))?;
        truths.entry(package_of(&found.class).to_owned()).or_default().statics.push(found);
    }
    Ok(truths)
}

fn package_of(class: &str) -> &str {
    class.rsplit_once('.').map_or("", |(package, _)| package)
}

fn initialized_class(line: &str) -> Option<String> {
    let (name, _) = line.split_once(" Initializing '")?.1.split_once('\'')?;
    (!name.contains("$$")).then(|| name.replace('/', "."))
}

fn parse_static(line: &str) -> Option<Static> {
    let [class, field, kind, text] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    let value = match kind {
        "null" => Value::Null,
        "boolean" => Value::Boolean(text.parse().ok()?),
        "char" => Value::Char(text.parse().ok()?),
        "double" => Value::Double(text.parse().ok()?),
        "String" => {
            let units: Option<Vec<u16>> = text.split_terminator(',').map(|unit| unit.parse().ok()).collect();
            Value::String(String::from_utf16(&units?).ok()?)
        }
        _ => Value::Integer(text.parse().ok()?),
    };
    Some(Static { class: class.to_owned(), field: field.to_owned(), value })
}
