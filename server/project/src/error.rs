//! The crate's one error: a sentence for the user.

use std::fmt;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error(message.into())
    }

    /// A problem with a file or an archive's entry.
    pub(crate) fn at(path: impl AsRef<Path>, problem: impl fmt::Display) -> Error {
        Error(format!("{}: {problem}", path.as_ref().display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
