//! Reads, checks, verifies and lowers every class in some folders, and prints each one that fails.
//!
//!     cargo run --release -p clinit-classfile --example corpus -- FOLDER... [--with FOLDER...]
//!
//! Each folder is a class path entry: an unpacked jar, or a module from `jimage extract`. Those after `--with` only
//! supply classes to the verifier. A missing class is not a failure, since jars have optional dependencies.
//! The first folder that has a class supplies it, so examine two versions of one library in separate runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use clinit_classfile::{Hierarchy, VerifyError, read, verify};
use model::{Class, Flags, Name, Origin};
use rustc_hash::FxHashMap;

#[derive(Default)]
struct ClassPath {
    files: FxHashMap<Name, PathBuf>,
    loaded: FxHashMap<Name, Option<Arc<Class>>>,
}

impl Hierarchy for ClassPath {
    fn load(&mut self, name: Name) -> Option<Arc<Class>> {
        let read = || read(fs::read(self.files.get(&name)?).ok()?.into(), Origin::ClassFile(name)).ok().map(Arc::new);
        self.loaded.entry(name).or_insert_with(read).clone()
    }
}

#[derive(Default)]
struct Tally {
    classes: usize,
    bodies: usize,
    missing: usize,
    failures: usize,
    times: BTreeMap<&'static str, Duration>,
}

impl Tally {
    fn time<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        *self.times.entry(phase).or_default() += start.elapsed();
        result
    }

    fn examine(&mut self, path: &Path, class_path: &mut ClassPath) -> Result<(), Box<dyn std::error::Error>> {
        let bytes: Arc<[u8]> = fs::read(path)?.into();
        self.classes += 1;
        let class = self.time("read", || read(bytes.clone(), Origin::ClassFile(model::name!(""))))?;
        for (index, method) in class.methods.iter().enumerate() {
            if !method.flags.intersects(Flags::ABSTRACT | Flags::NATIVE) {
                self.time("lower", || class.body(index)).ok_or_else(|| format!("`{}` has no IR", method.name))?;
                self.bodies += 1;
            }
        }
        match self.time("verify", || verify(bytes, &Arc::new(class), class_path)) {
            Err(error @ VerifyError::MissingClass { .. }) => {
                println!("missing {}: {error}", path.display());
                self.missing += 1;
            }
            verdict => verdict?,
        }
        Ok(())
    }
}

fn class_files(root: &Path) -> io::Result<Vec<(Name, PathBuf)>> {
    let (mut pending, mut files) = (vec![root.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            let relative = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            match relative.strip_suffix(".class") {
                _ if entry.file_type()?.is_dir() => pending.push(path),
                None | Some("module-info") => {}
                Some(name) => files.push((Name::new(name), path)),
            }
        }
    }
    files.sort();
    Ok(files)
}

fn main() -> io::Result<ExitCode> {
    let (mut class_path, mut examined, mut examining) = (ClassPath::default(), Vec::new(), true);
    for argument in std::env::args_os().skip(1) {
        if argument == "--with" {
            examining = false;
            continue;
        }
        for (name, path) in class_files(argument.as_ref())? {
            examined.extend(examining.then(|| path.clone()));
            class_path.files.entry(name).or_insert(path);
        }
    }
    let mut tally = Tally::default();
    for path in examined {
        if let Err(error) = tally.examine(&path, &mut class_path) {
            println!("FAILED {}: {error}", path.display());
            tally.failures += 1;
        }
    }
    let Tally { classes, bodies, missing, failures, times } = tally;
    println!("{classes} classes, {bodies} bodies, {missing} need a missing class, {failures} failed; {times:.2?}");
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
