//! A file as editors and other systems save it gives the same finding as a clean one.

use crate::support::{Folder, assert_holds};

const CLEAN: &str = "package p;\n// 池\nclass Pool {\n    static int early = Pool.late;\n    static int late = 1;\n}\n";

#[track_caller]
fn assert_found(folder: &Folder, path: &str) {
    let report = folder.clinit(&["check", "--format", "json"]).exits(1).json();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        (&finding["rule"], &finding["path"], &finding["line"]),
        (&"read-before-init".into(), &path.into(), &4.into())
    );
}

#[test]
fn line_ends_marks_escapes_and_names() {
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("    ", "\t"),
        CLEAN.replace("late", "spät"),
        CLEAN.replace("Pool.late", r"Pool.l\u0061te"),
        CLEAN.replace("static", r"\uuu0073tatic").replace(';', r"\u003b"),
        CLEAN.replace("    static int early", r"// ends here\u000a static int early"),
        CLEAN.replace("Pool", "池𝒫").replace("package p", "package größe"),
        CLEAN.trim_end().into(),
    ];
    for text in texts {
        assert_found(&Folder::with([("p/Pool.java", text)]), "p/Pool.java");
    }
}

#[test]
fn stray_bytes_in_a_comment() {
    let (before, after) = CLEAN.split_once('池').unwrap();
    assert_found(
        &Folder::with([("p/Pool.java", [before.as_bytes(), b"\xe9\xff", after.as_bytes()].concat())]),
        "p/Pool.java",
    );
}

#[test]
fn a_declared_charset() {
    for charset in ["GBK", "ISO-8859-1"] {
        let text = CLEAN.replace("late", "é").replace('池', "");
        let bytes = project::Encoding::for_label(charset.as_bytes()).unwrap().encode(&text).0;
        let folder = Folder::with([("p/Pool.java", bytes)]);
        folder.write("clinit.toml", format!("encoding = \"{charset}\""));
        assert_found(&folder, "p/Pool.java");
        assert!(folder.clinit(&["check"]).stdout.contains("`Pool.é`"));
    }
}

#[test]
fn a_pom_with_any_line_ends_declares_the_charset() {
    // The second byte of this character is that of a backslash.
    let text = CLEAN.replace("late = 1;", r#"late = "乗".length();"#);
    let bytes = project::Encoding::for_label(b"GBK").unwrap().encode(&text).0;
    assert!(bytes.contains(&b'\\'));
    let pom = "\u{feff}<project>
        <properties><project.build.sourceEncoding>GBK</project.build.sourceEncoding></properties>
        </project>";
    for end in ["\n", "\r\n", "\r"] {
        let folder = Folder::with([("src/main/java/p/Pool.java", &bytes)]);
        folder.write("pom.xml", pom.replace('\n', end));
        assert_found(&folder, "src/main/java/p/Pool.java");
    }
}

#[test]
fn odd_paths_and_a_broken_neighbour() {
    let path = "my code/#1 ü/Other.java";
    assert_found(&Folder::with([(path, CLEAN), ("p/Broken.java", "package p; class Broken { void f( { if (")]), path);
}

#[test]
fn utf_16_with_its_byte_order_mark() {
    let pom = "<?xml version='1.0' encoding='UTF-16'?><project><groupId>g</groupId><artifactId>a</artifactId>
        <version>1</version><build><sourceDirectory>größe</sourceDirectory></build></project>";
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let files = [("größe/p/Pool.java", CLEAN), ("pom.xml", pom), ("clinit.toml", "encoding = 'GBK'")];
        let saved = |text| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes));
        let folder = Folder::with(files.map(|(name, text)| (name, saved(text))));
        assert_found(&folder, "größe/p/Pool.java");
        assert_eq!(folder.clinit(&["check"]).stderr, "");
    }
}

#[test]
fn bad_bytes_outside_a_comment_are_named_with_the_cure() {
    let notes = |source: &[u8]| Folder::with([("A.java", source)]).clinit(&["check"]).stderr;
    for source in [&b"class A {\nint gr\xf6\xdfe; }"[..], b"class A { char c = '\"';\nString s = \"// \xe9\"; }"] {
        assert_holds(&notes(source), &["A.java", "line 2 is not valid UTF-8", "`encoding`"]);
    }
    assert_eq!(notes(b"class A { /* \xe9 */ } // \xe9"), "");
    assert_eq!(notes("class A { char c = '\u{fffd}'; }".as_bytes()), "");
}

#[test]
fn a_service_file_with_any_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        let folder = Folder::with([
            ("src/Main.java", "public class Main { public static void main(String[] args) { for (Runnable each : java.util.ServiceLoader.load(Runnable.class)) each.run(); } }".to_owned()),
            ("src/Task.java", "public class Task implements Runnable { static Object made = new Object(); public void run() {} }".to_owned()),
            ("src/META-INF/services/java.lang.Runnable", format!("# tasks{end}Task{end}")),
        ]);
        assert_holds(&folder.clinit(&["order", "Main"]).exits(0).stdout, &["Task"]);
    }
}
