//! Sorts a kernel's pointers into *families*, to find the private memory whose layout nothing can see.
//!
//! Pointers are of one family if one derives from the other, or if they meet in a selection, a block's parameter or a
//! call. A family is *closed* if it starts only from slots, and is only compared, loaded from and stored to.

use rustc_hash::FxHashMap;

use super::forest::Forest;
use crate::gen_ir::{Conversion, FuncId, Function, Inst, Op, Terminator, Value};

/// The largest value in memory.
const MAX_ELEMENT: u32 = 8;

/// For each value of each function, if it is a pointer of a closed family: the size of the pieces that every access
/// through that family is made of. `functions` are a kernel and all that it calls. The lists are empty if there is
/// only one lane, or no slot.
pub fn element_sizes(functions: &[(FuncId, Function)], width: u32) -> Vec<Vec<Option<u32>>> {
    if width == 1 || functions.iter().all(|(_, function)| function.slots.is_empty()) {
        return vec![Vec::new(); functions.len()];
    }
    let (mut members, mut count) = (FxHashMap::default(), 0);
    for (id, function) in functions {
        members.insert(*id, Member { function, first: count });
        count += function.value_count() + function.returns.len();
    }
    let mut families = Families { forest: Forest::new(count), facts: vec![Facts::NONE; count] };
    functions.iter().for_each(|(id, _)| families.visit(members[id], &members));
    let sizes = |(id, function): &(FuncId, Function)| {
        let size = |node| {
            let root = families.forest.root(node);
            families.facts[root].element.filter(|_| families.facts[root].has_slot)
        };
        (members[id].first..).take(function.value_count()).map(size).collect()
    };
    functions.iter().map(sizes).collect()
}

/// A function, whose values and then whose results are the nodes from `first` on.
#[derive(Clone, Copy)]
struct Member<'a> {
    function: &'a Function,
    first: usize,
}

impl Member<'_> {
    /// A constant pointer belongs to no family.
    fn node(self, value: Value) -> Option<usize> {
        (self.function.ty(value).is_ptr() && self.function.bits(value).is_none()).then(|| self.first + value.index())
    }

    fn result(self, index: usize) -> usize {
        self.first + self.function.value_count() + index
    }
}

#[derive(Clone, Copy)]
struct Facts {
    has_slot: bool,
    /// `None` once the family is open.
    element: Option<u32>,
}

impl Facts {
    const NONE: Facts = Facts { has_slot: false, element: Some(MAX_ELEMENT) };
    const OPEN: Facts = Facts { has_slot: false, element: None };
}

/// Only a root's facts count.
struct Families {
    forest: Forest,
    facts: Vec<Facts>,
}

impl Families {
    fn learn(&mut self, node: Option<usize>, new: Facts) {
        let Some(root) = node.map(|node| self.forest.root(node)) else { return };
        let facts = &mut self.facts[root];
        facts.has_slot |= new.has_slot;
        facts.element = facts.element.zip(new.element).map(|(old, new)| old.min(new));
    }

    /// Puts `value` in the family of the node that it flows to. Null may go anywhere.
    fn join(&mut self, member: Member, value: Value, to: Option<usize>) {
        match (member.node(value), to) {
            (Some(from), Some(to)) => {
                let (from, to) = self.forest.join(from, to);
                self.learn(Some(from), self.facts[to]);
            }
            _ if member.function.bits(value) == Some(0) => {}
            _ => self.learn(to, Facts::OPEN),
        }
    }

    fn visit(&mut self, member: Member, members: &FxHashMap<FuncId, Member>) {
        for block in &member.function.blocks {
            block.insts.iter().for_each(|inst| self.instruction(member, inst, members));
            for edge in block.terminator.edges() {
                let pairs = edge.args.iter().zip(&member.function[edge.to].params);
                pairs.for_each(|(&arg, &param)| self.join(member, arg, member.node(param)));
            }
            if let Terminator::Return(values) = &block.terminator {
                (0..).zip(values).for_each(|(index, &value)| self.join(member, value, Some(member.result(index))));
            }
        }
    }

    fn instruction(&mut self, member: Member, inst: &Inst, members: &FxHashMap<FuncId, Member>) {
        let result = inst.results.first().and_then(|&result| member.node(result));
        let mut seen_args = &inst.args[..];
        match inst.op {
            Op::Slot(slot) => {
                let element = Some(member.function.slots[slot.index()].align);
                return self.learn(result, Facts { has_slot: true, element });
            }
            // An address that is counted from null may be anywhere.
            Op::Offset { .. } if member.node(inst.args[0]).is_none() => {}
            Op::Offset { .. } | Op::Convert(Conversion::Space) => return self.join(member, inst.args[0], result),
            Op::Select => return inst.args[1..].iter().for_each(|&arm| self.join(member, arm, result)),
            Op::Compare(_) | Op::InSpace(_) => return,
            Op::Call(id) if members.contains_key(&id) => {
                let callee = members[&id];
                let pairs = inst.args.iter().zip(&callee.function[Function::ENTRY].params);
                pairs.for_each(|(&arg, &param)| self.join(member, arg, callee.node(param)));
                let results = inst.results.iter().enumerate();
                return results.for_each(|(index, &result)| self.join(member, result, Some(callee.result(index))));
            }
            Op::Load(flags) | Op::Store(flags) => {
                let value = *inst.results.first().unwrap_or_else(|| &inst.args[1]);
                let element = Some(member.function.ty(value).bytes().min(flags.align.into()));
                self.learn(member.node(inst.args[0]), Facts { has_slot: false, element });
                seen_args = &inst.args[1..];
            }
            _ => {}
        }
        seen_args.iter().chain(&inst.results).for_each(|&value| self.learn(member.node(value), Facts::OPEN));
    }
}
