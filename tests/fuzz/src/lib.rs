//! What the targets share.

#[path = "../../../server/source/tests/support/well_formed.rs"]
pub mod well_formed;
#[path = "../../../server/source/tests/support/workspace.rs"]
pub mod workspace;

use std::sync::{Arc, LazyLock};

use project::Jdk;

pub static JDK: LazyLock<Arc<Jdk>> = LazyLock::new(|| Arc::new(Jdk::find().expect("a JDK in JAVA_HOME or on PATH")));

/// The paths and texts of a txtar archive, so that the test cases serve as seeds.
pub fn files(archive: &str) -> impl Iterator<Item = (&str, &str)> {
    archive.split("\n-- ").filter_map(|section| section.split_once(" --\n"))
}

/// Mostly replaces pieces of a text by others of it, since few changes of single bytes get past a parser.
pub fn mutate_pieces(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    piece_ends: &[fn(&u8) -> bool],
) -> usize {
    let mut state = u64::from(seed);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    if size == 0 || below(4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let mut pieces: Vec<_> = data[..size].split_inclusive(piece_ends[below(piece_ends.len())]).collect();
    for _ in 0..=below(3) {
        let (at, from) = (below(pieces.len()), below(pieces.len()));
        // A piece that ends as the old one did is more likely to fit.
        let alike = pieces[from..].iter().copied().find(|piece| piece.last() == pieces[at].last());
        match below(6) {
            0 => pieces[at] = b"",
            1 => pieces.insert(at, pieces[from]),
            _ => pieces[at] = alike.unwrap_or(pieces[from]),
        }
    }
    let text = pieces.concat();
    let size = text.len().min(max_size);
    data[..size].copy_from_slice(&text[..size]);
    size
}
