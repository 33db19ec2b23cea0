//! `clinit check`.

use std::sync::atomic::AtomicBool;

use analysis::Severity;

use super::args::{Check, CheckFormat};
use super::baseline::Baseline;
use super::{Result, excerpt, failure_if, open, terminal};
use crate::engine::{Report, Snapshot};
use crate::render::count;
use crate::render::{github, json, sarif};

pub fn run(options: project::Options, args: &Check) -> Result {
    let mut baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let snapshot = open(options)?;
    let mut report = analyse(snapshot);
    if let Some(path) = &args.write_baseline {
        let recorded = Baseline::of(snapshot, &report.findings);
        recorded.write(path)?;
        terminal::notice(&format!("recorded {} in {}", count(report.findings.len(), "finding"), path.display()));
        baseline = Some(recorded);
    }
    let found = report.findings.len();
    if let Some(mut baseline) = baseline {
        report.findings.retain(|finding| !baseline.take(snapshot, finding));
        if !baseline.is_empty() {
            let gone = count(baseline.len(), "finding");
            terminal::notice(&format!("the baseline holds {gone} no longer found; `--write-baseline` renews it"));
        }
    }
    let baselined = found - report.findings.len();
    let findings = report.findings.iter();
    terminal::print(&match args.format {
        CheckFormat::Text => {
            let excerpts: String = findings.map(|finding| excerpt::finding(snapshot, finding, &[])).collect();
            excerpts + &summary(&report, baselined)
        }
        CheckFormat::Json => terminal::json_text(&json::report(snapshot, &report)),
        CheckFormat::Sarif => terminal::json_text(&sarif::log(snapshot, &report.findings)),
        CheckFormat::Github => {
            let checkout = std::env::var_os("GITHUB_WORKSPACE").map(Into::into);
            let checkout = checkout.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
            findings.map(|finding| github::annotation(snapshot, finding, &checkout)).collect()
        }
    })?;
    Ok(failure_if(report.findings.iter().any(|finding| finding.severity >= Severity::Warning)))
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
    report.notices.iter().for_each(|notice| terminal::notice(notice));
    report
}

fn summary(report: &Report, baselined: usize) -> String {
    let tally = |(severity, noun)| {
        let number = report.findings.iter().filter(|finding| finding.severity == severity).count();
        (number > 0).then(|| count(number, noun))
    };
    let levels = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Hint, "hint")];
    let found = levels.into_iter().filter_map(tally).collect::<Vec<_>>().join(", ");
    let (files, classes) = (count(report.summary.files, "file"), count(report.summary.classes, "class"));
    let mut line = format!("Checked {files}, {classes}: {}", if found.is_empty() { "no findings" } else { &found });
    if baselined > 0 {
        line += &format!(" ({baselined} more in the baseline)");
    }
    if report.summary.gave_up > 0 {
        line += &format!("; {} of {} entries spent their budget", report.summary.gave_up, report.summary.entries);
    }
    line + ".\n"
}
