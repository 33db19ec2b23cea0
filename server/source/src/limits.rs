//! Which files passed a limit, so that the user learns why a part of one is not analysed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use model::{Name, Span};
use rustc_hash::FxHashMap;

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
    ComputedStrings,
    LargeMethods,
    /// Not a matter of size, but it leaves code unknown just as the others do.
    InvalidCode,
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
            Limit::ComputedStrings => ("long computed constants are in all larger", STRING_BYTES.total >> 20, "MB"),
            Limit::LargeMethods => ("large methods are in all larger", INSTRUCTIONS.total, "instructions"),
            Limit::InvalidCode => return f.write_str("code is not valid Java"),
        };
        write!(f, "{subject} than the limit of {limit} {unit}")
    }
}

/// A bound on the sum of a module's large parts of one kind. Each is within its own limit, yet many exhaust memory.
pub(crate) struct Allowance {
    limit: Limit,
    /// A smaller part is not counted, so that no ordinary code is refused however much there is of it.
    counts_from: usize,
    total: usize,
}

pub(crate) const STRING_BYTES: Allowance =
    Allowance { limit: Limit::ComputedStrings, counts_from: 4 << 10, total: 64 << 20 };
pub(crate) const INSTRUCTIONS: Allowance =
    Allowance { limit: Limit::LargeMethods, counts_from: 50_000, total: 2_000_000 };

/// What has been granted of one [`Allowance`].
#[derive(Default)]
struct Spending {
    /// By the class and offset of each part, because code may be bound more than once.
    parts: FxHashMap<(ClassId, u32), usize>,
    total: usize,
}

/// For each limit, the files that passed it, each with the offset of the first place.
pub type PassedLimits = BTreeMap<Limit, BTreeMap<Name, u32>>;

#[derive(Default)]
pub(crate) struct Record {
    passed: Mutex<PassedLimits>,
    spent: Mutex<BTreeMap<Limit, Spending>>,
}

impl Record {
    pub fn note(&self, limit: Limit, file: Name, offset: u32) {
        let mut passed = self.passed.lock().unwrap_or_else(PoisonError::into_inner);
        let first = passed.entry(limit).or_default().entry(file).or_insert(offset);
        *first = offset.min(*first);
    }
}

impl Binder {
    /// Those of the code that has been bound or lowered so far.
    pub fn passed_limits(&self) -> PassedLimits {
        self.limits.passed.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether the part at `span` may be kept. If not, the limit is noted.
    pub(crate) fn grant(&self, allowance: &Allowance, class: ClassId, span: Span, size: usize) -> bool {
        if size < allowance.counts_from {
            return true;
        }
        let mut spent = self.limits.spent.lock().unwrap_or_else(PoisonError::into_inner);
        let spending = spent.entry(allowance.limit).or_default();
        let granted = spending.parts.entry((class, span.start)).or_default();
        let more = size.saturating_sub(*granted);
        if spending.total + more > allowance.total {
            self.note_limit(allowance.limit, class, Some(span));
            return false;
        }
        *granted += more;
        spending.total += more;
        true
    }

    /// Without a span, the place is the name of the class.
    pub(crate) fn note_limit(&self, limit: Limit, class: ClassId, span: Option<Span>) {
        if let Some(source) = self.source(class) {
            let span = span.unwrap_or(source.declaration.syntax.name.span);
            self.limits.note(limit, self.file(source.enclosing.file).source.path(), span.start);
        }
    }
}
