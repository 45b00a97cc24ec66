//! The kept code generator, and the guard around LLVM.

use cruller_llvm::{Codegen, Error, on_big_stack};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

fn x86() -> Codegen {
    Codegen::new("x86_64-unknown-linux-gnu", "x86-64", "+avx2", OptimizationLevel::Default).unwrap()
}

fn parse<'ctx>(context: &'ctx Context, codegen: &Codegen, text: &str) -> Module<'ctx> {
    let text = MemoryBuffer::create_from_memory_range_copy(format!("{text}\0").as_bytes(), "test");
    let module = context.create_module_from_ir(text).unwrap();
    codegen.prepare(&module);
    module
}

fn scaling(factor: u32) -> String {
    format!("define float @f{factor}(float %x) {{ %y = fmul float %x, {factor}.0\n ret float %y }}")
}

fn object(codegen: &mut Codegen, text: &str) -> Result<Vec<u8>, Error> {
    let context = Context::create();
    let module = parse(&context, codegen, text);
    codegen.emit_object(&module)
}

#[test]
fn a_reused_generator_gives_the_bytes_of_a_fresh_one() {
    let mut kept = x86();
    for factor in 3..20 {
        assert_eq!(object(&mut kept, &scaling(factor)).unwrap(), object(&mut x86(), &scaling(factor)).unwrap());
    }
}

#[test]
fn a_reused_generator_gives_the_ptx_of_a_fresh_one() {
    let nvptx = || Codegen::new("nvptx64-nvidia-cuda", "sm_70", "", OptimizationLevel::Default).unwrap();
    let ptx = |codegen: &mut Codegen, factor| {
        let context = Context::create();
        let module = parse(&context, codegen, &scaling(factor));
        codegen.emit_assembly(&module).unwrap()
    };
    let mut kept = nvptx();
    for factor in 3..6 {
        assert_eq!(ptx(&mut kept, factor), ptx(&mut nvptx(), factor));
    }
}

#[test]
fn an_llvm_error_is_returned_and_the_generator_works_afterwards() {
    let mut codegen = x86();
    let bad_assembly = r#"define void @f() { call void asm "no_such_instruction", ""() ret void }"#;
    assert!(object(&mut codegen, bad_assembly).unwrap_err().to_string().contains("no_such_instruction"));
    let foreign = "define i32 @f() { %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() ret i32 %x }";
    assert!(object(&mut codegen, foreign).unwrap_err().to_string().contains("Cannot select"));
    assert_eq!(object(&mut codegen, &scaling(3)), object(&mut x86(), &scaling(3)));
}

#[test]
fn deep_recursion_runs_from_a_small_stack() {
    fn depth(left: u32) -> u32 {
        let frame = std::hint::black_box([1u8; 1024]);
        if left == 0 { 0 } else { depth(left - 1) + u32::from(frame[0]) }
    }
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(|| on_big_stack(|| depth(10_000)));
    assert_eq!(thread.unwrap().join().unwrap(), Ok(10_000));
}

#[test]
fn a_panic_becomes_an_error() {
    assert_eq!(on_big_stack(|| panic!("oops")), Err::<(), _>(Error::Panic("oops".into())));
}

#[test]
fn a_failed_allocation_in_llvm_is_no_memory_and_stops_at_the_inner_guard() {
    unsafe extern "C" {
        #[link_name = "_ZN4llvm22report_bad_alloc_errorEPKcb"]
        fn report_bad_alloc_error(reason: *const std::ffi::c_char, crash_report: bool);
    }
    let held = std::rc::Rc::new(());
    let result = on_big_stack(|| {
        let _held = held.clone();
        // SAFETY: the reason is a C string, and the frames that are abandoned own nothing.
        on_big_stack(|| unsafe { report_bad_alloc_error(c"Allocation failed".as_ptr(), false) })
    });
    assert_eq!(result, Ok(Err(Error::NoMemory("LLVM failed: Allocation failed".into()))));
    assert_eq!(std::rc::Rc::strong_count(&held), 1);
}
