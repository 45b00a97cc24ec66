//! Has NVIDIA's assembler check the PTX of every kernel of the unit tests. This needs no GPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// From the Python packages that `make test` installs.
fn ptxas() -> PathBuf {
    let pythons = fs::read_dir(Path::new(ROOT).join("target/python/lib")).into_iter().flatten().flatten();
    let mut candidates = pythons.map(|python| python.path().join("site-packages/nvidia/cuda_nvcc/bin/ptxas"));
    candidates.find(|path| path.exists()).expect("ptxas is missing; `make test` installs it")
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_kernel_of_the_unit_tests_assembles() {
    let (ptxas, folder) = (ptxas(), tempfile::tempdir().unwrap());
    let files = fs::read_dir(Path::new(ROOT).join("utests/kernels")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "cl")) {
        let source = fs::read_to_string(&file).unwrap();
        let options = source.lines().next().and_then(|line| line.strip_prefix("// options:")).unwrap_or_default();
        let mut build = Command::new(env!("CARGO_BIN_EXE_cruller"));
        build.env("XDG_CACHE_HOME", folder.path()).arg("build").arg(&file).args(["--emit", "ptx", "--"]);
        let text = output_of(build.args(options.split_whitespace()));
        let modules: Vec<&str> = text.split("// kernel ").skip(1).collect();
        assert!(!modules.is_empty(), "{} gave no PTX", file.display());
        for module in modules {
            let (title, ptx) = module.split_once('\n').unwrap();
            let name = title.split(',').next().unwrap();
            let path = folder.path().join(format!("{}-{name}.ptx", file.file_stem().unwrap().display()));
            fs::write(&path, ptx).unwrap();
            output_of(Command::new(&ptxas).args(["-arch=sm_70", "-O1", "-o", "/dev/null"]).arg(path));
        }
    }
}
