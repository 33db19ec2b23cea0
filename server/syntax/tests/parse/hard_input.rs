//! No text makes the parser panic, overflow its stack or run on.

use clinit_syntax::{MAX_DEPTH, parse_block, parse_initializer};
use model::Span;

use crate::{GRAMMAR, outline, walk};

const STACK_SIZE: usize = 64 << 20;

fn with_documented_stack(test: fn()) {
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(test).unwrap().join().unwrap();
}

fn class_with(code: &str) -> String {
    format!("class A {{ void f() {{ {code} }} int last; }}")
}

#[test]
fn long_chains_are_no_errors() {
    for (first, link, last) in [
        ("x = a", " + a * b", ";"),
        ("x = a", " < a", ";"),
        ("A<B", ", C", "> a;"),
        ("if (a) {}", " else if (a) {}", ""),
        ("int a", ", b", ";"),
    ] {
        assert_eq!(walk::faults(&class_with(&format!("{first}{}{last}", link.repeat(10_000)))), []);
    }
}

#[test]
fn nesting_past_the_limit_costs_only_its_body() {
    with_documented_stack(|| {
        for (prefix, open, middle, close, suffix) in [
            ("x = ", "(", "a", ")", ";"),
            ("x = ", "a || a && a | a ^ a & a == a < a << a + a * f(", "a", ")", ";"),
            ("x = ", "~", "a", "", ";"),
            ("x = ", "(A) ", "a", "", ";"),
            ("x = ", "a = ", "a", "", ";"),
            ("x = ", "a ? a : ", "a", "", ";"),
            ("x = ", "a -> ", "a", "", ";"),
            ("x = ", "", "a", ".f()", ";"),
            ("x = ", "switch (a) { default -> ", "a", "; }", ";"),
            ("x = a instanceof ", "R(", "_", ")", ";"),
            ("x = new ", "A<", "A", ">", "();"),
            ("A x = ", "{", "", "}", ";"),
            ("", "{", "", "}", ""),
            ("", "while (a) ", ";", "", ""),
            ("", "class B { ", "", "}", ""),
            ("", "new A() {{ ", "", "}};", ""),
        ] {
            let nest =
                |depth| class_with(&[prefix, &open.repeat(depth), middle, &close.repeat(depth), suffix].concat());
            assert_eq!(walk::faults(&nest(200)), [], "{open}{close}");
            let text = nest(2 * MAX_DEPTH as usize);
            assert_ne!(walk::faults(&text), [], "{open}{close}");
            assert_eq!(outline(&text), "A{f() last}");
        }
    });
}

#[test]
fn chains_inside_chains_add_up() {
    let text = format!("x = {}a{};", "(".repeat(5), format!("{})", ".b".repeat(MAX_DEPTH as usize / 4)).repeat(5));
    with_documented_stack(|| assert_eq!(walk::faults(&class_with(&format!("x = a{};", ".b".repeat(1_000)))), []));
    assert_ne!(walk::faults(&class_with(&text)), []);
}

#[test]
fn a_huge_type_is_not_copied_without_end() {
    let text = format!("class A {{ B<C{}> a{}; int last; }}", ",C".repeat(5_000), ",a".repeat(5_000));
    let outline = outline(&text);
    assert!(outline.len() < 1_000 && outline.ends_with("last}"));
}

#[test]
fn a_span_outside_the_text_is_an_error() {
    for span in [Span::new(1, 2), Span::new(2, 0), Span::new(0, 99)] {
        assert!(parse_block("é{}", span).has_errors);
        assert_eq!(parse_initializer("é{}", span).span, span);
    }
}

#[test]
fn every_truncation_is_an_error() {
    let class = GRAMMAR.find("public abstract").unwrap();
    for (end, _) in GRAMMAR.trim_end().char_indices().skip(class + 1).step_by(7) {
        assert_ne!(walk::faults(&GRAMMAR[..end]), [], "{end}");
    }
}

/// The walk checks that each span is a range of the text. `CLINIT_MUTATIONS` asks for a longer run.
#[test]
fn mutated_text_gives_a_tree() {
    const PIECES: [&str; 16] =
        ["{", "}", "(", ")", "\"", "\"\"\"", "'", "/*", "\\", "\\u", "é", "\n", "<", ".", "@", ";"];
    let original: Vec<char> = GRAMMAR.chars().collect();
    let count = std::env::var("CLINIT_MUTATIONS").map_or(1_000, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut state: u64 = seed;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % bound
        };
        let mut chars = original.clone();
        for _ in 0..=below(12) {
            let (at, from) = (below(chars.len() - 40), below(original.len() - 40));
            let replacement = match below(3) {
                0 => Vec::new(),
                1 => PIECES[below(PIECES.len())].chars().collect(),
                _ => original[from..from + below(40)].to_vec(),
            };
            chars.splice(at..at + below(2) * below(40), replacement);
        }
        let text = String::from_iter(chars);
        let faults = std::panic::catch_unwind(|| walk::faults(&text)).unwrap_or_else(|_| panic!("seed {seed}"));
        assert!(faults.iter().all(|fault| fault.start <= fault.end && fault.end as usize <= text.len()));
    }
}
