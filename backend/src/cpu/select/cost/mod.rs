//! Guesses the time that one SIMD thread takes, to compare variants of a kernel.
//!
//! Each loop, and the code outside all loops, takes the longer of two times: what its instructions occupy the CPU
//! for, and its longest chain of dependent ones. Wider code fills the gaps in such chains until registers run out.

mod instructions;
mod loops;

use rustc_hash::FxHashMap;

use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::bundles::{Bundle, Bundles};
use crate::cpu::analysis::data_flow::{Source, sources};
use crate::cpu::analysis::shape::Shape;
use crate::cpu::analysis::steps::{Step, Steps};
use crate::cpu::isa::Isa;
use crate::cpu::passes::Prepared;
use crate::cpu::variant::Variant;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::{BlockId, Edge, FuncId, Function, Inst, Op, Terminator, Type, Value};

/// What a mispredicted branch costs, and how often one on loaded data is.
const MISPREDICTION: f32 = 16.0;
const MISPREDICTED: f32 = 0.3;
/// What a round of a grid-stride loop waits for memory at each access, however wide that is.
const GRID_STEP: f32 = 30.0;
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
    /// Whether more vectors are live than there are registers.
    pub crowded: bool,
    pub divergent_loops: bool,
    /// Whether each lane loops over a list whose length it has loaded.
    pub lists: bool,
    /// Whether lanes share the cache lines that a loop reads. One lane alone would come back to each line much later.
    pub shares_lines: bool,
    /// Whether a loop takes far steps through memory, and whether one is a grid-stride loop.
    pub far_steps: bool,
    pub grid_steps: bool,
    /// Whether any load or store has four values or more.
    pub has_vectors: bool,
    /// The bytes of one item in the bundles that do the most work.
    pub bundle_bytes: u32,
    /// How many branches depend on ids or data, in all functions.
    pub item_branches: usize,
}

/// `functions` has each after those that it calls.
pub fn estimate(functions: &[Prepared], variant: &Variant, isa: &Isa) -> Estimate {
    let mut known = FxHashMap::default();
    let mut last = Estimate::default();
    for Prepared { id, function, analysis, bundles, .. } in functions {
        let (steps, sources) = (Steps::new(function, analysis), sources(function, analysis));
        last = Model {
            function,
            analysis,
            bundles,
            steps,
            sources,
            width: variant.width,
            is_solo: variant.plans.solo,
            isa,
            callees: &known,
        }
        .function();
        known.insert(*id, last);
    }
    let item_branches = known.values().map(|estimate| estimate.item_branches).sum();
    Estimate { size: known.values().map(|estimate| estimate.size).sum(), item_branches, ..last }
}

/// What has been added up for one loop, without the loops inside it.
#[derive(Clone, Default)]
struct Level {
    busy: f32,
    instructions: f32,
    longest_chain: f32,
    /// The longest chain from one round to the next.
    recurrence: f32,
    /// The time of the loops inside, and of mispredicted branches.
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
    /// Whether one of those others tests loaded data, so that each lane goes its own way.
    by_data: bool,
}

impl Chance {
    const CERTAIN: Chance = Chance { together: 1.0, alone: 1.0, by_data: false };

    fn of_running(self, width: u32) -> f32 {
        let lanes = if self.by_data { INDEPENDENT_LANES.max(width as f32 / 2.0) } else { INDEPENDENT_LANES };
        self.together * (1.0 - (1.0 - self.alone).powf(lanes))
    }
}

struct Model<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    bundles: &'a Bundles,
    steps: Steps<'a>,
    sources: Vec<Source>,
    width: u32,
    is_solo: bool,
    isa: &'a Isa,
    callees: &'a FxHashMap<FuncId, Estimate>,
}

impl Model<'_> {
    fn shape(&self, value: Value) -> Shape {
        self.analysis.uniformity[value]
    }

    /// The number of values in the bundle that holds an instruction's result, or all that it moves.
    fn bundle_length(&self, inst: &Inst) -> Option<u32> {
        let row = if let Op::Store(_) = inst.op { &inst.args[1..] } else { &inst.results[..] };
        Some(self.bundles[row.first().and_then(|_| self.bundles.holding(row))?].values.len() as u32)
    }

    /// How many operations, or values of a message, one instruction does the work of.
    fn packing(&self, inst: &Inst) -> f32 {
        let Some(length) = self.bundle_length(inst) else { return 1.0 };
        let value = *inst.results.first().unwrap_or_else(|| &inst.args[1]);
        let items = if self.shape(value).is_uniform() { 1 } else { self.width };
        length.min(self.isa.vector_bytes / (items * self.function.ty(value).bytes())).max(1) as f32
    }

    fn bundle_bytes(&self) -> u32 {
        let mut work = FxHashMap::<u32, f32>::default();
        for Bundle { values, block, .. } in &self.bundles.all {
            let bytes = (values.len() as u32 * self.function.ty(values[0]).bytes()).next_power_of_two();
            *work.entry(bytes).or_default() += 8_f32.powi(self.analysis.flow.loops.depth(*block) as i32);
        }
        work.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0))).map_or(0, |(bytes, _)| bytes)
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
            bundle_bytes: self.bundle_bytes(),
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
            self.block(
                block,
                chance.of_running(self.width),
                &mut levels[self.level_of(block)],
                &mut ready,
                &mut result,
            );
        }
        self.count_registers(&mut levels);
        result.crowded = levels.iter().any(|level| level.peak_registers > self.room());
        for (_, step) in self.steps.far_accesses() {
            (result.far_steps, result.grid_steps) = (true, result.grid_steps || step == Step::Grid);
        }
        for ((index, found), tests) in flow.loops.all.iter().enumerate().zip(self.exit_tests()).rev() {
            let (id, preheader) = (LoopId::new(index), order.scope(found.header));
            let rounds = self.trips(id, &tests) * self.stragglers(id, &tests) / self.gain_from_vectorising(id, &tests);
            result.lists |= tests.iter().any(|&test| self.ends_list(id, test));
            let ends_unforeseen = tests.iter().any(|test| self.sources[test.index()] == Source::Data);
            let time = self.time(&levels[index + 1]) * rounds + if ends_unforeseen { MISPREDICTION } else { 0.0 };
            levels[self.level_of(preheader)].inner += time * chances[preheader.index()].of_running(self.width);
        }
        Estimate { cycles: self.time(&levels[0]) + 1.0, ..result }
    }

    fn chance(&self, block: BlockId, scope: Chance) -> Chance {
        let flow = &self.analysis.flow;
        let &[from] = flow.cfg.predecessors(block) else { return scope };
        let Terminator::Branch(condition, edges) = &self.function[from].terminator else { return scope };
        match () {
            _ if self.function[block].rare => Chance { together: 0.01 * scope.together, ..scope },
            _ if edges.iter().any(|edge| flow.loops.left(from, edge.to).next().is_some()) => scope,
            _ if self.shape(*condition).is_uniform() => Chance { together: ARM * scope.together, ..scope },
            _ => Chance {
                alone: ARM * scope.alone,
                by_data: scope.by_data || self.sources[condition.index()] == Source::Data,
                ..scope
            },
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
            result.has_vectors |= inst.op.effects().accesses && inst.args.len().max(inst.results.len() + 1) > 4;
            let step = self
                .analysis
                .flow
                .loops
                .of(block)
                .filter(|_| inst.op.effects().accesses)
                .map(|id| self.steps.of(id, inst.args[0]));
            level.busy += chance * (busy + if step == Some(Step::Grid) { GRID_STEP } else { 0.0 });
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
        if let Terminator::Branch(condition, edges) = terminator {
            let is_uniform = self.shape(*condition).is_uniform();
            level.busy += chance * if is_uniform { 1.0 } else { 1.0 + self.registers(Type::I32) };
            result.item_branches += usize::from(self.sources[condition.index()] != Source::Launch);
            let is_usual = |edge: &Edge| {
                !self.function[edge.to].rare && self.analysis.flow.loops.left(block, edge.to).next().is_none()
            };
            if is_uniform && self.sources[condition.index()] == Source::Data && edges.iter().all(is_usual) {
                level.inner += chance * MISPREDICTED * MISPREDICTION;
            }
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
                let ty = self.function.ty(value);
                let registers = match self.bundles.place(value) {
                    Some(_) => (self.width * ty.bytes()) as f32 / self.isa.vector_bytes as f32,
                    None => self.registers(ty),
                };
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
}

fn later(a: Ready, b: Ready) -> Ready {
    Ready { time: a.time.max(b.time), carried: a.carried.into_iter().chain(b.carried).reduce(f32::max) }
}
