//! Writes down, as calls that become Gen IR's notes, what the checks must know and the builtins would lose.

use cruller_llvm::ir::{Holder, Layout, Opcode::*, Type, TypeKind, Value};
use inkwell::module::Module;

use super::addresses::base_of;
use super::opaque::call_pure;
use super::spaces;
use crate::diagnostics::source_name;
use crate::emit::{Builder, V};
use crate::gen_ir::{Note, Space};

/// The start of the functions' names.
pub const NOTE: &str = "__gen_note.";
/// What follows it in the name of a function that gives a variable's first value. The variable's name comes next.
pub const UNSET: &str = "unset.";
/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const ALL_FENCES: i64 = 3;

/// The note that a function stands for, given what follows `NOTE` in its name.
pub fn named(name: &str) -> Option<Note> {
    name.split('.').next().and_then(Note::named)
}

/// A private variable's name as the source has it. clang and the inliner add to names after a dot.
pub fn variable_name(variable: Value) -> String {
    variable.name().split('.').next().unwrap_or_default().to_owned()
}

pub fn is_declaration(inst: Value) -> bool {
    inst.is(LLVMCall) && inst.callee().name().strip_prefix(NOTE).and_then(named) == Some(Note::Declare)
}

/// The first instruction after those that make the function's variables.
pub fn first_statement(function: Value) -> Value {
    after_variables(function.instructions().next().expect("the function is defined"))
}

fn after_variables(mut inst: Value) -> Value {
    while inst.is(LLVMAlloca) {
        inst = inst.next();
    }
    inst
}

pub fn add(module: &Module, function: Value) {
    let mut statement = None;
    for inst in Vec::from_iter(function.instructions()) {
        if inst.is(LLVMAlloca) {
            // It comes before the statements, which start with the notes of the variables before this one.
            let before = *statement.get_or_insert_with(|| after_variables(inst));
            note(&Builder::before(module, before), Note::Declare, &[inst.into()]);
            continue;
        }
        statement = None;
        if inst.is(LLVMCall) && inst.callee().is_function() && !inst.callee().is_defined() {
            keep_reads(inst);
            describe_builtin(&Builder::before(module, inst), inst);
        }
    }
}

/// LLVM would drop a call such as `vload4` if its result is not used, and merge two alike.
fn keep_reads(call: Value) {
    let is_pointer = |argument: Value| matches!(argument.ty().kind(), TypeKind::Pointer(_));
    if call.arguments().any(is_pointer) && !call.callee().name().starts_with("llvm.") {
        [call, call.callee()].into_iter().for_each(|holder| holder.remove_attribute(Holder::Function, "memory"));
    }
}

fn describe_builtin(b: &Builder, call: Value) {
    let (symbol, count) = (call.callee().name(), call.arguments().count());
    let flags = call.arguments().next().filter(|flags| matches!(flags.ty().kind(), TypeKind::Int(32)));
    let flags = flags.map_or(b.i32(ALL_FENCES), V::from);
    match source_name(&symbol) {
        "barrier" | "work_group_barrier" | "__gen_barrier" => note(b, Note::Barrier, &[flags]),
        "sub_group_barrier" | "__gen_sub_group_barrier" => note(b, Note::SubGroupBarrier, &[flags]),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => note(b, Note::Fence, &[flags]),
        "__gen_fence_work_group" | "__gen_fence_system" => note(b, Note::Fence, &[flags]),
        name if name == "wait_group_events" || name.starts_with("work_group_") => {
            note(b, Note::Barrier, &[b.i32(ALL_FENCES)]);
        }
        name if name.starts_with("write_image") && count == 3 => texel(b, Note::WriteTexel, call),
        name if name.starts_with("read_image") && count == 2 => texel(b, Note::ReadTexel, call),
        // A struct may be copied with its padding, and with fields that do not matter. Its first byte is neither.
        name if name.starts_with("llvm.memcpy") && call.operand(2).integer().is_some_and(|bytes| bytes > 0) => {
            let [to, from] = [0, 1].map(|side| spaces::declared(base_of(call.operand(side)).ty()));
            if to == Some(Space::Global) && matches!(from, Some(Space::Private | Space::Local)) {
                note(b, Note::Use, &[b.load(b.int_type(8), call.operand(1).into())]);
            }
        }
        _ => {}
    }
}

/// Notes the image, and the position as x, y and a slice, which is a 3D image's z or an array's layer.
fn texel(b: &Builder, kind: Note, call: Value) {
    let (image, coordinates) = (call.operand(0), call.operand(1));
    let (element, lanes) = coordinates.ty().lanes();
    if !matches!(image.ty().kind(), TypeKind::Target(name) if name == c"spirv.Image") {
        return;
    }
    let axes = match image.ty().parameters()[..] {
        [0, _, 1, ..] => [Some(0), None, Some(1)],
        [1, _, 0, ..] => [Some(0), Some(1), None],
        [1 | 2, ..] => [Some(0), Some(1), Some(2)],
        _ => [Some(0), None, None],
    };
    if matches!(element.kind(), TypeKind::Int(32)) && axes.iter().flatten().all(|&axis| axis < lanes) {
        let part = |axis: usize| if lanes == 1 { coordinates.into() } else { b.lane(coordinates.into(), axis as u32) };
        let [x, y, slice] = axes.map(|axis| axis.map_or(b.i32(0), part));
        note(b, kind, &[image.into(), x, y, slice]);
    }
}

fn note(b: &Builder, note: Note, args: &[V]) {
    let name = note.name();
    let types = Vec::from_iter(args.iter().map(|arg| arg.ty()));
    let function = b.declare(&format!("{NOTE}{name}.{}", b.value(args[0]).ty()), &types, b.void_type());
    let crosses_items = matches!(note, Note::Barrier | Note::SubGroupBarrier);
    let attributes = ["nounwind", "willreturn", "nomerge"].into_iter().chain(crosses_items.then_some("convergent"));
    attributes.for_each(|name| b.value(function).add_attribute(name));
    b.call(function, args);
}

/// For a variable that is to go into registers: with `notes_unset`, it is given a value that says that it is unwritten.
pub fn replace_declaration(module: &Module, declaration: Value, variable: Value, notes_unset: bool) {
    let ty = variable.allocated_type();
    if notes_unset && is_plain_data(ty) && Layout::of(module).size(ty) > 0 {
        let name = format!("{NOTE}{UNSET}{}.{ty}", variable_name(variable));
        let unset = call_pure(module, &name, &[], ty, declaration);
        Builder::before(module, declaration).store(variable.into(), unset.into()).aligned(variable.alignment());
    }
    declaration.erase();
}

/// Events, for one, are passed on before they are written.
fn is_plain_data(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_) => true,
        TypeKind::Vector(member, _) | TypeKind::Array(member, _) => is_plain_data(member),
        TypeKind::Struct(count) => (0..count).all(|index| is_plain_data(ty.member(index))),
        TypeKind::Void | TypeKind::Target(_) | TypeKind::Other => false,
    }
}
