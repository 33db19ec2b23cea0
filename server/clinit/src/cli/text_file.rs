//! Replacing the text of a file, and nothing else about it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use project::Encoding;
use tempfile::NamedTempFile;

/// Each error goes after the file's name in a sentence.
type Result<T> = std::result::Result<T, String>;

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct TextFile {
    /// With links followed, so that a link stays one.
    path: PathBuf,
    bytes: Vec<u8>,
    text: String,
    encoding: &'static Encoding,
    has_mark: bool,
}

/// A new version that lies ready beside a file.
pub struct Replacement {
    file: NamedTempFile,
    path: PathBuf,
}

impl TextFile {
    /// A byte-order mark overrides `encoding`. It is an error if writing the text back would change a byte.
    pub fn read(path: &Path, encoding: &'static Encoding) -> Result<TextFile> {
        let unreadable = |error: io::Error| format!("cannot be read: {error}");
        let path = path.canonicalize().map_err(unreadable)?;
        let bytes = fs::read(&path).map_err(unreadable)?;
        let (text, encoding, _) = encoding.decode(&bytes);
        let (text, has_mark) = (text.into_owned(), Encoding::for_bom(&bytes).is_some());
        let file = TextFile { path, bytes, text, encoding, has_mark };
        if file.encode(&file.text).ok().as_ref() != Some(&file.bytes) {
            let charset = encoding.name();
            return Err(format!("has bytes that would not survive as {charset}; set `encoding` in clinit.toml"));
        }
        Ok(file)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, after a byte-order mark if the file has one.
    pub fn with_mark(&self, text: &str) -> String {
        if self.has_mark { format!("{BYTE_ORDER_MARK}{text}") } else { text.to_owned() }
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let text = self.with_mark(text);
        // The library reads UTF-16, but writes UTF-8 in its place.
        match self.encoding.name() {
            "UTF-16LE" => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            "UTF-16BE" => Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            charset => match self.encoding.encode(&text) {
                (bytes, _, false) => Ok(bytes.into_owned()),
                _ => Err(format!("cannot hold the new text in {charset}")),
            },
        }
    }

    /// Renaming over a file would get past its being read-only.
    pub fn check_writable(&self) -> Result<()> {
        match fs::metadata(&self.path) {
            Ok(metadata) if metadata.permissions().readonly() => Err("is read-only".into()),
            _ => Ok(()),
        }
    }

    /// It is an error if the file has changed since it was read.
    pub fn stage(&self, text: &str) -> Result<Replacement> {
        let file = self.write_beside(&self.encode(text)?).map_err(unwritable)?;
        if fs::read(&self.path).ok().as_ref() != Some(&self.bytes) {
            return Err("has changed since it was read".into());
        }
        Ok(Replacement { file, path: self.path.clone() })
    }

    fn write_beside(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let metadata = fs::metadata(&self.path)?;
        let mut file = NamedTempFile::with_prefix_in(".clinit", self.path.parent().unwrap_or(&self.path))?;
        file.write_all(bytes)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away. For anyone else it becomes theirs, as it does when an editor saves it.
            _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

impl Replacement {
    /// A reader sees the old file or the new one, never a part.
    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|error| unwritable(error.error))
    }
}

fn unwritable(error: io::Error) -> String {
    format!("cannot be written: {error}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pom.xml");
        fs::write(&path, "old").unwrap();
        let file = TextFile::read(&path, Encoding::for_label(b"utf-8").unwrap()).unwrap();
        fs::write(&path, "the user's").unwrap();
        assert_eq!(file.stage("new").err().as_deref(), Some("has changed since it was read"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "the user's");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
