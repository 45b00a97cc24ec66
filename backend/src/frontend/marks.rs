//! Facts about a program that its portable IR carries through links and binaries.

use cruller_llvm::ir::{self, Value};
use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use inkwell::values::{BasicMetadataValueEnum, MetadataValue};

use crate::Options;

/// The named metadata that records `-cl-uniform-work-group-size`. clang marks only kernels, and an object may have
/// none.
const UNIFORM_GROUPS: &str = "cruller.uniform-groups";
/// The named metadata that records `-g`.
const DEBUGGED: &str = "cruller.debugged";
/// The attribute of a kernel that came from a binary or from LLVM input.
const FROM_BINARY: &str = "cruller-from-binary";

/// Records the options that hold for every program that the module is linked into.
pub fn note_options(module: &Module, options: &Options) {
    for (mark, _) in [(UNIFORM_GROUPS, options.uniform_groups()), (DEBUGGED, options.debugs)].iter().filter(|it| it.1) {
        module.add_global_metadata(mark, &module.get_context().metadata_node(&[])).expect("it is a node");
    }
}

pub fn is_debugged(module: &Module) -> bool {
    module.get_global_metadata_size(DEBUGGED) > 0
}

/// Whether any of the objects that the module was linked from needs the group size to divide the global size.
pub fn requires_uniform_groups(module: &Module) -> bool {
    let is_before_2_0 = |version: &MetadataValue| match version.get_node_values().as_deref() {
        Some([BasicMetadataValueEnum::IntValue(major), ..]) => major.get_zero_extended_constant() == Some(1),
        _ => false,
    };
    let is_uniform = |kernel: Value| kernel.string_attribute("uniform-work-group-size").is_some_and(|is| is == "true");
    module.get_global_metadata_size(UNIFORM_GROUPS) > 0
        || module.get_global_metadata("opencl.ocl.version").iter().any(is_before_2_0)
        || ir::defined_functions(module).any(is_uniform)
}

/// Notes that the application did not give the source of the module's kernels.
pub fn note_binary(module: &Module) {
    let mark = module.get_context().create_string_attribute(FROM_BINARY, "");
    for kernel in ir::defined_functions(module).filter(|function| function.is_kernel()) {
        if let Some(kernel) = module.get_function(&kernel.name()) {
            kernel.add_attribute(AttributeLoc::Function, mark);
        }
    }
}

pub fn is_from_binary(kernel: Value) -> bool {
    kernel.string_attribute(FROM_BINARY).is_some()
}
