// Adds to a module what clang knows of its kernels and leaves out.
#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/IR/Module.h"

namespace {

using namespace clang;

// clang's `align` on a pointer parameter ignores an `aligned` attribute on the typedef that it points to.
void alignLocalParameters(const ASTContext &context, llvm::Module &module) {
    for (const Decl *declaration : context.getTranslationUnitDecl()->decls()) {
        auto *kernel = dyn_cast<FunctionDecl>(declaration);
        if (!kernel || !kernel->hasAttr<DeviceKernelAttr>())
            continue;
        llvm::Function *function = module.getFunction(kernel->getName());
        if (!function || function->arg_size() != kernel->getNumParams())
            continue;
        for (llvm::Argument &parameter : function->args()) {
            QualType pointee = kernel->getParamDecl(parameter.getArgNo())->getType()->getPointeeType();
            if (pointee.isNull() || pointee.getAddressSpace() != LangAS::opencl_local || pointee->isIncompleteType())
                continue;
            llvm::Align align = context.getTypeAlignInChars(pointee).getAsAlign();
            if (parameter.getType()->isPointerTy() && align > parameter.getParamAlign().valueOrOne())
                parameter.addAttr(llvm::Attribute::getWithAlignment(module.getContext(), align));
        }
    }
}

} // namespace
