//! The build log, and the errors and warnings that the backend adds to clang's.

use std::fmt::Write;

use cruller_llvm::ir::Value;

use crate::Options;

/// clang puts a kernel's body in a function whose name is the kernel's, after this.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// A file's name and a line in it.
pub type Place = Option<(String, u32)>;

/// Why a build stops.
#[derive(Debug)]
pub enum Error {
    At(Place, String),
    /// The log says why already.
    Logged,
}

impl Error {
    /// An error at an instruction's or a function's line.
    pub fn at(value: Value, message: impl Into<String>) -> Error {
        Error::At(place_of(value), message.into())
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::At(None, message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::At(None, message.into())
    }
}

#[derive(Default)]
pub struct Log {
    text: String,
    /// `-w`
    silent: bool,
    /// `-Werror`
    strict: bool,
    failed: bool,
}

impl Log {
    pub fn new(options: &Options) -> Log {
        Log { text: String::new(), silent: options.has("-w"), strict: options.has("-Werror"), failed: false }
    }

    /// Adds text that is in clang's form already.
    pub fn append(&mut self, text: &str) {
        self.text += text;
    }

    pub fn error(&mut self, error: Error) {
        self.failed = true;
        if let Error::At(place, message) = error {
            self.write(place, "error", &message);
        }
    }

    pub fn warn(&mut self, place: Place, message: String) {
        match (self.silent, self.strict) {
            (true, _) => {}
            (_, true) => self.error(Error::At(place, message)),
            _ => self.write(place, "warning", &message),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.failed
    }

    pub fn into_text(self) -> String {
        self.text
    }

    fn write(&mut self, place: Place, severity: &str, message: &str) {
        let place = place.map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
        _ = writeln!(self.text, "{place}{severity}: {message}");
    }
}

pub fn place_of(value: Value) -> Place {
    value.place().map(|(file, line)| (file.into_owned(), line))
}

/// A function's name as the source spells it, without the parameter types that overloading adds.
pub fn source_name(symbol: &str) -> &str {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return symbol.strip_prefix(KERNEL_BODY_PREFIX).unwrap_or(symbol);
    };
    let mangled = mangled.strip_prefix('L').unwrap_or(mangled);
    let (length, rest) = mangled.split_at(mangled.bytes().take_while(u8::is_ascii_digit).count());
    length.parse().ok().and_then(|length| rest.get(..length)).unwrap_or(symbol)
}
