//! Takes source as editors save it. clang itself copes with a UTF-8 byte-order mark, CRLF and Latin-1 comments.

use std::borrow::Cow;

use crate::Error;
use crate::limits::SOURCE_BYTES;

/// The text that clang should see. The error completes a sentence about the file.
pub fn clean(text: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    if text.len() > SOURCE_BYTES {
        return Err(too_large());
    }
    let mut text = match text {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            Err(Error::Unsupported("is in UTF-32; save it as UTF-8".into()))
        }
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => from_utf16(text, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => from_utf16(text, u16::from_be_bytes),
        _ => Ok(without_stray_bytes(text)),
    }?;
    // In a line that has no end, clang finds each token's column by searching back to the line's start.
    if !text.ends_with(b"\n") {
        text.to_mut().push(b'\n');
    }
    Ok(text)
}

pub fn too_large() -> Error {
    Error::Limit(format!("is larger than the limit of {} MiB", SOURCE_BYTES >> 20))
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, [u8]>, Error> {
    let (pairs, odd) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).collect();
    match text {
        Ok(text) if odd.is_empty() => Ok(without_stray_bytes(text.as_bytes()).into_owned().into()),
        _ => {
            Err(Error::Invalid("is in UTF-16 and is cut short or damaged; give its length, or save it as UTF-8".into()))
        }
    }
}

/// Drops the terminators that a string's length included, and the mark that each joined file began with.
fn without_stray_bytes(text: &[u8]) -> Cow<'_, [u8]> {
    const MARK: &[u8] = b"\xef\xbb\xbf";
    if !text.contains(&0) && !text.contains(&MARK[0]) {
        return text.into();
    }
    let lines = text.split_inclusive(|&byte| byte == b'\n').flat_map(|line| line.split(|&byte| byte == 0));
    lines.map(|line| line.strip_prefix(MARK).unwrap_or(line)).collect::<Vec<_>>().concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_gets_an_end() {
        for text in [&b"int a;"[..], b"int a;\n", b"int a;\0", b"i\0n\0t\0 \0a\0;\0"] {
            assert_eq!(*clean(text).unwrap(), *b"int a;\n");
        }
    }
}
