//! The build log, and the errors and warnings that the backend adds to clang's.

use std::fmt::{Display, Write};

use cruller_llvm::ir::Value;

use crate::{Error, Options};

/// clang puts a kernel's body in a function whose name is the kernel's, after this.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// A file's name and a line in it.
pub type Place = Option<(String, u32)>;

/// Why a build stops.
#[derive(Debug)]
pub enum BuildError {
    At(Place, Error),
    /// clang has written it in the log already.
    Logged(Error),
}

impl BuildError {
    /// An error at an instruction's or a function's line.
    pub fn at(value: Value, error: Error) -> BuildError {
        BuildError::At(place_of(value), error)
    }

    pub fn into_cause(self) -> Error {
        let (BuildError::At(_, error) | BuildError::Logged(error)) = self;
        error
    }
}

impl From<Error> for BuildError {
    fn from(error: Error) -> BuildError {
        BuildError::At(None, error)
    }
}

#[derive(Default)]
pub struct Log {
    text: String,
    /// `-w`
    silent: bool,
    /// `-Werror`
    strict: bool,
    first_error: Option<Error>,
}

impl Log {
    pub fn new(options: &Options) -> Log {
        Log { text: String::new(), silent: options.has("-w"), strict: options.has("-Werror"), first_error: None }
    }

    /// Adds text that is in clang's form already.
    pub fn append(&mut self, text: &str) {
        self.text += text;
    }

    /// Gives the first error of the build, which may be an earlier one.
    pub fn error(&mut self, error: BuildError) -> &Error {
        if let BuildError::At(place, cause) = &error {
            self.write(place, "error", cause);
        }
        self.first_error.get_or_insert(error.into_cause())
    }

    pub fn warn(&mut self, place: Place, message: String) {
        match (self.silent, self.strict) {
            (true, _) => {}
            (_, true) => _ = self.error(BuildError::At(place, Error::Invalid(message))),
            _ => self.write(&place, "warning", &message),
        }
    }

    pub fn first_error(&self) -> Option<&Error> {
        self.first_error.as_ref()
    }

    pub fn into_text(self) -> String {
        self.text
    }

    fn write(&mut self, place: &Place, severity: &str, message: &dyn Display) {
        let place = place.as_ref().map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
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
