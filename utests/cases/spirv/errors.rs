//! Modules that are damaged, invalid, or past a limit.

use std::ptr::null;

use super::*;

cases![once:
    what_is_no_whole_module_is_refused_at_once,
    the_log_names_what_the_device_lacks,
    the_log_names_the_invalid_instruction,
    types_and_constants_stop_at_their_limits,
];

#[track_caller]
fn assert_fails(module: &[u8], cause: &str) {
    let program = ok(session().program_from_spirv(module));
    assert_eq!(program.build("").expect_err(cause).status, CL_BUILD_PROGRAM_FAILURE);
    assert_contains(&ok(program.log()), cause);
}

unsafe fn what_is_no_whole_module_is_refused_at_once() {
    let module = code(SQUARE).module("1.0");
    let status = |bytes: &[u8]| session().program_from_spirv(bytes).err().map(|error| error.status);
    create_fails!(CL_INVALID_VALUE, clCreateProgramWithIL(context(), null(), 20));
    for length in 0..module.len() {
        assert_eq!(status(&module[..length]), Some(CL_INVALID_VALUE), "{length} bytes");
    }
    let (version, end) = (0x0001_0000, 0x0001_0038);
    for damaged in
        [with_word(&module, version, 0x0001_0700), with_word(&module, end, 0), b"kernel void run() {}".into()]
    {
        assert_eq!(status(&damaged), Some(CL_INVALID_VALUE));
    }
    let child = Child::new(|| assert!(session().program_from_spirv(&[3, 2, 0x23, 7, 0, 0, 1, 0]).is_err()));
    assert_contains(&child.env("CRULLER_LOG", "error").run().stderr, "the SPIR-V module is truncated");
}

fn the_log_names_what_the_device_lacks() {
    for (needs, cause) in [
        ("OpCapability Shader", "lacks the SPIR-V capability Shader"),
        ("OpCapability !40000", "unknown SPIR-V capability 40000"),
        (r#"OpExtension "SPV_NONE_such""#, r#"lacks the SPIR-V extension "SPV_NONE_such""#),
        (r#"%glsl = OpExtInstImport "GLSL.std.450""#, r#"lacks the SPIR-V instruction set "GLSL.std.450""#),
    ] {
        assert_fails(&Assembly { needs, ..code(SQUARE) }.module("1.0"), cause);
    }
    let mut module = code(SQUARE).module("1.0");
    let model = module.windows(4).position(|word| word == 0x0003_000e_u32.to_le_bytes()).unwrap();
    module[model + 4] = 1;
    assert_fails(&module, "must have the Physical64 addressing model");
}

fn the_log_names_the_invalid_instruction() {
    for (text, cause) in [
        ("%900 = OpIAdd %int %i %id", "%900 = OpIAdd: a value has the type i64, where i32 is needed"),
        ("%900 = OpIAdd %int %i %901", "%901 is no value"),
        ("%900 = OpFAdd %int %i %i", "%900 = OpFAdd: it cannot take operands of the type i32"),
        ("%900 = OpCompositeExtract %long %all 3", "has no member 3"),
        ("%900 = OpNot %int %i  OpBranch %902", "has no block %902"),
        ("!0x00040080 %int %900 %i", "%900 = OpIAdd has too few operands"),
        ("!0x00060080 %int %900 %i %i %i", "%900 = OpIAdd has too many operands"),
        ("!0x0001fff0", "unknown opcode 65520"),
        ("%900 = OpFunctionCall %void %run %out", "is recursive"),
    ] {
        assert_fails(&code(&format!("OpNop {text}\n{SQUARE}")).module("1.0"), cause);
    }
}

fn types_and_constants_stop_at_their_limits() {
    let chain = |first: &str, length: u32, link: &dyn Fn(u32) -> String| {
        let globals = first.to_owned() + &String::from_iter((1..=length).map(link));
        Assembly { globals: &globals, ..code(SQUARE) }.module("1.0")
    };
    let nested = |depth| chain("%t0 = OpTypeFloat 64 ", depth, &|n| format!("%t{n} = OpTypeStruct %t{} ", n - 1));
    Program::from_spirv(&nested(255), "");
    assert_fails(&nested(256), "types are nested past the limit of 255");

    let doubled = |times| chain("%t0 = OpTypeFloat 64 ", times, &|n| format!("%t{n} = OpTypeArray %t{} %c2 ", n - 1));
    Program::from_spirv(&doubled(37), "");
    assert_fails(&doubled(38), "larger than the limit");

    let shared = |n| format!("%t{n} = OpTypeArray %t{0} %c2  %v{n} = OpConstantComposite %t{n} %v{0} %v{0} ", n - 1);
    assert_fails(&chain("%t0 = OpTypeFloat 64  %v0 = OpConstant %t0 1 ", 36, &shared), "grows past the limit");
}
