//! Rewrites each access whose address differs between lanes as `uniform root + 32-bit offset + constant`.
//!
//! An access stays within its object. While objects are smaller than 2 GiB, its offset is therefore known from the
//! low 32 bits alone, and in those bits sign extension, zero extension and truncation all do nothing. So an `int`,
//! `uint` or `size_t` index gives the same block access, with no proof that it does not wrap and no test.
//!
//! The root must be a pointer that the kernel was given, and not just any uniform one: LLVM turns `p[u + v]` into
//! `(p + u)[v]`, where `p + u` may lie any distance outside the object.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::address::is_small;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::analysis::uniformity::Uniformity;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::analysis::roots::Roots;
use crate::gen_ir::{
    BinaryOp, BlockId, Conversion, Definitions, Function, Inst, Loc, Op, Region, Space, Type, Value, Values,
};

const MAX_DISPLACEMENT: i32 = 1 << 24;
/// The most bytes that one index into a small table may add.
const MAX_TABLE_STEP: u64 = 4096;

pub fn narrow_addresses(function: &mut Function, flow: &Flow, uniformity: &Uniformity, narrow: bool) {
    let source = function.clone();
    let definitions = Definitions::new(&source);
    let op_of = |value| definitions.inst(&source, value).map(|inst| inst.op);
    let is_root = |value: Value| match definitions.inst(&source, value) {
        Some(Inst { op: Op::Offset { .. }, args, .. }) => {
            op_of(args[0]) == Some(Op::Base(Region::Local)) && matches!(op_of(args[1]), Some(Op::Arg { .. }))
        }
        _ => false,
    };
    let roots = Roots::new(&source, &flow.cfg, is_root);
    let mut narrower = Narrower {
        source: &source,
        function,
        flow,
        definitions: &definitions,
        roots: &roots,
        known: FxHashMap::default(),
        added: FxHashMap::default(),
    };
    let mut addresses = FxHashMap::default();
    for pointer in source.insts().filter(|inst| inst.op.effects().accesses).map(|inst| inst.args[0]) {
        let root = roots.of(pointer);
        // An address that is counted from null is not an offset in an object.
        let is_object = uniformity[root].is_uniform() && source.bits(root).is_none();
        let is_new = !uniformity[pointer].is_uniform() && !addresses.contains_key(&pointer);
        if is_new && is_object && is_small(source.ty(root), narrow) {
            let (root, offset) =
                narrower.in_table(pointer, uniformity).unwrap_or_else(|| (root, narrower.low(pointer)));
            addresses.insert(pointer, narrower.address(pointer, root, offset));
        }
    }
    let mut added = narrower.added;
    for block in &mut function.blocks {
        let old = std::mem::take(&mut block.insts);
        block.insts.extend(block.params.iter().flat_map(|param| added.remove(param)).flatten());
        for mut inst in old {
            if inst.op.effects().accesses {
                inst.args[0] = addresses.get(&inst.args[0]).copied().unwrap_or(inst.args[0]);
            }
            let results = inst.results.clone();
            block.insts.push(inst);
            block.insts.extend(results.iter().flat_map(|result| added.remove(result)).flatten());
        }
    }
}

/// `term * scale + constant`, modulo 2^32.
#[derive(Clone, Copy)]
struct Linear {
    term: Option<Value>,
    scale: i32,
    constant: i32,
}

impl Linear {
    fn of(term: Value) -> Linear {
        Linear { term: Some(term), scale: 1, constant: 0 }
    }

    fn constant(constant: i32) -> Linear {
        Linear { term: None, scale: 0, constant }
    }

    fn times(self, factor: i32) -> Linear {
        let scale = self.scale.wrapping_mul(factor);
        Linear { term: self.term.filter(|_| scale != 0), scale, constant: self.constant.wrapping_mul(factor) }
    }
}

struct Narrower<'a> {
    source: &'a Function,
    function: &'a mut Function,
    flow: &'a Flow,
    definitions: &'a Definitions,
    roots: &'a Roots,
    /// The low 32 bits of an integer, or of a pointer's distance from its root.
    known: FxHashMap<Value, Linear>,
    /// New instructions, by the value whose definition they follow.
    added: FxHashMap<Value, Vec<Inst>>,
}

impl Narrower<'_> {
    fn add(&mut self, after: Value, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.function.add_value(ty);
        let inst = Inst { op, args: args.into(), results: [result][..].into(), loc: Loc::default() };
        self.added.entry(after).or_default().push(inst);
        result
    }

    fn binary_with(&mut self, after: Value, op: BinaryOp, a: Value, b: i32) -> Value {
        let b = self.function.constant(Type::I32, b as u64);
        self.add(after, Op::Binary(op), &[a, b], Type::I32)
    }

    fn value(&mut self, after: Value, linear: Linear) -> Value {
        let Some(term) = linear.term else { return self.function.constant(Type::I32, linear.constant as u64) };
        let scaled = self.binary_with(after, BinaryOp::Mul, term, linear.scale);
        self.binary_with(after, BinaryOp::Add, scaled, linear.constant)
    }

    /// The whole of a value's low bits, computed right after the value.
    fn whole(&mut self, value: Value) -> Value {
        let linear = self.low(value);
        self.value(value, linear)
    }

    /// For a pointer a short and bounded way from a uniform one, that uniform pointer and the distance.
    fn in_table(&mut self, pointer: Value, uniformity: &Uniformity) -> Option<(Value, Linear)> {
        let (mut start, mut steps) = (pointer, Vec::new());
        while !uniformity[start].is_uniform() {
            let &Inst { op: Op::Offset { scale }, ref args, .. } = self.definitions.inst(self.source, start)? else {
                return None;
            };
            let most = if let Shape::AtMost(bound) = uniformity[args[1]] {
                bound.into()
            } else {
                self.source.signed(args[1])?
            };
            most.checked_mul(scale).filter(|bytes| bytes.unsigned_abs() <= MAX_TABLE_STEP)?;
            steps.push((args[1], scale as i32));
            start = args[0];
        }
        let add = |sum, (index, scale)| {
            let step = self.low(index).times(scale);
            self.sum(pointer, sum, step)
        };
        Some((start, steps.into_iter().fold(Linear::constant(0), add)))
    }

    fn address(&mut self, pointer: Value, mut root: Value, offset: Linear) -> Value {
        let ty = Some(self.source.ty(pointer)).filter(|ty| ty.space() == Some(Space::Private));
        let ty = ty.unwrap_or(self.source.ty(root));
        if ty != self.source.ty(root) {
            root = self.add(pointer, Op::Convert(Conversion::Space), &[root], ty);
        }
        let displacement =
            if (-MAX_DISPLACEMENT..MAX_DISPLACEMENT).contains(&offset.constant) { offset.constant } else { 0 };
        let index = self.value(pointer, Linear { constant: offset.constant - displacement, ..offset });
        let displacement = self.function.constant(Type::I64, i64::from(displacement) as u64);
        let indexed = self.add(pointer, Op::Offset { scale: 1 }, &[root, index], ty);
        self.add(pointer, Op::Offset { scale: 1 }, &[indexed, displacement], ty)
    }

    fn sum(&mut self, after: Value, a: Linear, b: Linear) -> Linear {
        let constant = a.constant.wrapping_add(b.constant);
        let (Some(_), Some(_)) = (a.term, b.term) else {
            return Linear { constant, ..if a.term.is_some() { a } else { b } };
        };
        let scale = greatest_common_divisor(a.scale.unsigned_abs(), b.scale.unsigned_abs()) as i32;
        let [a, b] =
            [a, b].map(|it| self.value(after, Linear { scale: it.scale.wrapping_div(scale), constant: 0, ..it }));
        Linear { term: Some(self.add(after, Op::Binary(BinaryOp::Add), &[a, b], Type::I32)), scale, constant }
    }

    fn low(&mut self, value: Value) -> Linear {
        if let Some(&linear) = self.known.get(&value) {
            return linear;
        }
        let ty = self.source.ty(value);
        if ty.is_ptr() && self.roots.of(value) == value {
            return Linear::constant(0);
        }
        if let Some(bits) = self.source.bits(value) {
            return Linear::constant(bits as i32);
        }
        let linear = match self.definitions.inst(self.source, value) {
            Some(inst) => self.look_through(inst, value),
            None if ty == Type::I32 => None,
            None => self.parameter(value),
        };
        let linear = linear.unwrap_or_else(|| match ty {
            Type::I32 => Linear::of(value),
            _ => Linear::of(self.add(value, Op::Convert(Conversion::Trunc), &[value], Type::I32)),
        });
        self.known.insert(value, linear);
        linear
    }

    fn look_through(&mut self, inst: &Inst, value: Value) -> Option<Linear> {
        let args = &inst.args;
        Some(match inst.op {
            Op::Offset { scale } => {
                let (base, index) = (self.low(args[0]), self.low(args[1]));
                self.sum(value, base, index.times(scale as i32))
            }
            Op::Convert(Conversion::Space | Conversion::Trunc | Conversion::ZExt | Conversion::SExt) => {
                if self.source.ty(args[0]).bits() >= 32 {
                    self.low(args[0])
                } else {
                    Linear::of(self.add(value, inst.op, args, Type::I32))
                }
            }
            Op::Select if self.source.ty(value) != Type::I32 => {
                let [yes, no] = [args[1], args[2]].map(|arm| self.whole(arm));
                Linear::of(self.add(value, Op::Select, &[args[0], yes, no], Type::I32))
            }
            Op::Binary(op) => self.binary(op, value, args[0], args[1])?,
            _ => return None,
        })
    }

    fn binary(&mut self, op: BinaryOp, value: Value, a: Value, b: Value) -> Option<Linear> {
        use BinaryOp::*;
        let wide = self.source.ty(value) == Type::I64;
        Some(match (op, self.source.bits(b)) {
            (Add | Sub, _) => {
                let (a, b) = (self.low(a), self.low(b));
                self.sum(value, a, b.times(if op == Sub { -1 } else { 1 }))
            }
            (Mul, Some(factor)) => self.low(a).times(factor as i32),
            (Shl, Some(shift)) => self.low(a).times(1_i32.checked_shl(shift as u32).unwrap_or(0)),
            (And, Some(mask)) if (mask as u32 | self.clear_bits(a)) == u32::MAX => self.low(a),
            (Or, Some(bits)) if bits as u32 & !self.clear_bits(a) == 0 => {
                let a = self.low(a);
                self.sum(value, a, Linear::constant(bits as i32))
            }
            (AShr | LShr, Some(shift @ 1..=32)) if wide => self.shifted_down(a, shift)?,
            (Mul | And | Or | Xor, _) if wide => {
                let args = [a, b].map(|arg| self.whole(arg));
                Linear::of(self.add(value, Op::Binary(op), &args, Type::I32))
            }
            _ => return None,
        })
    }

    /// The low bits that are known to be zero.
    fn clear_bits(&mut self, value: Value) -> u32 {
        let Linear { scale, constant, .. } = self.low(value);
        !constant as u32 & u32::MAX.checked_shr(32 - scale.trailing_zeros()).unwrap_or(0)
    }

    /// LLVM sign-extends within a 64-bit value by shifting up and down, and may add a constant in between.
    fn shifted_down(&mut self, value: Value, shift: u64) -> Option<Linear> {
        let inst = self.definitions.inst(self.source, value)?;
        let (Op::Binary(op), Some(bits)) = (inst.op, self.source.bits(*inst.args.last()?)) else { return None };
        let exact = u64::from(bits.trailing_zeros()) >= shift;
        match op {
            BinaryOp::Shl if bits >= shift => {
                Some(self.low(inst.args[0]).times(1_i32.checked_shl((bits - shift) as u32)?))
            }
            BinaryOp::Mul if exact => Some(self.low(inst.args[0]).times((bits >> shift) as i32)),
            BinaryOp::Add if exact => {
                let linear = self.shifted_down(inst.args[0], shift)?;
                Some(Linear { constant: linear.constant.wrapping_add((bits >> shift) as i32), ..linear })
            }
            _ => None,
        }
    }

    /// Gives a 64-bit parameter a 32-bit twin. A function's own parameters cannot have one.
    fn parameter(&mut self, param: Value) -> Option<Linear> {
        let block = self.definitions.block(param).filter(|&block| block != Function::ENTRY)?;
        let index = self.source[block].params.iter().position(|&other| other == param)?;
        let twin = self.function.add_param(block, Type::I32);
        let twin_index = self.function[block].params.len() - 1;
        self.known.insert(param, Linear::of(twin));
        // Finding an argument may add further twins to this block, so take the places first.
        let sources = self.flow.cfg.predecessors(block);
        for &source in sources {
            self.edge_args(source, block).push(twin);
        }
        for &source in sources {
            let arg = self.edge_args(source, block)[index];
            let low = self.whole(arg);
            self.edge_args(source, block)[twin_index] = low;
        }
        Some(Linear::of(twin))
    }

    fn edge_args(&mut self, from: BlockId, to: BlockId) -> &mut Values {
        let mut edges = self.function[from].terminator.edges_mut().iter_mut();
        &mut edges.find(|edge| edge.to == to).expect("a predecessor has an edge").args
    }
}

fn greatest_common_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
