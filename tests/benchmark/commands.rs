//! `fix`, `why` and `effects` beside `check`, at the command line and in the editor.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::editor::{Editor, Spot};
use crate::inputs::{Inputs, checkouts, java_files, read, with_members, write};
use crate::process::{clinit, milliseconds, run, run_clinit, run_clinit_for};
use crate::table::{figure, header, row, time};

const FAULTY_MEMBERS: &str = "static int size() { return label.length(); } \
    static int width = size(); static String label = System.getProperty(\"label\", \"none\");";
const CONFLICT_LOG: &str = "java.lang.NoSuchMethodError: 'org.apache.commons.compress.archivers.zip.ZipArchiveEntry \
    org.apache.commons.compress.archivers.zip.ZipArchiveInputStream.getNextEntry()'
\tat org.apache.tika.parser.iwork.IWorkPackageParser.parse(IWorkPackageParser.java:94)
\tat archive.Attachments.text(Attachments.java:12)
";

/// A fault in a workspace, and what a JVM prints of it.
struct Fault<'a> {
    at: Spot<'a>,
    rule: &'a str,
    log: &'a str,
    /// A word of the line that its fix writes.
    fixed_word: &'a str,
    /// The name of a class whose initializer has effects.
    class_with_effects: Spot<'a>,
}

pub fn measure(inputs: &Inputs) {
    conflict(inputs);
    match checkouts().first() {
        Some(checkout) => early_read(&inputs.copy(checkout, "commands-checkout")),
        None => println!("\nNo command was timed on a checkout: CLINIT_CHECKOUTS is not set."),
    }
}

fn conflict(inputs: &Inputs) {
    let folder = inputs.application("commands-application");
    let [caller, main] =
        ["Attachments", "Archive"].map(|it| folder.join(format!("web/src/main/java/archive/{it}.java")));
    // The fix needs a version that the build has not fetched.
    run(clinit().args(["fix", "--diff", "--rule", "missing-member", "--run-build"]).current_dir(&folder));
    let fault = Fault {
        at: Spot::after(&caller, "IWorkPackageParser().p"),
        rule: "missing-member",
        log: CONFLICT_LOG,
        fixed_word: "commons-compress",
        class_with_effects: Spot::after(&main, "\npublic class "),
    };
    time_commands("the application, with a conflict of jars", &folder, &fault);
}

fn early_read(folder: &Path) {
    let file = middling_class(folder);
    write(&file, &with_members(&file, FAULTY_MEMBERS).0);
    let path = file.with_extension("").display().to_string();
    let class = path.split_once("/src/main/java/").unwrap().1.replace('/', ".");
    let fault = Fault {
        at: Spot::after(&file, "return label.l"),
        rule: "init-failure",
        log: &format!("java.lang.NoClassDefFoundError: Could not initialize class {class}\n"),
        fixed_word: "String label",
        class_with_effects: Spot::after(&file, "\npublic class "),
    };
    time_commands(
        &format!("{}, with an initializer that fails", folder.file_name().unwrap().display()),
        folder,
        &fault,
    );
}

/// Of the public classes in a build's main code, the one of the median length.
fn middling_class(folder: &Path) -> PathBuf {
    let mut files = java_files(folder);
    files.retain(|file| file.to_string_lossy().contains("/src/main/java/") && read(file).contains("\npublic class "));
    files.sort_by_cached_key(|file| (read(file).len(), file.clone()));
    files.swap_remove(files.len() / 2)
}

fn time_commands(title: &str, folder: &Path, fault: &Fault) {
    write(&folder.join("failure.log"), fault.log);
    header(title, &["clinit", "checks"]);
    let check = run_clinit(folder, &["check"]).milliseconds;
    time("`check`", check);
    let beside_check = |what: &str, took: f64| row(what, &[figure(took, " ms"), figure(took / check, "x")]);
    let fix = format!("fix --diff --rule {}", fault.rule);
    let commands = [(fix.as_str(), fault.fixed_word), ("why failure.log", "Found 1 cause"), ("effects", "setting: ")];
    for (command, expected) in commands {
        let cost = run_clinit_for(folder, &Vec::from_iter(command.split(' ')), expected);
        beside_check(&format!("`{command}`"), cost.milliseconds);
    }

    let mut editor = Editor::of_clinit(folder);
    editor.open(fault.at.file, &read(fault.at.file));
    if fault.class_with_effects.file != fault.at.file {
        editor.open(fault.class_with_effects.file, &read(fault.class_with_effects.file));
    }
    editor.wait_for_whole_check();
    editor.settle();
    // The server keeps a finding's fixes, so `why` finds them ready.
    let requests: [(&str, &str, Value, &str); 3] = [
        ("in the editor, its quick fixes", "textDocument/codeAction", fault.at.params(), fault.fixed_word),
        ("then `why`", "clinit/why", json!({ "text": fault.log }), "explains"),
        ("then a class's hover, with its effects", "textDocument/hover", fault.class_with_effects.params(), "Effect"),
    ];
    for (what, method, params, expected) in requests {
        let mut answer = Value::Null;
        let took = milliseconds(|| answer = editor.request(method, params));
        assert!(answer.to_string().contains(expected), "the answer to {method} lacks `{expected}`: {answer}");
        beside_check(what, took);
    }
}
