// Lets a program use the names of the newer builtins for its own functions, kernels and variables, as it could before
// the device had them. clang would take such a declaration for a second one of the builtin.
#pragma once

#include "clang/Sema/Sema.h"

namespace {

using namespace clang;

class OwnNames {
    bool declarationHasEnded = true;

    static bool isNewer(StringRef name) {
        const StringRef beginnings[] = {"bit_reverse",      "bitfield_",           "clock_read_",
                                        "dot",              "sub_group_clustered", "sub_group_elect",
                                        "sub_group_rotate", "sub_group_non_uniform"};
        return llvm::any_of(beginnings, [name](StringRef beginning) { return name.starts_with(beginning); });
    }

public:
    // Outside a function, such a name is being declared. clang then knows no builtins until it has taken that in, which
    // is before it reads the first name after the next semicolon or brace.
    void see(Sema &sema, const Token &token) {
        if (token.isOneOf(tok::semi, tok::l_brace))
            declarationHasEnded = true;
        if (token.isNot(tok::identifier))
            return;
        IdentifierInfo *name = token.getIdentifierInfo();
        if (!sema.getCurFunctionDecl()) {
            declarationHasEnded &= !isNewer(name->getName());
            // The functions of pipes are builtins of another kind, which a name stops being for good.
            if (name->getBuiltinID() && name->getName().contains("_pipe"))
                name->clearBuiltinID();
        }
        const_cast<LangOptions &>(sema.getLangOpts()).DeclareOpenCLBuiltins = declarationHasEnded;
    }
};

} // namespace
