//! The standard requests: from LSP's positions to `ide`, and from its answers back.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use analysis::{Finding, Place, Severity};
use model::{Class, Name, Span};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp_server::ls_types::*;

use super::context::Context;
use super::{diagnostics, markup};
use crate::ide::fixes::{self, Basis, Edit, QuickFix};
use crate::ide::hierarchy::{self, Item};
use crate::ide::{hints, lenses};

/// How many findings under one selection get their fixes worked out.
const MAX_FIXED_FINDINGS: usize = 16;
/// A fix that concerns more entries is left to `clinit fix` to check.
const MAX_ENTRIES_OF_A_FIX: usize = 200;
/// In a larger workspace, a request for fixes does not wait for the whole check.
const MAX_FILES_TO_WAIT_FOR: usize = 500;

pub fn hover(context: &Context, position: Position) -> Option<Hover> {
    let (file, document) = context.file()?;
    let findings = context.checked.as_ref().map(|checked| &*checked.findings);
    let hover = crate::ide::hover::hover(&file, document.offset(position), findings)?;
    let content = if context.shared.abilities.markdown {
        markup::markdown(context, &document.uri, &hover.blocks)
    } else {
        markup::plain(&hover.blocks)
    };
    Some(Hover { contents: HoverContents::Markup(content), range: Some(document.range(hover.span)) })
}

pub fn inlay_hints(context: &Context, range: Range) -> Option<Vec<InlayHint>> {
    let (file, document) = context.file()?;
    let wanted = &context.shared.settings.inlay_hints;
    let steps = wanted.steps.is_on().then(|| hints::steps(&file));
    let early_reads = wanted.early_reads.is_on().then(|| hints::early_reads(&file));
    let mut hints: Vec<_> = early_reads.into_iter().chain(steps).flatten().collect();
    let span = document.span(range);
    hints.retain(|hint| span.touches(hint.offset));
    hints.sort_by_key(|hint| hint.offset);
    let convert = |hint: hints::Hint| InlayHint {
        position: document.position(hint.offset),
        label: hint.label.into(),
        tooltip: Some(hint.tooltip.into()),
        padding_left: Some(true),
        kind: None,
        text_edits: None,
        padding_right: None,
        data: None,
    };
    Some(hints.into_iter().map(convert).collect())
}

pub fn code_lenses(context: &Context) -> Option<Vec<CodeLens>> {
    let (file, document) = context.file()?;
    let lenses = if context.shared.settings.code_lens.is_on() { lenses::lenses(&file) } else { Vec::new() };
    let convert = |lens: lenses::Lens| {
        let arguments = vec![json!(document.uri), json!(lens.class.binary())];
        let command = Command::new(lens.title, "clinit.showOrder".into(), Some(arguments));
        CodeLens { range: document.range(lens.span), command: Some(command), data: None }
    };
    Some(lenses.into_iter().map(convert).collect())
}

/// A `forward-reference` keeps its fixes when another server shows it in our place.
pub fn code_actions(context: &Context, range: Range) -> Option<CodeActionResponse> {
    let Some((file, document)) = context.file() else { return actions_in_build_file(context, range) };
    let findings = match context.checked.as_ref().filter(|checked| checked.is_current) {
        Some(checked) => checked.findings.clone(),
        None => context.snapshot.check_files(&[file.path().to_owned()], &context.cancel)?.into(),
    };
    let selection = document.span(range);
    let is_selected = |span: Span| span.start <= selection.end && selection.start <= span.end;
    let selected = findings.iter().filter(|finding| file.path().as_os_str() == finding.place.path().as_str());
    let selected: Vec<_> = selected.filter(|finding| finding.place.source_span().is_some_and(is_selected)).collect();

    let mut actions = Vec::new();
    for finding in selected.iter().take(MAX_FIXED_FINDINGS) {
        let is_shown = diagnostics::is_shown(context, finding);
        let fixes = repairs(context, finding);
        let fixes = fixes.into_iter().chain(if is_shown { fixes::suppressions(&file, finding) } else { Vec::new() });
        actions.extend(fixes.filter_map(|fix| fix_action(context, fix, finding)));
    }
    if let Some(finding) = selected.iter().find(|finding| can_be_proved(finding)) {
        let title = "Reproduce on a real JVM (runs this project's code)";
        let command = Command::new(title.into(), "clinit.prove".into(), Some(vec![json!(document.uri)]));
        actions.push(CodeAction { command: Some(command), ..action(context, title.into(), finding) });
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

/// The fixes of the findings that show on the selected lines of a POM or a script.
fn actions_in_build_file(context: &Context, range: Range) -> Option<CodeActionResponse> {
    let path = project::path_name(context.path.as_deref()?);
    context.build_file(path)?;
    let is_selected = |shown: &Finding| match shown.place {
        Place::Line { path: file, line } => {
            file == path && (range.start.line..=range.end.line).contains(&line.saturating_sub(1))
        }
        Place::Code { .. } => false,
    };
    let findings = match context.checked.as_ref().filter(|checked| checked.is_current) {
        Some(checked) => checked.findings.clone(),
        None => context.snapshot.check(&context.cancel, &|_, _| ())?.findings.into(),
    };
    let shown = findings.iter().map(|it| (it, diagnostics::on_build_file(context, it).unwrap_or_else(|| it.clone())));
    let mut actions: Vec<CodeAction> = Vec::new();
    for (finding, shown) in shown.filter(|(_, shown)| is_selected(shown)).take(MAX_FIXED_FINDINGS) {
        for fix in repairs(context, finding) {
            if actions.iter().all(|action| action.title != fix.title) {
                actions.extend(fix_action(context, fix, &shown));
            }
        }
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

fn fix_action(context: &Context, fix: QuickFix, finding: &Finding) -> Option<CodeAction> {
    let action = action(context, fix.title, finding);
    if fix.edits.is_empty() {
        return Some(CodeAction { disabled: fix.risk.map(|reason| CodeActionDisabled { reason }), ..action });
    }
    let edit = Some(workspace_edit(context, fix.edits)?);
    Some(CodeAction { edit, is_preferred: fix.is_preferred.then_some(true), ..action })
}

pub fn repairs(context: &Context, finding: &Finding) -> Vec<QuickFix> {
    if finding.fixes.is_empty() {
        return Vec::from_iter(fixes::advice(finding).map(QuickFix::by_hand));
    }
    let snapshot = &*context.snapshot;
    let tried = |is_checked: bool| {
        let basis = Basis {
            checked: is_checked.then_some(snapshot),
            max_entries: MAX_ENTRIES_OF_A_FIX,
            cancel: &context.cancel,
        };
        fixes::repairs(snapshot, finding, basis)
    };
    let Some(checked) = context.checked.as_ref().filter(|checked| checked.is_current) else {
        let is_small = snapshot.source_count() <= MAX_FILES_TO_WAIT_FOR;
        return tried(is_small && snapshot.check(&context.cancel, &|_, _| ()).is_some());
    };
    let known = || checked.repairs.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, repairs)) = known().iter().find(|(other, _)| other == finding) {
        return repairs.clone();
    }
    let repairs = tried(true);
    if !context.cancel.load(std::sync::atomic::Ordering::Relaxed) {
        known().push((finding.clone(), repairs.clone()));
    }
    repairs
}

fn can_be_proved(finding: &Finding) -> bool {
    finding.severity > Severity::Hint && finding.definition().phase != analysis::Phase::Source
}

fn action(context: &Context, title: String, finding: &Finding) -> CodeAction {
    let brief = |(_, diagnostic)| vec![Diagnostic { related_information: None, code_description: None, ..diagnostic }];
    let diagnostics = diagnostics::convert(context, finding).map(brief);
    CodeAction { title, kind: Some(CodeActionKind::QUICKFIX), diagnostics, ..CodeAction::default() }
}

pub fn workspace_edit(context: &Context, edits: Vec<Edit>) -> Option<WorkspaceEdit> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for edit in edits {
        let is_build_file = context.snapshot.is_build_file(edit.path.as_str().as_ref());
        let document = if is_build_file { context.build_file(edit.path) } else { context.source(edit.path) }?;
        let edit = TextEdit::new(document.range(edit.span), edit.text);
        files.entry((document.uri, document.version)).or_default().push(edit);
    }
    if !context.shared.abilities.versioned_edits {
        return Some(WorkspaceEdit::new(files.into_iter().map(|((uri, _), edits)| (uri, edits)).collect()));
    }
    let files = files.into_iter().map(|((uri, version), edits)| TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
        edits: edits.into_iter().map(OneOf::Left).collect(),
    });
    Some(WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(files.collect())), ..WorkspaceEdit::default() })
}

/// The `data` of a hierarchy item that is a static initializer. A method is a leaf, and has none.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    class: String,
    /// It picks the class path, which a class in a jar cannot.
    pub asked_from: Uri,
}

impl Node {
    pub fn of(item: CallHierarchyItem) -> Option<Node> {
        serde_json::from_value(item.data?).ok()
    }

    fn class<'c>(&self, context: &'c Context) -> Option<&'c Class> {
        context.view().class(Name::from_binary(&self.class))
    }
}

pub fn prepare_hierarchy(context: &Context, position: Position) -> Option<Vec<CallHierarchyItem>> {
    let (file, document) = context.file()?;
    let item = hierarchy::prepare(&file, document.offset(position))?;
    Some(vec![hierarchy_item(context, &item, &document.uri)?])
}

pub fn incoming_calls(context: &Context, node: &Node) -> Option<Vec<CallHierarchyIncomingCall>> {
    let edges = hierarchy::incoming(&context.view(), node.class(context)?);
    let calls = edges.iter().filter_map(|edge| {
        let from = hierarchy_item(context, &edge.item, &node.asked_from)?;
        Some(CallHierarchyIncomingCall { from, from_ranges: ranges(context, &edge.places) })
    });
    Some(calls.collect())
}

pub fn outgoing_calls(context: &Context, node: &Node) -> Option<Vec<CallHierarchyOutgoingCall>> {
    let edges = hierarchy::outgoing(&context.view(), node.class(context)?);
    let calls = edges.iter().filter_map(|edge| {
        let to = hierarchy_item(context, &edge.item, &node.asked_from)?;
        Some(CallHierarchyOutgoingCall { to, from_ranges: ranges(context, &edge.places) })
    });
    Some(calls.collect())
}

fn ranges(context: &Context, places: &[analysis::Place]) -> Vec<Range> {
    places.iter().filter_map(|&place| Some(context.location(place)?.range)).collect()
}

fn hierarchy_item(context: &Context, item: &Item, asked_from: &Uri) -> Option<CallHierarchyItem> {
    let (name, extent) = (context.location(item.name)?, context.location(item.extent)?.range);
    let is_initializer = item.method.is_none();
    let node = Node { class: item.class.binary(), asked_from: asked_from.clone() };
    Some(CallHierarchyItem {
        name: item.method.clone().unwrap_or_else(|| item.class.unqualified().to_owned()),
        kind: if is_initializer { SymbolKind::CLASS } else { SymbolKind::METHOD },
        detail: is_initializer.then(|| "static initializer".to_owned()),
        // Clients reject an item whose name is not inside its range.
        range: Range::new(extent.start.min(name.range.start), extent.end.max(name.range.end)),
        selection_range: name.range,
        uri: name.uri,
        data: is_initializer.then(|| json!(node)),
        tags: None,
    })
}
