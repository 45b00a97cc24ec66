//! Writes Gen IR through a shared reference, so that the checks' expressions can nest.

use std::cell::{Cell, RefCell, RefMut};

use crate::gen_ir::BinaryOp::*;
use crate::gen_ir::{
    BinaryOp, BlockId, Conversion, Cursor, Edge, Function, Loc, MemoryFlags, Op, Predicate, Special, Terminator, Type,
    Value, Values,
};

pub struct Code {
    function: RefCell<Function>,
    pub block: Cell<BlockId>,
    pub loc: Cell<Loc>,
}

/// A value, or the bits of a constant whose type is that of the other operand.
pub trait Operand: Copy {
    fn of(self, code: &Code, ty: Type) -> Value;
}

impl Operand for Value {
    fn of(self, _: &Code, _: Type) -> Value {
        self
    }
}

impl Operand for u64 {
    fn of(self, code: &Code, ty: Type) -> Value {
        code.constant(ty, self)
    }
}

macro_rules! binaries {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&self, a: Value, b: impl Operand) -> Value {
            self.binary($op, a, b)
        }
    )*};
}

impl Code {
    pub fn new(function: Function) -> Code {
        Code { function: RefCell::new(function), block: Cell::new(Function::ENTRY), loc: Cell::default() }
    }

    pub fn function(&self) -> RefMut<'_, Function> {
        self.function.borrow_mut()
    }

    fn at<T>(&self, write: impl FnOnce(&mut Cursor) -> T) -> T {
        write(&mut Cursor { function: &mut self.function(), block: self.block.get(), loc: self.loc.get() })
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        self.function().bits(value)
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        self.function().constant(ty, bits)
    }

    pub fn i32(&self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    pub fn i64(&self, bits: u64) -> Value {
        self.constant(Type::I64, bits)
    }

    pub fn zeros(&self, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.constant(ty, 0)).collect()
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    pub fn op(&self, op: Op, args: &[Value], ty: Type) -> Value {
        self.at(|at| at.op(op, args, ty))
    }

    pub fn op_many(&self, op: Op, args: &[Value], types: &[Type]) -> Values {
        self.at(|at| at.op_many(op, args, types))
    }

    pub fn special(&self, special: Special) -> Value {
        self.op(Op::Special(special), &[], special.ty())
    }

    pub fn binary(&self, op: BinaryOp, a: Value, b: impl Operand) -> Value {
        self.op(Op::Binary(op), &[a, b.of(self, self.ty(a))], self.ty(a))
    }

    binaries!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl, lshr LShr);

    pub fn not(&self, value: Value) -> Value {
        self.xor(value, u64::MAX)
    }

    pub fn test(&self, predicate: Predicate, a: Value, b: impl Operand) -> Value {
        self.op(Op::Compare(predicate), &[a, b.of(self, self.ty(a))], Type::Bool)
    }

    pub fn eq(&self, a: Value, b: impl Operand) -> Value {
        self.test(Predicate::Eq, a, b)
    }

    pub fn ne(&self, a: Value, b: impl Operand) -> Value {
        self.test(Predicate::Ne, a, b)
    }

    /// Whether any of these bits is set.
    pub fn has(&self, value: Value, bits: impl Operand) -> Value {
        self.ne(self.and(value, bits), 0)
    }

    pub fn select(&self, condition: Value, yes: Value, no: impl Operand) -> Value {
        self.op(Op::Select, &[condition, yes, no.of(self, self.ty(yes))], self.ty(yes))
    }

    pub fn convert(&self, conversion: Conversion, value: Value, ty: Type) -> Value {
        self.at(|at| at.convert(conversion, value, ty))
    }

    /// Truncates an integer, or extends it with zeros.
    pub fn resize(&self, value: Value, ty: Type) -> Value {
        self.convert(if self.ty(value).bits() > ty.bits() { Conversion::Trunc } else { Conversion::ZExt }, value, ty)
    }

    /// The same bits as an integer.
    pub fn as_int(&self, value: Value) -> Value {
        self.convert(Conversion::Bits, value, int_like(self.ty(value)))
    }

    pub fn offset(&self, pointer: Value, index: Value, scale: i64) -> Value {
        self.at(|at| at.offset(pointer, index, scale))
    }

    pub fn offset_by(&self, pointer: Value, bytes: usize) -> Value {
        self.at(|at| at.offset_by(pointer, bytes as i64))
    }

    /// Reads an aligned value that lies `bytes` past the pointer.
    pub fn load(&self, ty: Type, pointer: Value, bytes: usize) -> Value {
        self.op(Op::Load(aligned(ty)), &[self.offset_by(pointer, bytes)], ty)
    }

    pub fn word(&self, pointer: Value, bytes: usize) -> Value {
        self.load(Type::I64, pointer, bytes)
    }

    pub fn store(&self, pointer: Value, bytes: usize, value: Value) {
        self.op_many(Op::Store(aligned(self.ty(value))), &[self.offset_by(pointer, bytes), value], &[]);
    }

    pub fn param(&self, block: BlockId, ty: Type) -> Value {
        self.function().add_param(block, ty)
    }

    pub fn end(&self, terminator: Terminator) {
        self.at(|at| at.end(terminator));
    }

    fn new_block(&self, is_rare: bool) -> BlockId {
        let mut function = self.function();
        let block = function.add_block();
        function[block].rare = is_rare || function[self.block.get()].rare;
        block
    }

    /// The values of one of two arms. The second is marked if it `is_rare`.
    fn branch(
        &self,
        condition: Value,
        is_rare: bool,
        yes: impl FnOnce() -> Values,
        no: impl FnOnce() -> Values,
    ) -> Values {
        match self.bits(condition) {
            Some(0) => return no(),
            Some(_) => return yes(),
            None => {}
        }
        let [first, second, after] = [false, is_rare, false].map(|is_rare| self.new_block(is_rare));
        self.end(Terminator::Branch(condition, [first, second].map(|to| Edge { to, args: Values::new() })));
        self.block.set(first);
        let args = yes();
        let results = args.iter().map(|&arg| self.param(after, self.ty(arg))).collect();
        self.end(Terminator::Jump(Edge { to: after, args }));
        self.block.set(second);
        self.end(Terminator::Jump(Edge { to: after, args: no() }));
        self.block.set(after);
        results
    }

    pub fn either(&self, condition: Value, yes: impl FnOnce() -> Values, no: impl FnOnce() -> Values) -> Values {
        self.branch(condition, false, yes, no)
    }

    /// The same, for a condition that nearly always holds.
    pub fn usually(&self, condition: Value, yes: impl FnOnce() -> Values, no: impl FnOnce() -> Values) -> Values {
        self.branch(condition, true, yes, no)
    }

    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        self.either(condition, no_values(body), Values::new);
    }

    /// Runs `body` in the rare case that the condition fails.
    pub fn unless(&self, condition: Value, body: impl FnOnce()) {
        self.usually(condition, Values::new, no_values(body));
    }

    /// A loop that runs at least once. `body` turns the state into the next, and says whether to go on.
    pub fn repeat<const N: usize>(
        &self,
        first: [Value; N],
        body: impl FnOnce([Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let [header, after] = [false; 2].map(|is_rare| self.new_block(is_rare));
        self.end(Terminator::Jump(Edge { to: header, args: first[..].into() }));
        self.block.set(header);
        let (next, again) = body(first.map(|value| self.param(header, self.ty(value))));
        let edges = [Edge { to: header, args: next[..].into() }, Edge { to: after, args: Values::new() }];
        self.end(Terminator::Branch(again, edges));
        self.block.set(after);
        next
    }

    /// Stores `value` in every `step`th of the first `count` elements, from the `first` on.
    pub fn fill(&self, pointer: Value, [first, step, count]: [Value; 3], value: Value) {
        self.when(self.test(Predicate::ULt, first, count), || {
            self.repeat([first], |[index]| {
                self.store(self.offset(pointer, index, self.ty(value).bytes().into()), 0, value);
                let next = self.add(index, step);
                ([next], self.test(Predicate::ULt, next, count))
            });
        });
    }

    /// A position among `sizes` as one number, with dimension 0 fastest.
    pub fn linear(&self, id: fn(u8) -> Special, size: fn(u8) -> Special) -> Value {
        let outer = self.special(id(2));
        [1, 0]
            .into_iter()
            .fold(outer, |outer, axis| self.add(self.mul(outer, self.special(size(axis))), self.special(id(axis))))
    }

    pub fn group_size(&self) -> Value {
        let [x, y, z] = [0, 1, 2].map(|axis| self.special(Special::LocalSize(axis)));
        self.mul(self.mul(x, y), z)
    }
}

fn no_values(body: impl FnOnce()) -> impl FnOnce() -> Values {
    || {
        body();
        Values::new()
    }
}

fn aligned(ty: Type) -> MemoryFlags {
    MemoryFlags { align: ty.bytes() as u8, volatile: false }
}

pub fn int_like(ty: Type) -> Type {
    Type::int(ty.bits()).expect("every type is as wide as some integer")
}
