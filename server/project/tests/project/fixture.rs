//! Workspaces in temporary folders, and short ways to look at what was loaded.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use clinit_project::{Options, Project, Unit, load};
use flate2::write::DeflateEncoder;
use model::Name;
use model::loader::{LoaderIndex, Place, Root};
use rawzip::{CompressionMethod, ZipArchiveWriter};

pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new(files: &[(&str, &str)]) -> Workspace {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        for (name, text) in files {
            workspace.write(name, text);
        }
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name).components().collect()
    }

    pub fn name(&self, name: &str) -> Name {
        Name::new(self.path(name).to_str().unwrap())
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// What a tool of the JDK at `home` prints when it runs here.
    pub fn run(&self, home: &Path, tool: &str, arguments: &[&str]) -> String {
        let tool = home.join("bin").join(tool);
        let output = Command::new(tool).args(arguments).current_dir(self.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn options(&self) -> Options {
        Options { roots: vec![self.path("")], ..Options::default() }
    }

    pub fn load(&self) -> Project {
        load(&self.options()).unwrap()
    }

    pub fn error(&self, options: &Options) -> String {
        self.relative(&load(options).err().expect("an error").to_string())
    }

    pub fn relative(&self, text: &str) -> String {
        let root = self.name("");
        text.replace('\\', "/").replace(&format!("{root}/"), "").replace(root.as_str(), ".")
    }

    /// Each unit as `name: own roots`.
    pub fn units(&self, project: &Project) -> Vec<String> {
        project.units.iter().map(|unit| format!("{}: {}", unit.name, self.show(&unit.own))).collect()
    }

    /// The roots' paths, with spaces between.
    pub fn show(&self, roots: &[Root]) -> String {
        roots.iter().filter_map(|root| root.path()).map(|path| self.relative(&path)).collect::<Vec<_>>().join(" ")
    }
}

/// The name of the loader that defines `class` when the loader called `asked` is asked for it, or `-`.
pub fn definer<'a>(project: &Project, unit: &'a Unit, asked: &str, class: &str) -> &'a str {
    let asked = unit.loaders.iter().position(|loader| loader.name == asked).expect("a loader of that name");
    ask(project, unit, asked, Name::from_binary(class)).map_or("-", |index| &unit.loaders[index].name)
}

fn ask(project: &Project, unit: &Unit, index: LoaderIndex, class: Name) -> Option<LoaderIndex> {
    let has = |root: &Root| {
        let extension = if matches!(root, Root::Sources(_)) { "java" } else { "class" };
        project.storage.read(*root, &format!("{class}.{extension}")).unwrap().is_some()
    };
    let on_path = |index: LoaderIndex| unit.loaders[index].path.iter().any(has).then_some(index);
    for step in unit.loaders[index].steps.iter().filter(|step| step.filter.accepts(class)) {
        let found = match step.place {
            Place::Own => on_path(index),
            Place::PathOf(other) => on_path(other),
            Place::Ask(other) => ask(project, unit, other, class),
        };
        if found.is_some() || step.miss_is_final {
            return found;
        }
    }
    None
}

#[derive(Clone, Default)]
pub struct Jar(Vec<(String, Vec<u8>, CompressionMethod)>);

impl Jar {
    /// A jar with an entry for each of the classes.
    pub fn of(classes: &[&str]) -> Jar {
        classes.iter().fold(Jar::default(), |jar, class| jar.with(&format!("{}.class", class.replace('.', "/")), class))
    }

    /// A jar of empty classes that a JVM can load.
    pub fn loadable(classes: &[String]) -> Jar {
        classes.iter().map(|class| class.replace('.', "/")).fold(Jar::default(), |jar, name| {
            let mut class = b"\xCA\xFE\xBA\xBE\0\0\0\x34\0\x05\x07\0\x03\x07\0\x04".to_vec();
            for text in [&name, "java/lang/Object"] {
                class.extend([1, 0, text.len() as u8].into_iter().chain(text.bytes()));
            }
            class.extend(b"\0\x21\0\x01\0\x02\0\0\0\0\0\0\0\0");
            jar.with(&format!("{name}.class"), class)
        })
    }

    pub fn manifest(self, headers: &str) -> Jar {
        self.with("META-INF/MANIFEST.MF", format!("Manifest-Version: 1.0\r\n{headers}\n"))
    }

    pub fn with(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Jar {
        self.0.push((name.to_owned(), bytes.as_ref().to_vec(), CompressionMethod::DEFLATE));
        self
    }

    pub fn with_stored(mut self, name: &str, bytes: Vec<u8>) -> Jar {
        self.0.push((name.to_owned(), bytes, CompressionMethod::STORE));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut output = Vec::new();
        let mut archive = ZipArchiveWriter::new(&mut output);
        for (name, bytes, method) in &self.0 {
            if name.ends_with('/') {
                archive.new_dir(name.as_str()).create().unwrap();
                continue;
            }
            let (mut entry, config) = archive.new_file(name.as_str()).compression_method(*method).start().unwrap();
            let sink: Box<dyn Write> = match *method {
                CompressionMethod::STORE => Box::new(&mut entry),
                _ => Box::new(DeflateEncoder::new(&mut entry, flate2::Compression::fast())),
            };
            let mut writer = config.wrap(sink);
            writer.write_all(bytes).unwrap();
            let descriptor = writer.finish().unwrap().1;
            entry.finish(descriptor).unwrap();
        }
        archive.finish().unwrap();
        output
    }
}
