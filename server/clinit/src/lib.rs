//! A live model of how the JVM loads, links and initializes a Java workspace.

pub mod engine;
pub mod lsp;
