//! Answers to questions about a workspace that are not findings.

mod data;

pub use data::*;
