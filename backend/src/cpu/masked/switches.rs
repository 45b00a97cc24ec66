//! Finds the trees of branches that a `switch` has been lowered to, where the whole SIMD thread takes one case.
//!
//! The tree's root gets a table, which LLVM makes one indirect jump of. Values outside the table still go down the
//! tree.

use super::{Exit, Masked, NodeId, Step};
use crate::gen_ir::rewrite::fold;
use crate::gen_ir::{BinaryOp, Inst, Op, Value};

/// With fewer different targets, the tree is as quick.
const FEWEST_TARGETS: usize = 5;
/// A table has at most this many entries for each branch of its tree.
const MOST_ENTRIES_PER_BRANCH: i64 = 4;

pub fn find_switches(code: &mut Masked) {
    let mut readers = vec![0_u32; code.function.value_count()];
    for node in &code.nodes {
        let reads = node.steps.iter().flat_map(Step::reads).chain(node.exit.reads().iter().copied());
        reads.for_each(|value| readers[value.index()] += 1);
    }
    let mut in_a_tree = vec![false; code.nodes.len()];
    for root in code.order.clone() {
        let Some(on) = test_of(code, root).map(|test| test.on).filter(|_| !in_a_tree[root.index()]) else { continue };
        let tree = Tree { code, readers: &readers, root, on };
        let Some((first, mut targets)) = tree.table(&mut in_a_tree) else { continue };
        let rest = NodeId::new(code.nodes.len());
        targets.push(rest);
        let exit = std::mem::replace(&mut code.nodes[root.index()].exit, Exit::Switch { on, first, targets });
        code.nodes.push(super::Node { steps: Vec::new(), exit, rare: false });
        in_a_tree.push(true);
        let place = code.order.iter().position(|&node| node == root).expect("the root is in the order");
        code.order.insert(place + 1, rest);
    }
}

/// A node's branch on `on + addend` compared with a constant, and how many of its last steps compute that.
struct Test<'a> {
    on: Value,
    addend: u64,
    compare: &'a Inst,
    steps: usize,
}

fn test_of(code: &Masked, node: NodeId) -> Option<Test<'_>> {
    let (node, function) = (&code.nodes[node.index()], &code.function);
    let &Exit::Branch(condition, _) = &node.exit else { return None };
    let giving = |back: usize, result| match node.steps.iter().nth_back(back)? {
        Step::Inst(inst, None) if inst.results[..] == [result] => {
            function.bits(*inst.args.get(1)?).map(|bits| (inst, bits))
        }
        _ => None,
    };
    let (compare, _) = giving(0, condition).filter(|(inst, _)| matches!(inst.op, Op::Compare(_)))?;
    let test = match giving(1, compare.args[0]).filter(|(inst, _)| inst.op == Op::Binary(BinaryOp::Add)) {
        Some((sum, addend)) => Test { on: sum.args[0], addend, compare, steps: 2 },
        None => Test { on: compare.args[0], addend: 0, compare, steps: 1 },
    };
    (function.ty(test.on).is_int() && code.shapes[test.on.index()].is_uniform()).then_some(test)
}

struct Tree<'a> {
    code: &'a Masked,
    readers: &'a [u32],
    root: NodeId,
    on: Value,
}

impl Tree<'_> {
    /// The test of a node that the table may jump over: the root, or one that does nothing else.
    fn branch(&self, node: NodeId) -> Option<Test<'_>> {
        let (test, steps) = (test_of(self.code, node)?, &self.code.nodes[node.index()].steps);
        let is_private = || steps.iter().flat_map(Step::writes).all(|value| self.readers[value.index()] == 1);
        (node == self.root || test.on == self.on && steps.len() == test.steps && is_private()).then_some(test)
    }

    /// The branch that an arm leads straight to, or else the arm.
    fn follow(&self, arm: NodeId) -> NodeId {
        let node = &self.code.nodes[arm.index()];
        match node.exit {
            Exit::Jump(next) if node.steps.is_empty() && next != self.root && self.branch(next).is_some() => next,
            _ => arm,
        }
    }

    /// The lowest value in the table, and a target for each from there on. Marks the tree's branches.
    fn table(&self, marks: &mut [bool]) -> Option<(i64, Vec<NodeId>)> {
        let ty = self.code.function.ty(self.on);
        let (mut work, mut bounds) = (vec![self.root], Vec::new());
        while let Some(node) = work.pop() {
            if let Some(test) = self.branch(node).filter(|_| !std::mem::replace(&mut marks[node.index()], true)) {
                bounds.push(ty.signed(self.code.function.bits(test.compare.args[1])?.wrapping_sub(test.addend)));
                work.extend(self.code.nodes[node.index()].exit.successors().iter().map(|&arm| self.follow(arm)));
            }
        }
        let (first, last) = (bounds.iter().min()?.checked_sub(1)?, *bounds.iter().max()?);
        let is_dense = last.checked_sub(first)? < MOST_ENTRIES_PER_BRANCH * bounds.len() as i64;
        if !is_dense || ty.signed(first as u64) != first {
            return None;
        }
        let targets: Vec<NodeId> =
            (first..=last).map(|value| self.target(value as u64, bounds.len())).collect::<Option<_>>()?;
        (rustc_hash::FxHashSet::from_iter(&targets).len() >= FEWEST_TARGETS).then_some((first, targets))
    }

    fn target(&self, value: u64, branches: usize) -> Option<NodeId> {
        let (ty, mut node) = (self.code.function.ty(self.on), self.root);
        for _ in 0..=branches {
            let Some(Test { addend, compare, .. }) = self.branch(node) else { return Some(node) };
            let Op::Compare(predicate) = compare.op else { return None };
            let holds = fold::compare(
                predicate,
                ty,
                ty.truncate(value.wrapping_add(addend)),
                self.code.function.bits(compare.args[1])?,
            )?;
            node = self.follow(self.code.nodes[node.index()].exit.successors()[usize::from(!holds)]);
        }
        None
    }
}
