//! The one test binary. Each module holds the cases of one area, and registers them with `cases!`.

mod addressing;
mod aggregates;
mod arguments;
mod barriers;
mod build_errors;
mod calls;
mod contention;
mod control_flow;
mod legalisation;
mod ranges;
mod vectors;

fn main() -> std::process::ExitCode {
    cruller_utests::main()
}
