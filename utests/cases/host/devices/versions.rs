//! What the platform and its devices say that they are, and what OpenCL 3.1 adds to the host's API.

use super::*;
use std::collections::BTreeMap;
use std::ffi::CStr;

cases![once:
    the_version_is_3_1_with_all_that_it_requires,
    a_local_argument_may_have_no_bytes,
    each_extension_has_its_version,
    uuids_are_the_same_in_every_process,
    the_suggested_group_size_is_that_of_a_launch,
    a_suggestion_is_refused_as_a_launch_is,
    a_header_must_be_of_the_same_context,
];

/// Reads a list of `cl_name_version`.
fn by_name(bytes: &[u8]) -> BTreeMap<String, cl_version> {
    let entry = |bytes: &[u8]| {
        let (version, name) = bytes.split_first_chunk().unwrap();
        (CStr::from_bytes_until_nul(name).unwrap().to_string_lossy().into(), cl_version::from_ne_bytes(*version))
    };
    bytes.chunks(size_of::<cl_name_version>()).map(entry).collect()
}

unsafe fn the_version_is_3_1_with_all_that_it_requires() {
    let text = |name| info!(String, clGetDeviceInfo(device(), name));
    for version in [text(CL_DEVICE_VERSION), info!(String, clGetPlatformInfo(platform().raw(), CL_PLATFORM_VERSION))] {
        assert!(version.starts_with("OpenCL 3.1 "), "{version}");
    }
    assert_eq!(info!(u32, clGetPlatformInfo(platform().raw(), CL_PLATFORM_NUMERIC_VERSION)), make_version(3, 1, 0));
    let offered = format!("{} {}", text(CL_DEVICE_EXTENSIONS), text(CL_DEVICE_IL_VERSION));
    let promoted = "device_uuid extended_bit_ops integer_dot_product spirv_queries subgroup_extended_types \
                    subgroup_rotate subgroup_shuffle subgroup_shuffle_relative suggested_local_work_size";
    let extensions = promoted.split(' ').map(|name| format!("cl_khr_{name}"));
    for required in extensions.chain((0..=4).map(|minor| format!("SPIR-V_1.{minor}"))) {
        assert!(offered.split(' ').any(|name| name == required), "{required}");
    }
}

unsafe fn a_local_argument_may_have_no_bytes() {
    let source = "kernel void run(global int *out, local int *first, local int *second, int which) {
        local int *used = which ? second : first;
        used[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = used[7 - get_local_id(0)];
    }";
    let run = build(source).kernel("run");
    for (which, sizes) in [(0, [32, 0]), (1, [0, 32])] {
        (1..).zip(sizes).for_each(|(index, size)| call!(clSetKernelArg(run.raw(), index, size, null())));
        let out = Buffer::<i32>::zeros(16);
        call!(clSetKernelArg(run.raw(), 0, 8, void(&out.raw())));
        call!(clSetKernelArg(run.raw(), 3, 4, void(&which)));
        // An argument that follows the 32 bytes may be padded to the next multiple of 128.
        let used = info!(u64, clGetKernelWorkGroupInfo(run.raw(), device(), CL_KERNEL_LOCAL_MEM_SIZE));
        assert_eq!(used, if which == 0 && !on_cpu() { 128 } else { 32 });
        enqueue!(clEnqueueNDRangeKernel(queue(), run.raw(), 1, null(), &16, &8));
        assert_same(out.read(), (0..16).map(|id| id ^ 7));
    }
}

unsafe fn each_extension_has_its_version() {
    let own = by_name(&info!([u8], clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR)));
    let names = info!(String, clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
    let mut names = Vec::from_iter(names.split(' '));
    names.sort_unstable();
    assert_same(own.keys(), names);
    assert_eq!(own["cl_khr_extended_versioning"], make_version(1, 0, 0));
    assert_eq!(own["cl_intel_unified_shared_memory"], make_version(1, 1, 0));
    let common = by_name(&info!([u8], clGetPlatformInfo(platform().raw(), CL_PLATFORM_EXTENSIONS_WITH_VERSION_KHR)));
    assert!(common.contains_key("cl_khr_icd") && common.iter().all(|(name, version)| own[name] == *version));
    assert_eq!(info!(u32, clGetDeviceInfo(device(), CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR)), make_version(1, 2, 0));
}

fn uuids_are_the_same_in_every_process() {
    fn uuids() -> [Vec<u8>; 2] {
        // SAFETY: the handle is live, and the query gives room for its answer.
        [CL_DEVICE_UUID, CL_DRIVER_UUID].map(|name| unsafe { info!([u8], clGetDeviceInfo(device(), name)) })
    }
    let own = uuids();
    assert!(own[0] != own[1] && own.iter().all(|uuid| uuid.len() == 16 && *uuid != [0; 16]));
    let oldest = if cfg!(target_arch = "aarch64") { "neon" } else { "sse2" };
    assert_eq!(Child::new(|| eprint!("{:?}", uuids())).env("CRULLER_CPU", oldest).run().stderr, format!("{own:?}"));
    // SAFETY: as above.
    let size = |name| unsafe { info!([u8], clGetDeviceInfo(device(), name)) }.len();
    assert_eq!([CL_DEVICE_LUID_VALID, CL_DEVICE_LUID, CL_DEVICE_NODE_MASK].map(size), [4, 8, 4]);
}

unsafe fn the_suggested_group_size_is_that_of_a_launch() {
    let source = "kernel void run(global ulong *out) { if (get_global_linear_id() == 0) for (int d = 0; d < 3; d++) out[d] = get_enqueued_local_size(d); }";
    let (mut run, out) = (build_with(source, "-cl-std=CL3.0").kernel("run"), Buffer::<usize>::zeros(3));
    for global in [&[1][..], &[4096], &[1009], &[48, 100], &[6, 10, 14]] {
        run.run(range(global, &[], &[]), &[&out]);
        let (dimensions, mut core, mut extension) = (global.len() as u32, [1; 3], [1; 3]);
        let (kernel, global) = (run.raw(), global.as_ptr());
        call!(clGetKernelSuggestedLocalWorkSize(queue(), kernel, dimensions, null(), global, core.as_mut_ptr()));
        call!(clGetKernelSuggestedLocalWorkSizeKHR(
            queue(),
            kernel,
            dimensions,
            global,
            global,
            extension.as_mut_ptr()
        ));
        assert_eq!([core, extension], [&out.read()[..]; 2]);
    }
    let (mut fixed, mut local) = (kernel("host", "fixed_group"), [0; 3]);
    fixed.set(&[&out]);
    // A loader for OpenCL 3.1 calls it through the table that each handle starts with.
    let suggest = (**queue().cast::<*const cl_icd::cl_icd_dispatch>()).clGetKernelSuggestedLocalWorkSize.unwrap();
    assert_eq!(suggest(queue(), fixed.raw(), 2, null(), [64, 64].as_ptr(), local.as_mut_ptr()), CL_SUCCESS);
    assert_eq!(local, [8, 2, 0]);
}

unsafe fn a_suggestion_is_refused_as_a_launch_is() {
    let (set, unset, other) = (affine(&Handle(null_mut()), 1, 1), kernel("host", "affine"), new_context());
    let foreign = own!(clCreateCommandQueue(other.raw(), device(), 0), clReleaseCommandQueue);
    let (set, eight, mut size) = (set.raw(), std::ptr::from_ref(&8), 0);
    let local = &raw mut size;
    for (status, queue, kernel, dimensions, offset, global, local) in [
        (CL_INVALID_COMMAND_QUEUE, null_mut(), set, 1, null(), eight, local),
        (CL_INVALID_KERNEL, queue(), null_mut(), 1, null(), eight, local),
        (CL_INVALID_CONTEXT, foreign.raw(), set, 1, null(), eight, local),
        (CL_INVALID_KERNEL_ARGS, queue(), unset.raw(), 1, null(), eight, local),
        (CL_INVALID_WORK_DIMENSION, queue(), set, 0, null(), eight, local),
        (CL_INVALID_GLOBAL_OFFSET, queue(), set, 1, &usize::MAX, eight, local),
        (CL_INVALID_GLOBAL_WORK_SIZE, queue(), set, 1, null(), null(), local),
        (CL_INVALID_GLOBAL_WORK_SIZE, queue(), set, 1, null(), &0, local),
        (CL_INVALID_VALUE, queue(), set, 1, null(), eight, null_mut()),
    ] {
        call_fails!(status, clGetKernelSuggestedLocalWorkSizeKHR(queue, kernel, dimensions, offset, global, local));
    }
}

unsafe fn a_header_must_be_of_the_same_context() {
    let (other, mut text) = (new_context(), c"".as_ptr());
    let header = own!(clCreateProgramWithSource(other.raw(), 1, &mut text, null()), clReleaseProgram);
    let program = ok(session().program_from_source(b"kernel void run() {}"));
    let (program, header, mut name) = (program.raw(), header.raw(), c"a.h".as_ptr());
    call_fails!(
        CL_INVALID_CONTEXT,
        clCompileProgram(program, 0, null(), null(), 1, &header, &mut name, None, null_mut())
    );
}
