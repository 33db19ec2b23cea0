//! The order in which an instance is built (JLS 12.5).

use model::loader::LoaderIndex;
use model::{Flags, Name};

use crate::check::Outline;
use crate::classes::{Classes, LoaderId, Member, MethodId};
use crate::wording::member_name;
use crate::{Place, World};

/// One constructor's share: the field initializers and blocks of its class, and then its body.
#[derive(Clone, Debug, PartialEq)]
pub struct BuildStep {
    pub class: Name,
    /// `new Pool(int)`.
    pub constructor: String,
    pub declared_at: Place,
    /// Each with its field; `None` for a block. A constructor that calls `this(..)` has none, and nor has a class file.
    pub initializers: Vec<(Option<Name>, Place)>,
    /// The methods of subclasses that it may call, before their classes' fields are set.
    pub callbacks: Vec<Callback>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Callback {
    pub method: String,
    pub declared_at: Place,
}

/// From the topmost superclass down, without `Object`. `None` if `loader` does not find the class.
pub fn construction(world: &dyn World, loader: LoaderIndex, class: Name, constructor: usize) -> Option<Vec<BuildStep>> {
    let mut classes = Classes::new(world);
    let id = classes.find(LoaderId::declared(loader), class).found()?;
    classes[id].declared()?.methods.get(constructor)?;
    let outline = Outline::of(&mut classes, MethodId { class: id, index: constructor });
    let place = |method: MethodId| {
        Some(Place::Code { origin: classes[method.class].declared()?.origin, span: classes.method(method).span })
    };
    let mut steps: Vec<BuildStep> = Vec::new();
    for &constructor in outline.chain.iter().rev() {
        let declared = classes[constructor.class].declared()?;
        if declared.superclass.is_none() {
            continue;
        }
        let mut initializers = Vec::new();
        if steps.last().is_none_or(|previous| previous.class != declared.name) {
            for step in declared.instance_initializers() {
                let field = step.field.map(|index| declared.fields[index].name);
                initializers.push((field, Place::Code { origin: declared.origin, span: step.span }));
            }
        }
        let mut callbacks = Vec::new();
        for call in outline.early_calls.iter().filter(|call| call.constructor == constructor) {
            let is_written = !classes.method(call.method).flags.intersects(Flags::SYNTHETIC | Flags::PRIVATE);
            if is_written && !classes[call.method.class].in_jdk {
                let method = classes.member_name(Member::Method(call.method));
                callbacks.push(Callback { method, declared_at: place(call.method)? });
            }
        }
        let method = classes.method(constructor);
        steps.push(BuildStep {
            class: declared.name,
            constructor: member_name(declared.name, method.name, method.descriptor),
            declared_at: place(constructor)?,
            initializers,
            callbacks,
        });
    }
    Some(steps)
}
