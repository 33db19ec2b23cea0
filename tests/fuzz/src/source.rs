//! Any text parses and binds, and each of its bodies lowers to well-formed code.
#![no_main]

use std::sync::Arc;

use clinit_fuzz::well_formed::assert_well_formed;
use clinit_fuzz::{JDK, files, mutate_pieces, workspace};
use clinit_source::{Binder, SourceFile};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use model::Name;

fuzz_target!(|bytes: &[u8]| {
    let archive = String::from_utf8_lossy(bytes);
    workspace::on_large_stack(|| {
        let texts = files(&archive).filter(|(path, _)| path.ends_with(".java") && !path.starts_with("fixed/"));
        let sources: Vec<_> =
            texts.map(|(path, text)| Arc::new(SourceFile::parse(Name::new(path), text.into()))).collect();
        let binder = workspace::binder(&JDK, &sources);
        sources.iter().for_each(|file| lower(&binder, file));
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let word = |byte: &u8| !byte.is_ascii_alphanumeric();
    mutate_pieces(data, size, max_size, seed, &[word, word, |byte| b",;({".contains(byte), |byte| *byte == b'\n'])
});

fn lower(binder: &Binder, file: &Arc<SourceFile>) {
    _ = (file.module(), file.interface_hash(), binder.forward_references(file));
    binder.type_at(file, file.text().floor_char_boundary(file.text().len() / 2) as u32);
    for class in binder.all_classes(file).into_iter().filter_map(|name| binder.class(file, name)) {
        for body in (0..class.methods.len()).filter_map(|method| class.body(method)) {
            assert_well_formed(body);
            body.walk(&mut |inst| assert!(file.text().get(inst.span.start as usize..inst.span.end as usize).is_some()));
        }
    }
}
