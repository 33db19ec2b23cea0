//! The walk has one thread. Meanwhile the others outline the methods in its queue, and read the classes that those name.

use model::Class;

use super::outline::{Reference, is_outlined, outlines};
use crate::World;
use crate::classes::LoaderId;

/// Fewer methods are not worth waking a thread.
pub(super) const BATCH: usize = 32;

pub(super) struct Queued<'w> {
    class: &'w Class,
    method: usize,
    loader: LoaderId,
}

impl<'w> Queued<'w> {
    /// `None` if another walk has been here, and there is nothing left to read.
    pub fn new(class: &'w Class, method: usize, loader: LoaderId) -> Option<Queued<'w>> {
        (!is_outlined(class, method)).then_some(Queued { class, method, loader })
    }

    /// It only fills caches, so no result depends on how far it gets.
    pub fn read(&self, world: &dyn World) {
        for need in outlines(self.class, self.method).iter().flat_map(|outline| &outline.needs) {
            let named = match need.reference {
                Reference::New(class) => class,
                Reference::Field(access) => access.field.class,
                Reference::Call(call, _) => call.method.class,
                _ => continue,
            };
            if named != self.class.name && !named.starts_with("java/") {
                world.first_root_with(self.loader.index(), named);
            }
        }
    }
}
