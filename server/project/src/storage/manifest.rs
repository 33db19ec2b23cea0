//! The main section of `META-INF/MANIFEST.MF`.

use model::PathStyle;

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
        // The JVM ignores a last line without a line end, and with it the header that it continues.
        let (bytes, unended) =
            bytes.split_at(bytes.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |end| end + 1));
        let physical = bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
        let mut physical = physical.flat_map(|line| line.split(|&byte| byte == b'\r'));
        for line in physical.by_ref().take_while(|line| !line.is_empty()) {
            let count = lines.len();
            match (line.strip_prefix(b" "), lines.last_mut()) {
                (Some(continued), Some(last)) => last.extend(continued),
                _ if count == MAX_HEADERS => break,
                _ => lines.push(line.to_vec()),
            }
        }
        if unended.starts_with(b" ") && physical.next().is_none() {
            lines.pop();
        }
        let header = |line: &Vec<u8>| {
            files::text(line).split_once(':').map(|(name, value)| (name.to_owned(), value.trim().to_owned()))
        };
        Manifest { headers: lines.iter().filter_map(header).collect() }
    }

    pub fn get(&self, header: &str) -> Option<&str> {
        self.headers.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(header)).map(|(_, value)| value.as_str())
    }

    /// The `Class-Path` as file paths, which may be relative to the archive's folder. A folder's ends in `/`.
    pub(crate) fn class_path(&self) -> impl Iterator<Item = String> {
        let urls = self.get("Class-Path").unwrap_or_default().split_ascii_whitespace();
        urls.filter_map(|url| file_path(PathStyle::HOST, url))
    }
}

/// `None` for a URL that names no file of this machine.
fn file_path(style: PathStyle, url: &str) -> Option<String> {
    let has_scheme = url.get(.."file:".len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:"));
    let rest = if has_scheme { &url["file:".len()..] } else { url };
    if rest.contains("://") {
        return None;
    }
    let path = style.local_path_of(&percent_encoding::percent_decode_str(rest).decode_utf8_lossy())?;
    let end = if matches!(path.rsplit('/').next(), Some("." | "..")) { "/" } else { "" };
    Some(path + end)
}

#[test]
fn a_class_path_may_name_a_windows_drive() {
    assert_eq!(file_path(PathStyle::Windows, "file:/C:/my%20lib/a.jar").as_deref(), Some("C:/my lib/a.jar"));
    assert_eq!(file_path(PathStyle::Windows, "file://server/share/a.jar"), None);
}
