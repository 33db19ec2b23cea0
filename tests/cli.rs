//! The commands, their formats and their error messages.

#[path = "cli/adoption.rs"]
mod adoption;
#[path = "cli/assumptions.rs"]
mod assumptions;
#[path = "cli/beside.rs"]
mod beside;
#[path = "cli/certainty.rs"]
mod certainty;
#[path = "cli/check.rs"]
mod check;
#[path = "cli/coverage.rs"]
mod coverage;
#[path = "cli/effects.rs"]
mod effects;
#[path = "cli/fix.rs"]
mod fix;
#[path = "cli/fix_builds.rs"]
mod fix_builds;
#[path = "cli/folder_order.rs"]
mod folder_order;
#[path = "cli/guide.rs"]
mod guide;
#[path = "cli/half_typed.rs"]
mod half_typed;
#[path = "cli/hard_builds.rs"]
mod hard_builds;
#[path = "cli/hard_shapes.rs"]
mod hard_shapes;
#[cfg(unix)]
#[path = "cli/jdk_search.rs"]
mod jdk_search;
#[path = "cli/library.rs"]
mod library;
#[path = "cli/limits.rs"]
mod limits;
#[path = "cli/modules.rs"]
mod modules;
#[path = "cli/prove.rs"]
mod prove;
#[path = "cli/saved_files.rs"]
mod saved_files;
mod support;
#[path = "cli/usage.rs"]
mod usage;
#[path = "cli/views.rs"]
mod views;
#[path = "cli/why.rs"]
mod why;

use support::Folder;

/// Has one warning, on line 7.
const POOL: &str = include_str!("../examples/pool/src/Pool.java");

fn pool() -> Folder {
    Folder::with([("src/Pool.java", POOL)])
}
