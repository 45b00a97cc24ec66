//! The ways in which bytes reach a GPU: staged, pinned, and as SVM.

use super::channels::{Meeting, has_met};
use super::*;

cases![once:
    transfers_of_each_kind_and_size,
    only_a_pinned_transfer_goes_behind_a_kernel,
    a_buffer_is_mapped_again_and_again,
    fills_at_each_alignment,
    kept_memory_serves_other_sizes,
    cpu_and_gpu_share_svm,
];

/// # Safety
/// The buffer must have `size` bytes, and outlive the result.
unsafe fn map<'a>(buffer: &Owned, size: usize) -> &'a mut [u8] {
    let flags = CL_MAP_READ | CL_MAP_WRITE;
    // SAFETY: the map blocks, and gives `size` bytes.
    unsafe {
        let start = create!(clEnqueueMapBuffer(queue(), buffer.raw(), CL_TRUE, flags, 0, size, 0, null(), null_mut()));
        std::slice::from_raw_parts_mut(start.cast(), size)
    }
}

/// Small transfers end at 64 KiB, where pinning begins. Threads share those from 4 MiB, up to eight of them.
unsafe fn transfers_of_each_kind_and_size() {
    for size in [1, 64 << 10, (64 << 10) + 1, (4 << 20) - 1, 4 << 20, (19 << 20) + 3] {
        let (device, host) = (new_buffer(0, size + 5), new_buffer(CL_MEM_ALLOC_HOST_PTR, size));
        let (pinned, mut pageable) = (map(&host, size), vec![0; size]);
        for round in 0..2 {
            let mut expected = vec![0; size];
            fastrand::fill(&mut expected);
            let [from, to] = if round == 0 { [&mut *pinned, &mut pageable] } else { [&mut pageable, &mut *pinned] };
            from.copy_from_slice(&expected);
            enqueue!(clEnqueueWriteBuffer(queue(), device.raw(), CL_FALSE, 5, size, void(from)));
            wait(&enqueue!(clEnqueueReadBuffer(queue(), device.raw(), CL_FALSE, 5, size, void_mut(to))));
            assert!(*to == expected, "{size} bytes in round {round}");
        }
    }
}

unsafe fn only_a_pinned_transfer_goes_behind_a_kernel() {
    const SIZE: usize = 1 << 20;
    let mut meeting = Meeting::new();
    let (queue, device, host) = (new_queue(0), new_buffer(0, SIZE), new_buffer(CL_MEM_ALLOC_HOST_PTR, SIZE));
    let sources = [void(map(&host, SIZE)), void(vec![0_u8; SIZE].leak())];
    let waiting = meeting.start(&queue, 0, 1, None);
    let writes = sources.map(|from| enqueue!(clEnqueueWriteBuffer(queue.raw(), device.raw(), CL_FALSE, 0, SIZE, from)));
    assert_eq!(writes.each_ref().map(status_of), [CL_SUBMITTED, CL_QUEUED]);
    meeting.release();
    writes.iter().for_each(wait);
    assert!(has_met(waiting));
}

/// Its host copy is pinned after two transfers.
unsafe fn a_buffer_is_mapped_again_and_again() {
    const ITEMS: usize = 1 << 20;
    let buffer = new_buffer(0, 4 * ITEMS);
    let add = affine(&Handle(buffer.raw()), 1, 0x0101_0101);
    for round in 0..4 {
        let bytes = map(&buffer, 4 * ITEMS);
        assert!(round == 0 || *bytes == vec![10 * round + 1; 4 * ITEMS]);
        bytes.fill(10 * (round + 1));
        enqueue!(clEnqueueUnmapMemObject(queue(), buffer.raw(), void_mut(bytes)));
        launch(queue(), &add, ITEMS, None);
    }
}

unsafe fn fills_at_each_alignment() {
    let patterns: [&[u8]; 6] =
        [&[1], &[1, 2], &[3, 3], &[1, 2, 3, 4], &[1, 2, 3, 4, 1, 2, 3, 4], &[1, 2, 3, 4, 1, 2, 3, 5]];
    for pattern in patterns {
        for (first, count) in [(0, 4), (1, 4), (0, 5), (4, 1)] {
            let (buffer, mut expected) = (Buffer::<u8>::zeros(48), [0; 48]);
            let (start, size) = (first * pattern.len(), count * pattern.len());
            enqueue!(clEnqueueFillBuffer(queue(), buffer.raw(), void(pattern), pattern.len(), start, size));
            expected[start..][..size].copy_from_slice(&pattern.repeat(count));
            assert_eq!(buffer.read(), expected);
        }
    }
}

/// These sizes reuse a block, push others out of the pool, and pass it by.
unsafe fn kept_memory_serves_other_sizes() {
    gpu_only();
    let total = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_GLOBAL_MEM_SIZE)) as usize;
    for size in [total / 40, total / 41, total / 30, total / 15, total / 50, total / 30].map(|size| size & !3) {
        let (buffer, mut last) = (new_buffer(0, size), 0_u32);
        enqueue!(clEnqueueFillBuffer(queue(), buffer.raw(), void(&(size as u32)), 4, 0, size));
        enqueue!(clEnqueueReadBuffer(queue(), buffer.raw(), CL_FALSE, size - 4, 4, void_mut(&mut last)));
        drop(buffer);
        call!(clFinish(queue()));
        assert_eq!(last, size as u32);
    }
}

unsafe fn cpu_and_gpu_share_svm() {
    const ITEMS: usize = 1 << 16;
    let pair = Pair::new();
    for flags in [0, CL_MEM_SVM_FINE_GRAIN_BUFFER] {
        let shared = raw!(clSVMAlloc(pair.context.raw(), flags, 4 * ITEMS, 4096));
        assert!(!shared.is_null() && shared.addr().is_multiple_of(4096));
        let over = own!(clCreateBuffer(pair.context.raw(), CL_MEM_USE_HOST_PTR, 4 * ITEMS, shared), clReleaseMemObject);
        wait(&enqueue!(clEnqueueSVMMemFill(pair.gpu.raw(), shared, void(&1_u32), 4, 4 * ITEMS)));
        call!(clSetKernelArgSVMPointer(pair.kernel.raw(), 0, shared));
        wait(&pair.start(&pair.cpu, ITEMS, 1));
        wait(&pair.start(&pair.gpu, ITEMS, 2));
        call!(clSetKernelArg(pair.kernel.raw(), 0, 8, void(&over.raw())));
        wait(&pair.start(&pair.gpu, ITEMS, 3));
        if flags == 0 {
            enqueue!(clEnqueueSVMMap(pair.gpu.raw(), CL_TRUE, CL_MAP_READ, shared, 4 * ITEMS));
        }
        assert!(*std::slice::from_raw_parts(shared.cast::<u32>(), ITEMS) == [45; ITEMS]);
        drop(over);
        raw!(clSVMFree(pair.context.raw(), shared));
    }
}
