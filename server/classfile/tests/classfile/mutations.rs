//! Damaged class files get the verdict that HotSpot gives them. `CLINIT_MUTATIONS` sets how many are tried.

use clinit_classfile::{listing, read_module};

use crate::assembler::subroutines;
use crate::jvm::{CLASSIC, Jvm, MODERN, summary, verify, with_version};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % bound
    }
}

/// The magic number and the version. Whether a version is too new depends on the JVM.
const HEADER: usize = 8;

fn end_of_pool(bytes: &[u8]) -> usize {
    let word = |at: usize| usize::from(u16::from_be_bytes([bytes[at], bytes[at + 1]]));
    let (mut index, mut offset) = (1, HEADER + 2);
    while index < word(HEADER) {
        index += if matches!(bytes[offset], 5 | 6) { 2 } else { 1 };
        offset += match bytes[offset] {
            1 => 3 + word(offset + 1),
            5 | 6 => 9,
            7 | 8 | 16 => 3,
            15 => 4,
            _ => 5,
        };
    }
    offset
}

/// Two in three mutations spare the constant pool, whose text would else take most of them.
fn mutate(original: &[u8], random: &mut Random) -> (Vec<u8>, usize) {
    let start = if random.below(3) == 0 { HEADER } else { end_of_pool(original) };
    let mut position = || start + random.below(original.len() - start - 1);
    let (mut bytes, at, elsewhere) = (original.to_vec(), position(), position());
    match random.below(20) {
        0..4 => bytes[at] ^= 1 << random.below(8),
        4..7 => bytes[at] = bytes[at].wrapping_add(1),
        7..10 => bytes[at] = bytes[at].wrapping_sub(1),
        10..13 => bytes[at] = random.below(256) as u8,
        13..16 => bytes[at] = bytes[elsewhere],
        16 => bytes[at] = 0,
        17 => bytes.swap(at, at + 1),
        18 => bytes.swap(at, elsewhere),
        _ if at % 2 == 0 => bytes.truncate(at),
        _ => bytes.insert(at, bytes[elsewhere]),
    }
    (bytes, at)
}

/// Whatever the bytes, these must return.
fn exercise(bytes: &[u8], jvm: &mut Jvm) {
    _ = (listing(bytes), read_module(bytes), verify(bytes, jvm));
    let Some(class) = summary(bytes) else { return };
    for method in 0..class.methods.len() {
        class.bodies.may_mention(&class, Some(method), &[class.name]);
        let Some(body) = class.body(method) else { continue };
        assert!(body.code.iter().all(|inst| inst.op.result().is_none_or(|register| register < body.registers)));
    }
}

#[test]
fn mutants_get_the_verdict_of_hotspot() {
    let count = std::env::var("CLINIT_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    let classes = || CLASSIC.iter().chain(MODERN.iter().filter(|(name, _)| *name != "module-info"));
    let mut originals: Vec<_> = classes().map(|(name, bytes)| (name.as_str(), bytes.clone())).collect();
    for major in [48, 49, 50] {
        originals.extend(CLASSIC.iter().map(|(name, bytes)| (name.as_str(), with_version(bytes, major))));
        originals.push(("T", subroutines(major.into())));
    }
    let by_size: Vec<_> =
        originals.iter().flat_map(|original| vec![original; original.1.len().div_ceil(256)]).collect();

    let (mut jvm, mut random) = (Jvm::start(classes()), Random(1));
    let (mut accepted, mut disagreements) = (0, 0);
    for _ in 0..count {
        let (name, original) = by_size[random.below(by_size.len())];
        let (mutant, at) = mutate(original, &mut random);
        exercise(&mutant, &mut jvm);
        let (theirs, ours) = (jvm.link(name, &mutant), jvm.predict(name, &mutant));
        accepted += usize::from(theirs.is_ok());
        if theirs.is_ok() != ours.is_ok() {
            disagreements += 1;
            let [theirs, ours] = [theirs, ours].map(|verdict| verdict.err().unwrap_or("accept".into()));
            println!("{name} of version {} at byte {at}: HotSpot {theirs:.200}, we {ours}", original[7]);
        }
    }
    println!("{count} mutants, {accepted} accepted by HotSpot, {disagreements} disagreements");
    assert!(accepted > count / 20 && accepted < count / 2, "the mutants must try both verdicts");
    assert!(disagreements * 200 <= count, "the agreement is under 99.5%");
}
