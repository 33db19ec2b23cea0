//! The values of literals (JLS 3.10).

use model::Constant;

use crate::ast::Literal;
use crate::token::Kind;
use crate::unicode;

const BACKSLASH: u16 = b'\\' as u16;
const NEWLINE: u16 = b'\n' as u16;
const RETURN: u16 = b'\r' as u16;

/// `None` for a malformed literal.
pub(crate) fn decode(kind: Kind, text: &str) -> Option<Literal> {
    let content = |quotes: usize| {
        let mut units = unicode::translate(text);
        units.truncate(units.len().checked_sub(quotes)?);
        units.get(quotes..).map(<[u16]>::to_vec)
    };
    Some(Literal::Constant(match kind {
        Kind::True | Kind::False => return Some(Literal::Boolean(kind == Kind::True)),
        Kind::Char => return <[u16; 1]>::try_from(unescape(&content(1)?)?).ok().map(|[unit]| Literal::Char(unit)),
        Kind::Null => Constant::Null,
        Kind::String => Constant::String(unescape(&content(1)?)?.into()),
        Kind::TextBlock => Constant::String(unescape(&strip_indentation(&content(3)?)?)?.into()),
        Kind::Number if text.bytes().all(|byte| byte.is_ascii_digit()) => number(text)?,
        Kind::Number => number(&unicode::undisguise(text).to_ascii_lowercase().replace('_', ""))?,
        _ => return None,
    }))
}

/// The text is in lower case and has no underscores.
fn number(text: &str) -> Option<Constant> {
    if let Some(hex) = text.strip_prefix("0x") {
        return if hex.contains('p') { hex_float(hex) } else { integer(hex, 16) };
    }
    if let Some(binary) = text.strip_prefix("0b") {
        return integer(binary, 2);
    }
    if let Some(float) = text.strip_suffix('f') {
        return float.parse().ok().map(Constant::Float);
    }
    if text.contains(['.', 'e', 'd']) {
        return text.strip_suffix('d').unwrap_or(text).parse().ok().map(Constant::Double);
    }
    integer(text, if text.starts_with('0') { 8 } else { 10 })
}

/// A decimal literal may be one above the largest value, for the sake of a minus before it.
fn integer(text: &str, radix: u32) -> Option<Constant> {
    let long = text.strip_suffix('l');
    let value = u64::from_str_radix(long.unwrap_or(text), radix).ok()?;
    let (bits, constant) = match long {
        Some(_) => (64, Constant::Long(value as i64)),
        None => (32, Constant::Int(value as i32)),
    };
    let largest = if radix == 10 { 1 << (bits - 1) } else { u64::MAX >> (64 - bits) };
    (value <= largest).then_some(constant)
}

fn hex_float(text: &str) -> Option<Constant> {
    let (digits, exponent) = text.split_once('p')?;
    let is_float = exponent.ends_with('f');
    let mut exponent = i64::from(exponent.strip_suffix(['f', 'd']).unwrap_or(exponent).parse::<i32>().ok()?);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    exponent -= 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits this far down only break ties.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(if is_float {
        Constant::Float(round(mantissa, exponent, f32::MANTISSA_DIGITS, f32::MIN_EXP) as f32)
    } else {
        Constant::Double(round(mantissa, exponent, f64::MANTISSA_DIGITS, f64::MIN_EXP))
    })
}

/// `mantissa * 2^exponent`, rounded to the nearest even value of a floating-point format.
fn round(mantissa: u64, exponent: i64, precision: u32, min_exponent: i32) -> f64 {
    let width = i64::from(u64::BITS - mantissa.leading_zeros());
    let last_place = (exponent + width).max(min_exponent.into()) - i64::from(precision);
    let dropped = (last_place - exponent).clamp(0, 100);
    let (mantissa, unit) = (u128::from(mantissa), 1u128 << dropped);
    let (kept, twice_rest) = (mantissa / unit, mantissa % unit * 2);
    let rounded = kept + u128::from(twice_rest > unit || (twice_rest == unit && kept % 2 == 1));
    // Two factors, because one power of two may be out of range where the product is not.
    let scale = (exponent + dropped).clamp(-2000, 2000);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    rounded as f64 * power_of_two(scale / 2) * power_of_two(scale - scale / 2)
}

fn unescape(units: &[u16]) -> Option<Vec<u16>> {
    let mut value = Vec::with_capacity(units.len());
    let mut units = units.iter().copied().peekable();
    while let Some(unit) = units.next() {
        if unit != BACKSLASH {
            value.push(unit);
            continue;
        }
        value.push(u16::from(match u8::try_from(units.next()?).ok()? {
            b'\n' => continue,
            b'b' => 0x08,
            b'f' => 0x0C,
            b'n' => b'\n',
            b'r' => b'\r',
            b's' => b' ',
            b't' => b'\t',
            quoted @ (b'"' | b'\'' | b'\\') => quoted,
            first @ b'0'..=b'7' => {
                let more = if first <= b'3' { 2 } else { 1 };
                let digits = std::iter::from_fn(|| units.next_if(|&unit| unit & !7 == u16::from(b'0')));
                digits.take(more).fold(first & 7, |value, digit| value * 8 + (digit & 7) as u8)
            }
            _ => return None,
        }));
    }
    Some(value)
}

/// A text block's content without its first line, its common indentation and its trailing blanks.
fn strip_indentation(content: &[u16]) -> Option<Vec<u16>> {
    let mut content = content.to_vec();
    let mut previous = 0;
    content.retain(|&unit| (std::mem::replace(&mut previous, unit), unit) != (RETURN, NEWLINE));
    let lines: Vec<&[u16]> = content.split(|&unit| unit == NEWLINE || unit == RETURN).collect();
    let text_start = |line: &[u16]| line.iter().position(|&unit| !is_whitespace(unit));
    let (opening, lines) = lines.split_first()?;
    if text_start(opening).is_some() {
        return None;
    }
    let indentation = lines.iter().filter_map(|line| text_start(line)).fold(lines.last()?.len(), usize::min);
    let stripped = lines.iter().map(|line| {
        line.iter().rposition(|&unit| !is_whitespace(unit)).map_or(&[][..], |last| &line[indentation..=last])
    });
    Some(stripped.collect::<Vec<_>>().join(&NEWLINE))
}

/// `Character.isWhitespace`
fn is_whitespace(unit: u16) -> bool {
    match unit {
        0x1C..=0x1F => true,
        0x85 | 0xA0 | 0x2007 | 0x202F => false,
        _ => char::from_u32(unit.into()).is_some_and(char::is_whitespace),
    }
}
