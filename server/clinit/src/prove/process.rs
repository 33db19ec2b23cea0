//! Runs a child process for a limited time.

use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::Result;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From here on Ctrl-C ends the child and fails its run, so that the caller can clean up before it exits.
pub fn catch_interrupts() -> Result<()> {
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, INTERRUPTED.clone()).map_err(|error| error.to_string())?;
    }
    Ok(())
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub struct Finished {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Whatever the child has started ends with it.
pub fn run(command: &mut Command, time_limit: Duration) -> Result<Finished> {
    try_run(command, time_limit).map_err(|error| format!("{}: {error}", command.get_program().display()))
}

fn try_run(command: &mut Command, time_limit: Duration) -> io::Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let started = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && started.elapsed() < time_limit && !is_interrupted() {
        std::thread::sleep(POLL_INTERVAL);
    }
    let status = child.try_wait();
    end(&mut child)?;
    let status = status?.ok_or_else(|| io::Error::other(format!("it ran past {} s", time_limit.as_secs())))?;
    Ok(Finished { succeeded: status.success(), stdout: text_of(stdout)?, stderr: text_of(stderr)? })
}

fn end(child: &mut Child) -> io::Result<()> {
    // SAFETY: this only sends a signal, to the child's own group. That is usually empty by now.
    #[cfg(unix)]
    let _ = unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
    child.kill()?;
    child.wait().map(drop)
}

fn text_of(mut file: std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
