//! `clinit explain`.

use std::process::ExitCode;

use analysis::RULES;

use super::{Result, terminal};

/// Without a rule, lists them all.
pub fn run(name: Option<&str>) -> Result {
    match RULES.iter().find(|rule| Some(rule.name) == name) {
        Some(rule) => terminal::print(&rule.page())?,
        None => {
            let width = RULES.iter().map(|rule| rule.name.len()).max().unwrap_or_default();
            let rows = RULES.iter().map(|rule| format!("{:width$}  {}", rule.name, rule.summary()));
            terminal::print(&terminal::lines_text(rows))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
