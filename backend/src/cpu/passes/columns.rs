//! Stores local memory by columns, where lanes mostly step down a column or along a diagonal of a table in it.
//!
//! All of local memory is taken as rows of one length, the *pitch*, and is transposed. Lanes whose addresses are a pitch
//! apart then touch neighbouring words. Pointers keep their values, and only the addresses of accesses change, so no pointer
//! may leave the kernel's function.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::access::Method;
use crate::cpu::analysis::address::Address;
use crate::cpu::analysis::{Analysis, Premises};
use crate::gen_ir::rewrite::simplify;
use crate::gen_ir::{BinaryOp, Conversion, Cursor, Function, Inst, Op, Region, Space, Special, Type, Value};

const LOCAL: Type = Type::Ptr(Space::Local);
const WORD: i64 = 4;
/// Rows are counted from this far below the first, as an inactive lane 0 may have an address there.
const SPARE_ROWS: i64 = 64;
/// What a gather costs, in plain accesses.
const GATHER: f32 = 10.0;
/// Transposing must save this share of the accesses' cost, as it adds arithmetic to each.
const LEAST_SAVING: f32 = 0.3;

/// Returns whether it has changed the function.
pub fn transpose_local(function: &mut Function, analysis: &Analysis, premises: Premises) -> bool {
    let Some(bytes) = premises.variant.assumed.local_bytes.filter(|_| !premises.variant.has_bundles()) else {
        return false;
    };
    let Some(layout) = accesses(function, analysis).and_then(|accesses| Layout::best(&accesses, bytes.into())) else {
        return false;
    };
    let place = |pointer| {
        let address = analysis.address(function, pointer);
        (pointer, (address, address.shape(&analysis.uniformity.shapes).stride()))
    };
    let is_local = |inst: &&Inst| inst.op.effects().accesses && function.ty(inst.args[0]) == LOCAL;
    let places = FxHashMap::from_iter(function.insts().filter(is_local).map(|inst| place(inst.args[0])));
    function.rewrite(|cursor, inst| {
        let &(address, stride) = places.get(inst.args.first().filter(|_| inst.op.effects().accesses)?)?;
        let mut moved = inst.clone();
        moved.args[0] = layout.pointer(cursor, address, stride);
        cursor.keep(moved);
        Some(Default::default())
    });
    simplify(function, &|_, _| None);
    true
}

struct Access {
    stride: Option<i64>,
    /// What it costs as it is, and how often it runs.
    cost: f32,
    weight: f32,
}

/// `None` unless local memory is reached only by accesses to single words.
fn accesses(function: &Function, analysis: &Analysis) -> Option<Vec<Access>> {
    function.insts().find(|inst| inst.op == Op::Base(Region::Local))?;
    let mut accesses = Vec::new();
    for block in function.block_ids() {
        for inst in &function[block].insts {
            let is_local = |value: &Value| function.ty(*value) == LOCAL;
            match inst.op {
                _ if !inst.args.iter().any(is_local) => {}
                Op::Offset { .. } | Op::Select | Op::Compare(_) => {}
                Op::Load(flags) | Op::Store(flags) => {
                    let (message, shape, method) = analysis.access(function, inst);
                    if (message.count, message.element) != (1, 4) || flags.align < 4 {
                        return None;
                    }
                    let cost = match method {
                        Method::Block { fields } => GATHER.min(fields.abs() as f32),
                        Method::Scattered => GATHER,
                        _ => 1.0,
                    };
                    let weight = 8_f32.powi(analysis.flow.loops.depth(block) as i32);
                    accesses.push(Access { stride: shape.stride(), cost, weight });
                }
                _ => return None,
            }
        }
    }
    Some(accesses)
}

struct Layout {
    /// The lanes' stride, in bytes, that becomes one word upwards.
    stride: i64,
    /// The words in a column. It is odd, so that a row's words fall into different cache sets.
    height: i64,
}

impl Layout {
    fn best(accesses: &[Access], bytes: i64) -> Option<Layout> {
        let cost = |stride: i64| {
            let each = |access: &Access| match access.stride {
                Some(own) if own == 0 || own == stride => 1.0,
                Some(own) if own == -stride => 1.5,
                _ => GATHER,
            };
            accesses.iter().map(|access| each(access) * access.weight).sum::<f32>()
        };
        let fits = |&stride: &i64| stride % WORD == 0 && (4 * WORD..=bytes / 4).contains(&stride.abs());
        let mut strides = Vec::from_iter(accesses.iter().filter_map(|access| access.stride).filter(fits));
        strides.sort_unstable();
        strides.dedup();
        let stride = strides.into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?;
        let before: f32 = accesses.iter().map(|access| access.cost * access.weight).sum();
        (cost(stride) < (1.0 - LEAST_SAVING) * before)
            .then_some(Layout { stride, height: (bytes / stride.abs() + 1) | 1 })
    }

    /// Where the word at `address` now lies. `stride` is the address's, if it is affine.
    fn pointer(&self, cursor: &mut Cursor, address: Address, stride: Option<i64>) -> Value {
        use BinaryOp::*;
        let (pitch, start) = (self.stride.abs(), cursor.op(Op::Base(Region::Local), &[], LOCAL));
        let [base, origin] = [address.base, start].map(|pointer| cursor.convert(Conversion::Bits, pointer, Type::I64));
        let distance = cursor.binary(Sub, base, origin);
        let distance = cursor.convert(Conversion::Trunc, distance, Type::I32);
        let distance = address.index.map_or(distance, |index| cursor.binary(Add, distance, index));
        let mut offset = cursor.binary_with(Add, distance, (address.displacement + SPARE_ROWS * pitch) as u64);

        // Lanes that share a column are placed through lane 0.
        let step = stride.filter(|stride| stride.abs() == pitch).map(|stride| stride / pitch);
        let lane = cursor.op(Op::Special(Special::Lane), &[], Type::I32);
        if let Some(step) = step {
            let to_first = cursor.binary_with(Mul, lane, (-step * pitch) as u64);
            offset = cursor.binary(Add, offset, to_first);
        }
        let (mut row, column) = match pitch.count_ones() {
            1 => (
                cursor.binary_with(LShr, offset, pitch.ilog2().into()),
                cursor.binary_with(And, offset, pitch as u64 - 1),
            ),
            _ => (cursor.binary_with(UDiv, offset, pitch as u64), cursor.binary_with(URem, offset, pitch as u64)),
        };
        if let Some(step) = step {
            let further = cursor.binary_with(Mul, lane, step as u64);
            row = cursor.binary(Add, row, further);
        }
        let (direction, top) = if self.stride > 0 { (WORD, 0) } else { (-WORD, (self.height - 1) * WORD) };
        let [down, across] =
            [(row, direction), (column, self.height)].map(|(it, by)| cursor.binary_with(Mul, it, by as u64));
        let index = cursor.binary(Add, down, across);
        let pointer = cursor.offset(start, index, 1);
        cursor.offset_by(pointer, top - SPARE_ROWS * direction)
    }
}
