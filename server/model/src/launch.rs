//! What the user starts the program with, besides the JVM's options.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    /// The arguments of `main`. Without them, the analysis tries those that the program looks for.
    pub arguments: Option<Vec<String>>,
    /// Environment variables. All others are taken to be unset.
    pub variables: BTreeMap<String, String>,
}
