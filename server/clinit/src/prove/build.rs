//! Turns a unit's class paths into ones that a JVM can read: compiles sources and unpacks nested archives.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use analysis::{Entry, Finding, Place};
use model::loader::Root;
use model::{Name, Origin};
use project::Unit;
use rustc_hash::FxHashMap;

use super::kit::Kit;
use super::lines::Lines;
use super::{Proof, Result, Verdict};
use crate::engine::{Snapshot, View};

/// javac's keys for the errors of JLS 8.3.3 and 8.9.2, and its words for them.
const FORWARD_ERRORS: [(&str, &str); 3] = [
    ("compiler.err.illegal.forward.ref", "illegal forward reference"),
    ("compiler.err.illegal.self.ref", "self-reference in initializer"),
    ("compiler.err.illegal.enum.static.ref", "illegal reference to static field from initializer"),
];
/// From this version on, javac runs annotation processors only when told to.
const EXPLICIT_PROCESSING: u16 = 21;
const QUOTED_LINES: usize = 3;
/// Starts the name of a folder whose classes lack what did not compile.
const PARTIAL: &str = "partial";

#[derive(Clone)]
pub enum PathEntry {
    /// A folder in the kit.
    Kit(String),
    Disk(Name),
}

impl PathEntry {
    pub fn is_partial(&self) -> bool {
        matches!(self, PathEntry::Kit(folder) if folder.starts_with(PARTIAL))
    }
}

/// How much of the files that javac gets must compile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    All,
    Partial,
}

/// The files and the class path of one run of javac.
type Compilation = (Extent, Vec<String>, Vec<Root>);

/// What one finding needs of the sources.
struct Needs {
    files: Vec<Name>,
    /// Whether class files on the path can stand in for them.
    takes_class_files: bool,
}

pub struct Builder<'s> {
    pub kit: Kit,
    snapshot: &'s Snapshot,
    /// The kit's folder for each run of javac.
    compiled: FxHashMap<Compilation, Result<String>>,
    unpacked: FxHashMap<Root, String>,
}

impl<'s> Builder<'s> {
    pub fn new(snapshot: &'s Snapshot, kit: Kit) -> Builder<'s> {
        Builder { kit, snapshot, compiled: FxHashMap::default(), unpacked: FxHashMap::default() }
    }

    /// The path of each of the unit's loaders.
    pub fn loader_paths(&mut self, view: &View, finding: &Finding, entries: &[Entry]) -> Result<Vec<Vec<PathEntry>>> {
        let classes = entries.iter().filter_map(|entry| view.class(entry.class));
        let origins = finding.places().filter_map(|place| place.source_span().map(|_| Origin::Source(place.path())));
        let origins = origins.chain(classes.map(|class| class.origin)).filter(|origin| origin.is_source());
        let needed: Vec<_> = origins.map(Origin::path).collect();
        // The class files may be the very copies that the sources hide.
        let needs =
            Needs { files: needed, takes_class_files: finding.definition().proof != analysis::Proof::HiddenCopy };
        // The code at fault is built against its own module's versions, whichever it meets at run time.
        let mut unit = view.unit().clone();
        if finding.place.source_span().is_some() {
            let owner = self.snapshot.view(Some(Path::new(finding.place.path().as_str())));
            unit.compile_path.retain(|root| !owner.unit().compile_path.contains(root));
            unit.compile_path.splice(..0, owner.unit().compile_path.iter().copied());
        }
        unit.loaders.iter().map(|loader| self.path(&unit, &loader.path, &needs)).collect()
    }

    fn path(&mut self, unit: &Unit, roots: &[Root], needs: &Needs) -> Result<Vec<PathEntry>> {
        let mut classes = self.classes(unit, roots, needs)?;
        let mut path = Vec::new();
        for &root in roots {
            if matches!(root, Root::Sources(_)) {
                path.extend(classes.take().map(PathEntry::Kit));
            } else {
                path.extend(self.on_disk(root)?);
            }
        }
        // Resources may lie among the sources. So may stale class files, which must not win.
        path.extend(source_folders(roots).filter(|folder| Path::new(folder.as_str()).is_dir()).map(PathEntry::Disk));
        Ok(path)
    }

    /// Compiles all the sources among `roots`. Failing that, their own class files will do, or the parts that
    /// do compile. The JDK's sources always have their class files.
    fn classes(&mut self, unit: &Unit, roots: &[Root], needs: &Needs) -> Result<Option<String>> {
        let is_here = |file: &Name| source_folders(roots).any(|folder| Path::new(file.as_str()).starts_with(&*folder));
        let needed: Vec<_> = needs.files.iter().copied().filter(is_here).collect();
        let names = needed.iter().filter_map(|file| self.snapshot.source(file.as_str().as_ref()));
        let names: Vec<_> = names.flat_map(|source| source.top_level_classes()).collect();
        let project = self.snapshot.project();
        let is_jdk = names.iter().any(|name| project.jdk.iter().any(|jdk| jdk.module_of(name.package()).is_some()));
        let files = source_folders(roots).flat_map(project::source_files);
        let files: Vec<_> = files.filter(|file| !file.ends_with("module-info.java")).collect();
        if files.is_empty() || is_jdk {
            return Ok(None);
        }
        // What these files name in another loader's sources must not be compiled into this loader's folder.
        let whole: Vec<_> =
            files.iter().map(|file| file.display().to_string()).chain(["-implicit:none".into()]).collect();
        let complaint = match self.compile(unit, Extent::All, whole.clone()) {
            Ok(folder) => return Ok(Some(folder)),
            Err(complaint) => complaint,
        };
        let has_class_file = |name: &Name| {
            roots.iter().any(|&root| matches!(project.storage.read(root, &format!("{name}.class")), Ok(Some(_))))
        };
        if names.iter().all(|name| needs.takes_class_files && has_class_file(name)) {
            return Ok(None);
        }
        // In a folder of separate programs, which of two classes is meant depends on the finding.
        let folder = if complaint.contains("duplicate class") {
            self.compile(unit, Extent::All, needed.iter().map(Name::to_string).collect())
        } else {
            self.compile(unit, Extent::Partial, whole).or(Err(complaint))
        };
        folder.map(Some)
    }

    fn compile(&mut self, unit: &Unit, extent: Extent, mut files: Vec<String>) -> Result<String> {
        files.sort();
        files.dedup();
        let key = (extent, files, unit.compile_path.clone());
        if let Some(known) = self.compiled.get(&key) {
            return known.clone();
        }
        let (arguments, number) = (self.javac_arguments(unit, &key.1)?, self.compiled.len() + 1);
        let folder = format!("{}-{number}", if extent == Extent::All { "classes" } else { PARTIAL });
        let javac = match extent {
            Extent::All => self.kit.javac(&folder, &arguments),
            Extent::Partial => self.kit.partial_javac(&folder, &arguments),
        };
        let result = javac.and_then(|javac| {
            let complaint: Vec<_> = javac.stderr.lines().take(QUOTED_LINES).collect();
            if javac.succeeded {
                Ok(folder)
            } else {
                Err(format!("the sources do not compile:\n{}", complaint.join("\n")))
            }
        });
        self.compiled.entry(key).or_insert(result).clone()
    }

    /// Asks javac whether it rejects a forward reference at this place.
    pub fn rejection(&mut self, unit: &Unit, place: Place) -> Result<Proof> {
        let Lines { from, to, file } = Lines::of(self.snapshot, place).ok_or("the finding is not in source")?;
        let file = file.rsplit('/').next().unwrap_or_default();
        let options = ["-XDrawDiagnostics", "-XDshould-stop.ifError=FLOW", "-Xmaxerrs", "10000", place.path().as_str()];
        let arguments = self.javac_arguments(unit, &options.map(String::from))?;
        let javac = self.kit.javac("rejected", &arguments)?;
        let rejection = javac.stderr.lines().find_map(|diagnostic| {
            let line: u32 = diagnostic.strip_prefix(file)?.split(':').nth(1)?.parse().ok()?;
            let (_, words) = FORWARD_ERRORS.iter().find(|(key, _)| diagnostic.contains(key))?;
            (from..=to).contains(&line).then(|| format!("javac rejects {file}:{line}: {words}"))
        });
        Ok(match rejection {
            Some(evidence) => Proof { verdict: Verdict::Reproduced, evidence },
            None => Proof { verdict: Verdict::NotReproduced, evidence: "javac reports no such error".into() },
        })
    }

    fn javac_arguments(&mut self, unit: &Unit, rest: &[String]) -> Result<Vec<String>> {
        // Sources are found on the class path, because a `module-info.java` on a source path would make a module.
        let mut class_path: Vec<PathBuf> =
            source_folders(&unit.compile_path).map(|folder| folder.as_str().into()).collect();
        class_path.extend(rest.iter().filter_map(|file| self.package_root(file)).collect::<BTreeSet<_>>());
        class_path.retain(|folder| folder.is_dir());
        for &root in &unit.compile_path {
            class_path.extend(self.on_disk(root)?.map(|entry| match entry {
                PathEntry::Kit(name) => self.kit.path(&name),
                PathEntry::Disk(path) => path.as_str().into(),
            }));
        }
        let class_path = std::env::join_paths(class_path).map_err(|error| error.to_string())?;
        let options =
            ["-Xprefer:source", "-encoding", unit.encoding.name(), "-classpath", &class_path.to_string_lossy()];
        let mut arguments = Vec::from(options.map(String::from));
        let project = self.snapshot.project();
        if project.jdk.as_ref().is_some_and(|jdk| jdk.version >= EXPLICIT_PROCESSING) {
            arguments.push("-proc:full".into());
        }
        arguments
            .extend(project.settings.jvm_options.iter().filter(|option| option.starts_with("--add-exports=")).cloned());
        arguments.extend_from_slice(rest);
        Ok(arguments)
    }

    /// The folder where a source file's package starts, which may lie below its root.
    fn package_root(&self, file: &str) -> Option<PathBuf> {
        let file =
            Some(Path::new(file)).filter(|file| file.extension().is_some_and(|extension| extension == "java"))?;
        let depth = Path::new(self.snapshot.source(file)?.package().as_str()).components().count();
        file.ancestors().nth(depth + 1).map(Path::to_owned)
    }

    /// `None` for the JDK and for sources.
    fn on_disk(&mut self, root: Root) -> Result<Option<PathEntry>> {
        Ok(match root {
            Root::Archive(path) if path.contains("!/") => Some(PathEntry::Kit(self.unpack(root)?)),
            Root::Archive(path) | Root::Folder(path) => Some(PathEntry::Disk(path)),
            Root::Sources(_) | Root::Jdk(_) => None,
        })
    }

    fn unpack(&mut self, root: Root) -> Result<String> {
        if let Some(folder) = self.unpacked.get(&root) {
            return Ok(folder.clone());
        }
        let folder = format!("unpacked-{}", self.unpacked.len() + 1);
        let storage = &self.snapshot.project().storage;
        let stays_inside =
            |name: &&String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        for name in storage.entries(root).map_err(|error| error.to_string())?.iter().filter(stays_inside) {
            if let Ok(Some(entry)) = storage.read(root, name) {
                self.kit.write(&format!("{folder}/{name}"), entry.bytes)?;
            }
        }
        Ok(self.unpacked.entry(root).or_insert(folder).clone())
    }
}

fn source_folders(roots: &[Root]) -> impl Iterator<Item = Name> {
    roots.iter().filter(|root| matches!(root, Root::Sources(_))).filter_map(|root| root.path())
}
