// Runs clang's front end on a source in memory.
//
// Its helpers are headers, because each file that includes clang's own takes long to compile.

#include "builtin_cache.h"
#include "host_files.h"
#include "reached_functions.h"

#include "clang/Basic/Stack.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace {

TokenClass classify(const Token &token) {
    switch (token.getKind()) {
    case tok::l_paren:
    case tok::l_square: return TokenClass::Open;
    case tok::r_paren:
    case tok::r_square: return TokenClass::Close;
    case tok::l_brace: return TokenClass::OpenBrace;
    case tok::r_brace: return TokenClass::CloseBrace;
    case tok::comma: return TokenClass::Comma;
    case tok::semi: return TokenClass::Semicolon;
    case tok::equal: return TokenClass::Assign;
    case tok::kw_else: return TokenClass::Else;
    case tok::identifier: return TokenClass::Operand;
    default: return token.isLiteral() ? TokenClass::Operand : TokenClass::Other;
    }
}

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
    BuiltinCache builtins;
    bool stopped = false;

    void watch(CompilerInstance &clang, const Token &token) {
        DiagnosticsEngine &diagnostics = clang.getDiagnostics();
        if (!stopped) {
            if (clang.hasSema())
                builtins.see(clang.getSema(), token);
            Span message = request.watch(request.host, classify(token));
            stopped = message.size != 0;
            if (stopped)
                diagnostics.Report(token.getLocation(), diagnostics.getCustomDiagID(DiagnosticsEngine::Fatal, "%0"))
                    << message.str();
        }
        // The parser cuts itself off in the same way.
        if (stopped && !token.isAnnotation())
            const_cast<Token &>(token).setKind(tok::eof);
    }

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang, StringRef name) override {
        clang.getPreprocessor().setTokenWatcher([&](const Token &token) { watch(clang, token); });
        std::unique_ptr<CodeGenerator> consumer(
            CreateLLVMCodeGen(clang.getDiagnostics(), name, clang.getVirtualFileSystemPtr(),
                              clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context));
        generator = consumer.get();
        if (request.wholeProgram)
            return std::make_unique<ReachedFunctions>(std::move(consumer));
        return consumer;
    }

    void ExecuteAction() override {
        Preprocessor &preprocessor = getCompilerInstance().getPreprocessor();
        const std::string &predefined = preprocessor.getPredefines();
        if (Span text = request.prelude(request.host, {predefined.data(), predefined.size()}); text.size)
            preprocessor.setPredefines(text.str().str());
        if (preprocessor.getDiagnostics().getWarningsAsErrors())
            preprocessor.addPPCallbacks(std::make_unique<ExtensionPragmas>(preprocessor));
        ASTFrontendAction::ExecuteAction();
    }

    void EndSourceFileAction() override {
        if (generator && !getCompilerInstance().getDiagnostics().hasErrorOccurred())
            module = std::unique_ptr<llvm::Module>(generator->ReleaseModule()).release();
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

    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::Module *module = compile(*request, *context, stream);
    log.write(text);
    return module;
}
