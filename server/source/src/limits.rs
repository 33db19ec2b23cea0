//! Which files passed a limit, so that the user learns why a part of one is not analysed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use model::{Name, Span};

use crate::imports::MAX_IMPORTS_ON_DEMAND;
use crate::local_classes::MAX_CLASS_NESTING;
use crate::symbols::{ClassId, MAX_ANCESTORS};
use crate::{Binder, lower};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Nesting,
    CodeLength,
    Operators,
    MethodSize,
    ClassNesting,
    Ancestors,
    Imports,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, limit, unit) = match self {
            Limit::Nesting => ("code nests deeper", syntax::MAX_DEPTH as usize, "levels"),
            Limit::CodeLength => ("a body or initializer is longer", syntax::MAX_CODE_BYTES as usize >> 20, "MB"),
            Limit::Operators => ("an expression is longer", lower::MAX_DEPTH as usize, "operators"),
            Limit::MethodSize => ("a method is larger", lower::MAX_INSTRUCTIONS, "instructions"),
            Limit::ClassNesting => ("local classes nest deeper", MAX_CLASS_NESTING, "levels"),
            Limit::Ancestors => ("a class has more ancestors", MAX_ANCESTORS, "classes"),
            Limit::Imports => ("there are more imports with `*`", MAX_IMPORTS_ON_DEMAND, "imports"),
        };
        write!(f, "{subject} than the limit of {limit} {unit}")
    }
}

/// For each limit, the files that passed it, each with the offset of the first place.
pub type PassedLimits = BTreeMap<Limit, BTreeMap<Name, u32>>;

#[derive(Default)]
pub(crate) struct Record(Mutex<PassedLimits>);

impl Record {
    pub fn note(&self, limit: Limit, file: Name, offset: u32) {
        let mut passed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = passed.entry(limit).or_default().entry(file).or_insert(offset);
        *first = offset.min(*first);
    }
}

impl Binder {
    /// Those of the code that has been bound or lowered so far.
    pub fn passed_limits(&self) -> PassedLimits {
        self.limits.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Without a span, the place is the name of the class.
    pub(crate) fn note_limit(&self, limit: Limit, class: ClassId, span: Option<Span>) {
        if let Some(source) = self.source(class) {
            let span = span.unwrap_or(source.declaration.syntax.name.span);
            self.limits.note(limit, self.file(source.enclosing.file).source.path(), span.start);
        }
    }
}
