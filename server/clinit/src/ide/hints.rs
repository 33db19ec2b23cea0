//! Inlay hints: the number of each initialization step, and the value that an early read sees.

use analysis::views::Seen;
use model::Class;

use super::File;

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
    let line_end = |start: u32| {
        let rest = text.get(start as usize..).unwrap_or("");
        start + rest.find(['\r', '\n']).unwrap_or(rest.len()) as u32
    };
    let numbered: Vec<_> = (1..).zip(class.initializers.iter().map(|step| line_end(step.span.start))).collect();
    let hint = |line: &[(usize, u32)]| {
        let ((first, offset), (last, _)) = (line[0], line[line.len() - 1]);
        let label = if first == last { format!("step {first}") } else { format!("steps {first}–{last}") };
        let tooltip = format!("Initialization of {}: {label} of {}", class.name.unqualified(), numbered.len());
        Hint { offset, label, tooltip }
    };
    numbered.chunk_by(|a, b| a.1 == b.1).map(hint).collect()
}

pub fn early_reads(file: &File) -> Vec<Hint> {
    let observations = file.view.observations(file.path());
    let mut hints: Vec<_> = observations
        .iter()
        .filter_map(|(span, observation)| {
            let Seen::Read { value, early: true } = &observation.seen else { return None };
            let entry = observation.entry.class.unqualified();
            let tooltip = format!("Read before its initializer has run, when {entry} is used first");
            Some(Hint { offset: span.end, label: format!("still {value}"), tooltip })
        })
        .collect();
    hints.sort();
    hints.dedup_by_key(|hint| hint.offset);
    hints
}
