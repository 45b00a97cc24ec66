//! A function's name and parameter types, read from the symbol that clang mangles for it.
//!
//! The library's index is keyed on a signature's text, such as `frexp(f4,generic*i4)`. That text leaves out `const` and
//! `volatile`, and is easier to derive from another than a symbol is. The build script shares this file.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'a> {
    pub name: &'a str,
    pub params: Vec<Param<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param<'a> {
    /// The mangling code of an arithmetic type, such as `f` or `Dh`, or the name of any other type.
    pub element: &'a str,
    /// 1 for a scalar.
    pub lanes: u8,
    pub atomic: bool,
    /// For a pointer, its address space. The other fields then describe what it points to.
    pub space: Option<u8>,
}

/// The number of the generic address space.
pub const GENERIC: u8 = 4;
const SPACE_NAMES: [&str; 5] = ["private", "global", "constant", "local", "generic"];

impl<'a> Signature<'a> {
    /// Gives `None` for a mangled symbol with a type that no builtin takes. A symbol that is not mangled becomes a
    /// name with no parameters.
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let Some(rest) = symbol.strip_prefix("_Z") else {
            return Some(Signature { name: symbol, params: Vec::new() });
        };
        let mut reader = Reader { rest, seen: Vec::new() };
        let name = reader.identifier()?;
        let mut params = Vec::new();
        while !reader.rest.is_empty() {
            params.push(reader.param()?);
        }
        Some(Signature { name, params })
    }
}

impl fmt::Display for Signature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}(", self.name)?;
        for (index, param) in self.params.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "," })?;
            if let Some(space) = param.space {
                write!(f, "{}*", SPACE_NAMES[usize::from(space)])?;
            }
            write!(f, "{}{}", if param.atomic { "atomic " } else { "" }, param.element)?;
            if param.lanes > 1 {
                write!(f, "{}", param.lanes)?;
            }
        }
        f.write_str(")")
    }
}

/// Reads the part of the Itanium mangling that OpenCL C's builtins use.
struct Reader<'a> {
    rest: &'a str,
    /// The types that a later `S_`, `S0_`, ... stands for.
    seen: Vec<Param<'a>>,
}

impl<'a> Reader<'a> {
    fn param(&mut self) -> Option<Param<'a>> {
        if !self.skip("P") {
            return self.value();
        }
        let space = if self.skip("U3AS") { self.take(1)?.parse().ok().filter(|&space| space <= GENERIC)? } else { 0 };
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        let pointee = self.value().filter(|pointee| pointee.space.is_none())?;
        // The qualified pointee counts as a type of its own, even in the private space, which is not written.
        self.remember(pointee);
        Some(self.remember(Param { space: Some(space), ..pointee }))
    }

    fn value(&mut self) -> Option<Param<'a>> {
        if self.skip("S") {
            let (digits, rest) = self.rest.split_once('_')?;
            self.rest = rest;
            let index = if digits.is_empty() { 0 } else { usize::from(u8::from_str_radix(digits, 36).ok()?) + 1 };
            self.seen.get(index).copied()
        } else if self.skip("Dv") {
            let lanes = self.number()?.try_into().ok()?;
            self.rest = self.rest.strip_prefix('_')?;
            let element = self.arithmetic()?;
            Some(self.remember(Param { lanes, ..element }))
        } else if self.skip("U7_Atomic") {
            let element = self.arithmetic()?;
            Some(self.remember(Param { atomic: true, ..element }))
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            let name = self.identifier()?;
            Some(self.remember(scalar(name)))
        } else {
            self.arithmetic()
        }
    }

    fn arithmetic(&mut self) -> Option<Param<'a>> {
        let code = self.take(if self.rest.starts_with("Dh") { 2 } else { 1 })?;
        ["v", "b", "c", "h", "s", "t", "i", "j", "l", "m", "Dh", "f", "d"].contains(&code).then(|| scalar(code))
    }

    fn remember(&mut self, param: Param<'a>) -> Param<'a> {
        self.seen.push(param);
        param
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        self.take(length)
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        self.take(digits)?.parse().ok()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}

fn scalar(element: &str) -> Param<'_> {
    Param { element, lanes: 1, atomic: false, space: None }
}
