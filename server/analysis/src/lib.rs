//! The abstract JVM, its rules and its views.

pub mod check;
mod entry;
mod finding;
#[allow(dead_code)]
mod hosts;
mod intrinsics;
pub mod linking;
mod machine;
mod rules;
pub mod views;
mod wording;
mod world;

pub use entry::{Action, Entry};
pub use finding::{Change, Finding, Fix, Place, Related, Severity, Witness};
pub use rules::forward_reference::describe as describe_forward_reference;
pub use rules::{RULES, Rule, is_about_linking};
pub use world::{FileKind, Malformed, Resource, USUAL_OUTPUTS, World};
