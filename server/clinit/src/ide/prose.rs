//! Formatted text as data, so that a name or a string of the user's can never turn into markup.

use analysis::Place;
use analysis::views::Shown;
use model::Name;

/// How many items of a list are named before the rest is counted.
pub(super) const MAX_LISTED: usize = 6;
const MAX_VALUE_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub enum Inline {
    Text(String),
    Strong(String),
    Code(String),
    /// Code that leads to a place.
    CodeLink(String, Place),
    /// A label such as `Pool.java:4`, which leads to its place.
    Link(String, Place),
    /// The way to all that the first use of a class initializes.
    WholeOrder(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Paragraph(Line),
    Bullet(Line),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(pub Vec<Inline>);

impl Line {
    pub(super) fn new() -> Line {
        Line::default()
    }

    pub(super) fn labelled(label: &str) -> Line {
        Line(vec![Inline::Strong(format!("{label}:"))]).text(" ")
    }

    pub(super) fn with(mut self, inline: Inline) -> Line {
        self.0.push(inline);
        self
    }

    pub(super) fn then(mut self, rest: Line) -> Line {
        self.0.extend(rest.0);
        self
    }

    pub(super) fn text(self, text: impl Into<String>) -> Line {
        self.with(Inline::Text(text.into()))
    }

    pub(super) fn code(self, code: impl ToString) -> Line {
        self.with(Inline::Code(code.to_string()))
    }

    pub(super) fn class(self, name: Name) -> Line {
        self.code(analysis::short_name(name))
    }

    /// A phrase of the analysis, which marks code with backticks.
    pub(super) fn phrase(self, phrase: &str) -> Line {
        let parts = phrase.split('`').enumerate().filter(|(_, part)| !part.is_empty());
        parts.fold(self, |line, (index, part)| if index % 2 == 0 { line.text(part) } else { line.code(part) })
    }

    pub(super) fn value(self, value: &Shown) -> Line {
        match value {
            Shown::Unknown => self.text("a value known only at run time"),
            Shown::Object { text, .. } => self.phrase(text),
            _ => self.code(abridged(&value.to_string())),
        }
    }

    /// The first few items, and how many more there are.
    pub(super) fn list<T>(
        mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut describe: impl FnMut(Line, T) -> Line,
    ) -> Line {
        let mut items = items.into_iter();
        for (index, item) in items.by_ref().take(MAX_LISTED).enumerate() {
            self = describe(if index == 0 { self } else { self.text(separator) }, item);
        }
        match items.count() {
            0 => self,
            more => self.text(format!(" and {more} more")),
        }
    }
}

fn abridged(text: &str) -> String {
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
