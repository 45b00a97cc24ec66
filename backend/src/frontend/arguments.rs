//! The command line of clang's front end.

use super::Offer;
use super::files::{EMBEDDED, PRELUDE};
use crate::Options;
use crate::limits::BRACKET_DEPTH;

const DEFAULT_LANGUAGE: u32 = 120;
/// OpenCL C 3.1 is this language, with some extensions that every device has.
const NEWEST_IN_CLANG: u32 = 300;
/// The extension whose pragma allows `static` and `extern` in OpenCL C 1.0 and 1.1.
const STATIC_BEFORE_1_2: &str = "cl_clang_storage_class_specifiers";

const FIXED: &[&str] = &[
    "-triple=spir64",
    "-xcl",
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-fno-builtin",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    // No pass runs here. At level 0 clang would forbid inlining, and drop the bodies of plain `inline` functions.
    "-O1",
    "-funroll-loops",
    // With lifetime markers, clang routes each `break` and `continue` through a switch in a clean-up block.
    "-disable-lifetime-markers",
    // Kernels written for GPUs pun types and pass uninitialised values freely.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    "-disable-pragma-debug-crash",
    // clang crashes on these builtins when their arguments are not as it expects.
    "-D__builtin_allow_sanitize_check(...)=0",
    "-D__builtin_fpclassify(a,b,c,d,e,...)=\
        __builtin_fpclassify((int)(a),(int)(b),(int)(c),(int)(d),(int)(e),__VA_ARGS__)",
    "-D__builtin_elementwise_abs(...)=__builtin_choose_expr(sizeof(-(__VA_ARGS__)),\
        __builtin_elementwise_abs(__VA_ARGS__),0)",
    "-ferror-limit",
    "20",
    // The backend checks printf formats, by its own more lenient rules.
    "-Wno-format",
    "-Wno-format-security",
    // Attributes and pragmas meant for other vendors, and slips that other compilers let pass.
    "-Wno-unknown-attributes",
    "-Wno-unknown-warning-option",
    "-Wno-invalid-source-encoding",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
];

/// The oldest language in which an extension or a feature has its macro. Most features came with OpenCL C 3.0, but
/// those of an extension come with it.
fn first_language(name: &str) -> u32 {
    let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        // These need C11's atomic types.
        _ if begins(&["cl_ext_float_atomics", "__opencl_c_ext_fp"]) => 200,
        _ if begins(&["cl_", "__opencl_c_integer_dot_product", "__opencl_c_kernel_clock"]) => 100,
        _ => 300,
    }
}

pub fn for_clang(offer: &Offer, options: &Options) -> Vec<Vec<u8>> {
    let language = options.language.unwrap_or(DEFAULT_LANGUAGE);
    let enabled = || offer.extensions.iter().chain(&offer.features).filter(|name| language >= first_language(name));
    let standard = language.min(NEWEST_IN_CLANG);

    let mut arguments: Vec<String> = FIXED.iter().map(|&argument| argument.into()).collect();
    arguments.extend([
        format!("-cl-std=CL{}.{}", standard / 100, standard / 10 % 10),
        enabled().fold(format!("-cl-ext=-all,+{STATIC_BEFORE_1_2}"), |list, name| list + ",+" + name),
        "-fbracket-depth".into(),
        BRACKET_DEPTH.to_string(),
        // The target's own macros would make portable code believe that it runs elsewhere.
        "-U__SPIR__".into(),
        "-U__SPIR64__".into(),
        "-DCL_VERSION_3_1=310".into(),
        "-include".into(),
        PRELUDE.into(),
        format!("-I{EMBEDDED}"),
    ]);
    if language != standard {
        arguments.extend(["-U__OPENCL_C_VERSION__".into(), format!("-D__OPENCL_C_VERSION__={language}")]);
    }
    // clang defines only the extensions that it knows, and some of them only from OpenCL C 2.0 on.
    arguments.extend(enabled().chain(&offer.macros).map(|name| format!("-D{name}")));
    arguments.push(if options.keeps_source { "-gembed-source" } else { "-discard-value-names" }.into());
    // Programs often enable extensions that the device lacks, so such a pragma is reported only under `-Werror`.
    if !options.has("-Werror") {
        arguments.push("-Wno-ignored-pragmas".into());
    }
    arguments.into_iter().map(String::into_bytes).chain(options.clang.iter().cloned()).chain(["-I.".into()]).collect()
}
