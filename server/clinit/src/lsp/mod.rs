//! The language server: the protocol only. What it shows comes from [`crate::ide`].

use std::process::ExitCode;

/// Serves one client on standard input and output.
pub fn serve(_options: project::Options) -> ExitCode {
    ExitCode::FAILURE
}
