//! What a kernel does that limits how it may be run.

use std::cell::LazyCell;
use std::mem::offset_of;

use super::{ArgKind, ImageDescriptor, Kernel, Unit};
use crate::gen_ir::analysis::cfg::{Cfg, Loops};
use crate::gen_ir::{
    AtomicOp, BinaryOp, Conversion, Definitions, Function, Inst, Op, Region, Space, Special, Terminator, Type, Value,
};

/// Enough for adding an index to an address and aligning it.
const ADDRESS_DEPTH: u32 = 4;

#[derive(Default)]
pub struct Properties {
    /// Whether a work-group's items must run together: for barriers, local memory, sub-groups or printf's order.
    pub needs_groups: bool,
    /// Whether it reads local ids, group ids or the group size.
    pub sees_groups: bool,
    pub sees_sub_groups: bool,
    /// The dimensions in which it reads an id.
    pub sees_dimension: [bool; 3],
    pub prints: bool,
    /// Whether a work-item may spin in a loop until another acts. If both were lanes of one SIMD thread, that would
    /// deadlock.
    pub spins: bool,
    /// Whether it may follow a global pointer that derives from no buffer argument.
    pub finds_pointers: bool,
    /// Whether it has an atomic operation on memory that may be global.
    pub shares_atomics: bool,
    pub instructions: usize,
    pub branches: usize,
    /// The offsets of image formats and samplers.
    pub always_pinned: Vec<u32>,
    /// The offsets and types of integer arguments that multiply something: a stride, where one is 1.
    pub factors: Vec<(u32, Type)>,
}

impl Properties {
    pub fn of(unit: &Unit, kernel: &Kernel) -> Properties {
        use Special::*;
        let mut properties =
            Properties { sees_sub_groups: kernel.required_sub_group_size.is_some(), ..Properties::default() };
        let functions: Vec<&Function> =
            unit.reachable(kernel.function).into_iter().map(|id| unit.function(id)).collect();
        let mut callees_poll = false;
        for function in functions {
            properties.finds_pointers |= finds_pointers(function, kernel);
            properties.branches +=
                function.blocks.iter().filter(|block| matches!(block.terminator, Terminator::Branch(..))).count();
            for inst in function.insts().filter(|inst| !inst.op.is_probe()) {
                properties.instructions += 1;
                if let Op::Special(GlobalId(dimension) | LocalId(dimension) | GroupId(dimension)) = inst.op {
                    properties.sees_dimension[usize::from(dimension)] = true;
                }
                match inst.op {
                    Op::Barrier | Op::Base(Region::Local) => properties.needs_groups = true,
                    op if op.effects().joins_lanes => properties.sees_sub_groups = true,
                    Op::Special(SubGroupWidth | SubGroupId | Lane) => properties.sees_sub_groups = true,
                    Op::Special(LocalId(_) | GroupId(_) | LocalSize(_) | EnqueuedLocalSize(_)) => {
                        properties.sees_groups = true
                    }
                    Op::Printf { .. } => properties.prints = true,
                    Op::Atomic(..) => {
                        let space = function.ty(inst.args[0]).space();
                        properties.shares_atomics |= matches!(space, Some(Space::Global | Space::Generic));
                    }
                    _ => {}
                }
            }
            let polls_here = |inst: &Inst| polls(function, inst) || callees_poll && matches!(inst.op, Op::Call(_));
            if function.insts().any(polls_here) {
                properties.spins |= has_waiting_loop(function, polls_here);
                callees_poll = true;
            }
        }
        properties.needs_groups |= properties.sees_sub_groups || properties.prints;
        for arg in &kernel.args {
            let format = [offset_of!(ImageDescriptor, channel_order), offset_of!(ImageDescriptor, channel_type)];
            match arg.kind {
                ArgKind::Image(..) => properties.always_pinned.extend(format.map(|field| arg.offset + field as u32)),
                ArgKind::Sampler => properties.always_pinned.push(arg.offset),
                _ => {}
            }
        }
        properties.factors = factors(unit.function(kernel.function));
        properties
    }
}

/// Whether the function takes a global pointer from memory that the host can write, or from a by-value struct, or makes
/// one from an integer that is no other pointer's address.
fn finds_pointers(function: &Function, kernel: &Kernel) -> bool {
    let is_global = |&value: &Value| matches!(function.ty(value).space(), Some(Space::Global | Space::Generic));
    let is_in_struct = |offset| {
        kernel
            .args
            .iter()
            .any(|arg| arg.kind == ArgKind::Value && (arg.offset..arg.offset + arg.size).contains(&offset))
    };
    // An image's address is read from among the pushed constants.
    let has_images = || kernel.args.iter().any(|arg| matches!(arg.kind, ArgKind::Image(..)));
    let definitions = LazyCell::new(|| Definitions::new(function));
    function.insts().filter(|inst| inst.results.iter().any(is_global)).any(|inst| match inst.op {
        Op::Arg { offset } => is_in_struct(offset),
        Op::Load(_) | Op::Atomic(..) => {
            is_global(&inst.args[0]) || function.ty(inst.args[0]).space() == Some(Space::Constant) && !has_images()
        }
        Op::Convert(Conversion::Bits) => !is_address(function, &definitions, inst.args[0], ADDRESS_DEPTH),
        _ => false,
    })
}

/// Whether an integer is a pointer's address, after at most `depth` steps of arithmetic.
fn is_address(function: &Function, definitions: &Definitions, value: Value, depth: u32) -> bool {
    let Some(inst) = definitions.inst(function, value) else { return false };
    let is_one = |&arg: &Value| depth > 0 && is_address(function, definitions, arg, depth - 1);
    match inst.op {
        Op::Convert(Conversion::Bits) => function.ty(inst.args[0]).is_ptr(),
        Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or) => inst.args.iter().any(is_one),
        Op::Binary(BinaryOp::Sub) => is_one(&inst.args[0]) && !is_one(&inst.args[1]),
        _ => false,
    }
}

/// Whether the instruction can see another item's change to memory without making progress itself.
pub fn polls(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Load(flags) => flags.volatile && function.ty(inst.args[0]).space() != Some(Space::Private),
        Op::Atomic(AtomicOp::Add | AtomicOp::Sub | AtomicOp::FAdd, _) => function.bits(inst.args[1]) == Some(0),
        Op::Atomic(op, _) => op != AtomicOp::Store,
        _ => false,
    }
}

/// A loop waits if a branch in it depends on what it polls. One that retries a compare-and-exchange with the value
/// that it has just seen does not: some lane succeeds each time.
fn has_waiting_loop(function: &Function, polls: impl Fn(&Inst) -> bool) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let mut retries = vec![false; loops.all.len()];
    let mut polled = vec![false; function.value_count()];
    let in_loops = || cfg.order.iter().filter_map(|&block| Some((&function[block], loops.of(block)?)));
    // The blocks are visited twice, so that what is found late in a loop reaches its start over the back edge.
    for (block, id) in in_loops().chain(in_loops()) {
        for inst in &block.insts {
            retries[id.index()] |= matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _))
                && inst.args[1..].iter().all(|&arg| function.bits(arg).is_none());
            let depends = polls(inst) || inst.args.iter().any(|arg| polled[arg.index()]);
            inst.results.iter().for_each(|result| polled[result.index()] = depends);
        }
        for edge in block.terminator.edges() {
            function[edge.to]
                .params
                .iter()
                .zip(&edge.args)
                .for_each(|(param, arg)| polled[param.index()] |= polled[arg.index()]);
        }
    }
    in_loops().any(|(block, id)| {
        !retries[id.index()] && matches!(block.terminator, Terminator::Branch(on, _) if polled[on.index()])
    })
}

fn factors(function: &Function) -> Vec<(u32, Type)> {
    let definitions = Definitions::new(function);
    let argument = |value| {
        let mut inst = definitions.inst(function, value)?;
        if let Op::Convert(_) = inst.op {
            inst = definitions.inst(function, inst.args[0])?;
        }
        let (Op::Arg { offset }, ty @ (Type::I32 | Type::I64)) = (inst.op, function.ty(inst.results[0])) else {
            return None;
        };
        Some((offset, ty))
    };
    let products = function.insts().filter(|inst| inst.op == Op::Binary(BinaryOp::Mul));
    let mut factors: Vec<_> = products.flat_map(|inst| inst.args.iter().copied().filter_map(argument)).collect();
    factors.sort_unstable();
    factors.dedup();
    factors
}
