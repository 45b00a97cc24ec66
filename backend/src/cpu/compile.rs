//! The CPU target's stages, from a kernel's Gen IR to an ELF object.

use cruller_llvm::{Codegen, large};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::analysis::{Analysis, Premises};
use super::bundles::Bundles;
use super::choose::Choice;
use super::codegen::{self, Part, Whole};
use super::shape::Shape;
use super::tallies::{Tally, find_tallies};
use super::target::Target;
use super::uniformity::{Among, Uniformity};
use super::variant::Variant;
use super::{addresses, barriers, masks, neighbours, packing, private, specialise, walks};
use crate::emit::{Builder, verify_module};
use crate::gen_ir::{BlockId, FuncId, Function, Op, Slot, Special, debug_verify, simplify};
use crate::traits::Traits;
use crate::unit::{ArgKind, Kernel, OptLevel, Unit};

/// A kernel to compile.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub target: &'a Target,
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    pub traits: &'a Traits,
}

/// A function in its last form as Gen IR.
pub struct Prepared {
    pub id: FuncId,
    pub function: Function,
    pub analysis: Analysis,
    pub bundles: Bundles,
    /// Whether it is compiled for one lane, and called for each in turn.
    pub by_lane: bool,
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

/// The stages that the choice of a variant depends on. Callees come before their callers.
pub fn prepare(subject: Subject, variant: &Variant) -> Vec<Prepared> {
    let lone =
        subject.kernel.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Buffer(_)) && variant.assumed.disjoint);
    let lone_buffers: Vec<u32> = lone.map(|arg| arg.offset).collect();
    let mut param_shapes = FxHashMap::from_iter([(subject.kernel.function, Vec::new())]);
    let (mut prepared, mut often_called, one_lane) =
        (Vec::new(), FxHashSet::from_iter([subject.kernel.function]), variant.one_lane());
    let callers_first = subject.unit.reachable(subject.kernel.function).into_iter().rev();
    let mut functions: Vec<_> = callers_first.map(|id| (id, subject.unit.function(id).clone())).collect();
    private::lay_out_slots(&mut functions, variant.width);
    for (id, mut function) in functions {
        let Some(params) = param_shapes.remove(&id) else { continue };
        // Vector code for a rare path takes long to compile, and seldom has many lanes to serve.
        let by_lane =
            variant.width > 1 && !often_called.contains(&id) && function.insts().all(|inst| is_self_contained(inst.op));
        let variant = if by_lane { &one_lane } else { variant };
        let premises = Premises { isa: &subject.target.isa, variant, params: &params, lone_buffers: &lone_buffers };
        let analysis = transform(&mut function, premises);
        note_argument_shapes(&function, &analysis, &mut param_shapes);
        often_called.extend(usual_callees(&function, &analysis));
        let bundles = if variant.width == 1 { find_bundles(subject, &function, &analysis) } else { Bundles::default() };
        prepared.push(Prepared { id, function, analysis, bundles, by_lane });
    }
    prepared.reverse();
    prepared
}

fn find_bundles(subject: Subject, function: &Function, analysis: &Analysis) -> Bundles {
    let has_regions = subject.traits.spins || function.insts().any(|inst| inst.op == Op::Barrier);
    match subject.unit.level {
        OptLevel::Full if !has_regions => Bundles::new(function, analysis, subject.target.isa.vector_bytes()),
        _ => Bundles::default(),
    }
}

/// Narrows each callee's parameters to the shapes that all its calls agree on.
fn note_argument_shapes(function: &Function, analysis: &Analysis, param_shapes: &mut FxHashMap<FuncId, Vec<Shape>>) {
    for inst in function.insts() {
        if let Op::Call(callee) = inst.op {
            let shapes = inst.args.iter().map(|&arg| analysis.uniformity[arg]);
            let agreed = param_shapes.entry(callee).or_insert_with(|| shapes.clone().collect());
            agreed.iter_mut().zip(shapes).for_each(|(agreed, shape)| *agreed = agreed.meet(shape));
        }
    }
}

/// The functions that are called from outside the rare paths.
fn usual_callees(function: &Function, analysis: &Analysis) -> impl Iterator<Item = FuncId> {
    let outer = |&block: &BlockId| (block != Function::ENTRY).then(|| analysis.order.scope(block));
    let is_usual = move |&block: &BlockId| {
        function[block].callees().next().is_some()
            && !std::iter::successors(Some(block), outer).any(|scope| function[scope].rare)
    };
    function.block_ids().filter(is_usual).flat_map(|block| function[block].callees())
}

/// Whether an operation means the same whichever lane of whichever SIMD thread runs it.
fn is_self_contained(op: Op) -> bool {
    op == Op::Special(Special::HasFma)
        || !matches!(op, Op::Special(_) | Op::Slot(_) | Op::SubGroup(_) | Op::Printf { .. } | Op::Call(_))
}

pub fn transform(function: &mut Function, premises: Premises) -> Analysis {
    let variant = premises.variant;
    specialise::specialise(function, variant, premises.isa.has_avx2());
    let mut analysis = Analysis::new(function, premises);
    if variant.unrolls_walks && walks::unroll_walks(function, &analysis) {
        analysis = Analysis::new(function, premises);
    }
    if variant.width > 1 {
        addresses::narrow_addresses(function, &analysis.flow, &analysis.uniformity, variant.assumed.narrow);
        simplify(function, &|_, _| None);
        analysis = Analysis::new(function, premises);
        if neighbours::merge_neighbours(function, &analysis) | packing::pack_small_messages(function) {
            analysis = Analysis::of_canonical(function, analysis.flow, premises);
        }
    }
    debug_verify(function, "the CPU target's transformations");
    analysis
}

/// The remaining stages. `emit` turns the module into an object or into assembly.
pub fn finish<T>(
    subject: Subject,
    choice: Choice,
    emit: impl FnOnce(&mut Codegen, &inkwell::module::Module) -> Result<T, String>,
) -> Result<(Layout, T), String> {
    let (Subject { target, kernel, traits, unit }, Choice { variant, functions, estimate, cycles }) = (subject, choice);
    let callees = functions.iter().filter(|prepared| prepared.id != kernel.function);
    let reads_position = |op| matches!(op, Op::Special(_) | Op::Slot(_)) && op != Op::Special(Special::Lane);
    let callees_read_position = callees.flat_map(|callee| callee.function.insts()).any(|inst| reads_position(inst.op));
    let tallies = find_tallies(&functions);
    let mask_lanes = codegen::mask_lanes(&functions, &target.isa, variant.width);
    let most_loops = functions.iter().map(|prepared| prepared.analysis.flow.loops.all.len()).max().unwrap_or(0);
    let mut frame_bytes = 0;
    let parts: Vec<Part> =
        functions.into_iter().map(|prepared| mask_and_split(subject, &variant, prepared, &mut frame_bytes)).collect();
    let regions = &parts.last().expect("the kernel is among its functions").regions;
    let (has_barriers, frame_bytes) = (regions.all.len() > 1, frame_bytes.next_multiple_of(128));
    let likes_tiles = variant.short_rows || estimate.loops || estimate.scattered;
    let tall_in = likes_tiles.then_some(usize::from(variant.lanes.run_axis() == 0));
    let prints = traits.prints && !variant.assumed.silent;
    let whole = Whole {
        tall_in,
        isa: &target.isa,
        variant: &variant,
        frame_stride: if has_barriers { frame_bytes } else { 0 },
        kernel: kernel.function,
        args_bytes: kernel.args_size,
        callees_read_position,
        prints,
        is_small: traits.instructions * variant.width as usize <= 64 * 16,
        tallies: &tallies,
        mask_lanes,
    };
    let context = Context::create();
    let module = context.create_module("");
    let output = target.with_codegen(|generator| {
        generator.prepare(&module);
        codegen::write_module(&module, &whole, &parts);
        verify_module(&module)?;
        large::promote_variables(&module);
        large::split_blocks(&module);
        generator.run_passes(&module, clean_up(unit.level, &variant))?;
        Builder::new(&module).hide_constant_store_masks();
        if most_loops > large::MANY_LOOPS || large::is_huge(&module) {
            return emit(&mut target.new_codegen(OptimizationLevel::None)?, &module);
        }
        emit(generator, &module)
    })?;
    let layout = Layout {
        variant,
        frame_bytes,
        context_bytes: regions.context_bytes,
        has_barriers,
        has_loops: most_loops > 0,
        cycles_per_item: cycles,
        tall_in,
        prints,
        tallies,
    };
    Ok((layout, output))
}

/// No function recurses, so each one's slots get a fixed place in the frame.
fn mask_and_split(subject: Subject, variant: &Variant, prepared: Prepared, frame_bytes: &mut u64) -> Part {
    let Prepared { id, function, analysis, bundles, by_lane } = prepared;
    let place = |slot: &Slot| {
        let offset = frame_bytes.next_multiple_of(slot.align.max(64).into());
        *frame_bytes = offset + slot.bytes();
        offset
    };
    let slot_offsets = function.slots.iter().map(place).collect();
    let group_uniform = group_uniform_values(&function, &analysis, variant);
    let ragged = if id == subject.kernel.function { variant.ragged } else { variant.width > 1 && !by_lane };
    let yields = id == subject.kernel.function && subject.traits.spins && subject.traits.sees_sub_groups;
    let mut code = masks::insert_masks(function, &analysis, ragged, yields);
    let group_uniform = group_uniform.filter(|_| code.after_yields.is_empty());
    let bytes = |code: &masks::Masked, value| codegen::saved_bytes(code, value, &subject.target.isa, variant.width);
    let regions = barriers::split(&mut code, group_uniform.as_deref(), bytes);
    Part { id, code, regions, bundles, slot_offsets, by_lane }
}

/// For a kernel with barriers that all of a group is known to reach together, the values that the group agrees on.
fn group_uniform_values(function: &Function, analysis: &Analysis, variant: &Variant) -> Option<Vec<bool>> {
    let has_barrier = |block: &BlockId| function[*block].insts.iter().any(|inst| inst.op == Op::Barrier);
    let mut with_barriers = function.block_ids().filter(has_barrier).peekable();
    with_barriers.peek()?;
    let group = Uniformity::new(function, &analysis.flow, &analysis.order, variant, Among::Group, &[]);
    with_barriers
        .all(|block| group.schedule[block].skip_to.is_none())
        .then(|| group.shapes.iter().map(|shape| shape.is_uniform()).collect())
}

/// The LLVM passes that follow vectorisation.
fn clean_up(level: OptLevel, variant: &Variant) -> &'static str {
    match (level, variant.width) {
        (OptLevel::Light, _) => "function(mem2reg,early-cse,simplifycfg)",
        (OptLevel::Full, 1) => {
            "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce,slp-vectorizer,adce,loop-unroll<O2;no-partial;no-peeling;no-runtime>)"
        }
        (OptLevel::Full, _) => "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce)",
    }
}
