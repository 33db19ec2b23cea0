//! Class files to class summaries and IR, with format checks and the verifier.
//!
//! `raw` finds its way around the bytes, and every other module is one use of it.

mod error;
mod lower;
mod mentions;
mod module;
mod raw;
mod summary;

pub use error::FormatError;
pub use module::read_module;
pub use summary::read;
