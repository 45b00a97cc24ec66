//! The one test binary. Each module holds the cases of one area, and registers them with `cases!`.

mod arguments;

fn main() -> std::process::ExitCode {
    cruller_utests::main()
}
