//! `clinit prove`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use analysis::{Finding, Severity};
use serde_json::json;

use super::args::{Format, Prove};
use super::{Result, check, excerpt, failure_if, open, terminal};
use crate::prove::{self, Prover, Runs, Verdict};
use crate::render::{count, json};

pub fn run(mut options: project::Options, args: &Prove) -> Result {
    let files = take_chosen_files(&mut options.roots);
    let snapshot = open(options)?;
    let runs = Runs { time_limit: Duration::from_secs(args.timeout.into()), arguments: args.arg.clone() };
    let mut prover = Prover::new(snapshot, runs, args.emit.as_deref())?;
    let mut report = check::analyse(snapshot);

    let coverage = snapshot.coverage(&report);
    if let Some(failure) = coverage.failure {
        return Err(failure);
    }
    report.findings.retain(|finding| {
        finding.severity >= Severity::Warning
            && (args.rule.is_empty() || args.rule.iter().any(|rule| rule == finding.rule))
            && is_chosen(finding, &files)
    });

    prove::catch_interrupts()?;
    let bar = terminal::progress_bar("Proving");
    bar.set_length(report.findings.len() as u64);
    let mut document = json::report(snapshot, &report, &coverage);
    let mut verdicts = Vec::new();
    for (index, finding) in report.findings.iter().enumerate() {
        bar.set_position(index as u64);
        let proof = prover.prove(finding);
        if prove::is_interrupted() {
            return Err("interrupted".into());
        }
        verdicts.push(proof.verdict);
        if args.format == Format::Text {
            let text = excerpt::finding(snapshot, finding, &[(proof.verdict.name(), proof.evidence)]);
            bar.suspend(|| terminal::print(&text))?;
        } else {
            document["findings"][index]["proof"] = json!(proof.verdict.name());
            document["findings"][index]["evidence"] = json!(proof.evidence);
        }
    }
    drop(bar);
    terminal::print(&match args.format {
        Format::Text => summary(&verdicts),
        Format::Json => terminal::json_text(&document),
    })?;
    Ok(failure_if(verdicts.contains(&Verdict::Reproduced)))
}

/// Removes the Java files that lie in one of the folders, or without folders in the current one. They need the
/// rest of that workspace to run.
pub fn take_chosen_files(roots: &mut Vec<PathBuf>) -> Vec<PathBuf> {
    let mut folders: Vec<_> = roots.iter().filter(|root| root.is_dir()).cloned().collect();
    let is_current = folders.is_empty();
    if is_current {
        folders.push(".".into());
    }
    let folders: Vec<_> = folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let mut files = Vec::new();
    roots.retain(|root| {
        let file = root.canonicalize().ok().filter(|file| {
            file.extension().is_some_and(|extension| extension == "java")
                && folders.iter().any(|folder| file.starts_with(folder))
        });
        files.extend(file.clone());
        file.is_none()
    });
    if is_current && !files.is_empty() {
        roots.push(".".into());
    }
    files
}

/// Whether a finding names one of the chosen files or folders, if there are any.
pub fn is_chosen(finding: &Finding, files: &[PathBuf]) -> bool {
    let mut paths = finding.places().filter_map(|place| Path::new(place.path().as_str()).canonicalize().ok());
    files.is_empty() || paths.any(|path| files.iter().any(|chosen| path.starts_with(chosen)))
}

fn summary(verdicts: &[Verdict]) -> String {
    let tally = |wanted: Verdict| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    let mut line = format!("Reproduced {} of {}", tally(Verdict::Reproduced), count(verdicts.len(), "finding"));
    if let skipped @ 1.. = tally(Verdict::NotAttempted) {
        line += &format!("; {skipped} not attempted");
    }
    line + ".\n"
}
