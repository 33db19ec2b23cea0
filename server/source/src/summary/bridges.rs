//! Bridge methods: what makes an override hold on the JVM when erasure gives it another descriptor.

use model::Flags;
use rustc_hash::FxHashSet;

use crate::Binder;
use crate::symbols::{ClassId, MethodId};

#[derive(Clone, Copy)]
pub(crate) struct Bridge {
    /// Gives the bridge its descriptor.
    pub overridden: MethodId,
    pub implementation: MethodId,
}

impl Binder {
    pub(super) fn bridges(&self, class: ClassId) -> Vec<Bridge> {
        if self.is_cyclic(class) {
            return Vec::new();
        }
        // javac adds a class's bridges after those of the classes nested in it, which so cannot count on them.
        let is_finished = |&other: &ClassId| !self.lexical_chain(class).any(|around| around == other);
        let base = self.ancestors(class).iter().copied().find(is_finished).filter(|_| !self.is_interface(class));
        let settled: FxHashSet<ClassId> = match base {
            Some(base) if Some(base) == self.superclass(class) => self.ancestors(base).iter().copied().collect(),
            _ => FxHashSet::default(),
        };
        let may_need_one = |&method: &MethodId| {
            let symbol = self.method(method);
            if symbol.is_static() || symbol.is_constructor() {
                return false;
            }
            let mut namesakes = self.declared_methods(class, symbol.name).peekable();
            let is_affected = namesakes.peek().is_some()
                || base.is_some() && !settled.contains(&method.class)
                || self.exposes(class, method);
            is_affected
                && namesakes.all(|own| self.method_descriptor(own) != self.method_descriptor(method))
                && self.is_inherited(symbol.flags, method.class, class)
        };
        let inherited = self.ancestors(class)[1..].iter().flat_map(|&ancestor| self.methods(ancestor));
        let mut seen = FxHashSet::default();
        let is_new =
            |it: &Bridge| seen.insert((self.method(it.overridden).name, self.method_descriptor(it.overridden)));
        inherited
            .filter(may_need_one)
            .filter_map(|method| self.bridge_for(class, base, method))
            .filter(is_new)
            .collect()
    }

    /// `base` is the nearest superclass whose bridges are inherited.
    fn bridge_for(&self, class: ClassId, base: Option<ClassId>, overridden: MethodId) -> Option<Bridge> {
        let symbol = self.method(overridden);
        let site = self.this_type(class);
        let classes = self
            .ancestors(class)
            .iter()
            .take_while(|&&it| it == class || !self.is_interface(it) && !self.is_interface(class));
        let implementation = classes.flat_map(|&it| self.declared_methods(it, symbol.name)).find(|&method| {
            !self.method(method).flags.intersects(Flags::PRIVATE | Flags::STATIC)
                && self.have_same_signature(&site, method, overridden)
        })?;
        let descriptor = self.method_descriptor(overridden);
        let has_bridge = |base: ClassId| {
            let mut namesakes = self.ancestors(base).iter().flat_map(|&it| self.declared_methods(it, symbol.name));
            self.is_subclass(base, implementation.class) && namesakes.any(|it| self.method_descriptor(it) == descriptor)
        };
        let is_needed = if implementation == overridden {
            self.exposes(class, overridden)
        } else {
            self.method_descriptor(implementation) != descriptor && !base.is_some_and(has_bridge)
        };
        is_needed.then_some(Bridge { overridden, implementation })
    }

    /// A public class repeats the public methods of a superclass that is not public, so that reflection can call them.
    fn exposes(&self, class: ClassId, method: MethodId) -> bool {
        let is_public = |class| self.symbol(class).flags.contains(Flags::PUBLIC);
        let mut between = self.ancestors(class)[1..].iter().take_while(|&&ancestor| ancestor != method.class);
        self.method(method).flags & (Flags::PUBLIC | Flags::ABSTRACT | Flags::FINAL) == Flags::PUBLIC
            && !is_public(method.class)
            && is_public(class)
            && !self.is_interface(method.class)
            && !between.any(|&ancestor| is_public(ancestor))
    }
}
