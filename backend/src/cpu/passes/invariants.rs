//! Moves accesses out of a loop in which their address does not change, so that `sum[i] += ...` adds in a register.
//!
//! LLVM cannot do this before a launch has shown that the buffers do not overlap, nor afterwards under a mask.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::Analysis;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::{BlockId, Edge, Function, Inst, Op, Terminator, Value, Values};

/// Each access is compared with all the others of its loop.
const MOST_ACCESSES: usize = 128;

/// An instruction's block, and its place there.
type Site = (BlockId, usize);

/// What leaves a loop for one address: a load, a store, or a load and then a store.
struct Move {
    load: Option<Site>,
    store: Option<Site>,
}

/// Returns whether it has changed the function.
pub fn hoist_accesses(function: &mut Function, analysis: &Analysis) -> bool {
    let loops = &analysis.flow.loops;
    let mut bodies = vec![Some(Vec::new()); loops.all.len()];
    loops.all.iter().filter_map(|found| found.parent).for_each(|outer| bodies[outer.index()] = None);
    for &block in &analysis.flow.cfg.order {
        loops.of(block).and_then(|id| bodies[id.index()].as_mut()).into_iter().for_each(|body| body.push(block));
    }
    let innermost = bodies.into_iter().enumerate().filter_map(|(index, body)| Some((LoopId::new(index), body?)));
    let planned = innermost.map(|(id, body)| (id, find_moves(function, analysis, id, &body), body));
    let planned = Vec::from_iter(planned.filter(|(_, moves, _)| !moves.is_empty()));
    let mut replacements = FxHashMap::default();
    for (id, moves, body) in &planned {
        make_moves(function, analysis, *id, body, moves, &mut replacements);
    }
    if !replacements.is_empty() {
        function.map_uses(|value| replacements.get(&value).copied().unwrap_or(value));
    }
    !planned.is_empty()
}

fn leaves(analysis: &Analysis, id: LoopId, edge: &Edge) -> bool {
    !analysis.flow.loops.contains(id, edge.to)
}

/// `body` is in reverse post-order.
fn find_moves(function: &Function, analysis: &Analysis, id: LoopId, body: &[BlockId]) -> Vec<Move> {
    let inst = |(block, place): Site| &function[block].insts[place];
    let sites = body.iter().flat_map(|&block| (0..function[block].insts.len()).map(move |place| (block, place)));
    let accesses = Vec::from_iter(sites.filter(|&site| !inst(site).op.is_pure() && !inst(site).op.is_probe()));
    let is_plain = |&site: &Site| matches!(inst(site).op, Op::Load(flags) | Op::Store(flags) if !flags.volatile);
    if accesses.len() > MOST_ACCESSES || !accesses.iter().all(is_plain) {
        return Vec::new();
    }
    let Analysis { flow, origins, definitions, .. } = analysis;
    let is_exiting =
        |block: &BlockId| function[*block].terminator.edges().iter().any(|edge| leaves(analysis, id, edge));
    let ends = Vec::from_iter(body.iter().copied().filter(is_exiting).chain([flow.end(id)]));
    let is_in_every_round = |(block, _): Site| ends.iter().all(|&end| flow.cfg.dominates(block, end));
    let (address, is_store) = (|site| inst(site).args[0], |site| matches!(inst(site).op, Op::Store(_)));
    let types = |values: &[Value]| Vec::from_iter(values.iter().map(|&value| function.ty(value)));
    let plan = |&site: &Site| {
        let is_invariant = definitions.block(address(site)).is_none_or(|block| !flow.loops.contains(id, block));
        if !is_invariant || !is_in_every_round(site) {
            return None;
        }
        let conflicts = |other: &Site| {
            *other != site
                && (is_store(site) || is_store(*other))
                && origins[address(site).index()].may_overlap(origins[address(*other).index()])
        };
        let feeds = |load: Site| {
            !is_store(load)
                && address(load) == address(site)
                && is_in_every_round(load)
                && accesses.iter().find(|&&first| first == load || first == site) == Some(&load)
                && types(&inst(load).results) == types(&inst(site).args[1..])
        };
        match (is_store(site), &Vec::from_iter(accesses.iter().copied().filter(conflicts))[..]) {
            (false, []) => Some(Move { load: Some(site), store: None }),
            (true, []) => Some(Move { load: None, store: Some(site) }),
            (true, &[load]) if feeds(load) => Some(Move { load: Some(load), store: Some(site) }),
            _ => None,
        }
    };
    accesses.iter().filter_map(plan).collect()
}

fn make_moves(
    function: &mut Function,
    analysis: &Analysis,
    id: LoopId,
    body: &[BlockId],
    moves: &[Move],
    replacements: &mut FxHashMap<Value, Value>,
) {
    let flow = &analysis.flow;
    let (preheader, header, end) = (flow.preheader(id), flow.loops[id].header, flow.end(id));
    let mut stores = Vec::new();
    for Move { load, store } in moves {
        let [load, store] = [load, store].map(|site| site.map(|(block, place)| function[block].insts[place].clone()));
        match (load, &store) {
            (Some(load), Some(store)) => {
                let firsts = Values::from_iter(load.results.iter().map(|&old| function.add_value(function.ty(old))));
                for &old in &load.results {
                    replacements.insert(old, function.add_param(header, function.ty(old)));
                    let next = function.add_param(end, function.ty(old));
                    function[end].terminator.edges_mut()[0].args.push(next);
                }
                function[preheader].terminator.edges_mut()[0].args.extend(firsts.iter().copied());
                for &latch in flow.cfg.predecessors(end) {
                    let edges = function[latch].terminator.edges_mut().iter_mut().filter(|edge| edge.to == end);
                    edges.for_each(|edge| edge.args.extend(store.args[1..].iter().copied()));
                }
                function[preheader].insts.push(Inst { results: firsts, ..load });
            }
            (load, _) => function[preheader].insts.extend(load),
        }
        stores.extend(store);
    }
    let mut moved = Vec::from_iter(moves.iter().flat_map(|moved| moved.load.into_iter().chain(moved.store)));
    moved.sort_unstable();
    moved.into_iter().rev().for_each(|(block, place)| _ = function[block].insts.remove(place));

    for &block in body.iter().filter(|_| !stores.is_empty()) {
        for (index, edge) in function[block].terminator.edges().to_vec().into_iter().enumerate() {
            if leaves(analysis, id, &edge) {
                let exit = function.add_block();
                function[block].terminator.edges_mut()[index] = Edge { to: exit, args: Values::new() };
                (function[exit].insts, function[exit].terminator) = (stores.clone(), Terminator::Jump(edge));
            }
        }
    }
}
