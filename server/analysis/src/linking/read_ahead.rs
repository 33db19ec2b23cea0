//! The walk has one thread. Meanwhile the others lower the methods in its queue, and read the classes that those name.

use model::Class;
use model::ir::Op;
use model::loader::LoaderIndex;

use super::Deployment;

/// Fewer methods are not worth waking a thread.
pub(super) const BATCH: usize = 32;

pub(super) struct Queued<'w> {
    pub class: &'w Class,
    pub method: usize,
    pub loader: LoaderIndex,
}

impl Queued<'_> {
    /// It only fills caches, so no result depends on how far it gets.
    pub fn read(&self, world: &dyn Deployment) {
        for inst in self.class.body(self.method).into_iter().flat_map(|body| &body.code) {
            let named = match inst.op {
                Op::New { class, .. } => class,
                Op::GetStatic { field, .. } => field.class,
                Op::Invoke { call, .. } => call.method.class,
                _ => continue,
            };
            if named != self.class.name && !named.starts_with("java/") {
                world.first_root_with(self.loader, named);
            }
        }
    }
}
