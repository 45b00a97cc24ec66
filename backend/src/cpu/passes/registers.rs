//! Keeps a small private array in registers, where lanes index it differently.
//!
//! A load becomes a tree of selections, and a store a selection for each element. That beats a gather and a scatter.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::{Analysis, Premises};
use crate::gen_ir::rewrite::canonical::canonicalise;
use crate::gen_ir::{BinaryOp, Conversion, Cursor, Function, Inst, Op, Predicate, SlotId, Type, Value, Values};

/// Each element is a parameter of every block until the function is simplified, so their product is bounded.
const MOST_PARAMETERS: usize = 1 << 14;

/// An array whose pointers are only offset, loaded from and stored to, in whole elements of one type.
#[derive(Default)]
struct Array {
    element: Option<Type>,
    escapes: bool,
    /// All constant offsets and scales, ORed together.
    offset_bits: u64,
    pointers: Vec<Value>,
}

pub fn promote_arrays(function: &mut Function, premises: Premises) {
    let room = u64::from(premises.isa.vector_registers / 2);
    if premises.variant.width == 1 || function.slots.iter().all(|slot| slot.bytes() > 8 * room) {
        return;
    }
    let (mut arrays, slot_of) = find_arrays(function);
    let length =
        |slot: SlotId, array: &Array| Some(function.slots[slot.index()].bytes() / u64::from(array.element?.bytes()));
    arrays.retain(|&slot, array| {
        let is_whole = |ty: Type| array.offset_bits.is_multiple_of(ty.bytes().into());
        !array.escapes
            && array.element.is_some_and(is_whole)
            && length(slot, array).is_some_and(|length| (1..=room).contains(&length))
    });
    if arrays.is_empty() {
        return;
    }
    let mut canonical = function.clone();
    let flow = canonicalise(&mut canonical);
    let shapes = Analysis::new(&canonical, flow, premises).uniformity;
    arrays.retain(|_, array| array.pointers.iter().any(|&pointer| !shapes[pointer].is_uniform()));
    let mut chosen = Vec::from_iter(
        arrays.iter().filter_map(|(&slot, array)| Some((slot, array.element?, length(slot, array)? as usize))),
    );
    chosen.sort_unstable();
    if chosen.iter().map(|(.., length)| length).sum::<usize>() * function.blocks.len() <= MOST_PARAMETERS {
        chosen.into_iter().for_each(|(slot, ty, length)| {
            promote(function, &|pointer| slot_of.get(&pointer) == Some(&slot), ty, length)
        });
    }
}

/// Each slot's uses, and the slot that each pointer points into. Blocks are in reverse post-order.
fn find_arrays(function: &Function) -> (FxHashMap<SlotId, Array>, FxHashMap<Value, SlotId>) {
    let (mut arrays, mut slot_of) = (FxHashMap::<SlotId, Array>::default(), FxHashMap::default());
    for block in &function.blocks {
        let mut seen = Vec::from_iter(block.terminator.uses());
        for inst in &block.insts {
            let slot = if let Op::Slot(slot) = inst.op {
                Some(slot)
            } else {
                inst.args.first().and_then(|arg| slot_of.get(arg).copied())
            };
            let Some((slot, array)) = slot.map(|slot| (slot, arrays.entry(slot).or_default())) else {
                seen.extend(&inst.args);
                continue;
            };
            seen.extend(inst.args.iter().skip(1));
            match inst.op {
                Op::Slot(_) | Op::Offset { .. } | Op::Convert(Conversion::Space) => {
                    if let Op::Offset { scale } = inst.op {
                        array.offset_bits |= function.signed(inst.args[1]).unwrap_or(1).wrapping_mul(scale) as u64;
                    }
                    array.pointers.push(inst.results[0]);
                    slot_of.insert(inst.results[0], slot);
                }
                Op::Load(flags) | Op::Store(flags) if !flags.volatile => {
                    let ty = function.ty(*inst.results.first().unwrap_or_else(|| &inst.args[1]));
                    array.escapes |= ty.is_ptr() || array.element.get_or_insert(ty).bytes() != ty.bytes();
                }
                _ => array.escapes = true,
            }
        }
        seen.iter()
            .filter_map(|value| slot_of.get(value))
            .for_each(|slot| arrays.entry(*slot).or_default().escapes = true);
    }
    (arrays, slot_of)
}

/// Replaces each pointer into the array with an element's index, and passes all elements from block to block.
fn promote(function: &mut Function, is_own: &dyn Fn(Value) -> bool, ty: Type, length: usize) {
    let (mut indices, mut replacements) = (FxHashMap::default(), FxHashMap::default());
    for block in function.block_ids() {
        let element =
            |_| if block == Function::ENTRY { function.constant(ty, 0) } else { function.add_param(block, ty) };
        let mut elements = Vec::from_iter((0..length).map(element));
        for inst in std::mem::take(&mut function[block].insts) {
            let mut cursor = Cursor { function, block, loc: inst.loc };
            match inst.op {
                Op::Load(_) | Op::Store(_) if is_own(inst.args[0]) => {
                    let loaded = access(&mut cursor, &inst, indices[&inst.args[0]], &mut elements);
                    replacements.extend(inst.results.iter().copied().zip(loaded));
                }
                _ if !inst.results.first().is_some_and(|&result| is_own(result)) => cursor.keep(inst),
                op => {
                    let start =
                        inst.args.first().map_or_else(|| cursor.constant(Type::I32, 0), |pointer| indices[pointer]);
                    let index = if let Op::Offset { scale } = op {
                        advanced(&mut cursor, start, inst.args[1], scale, ty)
                    } else {
                        start
                    };
                    indices.insert(inst.results[0], index);
                }
            }
        }
        function[block].terminator.edges_mut().iter_mut().for_each(|edge| edge.args.extend(elements.iter().copied()));
    }
    // What is loaded from a one-element array may be a value that is replaced in turn.
    function.map_uses(|value| {
        std::iter::successors(Some(value), |value| replacements.get(value).copied()).last().unwrap_or(value)
    });
}

fn advanced(cursor: &mut Cursor, start: Value, count: Value, scale: i64, ty: Type) -> Value {
    let size = i64::from(ty.bytes());
    let step = match cursor.function.signed(count) {
        Some(count) => cursor.constant(Type::I32, (count.wrapping_mul(scale) / size) as u64),
        None => {
            let count = cursor.convert(Conversion::Trunc, count, Type::I32);
            cursor.binary_with(BinaryOp::Mul, count, (scale / size) as u64)
        }
    };
    cursor.binary(BinaryOp::Add, start, step)
}

/// Makes a load or a store, and gives what is loaded.
fn access(cursor: &mut Cursor, inst: &Inst, first: Value, elements: &mut [Value]) -> Values {
    let ty = cursor.ty(elements[0]);
    let test = |cursor: &mut Cursor, value, wanted: usize| {
        let wanted = cursor.constant(Type::I32, wanted as u64);
        cursor.op(Op::Compare(Predicate::Eq), &[value, wanted], Type::Bool)
    };
    for (field, &value) in (0..).zip(&inst.args[1..]) {
        let (index, value) = (cursor.binary_with(BinaryOp::Add, first, field), cursor.reinterpret(value, ty));
        for (place, element) in elements.iter_mut().enumerate() {
            let is_named = test(cursor, index, place);
            *element = cursor.op(Op::Select, &[is_named, value, *element], ty);
        }
    }
    let load = |(field, &result): (u64, &Value)| {
        let (index, mut left, mut bit) = (cursor.binary_with(BinaryOp::Add, first, field), elements.to_vec(), 1);
        while left.len() > 1 {
            let masked = cursor.binary_with(BinaryOp::And, index, bit);
            let is_clear = test(cursor, masked, 0);
            left = left
                .chunks(2)
                .map(|pair| cursor.op(Op::Select, &[is_clear, pair[0], pair[pair.len() - 1]], ty))
                .collect();
            bit *= 2;
        }
        cursor.reinterpret(left[0], cursor.ty(result))
    };
    (0..).zip(&inst.results).map(load).collect()
}
