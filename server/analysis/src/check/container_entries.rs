//! The methods that a container can call, and that meet a class which two of its loaders have.

use model::ir::{MemberRef, Op};
use model::loader::{APP, LoaderIndex};
use model::{Class, Name, descriptor};

use crate::World;

pub(super) struct Deployed<'w> {
    pub world: &'w dyn World,
    pub loader: LoaderIndex,
    pub class: &'w Class,
}

impl Deployed<'_> {
    /// Whether running a method may show that a class has two copies, or a package two loaders.
    pub fn crosses_loaders(&self, method: usize) -> bool {
        if self.loader <= APP {
            return false;
        }
        let Some(body) = self.class.body(method) else { return false };
        let mut crosses = self.class.methods[method].name == "<init>" && self.may_override_across_loaders();
        crosses |= body.handlers.iter().filter_map(|handler| handler.catches).any(|class| self.is_doubled(class));
        body.walk(&mut |inst| crosses = crosses || self.is_crossing(&inst.op));
        crosses
    }

    fn is_crossing(&self, op: &Op) -> bool {
        match *op {
            Op::Cast { class, .. } | Op::InstanceOf { class, .. } | Op::ClassLiteral { class, .. } => {
                self.is_doubled(class)
            }
            Op::Invoke { call, .. } => self.is_crossing_member(call.method),
            Op::GetStatic { field, .. }
            | Op::PutStatic { field, .. }
            | Op::GetField { field, .. }
            | Op::PutField { field, .. } => self.is_crossing_member(field),
            _ => false,
        }
    }

    fn is_crossing_member(&self, member: MemberRef) -> bool {
        let Some(root) = self.world.first_root_with(self.loader, member.class) else {
            return member.class.package() == self.class.name.package() || self.mentions_doubled(&member.descriptor);
        };
        // The user's own code is looked at where it is declared, and a library's from its callers.
        let class = self.world.find_class(root, member.class).and_then(Result::ok);
        class.is_some_and(|class| !self.world.is_own(class)) && self.is_doubled(member.class)
    }

    fn may_override_across_loaders(&self) -> bool {
        let mut supertypes = self.class.superclass.iter().chain(&self.class.interfaces);
        supertypes.any(|&name| !name.starts_with("java/") && self.world.first_root_with(self.loader, name).is_none())
            && self.class.methods.iter().any(|method| self.mentions_doubled(&method.descriptor))
    }

    fn mentions_doubled(&self, signature: &str) -> bool {
        descriptor::classes(signature).any(|class| self.is_doubled(class))
    }

    fn is_doubled(&self, class: Name) -> bool {
        let has = |loader| self.world.first_root_with(loader, class).is_some();
        !class.starts_with("java/")
            && has(self.loader)
            && (APP..self.world.loaders().len()).any(|other| other != self.loader && has(other))
    }
}
