//! Sources in front of a JDK, and javac's class files for them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use clinit_source::{Binder, Environment, Found, Options, SourceFile};
use model::{Class, Name, Origin};
use project::{Jdk, Storage};

/// The stack that the binder's callers provide.
const STACK_SIZE: usize = 256 << 20;

pub fn on_large_stack<T: Send>(run: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run);
        thread.expect("a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct ClassPath {
    sources: HashMap<Name, Arc<SourceFile>>,
    jdk: Arc<Jdk>,
}

impl Environment for ClassPath {
    fn find(&self, class: Name) -> Option<Found> {
        self.sources.get(&class).cloned().map(Found::Source).or_else(|| jdk_class(&self.jdk, class).map(Found::Binary))
    }

    fn exported_packages(&self, module: Name) -> Vec<Name> {
        let module = self.jdk.module_info(&module).and_then(|bytes| classfile::read_module(&bytes).ok());
        let exports = module.into_iter().flat_map(|module| module.exports);
        exports.filter(|export| export.to.is_empty()).map(|export| export.package).collect()
    }
}

/// Each class is read once for all binders.
pub fn jdk_class(jdk: &Arc<Jdk>, class: Name) -> Option<Arc<Class>> {
    type Classes = BTreeMap<(u16, Name), Option<Arc<Class>>>;
    static READ: Mutex<Classes> = Mutex::new(BTreeMap::new());
    let (module, _) = jdk.module_of(class.package())?;
    let read = || {
        let path = Name::new(&format!("jrt:/{module}/{class}.class"));
        let bytes = Storage::new(Some(jdk.clone()), jdk.version).read_path(&path).ok()??;
        classfile::read(bytes, Origin::ClassFile(path)).ok().map(Arc::new)
    };
    READ.lock().expect("no panic while reading").entry((jdk.version, class)).or_insert_with(read).clone()
}

pub fn binder(jdk: &Arc<Jdk>, files: &[Arc<SourceFile>]) -> Arc<Binder> {
    let classes =
        files.iter().flat_map(|file| file.top_level_classes().into_iter().map(move |name| (name, file.clone())));
    let path = ClassPath { sources: classes.collect(), jdk: jdk.clone() };
    Binder::new(Arc::new(path), Options { java: jdk.version })
}

/// The files under a folder that have this extension, sorted.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_under(&path, extension) } else { vec![path] }).collect();
    files.retain(|path| path.extension().is_some_and(|it| it == extension));
    files.retain(|path| path.file_stem().is_some_and(|it| it != "module-info" && it != "package-info"));
    files.sort();
    files
}

pub fn parse(paths: &[PathBuf]) -> Vec<Arc<SourceFile>> {
    let parse = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).expect("a source file in UTF-8");
        Arc::new(SourceFile::parse(Name::new(&path.to_string_lossy()), text.into()))
    };
    paths.iter().map(parse).collect()
}

/// Gives javac's messages if it fails.
pub fn compile(jdk: &Jdk, sources: &[PathBuf], options: &[String], output: &Path) -> Result<(), String> {
    let list = tempfile::NamedTempFile::new().expect("a temporary file");
    let lines: Vec<String> = sources.iter().map(|path| format!("{path:?}")).collect();
    std::fs::write(&list, lines.join("\n")).expect("a list of sources");
    let mut javac = Command::new(jdk.home.join("bin/javac"));
    javac.args(["-nowarn", "-proc:none", "-encoding", "UTF-8", "-XDrawDiagnostics", "-d"]).arg(output).args(options);
    let result = javac.arg(format!("@{}", list.path().display())).output().expect("javac");
    if result.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&result.stderr).into()) }
}

pub fn read_classes(folder: &Path) -> BTreeMap<Name, Class> {
    let read = |path: PathBuf| {
        let origin = Origin::ClassFile(Name::new(&path.to_string_lossy()));
        let class =
            classfile::read(std::fs::read(&path).expect("a class file").into(), origin).expect("javac's output");
        (class.name, class)
    };
    files_under(folder, "class").into_iter().map(read).collect()
}
