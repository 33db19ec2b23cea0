//! The copies that a static has under different loaders, and which of them are written after their initializers.
//!
//! A final static counts as written when the JDK collection in it changes its size, or the `AtomicReference` its value.

use model::Name;
use rustc_hash::FxHashMap;

use super::{Event, EventId, Fact, FieldId, Machine, Site, Value};

struct StaticCopy {
    field: FieldId,
    first_write: Option<EventId>,
    is_split: bool,
    /// For a collection: its size at the first read, and the latest read, through which it may have been changed.
    collection: Option<(Value, Site)>,
}

#[derive(Default)]
pub(super) struct StaticCopies {
    /// By class name and field name.
    all: FxHashMap<(Name, Name), Vec<StaticCopy>>,
    /// Reflection has written a field that is not known, which may be any copy.
    pub has_unknown_write: bool,
}

impl Machine<'_> {
    fn copies_of(&self, field: FieldId) -> &[StaticCopy] {
        self.static_copies
            .all
            .get(&(self.classes[field.class].name, self.classes.field(field).name))
            .map_or(&[], Vec::as_slice)
    }

    fn copy_mut(&mut self, field: FieldId) -> &mut StaticCopy {
        let key = (self.classes[field.class].name, self.classes.field(field).name);
        let copies = self.static_copies.all.entry(key).or_default();
        let index = copies.iter().position(|copy| copy.field == field).unwrap_or_else(|| {
            copies.push(StaticCopy { field, first_write: None, is_split: false, collection: None });
            copies.len() - 1
        });
        &mut copies[index]
    }

    pub(super) fn note_static_write(&mut self, field: FieldId, at: Site) {
        if self.copy_mut(field).first_write.is_none() {
            self.copy_mut(field).first_write = Some(self.next_event());
            self.events.push(Event { fact: Fact::StaticWrite { field }, at, certain: self.certain });
        }
    }

    /// Notes the first read of a copy that only its initializer has written, while another copy has been written.
    pub(super) fn note_static_read(&mut self, field: FieldId) {
        let is_known = match field.is_final {
            true => self.classes.field(field).descriptor.starts_with("Ljava/util/") && self.note_collection_read(field),
            false => self.stored_static(field) != Value::Unknown,
        };
        let write = is_known.then(|| self.copies_of(field).iter().find_map(|copy| copy.first_write)).flatten();
        if let Some(write) = write.filter(|_| !self.static_copies.has_unknown_write)
            && self.copy_mut(field).first_write.is_none()
            && !std::mem::replace(&mut self.copy_mut(field).is_split, true)
        {
            self.record(Fact::SplitRead { field, write });
        }
    }

    /// Says whether the collection's size is known.
    fn note_collection_read(&mut self, field: FieldId) -> bool {
        let unwritten = self.copies_of(field).iter().filter(|copy| copy.first_write.is_none());
        let watched: Vec<_> = unwritten.filter_map(|copy| Some((copy.field, copy.collection?))).collect();
        for (copy, (first_size, last_read)) in watched {
            if self.size_of(self.stored_static(copy)).is_some_and(|size| size != first_size) {
                self.note_static_write(copy, last_read);
            }
        }
        let (Some(size), site) = (self.size_of(self.stored_static(field)), self.site) else { return false };
        self.copy_mut(field).collection.get_or_insert((size, site)).1 = site;
        true
    }

    /// Whether anything but its initializer may have written this copy by now.
    pub fn may_be_written(&self, field: FieldId) -> bool {
        self.copies_of(field).iter().filter(|copy| copy.field == field).any(|copy| {
            let has_grown = |(size, _)| self.size_of(self.stored_static(field)) != Some(size);
            copy.first_write.is_some() || copy.collection.is_some_and(has_grown)
        })
    }

    /// What tells that a collection has changed. A holder of one value has that instead of a size.
    fn size_of(&self, collection: Value) -> Option<Value> {
        let class = self.class_of_object(collection).filter(|&class| self.classes[class].in_jdk)?;
        let field = |name| self.peek_field(collection, name);
        let size = match self.classes[class].name.unqualified() {
            "HashSet" | "LinkedHashSet" => self.peek_field(field("map")?, "size"),
            "Properties" => self.size_of(field("map")?),
            "AtomicReference" => field("value"),
            "ConcurrentHashMap" => field("baseCount"),
            "CopyOnWriteArrayList" => self.array_length(field("array")?).map(Value::Int),
            _ => field("size"),
        };
        size.filter(|size| size.is_known())
    }
}
