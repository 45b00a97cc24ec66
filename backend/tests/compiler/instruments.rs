//! The slot in which a pass instruments a whole Unit.

use std::sync::Arc;

use cruller_backend::cache::Cache;
use cruller_backend::gen_ir::{Op, Type};
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Options, Pass, Program, Stage, cpu, ptx};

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

#[test]
fn an_instrument_sees_columns_inlined_calls_and_the_source_text() {
    let source = "void inner(global int *p) {\n  *p = 9;\n}\nvoid outer(global int *p) { inner(p); }\n\
                  kernel void k(global int *p) {\n    outer(p);\n}";
    let marking = Environment { instruments: vec![Pass::required("mark", store_the_mark)], ..environment() };
    let options = Options::parse("-s named.cl", Stage::Build).unwrap();
    for (environment, text) in [(environment(), None), (marking, Some("  *p = 9;"))] {
        let program = cruller_backend::build(&environment, source.as_bytes(), &options).program.unwrap();
        let unit = program.unit().unwrap();
        let loc = unit.functions[0].insts().find(|inst| matches!(inst.op, Op::Store(_))).unwrap().loc;
        assert_eq!((unit.source.file_name(loc), loc.line, loc.column), ("named.cl", 2, 6));
        assert_eq!(unit.source.line(loc), text);
        let calls = unit.source.calls_to(loc).map(|call| (&*call.callee, call.at.line, call.at.column));
        assert_eq!(Vec::from_iter(calls), [("inner", 4, 29), ("outer", 6, 5)]);
    }
}
