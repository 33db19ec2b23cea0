//! What a process costs.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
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
pub fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

pub fn run(command: &mut Command) -> Cost {
    let mut watcher = None;
    let milliseconds = milliseconds(|| {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let id = child.id();
        let peaks =
            std::iter::from_fn(move || peak_megabytes(id).inspect(|_| thread::sleep(Duration::from_millis(10))));
        watcher = Some(thread::spawn(|| peaks.last().unwrap_or_default()));
        assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)), "{command:?} failed");
    });
    Cost { milliseconds, megabytes: watcher.unwrap().join().unwrap() }
}

/// Waits until a process has used almost no processor time for two seconds.
pub fn wait_until_idle(process: u32) {
    let ticks = || -> u64 {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
        stat.rsplit_once(')')
            .unwrap()
            .1
            .split_whitespace()
            .skip(11)
            .take(2)
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum()
    };
    loop {
        let before = ticks();
        thread::sleep(Duration::from_secs(2));
        if ticks() - before < 10 {
            return;
        }
    }
}
