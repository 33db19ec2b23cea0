//! Joins the other crates into a workspace that answers questions. `cli` and `lsp` are two faces on it.
#![allow(unused_variables)]

pub mod suppression;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use analysis::views::{LoaderView, Observation, Order, Which};
use analysis::{Finding, Place};
use model::{Class, Name, Span};
use project::Project;
use source::SourceFile;

/// Starts the threads that analysis runs on. Every query runs there, on a deep stack, whichever thread asks.
pub fn start_threads() {}

/// The files and settings as they are now. Changes are cheap; the work happens in a [`Snapshot`].
pub struct Workspace;

impl Workspace {
    /// Reads settings and build files, but no source yet.
    pub fn open(options: project::Options) -> Result<Workspace, project::Error> {
        todo!()
    }
    /// Sets an open document's text, or with `None` goes back to the file on disk.
    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        todo!()
    }
    /// Takes note of files or folders that were created, changed or deleted. On an error, the old settings stay.
    pub fn files_changed(&mut self, paths: &[PathBuf]) -> Result<(), project::Error> {
        todo!()
    }
    /// The same snapshot until something changes.
    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        todo!()
    }
}

/// The workspace at one moment.
pub struct Snapshot;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// Sorted by place, with the levels and exclusions of the settings applied.
    pub findings: Vec<Finding>,
    pub summary: Summary,
    /// Files that could not be read and the like, each with its cause.
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Summary {
    pub files: usize,
    pub classes: usize,
    pub entries: usize,
    pub gave_up: usize,
    pub unresolved: usize,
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
    pub fn project(&self) -> &Project {
        todo!()
    }
    /// Checks everything, reusing what earlier snapshots found. `None` if cancelled. `progress` gets (done, total).
    pub fn check(&self, cancel: &AtomicBool, progress: &(dyn Fn(usize, usize) + Sync)) -> Option<Report> {
        todo!()
    }
    /// The findings in these files that need no pass over the whole workspace. Takes milliseconds.
    pub fn check_files(&self, paths: &[PathBuf], cancel: &AtomicBool) -> Option<Vec<Finding>> {
        todo!()
    }
    /// The class path that a file belongs to, or without one the selected class path.
    pub fn view(&self, file: Option<&Path>) -> View<'_> {
        todo!()
    }
    pub fn source(&self, path: &Path) -> Option<Arc<SourceFile>> {
        todo!()
    }
    pub fn locate(&self, place: Place) -> Location {
        todo!()
    }
    /// A path relative to the workspace, if it is inside it.
    pub fn display_path(&self, path: &str) -> String {
        todo!()
    }
}

/// Questions about one class path.
pub struct View<'s>(&'s Snapshot);

impl<'s> View<'s> {
    pub fn unit(&self) -> &'s project::Unit {
        todo!()
    }
    /// The class that a user means by `p.Outer.Inner`, `p.Outer$Inner` or a unique simple name. The error says why not.
    pub fn class_named(&self, spelled: &str) -> Result<Name, String> {
        todo!()
    }
    pub fn class(&self, name: Name) -> Option<&'s Class> {
        todo!()
    }
    /// Every class that a source file compiles to.
    pub fn classes_in(&self, path: &Path) -> Vec<&'s Class> {
        todo!()
    }
    /// The class that a type name at this offset denotes.
    pub fn type_at(&self, path: &Path, offset: u32) -> Option<(Span, Name)> {
        todo!()
    }
    /// The class that declares the member that `from` refers to, and its index among the fields or methods.
    pub fn resolve(&self, from: Name, member: model::ir::MemberRef) -> Option<(&'s Class, usize)> {
        todo!()
    }
    /// The workspace's methods, as (class, method index), that may mention this simple name.
    pub fn mentions(&self, name: Name) -> Vec<(&'s Class, usize)> {
        todo!()
    }
    /// Cached for the life of the snapshot.
    pub fn order(&self, class: Name, run_main: bool) -> Option<Arc<Order>> {
        todo!()
    }
    /// The error names the loaders that exist.
    pub fn which(&self, class: Name, loader: Option<&str>) -> Result<Which, String> {
        todo!()
    }
    pub fn loaders(&self) -> Vec<LoaderView> {
        todo!()
    }
    /// What the instructions of a source file saw, by their span, on the runs that reach them.
    pub fn observations(&self, path: &Path) -> Arc<Vec<(Span, Observation)>> {
        todo!()
    }
}
