//! The one test binary. Each module holds the cases of one area, and registers them with `cases!`.

#![allow(unsafe_op_in_unsafe_fn, reason = "an unsafe case keeps the rules in src/api.rs in all its calls")]

mod builtins;
mod checks;
mod cross_check;
mod execution;
mod host;
mod indexing;
mod language;
mod line_profile;
mod printf;
mod printf_output;
mod profiling;
mod programs;
mod random;
mod spirv;
mod thresholds;

fn main() -> std::process::ExitCode {
    cruller_utests::main()
}
