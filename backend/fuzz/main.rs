//! Gives the target that `FUZZ_TARGET` names to libFuzzer. The `run` script builds and starts it.

#![no_main]

#[path = "../tests/properties/targets.rs"]
mod targets;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, process};

use targets::Target;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    targets::ALL.iter().find(|target| target.name == name).unwrap_or_else(|| {
        eprintln!("the targets are {:?}", targets::ALL.iter().map(|target| target.name).collect::<Vec<_>>());
        process::exit(2)
    })
});

fn write_seeds() {
    let Some(corpus) = env::var_os("FUZZ_CORPUS").map(PathBuf::from) else { return };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("the corpus is writable");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.check)(input));
