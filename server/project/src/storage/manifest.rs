//! The main section of `META-INF/MANIFEST.MF`.

use crate::files;

pub(crate) const MANIFEST: &str = "META-INF/MANIFEST.MF";
pub(super) const MAX_MAIN_SECTION_BYTES: usize = 4 << 20;
const MAX_HEADERS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    headers: Vec<(String, String)>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Manifest {
        // Lines are joined as bytes, since a break may fall inside a character.
        let mut lines: Vec<Vec<u8>> = Vec::new();
        let bytes = &bytes[..bytes.len().min(MAX_MAIN_SECTION_BYTES)];
        let physical = bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
        for line in physical.flat_map(|line| line.split(|&byte| byte == b'\r')).take_while(|line| !line.is_empty()) {
            let count = lines.len();
            match (line.strip_prefix(b" "), lines.last_mut()) {
                (Some(continued), Some(last)) => last.extend(continued),
                _ if count == MAX_HEADERS => break,
                _ => lines.push(line.to_vec()),
            }
        }
        let header = |line: &Vec<u8>| {
            files::utf8(line).split_once(':').map(|(name, value)| (name.to_owned(), value.trim().to_owned()))
        };
        Manifest { headers: lines.iter().filter_map(header).collect() }
    }

    pub fn get(&self, header: &str) -> Option<&str> {
        self.headers.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(header)).map(|(_, value)| value.as_str())
    }

    /// The `Class-Path` as file paths, which may be relative to the archive's folder. A folder's ends in `/`.
    pub(crate) fn class_path(&self) -> impl Iterator<Item = String> {
        self.get("Class-Path").unwrap_or_default().split_ascii_whitespace().filter_map(|url| {
            let path = url.strip_prefix("file://").or(url.strip_prefix("file:")).unwrap_or(url);
            (!path.contains("://")).then(|| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned())
        })
    }
}
