//! The options that Maven would start with, from `.mvn` and the environment's variables.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::files;

pub(super) const MAVEN_CONFIG: &str = ".mvn/maven.config";
pub(super) const JVM_CONFIG: &str = ".mvn/jvm.config";

#[derive(Default)]
pub(super) struct Options {
    /// Maven's own `-D`.
    pub user_properties: FxHashMap<String, String>,
    /// The JVM's `-D`.
    pub system_properties: FxHashMap<String, String>,
    pub profiles: Vec<String>,
    pub user_settings: Option<String>,
    pub global_settings: Option<String>,
}

impl Options {
    /// `root` is the folder that has `.mvn`.
    pub(super) fn read(root: &Path, variables: &FxHashMap<String, String>) -> Options {
        let words_of = |file: &str, variable: &str| {
            let text = files::read_build_file(&root.join(file)).unwrap_or_default();
            let lines = text.lines().filter(|line| !line.starts_with('#'));
            let lines = lines.chain(variables.get(variable).map(String::as_str));
            lines.flat_map(str::split_whitespace).map(|word| word.replace('"', "")).collect::<Vec<_>>().into_iter()
        };
        let mut options = Options::default();
        for word in words_of(JVM_CONFIG, "MAVEN_OPTS") {
            options.system_properties.extend(word.strip_prefix("-D").map(definition));
        }
        let mut words = words_of(MAVEN_CONFIG, "MAVEN_ARGS");
        while let Some(word) = words.next() {
            let Some((flag, attached)) = option(&word) else { continue };
            let value = if attached.is_empty() { words.next().unwrap_or_default() } else { attached.to_owned() };
            match flag {
                "-s" => options.user_settings = Some(value),
                "-gs" => options.global_settings = Some(value),
                "-P" => options.profiles.extend(value.split(',').map(str::to_owned)),
                _ => options.user_properties.extend([definition(&value)]),
            }
        }
        options
    }
}

/// The folder of the `mvn` on `PATH`, else `MAVEN_HOME`.
pub(super) fn maven_home(variables: &FxHashMap<String, String>) -> Option<PathBuf> {
    let home_of = |folder: PathBuf| Some(folder.join("mvn").canonicalize().ok()?.parent()?.parent()?.to_owned());
    let on_path = variables.get("PATH").and_then(|path| std::env::split_paths(path).find_map(home_of));
    on_path.filter(|home| home.join("conf").is_dir()).or_else(|| variables.get("MAVEN_HOME").map(PathBuf::from))
}

/// The short form of an option that matters here, and the value that is attached to it.
fn option(word: &str) -> Option<(&'static str, &str)> {
    let forms = [("-D", "--define"), ("-P", "--activate-profiles"), ("-s", "--settings"), ("-gs", "--global-settings")];
    forms.into_iter().find_map(|(short, long)| {
        let attached = word.strip_prefix(long).or(word.strip_prefix(short))?;
        Some((short, attached.trim_start_matches('=')))
    })
}

fn definition(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, "true"));
    (name.to_owned(), value.to_owned())
}
