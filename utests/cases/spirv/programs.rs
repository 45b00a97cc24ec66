//! What the host's API does with modules: versions, queries, specialisation, linking, and what a kernel keeps.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use super::*;
use crate::language::{compile, link};

cases![once:
    every_version_runs_in_either_byte_order,
    the_device_lists_what_it_takes,
    a_program_gives_its_module_and_a_binary,
    each_specialisation_is_built_anew,
    specialisation_sets_sizes,
    specialisation_is_checked,
    modules_link_with_each_other_and_with_source,
    arguments_are_described,
    lines_reach_the_log,
];

fn every_version_runs_in_either_byte_order() {
    for minor in 0..=6 {
        let mut module = code(SQUARE).module(&format!("1.{minor}"));
        assert_eq!(module[5], minor);
        if minor % 2 == 1 {
            module.chunks_mut(4).for_each(<[u8]>::reverse);
        }
        assert_eq!(Program::from_spirv(&module, "").kernel("run").map::<i32>(4, &[]), [0, 1, 4, 9]);
    }
}

unsafe fn the_device_lists_what_it_takes() {
    let versions = info!(String, clGetDeviceInfo(device(), CL_DEVICE_IL_VERSION));
    assert_same(versions.split(' '), (0..=6).map(|minor| format!("SPIR-V_1.{minor}")));
    assert_eq!(info!([[u32; 17]], clGetDeviceInfo(device(), CL_DEVICE_ILS_WITH_VERSION))[6][0], make_version(1, 6, 0));

    let [sets, extensions] = [0x12B9, 0x12BA].map(|query| {
        let names = info!([usize], clGetDeviceInfo(device(), query));
        Vec::from_iter(names.into_iter().map(|name| CStr::from_ptr(name as *const c_char).to_str().unwrap()))
    });
    let capabilities = info!([u32], clGetDeviceInfo(device(), 0x12BB));
    assert!(sets.contains(&"OpenCL.std") && extensions.contains(&"SPV_KHR_linkonce_odr"));
    let (float64, pipes, shader) = (10, 17, 1);
    assert_eq!([float64, pipes, shader].map(|number| capabilities.contains(&number)), [true, on_cpu(), false]);

    let mut needs = String::from_iter(capabilities.iter().map(|number| format!("OpCapability !{number}\n")));
    needs.extend(extensions.iter().map(|name| format!("OpExtension \"{name}\"\n")));
    assert_eq!(Assembly { needs: &needs, ..code(SQUARE) }.kernel().map::<i32>(3, &[]), [0, 1, 4]);
}

unsafe fn a_program_gives_its_module_and_a_binary() {
    type Create = unsafe extern "C" fn(cl_context, *const u8, usize, &mut cl_int) -> cl_program;
    let address =
        raw!(clGetExtensionFunctionAddressForPlatform(platform().raw(), c"clCreateProgramWithILKHR".as_ptr()));
    let create = std::mem::transmute::<*mut c_void, Option<Create>>(address).unwrap();
    let module = code(SQUARE).module("1.0");
    let program = client::Program::from_raw(create(context(), module.as_ptr(), module.len(), &mut 0), session().device);
    assert_eq!(info!([u8], clGetProgramInfo(program.raw(), CL_PROGRAM_IL)), module);
    assert_eq!(info!(String, clGetProgramInfo(program.raw(), CL_PROGRAM_SOURCE)), "");
    ok(program.build(""));
    assert_eq!(ok(program.log()), "");
    assert_eq!(Program::from_binary(&ok(program.binary())).kernel("run").map::<i32>(3, &[]), [0, 1, 4]);
}

fn specialise(program: &client::Program, id: u32, value: &[u8]) -> cl_int {
    // SAFETY: the value has this size.
    unsafe { raw!(clSetProgramSpecializationConstant(program.raw(), id, value.len(), value.as_ptr().cast())) }
}

/// Gives `flag ? factor * 2 * scale : wide >> 32`.
const SPECIAL: Assembly = Assembly {
    needs: "",
    notes: "OpDecorate %flag SpecId 1  OpDecorate %factor SpecId 2  OpDecorate %scale SpecId 3  OpDecorate %wide SpecId 4",
    globals: "%flag = OpSpecConstantTrue %bool  %factor = OpSpecConstant %int 5  %scale = OpSpecConstant %float 1.5
        %wide = OpSpecConstant %long 0  %twice = OpSpecConstantOp %int IMul %factor %c2  %c32 = OpConstant %long 32",
    code: "%real = OpConvertSToF %float %twice  %scaled = OpFMul %float %real %scale  %yes = OpConvertFToS %int %scaled
        %top = OpShiftRightLogical %long %wide %c32  %no = OpUConvert %int %top  %r = OpSelect %int %flag %yes %no",
};

fn each_specialisation_is_built_anew() {
    let steps: [(u32, &[u8], i32); 4] = [
        (2, &(-7_i32).to_le_bytes(), -21),
        (3, &4_f32.to_le_bytes(), -56),
        (1, &[0], 0),
        (4, &(9_u64 << 32).to_le_bytes(), 9),
    ];
    // The second round comes from the disk cache.
    for _ in 0..2 {
        let program = Program(SPECIAL.program());
        let result = || {
            ok(program.0.build(""));
            program.kernel("run").map::<i32>(1, &[])[0]
        };
        assert_eq!(result(), 15);
        for (id, value, expected) in steps {
            assert_eq!((specialise(&program.0, id, value), result()), (CL_SUCCESS, expected));
        }
    }
}

unsafe fn specialisation_sets_sizes() {
    let program = Program(
        Assembly {
            needs: "",
            notes: "OpExecutionModeId %run LocalSizeId %size %c1 %c1  OpDecorate %size SpecId 0",
            globals: "%size = OpSpecConstant %int 1  %last = OpSpecConstantOp %int ISub %size %c1
                %row = OpTypeArray %int %size  %rows = OpTypePointer Workgroup %row  %cell = OpTypePointer Workgroup %int
                %tile = OpVariable %rows Workgroup  %fence = OpConstant %int 0x110",
            code: "%to = OpAccessChain %cell %tile %i  OpStore %to %i  OpControlBarrier %c2 %c2 %fence
                %other = OpISub %int %last %i  %from = OpAccessChain %cell %tile %other  %r = OpLoad %int %from",
        }
        .program(),
    );
    specialise(&program.0, 0, &96_u32.to_le_bytes());
    ok(program.0.build(""));
    let mut kernel = program.kernel("run");
    let sizes = info!([usize], clGetKernelWorkGroupInfo(kernel.raw(), device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    assert_eq!(sizes, [96, 1, 1]);
    assert_eq!(info!(u64, clGetKernelWorkGroupInfo(kernel.raw(), device(), CL_KERNEL_LOCAL_MEM_SIZE)), 4 * 96);
    assert_same(kernel.map::<i32>((96, 96), &[]), (0..96).rev());
}

unsafe fn specialisation_is_checked() {
    let program = SPECIAL.program();
    assert_eq!(specialise(&program, 5, &[0; 4]), CL_INVALID_SPEC_ID);
    assert_eq!([1, 4].map(|id| specialise(&program, id, &[0; 4])), [CL_INVALID_VALUE; 2]);
    call_fails!(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program.raw(), 2, 4, null()));
    assert_eq!(specialise(&ok(session().program_from_source(b" ")), 2, &[0; 4]), CL_INVALID_PROGRAM);
}

unsafe fn modules_link_with_each_other_and_with_source() {
    const SOURCES: [&str; 3] = [
        "typedef struct { int a[3]; } Row; int f(Row, int); kernel void run(global int *out) {
            int i = get_global_id(0); Row row = {{i, 2, 3}}; out[i] = f(row, i % 3) + row.a[1]; }",
        "typedef struct { int a[3]; } Row; extern constant int table[3]; static int own(int x) { return 10 * x; }
            int f(Row row, int i) { row.a[1] = 7; return own(row.a[i]) + table[i]; }",
        "constant int table[3] = {100, 200, 300}; static int own(int x) { return x; } int g(int x) { return own(x); }",
    ];
    let modules = SOURCES.map(|source| {
        let object = ok(session().program_from_spirv(&spirv_of(source, "-O0")));
        call!(clCompileProgram(object.raw(), 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
        object
    });
    let sources = SOURCES.map(|source| compile(source, b"-cl-std=CL3.0", &[]));
    for choice in [0b111, 0b101, 0b010] {
        let inputs = [0, 1, 2].map(|at| if choice >> at & 1 == 1 { &modules[at] } else { &sources[at] });
        let library = link(&inputs[1..], b"-create-library");
        assert_eq!(link(&[inputs[0], &library.0], b"").kernel("run").map::<i32>(4, &[]), [102, 272, 332, 132]);
    }
}

unsafe fn arguments_are_described() {
    let source = "kernel void run(global float4 *restrict out, constant short *table, local int *tile, long count,
        write_only image2d_t image) { *out = *table + *tile + count + get_image_width(image); }";
    let kernel = Program::from_spirv(&spirv_of(source, "-O1 -fno-discard-value-names"), "").kernel("run");
    let text = |kernel: &Kernel, index, name| info!(String, clGetKernelArgInfo(kernel.raw(), index, name));
    let number = |index, name| info!(u64, clGetKernelArgInfo(kernel.raw(), index, name));
    let word = |index, name| info!(u32, clGetKernelArgInfo(kernel.raw(), index, name));
    assert_same((0..5).map(|at| text(&kernel, at, CL_KERNEL_ARG_NAME)), ["out", "table", "tile", "count", "image"]);
    let types = ["float4*", "short*", "int*", "long", "image2d_t"];
    assert_same((0..5).map(|at| text(&kernel, at, CL_KERNEL_ARG_TYPE_NAME)), types);
    assert_eq!(word(2, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
    assert_eq!(word(4, CL_KERNEL_ARG_ACCESS_QUALIFIER), CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    let qualifiers = [0, 1].map(|at| number(at, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, [CL_KERNEL_ARG_TYPE_RESTRICT, CL_KERNEL_ARG_TYPE_CONST].map(u64::from));

    // Khronos's translator can keep the source's own words.
    let noted = Assembly { notes: r#"%note = OpString "kernel_arg_type.run.cell_t*,""#, ..code(SQUARE) }.kernel();
    assert_eq!(text(&noted, 0, CL_KERNEL_ARG_TYPE_NAME), "cell_t*");
}

fn lines_reach_the_log() {
    let program = Assembly {
        needs: "OpCapability Linkage",
        notes: r#"%file = OpString "dir/a \"b\".cpp"  OpDecorate %f LinkageAttributes "missing" Import"#,
        globals: "%f = OpFunction %int None %unary  %x = OpFunctionParameter %int  OpFunctionEnd",
        code: "OpLine %file 41 7  %square = OpIMul %int %i %i  OpLine %file 42 3  %r = OpFunctionCall %int %f %square",
    }
    .program();
    assert_eq!(program.build("").unwrap_err().status, CL_BUILD_PROGRAM_FAILURE);
    assert_contains(&ok(program.log()), "dir/a \"b\".cpp:42: error: undefined function 'missing'");
}
