//! Checks the invariants of masked code.
//!
//! - Each node is in `order` once, and exits lead only to such nodes.
//! - A value that is no cell has one definition, which dominates its uses. Only cells are copied to or forgotten.
//! - Operands and results have the types that the operation takes. A mask is a `Bool`, and a pure operation has none.
//! - Loads, stores and atomics are `Access` steps, whose index is 32 bits on a uniform base. Barriers are exits.
//! - An affine value, which is held as one scalar, is computed or copied only from affine values.
//! - A branch tests a uniform `Bool`, and a switch a uniform integer.
//! - Once split: a region starts after each barrier, and what it restores are cells that have a home.

use super::print::Text;
use super::regions::Regions;
use super::{Exit, Masked, NodeId, Step};
use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::verify::require;
use crate::gen_ir::{BlockId, Edge, Function, Inst, Op, Terminator, Type, Value, Values, signature};

type Result<T = ()> = std::result::Result<T, String>;

pub fn verify(code: &Masked, regions: &Regions) -> Result {
    let checked = check_nodes(code).and_then(|()| Verifier::new(code, regions)?.check_code());
    checked.map_err(|why| format!("masked {}: {why}", code.function.name))
}

fn check_nodes(code: &Masked) -> Result {
    let count = code.function.value_count();
    require(code.shapes.len() == count && code.cells.len() == count, "not every value has a shape")?;
    let mut ordered = code.order.clone();
    ordered.sort_unstable();
    require(ordered.into_iter().eq((0..code.nodes.len()).map(NodeId::new)), "the order does not have each node once")?;
    require(code.order.first() == Some(&NodeId(0)), "the order does not start at the entry")?;
    require(code.pieces.is_empty() || code.pieces.len() == code.nodes.len(), "not every node is in a piece")?;
    let mut targets = code.nodes.iter().flat_map(|node| node.exit.successors());
    require(targets.all(|to| (1..code.nodes.len()).contains(&to.index())), "an exit leads to the entry, or to no node")
}

/// A node, and the number of its steps that come before.
type Point = (NodeId, usize);

struct Verifier<'a> {
    code: &'a Masked,
    regions: &'a Regions,
    cfg: Cfg,
    /// For each value that is no cell, the point from which it can be used.
    definitions: Vec<Option<Point>>,
}

impl<'a> Verifier<'a> {
    fn new(code: &'a Masked, regions: &'a Regions) -> Result<Self> {
        let mut definitions = vec![None; code.function.value_count()];
        let from_start =
            code.function[Function::ENTRY].params.iter().chain(&code.entry_mask).chain(regions.recomputed.keys());
        from_start.for_each(|value| definitions[value.index()] = Some((NodeId(0), 0)));
        for (id, node) in (0..).map(NodeId).zip(&code.nodes) {
            for (after, step) in (1..).zip(&node.steps) {
                for value in step.writes().iter().filter(|value| !code.cells[value.index()]) {
                    if definitions[value.index()].replace((id, after)).is_some() {
                        return Err(format!(
                            "n{}: `{}`: its result is no cell, but is written twice",
                            id.0,
                            Text::new(code, &[]).step(step)
                        ));
                    }
                }
            }
        }
        Ok(Verifier { code, regions, cfg: Cfg::new(&outline(code)), definitions })
    }

    fn check_code(&self) -> Result {
        let text = || Text::new(self.code, &[]);
        for (id, node) in (0..).map(NodeId).zip(&self.code.nodes) {
            for (before, step) in node.steps.iter().enumerate() {
                let checked = self.check_uses(&step.reads(), (id, before)).and_then(|()| self.check_step(step));
                checked.map_err(|why| format!("n{}: `{}`: {why}", id.0, text().step(step)))?;
            }
            let checked =
                self.check_uses(node.exit.reads(), (id, node.steps.len())).and_then(|()| self.check_exit(&node.exit));
            checked.map_err(|why| format!("n{}: `{}`: {why}", id.0, text().exit(&node.exit)))?;
        }
        Ok(())
    }

    fn check_uses(&self, values: &[Value], (node, before): Point) -> Result {
        let is_available = |value: &Value| match self.definitions[value.index()] {
            None => self.code.cells[value.index()] || self.code.function.bits(*value).is_some(),
            Some((home, after)) if home == node => after <= before,
            Some((home, _)) => {
                !self.cfg.is_reachable(BlockId(node.0)) || self.cfg.dominates(BlockId(home.0), BlockId(node.0))
            }
        };
        require(values.iter().all(is_available), "no definition of an operand dominates it")
    }

    fn ty(&self, value: Value) -> Type {
        self.code.function.ty(value)
    }

    fn is_affine(&self, value: Value) -> bool {
        self.code.shapes[value.index()].is_affine()
    }

    fn check_step(&self, step: &Step) -> Result {
        match step {
            Step::Inst(inst, mask) => {
                require(!inst.op.effects().accesses && inst.op != Op::Barrier, "it is the wrong kind of step")?;
                self.check_inst(inst, *mask)
            }
            Step::Access { inst, address, mask, .. } => {
                require(inst.op.effects().accesses, "it is the wrong kind of step")?;
                let is_narrow =
                    |index| self.ty(index) == Type::I32 && self.code.shapes[address.base.index()].is_uniform();
                require(
                    self.ty(address.base).is_ptr() && address.index.is_none_or(is_narrow),
                    "its address is malformed",
                )?;
                self.check_inst(inst, *mask)
            }
            &Step::Copy { cell, from } => {
                require(
                    self.code.cells[cell.index()] && self.ty(cell) == self.ty(from),
                    "it writes no cell of that type",
                )?;
                let stride = |value: Value| self.code.shapes[value.index()].stride();
                require(!self.is_affine(cell) || stride(cell) == stride(from), "an affine cell gets another shape")
            }
            Step::Forget(cell) => require(self.code.cells[cell.index()], "it forgets no cell"),
        }
    }

    fn check_inst(&self, inst: &Inst, mask: Option<Value>) -> Result {
        let [args, results] =
            [&inst.args, &inst.results].map(|values| Vec::from_iter(values.iter().map(|&value| self.ty(value))));
        require(signature::accepts(inst.op, &args, &results), "the operation has no form with these types")?;
        require(mask.is_none_or(|mask| self.ty(mask) == Type::Bool && !inst.op.is_pure()), "it cannot have this mask")?;
        let is_scalar = inst.op.is_pure() && self.is_affine(inst.results[0]);
        require(
            !is_scalar || inst.args.iter().all(|&arg| self.is_affine(arg)),
            "an affine value has an operand that is not",
        )
    }

    fn check_exit(&self, exit: &Exit) -> Result {
        match exit {
            Exit::Jump(_) => Ok(()),
            Exit::Branch(on, _) => require(
                self.ty(*on) == Type::Bool && self.code.shapes[on.index()].is_uniform(),
                "it tests no uniform bool",
            ),
            Exit::Switch { on, .. } => require(
                self.ty(*on).is_int() && self.code.shapes[on.index()].is_uniform(),
                "it tests no uniform integer",
            ),
            Exit::Barrier(_) if self.regions.all.is_empty() => Ok(()),
            Exit::Barrier(next) => {
                let region = self.regions.starting_at.get(next).and_then(|&number| self.regions.all.get(number));
                let region =
                    region.filter(|region| region.nodes.first() == Some(next)).ok_or("no region starts after it")?;
                let is_saved = |value: &Value| self.code.cells[value.index()] && self.regions.homes.contains_key(value);
                require(region.live.iter().all(is_saved), "a value that is live across it is not saved")
            }
            Exit::Return(values) => require(
                values.iter().map(|&value| self.ty(value)).eq(self.code.function.returns.iter().copied()),
                "its types are wrong",
            ),
        }
    }
}

/// A function with a block for each node and the same edges, for Gen IR's dominators.
fn outline(code: &Masked) -> Function {
    let mut outline = Function::new("");
    let condition = outline.constant(Type::Bool, 0);
    let edge = |to: NodeId| Edge { to: BlockId(to.0), args: Values::new() };
    code.nodes.iter().for_each(|_| _ = outline.add_block());
    for (mut block, node) in (0..).map(BlockId).zip(&code.nodes) {
        let Some((&last, others)) = node.exit.successors().split_last() else { continue };
        for &other in others {
            let next = outline.add_block();
            outline[block].terminator = Terminator::Branch(condition, [other, NodeId(next.0)].map(edge));
            block = next;
        }
        outline[block].terminator = Terminator::Jump(edge(last));
    }
    outline
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::analysis::shape::Shape;
    use crate::cpu::masked::Node;
    use crate::gen_ir::parse;

    /// One node that stores an id's square, and one that returns.
    fn sample() -> Masked {
        let text = "function f {\nentry:\n%p: ptr.global = arg[0]\n%id: i64 = global_id[0]\n%square: i64 = mul %id, %id\n\
                    store[align=8] %p, %square\nreturn\n}";
        let mut function = parse(text).unwrap();
        let insts = std::mem::take(&mut function[Function::ENTRY].insts);
        let mut shapes = vec![Shape::Varying; function.value_count()];
        shapes[insts[0].results[0].index()] = Shape::UNIFORM;
        let step = |inst: Inst| match inst.op.effects().accesses {
            true => {
                let address =
                    crate::cpu::analysis::address::Address { base: inst.args[0], index: None, displacement: 0 };
                Step::Access { inst, address, origin: crate::gen_ir::analysis::origin::Origin::Unknown, mask: None }
            }
            false => Step::Inst(inst, None),
        };
        let nodes = vec![
            Node { steps: insts.into_iter().map(step).collect(), exit: Exit::Jump(NodeId(1)), rare: false },
            Node { steps: Vec::new(), exit: Exit::Return(Values::new()), rare: false },
        ];
        Masked { nodes, order: vec![NodeId(0), NodeId(1)], ..Masked::new(function, shapes) }
    }

    #[test]
    fn each_kind_of_damage_is_named() {
        fn result(code: &Masked, step: usize) -> Value {
            code.nodes[0].steps[step].writes()[0]
        }
        type Damage = fn(&mut Masked);
        let damages: [(Damage, &str); 7] = [
            (|code| code.order.truncate(1), "each node once"),
            (|code| code.nodes[0].exit = Exit::Jump(NodeId(2)), "no node"),
            (|code| code.nodes[0].steps.swap(1, 2), "dominates"),
            (|code| code.nodes[0].exit = Exit::Branch(result(code, 2), [NodeId(1); 2]), "no uniform bool"),
            (|code| code.nodes[1].steps = vec![Step::Forget(result(code, 1))], "written twice"),
            (|code| code.nodes[1].exit = Exit::Return(Values::from_elem(result(code, 1), 1)), "types are wrong"),
            (
                |code| {
                    let square = result(code, 2);
                    code.shapes[square.index()] = Shape::UNIFORM
                },
                "an operand that is not",
            ),
        ];
        assert_eq!(verify(&sample(), &Regions::default()), Ok(()));
        for (damage, expected) in damages {
            let mut code = sample();
            damage(&mut code);
            let message = verify(&code, &Regions::default()).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
