//! One line of a stack.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

/// No frame's text is longer than this.
const MAX_LENGTH: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    /// Only the simple name in the summaries of Surefire and Gradle.
    pub class: String,
    /// Empty in Gradle's summary.
    pub method: String,
    pub line: Option<u32>,
    /// The file name of the jar, which Logback and Log4j add.
    pub jar: Option<String>,
}

impl Frame {
    /// The first `at p.C.m(C.java:1)` in a text, with the range that it takes.
    pub(crate) fn find(text: &str) -> Option<(Frame, Range<usize>)> {
        let mut from = 0;
        for parenthesis in memchr_iter(b'(', text.as_bytes()) {
            let start = ceil_boundary(text, from.max(parenthesis.saturating_sub(MAX_LENGTH)));
            from = parenthesis;
            let starts_word = |&at: &usize| !text[..at].ends_with(char::is_alphanumeric);
            let candidates = memchr::memmem::find_iter(&text.as_bytes()[start..parenthesis], "at ");
            for at in candidates.map(|at| start + at).filter(starts_word) {
                if let Some((frame, length)) = Frame::parse(&text[at + 3..]) {
                    return Some((frame, at..at + 3 + length));
                }
            }
        }
        None
    }

    /// Reads `loader/module@1/p.C.m(C.java:1) ~[c.jar:1]` at the start of a text, and gives its length.
    pub(crate) fn parse(text: &str) -> Option<(Frame, usize)> {
        let bytes = &text.as_bytes()[..text.len().min(MAX_LENGTH)];
        let open = memchr(b'(', bytes)?;
        let close = open + memchr(b')', &bytes[open..])?;
        let (qualified, method) = text[..open].rsplit_once('.')?;
        // A Kotlin method's name may have spaces, but a class's has none.
        if qualified.is_empty() || method.is_empty() || qualified.contains(' ') {
            return None;
        }
        let line = line_in(&text[open + 1..close])?;
        let (jar, suffix) = jar_in(&text[close + 1..]).unwrap_or_default();
        Some((Frame { class: class_in(qualified).into(), method: method.into(), line, jar }, close + 1 + suffix))
    }

    pub fn is_in_jdk(&self) -> bool {
        ["java.", "jdk.", "sun.", "com.sun.proxy."].iter().any(|prefix| self.class.starts_with(prefix))
    }

    pub fn is_static_initializer(&self) -> bool {
        self.method == "<clinit>"
    }

    /// Whether it is a loader's own work, rather than that of the code which needs the class.
    pub fn is_loading(&self) -> bool {
        ["loadClass", "findClass"].iter().any(|name| self.method.starts_with(name))
    }
}

fn ceil_boundary(text: &str, at: usize) -> usize {
    (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

/// Without its loader and module, and without the number that follows a hidden class's name.
fn class_in(qualified: &str) -> &str {
    let mut parts = qualified.rsplit('/');
    parts.find(|part| !part.starts_with(|first: char| first.is_ascii_digit())).unwrap_or(qualified)
}

/// The line in what stands between a frame's parentheses. `None` if that is no location.
fn line_in(location: &str) -> Option<Option<u32>> {
    if let Some(line) = location.rsplit_once(':').and_then(|(_, line)| line.parse::<i32>().ok()) {
        return Some(u32::try_from(line).ok().filter(|&line| line > 0));
    }
    let is_file = location.contains('.') && !location.contains(' ');
    let is_unknown = ["Native Method", "Unknown Source", "<generated>"].iter().any(|end| location.ends_with(end));
    (is_file || is_unknown).then_some(None)
}

/// Reads ` ~[c.jar!/:1]`, and gives its length.
fn jar_in(text: &str) -> Option<(Option<String>, usize)> {
    let inside = text.strip_prefix(" ~[").or_else(|| text.strip_prefix(" ["))?;
    let end = memchr(b']', &inside.as_bytes()[..inside.len().min(MAX_LENGTH)])?;
    let jar = inside[..end].split([':', '!']).next().filter(|name| name.ends_with(".jar"));
    Some((jar.map(str::to_owned), text.len() - inside.len() + end + 1))
}
