//! The one fault that is found while names are bound, not by a run.

use crate::{Name, Span};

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
}
