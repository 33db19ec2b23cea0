//! The JDK's three loaders, as the JVM's version and options make them.

use std::path::{Path, PathBuf};

use model::loader::{APP, BOOTSTRAP, Filter, Loader, PLATFORM, Place, Root};

use super::{Jdk, endorsed_in, extensions_in};
use crate::steps::{loader, look, look_only, parent_first};
use crate::storage::root_at;
use crate::{files, sources};

pub(crate) struct Jvm<'a> {
    pub jdk: Option<&'a Jdk>,
    pub version: u16,
    pub options: &'a [String],
    /// What relative paths in the options start from.
    pub folder: &'a Path,
}

impl Jvm<'_> {
    /// Bootstrap, platform and app.
    pub(crate) fn loaders(&self, class_path: &[Root]) -> Vec<Loader> {
        let mut loaders = if self.version <= 8 { self.java_8() } else { self.modular() };
        loaders[BOOTSTRAP].path.extend(self.roots("-Xbootclasspath/a:"));
        for &root in class_path {
            match self.patched_loader(root) {
                Some(index) => {
                    let path = &mut loaders[index].path;
                    path.insert(path.iter().position(|root| matches!(root, Root::Jdk(_))).unwrap_or(0), root);
                }
                None => loaders[APP].path.push(root),
            }
        }
        loaders
    }

    fn java_8(&self) -> Vec<Loader> {
        let prepended = self.values("-Xbootclasspath/p:").into_iter().rev().flat_map(|list| self.paths(list));
        let mut boot: Vec<_> = prepended.map(|path| root_at(&path)).collect();
        boot.extend(self.folder_contents("-Djava.endorsed.dirs=", endorsed_in).unwrap_or_default());
        match self.values("-Xbootclasspath:").last() {
            Some(list) => boot.extend(self.paths(list).iter().map(|path| root_at(path))),
            None => boot.push(Root::Jdk(BOOTSTRAP)),
        }
        let extensions = self.folder_contents("-Djava.ext.dirs=", extensions_in).unwrap_or(vec![Root::Jdk(PLATFORM)]);
        let extension =
            loader("extension", "sun/misc/Launcher$ExtClassLoader", BOOTSTRAP, extensions, parent_first(BOOTSTRAP));
        let app = loader("app", "sun/misc/Launcher$AppClassLoader", PLATFORM, Vec::new(), parent_first(PLATFORM));
        vec![bootstrap(boot), Loader { unordered: vec![extension.path.clone()], ..extension }, app]
    }

    fn modular(&self) -> Vec<Loader> {
        // A package of a module goes straight to that module's loader, even from platform down to app.
        let built_in = |name, class, own, parent, places: [Place; 3]| {
            let packages = self.jdk.iter().flat_map(|jdk| &jdk.packages_by_loader);
            let by_module =
                packages.zip(places).map(|(packages, place)| look_only(Filter::Packages(packages.clone()), place));
            let class = format!("jdk/internal/loader/ClassLoaders${class}");
            loader(name, &class, parent, vec![Root::Jdk(own)], by_module.chain(parent_first(parent)).collect())
        };
        let boot = Place::Ask(BOOTSTRAP);
        let platform =
            built_in("platform", "PlatformClassLoader", PLATFORM, BOOTSTRAP, [boot, Place::Own, Place::PathOf(APP)]);
        let app = built_in("app", "AppClassLoader", APP, PLATFORM, [boot, Place::Ask(PLATFORM), Place::Own]);
        let mut loaders = vec![bootstrap(vec![Root::Jdk(BOOTSTRAP)]), platform, app];
        for (module, list) in self.values("--patch-module=").into_iter().filter_map(|patch| patch.split_once('=')) {
            let index = self.jdk.and_then(|jdk| jdk.loader_of_module(module)).unwrap_or(APP);
            loaders[index].path.splice(0..0, self.paths(list).iter().map(|path| root_at(path)));
        }
        loaders
    }

    /// A system property that an option sets.
    pub(crate) fn property(&self, name: &str) -> Option<&str> {
        self.values(&format!("-D{name}=")).pop()
    }

    /// Whether the JDK has a package (`javax/sql`). Without modules to ask, its name has to tell.
    pub(crate) fn has_package(&self, package: &str) -> bool {
        match self.jdk.filter(|jdk| jdk.version > 8) {
            Some(jdk) => jdk.module_of(package).is_some(),
            None => {
                ["java/", "javax/", "org/ietf/", "org/w3c/", "org/xml/"].iter().any(|start| package.starts_with(start))
            }
        }
    }

    /// The modules of `--module-path`, which app defines.
    pub(crate) fn module_path(&self) -> Vec<Root> {
        let is_module = |path: &PathBuf| files::has_extension(path, "jar") || path.join("module-info.class").is_file();
        let lists = [self.values("--module-path="), self.values("-p=")].concat();
        let entries = lists.into_iter().flat_map(|list| self.paths(list));
        let modules = entries.flat_map(|entry| if is_module(&entry) { vec![entry] } else { files::children(&entry) });
        modules.filter(is_module).map(|path| root_at(&path)).collect()
    }

    /// The loader of the JDK module that a source root declares.
    fn patched_loader(&self, root: Root) -> Option<usize> {
        let Root::Sources(folder) = root else { return None };
        self.jdk?.loader_of_module(&sources::module_name(Path::new(folder.as_str()))?)
    }

    /// What the folders of the last such option hold.
    fn folder_contents(&self, option: &str, entries_in: fn(&Path) -> Vec<Root>) -> Option<Vec<Root>> {
        Some(self.paths(self.values(option).last()?).iter().flat_map(|folder| entries_in(folder)).collect())
    }

    fn roots(&self, option: &str) -> Vec<Root> {
        self.values(option).into_iter().flat_map(|list| self.paths(list)).map(|path| root_at(&path)).collect()
    }

    fn paths(&self, list: &str) -> Vec<PathBuf> {
        let paths = std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty());
        paths.map(|path| files::resolve(self.folder, path)).collect()
    }

    /// The values of an option that starts with `prefix`. In place of an `=`, the value may be the next argument.
    fn values(&self, prefix: &str) -> Vec<&str> {
        let value_at = |index: usize| match self.options[index].strip_prefix(prefix) {
            None if prefix.strip_suffix('=') == Some(&self.options[index]) => {
                self.options.get(index + 1).map(String::as_str)
            }
            value => value,
        };
        (0..self.options.len()).filter_map(value_at).collect()
    }
}

fn bootstrap(path: Vec<Root>) -> Loader {
    Loader { class: None, parent: None, ..loader("bootstrap", "", BOOTSTRAP, path, vec![look(Place::Own)]) }
}
