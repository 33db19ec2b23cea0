//! The first step of translation (JLS 3.3): `\u` escapes, and which characters make up a name.

/// The character at `at` and the offset after it. An escape may give half of a surrogate pair.
#[inline]
pub(crate) fn char_at(text: &str, at: usize) -> Option<(u32, usize)> {
    match *text.as_bytes().get(at)? {
        b'\\' => Some(escape_at(text.as_bytes(), at).unwrap_or((u32::from(b'\\'), at + 1))),
        byte @ ..0x80 => Some((u32::from(byte), at + 1)),
        _ => text.get(at..)?.chars().next().map(|char| (u32::from(char), at + char.len_utf8())),
    }
}

/// Like [`char_at`], with 0x80 for any character beyond ASCII.
#[inline]
pub(crate) fn ascii_at(text: &str, at: usize) -> Option<(u8, usize)> {
    char_at(text, at).map(|(char, next)| (char.min(0x80) as u8, next))
}

/// Whether two backslashes stand at `at`. The second of them cannot start an escape.
pub(crate) fn is_backslash_pair(text: &str, at: usize) -> bool {
    text.as_bytes()[at..].starts_with(br"\\")
}

#[cold]
fn escape_at(bytes: &[u8], at: usize) -> Option<(u32, usize)> {
    let markers = bytes[at + 1..].iter().take_while(|&&byte| byte == b'u').count();
    let digits = at + 1 + markers;
    let hex = bytes.get(digits..digits + 4).filter(|_| markers > 0)?;
    let value = hex.iter().try_fold(0, |value, &digit| Some(value * 16 + char::from(digit).to_digit(16)?))?;
    Some((value, digits + 4))
}

/// The UTF-16 code units of a text, with its `\u` escapes replaced.
pub(crate) fn translate(text: &str) -> Vec<u16> {
    let mut units = Vec::with_capacity(text.len());
    let mut at = 0;
    while let Some((value, next)) = char_at(text, at) {
        if is_backslash_pair(text, at) {
            units.extend([u16::from(b'\\'); 2]);
            at += 2;
            continue;
        }
        match char::from_u32(value) {
            Some(char) => units.extend_from_slice(char.encode_utf16(&mut [0; 2])),
            None => units.push(value as u16),
        }
        at = next;
    }
    units
}

/// Outside literals and comments, valid Java has characters beyond ASCII only in names, so no table is needed.
pub(crate) fn is_identifier_part(value: u32) -> bool {
    match u8::try_from(value) {
        Ok(byte @ ..0x80) => is_ascii_identifier_part(byte),
        _ => !char::from_u32(value).is_some_and(char::is_whitespace),
    }
}

#[inline]
pub(crate) fn is_ascii_identifier_part(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 0x80 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The invisible formatting characters that javac drops from a name.
pub(crate) fn is_ignorable(value: u32) -> bool {
    matches!(value, 0xAD | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060..=0x2064 | 0x2066..=0x206F | 0xFEFF)
}

/// The name that an identifier's text stands for.
#[cold]
pub(crate) fn undisguise(text: &str) -> String {
    let mut units = translate(text);
    units.retain(|&unit| !is_ignorable(unit.into()));
    String::from_utf16_lossy(&units)
}
