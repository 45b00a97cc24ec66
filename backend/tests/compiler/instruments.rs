//! The slot in which a pass instruments a whole Unit.

use std::sync::Arc;

use cruller_backend::cache::Cache;
use cruller_backend::gen_ir::{Op, Type};
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Pass, Program, cpu, ptx};

use crate::{build, environment, stored};

const MARK: u64 = 0x7654_3210;

fn store_the_mark(unit: &mut Unit) {
    for function in &mut unit.functions {
        let mark = function.constant(Type::I32, MARK);
        let insts = function.blocks.iter_mut().flat_map(|block| &mut block.insts);
        insts.filter(|inst| matches!(inst.op, Op::Store(_))).for_each(|store| store.args[1] = mark);
    }
}

#[test]
fn every_target_gets_instrumented_code_and_no_binary_does() {
    let folder = tempfile::tempdir().unwrap();
    let plain = Environment { cache: Some(Arc::new(Cache::new(folder.path(), 1 << 20))), ..environment() };
    let marking = Environment { instruments: vec![Pass::required("mark", store_the_mark)], ..plain.clone() };
    let program = build("kernel void k(global int *p) { *p = 9; }", "").program.unwrap();
    // The plain code goes into the disk cache first, and must not be taken for the other.
    for (environment, is_marked) in [(plain, false), (marking, true)] {
        let (unit, cache) = program.to_load(&environment).unwrap();
        let on_cpu =
            cpu::Executable::new(&Arc::new(cpu::Target::from_env().unwrap()), unit.clone(), cache.clone()).unwrap();
        for code in [on_cpu.masked_code(0), ptx::Executable::new(&Arc::default(), unit, cache).assembly(0)] {
            assert_eq!(code.unwrap().contains(&MARK.to_string()), is_marked);
        }
    }
    assert_eq!(stored(Program::from_binary(&program.to_binary()).unwrap().unit().unwrap()), 9);
}
