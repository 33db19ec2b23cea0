//! A finding for people: its headline, its line of source, its witness and its fixes.

use analysis::{Finding, Severity};
use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use model::Span;

use super::terminal;
use crate::engine::Snapshot;
use crate::ide::fixes::advice;
use crate::render::{printable, witness_lines};

/// `footers` are further paragraphs, each with its label. The text ends with an empty line.
pub fn finding(snapshot: &Snapshot, finding: &Finding, footers: &[(&str, String)]) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let mut group = level.primary_title(printable(&finding.message)).id(finding.rule).element(place(snapshot, finding));
    if !finding.related.is_empty() {
        group = group.element(Level::NOTE.no_name().message(witness_lines(snapshot, finding).join("\n")));
    }
    let fixes = finding.fixes.iter().map(|fix| ("fix", fix.title.as_str()));
    let by_hand = advice(finding).map(|advice| ("by hand", advice));
    let footers = fixes.chain(by_hand).chain(footers.iter().map(|(label, text)| (*label, text.as_str())));
    group = group.elements(footers.map(|(label, text)| {
        Level::HELP.with_name(label).message(terminal::lines_text(text.lines()).trim_end().replace('\t', "  "))
    }));
    let renderer = if terminal::wants_colour() { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group]) + "\n\n"
}

fn place(snapshot: &Snapshot, finding: &Finding) -> Element<'static> {
    let location = snapshot.locate(finding.place);
    let path = printable(&location.path).into_owned();
    let Some([before, marked, after]) = marked_line(snapshot, finding.place) else {
        let origin = Origin::path(path);
        return if location.line == 0 { origin } else { origin.line(location.line as usize) }.into();
    };
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    Snippet::source(before + &marked + &after).line_start(location.line as usize).path(path).annotation(mark).into()
}

/// The printable line of source where a place starts, in three parts: before the place, in it, and after it.
fn marked_line(snapshot: &Snapshot, place: analysis::Place) -> Option<[String; 3]> {
    let span = place.source_span()?;
    let file = snapshot.source(place.path().as_str().as_ref())?;
    Some(split_line(file.text(), span)?.map(|part| printable(part).into_owned()))
}

fn split_line(text: &str, span: Span) -> Option<[&str; 3]> {
    let (head, tail) = text.split_at_checked(span.start as usize)?;
    let before = head.rsplit(['\n', '\r']).next()?.trim_start_matches('\u{feff}');
    let rest = tail.split(['\n', '\r']).next()?;
    let (marked, after) = rest.split_at_checked(span.end.saturating_sub(span.start) as usize).unwrap_or((rest, ""));
    Some([before, marked, after])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_cut_at_the_end_of_its_first_line() {
        assert_eq!(split_line("a\r\nb = f(\r\n1);", Span::new(7, 13)), Some(["b = ", "f(", ""]));
        assert_eq!(split_line("é = x;", Span::new(5, 6)), Some(["é = ", "x", ";"]));
        assert_eq!(split_line("é", Span::new(1, 9)), None);
    }
}
