//! What a command buffer does when it runs.

use super::*;

cases![once:
    launches_run_in_order_with_the_arguments_that_were_recorded,
    every_kind_of_transfer_is_recorded,
    launches_of_every_size_take_turns,
    kernels_print_in_order_at_each_replay,
    replays_wait_overlap_and_outlive_their_objects,
    a_replayed_kernel_is_tuned,
    a_replayed_kernel_is_profiled_and_cross_checked,
    a_stored_pointer_may_lead_into_a_later_allocation,
];

unsafe fn launches_run_in_order_with_the_arguments_that_were_recorded() {
    let (commands, buffer) = (Commands::new(0), Buffer::<u32>::zeros(70));
    let mut kernel = affine(&buffer, 0, 0);
    // On a GPU, 256 steps are given to it in the enqueue call, and one more by a worker.
    let longer = Commands::new(0);
    for term in 0..256u32 {
        kernel.set(&[&buffer, &3u32, &term]);
        commands.launch(&kernel, 70);
        longer.launch(&kernel, 70);
    }
    longer.launch(&kernel, 0);
    assert_eq!(commands.state(), CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    [&commands, &longer].into_iter().for_each(Commands::finalize);
    assert_eq!((commands.state(), buffer.read()), (CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR, vec![0; 70]));

    kernel.set(&[&Handle(null_mut())]);
    let events = [&commands, &longer, &commands].map(Commands::enqueue);
    let expected = (0..3).flat_map(|_| 0..256).fold(0u32, |x, term| x.wrapping_mul(3).wrapping_add(term));
    assert_eq!(buffer.read(), [expected; 70]);
    assert_eq!(info!(u32, clGetEventInfo(events[0].raw(), CL_EVENT_COMMAND_TYPE)), CL_COMMAND_COMMAND_BUFFER_KHR);
}

unsafe fn every_kind_of_transfer_is_recorded() {
    let (commands, source, target) = (Commands::new(0), Buffer::from_fn(8, |i| i as u32), Buffer::<u32>::zeros(8));
    let images = [(); 2].map(|()| Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_UNSIGNED_INT32), [2, 2, 1], &[0u32; 4]));
    let (from, to, [first, second]) = (source.raw(), target.raw(), images.each_ref().map(Image::raw));
    let [zero, one, whole, second_row, column] =
        [&[0; 3], &[1; 3], &[2, 2, 1], &[0, 1, 0], &[4, 2, 1]].map(|it| it.as_ptr());
    record!(clCommandFillBufferKHR(commands, to, void(&9), 4, 0, 32));
    record!(clCommandCopyBufferToImageKHR(commands, from, first, 16, zero, whole));
    record!(clCommandFillImageKHR(commands, first, void(&[20u32; 4]), second_row, one));
    record!(clCommandBarrierWithWaitListKHR(commands));
    record!(clCommandCopyImageKHR(commands, first, second, zero, zero, whole));
    record!(clCommandCopyImageToBufferKHR(commands, second, to, zero, whole, 16));
    record!(clCommandCopyBufferRectKHR(commands, from, to, second_row, zero, column, 8, 0, 4, 0));
    record!(clCommandCopyBufferKHR(commands, from, to, 4, 8, 4));

    let (svm, mut host) = (raw!(clSVMAlloc(context(), 0, 16, 0)), [0u32; 4]);
    let add = affine(&Handle(null_mut()), 1, 1);
    call!(clSetKernelArgSVMPointer(add.raw(), 0, svm));
    record!(clCommandSVMMemFillKHR(commands, svm, void(&5), 4, 16));
    commands.launch(&add, 4);
    // The second copy reads what the first has brought to the host.
    record!(clCommandSVMMemcpyKHR(commands, void_mut(&mut host), svm, 8));
    record!(clCommandSVMMemcpyKHR(commands, svm, void(&host), 4));
    commands.launch(&add, 2);
    record!(clCommandSVMMemcpyKHR(commands, void_mut(&mut host[2..]), svm, 8));
    commands.finalize();
    for _ in 0..2 {
        wait(&commands.enqueue());
        assert_eq!((target.read(), host), (vec![2, 4, 1, 9, 4, 5, 20, 7], [6, 6, 7, 7]));
    }
    raw!(clSVMFree(context(), svm));
}

/// A short launch with a loop is timed at every sixteenth replay, and otherwise runs as a brief. Launches of over 1,024
/// items never do, unless they have no loop and are sure to be short.
fn launches_of_every_size_take_turns() {
    let source = "kernel void stir(global uint *p, global const uint *trips, local uint *scratch) {
            scratch[get_local_size(0) - 1 - get_local_id(0)] = p[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            uint x = scratch[get_local_size(0) - 1 - get_local_id(0)];
            for (uint i = 0; i < *trips; i++) x = x * 5 + (x >> 7);
            p[get_global_id(0)] = x;
        }";
    const ITEMS: usize = 40_000;
    let (commands, buffer, trips) = (Commands::new(0), Buffer::from_fn(ITEMS, |i| i as u32), Buffer::new(&[1u32]));
    let (mut stir, sizes) = (build(source).kernel("stir"), [8, 1024, 1032, ITEMS, 16]);
    for (items, scratch) in sizes.into_iter().zip([32, 32, 32, 32, 40_000]) {
        stir.set(&[&buffer, &trips, &Local(scratch)]);
        commands.launch(&stir, (items, 8));
        commands.launch(&affine(&buffer, 3, 1), items);
    }
    commands.finalize();
    let mut expected = Vec::from_iter(0..ITEMS as u32);
    for round in 0..20 {
        let count: u32 = if round == 9 { 30 } else { 1 };
        affine(&trips, 0, count).run(1, &[]);
        commands.enqueue();
        let step =
            |x: u32| (0..count).fold(x, |x, _| x.wrapping_mul(5).wrapping_add(x >> 7)).wrapping_mul(3).wrapping_add(1);
        sizes.iter().for_each(|&items| expected[..items].iter_mut().for_each(|x| *x = step(*x)));
    }
    assert_same(buffer.read(), expected);
}

fn kernels_print_in_order_at_each_replay() {
    let (commands, buffer) = (Commands::new(0), Buffer::new(&[1u32, 2]));
    let mut show = build(r#"kernel void run(global uint *p) { printf("%u ", p[get_global_id(0)]); }"#).kernel("run");
    show.set(&[&buffer]);
    for kernel in [&show, &affine(&buffer, 10, 0), &show] {
        commands.launch(kernel, 2);
    }
    commands.finalize();
    assert_eq!(capture(|| (0..2).for_each(|_| wait(&commands.enqueue()))), "1 2 10 20 10 20 100 200 ");
}

unsafe fn replays_wait_overlap_and_outlive_their_objects() {
    let (own, other, gate) = (new_queue(0), new_queue(OUT_OF_ORDER | CL_QUEUE_PROFILING_ENABLE), user_event());
    let properties = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, 0];
    let (commands, counter) = (Commands::on(own.raw(), &properties), Buffer::new(&[0u32]));
    let mut count = kernel("pointers", "count");
    count.set(&[&counter]);
    commands.launch(&count, 100);
    record!(clCommandCopyBufferKHR(commands, counter.raw(), new_buffer(0, 4).raw(), 0, 0, 4));
    commands.finalize();

    let word = |name| info!(usize, clGetCommandBufferInfoKHR(commands.raw(), name));
    assert_eq!(
        [CL_COMMAND_BUFFER_QUEUES_KHR, CL_COMMAND_BUFFER_CONTEXT_KHR].map(word),
        [own.raw(), context()].map(|it| it as usize)
    );
    assert_eq!(
        info!([u64], clGetCommandBufferInfoKHR(commands.raw(), CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR)),
        properties
    );
    call!(clRetainCommandBufferKHR(commands.raw()));
    let number = |name| info!(u32, clGetCommandBufferInfoKHR(commands.raw(), name));
    assert_eq!([CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, CL_COMMAND_BUFFER_NUM_QUEUES_KHR].map(number), [2, 1]);
    call!(clReleaseCommandBufferKHR(commands.raw()));

    drop((own, count));
    wait(&commands.enqueue());
    let gated = [(); 3].map(|()| enqueue!(clEnqueueCommandBufferKHR(1, &mut other.raw(), commands.raw()) after gate));
    drop(commands);
    assert_eq!(counter.read(), [100]);
    call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
    gated.iter().for_each(wait);
    assert_eq!(counter.read(), [400]);
    let time = |name| info!(u64, clGetEventProfilingInfo(gated[0].raw(), name));
    assert!(time(CL_PROFILING_COMMAND_START) < time(CL_PROFILING_COMMAND_END));
}

fn a_replayed_kernel_is_tuned() {
    cpu_only("only the CPU tunes");
    assert_a_trial_ends(|| {
        let (commands, mut churn, buffer) = (Commands::new(0), kernel("host", "churn"), Buffer::<u32>::zeros(512));
        churn.set(&[&buffer, &5000u32]);
        commands.launch(&churn, 512);
        commands.finalize();
        while !has_seen_a_trial() {
            wait(&commands.enqueue());
        }
    });
}

fn a_replayed_kernel_is_profiled_and_cross_checked() {
    cpu_only("only the CPU has briefs");
    let child = || {
        Child::new(|| {
            let (commands, buffer) = (Commands::new(0), Buffer::<u32>::zeros(4));
            commands.launch(&affine(&buffer, 1, 1), 4);
            commands.finalize();
            (0..37).for_each(|_| wait(&commands.enqueue()));
        })
    };
    assert_contains(&child().env("CRULLER_CROSS_CHECK", "1").run().stderr, "37 agreed");
    let summary = child().env("CRULLER_PROFILE", "1").run().stderr;
    assert!(summary.lines().any(|line| line.contains("affine") && line.contains(" 37 ")), "{summary}");
}

unsafe fn a_stored_pointer_may_lead_into_a_later_allocation() {
    cpu_only("only the CPU's code depends on sizes");
    const DISTANCE: usize = 2 << 30;
    if info!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) <= DISTANCE + 256 {
        skip("the machine has too little memory");
    }
    Child::new(|| {
        let (commands, out, table) = (Commands::new(0), Buffer::<i32>::zeros(64), raw!(clSVMAlloc(context(), 0, 8, 0)));
        let mut far = kernel("pointers", "far_in_memory");
        far.set(&[&out, &(DISTANCE / 4)]);
        call!(clSetKernelArgSVMPointer(far.raw(), 2, table));
        call!(clSetKernelExecInfo(far.raw(), CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, void(&CL_FALSE)));
        commands.launch(&far, 64);
        commands.finalize();
        let large = create!(clHostMemAllocINTEL(context(), null(), DISTANCE + 256, 0));
        large.byte_add(DISTANCE).cast::<[i32; 64]>().write([7; 64]);
        table.cast::<*mut c_void>().write(large);
        commands.enqueue();
        assert_eq!(out.read(), [7; 64]);
    })
    .run();
}
