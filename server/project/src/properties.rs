//! Java's `.properties` files.

use std::collections::BTreeMap;

use java_properties::{LineContent, PropertiesIter};

pub(crate) struct Property {
    pub value: String,
    pub line: u32,
}

pub(crate) type Properties = BTreeMap<String, Property>;

/// A line that cannot be read costs only itself.
pub(crate) fn parse(text: &str) -> Properties {
    let mut properties = Properties::new();
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8).flatten() {
        let number = line.line_number() as u32;
        if let LineContent::KVPair(key, value) = line.consume_content() {
            properties.insert(key, Property { value: value.trim_end().to_owned(), line: number });
        }
    }
    properties
}
