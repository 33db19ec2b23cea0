//! The error for bytes that are no class file.

use std::fmt;

/// The bytes are not a well-formed class file (JVMS 4.8).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(Box<str>);

pub(crate) type Result<T, E = FormatError> = std::result::Result<T, E>;

impl FormatError {
    #[cold]
    pub(crate) fn new(message: fmt::Arguments<'_>) -> FormatError {
        FormatError(message.to_string().into())
    }

    /// Says where the fault is.
    pub(crate) fn within(self, place: fmt::Arguments<'_>) -> FormatError {
        FormatError::new(format_args!("{place}: {self}"))
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FormatError {}

/// Returns a [`FormatError`] with this message.
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::FormatError::new(format_args!($($message)+)).into())
    };
}

/// Returns a [`FormatError`] with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::error::bail!($($message)+)
        }
    };
}

pub(crate) use {bail, ensure};
