//! Objects that a collection still has when their loader is closed.
//!
//! One test that is not known, such as whether a plugin's start throws, is enough to make the collection unknown. The
//! calls on what it then gives are tried on those objects, since that is where a closed loader shows.

use super::HoldKind;
use crate::machine::{Machine, MethodId, Value};

/// How many objects are tried for one collection.
const MAX_SURVIVORS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Survivor {
    collection: Value,
    object: Value,
    /// An index into [`super::Lifetimes::closings`].
    closing: usize,
    /// The code has gone back to the collection since.
    is_read: bool,
}

impl Machine<'_> {
    /// Notes what the path that closes a loader has surely added to collections.
    pub(super) fn note_survivors(&mut self, closing: usize) {
        let loader = self.lifetimes.closings[closing].loader;
        for index in self.lifetimes.open_holds.clone() {
            let hold = &self.lifetimes.holds[index];
            if hold.kind != HoldKind::Element || hold.mark.is_none_or(|mark| self.has_passed(mark) != Some(true)) {
                continue;
            }
            let (collection, mut objects) = (hold.handle, self.reachable(&hold.held));
            self.charge(objects.len());
            if objects.iter().any(|&object| self.is_part_of(object, loader)) {
                objects.retain(|&object| self.class_of_object(object).is_some_and(|class| !self.classes[class].in_jdk));
                let survivor = |object| (index, Survivor { collection, object, closing, is_read: false });
                self.lifetimes.survivors.extend(objects.into_iter().take(MAX_SURVIVORS).map(survivor));
            }
        }
    }

    pub(super) fn note_read_of(&mut self, collection: Value) {
        for (_, survivor) in &mut self.lifetimes.survivors {
            survivor.is_read |= survivor.collection == collection;
        }
    }

    /// A method is called on an object that is not known.
    pub(in crate::machine) fn try_on_survivors(&mut self, method: MethodId, arguments: &[Value]) {
        if self.lifetimes.survivors.is_empty() || self.classes[method.class].superclass.is_none() {
            return;
        }
        // None is tried from within another's call.
        let survivors = std::mem::take(&mut self.lifetimes.survivors);
        for &(hold, Survivor { object, closing, is_read, .. }) in &survivors {
            let can_take_it =
                self.class_of_object(object).is_some_and(|it| self.classes[it].supertypes.contains(&method.class));
            if is_read && can_take_it && !self.lifetimes.holds[hold].is_undone {
                self.lifetimes.assumed_closing = Some(closing);
                self.may_run(|m| m.dispatch(method, &[&[object], &arguments[1..]].concat()));
                self.lifetimes.assumed_closing = None;
            }
        }
        self.lifetimes.survivors = survivors;
    }
}
