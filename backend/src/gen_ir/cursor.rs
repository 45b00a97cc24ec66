//! What passes use to write code: a cursor that appends to a block, and a table of definitions.

use super::{BinaryOp, BlockId, Conversion, Function, Inst, Loc, Op, Type, Value, Values};

/// Appends instructions to one block.
pub struct Cursor<'a> {
    pub function: &'a mut Function,
    pub block: BlockId,
    pub loc: Loc,
}

impl Cursor<'_> {
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.function.push(self.block, op, args, ty, self.loc)
    }

    pub fn op_many(&mut self, op: Op, args: &[Value], types: &[Type]) -> Values {
        self.function.push_many(self.block, op, args, types, self.loc)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), &[a, b], self.ty(a))
    }

    pub fn binary_with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    /// Converts, unless the value has the type already.
    pub fn convert(&mut self, conversion: Conversion, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.op(Op::Convert(conversion), &[value], ty) }
    }

    /// The same bits as another type. They convert between an integer and any other type, but not between two others.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let int = Type::int(ty.bits()).filter(|_| self.ty(value) != ty).unwrap_or(ty);
        let bits = self.convert(Conversion::Bits, value, int);
        self.convert(Conversion::Bits, bits, ty)
    }

    pub fn offset(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        self.op(Op::Offset { scale }, &[pointer, index], self.ty(pointer))
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let index = self.constant(Type::I64, bytes as u64);
        self.offset(pointer, index, 1)
    }

    pub fn keep(&mut self, inst: Inst) {
        self.function[self.block].insts.push(inst);
    }
}

impl Function {
    /// Passes each instruction to `rewrite`, which keeps it or writes others in its place. The values that it
    /// returns, if any, replace the instruction's results; they must not be results that are replaced in turn.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Cursor, &Inst) -> Option<Values>) {
        let mut replacements = vec![None; self.value_count()];
        for block in self.block_ids() {
            for inst in std::mem::take(&mut self[block].insts) {
                let mut cursor = Cursor { function: self, block, loc: inst.loc };
                match rewrite(&mut cursor, &inst) {
                    Some(new) => {
                        inst.results.iter().zip(new).for_each(|(old, new)| replacements[old.index()] = Some(new))
                    }
                    None => cursor.keep(inst),
                }
            }
        }
        self.map_uses(|value| replacements.get(value.index()).copied().flatten().unwrap_or(value));
    }
}

/// Where each value is defined. It holds for as long as no instruction is added, moved or removed.
pub struct Definitions(Vec<Option<(BlockId, Option<u32>)>>);

impl Definitions {
    pub fn new(function: &Function) -> Definitions {
        let mut places = vec![None; function.value_count()];
        for block in function.block_ids() {
            function[block].params.iter().for_each(|param| places[param.index()] = Some((block, None)));
            for (index, inst) in function[block].insts.iter().enumerate() {
                inst.results.iter().for_each(|result| places[result.index()] = Some((block, Some(index as u32))));
            }
        }
        Definitions(places)
    }

    /// `None` for a constant.
    pub fn block(&self, value: Value) -> Option<BlockId> {
        Some((*self.0.get(value.index())?)?.0)
    }

    /// `None` for a constant or a parameter.
    pub fn inst<'a>(&self, function: &'a Function, value: Value) -> Option<&'a Inst> {
        let (block, index) = (*self.0.get(value.index())?)?;
        Some(&function[block].insts[index? as usize])
    }
}
