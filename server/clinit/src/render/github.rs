//! Findings as the workflow commands that GitHub Actions turns into annotations.

use std::path::Path;

use analysis::Finding;

use super::{level_name, printable, witness_lines};
use crate::engine::{Coverage, Snapshot};

/// GitHub wants paths relative to the `checkout`, of which the workspace may be only a part.
pub fn annotation(snapshot: &Snapshot, finding: &Finding, checkout: &Path) -> String {
    let location = snapshot.locate(finding.place);
    let path = finding.place.path();
    let in_checkout = Path::new(path.as_str()).strip_prefix(checkout).ok();
    let file = in_checkout.map(|path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    let mut properties = format!("file={}", property(&file.unwrap_or(location.path)));
    if location.line > 0 {
        properties += &format!(",line={},endLine={}", location.line, location.end_line);
    }
    if finding.place.source_span().is_some() && location.line == location.end_line {
        properties += &format!(",col={},endColumn={}", location.column, location.end_column);
    }
    let mut lines = vec![printable(&finding.message).into_owned()];
    lines.extend(witness_lines(snapshot, finding));
    let level = level_name(finding.severity, "notice");
    format!("::{level} {properties},title={}::{}\n", finding.rule, data(&lines.join("\n")))
}

/// An annotation of the whole run for each thing that was not checked.
pub fn coverage(coverage: &Coverage) -> String {
    let mut commands = String::new();
    for gap in &coverage.incomplete {
        let level = if coverage.failure.as_ref() == Some(gap) { "error" } else { "warning" };
        let lines: Vec<_> = gap.lines().map(printable).collect();
        commands += &format!("::{level} title=clinit check is incomplete::{}\n", data(&lines.join("\n")));
    }
    commands
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_cannot_end_its_property_or_line() {
        assert_eq!(super::property("50%,a::b\n"), "50%25%2Ca%3A%3Ab\\u000a");
    }
}
