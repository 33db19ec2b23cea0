//! `clinit.toml`.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use model::loader::Declaration;
use serde::Deserialize;
use toml::Spanned;

use crate::{Error, files, sources};

pub(crate) const FILE_NAME: &str = "clinit.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Hint,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The names are not checked here; [`Settings::rule_lines`] serves the message about an unknown one.
    pub rules: BTreeMap<String, Level>,
    pub rule_lines: BTreeMap<String, Declaration>,
    pub jvm_options: Vec<String>,
    pub launch: model::Launch,
    exclude: Option<Gitignore>,
}

impl Settings {
    /// Whether `exclude` hides the findings in a file. A relative path starts from the workspace root.
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.exclude.as_ref().is_some_and(|exclude| {
            let relative = path.strip_prefix(exclude.path()).unwrap_or(path);
            !relative.has_root() && exclude.matched_path_or_any_parents(relative, false).is_ignore()
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Keys {
    pub sources: Option<Vec<Spanned<String>>>,
    pub classpath: Option<Vec<Spanned<String>>>,
    java: Option<Spanned<u16>>,
    encoding: Option<Spanned<String>>,
    jvm_options: Vec<String>,
    args: Option<Vec<String>>,
    env: BTreeMap<String, String>,
    exclude: Vec<Spanned<String>>,
    rules: BTreeMap<String, Spanned<Level>>,
    pub loader: Vec<LoaderKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct LoaderKeys {
    pub name: Spanned<String>,
    pub parent: Option<Spanned<String>>,
    pub delegation: Option<Spanned<Delegation>>,
    #[serde(default)]
    pub path: Vec<Spanned<String>>,
    #[serde(default)]
    pub parent_first: Vec<String>,
    #[serde(default)]
    pub parent_only: Vec<String>,
    #[serde(default)]
    pub child_first: Vec<String>,
    #[serde(default)]
    pub hidden: Vec<String>,
    #[serde(default)]
    pub imports: Vec<ImportKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ImportKeys {
    pub from: Spanned<String>,
    pub names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Delegation {
    ParentFirst,
    ChildFirst,
}

/// The file as it was read. A workspace without one has an empty one.
pub(crate) struct SettingsFile {
    pub folder: PathBuf,
    pub keys: Keys,
    text: String,
}

impl SettingsFile {
    pub(crate) fn read(folder: &Path) -> Result<SettingsFile, Error> {
        let path = folder.join(FILE_NAME);
        let text = match files::read_build_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| Error::at(&path, error))?,
        };
        let mut file = SettingsFile { folder: folder.to_owned(), keys: Keys::default(), text };
        file.keys = toml::from_str(&file.text).map_err(|error| {
            file.error(error.span().unwrap_or(0..0), error.message().replace("unknown field", "unknown key"))
        })?;
        Ok(file)
    }

    pub(crate) fn settings(&self) -> Result<Settings, Error> {
        let mut exclude = GitignoreBuilder::new(&self.folder);
        for glob in &self.keys.exclude {
            // `./gen` means `/gen`, which is how a glob is tied to the top folder.
            let text = glob.get_ref();
            let line = if text.starts_with("./") { &text[1..] } else { text };
            exclude.add_line(None, line).map_err(|error| self.error(glob.span(), error))?;
        }
        let rules = self.keys.rules.iter();
        Ok(Settings {
            rules: rules.clone().map(|(rule, level)| (rule.clone(), *level.get_ref())).collect(),
            rule_lines: rules.map(|(rule, level)| (rule.clone(), self.declaration(level.span()))).collect(),
            jvm_options: self.keys.jvm_options.clone(),
            launch: model::Launch { arguments: self.keys.args.clone(), variables: self.keys.env.clone() },
            exclude: Some(exclude.build().map_err(|error| self.error(0..0, error))?),
        })
    }

    pub(crate) fn java(&self) -> Result<Option<u16>, Error> {
        match &self.keys.java {
            Some(java) if !(5..=200).contains(java.get_ref()) => {
                Err(self.error(java.span(), "`java` must be a Java version, such as 8, 17 or 25"))
            }
            java => Ok(java.as_ref().map(|java| *java.get_ref())),
        }
    }

    pub(crate) fn encoding(&self) -> Result<Option<&'static Encoding>, Error> {
        let Some(name) = &self.keys.encoding else { return Ok(None) };
        let unknown = || self.error(name.span(), format!("unknown encoding `{}`", name.get_ref()));
        sources::encoding_named(name.get_ref()).map(Some).ok_or_else(unknown)
    }

    pub(crate) fn declaration(&self, span: Range<usize>) -> Declaration {
        Declaration {
            path: files::path_name(&self.folder.join(FILE_NAME)),
            line: files::line_at(&self.text, span.start),
        }
    }

    pub(crate) fn error(&self, span: Range<usize>, problem: impl std::fmt::Display) -> Error {
        let Declaration { path, line } = self.declaration(span);
        Error::new(format!("{path}:{line}: {problem}"))
    }
}
