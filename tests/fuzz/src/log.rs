//! Any bytes can be read as a log, and each failure that is found lies on one of their lines.
#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let Ok(log) = logs::read(bytes) else { return };
    let lines = 1..=bytes.iter().filter(|&&byte| byte == b'\n').count() as u64 + 1;
    for failure in &log.failures {
        assert!(lines.contains(&failure.line()) && lines.contains(&failure.decisive().line));
        _ = (failure.words().count(), failure.null_source(), failure.frames());
    }
    assert!(log.dumps.iter().flat_map(|dump| &dump.threads).all(|thread| lines.contains(&thread.line)));
});
