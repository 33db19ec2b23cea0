//! Parses the files named on standard input, and reports their errors and the parser's speed.
//!
//! `find DIR -name '*.java' | cargo run --release -p clinit-syntax --example parse_all`

#[path = "../tests/parse/walk.rs"]
mod walk;

use std::time::{Duration, Instant};
use std::{fs, hint, io};

fn main() -> io::Result<()> {
    let (mut files, mut faulty, mut megabytes) = (0, 0, 0.0);
    let (mut declarations, mut everything) = (Duration::ZERO, Duration::ZERO);
    for path in io::stdin().lines() {
        let path = path?;
        let text = fs::read_to_string(&path)?;
        let start = Instant::now();
        hint::black_box(clinit_syntax::parse_file(&text));
        declarations += start.elapsed();
        let start = Instant::now();
        let faults = walk::faults(&text);
        everything += start.elapsed();
        if let Some(fault) = faults.last() {
            println!("{path}:{}", text[..fault.start as usize].lines().count());
            faulty += 1;
        }
        files += 1;
        megabytes += text.len() as f64 / 1e6;
    }
    println!("{files} files, {megabytes:.0} MB, {faulty} with errors");
    println!("declarations: {:.0} MB/s", megabytes / declarations.as_secs_f64());
    println!("with all code: {:.0} MB/s", megabytes / everything.as_secs_f64());
    Ok(())
}
