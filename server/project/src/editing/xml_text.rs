//! Changes elements in the text of an XML file, and leaves every other character as it is.

use std::ops::Range;

use roxmltree::{Document, Node, ParsingOptions};

use crate::{files, xml};

const BREAKS: [char; 2] = ['\n', '\r'];
const BLANKS: [char; 2] = [' ', '\t'];

/// An element to write.
pub(super) enum Tag<'a> {
    Text(&'a str, &'a str),
    Parent(&'a str, Vec<Tag<'a>>),
    WithAttribute(&'a str, (&'a str, &'a str), Vec<Tag<'a>>),
}

/// A file's text. Each change gives the whole new text.
pub(super) struct XmlText<'a> {
    text: &'a str,
    root: Node<'a, 'a>,
    /// The white space before the declaration, which Maven allows and the parser does not.
    skipped: usize,
}

impl<'a> XmlText<'a> {
    pub(super) fn edit(text: &str, change: impl FnOnce(&XmlText<'_>) -> Option<String>) -> Option<String> {
        // Maven allows HTML's entities too. Their ampersands are hidden in a way that moves no offset.
        let body = xml::without_undeclared_prefixes(text.trim_start().replace('&', "_"));
        let document = Document::parse_with_options(&body, ParsingOptions { allow_dtd: true, ..Default::default() });
        let document = document.ok()?;
        change(&XmlText { text, root: document.root_element(), skipped: text.len() - body.len() })
    }

    pub(super) fn root(&self) -> Node<'a, 'a> {
        self.root
    }

    /// The elements of a name that start on a line.
    pub(super) fn on_line(&self, line: u32, name: &str) -> Vec<Node<'a, 'a>> {
        let named = self.root.descendants().filter(|node| node.is_element() && node.tag_name().name() == name);
        named.filter(|&node| files::line_at(self.text, self.range(node).start) == line).collect()
    }

    /// Replaces an element's value, and keeps the comments and white space around it.
    pub(super) fn set_value(&self, element: Node<'_, '_>, value: &str) -> Option<String> {
        let has_value = |node: &Node<'_, '_>| node.is_text() && node.text().is_some_and(|it| !it.trim().is_empty());
        let old = element.children().find(has_value)?.text()?.trim();
        let start = self.range(element.children().find(has_value)?).start;
        let start = start + self.text[start..self.range(element).end].find(old)?;
        Some(self.spliced(start..start + old.len(), &escaped(value)))
    }

    /// An element that has its lines to itself takes them along.
    pub(super) fn remove(&self, element: Node<'_, '_>) -> String {
        let Range { start, end } = self.range(element);
        let before = self.text[..start].trim_end_matches(BLANKS);
        let after = self.text[end..].trim_start_matches(BLANKS);
        match after.strip_prefix("\r\n").or(after.strip_prefix(BREAKS)) {
            Some(after) if before.ends_with(BREAKS) => format!("{before}{after}"),
            _ => self.spliced(start..end, ""),
        }
    }

    /// Adds `tag` at the end of the element at `path` below `parent`, and makes those of the path that are not there.
    /// One that is made directly in `parent` goes before the first child that `later` names.
    pub(super) fn add(&self, parent: Node<'_, '_>, path: &[&str], tag: Tag<'_>, later: &[&str]) -> Option<String> {
        if let Some(existing) = path.first().and_then(|name| child(parent, name)) {
            return self.add(existing, &path[1..], tag, &[]);
        }
        let mut tag = tag;
        for name in path.iter().rev() {
            tag = Tag::Parent(name, vec![tag]);
        }
        let elements: Vec<_> = parent.children().filter(Node::is_element).collect();
        let earlier = elements.iter().take_while(|element| !later.contains(&element.tag_name().name())).last();
        match earlier.or(elements.last()) {
            Some(&sibling) => Some(self.add_after(sibling, &tag)),
            None => self.add_first(parent, &tag),
        }
    }

    fn add_after(&self, sibling: Node<'_, '_>, tag: &Tag<'_>) -> String {
        let mut end = self.range(sibling).end;
        // A comment at the end of the line stays on it.
        for next in sibling.next_siblings().skip(1) {
            if next.is_element() || next.is_text() && self.text[self.range(next)].contains(BREAKS) {
                break;
            }
            end = self.range(next).end;
        }
        let indent = sibling.prev_siblings().filter(Node::is_element).find_map(|earlier| self.indent(earlier));
        self.spliced(end..end, &self.written(tag, indent))
    }

    fn add_first(&self, parent: Node<'_, '_>, tag: &Tag<'_>) -> Option<String> {
        let range = self.range(parent);
        let indent = self.indent(parent);
        let content = self.written(tag, indent.map(|indent| format!("{indent}{}", self.indent_unit())).as_deref());
        let content = format!("{content}{}", self.new_line(indent));
        if let Some(open) = self.text[range.clone()].strip_suffix("/>") {
            return Some(self.spliced(range, &format!("{}>{content}</{}>", open.trim_end(), parent.tag_name().name())));
        }
        let close = self.text[..range.end].rfind("</")?;
        Some(self.spliced(self.text[..close].trim_end().len()..close, &content))
    }

    /// On lines of its own at `indent`, or without one on the line that is there.
    fn written(&self, tag: &Tag<'_>, indent: Option<&str>) -> String {
        let new_line = self.new_line(indent);
        let (name, attribute, children) = match tag {
            Tag::Text(name, value) => return format!("{new_line}<{name}>{}</{name}>", escaped(value)),
            Tag::Parent(name, children) => (name, String::new(), children),
            Tag::WithAttribute(name, (key, value), children) => {
                (name, format!(" {key}=\"{}\"", escaped(value)), children)
            }
        };
        if children.is_empty() {
            return format!("{new_line}<{name}{attribute}/>");
        }
        let inner = indent.map(|indent| format!("{indent}{}", self.indent_unit()));
        let content: String = children.iter().map(|child| self.written(child, inner.as_deref())).collect();
        format!("{new_line}<{name}{attribute}>{content}{new_line}</{name}>")
    }

    fn new_line(&self, indent: Option<&str>) -> String {
        let ending = match files::line_ends(self.text).next().map(|end| &self.text[..=end]) {
            Some(line) if line.ends_with("\r\n") => "\r\n",
            Some(line) if line.ends_with('\r') => "\r",
            _ => "\n",
        };
        indent.map_or(String::new(), |indent| format!("{ending}{indent}"))
    }

    /// `None` for an element that does not start its line.
    fn indent(&self, element: Node<'_, '_>) -> Option<&str> {
        let before = &self.text[..self.range(element).start];
        let line_start = before.trim_end_matches(BLANKS);
        line_start.ends_with(BREAKS).then(|| &before[line_start.len()..])
    }

    fn indent_unit(&self) -> &str {
        self.root.children().filter(Node::is_element).find_map(|element| self.indent(element)).unwrap_or("  ")
    }

    fn range(&self, node: Node<'_, '_>) -> Range<usize> {
        node.range().start + self.skipped..node.range().end + self.skipped
    }

    fn spliced(&self, range: Range<usize>, new: &str) -> String {
        [&self.text[..range.start], new, &self.text[range.end..]].concat()
    }
}

pub(super) fn child<'a, 'i>(parent: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    parent.children().find(|node| node.is_element() && node.tag_name().name() == name)
}

pub(super) fn child_text<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(child(parent, name)?.text()?.trim())
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(text: &str) -> String {
        XmlText::edit(text, |xml| xml.add(xml.root(), &["list"], Tag::Text("new", "1<2"), &["last"])).unwrap()
    }

    #[test]
    fn an_addition_follows_the_layout_of_the_file() {
        assert_eq!(added("<a><b/><last/></a>"), "<a><b/><list><new>1&lt;2</new></list><last/></a>");
        assert_eq!(
            added("<?xml version='1.0'?><a>\r\n\t<b>&ouml;</b> <!-- ö -->\r\n</a>"),
            "<?xml version='1.0'?><a>\r\n\t<b>&ouml;</b> <!-- ö -->\r\n\t<list>\r\n\t\t<new>1&lt;2</new>\r\n\t</list>\r\n</a>"
        );
        assert_eq!(added("<a>\n  <list />\n</a>"), "<a>\n  <list>\n    <new>1&lt;2</new>\n  </list>\n</a>");
        assert_eq!(
            added("<a>\n  <list>\n    <!-- none -->\n  </list>\n</a>"),
            "<a>\n  <list>\n    <!-- none -->\n    <new>1&lt;2</new>\n  </list>\n</a>"
        );
    }

    #[test]
    fn a_value_or_an_element_goes_and_its_surroundings_stay() {
        let text = " <?xml version='1.0'?><a>\n  <b><!-- 1 --> 1 </b>\n  <c/>\n</a>";
        let set = XmlText::edit(text, |xml| xml.set_value(xml.on_line(2, "b")[0], "2"));
        assert_eq!(set.unwrap(), text.replace("> 1 <", "> 2 <"));
        let removed = XmlText::edit(text, |xml| Some(xml.remove(xml.on_line(3, "c")[0])));
        assert_eq!(removed.unwrap(), text.replace("  <c/>\n", ""));
    }
}
