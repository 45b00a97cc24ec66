//! Keeps LLVM from hiding or inventing a fault, in a program that is compiled to be checked.
//!
//! LLVM deletes accesses that it knows to be out of range, drops, merges and speculates loads, and gives a variable that
//! was never written any value that suits it. So each access is *guarded*: it becomes volatile, and its address loses
//! its promise to stay in bounds. Each private variable is passed to a note, so that it stays whole and in memory.
//!
//! A variable is *released* once all its accesses are seen to lie inside it. It can then go into registers, where it
//! starts with a value that LLVM knows nothing of.

use cruller_llvm::ir::{self, Holder, Layout, Metadata, Opcode::*, TypeKind, Value};
use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::{base_of, steps};
use super::notes;
use super::opaque::{OPAQUE, call_pure};
use crate::emit::Builder;

/// The metadata of an access that is volatile only because it is guarded.
const GUARDED: &str = "cruller.guarded";
/// LLVM may not take an access through null for unreachable code. It also tells the functions that have been guarded.
const KEEPS_NULL: &str = "null_pointer_is_valid";
/// Objects start at a multiple of this, so that an aligned offset is an aligned address for every target.
pub const OBJECT_ALIGN: u32 = 16;
/// A larger variable stays in memory.
const RELEASED_BYTES: u64 = 1024;

/// Whether the source says `volatile`.
pub fn is_volatile(access: Value) -> bool {
    match access.is(LLVMCall) {
        true => access.operand(3).integer() != Some(0) && !is_guarded(access),
        false => access.is_volatile() && !is_guarded(access),
    }
}

/// Whether the function is the program's own, or a builtin that is given pointers.
pub fn is_checked(function: Value) -> bool {
    function.has_attribute(Holder::Function, KEEPS_NULL)
}

fn is_guarded(access: Value) -> bool {
    !access.metadata(GUARDED).is_empty()
}

fn is_block_copy(inst: Value) -> bool {
    inst.is(LLVMCall) && ["llvm.memcpy", "llvm.memmove", "llvm.memset"].iter().any(|&it| calls(inst, it))
}

fn calls(call: Value, prefix: &str) -> bool {
    call.callee().name().starts_with(prefix)
}

/// For the program's own code, before any optimisation.
pub fn program(module: &Module, notes_unset: bool) {
    for variable in ir::variables(module).filter(|variable| variable.is_defined()) {
        let align = variable.alignment().max(Layout::of(module).align(variable.content_type()));
        variable.set_alignment(align.max(OBJECT_ALIGN));
    }
    for function in Vec::from_iter(ir::defined_functions(module)) {
        copy_by_value_parameters(module, function);
        notes::add(module, function);
        guard(module, function);
    }
    release(module, notes_unset);
}

/// For the builtins that are given pointers. Those for images keep within the image by themselves.
pub fn library(module: &Module) {
    let takes_pointer =
        |function: &Value| function.parameters().any(|it| matches!(it.ty().kind(), TypeKind::Pointer(_)));
    let is_new = |function: &Value| !is_checked(*function);
    for function in Vec::from_iter(ir::defined_functions(module).filter(is_new).filter(takes_pointer)) {
        if !function.name().contains("image") {
            guard(module, function);
        }
    }
}

/// The inliner would make these copies, and they would not be guarded.
fn copy_by_value_parameters(module: &Module, function: Value) {
    for (index, parameter) in function.parameters().enumerate().filter(|_| !function.is_kernel()) {
        let Some(ty) = function.by_value_type(index) else { continue };
        let align = function.parameter_alignment(index).unwrap_or(Layout::of(module).align(ty));
        let b = Builder::before(module, function.instructions().next().expect("the function is defined"));
        let copy = b.alloca(ty.into()).aligned(align);
        b.value(copy).rename(&format!("{}.copy", parameter.name()));
        parameter.replace_uses(b.value(copy));
        let b = Builder::before(module, notes::first_statement(function));
        b.copy_bytes(copy, parameter.into(), b.i64(Layout::of(module).size(ty) as i64), align);
        for holder in function.users().filter(|user| user.is(LLVMCall)).chain([function]) {
            holder.remove_attribute(Holder::Parameter(index), "byval");
        }
    }
}

fn guard(module: &Module, function: Value) {
    function.add_attribute(KEEPS_NULL);
    let mark = Metadata::node(module, &[Metadata::text(module, GUARDED)]);
    for inst in Vec::from_iter(function.instructions()) {
        if inst.is(LLVMGetElementPtr) {
            inst.allow_any_offset();
            hide_index_of_single_element(module, inst);
        } else if (inst.is(LLVMLoad) || inst.is(LLVMStore) || is_block_copy(inst)) && !is_volatile(inst) {
            set_volatile(module, inst, true);
            inst.set_metadata(GUARDED, mark);
        }
        // LLVM joins even volatile loads that meet in a phi, and the line of each would be lost.
        if inst.is(LLVMLoad) {
            hide_result(module, inst, "load");
        }
    }
}

/// LLVM takes any index into a variable of one element for 0, if the address goes straight to an access.
fn hide_index_of_single_element(module: &Module, address: Value) {
    let (base, layout) = (base_of(address), Layout::of(module));
    let ty =
        if base.is(LLVMAlloca) { Some(base.allocated_type()) } else { base.is_variable().then(|| base.content_type()) };
    if ty.is_some_and(|ty| steps(address, layout).0.iter().any(|&(_, scale)| layout.size(ty) <= scale as u64)) {
        hide_result(module, address, "address");
    }
}

fn hide_result(module: &Module, inst: Value, kind: &str) {
    let hidden = call_pure(module, &format!("{OPAQUE}.{kind}.{}", inst.ty()), &[inst], inst.ty(), inst.next());
    inst.replace_uses(hidden);
    hidden.set_operand(0, inst);
}

fn set_volatile(module: &Module, access: Value, is_volatile: bool) {
    if access.is(LLVMCall) {
        let b = Builder::new(module);
        access.set_operand(3, b.value(b.int_type(1).int(is_volatile.into())));
    } else {
        access.set_volatile(is_volatile);
    }
}

fn unguard(module: &Module, access: Value) {
    set_volatile(module, access, false);
    let hider = format!("{OPAQUE}.load");
    for hidden in Vec::from_iter(access.users().filter(|&user| user.is(LLVMCall) && calls(user, &hider))) {
        hidden.replace_uses(access);
        hidden.erase();
    }
}

/// Releases the variables that can be, and the loads from fixed places in constants. With `notes_unset`, a variable of
/// the program's starts with a value that says that it is unwritten.
pub fn release(module: &Module, notes_unset: bool) {
    let layout = Layout::of(module);
    for function in Vec::from_iter(ir::defined_functions(module)) {
        let variables = Vec::from_iter(function.instructions().filter(|inst| inst.is(LLVMAlloca)));
        let mut safe = FxHashMap::from_iter(variables.iter().filter_map(|&it| Some((it, safe_uses(it, layout)?))));
        // A copy joins two variables, which are released together or not at all.
        loop {
            let is_safe = |copy: Value, side: usize| {
                safe.contains_key(&base_of(copy.operand(side))) || is_in_constant(copy, side, layout)
            };
            let is_tied = |&user: &Value| {
                is_block_copy(user) && !calls(user, "llvm.memset") && !(is_safe(user, 0) && is_safe(user, 1))
            };
            let tied = Vec::from_iter(safe.iter().filter(|(_, uses)| uses.iter().any(is_tied)).map(|(&it, _)| it));
            if tied.is_empty() {
                break;
            }
            tied.iter().for_each(|variable| _ = safe.remove(variable));
        }
        let is_fixed = |&inst: &Value| inst.is(LLVMLoad) && is_in_constant(inst, 0, layout);
        let mut accesses = Vec::from_iter(function.instructions().filter(is_fixed));
        for &variable in &variables {
            for user in safe.remove(&variable).into_iter().flatten() {
                match notes::is_declaration(user) {
                    true => notes::replace_declaration(module, user, variable, notes_unset),
                    false => accesses.push(user),
                }
            }
        }
        let mut seen = FxHashSet::default();
        accesses.into_iter().filter(|&it| seen.insert(it) && is_guarded(it)).for_each(|it| unguard(module, it));
    }
}

/// A pointer's distance from its base, if that is fixed.
fn fixed_offset(mut pointer: Value, layout: Layout) -> Option<u64> {
    let mut offset = 0_i64;
    while pointer != base_of(pointer) {
        if pointer.is(LLVMGetElementPtr) {
            let (varying, fixed) = steps(pointer, layout);
            offset = offset.checked_add(fixed).filter(|_| varying.is_empty())?;
        }
        pointer = pointer.operand(0);
    }
    offset.try_into().ok()
}

/// Whether what an access does through one of its operands is aligned, and lies in the first `size` bytes of its base.
fn is_inside(access: Value, operand: usize, size: u64, layout: Layout) -> bool {
    let (bytes, align) = match access.opcode() {
        Some(LLVMLoad) => (Some(layout.store_size(access.ty())), access.alignment().into()),
        Some(LLVMStore) => (Some(layout.store_size(access.operand(0).ty())), access.alignment().into()),
        _ => (access.operand(2).integer().map(|bytes| bytes as u64), access.argument_alignment(operand)),
    };
    let end = |(offset, bytes): (u64, u64)| offset.checked_add(bytes).filter(|_| offset.is_multiple_of(align));
    fixed_offset(access.operand(operand), layout).zip(bytes).and_then(end).is_some_and(|end| end <= size)
}

/// Whether a load, or the source of a copy, is at a fixed place inside a constant.
fn is_in_constant(access: Value, operand: usize, layout: Layout) -> bool {
    let base = base_of(access.operand(operand));
    let is_read = access.is(LLVMLoad) || operand == 1;
    is_read
        && base.is_variable()
        && base.is_read_only()
        && is_inside(access, operand, layout.size(base.content_type()), layout)
}

/// A variable's accesses and its declaration, if it has no other use and each access lies inside it.
fn safe_uses<'m>(variable: Value<'m>, layout: Layout) -> Option<Vec<Value<'m>>> {
    let size = layout.size(variable.allocated_type());
    if size > RELEASED_BYTES || variable.operand(0).integer() != Some(1) {
        return None;
    }
    let (mut pointers, mut uses) = (vec![variable], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            let addresses = match user.opcode()? {
                LLVMGetElementPtr | LLVMAddrSpaceCast => {
                    pointers.push(user);
                    continue;
                }
                LLVMCall if calls(user, "llvm.lifetime") => continue,
                LLVMCall if notes::is_declaration(user) => 0..0,
                LLVMCall if is_block_copy(user) && !is_volatile(user) => 0..2,
                LLVMLoad if !is_volatile(user) => 0..1,
                LLVMStore if !is_volatile(user) && user.operand(0) != pointer => 1..2,
                _ => return None,
            };
            let mut own = addresses.filter(|&index| user.operand(index) == pointer);
            own.all(|index| is_inside(user, index, size, layout)).then(|| uses.push(user))?;
        }
    }
    Some(uses)
}
