//! Lowers optimised LLVM IR to Gen IR, and legalises it on the way.
//!
//! An LLVM value becomes a list of Gen scalars, its *parts*: one for each element of a vector, array or struct, and
//! several for an integer wider than 64 bits. The pass `simplify` then drops the parts that nothing uses.

mod body;
mod data;
mod instructions;
mod int;
mod int_expansions;
mod locals;
mod locations;
mod parts;
mod rare;

use cruller_llvm::ir::{self, Layout};
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use self::instructions::printf::Formats;
use self::locations::Locations;
use crate::Error;
use crate::diagnostics::{BuildError, Log};
use crate::frontend::marks;
use crate::gen_ir::FuncId;
use crate::limits::PRIVATE_BYTES;
use crate::llvm_passes::guard;
use crate::records::findings::{self, Checks};
use crate::unit::source::Source;
use crate::unit::{Kernel, OptLevel, Unit};

/// Why one instruction cannot be lowered.
type Result<T, E = Error> = std::result::Result<T, E>;

/// What the functions of a module share while they are lowered.
struct Shared<'m, 'log> {
    layout: Layout<'m>,
    functions: FxHashMap<ir::Value<'m>, FuncId>,
    /// Offsets in the data segment.
    variables: FxHashMap<ir::Value<'m>, u64>,
    formats: Formats,
    locations: Locations<'m>,
    /// Empty unless the program is to be checked. `objects` gives the numbers of its variables.
    findings: findings::Table,
    objects: FxHashMap<ir::Value<'m>, u32>,
    log: &'log mut Log,
}

impl Shared<'_, '_> {
    fn gap(&self) -> u64 {
        self.findings.checks.gap()
    }
}

pub fn module(
    module: &Module,
    mut kernels: Vec<Kernel>,
    level: OptLevel,
    checks: Checks,
    log: &mut Log,
) -> Result<Unit, BuildError> {
    let (data, variables) = data::lay_out(module, checks.gap())?;
    let mut shared = Shared {
        layout: Layout::of(module),
        functions: ir::defined_functions(module).zip((0..).map(FuncId)).collect(),
        variables,
        formats: Formats::default(),
        locations: Locations::default(),
        findings: findings::Table { checks, ..findings::Table::default() },
        objects: FxHashMap::default(),
        log,
    };
    let mut by_name: FxHashMap<_, _> = kernels.iter_mut().map(|kernel| (kernel.name.clone(), kernel)).collect();
    let mut functions = Vec::new();
    for source in ir::defined_functions(module) {
        let kernel = by_name.remove(&*source.name());
        if checks.any() && !guard::is_checked(source) {
            shared.findings.builtins.push(shared.functions[&source]);
        }
        functions.push(body::lower(&mut shared, source, kernel)?);
    }
    let source = Source { is_debugged: marks::is_debugged(module), ..shared.locations.source };
    let (formats, findings) = (shared.formats.into_table(), shared.findings);
    Ok(Unit { functions, kernels, data, formats, source, level, findings, ..Unit::default() })
}

pub fn check_private_memory(unit: &Unit, kernel: &Kernel) -> Result<()> {
    let bytes = unit.private_size(kernel);
    if bytes > PRIVATE_BYTES {
        let name = &kernel.name;
        return Err(Error::Limit(format!(
            "kernel '{name}' needs {bytes} bytes of private memory; the limit is {PRIVATE_BYTES}"
        )));
    }
    Ok(())
}
