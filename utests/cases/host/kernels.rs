//! Program and kernel objects: their states, their arguments, and the rules of a launch.

use super::*;

unsafe fn a_program_is_built_again_only_without_kernels() {
    let program = ok(session().program_from_source(b"kernel void run(global int *p) { *p = VALUE; }"));
    let status = || info!(i32, clGetProgramBuildInfo(program.raw(), device(), CL_PROGRAM_BUILD_STATUS));
    assert_eq!(status(), CL_BUILD_NONE);
    for (options, error) in [("", CL_BUILD_PROGRAM_FAILURE), ("-bogus", CL_INVALID_BUILD_OPTIONS)] {
        assert_eq!((program.build(options).unwrap_err().status, status()), (error, CL_BUILD_ERROR));
        create_fails!(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program.raw(), c"run".as_ptr()));
    }
    for value in [1, 2] {
        ok(program.build(format!("-DVALUE={value}")));
        assert_eq!((status(), ok(program.log())), (CL_BUILD_SUCCESS, String::new()));
        create_fails!(CL_INVALID_KERNEL_NAME, clCreateKernel(program.raw(), c"walk".as_ptr()));
        let mut run = Kernel(ok(program.kernel("run")));
        assert_eq!(program.build("-DVALUE=3").unwrap_err().status, CL_INVALID_OPERATION);
        assert_eq!(run.map::<i32>(1, &[]), [value]);
    }
}

unsafe fn source_comes_in_pieces_and_headers_from_programs() {
    let pieces = [c"#include <value.h>\n", c"kernel void run(global int *p) { *p = VALUE; } and no more"];
    let (mut starts, lengths) = (pieces.map(|piece| piece.as_ptr()), [0, pieces[1].count_bytes() - 12]);
    let object = own!(clCreateProgramWithSource(context(), 2, starts.as_mut_ptr(), lengths.as_ptr()), clReleaseProgram);
    let header = ok(session().program_from_source(b"#define VALUE 42"));
    let (object, header) = (object.raw(), header.raw());
    let compile = |mut name| raw!(clCompileProgram(object, 0, null(), null(), 1, &header, &mut name, None, null_mut()));
    let statuses = [null(), c"other.h".as_ptr(), c"value.h".as_ptr()].map(compile);
    assert_eq!(statuses, [CL_INVALID_VALUE, CL_COMPILE_PROGRAM_FAILURE, CL_SUCCESS]);

    let linked = create!(clLinkProgram(context(), 0, null(), null(), 1, &object, None, null_mut()));
    // SAFETY: the call has just given this reference.
    let linked = Program(unsafe { client::Program::from_raw(linked, session().device) });
    assert_eq!(linked.kernel("run").map::<i32>(1, &[]), [42]);
}

unsafe fn arguments_describe_themselves_when_asked_to() {
    let described = kernel("host", "every_kind");
    let describe = |index| {
        let value = |name| info!(u32, clGetKernelArgInfo(described.raw(), index, name));
        let qualifiers = info!(u64, clGetKernelArgInfo(described.raw(), index, CL_KERNEL_ARG_TYPE_QUALIFIER)) as u32;
        let text = |name| info!(String, clGetKernelArgInfo(described.raw(), index, name));
        let declaration = format!("{} {}", text(CL_KERNEL_ARG_TYPE_NAME), text(CL_KERNEL_ARG_NAME));
        (declaration, value(CL_KERNEL_ARG_ADDRESS_QUALIFIER), value(CL_KERNEL_ARG_ACCESS_QUALIFIER), qualifiers)
    };
    let none = CL_KERNEL_ARG_ACCESS_NONE;
    let expected = [
        ("int* in", CL_KERNEL_ARG_ADDRESS_GLOBAL, none, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT),
        ("float4* table", CL_KERNEL_ARG_ADDRESS_CONSTANT, none, CL_KERNEL_ARG_TYPE_CONST),
        ("char* scratch", CL_KERNEL_ARG_ADDRESS_LOCAL, none, CL_KERNEL_ARG_TYPE_VOLATILE),
        ("image2d_t image", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_READ_ONLY, 0),
        ("sampler_t sampler", CL_KERNEL_ARG_ADDRESS_PRIVATE, none, 0),
        ("short3 value", CL_KERNEL_ARG_ADDRESS_PRIVATE, none, 0),
    ];
    assert_same((0..6).map(describe), expected.map(|row| (row.0.to_owned(), row.1, row.2, row.3)));

    let silent = build("kernel void run(int x) {}").kernel("run");
    let name = CL_KERNEL_ARG_NAME;
    call_fails!(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, clGetKernelArgInfo(silent.raw(), 0, name, 0, null_mut(), null_mut()));
}

unsafe fn arguments_of_the_wrong_kind_are_refused() {
    let (every_kind, buffer) = (kernel("host", "every_kind"), Buffer::<u8>::zeros(16));
    let line = Image::new(CL_MEM_OBJECT_IMAGE1D, (CL_R, CL_FLOAT), [1; 3], &[0f32]);
    let (buffer, line) = (buffer.raw(), line.raw());
    for (status, index, size, value) in [
        (CL_INVALID_ARG_SIZE, 0, 4, void(&buffer)),
        (CL_INVALID_MEM_OBJECT, 0, 8, void(&line)),
        (CL_INVALID_ARG_VALUE, 2, 8, void(&buffer)),
        (CL_INVALID_MEM_OBJECT, 3, 8, void(&buffer)),
        (CL_INVALID_MEM_OBJECT, 3, 8, void(&line)),
        (CL_INVALID_SAMPLER, 4, 8, void(&buffer)),
        (CL_INVALID_ARG_SIZE, 5, 6, void(&buffer)),
        (CL_INVALID_ARG_VALUE, 5, 8, null_mut()),
        (CL_INVALID_ARG_INDEX, 6, 8, void(&buffer)),
    ] {
        call_fails!(status, clSetKernelArg(every_kind.raw(), index, size, value));
    }
    enqueue_fails!(CL_INVALID_KERNEL_ARGS, clEnqueueTask(queue(), every_kind.raw()));
}

unsafe fn a_clone_starts_with_the_same_arguments_and_then_has_its_own() {
    let buffer = Buffer::new(&[1u32]);
    let mut original = affine(&buffer, 10, 2);
    let clone = own!(clCloneKernel(original.raw()), clReleaseKernel);
    original.run(1, &[&buffer, &10u32, &3u32]);
    enqueue!(clEnqueueTask(queue(), clone.raw()));
    assert_eq!(buffer.read(), [132]);
}

unsafe fn group_sizes_follow_the_kernel_and_the_device() {
    let mut fixed = kernel("host", "fixed_group");
    assert_eq!(fixed.map::<u32>([16, 4], &[]), [802; 64]);
    let buffer = Buffer::<u32>::zeros(1);
    fixed.set(&[&buffer]);
    let free = affine(&buffer, 1, 1);
    for (status, kernel, global, local) in [
        (CL_INVALID_WORK_GROUP_SIZE, &fixed, [16, 4], [16, 1]),
        (CL_INVALID_WORK_GROUP_SIZE, &free, [10, 1], [4, 1]),
        (CL_INVALID_WORK_GROUP_SIZE, &free, [8, 1], [0, 1]),
        (CL_INVALID_WORK_GROUP_SIZE, &free, [128, 128], [128, 128]),
        (CL_INVALID_WORK_ITEM_SIZE, &free, [8193, 1], [8193, 1]),
    ] {
        enqueue_fails!(
            status,
            clEnqueueNDRangeKernel(queue(), kernel.raw(), 2, null(), global.as_ptr(), local.as_ptr())
        );
    }
    enqueue_fails!(CL_INVALID_WORK_DIMENSION, clEnqueueNDRangeKernel(queue(), free.raw(), 4, null(), &1, null()));
    wait(&launch(queue(), &free, 0, None));
    assert_eq!(buffer.read(), [0]);
}

unsafe fn local_memory_has_the_reported_size() {
    let size = info!(usize, clGetDeviceInfo(device(), CL_DEVICE_LOCAL_MEM_SIZE));
    let (mut with_local, buffer) = (kernel("host", "with_local"), Buffer::<i32>::zeros(1));
    for too_much in [size + 1, usize::MAX] {
        with_local.set(&[&buffer, &Local(too_much)]);
        enqueue_fails!(CL_OUT_OF_RESOURCES, clEnqueueTask(queue(), with_local.raw()));
    }
    assert_eq!(with_local.map::<i32>(1, &[&Local(size)]), [1]);
    assert_eq!(info!(usize, clGetKernelWorkGroupInfo(with_local.raw(), device(), CL_KERNEL_LOCAL_MEM_SIZE)), size);
}

/// How a launch is shared among threads depends on how long the last one took.
fn every_item_runs_once_whatever_the_last_launch_cost() {
    let mut churn = kernel("host", "churn");
    for (trips, items) in [(0, 64), (0, 50_021), (3000, 640), (1, 7), (20, 50_021)] {
        let step = |x: u32, _| x.wrapping_mul(1_664_525).wrapping_add(x >> 15).wrapping_add(1);
        assert_same(churn.map::<u32>(items, &[&trips]), (0..items as u32).map(|i| (0u32..trips).fold(i, step)));
    }
}

unsafe fn a_native_kernel_gets_its_buffers_addresses() {
    cpu_only("only the CPU runs native kernels");
    unsafe extern "C" fn store(args: *mut c_void) {
        // SAFETY: these are the arguments below, with the buffer's address in place of its handle.
        unsafe {
            let [value, address] = *args.cast::<[usize; 2]>();
            *(address as *mut usize) = value;
        }
    }
    let buffer = Buffer::<usize>::zeros(1);
    let args = [77, buffer.raw() as usize];
    let mut place = void(&args[1]).cast_const();
    enqueue!(clEnqueueNativeKernel(queue(), Some(store), void(&args), 16, 1, &buffer.raw(), &mut place));
    assert_eq!(buffer.read(), [77]);
}

unsafe fn a_repeated_launch_notices_each_change() {
    let (first, second) = (Buffer::<u32>::zeros(4), Buffer::<u32>::zeros(4));
    let mut kernel = affine(&first, 10, 1);
    kernel.run(2, &[]);
    kernel.run(2, &[&first, &10, &1]);
    kernel.run(2, &[&first, &10, &2]);
    kernel.run(3, &[]);
    kernel.run(range(&[3], &[], &[1]), &[]);
    kernel.run(range(&[3], &[], &[1]), &[&second]);
    assert_eq!([first.read(), second.read()], [[1122, 11222, 22, 2], [0, 2, 2, 2]]);

    drop(second);
    enqueue_fails!(CL_INVALID_MEM_OBJECT, clEnqueueNDRangeKernel(queue(), kernel.raw(), 1, &1, &3, null()));
}

cases![once:
    a_repeated_launch_notices_each_change,
    a_program_is_built_again_only_without_kernels,
    source_comes_in_pieces_and_headers_from_programs,
    arguments_describe_themselves_when_asked_to,
    arguments_of_the_wrong_kind_are_refused,
    a_clone_starts_with_the_same_arguments_and_then_has_its_own,
    group_sizes_follow_the_kernel_and_the_device,
    local_memory_has_the_reported_size,
    every_item_runs_once_whatever_the_last_launch_cost,
    a_native_kernel_gets_its_buffers_addresses,
];
