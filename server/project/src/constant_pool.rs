//! The little of the class file format that it takes to find classes.

/// The name that a class file gives itself.
pub(crate) fn class_name(class: &[u8]) -> Option<&str> {
    let (pool, mut rest) = Pool::read(class)?;
    let (_flags, this) = (rest.number(2)?, rest.number(2)?);
    pool.text(pool.link(this, 0)?)
}

/// The bytes of each constant, without its tag.
pub(crate) struct Pool<'a>(Vec<&'a [u8]>);

impl<'a> Pool<'a> {
    /// Also returns a cursor at what follows the pool.
    pub(crate) fn read(class: &'a [u8]) -> Option<(Pool<'a>, Cursor<'a>)> {
        let mut class = Cursor(class.get(8..)?);
        let count = class.number(2)?;
        let mut constants: Vec<&[u8]> = vec![&[]];
        while constants.len() < count {
            let tag = class.number(1)?;
            let length = match tag {
                1 => class.number(2)?,
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                5 | 6 => 8,
                _ => 4,
            };
            constants.push(class.take(length)?);
            if matches!(tag, 5 | 6) {
                constants.push(&[]);
            }
        }
        Some((Pool(constants), class))
    }

    pub(crate) fn text(&self, index: usize) -> Option<&'a str> {
        std::str::from_utf8(self.0.get(index)?).ok()
    }

    /// The `nth` index that a constant holds.
    pub(crate) fn link(&self, index: usize, nth: usize) -> Option<usize> {
        Cursor(self.0.get(index)?.get(2 * nth..)?).number(2)
    }
}

pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub(crate) fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub(crate) fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.take(bytes)?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte)))
    }
}
