// Shows the request each initialiser before clang expands it. A designator of a few bytes can make clang allocate and
// visit billions of elements.
//
// clang has no callback at that point, so build.rs redirects the parser's calls of two methods of Sema to this file.
#pragma once

#include "request.h"

#include "clang/AST/Expr.h"
#include "clang/Sema/Sema.h"

namespace {

using namespace clang;
using llvm::SaturatingAdd;
using llvm::SaturatingMultiply;

// Of the compilation that runs on this thread.
thread_local const Request *currentRequest;

// Counts the elements that clang will make of a list as it was written.
class ElementCounter {
    const ASTContext &context;

    // The number of elements up to and including the one at this index.
    uint64_t through(const Expr *index) const {
        auto value = index->isValueDependent() ? std::nullopt : index->getIntegerConstantExpr(context);
        return value ? value->getLimitedValue(UINT64_MAX - 1) + 1 : 0;
    }

    uint64_t end(const DesignatedInitExpr *entry, const DesignatedInitExpr::Designator &step) const {
        if (step.isFieldDesignator())
            return 0;
        return through(step.isArrayDesignator() ? entry->getArrayIndex(step) : entry->getArrayRangeEnd(step));
    }

    // Leaves out the elements that the first designator skips, which the entries of a list share.
    uint64_t designated(const DesignatedInitExpr *entry) const {
        uint64_t total = elements(entry->getInit());
        for (const auto &step : llvm::reverse(entry->designators())) {
            if (step.isArrayRangeDesignator())
                total = SaturatingMultiply(total, end(entry, step) - through(entry->getArrayRangeStart(step)) + 1);
            if (&step != entry->getDesignator(0))
                total = SaturatingAdd(total, end(entry, step));
        }
        return total;
    }

public:
    explicit ElementCounter(const ASTContext &context) : context(context) {}

    // The least length that a list's designators give its array.
    uint64_t length(const Expr *value) const {
        uint64_t longest = 0;
        if (auto *list = dyn_cast<InitListExpr>(value))
            for (const Expr *member : list->inits())
                if (auto *entry = dyn_cast_or_null<DesignatedInitExpr>(member))
                    longest = std::max(longest, end(entry, *entry->getDesignator(0)));
        return longest;
    }

    // May be too many, where several entries go through one inner array.
    uint64_t elements(const Expr *value) const {
        if (auto *literal = dyn_cast<CompoundLiteralExpr>(value->IgnoreParens()))
            value = literal->getInitializer();
        auto *list = dyn_cast<InitListExpr>(value);
        if (!list)
            return 1;
        list = list->getSyntacticForm() ? list->getSyntacticForm() : list;
        uint64_t total = 0;
        for (const Expr *member : list->inits()) {
            auto *entry = dyn_cast_or_null<DesignatedInitExpr>(member);
            total = SaturatingAdd(total, entry ? designated(entry) : member ? elements(member) : 0);
        }
        return std::max(total, length(list));
    }
};

// Shows the request one object. clang itself refuses the initialisers of the types that are left out.
class InitialiserWatch {
    Sema &sema;
    const ASTContext &context;
    SourceLocation at;
    bool isPrivate;
    uint64_t shownBytes = 0;

    // Reports an error if the request refuses.
    bool admits(uint64_t bytes, uint64_t elements) {
        uint64_t added = isPrivate ? bytes : bytes - std::min(bytes, shownBytes);
        shownBytes = bytes;
        Span message = currentRequest->initialiser(currentRequest->host, {added, elements, isPrivate});
        if (message.size)
            sema.Diag(at, sema.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Fatal, "%0")) << message.str();
        return !message.size;
    }

    static bool isSized(QualType type) {
        return !type->isDependentType() && !type->isIncompleteType() && type->isConstantSizeType();
    }

    uint64_t size(QualType type) const { return context.getTypeSizeInChars(type).getQuantity(); }

public:
    InitialiserWatch(Sema &sema, SourceLocation at, bool isPrivate)
        : sema(sema), context(sema.getASTContext()), at(at), isPrivate(isPrivate) {}

    // Of an array that has no length yet, this counts as much as its designators show.
    bool admitsBefore(QualType type, const Expr *value) {
        if (!value || type.isNull() || !type->isAggregateType() || type.getAddressSpace() == LangAS::opencl_local)
            return true;
        ElementCounter counter(context);
        uint64_t count = 1;
        if (auto *open = context.getAsIncompleteArrayType(type)) {
            type = open->getElementType();
            count = std::max<uint64_t>(counter.length(value), 1);
        }
        if (!isSized(type))
            return true;
        uint64_t bytes = SaturatingMultiply(count, size(type)), elements = counter.elements(value);
        // No object has more elements than fit in it.
        QualType scalar = context.getBaseElementType(type);
        uint64_t fitting = bytes / (scalar->isRecordType() ? 1 : std::max<uint64_t>(size(scalar), 1));
        return admits(bytes, bytes ? std::min(elements, fitting) : elements);
    }

    // Counts the rest of such an array, once clang has given it its length.
    void completed(QualType type) {
        if (shownBytes && isSized(type) && size(type) > shownBytes)
            admits(size(type), 0);
    }
};

} // namespace

extern "C" {

void cruller_add_initialiser(Sema *sema, Decl *declaration, Expr *value, bool isDirect) {
    auto *variable = dyn_cast_or_null<VarDecl>(declaration);
    if (!variable || variable->isInvalidDecl())
        return sema->AddInitializerToDecl(declaration, value, isDirect);
    InitialiserWatch watch(*sema, variable->getLocation(), variable->hasLocalStorage());
    if (!watch.admitsBefore(variable->getType(), value))
        return variable->setInvalidDecl();
    sema->AddInitializerToDecl(variable, value, isDirect);
    if (!variable->isInvalidDecl())
        watch.completed(variable->getType());
}

ExprResult cruller_compound_literal(Sema *sema, SourceLocation open, ParsedType type, SourceLocation close,
                                    Expr *value) {
    InitialiserWatch watch(*sema, open, sema->getCurFunctionDecl());
    if (!watch.admitsBefore(Sema::GetTypeFromParser(type), value))
        return ExprError();
    ExprResult literal = sema->ActOnCompoundLiteral(open, type, close, value);
    if (literal.isUsable())
        watch.completed(literal.get()->getType());
    return literal;
}
}
