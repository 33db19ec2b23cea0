//! A class whose initializer uses fields that stand further down, among steps that may or may not be passed.
//!
//! The reference keeps every step in its place. It takes each late value from a system property, which a first run of
//! the same program has left there, so the JVM and not this file decides what the right values are.

use crate::Program;
use crate::random::Random;

/// `$` is the field's name and `#` an `int` expression.
struct LateKind {
    declaration: &'static str,
    /// An `int` that tells what the field holds.
    digest: &'static str,
    fill: Option<&'static str>,
}

const LATE_KINDS: [LateKind; 13] = [
    LateKind {
        declaration: "static final List<Integer> $ = Shared.NUMBERS;",
        digest: "$.hashCode()",
        fill: Some("$.add(#)"),
    },
    LateKind {
        declaration: "static final Properties $ = new Properties();",
        digest: "$.size()",
        fill: Some("$.setProperty(\"k\" + #, \"v\")"),
    },
    LateKind {
        declaration: "static final Queue<Integer> $ = new java.util.concurrent.LinkedBlockingQueue<>();",
        digest: "$.size()",
        fill: Some("$.add(#)"),
    },
    LateKind { declaration: "static int $ = 1 + #;", digest: "$", fill: None },
    LateKind { declaration: "static int $ = 1 + #;", digest: "$", fill: Some("$ += #") },
    LateKind { declaration: "static final String $ = String.valueOf(#);", digest: "$.hashCode()", fill: None },
    LateKind { declaration: "static String $ = \"v\" + #;", digest: "(\"\" + $).hashCode()", fill: None },
    LateKind { declaration: "static final int $;\n    static { $ = 1 + #; }", digest: "$", fill: None },
    LateKind {
        declaration: "static final Map<String, Integer> $ = new HashMap<>();",
        digest: "$.keySet().hashCode()",
        fill: Some("$.put(\"k\" + #, 1)"),
    },
    LateKind {
        declaration: "static final List<Integer> $ = new ArrayList<>();",
        digest: "$.hashCode()",
        fill: Some("$.add(#)"),
    },
    LateKind { declaration: "static final int[] $ = new int[2];", digest: "$[1]", fill: Some("$[1] += #") },
    LateKind {
        declaration: "static final StringBuilder $ = new StringBuilder();",
        digest: "$.length()",
        fill: Some("$.append(#)"),
    },
    LateKind {
        declaration: "static final java.util.concurrent.atomic.AtomicInteger $ = new java.util.concurrent.atomic.AtomicInteger(1);",
        digest: "$.get()",
        fill: Some("$.addAndGet(#)"),
    },
];

/// Expressions that depend on when they run, or that change what others see. `@` is a fresh number.
const SENSITIVE: [&str; 10] = [
    "counter",
    "++counter",
    "Shared.next()",
    "Shared.NAMES.size()",
    "Shared.add(\"n@\")",
    "Shared.say(\"s@\")",
    "Integer.getInteger(\"app.size\", 4)",
    "System.getProperty(\"app.size\", \"none\").length()",
    "Shared.set(\"@\")",
    "Noisy.VALUE",
];

const SHARED: &str = r#"
class Shared {
    static final List<String> NAMES = new ArrayList<>();
    static final List<Integer> NUMBERS = new ArrayList<>();
    static int ticket;
    static int next() { return ++ticket; }
    static int add(String name) { NAMES.add(name); return 2; }
    static int say(String label) { System.out.println(label); return 3; }
    static int set(String size) { System.setProperty("app.size", size); return 5; }
}

class Noisy {
    static final int VALUE = Shared.say("noisy") + Shared.next();
}
"#;

/// The steps and methods of a class, as they are written.
pub struct Writer<'r> {
    pub random: &'r mut Random,
    pub steps: Vec<String>,
    methods: Vec<String>,
    /// The `int` expressions that later steps may use.
    known: Vec<String>,
    numbers: usize,
    /// The chance that an expression is one of `SENSITIVE`.
    sensitivity: usize,
}

impl<'r> Writer<'r> {
    pub fn new(random: &'r mut Random) -> Writer<'r> {
        let sensitivity = random.pick(&[0, 15, 35, 60]);
        let steps = vec!["static int counter;".into()];
        Writer { random, steps, methods: Vec::new(), known: Vec::new(), numbers: 10, sensitivity }
    }

    fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    pub fn expression(&mut self) -> String {
        let number = self.number();
        if self.random.percent(self.sensitivity) {
            self.random.pick(&SENSITIVE).replace('@', &number.to_string())
        } else if !self.known.is_empty() && self.random.percent(40) {
            let known = self.known[self.random.within(0..self.known.len())].clone();
            if self.random.percent(50) { known } else { self.method(&format!("return {known};")) }
        } else {
            format!("Integer.parseInt(\"{number}\")")
        }
    }

    /// Gives the call.
    fn method(&mut self, body: &str) -> String {
        let name = format!("m{}", self.number());
        self.methods.push(format!("static int {name}() {{ {body} }}"));
        format!("{name}()")
    }

    /// Up to this many steps that have no fault.
    pub fn bystanders(&mut self, most: usize) {
        for _ in 0..self.random.within(0..most + 1) {
            let (name, value) = (format!("f{}", self.number()), self.expression());
            self.steps.push(match self.random.within(0..4) {
                0 => format!("static int {name};\n    static {{ {name} = {value}; }}"),
                1 => format!("// About {name}.\n    static int {name} = {value}, {name}b = 7;"),
                _ => format!("static final int {name} = {value};"),
            });
            self.known.push(name);
        }
    }

    pub fn body(&self) -> String {
        self.steps.iter().chain(&self.methods).map(|member| format!("    {member}\n")).collect()
    }

    pub fn shared_classes(&self) -> &'static str {
        SHARED
    }

    /// Gives whether it compiles.
    fn early_use(&mut self, name: &str, digests: &[(String, String)]) -> bool {
        let reads = digests.iter().map(|(late, digest)| format!("«{digest}¦Integer.getInteger(\"tape.{late}\", 0)»"));
        let mut value = reads.collect::<Vec<_>>().join(" + 31 * ");
        match self.random.within(0..4) {
            0 => value = format!("{} + {value}", self.expression()),
            1 => value = format!("{value} + {}", self.expression()),
            _ => {}
        }
        let form = self.random.within(0..8);
        let call = if form == 0 { value } else { self.method(&format!("return {value};")) };
        let step = match form {
            1 | 2 => format!("static int {name};\n    static {{\n        {name} = {call};\n    }}"),
            3 | 4 => format!("static final Box {name} = new Box();\n    static class Box {{ final int size = {call}; public String toString() {{ return \"box \" + size; }} }}")
                .replace("Box", &format!("Box{name}")),
            _ => format!("static final int {name} = {call};"),
        };
        self.steps.push(step);
        form != 0
    }

    fn late_field(&mut self, name: &str, kind: &LateKind) {
        let declaration = kind.declaration.replace('$', name).replace('#', &self.expression());
        self.steps.push(declaration);
        let fills = self.random.within(0..4);
        for fill in kind.fill.iter().cycle().take(fills) {
            if self.random.percent(30) {
                self.bystanders(1);
            }
            let statement = fill.replace('$', name).replace('#', &self.expression());
            let step = match self.random.within(0..4) {
                0 => format!("static {{ {}; }}", self.method(&format!("{statement}; return 0;"))),
                1 => format!(
                    "static final int f{} = {};",
                    self.number(),
                    self.method(&format!("{statement}; return 1;"))
                ),
                _ => format!("static {{\n        {statement};\n    }}"),
            };
            self.steps.push(step);
        }
        self.known.push(kind.digest.replace('$', name));
    }
}

pub fn program(random: &mut Random) -> Program {
    let late_count = if random.percent(25) { 2 } else { 1 };
    let kinds: Vec<_> = (0..late_count).map(|_| &LATE_KINDS[random.within(0..LATE_KINDS.len())]).collect();
    let names = (0..late_count).map(|index| format!("late{index}"));
    let digests: Vec<_> =
        names.zip(&kinds).map(|(name, kind)| (name.clone(), kind.digest.replace('$', &name))).collect();

    let mut writer = Writer::new(random);
    writer.bystanders(2);
    let per_user = if writer.random.percent(50) { 1 } else { 2 };
    let mut compiles = true;
    for (index, used) in digests.chunks(per_user).enumerate() {
        compiles &= writer.early_use(&format!("early{index}"), used);
        writer.bystanders(2);
    }
    for ((name, _), kind) in digests.iter().zip(kinds) {
        writer.late_field(name, kind);
        writer.bystanders(2);
    }
    for (name, digest) in &digests {
        writer.steps.push(format!("«¦static {{ System.setProperty(\"tape.{name}\", \"\" + {digest}); }}»"));
    }
    let first = writer.random.pick(&["", "Shared.next();", "Shared.set(\"6\");", "int noisy = Noisy.VALUE;"]);
    let text = format!(
        "public class Main {{\n    public static void main(String[] args) {{\n        {first}\n        \
         System.out.println(\"early=\" + Config.early0);\n    }}\n}}\n\nclass Config {{\n{}}}\n{SHARED}",
        writer.body()
    );
    Program { kind: "early use", text, entries: vec!["Main", "Config", "Noisy"], compiles }
}
