//! The command line of clang's front end.

use super::Offer;
use super::files::{EMBEDDED, PRELUDE};
use crate::Options;
use crate::limits::BRACKET_DEPTH;

const DEFAULT_LANGUAGE: u32 = 120;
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

pub fn for_clang(offer: &Offer, options: &Options) -> Vec<Vec<u8>> {
    let language = options.language.unwrap_or(DEFAULT_LANGUAGE);
    let features = if language >= 300 { &offer.features[..] } else { &[] };
    let enabled = || offer.extensions.iter().chain(features);

    let mut arguments: Vec<String> = FIXED.iter().map(|&argument| argument.into()).collect();
    arguments.extend([
        format!("-cl-std=CL{}.{}", language / 100, language / 10 % 10),
        enabled().fold(format!("-cl-ext=-all,+{STATIC_BEFORE_1_2}"), |list, name| list + ",+" + name),
        "-fbracket-depth".into(),
        BRACKET_DEPTH.to_string(),
        // The target's own macros would make portable code believe that it runs elsewhere.
        "-U__SPIR__".into(),
        "-U__SPIR64__".into(),
        "-D__OPENCL_VERSION__=300".into(),
        "-include".into(),
        PRELUDE.into(),
        format!("-I{EMBEDDED}"),
    ]);
    // clang defines only the extensions that it knows, and some of them only from OpenCL C 2.0 on.
    arguments.extend(enabled().chain(&offer.macros).map(|name| format!("-D{name}")));
    arguments.push(if options.keeps_source { "-gembed-source" } else { "-discard-value-names" }.into());
    // Programs often enable extensions that the device lacks, so such a pragma is reported only under `-Werror`.
    if !options.has("-Werror") {
        arguments.push("-Wno-ignored-pragmas".into());
    }
    arguments.into_iter().map(String::into_bytes).chain(options.clang.iter().cloned()).chain(["-I.".into()]).collect()
}
