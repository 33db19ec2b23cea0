//! Java syntax trees to class summaries and IR, bound and desugared as javac does it.
//!
//! `symbols` describes classes from source and from class files alike, and `types` relates their types. `bind` turns
//! one method's syntax into a typed `tree`, which `lower` turns into IR. `summary` presents a class to the rest of
//! the program. Each step runs on demand. Deeply nested code needs a large stack.

mod annotations;
mod bind;
mod cursor;
mod file;
mod fingerprint;
mod forward;
mod imports;
mod limits;
mod local_classes;
mod loggers;
mod lower;
mod memo;
mod scope;
mod summary;
mod symbols;
mod tree;
mod types;
mod walk;

use std::sync::{Arc, Weak};

pub use file::SourceFile;
pub use limits::{Limit, PassedLimits};
use model::{Class, Name};
use symbols::{ClassId, Symbols};

pub enum Found {
    Source(Arc<SourceFile>),
    Binary(Arc<Class>),
}

/// The compile class path of one module.
pub trait Environment: Send + Sync {
    /// A source file answers to its top-level classes only, and always as the same `Arc`. A class file answers to
    /// any binary name.
    fn find(&self, class: Name) -> Option<Found>;

    /// The packages that `import module` brings in, with slashes.
    fn exported_packages(&self, module: Name) -> Vec<Name>;
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The version of javac whose desugaring to follow.
    pub java: u16,
}

/// Binds the sources of one module in one snapshot. Every cache is lazy, and any thread may ask.
///
/// Its classes lower their bodies through it, so it must live as long as they are used.
pub struct Binder {
    this: Weak<Binder>,
    environment: Arc<dyn Environment>,
    options: Options,
    symbols: Symbols,
    limits: limits::Record,
}

impl Binder {
    pub fn new(environment: Arc<dyn Environment>, options: Options) -> Arc<Binder> {
        let (symbols, limits) = Default::default();
        Arc::new_cyclic(|this| Binder { this: this.clone(), environment, options, symbols, limits })
    }

    /// Any class that `file` compiles to, by binary name. It is the same `Arc` each time.
    pub fn class(&self, file: &Arc<SourceFile>, name: Name) -> Option<Arc<Class>> {
        let (id, simple) = (self.file_id(file), name.unqualified());
        let ends = simple.match_indices('$').map(|(end, _)| end).chain([simple.len()]);
        let hosts =
            ends.filter_map(|end| file.class_index(&simple[..end])).map(|index| self.top_level_class(id, index));
        let mut hosts = hosts.filter(|&host| name.starts_with(self.symbol(host).name.as_str()));
        hosts.find_map(|host| match self.class_within(host, name) {
            Some(class) => self.summary(class),
            None => self.helper_summary(host, name),
        })
    }

    /// The top-level and member classes. This parses no body.
    pub fn declared_classes(&self, file: &Arc<SourceFile>) -> Vec<Name> {
        self.declared_in(file).into_iter().map(|class| self.symbol(class).name).collect()
    }

    /// Every class, local, anonymous and synthetic ones included. This binds the code that declares or needs them.
    pub fn all_classes(&self, file: &Arc<SourceFile>) -> Vec<Name> {
        let names = self.top_level_classes(file).flat_map(|host| {
            let written = self.classes_under(host, &|_| true).into_iter().map(|class| self.symbol(class).name);
            written.chain(self.helpers(host).iter().map(|helper| helper.name))
        });
        names.collect()
    }

    fn declared_in(&self, file: &Arc<SourceFile>) -> Vec<ClassId> {
        self.top_level_classes(file).flat_map(|host| self.classes_under(host, &|_| false)).collect()
    }
}
