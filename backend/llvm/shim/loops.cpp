// Prepares a function's loops for LLVM's loop passes.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace {

// The loop's instructions once it and all inside it are unrolled, or more than `budget` if they cannot be.
uint64_t unrolled_size(Loop *loop, LoopInfo &loops, ScalarEvolution &evolution, uint64_t budget) {
    uint64_t size = 0, trips = evolution.getSmallConstantTripCount(loop);
    if (trips == 0 || trips > budget)
        return budget + 1;
    for (BasicBlock *block : loop->blocks())
        size += loops.getLoopFor(block) == loop ? block->size() : 0;
    for (Loop *inner : *loop)
        size += unrolled_size(inner, loops, evolution, budget);
    // A loop that tests at its top counts one trip more than its body makes.
    return std::min(size * (trips - !loop->isRotatedForm()), budget + 1);
}

bool counts_through_private_array(Loop *loop, ScalarEvolution &evolution) {
    auto counts = [&](const SCEV *part) {
        auto *counter = dyn_cast<SCEVAddRecExpr>(part);
        return counter && counter->getLoop() == loop;
    };
    for (BasicBlock *block : loop->blocks())
        for (Instruction &instruction : *block)
            if (isa<GetElementPtrInst>(instruction) && isa<AllocaInst>(getUnderlyingObject(&instruction)) &&
                SCEVExprContains(evolution.getSCEV(&instruction), counts))
                return true;
    return false;
}

} // namespace

extern "C" void cruller_prepare_loops(Function *function, uint64_t budget) {
    DominatorTree dominators(*function);
    LoopInfo loops(dominators);
    for (Loop *loop : loops.getLoopsInPreorder()) {
        SmallVector<BasicBlock *> latches;
        loop->getLoopLatches(latches);
        if (latches.size() > 1)
            SplitBlockPredecessors(loop->getHeader(), latches, "", &dominators, &loops);
    }
    if (loops.empty() || none_of(function->getEntryBlock(), IsaPred<AllocaInst>))
        return;
    TargetLibraryInfoImpl known(function->getParent()->getTargetTriple());
    TargetLibraryInfo library(known);
    AssumptionCache assumptions(*function);
    ScalarEvolution evolution(*function, library, assumptions, dominators, loops);
    for (Loop *loop : loops.getLoopsInPreorder())
        if (hasUnrollTransformation(loop) == TM_Unspecified && unrolled_size(loop, loops, evolution, budget) <= budget &&
            counts_through_private_array(loop, evolution))
            addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
}
