// Edits to a module that the C API lacks.

#include "llvm/IR/Module.h"

extern "C" void cruller_move_to_end(llvm::Function *function) {
    auto &functions = function->getParent()->getFunctionList();
    functions.splice(functions.end(), functions, function->getIterator());
}
