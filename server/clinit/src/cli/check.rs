//! `clinit check`.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use analysis::Severity;

use super::args::{Check, CheckFormat};
use super::baseline::Baseline;
use super::{Result, excerpt, failure_if, open_even_if_build_fails, terminal};
use crate::engine::{Coverage, Report, Snapshot};
use crate::render::{count, github, json, printable, sarif};

/// How many of the things that were not checked the last line spells out.
const MAX_NAMED_GAPS: usize = 3;

pub fn run(options: project::Options, args: &Check) -> Result {
    let mut baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let snapshot = open_even_if_build_fails(options)?;
    let mut report = analyse(snapshot);
    let coverage = snapshot.coverage(&report);
    // A failed check must not replace a good baseline.
    if let Some(path) = args.write_baseline.as_ref().filter(|_| coverage.failure.is_none()) {
        let recorded = Baseline::of(snapshot, &report.findings);
        recorded.write(path)?;
        terminal::notice(&format!("recorded {} in {}", count(report.findings.len(), "finding"), path.display()));
        baseline = Some(recorded);
    }
    let found = report.findings.len();
    if let Some(baseline) = baseline {
        let unused = baseline.remove_accepted(snapshot, &mut report.findings);
        if unused > 0 && coverage.failure.is_none() {
            let gone = count(unused, "finding");
            terminal::notice(&format!("the baseline holds {gone} no longer found; `--write-baseline` renews it"));
        }
    }
    let baselined = found - report.findings.len();

    terminal::print(&match args.format {
        CheckFormat::Text => {
            let excerpts = report.findings.iter().map(|finding| excerpt::finding(snapshot, finding, &[]));
            excerpts.collect::<String>() + &last_line(&report, &coverage, baselined)
        }
        CheckFormat::Json => terminal::json_text(&json::report(snapshot, &report, &coverage)),
        CheckFormat::Sarif => {
            let root = &snapshot.project().root;
            let repository = repository_around(root).unwrap_or_else(|| root.clone());
            terminal::json_text(&sarif::log(snapshot, &report.findings, &coverage, &repository))
        }
        CheckFormat::Github => {
            let checkout = github_workspace().or_else(|| std::env::current_dir().ok()).unwrap_or_default();
            let annotations = report.findings.iter().map(|finding| github::annotation(snapshot, finding, &checkout));
            annotations.collect::<String>() + &github::coverage(&coverage)
        }
    })?;
    match coverage.failure {
        Some(failure) => Err(failure),
        None => Ok(failure_if(report.findings.iter().any(|finding| finding.severity >= args.fail_on.severity()))),
    }
}

fn github_workspace() -> Option<PathBuf> {
    std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from)
}

/// The top of the Git checkout. Where there is no `.git`, as in an unpacked archive, the command is taken to run there.
fn repository_around(workspace: &Path) -> Option<PathBuf> {
    if let Some(top) = workspace.ancestors().find(|folder| folder.join(".git").exists()) {
        return Some(top.to_owned());
    }
    let mut candidates = github_workspace().into_iter().chain(std::env::current_dir().ok());
    candidates.find(|folder| workspace.starts_with(folder))
}

/// Checks the whole workspace, with a progress bar, and passes on the notices.
pub fn analyse(snapshot: &Snapshot) -> Report {
    let bar = terminal::progress_bar("Checking");
    let progress = |done: usize, total: usize| {
        if bar.length() != Some(total as u64) {
            bar.set_length(total as u64);
        }
        bar.set_position(done as u64);
    };
    let report = snapshot.check(&AtomicBool::new(false), &progress).expect("nothing cancels the check");
    drop(bar);
    for notice in &report.notices {
        terminal::notice(notice);
    }
    report
}

fn last_line(report: &Report, coverage: &Coverage, baselined: usize) -> String {
    let mut tallies = Vec::new();
    for (severity, noun) in [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Hint, "hint")] {
        let number = report.findings.iter().filter(|finding| finding.severity == severity).count();
        if number > 0 {
            tallies.push(count(number, noun));
        }
    }
    let found = if tallies.is_empty() { "no findings".to_owned() } else { tallies.join(", ") };
    let files = count(report.summary.files, "file");
    let classes = count(report.summary.classes, "class");
    let mut line = format!("Checked {files}, {classes}: {found}");
    if baselined > 0 {
        line += &format!(" ({baselined} more in the baseline)");
    }
    format!("{line}{}.\n", gaps_clause(coverage))
}

/// How a last line ends if the check was incomplete; else empty.
pub(super) fn gaps_clause(coverage: &Coverage) -> String {
    let mut line = String::new();
    if !coverage.incomplete.is_empty() {
        line += ", but the check is incomplete:";
        for (index, gap) in coverage.incomplete.iter().take(MAX_NAMED_GAPS).enumerate() {
            let on_one_line = gap.lines().collect::<Vec<_>>().join(" ");
            line += &format!(" ({}) {}", index + 1, printable(on_one_line.trim_end_matches('.')));
        }
    }
    if coverage.incomplete.len() > MAX_NAMED_GAPS {
        line += &format!(", and {} more in the notes", coverage.incomplete.len() - MAX_NAMED_GAPS);
    }
    line
}
