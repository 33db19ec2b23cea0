//! What an editor shows, as plain data over byte offsets: hovers, hints, lenses, the hierarchy and fixes.

pub mod fixes;
pub mod hierarchy;
pub mod hints;
pub mod hover;
pub mod lenses;
mod lookups;
pub mod prose;
mod uses;

use std::path::Path;
use std::sync::Arc;

use analysis::Place;
use analysis::views::Order;
use model::ir::Inst;
use model::{Class, Flags, Initializer, Name, Nesting, Span};
use source::SourceFile;

use crate::engine::{Snapshot, View};
use crate::tokens::{is_word, tokens};

/// One source file of a snapshot, on the class path that it belongs to.
pub struct File<'s> {
    pub snapshot: &'s Snapshot,
    pub view: View<'s>,
    source: Arc<SourceFile>,
}

impl<'s> File<'s> {
    pub fn open(snapshot: &'s Snapshot, path: &Path) -> Option<File<'s>> {
        Some(File { snapshot, source: snapshot.source(path)?, view: snapshot.view(Some(path)) })
    }

    pub fn path(&self) -> &'static Path {
        Path::new(self.source.path().as_str())
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// The class that a user means by pointing here: the one named, else the one around, else the file's first.
    pub fn class_for(&self, offset: Option<u32>) -> Option<Name> {
        let named = offset.and_then(|offset| self.view.type_at(self.path(), offset));
        named.map(|(_, name)| name).or_else(|| self.class_in_string(offset?)).or_else(|| {
            let classes = self.classes();
            let around = classes.iter().filter(|class| is_named(class));
            let around = around.filter(|class| offset.is_some_and(|offset| class.extent.touches(offset)));
            around.min_by_key(|class| length(class.extent)).or(classes.first()).map(|class| class.name)
        })
    }

    /// The class that the string literal at this offset names. With a package, it need not exist.
    fn class_in_string(&self, offset: u32) -> Option<Name> {
        let token = tokens(self.text()).find(|token| token.end() > offset as usize)?;
        let text = token.text.strip_prefix('"')?.strip_suffix('"').filter(|_| token.start <= offset as usize)?;
        if !text.split('.').all(|part| !part.is_empty() && part.chars().all(is_word)) {
            return None;
        }
        let name = Name::from_binary(text);
        let looks_like_class = text.contains('.') && name.unqualified().starts_with(char::is_uppercase);
        (looks_like_class || self.view.class(name).is_some()).then_some(name)
    }

    /// The classes that the user wrote, in source order.
    fn classes(&self) -> Vec<&'s Class> {
        let mut classes = self.view.classes_in(self.path());
        classes.retain(|class| !class.flags.contains(Flags::SYNTHETIC));
        classes.sort_by_key(|class| class.extent.start);
        classes
    }

    /// The declaration whose name, or whose `static` keyword, is at this offset.
    fn declaration_at(&self, offset: u32) -> Option<(Span, &'s Class, Declaration)> {
        self.classes().into_iter().filter(|class| class.extent.touches(offset)).find_map(|class| {
            let name = is_named(class).then_some((class.span, Declaration::Class));
            let fields = statics(class).map(|(index, field)| (field.span, Declaration::Field(index)));
            let blocks = class.initializers.iter().enumerate().filter(|(_, step)| step.field.is_none());
            let blocks = blocks.map(|(index, step)| (keyword(step), Declaration::Block(index)));
            let constructors =
                class.methods.iter().enumerate().filter(|(_, it)| is_named(class) && it.name == "<init>");
            let constructors = constructors.map(|(index, method)| (method.span, Declaration::Constructor(index)));
            let mut all = name.into_iter().chain(fields).chain(blocks).chain(constructors);
            all.find(|(span, _)| length(*span) > 0 && span.touches(offset)).map(|(span, found)| (span, class, found))
        })
    }
}

#[derive(Clone, Copy)]
enum Declaration {
    Class,
    /// An index into [`Class::fields`].
    Field(usize),
    /// An index into [`Class::initializers`].
    Block(usize),
    /// An index into [`Class::methods`].
    Constructor(usize),
}

fn keyword(block: &Initializer) -> Span {
    Span::new(block.span.start, block.span.start + "static".len() as u32)
}

fn is_named(class: &Class) -> bool {
    !matches!(class.nesting, Nesting::Anonymous { .. })
}

/// The static fields that the user wrote, with their indices.
fn statics(class: &Class) -> impl Iterator<Item = (usize, &model::Field)> {
    let is_written = |flags: Flags| flags.contains(Flags::STATIC) && !flags.contains(Flags::SYNTHETIC);
    class.fields.iter().enumerate().filter(move |(_, field)| is_written(field.flags))
}

/// The instructions of a method, those of its lambdas included.
fn instructions(class: &Class, method: usize) -> Vec<&Inst> {
    let mut all = Vec::new();
    if let Some(body) = class.body(method) {
        body.walk(&mut |inst| all.push(inst));
    }
    all
}

/// The index of the step in which the order's entry is itself initialized.
fn entry_step(order: &Order) -> Option<usize> {
    order.steps.iter().position(|step| step.class == order.entry)
}

fn place_in(class: &Class, span: Span) -> Place {
    Place::Code { origin: class.origin, span }
}

/// The name that source code uses for a class.
fn simple_name(class: &Class) -> Name {
    match class.nesting {
        Nesting::Member { simple_name, .. } | Nesting::Local { simple_name, .. } => simple_name,
        Nesting::TopLevel | Nesting::Anonymous { .. } => Name::new(class.name.unqualified()),
    }
}

fn length(span: Span) -> u32 {
    span.end.saturating_sub(span.start)
}

/// Empty if the span is not a range of this text.
fn slice(text: &str, span: Span) -> &str {
    text.get(span.start as usize..span.end as usize).unwrap_or("")
}

/// The identifier that touches an offset; empty if there is none.
fn word_at(text: &str, offset: u32) -> Span {
    let (before, after) = text.split_at_checked(offset as usize).unwrap_or((text, ""));
    let start = before.trim_end_matches(is_word).len();
    Span::new(start as u32, (text.len() - after.trim_start_matches(is_word).len()) as u32)
}
