//! Has NVIDIA's assembler check the PTX of every kernel of the unit tests. This needs no GPU.

use crate::folder::{Folder, ROOT};
use std::fs;
use std::path::{Path, PathBuf};

/// From the Python packages that `make test` installs.
fn ptxas() -> PathBuf {
    let pythons = fs::read_dir(Path::new(ROOT).join("target/python/lib")).into_iter().flatten().flatten();
    let mut candidates = pythons.map(|python| python.path().join("site-packages/nvidia/cuda_nvcc/bin/ptxas"));
    candidates.find(|path| path.exists()).expect("ptxas is missing; `make test` installs it")
}

#[test]
fn every_kernel_of_the_unit_tests_assembles() {
    let (ptxas, folder) = (ptxas(), Folder::with(""));
    let files = fs::read_dir(Path::new(ROOT).join("utests/kernels")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "cl")) {
        let source = fs::read_to_string(&file).unwrap();
        let options = source.lines().next().and_then(|line| line.strip_prefix("// options:")).unwrap_or_default();
        let text = folder.output(&format!("cruller build '{}' --emit ptx -- -w {options}", file.display()));
        let modules: Vec<&str> = text.split("// kernel ").skip(1).collect();
        assert!(!modules.is_empty(), "{} gave no PTX", file.display());
        for module in modules {
            let (title, ptx) = module.split_once('\n').unwrap();
            let name = title.split(',').next().unwrap();
            let path = format!("{}-{name}.ptx", file.file_stem().unwrap().display());
            fs::write(folder.path(&path), ptx).unwrap();
            folder.output(&format!("'{}' -arch=sm_70 -O1 --disable-warnings -o /dev/null {path}", ptxas.display()));
        }
    }
}
