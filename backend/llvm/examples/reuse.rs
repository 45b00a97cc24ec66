//! Measures what keeping a code generator saves, on a small vector loop.

use std::time::{Duration, Instant};

use cruller_llvm::Codegen;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;

const KERNEL: &[u8] = b"
define void @kernel(ptr %data, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr <8 x float>, ptr %data, i64 %i
  %x = load <8 x float>, ptr %at, align 4
  %square = fmul <8 x float> %x, %x
  store <8 x float> %square, ptr %at, align 4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}\0";

fn generator() -> Codegen {
    Codegen::new("x86_64-unknown-linux-gnu", "x86-64-v3", "", OptimizationLevel::Less).expect("LLVM has x86")
}

fn compile(generator: &mut Codegen) {
    let context = Context::create();
    let text = MemoryBuffer::create_from_memory_range_copy(KERNEL, "kernel");
    let module = context.create_module_from_ir(text).expect("the kernel parses");
    generator.prepare(&module);
    generator.emit_object(&module).expect("the kernel compiles");
}

fn median(mut work: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..201).map(time).collect();
    times.sort();
    times[times.len() / 2]
}

fn main() {
    let mut kept = generator();
    println!("a new generator each time: {:.2?}", median(|| compile(&mut generator())));
    println!("one generator, kept:       {:.2?}", median(|| compile(&mut kept)));
}
