//! Splits masked code into *regions* at its barriers, and decides where values wait between regions.
//!
//! A region is all that can be reached from the entry, or from one barrier, without passing another. The group runs
//! a region for each of its SIMD threads in turn, and then the region that they arrived at. Regions that start after a
//! yield come first: they take turns until no thread is left at any of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Exit, Masked, NodeId, Step, is_long_division};
use crate::cpu::analysis::bundles::Bundles;
use crate::cpu::isa::Isa;
use crate::gen_ir::{BinaryOp, Function, Inst, Op, Type, Value};

/// A value that takes no more vector instructions than this is computed again in place of being saved.
const RECOMPUTE_COST: u32 = 3;

/// Where a value waits across a barrier.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// One copy for the group, in which all threads compute the same.
    Group,
    /// At this offset in the thread's context.
    Context(u64),
}

pub struct Region {
    /// The first is where the region starts; each comes after those that dominate it in the region.
    pub nodes: Vec<NodeId>,
    /// The saved values that are live at the start.
    pub live: Vec<Value>,
    pub read: FxHashSet<Value>,
    pub written: FxHashSet<Value>,
}

#[derive(Default)]
pub struct Regions {
    pub all: Vec<Region>,
    /// The region that starts at a node.
    pub starting_at: FxHashMap<NodeId, usize>,
    /// The regions that start after a yield, in increasing order.
    pub resumptions: Vec<usize>,
    pub homes: FxHashMap<Value, Home>,
    /// Instructions taken out of the nodes, which a region runs at its start if it needs them.
    pub recomputed: FxHashMap<Value, Inst>,
    /// Bytes of each thread's context. Its first four hold the thread's next region, unless `lockstep`.
    pub context_bytes: u64,
    /// Whether all threads are known to arrive at the same barrier, or all to return.
    pub lockstep: bool,
    /// In a function that is cut into pieces, where in their frame the values lie that pass between them, and its size.
    pub frame: FxHashMap<Value, u64>,
    pub frame_bytes: u64,
}

/// `group_uniform` is known only for a kernel in lockstep.
pub fn split(code: &mut Masked, group_uniform: Option<&[bool]>, bundles: &Bundles, isa: &Isa, width: u32) -> Regions {
    let bytes = |code: &Masked, value| saved_bytes(code, value, isa, width);
    let resumes =
        |node: &NodeId| if let Exit::Barrier(next) = code.nodes[node.index()].exit { Some(next) } else { None };
    let starts: Vec<NodeId> = [code.order[0]].into_iter().chain(code.order.iter().filter_map(resumes)).collect();
    let starting_at: FxHashMap<NodeId, usize> = starts.iter().copied().zip(0..).collect();
    let resumptions = code.after_yields.iter().map(|node| starting_at[node]).collect();
    let mut live = if starts.len() > 1 { live_at_starts(code, &starting_at) } else { vec![Vec::new()] };
    let recomputed = take_recomputed(code, bundles, live.iter().flatten().copied().collect());
    live.iter_mut().for_each(|live| live.retain(|value| !recomputed.contains_key(value)));

    let mut saved: Vec<Value> = live.iter().flatten().copied().collect();
    saved.sort_by_key(|&value| (bytes(code, value), value));
    saved.dedup();
    let lockstep = starts.len() == 1 || group_uniform.is_some();
    let mut context_bytes: u64 = if lockstep { 0 } else { 4 };
    let mut homes = FxHashMap::default();
    for value in saved {
        code.cells[value.index()] = true;
        let shared = group_uniform.is_some_and(|uniform| uniform.get(value.index()) == Some(&true));
        // A bundle is saved whole, as one vector.
        let together = bundles.place(value).map_or(std::slice::from_ref(&value), |(id, _)| &bundles[id].values);
        if shared && code.shapes[value.index()].is_uniform() && together.len() == 1 {
            homes.insert(value, Home::Group);
        } else if !homes.contains_key(&value) {
            let size = bytes(code, value) * together.len().next_power_of_two() as u64;
            let offset = context_bytes.next_multiple_of(size.min(64));
            homes.extend(
                together
                    .iter()
                    .zip(0..)
                    .map(|(&lane, place)| (lane, Home::Context(offset + place * bytes(code, value)))),
            );
            context_bytes = offset + size;
        }
    }
    let (frame, frame_bytes) = lay_out_frame(code, &recomputed, bytes);
    let all = starts.into_iter().zip(live).map(|(start, live)| region(code, start, live)).collect();
    Regions {
        all,
        starting_at,
        resumptions,
        homes,
        recomputed,
        context_bytes: context_bytes.next_multiple_of(64),
        lockstep,
        frame,
        frame_bytes,
    }
}

fn lay_out_frame(
    code: &mut Masked,
    recomputed: &FxHashMap<Value, Inst>,
    bytes: impl Fn(&Masked, Value) -> u64,
) -> (FxHashMap<Value, u64>, u64) {
    if code.pieces.is_empty() {
        return Default::default();
    }
    let mut passing = vec![false; code.function.value_count()];
    for_each_live(code, &code.piece_entries().into_iter().zip(0..).collect(), |_, value| passing[value.index()] = true);
    let returned =
        code.nodes.iter().flat_map(|node| if let Exit::Return(values) = &node.exit { &values[..] } else { &[] });
    let at_the_ends = code.function[Function::ENTRY].params.iter().chain(&code.entry_mask).chain(returned);
    at_the_ends.for_each(|value| passing[value.index()] = code.function.bits(*value).is_none());
    let (mut frame, mut size) = (FxHashMap::default(), 0_u64);
    for value in (0..)
        .map(Value)
        .zip(passing)
        .filter(|(value, passes)| *passes && !recomputed.contains_key(value))
        .map(|it| it.0)
    {
        let offset = size.next_multiple_of(bytes(code, value).min(64));
        code.cells[value.index()] = true;
        frame.insert(value, offset);
        size = offset + bytes(code, value);
    }
    (frame, size)
}

/// The room that a value takes in a thread's context.
fn saved_bytes(code: &Masked, value: Value, isa: &Isa, width: u32) -> u64 {
    let bytes = match code.function.ty(value) {
        ty if code.shapes[value.index()].is_affine() => ty.bytes(),
        Type::Bool if isa.has_mask_registers => width.div_ceil(8),
        Type::Bool => 4 * width,
        ty => ty.bytes() * width,
    };
    bytes.into()
}

fn region(code: &Masked, start: NodeId, live: Vec<Value>) -> Region {
    let successors = |node: NodeId| match &code.nodes[node.index()].exit {
        Exit::Barrier(_) => &[],
        exit => exit.successors(),
    };
    let (mut nodes, mut seen, mut stack) = (Vec::new(), FxHashSet::from_iter([start]), vec![(start, 0)]);
    while let Some((node, visited)) = stack.pop() {
        let Some(&next) = successors(node).iter().rev().nth(visited) else {
            nodes.push(node);
            continue;
        };
        stack.push((node, visited + 1));
        stack.extend(seen.insert(next).then_some((next, 0)));
    }
    nodes.reverse();
    let mut region = Region { nodes, live, read: FxHashSet::default(), written: FxHashSet::default() };
    for node in region.nodes.iter().map(|node| &code.nodes[node.index()]) {
        region.read.extend(node.steps.iter().flat_map(Step::reads).chain(node.exit.reads().iter().copied()));
        region.written.extend(node.steps.iter().flat_map(Step::writes));
    }
    region
}

fn live_at_starts(code: &Masked, starting_at: &FxHashMap<NodeId, usize>) -> Vec<Vec<Value>> {
    let mut live = vec![Vec::new(); starting_at.len()];
    for_each_live(code, starting_at, |region, value| live[region].extend((region > 0).then_some(value)));
    live
}

/// Calls `found` with the number of each of the nodes, and each value that is live at its start. It walks back from each
/// use of a value to the nodes that write it.
fn for_each_live(code: &Masked, nodes: &FxHashMap<NodeId, usize>, mut found: impl FnMut(usize, Value)) {
    let count = code.function.value_count();
    let mut predecessors = vec![Vec::new(); code.nodes.len()];
    let (mut writers, mut readers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &id in &code.order {
        let node = &code.nodes[id.index()];
        node.exit.successors().iter().for_each(|next| predecessors[next.index()].push(id));
        let steps = node.steps.iter().map(|step| (step.reads(), step.writes()));
        for (reads, writes) in steps.chain([(node.exit.reads().into(), &[][..])]) {
            let exposed = reads.into_iter().filter(|value| writers[value.index()].last() != Some(&id));
            exposed.for_each(|value| readers[value.index()].push(id));
            writes.iter().for_each(|value| writers[value.index()].push(id));
        }
    }
    let (mut visited_for, mut writes) = (vec![None; code.nodes.len()], vec![None; code.nodes.len()]);
    for (index, mut work) in readers.into_iter().enumerate().filter(|(index, _)| !writers[*index].is_empty()) {
        writers[index].iter().for_each(|node| writes[node.index()] = Some(index));
        while let Some(node) = work.pop() {
            if visited_for[node.index()].replace(index) != Some(index) {
                nodes.get(&node).inspect(|&&number| found(number, Value::new(index)));
                work.extend(predecessors[node.index()].iter().filter(|from| writes[from.index()] != Some(index)));
            }
        }
    }
}

/// Removes the instructions that give those of `wanted` that depend only on ids and arguments, and are cheap.
fn take_recomputed(code: &mut Masked, bundles: &Bundles, mut wanted: Vec<Value>) -> FxHashMap<Value, Inst> {
    let mut taken = FxHashMap::default();
    if wanted.is_empty() {
        return taken;
    }
    let mut cheap: FxHashMap<Value, (u32, &Inst)> = FxHashMap::default();
    for step in code.order.iter().flat_map(|node| &code.nodes[node.index()].steps) {
        let Step::Inst(inst, _) = step else { continue };
        if !inst.op.is_pure() || code.cells[inst.results[0].index()] || bundles.place(inst.results[0]).is_some() {
            continue;
        }
        let own = match inst.op {
            _ if is_long_division(&code.function, inst) => continue,
            Op::Binary(BinaryOp::FDiv) if code.function.bits(inst.args[1]).is_none() => continue,
            _ => u32::from(!code.shapes[inst.results[0].index()].is_affine()),
        };
        let cost = |arg: &Value| cheap.get(arg).map(|(cost, _)| *cost).or(code.function.bits(*arg).map(|_| 0));
        if let Some(total) =
            inst.args.iter().map(cost).sum::<Option<u32>>().filter(|total| total + own <= RECOMPUTE_COST)
        {
            cheap.insert(inst.results[0], (total + own, inst));
        }
    }
    while let Some(value) = wanted.pop() {
        if let Some((_, inst)) = cheap.remove(&value) {
            wanted.extend(&inst.args);
            taken.insert(value, inst.clone());
        }
    }
    for node in &mut code.nodes {
        node.steps.retain(|step| !step.writes().iter().any(|value| taken.contains_key(value)));
    }
    taken
}
