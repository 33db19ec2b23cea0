//! `clinit fix`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use analysis::{Finding, Severity};
use model::Name;

use super::args::Fix;
use super::text_file::TextFile;
use super::{Result, check, failure_if, open, prove, terminal};
use crate::engine::{Coverage, Snapshot};
use crate::ide::fixes::{self, Basis, QuickFix};
use crate::render::{count, path_and_line, printable};

/// A round fixes each file once, and is followed by a check. This many end even a run whose fixes undo each other.
const MAX_ROUNDS: usize = 100;

const BUILD_FILES: [&str; 6] =
    ["clinit.toml", "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub fn run(mut options: project::Options, args: &Fix) -> Result {
    let chosen_files = take_chosen_paths(&mut options.roots);
    let original = open(options)?;
    let mut fixer =
        Fixer { args, chosen_files, original, files: BTreeMap::new(), applied: Vec::new(), uncured: Vec::new() };
    let mut latest = None;
    let (mut findings, mut coverage) = fixer.findings(original)?;
    let mut passed_over = Vec::new();
    for _ in 0..MAX_ROUNDS {
        passed_over.clear();
        let Some(edited) = fixer.round(latest.as_ref().unwrap_or(original), &findings, &mut passed_over) else { break };
        (findings, coverage) = fixer.findings(&edited)?;
        latest = Some(edited);
    }
    passed_over.iter().for_each(|note| terminal::notice(note));

    let mut remaining = findings.iter().filter(|finding| finding.severity >= Severity::Warning).count();
    let gaps = check::gaps_clause(&coverage);
    if args.diff {
        terminal::print(&fixer.diff())?;
        let (fixes, files) = (fixes_text(fixer.applied.len()), count(fixer.changed().count(), "file"));
        terminal::notice(&format!("would apply {fixes} to {files}; {}{gaps}", remainder(remaining, "would remain")));
    } else {
        remaining += fixer.write();
        let mut lines: Vec<_> = fixer.applied.iter().map(|fix| fix.description.clone()).collect();
        let files: BTreeSet<_> = fixer.applied.iter().flat_map(|fix| &fix.files).collect();
        let (fixes, files) = (fixes_text(lines.len()), count(files.len(), "file"));
        lines.push(format!("Applied {fixes} to {files}; {}{gaps}.", remainder(remaining, "left")));
        terminal::print(&terminal::lines_text(lines))?;
    }
    Ok(failure_if(remaining > 0))
}

/// A fix must reach every use of a field. So at the top of a build, a folder too only picks findings, and the whole
/// build stays the workspace.
fn take_chosen_paths(roots: &mut Vec<PathBuf>) -> Vec<PathBuf> {
    let top = Path::new(".").canonicalize().ok().filter(|top| BUILD_FILES.iter().any(|name| top.join(name).is_file()));
    let inside = |root: &PathBuf| root.canonicalize().ok().filter(|path| top.iter().any(|top| path.starts_with(top)));
    match roots.iter().map(inside).collect() {
        Some(chosen) => {
            roots.clear();
            chosen
        }
        None => prove::take_chosen_files(roots),
    }
}

/// For a fix that a finding proposes, and that is not offered as an edit.
fn why_no_edit(snapshot: &Snapshot, fix: &analysis::Fix) -> &'static str {
    match fixes::edits(snapshot, &fix.change) {
        Some(_) => "that alone leaves a fault or does not compile; change the code by hand",
        None => "clinit cannot rewrite code of this shape; change it by hand",
    }
}

fn fixes_text(number: usize) -> String {
    if number == 1 { "1 fix".into() } else { format!("{number} fixes") }
}

fn remainder(number: usize, state: &str) -> String {
    match number {
        0 => format!("no warning or error {state}"),
        1 => format!("1 warning or error {state}"),
        _ => format!("{number} warnings or errors {state}"),
    }
}

/// Applies fixes to texts in memory, and writes the files at the end.
struct Fixer<'a> {
    args: &'a Fix,
    chosen_files: Vec<PathBuf>,
    original: &'a Snapshot,
    files: BTreeMap<Name, Edited>,
    applied: Vec<Applied>,
    /// The faults of the class path for which an earlier round found no safe change.
    uncured: Vec<Finding>,
}

struct Edited {
    on_disk: TextFile,
    text: Arc<str>,
}

struct Applied {
    description: String,
    files: Vec<Name>,
}

impl Fixer<'_> {
    /// The findings that the command is asked about, and what the check left out.
    fn findings(&self, snapshot: &Snapshot) -> Result<(Vec<Finding>, Coverage)> {
        let report = check::analyse(snapshot);
        let coverage = snapshot.coverage(&report);
        if let Some(failure) = coverage.failure {
            return Err(failure);
        }
        let mut findings = report.findings;
        findings.retain(|finding| {
            (self.args.rule.is_empty() || self.args.rule.iter().any(|rule| rule == finding.rule))
                && prove::is_chosen(finding, &self.chosen_files)
        });
        Ok((findings, coverage))
    }

    /// Each fix is tried on the result of those before it. Gives the last result, if there was a fix.
    fn round(&mut self, checked: &Snapshot, findings: &[Finding], passed_over: &mut Vec<String>) -> Option<Snapshot> {
        let edits_build = |finding: &Finding| finding.fixes.iter().any(|fix| fix.change.edited_build().is_some());
        for finding in findings {
            if let Some(advice) = fixes::advice(finding) {
                passed_over.push(format!("{}: left to do by hand: {advice}", path_and_line(checked, finding.place)));
            }
        }
        let mut findings: Vec<_> = findings.iter().filter(|finding| !finding.fixes.is_empty()).collect();
        // A fault that may never strike is no reason to change a version. What fails goes before what only may.
        findings.retain(|finding| finding.severity > Severity::Hint || !edits_build(finding));
        // Each version that is tried costs a check, so a fault that none has cured waits until nothing else is left.
        findings.sort_by_cached_key(|finding| {
            let is_uncured = self.uncured.iter().any(|uncured| fixes::is_same_fault(uncured, finding));
            (is_uncured, !(edits_build(finding) && finding.severity == Severity::Error))
        });
        let every_module = if findings.is_empty() { None } else { checked.checked_in_every_module() };
        let cancel = Arc::default();
        let basis =
            Basis { checked: Some(every_module.as_ref().unwrap_or(checked)), max_entries: usize::MAX, cancel: &cancel };
        let mut latest: Option<Snapshot> = None;
        let mut touched = BTreeSet::new();
        for finding in findings {
            // Its places no longer hold, so it waits for the next round.
            if finding.places().any(|place| touched.contains(&place.path())) || edits_build(finding) && latest.is_some()
            {
                continue;
            }
            let snapshot = latest.as_ref().unwrap_or(checked);
            let place = path_and_line(snapshot, finding.place);
            let fix = fixes::repairs(snapshot, finding, basis).into_iter().next();
            if edits_build(finding) && !fix.as_ref().is_some_and(|fix| fix.is_preferred) {
                self.uncured.push(finding.clone());
            }
            let Some(fix) = fix else {
                if edits_build(finding) {
                    let advice =
                        if snapshot.project().options.run_build { "" } else { "; --run-build lets Maven fetch others" };
                    passed_over
                        .push(format!("{place}: no change with the versions at hand cures {}{advice}", finding.rule));
                } else {
                    let fix = &finding.fixes[0];
                    passed_over.push(format!("{place}: not applied: {} ({})", fix.title, why_no_edit(snapshot, fix)));
                }
                continue;
            };
            if !fix.is_preferred {
                passed_over.push(format!("{place}: not applied: {}", fix.title));
                continue;
            }
            match self.apply(&fix) {
                Ok(texts) => {
                    let description = format!("{place}: {}: {}", finding.rule, fix.title);
                    self.applied.push(Applied { description, files: texts.keys().copied().collect() });
                    touched.extend(texts.keys().copied());
                    latest = Some(snapshot.with_texts(&texts));
                    // Any other finding may have gone with the old class path.
                    if edits_build(finding) {
                        break;
                    }
                }
                Err(cause) => passed_over.push(format!("{place}: not applied: {}: {cause}", fix.title)),
            }
        }
        latest
    }

    /// All of a fix's files take it, or none does.
    fn apply(&mut self, fix: &QuickFix) -> Result<BTreeMap<Name, Arc<str>>> {
        for path in fix.edits.iter().map(|edit| edit.path) {
            if !self.files.contains_key(&path) {
                let on_disk = self.read(path).map_err(|cause| format!("{} {cause}", self.shown(path)))?;
                self.files.insert(path, Edited { text: on_disk.text().into(), on_disk });
            }
        }
        let texts = fixes::apply(&fix.edits, |path| Some(self.files.get(&path)?.text.clone()));
        let texts = texts.ok_or("its edits do not fit the files")?;
        for (&path, text) in &texts {
            self.files[&path].on_disk.encode(text).map_err(|cause| format!("{} {cause}", self.shown(path)))?;
        }
        for (path, text) in &texts {
            self.files.entry(*path).and_modify(|file| file.text = text.clone());
        }
        Ok(texts)
    }

    fn read(&self, path: Name) -> Result<TextFile> {
        let file = TextFile::read(Path::new(path.as_str()), self.original.encoding_of(path))?;
        if !self.args.diff {
            file.check_writable()?;
        }
        match self.original.source(Path::new(path.as_str())) {
            Some(analysed) if **analysed.text() != *file.text() => Err("has changed since it was read".into()),
            _ => Ok(file),
        }
    }

    fn shown(&self, path: Name) -> String {
        self.original.display_path(&path)
    }

    fn changed(&self) -> impl Iterator<Item = (Name, &Edited)> {
        self.files.iter().filter(|(_, file)| *file.text != *file.on_disk.text()).map(|(&path, file)| (path, file))
    }

    /// Gives the number of fixes that could not be written after all.
    fn write(&mut self) -> usize {
        let mut staged = Vec::new();
        let mut left = BTreeSet::new();
        for (path, file) in self.changed() {
            match file.on_disk.stage(&file.text) {
                Ok(replacement) => staged.push((path, replacement)),
                Err(cause) => {
                    terminal::notice(&format!("{} {cause}, and is left as it is", self.shown(path)));
                    left.insert(path);
                }
            }
        }
        // Half a fix would not compile, so the other files of a fix are left too.
        while let Some(fix) = self.applied.iter().find(|fix| {
            fix.files.iter().any(|path| left.contains(path)) && !fix.files.iter().all(|path| left.contains(path))
        }) {
            left.extend(&fix.files);
        }
        for (path, replacement) in staged {
            if !left.contains(&path)
                && let Err(cause) = replacement.commit()
            {
                terminal::notice(&format!("{} {cause}", self.shown(path)));
                left.insert(path);
            }
        }
        let before = self.applied.len();
        self.applied.retain(|fix| !fix.files.iter().any(|path| left.contains(path)));
        before - self.applied.len()
    }

    /// A unified diff that `git apply` takes. Lines keep their ends, and only a terminal gets escapes.
    fn diff(&self) -> String {
        let mut output = String::new();
        for (path, file) in self.changed() {
            let path = printable(&self.shown(path)).into_owned();
            let [old, new] = [file.on_disk.text(), &file.text].map(|text| file.on_disk.with_mark(text));
            let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
            let diff = similar::TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
            output += &diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string();
        }
        if std::io::IsTerminal::is_terminal(&std::io::stdout()) { terminal::lines_text(output.lines()) } else { output }
    }
}
