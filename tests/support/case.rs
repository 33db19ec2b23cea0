//! The txtar format of `tests/cases/README.md`.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::{Folder, files_under, repository};

/// Text by relative path.
pub type Files = BTreeMap<String, String>;

pub struct Case {
    /// Its path below `tests/cases`, without the extension.
    pub name: String,
    header: String,
    pub expected: Vec<Expectation>,
    /// Lines that the faulty program prints.
    pub shows: String,
    pub faulty: Files,
    pub fixed: Option<Files>,
}

#[derive(Debug)]
pub struct Expectation {
    /// Alternatives, between `|`.
    pub rules: String,
    /// A path and a line, or `None` for anywhere.
    pub place: Option<(String, u64)>,
}

impl Expectation {
    /// `finding` is as in the JSON of `check`.
    pub fn is_met_by(&self, finding: &serde_json::Value) -> bool {
        let mut places = finding["related"].as_array().unwrap().iter().chain([finding]);
        self.rules.split('|').any(|rule| finding["rule"] == rule)
            && self
                .place
                .as_ref()
                .is_none_or(|(path, line)| places.any(|at| at["path"] == *path && at["line"] == *line))
    }
}

impl Case {
    pub fn all() -> Vec<Case> {
        Case::under(&repository().join("tests/cases"))
    }

    pub fn under(top: &Path) -> Vec<Case> {
        let read = |path: &Path| {
            let name = path.strip_prefix(top).ok()?.to_str()?.strip_suffix(".txtar")?.replace('\\', "/");
            Some(Case::parse(name, &fs::read_to_string(path).unwrap()))
        };
        files_under(top).iter().filter_map(|path| read(path)).collect()
    }

    pub fn parse(name: String, text: &str) -> Case {
        let (mut header, mut expected) = (String::new(), Vec::new());
        let mut sections: Vec<(&str, String)> = Vec::new();
        for line in text.split_inclusive('\n') {
            if let Some(path) = line.strip_prefix("-- ").and_then(|rest| rest.trim_end().strip_suffix(" --")) {
                sections.push((path, String::new()));
            } else if let Some((path, content)) = sections.last_mut() {
                let Some((code, marker)) = line.split_once("//~") else {
                    *content += line;
                    continue;
                };
                *content += &format!("{}\n", code.trim_end());
                let place = Some((path.to_string(), content.lines().count() as u64));
                expected.extend(expectations(marker, place).filter(|_| !path.starts_with("fixed/")));
            } else {
                expected.extend(expectations(line.strip_prefix("Expect:").unwrap_or_default(), None));
                header += line;
            }
        }
        let shows =
            sections.iter().find(|(path, _)| *path == "shows").map(|(_, text)| text.clone()).unwrap_or_default();
        let (mut faulty, mut overlay) = (Files::new(), Files::new());
        for (path, content) in sections.into_iter().filter(|(path, _)| *path != "shows") {
            match path.strip_prefix("fixed/") {
                Some(path) => overlay.insert(path.to_owned(), content),
                None => faulty.insert(path.to_owned(), content),
            };
        }
        let fixed = (!overlay.is_empty()).then(|| faulty.clone().into_iter().chain(overlay).collect());
        Case { name, header, expected, shows, faulty, fixed }
    }

    /// The rest of the header's line that starts with `key`.
    pub fn says(&self, key: &str) -> Option<&str> {
        self.header.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
    }
}

fn expectations(marker: &str, place: Option<(String, u64)>) -> impl Iterator<Item = Expectation> {
    marker.split_whitespace().map(move |rules| Expectation { rules: rules.to_owned(), place: place.clone() })
}

/// Writes the files, builds the jars and drops the jars' sources. Builds are cached, because javac is slow.
pub fn lay_out(files: &Files) -> Folder {
    let Some(script) = files.get("build.sh") else { return Folder::with(files) };
    let mut hasher = DefaultHasher::new();
    (files, std::env::var_os("JAVA_HOME"), include_str!("mod.rs")).hash(&mut hasher);
    let cached = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("case-{:016x}", hasher.finish()));
    if cached.exists() {
        return Folder::copy_of(&cached);
    }
    let folder = Folder::with(files);
    folder.shell(&format!("{script}\nrm -rf vendor build.sh"));
    // A copy would hold the file in place of the link.
    if files_under(folder.path()).iter().any(|file| file.is_symlink()) {
        return folder;
    }
    let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for file in files_under(folder.path()) {
        super::write(&draft.path().join(file.strip_prefix(folder.path()).unwrap()), fs::read(&file).unwrap());
    }
    // This fails only if another test has stored the same build meanwhile.
    let _ = fs::rename(draft.path(), cached);
    folder
}
