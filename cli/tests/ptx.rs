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
        let ptx =
            |flag| folder.output(&format!("cruller build '{}' --emit ptx {flag} -- -w {options}", file.display()));
        let mut text = ptx("");
        // Its kernels have barriers, calls and loops of each kind.
        if file.ends_with("line_profile.cl") {
            text += &ptx("--profile");
            assert!(text.contains("%clock64"));
        }
        // LLVM says so of a variable that its printer goes on pointing to.
        assert!(!text.contains("has been demoted"), "{}", file.display());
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

fn ptx_of(body: &str, options: &str) -> String {
    let source = format!("kernel void k(global int *p, global void *q) {{ int i = get_global_id(0); {body} }}");
    Folder::with(&source).output(&format!("cruller build k.cl --emit ptx -- -cl-std=CL3.1 {options}"))
}

#[test]
fn a_dot_product_is_one_instruction_with_its_sum() {
    for (form, instruction) in [("ss_int", "s32.s32"), ("uu_uint", "u32.u32"), ("su_int", "u32.s32")] {
        let code = ptx_of(&format!("p[i] += dot_4x8packed_{form}(p[i + 1], p[i + 2]);"), "");
        let products = Vec::from_iter(code.lines().filter(|line| line.contains(&format!("dp4a.{instruction}"))));
        assert!(!products.is_empty() && products.iter().all(|line| !line.ends_with(" 0;")), "{code}");
    }
}

#[test]
fn float_atomics_loop_only_where_a_denormal_could_be_lost() {
    for (ty, term, options, suffix, loops) in [
        ("float", "p[i] * 0x1p-140f", "", "f32", true),
        ("float", "p[i] * 0x1p-140f", "-cl-denorms-are-zero", "f32", false),
        ("float", "1.0f", "", "f32", false),
        ("double", "(double)p[i]", "", "f64", false),
    ] {
        let code = ptx_of(&format!("p[i] = atomic_fetch_add((global atomic_{ty} *)q, {term});"), options);
        let has = |part: &str| code.lines().any(|line| line.contains("atom.") && line.contains(part));
        assert_eq!((has(&format!(".add.{suffix}")), has(".cas.")), (true, loops), "{code}");
    }
}
