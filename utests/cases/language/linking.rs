//! What a kernel takes from the other objects of its program, and loses in a binary.

use super::*;

cases![once:
    one_uniform_object_makes_the_program_uniform,
    a_binary_may_be_built_for_uniform_groups,
    only_kernels_from_source_have_attributes,
];

const MAIN: &str = "int f(void); kernel void run(global int *out) { out[get_global_id(0)] = f(); }";
const GROUP_SIZE: &str = "int f(void) { return get_local_size(0); }";

fn takes_uneven_groups(program: &Program) -> bool {
    let (mut kernel, out) = (program.kernel("run"), Buffer::<i32>::zeros(10));
    kernel.set(&[&out]);
    match session().run(&kernel.0, &(10, 4).into_range()) {
        Ok(()) => assert_eq!(out.read(), [4, 4, 4, 4, 4, 4, 4, 4, 2, 2]),
        Err(error) => assert_eq!(error.status, CL_INVALID_WORK_GROUP_SIZE),
    }
    out.read()[0] != 0
}

fn one_uniform_object_makes_the_program_uniform() {
    let (main, f) = (compile(MAIN, b"-cl-std=CL3.0", &[]), compile(GROUP_SIZE, b"-cl-std=CL2.0", &[]));
    for (options, uneven) in [
        ("", false),
        ("-cl-std=CL1.1", false),
        ("-cl-std=CL3.0 -cl-uniform-work-group-size", false),
        ("-cl-std=CL3.0", true),
    ] {
        let other = compile("", options.as_bytes(), &[]);
        let library = through_binary(&link(&[&f, &through_binary(&other)], b"-create-library").0);
        for inputs in [&[&main, &f, &other][..], &[&other, &f, &main], &[&library, &main]] {
            let program = link(inputs, b"");
            assert_eq!(takes_uneven_groups(&program), uneven, "{options}");
            assert_eq!(takes_uneven_groups(&Program::from_binary(&program.binary())), uneven, "{options}");
        }
    }
}

fn a_binary_may_be_built_for_uniform_groups() {
    let built = build_with(format!("{MAIN} {GROUP_SIZE}"), "-cl-std=CL3.0");
    let program = Program(through_binary(&built.0));
    for (options, uneven) in [("-cl-uniform-work-group-size", false), ("", true)] {
        ok(program.0.build(options));
        assert_eq!(takes_uneven_groups(&program), uneven, "{options}");
    }
}

unsafe fn only_kernels_from_source_have_attributes() {
    const ATTRIBUTE: &str = "reqd_work_group_size(4,1,1)";
    let source = |name| format!("__attribute__(({ATTRIBUTE})) kernel void {name}() {{}}");
    let attributes = |program: &Program, name| {
        let kernel = program.kernel(name);
        let size = info!([usize], clGetKernelWorkGroupInfo(kernel.raw(), device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
        assert_eq!(size, [4, 1, 1]);
        info!(String, clGetKernelInfo(kernel.raw(), CL_KERNEL_ATTRIBUTES))
    };
    // The second round comes from the disk cache.
    for _ in 0..2 {
        let built = build(source("a"));
        assert_eq!(attributes(&built, "a"), ATTRIBUTE);
        assert_eq!(attributes(&Program::from_binary(&built.binary()), "a"), "");
        let [a, b] = ["a", "b"].map(|name| compile(&source(name), b"", &[]));
        assert_eq!(attributes(&link(&[&a, &b], b""), "b"), ATTRIBUTE);
        let mixed = link(&[&a, &through_binary(&b)], b"");
        assert_eq!([attributes(&mixed, "a"), attributes(&mixed, "b")], [ATTRIBUTE, ""]);
    }
}
