//! `clinit/why`: the causes of the failures in a text that the user has selected or copied.

use analysis::explain::Explanation;
use analysis::{Finding, Place};
use model::name;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{TextDocumentIdentifier, Uri};

use super::context::Context;
use super::requests::{repairs, workspace_edit};

/// Checking a fix takes about as long as a check, so only the likeliest causes get theirs.
const MAX_FIXED_FINDINGS: usize = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text: String,
    /// Picks the workspace folder.
    text_document: Option<TextDocumentIdentifier>,
}

impl Params {
    pub fn document(&self) -> Option<Uri> {
        self.text_document.as_ref().map(|document| document.uri.clone())
    }
}

pub fn answer(context: &Context, params: &Params) -> Result<Value> {
    let log = logs::read(params.text.as_bytes());
    let log = log.map_err(|error| Error::invalid_params(format!("cannot read the text: {error}")))?;
    let Context { snapshot, checked, cancel, .. } = context;
    let check = || match checked.as_ref().filter(|checked| checked.is_current) {
        Some(checked) => checked.findings.to_vec(),
        None => snapshot.check(cancel, &|_, _| ()).unwrap_or_default().findings,
    };

    let input = name!("<text>");
    let answer = snapshot.why(&log, input, check, cancel);
    let location = |place: Place| Some(place).filter(|place| place.path() != input).and_then(|it| context.location(it));
    let convert = |(rank, Explanation { finding, line, .. }): (usize, &Explanation)| {
        let related = finding.related.iter().map(|it| json!({ "message": it.message, "location": location(it.place) }));
        json!({
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "explains": line,
            "location": location(finding.place),
            "related": related.collect::<Value>(),
            "fixes": if rank < MAX_FIXED_FINDINGS { fixes(context, finding) } else { Vec::new() },
        })
    };
    let findings: Value = answer.explanations.iter().enumerate().map(convert).collect();
    Ok(json!({ "findings": findings, "unexplained": answer.unexplained }))
}

fn fixes(context: &Context, finding: &Finding) -> Vec<Value> {
    let fixes = repairs(context, finding).into_iter();
    let fixes = fixes.filter(|fix| !fix.edits.is_empty());
    fixes.filter_map(|fix| Some(json!({ "title": fix.title, "edit": workspace_edit(context, fix.edits)? }))).collect()
}
