//! Takes SPIR-V modules, and makes of them the portable IR that clang makes of source.
//!
//! `read/` cuts a module into instructions and sorts them. `translate/` writes LLVM's text form, which LLVM then parses
//! and verifies. So no module, however damaged, can make an ill-typed call of LLVM's API.

mod read;
pub mod support;
mod translate;

use std::collections::BTreeMap;

use inkwell::context::Context;

use self::read::{Outline, Words};
use crate::frontend::{Offer, marks};
use crate::{Error, Options, ProgramKind};

type Result<T, E = Error> = std::result::Result<T, E>;

/// The bits of the specialisation constants that the application has set, by `SpecId`.
pub type Specialisation = BTreeMap<u32, u64>;

/// A module whose header and layout are sound. What its instructions mean is checked when it is built.
pub struct Module {
    bytes: Vec<u8>,
    words: Words,
    constant_sizes: BTreeMap<u32, usize>,
}

/// Whether `bytes` are meant as a module, sound or not, in either byte order.
pub fn is_module(bytes: &[u8]) -> bool {
    read::byte_order(bytes).is_some()
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Module> {
        let words = Words::parse(bytes)?;
        let constant_sizes = Outline::new(&words)?.constant_sizes()?;
        Ok(Module { bytes: bytes.into(), words, constant_sizes })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes that a value for this specialisation constant takes, if the module has it.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constant_sizes.get(&id).copied()
    }

    /// Unoptimised IR in which the builtins are only declared.
    pub(crate) fn to_llvm<'ctx>(
        &self,
        context: &'ctx Context,
        offer: &Offer,
        constants: &Specialisation,
        options: &Options,
        kind: ProgramKind,
    ) -> Result<inkwell::module::Module<'ctx>> {
        let outline = Outline::new(&self.words)?;
        support::check(&outline, offer)?;
        self.words.check_grammar()?;
        let module = translate::module(context, &outline, constants, options, kind, self.bytes.len())?;
        marks::note_binary(&module);
        marks::note_options(&module, options);
        Ok(module)
    }
}

/// Returns an `Error::Invalid`.
macro_rules! invalid {
    ($($cause:tt)*) => { return Err($crate::Error::Invalid(format!($($cause)*))) };
}

/// Returns an `Error::Unsupported`.
macro_rules! unsupported {
    ($($cause:tt)*) => { return Err($crate::Error::Unsupported(format!($($cause)*))) };
}

use {invalid, unsupported};
