//! Which steps of an order are certain: those that the JVM starts in that place, whatever the run does not know.

use serde_json::Value;

use crate::support::{Folder, assert_holds};

fn order(folder: &Folder, options: &[&str]) -> Value {
    folder.clinit(&[&["order", "Main", "--format", "json"], options].concat()).exits(0).json()
}

fn certain_classes(order: &Value) -> Vec<&str> {
    let certain = order["order"].as_array().unwrap().iter().filter(|step| step["certain"] == true);
    certain.map(|step| step["class"].as_str().unwrap()).collect()
}

#[test]
fn reflection_on_an_unknown_class_may_have_started_any() {
    let source = r#"public class Main {
        public static void main(String[] args) throws Exception {
            Class.forName(new java.util.Scanner(System.in).next());
            new First();
            new Second();
        }
    }
    class First {}
    class Second {}"#;
    let answer = order(&Folder::with([("Main.java", source)]), &[]);
    assert_eq!(certain_classes(&answer), ["Main", "First"]);
    assert_holds(&answer["gaps"].to_string(), &["which class reflection comes to"]);
}

#[test]
fn a_class_that_starts_on_either_side_of_another_has_no_place() {
    let source = "public class Main {
        public static void main(String[] args) {
            if (System.nanoTime() % 2 == 0) new Either();
            new Middle();
            if (System.nanoTime() % 2 == 0) new Either(); else new Either();
        }
    }
    class Either {}
    class Middle {}";
    assert_eq!(certain_classes(&order(&Folder::with([("Main.java", source)]), &[])), ["Main", "Middle"]);
}

#[test]
fn chance_takes_the_place_of_only_the_steps_that_depend_on_it() {
    let source = r#"public class Main {
        public static void main(String[] args) {
            if (java.util.Set.of("a", "b").iterator().next().equals("a")) new One(); else new Other();
            new Last();
        }
    }
    class One {}
    class Other { Other() { new Further(); } }
    class Further {}
    class Last {}"#;
    let answer = order(&Folder::with([("Main.java", source)]), &[]);
    assert_eq!(certain_classes(&answer), ["Main", "Last"]);
    assert_holds(&answer["gaps"].to_string(), &["with other identity hashes", "starts here"]);
}

/// It does what logging libraries do as they start, under handlers that would start `Failed`.
const LIBRARY: &str = r#"package lib;
    import java.lang.management.ManagementFactory;
    import java.text.SimpleDateFormat;
    import java.util.*;
    import javax.management.*;
    public class Library {
        static void say(String name) { System.out.println("lib." + name); }
        static { say("Library"); }
        public interface BeanMBean {}
        public static class Bean implements BeanMBean { static { say("Library$Bean"); } }
        public static void start() {
            try {
                if (Library.class.getPackage().getImplementationVersion().equals("2.1")) new Versioned();
                if (Library.class.getPackage().getImplementationTitle().equals("own")) new Titled();
                new SimpleDateFormat("HH").format(new Date()).getBytes(java.nio.charset.Charset.defaultCharset());
                new String(new char[] {(char) Calendar.getInstance().get(Calendar.HOUR)}, 0, 1);
                MBeanServer server = ManagementFactory.getPlatformMBeanServer();
                if (server.queryNames(new ObjectName("lib:type=*"), null).isEmpty()) {
                    server.registerMBean(new Bean(), new ObjectName("lib:type=Bean"));
                }
                new Started();
            } catch (Exception failure) {
                new Failed();
            }
        }
    }
    class Versioned { static { Library.say("Versioned"); } }
    class Titled { static { Library.say("Titled"); } }
    class Started { static { Library.say("Started"); } }
    class Failed { static { Library.say("Failed"); } }
"#;

#[test]
fn a_library_that_asks_for_its_version_the_time_and_the_bean_server_is_exact() {
    let main = r#"public class Main {
        public static void main(String[] args) { System.out.println("Main"); lib.Library.start(); }
    }"#;
    let manifest = "Implementation-Version: 2.1\nImplementation-Title: main\n\nName: lib/\nImplementation-Title: own\n";
    let folder = Folder::with([("Main.java", main), ("Library.java", LIBRARY), ("manifest", manifest)]);
    folder.shell("javac -d out Library.java && jar cfm lib.jar manifest -C out . && rm -r out Library.java");
    let answer = order(&folder, &["--class-path", "lib.jar"]);
    let truth = folder.shell("java -cp lib.jar Main.java").stdout;
    assert_eq!(certain_classes(&answer), truth.lines().collect::<Vec<_>>());
}

#[test]
fn a_call_that_is_not_followed_may_start_classes_under_a_catch() {
    let source = "public class Main {
        static native Task unknown();
        public static void main(String[] args) {
            new Task();
            unknown().run();
            new First();
            new Second();
        }
    }
    class Task { void run() { try { new Second(); } catch (Throwable ignored) {} } }
    class First {}
    class Second {}";
    assert_eq!(certain_classes(&order(&Folder::with([("Main.java", source)]), &[])), ["Main", "Task", "First"]);
}
