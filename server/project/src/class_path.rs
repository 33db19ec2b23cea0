//! Class paths that the user writes down.

use std::path::Path;

use model::PathStyle;
use model::loader::{Declaration, Root};
use rustc_hash::FxHashMap;
use toml::Spanned;

use crate::settings::SettingsFile;
use crate::storage::root_at;
use crate::{Dependency, Error, files};

#[derive(Clone, Default)]
pub(crate) struct ClassPath {
    pub roots: Vec<Root>,
    /// The jars of each wildcard, which the JVM takes in the file system's order.
    pub unordered: Vec<Vec<Root>>,
}

impl ClassPath {
    /// Adds a file, a folder or `folder/*`, and returns what that stands for.
    pub(crate) fn add(&mut self, base: &Path, entry: &Path) -> &[Root] {
        let (start, path) = (self.roots.len(), files::resolve(base, entry));
        match path.parent() {
            Some(folder) if path.ends_with("*") => {
                let jars: Vec<_> = files::jars_in(folder).iter().map(|jar| root_at(jar)).collect();
                // A jar that was named before keeps its place.
                self.unordered.push(jars.iter().filter(|jar| !self.roots.contains(jar)).copied().collect());
                self.roots.extend(jars);
            }
            _ => self.roots.push(root_at(&path)),
        }
        &self.roots[start..]
    }
}

/// Reads `--class-path`, which may be `@file`.
pub(crate) fn from_argument(base: &Path, argument: &str) -> Result<ClassPath, Error> {
    let list = match argument.strip_prefix('@') {
        Some(file) if !file.starts_with('@') => {
            first_argument(&files::read_build_file(&base.join(file)).map_err(|error| Error::at(file, error))?)
        }
        escaped => escaped.unwrap_or(argument).to_owned(),
    };
    let mut path = ClassPath::default();
    for entry in PathStyle::HOST.split_class_path(&list) {
        path.add(base, Path::new(entry));
    }
    Ok(path)
}

/// The first argument in one of the launcher's argument files.
fn first_argument(text: &str) -> String {
    let mut rest = text.trim_start();
    while rest.starts_with('#') {
        rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
    }
    let (mut argument, mut quote, mut characters) = (String::new(), None, rest.chars());
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\n' | '\r', _) | (' ' | '\t', None) => break,
            ('"' | '\'', None) => quote = Some(character),
            _ if Some(character) == quote => quote = None,
            ('\\', Some(_)) => match characters.next() {
                Some('\n' | '\r') => characters = characters.as_str().trim_start().chars(),
                Some('n') => argument.push('\n'),
                Some('r') => argument.push('\r'),
                Some('t') => argument.push('\t'),
                Some('f') => argument.push('\x0C'),
                escaped => argument.extend(escaped),
            },
            _ => argument.push(character),
        }
    }
    argument
}

/// Reads a list in `clinit.toml`, and notes the line of each entry in `dependencies`.
pub(crate) fn from_settings(
    file: &SettingsFile,
    entries: &[Spanned<String>],
    dependencies: &mut FxHashMap<Root, Dependency>,
) -> ClassPath {
    let mut path = ClassPath::default();
    for entry in entries {
        declare(path.add(&file.folder, Path::new(entry.get_ref())), file.declaration(entry.span()), dependencies);
    }
    path
}

pub(crate) fn declare(roots: &[Root], line: Declaration, dependencies: &mut FxHashMap<Root, Dependency>) {
    for &root in roots {
        dependencies.entry(root).or_default().declared_at.get_or_insert(line);
    }
}
