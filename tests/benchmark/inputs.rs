//! The workspaces that are measured, in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::process::{clinit, run};

pub struct Inputs {
    pub jdk: PathBuf,
    scratch: tempfile::TempDir,
}

impl Inputs {
    pub fn new() -> Inputs {
        let jdk = PathBuf::from(env::var_os("JAVA_HOME").expect("JAVA_HOME must name a JDK with lib/src.zip"));
        Inputs { jdk, scratch: tempfile::Builder::new().prefix("clinit-benchmark").tempdir().unwrap() }
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        let folder = self.scratch.path().join(name);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    /// A copy of `original`, which keeps its name, in the folder `name`.
    pub fn copy(&self, original: &Path, name: &str) -> PathBuf {
        let copy = self.folder(name).join(original.file_name().unwrap());
        run(Command::new("cp").arg("-r").arg(original).arg(&copy));
        copy
    }

    /// A fresh copy of a Spring Boot application in two modules, with Hibernate, Hadoop and Tika. Its jars are fetched.
    pub fn application(&self, name: &str) -> PathBuf {
        let folder = self.copy(&in_repository("tests/benchmark/application"), name);
        fetch_jars(&folder);
        folder
    }

    /// A fresh copy of these modules' sources, or of all.
    pub fn jdk_sources(&self, name: &str, modules: &[&str]) -> PathBuf {
        let (folder, mut jar) = (self.folder(name), Command::new(self.jdk.join("bin/jar")));
        run(jar.arg("xf").arg(self.jdk.join("lib/src.zip")).args(modules).current_dir(&folder));
        folder
    }

    pub fn java_base(&self, name: &str) -> PathBuf {
        self.jdk_sources(name, &["java.base"]).join("java.base")
    }
}

/// Real Maven builds, whose jars must have been fetched.
pub fn checkouts() -> Vec<PathBuf> {
    env::var_os("CLINIT_CHECKOUTS").map_or(Vec::new(), |folders| env::split_paths(&folders).collect())
}

pub fn fetch_jars(build: &Path) {
    run(clinit().args(["which", "java.lang.Object", "--run-build"]).current_dir(build));
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn java_files(folder: &Path) -> Vec<PathBuf> {
    project::source_files(project::path_name(folder))
}

pub fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap()
}

pub fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// A file's text with one more line in its last class, and the index of that line.
pub fn with_members(file: &Path, members: &str) -> (String, usize) {
    let text = read(file);
    let head = format!("{}\n", &text[..text.rfind('}').unwrap()]);
    (format!("{head}{members}\n}}\n"), head.lines().count())
}
