//! The installed JDK: where it is, and which of its loaders defines what.

mod image;
mod loader_map;
pub(crate) mod loaders;
pub(crate) mod search;

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::Name;
use model::loader::{APP, LoaderIndex, Root};
use rustc_hash::{FxHashMap, FxHashSet};

use self::image::Image;
use crate::storage::root_at;
use crate::{Entry, Error, files};

/// Java 8's default boot class path, in order. Only Azul's builds have the last.
const BOOT_JARS: [&str; 7] = ["resources.jar", "rt.jar", "jsse.jar", "jce.jar", "charsets.jar", "jfr.jar", "cat.jar"];

pub struct Jdk {
    pub home: PathBuf,
    pub version: u16,
    classes: Classes,
    module_by_package: FxHashMap<&'static str, (Name, LoaderIndex)>,
    packages_by_loader: [Arc<FxHashSet<Name>>; 3],
}

enum Classes {
    Image(Image),
    /// Java 8: the jars of each loader.
    Jars([Vec<Root>; 3]),
}

impl Jdk {
    /// The JDK at `JAVA_HOME`, else that of the `java` on `PATH`.
    pub fn find() -> Option<Jdk> {
        search::find(&env::current_dir().unwrap_or_default(), &mut Vec::new())
    }

    pub fn open(home: &Path) -> Result<Jdk, Error> {
        let bundled = home.join("Contents/Home");
        let home = if bundled.is_dir() { &bundled } else { home };
        if home.join("lib/modules").is_file() {
            return Jdk::with_image(home)
                .map_err(|error| Error::at(home, format!("the JDK's `lib/modules` cannot be read: {error}")));
        }
        let lib = [home.join("jre/lib"), home.join("lib")].into_iter().find(|lib| lib.join("rt.jar").is_file());
        let lib = lib.ok_or_else(|| Error::at(home, "not a JDK: it has neither `lib/modules` nor `jre/lib/rt.jar`"))?;
        let boot = BOOT_JARS.iter().map(|jar| lib.join(jar)).filter(|jar| jar.is_file());
        let boot = endorsed_in(&lib.join("endorsed")).into_iter().chain(boot.map(|jar| root_at(&jar))).collect();
        let extensions = extensions_in(&lib.join("ext"));
        Ok(Jdk::new(home, 8, Classes::Jars([boot, extensions, Vec::new()]), FxHashMap::default()))
    }

    fn with_image(home: &Path) -> io::Result<Jdk> {
        let damaged = || io::Error::other("it is no module image");
        let image = Image::open(&home.join("lib/modules")).ok_or_else(damaged)?;
        let object = image.read("/java.base/java/lang/Object.class")?.ok_or_else(damaged)?;
        let major = object.get(6..).and_then(<[u8]>::first_chunk).map(|bytes| u16::from_be_bytes(*bytes));
        let version = major.and_then(|major| major.checked_sub(44)).ok_or_else(damaged)?;
        let map_class = loader_map::CLASSES.iter().find_map(|class| image.read(class).ok()?);
        let loaders = map_class.as_deref().and_then(loader_map::read);
        let loaders = loaders.ok_or_else(|| io::Error::other("it does not say which loader defines each module"))?;
        let module_by_package = image.packages().map(|(package, module)| {
            (Name::from_binary(package).as_str(), (Name::new(module), loaders.get(module).copied().unwrap_or(APP)))
        });
        let module_by_package = module_by_package.collect();
        Ok(Jdk::new(home, version, Classes::Image(image), module_by_package))
    }

    fn new(
        home: &Path,
        version: u16,
        classes: Classes,
        module_by_package: FxHashMap<&'static str, (Name, LoaderIndex)>,
    ) -> Jdk {
        let packages_by_loader = std::array::from_fn(|loader| {
            let defined = module_by_package.iter().filter(|(_, module)| module.1 == loader);
            Arc::new(defined.map(|(&package, _)| Name::new(package)).collect())
        });
        Jdk { home: home.to_owned(), version, classes, module_by_package, packages_by_loader }
    }

    /// Such as `17.0.15` or `1.8.0_392`.
    pub(crate) fn full_version(&self) -> Option<String> {
        let release = files::read_build_file(&self.home.join("release")).ok()?;
        Some(release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"').to_owned())
    }

    /// The module that holds a package (`java/lang`), and its loader. Java 8 has no modules.
    pub fn module_of(&self, package: &str) -> Option<(Name, LoaderIndex)> {
        self.module_by_package.get(package).copied()
    }

    /// Whether one of the JDK's loaders may have classes in a package.
    pub fn may_have_package(&self, loader: LoaderIndex, package: &str) -> bool {
        self.jars(loader).is_some() || self.module_of(package).is_some_and(|(_, definer)| definer == loader)
    }

    /// The bytes of a module's `module-info.class`.
    pub fn module_info(&self, module: &str) -> Option<Arc<[u8]>> {
        self.resource(&format!("/{module}/module-info.class")).ok()?
    }

    pub fn loader_of_module(&self, module: &str) -> Option<LoaderIndex> {
        match self.module_by_package.values().find(|(name, _)| *name == module) {
            Some(&(_, loader)) => Some(loader),
            // A module that only gathers others has no packages.
            None => self.module_info(module).map(|_| APP),
        }
    }

    /// The jars of a loader, on Java 8.
    pub(crate) fn jars(&self, loader: LoaderIndex) -> Option<&[Root]> {
        match &self.classes {
            Classes::Jars(jars) => jars.get(loader).map(Vec::as_slice),
            Classes::Image(_) => None,
        }
    }

    /// Reads from the image, if one of `loader`'s modules has the entry.
    pub(crate) fn read(&self, loader: LoaderIndex, entry: &str) -> Result<Option<Entry>, Error> {
        let module = entry.rsplit_once('/').and_then(|(package, _)| self.module_of(package));
        let Some((module, _)) = module.filter(|module| module.1 == loader) else { return Ok(None) };
        let resource = format!("/{module}/{entry}");
        Ok(self.resource(&resource)?.map(|bytes| Entry { bytes, path: Name::new(&format!("jrt:{resource}")) }))
    }

    /// Reads `/module/entry` from the image.
    pub(crate) fn resource(&self, name: &str) -> Result<Option<Arc<[u8]>>, Error> {
        let Classes::Image(image) = &self.classes else { return Ok(None) };
        image.read(name).map_err(|error| Error::at(format!("jrt:{name}"), error))
    }

    /// What [`Jdk::read`] finds for a loader, sorted.
    pub(crate) fn entries(&self, loader: LoaderIndex) -> Vec<String> {
        let Classes::Image(image) = &self.classes else { return Vec::new() };
        let entry_of = |resource: String| {
            let (module, entry) = resource.strip_prefix('/')?.split_once('/')?;
            let holder = self.module_of(entry.rsplit_once('/')?.0)?;
            (holder.0 == module && holder.1 == loader).then(|| entry.to_owned())
        };
        let mut entries: Vec<_> = image.names().filter_map(entry_of).collect();
        entries.sort_unstable();
        entries
    }
}

/// What Java 8's bootstrap loader takes from an endorsed folder.
fn endorsed_in(folder: &Path) -> Vec<Root> {
    let is_archive = |path: &&PathBuf| files::has_extension(path, "jar") || files::has_extension(path, "zip");
    files::children(folder).iter().filter(is_archive).map(|path| root_at(path)).collect()
}

/// What Java 8's extension loader takes from a folder: whatever it can open, so also an `a.jar.old`.
fn extensions_in(folder: &Path) -> Vec<Root> {
    let starts_as_zip = |path: &Path| {
        let mut magic = [0; 2];
        files::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && &magic == b"PK"
    };
    let is_entry = |path: &&PathBuf| path.is_dir() || files::has_extension(path, "jar") || starts_as_zip(path);
    files::children(folder).iter().filter(is_entry).map(|path| root_at(path)).collect()
}
