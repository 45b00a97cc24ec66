//! Pipes: their objects, and the functions that kernels use them with.

use std::ptr::{null, null_mut};
use std::thread;

use cruller_utests::client::Owned;
use cruller_utests::*;

const FILE: &str = "pipes";

cases![a_pipe_fills_and_empties_round_after_round, reserved_runs_stay_whole, groups_reserve_together];
cases![once:
    threads_at_both_ends_lose_no_packet,
    misuse_fails_in_the_kernel,
    the_device_says_whether_it_has_pipes,
    a_pipe_is_checked_and_described,
    pipes_and_other_objects_do_not_mix,
];

fn new_pipe(packet_size: u32, capacity: usize) -> Owned {
    cpu_only("only the CPU has pipes");
    // SAFETY: the context is live, and the call is given no host memory.
    unsafe { own!(clCreatePipe(context(), 0, packet_size, capacity as u32, null()), clReleaseMemObject) }
}

/// The ids of the items whose status is 0.
fn successes(statuses: Vec<i32>) -> Vec<i32> {
    (0..).zip(statuses).filter(|&(_, status)| status == 0).map(|(id, _)| id).collect()
}

fn sorted(mut values: Vec<i32>) -> Vec<i32> {
    values.sort_unstable();
    values
}

fn a_pipe_fills_and_empties_round_after_round() {
    let (pipe, other) = (new_pipe(4, 1000), new_pipe(4, 7));
    let (pipe, other) = (Handle(pipe.raw()), Handle(other.raw()));
    let mut inside = Vec::new();
    for (round, (offered, asked)) in (0..).zip([(700, 300), (5000, 999), (10, 5000), (1000, 1000)]) {
        let sent = successes(kernel(FILE, "put").map(offered, &[&pipe, &(10_000 * round)]));
        assert_eq!(sent.len(), offered.min(1000 - inside.len()));
        inside.extend(sent.iter().map(|id| 10_000 * round + id));
        assert_same(kernel(FILE, "sizes").map::<[u32; 4]>(1, &[&pipe, &other]), [[inside.len() as u32, 1000, 0, 7]]);

        let mut taken: Vec<i32> = kernel(FILE, "take").map(asked, &[&pipe]);
        taken.retain(|&value| value >= 0);
        assert_eq!(taken.len(), asked.min(inside.len()));
        let left = Vec::from_iter(inside.iter().copied().filter(|value| !taken.contains(value)));
        assert_eq!(left.len(), inside.len() - taken.len());
        let round_of = |value: &i32| value / 10_000;
        assert!(
            left.iter().all(|value| Some(round_of(value)) >= taken.iter().map(round_of).max()),
            "first in, first out"
        );
        inside = left;
    }
}

fn reserved_runs_stay_whole() {
    const CAPACITY: usize = 1001;
    let pipe = new_pipe(4, CAPACITY);
    // The second round passes the end of the ring, and the third offers more than fits.
    for items in [300, 400, 3000] {
        let sent = successes(kernel(FILE, "put_runs").map(items, &[&Handle(pipe.raw())]));
        let run = |id: i32| Vec::from_iter(4 * id..=4 * id + id % 3);
        let count: usize = sent.iter().map(|&id| run(id).len()).sum();
        assert_eq!(count, CAPACITY.min((0..items as i32).map(|id| run(id).len()).sum()));
        let out = Buffer::<i32>::zeros(count);
        kernel(FILE, "take_all").run(1, &[&out, &Handle(pipe.raw()), &(count as u32)]);
        let mut runs = Vec::from_iter(out.read().chunk_by(|a, b| a / 4 == b / 4).map(Vec::from));
        runs.sort();
        assert_same(runs, sent.into_iter().map(run));
    }
}

fn groups_reserve_together() {
    const ITEMS: usize = 640;
    // Room is left for no further group, and a sub-group may have one item.
    for (group, spare) in [("work_group", 5), ("sub_group", 0)] {
        let pipe = new_pipe(8, ITEMS + spare);
        let sizes: Vec<i32> = kernel(FILE, &format!("put_by_{group}")).map((2 * ITEMS, 32), &[&Handle(pipe.raw())]);
        let sent = Vec::from_iter((0..).zip(sizes).filter(|&(_, size)| size > 0));
        assert_eq!(sent.len(), ITEMS);
        let packets: Vec<[i16; 4]> = kernel(FILE, &format!("take_by_{group}")).map((ITEMS, 32), &[&Handle(pipe.raw())]);
        // The byte after the tag is padding.
        let packets = Vec::from_iter(packets.iter().map(|&[tag, a, b, c]| [tag & 0xff, a, b, c].map(i32::from)));
        let mut runs = Vec::from_iter(packets.chunks(sent[0].1 as usize));
        runs.sort();
        assert_same(runs.concat(), sent.into_iter().map(|(id, size)| [id % size, id, -id, size]));
    }
}

fn threads_at_both_ends_lose_no_packet() {
    const PACKETS: usize = 30_000;
    const ITEMS: usize = 200;
    let pipe = new_pipe(4, 333);
    let address = pipe.raw() as usize;
    // Each thread has a queue of its own, and launches until its share has gone through.
    let pump = |name: &str, mut first: i32| {
        // SAFETY: the handles are live, and the call is given no host memory.
        let queue = unsafe { own!(clCreateCommandQueue(context(), device(), 0), clReleaseCommandQueue) };
        let (mut kernel, out, mut moved) = (kernel(FILE, name), Buffer::<i32>::zeros(ITEMS), Vec::new());
        while moved.len() < PACKETS {
            let arguments: [&dyn Arg; 3] = [&out, &Handle(address as cl_mem), &first];
            kernel.set(&arguments[..if name == "put" { 3 } else { 2 }]);
            let (items, mut results) = (ITEMS.min(PACKETS - moved.len()), [0_i32; ITEMS]);
            // SAFETY: the launch has one dimension, and the read ends before the call does.
            unsafe {
                call!(clEnqueueNDRangeKernel(
                    queue.raw(),
                    kernel.raw(),
                    1,
                    null(),
                    &items,
                    null(),
                    0,
                    null(),
                    null_mut()
                ));
                let (size, place) = (4 * items, results.as_mut_ptr().cast());
                call!(clEnqueueReadBuffer(queue.raw(), out.raw(), CL_TRUE, 0, size, place, 0, null(), null_mut()));
            }
            let outcomes = (first..).zip(&results[..items]).filter(|&(_, &result)| result >= 0);
            let before = moved.len();
            moved.extend(outcomes.map(|(value, &result)| if name == "put" { value } else { result }));
            if moved.len() > before { first += ITEMS as i32 } else { thread::yield_now() }
        }
        moved
    };
    let [a, b, c, d] = thread::scope(|scope| {
        let ends = [("put", 0), ("put", 1 << 30), ("take", 0), ("take", 0)];
        ends.map(|(name, first)| scope.spawn(move || pump(name, first))).map(|thread| thread.join().unwrap())
    });
    assert_same(sorted([c, d].concat()), sorted([a, b].concat()));
}

fn misuse_fails_in_the_kernel() {
    let (pipe, narrow) = (new_pipe(4, 4), new_pipe(4, 4));
    let out = kernel(FILE, "misuse").map::<[i32; 8]>(1, &[&Handle(pipe.raw()), &Handle(narrow.raw())]);
    assert_same(out, [[0, -1, -1, 0, 0, 0, -1, 1]]);
}

unsafe fn the_device_says_whether_it_has_pipes() {
    let limits = [CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, CL_DEVICE_PIPE_MAX_PACKET_SIZE];
    let answer = |name| info!(u32, clGetDeviceInfo(device(), name));
    assert_eq!(answer(CL_DEVICE_PIPE_SUPPORT), u32::from(on_cpu()));
    assert_eq!(limits.map(answer), if on_cpu() { [64, 64, 65_536] } else { [0; 3] });
    let source = "kernel void run(global int *out) {\n#ifdef __opencl_c_pipes\n*out = 1;\n#endif\n}";
    assert_same(build_with(source, "-cl-std=CL3.0").kernel("run").map::<i32>(1, &[]), [i32::from(on_cpu())]);
    if !on_cpu() {
        create_fails!(CL_INVALID_OPERATION, clCreatePipe(context(), 0, 4, 4, null()));
        assert_contains(&build_error("kernel void run(read_only pipe int p) {}", "-cl-std=CL3.0"), "pipe");
    }
}

unsafe fn a_pipe_is_checked_and_described() {
    let pipe = new_pipe(65_536, 3);
    let answer = |name| info!(u32, clGetPipeInfo(pipe.raw(), name));
    assert_eq!([CL_PIPE_PACKET_SIZE, CL_PIPE_MAX_PACKETS].map(answer), [65_536, 3]);
    assert_eq!(info!([isize], clGetPipeInfo(pipe.raw(), CL_PIPE_PROPERTIES)), []);
    assert_eq!(info!(u32, clGetMemObjectInfo(pipe.raw(), CL_MEM_TYPE)), CL_MEM_OBJECT_PIPE);
    assert_eq!(info!(u64, clGetMemObjectInfo(pipe.raw(), CL_MEM_FLAGS)), CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS);
    call_fails!(CL_INVALID_VALUE, clGetPipeInfo(pipe.raw(), CL_MEM_TYPE, 0, null_mut(), null_mut()));

    create_fails!(CL_INVALID_VALUE, clCreatePipe(context(), CL_MEM_READ_ONLY, 4, 4, null()));
    create_fails!(CL_INVALID_VALUE, clCreatePipe(context(), 0, 4, 4, &0));
    for (packet_size, capacity) in [(0, 4), (65_537, 4), (4, 0)] {
        create_fails!(CL_INVALID_PIPE_SIZE, clCreatePipe(context(), 0, packet_size, capacity, null()));
    }
    create_fails!(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreatePipe(context(), 0, 65_536, u32::MAX, null()));

    let source = "kernel void run(pipe float4 in, write_only pipe int out) {}";
    let kernel = build_with(source, "-cl-std=CL3.0 -cl-kernel-arg-info").kernel("run");
    for (index, type_name, access) in
        [(0, "float4", CL_KERNEL_ARG_ACCESS_READ_ONLY), (1, "int", CL_KERNEL_ARG_ACCESS_WRITE_ONLY)]
    {
        assert_eq!(info!(String, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_TYPE_NAME)), type_name);
        assert_eq!(info!(u32, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_ACCESS_QUALIFIER)), access);
        let qualifiers = info!(u64, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_TYPE_QUALIFIER));
        assert_eq!(qualifiers, CL_KERNEL_ARG_TYPE_PIPE.into());
    }
}

unsafe fn pipes_and_other_objects_do_not_mix() {
    let (pipe, buffer, kernel) = (new_pipe(4, 64), Buffer::<i32>::zeros(64), kernel(FILE, "take"));
    for (index, object) in [(0, pipe.raw()), (1, buffer.raw()), (1, null_mut())] {
        call_fails!(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel.raw(), index, 8, (&raw const object).cast()));
    }
    call_fails!(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel.raw(), 1, 8, null()));
    call_fails!(CL_INVALID_MEM_OBJECT, clGetPipeInfo(buffer.raw(), CL_PIPE_PACKET_SIZE, 0, null_mut(), null_mut()));
    call_fails!(
        CL_INVALID_MEM_OBJECT,
        clEnqueueCopyBuffer(queue(), buffer.raw(), pipe.raw(), 0, 0, 4, 0, null(), null_mut())
    );
    let region = cl_buffer_region { origin: 0, size: 4 };
    create_fails!(
        CL_INVALID_MEM_OBJECT,
        clCreateSubBuffer(pipe.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())
    );
}
