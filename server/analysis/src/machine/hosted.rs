//! Calling a method as its host does: on an object that the host has made, wired and started.

use model::{Name, descriptor};

use super::{ClassId, Flow, Machine, MethodId, Stop, Trigger, Value};
use crate::hosts::Context;
use crate::hosts::wiring::{self, Supplier};

/// A host makes one object of each supplier. One that is still being made is unknown.
type Supplied = Vec<(Supplier, Value)>;

/// How many objects are made for one call.
const MAX_SUPPLIED: usize = 24;

impl<'w> Machine<'w> {
    pub(super) fn call_as_host(&mut self, method: MethodId) -> Flow<Value> {
        let supplied = &mut vec![(Supplier::Constructor(self.classes[method.class].name), Value::NonNull)];
        if self.classes.method(method).is_static() {
            return self.call_wired(method, None, supplied);
        }
        let object = self.make_as_host(method.class, Some(method.index), supplied)?;
        if self.classes.method(method).name == "<init>" {
            return Ok(object);
        }
        self.call_wired(method, Some(object), supplied)
    }

    /// It does not call the starting method `called_next`.
    fn make_as_host(&mut self, class: ClassId, called_next: Option<usize>, supplied: &mut Supplied) -> Flow<Value> {
        let declared = self.classes[class].declared().ok_or(Stop::Unmodelled)?;
        let index = wiring::constructor_of(declared).ok_or(Stop::Unmodelled)?;
        self.initialize(class, Trigger::Entry)?;
        let object = Value::Object(self.instantiate(class));
        self.call_wired(MethodId { class, index }, Some(object), supplied)?;
        for owner in self.classes[class].supertypes.clone().iter().copied() {
            let Some(declared) = self.classes[owner].declared().filter(|_| !self.classes[owner].in_jdk) else {
                continue;
            };
            for field in wiring::injected_fields(declared).into_iter().map(|index| &declared.fields[index]) {
                let value = self.supply(class, &field.descriptor, supplied)?;
                self.set_field_by_name(object, &field.name, value);
            }
        }
        for index in wiring::starting_methods(&self.host_context(class), declared) {
            if Some(index) != called_next {
                let receiver = Some(object).filter(|_| !declared.methods[index].is_static());
                self.call_wired(MethodId { class, index }, receiver, supplied)?;
            }
        }
        Ok(object)
    }

    fn call_wired(&mut self, method: MethodId, receiver: Option<Value>, supplied: &mut Supplied) -> Flow<Value> {
        let mut arguments = Vec::from_iter(receiver);
        for parameter in descriptor::parameters(self.classes.method(method).descriptor.as_str()) {
            arguments.push(self.supply(method.class, parameter, supplied)?);
        }
        self.invoke(method, &arguments)
    }

    /// What the host gives the code of `user` for a type.
    fn supply(&mut self, user: ClassId, field_type: &str, supplied: &mut Supplied) -> Flow<Value> {
        let wanted = descriptor::class_name(field_type).filter(|_| supplied.len() < MAX_SUPPLIED);
        match wanted.and_then(|wanted| wiring::supplier_of(&self.host_context(user), wanted)) {
            Some(supplier) => self.supplied_by(user, supplier, supplied),
            None => Ok(Value::Unknown),
        }
    }

    fn supplied_by(&mut self, user: ClassId, supplier: Supplier, supplied: &mut Supplied) -> Flow<Value> {
        if let Some(&(_, value)) = supplied.iter().find(|(known, _)| *known == supplier) {
            return Ok(value);
        }
        let position = supplied.len();
        supplied.push((supplier, Value::NonNull));
        let made = match supplier {
            Supplier::Constructor(class) => {
                self.hosted_class(user, class).and_then(|class| self.make_as_host(class, None, supplied))
            }
            Supplier::Factory(class, index) => self.call_factory(user, class, index, supplied),
        };
        supplied[position].1 = if made == Err(Stop::Unmodelled) { Value::NonNull } else { made? };
        Ok(supplied[position].1)
    }

    fn call_factory(&mut self, user: ClassId, owner: Name, index: usize, supplied: &mut Supplied) -> Flow<Value> {
        let method = MethodId { class: self.hosted_class(user, owner)?, index };
        self.initialize(method.class, Trigger::Entry)?;
        let receiver = match self.classes.method(method).is_static() {
            true => None,
            false => Some(self.supplied_by(user, Supplier::Constructor(owner), supplied)?),
        };
        self.call_wired(method, receiver, supplied)
    }

    fn hosted_class(&mut self, user: ClassId, name: Name) -> Flow<ClassId> {
        self.resolve_class(user, name)?.ok_or(Stop::Unmodelled)
    }

    fn host_context(&self, class: ClassId) -> Context<'w> {
        Context { world: self.world, loader: self.classes[class].loader.index(), own: &[] }
    }
}
