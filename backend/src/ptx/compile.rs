//! The NVIDIA target's stages, from a kernel's Gen IR to PTX.

use std::ffi::CStr;

use cruller_llvm::Codegen;
use inkwell::context::Context;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::codegen::{self, Part, Whole};
use super::meetings::Meetings;
use super::passes::signs::keeping_masks;
use super::passes::specialise::addresses_args;
use super::read_only::read_only_pointers;
use super::{Dispatch, Texture, Variant, WARP_SIZE, passes, ring, sampling, short_loops};
use crate::emit::verify_module;
use crate::gen_ir::{Inst, Op};
use crate::unit::{Kernel, OptLevel, Unit};
use crate::{Dump, Error, runner};

/// The name of the kernel in its PTX module.
pub const ENTRY: &CStr = c"kernel";
/// A kernel's parameters are its `Dispatch`, a handle for each of its textures, and then the pushed constants at this
/// alignment.
pub const ARGS_ALIGN: usize = 16;
/// What every driver lets a kernel's parameters take.
const PARAMETER_BYTES: usize = 4096;
/// What the hardware gives a thread.
const PRIVATE_BYTES: u64 = 512 << 10;

/// One variant of a kernel.
#[derive(Serialize, Deserialize)]
pub struct Code {
    pub ptx: String,
    /// Whether the kernel reads its pushed constants at `Dispatch::args`. Parameters are few, and have no address.
    pub args_in_memory: bool,
    pub textures: Vec<Texture>,
}

pub fn compile(
    generator: &mut Codegen,
    unit: &Unit,
    kernel: &Kernel,
    variant: &Variant,
    dump: &Dump,
) -> Result<Code, Error> {
    check_limits(unit, kernel)?;
    let parts = prepare(unit, kernel, variant, dump);
    let Part { function: body, textures, .. } = parts.last().expect("the kernel is among its functions");
    let profile_sites = unit.profiles.get(&kernel.function).map(|table| table.sites.len());
    let words = textures.len() + profile_sites.map_or(0, |_| sampling::WORDS);
    let args_start = (size_of::<Dispatch>() + size_of::<u64>() * words).next_multiple_of(ARGS_ALIGN);
    let whole = Whole {
        kernel,
        variant,
        textures,
        formats: &unit.formats,
        profile_sites,
        width: kernel.required_sub_group_size.unwrap_or(WARP_SIZE),
        args_in_memory: addresses_args(body) || args_start + kernel.args_size as usize > PARAMETER_BYTES,
    };
    let context = Context::create();
    let module = context.create_module("");
    generator.prepare(&module);
    codegen::write_module(&module, &whole, &parts);
    verify_module(&module)?;
    keeping_masks(&module, || generator.run_passes(&module, clean_up(unit.level)))?;
    Ok(Code {
        ptx: generator.emit_assembly(&module)?,
        args_in_memory: whole.args_in_memory,
        textures: textures.clone(),
    })
}

fn check_limits(unit: &Unit, kernel: &Kernel) -> Result<(), Error> {
    let private = unit.private_size(kernel);
    if private > PRIVATE_BYTES {
        return Err(Error::Limit(format!("it needs {private} bytes of private memory, over {PRIVATE_BYTES}")));
    }
    // A warp's lanes may wait for room together, so the ring must hold an entry from each.
    let most_words = ring::WORDS / (2 * WARP_SIZE as usize);
    match unit.formats.iter().find(|format| format.words() > most_words) {
        Some(format) => Err(Error::Limit(format!("a printf has {} values, over {most_words}", format.words()))),
        None => Ok(()),
    }
}

/// The stages on Gen IR. Callees come before their callers.
fn prepare(unit: &Unit, kernel: &Kernel, variant: &Variant, dump: &Dump) -> Vec<Part> {
    let mut meeting_callees = FxHashSet::default();
    let part = |id| {
        let (source, is_kernel) = (unit.function(id), id == kernel.function);
        let (pinned, images) =
            if is_kernel { (Some(&variant.pinned[..]), &variant.images[..]) } else { (None, &[][..]) };
        let mut work =
            passes::Work { function: source.clone(), pinned, images, level: unit.level, textures: Vec::new() };
        runner::run(&passes::pipeline(), &mut work, dump, Some(&format_args!("{}, {variant}", source.name)));
        let passes::Work { mut function, textures, .. } = work;
        let meets = |inst: &Inst| match inst.op {
            Op::Call(callee) => meeting_callees.contains(&callee),
            op => op.effects().joins_lanes,
        };
        let meetings = Meetings::plan(&mut function, is_kernel, meets);
        meeting_callees.extend(meetings.is_some().then_some(id));
        let read_only = if is_kernel && variant.disjoint { read_only_pointers(&function, kernel) } else { Vec::new() };
        Part { id, unrolled: short_loops::back_edges(&function), function, meetings, read_only, textures }
    };
    unit.reachable(kernel.function).into_iter().map(part).collect()
}

/// The LLVM passes that make use of what the variant knows.
///
/// Threads that leave a loop by different exits join only where their paths meet, so with several exits all that
/// follows one of them would run once for each trip in which some lane took it.
fn clean_up(level: OptLevel) -> &'static str {
    match level {
        OptLevel::Light => "deadargelim,function(mem2reg,early-cse,simplifycfg)",
        OptLevel::Full => concat!(
            "deadargelim,function(nvvm-intr-range,infer-address-spaces,sroa,early-cse,",
            "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),loop-unroll<O3;no-peeling>,sroa,",
            "instcombine<no-verify-fixpoint>,simplifycfg,infer-alignment,lower-switch,unify-loop-exits)"
        ),
    }
}
