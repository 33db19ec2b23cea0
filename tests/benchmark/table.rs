//! Markdown tables of figures.

pub fn header(title: &str, columns: &[&str]) {
    println!("\n| {title} | {} |\n| --- |{}", columns.join(" | "), " ---: |".repeat(columns.len()));
}

pub fn row(what: &str, cells: &[String]) {
    println!("| {what} | {} |", cells.join(" | "));
}

pub fn figure(value: f64, unit: &str) -> String {
    format!("{value:.*}{unit}", if value < 10.0 { 2 } else { 0 })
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
