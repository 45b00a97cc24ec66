//! Tells LLVM that different address spaces never overlap, and that constant memory never changes.
//!
//! It does so with type-based alias tags, which are free for this use because C's aliasing rules are not applied.

use cruller_llvm::ir::{self, Metadata, Opcode};
use inkwell::module::Module;

use super::spaces::Spaces;
use crate::gen_ir::Space;

pub fn separate_spaces(module: &Module) {
    let root = Metadata::node(module, &[Metadata::text(module, "address spaces")]);
    let tags = [Space::Private, Space::Global, Space::Constant, Space::Local].map(|space| {
        let class = Metadata::node(module, &[Metadata::text(module, &format!("{space:?}")), root]);
        let [offset, immutable] = [0, u64::from(space == Space::Constant)].map(|n| Metadata::number(module, n));
        (space, Metadata::node(module, &[class, class, offset, immutable]))
    });
    for function in ir::defined_functions(module) {
        let spaces = Spaces::infer(function);
        for access in function.instructions() {
            let space = match access.opcode() {
                Some(Opcode::LLVMLoad) => spaces.of(access.operand(0)),
                Some(Opcode::LLVMStore) => spaces.of(access.operand(1)),
                _ => continue,
            };
            if let Some(&(_, tag)) = tags.iter().find(|(own, _)| Some(*own) == space) {
                access.set_metadata("tbaa", tag);
            }
        }
    }
}
