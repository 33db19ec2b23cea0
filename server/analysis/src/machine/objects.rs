//! Making, reading and writing objects and arrays.

use std::rc::Rc;

use model::{Name, name};

use super::arguments;
use super::{ClassId, FieldId, Flow, Machine, Native, Object, ObjectId, Shape, Stop, Value};
use crate::intrinsics::Model;

/// The elements of longer arrays are unknown.
const MAX_ELEMENTS: usize = 1 << 14;
/// Marks the objects that are the same on every path.
const PERMANENT: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Allocator<'w> {
    next: u32,
    permanent: Vec<Object<'w>>,
}

impl Allocator<'_> {
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        (0..self.next).map(ObjectId)
    }

    pub fn fresh_id(&mut self) -> ObjectId {
        self.next += 1;
        ObjectId(self.next - 1)
    }
}

impl<'w> Machine<'w> {
    /// `None` for an object that only another path made.
    #[inline]
    pub fn object(&self, id: ObjectId) -> Option<&Object<'w>> {
        match id.0.checked_sub(PERMANENT) {
            Some(index) => self.objects.permanent.get(index as usize),
            None => self.heap.shared(id).map(|object| &**object),
        }
    }

    /// `None` also for a permanent object, which never changes.
    pub fn object_mut(&mut self, id: ObjectId) -> Option<&mut Object<'w>> {
        self.heap.shared(id)?;
        let object = self.heap.slot(id).as_mut()?;
        if Rc::strong_count(object) > 1 {
            self.spent.steps += object.slots.len() as u64 / 64;
        }
        Some(Rc::make_mut(object))
    }

    pub fn allocate(&mut self, class: ClassId, slots: Vec<Value>, native: Native<'w>) -> ObjectId {
        let id = self.next_id(class);
        self.charge(slots.len());
        *self.heap.slot(id) = Some(Rc::new(Object { class, slots, escaped: false, native }));
        id
    }

    /// An initializer makes the same ids on each path that runs it, so that its objects are one again after a join.
    fn next_id(&mut self, class: ClassId) -> ObjectId {
        let Some(progress) = self.initializing.last_mut() else { return self.objects.fresh_id() };
        let earlier = &mut self.states[progress.class].allocations;
        progress.allocated += 1;
        match earlier.get(progress.allocated - 1) {
            Some(&(made, id)) if made == class => id,
            Some(_) => self.objects.fresh_id(),
            None => {
                let id = self.objects.fresh_id();
                earlier.push((class, id));
                id
            }
        }
    }

    /// An immutable object that every path sees.
    pub fn allocate_permanent(&mut self, class: ClassId, slots: Vec<Value>, native: Native<'w>) -> Value {
        self.objects.permanent.push(Object { class, slots, escaped: false, native });
        Value::Object(ObjectId(PERMANENT + self.objects.permanent.len() as u32 - 1))
    }

    /// What `new` makes, before any constructor runs.
    pub fn instantiate(&mut self, class: ClassId) -> ObjectId {
        self.allocate(class, self.states[class].zeroed.to_vec(), Native::None)
    }

    pub fn unknown_slots(&self, class: ClassId) -> Vec<Value> {
        vec![Value::Unknown; self.states[class].zeroed.len()]
    }

    /// Makes unknown the fields that `class` has, for a constructor that is not run.
    pub fn forget_fields(&mut self, object: Value, class: ClassId) {
        let count = self.states[class].zeroed.len();
        if let Some(object) = object.object().ok().and_then(|id| self.object_mut(id)) {
            for slot in object.slots.iter_mut().take(count) {
                *slot = Value::Unknown;
            }
        }
    }

    /// An object of a JDK class or interface that intrinsics stand in for.
    pub fn modelled(&mut self, class: Name, model: Model) -> Flow<Value> {
        let class = self.jdk_class(class)?;
        Ok(Value::Object(self.allocate(class, self.unknown_slots(class), Native::Model(model))))
    }

    pub fn native(&self, value: Value) -> Flow<&Native<'w>> {
        Ok(&self.object(value.object()?).ok_or(Stop::Unmodelled)?.native)
    }

    /// The model behind a value. A model that can change is lost once its object has escaped.
    pub fn model(&self, value: Value) -> Flow<&Model> {
        match self.object(value.object()?) {
            Some(Object { native: Native::Model(model), escaped, .. }) if !escaped || model.survives_escape() => {
                Ok(model)
            }
            _ => Err(Stop::Unmodelled),
        }
    }

    pub fn set_native(&mut self, value: Value, native: Native<'w>) -> Flow<Value> {
        self.object_mut(value.object()?).ok_or(Stop::Unmodelled)?.native = native;
        Ok(Value::VOID)
    }

    pub fn class_of(&mut self, value: Value) -> Option<ClassId> {
        match value {
            Value::Object(id) => Some(self.object(id)?.class),
            Value::Text(_) => self.jdk_class(name!("java/lang/String")).ok(),
            Value::Class(_) => self.jdk_class(name!("java/lang/Class")).ok(),
            _ => None,
        }
    }

    pub fn get_field(&mut self, receiver: Value, field: FieldId) -> Value {
        self.read_slot(receiver, field.slot as usize, field.is_final)
    }

    pub fn read_slot(&mut self, receiver: Value, slot: usize, is_final: bool) -> Value {
        match receiver {
            Value::Object(id) => match self.object(id) {
                Some(object) if is_final || !object.escaped => object.slots.get(slot).copied().unwrap_or_default(),
                _ => Value::Unknown,
            },
            Value::OneOf(_) => {
                let receivers = self.alternatives(&receiver).to_vec();
                let values: Vec<_> = receivers.into_iter().map(|each| self.read_slot(each, slot, is_final)).collect();
                values.into_iter().reduce(|left, right| self.either(left, right)).unwrap_or_default()
            }
            _ => Value::Unknown,
        }
    }

    pub fn write_slot(&mut self, receiver: Value, slot: usize, value: Value) {
        // Asking first spares a copy of a large array that is written at an unknown index.
        if let Value::Object(id) = receiver
            && self.object(id).is_some_and(|object| slot < object.slots.len())
            && let Some(object) = self.object_mut(id)
            && let Some(stored) = object.slots.get_mut(slot)
        {
            *stored = value;
            if !object.escaped {
                return;
            }
        } else {
            self.escape(receiver);
        }
        self.escape(value);
    }

    /// The field of this name that an object has from the JDK, which a field of the user's may hide.
    fn jdk_field(&self, receiver: Value, name: &str) -> Option<FieldId> {
        let class = self.class_of_object(receiver)?;
        let mut in_jdk = self.classes.lineage(class).filter(|&class| self.classes[class].in_jdk);
        let base =
            in_jdk.clone().find(|&class| self.classes[class].name == "java/lang/Enum").or_else(|| in_jdk.next())?;
        self.classes.field_named(base, name).filter(|field| !field.is_static)
    }

    /// The class of an object on the heap, which is loaded already.
    pub fn class_of_object(&self, value: Value) -> Option<ClassId> {
        Some(self.object(value.object().ok()?)?.class)
    }

    /// What is known of a field of one JDK object.
    pub fn peek_field(&self, receiver: Value, name: &str) -> Option<Value> {
        let field = self.jdk_field(receiver, name)?;
        let object = self.object(receiver.object().ok()?).filter(|object| field.is_final || !object.escaped)?;
        object.slots.get(field.slot as usize).copied()
    }

    /// Reads a field of a JDK object by its name.
    pub fn field_by_name(&mut self, receiver: Value, name: &str) -> Flow<Value> {
        let field = self.jdk_field(receiver, name).ok_or(Stop::Unmodelled)?;
        Ok(self.get_field(receiver, field))
    }

    pub fn set_field_by_name(&mut self, receiver: Value, name: &str, value: Value) {
        if let Some(field) = self.jdk_field(receiver, name) {
            self.write_slot(receiver, field.slot as usize, value);
        }
    }

    pub fn new_array(&mut self, class: ClassId, lengths: &[Value]) -> Flow<Value> {
        let (Shape::Array(component), Some((&length, inner))) = (self.classes[class].shape, lengths.split_first())
        else {
            return Ok(Value::NonNull);
        };
        let length = length.int().ok();
        match length.map(usize::try_from) {
            Some(Err(_)) => Err(self.throw_new(name!("java/lang/NegativeArraySizeException"))),
            Some(Ok(length)) if length <= MAX_ELEMENTS && !self.gave_up() => {
                let mut elements = vec![Value::zero(&self.classes[class].name[1..]); length];
                if !inner.is_empty() {
                    for element in &mut elements {
                        *element = self.new_array(component, inner)?;
                    }
                }
                Ok(self.array_of(class, elements))
            }
            _ => Ok(Value::Object(self.allocate(class, Vec::new(), Native::Untracked { length }))),
        }
    }

    pub fn array_of(&mut self, class: ClassId, elements: Vec<Value>) -> Value {
        Value::Object(self.allocate(class, elements, Native::None))
    }

    /// An array of a JDK type, such as `[Ljava/lang/String;`.
    pub fn jdk_array(&mut self, class: Name, elements: Vec<Value>) -> Flow<Value> {
        let class = self.jdk_class(class)?;
        Ok(self.array_of(class, elements))
    }

    /// The elements of an array whose content is known.
    pub fn elements(&self, array: Value) -> Flow<&[Value]> {
        match self.object(array.object()?) {
            Some(Object { slots, escaped: false, native: Native::None, .. }) => Ok(slots),
            _ => Err(Stop::Unmodelled),
        }
    }

    pub fn array_length(&self, array: Value) -> Option<i32> {
        self.unanimous(array, |array| match self.object(array.object().ok()?)? {
            Object { native: Native::None, slots, .. } => Some(slots.len() as i32),
            Object { native: Native::Untracked { length }, .. } => *length,
            Object { native: Native::Model(model), .. } => model.length(),
            _ => None,
        })
    }

    fn checked_index(&mut self, array: Value, index: Value) -> Flow<Option<usize>> {
        let Value::Int(index) = index else { return Ok(None) };
        if index < 0 || self.array_length(array).is_some_and(|length| index >= length) {
            return Err(self.throw_new(name!("java/lang/ArrayIndexOutOfBoundsException")));
        }
        Ok(Some(index as usize))
    }

    pub fn array_load(&mut self, array: Value, index: Value) -> Flow<Value> {
        arguments::note_array_read(self, array);
        if let Some(index) = self.checked_index(array, index)? {
            return Ok(
                arguments::open_argument(self, array, index).unwrap_or_else(|| self.read_slot(array, index, false))
            );
        }
        self.escape_contents(array);
        Ok(Value::Unknown)
    }

    pub fn array_store(&mut self, array: Value, index: Value, value: Value) -> Flow<()> {
        let index = self.checked_index(array, index)?;
        if !self.store_byte(array, value) {
            if matches!(value, Value::Object(_) | Value::Text(_) | Value::Class(_))
                && let Some(Shape::Array(component)) = self.class_of(array).map(|class| self.classes[class].shape)
                && self.classes[component].superclass.is_some()
                && self.is_instance(value, component) == Some(false)
            {
                return Err(self.throw_new(name!("java/lang/ArrayStoreException")));
            }
            self.write_slot(array, index.unwrap_or(usize::MAX), value);
        }
        Ok(())
    }

    /// These values, and the objects and classes that they lead to.
    pub fn reachable(&self, roots: &[Value]) -> Vec<Value> {
        let (mut reached, mut seen, mut next) = (Vec::new(), rustc_hash::FxHashSet::default(), roots.to_vec());
        while let Some(value) = next.pop() {
            match value {
                Value::OneOf(_) => next.extend(self.alternatives(&value)),
                Value::Class(_) => reached.push(value),
                Value::Object(id) if seen.insert(id) => {
                    reached.push(value);
                    next.extend(self.object(id).iter().flat_map(|object| &object.slots));
                    if let Ok(Native::Model(model)) = self.native(value) {
                        next.extend(model.references());
                    }
                }
                _ => {}
            }
        }
        reached
    }

    /// `Object.clone`.
    pub fn shallow_copy(&mut self, original: Value) -> Flow<Value> {
        let object = self.object(original.object()?).ok_or(Stop::Unmodelled)?.clone();
        let copy = Value::Object(self.allocate(object.class, object.slots, object.native));
        if object.escaped {
            self.escape(copy);
        }
        Ok(copy)
    }
}
