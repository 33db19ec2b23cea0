//! Strings to bytes and back, in the charsets that every JVM has.

use model::name;

use crate::machine::{Flow, Machine, Stop, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Charset {
    Ascii,
    Latin1,
    Utf8,
}

impl Charset {
    /// By its name, or its field in `StandardCharsets`.
    pub(super) fn named(name: &str) -> Option<Charset> {
        match name.to_ascii_uppercase().replace('_', "-").as_str() {
            "US-ASCII" => Some(Charset::Ascii),
            "ISO-8859-1" => Some(Charset::Latin1),
            "UTF-8" => Some(Charset::Utf8),
            _ => None,
        }
    }

    /// A `Charset` or a name. The default charset is taken to extend ASCII.
    fn of(m: &Machine<'_>, value: Option<Value>) -> Flow<Charset> {
        let Some(value) = value else { return Ok(Charset::Ascii) };
        match m.model(value) {
            Ok(&super::Model::Charset(charset)) => Ok(charset),
            _ => Charset::named(&m.string(value)?).ok_or(Stop::Unmodelled),
        }
    }
}

pub(super) fn encode(m: &mut Machine<'_>, text: Value, charset: Option<Value>) -> Flow<Value> {
    let text = m.string(text)?;
    let bytes: Option<Vec<u8>> = match Charset::of(m, charset)? {
        Charset::Ascii if !text.is_ascii() => None,
        Charset::Latin1 => text.chars().map(|letter| u8::try_from(letter).ok()).collect(),
        _ => Some(text.into_bytes()),
    };
    let elements = bytes.ok_or(Stop::Unmodelled)?.into_iter().map(|byte| Value::Int((byte as i8).into()));
    m.jdk_array(name!("[B"), elements.collect())
}

pub(super) fn decode(m: &Machine<'_>, bytes: Value, charset: Option<Value>) -> Flow<Vec<u16>> {
    let bytes = m.elements(bytes)?.iter().map(|byte| Ok(byte.int()? as u8)).collect::<Flow<Vec<_>>>()?;
    match Charset::of(m, charset)? {
        Charset::Ascii if !bytes.is_ascii() => Err(Stop::Unmodelled),
        Charset::Latin1 => Ok(bytes.into_iter().map(u16::from).collect()),
        _ => Ok(str::from_utf8(&bytes).map_err(|_| Stop::Unmodelled)?.encode_utf16().collect()),
    }
}
