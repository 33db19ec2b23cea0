//! A workspace of any POMs and manifests loads, or gives an error. A `.jar` section is the manifest of that jar.
#![no_main]

extern crate project as clinit_project;

#[path = "../../../server/project/tests/project/fixture.rs"]
#[expect(dead_code, reason = "shared with the tests of the project crate")]
mod fixture;

use std::path::{Component, Path};

use clinit_fuzz::{files, mutate_pieces};
use fixture::{Jar, Workspace};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

/// What would have the run read outside its own folder.
const WAYS_OUT: [&str; 8] = [">/", " /", ":/", "\"/", "=/", "../..", "${user.", "${env."];

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let archive = String::from_utf8_lossy(bytes);
    if WAYS_OUT.iter().any(|way| archive.contains(way)) {
        return Corpus::Reject;
    }
    let folder = Workspace::new(&[("work/.mvn/maven.config", "-Dmaven.repo.local=repository")]);
    let is_inside = |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    for (name, text) in files(&archive).filter(|(name, _)| is_inside(name) && !name.starts_with(".mvn")) {
        let path = folder.path("work").join(name);
        let content = match name.ends_with(".jar") {
            true => Jar::of(&["org.pf4j.Plugin", "p.A"]).with("META-INF/MANIFEST.MF", text).bytes(),
            false => text.into(),
        };
        // The file system refuses some names.
        _ = path.parent().map(std::fs::create_dir_all);
        _ = std::fs::write(path, content);
    }
    if let Ok(loaded) = project::load(&project::Options { roots: vec![folder.path("work")], ..Default::default() }) {
        assert!(loaded.selected < loaded.units.len());
    }
    Corpus::Keep
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_pieces(data, size, max_size, seed, &[|byte| b"<>:;,=\n".contains(byte), |byte| *byte == b'\n'])
});
