//! Why the compiler could not do what it was asked.

use std::fmt::{self, Display, Formatter};

/// Each holds a sentence that names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The input breaks a rule of OpenCL or of a file format, or a setting has no meaning.
    Invalid(String),
    /// The input is valid, but uses a construct that Cruller lacks.
    Unsupported(String),
    /// The input passes one of the limits in `docs/limits.md`.
    Limit(String),
    /// The system refused memory.
    NoMemory(String),
    /// A fault in Cruller or in LLVM.
    Bug(String),
}

impl Error {
    /// The same kind of error, with `context` and a colon before its cause.
    pub fn during(mut self, context: impl Display) -> Error {
        let (Error::Invalid(cause)
        | Error::Unsupported(cause)
        | Error::Limit(cause)
        | Error::NoMemory(cause)
        | Error::Bug(cause)) = &mut self;
        *cause = format!("{context}: {cause}");
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Error::Invalid(cause) | Error::Unsupported(cause) | Error::Limit(cause) | Error::NoMemory(cause) => {
                f.write_str(cause)
            }
            Error::Bug(cause) => write!(f, "internal compiler error: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

/// What `cruller_llvm` fails with.
impl From<String> for Error {
    fn from(cause: String) -> Error {
        Error::Bug(cause.trim_start_matches("internal compiler error: ").to_owned())
    }
}
