//! Writes masked code as LLVM vector IR.
//!
//! An affine value is one scalar, lane 0's, and any other value is a vector. Cells live in stack slots, which
//! LLVM turns back into SSA.

mod arithmetic;
mod booleans;
mod bundled;
mod call;
pub mod dispatch;
mod division;
mod group;
#[cfg_attr(target_arch = "aarch64", path = "intrinsics/aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "intrinsics/x86.rs")]
mod intrinsics;
mod lanes;
mod memory;
mod observed;
mod pieces;
mod printf;
mod registers;
mod sub_group;
mod values;

use std::cell::{Cell, RefCell};

use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cpu::analysis::bundles::Bundles;
use crate::cpu::analysis::tallies::Tally;
use crate::cpu::isa::Isa;
use crate::cpu::masked::regions::{Region, Regions};
use crate::cpu::masked::{Exit, Mask, Masked, NodeId, Step};
use crate::cpu::variant::Variant;
use crate::diagnostics::source_name;
use crate::emit::{self, Builder, Label, Lines, V};
use crate::gen_ir::{FuncId, Inst, Loc, Op, Scope, Value};
use crate::records::profile::Table;
use crate::unit::source::Source;
pub use arithmetic::wide_products;
pub use booleans::mask_lanes;
pub use memory::streamed;

/// One function, ready to be written.
pub struct Part {
    pub id: FuncId,
    pub code: Masked,
    pub regions: Regions,
    pub bundles: Bundles,
    /// The addresses that are prefetched.
    pub prefetched: FxHashSet<Value>,
    /// Those whose masked loads each have a prefetch beside them.
    pub streamed: FxHashSet<Value>,
    /// The values whose arithmetic LLVM is told not to overflow.
    pub exact: FxHashSet<Value>,
    pub wide_products: FxHashSet<[Value; 2]>,
    /// Where each slot lies in a SIMD thread's private memory.
    pub slot_offsets: Vec<u64>,
    /// Whether it is compiled for one lane, and called for each in turn.
    pub by_lane: bool,
}

/// What all the functions of a kernel share.
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub isa: &'a Isa,
    pub variant: &'a Variant,
    /// The one dimension, if any, in which a tile may have several rows.
    pub tall_in: Option<usize>,
    /// The distance between the private memories of SIMD threads: 0 where each ends before the next starts.
    pub frame_stride: u64,
    pub kernel: FuncId,
    pub args_bytes: u32,
    pub callees_read_position: bool,
    pub prints: bool,
    /// Whether it has so few instructions that each may be written out at length.
    pub is_small: bool,
    pub tallies: &'a [Tally],
    /// The lanes in each of the mask registers that a `Bool` is held in.
    pub mask_lanes: u32,
    /// The sites of its probes, if it has kept them.
    pub profile: Option<&'a Table>,
    /// The symbol of the kernel's own function.
    pub entry_name: &'a str,
}

/// `parts` has each function after those that it calls.
pub fn write_module(module: &Module, whole: &Whole, parts: &[Part], source: &Source) {
    let builder = Builder::new(module);
    let lines = Lines::new(module, &builder, source);
    let mut callees = FxHashMap::default();
    let one_lane = Whole { variant: &whole.variant.one_lane(), ..*whole };
    for part in parts {
        let whole = if part.by_lane { &one_lane } else { whole };
        let is_kernel = part.id == whole.kernel;
        let function = call::declare(&builder, whole, part, is_kernel);
        Writer::write((&builder, lines.as_ref()), whole, part, &callees, function, |writer| {
            writer.write_pieces();
            writer.place_outside();
            if is_kernel { writer.kernel() } else { writer.callee() }
        });
        callees.insert(part.id, (function, part));
    }
}

/// Writes one function.
struct Writer<'a> {
    b: &'a Builder<'a>,
    isa: &'a Isa,
    variant: &'a Variant,
    width: u32,
    whole: &'a Whole<'a>,
    part: &'a Part,
    code: &'a Masked,
    callees: &'a FxHashMap<FuncId, (V, &'a Part)>,
    function: V,
    /// The entry block, for stack slots and for reads of the dispatch and the arguments. It ends last.
    setup: Label,
    /// The module's line tables, and this function in them.
    lines: Option<&'a Lines<'a>>,
    scope: Option<emit::Scope>,
    /// The place in the source that is being written.
    loc: Cell<Loc>,
    state: RefCell<values::State>,
}

impl<'a> Writer<'a> {
    /// Has `body` write an LLVM function for a part, or for one of its pieces.
    fn write(
        (b, lines): (&'a Builder<'a>, Option<&'a Lines<'a>>),
        whole: &'a Whole<'a>,
        part: &'a Part,
        callees: &'a FxHashMap<FuncId, (V, &'a Part)>,
        function: V,
        body: impl FnOnce(&Writer),
    ) {
        let [setup, start] = [(); 2].map(|()| b.add_label(function));
        let (Whole { isa, variant, .. }, code) = (*whole, &part.code);
        let state = RefCell::new(values::State::new(code.function.value_count()));
        b.move_to(start);
        let places = code.nodes.iter().flat_map(|node| &node.steps).map(Step::loc);
        let places = places.chain(part.regions.recomputed.values().map(|inst| inst.loc));
        let scope = lines.and_then(|lines| lines.describe(function, source_name(&code.function.name), places));
        let (width, loc) = (variant.width, Cell::default());
        let writer =
            Writer { b, isa, variant, width, whole, part, code, callees, function, setup, lines, scope, loc, state };
        writer.place_outside();
        body(&writer);
        writer.place_outside();
        b.move_to(setup);
        b.jump(start);
    }

    /// Writes a region for the SIMD thread that the state names. `leave` writes the barriers and returns.
    fn region(&self, region: &Region, leave: impl Fn(&Exit)) {
        if !self.code.pieces.is_empty() {
            return self.call_pieces(region, leave);
        }
        let (prologue, labels) = (self.b.here(), region.nodes.iter().map(|&node| (node, self.b.new_label())).collect());
        self.nodes(&region.nodes, &labels, prologue, |_, exit| leave(exit));
        self.place_outside();
        self.b.move_to(prologue);
        self.b.jump(labels[&region.nodes[0]]);
    }

    /// Each node comes after those that dominate it. Recomputed values go to the end of `prologue`.
    fn nodes(
        &self,
        nodes: &[NodeId],
        labels: &FxHashMap<NodeId, Label>,
        prologue: Label,
        leave: impl Fn(NodeId, &Exit),
    ) {
        self.start_region(prologue);
        for &id in nodes {
            let node = &self.code.nodes[id.index()];
            self.b.move_to(labels[&id]);
            self.start_node();
            self.code.block_at(id).inspect(|&block| self.receive_bundles(block));
            self.lines
                .and_then(|_| node.steps.iter().map(Step::loc).find(|loc| loc.line > 0))
                .inspect(|&loc| self.place(loc));
            node.steps.iter().for_each(|step| self.step(step));
            self.pass_bundles(&node.steps);
            match &node.exit {
                Exit::Jump(next) => self.b.jump(labels[next]),
                Exit::Branch(condition, arms) => {
                    let branch = self.b.branch(self.scalar(*condition), labels[&arms[0]], labels[&arms[1]]);
                    self.b.mark_rare(branch, arms.map(|arm| self.code.nodes[arm.index()].rare));
                }
                Exit::Switch { on, first, targets } => {
                    let (otherwise, cases) = targets.split_last().expect("a switch has a last target");
                    self.b.switch(
                        self.scalar(*on),
                        (*first..).zip(cases.iter().map(|case| labels[case])),
                        labels[otherwise],
                    );
                }
                exit => leave(id, exit),
            }
        }
    }

    fn step(&self, step: &Step) {
        self.place(step.loc());
        match step {
            Step::Copy { cell, from } => self.define(*cell, self.shaped_as(*from, *cell)),
            Step::Forget(cell) => self.define(*cell, self.type_of(*cell).undefined()),
            Step::Inst(inst, _) if inst.op.is_pure() => {
                self.define(inst.results[0], self.vote(inst).unwrap_or_else(|| self.pure(inst)));
                self.complete_bundle(inst.results[0]);
            }
            Step::Inst(inst, mask) => self.define_all(&inst.results, self.effect(inst, *mask)),
            Step::Access { inst, address, origin, mask } => {
                self.define_all(&inst.results, self.access(inst, *address, *origin, *mask))
            }
        }
    }

    fn define_all(&self, values: &[Value], results: Vec<V>) {
        values.iter().zip(results).for_each(|(&value, result)| self.define(value, result));
    }

    fn effect(&self, inst: &Inst, mask: Mask) -> Vec<V> {
        match inst.op {
            Op::SubGroup(op) => return self.sub_group(op, &inst.args, mask).into_iter().collect(),
            Op::Call(callee) => return self.call(callee, inst, mask),
            Op::Probe(probe, site) => self.probe(probe, site, mask),
            Op::Clock(_) => return vec![self.read_clock()],
            Op::Printf { format } => self.printf(format, &inst.args, mask),
            // One thread runs the whole group, in program order.
            Op::Fence(Scope::WorkGroup) => {}
            Op::Fence(Scope::System) => self.b.fence(false),
            op => unreachable!("{op:?} is a step of another kind"),
        }
        Vec::new()
    }
}
