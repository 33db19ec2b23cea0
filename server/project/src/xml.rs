//! XML as a small owned tree with line numbers.

use std::path::Path;

use crate::{Error, files};

/// Elements below this depth are dropped.
const MAX_DEPTH: usize = 64;
const MAX_NODES: u32 = 1_000_000;
/// The parser compares each attribute of an element with all the others, and each namespace too.
const MAX_ATTRIBUTES: usize = 10_000;
const MAX_NAMESPACES: usize = 500;

#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    pub name: String,
    /// Only the root element keeps it.
    pub namespace: String,
    /// Trimmed.
    pub text: String,
    pub line: u32,
    pub children: Vec<Element>,
    attributes: Vec<(String, String)>,
}

impl Element {
    pub(crate) fn read(path: &Path) -> Result<Element, Error> {
        let text = files::read_build_file(path).map_err(|error| Error::at(path, error))?;
        Element::parse(&text).map_err(|error| Error::at(path, error))
    }

    pub(crate) fn parse(text: &str) -> Result<Element, String> {
        check_attributes(text)?;
        let text = without_undeclared_prefixes(without_named_entities(text));
        let body = text.trim_start();
        let options = roxmltree::ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(body, options).map_err(|error| error.to_string())?;
        let breaks: Vec<_> = files::line_ends(&text).collect();
        let line_at = |offset| 1 + breaks.partition_point(|&at| at < offset + text.len() - body.len()) as u32;
        let root = document.root_element();
        let namespace = root.tag_name().namespace().unwrap_or_default().to_owned();
        Ok(Element { namespace, ..Element::of(root, &line_at, MAX_DEPTH) })
    }

    fn of(node: roxmltree::Node, line_at: &impl Fn(usize) -> u32, depth: usize) -> Element {
        let texts = node.children().filter(|child| child.is_text()).filter_map(|child| child.text());
        let children = node.children().filter(|child| child.is_element() && depth > 0);
        Element {
            name: node.tag_name().name().to_owned(),
            namespace: String::new(),
            text: texts.map(str::trim).collect(),
            line: line_at(node.range().start),
            children: children.map(|child| Element::of(child, line_at, depth - 1)).collect(),
            attributes: node.attributes().map(|pair| (pair.name().to_owned(), pair.value().to_owned())).collect(),
        }
    }

    /// The first element at a path such as `build/plugins`.
    pub(crate) fn at(&self, path: &str) -> Option<&Element> {
        path.split('/').try_fold(self, |element, name| element.children.iter().find(|child| child.name == name))
    }

    /// The text at a path, unless it is empty.
    pub(crate) fn text_at(&self, path: &str) -> Option<&str> {
        self.at(path).map(|element| element.text.as_str()).filter(|text| !text.is_empty())
    }

    /// The children of the element at a path.
    pub(crate) fn list(&self, path: &str) -> &[Element] {
        self.at(path).map_or(&[], |element| &element.children)
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

fn check_attributes(text: &str) -> Result<(), String> {
    let is_plainly_small = memchr::memchr_iter(b'=', text.as_bytes()).count() <= MAX_ATTRIBUTES;
    let comparisons = text.split('<').map(|tag| tag.bytes().filter(|&byte| byte == b'=').count().saturating_pow(2));
    if !is_plainly_small && comparisons.fold(0, usize::saturating_add) > MAX_ATTRIBUTES.pow(2) {
        return Err(format!("more than the limit of {MAX_ATTRIBUTES} attributes"));
    }
    if text.matches("xmlns:").count() > MAX_NAMESPACES {
        return Err(format!("more than the limit of {MAX_NAMESPACES} namespaces"));
    }
    Ok(())
}

/// Maven accepts HTML's entities in names and descriptions. None that matter here need them, and none get expanded.
fn without_named_entities(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = String::with_capacity(text.len());
    plain.extend(parts.next());
    for part in parts {
        let is_standard = ["#", "amp;", "apos;", "gt;", "lt;", "quot;"].iter().any(|start| part.starts_with(start));
        plain.extend([if is_standard { "&" } else { "&amp;" }, part]);
    }
    plain
}

/// Maven knows no namespaces, so a compiler's option may be an element: `<Xlint:-unchecked/>`. Its colon is hidden in a
/// way that moves no offset.
pub(crate) fn without_undeclared_prefixes(text: String) -> String {
    let is_name = |it: char| it.is_ascii_alphanumeric() || "_.-".contains(it);
    let declared: Vec<_> =
        text.split("xmlns:").skip(1).filter_map(|rest| rest.split(|it| !is_name(it)).next()).collect();
    let colon_after = |start: usize| {
        let tag = text[start + 1..].trim_start_matches('/');
        let rest = tag.trim_start_matches(is_name);
        let is_undeclared = rest.starts_with(':') && !declared.contains(&&tag[..tag.len() - rest.len()]);
        is_undeclared.then_some(text.len() - rest.len())
    };
    let colons: Vec<_> = memchr::memchr_iter(b'<', text.as_bytes()).filter_map(colon_after).collect();
    let mut text = text;
    for colon in colons {
        text.replace_range(colon..=colon, "_");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::Element;

    #[test]
    fn takes_a_colon_in_a_name_as_maven_does() {
        let root = Element::parse("<a xmlns:n='n'><Xlint:-unchecked/><n:b/><Xlint:all>x:y</Xlint:all></a>").unwrap();
        let children: Vec<_> = root.children.iter().map(|child| (&*child.name, &*child.text)).collect();
        assert_eq!(children, [("Xlint_-unchecked", ""), ("b", ""), ("Xlint_all", "x:y")]);
    }

    #[test]
    fn counts_every_kind_of_line_end_once() {
        let root = Element::parse("<a>\r<b/>\r\n<c/>\n<d/></a>").unwrap();
        assert_eq!(root.children.iter().map(|child| child.line).collect::<Vec<_>>(), [2, 3, 4]);
    }
}
