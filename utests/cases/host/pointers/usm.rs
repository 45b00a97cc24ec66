//! `cl_intel_unified_shared_memory`.

use super::*;

cases![once:
    each_kind_is_filled_copied_and_computed_on,
    the_host_works_on_host_and_shared_memory_in_place,
    allocations_describe_themselves,
    a_kernel_follows_pointers_between_allocations,
    any_pointer_is_an_argument_and_two_may_overlap,
    a_blocking_free_waits_for_every_queue,
    either_queue_copies_either_devices_memory,
    bad_allocations_are_refused,
    bad_frees_and_commands_are_refused,
];

const HOST: u32 = CL_MEM_TYPE_HOST_INTEL;
const DEVICE: u32 = CL_MEM_TYPE_DEVICE_INTEL;
const SHARED: u32 = CL_MEM_TYPE_SHARED_INTEL;

/// # Safety
/// The list must be terminated, or empty.
unsafe fn try_allocate(kind: u32, properties: &[u64], size: usize, alignment: u32) -> Result<Owned, cl_int> {
    let list = if properties.is_empty() { null() } else { properties.as_ptr() };
    // SAFETY: the caller's promise, and the result owns the allocation.
    unsafe {
        let pointer = match kind {
            HOST => client::try_create!(clHostMemAllocINTEL(context(), list, size, alignment)),
            DEVICE => client::try_create!(clDeviceMemAllocINTEL(context(), device(), list, size, alignment)),
            _ => client::try_create!(clSharedMemAllocINTEL(context(), device(), list, size, alignment)),
        };
        let free = |pointer| raw!(clMemBlockingFreeINTEL(context(), pointer));
        pointer.map(|pointer| Owned::new(pointer, free)).map_err(|error| error.status)
    }
}

fn allocate(kind: u32, size: usize) -> Owned {
    // SAFETY: the list is empty.
    unsafe { try_allocate(kind, &[], size, 0) }.unwrap()
}

/// # Safety
/// There must be `count` values at `pointer`.
unsafe fn read(queue: cl_command_queue, pointer: *mut c_void, count: usize) -> Vec<i32> {
    let mut values = vec![0; count];
    // SAFETY: the caller's promise, and the copy blocks.
    unsafe { enqueue!(clEnqueueMemcpyINTEL(queue, CL_TRUE, void_mut(&mut values[..]), pointer, 4 * count)) };
    values
}

fn command_type(event: &Owned) -> cl_command_type {
    // SAFETY: the handle is live, and the query gives room for its answer.
    unsafe { info!(u32, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_TYPE)) }
}

unsafe fn each_kind_is_filled_copied_and_computed_on() {
    // The large size takes the routes of a GPU that need a thread, and is shared among the CPU's.
    for (kind, other_kind, count) in
        [(HOST, DEVICE, 8), (DEVICE, SHARED, 8), (SHARED, HOST, 8), (DEVICE, DEVICE, 5 << 18)]
    {
        let (memory, other) = (allocate(kind, 4 * count), allocate(other_kind, 4 * count));
        let (start, values) = (memory.raw(), Vec::from_iter(0..count as i32));
        let copied = enqueue!(clEnqueueMemcpyINTEL(queue(), CL_FALSE, start, void(&values[..]), 4 * count));
        let filled = enqueue!(clEnqueueMemFillINTEL(queue(), start.byte_add(8), void(&[50, 60]), 8, 16));
        enqueue!(clEnqueueMemsetINTEL(queue(), start, 0x701, 2));
        let moved = enqueue!(clEnqueueMigrateMemINTEL(queue(), start, 4 * count, 0));
        let advised = enqueue!(clEnqueueMemAdviseINTEL(queue(), start, 4 * count, 0));
        let types = [
            CL_COMMAND_MEMCPY_INTEL,
            CL_COMMAND_MEMFILL_INTEL,
            CL_COMMAND_MIGRATEMEM_INTEL,
            CL_COMMAND_MEMADVISE_INTEL,
        ];
        assert_eq!([&copied, &filled, &moved, &advised].map(command_type), types);

        let affine = affine(&Handle(null_mut()), 2, 1);
        call!(clSetKernelArgMemPointerINTEL(affine.raw(), 0, start.byte_add(4)));
        launch(queue(), &affine, count - 1, None);
        enqueue!(clEnqueueMemcpyINTEL(queue(), CL_FALSE, other.raw(), start, 4 * count));
        let expected = [0x101, 3, 101, 121, 101, 121].into_iter().chain((6..count as i32).map(|i| 2 * i + 1));
        assert!(read(queue(), other.raw(), count).into_iter().eq(expected), "from {kind:#x} to {other_kind:#x}");
    }
}

unsafe fn the_host_works_on_host_and_shared_memory_in_place() {
    for (kind, name) in
        [(HOST, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL), (SHARED, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)]
    {
        let needed = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
        assert_eq!(info!(u64, clGetDeviceInfo(device(), name)) & needed, needed);
        let (counter, mut count) = (allocate(kind, 4), kernel("pointers", "count"));
        counter.raw().cast::<u32>().write(5);
        call!(clSetKernelArgMemPointerINTEL(count.raw(), 0, counter.raw()));
        count.run(1000, &[]);
        assert_eq!(counter.raw().cast::<u32>().read(), 1005);

        let mut from_table = kernel("pointers", "from_table");
        call!(clSetKernelArgMemPointerINTEL(from_table.raw(), 1, counter.raw()));
        assert_eq!(from_table.map::<u32>(1, &[]), [1005]);
    }
    let system = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL));
    assert_eq!(system != 0, on_cpu());
}

unsafe fn allocations_describe_themselves() {
    let describe = |pointer: *mut c_void| {
        let word = |name| info!(usize, clGetMemAllocInfoINTEL(context(), pointer, name));
        let names = [
            CL_MEM_ALLOC_BASE_PTR_INTEL,
            CL_MEM_ALLOC_SIZE_INTEL,
            CL_MEM_ALLOC_DEVICE_INTEL,
            CL_MEM_ALLOC_FLAGS_INTEL as u32,
        ];
        (info!(u32, clGetMemAllocInfoINTEL(context(), pointer, CL_MEM_ALLOC_TYPE_INTEL)), names.map(word))
    };
    let unknown = (CL_MEM_TYPE_UNKNOWN_INTEL, [0; 4]);
    for (kind, owner, flags) in [
        (HOST, null_mut(), CL_MEM_ALLOC_WRITE_COMBINED_INTEL),
        (DEVICE, device(), 0),
        (SHARED, device(), CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL),
    ] {
        let memory = try_allocate(kind, &[CL_MEM_ALLOC_FLAGS_INTEL, flags, 0], 100, 2 << 20).unwrap();
        let start = memory.raw();
        assert_eq!(start as usize % (2 << 20), 0);
        assert_eq!(describe(start.byte_add(99)), (kind, [start as usize, 100, owner as usize, flags as usize]));
        assert_eq!(describe(start.byte_add(100)), unknown);
        drop(memory);
        assert_eq!(describe(start), unknown);
    }
    let unowned = create!(clSharedMemAllocINTEL(context(), null_mut(), null(), 8, 0));
    assert_eq!(describe(unowned), (SHARED, [unowned as usize, 8, 0, 0]));
    call_fails!(CL_INVALID_VALUE, clGetMemAllocInfoINTEL(context(), unowned, 0, 0, null_mut(), null_mut()));
    call!(clMemFreeINTEL(context(), unowned));
    let svm = raw!(clSVMAlloc(context(), 0, 8, 0));
    assert_eq!([describe(svm), describe(null_mut())], [unknown; 2]);
    raw!(clSVMFree(context(), svm));
}

unsafe fn a_kernel_follows_pointers_between_allocations() {
    let targets = [HOST, DEVICE, SHARED].map(|kind| allocate(kind, 8));
    let pointers = targets.each_ref().map(Owned::raw);
    pointers.iter().for_each(|&target| drop(enqueue!(clEnqueueMemFillINTEL(queue(), target, void(&2), 4, 8))));
    let (mut add_through, table) = (kernel("pointers", "add_through"), Buffer::new(&pointers.map(|it| it as u64)));
    assert_eq!(set_exec_info(&add_through, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, &pointers), CL_SUCCESS);
    assert_eq!(set_exec_info(&add_through, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, &0u32), CL_INVALID_VALUE);
    add_through.run(3, &[&table]);

    call!(clSetKernelExecInfo(add_through.raw(), CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 0, null()));
    for name in CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL {
        assert_eq!(set_exec_info(&add_through, name, &CL_TRUE), CL_SUCCESS);
        assert_eq!(set_exec_info(&add_through, name, &1u64), CL_INVALID_VALUE);
    }
    add_through.run(3, &[]);
    assert_eq!(pointers.map(|target| read(queue(), target, 2)), [[2, 12]; 3]);
}

unsafe fn any_pointer_is_an_argument_and_two_may_overlap() {
    let (memory, mut add_twice) = (allocate(DEVICE, 256), kernel("pointers", "add_twice"));
    enqueue!(clEnqueueMemFillINTEL(queue(), memory.raw(), void(&3), 4, 256));
    (0..2).for_each(|index| call!(clSetKernelArgMemPointerINTEL(add_twice.raw(), index, memory.raw())));
    add_twice.run(64, &[]);
    assert_eq!(read(queue(), memory.raw(), 64), [12; 64]);

    let mut see =
        build("kernel void run(global ulong *out, global int *p, int value) { *out = (ulong)p; }").kernel("run");
    see.set(&[&Handle(null_mut()), &Handle(null_mut()), &0]);
    for address in [0, 0xdead_bee0_usize] {
        call!(clSetKernelArgMemPointerINTEL(see.raw(), 1, address as _));
        assert_eq!(see.map::<usize>(1, &[]), [address]);
    }
    call_fails!(CL_INVALID_ARG_VALUE, clSetKernelArgMemPointerINTEL(see.raw(), 2, memory.raw()));
    call_fails!(CL_INVALID_ARG_INDEX, clSetKernelArgMemPointerINTEL(see.raw(), 3, memory.raw()));
    call_fails!(CL_INVALID_KERNEL, clSetKernelArgMemPointerINTEL(null_mut(), 0, memory.raw()));
}

unsafe fn a_blocking_free_waits_for_every_queue() {
    let (memory, gate) = (allocate(DEVICE, 4), user_event());
    let fills = [0, OUT_OF_ORDER].map(|flags| {
        let released = new_queue(flags);
        enqueue!(clEnqueueMemFillINTEL(released.raw(), memory.raw(), void(&1), 4, 4) after gate)
    });
    let gate = gate.raw() as usize;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(30));
            call!(clSetUserEventStatus(gate as _, CL_COMPLETE));
        });
        drop(memory);
        assert_eq!(fills.each_ref().map(status_of), [CL_COMPLETE; 2]);
    });
}

unsafe fn either_queue_copies_either_devices_memory() {
    let gpu::Pair { context, cpu, gpu, kernel } = gpu::Pair::new();
    let queues = [cpu.raw(), gpu.raw()];
    for (own, other) in [(queues[0], queues[1]), (queues[1], queues[0])] {
        let device = info!(usize, clGetCommandQueueInfo(own, CL_QUEUE_DEVICE));
        let memory = create!(clDeviceMemAllocINTEL(context.raw(), device as _, null(), 16, 0));
        enqueue!(clEnqueueMemcpyINTEL(other, CL_TRUE, memory, void(&[1, 2, 3, 4]), 16));
        call!(clSetKernelArgMemPointerINTEL(kernel.raw(), 0, memory));
        call!(clSetKernelArg(kernel.raw(), 1, 4, void(&1)));
        wait(&enqueue!(clEnqueueNDRangeKernel(own, kernel.raw(), 1, null(), &4, null())));
        assert_eq!(read(other, memory, 4), [4, 7, 10, 13]);
        call!(clMemFreeINTEL(context.raw(), memory));
    }
}

unsafe fn bad_allocations_are_refused() {
    let (name, largest) =
        (CL_MEM_ALLOC_FLAGS_INTEL, info!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)));
    let on_host = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    for kind in [HOST, DEVICE, SHARED] {
        let placements = on_host | if kind == SHARED { CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL } else { 0 };
        for (status, properties, size, alignment) in [
            (CL_INVALID_BUFFER_SIZE, &[][..], 0, 0),
            (CL_INVALID_BUFFER_SIZE, &[], largest + 1, 0),
            (CL_INVALID_VALUE, &[], 8, 24),
            (CL_INVALID_VALUE, &[], 8, 4 << 20),
            (CL_INVALID_PROPERTY, &[name + 1, 0, 0], 8, 0),
            (CL_INVALID_PROPERTY, &[name, 0, name, 0, 0], 8, 0),
            (CL_INVALID_PROPERTY, &[name, 1 << 9, 0], 8, 0),
            (CL_INVALID_PROPERTY, &[name, placements, 0], 8, 0),
        ] {
            assert_eq!(try_allocate(kind, properties, size, alignment).err(), Some(status), "{properties:?} {size}");
        }
    }
    create_fails!(CL_INVALID_CONTEXT, clHostMemAllocINTEL(null_mut(), null(), 8, 0));
    create_fails!(CL_INVALID_DEVICE, clDeviceMemAllocINTEL(context(), null_mut(), null(), 8, 0));
    create_fails!(CL_INVALID_DEVICE, clSharedMemAllocINTEL(context(), queue(), null(), 8, 0));
    if on_cpu() {
        let _untouched = [(); 2].map(|()| allocate(HOST, largest / 8 * 7));
        assert_eq!(try_allocate(DEVICE, &[], largest, 0).err(), Some(CL_OUT_OF_RESOURCES));
    }
}

unsafe fn bad_frees_and_commands_are_refused() {
    let (memory, svm, other) = (allocate(SHARED, 64), raw!(clSVMAlloc(context(), 0, 8, 0)), new_context());
    let (queue, start, word) = (queue(), memory.raw(), void(&[0u64; 32]));
    for (context, pointer) in [(context(), start.byte_add(4)), (context(), svm), (other.raw(), start)] {
        call_fails!(CL_INVALID_VALUE, clMemFreeINTEL(context, pointer));
        call_fails!(CL_INVALID_VALUE, clMemBlockingFreeINTEL(context, pointer));
    }
    call_fails!(CL_INVALID_CONTEXT, clMemFreeINTEL(null_mut(), start));
    call!(clMemFreeINTEL(context(), null_mut()));
    raw!(clSVMFree(context(), svm));
    // This is no SVM, so it stays.
    raw!(clSVMFree(context(), start));

    for (target, pattern, length, size) in [
        (null_mut(), word, 4, 4),
        (start.byte_add(2), word, 4, 4),
        (start, null_mut(), 4, 4),
        (start, word, 3, 6),
        (start, word, 256, 0),
        (start, word, 4, 6),
        (start, word, 4, 68),
    ] {
        enqueue_fails!(CL_INVALID_VALUE, clEnqueueMemFillINTEL(queue, target, pattern, length, size));
    }
    for (target, source, size) in [(null_mut(), word, 4), (start, null_mut(), 4), (start, word, 65)] {
        enqueue_fails!(CL_INVALID_VALUE, clEnqueueMemcpyINTEL(queue, CL_TRUE, target, source, size));
    }
    enqueue_fails!(CL_MEM_COPY_OVERLAP, clEnqueueMemcpyINTEL(queue, CL_TRUE, start, start.byte_add(4), 8));
    enqueue_fails!(CL_INVALID_COMMAND_QUEUE, clEnqueueMemcpyINTEL(null_mut(), CL_TRUE, start, word, 8));
    enqueue_fails!(CL_INVALID_VALUE, clEnqueueMigrateMemINTEL(queue, start, 64, 1 << 7));
    enqueue_fails!(CL_INVALID_VALUE, clEnqueueMemAdviseINTEL(queue, start, 64, 1));
    call_fails!(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMemAdviseINTEL(queue, start, 64, 0, 1, null(), null_mut()));
    wait(&enqueue!(clEnqueueMemcpyINTEL(queue, CL_FALSE, start, word, 0)));
}
