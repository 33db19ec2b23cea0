//! Runs each case of `tests/cases`, and the examples on each rule's page, through the built binary.

mod support;

use std::fs;

use analysis::{RULES, Rule};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;
use support::case::{Case, Expectation, Files, lay_out};

fn main() -> std::process::ExitCode {
    let cases = Case::all().into_iter().map(|case| Trial::test(case.name.clone(), move || check_case(&case)));
    let pages = RULES.iter().flat_map(|rule| {
        [
            Trial::test(format!("pages/{}/examples", rule.name), || check_examples(rule)),
            Trial::test(format!("pages/{}/docs", rule.name), || check_docs(rule)),
        ]
    });
    // Several JVMs for each case take minutes in all, so these run only with `--ignored`, as in `.ci/run`.
    let proofs = Case::all().into_iter().filter(|case| !case.expected.is_empty());
    let proofs = proofs
        .map(|case| Trial::test(format!("prove/{}", case.name), move || check_proof(&case)).with_ignored_flag(true));
    // These need Maven, and fetch their artifacts.
    let published = Case::under(&support::repository().join("tests/published"))
        .into_iter()
        .map(|case| Trial::test(format!("published/{}", case.name), move || check_case(&case)).with_ignored_flag(true));
    libtest_mimic::run(&Arguments::from_args(), cases.chain(pages).chain(proofs).chain(published).collect()).exit_code()
}

fn check_case(case: &Case) -> Result<(), Failed> {
    let mut problems = differences(&case.faulty, &case.expected, case.says("Says:"));
    let twin = case.fixed.iter().flat_map(|fixed| differences(fixed, &[], None));
    problems.extend(twin.map(|problem| format!("in the fixed twin, {problem}")));
    match case.says("Known gap:") {
        None => verdict(problems),
        Some(gap) if problems.is_empty() => Err(format!("the case holds now; remove `Known gap: {gap}`").into()),
        Some(_) => Ok(()),
    }
}

fn check_proof(case: &Case) -> Result<(), Failed> {
    let report = lay_out(&case.faulty).clinit(&["prove", "--format", "json"]).json();
    let findings = report["findings"].as_array().unwrap();
    let unproven = findings.iter().filter(|finding| finding["proof"] != "reproduced");
    let problems =
        unproven.map(|finding| format!("{}\n{}: {}", one_line(finding), finding["proof"], finding["evidence"]));
    let problems: Vec<_> = problems.collect();
    match case.says("Not proved:") {
        _ if findings.is_empty() && case.says("Known gap:").is_none() => Err("nothing was found".into()),
        None => verdict(problems),
        Some(reason) if problems.is_empty() => Err(format!("it is proved now; remove `Not proved: {reason}`").into()),
        Some(_) => Ok(()),
    }
}

fn verdict(problems: Vec<String>) -> Result<(), Failed> {
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

/// The expectations that no finding meets, and the warnings and errors that meet none.
fn differences(files: &Files, expected: &[Expectation], words: Option<&str>) -> Vec<String> {
    let loud: Vec<_> = findings(files).into_iter().filter(is_loud).collect();
    let missed = expected.iter().filter(|wanted| !loud.iter().any(|finding| wanted.is_met_by(finding)));
    let unmarked = loud.iter().filter(|finding| !expected.iter().any(|wanted| wanted.is_met_by(finding)));
    let describe = |wanted: &Expectation| match &wanted.place {
        Some((path, line)) => format!("missed: {} at {path}:{line}", wanted.rules),
        None => format!("missed: {}", wanted.rules),
    };
    let unsaid = words.filter(|words| !loud.iter().any(|finding| one_line(finding).contains(words)));
    let unmarked = unmarked.map(|finding| format!("unmarked: {}", one_line(finding)));
    missed.map(describe).chain(unmarked).chain(unsaid.map(|words| format!("no finding says: {words}"))).collect()
}

fn findings(files: &Files) -> Vec<Value> {
    let run = lay_out(files).clinit(&["check", "--format", "json", "."]);
    let findings = run.json()["findings"].as_array().unwrap().clone();
    run.exits(findings.iter().any(is_loud).into());
    findings
}

fn is_loud(finding: &Value) -> bool {
    finding["severity"] != "hint"
}

fn one_line(finding: &Value) -> String {
    let text = |key| finding[key].as_str().unwrap();
    format!("{} at {}:{}: {}", text("rule"), text("path"), finding["line"], text("message"))
}

fn check_examples(rule: &Rule) -> Result<(), Failed> {
    let mut problems = Vec::new();
    // An example that needs jars is a case, which the page names.
    for name in rule.page().split('`').filter_map(|text| text.strip_prefix("tests/cases/")?.strip_suffix(".txtar")) {
        let expects_rule = |case: &Case| case.expected.iter().any(|wanted| wanted.rules == rule.name);
        if !Case::all().iter().any(|case| case.name == name && expects_rule(case)) {
            problems.push(format!("there is no case `{name}` that expects the rule"));
        }
    }
    for faulty in examples(rule, "faulty") {
        let found = findings(&faulty);
        if !found.iter().any(|finding| finding["rule"] == rule.name) {
            problems.push(format!("a faulty example gives only {:?}", found.iter().map(one_line).collect::<Vec<_>>()));
        }
    }
    for fixed in examples(rule, "fixed") {
        let found = findings(&fixed).into_iter().filter(|finding| is_loud(finding) || finding["rule"] == rule.name);
        problems.extend(found.map(|finding| format!("a fixed example gives {}", one_line(&finding))));
    }
    verdict(problems)
}

/// The page's `java` blocks with this mark, each as a workspace.
fn examples(rule: &Rule, mark: &str) -> Vec<Files> {
    let page = rule.page();
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let marked = blocks.filter(move |(info, _)| info.split([' ', ',']).eq(["java", mark]));
    marked.map(|(_, code)| Files::from([("src/Main.java".to_owned(), code.to_owned())])).collect()
}

fn check_docs(rule: &Rule) -> Result<(), Failed> {
    let path = support::repository().join(format!("docs/rules/{}.md", rule.name));
    if std::env::var_os("CLINIT_BLESS").is_some() {
        support::write(&path, rule.page());
    }
    if fs::read_to_string(&path).is_ok_and(|text| text == rule.page()) {
        return Ok(());
    }
    Err(format!("{} is stale; run `CLINIT_BLESS=1 cargo test --test cases -- pages/`", path.display()).into())
}
