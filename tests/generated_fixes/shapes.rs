//! The other faults that have a fix, each with the variations that can make its usual fix wrong.

use crate::Program;
use crate::early_use::Writer;
use crate::random::Random;

fn main_class(statements: &str) -> String {
    format!(
        "public class Main {{\n    public static void main(String[] args) throws Exception {{\n        {statements}\n    }}\n}}\n\n"
    )
}

/// A constructor counts or registers its objects in fields that are declared after some of them.
pub fn registry(random: &mut Random) -> Program {
    let count = format!("static int made = {};", random.pick(&[0, 0, 5]));
    let list = "static final List<String> ALL = new ArrayList<>();";
    let (fields, constructor) = match random.within(0..3) {
        0 => (count, "id = ++made;"),
        1 => (list.to_owned(), "ALL.add(name); id = 0;"),
        _ => (format!("{list}\n    {count}"), "ALL.add(name); id = ++made;"),
    };
    let mut writer = Writer::new(random);
    writer.steps.push(format!("«¦{fields}»"));
    let objects = writer.random.within(1..4);
    let early = writer.random.within(1..objects + 1);
    for index in 0..objects {
        writer.bystanders(1);
        writer.steps.push(format!("static final Item I{index} = new Item(\"i{index}\");"));
        if index + 1 == early {
            writer.steps.push(format!("«{fields}¦»"));
        }
    }
    if fields.contains("ALL") {
        let last = [
            "",
            "static { ALL.add(\"last\"); }",
            "static { Collections.reverse(ALL); }",
            "static final int SIZE = ALL.size();",
        ];
        let last = writer.random.pick(&last);
        writer.steps.push(last.into());
    }
    let text = format!(
        "{}class Item {{\n{}    final int id;\n    Item(String name) {{ {constructor} }}\n    \
         public String toString() {{ return \"item \" + id; }}\n}}\n{}",
        main_class("System.out.println(\"first=\" + Item.I0);"),
        writer.body(),
        writer.shared_classes()
    );
    Program { kind: "registry", text, entries: vec!["Main", "Item"], compiles: true }
}

/// An enum's constructor fills one of its statics.
pub fn enum_table(random: &mut Random) -> Program {
    let is_private = random.percent(60);
    let is_direct = random.percent(40);
    let put = if is_direct { "BY_NAME.put(name(), this);" } else { "register(this);" };
    let visibility = if is_private { "private " } else { "" };
    let made = random.pick(&["new TreeMap<>()", "new TreeMap<>()", "new LinkedHashMap<>()", "table()"]);
    let lookup = if is_private || random.percent(40) { "Level.named(\"HIGH\")" } else { "Level.BY_NAME.get(\"HIGH\")" };
    let mut writer = Writer::new(random);
    writer.bystanders(1);
    let in_table = writer.expression();
    writer.steps.push(format!("{visibility}static final Map<String, Level> BY_NAME = {made};"));
    writer.steps.push("«¦static { for (Level level : values()) register(level); }»".into());
    let after = writer.random.pick(&[
        "",
        "",
        "static { BY_NAME.put(\"MAX\", HIGH); }",
        "static final int SIZE = BY_NAME.size();",
    ]);
    writer.steps.push(after.into());
    writer.bystanders(1);
    let text = format!(
        "{}enum Level {{\n    LOW, HIGH;\n{}    Level() {{ «{put}¦» }}\n    \
         static void register(Level level) {{ BY_NAME.put(level.name(), level); }}\n    \
         static Level named(String name) {{ return BY_NAME.get(name); }}\n    \
         static Map<String, Level> table() {{\n        Map<String, Level> table = new TreeMap<>();\n        \
         table.put(\"k\" + {in_table}, null);\n        return table;\n    }}\n}}\n{}",
        main_class(&format!("System.out.println(\"found=\" + {lookup});")),
        writer.body(),
        writer.shared_classes()
    );
    Program { kind: "enum table", text, entries: vec!["Main", "Level"], compiles: !is_direct }
}

/// A class holds an object of its subclass. That works on one thread, so the program is its own reference.
pub fn subclass_constant(random: &mut Random) -> Program {
    let uses = [
        "System.out.println(\"unit=\" + Shape.UNIT);",
        "System.out.println(\"unit=\" + Shape.unit());",
        "System.out.println(\"square=\" + new Square(2));",
        "System.out.println(\"names=\" + Shared.NAMES + Shared.next());",
        "Shared.set(\"9\");",
    ];
    let statements: Vec<_> = (0..3).map(|_| random.pick(&uses)).collect();
    let mut writer = Writer::new(random);
    writer.bystanders(2);
    let size = writer.expression();
    let in_constructor = if writer.random.percent(50) { writer.expression() } else { "1".into() };
    writer.steps.push(format!("static final Shape UNIT = new Square({size});"));
    let second = "static final Shape TWO = new Square(2);";
    let after =
        writer.random.pick(&["", "", second, "static final Shape DEFAULT = unit();", "static { UNIT.size++; }"]);
    writer.steps.push(after.into());
    writer.bystanders(2);
    let text = format!(
        "{}class Shape {{\n{}    int size = {in_constructor};\n    static Shape unit() {{ return UNIT; }}\n    \
         public String toString() {{ return \"shape \" + size; }}\n}}\n\n\
         class Square extends Shape {{\n    Square(int side) {{ size += side; }}\n}}\n\n\
         class Users {{\n    public static void main(String[] args) {{\n        \
         Object first = args.length > 0 ? Shape.unit() : new Square(3);\n    }}\n}}\n{}",
        main_class(&statements.join("\n        ")),
        writer.body(),
        writer.shared_classes()
    );
    Program { kind: "subclass constant", text, entries: vec!["Main", "Shape", "Square"], compiles: true }
}

/// A method restores the context loader unless its task throws. In the reference its caller makes up for that.
pub fn context_loader(random: &mut Random) -> Program {
    const RESTORE: &str = "Thread.currentThread().setContextClassLoader(old);";
    const STATE: &str = "System.out.println(\"state@=\" + (Thread.currentThread().getContextClassLoader() == old));";
    let locals = [
        ("", "return 0;"),
        ("int n = task.call();", "return n;"),
        ("final int n = task.call();", "return n + 1;"),
        ("final int n = 3;", "switch (task.call()) { case n: return 1; default: return 2; }"),
        ("final String n = \"a\";", "return n + \"b\" == \"ab\" ? 1 : 0;"),
        ("var n = task.call();", "return n * 2;"),
        ("int n = size; int size = task.call();", "return n + size;"),
        ("class Local {}", "return new Local().getClass().getSimpleName().length();"),
    ];
    let (local, ending) = random.pick(&locals);
    let [inside, following, last] = [1, 2, 3].map(|n| random.pick(&["", STATE]).replace('@', &n.to_string()));
    let work = match random.within(0..6) {
        0 => format!(
            "try {{\n            task.call();\n            {RESTORE}\n            {following}\n        }} \
             catch (IllegalStateException e) {{\n            throw new RuntimeException(e);\n        }}"
        ),
        1 => format!("if (task.call() > 0) {{\n            {RESTORE}\n            {following}\n        }}"),
        2 => format!(
            "for (int i = 0; i < 2; i++) {{\n            task.call();\n            {following}\n            {RESTORE}\n        }}"
        ),
        _ => format!("task.call();\n        {RESTORE}"),
    };
    let calls = "ClassLoader old = Thread.currentThread().getContextClassLoader();
        System.out.println(\"result=\" + Runner.run(null, () -> 3));
        try {
            Runner.run(null, () -> { throw new IllegalStateException(); });
        } catch (RuntimeException e) {
            «¦Thread.currentThread().setContextClassLoader(old);»
            System.out.println(\"restored=\" + (Thread.currentThread().getContextClassLoader() == old));
        }";
    let text = format!(
        "{}class Runner {{\n    static int size = 4;\n    \
         static int run(ClassLoader loader, java.util.concurrent.Callable<Integer> task) throws Exception {{\n        \
         ClassLoader old = Thread.currentThread().getContextClassLoader();\n        \
         Thread.currentThread().setContextClassLoader(loader);\n        \
         {local}\n        {inside}\n        {work}\n        {last}\n        {ending}\n    }}\n}}\n",
        main_class(calls)
    );
    Program { kind: "context loader", text, entries: vec!["Main"], compiles: true }
}

/// A loader defines a class at each request.
pub fn eager_loader(random: &mut Random) -> Program {
    let lock = random.pick(&["", "synchronized "]);
    let says = random.pick(&["", "System.out.println(\"defining\");"]);
    let calls = "ClassLoader loader = new Eager();
        Class<?> first = loader.loadClass(Plugin.class.getName());
        System.out.println(\"own=\" + (first.getClassLoader() == loader));
        System.out.println(\"same=\" + (loader.loadClass(Plugin.class.getName()) == first));";
    let text = format!(
        r#"{}class Plugin {{}}

class Eager extends ClassLoader {{
    @Override
    protected {lock}Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {{
        if (name.startsWith("java.")) return super.loadClass(name, resolve);
        «¦if (findLoadedClass(name) != null) return findLoadedClass(name);»
        {says}
        try (java.io.InputStream in = Eager.class.getClassLoader().getResourceAsStream(name.replace('.', '/') + ".class")) {{
            byte[] code = in.readAllBytes();
            return defineClass(name, code, 0, code.length);
        }} catch (java.io.IOException cause) {{
            throw new ClassNotFoundException(name, cause);
        }}
    }}
}}
"#,
        main_class(calls)
    );
    Program { kind: "eager loader", text, entries: vec!["Main"], compiles: true }
}
