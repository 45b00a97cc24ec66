//! Buffers: transfers, views and maps.

use super::*;

/// Large enough to be shared among threads, and no multiple of any block size.
const LARGE: usize = (3 << 20) + 128 * 77;

pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed()).fill(&mut bytes);
    bytes
}

unsafe fn large_copies_move_exactly_their_bytes() {
    let data = noise(LARGE);
    let (source, target) = (Buffer::new(&data), Buffer::<u8>::zeros(LARGE));
    enqueue!(clEnqueueCopyBuffer(queue(), source.raw(), target.raw(), 5, 11, LARGE - 20));
    assert!(target.read() == [&[0; 11], &data[5..LARGE - 15], &[0; 9]].concat());
}

unsafe fn fills_repeat_patterns_of_every_size() {
    for size in (0..8).map(|power| 1 << power) {
        for length in [5 * 128, LARGE] {
            let (pattern, buffer) = (noise(size), Buffer::<u8>::zeros(length));
            enqueue!(clEnqueueFillBuffer(queue(), buffer.raw(), void(&pattern[..]), size, size, length - 2 * size));
            assert!(
                buffer.read() == [vec![0; size], pattern.repeat(length / size - 2), vec![0; size]].concat(),
                "{size}"
            );
        }
    }
    let buffer = Buffer::<u8>::zeros(24);
    enqueue_fails!(CL_INVALID_VALUE, clEnqueueFillBuffer(queue(), buffer.raw(), void(&[0u8; 3]), 3, 0, 24));
    enqueue_fails!(CL_INVALID_VALUE, clEnqueueFillBuffer(queue(), buffer.raw(), void(&0u32), 4, 2, 4));
}

unsafe fn rectangles_keep_their_gaps() {
    for region @ [width, rows, slices] in [[3, 2, 2], [1001, 300, 5]] {
        let (from, to) = ([2, 1, 1], [1, 3, 0]);
        let (from_row, to_row) = (width + 7, width + 2);
        let (from_slice, to_slice) = (from_row * (rows + 2), to_row * (rows + 4));
        let data = noise(from_slice * (slices + 1));
        let mut expected = vec![0; to_slice * slices];
        for (z, y) in (0..slices).flat_map(|z| (0..rows).map(move |y| (z, y))) {
            let source = &data[(z + 1) * from_slice + (y + 1) * from_row + 2..][..width];
            expected[z * to_slice + (y + 3) * to_row + 1..][..width].copy_from_slice(source);
        }

        let (source, mut host) = (Buffer::new(&data), vec![0u8; expected.len()]);
        let [copied, written] = [(); 2].map(|()| Buffer::<u8>::zeros(expected.len()));
        let (queue, from, to, region) = (queue(), from.as_ptr(), to.as_ptr(), region.as_ptr());
        let (data, out) = (void(&data[..]), void_mut(&mut host[..]));
        enqueue!(clEnqueueCopyBufferRect(
            queue,
            source.raw(),
            copied.raw(),
            from,
            to,
            region,
            from_row,
            from_slice,
            to_row,
            to_slice
        ));
        enqueue!(clEnqueueWriteBufferRect(
            queue,
            written.raw(),
            0,
            to,
            from,
            region,
            to_row,
            to_slice,
            from_row,
            from_slice,
            data
        ));
        enqueue!(clEnqueueReadBufferRect(
            queue,
            source.raw(),
            1,
            from,
            to,
            region,
            from_row,
            from_slice,
            to_row,
            to_slice,
            out
        ));
        assert!([copied.read(), written.read(), host].iter().all(|result| *result == expected));
    }
}

unsafe fn only_copies_that_share_a_byte_overlap() {
    let buffer = Buffer::from_fn(512, |i| i as u8);
    let (queue, whole, tail) = (queue(), buffer.raw(), sub_buffer(buffer.raw(), 0, 128, 384));
    enqueue_fails!(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, whole, whole, 0, 9, 10));
    enqueue_fails!(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, whole, tail.raw(), 120, 0, 9));
    let [zero, near, beside, region] = [[0, 0, 0], [3, 1, 0], [4, 0, 0], [4, 2, 1]];
    let (zero, region) = (zero.as_ptr(), region.as_ptr());
    enqueue_fails!(
        CL_MEM_COPY_OVERLAP,
        clEnqueueCopyBufferRect(queue, whole, whole, zero, near.as_ptr(), region, 8, 0, 8, 0)
    );
    enqueue!(clEnqueueCopyBufferRect(queue, whole, whole, zero, beside.as_ptr(), region, 8, 0, 8, 0));
    assert_eq!(buffer.read()[..17], [0, 1, 2, 3, 0, 1, 2, 3, 8, 9, 10, 11, 8, 9, 10, 11, 16]);
}

unsafe fn sub_buffers_inherit_flags_and_cannot_widen_them() {
    let parent = new_buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR, 512);
    let part = sub_buffer(parent.raw(), CL_MEM_HOST_NO_ACCESS, 256, 100);
    let flags = info!(u64, clGetMemObjectInfo(part.raw(), CL_MEM_FLAGS));
    assert_eq!(flags, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_ALLOC_HOST_PTR);
    assert_eq!(info!(usize, clGetMemObjectInfo(part.raw(), CL_MEM_OFFSET)), 256);
    enqueue_fails!(CL_INVALID_OPERATION, clEnqueueWriteBuffer(queue(), part.raw(), CL_TRUE, 0, 1, void(&0u8)));
    for (status, memory, flags, origin) in [
        (CL_INVALID_VALUE, &parent, CL_MEM_READ_WRITE, 0),
        (CL_INVALID_VALUE, &parent, CL_MEM_HOST_READ_ONLY, 0),
        (CL_MISALIGNED_SUB_BUFFER_OFFSET, &parent, 0, 64),
        (CL_INVALID_MEM_OBJECT, &part, 0, 0),
    ] {
        let region = cl_buffer_region { origin, size: 8 };
        create_fails!(status, clCreateSubBuffer(memory.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, void(&region)));
    }
}

fn map(buffer: cl_mem, flags: cl_map_flags, offset: usize, size: usize) -> *mut c_void {
    // SAFETY: the handles are live, and the call is given no host memory.
    unsafe { create!(clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, offset, size, 0, null(), null_mut())) }
}

unsafe fn a_map_of_the_hosts_own_memory_is_that_memory() {
    let mut host = vec![7u32; 101];
    // One element in, so that it has no useful alignment.
    let start = void_mut(&mut host[1..]);
    let buffer = own!(clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, 400, start), clReleaseMemObject);
    affine(&Handle(buffer.raw()), 3, 1).run(100, &[]);
    let mapped = map(buffer.raw(), CL_MAP_READ, 0, 400);
    assert_eq!(mapped, start);
    assert_same(host.iter().copied(), (0..101).map(|i| if i == 0 { 7 } else { 22 }));
    wait(&enqueue!(clEnqueueUnmapMemObject(queue(), buffer.raw(), mapped)));
}

unsafe fn writes_through_a_map_reach_kernels() {
    let buffer = Buffer::new(&[1u32; 8]);
    let mapped = map(buffer.raw(), CL_MAP_WRITE_INVALIDATE_REGION, 8, 8);
    assert_eq!(info!(u32, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)), 1);
    // SAFETY: eight bytes are mapped.
    unsafe { mapped.cast::<[u32; 2]>().write([20, 30]) };
    enqueue!(clEnqueueUnmapMemObject(queue(), buffer.raw(), mapped));
    enqueue_fails!(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue(), buffer.raw(), mapped));
    for flags in [CL_MIGRATE_MEM_OBJECT_HOST, 0] {
        enqueue!(clEnqueueMigrateMemObjects(queue(), 1, &buffer.raw(), flags));
    }
    affine(&buffer, 2, 0).run(8, &[]);
    assert_eq!(buffer.read(), [2, 2, 40, 60, 2, 2, 2, 2]);
}

unsafe fn buffers_of_any_size_are_aligned_for_every_type() {
    for size in [1, 1000, 1 << 16, LARGE].into_iter().flat_map(|size| [size; 3]) {
        let buffer = new_buffer(0, size);
        let mapped = map(buffer.raw(), CL_MAP_READ, 0, size);
        assert_eq!(mapped as usize % 128, 0);
        enqueue!(clEnqueueUnmapMemObject(queue(), buffer.raw(), mapped));
    }
}

cases![once:
    large_copies_move_exactly_their_bytes,
    fills_repeat_patterns_of_every_size,
    rectangles_keep_their_gaps,
    only_copies_that_share_a_byte_overlap,
    sub_buffers_inherit_flags_and_cannot_widen_them,
    a_map_of_the_hosts_own_memory_is_that_memory,
    writes_through_a_map_reach_kernels,
    buffers_of_any_size_are_aligned_for_every_type,
];
