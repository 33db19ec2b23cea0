//! The abstract JVM, its rules and its views.

mod entry;
mod finding;
mod rules;
pub mod views;
mod world;

pub use entry::{Action, Entry};
pub use finding::{Change, Finding, Fix, Place, Related, Severity, Witness};
pub use rules::{RULES, Rule};
pub use world::{FileKind, Malformed, Resource, World};
