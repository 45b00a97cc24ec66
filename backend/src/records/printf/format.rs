//! Parses a format string, and matches its conversions with the real types of the call's arguments.
//!
//! The types decide how many lanes and bits a conversion reads, so a wrong or missing length modifier does no harm.

use serde::{Deserialize, Serialize};

use super::RECORD_HEADER_BYTES;
use super::field::{Field, Literal, Radix};
use super::float::Notation;
use crate::gen_ir::{Space, Type};

/// The largest field width, and the largest precision of a number.
pub const MAX_FIELD: usize = 1 << 16;

/// An argument's type: a scalar has one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArgType {
    pub element: Type,
    pub lanes: u8,
}

/// One call's parsed format. It is stored as its text and types, so a loaded one is as sound as a new one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(Vec<u8>, Vec<ArgType>)", into = "(Vec<u8>, Vec<ArgType>)")]
pub struct Format {
    text: Vec<u8>,
    args: Vec<ArgType>,
    words: usize,
    strings: Vec<StringArg>,
    pub(super) conversions: Vec<Conversion>,
    /// The literal text after the last conversion.
    pub(super) tail: Literal,
}

/// The operand of a `%s`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StringArg {
    /// Its index among a record's words.
    pub word: usize,
    pub space: Space,
    pub precision: Precision,
}

/// The most bytes of a string that are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Unlimited,
    Fixed(usize),
    /// The signed integer in this word, unless it is negative.
    Word(usize, Type),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Conversion {
    /// The literal text before it.
    pub lead: Literal,
    pub field: Field,
    /// Which arguments before the value give the width and the precision, for `*`: their types.
    pub width_from: Option<Type>,
    pub precision_from: Option<Type>,
    pub style: Style,
    /// The type that each word is read as, which `h` and `hh` make narrower than the argument's.
    pub arg: ArgType,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    Signed,
    Unsigned(Radix),
    Float(Notation),
    Char,
    String,
    Pointer,
}

impl Format {
    /// `text` ends at its first zero byte, if it has one. The error says why the format cannot work.
    pub fn parse(text: &[u8], args: &[ArgType]) -> Result<Format, String> {
        let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut parser = Parser { rest: text, args: args.iter() };
        let (mut conversions, mut literal) = (Vec::new(), Vec::new());
        while let Some(&byte) = parser.rest.first() {
            let start = parser.rest;
            parser.rest = &start[1..];
            if byte != b'%' || parser.eat(b"%") {
                literal.push(byte);
                continue;
            }
            conversions.push(parser.conversion(Literal::new(std::mem::take(&mut literal))).map_err(|why| {
                let seen = &start[..start.len() - parser.rest.len()];
                format!("printf conversion '{}' {why}", seen[..seen.len().min(40)].escape_ascii())
            })?);
        }
        let words = args.iter().map(|arg| usize::from(arg.lanes)).sum();
        let strings = string_args(&conversions);
        Ok(Format {
            text: text.to_vec(),
            args: args.to_vec(),
            words,
            strings,
            conversions,
            tail: Literal::new(literal),
        })
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn args(&self) -> &[ArgType] {
        &self.args
    }

    /// The number of elements in all arguments, surplus ones included.
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn record_bytes(&self) -> usize {
        RECORD_HEADER_BYTES + self.words * size_of::<u64>()
    }

    /// Whether decoding reads device memory.
    pub fn has_strings(&self) -> bool {
        !self.strings.is_empty()
    }

    pub fn strings(&self) -> &[StringArg] {
        &self.strings
    }
}

fn string_args(conversions: &[Conversion]) -> Vec<StringArg> {
    let (mut strings, mut next) = (Vec::new(), 0);
    for Conversion { field, width_from, precision_from, style, arg, .. } in conversions {
        let first = next + usize::from(width_from.is_some()) + usize::from(precision_from.is_some());
        next = first + usize::from(arg.lanes);
        if let (Style::String, Some(space)) = (style, arg.element.space()) {
            let fixed = field.precision.map_or(Precision::Unlimited, Precision::Fixed);
            let precision = precision_from.map_or(fixed, |ty| Precision::Word(first - 1, ty));
            strings.extend((first..next).map(|word| StringArg { word, space, precision }));
        }
    }
    strings
}

impl TryFrom<(Vec<u8>, Vec<ArgType>)> for Format {
    type Error = String;

    fn try_from((text, args): (Vec<u8>, Vec<ArgType>)) -> Result<Format, String> {
        Format::parse(&text, &args)
    }
}

impl From<Format> for (Vec<u8>, Vec<ArgType>) {
    fn from(format: Format) -> Self {
        (format.text, format.args)
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    args: std::slice::Iter<'a, ArgType>,
}

impl Parser<'_> {
    /// Reads what follows a `%`. The error completes a sentence about the conversion.
    fn conversion(&mut self, lead: Literal) -> Result<Conversion, String> {
        let mut field = self.flags();
        let width_from = self.star()?;
        if width_from.is_none() {
            field.width = self.number();
        }
        let mut precision_from = None;
        if self.eat(b".") {
            precision_from = self.star()?;
            field.precision = precision_from.is_none().then(|| self.number());
        }
        let vector_size = self.eat(b"v").then(|| self.number());
        let length =
            ["hh", "hl", "h", "ll", "l", "z", "t", "j", "L"].into_iter().find(|name| self.eat(name.as_bytes()));
        let &letter = self.rest.split_off_first().ok_or("is cut short by the end of the format")?;
        field.upper = letter.is_ascii_uppercase();
        let style = style_of(letter)?;

        if field.width > MAX_FIELD || (style != Style::String && field.precision > Some(MAX_FIELD)) {
            return Err(format!("has a width or precision over the limit of {MAX_FIELD}"));
        }
        if !matches!(vector_size, None | Some(2 | 3 | 4 | 8 | 16)) {
            return Err("has a vector size other than 2, 3, 4, 8 or 16".into());
        }
        if length == Some("l") && matches!(style, Style::Char | Style::String) {
            return Err("asks for wide characters, which OpenCL C does not have".into());
        }
        let mut arg = *self.args.next().ok_or("has no argument")?;
        let style = fit(style, arg.element, &mut field)?;
        // A scalar was promoted to `int`, and these modifiers undo that.
        if arg.lanes == 1 && !arg.element.is_float() && matches!(style, Style::Signed | Style::Unsigned(_)) {
            match length {
                Some("hh") => arg.element = Type::I8,
                Some("h") if arg.element != Type::I8 => arg.element = Type::I16,
                _ => {}
            }
        }
        Ok(Conversion { lead, field, width_from, precision_from, style, arg })
    }

    fn flags(&mut self) -> Field {
        let mut field = Field::default();
        loop {
            match self.rest.first() {
                Some(b'-') => field.left = true,
                Some(b'+') => field.plus = Some(b'+'),
                Some(b' ') => field.plus = field.plus.or(Some(b' ')),
                Some(b'#') => field.alternate = true,
                Some(b'0') => field.zero = true,
                // The C locale does not group digits.
                Some(b'\'') => {}
                _ => return field,
            }
            self.rest = &self.rest[1..];
        }
    }

    /// The type of the argument that a `*` takes, if one is next.
    fn star(&mut self) -> Result<Option<Type>, String> {
        if !self.eat(b"*") {
            return Ok(None);
        }
        let arg = self.args.next().filter(|arg| arg.lanes == 1 && arg.element.is_int());
        Ok(Some(arg.ok_or("needs an integer argument for '*'")?.element))
    }

    /// Zero where there is no digit.
    fn number(&mut self) -> usize {
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        digits.iter().fold(0, |sum: usize, digit| sum.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}

fn style_of(letter: u8) -> Result<Style, &'static str> {
    Ok(match letter {
        b'd' | b'i' => Style::Signed,
        b'u' => Style::Unsigned(Radix::Decimal),
        b'o' => Style::Unsigned(Radix::Octal),
        b'x' | b'X' => Style::Unsigned(Radix::Hex),
        b'f' | b'F' => Style::Float(Notation::Fixed),
        b'e' | b'E' => Style::Float(Notation::Scientific),
        b'g' | b'G' => Style::Float(Notation::General),
        b'a' | b'A' => Style::Float(Notation::Hex),
        b'c' => Style::Char,
        b's' => Style::String,
        b'p' => Style::Pointer,
        b'n' => return Err("is not allowed in OpenCL C"),
        b'$' => return Err("numbers its argument, which OpenCL C does not allow"),
        _ => return Err("is not valid; write '%%' for a percent sign"),
    })
}

/// The style that shows a value of type `ty` as the author meant, if there is one.
fn fit(style: Style, ty: Type, field: &mut Field) -> Result<Style, &'static str> {
    match style {
        Style::String if !ty.is_ptr() => Err("needs a string, but its argument is a number"),
        Style::Float(_) | Style::Char if ty.is_ptr() => Err("needs a number, but its argument is a pointer"),
        Style::Signed | Style::Unsigned(Radix::Decimal) if ty.is_float() => {
            field.precision = None;
            Ok(Style::Float(Notation::General))
        }
        Style::Unsigned(_) | Style::Char | Style::Pointer if ty.is_float() => {
            Err("cannot print a floating-point argument")
        }
        _ => Ok(style),
    }
}
