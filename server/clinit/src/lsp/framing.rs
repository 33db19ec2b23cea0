//! Messages on a byte stream. Unlike the LSP crate's codec, this reads on after a bad one.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

/// Twice the largest source file, for JSON's escapes.
const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Json(Value),
    Malformed,
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Frame> {
    let Some(length) = read_headers(input)? else { return Some(Frame::Malformed) };
    let mut body = input.take(length);
    if length > MAX_MESSAGE_BYTES {
        return io::copy(&mut body, &mut io::sink()).ok().map(|_| Frame::Malformed);
    }
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).ok().filter(|&read| read as u64 == length)?;
    // An editor's buffer may hold stray bytes or half a surrogate pair. Dropping its edit would lose the sync.
    let text = String::from_utf8_lossy(&bytes);
    let json = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
    Some(json.map_or(Frame::Malformed, Frame::Json))
}

pub fn write(output: &mut impl Write, message: &impl serde::Serialize) -> io::Result<()> {
    let body = serde_json::to_string(message)?;
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

/// The content's length, if the headers give one. It is found after garbage on the same line too.
fn read_headers(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut has_headers) = (None, false);
    loop {
        let mut line = Vec::new();
        input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if line.is_empty() && has_headers {
            return Some(length);
        }
        has_headers |= !line.is_empty();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        }
    }
}

/// Replaces each `\uD800` that has no partner, since Rust's strings cannot hold one. Lengths in UTF-16 stay.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut result, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        result.push_str(&rest[..at]);
        rest = &rest[at..];
        let (kept, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (&rest[..12], 12),
            (Some(0xD800..=0xDFFF), _) => ("\\uFFFD", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        result.push_str(kept);
        rest = &rest[length..];
    }
    result + rest
}
