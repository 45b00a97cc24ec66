//! The one test binary. Each module holds the cases of one area, and registers them with `cases!`.

#![allow(unsafe_op_in_unsafe_fn, reason = "an unsafe case keeps the rules in src/api.rs in all its calls")]

mod access_patterns;
mod addressing;
mod aggregates;
mod arguments;
mod atomic_functions;
mod barriers;
mod binaries;
mod build_errors;
mod calls;
mod collectives;
mod contention;
mod control_flow;
mod conversions;
mod cross_check;
mod data_movement;
mod disk_cache;
mod divergent_sub_groups;
mod host;
mod image_functions;
mod indexing;
mod integer_functions;
mod intel_sub_groups;
mod language;
mod legalisation;
mod llvm_input;
mod math_functions;
mod overloads;
mod printf;
mod printf_output;
mod profiling;
mod random;
mod ranges;
mod thresholds;
mod variants;
mod vectors;

fn main() -> std::process::ExitCode {
    cruller_utests::main()
}
