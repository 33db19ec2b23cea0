//! The values of constant fields (JLS 4.12.4).

use dashmap::DashMap;
use model::{Constant, Flags};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use syntax::ast;

use super::FieldId;
use crate::walk::has_constant_form;
use crate::{Binder, bind};

pub(super) type Verdicts = DashMap<FieldId, bool, FxBuildHasher>;

/// What keeps a field from being known as a constant.
#[derive(Clone, Copy)]
enum Source {
    Variable,
    Unresolved,
}

impl Binder {
    /// No field on a cycle is constant, nor any that depends on one, so the answer is the same from every start.
    pub(crate) fn constant(&self, field: FieldId) -> Option<&Constant> {
        self.known_constant(field).unwrap_or_else(|| {
            self.evaluate(field);
            self.known_constant(field).flatten()
        })
    }

    /// `None` for a field that has yet to be evaluated.
    pub(crate) fn known_constant(&self, field: FieldId) -> Option<Option<&Constant>> {
        let symbol = self.field(field);
        if !symbol.flags.contains(Flags::FINAL) {
            return Some(None);
        }
        self.binary_field(field).map(|binary| &binary.constant).or(symbol.facts().constant.get()).map(Option::as_ref)
    }

    /// Without recursion, because constants can be defined by one another in a chain of any length.
    fn evaluate(&self, first: FieldId) {
        let (mut pending, mut postponed) = (SmallVec::<[_; 4]>::from_elem(first, 1), FxHashSet::default());
        while let Some(field) = pending.pop() {
            if self.known_constant(field).is_some() {
                continue;
            }
            let value = self.written_constant(field).map_or(Ok(None), |it| bind::constant_value(self, field, &it));
            match value {
                Err(needed) if postponed.insert(field) => pending.extend([field].into_iter().chain(needed)),
                // A field that still waits for others when its turn comes again is on a cycle.
                value => _ = self.field(field).facts().constant.set(value.unwrap_or(None)),
            }
        }
    }

    fn written_constant(&self, field: FieldId) -> Option<ast::Expr> {
        let source = self.source(field.class).filter(|_| self.field(field).flags.contains(Flags::FINAL))?;
        constant_initializer(self.text_of(source), self.field_syntax(field)?)
    }

    /// Whether a field is not a constant, whatever the names that did not bind would mean.
    pub(crate) fn is_certainly_variable(&self, field: FieldId) -> bool {
        self.leads_to(field, &self.symbols.certainly_variable, Source::Variable)
    }

    /// Whether a field that is not known to be a constant is one if some names that did not bind are.
    pub(crate) fn may_be_constant(&self, field: FieldId) -> bool {
        self.constant(field).is_none()
            && self.written_constant(field).is_some()
            && !self.is_certainly_variable(field)
            && self.leads_to(field, &self.symbols.reads_unresolved, Source::Unresolved)
    }

    /// Follows the fields that a field's initializer reads. `known` keeps the verdicts.
    fn leads_to(&self, field: FieldId, known: &Verdicts, wanted: Source) -> bool {
        let (mut pending, mut readers) = (vec![field], FxHashMap::from_iter([(field, None)]));
        while let Some(field) = pending.pop() {
            let verdict = known.get(&field).map(|verdict| *verdict);
            if verdict == Some(false) || self.constant(field).is_some() {
                continue;
            }
            let value = self.written_constant(field).filter(|_| verdict.is_none());
            let (reads, has_unresolved) =
                value.as_ref().map(|value| bind::fields_read(self, field, value)).unwrap_or_default();
            let is_it = match wanted {
                Source::Variable => value.is_none(),
                Source::Unresolved => has_unresolved,
            };
            if is_it || verdict == Some(true) {
                for it in std::iter::successors(Some(field), |read| readers[read]) {
                    known.insert(it, true);
                }
                return true;
            }
            for read in reads {
                readers.entry(read).or_insert_with(|| {
                    pending.push(read);
                    Some(field)
                });
            }
        }
        for it in readers.into_keys() {
            known.insert(it, false);
        }
        false
    }
}

/// The initializer of a field, if the field's type and the initializer's form allow a constant.
pub(crate) fn constant_initializer(text: &str, field: &ast::FieldDecl) -> Option<ast::Expr> {
    let has_constant_type = match &field.ty {
        ast::Type::Primitive(..) => true,
        ast::Type::Named(segments, _) => segments.last().is_some_and(|last| last.name.name == "String"),
        _ => false,
    };
    let value = syntax::parse_initializer(text, field.initializer.filter(|_| has_constant_type)?.span);
    has_constant_form(&value).then_some(value)
}
