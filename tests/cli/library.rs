//! What initializers compute with the JDK's library equals what the JVM computes.

use crate::support::Folder;

/// One expression a line.
const EXPRESSIONS: &str = include_str!("library_expressions.txt");

const PRELUDE: &str = "
    import java.math.*; import java.nio.charset.*; import java.time.*; import java.util.*; import java.util.concurrent.*;
    import java.util.concurrent.atomic.*; import java.util.concurrent.locks.*; import java.util.function.*;
    import java.util.regex.*; import java.util.stream.*;
    public class Main {
        enum Color { RED, GREEN }
        enum Named { ONE; final String name = \"own\"; int ordinal = 7; }
        static class Failure extends Exception { String cause = \"own\"; Failure() { super(\"why\", new Error()); } }
        record Point(int x, int y) {}
        static int[] sorted(int[] numbers) { Arrays.sort(numbers); return numbers; }
        static int locked(Lock lock) { lock.lock(); try { return 1; } finally { lock.unlock(); } }";

#[test]
fn values_equal_those_of_the_jvm() {
    let fields = EXPRESSIONS
        .lines()
        .enumerate()
        .map(|(n, code)| format!("static final String V{n} = String.valueOf((Object) ({code}));\n"));
    let prints = (0..EXPRESSIONS.lines().count()).map(|n| format!("System.out.println(V{n});"));
    let (fields, prints): (String, String) = (fields.collect(), prints.collect());
    let folder = Folder::with([(
        "Main.java",
        format!("{PRELUDE}\n{fields} public static void main(String[] args) {{ {prints} }} }}"),
    )]);
    let order = folder.clinit(&["order", "Main", "--format", "json"]).exits(0).json();
    let truth = folder.shell("javac -d out Main.java && java -cp out Main").stdout;
    let mut differences = Vec::new();
    for (n, (code, expected)) in EXPRESSIONS.lines().zip(truth.lines()).enumerate() {
        let field = order["statics"].as_array().unwrap().iter().find(|each| each["field"] == format!("V{n}")).unwrap();
        if field["value"] != expected {
            differences.push(format!("{code}\n  is {expected}, but clinit says {}", field["value"]));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
