//! Finding the JDK that `java` would start.

use std::env;
use std::path::{Path, PathBuf};

use super::Jdk;
use crate::{Error, files};

/// The `java` on macOS's `PATH` is a stub that looks here.
const MACOS_JDKS: &str = "/Library/Java/JavaVirtualMachines";

/// The JDK at `JAVA_HOME`, else that of the `java` on `PATH` when it is run in `folder`. A notice says what was
/// passed over.
pub(crate) fn find(folder: &Path, notices: &mut Vec<String>) -> Option<Jdk> {
    let launcher = format!("java{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let launchers = env::split_paths(&path).map(|folder| folder.join(&launcher)).filter(|file| file.is_file());
    let java_home =
        env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).and_then(|home| std::path::absolute(home).ok());
    let on_path = launchers.filter(|launcher| !(cfg!(target_os = "macos") && launcher == Path::new("/usr/bin/java")));
    let named = java_home.into_iter().map(|home| Jdk::open(&home));
    let started = on_path.map(|launcher| started_by(&launcher, folder));
    let installed = files::children(Path::new(MACOS_JDKS)).into_iter().rev().map(|home| Jdk::open(&home));

    let mut passed_over = None;
    for candidate in named.chain(started).chain(installed) {
        match candidate {
            Ok(jdk) => {
                let taken = jdk.home.display();
                notices.extend(passed_over.map(|error| {
                    format!("{error}; the JDK at {taken} is read instead, so set JAVA_HOME if that is not the one")
                }));
                return Some(jdk);
            }
            Err(error) => drop(passed_over.get_or_insert(error)),
        }
    }
    notices.extend(passed_over.map(|error| error.to_string()));
    None
}

/// A version manager's shim is not run, since the workspace can point it at any program.
fn started_by(launcher: &Path, folder: &Path) -> Result<Jdk, Error> {
    let manager = launcher.parent().filter(|shims| shims.ends_with("shims")).and_then(Path::parent);
    let managed =
        manager.and_then(|manager| chosen_by_jenv(manager, folder).or_else(|| chosen_by_asdf(manager, folder)));
    let around = || Some(launcher.canonicalize().ok()?.parent()?.parent()?.to_owned());
    let is_jdk =
        |home: &PathBuf| ["lib/modules", "lib/rt.jar", "jre", "Contents"].iter().any(|sign| home.join(sign).exists());
    let home = managed.or_else(around).filter(is_jdk);
    Jdk::open(&home.ok_or_else(|| Error::at(launcher, "this is a script or stub, and which JDK it starts is unknown"))?)
}

fn chosen_by_jenv(manager: &Path, folder: &Path) -> Option<PathBuf> {
    let mut choices = folder.ancestors().map(|folder| folder.join(".java-version")).chain([manager.join("version")]);
    let version =
        env::var("JENV_VERSION").ok().or_else(|| choices.find_map(|file| files::read_build_file(&file).ok()))?;
    installed(&manager.join("versions"), version.trim())
}

fn chosen_by_asdf(manager: &Path, folder: &Path) -> Option<PathBuf> {
    let chosen_in = |folder: &Path| {
        let tools = files::read_build_file(&folder.join(".tool-versions")).ok()?;
        Some(tools.lines().find_map(|line| line.strip_prefix("java "))?.split_whitespace().next()?.to_owned())
    };
    let home = env::home_dir();
    let version =
        env::var("ASDF_JAVA_VERSION").ok().or_else(|| folder.ancestors().chain(home.as_deref()).find_map(chosen_in))?;
    installed(&manager.join("installs/java"), &version)
}

/// The version comes from the workspace, and `prove` runs the JDK, so it may only pick among what is installed.
fn installed(versions: &Path, version: &str) -> Option<PathBuf> {
    files::children(versions).into_iter().find(|home| files::file_name(home) == version)
}
