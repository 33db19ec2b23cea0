//! Findings as a SARIF 2.1.0 log, with each witness as a code flow.

use std::path::Path;

use analysis::{Finding, Place, RULES, Rule};
use model::PathStyle;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::level_name;
use crate::engine::{Coverage, Snapshot};

const ROOT: &str = "SRCROOT";
/// GitHub's limit on a rule's description.
const MAX_DESCRIPTION: usize = 1024;

/// The characters of a path that a URI must escape. `!` and `$` stay, as in `a.jar!/p/A$B.class`.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'!').remove(b'$');
/// In an absolute path, a colon cannot be taken for the end of a scheme, and follows a Windows drive.
const ESCAPED_IF_ABSOLUTE: &AsciiSet = &ESCAPED.remove(b':');

/// Paths start at the `repository`, where code scanning looks for them.
pub fn log(snapshot: &Snapshot, findings: &[Finding], coverage: &Coverage, repository: &Path) -> Value {
    let root = uri(repository);
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "clinit",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": RULES.iter().map(|each| rule(each)).collect::<Vec<_>>(),
            }},
            "invocations": [invocation(coverage)],
            "originalUriBaseIds": { ROOT: { "uri": format!("{}/", root.trim_end_matches('/')) } },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(|finding| result(snapshot, finding, repository)).collect::<Vec<_>>(),
        }],
    })
}

fn invocation(coverage: &Coverage) -> Value {
    let notification = |gap: &String| {
        let level = if coverage.failure.as_ref() == Some(gap) { "error" } else { "warning" };
        json!({ "level": level, "message": message(gap) })
    };
    json!({
        "executionSuccessful": coverage.failure.is_none(),
        "toolExecutionNotifications": coverage.incomplete.iter().map(notification).collect::<Vec<_>>(),
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary() },
        "fullDescription": { "text": description(rule) },
        "help": { "text": rule.page(), "markdown": rule.page() },
        "defaultConfiguration": { "level": level_name(rule.level, "note") },
    })
}

/// The prose that a rule's page opens with, on one line.
fn description(rule: &Rule) -> String {
    let page = rule.page();
    let prose = page.lines().take_while(|line| !line.starts_with(['#', '|']) && !line.starts_with("```"));
    let mut text = String::new();
    for paragraph in prose.collect::<Vec<_>>().split(|line| line.is_empty()) {
        let paragraph = paragraph.join(" ");
        if !text.is_empty() && text.len() + paragraph.len() >= MAX_DESCRIPTION {
            break;
        }
        text += &paragraph;
        text.push(' ');
    }
    text.trim_end().to_owned()
}

fn result(snapshot: &Snapshot, finding: &Finding, repository: &Path) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level_name(finding.severity, "note"),
        "message": message(&finding.message),
        "locations": [{ "physicalLocation": physical_location(snapshot, finding.place, repository) }],
    });
    if !finding.related.is_empty() {
        let steps = finding.related.iter().map(|step| (step.place, &step.message));
        let steps = steps.chain([(finding.place, &finding.message)]).map(|(place, text)| {
            let location = physical_location(snapshot, place, repository);
            json!({ "location": { "physicalLocation": location, "message": message(text) } })
        });
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps.collect::<Vec<_>>() }] }]);
    }
    result
}

/// In SARIF's plain text, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn physical_location(snapshot: &Snapshot, place: Place, repository: &Path) -> Value {
    let at = snapshot.locate(place);
    let path = Path::new(place.path().as_str());
    let path = path.strip_prefix(repository).unwrap_or(path);
    let mut location = json!({ "artifactLocation": { "uri": uri(path) } });
    if path.is_relative() {
        location["artifactLocation"]["uriBaseId"] = ROOT.into();
    }
    location["region"] = match place.source_span() {
        Some(_) => {
            json!({ "startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column })
        }
        None => json!({ "startLine": at.line.max(1) }),
    };
    location
}

/// A `file:` URI for an absolute path, and a relative reference for any other.
fn uri(path: &Path) -> String {
    let text = path.to_string_lossy();
    if path.is_absolute() {
        format!("file:{}", utf8_percent_encode(&PathStyle::HOST.uri_of(&text), ESCAPED_IF_ABSOLUTE))
    } else {
        utf8_percent_encode(&PathStyle::HOST.with_slashes(&text), ESCAPED).to_string()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_percent_encoded() {
        assert_eq!(super::uri("my lib/a:é.jar!/p/A$B.class".as_ref()), "my%20lib/a%3A%C3%A9.jar!/p/A$B.class");
    }
}
