//! A place for what later layers work out from a value, so that it lives exactly as long as that value.

use std::any::Any;
use std::sync::OnceLock;

/// Holds at most one value of each type.
#[derive(Default)]
pub struct Memo(OnceLock<Box<Slot>>);

struct Slot {
    value: Box<dyn Any + Send + Sync>,
    next: Memo,
}

impl Memo {
    /// The value of this type. `make` runs outside any lock, and the first value to be stored wins.
    pub fn get_or_make<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        if let Some(known) = self.find() {
            return known;
        }
        let mut made = Some(make());
        let mut memo = self;
        loop {
            let slot = memo.0.get_or_init(|| {
                let value = made.take().expect("the search ends at the slot that takes the value");
                Box::new(Slot { value: Box::new(value), next: Memo::default() })
            });
            if let Some(value) = slot.value.downcast_ref() {
                return value;
            }
            memo = &slot.next;
        }
    }

    pub fn get<T: Any + Send + Sync + Default>(&self) -> &T {
        self.get_or_make(T::default)
    }

    fn find<T: Any>(&self) -> Option<&T> {
        let mut slots = std::iter::successors(self.0.get(), |slot| slot.next.0.get());
        slots.find_map(|slot| slot.value.downcast_ref())
    }
}

impl std::fmt::Debug for Memo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Memo")
    }
}

#[cfg(test)]
mod tests {
    use super::Memo;

    #[test]
    fn keeps_the_first_value_of_each_type() {
        let memo = Memo::default();
        assert_eq!(*memo.get_or_make(|| 1_u32), 1);
        assert_eq!(*memo.get_or_make(|| "one"), "one");
        assert_eq!(*memo.get_or_make(|| 2_u32), 1);
    }
}
