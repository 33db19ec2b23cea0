//! What the integration tests share: temporary workspaces and the built binary.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod cap;
pub mod case;
pub mod conflicts;

use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// The top of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The files below a folder, sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// A temporary workspace.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with<P: AsRef<Path>, T: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, T)>) -> Folder {
        let folder = Folder::empty();
        for (path, content) in files {
            folder.write(path, content);
        }
        folder
    }

    pub fn empty() -> Folder {
        Folder(tempfile::Builder::new().prefix("clinit-test").tempdir().unwrap())
    }

    pub fn copy_of(original: &Path) -> Folder {
        let files = files_under(original);
        Folder::with(files.iter().map(|file| (file.strip_prefix(original).unwrap(), fs::read(file).unwrap())))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        write(&self.path().join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    /// The binary, about to run in this folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clinit"));
        command.args(args).current_dir(self.path());
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").env_remove("GITHUB_WORKSPACE");
        command
    }

    pub fn clinit(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs a bash script that must succeed, with the tools of `JAVA_HOME` and a `javac` that targets Java 17.
    pub fn shell(&self, script: &str) -> Run {
        let prelude = r#"
            [ -z "$JAVA_HOME" ] || PATH="$JAVA_HOME/bin:$PATH"
            javac() {
                case " $* " in *" --release "* | *" -target "*) ;; *) set -- -source 17 -target 17 "$@" ;; esac
                command javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -Xlint:-options -encoding UTF-8 "$@"
            }"#;
        Run::of(Command::new("bash").args(["-ec", &format!("{prelude}\n{script}")]).current_dir(self.path())).exits(0)
    }
}

/// Writes a file, and makes its folders.
pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// A finished process.
#[derive(Debug)]
pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let started = Instant::now();
        while child.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = child.kill();
        let code = child.wait().unwrap().code();
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Run { code, stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

/// Asserts that the text holds these parts, in this order.
#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{text}")).1);
}

/// One key of each object in a JSON array.
pub fn column<'v>(array: &'v Value, key: &str) -> Vec<&'v Value> {
    array.as_array().unwrap().iter().map(|object| &object[key]).collect()
}
