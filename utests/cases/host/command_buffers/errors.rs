//! Misuse of command buffers.

use super::*;

cases![once: a_command_buffer_needs_one_queue_and_known_properties, bad_commands_are_not_recorded, bad_enqueues_are_refused];

unsafe fn a_command_buffer_needs_one_queue_and_known_properties() {
    let (queues, flags) = ([queue(); 2], CL_COMMAND_BUFFER_FLAGS_KHR);
    for (count, queues) in [(0, queues.as_ptr()), (2, queues.as_ptr()), (1, null())] {
        create_fails!(CL_INVALID_VALUE, clCreateCommandBufferKHR(count, queues, null()));
    }
    create_fails!(CL_INVALID_COMMAND_QUEUE, clCreateCommandBufferKHR(1, &context(), null()));
    for properties in [[flags, 1 << 5, 0, 0, 0], [flags + 1, 0, 0, 0, 0], [flags, 0, flags, 0, 0]] {
        create_fails!(CL_INVALID_VALUE, clCreateCommandBufferKHR(1, &queue(), properties.as_ptr()));
    }
    let commands = Commands::new(0);
    let released = commands.raw();
    call_fails!(CL_INVALID_VALUE, clGetCommandBufferInfoKHR(released, 0, 0, null_mut(), null_mut()));
    drop(commands);
    call_fails!(CL_INVALID_COMMAND_BUFFER_KHR, clRetainCommandBufferKHR(released));
    call_fails!(CL_INVALID_COMMAND_BUFFER_KHR, clReleaseCommandBufferKHR(released));
    call_fails!(CL_INVALID_COMMAND_BUFFER_KHR, clFinalizeCommandBufferKHR(released));
    call_fails!(CL_INVALID_COMMAND_BUFFER_KHR, clGetCommandBufferInfoKHR(released, 0, 0, null_mut(), null_mut()));
    enqueue_fails!(CL_INVALID_COMMAND_BUFFER_KHR, clEnqueueCommandBufferKHR(0, null_mut(), released));
}

unsafe fn bad_commands_are_not_recorded() {
    let (commands, buffer, other) = (Commands::new(0), Buffer::new(&[1u32; 4]), new_context());
    let (recording, mut points, mut handle) = (commands.raw(), [0; 2], null_mut());
    call!(clCommandBarrierWithWaitListKHR(recording, null_mut(), null(), 0, null(), &mut points[0], null_mut()));
    call!(clCommandBarrierWithWaitListKHR(recording, null_mut(), &0, 1, &{ points[0] }, &mut points[1], null_mut()));
    assert_ne!(points[0], points[1]);
    let (no_queue, no_handle, future, property) = (null_mut(), null_mut(), points[1] + 1, [1, 1, 0]);
    for (status, commands, queue, properties, waits, wait_list, handle) in [
        (CL_INVALID_COMMAND_BUFFER_KHR, queue(), no_queue, null(), 0, null(), no_handle),
        (CL_INVALID_COMMAND_QUEUE, recording, queue(), null(), 0, null(), no_handle),
        (CL_INVALID_VALUE, recording, no_queue, property.as_ptr(), 0, null(), no_handle),
        (CL_INVALID_VALUE, recording, no_queue, null(), 0, null(), &raw mut handle),
        (CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, recording, no_queue, null(), 1, null(), no_handle),
        (CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, recording, no_queue, null(), 0, points.as_ptr(), no_handle),
        (CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, recording, no_queue, null(), 1, &raw const future, no_handle),
    ] {
        call_fails!(
            status,
            clCommandFillBufferKHR(
                commands,
                queue,
                properties,
                buffer.raw(),
                void(&0),
                4,
                0,
                4,
                waits,
                wait_list,
                null_mut(),
                handle
            )
        );
    }
    let (own, foreign) = (buffer.raw(), own!(clCreateBuffer(other.raw(), 0, 16, null_mut()), clReleaseMemObject));
    assert_eq!(try_record!(clCommandCopyBufferKHR(commands, foreign.raw(), own, 0, 0, 4)), CL_INVALID_CONTEXT);
    assert_eq!(try_record!(clCommandCopyBufferKHR(commands, own, own, 0, 2, 4)), CL_MEM_COPY_OVERLAP);
    assert_eq!(try_record!(clCommandFillBufferKHR(commands, own, void(&0), 4, 0, 20)), CL_INVALID_VALUE);
    assert_eq!(try_record!(clCommandSVMMemcpyKHR(commands, null_mut(), void(&0), 4)), CL_INVALID_VALUE);
    let zero = affine(&buffer, 0, 0);
    assert_eq!(commands.try_launch(&zero, (4, 3), &[]), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(commands.try_launch(&zero, 4, &property), Err(CL_INVALID_VALUE));
    assert_eq!(try_record!(clCommandNDRangeKernelKHR(commands, null_mut(), 1, null(), &4, null())), CL_INVALID_KERNEL);

    commands.finalize();
    assert_eq!(commands.try_launch(&zero, 4, &[]), Err(CL_INVALID_OPERATION));
    assert_eq!(try_record!(clCommandFillBufferKHR(commands, own, void(&0), 4, 0, 4)), CL_INVALID_OPERATION);
    call_fails!(CL_INVALID_OPERATION, clFinalizeCommandBufferKHR(recording));
    commands.enqueue();
    assert_eq!(buffer.read(), [1; 4]);
}

unsafe fn bad_enqueues_are_refused() {
    let (commands, other, mut queues) = (Commands::new(0), new_context(), [queue(); 2]);
    let (recording, foreign) =
        (commands.raw(), own!(clCreateCommandQueue(other.raw(), device(), 0), clReleaseCommandQueue));
    enqueue_fails!(CL_INVALID_OPERATION, clEnqueueCommandBufferKHR(0, null_mut(), recording));
    commands.finalize();
    for (count, queues) in [(0, queues.as_mut_ptr()), (2, queues.as_mut_ptr()), (1, null_mut())] {
        enqueue_fails!(CL_INVALID_VALUE, clEnqueueCommandBufferKHR(count, queues, recording));
    }
    enqueue_fails!(CL_INVALID_COMMAND_QUEUE, clEnqueueCommandBufferKHR(1, &mut null_mut(), recording));
    enqueue_fails!(CL_INVALID_CONTEXT, clEnqueueCommandBufferKHR(1, &mut foreign.raw(), recording));
    call_fails!(CL_INVALID_EVENT_WAIT_LIST, clEnqueueCommandBufferKHR(0, null_mut(), recording, 1, null(), null_mut()));
    wait(&commands.enqueue());
}
