//! The language server, as an editor sees it: the built binary over standard input and output.

mod client;
mod diagnostics;
mod disk;
mod features;
mod fixes;
mod libraries;
#[cfg(unix)]
mod loading;
mod poms;
#[path = "../generator/random.rs"]
#[expect(dead_code, reason = "shared with the generator of programs")]
mod random;
mod random_builds;
mod random_edits;
mod repairs;
mod robustness;
mod saved_files;
#[path = "../support/mod.rs"]
mod support;
mod transcripts;
mod wire;

/// `LIMIT` is computed from a field that is set later.
const POOL: &str = "\
class Pool {
    static final int LIMIT = twice();
    static int size = 8;
    static int twice() { return size * 2; }
}
";

/// Two classes that are sound until `Config.base` reads `Limits.late`.
const LIMITS: &str = "\
class Limits {
    static int early = Config.base();
    static int late = 5;
    static int late() { return late; }
}
";
const CONFIG: &str = "class Config { static int base() { return 1 + 1; } }\n";
const FAULTY_CONFIG: &str = "class Config { static int base() { return Limits.late() + 1; } }\n";
