//! Splits the text of options into words.
//!
//! The text is not a shell's command line: it holds C character constants and escapes, and paths with any bytes. So a
//! quote or a backslash is syntax only where it can be nothing else. `docs/compiler.md` gives the rules.

use crate::Error;

/// The most characters that a character constant has room for.
const CONSTANT_CHARACTERS: usize = 4;

pub fn split(mut text: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let mut words: Vec<Vec<u8>> = Vec::new();
    while let Some(first) = text.first() {
        if let Some(rest) = text.strip_prefix(b"\\\n").or(first.is_ascii_whitespace().then(|| &text[1..])) {
            text = rest;
            continue;
        }
        let mut word = Word { follows_define: words.last().is_some_and(|word| word == b"-D"), ..Word::default() };
        while text.first().is_some_and(|byte| word.in_string || !byte.is_ascii_whitespace()) {
            text = word.take(text)?;
        }
        words.push(word.bytes);
    }
    Ok(words)
}

/// Text that `split` turns into these words.
pub fn join<'a>(words: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let quoted = |word: &[u8]| {
        let escaped = word.iter().flat_map(|&byte| b"\"\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
        Vec::from_iter([b'"'].into_iter().chain(escaped).chain([b'"']))
    };
    Vec::from_iter(words.into_iter().map(quoted)).join(&b' ')
}

#[derive(Default)]
struct Word {
    bytes: Vec<u8>,
    /// Whether the word before is `-D`.
    follows_define: bool,
    /// Whether a `\"` has opened a string literal in a macro's value.
    in_string: bool,
}

impl Word {
    /// Adds what `text` starts with, and gives the rest.
    fn take<'a>(&mut self, text: &'a [u8]) -> Result<&'a [u8], Error> {
        let (taken, rest) = match text {
            [b'"', rest @ ..] => return self.take_double_quoted(rest),
            [b'\\', b'\n', rest @ ..] => return Ok(rest),
            [b'\\', b'"', rest @ ..] => {
                let is_closed = || rest.windows(2).any(|pair| pair == b"\\\"");
                self.in_string = !self.in_string && self.in_value() && is_closed();
                (&text[1..2], rest)
            }
            [b'\\', b'\\' | b'\'' | b' ', rest @ ..] => (&text[1..2], rest),
            [b'\'', rest @ ..] if !self.in_string => match constant_length(rest).filter(|_| self.in_value()) {
                Some(length) => text.split_at(length + 2),
                None => self.group_length(rest).map_or(text.split_at(1), |end| (&rest[..end], &rest[end + 1..])),
            },
            _ => text.split_at(1),
        };
        self.bytes.extend(taken);
        Ok(rest)
    }

    /// `text` starts just after the opening quote.
    fn take_double_quoted<'a>(&mut self, mut text: &'a [u8]) -> Result<&'a [u8], Error> {
        loop {
            text = match text {
                [] => return Err(Error::Invalid("the options end inside double quotes".into())),
                [b'"', rest @ ..] => return Ok(rest),
                [b'\\', b'\n', rest @ ..] => rest,
                [b'\\', byte @ (b'"' | b'\\'), rest @ ..] | [byte, rest @ ..] => {
                    self.bytes.push(*byte);
                    rest
                }
            };
        }
    }

    fn in_value(&self) -> bool {
        (self.follows_define || self.bytes.starts_with(b"-D")) && self.bytes.contains(&b'=')
    }

    /// How many bytes a single quote groups, given the text after it. `None` for an apostrophe.
    fn group_length(&self, text: &[u8]) -> Option<usize> {
        let starts_operand = matches!(self.bytes[..], [] | [b'-', b'D' | b'U' | b'I']);
        if !starts_operand && self.bytes.last().is_some_and(is_letter) {
            return None;
        }
        let end = (0..text.len()).find(|&at| text[at] == b'\'' && !text.get(at + 1).is_some_and(is_letter))?;
        let spans_options = text[..end].windows(2).any(|pair| pair == b" -");
        (starts_operand || self.in_value() || !spans_options).then_some(end)
    }
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// The number of bytes inside a character constant, given the text after its opening quote.
fn constant_length(text: &[u8]) -> Option<usize> {
    if text.starts_with(b" '") {
        return Some(1);
    }
    let digits = |from: usize, radix| text[from..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let mut length = 0;
    for _ in 0..CONSTANT_CHARACTERS {
        length += match text[length..] {
            [b'\\', b'x', ..] => 2 + digits(length + 2, 16),
            [b'\\', b'0'..=b'7', ..] => 1 + digits(length + 1, 8).min(3),
            [b'\\', _, ..] => 2,
            [byte, ..] if byte != b'\'' && !byte.is_ascii_whitespace() => 1,
            _ => return None,
        };
        if text.get(length) == Some(&b'\'') {
            // Two double quotes are more likely to be a string literal that the single ones protect.
            return Some(length).filter(|_| !matches!(text[..length], [b'"', .., b'"']));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_splits(cases: &[(&str, &[&str])]) {
        for &(text, expected) in cases {
            let words = split(text.as_bytes()).unwrap().into_iter().map(|word| String::from_utf8(word).unwrap());
            assert_eq!(Vec::from_iter(words), expected, "{text}");
        }
    }

    #[test]
    fn quotes_group_words() {
        assert_splits(&[
            (
                r#"-D 'A=1 + 2' -DB='1 - 2' -DC="1 + 2" -D'E=3 '"#,
                &["-D", "A=1 + 2", "-DB=1 - 2", "-DC=1 + 2", "-DE=3 "],
            ),
            (r"-I'a b' -I 'a' -I/x/'a b'/y -Ia\ b", &["-Ia b", "-I", "a", "-I/x/a b/y", "-Ia b"]),
            (r#"'it'\''s' 'it'"'"'s' "it's a" 'it's a'"#, &["it's", "it's", "it's a", "it's a"]),
            (r#"-DT='short' -DE='' -DS='"a\n"' "-DQ=\"\\\"\"""#, &["-DT=short", "-DE=", r#"-DS="a\n""#, r#"-DQ="\"""#]),
            ("-w \\\n -DA=\\\n1", &["-w", "-DA=1"]),
        ]);
    }

    #[test]
    fn c_and_paths_are_left_as_they_are() {
        for text in [
            r#"-DA='7' -D B='\n' -DC='\'' -DD='\\' -DE='"' -DF='\x41' -DG='\101\0' -DH='RIFF' -DI=L'a'"#,
            r"-DA={'a','b'} -DB='a'+'b' -DF(x)=#x #y -DC=$a`b` -DD=a\",
            r"-I/a/it's -I /b/it's -I/dogs' -I/cats' -I/'90s -DA='7' -I café's -Ia\tb -I 'tis",
        ] {
            assert_splits(&[(text, &Vec::from_iter(text.split(' ')))]);
        }
        assert_splits(&[("-DA=' ' -DB=' '", &["-DA=' '", "-DB=' '"])]);
    }

    #[test]
    fn escaped_quotes_make_a_string_literal() {
        assert_splits(&[
            (r#"-DA=\"%d\n\" -DB=\"%d\\n\""#, &[r#"-DA="%d\n""#, r#"-DB="%d\n""#]),
            (r#"-DA=\"a 'b c'\" -DB=\""a b"\" -w"#, &[r#"-DA="a 'b c'""#, r#"-DB="a b""#, "-w"]),
            (r#"-Ia\" -Ib\" -DC=\'c\'"#, &["-Ia\"", "-Ib\"", "-DC='c'"]),
        ]);
    }

    #[test]
    fn joined_words_split_again() {
        let words: [&[u8]; 6] = [b"", b"-DA='7'", br#"-DS="a\"b\\""#, b"a\\\n", b"caf\xe9's #1", b"\\"];
        assert_eq!(split(&join(words)).unwrap(), words);
    }
}
