//! Calling a method as its host does: on an object that the host has made, wired and started.

use model::{Flags, Name, descriptor};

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
        let object = self.make_as_host(method.class, Some(method), supplied)?;
        if self.classes.method(method).name == "<init>" {
            return Ok(object);
        }
        self.call_wired(method, Some(object), supplied)
    }

    /// Constructs an object, sets its fields and calls its starting methods, but for the one that is `called_next`.
    fn make_as_host(&mut self, class: ClassId, called_next: Option<MethodId>, supplied: &mut Supplied) -> Flow<Value> {
        let declared = self.classes[class].declared().ok_or(Stop::Unmodelled)?;
        let index = wiring::constructor_of(declared).ok_or(Stop::Unmodelled)?;
        self.initialize(class, Trigger::Entry)?;
        let object = Value::Object(self.instantiate(class));
        self.call_wired(MethodId { class, index }, Some(object), supplied)?;
        self.forget_unset_fields(object);

        let mut lineage: Vec<_> = std::iter::successors(Some(class), |&it| self.classes[it].superclass).collect();
        lineage.retain(|&owner| !self.classes[owner].in_jdk);
        lineage.reverse();
        let mut starting = Vec::new();
        for owner in lineage {
            let declared = self.classes[owner].declared().ok_or(Stop::Unmodelled)?;
            for field in wiring::injected_fields(declared).into_iter().map(|index| &declared.fields[index]) {
                let value = self.supply(class, &field.descriptor, supplied)?;
                self.set_field_by_name(object, &field.name, value);
            }
            if self.classes.is_own(owner) {
                let methods = wiring::starting_methods(&self.host_context(class), declared);
                starting.extend(methods.into_iter().map(|index| MethodId { class: owner, index }));
            }
        }
        for method in starting {
            let is_static = self.classes.method(method).is_static();
            if Some(method) != called_next && (is_static || self.classes.select(class, method) == Some(method)) {
                self.call_wired(method, Some(object).filter(|_| !is_static), supplied)?;
            }
        }
        Ok(object)
    }

    /// A host has more ways to set a field than are followed here, such as setters and earlier calls.
    fn forget_unset_fields(&mut self, object: Value) {
        let Some(class) = self.class_of(object) else { return };
        let fields = self.classes.instance_fields(class).enumerate();
        let writable = fields.filter(|(_, field)| !field.flags.contains(Flags::FINAL));
        let defaults: Vec<_> = writable.map(|(slot, field)| (slot, Value::zero(&field.descriptor))).collect();
        for (slot, default) in defaults {
            if self.read_slot(object, slot, false) == default {
                self.write_slot(object, slot, Value::Unknown);
            }
        }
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
