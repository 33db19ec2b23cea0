//! A record of accepted findings, so that an old codebase fails only on new ones.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use analysis::Finding;
use serde::{Deserialize, Serialize};

use super::{Result, excerpt};
use crate::engine::Snapshot;

const VERSION: u64 = 1;

/// How many findings of each kind are accepted.
#[derive(Default)]
pub struct Baseline(BTreeMap<Key, usize>);

/// What identifies a finding. It holds no line number, so it survives when code moves within its file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    path: String,
    rule: String,
    /// The classes and the field that the fault is about.
    subject: String,
    /// The reported code without its spaces. Where there is no source, the message without its line numbers.
    code: String,
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u64,
    findings: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    key: Key,
    count: u32,
}

impl Baseline {
    pub fn of(snapshot: &Snapshot, findings: &[Finding]) -> Baseline {
        Baseline::counting(findings.iter().map(|finding| (Key::of(snapshot, finding), 1)))
    }

    fn counting(keys: impl Iterator<Item = (Key, u32)>) -> Baseline {
        let mut baseline = Baseline::default();
        keys.for_each(|(key, count)| *baseline.0.entry(key).or_default() += count as usize);
        baseline
    }

    pub fn read(path: &Path) -> Result<Baseline> {
        let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
        text.and_then(|text| Baseline::parse(&text))
            .map_err(|problem| format!("cannot read the baseline {}: {problem}", path.display()))
    }

    fn parse(text: &str) -> Result<Baseline> {
        let document: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
        if let Some(version) = document["version"].as_u64().filter(|&version| version != VERSION) {
            return Err(format!("it has format version {version}, and this clinit reads version {VERSION}"));
        }
        let file: File = serde_json::from_value(document).map_err(|error| error.to_string())?;
        Ok(Baseline::counting(file.findings.into_iter().map(|record| (record.key, record.count))))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let findings = self.0.iter().map(|(key, &count)| Record { key: key.clone(), count: count as u32 }).collect();
        replace_file(path, &File { version: VERSION, findings })
            .map_err(|error| format!("cannot write the baseline {}: {}", path.display(), error.kind()))
    }

    /// Whether the finding is accepted. Each record accepts only as many findings as it counted.
    pub fn take(&mut self, snapshot: &Snapshot, finding: &Finding) -> bool {
        let left = self.0.get_mut(&Key::of(snapshot, finding)).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    }

    pub fn len(&self) -> usize {
        self.0.values().sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Key {
    fn of(snapshot: &Snapshot, finding: &Finding) -> Key {
        let witness = &finding.witness;
        let subject: Vec<_> = witness.classes.iter().chain(&witness.field).map(|name| name.binary()).collect();
        let code = match excerpt::marked_line(snapshot, finding.place) {
            Some([_, marked, _]) => marked.split_whitespace().collect(),
            None => without_line_numbers(&finding.message),
        };
        let path = portable(&snapshot.display_path(&finding.place.path())).to_owned();
        Key { path, rule: finding.rule.to_owned(), subject: subject.join(" "), code }
    }
}

/// A file outside the workspace goes by its name alone, because its folder differs between machines.
fn portable(path: &str) -> &str {
    if Path::new(path).is_relative() {
        return path;
    }
    let file = path.split_once("!/").map_or(path, |(archive, _)| archive);
    &path[file.rfind(std::path::is_separator).map_or(0, |slash| slash + 1)..]
}

fn without_line_numbers(message: &str) -> String {
    message.split(':').map(|part| part.trim_start_matches(|letter: char| letter.is_ascii_digit())).collect()
}

/// A reader sees the old file or the new one, never a part.
fn replace_file(path: &Path, content: &File) -> std::io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let create = |draft: &Path| std::fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    writeln!(draft, "{}", serde_json::to_string_pretty(content)?)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_hold_nothing_that_moves() {
        assert_eq!(without_line_numbers("made at Main.java:12"), without_line_numbers("made at Main.java:7"));
        let jar = std::path::absolute("repository/a.jar").unwrap();
        assert_eq!(portable(&format!("{}!/p/C.class", jar.display())), "a.jar!/p/C.class");
        assert_eq!(portable("lib/a.jar!/p/C.class"), "lib/a.jar!/p/C.class");
    }
}
