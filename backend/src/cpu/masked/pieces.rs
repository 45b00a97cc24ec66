//! Cuts a large function into *pieces*, each of which becomes an LLVM function of its own.
//!
//! Register allocation and several of LLVM's loop passes take time in the square of a function's size, and pieces keep
//! the whole linear. Cuts avoid loops where they can. Values that are live at the start of a piece wait in a frame.

use rustc_hash::FxHashMap;

use super::{Exit, Masked, Node, NodeId, Step};
use crate::cpu::analysis::bundles::{Bundles, Kind};
use crate::gen_ir::{Op, Value};

/// The most that a piece weighs, where a pure instruction weighs 1. A function of up to twice that stays whole.
pub const USUAL_WEIGHT: usize = 6000;
pub const LEAST_WEIGHT: usize = 7 * BLOCK_WEIGHT;
/// What one of LLVM's basic blocks weighs.
const BLOCK_WEIGHT: usize = 24;

/// A bundle weighs as much as one of its values.
fn step_weight(code: &Masked, bundles: &Bundles, step: &Step) -> usize {
    match step {
        Step::Inst(inst, _)
            if inst.op.is_pure() && bundles.place(inst.results[0]).is_some_and(|(_, place)| place > 0) =>
        {
            0
        }
        Step::Access { address, .. } if address.shape(&code.shapes).is_affine() => 4,
        Step::Access { .. } => 2 * BLOCK_WEIGHT,
        Step::Inst(inst, _) if matches!(inst.op, Op::Printf { .. }) => 8 * BLOCK_WEIGHT,
        Step::Inst(inst, _) if matches!(inst.op, Op::Call(_)) => BLOCK_WEIGHT,
        _ => 1,
    }
}

fn weight(code: &Masked, bundles: &Bundles, node: &Node) -> usize {
    let blocks = if let Exit::Barrier(_) = node.exit { 6 } else { 1 };
    blocks * BLOCK_WEIGHT + node.steps.iter().map(|step| step_weight(code, bundles, step)).sum::<usize>()
}

pub fn cut_pieces(code: &mut Masked, bundles: &mut Bundles, most: usize) {
    if code.nodes.iter().map(|node| weight(code, bundles, node)).sum::<usize>() <= 2 * most {
        return;
    }
    code.order = code.order.clone().into_iter().flat_map(|node| split_node(code, bundles, node, most)).collect();
    let (depths, mut start) = (loop_depths(code), 0);
    code.pieces = vec![0; code.nodes.len()];
    for piece in 0.. {
        let weights = code.order[start..].iter().map(|node| weight(code, bundles, &code.nodes[node.index()]));
        let totals = weights.scan(0, |total, weight| Some(std::mem::replace(total, *total + weight) + weight));
        let totals = Vec::from_iter(totals.take_while(|&total| total <= most));
        let longest = start + totals.len().max(1);
        let shortest = (start + 1 + totals.partition_point(|&total| total < most / 3)).min(longest);
        let end = (shortest..=longest).rev().min_by_key(|&end| depths[end]).expect("the range is not empty");
        code.order[start..end].iter().for_each(|node| code.pieces[node.index()] = piece);
        if end == code.order.len() {
            break;
        }
        start = end;
    }
    drop_parted_bundles(code, bundles);
}

/// Values pass between pieces one by one. So a bundle stays only if one node writes all of it, and no barrier saves it.
fn drop_parted_bundles(code: &Masked, bundles: &mut Bundles) {
    let has_barriers = code.nodes.iter().any(|node| matches!(node.exit, Exit::Barrier(_)));
    let mut writers = vec![None; code.function.value_count()];
    for &node in &code.order {
        let written = code.nodes[node.index()].steps.iter().flat_map(Step::writes);
        written.for_each(|value| writers[value.index()] = Some(node));
    }
    let is_whole = |values: &[Value]| values.iter().all(|value| writers[value.index()] == writers[values[0].index()]);
    bundles.retain(|bundle| !has_barriers && bundle.kind != Kind::Params && is_whole(&bundle.values));
}

/// The node, as a chain of nodes that each fit a piece.
fn split_node(code: &mut Masked, bundles: &Bundles, first: NodeId, most: usize) -> Vec<NodeId> {
    let (mut chain, mut total) = (vec![first], 0);
    for step in std::mem::take(&mut code.nodes[first.index()].steps) {
        total += step_weight(code, bundles, &step);
        if total > most - 6 * BLOCK_WEIGHT {
            let next = NodeId::new(code.nodes.len());
            let last = &mut code.nodes[chain[chain.len() - 1].index()];
            let node =
                Node { steps: Vec::new(), exit: std::mem::replace(&mut last.exit, Exit::Jump(next)), rare: last.rare };
            code.nodes.push(node);
            chain.push(next);
            total = step_weight(code, bundles, &step);
        }
        code.nodes[chain[chain.len() - 1].index()].steps.push(step);
    }
    chain
}

/// For each place in the order, and for its end, how many loops a cut just before it would pass through.
fn loop_depths(code: &Masked) -> Vec<i32> {
    let places: FxHashMap<NodeId, usize> = code.order.iter().copied().zip(0..).collect();
    let mut changes = vec![0; code.order.len() + 1];
    for (from, node) in code.order.iter().enumerate() {
        for to in code.nodes[node.index()].exit.successors().iter().map(|to| places[to]).filter(|&to| to <= from) {
            changes[to + 1] += 1;
            changes[from + 1] -= 1;
        }
    }
    changes.into_iter().scan(0, |depth, change| Some(std::mem::replace(depth, *depth + change) + change)).collect()
}

impl Masked {
    /// The nodes at which a piece is entered: the first, those after a barrier, and those that another piece leads to.
    pub fn piece_entries(&self) -> Vec<NodeId> {
        let leads_to = |&from: &NodeId| {
            let exit = &self.nodes[from.index()].exit;
            let is_entry = move |to: &NodeId| {
                matches!(exit, Exit::Barrier(_)) || self.pieces[to.index()] != self.pieces[from.index()]
            };
            exit.successors().iter().copied().filter(is_entry)
        };
        let mut entries = Vec::from_iter(self.order.iter().flat_map(leads_to).chain([self.order[0]]));
        entries.sort_unstable();
        entries.dedup();
        entries
    }
}
