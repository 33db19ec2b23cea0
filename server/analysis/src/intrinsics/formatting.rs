//! `String.format`, for the conversions whose result depends on no locale that is in common use.

use crate::machine::{Flow, Machine, Stop, Value};

const LINE_SEPARATOR: &str = if cfg!(windows) { "\r\n" } else { "\n" };

pub(super) fn format(m: &mut Machine<'_>, pattern: Value, arguments: Value) -> Flow<Value> {
    let (pattern, arguments) = (m.string(pattern)?, m.elements(arguments)?.to_vec());
    let specifiers = specifiers(&pattern).ok_or(Stop::Unmodelled)?;
    if specifiers.iter().filter(|(_, specifier)| specifier.is_some()).count() > arguments.len() {
        return Err(m.throw_new(model::name!("java/util/MissingFormatArgumentException")));
    }
    let (mut text, mut arguments) = (Some(String::new()), arguments.into_iter());
    for (literal, specifier) in specifiers {
        let converted = match specifier.zip(specifier.and_then(|_| arguments.next())) {
            Some((specifier, argument)) => convert(m, specifier, argument)?,
            None => Some(String::new()),
        };
        text = text.zip(converted).map(|(text, converted)| text + literal + &converted);
    }
    Ok(text.map_or(Value::NonNull, |text| m.text(&text)))
}

#[derive(Clone, Copy)]
struct Specifier {
    /// `-`, `0` or none.
    flag: Option<char>,
    width: usize,
    conversion: char,
}

/// Each stretch of plain text, with the specifier after it. `None` if one is not modelled.
fn specifiers(mut pattern: &str) -> Option<Vec<(&str, Option<Specifier>)>> {
    let mut parts = Vec::new();
    while let Some((literal, rest)) = pattern.split_once('%') {
        let (options, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit() && letter != '-')?);
        let conversion = rest.chars().next().filter(|letter| "sdx%n".contains(*letter))?;
        pattern = &rest[1..];
        if matches!(conversion, '%' | 'n') {
            let text = if conversion == '%' { "%" } else { LINE_SEPARATOR };
            parts.extend([(literal, None), (options.is_empty().then_some(text)?, None)]);
            continue;
        }
        let flag = options.chars().next().filter(|flag| matches!(flag, '-' | '0'));
        let width = if options.is_empty() { 0 } else { options[usize::from(flag.is_some())..].parse::<u8>().ok()? };
        parts.push((literal, Some(Specifier { flag, width: width.into(), conversion })));
    }
    parts.push((pattern, None));
    Some(parts)
}

fn convert(
    m: &mut Machine<'_>,
    Specifier { flag, width, conversion }: Specifier,
    argument: Value,
) -> Flow<Option<String>> {
    let class = m.class_of(argument).map(|class| m.classes[class].name.as_str());
    let is_whole = matches!(class, Some("java/lang/Integer" | "java/lang/Long"));
    let text = match (conversion, m.unbox(argument)) {
        ('s', _) if flag != Some('0') => {
            m.converted_to_text(argument, b'L')?.and_then(|text| String::from_utf16(&text).ok())
        }
        ('d', Value::Int(number @ 0..)) if is_whole => Some(number.to_string()),
        ('d', Value::Long(number @ 0..)) if is_whole => Some(number.to_string()),
        ('d', Value::Int(number)) if is_whole && flag != Some('0') => Some(number.to_string()),
        ('d', Value::Long(number)) if is_whole && flag != Some('0') => Some(number.to_string()),
        ('x', Value::Int(number)) if is_whole => Some(format!("{number:x}")),
        ('x', Value::Long(number)) if is_whole => Some(format!("{number:x}")),
        _ => None,
    };
    Ok(text.map(|text| match flag {
        Some('-') => format!("{text:<width$}"),
        Some(_) => format!("{text:0>width$}"),
        None => format!("{text:>width$}"),
    }))
}
