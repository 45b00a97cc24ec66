//! Takes LLVM's address arithmetic apart.

use cruller_llvm::ir::{self, Layout, Opcode};
use smallvec::SmallVec;

/// What a pointer derives from by offsets and casts alone.
pub fn base_of(mut pointer: ir::Value) -> ir::Value {
    while matches!(pointer.opcode(), Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast)) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The indices of a `getelementptr` that vary, each with its scale, and the bytes that the others add.
pub fn steps<'m>(pointer: ir::Value<'m>, layout: Layout) -> (SmallVec<[(ir::Value<'m>, i64); 2]>, i64) {
    let (mut varying, mut fixed, mut ty) = (SmallVec::new(), 0_i64, None::<ir::Type>);
    for index in pointer.operands().skip(1) {
        let position = index.integer().map(|position| position as u64);
        let member = ty.map_or(pointer.indexed_type(), |outer| outer.member(position.unwrap_or(0)));
        match (position, ty) {
            (Some(position), Some(outer)) => fixed = fixed.wrapping_add_unsigned(layout.offset(outer, position)),
            (Some(position), None) => fixed = fixed.wrapping_add_unsigned(position.wrapping_mul(layout.size(member))),
            (None, _) => varying.push((index, layout.size(member) as i64)),
        }
        ty = Some(member);
    }
    (varying, fixed)
}
