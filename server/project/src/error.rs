//! The crate's one error: a sentence for the user.

use std::fmt;
use std::path::Path;

use model::loader::Declaration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// The line of `clinit.toml` that is at fault, if one is.
    pub setting: Option<Declaration>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), setting: None }
    }

    pub fn in_settings(line: Declaration, problem: impl fmt::Display) -> Error {
        Error { message: problem.to_string(), setting: Some(line) }
    }

    /// A problem with a file or an archive's entry.
    pub(crate) fn at(path: impl AsRef<Path>, problem: impl fmt::Display) -> Error {
        Error::new(format!("{}: {problem}", path.as_ref().display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Declaration { path, line }) = self.setting {
            write!(f, "{path}:{line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
