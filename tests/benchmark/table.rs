//! Markdown tables of figures.

/// What a figure should come to.
#[derive(Clone, Copy)]
pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
}

impl Goal {
    /// The cell that stands beside `value`.
    pub fn cell(self, value: f64, unit: &str) -> String {
        let (bound, limit, is_met) = match self {
            Goal::AtMost(limit) => ("at most", limit, value <= limit),
            Goal::AtLeast(limit) => ("at least", limit, value >= limit),
        };
        format!("{bound} {limit}{unit}: {}", if is_met { "met" } else { "missed" })
    }
}

pub fn header(title: &str, columns: &[&str]) {
    println!("\n| {title} | {} |\n| --- |{}", columns.join(" | "), " ---: |".repeat(columns.len()));
}

pub fn row(what: &str, cells: &[String]) {
    println!("| {what} | {} |", cells.join(" | "));
}

pub fn figure(value: f64, unit: &str) -> String {
    if value.is_infinite() {
        return "ended at the time limit".to_owned();
    }
    format!("{value:.*}{unit}", if value < 10.0 { 2 } else { 0 })
}

pub fn with_goal(what: &str, value: f64, unit: &str, goal: Goal) {
    row(what, &[figure(value, unit), goal.cell(value, unit)]);
}

pub fn time(what: &str, milliseconds: f64) {
    row(what, &[figure(milliseconds, " ms")]);
}

pub fn memory(what: &str, megabytes: f64) {
    row(what, &[figure(megabytes, " MB")]);
}

pub fn ratio(what: &str, peer: f64, ours: f64, unit: &str) {
    row(what, &[figure(peer, unit), figure(ours, unit), figure(peer / ours, "x")]);
}

pub fn ratio_with_goal(what: &str, peer: f64, ours: f64, unit: &str, goal: Goal) {
    row(what, &[figure(peer, unit), figure(ours, unit), figure(peer / ours, "x"), goal.cell(peer / ours, "x")]);
}
