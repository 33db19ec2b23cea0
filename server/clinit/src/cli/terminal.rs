//! Standard output and error: colour, progress and closed pipes.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Result;
use crate::render::printable;

/// True on a terminal, unless `NO_COLOR` or `CLICOLOR_FORCE` says otherwise.
pub fn wants_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// A reader that stops early, as `head` does, is no error and does not change the exit code.
pub fn print(text: &str) -> Result<()> {
    let mut out = AutoStream::always(io::stdout().lock());
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

pub fn json_text(document: &serde_json::Value) -> String {
    format!("{document:#}\n")
}

/// Lines that may hold the user's text, made safe to print.
pub fn lines_text(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().map(|line| printable(line.as_ref()).into_owned() + "\n").collect()
}

/// Says something on standard error, unless it has been said already.
pub fn notice(message: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_owned()) {
        say("note", AnsiColor::Cyan, message);
    }
}

pub fn error(message: &str) {
    say("error", AnsiColor::Red, message);
}

/// Later lines are marked, so that none can pass for a message of its own, or for a command to a CI runner.
fn say(label: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let message = message.lines().map(printable).collect::<Vec<_>>().join("\n  | ");
    // With standard error closed, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}

/// Drawn on standard error if that is a terminal, and erased when dropped.
pub fn progress_bar(activity: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len}").expect("the template is valid");
    ProgressBar::no_length()
        .with_style(style.progress_chars("=> "))
        .with_prefix(activity)
        .with_finish(ProgressFinish::AndClear)
}
