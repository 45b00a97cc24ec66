// Passes on only the functions that kernels can reach. Programs often include far more than they use.
#pragma once

#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"
#include "clang/Frontend/MultiplexConsumer.h"

namespace {

using namespace clang;

class ReachedFunctions : public MultiplexConsumer {
    std::vector<FunctionDecl *> definitions;
    llvm::DenseSet<const FunctionDecl *> reached;
    std::vector<const Stmt *> unvisited;
    bool reachesAll = false;

    // These attributes name a function by its symbol, which is not known before code generation.
    void noteSymbols(const Decl *declaration) {
        reachesAll |= declaration->hasAttr<AliasAttr>() || declaration->hasAttr<AsmLabelAttr>();
    }

    void reach(const FunctionDecl *function) {
        if (function)
            noteSymbols(function);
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
        for (const Decl *declaration : context.getTranslationUnitDecl()->decls())
            noteSymbols(declaration);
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
            if (reachesAll || reached.contains(function->getCanonicalDecl()))
                MultiplexConsumer::HandleTopLevelDecl(DeclGroupRef(function));
        MultiplexConsumer::HandleTranslationUnit(context);
    }
};

} // namespace
