//! Makes the kernels a module's only exports, so that whatever they do not use can go.

use cruller_llvm::ir;
use inkwell::module::Module;

pub fn all_but_kernels(module: &Module) {
    for function in ir::defined_functions(module) {
        function.set_internal(!function.is_kernel());
    }
    for variable in ir::variables(module).filter(|variable| variable.is_defined()) {
        variable.set_internal(true);
    }
}
