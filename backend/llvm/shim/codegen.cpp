// A code generation pipeline that outlives a module. The C API builds and destroys one on every call.

#include "shim.h"

#include "llvm-c/TargetMachine.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

// The passes own the MC context and the streamer, and reset both when they finish a module.
struct Emitter {
    llvm::SmallVector<char, 0> output;
    llvm::raw_svector_ostream stream{output};
    llvm::legacy::PassManager passes;
};

extern "C" {

Emitter *cruller_emitter_new(llvm::TargetMachine *machine, bool assembly) {
    auto emitter = std::make_unique<Emitter>();
    auto type = assembly ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    bool failed = machine->addPassesToEmitFile(emitter->passes, emitter->stream, nullptr, type);
    return failed ? nullptr : emitter.release();
}

void cruller_emitter_run(Emitter *emitter, llvm::Module *module, Sink output) {
    emitter->passes.run(*module);
    output.write(emitter->stream.str());
    emitter->output.clear();
}

void cruller_emitter_free(Emitter *emitter) { delete emitter; }
}
