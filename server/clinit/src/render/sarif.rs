//! Findings as a SARIF 2.1.0 log, with each witness as a code flow.

use std::path::{MAIN_SEPARATOR, Path};

use analysis::{Finding, Place, RULES, Rule};
use serde_json::{Value, json};

use super::level_name;
use crate::engine::Snapshot;

const ROOT: &str = "SRCROOT";

pub fn log(snapshot: &Snapshot, findings: &[Finding]) -> Value {
    let root = uri(&snapshot.project().root.to_string_lossy());
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "clinit",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": RULES.iter().map(|each| rule(each)).collect::<Vec<_>>(),
            }},
            "originalUriBaseIds": { ROOT: { "uri": format!("{}/", root.trim_end_matches('/')) } },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(|finding| result(snapshot, finding)).collect::<Vec<_>>(),
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary() },
        "help": { "text": rule.page(), "markdown": rule.page() },
        "defaultConfiguration": { "level": level_name(rule.level, "note") },
    })
}

fn result(snapshot: &Snapshot, finding: &Finding) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level_name(finding.severity, "note"),
        "message": message(&finding.message),
        "locations": [{ "physicalLocation": physical_location(snapshot, finding.place) }],
    });
    if !finding.related.is_empty() {
        let steps = finding.related.iter().map(|step| (step.place, &step.message));
        let steps = steps.chain([(finding.place, &finding.message)]).map(|(place, text)| {
            json!({ "location": { "physicalLocation": physical_location(snapshot, place), "message": message(text) } })
        });
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps.collect::<Vec<_>>() }] }]);
    }
    result
}

/// In SARIF's plain text, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn physical_location(snapshot: &Snapshot, place: Place) -> Value {
    let at = snapshot.locate(place);
    let mut location = json!({ "artifactLocation": { "uri": uri(&at.path) } });
    if Path::new(&at.path).is_relative() {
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
fn uri(path: &str) -> String {
    let is_absolute = Path::new(path).is_absolute();
    let encode = |byte: u8| match byte {
        _ if byte == MAIN_SEPARATOR as u8 => "/".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~!$".contains(&byte) || (is_absolute && byte == b':') => {
            char::from(byte).into()
        }
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.bytes().map(encode).collect();
    if is_absolute { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_percent_encoded() {
        assert_eq!(super::uri("my lib/a:é.jar!/p/A$B.class"), "my%20lib/a%3A%C3%A9.jar!/p/A$B.class");
    }
}
