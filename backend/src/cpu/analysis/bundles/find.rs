//! Grows bundles from messages and from runs of like instructions, along definitions and uses (after Larsen and
//! Amarasinghe, PLDI 2000).
//!
//! Scalarisation leaves the lanes of one operation next to each other, so the rows that lie closest are taken first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Bundle, Bundles, Kind};
use crate::cpu::analysis::Analysis;
use crate::gen_ir::{BinaryOp, BlockId, Edge, Function, Inst, Op, Type, Value, Values};

const MAX_LANES: usize = 16;
/// A shorter run is too often chance.
const SHORTEST_RUN: usize = 4;
/// How many of a value's users are looked at.
const USERS_SEARCHED: usize = 32;
/// The spread of a row with no gap.
const TIGHT: usize = 0;

pub fn find(function: &Function, analysis: &Analysis) -> Bundles {
    let facts = facts(function, analysis);
    let mut finder = Finder { function, analysis, facts, rows: BinaryHeap::new(), bundles: Bundles::default() };
    for inst in function.insts() {
        match inst.op {
            Op::Load(_) => finder.offer(inst.results.clone()),
            Op::Store(_) => finder.offer(inst.args[1..].into()),
            _ => {}
        }
    }
    finder.grow(TIGHT);
    for block in &function.blocks {
        for start in 0..block.insts.len() {
            finder.offer(finder.run(&block.insts[start..]));
            finder.grow(TIGHT);
        }
    }
    finder.grow(usize::MAX);
    finder.bundles
}

#[derive(Clone, Default)]
struct Facts {
    /// The place of its definition among all of them.
    position: usize,
    /// How many barriers come before it.
    barriers: u32,
    /// The length of the longest chain to it within its block. Values of one depth do not depend on each other.
    depth: u32,
    /// The position of the first instruction that uses it.
    first_use: Option<usize>,
    /// The results of the instructions that use it and could be bundled, in order.
    users: Vec<Value>,
    /// The parameters that it is passed to, each with the block that passes it.
    params: Vec<(BlockId, Value)>,
}

fn facts(function: &Function, analysis: &Analysis) -> Vec<Facts> {
    let (mut facts, mut position) = (vec![Facts::default(); function.value_count()], 0);
    let mut barriers = 0;
    for &block in &analysis.order.blocks {
        for inst in &function[block].insts {
            position += 1;
            barriers += u32::from(inst.op == Op::Barrier);
            let is_own = |arg: &&Value| analysis.definitions.block(**arg) == Some(block);
            let depth = 1 + inst.args.iter().filter(is_own).map(|arg| facts[arg.index()].depth).max().unwrap_or(0);
            for arg in &inst.args {
                facts[arg.index()].first_use.get_or_insert(position);
                facts[arg.index()].users.extend(has_vector_form(function, inst).then(|| inst.results[0]));
            }
            for result in &inst.results {
                (facts[result.index()].position, facts[result.index()].depth) = (position, depth);
                facts[result.index()].barriers = barriers;
            }
        }
        for edge in function[block].terminator.edges() {
            let pairs = edge.args.iter().zip(&function[edge.to].params);
            pairs.for_each(|(arg, &param)| facts[arg.index()].params.push((block, param)));
        }
    }
    facts
}

fn has_vector_form(function: &Function, inst: &Inst) -> bool {
    use BinaryOp::*;
    let is_arithmetic = match inst.op {
        Op::Binary(SDiv | UDiv | SRem | URem) => false,
        Op::Binary(SMulHi | UMulHi) => function.ty(inst.args[0]) != Type::I64,
        op => {
            matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Compare(_) | Op::Convert(_) | Op::Select)
        }
    };
    is_arithmetic && !inst.args.iter().chain(&inst.results).any(|&value| function.ty(value).is_ptr())
}

struct Finder<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    facts: Vec<Facts>,
    /// The rows that may be bundles, by their spread.
    rows: BinaryHeap<Reverse<(usize, Values)>>,
    bundles: Bundles,
}

impl<'a> Finder<'a> {
    fn inst(&self, value: Value) -> Option<&'a Inst> {
        self.analysis.definitions.inst(self.function, value)
    }

    fn position(&self, value: Value) -> usize {
        self.facts[value.index()].position
    }

    fn is_free(&self, value: Value) -> bool {
        self.bundles.place(value).is_none()
    }

    fn are_alike(&self, a: &Inst, b: &Inst) -> bool {
        let types = |inst: &Inst| [inst.args[0], inst.results[0]].map(|value| self.function.ty(value));
        a.op == b.op && types(a) == types(b)
    }

    fn offer(&mut self, row: Values) {
        if row.len() > 1 && row.iter().all(|&value| self.is_free(value)) {
            let positions = || row.iter().map(|&value| self.position(value));
            let span = positions().max().unwrap_or(0) - positions().min().unwrap_or(0);
            self.rows.push(Reverse((span / row.len(), row)));
        }
    }

    /// The results of the like instructions from one line that `insts` starts with, cut to a power of two.
    fn run(&self, insts: &[Inst]) -> Values {
        let Some(first) = insts.first().filter(|first| has_vector_form(self.function, first)) else {
            return Values::new();
        };
        let goes_on = |inst: &&Inst| {
            self.are_alike(first, inst)
                && inst.loc.whole_line() == first.loc.whole_line()
                && self.is_free(inst.results[0])
                && !inst.args.iter().any(|&arg| self.position(arg) >= self.position(first.results[0]))
        };
        let length = insts.iter().take(MAX_LANES).take_while(goes_on).count();
        let length = if length >= SHORTEST_RUN { 1 << length.ilog2() } else { 0 };
        insts[..length].iter().map(|inst| inst.results[0]).collect()
    }

    /// Takes rows, and the rows that they lead to, up to a spread.
    fn grow(&mut self, widest: usize) {
        while self.rows.peek().is_some_and(|Reverse((spread, _))| *spread <= widest)
            && let Some(Reverse((_, row))) = self.rows.pop()
        {
            let Some(bundle) = self.bundle_of(row) else { continue };
            let mut next = bundle.inputs.clone();
            next.extend(self.user_rows(&bundle.values).chain(self.param_rows(&bundle.values)));
            self.bundles.add(bundle);
            next.into_iter().for_each(|row| self.offer(row));
        }
    }

    fn bundle_of(&self, values: Values) -> Option<Bundle> {
        let (block, ty) = (self.analysis.definitions.block(values[0])?, self.function.ty(values[0]));
        let fits = |(lane, &value): (usize, &Value)| {
            self.is_free(value)
                && self.function.ty(value) == ty
                && self.analysis.definitions.block(value) == Some(block)
                && self.facts[value.index()].barriers == self.facts[values[0].index()].barriers
                && !values[..lane].contains(&value)
                && matches!(
                    [values[0], value].map(|it| self.analysis.uniformity[it].stride()),
                    [None, None] | [Some(0), Some(0)]
                )
        };
        if ty.is_ptr() || !values.iter().enumerate().all(fits) {
            return None;
        }
        let Some(first) = self.inst(values[0]) else { return self.params(values, block) };
        if let Op::Load(flags) = first.op {
            let is_whole = !flags.volatile && first.results == values;
            return is_whole.then(|| Bundle { values, block, kind: Kind::Load, inputs: Vec::new() });
        }
        if !has_vector_form(self.function, first) {
            return None;
        }
        let like_first = |&value| self.inst(value).filter(|inst| self.are_alike(first, inst));
        let insts: Vec<&Inst> = values.iter().map(like_first).collect::<Option<_>>()?;
        let last = *values.iter().max_by_key(|&&value| self.position(value))?;
        let facts = || values.iter().map(|value| &self.facts[value.index()]);
        let are_independent = facts().all(|facts| facts.depth == self.facts[last.index()].depth)
            || facts().all(|facts| facts.first_use.is_none_or(|position| position > self.position(last)));
        let inputs = (0..first.args.len()).map(|index| insts.iter().map(|inst| inst.args[index]).collect()).collect();
        are_independent.then(|| Bundle { values, block, kind: Kind::Arithmetic { op: first.op, last }, inputs })
    }

    fn params(&self, values: Values, block: BlockId) -> Option<Bundle> {
        // Where lanes arrive at different times, an edge selects each parameter, and does not copy it.
        let (flow, schedule) = (&self.analysis.flow, &self.analysis.uniformity.schedule);
        let is_staggered = |&from: &BlockId| schedule.leaves_divergent_loop(flow, from, block);
        let joins_lanes = schedule[block].awaited || flow.cfg.predecessors(block).iter().any(is_staggered);
        if block == Function::ENTRY || self.function.ty(values[0]) == Type::Bool || joins_lanes {
            return None;
        }
        let index = |value| self.function[block].params.iter().position(|param| param == value);
        let indices: Vec<usize> = values.iter().map(index).collect::<Option<_>>()?;
        let sources = self.analysis.flow.cfg.predecessors(block).iter();
        let edges = sources.flat_map(|&from| self.function[from].terminator.edges()).filter(|edge| edge.to == block);
        let inputs = edges.map(|edge: &Edge| indices.iter().map(|&index| edge.args[index]).collect()).collect();
        Some(Bundle { values, block, kind: Kind::Params, inputs })
    }

    /// For each user of the first lane, the like users of the other lanes that follow it.
    fn user_rows(&self, values: &[Value]) -> impl Iterator<Item = Values> {
        let row = move |&user: &Value| {
            let first = self.inst(user)?;
            let operand = first.args.iter().position(|&arg| arg == values[0])?;
            let mut row = Values::from_elem(user, 1);
            for &value in &values[1..] {
                let (users, previous) = (&self.facts[value.index()].users, self.position(row[row.len() - 1]));
                let later = &users[users.partition_point(|&user| self.position(user) <= previous)..];
                let is_like = |&&user: &&Value| {
                    self.inst(user).is_some_and(|inst| self.are_alike(first, inst) && inst.args[operand] == value)
                };
                row.push(*later.iter().take(USERS_SEARCHED).find(is_like)?);
            }
            Some(row)
        };
        self.facts[values[0].index()].users.iter().take(USERS_SEARCHED).filter_map(row)
    }

    /// For each edge that passes the whole row, the parameters that it goes to.
    fn param_rows(&self, values: &[Value]) -> impl Iterator<Item = Values> {
        let row = move |&(from, first): &(BlockId, Value)| {
            let block = |param| self.analysis.definitions.block(param);
            let is_beside = |&&(other, param): &&(BlockId, Value)| other == from && block(param) == block(first);
            values.iter().map(|value| Some(self.facts[value.index()].params.iter().find(is_beside)?.1)).collect()
        };
        self.facts[values[0].index()].params.iter().take(USERS_SEARCHED).filter_map(row)
    }
}
