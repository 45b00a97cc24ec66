//! Finds the loads and stores of global memory whose lanes lie apart, for a target that has no shapes of its own.

use rustc_hash::FxHashMap;

use super::shape::Shape;
use super::uniformity::{Among, Uniformity};
use crate::cpu::variant::Variant;
use crate::gen_ir::analysis::order::Order;
use crate::gen_ir::rewrite::canonical::canonicalise;
use crate::gen_ir::{Block, FuncId, Function, Inst, Op, Space};
use crate::unit::{Kernel, Unit};

/// Lanes that are no further apart than this share a GPU's smallest transfers.
const NEIGHBOUR_BYTES: u64 = 16;

/// Gives `found` each such access of a kernel, for `width` lanes along dimension 0.
pub fn scattered_accesses(unit: &Unit, kernel: &Kernel, width: u32, mut found: impl FnMut(&Block, &Inst)) {
    let variant = Variant { aligned: true, ..Variant::plain(width) };
    let mut param_shapes = FxHashMap::from_iter([(kernel.function, Vec::new())]);
    for id in unit.reachable(kernel.function).into_iter().rev() {
        let mut function = unit.function(id).clone();
        let flow = canonicalise(&mut function);
        let order = Order::new(&function, &flow);
        let shapes = Uniformity::new(&function, &flow, &order, &variant, Among::Lanes, &param_shapes[&id]);
        note_argument_shapes(&function, &shapes, &mut param_shapes);
        for block in &function.blocks {
            block
                .insts
                .iter()
                .filter(|inst| is_scattered(&function, &shapes, inst))
                .for_each(|inst| found(block, inst));
        }
    }
}

fn is_scattered(function: &Function, shapes: &Uniformity, inst: &Inst) -> bool {
    let values = match inst.op {
        Op::Load(_) => &inst.results[..],
        Op::Store(_) => &inst.args[1..],
        _ => return false,
    };
    let bytes = values.len() as u64 * u64::from(function.ty(values[0]).bytes());
    let shape = shapes[inst.args[0]];
    !matches!(function.ty(inst.args[0]).space(), Some(Space::Private | Space::Local))
        && shape.hint().map_or(shape == Shape::Varying, |stride| stride.unsigned_abs() > bytes.max(NEIGHBOUR_BYTES))
}

/// Narrows each callee's parameters to the shapes that all its calls agree on.
pub fn note_argument_shapes(
    function: &Function,
    shapes: &Uniformity,
    param_shapes: &mut FxHashMap<FuncId, Vec<Shape>>,
) {
    for inst in function.insts() {
        if let Op::Call(callee) = inst.op {
            let shapes = inst.args.iter().map(|&arg| shapes[arg]);
            let agreed = param_shapes.entry(callee).or_insert_with(|| shapes.clone().collect());
            agreed.iter_mut().zip(shapes).for_each(|(agreed, shape)| *agreed = agreed.meet(shape));
        }
    }
}
