//! The stages that take a module of portable IR to a `Unit`.

use inkwell::module::Module;

use crate::Dump;
use crate::diagnostics::{Error, Log};
use crate::unit::{OptLevel, Unit};

pub fn make_unit(_module: &Module, _level: OptLevel, _dump: Dump, log: &mut Log) -> Result<Unit, Error> {
    log.warn(None, "lowering to Gen IR is missing".into());
    Err("this build cannot make executables".into())
}
