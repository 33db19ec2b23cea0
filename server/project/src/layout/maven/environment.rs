//! What Maven takes from outside the POMs: its options, the machine and the JVM.

use std::env;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::pom::expanded;
use crate::version::{Range, Version};
use crate::xml::Element;
use crate::{Jdk, files};

pub(super) const OPTION_FILES: [&str; 2] = [".mvn/maven.config", ".mvn/wrapper/maven-wrapper.properties"];

pub(super) struct Environment {
    pub repository: PathBuf,
    /// From `-D` and the active profiles of `settings.xml`. In the workspace they win over a POM's own properties.
    pub user_properties: FxHashMap<String, String>,
    /// Whether the class path is ordered by depth, as from Maven 3.10 on.
    pub breadth_first: bool,
    /// From `-P` and `settings.xml`.
    profiles: Vec<String>,
    java_version: String,
}

impl Environment {
    /// `top` is the folder of the topmost POM.
    pub(super) fn new(top: &Path, java: u16) -> Environment {
        let [options, wrapper] = OPTION_FILES.map(|file| files::read_build_file(&top.join(file)).unwrap_or_default());
        let [jvm_options, arguments] = ["MAVEN_OPTS", "MAVEN_ARGS"].map(|name| env::var(name).unwrap_or_default());
        let lines = [&jvm_options, &arguments].into_iter().map(String::as_str).chain(options.lines());
        let mut words = lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
        let (mut user_properties, mut profiles) = (FxHashMap::default(), Vec::new());
        let mut settings = env::home_dir().unwrap_or_default().join(".m2/settings.xml");
        while let Some(word) = words.next() {
            let Some((flag, attached)) = option(word) else { continue };
            let value = if attached.is_empty() { words.next().unwrap_or_default() } else { attached };
            match flag {
                "-s" => settings = files::resolve(top, value),
                "-P" => profiles.extend(value.split(',').map(str::to_owned)),
                _ => {
                    let (name, value) = value.split_once('=').unwrap_or((value, "true"));
                    user_properties.insert(name.to_owned(), value.trim_matches('"').to_owned());
                }
            }
        }
        let wrapped =
            wrapper.rsplit_once("apache-maven-").and_then(|(_, rest)| rest.split('-').next()).map(Version::parse);
        let breadth_first = match user_properties.get("aether.system.dependencyVisitor") {
            Some(order) => order == "levelOrder",
            None => wrapped.is_some_and(|version| version >= Version::parse("3.10")),
        };
        let settings = Element::read(&settings).unwrap_or_default();
        profiles.extend(settings.list("activeProfiles").iter().map(|profile| profile.text.clone()));
        let listed =
            user_properties.get("maven.repo.local").map(String::as_str).or(settings.text_at("localRepository"));
        let repository = files::resolve(top, local_repository(listed, top));
        let java_version = if java <= 8 { format!("1.{java}") } else { java.to_string() };
        let mut environment = Environment { repository, user_properties, breadth_first, profiles, java_version };
        for profile in environment.active_profiles(&settings, Some(top)).into_iter().rev() {
            for property in profile.list("properties") {
                environment.user_properties.entry(property.name.clone()).or_insert_with(|| property.text.clone());
            }
        }
        environment
    }

    /// A property that no POM sets.
    pub(super) fn property(&self, name: &str) -> Option<String> {
        self.user_properties.get(name).cloned().or_else(|| match name {
            "java.version" | "java.specification.version" => Some(self.java_version.clone()),
            "java.home" => Some(Jdk::find()?.home.to_str()?.to_owned()),
            "user.home" => Some(env::home_dir()?.to_str()?.to_owned()),
            "settings.localRepository" => Some(self.repository.to_str()?.to_owned()),
            "os.name" => Some(os_name().to_owned()),
            "os.arch" => Some(os_arch().to_owned()),
            // What the widespread os-maven-plugin sets.
            "os.detected.name" => Some(env::consts::OS.replace("macos", "osx")),
            "os.detected.arch" => Some(env::consts::ARCH.replace("aarch64", "aarch_64")),
            "os.detected.classifier" => {
                Some(format!("{}-{}", self.property("os.detected.name")?, self.property("os.detected.arch")?))
            }
            _ => env::var(name.strip_prefix("env.").filter(|name| !name.is_empty())?).ok(),
        })
    }

    /// The active profiles of a POM. `folder` is that of the module being built, if the POM is read for one.
    pub(super) fn active_profiles<'a>(&self, pom: &'a Element, folder: Option<&Path>) -> Vec<&'a Element> {
        let is_named = |profile: &Element, signs: &[&str]| {
            let names = |option: &String| signs.iter().any(|sign| option.strip_prefix(sign) == profile.text_at("id"));
            folder.is_some() && profile.at("id").is_some() && self.profiles.iter().any(names)
        };
        let is_activated = |profile: &Element| {
            let mut conditions =
                profile.list("activation").iter().filter_map(|condition| self.holds(pom, condition, folder)).peekable();
            conditions.peek().is_some() && conditions.all(|holds| holds)
        };
        let allowed = pom.list("profiles").iter().filter(|profile| !is_named(profile, &["!", "-"]));
        let active: Vec<_> =
            allowed.clone().filter(|profile| is_named(profile, &["", "+", "?"]) || is_activated(profile)).collect();
        if !active.is_empty() {
            return active;
        }
        allowed.filter(|profile| profile.text_at("activation/activeByDefault") == Some("true")).collect()
    }

    /// `None` for an element that is no condition.
    fn holds(&self, pom: &Element, condition: &Element, folder: Option<&Path>) -> Option<bool> {
        Some(match condition.name.as_str() {
            "jdk" => {
                // An installed JDK is some update of its version: after `17`, and before `18`.
                let (installed, text) = (format!("{}.0.999", self.java_version), condition.text.as_str());
                let open_end = if text.ends_with([']', ')']) || text.contains(',') { "" } else { ",)" };
                match Range::parse(&format!("{text}{open_end}")) {
                    Some(range) => range.contains(&Version::parse(&installed)),
                    None => negatable(text, |prefix| installed.starts_with(prefix)),
                }
            }
            "os" => !condition.children.is_empty() && condition.children.iter().all(is_this_os),
            "property" => {
                let name = condition.text_at("name").unwrap_or_default();
                let actual = self.property(name.trim_start_matches('!'));
                match condition.text_at("value") {
                    Some(value) => negatable(value, |value| actual.as_deref() == Some(value)),
                    None => negatable(name, |_| actual.as_ref().is_some_and(|value| !value.is_empty())),
                }
            }
            "file" => condition.children.first().zip(folder).is_some_and(|(test, folder)| {
                let value = |name: &str| match name {
                    "basedir" | "project.basedir" => Some(".".to_owned()),
                    _ => self.property(name).or_else(|| Some(pom.at("properties")?.text_at(name)?.to_owned())),
                };
                let path = expanded(&test.text, value);
                folder.join(path).exists() == (test.name == "exists")
            }),
            _ => return None,
        })
    }
}

/// The short form of an option that matters here, and the value that is attached to it.
fn option(word: &str) -> Option<(&'static str, &str)> {
    let forms = [("-D", "--define"), ("-P", "--activate-profiles"), ("-s", "--settings")];
    forms.into_iter().find_map(|(short, long)| {
        let attached = word.strip_prefix(long).map(|rest| rest.trim_start_matches('=')).or(word.strip_prefix(short))?;
        Some((short, attached))
    })
}

fn local_repository(listed: Option<&str>, top: &Path) -> String {
    listed
        .unwrap_or("${user.home}/.m2/repository")
        .replace("${user.home}", &env::home_dir().unwrap_or_default().to_string_lossy())
        .replace("${maven.multiModuleProjectDirectory}", &top.to_string_lossy())
}

fn negatable(text: &str, test: impl Fn(&str) -> bool) -> bool {
    text.strip_prefix('!').map_or_else(|| test(text), |text| !test(text))
}

fn is_this_os(test: &Element) -> bool {
    let name = os_name().to_ascii_lowercase();
    negatable(&test.text.to_ascii_lowercase(), |wanted| match (test.name.as_str(), wanted) {
        ("family", "unix") => cfg!(unix),
        ("family", _) => name.contains(wanted),
        ("name", _) => name == wanted,
        ("arch", _) => os_arch() == wanted,
        _ => false,
    })
}

fn os_name() -> &'static str {
    match env::consts::OS {
        "linux" => "Linux",
        "macos" => "Mac OS X",
        "windows" => "Windows",
        other => other,
    }
}

fn os_arch() -> &'static str {
    if cfg!(all(target_arch = "x86_64", not(target_os = "macos"))) { "amd64" } else { env::consts::ARCH }
}
