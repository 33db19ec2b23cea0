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
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

/// The settings of a workspace.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "clinit.toml"))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Keys {
    /// The source folders, in place of those that the build names.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub sources: Option<Vec<Spanned<String>>>,
    /// Jars, class folders and `folder/*`, in order, in place of the build's jars.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub classpath: Option<Vec<Spanned<String>>>,
    /// The version of the JVM that runs the code.
    #[cfg_attr(test, schemars(with = "u16"))]
    java: Option<Spanned<u16>>,
    /// The charset of the sources.
    #[cfg_attr(test, schemars(with = "String"))]
    encoding: Option<Spanned<String>>,
    /// The options that the JVM gets.
    jvm_options: Vec<String>,
    /// The arguments that `main` gets.
    args: Option<Vec<String>>,
    /// The environment variables that are set.
    env: BTreeMap<String, String>,
    /// The files whose findings are hidden, as `.gitignore` patterns.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    exclude: Vec<Spanned<String>>,
    /// A level for each rule that is not to have its own.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Level>"))]
    rules: BTreeMap<String, Spanned<Level>>,
    /// Class loaders that no code of the workspace makes.
    pub loader: Vec<LoaderKeys>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct LoaderKeys {
    /// The name in findings and for `--loader`.
    #[cfg_attr(test, schemars(with = "String"))]
    pub name: Spanned<String>,
    /// `app` (the default), `platform`, `bootstrap`, a container's loader or another of these.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub parent: Option<Spanned<String>>,
    /// Whether the parent is asked before the path is searched, as it is by default.
    #[cfg_attr(test, schemars(with = "Option<Delegation>"))]
    pub delegation: Option<Spanned<Delegation>>,
    /// Jars, `folder/*`, class folders and source folders.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub path: Vec<Spanned<String>>,
    /// In a child-first loader, the names for which the parent is asked first.
    #[serde(default)]
    pub parent_first: Vec<String>,
    /// The names that come only from the parent.
    #[serde(default)]
    pub parent_only: Vec<String>,
    /// In a parent-first loader, the names for which the path is searched first.
    #[serde(default)]
    pub child_first: Vec<String>,
    /// The names for which the parent is never asked.
    #[serde(default)]
    pub hidden: Vec<String>,
    /// The names that come only from the path of another loader.
    #[serde(default)]
    pub imports: Vec<ImportKeys>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ImportKeys {
    /// The name of that loader.
    #[cfg_attr(test, schemars(with = "String"))]
    pub from: Spanned<String>,
    pub names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    pub(crate) fn empty(folder: &Path) -> SettingsFile {
        SettingsFile { folder: folder.to_owned(), keys: Keys::default(), text: String::new() }
    }

    pub(crate) fn read(folder: &Path) -> Result<SettingsFile, Error> {
        let path = folder.join(FILE_NAME);
        let text = match files::read_build_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| Error::at(&path, error))?,
        };
        let mut file = SettingsFile { text, ..SettingsFile::empty(folder) };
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
        Error::in_settings(self.declaration(span), problem)
    }
}

#[test]
fn the_schema_is_that_of_these_types() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../editors/vscode/clinit.schema.json");
    // TOML has no null to offer as a default.
    let without_defaults = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        schema.remove("default");
    });
    let generator = schemars::generate::SchemaSettings::draft07().with_transform(without_defaults).into_generator();
    let schema = serde_json::to_string_pretty(&generator.into_root_schema_for::<Keys>()).unwrap();
    if std::env::var_os("CLINIT_BLESS").is_some() {
        std::fs::write(&path, format!("{schema}\n")).unwrap();
    }
    let [made, kept] = [schema, std::fs::read_to_string(path).unwrap()];
    let [made, kept] = [made, kept].map(|text| serde_json::from_str::<serde_json::Value>(&text).unwrap());
    assert_eq!(made, kept, "run the test with CLINIT_BLESS=1 to write the schema");
}
