//! What a process costs.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Linux counts processor time in hundredths of a second.
const MILLISECONDS_PER_TICK: f64 = 10.0;
const MAX_RUNS: usize = 5;
/// A command is not run again once its runs have taken this long together.
const ENOUGH_MILLISECONDS: f64 = 4000.0;
/// A timed command is ended after this long, and its times are then infinite.
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
    /// On all threads together.
    pub processor_milliseconds: f64,
}

/// Takes what a child writes. Unlike a pipe, it never makes the child wait.
pub struct Capture(File);

impl Capture {
    pub fn new() -> Capture {
        Capture(tempfile::tempfile().unwrap())
    }

    pub fn stream(&self) -> Stdio {
        self.0.try_clone().unwrap().into()
    }

    pub fn text(&mut self) -> String {
        let mut bytes = Vec::new();
        self.0.rewind().and_then(|()| self.0.read_to_end(&mut bytes)).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

pub fn clinit() -> Command {
    let binary = env::var_os("CLINIT_BINARY").unwrap_or(env!("CARGO_BIN_EXE_clinit").into());
    Command::new(std::path::absolute(binary).unwrap())
}

pub fn run_clinit(folder: &Path, arguments: &[&str]) -> Cost {
    run_clinit_for(folder, arguments, "")
}

/// The median of several runs, each of which must print `expected`.
pub fn run_clinit_for(folder: &Path, arguments: &[&str], expected: &str) -> Cost {
    let mut runs: Vec<Cost> = Vec::new();
    while runs.len() < MAX_RUNS && runs.iter().map(|run| run.milliseconds).sum::<f64>() < ENOUGH_MILLISECONDS {
        runs.push(run_for(clinit().args(arguments).current_dir(folder), expected, TIME_LIMIT));
    }
    Cost {
        milliseconds: median(runs.iter().map(|run| run.milliseconds)),
        megabytes: median(runs.iter().map(|run| run.megabytes)),
        processor_milliseconds: median(runs.iter().map(|run| run.processor_milliseconds)),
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
    (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0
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
    run_for(command, "", Duration::MAX)
}

fn run_for(command: &mut Command, expected: &str, limit: Duration) -> Cost {
    let mut output = Capture::new();
    command.stdout(output.stream()).stderr(output.stream());
    let before = spent(std::process::id(), Spender::EndedChildren);
    let began = Instant::now();
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let id = child.id();
    let watcher = thread::spawn(move || watch(id, began, limit));
    let status = child.wait().unwrap();
    let milliseconds = began.elapsed().as_secs_f64() * 1000.0;
    let processor_milliseconds = spent(std::process::id(), Spender::EndedChildren) - before;

    let megabytes = watcher.join().unwrap();
    if status.code().is_none() && began.elapsed() > limit {
        return Cost { milliseconds: f64::INFINITY, megabytes, processor_milliseconds: f64::INFINITY };
    }
    let output = output.text();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?} ended with {status}:\n{output}");
    assert!(output.contains(expected), "{command:?} did not print `{expected}`:\n{output}");
    Cost { milliseconds, megabytes, processor_milliseconds }
}

/// Gives a process's peak memory once it has ended, and ends it at the limit.
fn watch(process: u32, began: Instant, limit: Duration) -> f64 {
    let mut peak = 0.0;
    while let Some(megabytes) = peak_megabytes(process) {
        peak = megabytes;
        if began.elapsed() > limit {
            Command::new("sh").args(["-c", &format!("kill -KILL {process}")]).status().unwrap();
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    peak
}

pub fn processor_milliseconds_so_far(process: u32) -> f64 {
    spent(process, Spender::Itself)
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

/// Waits until a process has used less than a twentieth of a processor for the length of `quiet`.
pub fn wait_until_idle(process: u32, quiet: Duration) {
    while processor_milliseconds(process, || thread::sleep(quiet)) >= quiet.as_millis() as f64 / 20.0 {}
}
