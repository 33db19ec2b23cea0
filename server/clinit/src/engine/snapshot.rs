//! The workspace at one moment.

use std::path::Path;
use std::sync::Arc;

use analysis::Place;
use model::{Name, Origin};
use project::{Options, Project, Scope};
use rustc_hash::FxHashSet;
use source::SourceFile;

use super::inputs::{Inputs, Search};
use super::memo::Memo;
use super::program::Program;
use super::sources::path_name;
use super::threads;
use super::view::{Answers, View};

/// A workspace with more files than this gives its first answers before it is indexed.
const INDEXED_AT_ONCE: usize = 200;

pub struct Snapshot {
    pub(super) inputs: Arc<Inputs>,
    pub(super) exact: Arc<Program>,
    quick: Program,
    pub(super) memo: Memo,
    pub(super) answers: Answers,
    /// `--module` or `--scope` limit a check to the selected unit.
    pub(super) only_selected: bool,
}

/// A place as people count it: lines and columns (in characters) from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    /// Relative to the workspace, if it is inside it.
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

impl Snapshot {
    pub(super) fn new(inputs: Inputs, options: &Options) -> Snapshot {
        let only_selected = options.module.is_some() || options.scope != Scope::Main;
        Snapshot::of(Program::new(Arc::new(inputs), Search::Exact), Memo::default(), only_selected)
    }

    /// The snapshot that follows this one. `bodies` are the changed files if only their bodies changed, else `None`.
    pub(super) fn next(&self, inputs: Inputs, bodies: Option<&FxHashSet<Name>>) -> Snapshot {
        let exact = match bodies {
            Some(_) => self.exact.with_other_bodies(Arc::new(inputs)),
            None => Program::new(Arc::new(inputs), Search::Exact),
        };
        Snapshot::of(exact, self.memo.after(bodies), self.only_selected)
    }

    fn of(exact: Program, memo: Memo, only_selected: bool) -> Snapshot {
        let (inputs, answers) = (exact.inputs.clone(), Answers::default());
        let quick = Program::new(inputs.clone(), Search::Quick);
        Snapshot { inputs, exact: Arc::new(exact), quick, memo, answers, only_selected }
    }

    pub fn project(&self) -> &Project {
        &self.inputs.project
    }

    /// The program that can answer without waiting for a large workspace to be indexed.
    pub(super) fn ready_program(&self) -> &Program {
        let waiting = self.inputs.trees.values().filter(|tree| !tree.is_indexed()).flat_map(|tree| tree.files.values());
        let mut unparsed = waiting.filter(|slot| slot.if_parsed().is_none());
        if unparsed.nth(INDEXED_AT_ONCE).is_none() { &self.exact } else { &self.quick }
    }

    /// The class path that a file belongs to, or without one the selected class path. Only a question about a file
    /// is answered before the workspace is indexed.
    pub fn view(&self, file: Option<&Path>) -> View<'_> {
        let root = file.and_then(|file| self.inputs.slot(path_name(file))).map(|(root, _)| root);
        let unit = root.map_or(self.project().selected, |root| self.inputs.unit_of(root));
        if file.is_none() {
            threads::answer(|| self.inputs.trees.values().for_each(|tree| tree.parse_all(|| false)));
        }
        View { snapshot: self, world: self.ready_program().world(unit) }
    }

    pub fn source(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let (_, slot) = self.inputs.slot(path_name(path))?;
        slot.if_parsed().cloned().or_else(|| threads::answer(|| slot.parse().ok().cloned()))
    }

    pub fn locate(&self, place: Place) -> Location {
        let whole_line = |line: u32| [(line.max(1), 1); 2];
        let [(line, column), (end_line, end_column)] = match place {
            Place::Line { line, .. } => whole_line(line),
            Place::Code { origin: Origin::ClassFile(_), span } => whole_line(span.start),
            Place::Code { origin: Origin::Source(path), span } => {
                let slot = self.source(Path::new(path.as_str())).and_then(|_| self.inputs.slot(path));
                [span.start, span.end].map(|at| slot.and_then(|(_, slot)| slot.line_and_column(at)).unwrap_or((1, 1)))
            }
        };
        Location { path: self.display_path(&place.path()), line, column, end_line, end_column }
    }

    /// A path relative to the workspace, if it is inside it.
    pub fn display_path(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(&self.project().root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
            Ok(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.into(),
        }
    }
}
