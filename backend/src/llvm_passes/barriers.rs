//! Keeps LLVM from copying or merging barriers, and from carrying memory accesses across them.

use cruller_llvm::ir::{self, Holder};
use inkwell::module::Module;

use super::check::CallGraph;

pub const GROUP_BARRIER: &str = "__gen_barrier";
pub const GROUP_FENCE: &str = "__gen_fence_work_group";

/// The functions after which a work-item may see another's stores.
const SYNCHRONISING: [&str; 4] = [GROUP_BARRIER, "__gen_sub_group_barrier", GROUP_FENCE, "__gen_fence_system"];

pub fn pin(module: &Module, calls: &CallGraph) {
    if let Some(barrier) = ir::find_function(module, GROUP_BARRIER) {
        ["convergent", "noduplicate", "nomerge"].into_iter().for_each(|name| barrier.add_attribute(name));
    }
    // To LLVM, `restrict` means that no call touches the memory, but other work-items hold the same pointer.
    let synchronises = calls.reaches(SYNCHRONISING.iter().filter_map(|name| ir::find_function(module, name)));
    for (node, _) in calls.nodes.iter().zip(synchronises).filter(|&(_, synchronises)| synchronises) {
        for index in 0..node.function.parameters().count() {
            node.function.remove_attribute(Holder::Parameter(index), "noalias");
        }
    }
}
