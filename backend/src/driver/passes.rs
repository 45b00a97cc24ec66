//! All passes on Gen IR and masked code, by name.

use super::pipeline::UNIT_PASSES;
use crate::gen_ir::Function;
use crate::runner::run_named;
use crate::unit::Unit;
use crate::{Dump, Error, cpu, ptx};

/// In order: those for every target, the CPU's, and the GPU's. Each comes with whether it is optional.
pub fn list() -> Vec<(&'static str, bool)> {
    let for_gpu = ptx::passes::pipeline().map(|pass| pass.listing());
    UNIT_PASSES.iter().map(|pass| pass.listing()).chain(cpu::inspect::listing()).chain(for_gpu).collect()
}

pub(super) fn check_skipped(dump: &Dump) -> Result<(), Error> {
    let optional = || list().into_iter().filter_map(|(name, is_optional)| is_optional.then_some(name));
    let Some(name) = dump.skipped.iter().find(|&name| !optional().any(|known| known == name)) else { return Ok(()) };
    let names = Vec::from_iter(optional()).join(", ");
    Err(Error::Invalid(format!("CRULLER_SKIP names '{name}', but only these passes can be left out: {names}")))
}

/// For the file tests: the text of a Unit's first function after the named passes, which must be of one target.
pub fn after(names: &[&str], mut unit: Unit) -> Option<String> {
    let done = names
        .iter()
        .take_while(|name| {
            run_named(&UNIT_PASSES, name, &mut unit) || run_named(&[crate::PROFILE_LINES], name, &mut unit)
        })
        .count();
    let (names, function): (_, &Function) = (&names[done..], &unit.functions[0]);
    cpu::inspect::after_passes(names, function.clone()).or_else(|| ptx::passes::after_passes(names, function.clone()))
}
