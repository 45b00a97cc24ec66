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
    pub fn during(self, context: impl Display) -> Error {
        self.reworded(|cause| format!("{context}: {cause}"))
    }

    /// For LLVM's work on the application's own input, where a refusal is no bug.
    pub(crate) fn in_input(error: cruller_llvm::Error) -> Error {
        match error {
            cruller_llvm::Error::Refused(cause) => Error::Invalid(cause),
            other => other.into(),
        }
    }

    /// The same kind of error, with a cause that is made from the old one.
    pub(crate) fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Error {
        let (Error::Invalid(cause)
        | Error::Unsupported(cause)
        | Error::Limit(cause)
        | Error::NoMemory(cause)
        | Error::Bug(cause)) = &mut self;
        *cause = reword(cause);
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

/// For work on code that the compiler has made or checked itself, which LLVM should take.
impl From<cruller_llvm::Error> for Error {
    fn from(error: cruller_llvm::Error) -> Error {
        match error {
            cruller_llvm::Error::Refused(cause) | cruller_llvm::Error::Panic(cause) => Error::Bug(cause),
            cruller_llvm::Error::NoMemory(cause) => Error::NoMemory(cause),
        }
    }
}
