//! Keeps each failure once, and no more of them than fit in memory.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashSet, FxHasher};

use crate::{Dump, Failure, Log};

/// Those about class loading are counted apart, so that a flood of others does not crowd them out.
const MAX_FAILURES: usize = 500;
const MAX_DUMPS: usize = 16;
const MAX_FRAMES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Collected {
    log: Log,
    seen: FxHashSet<u64>,
    about_loading: Tally,
    others: Tally,
}

#[derive(Default)]
struct Tally {
    failures: usize,
    frames: usize,
}

impl Collected {
    pub fn add_failure(&mut self, failure: Failure) {
        let identity = identity(&failure);
        if self.seen.contains(&identity) {
            return;
        }
        let tally = if failure.symptom().is_some() { &mut self.about_loading } else { &mut self.others };
        if tally.failures == MAX_FAILURES || tally.frames > MAX_FRAMES {
            self.log.left_out += 1;
            return;
        }
        tally.failures += 1;
        tally.frames += failure.chain.iter().map(|thrown| thrown.frames.len()).sum::<usize>();
        self.seen.insert(identity);
        self.log.failures.push(failure);
    }

    /// The last dumps are kept, since a hang lasts.
    pub fn add_dump(&mut self, dump: Dump) {
        if self.log.dumps.len() == MAX_DUMPS {
            self.log.dumps.remove(0);
            self.log.left_out += 1;
        }
        self.log.dumps.push(dump);
    }

    pub fn finish(mut self) -> Log {
        self.log.failures.sort_by_key(Failure::line);
        self.log
    }
}

/// Messages hold times, ids and addresses, so they count only by what they say of class loading.
fn identity(failure: &Failure) -> u64 {
    let mut hasher = FxHasher::default();
    for thrown in &failure.chain {
        (&thrown.class, &thrown.symptom, &thrown.frames).hash(&mut hasher);
        if thrown.symptom.is_some() {
            for byte in thrown.headline().bytes().filter(|byte| !byte.is_ascii_hexdigit()) {
                hasher.write_u8(byte);
            }
        }
    }
    hasher.finish()
}
