//! The configuration files of hosts: properties, YAML and XML. Reading ends at a file's first error.

use java_properties::{LineContent, PropertiesIter};
use model::Name;
use model::loader::Root;
use roxmltree::{Document, Node, ParsingOptions};
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::uses::Mention;
use crate::{Place, Resource, World};

const MAX_XML_NODES: u32 = 100_000;

pub(super) struct Setting {
    pub key: String,
    pub value: String,
    pub line: u32,
}

pub(super) fn at_line(file: &Resource, line: u32) -> Mention {
    Mention::at(Place::Line { path: file.path, line })
}

/// The line of a root's manifest that has a header.
pub(super) fn manifest_mention(world: &dyn World, root: Root, header: &str) -> Option<Mention> {
    let file = world.resource(root, "META-INF/MANIFEST.MF")?;
    let index = String::from_utf8_lossy(&file.bytes).lines().position(|line| line.starts_with(header));
    Some(at_line(&file, index.unwrap_or(0) as u32 + 1))
}

/// The class that a setting names. `None` if a placeholder is in its place.
pub(super) fn class_name(written: &str) -> Option<Name> {
    let written = written.trim();
    let is_name = !written.is_empty() && written.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
    is_name.then(|| Name::from_binary(written))
}

pub(super) fn properties(file: &Resource) -> Vec<Setting> {
    property_documents(file).into_iter().flatten().collect()
}

/// Spring Boot starts a new document at a line `#---`.
pub(super) fn property_documents(file: &Resource) -> Vec<Vec<Setting>> {
    let (mut documents, mut current) = (Vec::new(), Vec::new());
    for entry in PropertiesIter::new(&file.bytes[..]).map_while(Result::ok) {
        let line = entry.line_number() as u32;
        match entry.consume_content() {
            LineContent::KVPair(key, value) => current.push(Setting { key, value, line }),
            LineContent::Comment(text) if text == "---" => documents.push(std::mem::take(&mut current)),
            LineContent::Comment(_) => {}
        }
    }
    documents.push(current);
    documents
}

/// A mapping or sequence that is being read.
enum Open {
    /// With the key whose value comes next.
    Mapping(Option<String>),
    /// With the index of the next item.
    Sequence(usize),
}

/// Each document's scalars, under keys such as `a.b[0].c`. JSON is read too. An alias has the value `${}`, which is a
/// placeholder that nothing resolves.
pub(super) fn yaml_documents(file: &Resource) -> Vec<Vec<Setting>> {
    let text = String::from_utf8_lossy(&file.bytes);
    let (mut documents, mut current) = (Vec::new(), Vec::new());
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text.trim_start_matches('\u{feff}')).map_while(Result::ok) {
        let scalar = match event {
            Event::Scalar(text, style, ..) => Some((text.into_owned(), style)),
            Event::Alias(_) => Some(("${}".to_owned(), ScalarStyle::Plain)),
            Event::MappingStart(..) => {
                open.push(Open::Mapping(None));
                continue;
            }
            Event::SequenceStart(..) => {
                open.push(Open::Sequence(0));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                open.pop();
                None
            }
            Event::DocumentEnd => {
                documents.push(std::mem::take(&mut current));
                continue;
            }
            _ => continue,
        };
        if let Some((text, style)) = scalar {
            if let Some(Open::Mapping(key @ None)) = open.last_mut() {
                *key = Some(text);
                continue;
            }
            current.push(Setting {
                key: path_of(&open),
                value: yaml_value(text, style),
                line: span.start.line() as u32,
            });
        }
        match open.last_mut() {
            Some(Open::Mapping(key)) => *key = None,
            Some(Open::Sequence(index)) => *index += 1,
            None => {}
        }
    }
    documents.push(current);
    documents
}

fn path_of(open: &[Open]) -> String {
    let mut path = String::new();
    for level in open {
        match level {
            Open::Mapping(key) => path.extend([if path.is_empty() { "" } else { "." }, key.as_deref().unwrap_or("")]),
            Open::Sequence(index) => path += &format!("[{index}]"),
        }
    }
    path
}

/// SnakeYAML follows YAML 1.1, which has more words for the booleans.
fn yaml_value(text: String, style: ScalarStyle) -> String {
    match text.to_ascii_lowercase().as_str() {
        "yes" | "on" if style == ScalarStyle::Plain => "true".to_owned(),
        "no" | "off" if style == ScalarStyle::Plain => "false".to_owned(),
        _ => text,
    }
}

/// An element of an XML file.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub node: Node<'a, 'a>,
    file: &'a Resource,
}

impl<'a> Element<'a> {
    pub fn name(&self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn text(&self) -> &'a str {
        self.node.text().unwrap_or_default().trim()
    }

    pub fn is_inside(&self, names: &[&str]) -> bool {
        self.node.ancestors().any(|ancestor| names.contains(&ancestor.tag_name().name()))
    }

    pub fn mention(&self) -> Mention {
        at_line(self.file, self.node.document().text_pos_at(self.node.range().start).row)
    }
}

/// Visits the elements in document order. A file that is not well formed has none.
pub(super) fn each_element(file: &Resource, mut visit: impl FnMut(Element<'_>)) {
    let text = String::from_utf8_lossy(&file.bytes);
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_XML_NODES, ..ParsingOptions::default() };
    let Ok(document) = Document::parse_with_options(&text, options) else { return };
    for node in document.descendants().filter(Node::is_element) {
        visit(Element { node, file });
    }
}
