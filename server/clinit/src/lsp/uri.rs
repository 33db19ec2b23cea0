//! URIs to paths and back. The server compares paths only, since clients spell one URI in several ways.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

/// `None` for `untitled:`, `jdt:`, `git:` and the like.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme().as_str().eq_ignore_ascii_case("file") {
        return None;
    }
    let mut path = uri.to_file_path()?.components().collect::<PathBuf>().into_os_string().into_string().ok()?;
    if cfg!(windows) && path.as_bytes().get(1) == Some(&b':') {
        path[..1].make_ascii_uppercase();
    }
    Some(PathBuf::from(path)).filter(|path| path.is_absolute())
}

pub fn from_path(path: impl AsRef<Path>) -> Option<Uri> {
    Uri::from_file_path(path)
}

/// What some clients leave bare in a URI, against RFC 3986. The LSP crate would drop their message.
const BARE_IN_URLS: &AsciiSet = &CONTROLS.add(b' ').add(b'[').add(b']').add(b'^').add(b'|').add(b'<').add(b'>');

/// Escapes those characters in every URI of a message.
pub fn repair(message: &mut Value) {
    match message {
        Value::Object(object) => {
            for (key, value) in object {
                match value {
                    Value::String(uri) if key == "uri" || key == "rootUri" => {
                        *uri = utf8_percent_encode(uri, BARE_IN_URLS).to_string();
                    }
                    _ => repair(value),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                repair(item);
            }
        }
        _ => {}
    }
}
