//! Functions, blocks, instructions and values, held in index arenas.
//!
//! Block 0 is the entry: it has no predecessor, and its parameters are the function's. A kernel has none.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Op, Type};

/// Declares an index into an arena.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;

index_type!(
    /// A constant, a block parameter or an instruction's result.
    Value
);
index_type!(BlockId);
index_type!(SlotId);
index_type!(
    /// An index into `Unit::functions`.
    FuncId
);

pub type Values = SmallVec<[Value; 4]>;

/// A place in the source. Line 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Loc {
    /// An index into `Source::files`.
    pub file: u32,
    pub line: u32,
    /// Counts bytes from 1, and is 0 if unknown.
    pub column: u32,
    /// For code of an inlined function, one more than its call's index in `Source::calls`. Otherwise 0.
    pub call: u32,
}

impl Loc {
    /// The place's line, whatever the column and the call.
    pub fn whole_line(self) -> Loc {
        Loc { column: 0, call: 0, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub loc: Loc,
}

/// A jump's target, with a value for each of its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub to: BlockId,
    pub args: Values,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge where the condition is true.
    Branch(Value, [Edge; 2]),
    Return(Values),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) => &mut [],
        }
    }

    /// Every value that it reads, edge arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        let own = match self {
            Terminator::Jump(_) => &[],
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(values) => values.as_slice(),
        };
        own.iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Terminator::Jump(_) => {}
            Terminator::Branch(condition, _) => *condition = map(*condition),
            Terminator::Return(values) => values.iter_mut().for_each(|value| *value = map(*value)),
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|value| *value = map(*value));
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// Where the terminator is in the source.
    pub loc: Loc,
    /// Whether the source says that the block seldom runs.
    pub rare: bool,
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + '_ {
        self.terminator.edges().iter().map(|edge| edge.to)
    }

    /// Its instructions, without probes.
    pub fn size(&self) -> usize {
        self.insts.iter().filter(|inst| !inst.op.is_probe()).count()
    }

    /// One entry for each call.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> + '_ {
        self.insts.iter().filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
    }
}

/// A private variable that stays in memory: `count` elements of one type. A struct of mixed fields has bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub element: Type,
    pub count: u64,
    pub align: u32,
}

impl Slot {
    pub fn bytes(&self) -> u64 {
        self.count * u64::from(self.element.bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ValueData {
    ty: Type,
    constant: Option<u64>,
    exact: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub returns: Vec<Type>,
    pub blocks: Vec<Block>,
    pub slots: Vec<Slot>,
    values: Vec<ValueData>,
    /// Makes equal constants one value.
    constants: FxHashMap<(Type, u64), Value>,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    /// A function with no block yet.
    pub fn new(name: impl Into<String>) -> Self {
        Function { name: name.into(), ..Function::default() }
    }

    /// Adds an empty block that returns.
    pub fn add_block(&mut self) -> BlockId {
        let terminator = Terminator::Return(Values::new());
        self.blocks.push(Block { params: Vec::new(), insts: Vec::new(), terminator, loc: Loc::default(), rare: false });
        BlockId::new(self.blocks.len() - 1)
    }

    /// A value for the caller to define, as a parameter or a result.
    pub fn add_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, constant: None, exact: false });
        Value::new(self.values.len() - 1)
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.add_value(ty);
        self[block].params.push(value);
        value
    }

    /// The constant with these bits. Constants belong to no block. Undefined values are written as zero.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = ty.truncate(bits);
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            self.values.push(ValueData { ty, constant: Some(bits), exact: false });
            Value::new(self.values.len() - 1)
        })
    }

    /// Appends an instruction that has one result.
    pub fn push(&mut self, block: BlockId, op: Op, args: &[Value], ty: Type, loc: Loc) -> Value {
        self.push_many(block, op, args, &[ty], loc)[0]
    }

    /// Appends an instruction that has any number of results.
    pub fn push_many(&mut self, block: BlockId, op: Op, args: &[Value], types: &[Type], loc: Loc) -> Values {
        let results: Values = types.iter().map(|&ty| self.add_value(ty)).collect();
        self[block].insts.push(Inst { op, args: args.into(), results: results.clone(), loc });
        results
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    /// Whether the source promises that the signed arithmetic which gives the value does not overflow. It still wraps,
    /// but a target may compute an address from it as if it did not.
    pub fn is_exact(&self, value: Value) -> bool {
        self.values[value.index()].exact
    }

    pub fn set_exact(&mut self, value: Value, exact: bool) {
        self.values[value.index()].exact = exact;
    }

    /// A constant's bits, zero-extended.
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.values[value.index()].constant
    }

    /// A constant's value, sign-extended.
    pub fn signed(&self, value: Value) -> Option<i64> {
        self.bits(value).map(|bits| self.ty(value).signed(bits))
    }

    /// One more than the highest value index. Passes leave values behind that nothing defines or uses.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Every value that an instruction or a terminator reads, once for each time.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        let operands = self.insts().flat_map(|inst| inst.args.iter().copied());
        operands.chain(self.blocks.iter().flat_map(|block| block.terminator.uses()))
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn callees(&self) -> impl Iterator<Item = FuncId> + '_ {
        self.blocks.iter().flat_map(Block::callees)
    }

    /// Replaces each use of a value, in instructions and terminators.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in &mut self.blocks {
            block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(|value| *value = map(*value));
            block.terminator.map_uses(&mut map);
        }
    }
}

impl std::ops::Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl std::ops::IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}
