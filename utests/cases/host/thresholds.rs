//! Both sides of each size at which the runtime changes how it launches, transfers or prints.

use super::buffers::noise;
use super::*;

fn around(threshold: usize) -> [usize; 3] {
    [threshold - 1, threshold, threshold + 1]
}

/// Run in the enqueue call; a small GPU upload, and a skewed start; a worker woken; two threads; three; huge pages.
unsafe fn transfer_sizes() {
    let source =
        "kernel void run(global uchar *out, global uchar *in) { size_t i = get_global_id(0); out[i] = in[i]; }";
    let mut copy = build(source).kernel("run");
    for size in [4 << 10, 64 << 10, 256 << 10, 1 << 20, 3 << 19, 2 << 20].into_iter().flat_map(around) {
        let (data, source, target) = (noise(size), new_buffer(0, size), Buffer::<u8>::zeros(size + 2));
        enqueue!(clEnqueueWriteBuffer(queue(), source.raw(), CL_FALSE, 0, size, void(&data[..])));
        enqueue!(clEnqueueCopyBuffer(queue(), source.raw(), target.raw(), 0, 1, size));
        assert!(target.read() == [&[0], &data[..], &[0]].concat(), "a copy of {size}");

        let (filled, length) = (Buffer::<u8>::zeros(size + 4), size.next_multiple_of(2) - 2 * (size % 4 / 3));
        enqueue!(clEnqueueFillBuffer(queue(), filled.raw(), void(&[1u8, 2]), 2, 2, length));
        let expected = [vec![0; 2], [1, 2].repeat(length / 2), vec![0; size + 2 - length]].concat();
        assert!(filled.read() == expected, "a fill of {length}");

        assert!(copy.map::<u8>(size, &[&Buffer::new(&data)]) == data, "a buffer of {size}");
    }
}

/// The estimate passes the times for running at once, in one piece and with no thread woken, as the sizes double.
fn launch_sizes() {
    let mut churn = kernel("host", "churn");
    for items in (0..19).flat_map(|power| around(1 << power)).filter(|&items| items > 0) {
        let buffer = Buffer::from_fn(items + 1, |index| index as u32);
        let counting = affine(&buffer, 1, 1);
        // The second launch knows how long the first took.
        for _ in 0..2 {
            launch(queue(), &counting, items, None);
            assert_same(churn.map::<u32>(items, &[&0]), 0..items as u32);
        }
        assert_same(buffer.read(), (2..items as u32 + 2).chain([items as u32]));
    }
}

/// Arguments and buffers are held inline up to 256 bytes and 8 objects. A GPU's parameters are up to 512 bytes, with
/// its dispatch, and move to memory at 4 KiB.
fn argument_sizes() {
    for words in [256, 512 - 176, 4096 - 176].into_iter().flat_map(|bytes| around(bytes / 8 - 1)) {
        let parameters = String::from_iter((0..words).map(|n| format!(", long a{n}")));
        let sum = String::from_iter((0..words).map(|n| format!("s = s * 3 + a{n};")));
        let source = format!("kernel void run(global ulong *out{parameters}) {{ ulong s = 0; {sum} *out = s; }}");
        let values = Vec::from_iter(1..=words as u64);
        let arguments = Vec::from_iter(values.iter().map(|value| value as &dyn Arg));
        let expected = values.iter().fold(0u64, |sum, value| sum.wrapping_mul(3).wrapping_add(*value));
        assert_eq!(build(source).kernel("run").map::<u64>(1, &arguments), [expected], "{words} words");
    }
    for count in around(7) {
        let parameters = String::from_iter((0..count).map(|n| format!(", global int *p{n}")));
        let sum = String::from_iter((0..count).map(|n| format!(" + *p{n}")));
        let buffers = Vec::from_iter((0..count).map(|n| Buffer::new(&[1 << n])));
        let arguments = Vec::from_iter(buffers.iter().map(|buffer| buffer as &dyn Arg));
        let program = build(format!("kernel void run(global int *out{parameters}) {{ *out = 0{sum}; }}"));
        assert_eq!(program.kernel("run").map::<i32>(1, &arguments), [(1 << count) - 1]);
    }
}

/// A thread keeps up to 4 MiB of scratch memory for itself, and up to 32 MiB are shared. Each size is used twice.
fn workspace_sizes() {
    cpu_only("a GPU has less private memory");
    let source = "kernel void run(global int *out, int last) {
        int id = get_local_id(0), own[1 << 16];
        own[id] = 1; own[last] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = own[last - out[id]] + own[id]; }";
    let mut large = build(source).kernel("run");
    for items in [8, 32, 112, 144, 144, 112, 32, 8] {
        assert_same(large.map::<i32>((items, items), &[&0xFFFF]), 1..=items as i32);
    }
}

/// A kernel's stack grows with its code, in steps of 1 MiB. Here thousands of values are live at once, in every lane.
fn stack_sizes() {
    for count in [8, 3000] {
        let loads = String::from_iter((0..count).map(|n| format!("ulong v{n} = in[id + {n}];")));
        let sum = String::from_iter((0..count).rev().map(|n| format!("s = s * 3 + v{n};")));
        let source = format!(
            "kernel void run(global ulong *out, volatile global ulong *in) {{
                int id = get_global_id(0); ulong s = 0; {loads} {sum} out[id] = s; }}"
        );
        let input = Buffer::from_fn(count + 64, |index| index as u64);
        let expected = |id| (id..id + count as u64).rev().fold(0u64, |sum, v| sum.wrapping_mul(3).wrapping_add(v));
        assert_same(build(source).kernel("run").map::<u64>(64, &[&input]), (0..64).map(expected));
    }
}

/// A GPU's kernel must ask for more than 48 KiB.
fn local_memory_sizes() {
    let source = "kernel void run(global int *out, local char *bytes, int last) {
        bytes[last] = 7; barrier(CLK_LOCAL_MEM_FENCE); *out = bytes[last - *out]; }";
    for size in around(48 << 10) {
        assert_eq!(build(source).kernel("run").map::<i32>(1, &[&Local(size), &(size as i32 - 1)]), [7]);
    }
}

/// A GPU's kernel gets general variants after six.
fn group_size_variants() {
    let mut sizes = build("kernel void run(global int *p) { p[get_global_id(0)] = get_local_size(0); }").kernel("run");
    for size in (1..=9).chain(1..=9) {
        assert_eq!(sizes.map::<i32>((2 * size, size), &[]), vec![size as i32; 2 * size]);
    }
}

/// A GPU's pipeline is fed up to 16 commands by the caller and holds 256. A stream keeps room for 2,048.
unsafe fn queue_lengths() {
    for length in [16, 128, 256, 2048].into_iter().flat_map(around) {
        for is_held in [false, true] {
            let (buffer, gate) = (Buffer::<u32>::zeros(1), user_event());
            let steps = [1, 2].map(|term| affine(&buffer, 3, term));
            (0..length).for_each(|n| drop(launch(queue(), &steps[n % 2], 1, (is_held && n == 0).then_some(&gate))));
            call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
            let expected = (0..length as u32).fold(0u32, |x, n| x.wrapping_mul(3).wrapping_add(n % 2 + 1));
            assert_eq!(buffer.read(), [expected], "{length} commands");
        }
    }
}

/// A waiter follows a chain of events through four other queues, and leaves the rest to the workers.
unsafe fn chain_depths() {
    for depth in 2..8 {
        let (buffer, gate) = (Buffer::<u32>::zeros(1), user_event());
        let first = enqueue!(clEnqueueMarkerWithWaitList(queue()) after gate);
        let step = |earlier, term| launch(new_queue(0).raw(), &affine(&buffer, 10, term), 1, Some(&earlier));
        let last = (1..=depth).fold(first, step);
        call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
        wait(&last);
        assert_eq!(buffer.read(), [(1..=depth).fold(0, |x, term| 10 * x + term)]);
    }
}

/// A line takes 8 bytes of text and 16 of records. A batch is 64 KiB, and buffers of 256 KiB leave the heap.
fn printf_sizes() {
    let source = r#"kernel void run(int count) { for (int i = 0; i < count; i++) printf("%07d\n", i); }"#;
    let mut lines = build(source).kernel("run");
    for count in [1 << 4, 1 << 12, 1 << 13, 1 << 14, 1 << 15].into_iter().flat_map(around) {
        let text = capture(|| lines.run(1, &[&(count as i32)]));
        assert_same(text.lines(), (0..count).map(|n| format!("{n:07}")));
    }
}

cases![once:
    transfer_sizes,
    launch_sizes,
    argument_sizes,
    workspace_sizes,
    stack_sizes,
    local_memory_sizes,
    group_size_variants,
    queue_lengths,
    chain_depths,
    printf_sizes,
];
