//! How a build merges a module and its dependencies into one jar, whichever plugin does it.

use model::loader::{Declaration, Root};
use model::packaging::{MergedJar, Merger, Part, Relocation};
use regex_lite::Regex;

use crate::Storage;
use crate::layout::Layout;

pub(crate) const SERVICE_FILES: &str = "META-INF/services/**";
pub(crate) const LOG4J_PLUGINS: &str = "**/Log4j2Plugins.dat";
pub(crate) const SIGNATURE_FILES: [&str; 4] = ["META-INF/*.SF", "META-INF/*.DSA", "META-INF/*.RSA", "META-INF/*.EC"];

/// A plugin's configuration.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub merger: Merger,
    pub declared_at: Declaration,
    /// The dependencies that go in, by `group:artifact`.
    pub artifacts: Selection,
    pub filters: Vec<FileFilter>,
    /// The files that a transformer takes care of.
    pub transformed: Vec<Pattern>,
    pub relocations: Vec<Relocation>,
    pub keeps_first: bool,
    /// Other modules get the merged jar in place of the plain one.
    pub replaces_jar: bool,
}

#[derive(Clone)]
pub(crate) struct FileFilter {
    pub artifact: Pattern,
    pub files: Selection,
}

#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// Empty for everything.
    pub includes: Vec<Pattern>,
    pub excludes: Vec<Pattern>,
}

/// One that cannot be read matches everything.
#[derive(Clone)]
pub(crate) struct Pattern(Option<Regex>);

impl Pattern {
    /// An Ant pattern for paths, or Maven's `%regex[...]`.
    pub(crate) fn of_files(text: &str) -> Pattern {
        if text.contains("${") {
            return Pattern(None);
        }
        if let Some(regex) = text.strip_prefix("%regex[").and_then(|rest| rest.strip_suffix(']')) {
            return Pattern::of_regex(regex);
        }
        let mut text = text.replace('\\', "/").trim_start_matches('/').to_owned();
        if text.ends_with('/') {
            text += "**";
        }
        let segment =
            |segment| if segment == "**" { "(/.*)?".to_owned() } else { format!("/{}", wildcards(segment, '/')) };
        Pattern(Regex::new(&format!("^{}$", text.split('/').map(segment).collect::<String>())).ok())
    }

    pub(crate) fn of_regex(regex: &str) -> Pattern {
        Pattern(Regex::new(&format!("^/(?:{regex})$")).ok())
    }

    /// `group`, `group:artifact` or a longer form, of which the type and classifier are taken to match.
    pub(crate) fn of_artifacts(text: &str) -> Pattern {
        let mut parts = text.split(':').map(|part| wildcards(if part.is_empty() { "*" } else { part }, ':'));
        let mut next = || parts.next().unwrap_or_else(|| ".*".to_owned());
        Pattern::of_regex(&format!("{}:{}(:.*)?", next(), next()))
    }

    fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(&format!("/{text}")))
    }
}

/// A regular expression for text with `*` and `?`, neither of which matches the separator.
fn wildcards(text: &str, separator: char) -> String {
    regex_lite::escape(text).replace("\\*", &format!("[^{separator}]*")).replace("\\?", &format!("[^{separator}]"))
}

impl Selection {
    fn has(&self, text: &str) -> bool {
        let is_included = self.includes.is_empty() || self.includes.iter().any(|pattern| pattern.matches(text));
        is_included && !self.excludes.iter().any(|pattern| pattern.matches(text))
    }
}

impl Recipe {
    pub(crate) fn new(merger: Merger, declared_at: Declaration) -> Recipe {
        Recipe {
            merger,
            declared_at,
            artifacts: Selection::default(),
            filters: Vec::new(),
            transformed: Vec::new(),
            relocations: Vec::new(),
            keeps_first: false,
            replaces_jar: false,
        }
    }

    /// Drops files from every part.
    pub(crate) fn exclude(&mut self, files: impl IntoIterator<Item = Pattern>) {
        let files = Selection { includes: Vec::new(), excludes: files.into_iter().collect() };
        self.filters.push(FileFilter { artifact: Pattern(None), files });
    }

    /// The roots of a layout that go into the jar.
    pub(crate) fn roots(&self, layout: &Layout) -> Vec<Root> {
        let mut roots = layout.class_path();
        roots.retain(|&root| coordinates(layout, root).is_none_or(|artifact| self.artifacts.has(artifact)));
        roots
    }

    pub(crate) fn merged_jar(&self, layout: &Layout, storage: &Storage) -> MergedJar {
        let mut parts = Vec::new();
        for root in self.roots(layout) {
            let artifact = coordinates(layout, root).unwrap_or(&layout.build.artifact);
            let filters: Vec<_> = self.filters.iter().filter(|filter| filter.artifact.matches(artifact)).collect();
            // A build copies nothing from among the sources.
            let entries = if matches!(root, Root::Sources(_)) { Ok(Vec::new()) } else { storage.entries(root) };
            let mut copied = entries.unwrap_or_default();
            copied.retain(|entry| {
                !entry.ends_with(".class")
                    && (entry.starts_with("META-INF/") || !entry.contains('/'))
                    && filters.iter().all(|filter| filter.files.has(entry))
                    && !self.transformed.iter().any(|pattern| pattern.matches(entry))
            });
            parts.push(Part { root, copied });
        }
        MergedJar { merger: self.merger, declared_at: self.declared_at, parts, keeps_first: self.keeps_first }
    }
}

fn coordinates(layout: &Layout, root: Root) -> Option<&str> {
    layout.dependencies.get(&root)?.coordinates.as_deref()
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn matches_files_as_ant_does() {
        for pattern in ["META-INF/*.SF", "**/*.SF", "META-INF/", "/META-INF/**", "META-INF/?.SF", "%regex[.*\\.SF]"] {
            assert!(Pattern::of_files(pattern).matches("META-INF/A.SF"), "{pattern}");
        }
        for pattern in ["*.SF", "META-INF", "META-INF/*.sf", "META-INF/*/*.SF"] {
            assert!(!Pattern::of_files(pattern).matches("META-INF/A.SF"), "{pattern}");
        }
    }

    #[test]
    fn matches_artifacts_by_group_and_name() {
        for pattern in ["*:*", "*", "org.b", "org.*:prov", "org.b:prov:jar:*"] {
            assert!(Pattern::of_artifacts(pattern).matches("org.b:prov:1"), "{pattern}");
        }
        assert!(!Pattern::of_artifacts("org.b:pro").matches("org.b:prov:1"));
    }
}
