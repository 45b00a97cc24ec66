//! Fine-grained system SVM: pointers into memory whose size the runtime does not know.

use super::*;

const REASON: &str = "only the CPU has system SVM";

cases![once:
    system_memory_is_an_argument_and_may_overlap,
    system_memory_may_be_larger_than_any_offset_of_32_bits,
    system_pointers_can_be_ruled_out,
    a_cross_check_leaves_out_what_it_cannot_copy,
    a_gpu_refuses_system_pointers,
];

unsafe fn system_memory_is_an_argument_and_may_overlap() {
    cpu_only(REASON);
    assert_ne!(info!(u64, clGetDeviceInfo(device(), CL_DEVICE_SVM_CAPABILITIES)) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, 0);
    let (mut values, mut add_twice) = (Vec::from_iter(0..100), kernel("pointers", "add_twice"));
    let start = void_mut(&mut values[..]);
    (0..2).for_each(|index| call!(clSetKernelArgSVMPointer(add_twice.raw(), index, start)));
    add_twice.run(100, &[]);
    assert_same(values.iter().copied(), (0..100).map(|i: i32| 4 * i));

    // A buffer over the same bytes overlaps them too.
    let buffer = own!(clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, 400, start), clReleaseMemObject);
    add_twice.run(100, &[&Handle(buffer.raw())]);
    assert_same(values, (0..100).map(|i| 16 * i));
}

unsafe fn system_memory_may_be_larger_than_any_offset_of_32_bits() {
    cpu_only(REASON);
    const DISTANCE: usize = 5 << 30;
    let (mut pages, page) = (Pages::reserve(DISTANCE + Pages::SIZE), DISTANCE / Pages::SIZE);
    let values: [i32; 64] = std::array::from_fn(|i| 7 * i as i32 + 1);
    pages.open(page..page + 1)[..256].copy_from_slice(bytemuck::cast_slice(&values));
    let (distance, far) = (DISTANCE as u64 / 4, pages.start() as u64);

    let mut direct = kernel("pointers", "far_argument");
    call!(clSetKernelArgSVMPointer(direct.raw(), 2, pages.start()));
    assert_eq!(direct.map::<i32>(64, &[&distance]), values);
    call!(clSetKernelArgMemPointerINTEL(direct.raw(), 2, pages.start()));
    assert_eq!(direct.map::<i32>(64, &[&distance]), values);
    for name in ["far_in_memory", "far_in_constants"] {
        assert_eq!(kernel("pointers", name).map::<i32>(64, &[&distance, &Buffer::new(&[far])]), values, "{name}");
    }
    for name in ["far_as_integer", "far_in_struct"] {
        assert_eq!(kernel("pointers", name).map::<i32>(64, &[&distance, &far]), values, "{name}");
    }
}

/// A kernel is compiled again only if the promise changes what it may assume.
fn system_pointers_can_be_ruled_out() {
    cpu_only(REASON);
    let child = Child::new(|| {
        let source = "kernel void stored(global int *out, global int *global *p) { out[get_global_id(0)] = !*p; if (*p) **p = 1; }
            kernel void aligned(global int *out, global int *p) {
                out[get_global_id(0)] = 1 + *(global int *)((size_t)p + 3 & ~(size_t)3);
            }";
        let program = build_with(source, "-cl-std=CL3.0");
        for mut kernel in ["stored", "aligned"].map(|name| program.kernel(name)) {
            for allowed in [CL_TRUE, CL_FALSE] {
                assert_eq!(set_exec_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &allowed), CL_SUCCESS);
                assert_eq!(kernel.map::<i32>(64, &[&Buffer::new(&[0u64])]), [1; 64]);
            }
        }
    });
    let log = child.env("CRULLER_DUMP", "variants").run().stderr;
    assert_eq!(["; compiled stored,", "; compiled aligned,"].map(|line| log.matches(line).count()), [2, 1], "{log}");
}

unsafe fn a_cross_check_leaves_out_what_it_cannot_copy() {
    cpu_only(REASON);
    let child = Child::new(|| {
        let (mut counter, mut count) = (0u32, kernel("pointers", "count"));
        call!(clSetKernelArgSVMPointer(count.raw(), 0, void_mut(&mut counter)));
        count.run(10, &[]);
        assert_eq!(kernel("pointers", "far_in_struct").map::<u32>(1, &[&0u64, &(void(&counter) as u64)]), [10]);
    });
    let log = child.env("CRULLER_CROSS_CHECK", "1").run().stderr;
    assert_contains(&log, "kernel 'count' is left out: an argument points to memory of unknown size");
    assert_contains(&log, "kernel 'far_in_struct' is left out: it follows pointers that are not among its arguments");
}

unsafe fn a_gpu_refuses_system_pointers() {
    gpu::gpu_only();
    let count = kernel("pointers", "count");
    call_fails!(CL_INVALID_ARG_VALUE, clSetKernelArgSVMPointer(count.raw(), 0, void(&0u32)));
    assert_eq!(set_exec_info(&count, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &CL_TRUE), CL_INVALID_OPERATION);
}
