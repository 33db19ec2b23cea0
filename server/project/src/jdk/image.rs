//! The `lib/modules` file of JDK 9 and later: a perfect hash table of resources (`jdk.internal.jimage`).

use std::io;
use std::path::Path;
use std::sync::Arc;

use flate2::read::ZlibDecoder;
use rawzip::{FileReader, ReaderAt};

use crate::files;
use crate::storage::MAX_ENTRY_BYTES;

const MAGIC: u32 = 0xCAFE_DADA;
const HEADER_BYTES: usize = 28;
const COMPRESSED_HEADER_BYTES: usize = 29;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// The offsets are those of the file's sections.
pub(super) struct Image {
    /// It is read and not mapped, because a mapped file that is overwritten kills the process with SIGBUS.
    file: FileReader,
    /// The start of the file, up to the resources.
    bytes: Vec<u8>,
    slots: usize,
    locations: usize,
    strings: usize,
    resources: usize,
}

/// A resource `/module/parent/base.extension`. The four parts are offsets of strings.
#[derive(Default)]
struct Location {
    module: usize,
    parent: usize,
    base: usize,
    extension: usize,
    offset: usize,
    compressed_size: usize,
    size: usize,
}

impl Image {
    pub(super) fn open(path: &Path) -> Option<Image> {
        let file = files::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let file = FileReader::from(file);
        let header = read_range(&file, 0, HEADER_BYTES)?;
        let field = |index: usize| word(&header, 4 * index);
        let slots = field(4)?;
        let locations = HEADER_BYTES + 8 * slots;
        let strings = locations + field(5)?;
        let resources = strings + field(6)?;
        if field(0)? != MAGIC as usize || slots == 0 || resources as u64 > length {
            return None;
        }
        let bytes = read_range(&file, 0, resources)?;
        Some(Image { file, bytes, slots, locations, strings, resources })
    }

    /// Reads `/java.base/java/lang/Object.class`.
    pub(super) fn read(&self, name: &str) -> io::Result<Option<Arc<[u8]>>> {
        let Some(location) = self.find(name) else { return Ok(None) };
        let stored = self.stored(&location).ok_or_else(|| io::Error::other("the JDK's image is cut off"))?;
        if location.compressed_size == 0 {
            return Ok(Some(stored.into()));
        }
        let compressor = word(&stored, 20).and_then(|name| self.string(name));
        let (Some("zip"), Some(deflated)) = (compressor, stored.get(COMPRESSED_HEADER_BYTES..)) else {
            return Err(io::Error::other(
                "it is compressed with shared strings, as by `jlink --compress 1`; use a full JDK",
            ));
        };
        files::read_limited(ZlibDecoder::new(deflated), location.size as u64, MAX_ENTRY_BYTES)
            .map(|bytes| Some(bytes.into()))
    }

    /// Each package, with dots, and the module that holds it.
    pub(super) fn packages(&self) -> impl Iterator<Item = (&str, &str)> {
        // A module is also listed for the empty packages above its own. Version 1.0 flags those, later ones the others.
        let flags_empty = word(&self.bytes, 4) == Some(0x1_0000);
        let has_classes = move |flags: usize| if flags_empty { flags == 0 } else { flags & 4 != 0 };
        let children = self.find("/packages").and_then(|folder| self.stored(&folder)).unwrap_or_default();
        let packages: Vec<_> = children.chunks_exact(4).filter_map(|child| self.location(word(child, 0)?)).collect();
        // Their lists of modules lie side by side, and one read is much faster than a thousand.
        let start = packages.iter().map(|package| package.offset).min().unwrap_or(0);
        let end = packages.iter().map(|package| package.offset.saturating_add(package.size)).max().unwrap_or(0);
        let lists =
            self.stored(&Location { offset: start, size: end - start, ..Location::default() }).unwrap_or_default();
        packages.into_iter().filter_map(move |package| {
            let modules = lists.get(package.offset - start..)?.get(..package.size)?;
            let module = modules.chunks_exact(8).find(|pair| word(pair, 0).is_some_and(has_classes))?;
            Some((self.string(package.base)?, self.string(word(module, 4)?)?))
        })
    }

    /// Every resource as `/module/path`, in no order.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        (0..self.slots).filter_map(|slot| self.name(&self.location_in(slot)?))
    }

    fn find(&self, name: &str) -> Option<Location> {
        let slot = |seed: u32| {
            let hash = name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            (hash & 0x7FFF_FFFF) as usize % self.slots
        };
        let slot = match word(&self.bytes, HEADER_BYTES + 4 * slot(HASH_MULTIPLIER))? as i32 {
            0 => return None,
            direct @ ..0 => (-1 - direct) as usize,
            seed => slot(seed as u32),
        };
        self.location_in(slot).filter(|location| self.name(location).is_some_and(|found| found == name))
    }

    fn location_in(&self, slot: usize) -> Option<Location> {
        self.location(word(&self.bytes, HEADER_BYTES + 4 * (self.slots + slot))?)
    }

    fn location(&self, offset: usize) -> Option<Location> {
        let mut rest = self.bytes.get(self.locations + offset..self.strings)?;
        let mut location = Location::default();
        while let Some((&tag @ 8.., tail)) = rest.split_first() {
            let digits;
            (digits, rest) = tail.split_at_checked(usize::from(tag & 7) + 1)?;
            let value = digits.iter().fold(0, |value, &digit| value << 8 | usize::from(digit));
            match tag >> 3 {
                1 => location.module = value,
                2 => location.parent = value,
                3 => location.base = value,
                4 => location.extension = value,
                5 => location.offset = value,
                6 => location.compressed_size = value,
                7 => location.size = value,
                _ => {}
            }
        }
        Some(location)
    }

    fn name(&self, location: &Location) -> Option<String> {
        let parts = [
            ("/", location.module, "/"),
            ("", location.parent, "/"),
            ("", location.base, ""),
            (".", location.extension, ""),
        ];
        let mut name = String::with_capacity(96);
        for (before, offset, after) in parts.into_iter().filter(|&(_, offset, _)| offset != 0) {
            name.extend([before, self.string(offset)?, after]);
        }
        Some(name)
    }

    fn string(&self, offset: usize) -> Option<&str> {
        let rest = self.bytes[self.strings..self.resources].get(offset..)?;
        std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_str().ok()
    }

    fn stored(&self, location: &Location) -> Option<Vec<u8>> {
        let size = if location.compressed_size == 0 { location.size } else { location.compressed_size };
        read_range(&self.file, self.resources.checked_add(location.offset)?, size)
    }
}

fn read_range(file: &FileReader, offset: usize, size: usize) -> Option<Vec<u8>> {
    if size as u64 > MAX_ENTRY_BYTES {
        return None;
    }
    let mut bytes = vec![0; size];
    file.read_exact_at(&mut bytes, offset as u64).ok()?;
    Some(bytes)
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
