//! A run that tries out one fault of the call graph: an instruction throws, and the trace tells what becomes of that.

use model::Name;
use model::ir::Inst;
use rustc_hash::FxHashSet;

use super::{ClassId, EventId, Flow, Machine, Native, Refusal};

pub(crate) struct Trial<'w> {
    pub faulty: &'w Inst,
    pub thrown: Name,
    /// Each time that it ran.
    pub hits: Vec<EventId>,
    /// The names of the methods that were called and not followed.
    pub skipped: FxHashSet<Name>,
}

impl<'w> Machine<'w> {
    #[inline]
    pub(super) fn try_out(&mut self, inst: &'w Inst) -> Flow<()> {
        let hit = self.next_event();
        let Some(trial) = self.trial.as_mut().filter(|trial| std::ptr::eq(trial.faulty, inst)) else { return Ok(()) };
        trial.hits.push(hit);
        let thrown = trial.thrown;
        Err(self.refuse(Refusal::Unlinkable { thrown }))
    }

    pub(super) fn note_skipped(&mut self, method: Name) {
        self.trial.iter_mut().for_each(|trial| _ = trial.skipped.insert(method));
    }

    /// Whether code that is not followed holds an object or a lambda of one of these classes.
    pub fn has_let_out(&self, is_among: impl Fn(Name) -> bool) -> bool {
        let is_among = |&class: &ClassId| is_among(self.classes[class].name);
        self.objects.ids().filter_map(|id| self.object(id)).any(|object| match object.native {
            _ if !object.escaped => false,
            Native::Closure(lambda) => is_among(&lambda.host),
            _ => self.classes[object.class].supertypes.iter().any(is_among),
        })
    }
}
