// Shows the request's `watch` each token and each step of the preprocessor, and stops clang when it objects.
#pragma once

#include "request.h"

#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <csetjmp>

namespace {

using namespace clang;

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
    case tok::kw_if: return TokenClass::If;
    case tok::kw_else: return TokenClass::Else;
    case tok::kw_case: return TokenClass::Case;
    case tok::kw_enum: return TokenClass::Enum;
    case tok::identifier: return TokenClass::Operand;
    default: return token.isLiteral() ? TokenClass::Operand : TokenClass::Other;
    }
}

class TokenWatch : public PPCallbacks {
    const Request &request;
    Preprocessor &preprocessor;
    unsigned parsedTokens = 0;
    bool stopped = false;
    std::jmp_buf abandon;

    bool objects(TokenClass token, SourceLocation at) {
        Span message = request.watch(request.host, token);
        if (message.size) {
            DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
            diagnostics.Report(at, diagnostics.getCustomDiagID(DiagnosticsEngine::Fatal, "%0")) << message.str();
        }
        return message.size;
    }

    // Nothing stops the preprocessor half-way, so its frames and the parser's are left behind. None is
    // Rust's: the request's `watch` has returned, and no callback of the request calls clang.
    void step(TokenClass token, SourceLocation at) {
        if (objects(token, at))
            std::longjmp(abandon, 1);
    }

    void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override {
        step(TokenClass::Unparsed, name.getLocation());
    }

public:
    TokenWatch(const Request &request, Preprocessor &preprocessor) : request(request), preprocessor(preprocessor) {}

    // Returns whether the token goes on to the parser as it is.
    bool see(const Token &token) {
        if (parsedTokens == preprocessor.getTokenCount()) {
            step(TokenClass::Unparsed, token.getLocation());
            return false;
        }
        parsedTokens = preprocessor.getTokenCount();
        // The parser reads the count of a `#pragma unroll` out of this one token.
        if (token.is(tok::annot_pragma_loop_hint))
            for (const Token &held : static_cast<PragmaLoopHintInfo *>(token.getAnnotationValue())->Toks)
                step(classify(held), token.getLocation());
        stopped = stopped || objects(classify(token), token.getLocation());
        // The parser cuts itself off in the same way.
        if (stopped && !token.isAnnotation())
            const_cast<Token &>(token).setKind(tok::eof);
        return !stopped;
    }

    // Returns false if it had to abandon `parse`.
    bool run(llvm::function_ref<void()> parse) {
        const void *trace = llvm::SavePrettyStackState();
        if (setjmp(abandon)) {
            llvm::RestorePrettyStackState(trace);
            return false;
        }
        parse();
        return true;
    }
};

} // namespace
