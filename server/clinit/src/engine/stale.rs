//! What an edit of source files makes stale.

use std::collections::BTreeSet;

use model::Name;
use model::loader::Root;
use project::Unit;
use rustc_hash::FxHashSet;

use super::inputs::Inputs;

pub(super) struct Stale {
    pub files: FxHashSet<Name>,
    /// The units that can see one of the files.
    pub touched: BTreeSet<usize>,
    /// The units that can see a changed declaration, or code that is bound against one.
    pub redeclared: BTreeSet<usize>,
}

impl Stale {
    /// `declares_same` says whether only the bodies of a file have changed.
    pub fn of(inputs: &Inputs, files: &FxHashSet<Name>, declares_same: impl Fn(Name) -> bool) -> Stale {
        let mut edited = FxHashSet::default();
        let mut rebound = FxHashSet::default();
        for &file in files {
            edited.extend(inputs.roots_holding(file));
            if !declares_same(file) {
                rebound.extend(inputs.roots_holding(file));
            }
        }
        let units = &inputs.project.units;
        let seeing =
            |roots: &FxHashSet<Root>| BTreeSet::from_iter((0..units.len()).filter(|&unit| sees(&units[unit], roots)));
        let mut redeclared = BTreeSet::new();
        while !rebound.is_empty() {
            let more = &seeing(&rebound) - &redeclared;
            rebound = more.iter().flat_map(|&unit| &units[unit].own).copied().collect();
            rebound.retain(|root| matches!(root, Root::Sources(_)));
            redeclared.extend(more);
        }
        Stale { files: files.clone(), touched: &seeing(&edited) | &redeclared, redeclared }
    }
}

fn sees(unit: &Unit, roots: &FxHashSet<Root>) -> bool {
    let running = unit.loaders.iter().flat_map(|loader| &loader.path);
    unit.compile_path.iter().chain(running).any(|root| matches!(root, Root::Sources(_)) && roots.contains(root))
}
