//! `CLINIT_LOG`, which shows the decisions of the analysis on standard error.

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The variable holds a level, such as `debug`, or a list of `MODULE=LEVEL`.
pub fn start() -> Result<(), String> {
    let Ok(filter) = std::env::var("CLINIT_LOG") else { return Ok(()) };
    let targets: Targets = filter.parse().map_err(|error| format!("CLINIT_LOG: {error}"))?;
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime());
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
