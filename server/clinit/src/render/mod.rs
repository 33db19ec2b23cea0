//! Findings and views in the formats that other programs read.

mod archives;
pub mod github;
pub mod graph;
pub mod json;
pub mod sarif;

use std::borrow::Cow;

use analysis::Severity;

/// Text that cannot start a new line, steer a terminal or reorder its neighbours: such characters become `\uXXXX`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |letter: char| {
        (letter.is_control() && letter != '\t') || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|letter| if steers(letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() })
        .collect()
}

/// A level's name in a format that has its own word for a hint.
fn level_name(severity: Severity, hint: &'static str) -> &'static str {
    match severity {
        Severity::Hint => hint,
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

/// `path:line`, or the path alone where the line is not known. A jar outside the workspace goes by a short name.
pub fn path_and_line(snapshot: &crate::engine::Snapshot, place: analysis::Place) -> String {
    let location = snapshot.locate(place);
    let path = archives::shortened(snapshot.project(), location.path);
    if location.line == 0 { path } else { format!("{path}:{}", location.line) }
}

/// The witness as numbered lines of plain text.
pub fn witness_lines(snapshot: &crate::engine::Snapshot, finding: &analysis::Finding) -> Vec<String> {
    let line = |(number, step): (usize, &analysis::Related)| {
        printable(&format!("{number}. {}: {}", path_and_line(snapshot, step.place), step.message)).into_owned()
    };
    (1..).zip(&finding.related).map(line).collect()
}

/// "1 error", "2 errors", "2 classes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}\té"), "a\\u001b[2J\\u000a\\u009b\\u202e\té");
    }
}
