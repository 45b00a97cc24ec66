//! Compiles the C++ shim, and links LLVM, clang and what they need statically into every dependent.
//!
//! A shared LLVM would clash with the copies that other OpenCL runtimes load into the same process.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const SHIM: &[&str] =
    &["shim/clang.cpp", "shim/codegen.cpp", "shim/ir.cpp", "shim/lines.cpp", "shim/loops.cpp", "shim/process.cpp"];

const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options ParseWatched Serialization Sema Analysis \
    AnalysisLifetimeSafety APINotes ASTMatchers AST Edit Lex Support Basic";

const LLVM_COMPONENTS: &str = "nvptx orcjit passes irreader linker coverage lto option frontenddriver \
    frontendhlsl frontendopenmp windowsdriver";

/// In a cross build, the folder into which the target's Debian packages were unpacked.
const CROSS_ROOT: &str = "CROSS_ROOT";

/// The methods of `Sema` whose calls from clang's parser go to `shim/initialiser_watch.h`, by their symbols.
const WATCHED: [(&str, &str); 2] = [
    ("_ZN5clang4Sema20AddInitializerToDeclEPNS_4DeclEPNS_4ExprEb", "cruller_add_initialiser"),
    (
        "_ZN5clang4Sema20ActOnCompoundLiteralENS_14SourceLocationENS_9OpaquePtrINS_8QualTypeEEES1_PNS_4ExprE",
        "cruller_compound_literal",
    ),
];

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    println!("cargo:rerun-if-env-changed={CROSS_ROOT}");

    let mut shim = cc::Build::new();
    // Only its work on each token gains from optimising, and higher levels would double its compile time.
    let level = u32::from(env::var("OPT_LEVEL").is_ok_and(|level| level != "0"));
    shim.cpp(true).cpp_link_stdlib(None).opt_level(level).debug(false).warnings(false).files(SHIM);
    shim.flag("-fvisibility=hidden").flag("-fno-stack-clash-protection").define("NDEBUG", None);
    shim.flags(llvm_config(&["--cxxflags"]).split_whitespace()).compile("cruller_shim");

    let directory = PathBuf::from(llvm_config(&["--libdir"]));
    println!("cargo:rustc-env=CLANG_HEADERS={}", directory.join("clang/22/include").display());
    let root = env::var(CROSS_ROOT).unwrap_or_default();
    let directory = PathBuf::from(format!("{root}{}", directory.display()));
    println!("cargo:rustc-link-search=native={}", directory.display());
    let cpu = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo sets it");
    if !root.is_empty() {
        shim.flag(format!("-B{root}/usr/lib/{cpu}-linux-gnu"));
    }

    copy_watched_parser(&directory);
    copy_yielding_jit_interface(&directory);

    let options = ["--link-static", "--libs", cpu.trim_end_matches("_64")];
    let arguments: Vec<&str> = options.into_iter().chain(LLVM_COMPONENTS.split(' ')).collect();
    let llvm = llvm_config(&arguments);
    let llvm = llvm.split(' ').map(|flag| flag.trim_start_matches("-l").replace("OrcTargetProcess", "OrcYielding"));
    let clang = CLANG_LIBRARIES.split(' ').map(|name| format!("clang{name}"));
    // Debian lists Polly but ships it apart, and nothing here uses it.
    for name in clang.chain(llvm).filter(|name| !name.starts_with("Polly")) {
        println!("cargo:rustc-link-lib=static:-bundle={name}");
    }
    for name in ["stdc++", "z", "zstd"] {
        link_system_archive(&shim, name);
    }
}

/// The linker's `--wrap` would do the same, but Cargo passes no linker option on to dependents.
fn copy_watched_parser(libraries: &Path) {
    let copy = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("libclangParseWatched.a");
    let renames = WATCHED.map(|(method, hook)| format!("--redefine-sym={method}={hook}"));
    output(objcopy().args(renames).arg(libraries.join("libclangParse.a")).arg(copy));
}

/// Debuggers look for these symbols among a library's exports, and those of archives are hidden. So LLVM's own
/// definitions give way to the runtime's.
fn copy_yielding_jit_interface(libraries: &Path) {
    let copy = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("libLLVMOrcYielding.a");
    let weakened = ["descriptor", "register_code"].map(|name| format!("--weaken-symbol=__jit_debug_{name}"));
    output(objcopy().args(weakened).arg(libraries.join("libLLVMOrcTargetProcess.a")).arg(copy));
}

/// LLVM's reads the objects of every architecture.
fn objcopy() -> Command {
    Command::new(Path::new(&llvm_config(&["--bindir"])).join("llvm-objcopy"))
}

fn link_system_archive(build: &cc::Build, name: &str) {
    let path = output(build.get_compiler().to_command().arg(format!("-print-file-name=lib{name}.a")));
    let directory = Path::new(&path).parent().filter(|directory| directory.is_absolute());
    let directory = directory.unwrap_or_else(|| panic!("lib{name}.a is missing: install its development package"));
    println!("cargo:rustc-link-search=native={}", directory.display());
    println!("cargo:rustc-link-lib=static:-bundle={name}");
}

fn llvm_config(arguments: &[&str]) -> String {
    let in_prefix = env::var_os("LLVM_SYS_221_PREFIX").map(|prefix| Path::new(&prefix).join("bin/llvm-config"));
    output(Command::new(in_prefix.unwrap_or_else(|| "llvm-config-22".into())).args(arguments))
}

fn output(command: &mut Command) -> String {
    match command.output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        failure => panic!("{command:?} failed; are llvm-22-dev and libclang-22-dev installed? {failure:?}"),
    }
}
