//! Why a call into LLVM failed.

use std::fmt::{self, Display, Formatter};

/// Each holds a sentence that names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// LLVM refused what it was given, or gave up on it. Only the caller knows whose fault that is.
    Refused(String),
    /// The system had no memory for the compiler's stack, or for LLVM.
    NoMemory(String),
    /// Rust code panicked.
    Panic(String),
}

impl Error {
    pub(crate) fn refused(cause: impl Display) -> Error {
        Error::Refused(cause.to_string())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Error::Refused(cause) | Error::NoMemory(cause) | Error::Panic(cause)) = self;
        f.write_str(cause)
    }
}

impl std::error::Error for Error {}
