//! `clinit fix`.

use std::fs;

use crate::support::case::Case;
use crate::support::{Folder, assert_holds};

const FAULTY: &str = "class Pool {
    // Größe.
    static final int LIMIT = twice();
    static int size = 8;
    static int twice() { return size * 2; }
}
";

const FIXED: &str = "class Pool {
    static int size = 8;
    // Größe.
    static final int LIMIT = twice();
    static int twice() { return size * 2; }
}
";

/// A holder would do, and `User` must follow it.
const SHAPES: [(&str, &str); 3] = [
    ("src/main/java/Shape.java", "class Shape {\n    static final Shape UNIT = new Square();\n}\n"),
    (
        "src/main/java/Square.java",
        "class Square extends Shape {}
         class App { public static void main(String[] args) { Object first = args.length > 0 ? Shape.UNIT : new Square(); } }",
    ),
    ("src/test/java/User.java", "class User { Object unit = Shape.UNIT; }"),
];
const POM: &str = "<project><groupId>g</groupId><artifactId>a</artifactId><version>1</version></project>";

#[test]
fn each_case_is_cured_or_left_alone() {
    let mut cured = Vec::new();
    for case in Case::all().into_iter().filter(|case| case.faulty.contains_key("after-fix")) {
        let folder = Folder::with(&case.faulty);
        let run = folder.clinit(&["fix"]);
        assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
        if case.faulty.iter().any(|(path, text)| folder.read(path) != *text) {
            let script = case.faulty.get("run.sh").map_or("javac -d out src/*.java; java -cp out Main", String::as_str);
            assert_holds(&folder.shell(script).stdout, &Vec::from_iter(case.faulty["after-fix"].lines()));
            cured.push(case.name);
        }
    }
    let expected = [
        "fixes/holder-that-nothing-reads",
        "fixes/move-passes-a-block-that-sets-a-property",
        "fixes/moved-map-leaves-its-block-behind",
        "fixes/plain-move",
        "fixes/restore-moves-past-later-code",
        "instances/initializer-calls-method-that-reads-later-field",
        "instances/override-counts-then-initializer-resets",
    ];
    assert_eq!(cured, expected);
}

#[test]
fn it_says_what_it_did_and_then_has_nothing_to_do() {
    let folder = Folder::with([("Pool.java", FAULTY)]);
    assert_eq!(
        folder.clinit(&["fix"]).exits(0).stdout,
        "Pool.java:5: read-before-init: Move `size` above `LIMIT`\nApplied 1 fix to 1 file; no warning or error left.\n"
    );
    assert_eq!(folder.read("Pool.java"), FIXED);
    assert_eq!(folder.clinit(&["fix"]).exits(0).stdout, "Applied 0 fixes to 0 files; no warning or error left.\n");
    assert_holds(&Folder::empty().clinit(&["fix"]).exits(2).stderr, &["nothing was checked"]);
}

#[test]
fn the_diff_is_one_that_git_applies() {
    for (start, ending) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let saved = |text: &str| format!("{start}{}", text.trim_end().replace('\n', ending));
        let folder = Folder::with([("my src/Pool.java", saved(FAULTY))]);
        let diff = folder.clinit(&["fix", "--diff"]).exits(0).stdout;
        assert_eq!(folder.read("my src/Pool.java"), saved(FAULTY));
        folder.write("fix.diff", diff);
        folder.shell("git -c core.autocrlf=false apply fix.diff");
        assert_eq!(folder.read("my src/Pool.java"), saved(FIXED));
    }
}

#[test]
fn rules_and_files_choose_what_is_fixed() {
    let other = FAULTY.replace("Pool", "Other");
    let folder = Folder::with([("Pool.java", FAULTY), ("Other.java", &other)]);
    folder.clinit(&["fix", "--rule", "init-deadlock"]).exits(0);
    assert_eq!(folder.read("Pool.java"), FAULTY);
    folder.clinit(&["fix", "Pool.java", "--rule", "read-before-init"]).exits(0);
    assert_eq!([folder.read("Pool.java"), folder.read("Other.java")], [FIXED, &other]);
}

#[test]
fn a_file_keeps_its_charset_mark_and_line_ends() {
    type Save = fn(&str) -> Vec<u8>;
    let latin: Save = |text| text.chars().map(|letter| letter as u8).collect();
    let savings: [(&str, Save); 4] = [
        ("", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()),
        ("", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("encoding = \"windows-1252\"", latin),
    ];
    for (settings, saved) in savings {
        let folder = Folder::with([("Pool.java", saved(FAULTY)), ("clinit.toml", settings.into())]);
        folder.clinit(&["fix"]).exits(0);
        assert_eq!(fs::read(folder.path().join("Pool.java")).unwrap(), saved(FIXED));
    }

    let folder = Folder::with([("Pool.java", latin(FAULTY))]);
    assert_holds(
        &folder.clinit(&["fix"]).exits(1).stderr,
        &["Pool.java has bytes that would not survive", "`encoding`"],
    );
    assert_eq!(fs::read(folder.path().join("Pool.java")).unwrap(), latin(FAULTY));
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_permissions_and_a_link_stays_one() {
    let folder = Folder::with([("kept/Pool.txt", FAULTY)]);
    folder.shell("chmod 750 kept/Pool.txt; ln -s kept/Pool.txt Pool.java");
    folder.clinit(&["fix"]).exits(0);
    assert_eq!(folder.read("kept/Pool.txt"), FIXED);
    assert_holds(&folder.shell("test -L Pool.java; ls -lA kept | tail -n +2").stdout, &["-rwxr-x---"]);
    assert_eq!(fs::read_dir(folder.path().join("kept")).unwrap().count(), 1);
}

#[test]
fn a_fix_goes_into_all_its_files_or_none() {
    let folder = Folder::with(SHAPES.into_iter().chain([("pom.xml", POM)]));
    folder.shell("chmod a-w src/test/java/User.java");
    assert_holds(&folder.clinit(&["fix"]).exits(1).stderr, &["User.java is read-only"]);
    assert_eq!(folder.read(SHAPES[0].0), SHAPES[0].1);

    // A folder of the build only picks findings, so the uses in the tests follow.
    folder.shell("chmod u+w src/test/java/User.java");
    folder.clinit(&["fix", "src/main/java"]).exits(0);
    assert_holds(&folder.read(SHAPES[2].0), &["Shape.UnitHolder.UNIT"]);
    folder.shell("javac -d out src/*/java/*.java");
}

/// Each fault, with parts that its cure has in this order.
const EVERYDAY: [(&str, &[&str]); 12] = [
    (
        "static final int N = count(); static final java.util.concurrent.atomic.AtomicInteger SUM = new java.util.concurrent.atomic.AtomicInteger();
         static { SUM.addAndGet(Integer.getInteger(\"a\", 1)); } static { SUM.addAndGet(Integer.getInteger(\"b\", 1)); }
         static int count() { return SUM.get(); }",
        &["SUM = new", "\"a\"", "\"b\"", "int N"],
    ),
    (
        "static final String NAME = name(); static final Properties P = new Properties();
         static { try { P.load(A.class.getResourceAsStream(\"/a\")); } catch (java.io.IOException e) { throw new Error(e); } }
         static String name() { return P.getProperty(\"name\"); }",
        &["Properties P", "P.load", "String NAME"],
    ),
    (
        "static final int N = count(); static final List<String> L = new ArrayList<>(); static { L.add(\"a\"); }
         static { System.out.println(L); } static int count() { return L.size(); }",
        &["L = new", "L.add", "int N", "println"],
    ),
    (
        "enum E { X, Y; private static final Map<String, E> BY_NAME = new HashMap<>(); private static final List<E> ALL = new ArrayList<>();
         E() { BY_NAME.put(name(), this); ALL.add(this); } static E of(String name) { return BY_NAME.get(name); } }",
        &["private static final class Holder", "BY_NAME =", "ALL =", "}", "Holder.BY_NAME.put", "Holder.ALL.add"],
    ),
    (
        "enum E { X, Y; private static final Map<String, E> BY_NAME = new HashMap<>(); private static int made = 1;
         E() { add(this); } static void add(E e) { BY_NAME.put(e.name(), e); made++; } }",
        &["class Holder", "BY_NAME =", "made = 1", "Holder.BY_NAME.put", "Holder.made++"],
    ),
    (
        "static final A ONE = new A(); static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger(\"a\");
         static { LOG.info(\"ready\"); } A() { LOG.info(\"made\"); }",
        &["Logger LOG", "A ONE", "ready"],
    ),
    (
        "static final A ONE = new A(); static final List<A> ALL = new ArrayList<>(); static int made = 0;
         A() { ALL.add(this); made++; }",
        &["ALL =", "made = 0", "A ONE"],
    ),
    (
        "static final Map<String, String> M; static final int N = count(); static { M = new HashMap<>(); M.put(\"a\", \"b\"); }
         static int count() { return M.size(); }",
        &["M;", "static {", "int N"],
    ),
    (
        "static final int N = home(); static final Map<String, String> M = new HashMap<>(); static { M.put(\"/\", \"home\"); }
         static int home() { return M.get(\"/\").length(); }",
        &["M = new", "static {", "int N"],
    ),
    (
        "static final boolean OK = valid(\"ab\"); static final java.util.regex.Pattern P = java.util.regex.Pattern.compile(\"[a-z]+\");
         static boolean valid(String s) { return P.matcher(s).matches(); }",
        &["Pattern P", "boolean OK"],
    ),
    (
        "static final String NOW = stamp(); static final java.time.format.DateTimeFormatter F = java.time.format.DateTimeFormatter.ofPattern(\"yyyy\");
         static String stamp() { return F.format(java.time.LocalDate.now()); }",
        &["DateTimeFormatter F", "String NOW"],
    ),
    (
        "static final A ONE = new A(); static { System.out.println(\"up\"); } static final String HOME = System.getProperty(\"user.home\") + \"/a\";
         final java.io.File dir = new java.io.File(\"\" + HOME);",
        &["String HOME", "A ONE", "up"],
    ),
];

/// Each block does nothing in the workspace as it stands, and fills `L` elsewhere.
#[test]
fn a_field_never_leaves_behind_a_block_that_may_fill_it() {
    let blocks = [
        (r#"if (A.class.getResource("/extra") != null) L.add("a");"#, true),
        (r#"List<String> l = L; if (new java.io.File("extra").exists()) l.add("a");"#, true),
        (r#"if (Runtime.version().feature() >= 99) L.add("a");"#, true),
        (r#"List<String> l = L; if (System.getProperty("java.specification.version").equals("99")) l.add("a");"#, true),
        (r#"try { Class.forName("fast.Codec"); fill(); } catch (ClassNotFoundException e) {}"#, true),
        (r#"try { Class.forName("java.util.List"); } catch (ClassNotFoundException e) { fill(); }"#, true),
        (r#"try { Class.forName(System.getProperty("plugin", "No")); } catch (ClassNotFoundException e) {}"#, false),
        (r#"for (Runnable plugin : ServiceLoader.load(Runnable.class)) plugin.run();"#, false),
    ];
    let path = |index: usize| format!("p{index}/A.java");
    let text = |index: usize| {
        format!(
            "package p{index}; import java.util.*;
             class A {{
                 static final int N = count();
                 static final List<String> L = new ArrayList<>();
                 static {{ {} }}
                 static int count() {{ return L.size(); }}
                 static void fill() {{ L.add(\"b\"); }}
             }}
             class Plugin {{ static {{ A.fill(); }} }}",
            blocks[index].0
        )
    };
    let folder = Folder::with((0..blocks.len()).map(|index| (path(index), text(index))));
    let run = folder.clinit(&["fix"]).exits(1);
    for (index, (block, goes_along)) in blocks.into_iter().enumerate() {
        if goes_along {
            assert_holds(&folder.read(&path(index)), &["L = new", block, "int N"]);
        } else {
            assert_eq!(folder.read(&path(index)), text(index));
            assert_holds(&run.stderr, &[&path(index), "not applied"]);
        }
    }
}

#[test]
fn each_line_keeps_its_end_in_a_file_with_several_kinds() {
    let lines = [
        "class A {\r\n",
        "    static final int A = a();\r\n",
        "    /** Two. */\n",
        "    static int b = 2;\n",
        "    static int a() { return b * 2; }\r\n",
        "}\n",
    ];
    let folder = Folder::with([("A.java", lines.concat())]);
    folder.clinit(&["fix"]).exits(0);
    assert_eq!(folder.read("A.java"), [0, 2, 3, 1, 4, 5].map(|index| lines[index]).concat());
}

#[test]
fn it_names_a_fix_that_it_cannot_write_and_what_it_did_not_check() {
    let text = "class A { static int run(ClassLoader loader, boolean skip) {
        Thread thread = Thread.currentThread();
        ClassLoader old = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        if (skip) return 0;
        int n = 0, m = 1;
        thread.setContextClassLoader(old);
        return n + m;
    }
    public static void main(String[] args) { run(new java.net.URLClassLoader(new java.net.URL[0]), args.length > 0); } }";
    let folder = Folder::with([("A.java", text), ("B.java", "class B { static int = ; }")]);
    assert_holds(&folder.clinit(&["check"]).stdout, &["A.java:5: the method returns early here"]);
    let run = folder.clinit(&["fix"]).exits(1);
    assert_holds(&run.stderr, &["not applied: Restore the context loader", "by hand"]);
    assert_holds(&run.stdout, &["1 warning or error left, but the check is incomplete", "B.java"]);
    assert_holds(&folder.clinit(&["fix", "--diff"]).stderr, &["would remain, but the check is incomplete"]);
}

#[test]
fn everyday_faults_have_a_preferred_fix() {
    let path = |index: usize| format!("p{index}/A.java");
    let text =
        |index: usize| format!("package p{index};\nimport java.util.*;\nclass A {{\n{}\n}}\n", EVERYDAY[index].0);
    let folder = Folder::with((0..EVERYDAY.len()).map(|index| (path(index), text(index))));
    folder.write("resources/a", "name=a");
    folder.clinit(&["fix"]).exits(0);
    for (index, (_, parts)) in EVERYDAY.iter().enumerate() {
        assert_holds(&folder.read(&path(index)), parts);
    }
    folder.shell("javac -d out */A.java");
}

#[test]
fn what_cannot_be_shown_safe_is_left_with_the_reason() {
    let holder = |modifiers: &str, more: &str| {
        format!(
            "public class A {{ {modifiers} static final A UNIT = new B(); {more} }} class B extends A {{}}
             class C {{ public static void main(String[] args) {{ Object first = args.length > 0 ? A.UNIT : new B(); }} }}"
        )
    };
    let cases = [
(
            "class A { static final StringBuilder BASE = new StringBuilder(); static int n = count();
               static final StringBuilder ALIAS = BASE; static { ALIAS.append(1); } static int count() { return ALIAS.length(); } }"
                .into(),
            "use an object in another order",
        ),
(holder("public", ""), "code outside the workspace that uses `UNIT` breaks"),
        (holder("", "static String key() { return \"UNIT\"; }"), "reflection may look for `UNIT`"),
        (holder("", "static Object all() { return A.class.getDeclaredFields(); }"), "reflection may look for `UNIT`"),
        (holder("@interface Rule {} @Rule", ""), "reflection may look for `UNIT`"),
        (holder("", "A() { System.out.println(); }"), "the initializer of `UNIT` then runs at another time, or never"),
        (
            "class A { static int n; static int a = get(); static int b = n + 1; static int get() { n++; return b; } }"
                .into(),
            "`b` and `a` then use `n` in another order",
        ),
        (
            "class A { static String a = get(); static String c = name(); static String b = new String(\"b\");
               static String get() { return b + 1; } static String name() { return b == null ? \"none\" : b; } }"
                .into(),
            "code that expects `b` to be null then finds it set",
        ),
    ];
    for (text, reason) in cases {
        let folder = Folder::with([("A.java", &text)]);
        assert_holds(&folder.clinit(&["fix"]).exits(1).stderr, &["not applied", reason]);
        assert_eq!(folder.read("A.java"), text);
    }
}
