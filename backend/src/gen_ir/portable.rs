//! Settles the operations that offer a choice between a GPU's own hardware and portable code.

use super::{BinaryOp, Function, Inst, Op, TernaryOp, Type, UnaryOp, Value};

impl Op {
    /// Whether its last operands are portable values, one for each result.
    pub fn has_portable_values(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Op::Binary(Exp2Or | Log2Or | SinOr | SqrtOr | EstimateOr) | Op::Ternary(TernaryOp::DivideOr) | Op::FilterOr
        )
    }
}

impl Function {
    /// For a target with no such hardware: every estimate becomes its portable value, and quick operations exact ones.
    pub fn make_portable(&mut self) {
        for inst in self.blocks.iter_mut().flat_map(|block| &mut block.insts) {
            inst.op = match inst.op {
                Op::Binary(BinaryOp::QuickDiv) => Op::Binary(BinaryOp::FDiv),
                Op::Unary(UnaryOp::QuickSqrt) => Op::Unary(UnaryOp::Sqrt),
                op => op,
            };
        }
        if self.insts().any(|inst| inst.op.has_portable_values()) {
            self.take_portable_values(|_| true);
        }
    }

    /// Makes every portable value zero, so that the code which computes it is dead.
    pub fn drop_portable_values(&mut self) {
        let zero = self.constant(Type::F32, 0);
        for inst in
            self.blocks.iter_mut().flat_map(|block| &mut block.insts).filter(|inst| inst.op.has_portable_values())
        {
            let first = inst.args.len() - inst.results.len();
            inst.args[first..].fill(zero);
        }
    }

    /// Replaces each instruction that has portable values, and that `is_wanted` picks, with those.
    pub fn take_portable_values(&mut self, is_wanted: impl Fn(&Inst) -> bool) {
        let mut portable: Vec<Option<Value>> = vec![None; self.value_count()];
        for block in &mut self.blocks {
            for inst in block.insts.extract_if(.., |inst| inst.op.has_portable_values() && is_wanted(inst)) {
                let pairs = inst.results.iter().rev().zip(inst.args.iter().rev());
                pairs.for_each(|(result, &value)| portable[result.index()] = Some(value));
            }
        }
        // A portable value may itself be the result of such an instruction.
        self.map_uses(|value| std::iter::successors(Some(value), |at| portable[at.index()]).last().unwrap_or(value));
    }
}
