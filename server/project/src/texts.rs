//! Build files whose text is not, or not yet, the one on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use encoding_rs::{Encoding, UTF_8};
use regex_lite::Regex;

use crate::xml::Element;
use crate::{Error, files};

/// An XML declaration is no longer than this.
const DECLARATION_BYTES: usize = 200;

/// Texts that count in place of the files: an editor's unsaved ones, or those of a fix that is being tried.
/// Only POMs are read from here. Gradle reads its scripts itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildTexts(BTreeMap<PathBuf, Arc<str>>);

impl BuildTexts {
    pub fn set(&mut self, path: &Path, text: Arc<str>) {
        self.0.insert(path.to_owned(), text);
    }

    /// Takes an open POM's text, or with `None` goes back to the file. Half-typed XML leaves the last whole text.
    pub fn set_unsaved(&mut self, path: &Path, text: Option<Arc<str>>) {
        match text.filter(|text| read_file(path).is_none_or(|saved| saved != *text)) {
            Some(text) if Element::parse(&text).is_ok() => self.set(path, text),
            Some(_) => {}
            None => drop(self.0.remove(path)),
        }
    }

    /// A build file's text, from here or else from the disk.
    pub fn read(&self, path: &Path) -> Option<Arc<str>> {
        self.0.get(path).cloned().or_else(|| read_file(path))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Arc<str>)> {
        self.0.iter().map(|(path, text)| (path.as_path(), text))
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    pub(crate) fn read_xml(&self, path: &Path) -> Result<Element, Error> {
        match self.0.get(path) {
            Some(text) => Element::parse(text).map_err(|error| Error::at(path, error)),
            None => Element::read(path),
        }
    }
}

/// The charset that a file's XML declaration names, or else UTF-8.
pub fn build_file_encoding(path: &Path) -> &'static Encoding {
    declared_encoding(&files::read(path, files::MAX_BUILD_FILE_BYTES).unwrap_or_default())
}

fn read_file(path: &Path) -> Option<Arc<str>> {
    let bytes = files::read(path, files::MAX_BUILD_FILE_BYTES).ok()?;
    Some(declared_encoding(&bytes).decode(&bytes).0.into())
}

fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    static DECLARATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)"#).expect("it is valid"));
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(DECLARATION_BYTES)]);
    let named = DECLARATION.captures(&start).and_then(|found| Encoding::for_label(found[1].as_bytes()));
    named.map_or(UTF_8, Encoding::output_encoding)
}
