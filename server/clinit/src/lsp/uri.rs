//! URIs to paths and back. The server compares paths only, since clients spell one URI in several ways.

use std::path::{Path, PathBuf};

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

/// Escapes what some clients leave bare in a URI, such as `[` or a space. Else their message would be dropped.
pub fn repair(message: &mut Value) {
    match message {
        Value::Object(object) => {
            for (key, value) in object {
                match value {
                    Value::String(uri) if (key == "uri" || key.ends_with("Uri")) && uri.parse::<Uri>().is_err() => {
                        *uri = escaped(uri);
                    }
                    _ => repair(value),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(repair),
        _ => {}
    }
}

fn escaped(uri: &str) -> String {
    let bytes = uri.as_bytes();
    let is_escape = |at: usize| bytes.get(at + 1..at + 3).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit));
    let escape = |(at, &byte): (usize, &u8)| match byte {
        b'%' if is_escape(at) => "%".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-._~:/".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    bytes.iter().enumerate().map(escape).collect()
}
