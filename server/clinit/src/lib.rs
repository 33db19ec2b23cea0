//! A live model of how the JVM loads, links and initializes a Java workspace.

pub mod cli;
pub mod engine;
pub mod ide;
mod logging;
pub mod lsp;
pub mod prove;
pub mod render;
mod tokens;
