//! Java's `.properties` files.

use std::collections::BTreeMap;

pub(crate) struct Property {
    pub value: String,
    pub line: u32,
}

pub(crate) type Properties = BTreeMap<String, Property>;

pub(crate) fn parse(text: &str) -> Properties {
    let mut properties = Properties::new();
    let mut lines = (1..).zip(text.lines().map(str::trim));
    while let Some((line, first)) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let (mut entry, mut last) = (first.to_owned(), first);
        while last.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 {
            last = lines.next().map_or("", |(_, next)| next);
            entry.pop();
            entry.push_str(last);
        }
        let (key, rest) = entry.split_at(entry.find(['=', ':', ' ', '\t']).unwrap_or(entry.len()));
        let value = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest).trim_start();
        let value = value.split("\\\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join("\\");
        properties.insert(key.to_owned(), Property { value, line });
    }
    properties
}
