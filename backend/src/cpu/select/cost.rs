//! Guesses the time that one SIMD thread takes, to compare variants of a kernel.
//!
//! Each loop, and the code outside all loops, takes the longer of two times: what its instructions occupy the CPU
//! for, and its longest chain of dependent ones. Wider code fills the gaps in such chains until registers run out.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::access::Method;
use crate::cpu::analysis::bundles::Bundles;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::isa::Isa;
use crate::cpu::passes::Prepared;
use crate::cpu::variant::Variant;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::{BinaryOp, BlockId, Conversion, FuncId, Function, Inst, Op, Terminator, Type, UnaryOp, Value};

const TRIPS: f32 = 24.0;
const SCALAR: f32 = 0.3;
/// One lane of a gather or scatter.
const LANE: f32 = 1.6;
/// A two-source shuffle, against other vector instructions: fewer ports take it, and it needs a copy of one source. In a
/// gather, the loads hide that.
const SHUFFLE: f32 = 2.0;
/// The chance that an item takes one arm of a branch.
const ARM: f32 = 0.6;
/// Neighbouring items tend to branch alike, so a SIMD thread's lanes act like this few that do not.
const INDEPENDENT_LANES: f32 = 2.5;
/// About how many instructions the CPU looks ahead. Shorter code overlaps with its next round.
const WINDOW: f32 = 160.0;

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub cycles: f32,
    /// The cycles that all its instructions would take once each, which stands for the time to compile them.
    pub size: f32,
    /// Whether any work is done lane by lane, or much is transposed.
    pub scattered: bool,
    pub loops: bool,
    /// Whether more vectors are live than there are registers, or most take two.
    pub crowded: bool,
    pub divergent_loops: bool,
    /// Whether lanes share the cache lines that a loop reads. One lane alone would come back to each line much later.
    pub shares_lines: bool,
}

/// `functions` has each after those that it calls.
pub fn estimate(functions: &[Prepared], variant: &Variant, isa: &Isa) -> Estimate {
    let mut known = FxHashMap::default();
    let mut last = Estimate::default();
    for Prepared { id, function, analysis, bundles, .. } in functions {
        last = Model { function, analysis, bundles, width: variant.width, isa, callees: &known }.function();
        known.insert(*id, last);
    }
    Estimate { size: known.values().map(|estimate| estimate.size).sum(), ..last }
}

/// What has been added up for one loop, without the loops inside it.
#[derive(Clone, Default)]
struct Level {
    busy: f32,
    instructions: f32,
    longest_chain: f32,
    /// The longest chain from one round to the next.
    recurrence: f32,
    /// The time of the loops inside.
    inner: f32,
    peak_registers: f32,
}

/// When a value is ready, counted from the start of its loop's round; and counted from the loop's parameters.
#[derive(Clone, Copy, Default)]
struct Ready {
    time: f32,
    carried: Option<f32>,
}

/// How likely a block is to be needed in a round of its loop.
#[derive(Clone, Copy)]
struct Chance {
    /// By the branches that the lanes agree on, and by the others for any one lane.
    together: f32,
    alone: f32,
}

impl Chance {
    const CERTAIN: Chance = Chance { together: 1.0, alone: 1.0 };

    fn of_running(self) -> f32 {
        self.together * (1.0 - (1.0 - self.alone).powf(INDEPENDENT_LANES))
    }
}

struct Model<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    bundles: &'a Bundles,
    width: u32,
    isa: &'a Isa,
    callees: &'a FxHashMap<FuncId, Estimate>,
}

impl Model<'_> {
    fn shape(&self, value: Value) -> Shape {
        self.analysis.uniformity[value]
    }

    /// How many scalar operations, or values of a message, one instruction does the work of.
    fn packing(&self, inst: &Inst) -> f32 {
        let row = if let Op::Store(_) = inst.op { &inst.args[1..] } else { &inst.results[..] };
        let Some(id) = row.first().and_then(|_| self.bundles.holding(row)) else { return 1.0 };
        (self.bundles[id].values.len() as u32).min(self.isa.vector_bytes / self.function.ty(row[0]).bytes()) as f32
    }

    /// 0 for the code outside all loops.
    fn level_of(&self, block: BlockId) -> usize {
        self.analysis.flow.loops.of(block).map_or(0, |id| id.index() + 1)
    }

    fn function(&self) -> Estimate {
        let Analysis { flow, order, uniformity, .. } = self.analysis;
        let mut result = Estimate {
            loops: !flow.loops.all.is_empty(),
            divergent_loops: uniformity.schedule.divergent_loops.contains(&true),
            ..Estimate::default()
        };
        let mut levels = vec![Level::default(); flow.loops.all.len() + 1];
        let mut ready = vec![Ready::default(); self.function.value_count()];
        let mut chances = vec![Chance::CERTAIN; self.function.blocks.len()];
        for &block in &order.blocks {
            let heads_loop = flow.loops.headed_by(block).is_some();
            let chance =
                if heads_loop { Chance::CERTAIN } else { self.chance(block, chances[order.scope(block).index()]) };
            chances[block.index()] = chance;
            if heads_loop {
                self.function[block]
                    .params
                    .iter()
                    .for_each(|param| ready[param.index()] = Ready { time: 0.0, carried: Some(0.0) });
            }
            self.block(block, chance.of_running(), &mut levels[self.level_of(block)], &mut ready, &mut result);
        }
        self.count_registers(&mut levels);
        let vectors =
            || self.function.insts().flat_map(|inst| &inst.results).filter(|&&value| !self.shape(value).is_affine());
        let doubles = vectors().filter(|&&value| self.function.ty(value) == Type::F64).count();
        result.crowded =
            2 * doubles > vectors().count() || levels.iter().any(|level| level.peak_registers > self.room());
        for (index, found) in flow.loops.all.iter().enumerate().rev() {
            let preheader = order.scope(found.header);
            // A divergent loop runs until its slowest lane is done, and that is later the more lanes there are.
            let stragglers =
                if uniformity.schedule.divergent_loops[index] { 1.0 + 0.12 * self.width.ilog2() as f32 } else { 1.0 };
            let time = self.time(&levels[index + 1])
                * self.trips(LoopId::new(index))
                * stragglers
                * chances[preheader.index()].of_running();
            levels[self.level_of(preheader)].inner += time;
        }
        Estimate { cycles: self.time(&levels[0]) + 1.0, ..result }
    }

    /// A loop that counts in steps of a few has been unrolled, and makes that many times fewer rounds.
    fn trips(&self, id: LoopId) -> f32 {
        let (flow, function) = (&self.analysis.flow, self.function);
        let latch = &function[flow.cfg.predecessors(flow.end(id))[0]];
        let next = latch.terminator.edges().iter().filter(|edge| edge.to == flow.end(id)).flat_map(|edge| &edge.args);
        let step = |(&param, &next)| {
            self.analysis
                .plus_constant(function, next)
                .filter(|&(from, _)| from == param && function.ty(param).is_int())
        };
        let steps = function[flow.loops[id].header].params.iter().zip(next).filter_map(step).map(|(_, step)| step);
        TRIPS / steps.min().filter(|step| (1..=16).contains(step)).unwrap_or(1) as f32
    }

    fn chance(&self, block: BlockId, scope: Chance) -> Chance {
        let flow = &self.analysis.flow;
        let &[from] = flow.cfg.predecessors(block) else { return scope };
        let Terminator::Branch(condition, edges) = &self.function[from].terminator else { return scope };
        match () {
            _ if self.function[block].rare => Chance { together: 0.01 * scope.together, ..scope },
            _ if edges.iter().any(|edge| flow.loops.left(from, edge.to).next().is_some()) => scope,
            _ if self.shape(*condition).is_uniform() => Chance { together: ARM * scope.together, ..scope },
            _ => Chance { alone: ARM * scope.alone, ..scope },
        }
    }

    fn block(&self, block: BlockId, chance: f32, level: &mut Level, ready: &mut [Ready], result: &mut Estimate) {
        let home = |value: Value| self.analysis.definitions.block(value).map(|block| self.level_of(block));
        let is_own = |value: &&Value| home(**value) == Some(self.level_of(block));
        for inst in &self.function[block].insts {
            let (busy, latency, scattered) = self.instruction(inst);
            result.scattered |= scattered && chance > 0.05;
            result.shares_lines |= self.level_of(block) > 0 && self.shares_lines(inst);
            result.size += if let Op::Call(_) = inst.op { 1.0 } else { busy };
            level.busy += busy * chance;
            level.instructions += chance / self.packing(inst);
            let inputs = inst.args.iter().filter(is_own).map(|arg| ready[arg.index()]).fold(Ready::default(), later);
            let done = Ready {
                time: inputs.time + latency * chance,
                carried: inputs.carried.map(|time| time + latency * chance),
            };
            level.longest_chain = level.longest_chain.max(done.time);
            inst.results.iter().for_each(|value| ready[value.index()] = done);
        }
        let terminator = &self.function[block].terminator;
        if let Terminator::Branch(condition, _) = terminator {
            level.busy +=
                chance * if self.shape(*condition).is_uniform() { 1.0 } else { 1.0 + self.registers(Type::I32) };
        }
        for edge in terminator.edges() {
            for (param, arg) in self.function[edge.to].params.iter().zip(&edge.args).filter(|(_, arg)| is_own(arg)) {
                if self.analysis.flow.ended_by(block).is_some() {
                    level.recurrence = level.recurrence.max(ready[arg.index()].carried.unwrap_or(0.0));
                } else if self.level_of(edge.to) == self.level_of(block) {
                    ready[param.index()] = later(ready[param.index()], ready[arg.index()]);
                }
            }
        }
    }

    /// Notes each vector's life within its own loop. Those from outside a loop can be read from memory for free.
    fn count_registers(&self, levels: &mut [Level]) {
        let mut lives: Vec<Option<(usize, u32, u32)>> = vec![None; self.function.value_count()];
        let (mut now, mut changes) = (0, Vec::new());
        for &block in &self.analysis.order.blocks {
            let (data, level) = (&self.function[block], self.level_of(block));
            let mut visit = |uses: &mut dyn Iterator<Item = Value>, results: &[Value]| {
                now += 1;
                for used in uses {
                    lives[used.index()].iter_mut().filter(|life| life.0 == level).for_each(|life| life.2 = now);
                }
                results.iter().for_each(|result| lives[result.index()] = Some((level, now, now)));
            };
            visit(&mut std::iter::empty(), &data.params);
            data.insts.iter().for_each(|inst| visit(&mut inst.args.iter().copied(), &inst.results));
            visit(&mut data.terminator.uses(), &[]);
        }
        for (value, life) in (0..).map(Value).zip(lives).filter(|(value, _)| !self.shape(*value).is_affine()) {
            if let Some((level, start, end)) = life {
                let registers = self.registers(self.function.ty(value));
                changes.extend([(level, 2 * start + 1, registers), (level, 2 * end, -registers)]);
            }
        }
        changes.sort_unstable_by_key(|&(level, when, _)| (level, when));
        let mut live = 0.0;
        for (level, _, change) in changes {
            live += change;
            levels[level].peak_registers = levels[level].peak_registers.max(live);
        }
    }

    /// The registers that values can have, with a few kept for constants.
    fn room(&self) -> f32 {
        self.isa.vector_registers as f32 - 2.0
    }

    fn time(&self, level: &Level) -> f32 {
        let spilling = 1.0 + 0.7 * (1.0 - self.room() / level.peak_registers).max(0.0);
        let exposed = (level.instructions * self.registers(Type::I32) / WINDOW).min(1.0);
        let recurrence = if self.width == 1 { 0.75 * level.recurrence } else { level.recurrence };
        (level.busy * spilling).max(recurrence).max(0.8 * exposed * level.longest_chain) + level.inner
    }

    fn registers(&self, ty: Type) -> f32 {
        let bytes = if ty == Type::Bool { if self.isa.has_mask_registers { 1 } else { 4 } } else { ty.bytes() };
        (self.width * bytes).div_ceil(self.isa.vector_bytes) as f32
    }

    /// The time that it occupies the CPU for, its latency, and whether it works lane by lane.
    fn instruction(&self, inst: &Inst) -> (f32, f32, bool) {
        use BinaryOp::*;
        let types = || inst.results.iter().chain(&inst.args).map(|&value| self.function.ty(value));
        let widest = types().max_by_key(|ty| ty.bits()).unwrap_or(Type::I32);
        let by_constant = inst.args.get(1).is_some_and(|&arg| self.function.bits(arg).is_some());
        let (work, latency) = match inst.op {
            Op::Load(_) | Op::Store(_) => return self.access(inst),
            Op::Atomic(..) => return self.atomic(inst.args[0]),
            Op::Printf { .. } => return (2.0 * self.width as f32, 20.0, false),
            Op::Call(callee) => return (self.callees[&callee].cycles + 10.0, 10.0, self.callees[&callee].scattered),
            Op::Special(_) | Op::Arg { .. } | Op::Base(_) | Op::Slot(_) | Op::Offset { .. } => {
                return (0.1, 0.0, false);
            }
            Op::Barrier => return (3.0, 0.0, false),
            Op::Convert(Conversion::Bits | Conversion::Space) => return (0.0, 0.0, false),
            Op::Binary(SDiv | UDiv | SRem | URem) if by_constant => (6.0, 10.0),
            Op::Binary(SDiv | UDiv | SRem | URem) => (18.0, 20.0),
            Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => (10.0, 14.0),
            Op::Unary(UnaryOp::Rsqrt) => (7.0, 18.0),
            Op::SubGroup(_) => (6.0, 12.0),
            Op::Binary(Mul) | Op::Compare(_) => (1.0, 3.0),
            Op::Select | Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs) => (1.0, 1.0),
            _ if types().any(Type::is_float) => (1.0, 4.0),
            _ => (1.0, 1.0),
        };
        if inst.results.iter().all(|&result| self.shape(result).is_affine()) {
            return (work * if widest.is_float() { 0.4 } else { SCALAR } / self.packing(inst), latency, false);
        }
        (work * self.isa.vector_op_cycles(self.width) * self.registers(widest), latency, false)
    }

    fn atomic(&self, pointer: Value) -> (f32, f32, bool) {
        let once = if self.analysis.origins[pointer.index()].is_owned(self.function.ty(pointer)) { 1.0 } else { 8.0 };
        match self.shape(pointer).is_uniform() {
            true => (once + 2.0 * self.width.ilog2() as f32, 6.0, false),
            false => ((once + LANE) * self.width as f32, 20.0, true),
        }
    }

    fn shares_lines(&self, inst: &Inst) -> bool {
        let Op::Load(_) = inst.op else { return false };
        let (message, shape, _) = self.analysis.access(self.function, inst);
        !message.owned && shape.hint().is_some_and(|stride| (1..=16).contains(&stride.unsigned_abs()))
    }

    fn access(&self, inst: &Inst) -> (f32, f32, bool) {
        let (message, shape, method) = self.analysis.access(self.function, inst);
        let (count, registers) =
            (message.count as f32, (self.width * message.element).div_ceil(self.isa.vector_bytes) as f32);
        let test = if let Shape::Likely(_) = shape { 3.0 * self.registers(Type::I32) } else { 0.0 };
        let shuffles = |fields: f32| fields * fields.log2().ceil() * registers * self.isa.vector_op_cycles(self.width);
        match method {
            Method::Scalar => (0.5 * count / self.packing(inst) + test, 5.0, false),
            Method::Block { fields } => {
                let fields = fields.abs() as f32;
                (fields * registers + SHUFFLE * shuffles(fields) + test, 7.0, fields >= 8.0)
            }
            Method::Exchange => (4.0 * registers * registers, 12.0, false),
            Method::Lookup { words } => (5.0 + count * (4 * words / self.isa.vector_bytes) as f32, 15.0, false),
            Method::Scattered => (LANE * self.width as f32 + shuffles(count) + 3.0, 25.0, true),
        }
    }
}

fn later(a: Ready, b: Ready) -> Ready {
    Ready { time: a.time.max(b.time), carried: a.carried.into_iter().chain(b.carried).reduce(f32::max) }
}
