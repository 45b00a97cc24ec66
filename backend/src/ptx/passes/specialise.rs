//! Compiles a variant's image formats and samplers into a kernel, and reads pushed constants in place where it can.

use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::analysis::origin::{Origin, origins};
use crate::gen_ir::rewrite::simplify;
use crate::gen_ir::{Definitions, Function, MemoryFlags, Op, Region, Type};

pub fn specialise(kernel: &mut Function, pinned: &[(u32, u32)]) {
    if !addresses_args(kernel) && pinned.is_empty() {
        return;
    }
    split_loads_of_args(kernel);
    simplify(kernel, &|offset, ty| {
        pinned.iter().find(|&&(at, _)| at == offset && ty == Type::I32).map(|&(_, value)| value.into())
    });
}

pub fn addresses_args(kernel: &Function) -> bool {
    kernel.insts().any(|inst| inst.op == Op::Base(Region::Args))
}

/// `simplify` turns only loads of one value into reads of a pushed constant.
fn split_loads_of_args(kernel: &mut Function) {
    let origins = origins(kernel, &Cfg::new(kernel), &Definitions::new(kernel), &[]);
    kernel.rewrite(|cursor, inst| {
        let Op::Load(flags) = inst.op else { return None };
        if inst.results.len() == 1 || origins[inst.args[0].index()] != Origin::Region(Region::Args) {
            return None;
        }
        let ty = cursor.ty(inst.results[0]);
        let load = Op::Load(MemoryFlags { align: flags.align.min(ty.bytes() as u8), ..flags });
        let element = |index| {
            let pointer = cursor.offset_by(inst.args[0], index * i64::from(ty.bytes()));
            cursor.op(load, &[pointer], ty)
        };
        Some((0..inst.results.len() as i64).map(element).collect())
    });
}
