//! What a process costs.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// Linux counts processor time in hundredths of a second.
const MILLISECONDS_PER_TICK: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
    /// On all threads together.
    pub processor_milliseconds: f64,
}

pub fn clinit() -> Command {
    Command::new(env!("CARGO_BIN_EXE_clinit"))
}

/// The median of five runs.
pub fn run_clinit(folder: &Path, arguments: &[&str]) -> Cost {
    let runs = [(); 5].map(|()| run(clinit().args(arguments).current_dir(folder)));
    Cost {
        milliseconds: median(runs.map(|run| run.milliseconds)),
        megabytes: median(runs.map(|run| run.megabytes)),
        processor_milliseconds: median(runs.map(|run| run.processor_milliseconds)),
    }
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// `None` once the process has ended.
fn megabytes(process: u32, key: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes: f64 = status.split_once(key)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

pub fn peak_megabytes(process: u32) -> Option<f64> {
    megabytes(process, "VmHWM:")
}

pub fn resident_megabytes(process: u32) -> Option<f64> {
    megabytes(process, "VmRSS:")
}

pub fn run(command: &mut Command) -> Cost {
    let mut watcher = None;
    let before = spent(std::process::id(), Spender::EndedChildren);
    let milliseconds = milliseconds(|| {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let id = child.id();
        let peaks =
            std::iter::from_fn(move || peak_megabytes(id).inspect(|_| thread::sleep(Duration::from_millis(10))));
        watcher = Some(thread::spawn(|| peaks.last().unwrap_or_default()));
        assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)), "{command:?} failed");
    });
    let processor_milliseconds = spent(std::process::id(), Spender::EndedChildren) - before;
    Cost { milliseconds, megabytes: watcher.unwrap().join().unwrap(), processor_milliseconds }
}

/// The processor time that a process takes while `work` runs.
pub fn processor_milliseconds(process: u32, work: impl FnOnce()) -> f64 {
    let before = spent(process, Spender::Itself);
    work();
    spent(process, Spender::Itself) - before
}

/// The values are the places of their times in `/proc/PID/stat`, after the name.
#[derive(Clone, Copy)]
enum Spender {
    Itself = 11,
    EndedChildren = 13,
}

fn spent(process: u32, spender: Spender) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    let ticks: f64 = fields.skip(spender as usize).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    ticks * MILLISECONDS_PER_TICK
}

/// Waits until a process has used almost no processor time for two seconds.
pub fn wait_until_idle(process: u32) {
    while processor_milliseconds(process, || thread::sleep(Duration::from_secs(2))) >= 100.0 {}
}
