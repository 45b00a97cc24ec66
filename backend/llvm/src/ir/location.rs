//! Reads line tables: where in the source an instruction is, and through which inlined calls it came.

use std::borrow::Cow;
use std::marker::PhantomData;

use inkwell::llvm_sys::core::{LLVMGetOperand, LLVMMetadataAsValue, LLVMValueAsMetadata};
use inkwell::llvm_sys::debuginfo::LLVMMetadataKind::LLVMDISubprogramMetadataKind;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};

use super::Value;
use super::handle::{Argument, bytes};

/// A node of debug information that is not null.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node<'m>(LLVMMetadataRef, LLVMContextRef, PhantomData<&'m ()>);

impl Argument for Node<'_> {
    type Raw = LLVMMetadataRef;

    fn raw(self) -> LLVMMetadataRef {
        self.0
    }
}

impl<'m> Node<'m> {
    fn maybe(raw: LLVMMetadataRef, context: LLVMContextRef) -> Option<Self> {
        (!raw.is_null()).then_some(Node(raw, context, PhantomData))
    }

    fn follow(self, link: unsafe extern "C" fn(LLVMMetadataRef) -> LLVMMetadataRef) -> Option<Self> {
        Node::maybe(self.call(link), self.1)
    }

    /// The C API has no other way to a scope's parent or to a function's name.
    fn operand(self, index: u32) -> Option<Value<'m>> {
        // SAFETY: the node and its context are live.
        Value::maybe(Value::new(unsafe { LLVMMetadataAsValue(self.1, self.0) }).call_with(LLVMGetOperand, index))
    }
}

/// A line and a column in a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location<'m>(Node<'m>);

/// A source file. Two that have one name differ if their embedded texts do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct File<'m>(Node<'m>);

impl<'m> Value<'m> {
    /// Of an instruction.
    pub fn location(self) -> Option<Location<'m>> {
        Node::maybe(self.call(LLVMInstructionGetDebugLoc), self.context()).map(Location)
    }

    /// The file and line at which a function is defined.
    pub fn definition(self) -> Option<(File<'m>, u32)> {
        let function = Node::maybe(self.call(LLVMGetSubprogram), self.context())?;
        Some((File(function.follow(LLVMDIScopeGetFile)?), function.call(LLVMDISubprogramGetLine)))
    }
}

impl<'m> Location<'m> {
    pub fn line(self) -> u32 {
        self.0.call(LLVMDILocationGetLine)
    }

    pub fn column(self) -> u32 {
        self.0.call(LLVMDILocationGetColumn)
    }

    pub fn file(self) -> Option<File<'m>> {
        self.0.follow(LLVMDILocationGetScope)?.follow(LLVMDIScopeGetFile).map(File)
    }

    /// The call in whose place this code has been inlined.
    pub fn inlined_at(self) -> Option<Location<'m>> {
        self.0.follow(LLVMDILocationGetInlinedAt).map(Location)
    }

    /// The name of the function whose source holds the line.
    pub fn function_name(self) -> Option<Cow<'m, str>> {
        const PARENT: u32 = 1;
        const NAME: u32 = 2;
        let mut scope = self.0.follow(LLVMDILocationGetScope)?;
        while !matches!(scope.call(LLVMGetMetadataKind), LLVMDISubprogramMetadataKind) {
            scope = Node::maybe(scope.operand(PARENT)?.call(LLVMValueAsMetadata), scope.1)?;
        }
        scope.operand(NAME).map(Value::metadata_text)
    }
}

impl<'m> File<'m> {
    pub fn name(self) -> Cow<'m, str> {
        // SAFETY: the node is a live file, and its context owns the name.
        String::from_utf8_lossy(unsafe { bytes(|size: &mut u32| LLVMDIFileGetFilename(self.0.0, size)) })
    }

    /// Empty unless the text is embedded.
    pub fn text(self) -> Cow<'m, str> {
        // SAFETY: the node is a live file, and its context owns the text.
        String::from_utf8_lossy(unsafe { bytes(|size: &mut u32| LLVMDIFileGetSource(self.0.0, size)) })
    }
}
