//! What happens to a loader over its life: the locks and native libraries that it takes, its end, and what then
//! still holds it.

mod calls;
mod closing;
mod deployment;
mod endless_loops;
mod fixed_paths;
mod holds;
mod keepers;
mod libraries;
mod locks;
mod packages;
mod skipped_code;
mod survivors;

use rustc_hash::FxHashMap;

pub(crate) use self::closing::LateUse;
pub(crate) use self::holds::{Hold, HoldKind};
pub(crate) use self::keepers::{Keeper, KeeperRoot};
pub(crate) use self::locks::LockOrder;
use super::{LoaderId, Machine, MethodId, Native, ObjectId, Site};
use crate::Action;
use crate::classes::SplitPackage;

#[derive(Default)]
pub(crate) struct Lifetimes {
    /// Nothing is noted for the first use of a class, nor for what is asked once the run is over.
    is_watching: bool,
    pub closings: Vec<closing::Closing>,
    pub late_uses: Vec<LateUse>,
    pub library_loads: Vec<libraries::LibraryLoad>,
    pub lock_orders: Vec<LockOrder>,
    pub holds: Vec<Hold>,
    /// What holds each loader that has been ended, when the run is over.
    pub leaks: Vec<(LoaderId, Keeper)>,
    pub deployment: Option<deployment::Deployment>,
    /// How often the program has asked for a garbage collection.
    pub collections: u32,
    /// Each with the place that loads its first class.
    pub split_packages: Vec<(SplitPackage, Site)>,
    packages: FxHashMap<(LoaderId, &'static str), Vec<packages::Opening>>,
    /// The holds that are not undone, as indexes.
    open_holds: Vec<usize>,
    /// How many calls of the JDK the program has made, but for those that wind it up.
    calls: u64,
    /// Each with the hold that put it in its collection.
    survivors: Vec<(usize, survivors::Survivor)>,
    /// The closing that the running path has come by, since it works on one of its survivors.
    assumed_closing: Option<usize>,
    loading_locks: Vec<locks::LoadingLock>,
    /// The classes whose methods or fields reflection has listed.
    reflected: Vec<super::ClassId>,
    pools: Vec<calls::Pool>,
    works: Vec<calls::Work>,
    loggers: Vec<(String, super::Value)>,
    /// The calls that were not followed, in order.
    skipped: Vec<MethodId>,
}

/// A point that a path has come by. It lies in the heap, so it forks and joins with the paths.
#[derive(Clone, Copy, Debug)]
struct Mark(ObjectId);

impl Machine<'_> {
    fn mark(&mut self) -> Mark {
        Mark(self.allocate(self.frame(super::FrameId::ENTRY).class, Vec::new(), Native::Mark))
    }

    /// Whether the running path has come by a mark; `None` if only some of the paths that it joins have.
    fn has_passed(&self, mark: Mark) -> Option<bool> {
        match self.object(mark.0) {
            Some(object) => (object.native == Native::Mark).then_some(true),
            None => Some(false),
        }
    }

    pub(super) fn watch_lifetimes(&mut self, action: Action) {
        self.lifetimes.is_watching = !matches!(action, Action::Initialize { .. });
    }

    /// Looks at what holds the ended loaders, and then lets the JVM shut down.
    pub(super) fn conclude_lifetimes(&mut self, action: Action) {
        // Clean-up may lie in what a spent budget has left out, or in the callers of a method.
        if matches!(action, Action::Main | Action::Deploy) && !self.gave_up() {
            let mut ended = self.closed_loaders();
            ended.extend(self.lifetimes.deployment.as_ref().map(|deployment| deployment.loader));
            for loader in ended {
                let keepers = self.keepers(loader);
                self.lifetimes.leaks.extend(keepers.into_iter().map(|keeper| (loader, keeper)));
            }
        }
        self.note_what_follows_closings();
        if action == Action::Main {
            self.run_shutdown_hooks();
        }
        self.lifetimes.is_watching = false;
    }

    /// Whether some loader can come to an end, which those of the JDK cannot.
    fn has_mortal_loaders(&self) -> bool {
        self.lifetimes.is_watching && self.classes.loaders.count() > model::loader::APP + 1
    }

    /// `System.gc`.
    pub fn note_collection(&mut self) -> super::Value {
        self.lifetimes.collections += 1;
        super::Value::VOID
    }
}
