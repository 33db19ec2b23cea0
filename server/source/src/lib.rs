//! Java syntax trees to class summaries and IR.

use std::sync::Arc;

use model::{Class, Module, Name, Span};

/// One version of a `.java` file. It is immutable, so snapshots share it.
pub struct SourceFile {
    path: Name,
    text: Arc<str>,
}

impl SourceFile {
    pub fn parse(path: Name, text: Arc<str>) -> SourceFile {
        SourceFile { path, text }
    }

    pub fn path(&self) -> Name {
        self.path
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// With slashes; empty for the unnamed package.
    pub fn package(&self) -> Name {
        Name::new("")
    }

    /// Internal names, a compact file's implicit class included.
    pub fn top_level_classes(&self) -> Vec<Name> {
        Vec::new()
    }

    pub fn module(&self) -> Option<Module> {
        None
    }

    pub fn has_errors(&self) -> bool {
        false
    }

    /// Equal for two versions of a file when nothing differs that binding another file can see.
    pub fn interface_hash(&self) -> u64 {
        0
    }
}

pub enum Found {
    Source(Arc<SourceFile>),
    Binary(Arc<Class>),
}

/// The compile class path of one module.
pub trait Environment: Send + Sync {
    /// A source file answers to its top-level classes only, a class file to any binary name.
    fn find(&self, class: Name) -> Option<Found>;

    /// The packages that `import module` brings in, with slashes.
    fn exported_packages(&self, module: Name) -> Vec<Name>;
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The version of javac whose desugaring to follow.
    pub java: u16,
}

/// Binds the sources of one module in one snapshot. Every cache is lazy.
pub struct Binder {
    _environment: Arc<dyn Environment>,
    _options: Options,
}

impl Binder {
    pub fn new(environment: Arc<dyn Environment>, options: Options) -> Arc<Binder> {
        Arc::new(Binder { _environment: environment, _options: options })
    }

    /// Any class that `file` compiles to, by binary name.
    pub fn class(&self, _file: &Arc<SourceFile>, _name: Name) -> Option<Arc<Class>> {
        None
    }

    /// The top-level and member classes. This parses no body.
    pub fn declared_classes(&self, _file: &Arc<SourceFile>) -> Vec<Name> {
        Vec::new()
    }

    /// Every class, local, anonymous and synthetic ones included.
    pub fn all_classes(&self, _file: &Arc<SourceFile>) -> Vec<Name> {
        Vec::new()
    }

    pub fn forward_references(&self, _file: &Arc<SourceFile>) -> Vec<ForwardReference> {
        Vec::new()
    }

    /// The class that the type name at `offset` denotes.
    pub fn type_at(&self, _file: &Arc<SourceFile>, _offset: u32) -> Option<(Span, Name)> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForwardKind {
    Forward,
    SelfReference,
    EnumStatic,
}

/// A use of a field that javac rejects (JLS 8.3.3 and 8.9.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ForwardReference {
    pub kind: ForwardKind,
    pub class: Name,
    pub field: Name,
    pub read: Span,
    /// The field's name.
    pub declaration: Span,
    /// The whole declaration, from its modifiers to its `;`.
    pub declaration_extent: Span,
    /// The whole member that holds the read.
    pub user_extent: Span,
}
