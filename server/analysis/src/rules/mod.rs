//! One file for each rule. The machine finds facts; a rule judges and words them.

use crate::Severity;

pub struct Rule {
    pub name: &'static str,
    pub level: Severity,
    /// The rule's page in Markdown. Its first line is a summary. A `java` block marked `faulty` is a `Main.java`
    /// that shows the fault, and one marked `fixed` is silent.
    pub page: &'static str,
}

pub static RULES: &[&Rule] = &[];
