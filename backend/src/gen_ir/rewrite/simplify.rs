//! Cleans up after a target has specialised or rewritten a function: folds constants and branches, merges equal
//! computations, and prunes what is left over. LLVM has done the heavy optimisation before lowering.

use rustc_hash::FxHashMap;

use super::{fold, prune};
use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::{BinaryOp, BlockId, Conversion, Function, Inst, Op, Region, Terminator, Type, Value, Values};

/// The bits of a pushed constant, given its offset and type, where they are known.
pub type KnownArgs<'a> = &'a dyn Fn(u32, Type) -> Option<u64>;

pub fn simplify(function: &mut Function, known_args: KnownArgs) {
    loop {
        let cfg = Cfg::new(function);
        let mut simplifier = Simplifier {
            replacements: vec![None; function.value_count()],
            definitions: vec![None; function.value_count()],
            available: FxHashMap::default(),
            function,
            known_args,
        };
        let folded_branch = simplifier.run(&cfg);
        if !(prune::prune(function) | folded_branch) {
            return;
        }
    }
}

/// A pure operation of up to three operands, and its result's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    args: [Value; 3],
    ty: Type,
}

impl Expression {
    fn of(inst: &Inst, ty: Type) -> Expression {
        let args = std::array::from_fn(|index| inst.args.get(index).copied().unwrap_or(Value(u32::MAX)));
        Expression { op: inst.op, args, ty }
    }
}

struct Simplifier<'a> {
    function: &'a mut Function,
    known_args: KnownArgs<'a>,
    replacements: Vec<Option<Value>>,
    definitions: Vec<Option<Expression>>,
    available: FxHashMap<Expression, (Value, BlockId)>,
}

impl Simplifier<'_> {
    /// Returns whether a branch became a jump.
    fn run(&mut self, cfg: &Cfg) -> bool {
        let mut folded_branch = false;
        let mut reached = vec![false; self.function.blocks.len()];
        reached[0] = true;
        for &block in &cfg.order {
            if !reached[block.index()] {
                continue;
            }
            let mut insts = std::mem::take(&mut self.function[block].insts);
            insts.retain_mut(|inst| self.visit(inst, block, cfg));
            self.function[block].insts = insts;
            let replacements = &self.replacements;
            self.function[block].terminator.map_uses(|value| replaced(replacements, value));
            folded_branch |= self.fold_branch(block);
            self.function[block].successors().for_each(|to| reached[to.index()] = true);
        }
        folded_branch
    }

    fn fold_branch(&mut self, block: BlockId) -> bool {
        let Terminator::Branch(condition, edges) = &self.function[block].terminator else { return false };
        let taken = match self.function.bits(*condition) {
            Some(bits) => usize::from(bits == 0),
            None if edges[0] == edges[1] => 0,
            None => return false,
        };
        self.function[block].terminator = Terminator::Jump(edges[taken].clone());
        true
    }

    /// Returns whether the instruction stays.
    fn visit(&mut self, inst: &mut Inst, block: BlockId, cfg: &Cfg) -> bool {
        inst.args.iter_mut().for_each(|arg| *arg = replaced(&self.replacements, *arg));
        self.read_pushed_constant(inst);
        if !inst.op.is_pure() {
            return true;
        }
        let result = inst.results[0];
        let ty = self.function.ty(result);
        let folded = self.fold(inst, ty);
        let expression = Expression::of(inst, ty);
        let earlier = || self.available.get(&expression).filter(|(_, home)| cfg.dominates(*home, block));
        if let Some(value) = folded.or_else(|| earlier().map(|(value, _)| *value)) {
            let is_exact = self.function.is_exact(value) && (folded.is_some() || self.function.is_exact(result));
            self.function.set_exact(value, is_exact);
            self.replacements[result.index()] = Some(value);
            return false;
        }
        self.available.insert(expression, (result, block));
        self.definitions[result.index()] = Some(expression);
        true
    }

    fn definition(&self, value: Value) -> Option<Expression> {
        *self.definitions.get(value.index())?
    }

    /// Turns a load from a fixed place among the pushed constants into a read of that constant.
    fn read_pushed_constant(&self, inst: &mut Inst) {
        if let (Op::Load(flags), &[result]) = (inst.op, inst.results.as_slice())
            && u32::from(flags.align) >= self.function.ty(result).bytes()
            && let Some(offset) = self.offset_in_args(inst.args[0])
        {
            inst.op = Op::Arg { offset };
            inst.args = Values::new();
        }
    }

    fn offset_in_args(&self, mut pointer: Value) -> Option<u32> {
        let mut offset = 0_i64;
        loop {
            let Expression { op, args, .. } = self.definition(pointer)?;
            match op {
                Op::Base(Region::Args) => return u32::try_from(offset).ok().filter(|&offset| offset < 1 << 20),
                Op::Offset { scale } => {
                    offset = offset.checked_add(self.function.signed(args[1])?.checked_mul(scale)?)?
                }
                _ => return None,
            }
            pointer = args[0];
        }
    }

    /// An existing value that equals the instruction's result. May instead rewrite the instruction in place.
    fn fold(&mut self, inst: &mut Inst, ty: Type) -> Option<Value> {
        let bits = |index: usize| self.function.bits(inst.args[index]);
        let constant = match inst.op {
            Op::Binary(op) => return self.fold_binary(op, inst, ty),
            Op::Convert(conversion) => return self.fold_conversion(conversion, inst, ty),
            Op::Select => return self.fold_select(inst, ty),
            Op::Offset { scale } => return (scale == 0 || bits(1) == Some(0)).then_some(inst.args[0]),
            Op::Compare(predicate) => {
                fold::compare(predicate, self.function.ty(inst.args[0]), bits(0)?, bits(1)?)?.into()
            }
            Op::Arg { offset } => (self.known_args)(offset, ty)?,
            _ => return None,
        };
        Some(self.function.constant(ty, constant))
    }

    fn fold_select(&self, inst: &mut Inst, ty: Type) -> Option<Value> {
        let &[condition, yes, no] = inst.args.as_slice() else { return None };
        match [condition, yes, no].map(|value| self.function.bits(value)) {
            [Some(0), ..] => Some(no),
            [Some(_), ..] => Some(yes),
            [_, Some(1), Some(0)] if ty == Type::Bool => Some(condition),
            [_, Some(1), _] if ty == Type::Bool => become_logic(inst, BinaryOp::Or, [condition, no]),
            [_, _, Some(0)] if ty == Type::Bool => become_logic(inst, BinaryOp::And, [condition, yes]),
            _ => (yes == no).then_some(yes),
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, inst: &mut Inst, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        if matches!(op, Add | Mul | And | Or | Xor) && self.function.bits(inst.args[0]).is_some() {
            inst.args.swap(0, 1);
        }
        let (a, b) = (inst.args[0], self.function.bits(inst.args[1])?);
        if let Some(a) = self.function.bits(a) {
            return Some(self.function.constant(ty, fold::binary(op, ty, a, b)?));
        }
        let ones = ty.truncate(u64::MAX);
        let (op, operand) = match (op, b) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | SDiv | UDiv, 1) => return Some(a),
            (Mul | And, 0) | (SRem | URem, 1) => return Some(self.function.constant(ty, 0)),
            (And, _) if b == ones => return Some(a),
            (Or, _) if b == ones => return Some(inst.args[1]),
            (UDiv, _) if b.is_power_of_two() => (LShr, b.trailing_zeros().into()),
            (URem, _) if b.is_power_of_two() => (And, b - 1),
            _ => return None,
        };
        inst.op = Op::Binary(op);
        inst.args[1] = self.function.constant(ty, operand);
        None
    }

    fn fold_conversion(&mut self, conversion: Conversion, inst: &mut Inst, ty: Type) -> Option<Value> {
        use Conversion::*;
        let from = self.function.ty(inst.args[0]);
        if let Some(bits) = self.function.bits(inst.args[0]) {
            return Some(self.function.constant(ty, fold::convert(conversion, from, bits)?));
        }
        let Expression { op: Op::Convert(inner), args: [source, ..], .. } = self.definition(inst.args[0])? else {
            return None;
        };
        let source_ty = self.function.ty(source);
        let combined = match (inner, conversion) {
            (ZExt | SExt, Trunc) | (Bits, Bits) if source_ty == ty => return Some(source),
            (ZExt | SExt, Trunc) if source_ty.bits() < ty.bits() => inner,
            (ZExt | SExt | Trunc, Trunc) => Trunc,
            (ZExt, ZExt | SExt) | (SExt, SExt) => inner,
            _ => return None,
        };
        inst.op = Op::Convert(combined);
        inst.args[0] = source;
        None
    }
}

fn become_logic(inst: &mut Inst, op: BinaryOp, args: [Value; 2]) -> Option<Value> {
    (inst.op, inst.args) = (Op::Binary(op), args[..].into());
    None
}

fn replaced(replacements: &[Option<Value>], value: Value) -> Value {
    replacements.get(value.index()).copied().flatten().unwrap_or(value)
}
