//! Writes Gen IR as LLVM IR for NVPTX.
//!
//! Every pointer is held as a generic one, so that null is zero and 64 bits wide in each space. It is cast to its own
//! space where it is used, and LLVM removes the casts that cancel.

mod memory;
mod printf;
mod probes;
mod registers;
mod sub_group;

use std::cell::{OnceCell, RefCell};
use std::ffi::CString;

use inkwell::module::Module;
use rustc_hash::FxHashMap;

use self::memory::{GLOBAL, SHARED};
use self::probes::Row;
use crate::emit::{Builder, Label, Ty, V};
use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::{
    BinaryOp, BlockId, Clock, Conversion, Definitions, Edge, FuncId, Function, Inst, Op, Terminator, TernaryOp, Type,
    UnaryOp, Value,
};
use crate::ptx::meetings::{Meetings, Team};
use crate::ptx::variant::UNLIMITED_THREADS;
use crate::ptx::{ARGS_ALIGN, Dispatch, ENTRY, Texture, Variant, sampling};
use crate::records::printf::Format;
use crate::unit::Kernel;

/// What holds for all of a kernel's functions.
pub struct Whole<'a> {
    pub kernel: &'a Kernel,
    pub variant: &'a Variant,
    pub textures: &'a [Texture],
    pub formats: &'a [Format],
    /// The sub-group size.
    pub width: u32,
    pub args_in_memory: bool,
    /// The length of a row of counters, if the kernel has probes.
    pub profile_sites: Option<usize>,
}

impl Whole<'_> {
    /// Which of the kernel's parameters holds the pushed constants.
    fn args_param(&self) -> usize {
        Dispatch::WORDS + self.textures.len() + self.profile_sites.map_or(0, |_| sampling::WORDS)
    }
}

/// A function in its last form as Gen IR.
pub struct Part {
    pub id: FuncId,
    pub function: Function,
    pub meetings: Option<Meetings>,
    /// By value, whether it points to memory that no thread changes. May be empty.
    pub read_only: Vec<bool>,
    pub textures: Vec<Texture>,
    /// The back edges of the loops to unroll.
    pub unrolled: Vec<(BlockId, BlockId)>,
}

/// Each callee must come before its callers.
pub fn write_module(module: &Module, whole: &Whole, parts: &[Part]) {
    let b = Builder::new(module).with_atomic_scope("device");
    let local_memory = b.add_external_bytes(c"local_memory", SHARED).aligned(128);
    let mut functions = FxHashMap::default();
    for part in parts {
        let is_kernel = part.id == whole.kernel.function;
        let function = if is_kernel { declare_kernel(&b, whole) } else { declare_callee(&b, whole, part) };
        b.add_attribute(function, None, "convergent", 0);
        b.add_attribute(function, None, "nounwind", 0);
        let mut writer = Writer::new(&b, whole, part, function, &functions, local_memory);
        writer.write();
        functions.insert(part.id, function);
    }
}

/// Takes the dispatch's words, the textures' handles, and then the pushed constants.
fn declare_kernel(b: &Builder, whole: &Whole) -> V {
    let has_args = !whole.args_in_memory && whole.kernel.args_size > 0;
    let mut params = vec![b.int_type(64); whole.args_param()];
    params.extend(has_args.then(|| b.pointer_type(0)));
    let function = b.add_function(&ENTRY.to_string_lossy(), &params, b.void_type()).ptx_kernel();
    if has_args {
        b.pass_by_value(function, whole.args_param() as u32, b.int_type(8).array(whole.kernel.args_size.into()));
        b.add_attribute(function, Some(whole.args_param() as u32), "align", ARGS_ALIGN as u64);
    }
    // Either keeps the registers few enough for the block to fit.
    let (bound, size) = match whole.variant.block_size() {
        Some([x, y, z]) => (c"nvvm.reqntid", format!("{x},{y},{z}")),
        None if whole.variant.most_threads > UNLIMITED_THREADS => {
            (c"nvvm.maxntid", whole.variant.most_threads.to_string())
        }
        None => return function,
    };
    b.add_string_attribute(function, bound, &CString::new(size).expect("digits hold no null"));
    function
}

/// Takes the dispatch's words, the caller's phase and active lanes, its own parameters, and with probes a row of counters.
/// LLVM drops those that go unused.
fn declare_callee(b: &Builder, whole: &Whole, part: &Part) -> V {
    let function = &part.function;
    let mut params = vec![b.int_type(64); Dispatch::WORDS];
    params.extend([b.int_type(64), b.int_type(32)]);
    params.extend(function[Function::ENTRY].params.iter().map(|&param| b.ty(function.ty(param))));
    params.extend(whole.profile_sites.map(|_| b.pointer_type(GLOBAL)));
    let results: Vec<Ty> = function.returns.iter().map(|&ty| b.ty(ty)).collect();
    let result = if results.is_empty() { b.void_type() } else { b.struct_type(&results) };
    b.add_function(&format!("function{}", part.id.0), &params, result).internal()
}

struct Writer<'a> {
    b: &'a Builder<'a>,
    whole: &'a Whole<'a>,
    part: &'a Part,
    function: V,
    callees: &'a FxHashMap<FuncId, V>,
    local_memory: V,
    /// The block that makes the variables. It stays open until the end.
    prologue: Label,
    /// Which of the thread's items is being written, and where the next one starts.
    item: u32,
    next_item: Option<Label>,
    definitions: OnceCell<Definitions>,
    labels: Vec<Label>,
    values: Vec<Option<V>>,
    slots: Vec<V>,
    /// A variable: one more than the number of barriers passed.
    phase: V,
    /// For each team, a variable with the bits of its lanes in the warp.
    teams: FxHashMap<Team, V>,
    /// In a meeting, the bits of the lanes that attend.
    active: V,
    row: Row,
    /// By site, the variables that probes count in.
    held_counters: RefCell<FxHashMap<u32, [V; 2]>>,
}

impl<'a> Writer<'a> {
    fn new(
        b: &'a Builder,
        whole: &'a Whole,
        part: &'a Part,
        function: V,
        callees: &'a FxHashMap<FuncId, V>,
        local_memory: V,
    ) -> Self {
        let prologue = b.add_label(function);
        b.move_to(prologue);
        let slot = |slot: &crate::gen_ir::Slot| b.alloca(b.ty(slot.element).array(slot.count)).aligned(slot.align);
        Writer {
            item: 0,
            next_item: None,
            definitions: OnceCell::new(),
            labels: Vec::new(),
            values: vec![None; part.function.value_count()],
            slots: part.function.slots.iter().map(slot).collect(),
            phase: b.alloca(b.int_type(64)),
            teams: FxHashMap::default(),
            active: b.i32(0),
            row: Row::Nowhere,
            held_counters: RefCell::default(),
            b,
            whole,
            part,
            function,
            callees,
            local_memory,
            prologue,
        }
    }

    fn is_kernel(&self) -> bool {
        self.part.id == self.whole.kernel.function
    }

    /// A kernel with probes is written twice, so that warps which are not samples run its usual code.
    fn write(&mut self) {
        let (b, own_params) = (self.b, self.part.function[Function::ENTRY].params.len());
        let sites = self.whole.profile_sites;
        if sites.is_some() && !self.is_kernel() {
            self.row = Row::Perhaps(self.function.param(Dispatch::WORDS + 2 + own_params));
        }
        let plain = self.write_items();
        let Some(sites) = sites.filter(|_| self.is_kernel()) else { return b.at(self.prologue, || b.jump(plain)) };
        let choice = b.new_label();
        let (is_sample, row) = b.at(choice, || self.find_row(sites));
        self.row = Row::At(row);
        let (sample, probed) = (b.new_label(), self.write_items());
        b.move_to(sample);
        self.start_sample();
        b.jump(probed);
        b.at(choice, || b.branch(is_sample, sample, plain));
        b.at(self.prologue, || b.branch(self.launch_has_samples(), choice, plain));
    }

    /// Writes the body once for each of the thread's items, and gives its start.
    fn write_items(&mut self) -> Label {
        let items = if self.is_kernel() { self.whole.variant.items_per_thread } else { 1 };
        let starts = Vec::from_iter((0..items).map(|_| self.b.add_label(self.function)));
        for (item, &start) in (0..).zip(&starts) {
            (self.item, self.next_item) = (item, starts.get(item as usize + 1).copied());
            self.write_body(start);
        }
        starts[0]
    }

    fn write_body(&mut self, start: Label) {
        let (b, code) = (self.b, &self.part.function);
        self.labels = [start].into_iter().chain(code.block_ids().skip(1).map(|_| b.add_label(self.function))).collect();
        for block in code.block_ids().skip(1) {
            b.move_to(self.labels[block.index()]);
            for &param in &code[block].params {
                self.values[param.index()] = Some(b.phi(b.ty(code.ty(param))));
            }
        }
        b.move_to(self.labels[0]);
        self.enter();
        for block in Cfg::new(code).order {
            if block != Function::ENTRY {
                b.move_to(self.labels[block.index()]);
            }
            self.attend(block);
            for run in code[block].insts.chunk_by(|a, b| a.op.is_probe() && b.op.is_probe()) {
                let inst = &run[0];
                if inst.op.is_probe() {
                    self.probes(run.iter().map(|inst| inst.op));
                    continue;
                }
                let results = self.instruction(inst);
                inst.results.iter().zip(results).for_each(|(value, result)| self.values[value.index()] = Some(result));
            }
            self.terminate(block);
        }
    }

    fn enter(&mut self) {
        let b = self.b;
        let param = |index| self.function.param(Dispatch::WORDS + index);
        let (phase, lanes) = if self.is_kernel() {
            self.leave_if_outside();
            (b.i64(1), None)
        } else {
            for (index, value) in self.part.function[Function::ENTRY].params.iter().enumerate() {
                self.values[value.index()] = Some(param(2 + index));
            }
            (param(0), Some(param(1)))
        };
        b.store(self.phase, phase);
        if self.part.meetings.is_some() {
            let lanes = lanes.unwrap_or_else(|| self.first_lanes());
            b.store(self.team(None), lanes);
        }
    }

    fn value(&self, value: Value) -> V {
        let constant = || self.b.constant(self.b.ty(self.gen_type(value)), self.part.function.bits(value).unwrap_or(0));
        self.values[value.index()].unwrap_or_else(constant)
    }

    fn values(&self, values: &[Value]) -> Vec<V> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn gen_type(&self, value: Value) -> Type {
        self.part.function.ty(value)
    }

    fn definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| Definitions::new(&self.part.function))
    }

    fn is_cut_from_64_bits(&self, value: Value) -> bool {
        let is_cut = |inst: &Inst| inst.op == Op::Convert(Conversion::Trunc);
        self.gen_type(value) == Type::I32 && self.definitions().inst(&self.part.function, value).is_some_and(is_cut)
    }

    /// Calls an intrinsic of NVPTX.
    fn nvvm(&self, name: &str, args: &[V]) -> V {
        self.b.intrinsic(&format!("llvm.nvvm.{name}"), &[], args)
    }

    /// The suffix of an instruction that may take denormals as zero, which saves scaling them.
    fn flushing(&self) -> &'static str {
        if self.whole.kernel.flushes_denormals { ".ftz" } else { "" }
    }

    /// Writes a loop that runs `body` at least once, and again while it gives true.
    fn repeat(&self, body: impl FnOnce() -> V) {
        let (start, done) = (self.b.new_label(), self.b.new_label());
        self.b.jump(start);
        self.b.move_to(start);
        self.b.branch(body(), start, done);
        self.b.move_to(done);
    }

    /// Writes a choice between two ways to a value.
    fn either(&self, condition: V, yes: impl FnOnce() -> V, no: impl FnOnce() -> V) -> V {
        let b = self.b;
        let [first, second, join] = [(); 3].map(|()| b.new_label());
        b.branch(condition, first, second);
        let results = [b.at(first, || (yes(), b.here())), b.at(second, || (no(), b.here()))];
        b.move_to(join);
        let result = b.phi(results[0].0.ty());
        for (value, label) in results {
            b.at(label, || b.jump(join));
            b.add_incoming(result, value, label);
        }
        result
    }

    fn instruction(&self, inst: &Inst) -> Vec<V> {
        let (b, args) = (self.b, self.values(&inst.args));
        let result = || self.gen_type(inst.results[0]);
        match inst.op {
            Op::Special(special) => vec![self.special(special)],
            Op::Arg { offset } => vec![self.pushed_constant(offset, result())],
            Op::Base(region) => vec![self.base(region)],
            Op::Slot(slot) => vec![self.slots[slot.index()]],
            Op::InSpace(space) => vec![self.in_space(args[0], space)],
            Op::Load(flags) => self.load(inst.args[0], result(), inst.results.len(), flags),
            Op::Atomic(op, ordering) => Vec::from_iter(self.atomic(inst, op, ordering)),
            Op::SubGroup(op) => Vec::from_iter(self.sub_group(op, &args)),
            Op::Call(callee) => self.call(callee, &args, inst.results.len()),
            Op::Clock(Clock::WorkGroup) => vec![self.nvvm("read.ptx.sreg.clock64", &[])],
            Op::Clock(Clock::Device) => vec![self.nvvm("read.ptx.sreg.globaltimer", &[])],
            Op::FilterOr => self.filter(inst),
            Op::Unary(UnaryOp::Rsqrt) => vec![self.nvvm(&format!("rsqrt.approx{}.f", self.flushing()), &args)],
            Op::Unary(UnaryOp::QuickSqrt) => vec![self.nvvm(&format!("sqrt.approx{}.f", self.flushing()), &args)],
            Op::Binary(BinaryOp::QuickDiv) => vec![self.nvvm(&format!("div.full{}", self.flushing()), &args)],
            Op::Convert(conversion @ (Conversion::SignedToFloat | Conversion::UnsignedToFloat))
                if self.is_cut_from_64_bits(inst.args[0]) =>
            {
                // LLVM would convert the wide value instead, which takes the GPU eight times as long.
                vec![b.convert(conversion, b.opaque(args[0], "=r,0"), b.ty(result()))]
            }
            Op::Binary(BinaryOp::EstimateOr) => vec![args[0]],
            Op::Binary(BinaryOp::Exp2Or) => vec![b.apply("llvm.nvvm.ex2.approx.ftz", &args[..1])],
            Op::Binary(BinaryOp::Log2Or) => vec![self.nvvm("lg2.approx.ftz.f", &args[..1])],
            Op::Binary(BinaryOp::SinOr) => vec![self.nvvm("sin.approx.ftz.f", &args[..1])],
            Op::Binary(BinaryOp::SqrtOr) => vec![self.nvvm("sqrt.approx.ftz.f", &args[..1])],
            Op::Ternary(TernaryOp::DivideOr) => vec![self.nvvm("div.approx.ftz.f", &args[..2])],
            _ if inst.results.is_empty() => {
                self.effect(inst, &args);
                Vec::new()
            }
            op => {
                let dot = if op == Op::Binary(BinaryOp::Add) {
                    self.add_by_dot_product(inst)
                } else {
                    self.dot_product(inst, b.i32(0))
                };
                vec![dot.unwrap_or_else(|| b.arithmetic(op, &args, b.ty(result())))]
            }
        }
    }

    /// The instruction's result plus `sum`, if it is a dot product.
    fn dot_product(&self, inst: &Inst, sum: V) -> Option<V> {
        let name = match inst.op {
            Op::Binary(BinaryOp::DotSigned) => "idp4a.s.s",
            Op::Binary(BinaryOp::DotUnsigned) => "idp4a.u.u",
            Op::Binary(BinaryOp::DotMixed) => "idp4a.u.s",
            _ => return None,
        };
        Some(self.nvvm(name, &[self.value(inst.args[0]), self.value(inst.args[1]), sum]))
    }

    /// Makes an addition part of the dot product that it adds, if there is one.
    fn add_by_dot_product(&self, addition: &Inst) -> Option<V> {
        [(0, 1), (1, 0)].into_iter().find_map(|(product, sum)| {
            let product = self.definitions().inst(&self.part.function, addition.args[product])?;
            self.dot_product(product, self.value(addition.args[sum]))
        })
    }

    fn effect(&self, inst: &Inst, args: &[V]) {
        let b = self.b;
        match inst.op {
            Op::Store(flags) => self.store(inst.args[0], &args[1..], flags),
            Op::Fence(scope) => self.fence(scope),
            Op::Printf { format } => self.printf(format, args),
            Op::Barrier => {
                // This form counts threads rather than warps, and takes those that have ended as arrived.
                self.nvvm("barrier.cta.sync.all", &[b.i32(0)]);
                b.store(self.phase, b.add(b.load(b.int_type(64), self.phase), b.i64(1)));
            }
            op => unreachable!("{op:?} has results"),
        }
    }

    fn call(&self, callee: FuncId, args: &[V], results: usize) -> Vec<V> {
        let b = self.b;
        let dispatch = (0..Dispatch::WORDS).map(|word| self.function.param(word));
        let mut all: Vec<V> =
            dispatch.chain([b.load(b.int_type(64), self.phase), self.active]).chain(args.iter().copied()).collect();
        all.extend(self.whole.profile_sites.map(|_| self.row_for_call()));
        let returned = b.call(self.callees[&callee], &all);
        (0..results).map(|index| b.field(returned, index)).collect()
    }

    fn terminate(&mut self, block: BlockId) {
        let b = self.b;
        match &self.part.function[block].terminator {
            Terminator::Return(values) => match self.next_item {
                Some(next) => b.jump(next),
                None => b.ret((!values.is_empty()).then(|| b.aggregate(&self.values(values)))),
            },
            Terminator::Jump(edge) => self.take_edge(block, edge),
            Terminator::Branch(condition, edges) => {
                let labels = [b.new_label(), b.new_label()];
                let branch = b.branch(self.value(*condition), labels[0], labels[1]);
                b.mark_rare(branch, edges.each_ref().map(|edge| self.part.function[edge.to].rare));
                for (label, edge) in labels.into_iter().zip(edges) {
                    b.move_to(label);
                    self.take_edge(block, edge);
                }
            }
        }
    }

    fn take_edge(&mut self, from: BlockId, edge: &Edge) {
        self.excuse(from, edge.to);
        for (&param, &arg) in self.part.function[edge.to].params.iter().zip(&edge.args) {
            self.b.add_incoming(self.value(param), self.value(arg), self.b.here());
        }
        self.b.jump(self.labels[edge.to.index()]);
        if self.part.unrolled.contains(&(from, edge.to)) {
            self.b.mark_loop("llvm.loop.unroll.full");
        }
    }

    /// A device address as a generic pointer that is known to be to global memory.
    fn global_pointer(&self, address: V) -> V {
        self.b.pointer_cast(self.b.int_to_pointer(address, self.b.pointer_type(GLOBAL)), self.b.pointer_type(0))
    }
}
