//! Chooses between the hardware's estimates and their portable values.
//!
//! An estimate is nearly always quicker. But the unit that makes them has an eighth of the lanes, so a loop that does
//! little else leaves the other units idle. There some sines are better computed as polynomials, beside the estimates.

use rustc_hash::FxHashSet;

use crate::gen_ir::analysis::cfg::{Cfg, Loops};
use crate::gen_ir::rewrite::simplify;
use crate::gen_ir::{BinaryOp, Function, Inst, Op, TernaryOp, UnaryOp, Value};

/// For how many cycles an estimate occupies its unit, where a plain instruction takes one.
const ESTIMATE_CYCLES: usize = 8;
/// How many more instructions a sine takes as a polynomial.
const POLYNOMIAL_CYCLES: usize = 10;

pub fn choose_estimates(function: &mut Function) {
    if !function.insts().any(|inst| inst.op.has_portable_values()) {
        return;
    }
    let mut estimated = function.clone();
    take_estimates(&mut estimated);
    let sines = sines_to_move(&estimated);
    if sines.is_empty() {
        *function = estimated;
    } else {
        function.take_portable_values(|inst| sines.contains(&inst.results[0]));
        take_estimates(function);
    }
}

/// Removes the portable code, so that later passes see the true size of each block.
fn take_estimates(function: &mut Function) {
    function.drop_portable_values();
    simplify(function, &|_, _| None);
}

fn sines_to_move(function: &Function) -> FxHashSet<Value> {
    let cfg = Cfg::new(function);
    if !cfg.is_reducible() {
        return FxHashSet::default();
    }
    let loops = Loops::new(function, &cfg);
    let mut bodies = vec![Vec::<&Inst>::new(); loops.all.len()];
    for &block in cfg.order.iter().filter(|&&block| !function[block].rare) {
        loops.of(block).inspect(|id| bodies[id.index()].extend(&function[block].insts));
    }
    let moved = |body: Vec<&Inst>| {
        let estimates = body.iter().filter(|inst| is_estimate(inst.op)).count();
        let sines = body.iter().filter(|inst| inst.op == Op::Binary(BinaryOp::SinOr)).map(|inst| inst.results[0]);
        // Most estimates come with one more instruction that scales their operand or result.
        let cycles = |moved: usize| {
            (ESTIMATE_CYCLES * (estimates - moved)).max(body.len() + estimates + POLYNOMIAL_CYCLES * moved)
        };
        let best = (0..=sines.clone().count()).min_by_key(|&moved| cycles(moved));
        Vec::from_iter(sines.take(best.unwrap_or(0)))
    };
    bodies.into_iter().flat_map(moved).collect()
}

fn is_estimate(op: Op) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Op::Binary(Exp2Or | Log2Or | SinOr | SqrtOr | QuickDiv)
            | Op::Unary(UnaryOp::Rsqrt | UnaryOp::QuickSqrt)
            | Op::Ternary(TernaryOp::DivideOr)
    )
}
