//! Answers to questions about a workspace that are not findings.

mod data;
mod folding;
mod gaps;
pub mod journal;
mod loaders;
mod order;
mod resources;
mod watch;

pub use self::folding::Row;
pub use data::*;
pub use loaders::{loaders, resolve, which};
pub use order::order;
pub use resources::{FoundResource, Provider, WhichResource, which_resource};
pub use watch::observations;
