//! The compiled fixtures, and a running JVM to compare with.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock};

use clinit_classfile::{Hierarchy, VerifyError, check_format, read};
use model::{Class, Flags, Name, Origin};

pub type Classes = BTreeMap<String, Vec<u8>>;

/// Java 8 class files without debugging tables, which are also valid under older version numbers.
pub static CLASSIC: LazyLock<Classes> = LazyLock::new(|| compile("classic", &["--release", "8", "-g:none"]));
pub static MODERN: LazyLock<Classes> = LazyLock::new(|| compile("modern", &["--release", "17", "-g", "-parameters"]));
static TOOLS: LazyLock<Classes> = LazyLock::new(|| compile("tools", &[]));

fn tool(name: &str) -> Command {
    Command::new(std::env::var_os("JAVA_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name)))
}

fn output_folder(package: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("classfile").join(package)
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn compile(package: &str, options: &[&str]) -> Classes {
    let output = output_folder(package);
    _ = fs::remove_dir_all(&output);
    let sources = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java").join(package));
    let mut javac = tool("javac");
    let javac = javac.arg("-J-XX:TieredStopAtLevel=1").args(options).arg("-d").arg(&output).args(sources);
    let result = javac.output().expect("javac must be installed");
    assert!(result.status.success(), "{}", String::from_utf8_lossy(&result.stderr));
    let name =
        |file: &Path| file.strip_prefix(&output).unwrap().with_extension("").to_str().unwrap().replace('\\', "/");
    files_under(&output).iter().map(|file| (name(file), fs::read(file).unwrap())).collect()
}

pub fn summary(bytes: &[u8]) -> Option<Class> {
    read(bytes.into(), Origin::ClassFile(Name::new("test"))).ok()
}

pub fn fixture(name: &str) -> Class {
    summary(&if name.starts_with("classic") { &CLASSIC } else { &MODERN }[name]).unwrap()
}

pub fn method_named(class: &Class, name: &str) -> usize {
    class.methods.iter().position(|method| method.name == name).unwrap()
}

pub fn with_version(bytes: &[u8], major: u8) -> Vec<u8> {
    [&bytes[..7], &[major], &bytes[8..]].concat()
}

/// The classes of the class path that were loaded, or the error.
pub type Verdict = Result<BTreeSet<String>, String>;

pub struct Jvm {
    process: Child,
    class_path: Classes,
    summaries: BTreeMap<Name, Option<Arc<Class>>>,
    loaded: BTreeSet<String>,
}

impl Jvm {
    pub fn start<'a>(classes: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>) -> Jvm {
        LazyLock::force(&TOOLS);
        let mut java = tool("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+DisplayVMOutputToStderr", "-cp", ".", "tools.Oracle"]);
        let process = java.current_dir(output_folder("tools")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let process = process.expect("java must be installed");
        let mut jvm = Jvm { process, class_path: Classes::new(), summaries: BTreeMap::new(), loaded: BTreeSet::new() };
        for (name, bytes) in classes {
            jvm.ask("add", name, bytes);
            jvm.class_path.insert(name.clone(), bytes.clone());
        }
        jvm
    }

    fn ask(&mut self, request: &str, name: &str, bytes: &[u8]) -> Vec<u8> {
        let fields = [request.as_bytes(), name.as_bytes(), bytes];
        let message = fields.map(|field| [&(field.len() as u32).to_be_bytes(), field].concat()).concat();
        self.process.stdin.as_mut().unwrap().write_all(&message).unwrap();
        let (output, mut length) = (self.process.stdout.as_mut().unwrap(), [0; 4]);
        output.read_exact(&mut length).unwrap();
        let mut answer = vec![0; u32::from_be_bytes(length) as usize];
        output.read_exact(&mut answer).unwrap();
        answer
    }

    /// The result of a public static method without parameters.
    pub fn run(&mut self, class: &str, method: &str) -> String {
        String::from_utf8(self.ask("run", class, method.as_bytes())).unwrap()
    }

    /// What HotSpot says when a fresh loader defines and links these bytes.
    pub fn link(&mut self, name: &str, bytes: &[u8]) -> Verdict {
        let answer = String::from_utf8(self.ask("link", name, bytes)).unwrap();
        let Some(defined) = answer.strip_prefix("ok ") else { return Err(answer) };
        Ok(defined.split(' ').filter(|&class| class != name).map(String::from).collect())
    }

    /// What this crate says, together with the checks of the name and the supertypes that are a loader's job.
    pub fn predict(&mut self, name: &str, bytes: &[u8]) -> Verdict {
        self.loaded.clear();
        check_format(bytes).map_err(|error| error.to_string())?;
        let class = summary(bytes).ok_or("a well-formed class cannot be read")?;
        if class.name != name || !self.load_supertypes(&class) {
            return Err("the name or a supertype is wrong".into());
        }
        verify(bytes, self).map_err(|error: VerifyError| error.to_string())?;
        Ok(self.loaded.iter().filter(|&class| class != name && self.class_path.contains_key(class)).cloned().collect())
    }

    fn load_supertypes(&mut self, class: &Class) -> bool {
        let mut is = |name: &Name, expected| {
            let supertype = self.load(*name).filter(|_| *name != class.name);
            supertype.is_some_and(|supertype| supertype.flags & (Flags::INTERFACE | Flags::FINAL) == expected)
        };
        class.superclass.iter().all(|name| is(name, Flags::empty()))
            && class.interfaces.iter().all(|name| is(name, Flags::INTERFACE))
    }
}

impl Hierarchy for Jvm {
    fn load(&mut self, name: Name) -> Option<Arc<Class>> {
        if !self.summaries.contains_key(&name) {
            let bytes = self.class_path.get(name.as_str()).cloned().unwrap_or_else(|| self.ask("jdk", &name, &[]));
            self.summaries.insert(name, summary(&bytes).map(Arc::new));
        }
        let class = self.summaries[&name].clone()?;
        if self.loaded.insert(name.to_string()) {
            self.load_supertypes(&class);
        }
        Some(class)
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        _ = self.process.wait();
    }
}

/// Bytes that cannot even be read pass, since no class comes of them.
pub fn verify(bytes: &[u8], jvm: &mut Jvm) -> Result<(), VerifyError> {
    summary(bytes).map_or(Ok(()), |class| clinit_classfile::verify(bytes.into(), &Arc::new(class), jvm))
}
