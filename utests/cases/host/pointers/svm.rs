//! Shared virtual memory.

use super::*;
use std::sync::atomic::{AtomicU32, Ordering};

const FINE: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER;

/// Skips the case unless the device has `capability`.
fn allocate<T>(capability: cl_device_svm_capabilities, flags: cl_svm_mem_flags) -> *mut T {
    // SAFETY: the handles are live, and the call is given no host memory.
    unsafe {
        if info!(u64, clGetDeviceInfo(device(), CL_DEVICE_SVM_CAPABILITIES)) & capability == 0 {
            skip("the device lacks this kind of SVM");
        }
        let pointer = raw!(clSVMAlloc(context(), flags, size_of::<T>(), 0));
        assert!(!pointer.is_null());
        pointer.cast()
    }
}

unsafe fn kernels_follow_the_hosts_pointers() {
    let nodes = [(); 3].map(|()| allocate::<[usize; 2]>(CL_DEVICE_SVM_FINE_GRAIN_BUFFER, FINE));
    for (index, node) in nodes.iter().enumerate() {
        // SAFETY: the allocation is fine-grained, and holds a node.
        unsafe { node.write([nodes.get(index + 1).map_or(0, |&next| next as usize), 10 << index]) };
    }
    let mut sum_list = kernel("host", "sum_list");
    call!(clSetKernelArgSVMPointer(sum_list.raw(), 1, nodes[0].cast()));
    call!(clSetKernelExecInfo(sum_list.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(&nodes), void(&nodes)));
    assert_eq!(sum_list.map::<i64>(1, &[]), [70]);
    wait(&enqueue!(clEnqueueSVMFree(queue(), 3, void(&nodes).cast(), None, null_mut())));
    enqueue!(clEnqueueSVMFree(queue(), 1, void(&nodes).cast(), None, null_mut()));
    call_fails!(CL_INVALID_VALUE, clFinish(queue()));
}

unsafe fn coarse_memory_is_filled_copied_and_mapped() {
    let shared = allocate::<[u32; 8]>(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 0);
    let (start, middle) = (shared.cast::<c_void>(), shared.wrapping_byte_add(16).cast::<c_void>());
    enqueue!(clEnqueueSVMMemFill(queue(), start, void(&5u32), 4, 32));
    enqueue!(clEnqueueSVMMemcpy(queue(), CL_TRUE, middle, void(&[1u32, 2]), 8));
    enqueue_fails!(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue(), middle, void(&5u32), 4, 20));
    enqueue_fails!(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(queue(), CL_TRUE, start, start.wrapping_byte_add(4), 8));

    let affine = affine(&Handle(null_mut()), 2, 1);
    call!(clSetKernelArgSVMPointer(affine.raw(), 0, middle));
    launch(queue(), &affine, 3, None);
    enqueue!(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, start, 32));
    // SAFETY: it is mapped.
    assert_eq!(unsafe { *shared }, [5, 5, 5, 5, 3, 5, 11, 5]);
    wait(&enqueue!(clEnqueueSVMUnmap(queue(), start)));
    raw!(clSVMFree(context(), start));
}

unsafe fn a_running_kernel_and_the_host_take_turns_through_atomics() {
    let shared = allocate::<AtomicU32>(CL_DEVICE_SVM_ATOMICS, FINE | CL_MEM_SVM_ATOMICS);
    let source = "kernel void answer(global atomic_uint *turn) {
        for (uint i = 1; i < 10; i += 2) {
            while (atomic_load(turn) != i) {}
            atomic_store(turn, i + 1);
        }
    }";
    let answer = build_with(source, "-cl-std=CL3.0").kernel("answer");
    call!(clSetKernelArgSVMPointer(answer.raw(), 0, shared.cast()));
    // SAFETY: the allocation is fine-grained, and is freed after the last use.
    let turn = unsafe { &*shared };
    turn.store(0, Ordering::SeqCst);
    let done = launch(queue(), &answer, 1, None);
    for step in (1..10).step_by(2) {
        turn.store(step, Ordering::SeqCst);
        while turn.load(Ordering::SeqCst) == step {
            std::thread::yield_now();
        }
    }
    wait(&done);
    assert_eq!(turn.load(Ordering::SeqCst), 10);
    raw!(clSVMFree(context(), shared.cast()));
}

cases![once:
    kernels_follow_the_hosts_pointers,
    coarse_memory_is_filled_copied_and_mapped,
    a_running_kernel_and_the_host_take_turns_through_atomics,
];
