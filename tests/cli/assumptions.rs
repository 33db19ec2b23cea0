//! What a run takes from the settings or assumes, and how an order shows what it lacks and folds.

use serde_json::{Value, json};

use crate::support::{Folder, assert_holds, column};

fn order(folder: &Folder, class: &str) -> Value {
    folder.clinit(&["order", class, "--format", "json"]).exits(0).json()
}

const CHOOSER: &str = r#"public class Main {
    public static void main(String[] args) {
        if (args.length > 0 && args[0].equals("fast")) new Fast();
        if (System.getProperty("app.mode") != null) new Moded();
        if (System.getenv().getOrDefault("APP_HOME", "").isEmpty()) new Homeless();
    }
}
class Fast {}
class Moded {}
class Homeless {}
"#;

#[test]
fn an_order_takes_settings_to_be_unset_and_says_so() {
    let folder = Folder::with([("Main.java", CHOOSER)]);
    let answer = order(&folder, "Main");
    assert_eq!(column(&answer["order"], "class"), ["Main", "Homeless"]);
    assert_eq!(column(&answer["order"], "certain"), [true, true]);
    assert_eq!(answer["assumes"], json!(["args", "APP_HOME", "app.mode"]));
    assert_holds(
        &folder.clinit(&["order", "Main"]).stdout,
        &["It assumes no arguments, no `APP_HOME`, no `app.mode`."],
    );
}

#[test]
fn the_settings_give_arguments_and_variables() {
    let settings = "args = [\"fast\"]\njvm-options = [\"-Dapp.mode=x\"]\nenv = { APP_HOME = \"/srv\" }\n";
    let answer = order(&Folder::with([("Main.java", CHOOSER), ("clinit.toml", settings)]), "Main");
    assert_eq!(column(&answer["order"], "class"), ["Main", "Fast", "Moded"]);
    assert_eq!(answer["assumes"], json!([]));
}

#[test]
fn a_witness_names_the_arguments_that_lead_to_it_and_prove_passes_them() {
    let source = r#"public class Main {
        public static void main(String[] args) {
            switch (args[0]) {
                case "list" -> System.out.println("nothing");
                case "jars" -> System.out.println(((java.net.URLClassLoader) Main.class.getClassLoader()).getURLs());
            }
        }
    }"#;
    let folder = Folder::with([("Main.java", source)]);
    assert_holds(&folder.clinit(&["check"]).exits(1).stdout, &["cast-always-fails", "run with the arguments `jars`"]);
    assert_holds(&folder.clinit(&["prove"]).exits(1).stdout, &["Reproduced 1 of 1"]);
}

#[test]
fn code_that_is_not_followed_is_a_gap() {
    let source = "public class Main {
        static native void unknown();
        static { unknown(); new Late(); }
    }
    class Late {}";
    let answer = order(&Folder::with([("Main.java", source)]), "Main");
    assert_eq!(column(&answer["gaps"], "line"), [3]);
    assert_holds(answer["gaps"][0]["reason"].as_str().unwrap(), &["`Main.unknown()` is native"]);
}

#[test]
fn a_main_may_be_inherited() {
    let source = "class Base { public static void main(String[] args) { new Used(); } }
        public class Main extends Base {}
        class Used {}";
    let answer = order(&Folder::with([("Main.java", source)]), "Main");
    assert_eq!(column(&answer["order"], "class"), ["Base", "Main", "Used"]);
}

#[test]
fn a_library_folds_into_one_line_but_not_in_json() {
    let library = "package l; public class Lib { static { new A(); new B(); } public static void run() {} }
        class A { static int n = 1; } class B {}";
    let folder = Folder::with([("Lib.java", library), ("src/Main.java", "class Main { static { l.Lib.run(); } }")]);
    folder.shell("javac -d built Lib.java; mkdir lib; jar cf lib/l.jar -C built l; rm -r built Lib.java");
    let text = folder.clinit(&["order", "Main"]).exits(0).stdout;
    assert_holds(&text, &["└─ 2. l.jar: 3 classes\n"]);
    assert!(!text.contains("l.A"), "{text}");
    assert_holds(&folder.clinit(&["order", "Main", "--all"]).stdout, &["3. l.A", "l.A.n = 1"]);
    assert_eq!(
        column(&order(&folder, "Main")["order"], "library"),
        [&json!(null), &json!("l.jar"), &json!("l.jar"), &json!("l.jar")]
    );
}
