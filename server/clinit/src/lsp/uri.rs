//! URIs to paths and back. The server compares paths only, since clients spell one URI in several ways.

use std::path::{Path, PathBuf};

use model::PathStyle;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

/// All but RFC 3986's unreserved characters and the slash, as VS Code escapes them.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `None` for `untitled:`, `jdt:`, `git:` and the like.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let path: PathBuf = Path::new(&decode(PathStyle::HOST, uri.as_str())?).components().collect();
    path.is_absolute().then_some(path)
}

pub fn from_path(path: impl AsRef<Path>) -> Option<Uri> {
    let path = std::path::absolute(path).ok()?;
    encode(PathStyle::HOST, &path.to_string_lossy()).parse().ok()
}

fn decode(style: PathStyle, uri: &str) -> Option<String> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    style.path_of(&percent_decode_str(rest.split(['?', '#']).next()?).decode_utf8_lossy())
}

fn encode(style: PathStyle, path: &str) -> String {
    format!("file:{}", utf8_percent_encode(&style.uri_of(path), ESCAPED))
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

#[test]
fn windows_paths_are_spelled_as_editors_do() {
    for (path, uri) in [
        ("C:/my work/é.java", "file:///C%3A/my%20work/%C3%A9.java"),
        ("//wsl$/Ubuntu/home/A#1.java", "file://wsl%24/Ubuntu/home/A%231.java"),
    ] {
        assert_eq!(encode(PathStyle::Windows, &path.replace('/', "\\")), uri);
        assert_eq!(decode(PathStyle::Windows, uri).as_deref(), Some(path));
    }
    assert_eq!(decode(PathStyle::Windows, "file:///c%3a/A.java").as_deref(), Some("C:/A.java"));
    assert_eq!(decode(PathStyle::Windows, "jdt://contents/a.jar"), None);
}
