//! The CPU target's stages, from a kernel's Gen IR to an ELF object: `prepare`, and then `finish`.

mod compiler;
mod prepare;

use cruller_llvm::{Codegen, large};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

use crate::cpu::analysis::indices::exact_indices;
use crate::cpu::analysis::steps::Steps;
use crate::cpu::analysis::tallies::{Tally, find_tallies};
use crate::cpu::codegen::{Part, Whole};
use crate::cpu::passes::Prepared;
use crate::cpu::variant::Variant;
use crate::cpu::{codegen, masked};
use crate::emit::{Builder, verify_module};
use crate::gen_ir::{Op, Slot, Special};
use crate::unit::properties::Properties;
use crate::unit::{Kernel, OptLevel, Unit};
use crate::{Error, runner};
pub use compiler::Compiler;
pub use prepare::prepare;

/// A kernel to compile.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub compiler: &'a Compiler,
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    pub properties: &'a Properties,
}

/// A prepared variant, with what the cost model says of it.
pub struct Job {
    pub variant: Variant,
    pub functions: Vec<Prepared>,
    pub cycles_per_item: f32,
    /// Whether neighbouring rows of the range may share what they read.
    pub likes_tiles: bool,
}

/// What a launch must know about a variant's code.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    pub variant: Variant,
    /// For each SIMD thread.
    pub frame_bytes: u64,
    pub context_bytes: u64,
    pub has_barriers: bool,
    /// In any of its functions.
    pub has_loops: bool,
    pub cycles_per_item: f32,
    /// The dimension in which a tile may have several rows: where they are short, or may share what they read.
    pub tall_in: Option<usize>,
    pub prints: bool,
    pub tallies: Vec<Tally>,
}

/// The stages from masked code on. `emit` turns the module into an object or into assembly.
pub fn finish<T>(
    subject: Subject,
    job: Job,
    emit: impl FnOnce(&mut Codegen, &Module) -> Result<T, cruller_llvm::Error>,
) -> Result<(Layout, T), Error> {
    let Subject { compiler, kernel, properties, unit } = subject;
    let Job { variant, functions, cycles_per_item, likes_tiles } = job;
    let functions = if compiler.dump.any() { prepare(subject, &variant, true) } else { functions };
    let callees = functions.iter().filter(|prepared| prepared.id != kernel.function);
    // The lane's number is a constant, and an operation with effects is given what it needs as operands.
    let reads_position = |op: Op| op.is_pure() && op.effects().reads_position && op != Op::Special(Special::Lane);
    let callees_read_position = callees.flat_map(|callee| callee.function.insts()).any(|inst| reads_position(inst.op));
    let analysed = functions.iter().map(|prepared| (&prepared.function, &prepared.analysis));
    let tallies = if variant.plans.solo { Vec::new() } else { find_tallies(analysed) };
    let mask_lanes = codegen::mask_lanes(&functions, &compiler.isa, variant.width);
    let most_loops = functions.iter().map(|prepared| prepared.analysis.flow.loops.all.len()).max().unwrap_or(0);
    let mut frame_bytes = 0;
    let part = |prepared| mask_and_split(subject, &variant, prepared, &mut frame_bytes, |_| {});
    let parts: Vec<Part> = functions.into_iter().map(part).collect();
    let regions = &parts.last().expect("the kernel is among its functions").regions;
    let (has_barriers, frame_bytes) = (regions.all.len() > 1, frame_bytes.next_multiple_of(128));
    let tall_in = (likes_tiles || variant.short_rows).then_some(usize::from(variant.lanes.run_axis() == 0));
    let prints = properties.prints && !variant.assumed.silent;
    let whole = Whole {
        tall_in,
        isa: &compiler.isa,
        variant: &variant,
        frame_stride: if has_barriers { frame_bytes } else { 0 },
        kernel: kernel.function,
        args_bytes: kernel.args_size,
        callees_read_position,
        prints,
        is_small: properties.instructions * variant.width as usize <= 64 * 16,
        tallies: &tallies,
        mask_lanes,
        profile: unit.profiles.get(&kernel.function).filter(|_| variant.assumed.probed),
        entry_name: codegen::dispatch::entry_name(unit, kernel),
    };
    let context = Context::create();
    let module = context.create_module("");
    let output = compiler.with_codegen(|generator| {
        generator.prepare(&module);
        codegen::write_module(&module, &whole, &parts, &unit.source);
        verify_module(&module)?;
        large::promote_variables(&module);
        large::split_blocks(&module);
        generator.run_passes(&module, clean_up(unit.level, &variant, most_loops > 0))?;
        Builder::new(&module).hide_constant_store_masks();
        if cfg!(debug_assertions) {
            verify_module(&module)?;
        }
        if large::is_huge(&module) {
            return Ok(emit(&mut compiler.new_codegen(OptimizationLevel::None)?, &module)?);
        }
        if unit.source.is_debugged {
            // A generator that is used again would keep the files of this module's line tables.
            return Ok(emit(&mut compiler.new_codegen(OptimizationLevel::Less)?, &module)?);
        }
        Ok(emit(generator, &module)?)
    })?;
    let (context_bytes, has_loops) = (regions.context_bytes, most_loops > 0);
    let layout = Layout {
        variant,
        frame_bytes,
        context_bytes,
        has_barriers,
        has_loops,
        cycles_per_item,
        tall_in,
        prints,
        tallies,
    };
    Ok((layout, output))
}

/// The masked code of each of a job's functions, as text.
pub fn masked_text(subject: Subject, Job { variant, .. }: Job) -> String {
    let mut text = String::new();
    for prepared in prepare(subject, &variant, true) {
        mask_and_split(subject, &variant, prepared, &mut 0, |work| text += &work.to_string());
    }
    text
}

/// No function recurses, so each one's slots get a fixed place in the frame. `inspect` sees the finished code.
fn mask_and_split(
    subject: Subject,
    variant: &Variant,
    prepared: Prepared,
    frame_bytes: &mut u64,
    inspect: impl FnOnce(&masked::passes::Work),
) -> Part {
    let (Subject { compiler, unit, kernel, properties }, Prepared { id, function, analysis, bundles, by_lane }) =
        (subject, prepared);
    let place = |slot: &Slot| {
        let offset = frame_bytes.next_multiple_of(slot.align.max(64).into());
        *frame_bytes = offset + slot.bytes();
        offset
    };
    let slot_offsets = function.slots.iter().map(place).collect();
    let far = || Steps::new(&function, &analysis).far_accesses().map(|(address, _)| address).collect();
    let prefetched = if variant.plans.prefetches { far() } else { Default::default() };
    let has_streams = id == kernel.function && (compiler.isa.has_slow_masked_streams || compiler.forced.streams);
    let streamed = if has_streams { codegen::streamed(&function, &analysis) } else { Default::default() };
    let exact = if variant.width == 1 { exact_indices(&function, &analysis) } else { Default::default() };
    let mut work = masked::passes::Work::new(function, &analysis, &compiler.isa, variant);
    work.bundles = bundles;
    if compiler.forced.pieces {
        work.piece_weight = masked::pieces::LEAST_WEIGHT;
    }
    if id == kernel.function {
        work.yields = properties.spins && properties.sees_sub_groups;
    } else {
        work.ragged = variant.width > 1 && !by_lane;
    }
    let title = format_args!("{}, {variant}", unit.function(id).name);
    runner::run(&masked::passes::pipeline(), &mut work, &compiler.dump, Some(&title));
    inspect(&work);
    Part {
        id,
        wide_products: codegen::wide_products(&work.code),
        code: work.code,
        regions: work.regions,
        bundles: work.bundles,
        prefetched,
        streamed,
        exact,
        slot_offsets,
        by_lane,
    }
}

/// The LLVM passes that follow vectorisation.
fn clean_up(level: OptLevel, variant: &Variant, has_loops: bool) -> &'static str {
    match (level, variant.width) {
        (OptLevel::Light, _) => "function(mem2reg,early-cse,simplifycfg)",
        (OptLevel::Full, 1) if has_loops => concat!(
            "function(mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,",
            "loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch),simplifycfg,loop(indvars,loop-idiom,loop-deletion),",
            "gvn,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion),adce,",
            "loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,adce,",
            "loop-unroll<O2;no-peeling>,loop-mssa(licm),simplifycfg)"
        ),
        (OptLevel::Full, 1) => {
            "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce,slp-vectorizer,adce,loop-unroll<O2;no-partial;no-peeling;no-runtime>)"
        }
        (OptLevel::Full, _) => "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce)",
    }
}
