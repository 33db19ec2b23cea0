//! What counts as harm, given the output of `Driver.java`.

use std::collections::BTreeMap;

/// One version of a program, from one entry. Each line is `label` or `label=value`.
#[derive(Debug, Default)]
struct Run {
    printed: Vec<String>,
    /// The statics of all its classes, afterwards.
    statics: Vec<String>,
    threw: bool,
}

/// By version, package and entry.
pub struct Runs(BTreeMap<String, Run>);

impl Runs {
    pub fn parse(output: &str) -> Runs {
        let mut runs = BTreeMap::new();
        for section in output.split("== ").skip(1) {
            let mut lines = section.lines();
            let run: &mut Run = runs.entry(lines.next().unwrap().to_owned()).or_default();
            for line in lines {
                match line.strip_prefix("static ") {
                    Some(value) => run.statics.push(value.to_owned()),
                    None if line.starts_with("threw ") => run.threw = true,
                    None => run.printed.push(line.to_owned()),
                }
            }
        }
        Runs(runs)
    }

    /// Where clinit still reports a fault, the program may be as wrong as it was, but not wrong in a new way.
    pub fn harm(&self, seed: u64, entry: &str, is_cured: bool) -> Option<String> {
        let run = |version: &str| self.0.get(&format!("{version} p{seed} {entry}"));
        let not_compiled = Run { threw: true, ..Run::default() };
        let (faulty, reference) = (run("faulty").unwrap_or(&not_compiled), run("reference").unwrap());
        assert!(!reference.threw, "the reference of seed {seed} fails from {entry}: {reference:?}");
        let Some(fixed) = run("fixed") else {
            return (is_cured || run("faulty").is_some()).then(|| "it does not compile".into());
        };
        let harm = |what: String| Some(format!("from {entry}, {what}\n{faulty:?}\n{reference:?}\n{fixed:?}"));
        if fixed.threw {
            return if faulty.threw && !is_cured { None } else { harm("it throws".into()) };
        }
        let has = |run: &Run, line: &String| run.printed.contains(line) || run.statics.contains(line);
        for line in fixed.printed.iter().chain(&fixed.statics) {
            if !has(reference, line) && (is_cured || !has(faulty, line)) {
                return harm(format!("`{line}` is wrong"));
            }
        }
        let labels =
            |run: &Run| Vec::from_iter(run.printed.iter().map(|line| line.split('=').next().unwrap().to_owned()));
        let (mut expected, mut actual) = (labels(reference), labels(fixed));
        // What came after a crash never happened, so only what came before it has an order to keep.
        if faulty.threw && actual.starts_with(&labels(faulty)) {
            expected.sort();
            actual.sort();
        }
        if actual != expected && (is_cured || actual != labels(faulty)) {
            harm("the effects differ".into())
        } else {
            None
        }
    }
}
