//! Comparisons, choices and loops, for the operations that take more than one Gen instruction.

use super::{BinaryOp, BlockId, Cursor, Edge, Op, Predicate, Terminator, Type, Value, Values};

impl Cursor<'_> {
    pub(crate) fn test(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.op(Op::Compare(predicate), &[a, b], Type::Bool)
    }

    pub(crate) fn test_with(&mut self, predicate: Predicate, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.test(predicate, a, b)
    }

    pub(crate) fn choose(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Op::Select, &[condition, yes, no], self.ty(yes))
    }

    pub(crate) fn choose_all(&mut self, condition: Value, yes: &[Value], no: &[Value]) -> Values {
        yes.iter().zip(no).map(|(&yes, &no)| self.choose(condition, yes, no)).collect()
    }

    pub(crate) fn end(&mut self, terminator: Terminator) {
        let block = &mut self.function[self.block];
        (block.terminator, block.loc) = (terminator, self.loc);
    }

    /// Runs `body` where the condition holds.
    pub(crate) fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let [then, after] = [(); 2].map(|()| self.function.add_block());
        self.end(Terminator::Branch(condition, [edge(then, &[]), edge(after, &[])]));
        self.block = then;
        body(self);
        self.end(Terminator::Jump(edge(after, &[])));
        self.block = after;
    }

    /// A loop that runs at least once. `body` turns the state into the next, and says whether to go on.
    pub(crate) fn repeat(
        &mut self,
        first: &[Value],
        body: impl FnOnce(&mut Self, Values) -> (Values, Value),
    ) -> Values {
        let [header, after] = [(); 2].map(|()| self.function.add_block());
        let state = first.iter().map(|&value| self.function.add_param(header, self.function.ty(value))).collect();
        self.end(Terminator::Jump(edge(header, first)));
        self.block = header;
        let (next, again) = body(self, state);
        self.end(Terminator::Branch(again, [edge(header, &next), edge(after, &[])]));
        self.block = after;
        next
    }

    /// Runs `body` for each index below `count`.
    pub(crate) fn count_to(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let (any, zero) = (self.test_with(Predicate::Ne, count, 0), self.constant(self.ty(count), 0));
        self.when(any, |at| {
            at.repeat(&[zero], |at, index| {
                body(at, index[0]);
                let next = at.binary_with(BinaryOp::Add, index[0], 1);
                (Values::from_slice(&[next]), at.test(Predicate::Ne, next, count))
            });
        });
    }
}

fn edge(to: BlockId, args: &[Value]) -> Edge {
    Edge { to, args: args.into() }
}
