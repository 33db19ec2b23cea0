//! The machine's second opinion on a fault. The call graph knows no values, so it takes branches that are never taken
//! and misses a `catch` around a callback. A run from the fault's root that can follow the whole path decides.

use model::Name;
use model::ir::Inst;

use super::graph::Graph;
use super::reach::{Edge, Reach, StepKind};
use super::resolution::Fault;
use crate::machine::{Fact, Machine, Mode, Trial};

/// What the machine may spend on one fault, and on how many.
const TRIAL_STEPS: u64 = 50_000;
pub(super) const MAX_TRIALS: usize = 200;

impl<'w> Graph<'w> {
    /// Whether the root of a fault's path returns, and on the way either handles the error or never comes to it.
    pub fn is_refuted(&self, fault: &Fault, reach: Reach<'w>) -> Option<bool> {
        let path = self.path_to(reach);
        // A class is verified by the instruction that starts it.
        let faulty: &Inst = path.iter().find_map(|site| site.inst)?;
        let (mut classes, mut methods, mut is_deferred) = (Vec::<Name>::new(), Vec::new(), false);
        for site in &path {
            let StepKind::Method(method, edge) = self.steps[site.step].kind else { return None };
            classes.push(self.resolver.m.classes[method.class].name);
            methods.push(self.resolver.m.method(method).name);
            is_deferred |= site.is_in_lambda || matches!(edge, Edge::Callback | Edge::Closure);
        }
        let entry = self.entry_at(*path.last()?)?;
        let mut m = Machine::new(self.resolver.world, Mode { steps: TRIAL_STEPS, ..Mode::checking(entry.action) });
        m.trial =
            Some(Trial { faulty, thrown: fault.error.thrown_class(), hits: Vec::new(), skipped: Default::default() });
        let is_whole = m.run(entry) && !m.gave_up() && !m.met_long_chain;
        let Trial { hits, skipped, .. } = m.trial.take()?;
        let is_handled = |hit| {
            m.events_from(hit).any(|(_, event)| matches!(event.fact, Fact::Handled { refusal, .. } if refusal == hit))
        };
        let may_come_later = methods.iter().any(|method| skipped.contains(method))
            || is_deferred && m.has_let_out(|class| classes.contains(&class));
        Some(is_whole && !may_come_later && hits.into_iter().all(is_handled))
    }
}
