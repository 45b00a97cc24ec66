//! Leaves only the control flow that Gen IR allows, two-way branches and loops with one entry, and no more than it must.

use cruller_llvm::ir::{self, IntPredicate::*, Opcode, Value};
use cruller_llvm::run_passes;
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::emit::Builder;
use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::{BlockId, Edge, Function, Terminator, Type, Values};

pub fn control_flow(module: &Module) -> Result<(), Error> {
    run_passes(module, "function(lower-switch),globaldce")?;
    if ir::defined_functions(module).all(is_reducible) {
        return Ok(());
    }
    // Where a branch leads to two entries of one cycle, LLVM 22 redirects one edge but moves the phi values of both.
    Ok(run_passes(module, "function(break-crit-edges,fix-irreducible)")?)
}

/// Keeps a long run of `if (x == 1) {...} if (x == 2) {...}` as it is. LLVM would follow each arm with a switch over the
/// next 64 tests. It does not merge a test whose block has an effect.
pub fn keep_runs_of_tests(module: &Module) {
    const LONGEST_RUN: usize = 8;
    for function in ir::defined_functions(module) {
        let mut entries = FxHashMap::<_, usize>::default();
        function.blocks().flat_map(|block| block.successors()).for_each(|to| *entries.entry(to).or_default() += 1);
        let mut runs = FxHashMap::<_, Vec<Value>>::default();
        for branch in function.blocks().filter(|block| entries.get(block) > Some(&1)).map(|block| block.terminator()) {
            let test = branch.is(Opcode::LLVMBr).then(|| branch.condition()).flatten();
            if let Some(subject) = test.and_then(compared_with_constant) {
                runs.entry(subject).or_default().push(branch);
            }
        }
        for branch in runs.into_values().filter(|run| run.len() > LONGEST_RUN).flatten() {
            Builder::before(module, branch).call(ir::declare_procedure(module, "llvm.sideeffect").into(), &[]);
        }
    }
}

/// For a test of equality with a constant, what its other side comes from: a variable, or a function such as
/// `get_global_id`.
fn compared_with_constant(test: Value) -> Option<Value> {
    let is_equality = test.is(Opcode::LLVMICmp) && matches!(test.int_predicate(), LLVMIntEQ | LLVMIntNE);
    let mut subject = is_equality.then(|| test.operands().find(|side| !side.is_constant())).flatten()?;
    test.operands().find(|side| side.is_constant())?;
    // Four steps reach the array in `(int)array[i]`, and end the search in unreachable code that uses itself.
    for _ in 0..4 {
        subject = match subject.opcode() {
            Some(Opcode::LLVMCall) => subject.callee(),
            Some(Opcode::LLVMAlloca) | None => subject,
            Some(_) => subject.operands().next().unwrap_or(subject),
        };
    }
    Some(subject)
}

/// Gives each cycle of `goto`s one entry while the variables are still in memory. Later, every label would have its own
/// copy of each, and the new entry would take all of those.
pub fn untangle_gotos(module: &Module) -> Result<(), Error> {
    if ir::defined_functions(module).all(is_reducible) {
        return Ok(());
    }
    control_flow(module)
}

/// Asks Gen IR's analysis about a function that has the same blocks and edges, and nothing else.
fn is_reducible(function: Value) -> bool {
    let mut outline = Function::new("");
    let ids: FxHashMap<_, BlockId> = function.blocks().map(|block| (block, outline.add_block())).collect();
    let condition = outline.constant(Type::Bool, 0);
    for (block, &id) in &ids {
        let mut id = id;
        let mut edges = block.successors().map(|to| Edge { to: ids[&to], args: Values::new() });
        let Some(last) = edges.next_back() else { continue };
        for edge in edges {
            let next = Edge { to: outline.add_block(), args: Values::new() };
            outline[std::mem::replace(&mut id, next.to)].terminator =
                Terminator::Branch(condition, [edge, next.clone()]);
        }
        outline[id].terminator = Terminator::Jump(last);
    }
    Cfg::new(&outline).is_reducible()
}
