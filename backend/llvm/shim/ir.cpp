// Edits to a module that the C API lacks.

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

extern "C" {

void cruller_move_to_end(Function *function) {
    auto &functions = function->getParent()->getFunctionList();
    functions.splice(functions.end(), functions, function->getIterator());
}

Function *cruller_clone_function(Function *function) {
    ValueToValueMapTy values;
    return CloneFunction(function, values);
}

void cruller_erase_alias(GlobalAlias *alias) { alias->eraseFromParent(); }

// An `asm goto` falls through.
void cruller_erase_assembly(CallBase *statement) {
    if (auto *jump = dyn_cast<CallBrInst>(statement)) {
        for (BasicBlock *label : jump->getIndirectDests())
            label->removePredecessor(jump->getParent(), true);
        BranchInst::Create(jump->getDefaultDest(), jump->getIterator());
    }
    statement->eraseFromParent();
}

void cruller_promote_variable(AllocaInst *variable) {
    SmallVector<Instruction *> accesses;
    for (User *user : variable->users()) {
        if (!isa<LoadInst, StoreInst>(user) || getLoadStoreType(user) != variable->getAllocatedType())
            return;
        accesses.push_back(cast<Instruction>(user));
    }
    if (!isAllocaPromotable(variable))
        return;
    SSAUpdater updater;
    LoadAndStorePromoter(accesses, updater).run(accesses);
    variable->eraseFromParent();
}

// A jump out of empty assembly emits nothing, and no pass merges the blocks again.
void cruller_split_before(Instruction *instruction) {
    BasicBlock *head = instruction->getParent(), *tail = head->splitBasicBlock(instruction);
    auto *type = FunctionType::get(Type::getVoidTy(head->getContext()), false);
    head->getTerminator()->eraseFromParent();
    CallBrInst::Create(type, InlineAsm::get(type, "", "", false), tail, {}, {}, "", head);
}
}
