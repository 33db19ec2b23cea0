//! Inlay hints: the number of each initialization step, and the value that an early read sees.

use std::collections::BTreeMap;

use analysis::views::Seen;
use model::{Class, Span};
use project::Level;

use super::{File, slice};
use crate::engine::suppression::is_suppressed;
use crate::tokens::is_word;

const EARLY_READ_RULE: &str = "read-before-init";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hint {
    pub offset: u32,
    pub label: String,
    pub tooltip: String,
}

/// At the end of the line on which a step starts, so that no code moves. A single step needs no number.
pub fn steps(file: &File) -> Vec<Hint> {
    let classes = file.classes().into_iter().filter(|class| class.initializers.len() > 1);
    classes.flat_map(|class| steps_of(file.text(), class)).collect()
}

fn steps_of(text: &str, class: &Class) -> Vec<Hint> {
    let numbered: Vec<_> = (1..).zip(class.initializers.iter().map(|step| line_end(text, step.span.start))).collect();
    let hint = |line: &[(usize, u32)]| {
        let ((first, offset), (last, _)) = (line[0], line[line.len() - 1]);
        let label = if first == last { format!("step {first}") } else { format!("steps {first}–{last}") };
        let tooltip = format!("Initialization of {}: {label} of {}", class.name.unqualified(), numbered.len());
        Hint { offset, label, tooltip }
    };
    numbered.chunk_by(|a, b| a.1 == b.1).map(hint).collect()
}

fn line_end(text: &str, start: u32) -> u32 {
    let rest = text.get(start as usize..).unwrap_or("");
    start + rest.find(['\r', '\n']).unwrap_or(rest.len()) as u32
}

pub fn early_reads(file: &File) -> Vec<Hint> {
    if file.snapshot.project().settings.rules.get(EARLY_READ_RULE) == Some(&Level::Off) {
        return Vec::new();
    }
    let mut by_read = BTreeMap::new();
    for (span, observation) in file.view.observations(file.path()).iter() {
        let Seen::Read { value, early: true } = &observation.seen else { continue };
        if by_read.contains_key(span) || is_suppressed(&file.source, span.start, EARLY_READ_RULE) {
            continue;
        }
        let entry = analysis::short_name(observation.entry.class);
        let tooltip = format!("Read before its initializer has run, when {entry} is used first");
        let hint = if is_followed_by_its_operator(file.text(), *span) {
            let name = slice(file.text(), *span).rsplit(|letter| !is_word(letter)).next().unwrap_or_default();
            Hint { offset: line_end(file.text(), span.end), label: format!("{name} still {value}"), tooltip }
        } else {
            Hint { offset: span.end, label: format!("still {value}"), tooltip }
        };
        by_read.insert(*span, hint);
    }
    let mut hints: Vec<_> = by_read.into_values().collect();
    hints.sort();
    hints.dedup_by(|a, b| (a.offset, &a.label) == (b.offset, &b.label));
    hints
}

/// A hint right after such a name would read as the operand: `a still 0++`.
fn is_followed_by_its_operator(text: &str, name: Span) -> bool {
    const OPERATORS: [&str; 16] =
        ["++", "--", ".", "[", "::", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", ">>>="];
    let rest = text.get(name.end as usize..).unwrap_or("").trim_start_matches([' ', '\t']);
    OPERATORS.iter().any(|operator| rest.starts_with(operator))
}
