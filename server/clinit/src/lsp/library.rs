//! Read-only files for what has no file of its own: classes, entries of archives and the rules' pages.
//!
//! A `file:` URI is the one kind that every editor opens. The files lie in a private temporary folder.

use std::fs;
use std::hash::BuildHasher;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use model::Name;
use project::{Project, Storage};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tempfile::TempDir;

use super::document::Document;
use super::uri;
use crate::render::printable;

#[derive(Default)]
pub struct Library {
    /// Made on first use.
    folder: OnceLock<Option<TempDir>>,
    /// By a hash of what a page was made from, so that a rebuilt jar gets new ones.
    pages: Mutex<FxHashMap<u64, Page>>,
    /// By the path of a class's page.
    shown: Mutex<FxHashMap<PathBuf, ShownClass>>,
}

/// What lets a request from a class's page be answered.
#[derive(Clone)]
pub struct ShownClass {
    pub class_file: Name,
    /// The file or folder of the workspace from which the page was last reached. It picks the class path.
    home: PathBuf,
}

#[derive(Clone)]
struct Page {
    document: Document,
    /// In a listing, the first row of each source line. Real text has none.
    rows: Option<FxHashMap<u32, u32>>,
}

impl Library {
    pub fn holds(&self, path: &Path) -> bool {
        self.folder.get().and_then(Option::as_ref).is_some_and(|folder| path.starts_with(folder.path()))
    }

    pub fn class_shown_in(&self, path: &Path) -> Option<ShownClass> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner).get(path).cloned()
    }

    /// The path that stands for this one in the workspace: itself, unless it is a class's page.
    pub fn home_of(&self, path: &Path) -> PathBuf {
        self.class_shown_in(path).map_or_else(|| path.to_owned(), |shown| shown.home)
    }

    /// Workers may outlive the server's loop, so this cannot wait for the last owner.
    pub fn remove(&self) {
        let _writing = self.pages.lock();
        if let Some(folder) = self.folder.get_or_init(|| None) {
            _ = fs::remove_dir_all(folder.path());
        }
    }

    pub fn rule(&self, rule: &str) -> Option<Document> {
        let page = self.page(rule, || Some((format!("{rule}.md"), rule_page(rule)?, false)))?;
        Some(page.document)
    }

    /// An archive's entry that is text, such as a manifest.
    pub fn entry(&self, storage: &Storage, path: Name) -> Option<Document> {
        let bytes = storage.read_path(&path).ok()??;
        let page = self.page(&bytes, || Some((file_name(&path), String::from_utf8_lossy(&bytes).into(), false)))?;
        Some(page.document)
    }

    /// A class's source if that lies beside its jar, else its listing, with the row of a source line.
    pub fn class_file(&self, project: &Project, path: Name, line: u32, home: PathBuf) -> Option<(Document, u32)> {
        let bytes = project.storage.read_path(&path).ok()??;
        let listing = || {
            let text = classfile::listing(&bytes).unwrap_or_else(|error| format!("// Not a class file: {error}\n"));
            let text = format!("// {}\n{text}", printable(&path));
            // With `.class` last, editors would try to decompile it.
            (format!("{}.txt", file_name(&path)), text, true)
        };
        let page = self.page((path, &bytes), || Some(source_beside(project, &path).unwrap_or_else(listing)))?;
        let shown = ShownClass { class_file: path, home };
        self.shown.lock().unwrap_or_else(PoisonError::into_inner).insert(uri::to_path(&page.document.uri)?, shown);
        let row = page.rows.map_or(line.saturating_sub(1), |rows| rows.get(&line).copied().unwrap_or(0));
        Some((page.document, row))
    }

    /// `make` gives a file's name, its text and whether that is a listing.
    fn page(&self, key: impl std::hash::Hash, make: impl FnOnce() -> Option<(String, String, bool)>) -> Option<Page> {
        let key = FxBuildHasher.hash_one(key);
        let mut pages = self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(page) = pages.get(&key) {
            return Some(page.clone());
        }
        let (name, text, is_listing) = make()?;
        let path = self.write(&pages.len().to_string(), &name, &text)?;
        let document = Document::new(uri::from_path(path)?, None, &text);
        let page = Page { document, rows: is_listing.then(|| rows(&text)) };
        pages.insert(key, page.clone());
        Some(page)
    }

    fn write(&self, subfolder: &str, name: &str, text: &str) -> Option<PathBuf> {
        let folder = self.folder.get_or_init(private_folder).as_ref()?.path().join(subfolder);
        matches!(Path::new(name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]).then_some(())?;
        let path = folder.join(name);
        fs::DirBuilder::new()
            .create(&folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
            .ok()?;
        fs::write(&path, text).ok()?;
        let mut permissions = fs::metadata(&path).ok()?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).ok()?;
        Some(path)
    }
}

pub fn rule_page(name: &str) -> Option<String> {
    let rule = analysis::RULES.iter().find(|rule| rule.name == name)?;
    Some(format!("# {}\n\n{}", rule.name, rule.page()))
}

fn private_folder() -> Option<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("clinit-").tempdir().ok()
}

/// `a.jar!/p/C$D.class` has its source in `a-sources.jar!/p/C.java`.
fn source_beside(project: &Project, class_file: &str) -> Option<(String, String, bool)> {
    let (archive, entry) = class_file.rsplit_once("!/")?;
    let top_level = entry.strip_suffix(".class")?.split('$').next()?;
    let path = format!("{}-sources.jar!/{top_level}.java", archive.strip_suffix(".jar")?);
    let bytes = project.storage.read_path(&path).ok()??;
    Some((file_name(&path), String::from_utf8_lossy(&bytes).into(), false))
}

/// An archive may name its entries anything, and a file system takes less.
fn file_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.replace(|letter: char| !letter.is_alphanumeric() && !"._-$".contains(letter), "_")
}

fn rows(listing: &str) -> FxHashMap<u32, u32> {
    let mut rows = FxHashMap::default();
    for (row, text) in (0..).zip(listing.lines()) {
        if let Some(line) = text.trim_start().strip_prefix("// line ").and_then(|line| line.parse().ok()) {
            rows.entry(line).or_insert(row);
        }
    }
    rows
}
