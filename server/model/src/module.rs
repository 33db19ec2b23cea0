//! What a `module-info` declares.

use crate::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// With dots: `java.base`.
    pub name: Name,
    pub requires: Vec<Name>,
    /// The part of `requires` that is passed on to readers.
    pub requires_transitive: Vec<Name>,
    /// The part of `requires` that only the compiler needs.
    pub requires_static: Vec<Name>,
    pub exports: Vec<Export>,
    /// At run time an open package counts as exported, and so does each package of an open module.
    pub opens: Vec<Export>,
    pub is_open: bool,
    /// Each service with its providers.
    pub provides: Vec<(Name, Vec<Name>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// With slashes: `java/lang`.
    pub package: Name,
    /// Empty for an export to every module.
    pub to: Vec<Name>,
}
