// clang declares all overloads of a builtin anew each time that it is named, at up to 100 kB a call. This declares
// them once, and keeps them in scope inside function bodies. Elsewhere a program may declare the name for itself.
#pragma once

#include "clang/Sema/Lookup.h"

namespace {

using namespace clang;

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

} // namespace
