// Runs clang's front end on a source in memory.
//
// Its helpers are headers, because each file that includes clang's own takes long to compile.

#include "builtin_cache.h"
#include "host_files.h"
#include "initialiser_watch.h"
#include "kernel_facts.h"
#include "own_names.h"
#include "reached_functions.h"
#include "token_watch.h"

#include "clang/Basic/Stack.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace {

// clang complains of a pragma for an extension that it does not know. The device's own each have a macro.
struct ExtensionPragmas : PPCallbacks {
    Preprocessor &preprocessor;

    explicit ExtensionPragmas(Preprocessor &preprocessor) : preprocessor(preprocessor) {}

    void PragmaOpenCLExtension(SourceLocation at, const IdentifierInfo *name, SourceLocation, unsigned) override {
        auto severity = name->hasMacroDefinition() ? diag::Severity::Ignored : diag::Severity::Error;
        preprocessor.getDiagnostics().setSeverityForGroup(diag::Flavor::WarningOrError, "ignored-pragmas", severity, at);
    }
};

// Unlike clang's own actions, this one sets up no LLVM pass.
class EmitModule : public ASTFrontendAction {
    const Request &request;
    llvm::LLVMContext &context;
    CodeGenerator *generator = nullptr;
    OwnNames ownNames;
    BuiltinCache builtins;

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang, StringRef name) override {
        std::unique_ptr<CodeGenerator> consumer(
            CreateLLVMCodeGen(clang.getDiagnostics(), name, clang.getVirtualFileSystemPtr(),
                              clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context));
        generator = consumer.get();
        if (request.wholeProgram)
            return std::make_unique<ReachedFunctions>(std::move(consumer));
        return consumer;
    }

    void ExecuteAction() override {
        CompilerInstance &clang = getCompilerInstance();
        Preprocessor &preprocessor = clang.getPreprocessor();
        const std::string &predefined = preprocessor.getPredefines();
        if (Span text = request.prelude(request.host, {predefined.data(), predefined.size()}); text.size)
            preprocessor.setPredefines(text.str().str());
        if (preprocessor.getDiagnostics().getWarningsAsErrors())
            preprocessor.addPPCallbacks(std::make_unique<ExtensionPragmas>(preprocessor));

        auto *watch = new TokenWatch(request, preprocessor);
        preprocessor.addPPCallbacks(std::unique_ptr<PPCallbacks>(watch));
        preprocessor.setPreprocessToken(true);
        preprocessor.setTokenWatcher([this, watch, &clang](const Token &token) {
            if (watch->see(token) && clang.hasSema()) {
                ownNames.see(clang.getSema(), token);
                builtins.see(clang.getSema(), token);
            }
        });
        // An abandoned parser has not taken back its pragma handlers, one of which the preprocessor would free twice.
        if (!watch->run([this] { ASTFrontendAction::ExecuteAction(); }))
            clang.resetAndLeakPreprocessor();
    }

    void EndSourceFileAction() override {
        if (generator && !getCompilerInstance().getDiagnostics().hasErrorOccurred())
            module = std::unique_ptr<llvm::Module>(generator->ReleaseModule()).release();
        if (module)
            alignLocalParameters(getCompilerInstance().getASTContext(), *module);
    }

public:
    llvm::Module *module = nullptr;

    EmitModule(const Request &request, llvm::LLVMContext &context) : request(request), context(context) {}
};

llvm::Module *compile(const Request &request, llvm::LLVMContext &context, llvm::raw_ostream &log) {
    auto files = llvm::makeIntrusiveRefCnt<HostFileSystem>(request);
    auto invocation = std::make_shared<CompilerInvocation>();
    DiagnosticOptions defaults;
    auto early = CompilerInstance::createDiagnostics(*files, defaults, new TextDiagnosticPrinter(log, defaults));
    if (!CompilerInvocation::CreateFromArgs(*invocation, {request.arguments, request.argumentCount}, *early))
        return nullptr;

    auto source = llvm::MemoryBuffer::getMemBufferCopy(request.source.str(), request.name.str());
    invocation->getFrontendOpts().Inputs = {FrontendInputFile(*source, InputKind(Language::OpenCL))};

    CompilerInstance clang(invocation);
    clang.setVirtualFileSystem(files);
    clang.createDiagnostics(new TextDiagnosticPrinter(log, clang.getDiagnosticOpts()));
    clang.setVerboseOutputStream(log);
    EmitModule action(request, context);
    clang.ExecuteAction(action);
    return action.module;
}

} // namespace

extern "C" llvm::Module *cruller_clang(const Request *request, llvm::LLVMContext *context, Sink log) {
    // Near its usual stack size clang warns and moves to a new, smaller stack. Past that size it never checks.
    noteBottomOfStack(true);
    void *volatile skipped = __builtin_alloca(DesiredStackSize);
    (void)skipped;

    currentRequest = request;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::Module *module = compile(*request, *context, stream);
    log.write(text);
    return module;
}
