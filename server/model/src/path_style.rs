//! How a system spells paths, class paths and `file:` URLs. This works on text, so each style is tested everywhere.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStyle {
    Unix,
    Windows,
}

impl PathStyle {
    pub const HOST: PathStyle = if cfg!(windows) { PathStyle::Windows } else { PathStyle::Unix };

    /// The path with `/` between its parts, as in an archive.
    pub fn with_slashes(self, path: &str) -> String {
        match self {
            PathStyle::Unix => path.to_owned(),
            PathStyle::Windows => path.replace('\\', "/"),
        }
    }

    /// The entries of a class path, as `java` splits it.
    pub fn split_class_path(self, list: &str) -> impl Iterator<Item = &str> {
        list.split(if self == PathStyle::Windows { ';' } else { ':' })
    }

    /// An absolute path as Java's URLs have it, before escaping: `/home/a`, `/C:/a` or `//server/share/a`.
    pub fn url_path(self, path: &str) -> String {
        let path = self.with_slashes(path);
        if self == PathStyle::Unix {
            return path;
        }
        if let Some(share) = path.strip_prefix("//?/UNC/") {
            return format!("//{share}");
        }
        let path = path.strip_prefix("//?/").unwrap_or(&path);
        if starts_with_drive(path) { format!("/{path}") } else { path.to_owned() }
    }

    /// What follows `file:` in the URI of an absolute path, before escaping.
    pub fn uri_of(self, path: &str) -> String {
        let path = self.url_path(path);
        if self.is_share(&path) { path } else { format!("//{path}") }
    }

    /// The path that the unescaped text after `file:` names. It has slashes, and may be relative. Only Windows has
    /// paths on other machines.
    pub fn path_of(self, uri: &str) -> Option<String> {
        let mut path = uri;
        if let Some(rest) = uri.strip_prefix("//") {
            let (host, local) = rest.split_at(rest.find('/')?);
            if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
                let on_windows = if starts_with_drive(host) { rest } else { uri };
                return (self == PathStyle::Windows).then(|| on_windows.to_owned());
            }
            path = local;
        }
        match path.strip_prefix('/') {
            // Editors differ in the case of the drive letter, and paths are compared as text.
            Some(rest) if self == PathStyle::Windows && starts_with_drive(rest) => {
                Some(rest[..1].to_ascii_uppercase() + &rest[1..])
            }
            _ => Some(path.to_owned()),
        }
    }

    /// As [`PathStyle::path_of`], for a URL that the workspace gives: that must not make us connect to a share.
    pub fn local_path_of(self, url: &str) -> Option<String> {
        self.path_of(url).filter(|path| !self.is_share(path))
    }

    fn is_share(self, path: &str) -> bool {
        self == PathStyle::Windows && self.with_slashes(path).starts_with("//")
    }
}

fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::PathStyle::{Unix, Windows};

    #[test]
    fn paths_become_uris_and_come_back() {
        for (style, path, uri) in [
            (Unix, "/home/a b", "///home/a b"),
            (Unix, r"/C:/a\b", r"///C:/a\b"),
            (Windows, r"C:\work\A.java", "///C:/work/A.java"),
            (Windows, r"\\wsl$\Ubuntu\home\A.java", "//wsl$/Ubuntu/home/A.java"),
            (Windows, r"\\wsl.localhost\Ubuntu\A.java", "//wsl.localhost/Ubuntu/A.java"),
        ] {
            assert_eq!(style.uri_of(path), uri);
            assert_eq!(style.path_of(uri), Some(style.with_slashes(path)));
        }
        assert_eq!(Windows.uri_of(r"\\?\C:\a"), "///C:/a");
        assert_eq!(Windows.uri_of(r"\\?\UNC\server\share"), "//server/share");
    }

    #[test]
    fn a_drive_has_many_spellings() {
        for uri in ["/C:/x", "///C:/x", "///c:/x", "//localhost/C:/x", "//C:/x", "C:/x"] {
            assert_eq!(Windows.local_path_of(uri).as_deref(), Some("C:/x"), "{uri}");
        }
        assert_eq!(Windows.url_path(r"C:\x"), "/C:/x");
        assert_eq!(Windows.local_path_of("../lib/a.jar").as_deref(), Some("../lib/a.jar"));
    }

    #[test]
    fn a_share_is_not_local() {
        assert_eq!(Unix.path_of("//server/share"), None);
        assert_eq!(Windows.path_of("////server/share").as_deref(), Some("//server/share"));
        for url in ["//server/share", "////server/share", r"\\server\share"] {
            assert_eq!(Windows.local_path_of(url), None, "{url}");
        }
    }

    #[test]
    fn a_class_path_is_split_at_its_systems_separator() {
        assert!(Windows.split_class_path(r"C:\a.jar;D:\lib\*;").eq([r"C:\a.jar", r"D:\lib\*", ""]));
        assert!(Unix.split_class_path("a;b.jar:lib/*").eq(["a;b.jar", "lib/*"]));
    }
}
