//! Findings as diagnostics, and how those of the quick check and of the whole check are put together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use analysis::{Finding, Phase, Place, Rule, Severity};
use tower_lsp_server::ls_types::*;

use super::context::Context;
use super::document::Shift;
use super::uri;

pub type ByFile = BTreeMap<PathBuf, Vec<Diagnostic>>;

pub fn by_file(context: &Context, findings: &[Finding]) -> ByFile {
    let mut files = ByFile::new();
    let echoes: Vec<_> = findings.iter().filter_map(|finding| on_build_file(context, finding)).collect();
    for (path, diagnostic) in findings.iter().chain(&echoes).filter_map(|finding| convert(context, finding)) {
        files.entry(path).or_default().push(diagnostic);
    }
    files
}

/// A fault of the class path is mended in the build file, so it shows there too: on the line of the jar at fault.
pub fn on_build_file(context: &Context, finding: &Finding) -> Option<Finding> {
    let is_in_build = |place: &Place| {
        let (Place::Line { path, .. }, root) = (*place, &context.snapshot.project().root) else { return false };
        let path = Path::new(path.as_str());
        path.starts_with(root) && context.snapshot.is_build_file(path)
    };
    if finding.definition().phase != Phase::Link || is_in_build(&finding.place) {
        return None;
    }
    let place = finding.related.iter().map(|related| related.place).rfind(is_in_build)?;
    Some(Finding { place, ..finding.clone() })
}

pub fn is_shown(context: &Context, finding: &Finding) -> bool {
    finding.definition().phase != Phase::Source || context.shared.settings.forward_references.is_on()
}

pub fn convert(context: &Context, finding: &Finding) -> Option<(PathBuf, Diagnostic)> {
    let location = is_shown(context, finding).then(|| context.location(finding.place))??;
    let related = finding.related.iter().map(|related| DiagnosticRelatedInformation {
        location: context.location(related.place).unwrap_or_else(|| location.clone()),
        message: related.message.clone(),
    });
    let page = context.shared.abilities.rule_links.then(|| context.shared.library.rule(finding.rule)).flatten();
    let diagnostic = Diagnostic {
        range: location.range,
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(finding.rule.to_owned())),
        code_description: page.map(|page| CodeDescription { href: page.uri }),
        source: Some("clinit".to_owned()),
        message: finding.message.clone(),
        related_information: Some(related.collect()),
        ..Diagnostic::default()
    };
    Some((uri::to_path(&location.uri)?, diagnostic))
}

/// The diagnostics of one workspace. Between an edit and the next whole check, the open files have fresh ones
/// from the quick check, and what only a whole check finds stays, so that nothing flickers.
#[derive(Default)]
pub struct FolderDiagnostics {
    quick: ByFile,
    /// What the last whole check found beyond the quick check of the same snapshot.
    lasting: ByFile,
    /// What is wrong with `clinit.toml`.
    settings: ByFile,
}

impl FolderDiagnostics {
    pub fn set_settings_error(&mut self, error: Option<&project::Error>) {
        self.settings.clear();
        let Some(project::Error { message, setting: Some(at) }) = error else { return };
        let diagnostic = Diagnostic {
            range: Range::new(Position::new(at.line.saturating_sub(1), 0), Position::new(at.line, 0)),
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some("clinit".to_owned()),
            message: message.clone(),
            ..Diagnostic::default()
        };
        self.settings.insert(at.path.as_str().into(), vec![diagnostic]);
    }

    pub fn set_forward_references(&mut self, path: &Path, found: Vec<Diagnostic>) {
        if let Some(lasting) = self.lasting.get_mut(path) {
            lasting.retain(|old| !is_forward_reference(old));
        }
        let quick = self.quick.entry(path.to_owned()).or_default();
        quick.retain(|old| !is_forward_reference(old));
        quick.extend(found);
    }

    pub fn set_quick(&mut self, quick: ByFile) {
        let left: Vec<_> = self.quick.keys().filter(|path| !quick.contains_key(*path)).cloned().collect();
        for path in &left {
            self.close(path);
        }
        self.quick = quick;
    }

    pub fn set_whole(&mut self, mut whole: ByFile) {
        for (path, quick) in &mut self.quick {
            let all = whole.remove(path).unwrap_or_default();
            let (again, beyond) = all
                .into_iter()
                .partition(|found| !needs_whole_check(found) && quick.iter().any(|known| is_same(known, found)));
            *quick = again;
            whole.insert(path.clone(), beyond);
        }
        self.lasting = whole;
    }

    pub fn forget_whole(&mut self) {
        self.lasting.clear();
    }

    /// A file that gets no more quick checks keeps what it has until the next whole one.
    pub fn close(&mut self, path: &Path) {
        let shown = self.of(path);
        self.quick.remove(path);
        self.lasting.insert(path.to_owned(), shown);
    }

    pub fn shift(&mut self, path: &Path, shift: &Shift) {
        for diagnostics in [&mut self.quick, &mut self.lasting].into_iter().filter_map(|files| files.get_mut(path)) {
            diagnostics.retain_mut(|found| shift.apply(found.range).map(|range| found.range = range).is_some());
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.quick.keys().chain(self.lasting.keys()).chain(self.settings.keys())
    }

    pub fn of(&self, path: &Path) -> Vec<Diagnostic> {
        let quick = self.quick.get(path).map_or(&[][..], Vec::as_slice);
        let lasting = self.lasting.get(path).into_iter().flatten();
        let lasting = lasting.filter(|old| !quick.iter().any(|new| is_same(old, new)));
        let mut all: Vec<_> = quick.iter().chain(lasting).cloned().collect();
        all.extend(self.settings.get(path).into_iter().flatten().cloned());
        all.sort_by(|a, b| (a.range.start, &a.message).cmp(&(b.range.start, &b.message)));
        all
    }
}

fn rule_of(found: &Diagnostic) -> &str {
    if let Some(NumberOrString::String(rule)) = &found.code { rule } else { "" }
}

pub fn is_forward_reference(found: &Diagnostic) -> bool {
    Rule::named(rule_of(found)).is_some_and(|rule| rule.phase == Phase::Source)
}

/// Only the first quick check links.
fn needs_whole_check(found: &Diagnostic) -> bool {
    Rule::named(rule_of(found)).is_some_and(|rule| rule.phase == Phase::Link)
}

fn is_same(a: &Diagnostic, b: &Diagnostic) -> bool {
    a.range == b.range && a.code == b.code
}
