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
