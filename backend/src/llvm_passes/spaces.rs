//! Finds the address space that a generic pointer really points into, where every path gives the same one.

use cruller_llvm::ir::{Opcode::*, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::gen_ir::Space;

/// The number that `spir64` gives to `Space::Constant`.
pub const CONSTANT: u32 = 2;

/// The space that a pointer type names.
pub fn declared(ty: Type) -> Option<Space> {
    const SPACES: [Space; 5] = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
    if let TypeKind::Pointer(number) = ty.kind() { SPACES.get(number as usize).copied() } else { None }
}

/// The spaces of a function's generic instructions. One that is absent is null on every path.
pub struct Spaces<'m>(FxHashMap<Value<'m>, Space>);

impl<'m> Spaces<'m> {
    pub fn infer(function: Value<'m>) -> Self {
        let is_generic = |value: &Value| declared(value.ty()) == Some(Space::Generic);
        let mut spaces = Spaces(FxHashMap::default());
        let mut work: Vec<_> = function.instructions().filter(is_generic).collect();
        work.reverse();
        while let Some(pointer) = work.pop() {
            if let Some(space) = spaces.derive(pointer)
                && spaces.0.insert(pointer, space) != Some(space)
            {
                work.extend(pointer.users().filter(is_generic));
            }
        }
        spaces
    }

    /// `None` for a generic null, and for what is not a pointer.
    pub fn of(&self, pointer: Value<'m>) -> Option<Space> {
        match declared(pointer.ty())? {
            Space::Generic if pointer.is_instruction() => self.0.get(&pointer).copied(),
            Space::Generic => self.derive(pointer),
            space => Some(space),
        }
    }

    fn derive(&self, pointer: Value<'m>) -> Option<Space> {
        match pointer.opcode() {
            Some(LLVMAddrSpaceCast | LLVMGetElementPtr | LLVMFreeze) => self.of(pointer.operand(0)),
            // A select's condition has no space, and so does not count.
            Some(LLVMPHI | LLVMSelect) => {
                let sources = pointer.operands().filter_map(|source| self.of(source));
                sources.reduce(|a, b| if a == b { a } else { Space::Generic })
            }
            _ => (!pointer.is_blank()).then_some(Space::Generic),
        }
    }
}
