//! A record of accepted findings, so that an old codebase fails only on new ones.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use analysis::{Finding, Place};
use serde::{Deserialize, Serialize};

use super::Result;
use crate::engine::Snapshot;
use crate::render::printable;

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
    /// The start of the reported code, without its spaces. Where there is no source, the message without its line
    /// numbers, which only tells apart findings that are otherwise alike.
    code: String,
}

/// The ways in which a record can stand for a finding that it does not equal, closest first.
#[derive(Clone, Copy)]
enum Likeness {
    /// The code is wrapped differently, or the message has other words.
    SamePlace,
    /// The recorded place has become a step of the witness.
    PlaceInWitness,
    /// The fault is shown at another place, but concerns the same field or the same cycle of classes.
    SameCause,
}

/// A finding, with what its comparison to records needs.
struct Candidate {
    key: Key,
    /// The reported place, then those of the witness.
    places: Vec<PlaceText>,
}

struct PlaceText {
    path: String,
    /// `None` in a class file or a build file.
    code: Option<String>,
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
        for (key, count) in keys {
            *baseline.0.entry(key).or_default() += count as usize;
        }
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

    /// Drops the findings that are recorded, and returns how many recorded ones were not found. A record accepts only
    /// as many findings as it counted, and the most alike first, so that what is left is what is new.
    pub fn remove_accepted(mut self, snapshot: &Snapshot, findings: &mut Vec<Finding>) -> usize {
        findings.retain(|finding| !self.take(&Key::of(snapshot, finding)));
        for likeness in [Likeness::SamePlace, Likeness::PlaceInWitness, Likeness::SameCause] {
            if self.0.is_empty() {
                break;
            }
            findings.retain(|finding| {
                let candidate = Candidate::of(snapshot, finding);
                let alike = self.0.keys().filter(|record| candidate.is_like(record, likeness));
                let closest = alike.max_by_key(|record| record.code.len()).cloned();
                !closest.is_some_and(|record| self.take(&record))
            });
        }
        self.0.values().sum()
    }

    /// Uses up one count of a record, if it has any.
    fn take(&mut self, key: &Key) -> bool {
        let Some(left) = self.0.remove(key) else { return false };
        if left > 1 {
            self.0.insert(key.clone(), left - 1);
        }
        left > 0
    }
}

impl Key {
    fn of(snapshot: &Snapshot, finding: &Finding) -> Key {
        let witness = &finding.witness;
        let subject: Vec<_> = witness.classes.iter().chain(&witness.field).map(|name| name.binary()).collect();
        let place = PlaceText::of(snapshot, finding.place);
        let code = match &place.code {
            // An edit in the body of a lambda or an anonymous class makes no other finding of the code around it.
            Some(code) => code.split_inclusive('{').next().unwrap_or_default().split_whitespace().collect(),
            None => without_line_numbers(&finding.message),
        };
        Key { path: place.path, rule: finding.rule.to_owned(), subject: subject.join(" "), code }
    }

    fn names(&self) -> BTreeSet<&str> {
        self.subject.split_whitespace().collect()
    }
}

impl Candidate {
    fn of(snapshot: &Snapshot, finding: &Finding) -> Candidate {
        let places = finding.places().map(|place| PlaceText::of(snapshot, place)).collect();
        Candidate { key: Key::of(snapshot, finding), places }
    }

    fn is_like(&self, record: &Key, likeness: Likeness) -> bool {
        if record.rule != self.key.rule {
            return false;
        }
        let recorded = record.names();
        let found = self.key.names();
        // A finding that merges several is about the classes of each.
        let shares_subject = recorded.is_subset(&found) || found.is_subset(&recorded);
        match likeness {
            Likeness::SamePlace => shares_subject && self.places[0].fits(record),
            Likeness::PlaceInWitness => shares_subject && self.places.iter().any(|place| place.fits(record)),
            // One class alone can be the subject of faults that have nothing else in common.
            Likeness::SameCause => recorded == found && found.len() > 1,
        }
    }
}

impl PlaceText {
    fn of(snapshot: &Snapshot, place: Place) -> PlaceText {
        let path = portable(&snapshot.display_path(&place.path())).to_owned();
        let code = place.source_span().and_then(|span| {
            let file = snapshot.source(place.path().as_str().as_ref())?;
            let text = file.text().get(span.start as usize..span.end as usize)?;
            Some(text.split(['\n', '\r']).map(printable).collect::<Vec<_>>().join(" "))
        });
        PlaceText { path, code }
    }

    fn fits(&self, record: &Key) -> bool {
        self.path == record.path && self.code.as_ref().is_none_or(|code| starts_with_tokens(code, &record.code))
    }
}

/// Whether `code` starts with `start`, which has no spaces, other than in the middle of a name.
fn starts_with_tokens(code: &str, start: &str) -> bool {
    let mut rest = code;
    for letter in start.chars() {
        match rest.trim_start().strip_prefix(letter) {
            Some(after) => rest = after,
            None => return false,
        }
    }
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    !(start.ends_with(is_in_name) && rest.starts_with(is_in_name))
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
    fn a_recorded_first_line_fits_the_code_however_it_is_wrapped() {
        assert!(starts_with_tokens("Lib .run( 1, 2)", "Lib.run(1,"));
        assert!(starts_with_tokens("new Part()", "new"));
        assert!(!starts_with_tokens("Lib.runAll()", "Lib.run"));
        assert!(!starts_with_tokens("Lib.run(3)", "Lib.run(1,"));
    }

    #[test]
    fn keys_hold_nothing_that_moves() {
        assert_eq!(without_line_numbers("made at Main.java:12"), without_line_numbers("made at Main.java:7"));
        let jar = std::path::absolute("repository/a.jar").unwrap();
        assert_eq!(portable(&format!("{}!/p/C.class", jar.display())), "a.jar!/p/C.class");
        assert_eq!(portable("lib/a.jar!/p/C.class"), "lib/a.jar!/p/C.class");
    }
}
