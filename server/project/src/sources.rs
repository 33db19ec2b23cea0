//! Finding and reading source files.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use encoding_rs::Encoding;
use ignore::gitignore::Gitignore;
use model::Name;

use crate::files::{self, file_name};

const MAX_SOURCE_BYTES: u64 = 32 << 20;

/// How many files are looked at to tell what kind of folder holds them.
pub(crate) const SAMPLED_FILES: usize = 2_000;

const OUTPUT_FOLDERS: [&str; 5] = ["bin", "build", "node_modules", "out", "target"];

/// The `.java` files under a source root, sorted, without hidden and git-ignored folders and build output.
pub fn source_files(root: Name) -> Vec<PathBuf> {
    let root = Path::new(root.as_str());
    if root.is_file() {
        return vec![root.to_owned()];
    }
    let mut files: Vec<_> = Walk::sources(root).filter(|path| is_java(path)).collect();
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files
}

pub fn read_source(path: &Path, encoding: &'static Encoding) -> io::Result<String> {
    let bytes = files::read(path, MAX_SOURCE_BYTES)?;
    Ok(encoding.decode_with_bom_removal(&bytes).0.into_owned())
}

/// The encoding for a charset's name as Java spells it.
pub(crate) fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    known(name).or_else(|| known(&name.replace('_', "-")))
}

pub(crate) fn is_java(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "java")
}

pub(crate) fn holds_sources(folder: &Path) -> bool {
    Walk::sources(folder).any(|path| is_java(&path))
}

/// The module that a source root declares.
pub(crate) fn module_name(root: &Path) -> Option<String> {
    declared_name(&root.join("module-info.java"), "module")
}

/// The files under a folder. A folder that links lead to is entered once.
pub(crate) struct Walk {
    only_sources: bool,
    folders: Vec<(PathBuf, Vec<Rc<Gitignore>>)>,
    files: Vec<PathBuf>,
    /// The real paths of the root and of the links that were followed.
    entered: Vec<PathBuf>,
}

impl Walk {
    pub(crate) fn all(root: &Path) -> Walk {
        let entered = root.canonicalize().into_iter().collect();
        Walk { only_sources: false, folders: vec![(root.to_owned(), Vec::new())], files: Vec::new(), entered }
    }

    /// Leaves out what is hidden, git-ignored or built.
    pub(crate) fn sources(root: &Path) -> Walk {
        Walk { only_sources: true, ..Walk::all(root) }
    }

    fn enter(&mut self, folder: &Path, mut ignores: Vec<Rc<Gitignore>>) {
        let mut subfolders = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if self.only_sources && file_name(&path).starts_with('.') {
                if kind.is_file() && file_name(&path) == ".gitignore" {
                    ignores.push(Rc::new(Gitignore::new(&path).0));
                }
            } else if kind.is_dir() || kind.is_symlink() && path.is_dir() {
                subfolders.push((path, kind.is_symlink()));
            } else {
                self.files.push(path);
            }
        }
        subfolders.sort_unstable();
        subfolders.retain(|(path, _)| !(self.only_sources && is_output(path, &ignores)));
        subfolders.retain(|(path, is_link)| !is_link || self.follow(path));
        self.folders.extend(subfolders.into_iter().rev().map(|(path, _)| (path, ignores.clone())));
        self.files.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
    }

    fn follow(&mut self, link: &Path) -> bool {
        let Ok(target) = link.canonicalize() else { return false };
        let is_new = !self.entered.iter().any(|seen| target.starts_with(seen) || seen.starts_with(&target));
        if is_new {
            self.entered.push(target);
        }
        is_new
    }
}

impl Iterator for Walk {
    type Item = PathBuf;

    fn next(&mut self) -> Option<PathBuf> {
        while self.files.is_empty() {
            let (folder, ignores) = self.folders.pop()?;
            self.enter(&folder, ignores);
        }
        self.files.pop()
    }
}

/// Whether a folder is git-ignored or named like build output, and is not a package that happens to match.
fn is_output(folder: &Path, ignores: &[Rc<Gitignore>]) -> bool {
    let rule = ignores.iter().rev().map(|ignore| ignore.matched(folder, true)).find(|rule| !rule.is_none());
    let is_ignored = rule.is_some_and(|rule| rule.is_ignore());
    if !is_ignored && !OUTPUT_FOLDERS.contains(&file_name(folder)) {
        return false;
    }
    let Some(sample) = Walk::all(folder).take(SAMPLED_FILES).find(|path| is_java(path)) else { return true };
    let depth = sample.components().count() - folder.components().count() - 1;
    let package = declared_name(&sample, "package").unwrap_or_default();
    let is_package = package.rsplit('.').nth(depth) == Some(file_name(folder));
    !is_package && (is_ignored || depth > 0)
}

/// Whether a search for build files or modules should look into this folder.
pub(crate) fn is_searchable(folder: &Path) -> bool {
    !file_name(folder).starts_with('.') && !OUTPUT_FOLDERS.contains(&file_name(folder)) && folder.is_dir()
}

/// The name after the `package` or `module` keyword of a file.
fn declared_name(file: &Path, keyword: &str) -> Option<String> {
    let text = read_source(file, encoding_rs::UTF_8).ok()?;
    let mut words = words(&text);
    loop {
        match words.next()? {
            "import" => drop(words.next()),
            word if word == keyword => return words.next().map(str::to_owned),
            _ => {}
        }
    }
}

/// The dotted names of Java text, outside comments and strings.
pub(crate) fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '.');
    std::iter::from_fn(move || {
        loop {
            let skipped =
                [("//", "\n"), ("/*", "*/"), ("\"", "\"")].into_iter().find(|(open, _)| rest.starts_with(open));
            let first = rest.chars().next()?;
            if let Some((open, close)) = skipped {
                rest = rest[open.len()..].split_once(close)?.1;
            } else if is_word(first) {
                let word;
                (word, rest) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
                return Some(word);
            } else {
                rest = &rest[first.len_utf8()..];
            }
        }
    })
}
