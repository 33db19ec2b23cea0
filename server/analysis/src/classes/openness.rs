//! Which classes can be started by code outside their nest.

use model::loader::Root;
use model::{Class, Flags, Nesting};

use crate::World;

/// Whether making an instance takes one of the outer class.
pub(crate) fn is_inner(class: &Class) -> bool {
    matches!(class.nesting, Nesting::Member { flags, .. } if !flags.contains(Flags::STATIC))
}

/// Whether code outside the nest has a way to start the class.
pub(crate) fn is_open(world: &dyn World, root: Root, class: &Class) -> bool {
    let find = |name| world.find_class(root, name)?.ok();
    let around = std::iter::successors(Some(class), |class| find(class.nesting.outer()?));
    let nameable = around.take(class.name.len()).all(|class| match class.nesting {
        Nesting::TopLevel => true,
        // Kotlin gives the body of an enum constant a name, which no code can use.
        Nesting::Member { outer, flags, .. } => {
            let is_constant_body =
                class.superclass == Some(outer) && find(outer).is_some_and(|it| it.flags.contains(Flags::ENUM));
            !flags.contains(Flags::PRIVATE) && !is_constant_body
        }
        Nesting::Local { .. } | Nesting::Anonymous { .. } => false,
    });
    let open = |flags: Flags| !flags.intersects(Flags::PRIVATE | Flags::SYNTHETIC);
    let by_field = class
        .fields
        .iter()
        .any(|field| open(field.flags) && field.flags.contains(Flags::STATIC) && field.constant.is_none());
    let by_method = class.methods.iter().any(|method| {
        open(method.flags)
            && if method.name == "<init>" { !is_inner(class) } else { method.is_static() && method.name != "<clinit>" }
    });
    nameable && (by_field || by_method)
}
