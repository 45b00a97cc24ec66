//! Leaves only the control flow that Gen IR allows: two-way branches, and loops with one entry.

use cruller_llvm::ir::{self, Value};
use cruller_llvm::run_passes;
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use crate::Error;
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

/// Asks Gen IR's analysis about a function that has the same blocks and edges, and nothing else.
fn is_reducible(function: Value) -> bool {
    let mut outline = Function::new("");
    let ids: FxHashMap<_, BlockId> = function.blocks().map(|block| (block, outline.add_block())).collect();
    let condition = outline.constant(Type::Bool, 0);
    for (block, &id) in &ids {
        let mut edges = block.successors().map(|to| Edge { to: ids[&to], args: Values::new() });
        match (edges.next(), edges.next()) {
            (Some(yes), Some(no)) => outline[id].terminator = Terminator::Branch(condition, [yes, no]),
            (Some(only), None) => outline[id].terminator = Terminator::Jump(only),
            _ => {}
        }
    }
    Cfg::new(&outline).is_reducible()
}
