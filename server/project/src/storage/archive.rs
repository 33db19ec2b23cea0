//! A zip file's index, and reading single entries by it.
//!
//! No file stays open or mapped: thousands of jars need no handles, and a build may rewrite them at any time.

use std::cell::RefCell;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use flate2::read::DeflateDecoder;
use flate2::{Decompress, FlushDecompress};
use hashbrown::HashTable;
use rawzip::{CompressionMethod, FileReader, ReaderAt, ZipLocator};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::MAX_ENTRY_BYTES;
use super::manifest::{MANIFEST, MAX_MAIN_SECTION_BYTES, Manifest};
use crate::files;

/// The most memory that compressed archives inside other archives may take, in all.
const MAX_NESTED_BYTES: u64 = 768 << 20;
const MAX_ENTRIES: usize = 2_000_000;
/// Class files stay in memory, so together they may be only this many times the size of their archive, which real
/// ones are far from, plus [`SPARE_CLASS_BYTES`].
const MAX_INFLATION: u64 = 20;
const SPARE_CLASS_BYTES: u64 = 16 << 20;

pub(super) struct Archive {
    backing: Backing,
    /// Where this archive lies in its backing.
    range: Range<u64>,
    names: String,
    records: Vec<Record>,
    by_name: HashTable<usize>,
    /// For a multi-release jar, the version and record that replace a name.
    versioned: FxHashMap<String, (u16, usize)>,
    pub(super) manifest: Arc<Manifest>,
    /// Class files of this size and above are refused.
    refused_size: Option<u64>,
}

#[derive(Clone)]
enum Backing {
    File(PathBuf, Stamp),
    Memory(Arc<Vec<u8>>),
}

type Stamp = (u64, Option<SystemTime>);

pub(super) struct Record {
    name: Range<usize>,
    header_offset: u64,
    compressed_size: u64,
    size: u64,
    method: CompressionMethod,
}

impl Archive {
    pub(super) fn open(path: &Path, java: u16) -> io::Result<Archive> {
        let stamp = stamp(&files::open(path)?)?;
        Archive::index(Backing::File(path.to_owned(), stamp), 0..stamp.0, java)
    }

    /// Opens an entry as an archive: in place if it is stored, else in memory, which is added to `inflated`.
    pub(super) fn open_nested(&self, record: &Record, java: u16, inflated: &AtomicU64) -> io::Result<Archive> {
        if record.method == CompressionMethod::STORE {
            return Archive::index(self.backing.clone(), self.data(record)?.range, java);
        }
        let reserve = |used: u64| used.checked_add(record.size).filter(|&total| total <= MAX_NESTED_BYTES);
        inflated.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).map_err(|_| {
            io::Error::other(format!("nested archives inflate to more than the limit of {} MB", MAX_NESTED_BYTES >> 20))
        })?;
        let mut bytes = vec![0; record.size as usize];
        self.reader(record)?.read_exact(&mut bytes)?;
        Archive::index(Backing::Memory(Arc::new(bytes)), 0..record.size, java)
    }

    fn index(backing: Backing, range: Range<u64>, java: u16) -> io::Result<Archive> {
        let damaged = |error: rawzip::Error| io::Error::other(format!("not a readable archive ({error})"));
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        let window = Window::open(&backing, range.clone())?;
        let zip = ZipLocator::new()
            .locate_in_reader(window, &mut buffer[..4096], range.end - range.start)
            .map_err(|(_, error)| damaged(error))?;
        let (mut names, mut records) = (String::new(), Vec::new());
        let mut entries = zip.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            if records.len() == MAX_ENTRIES {
                return Err(io::Error::other(format!("more than the limit of {MAX_ENTRIES} entries")));
            }
            if !entry.is_dir() {
                let start = names.len();
                // The JVM asks for entries in UTF-8, so it finds none with another name.
                names.push_str(std::str::from_utf8(entry.file_path().as_bytes()).unwrap_or("\u{FFFD}"));
                records.push(Record {
                    name: start..names.len(),
                    header_offset: entry.local_header_offset(),
                    compressed_size: entry.compressed_size_hint(),
                    size: entry.uncompressed_size_hint(),
                    method: entry.compression_method(),
                });
            }
        }
        names.shrink_to_fit();
        records.shrink_to_fit();
        let name = |index: &usize| &names[records[*index].name.clone()];
        let hash = |index: &usize| FxBuildHasher.hash_one(name(index));
        let mut by_name = HashTable::with_capacity(records.len());
        for index in 0..records.len() {
            // Of two entries with one name, the JVM finds the later.
            by_name.entry(hash(&index), |other| name(other) == name(&index), hash).insert(index);
        }
        let classes = records.iter().filter(|record| names[record.name.clone()].ends_with(".class"));
        let refused_size = refused_size(classes.map(|record| record.size), range.end - range.start);
        let (versioned, manifest) = Default::default();
        let mut archive = Archive { backing, range, names, records, by_name, versioned, manifest, refused_size };
        // This is the one entry that the JVM finds whatever the case of its name.
        if let Some(record) = archive.records.iter().rfind(|record| archive.name(record).eq_ignore_ascii_case(MANIFEST))
        {
            let mut start = Vec::new();
            archive.reader(record)?.take(MAX_MAIN_SECTION_BYTES as u64).read_to_end(&mut start)?;
            archive.manifest = Arc::new(Manifest::parse(&start));
        }
        if java >= 9 && archive.manifest.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            archive.versioned = archive.versions_up_to(java);
        }
        Ok(archive)
    }

    fn versions_up_to(&self, java: u16) -> FxHashMap<String, (u16, usize)> {
        let mut versioned = FxHashMap::default();
        for (index, name) in self.names().enumerate() {
            if let Some((version, base)) = name.strip_prefix("META-INF/versions/").and_then(|rest| rest.split_once('/'))
                && let Ok(version) = version.parse()
                && (8..=java).contains(&version)
                && !base.starts_with("META-INF/")
            {
                let best = versioned.entry(base.to_owned()).or_insert((version, index));
                *best = (version, index).max(*best);
            }
        }
        versioned
    }

    /// The files, in the archive's order.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.records.iter().map(|record| self.name(record))
    }

    /// The names that exist only under `META-INF/versions`.
    pub(super) fn names_added_by_versions(&self) -> impl Iterator<Item = &str> {
        self.versioned.keys().map(String::as_str).filter(|name| self.find_exact(name).is_none())
    }

    pub(super) fn name(&self, record: &Record) -> &str {
        &self.names[record.name.clone()]
    }

    pub(super) fn find(&self, name: &str) -> Option<&Record> {
        self.versioned.get(name).map(|&(_, index)| &self.records[index]).or_else(|| self.find_exact(name))
    }

    fn find_exact(&self, name: &str) -> Option<&Record> {
        let index =
            self.by_name.find(FxBuildHasher.hash_one(name), |&index| self.name(&self.records[index]) == name)?;
        Some(&self.records[*index])
    }

    pub(super) fn read(&self, record: &Record) -> io::Result<Vec<u8>> {
        if self.refused_size.is_some_and(|size| record.size >= size) && self.name(record).ends_with(".class") {
            return Err(io::Error::other(format!(
                "the classes inflate to more than the limit of {MAX_INFLATION} times the archive's size"
            )));
        }
        if record.size > MAX_ENTRY_BYTES {
            return Err(files::too_large(MAX_ENTRY_BYTES));
        }
        if record.method != CompressionMethod::DEFLATE || record.compressed_size > MAX_ENTRY_BYTES {
            return files::read_limited(self.reader(record)?.take(record.size), record.size, MAX_ENTRY_BYTES);
        }
        let mut compressed = vec![0; record.compressed_size as usize];
        self.data(record)?.read_exact_at(&mut compressed, 0)?;
        inflate(&compressed, record.size as usize)
    }

    /// The file that holds this archive, if that has changed since it was indexed.
    pub(super) fn rewritten_file(&self) -> Option<&Path> {
        match &self.backing {
            Backing::File(path, _) if Window::open(&self.backing, 0..0).is_err() => Some(path),
            _ => None,
        }
    }

    fn reader(&self, record: &Record) -> io::Result<Box<dyn Read>> {
        match record.method {
            CompressionMethod::STORE => Ok(Box::new(self.data(record)?)),
            CompressionMethod::DEFLATE => Ok(Box::new(DeflateDecoder::new(self.data(record)?))),
            method => Err(io::Error::other(format!("compressed by {method}, which the JVM cannot read"))),
        }
    }

    /// An entry's bytes as they are stored.
    fn data(&self, record: &Record) -> io::Result<Window> {
        let mut window = Window::open(&self.backing, self.range.clone())?;
        let mut header = [0; 30];
        window.read_exact_at(&mut header, record.header_offset)?;
        let length_at = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let start = self.range.start + record.header_offset + header.len() as u64 + length_at(26) + length_at(28);
        window.range = start..start.saturating_add(record.compressed_size);
        if !header.starts_with(b"PK\x03\x04") || window.range.end > self.range.end {
            return Err(io::Error::other("the entry is damaged"));
        }
        Ok(window)
    }
}

/// Like a class loader, this reads no more than the `size` that the index announces.
fn inflate(compressed: &[u8], size: usize) -> io::Result<Vec<u8>> {
    thread_local! {
        /// Making one takes longer than inflating a small class.
        static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(false));
    }
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(false);
        let mut bytes = vec![0; size];
        inflater.decompress(compressed, &mut bytes, FlushDecompress::Finish)?;
        bytes.truncate(inflater.total_out() as usize);
        Ok(bytes)
    })
}

/// The size from which class files must be left out for the smaller ones to fit.
fn refused_size(sizes: impl Iterator<Item = u64> + Clone, archive_size: u64) -> Option<u64> {
    let mut room = archive_size.saturating_mul(MAX_INFLATION).saturating_add(SPARE_CLASS_BYTES);
    if sizes.clone().fold(0, u64::saturating_add) <= room {
        return None;
    }
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    sizes.into_iter().find(|&size| room.checked_sub(size).map(|left| room = left).is_none())
}

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

/// A range of an opened backing.
struct Window {
    source: Source,
    range: Range<u64>,
}

enum Source {
    File(FileReader),
    Memory(Arc<Vec<u8>>),
}

impl Window {
    fn open(backing: &Backing, range: Range<u64>) -> io::Result<Window> {
        let source = match backing {
            Backing::Memory(bytes) => Source::Memory(bytes.clone()),
            Backing::File(path, indexed) => {
                let file = File::open(path)?;
                if stamp(&file)? != *indexed {
                    return Err(io::Error::other("the archive changed while it was being read"));
                }
                Source::File(file.into())
            }
        };
        Ok(Window { source, range })
    }
}

impl ReaderAt for Window {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let start = self.range.start.saturating_add(offset).min(self.range.end);
        let length = (self.range.end - start).min(buffer.len() as u64) as usize;
        match &self.source {
            Source::File(file) => file.read_at(&mut buffer[..length], start),
            Source::Memory(bytes) => bytes.as_slice().read_at(&mut buffer[..length], start),
        }
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_at(buffer, 0)?;
        self.range.start += count as u64;
        Ok(count)
    }
}
