//! A cursor over big-endian bytes.

use crate::error::{Result, bail};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Reader<'a> {
        Reader { rest: bytes }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let Some((taken, rest)) = self.rest.split_at_checked(length) else { bail!("the class file is truncated") };
        self.rest = rest;
        Ok(taken)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// Bytes that follow their 32-bit length.
    #[inline]
    pub fn block(&mut self) -> Result<&'a [u8]> {
        let length = self.array().map(u32::from_be_bytes)?;
        self.take(length as usize)
    }

    /// Rows of `N` 16-bit columns that follow their count.
    pub fn table<const N: usize>(&mut self) -> Result<impl ExactSizeIterator<Item = [u16; N]> + Clone + use<'a, N>> {
        let rows = usize::from(self.u16()?);
        let (cells, _) = self.take(rows * N * 2)?.as_chunks::<2>();
        Ok(cells.as_chunks::<N>().0.iter().map(|row| row.map(u16::from_be_bytes)))
    }

    /// Constant pool indices that follow their count.
    pub fn indices(&mut self) -> Result<impl ExactSizeIterator<Item = u16> + Clone + use<'a>> {
        Ok(self.table()?.map(|[index]| index))
    }

    /// Items of any size that follow their count.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
        let count = usize::from(self.u16()?);
        let mut items = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
