//! The names that a compilation unit sees: its own classes, its package and its imports (JLS 6.4.1 and 7.5).

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use model::{Flags, Name, name};
use rustc_hash::FxHashMap;
use syntax::ast::{Ident, Import, ImportKind, TypeKind};

use crate::file::{conventional_class_name, in_package, joined};
use crate::memo::cached;
use crate::symbols::{ClassId, FileId};
use crate::{Binder, Limit, SourceFile};

/// Each is tried for each name that the file does not declare.
pub(crate) const MAX_IMPORTS_ON_DEMAND: usize = 1_000;

pub(crate) struct FileScope {
    pub source: Arc<SourceFile>,
    pub classes: Box<[OnceLock<ClassId>]>,
    /// For each import, the class that it names or takes members from.
    imported: Box<[OnceLock<Option<ClassId>>]>,
    module_packages: OnceLock<Vec<Name>>,
    simple_names: Mutex<FxHashMap<Name, Option<ClassId>>>,
}

impl FileScope {
    pub fn new(source: Arc<SourceFile>) -> FileScope {
        FileScope {
            classes: source.classes.iter().map(|_| OnceLock::new()).collect(),
            imported: source.unit.imports.iter().map(|_| OnceLock::new()).collect(),
            module_packages: OnceLock::new(),
            simple_names: Mutex::default(),
            source,
        }
    }

    fn imports(&self, kind: ImportKind) -> impl Iterator<Item = (usize, &Import)> {
        self.source.unit.imports.iter().enumerate().filter(move |(_, import)| import.kind == kind)
    }

    fn single_imports(&self, kind: ImportKind, name: Name) -> impl Iterator<Item = (usize, &Import)> {
        self.imports(kind).filter(move |(_, import)| import.path.last().is_some_and(|last| last.name == name))
    }
}

impl Binder {
    /// The class that a simple name denotes outside all classes of a file.
    pub(crate) fn class_in_file(&self, file: FileId, name: Name) -> Option<ClassId> {
        let cache = || self.file(file).simple_names.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = cache().get(&name) {
            return known;
        }
        let found = self.named_class(file, name).or_else(|| self.class_on_demand(file, name));
        if !self.is_resolving_header() {
            cache().insert(name, found);
        }
        found
    }

    fn named_class(&self, file: FileId, name: Name) -> Option<ClassId> {
        let scope = self.file(file);
        if let Some(index) = scope.source.class_index(&name) {
            return Some(self.top_level_class(file, index));
        }
        if let Some((index, import)) = scope.single_imports(ImportKind::Type, name).next() {
            let missing = || self.missing_class(conventional_class_name(&import.path));
            return Some(self.imported_class(file, index).unwrap_or_else(missing));
        }
        let mut owners = self.static_imports(file, name);
        owners
            .find_map(|owner| self.member_class(owner, name))
            .or_else(|| self.class_in_package(file, &scope.source.package(), name))
    }

    fn class_on_demand(&self, file: FileId, name: Name) -> Option<ClassId> {
        let scope = self.file(file);
        if let Some((_, import)) = scope.imports(ImportKind::TypeOnDemand).nth(MAX_IMPORTS_ON_DEMAND) {
            self.limits.note(Limit::Imports, scope.source.path(), import.span.start);
            return self.language_class(name);
        }
        let package = scope.source.package();
        let is_visible = |class: &ClassId| {
            let symbol = self.symbol(*class);
            symbol.flags.contains(Flags::PUBLIC)
                || !symbol.flags.contains(Flags::PRIVATE) && package == symbol.name.package()
        };
        let types =
            scope.imports(ImportKind::TypeOnDemand).map(|(index, import)| match self.imported_class(file, index) {
                Some(owner) => self.declared_member_class(owner, name),
                None => self.find_class(in_package(&joined(&import.path, "/"), &name)),
            });
        let language = std::iter::once_with(|| self.language_class(name));
        let statics = self.static_imports_on_demand(file).map(|owner| self.member_class(owner, name));
        types.chain(language).chain(statics).flatten().find(is_visible).or_else(|| {
            let packages = self.module_packages(scope).iter();
            packages.filter_map(|package| self.find_class(in_package(package, &name))).find(is_visible)
        })
    }

    fn module_packages<'a>(&self, scope: &'a FileScope) -> &'a [Name] {
        cached(&scope.module_packages, || {
            let is_compact = scope.source.classes.iter().any(|class| class.syntax.kind == TypeKind::Implicit);
            let modules = scope.imports(ImportKind::Module).map(|(_, import)| joined(&import.path, "."));
            let modules = modules.chain(is_compact.then(|| name!("java.base")));
            modules.flat_map(|module| self.environment.exported_packages(module)).collect()
        })
        .as_slice()
    }

    /// A top-level class. The file's own come first, even if the class path has others of the same name.
    pub(crate) fn class_in_package(&self, file: FileId, package: &str, name: Name) -> Option<ClassId> {
        let source = &self.file(file).source;
        let own = source.class_index(&name).filter(|_| source.package() == package);
        own.map(|index| self.top_level_class(file, index)).or_else(|| self.find_class(in_package(package, &name)))
    }

    /// The classes that a member of this name is imported from by name.
    pub(crate) fn static_imports(&self, file: FileId, name: Name) -> impl Iterator<Item = ClassId> {
        self.file(file).single_imports(ImportKind::Static, name).map(move |(index, import)| {
            self.imported_class(file, index).unwrap_or_else(|| self.missing_class(joined(&import.path, "/")))
        })
    }

    pub(crate) fn static_imports_on_demand(&self, file: FileId) -> impl Iterator<Item = ClassId> {
        let imports = self.file(file).imports(ImportKind::StaticOnDemand);
        imports.filter_map(move |(index, _)| self.imported_class(file, index))
    }

    fn imported_class(&self, file: FileId, index: usize) -> Option<ClassId> {
        let scope = self.file(file);
        if let Some(&known) = scope.imported[index].get() {
            return known;
        }
        let Import { kind, path, .. } = &scope.source.unit.imports[index];
        let found = self.canonical_class(file, &path[..path.len() - usize::from(*kind == ImportKind::Static)]);
        if found.is_none() && self.is_resolving_header() { None } else { *scope.imported[index].get_or_init(|| found) }
    }

    /// The class that a fully qualified name denotes.
    pub(crate) fn canonical_class(&self, file: FileId, path: &[Ident]) -> Option<ClassId> {
        let mut package = path.first()?.name.to_string();
        for (index, part) in path.iter().enumerate().skip(1) {
            if let Some(class) = self.class_in_package(file, &package, part.name) {
                return path[index + 1..].iter().try_fold(class, |outer, part| self.member_class(outer, part.name));
            }
            package.extend(["/", &part.name]);
        }
        None
    }
}
