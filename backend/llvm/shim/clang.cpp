// Runs clang's front end on a source in memory. Every other file comes from a callback.

#include "shim.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Basic/Stack.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Lookup.h"
#include "llvm/IR/Module.h"

using namespace clang;
namespace vfs = llvm::vfs;

enum class EntryKind : uint32_t { Missing, Directory, File };

struct Entry {
    EntryKind kind;
    uint64_t identity;
    Span contents;
};

// What a token means for the depth of the syntax tree.
enum class TokenClass : uint32_t { Other, Operand, Open, Close, OpenBrace, CloseBrace, Comma, Semicolon, Assign, Else };

struct Request {
    const char *const *arguments;
    size_t argumentCount;
    Span name, source;
    bool wholeProgram;
    void *host;
    Entry (*find)(void *host, Span path);
    // Returns text to read in place of the predefined macros, or an empty span.
    Span (*prelude)(void *host, Span predefined);
    // Returns a message to stop the compilation with, or an empty span.
    Span (*watch)(void *host, TokenClass);
};

namespace {

class HostFile : public vfs::File {
    vfs::Status state;
    Span contents;

public:
    HostFile(vfs::Status state, Span contents) : state(state), contents(contents) {}

    llvm::ErrorOr<vfs::Status> status() override { return state; }
    std::error_code close() override { return {}; }

    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
        return llvm::MemoryBuffer::getMemBufferCopy(contents.str(), name);
    }
};

class HostFileSystem : public vfs::FileSystem {
    const Request &request;

public:
    explicit HostFileSystem(const Request &request) : request(request) {}

    llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        using llvm::sys::fs::file_type;
        std::string name = path.str();
        Entry entry = request.find(request.host, {name.data(), name.size()});
        if (entry.kind == EntryKind::Missing)
            return std::make_error_code(std::errc::no_such_file_or_directory);
        auto type = entry.kind == EntryKind::File ? file_type::regular_file : file_type::directory_file;
        vfs::Status state(name, {0, entry.identity}, {}, 0, 0, entry.contents.size, type, llvm::sys::fs::all_read);
        return std::unique_ptr<vfs::File>(new HostFile(state, entry.contents));
    }

    llvm::ErrorOr<vfs::Status> status(const Twine &path) override {
        auto file = openFileForRead(path);
        return file ? (*file)->status() : file.getError();
    }

    vfs::directory_iterator dir_begin(const Twine &, std::error_code &error) override {
        error = std::make_error_code(std::errc::not_supported);
        return {};
    }

    std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
    llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("."); }
};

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

// clang declares all overloads of a builtin anew each time that it is named, at up to 100 kB a call. This declares
// them once, and keeps them in scope inside function bodies. Elsewhere a program may declare the name for itself.
class BuiltinCache {
    llvm::DenseMap<IdentifierInfo *, llvm::SmallVector<NamedDecl *, 0>> overloads;
    llvm::SmallVector<NamedDecl *, 0> inScope;
    unsigned braces = 0;

public:
    void see(Sema &sema, const Token &token) {
        if (token.is(tok::l_brace)) {
            braces++;
        } else if (token.is(tok::r_brace) && braces > 0 && --braces == 0) {
            while (!inScope.empty())
                sema.IdResolver.RemoveDecl(inScope.pop_back_val());
        } else if (token.is(tok::identifier) && braces > 0 && sema.getCurFunctionDecl()) {
            bringIntoScope(sema, token.getIdentifierInfo(), token.getLocation());
        }
    }

private:
    void bringIntoScope(Sema &sema, IdentifierInfo *name, SourceLocation where) {
        if (name->getFETokenInfo() || name->getBuiltinID())
            return;
        auto [entry, isNew] = overloads.try_emplace(name);
        if (isNew) {
            LookupResult found(sema, name, where, Sema::LookupOrdinaryName);
            found.suppressDiagnostics();
            sema.LookupBuiltin(found);
            entry->second.assign(found.begin(), found.end());
        }
        for (NamedDecl *overload : entry->second) {
            sema.IdResolver.AddDecl(overload);
            inScope.push_back(overload);
        }
    }
};

// Passes on only the functions that kernels can reach. Programs often include far more than they use.
class ReachedFunctions : public MultiplexConsumer {
    std::vector<FunctionDecl *> definitions;
    llvm::DenseSet<const FunctionDecl *> reached;
    std::vector<const Stmt *> unvisited;

    void reach(const FunctionDecl *function) {
        if (function && reached.insert(function->getCanonicalDecl()).second)
            unvisited.push_back(function->getBody());
    }

    void visit(const Stmt *node) {
        if (auto *name = dyn_cast<DeclRefExpr>(node))
            reach(dyn_cast<FunctionDecl>(name->getDecl()));
        if (auto *group = dyn_cast<DeclStmt>(node))
            for (const Decl *variable : group->decls())
                if (auto *cleanup = variable->getAttr<CleanupAttr>())
                    reach(cleanup->getFunctionDecl());
        for (const Stmt *child : node->children())
            unvisited.push_back(child);
    }

public:
    using MultiplexConsumer::MultiplexConsumer;

    bool HandleTopLevelDecl(DeclGroupRef group) override {
        auto *function = group.isSingleDecl() ? dyn_cast<FunctionDecl>(group.getSingleDecl()) : nullptr;
        if (!function || !function->doesThisDeclarationHaveABody())
            return MultiplexConsumer::HandleTopLevelDecl(group);
        definitions.push_back(function);
        return true;
    }

    void HandleTranslationUnit(ASTContext &context) override {
        for (FunctionDecl *function : definitions)
            if (function->hasAttr<DeviceKernelAttr>())
                reach(function);
        while (!unvisited.empty()) {
            const Stmt *node = unvisited.back();
            unvisited.pop_back();
            if (node)
                visit(node);
        }
        for (FunctionDecl *function : definitions)
            if (reached.contains(function->getCanonicalDecl()))
                MultiplexConsumer::HandleTopLevelDecl(DeclGroupRef(function));
        MultiplexConsumer::HandleTranslationUnit(context);
    }
};

// Unlike clang's own actions, this one sets up no LLVM pass.
// clang complains of a pragma for an extension that it does not know. The device's own each have a macro.
struct ExtensionPragmas : PPCallbacks {
    Preprocessor &preprocessor;

    explicit ExtensionPragmas(Preprocessor &preprocessor) : preprocessor(preprocessor) {}

    void PragmaOpenCLExtension(SourceLocation at, const IdentifierInfo *name, SourceLocation, unsigned) override {
        auto severity = name->hasMacroDefinition() ? diag::Severity::Ignored : diag::Severity::Error;
        preprocessor.getDiagnostics().setSeverityForGroup(diag::Flavor::WarningOrError, "ignored-pragmas", severity, at);
    }
};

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
