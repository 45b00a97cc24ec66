//! The order of commands, and what events tell of them.

use super::*;
use std::sync::Arc;

fn complete(event: &Owned) {
    // SAFETY: the handles are live, and the call is given no host memory.
    unsafe { call!(clSetUserEventStatus(event.raw(), CL_COMPLETE)) };
}

unsafe fn a_queue_keeps_its_order_and_each_launch_its_arguments() {
    let buffer = Buffer::<u32>::zeros(300);
    let mut affine = affine(&buffer, 3, 0);
    for term in 0..500u32 {
        affine.set(&[&buffer, &3u32, &term]);
        call!(clEnqueueNDRangeKernel(queue(), affine.raw(), 1, null(), &300, null(), 0, null(), null_mut()));
    }
    assert_eq!(buffer.read(), [(0..500).fold(0u32, |x, term| x.wrapping_mul(3).wrapping_add(term)); 300]);
}

unsafe fn a_long_chain_through_several_queues_runs_in_order() {
    let (buffer, gate) = (Buffer::<u32>::zeros(1), user_event());
    let queues = [new_queue(0), new_queue(OUT_OF_ORDER), new_queue(0)];
    let kernels = [1, 2, 3].map(|term| affine(&buffer, 5, term));
    let first = enqueue!(clEnqueueMarkerWithWaitList(queue()) after gate);
    let last = (0..3000).fold(first, |earlier, i| launch(queues[i % 3].raw(), &kernels[i % 3], 1, Some(&earlier)));
    assert_eq!(status_of(&last), CL_QUEUED);
    complete(&gate);
    wait(&last);
    assert_eq!(buffer.read(), [(0..3000).fold(0u32, |x, i| x.wrapping_mul(5).wrapping_add(i % 3 + 1))]);
}

unsafe fn out_of_order_commands_pass_a_blocked_one_but_no_barrier() {
    let (unordered, gate, buffer) = (new_queue(OUT_OF_ORDER), user_event(), Buffer::<u32>::zeros(1));
    let blocked = launch(unordered.raw(), &affine(&buffer, 10, 2), 1, Some(&gate));
    let marker = enqueue!(clEnqueueMarkerWithWaitList(unordered.raw()));
    wait(&launch(unordered.raw(), &affine(&buffer, 10, 1), 1, None));
    enqueue!(clEnqueueBarrierWithWaitList(unordered.raw()));
    let behind = launch(unordered.raw(), &affine(&buffer, 10, 3), 1, None);
    assert_eq!([&blocked, &marker, &behind].map(status_of), [CL_QUEUED; 3]);
    complete(&gate);
    call!(clFinish(unordered.raw()));
    assert_eq!([&blocked, &marker, &behind].map(status_of), [CL_COMPLETE; 3]);
    assert_eq!(buffer.read(), [123]);
}

unsafe fn commands_run_with_no_waiter_and_no_flush() {
    let (inbox, buffer) = (Inbox::<()>::new(), Buffer::<u32>::zeros(1));
    unsafe extern "C" fn destroyed(_: cl_mem, sender: *mut c_void) {
        // SAFETY: it is the box below, and a destructor runs once.
        unsafe { Box::from_raw(sender.cast::<Sender<()>>()) }.send(()).unwrap();
    }
    // The pauses meet workers that are busy, watching and asleep. A destructor hears of the end without asking.
    for pause in [0, 0, 1, 30] {
        std::thread::sleep(Duration::from_millis(pause));
        let view = sub_buffer(buffer.raw(), 0, 0, 4);
        call!(clSetMemObjectDestructorCallback(
            view.raw(),
            Some(destroyed),
            Box::into_raw(Box::new(inbox.sender())).cast()
        ));
        launch(queue(), &affine(&Handle(view.raw()), 1, 1), 1, None);
        drop(view);
        inbox.next();
    }
    assert_eq!(buffer.read(), [4]);
}

unsafe fn a_failed_event_fails_what_waits_for_it_and_nothing_else() {
    for flags in [0, OUT_OF_ORDER] {
        let (queue, buffer) = (new_queue(flags), Buffer::new(&[1u32]));
        let (failing, forgotten) = (user_event(), user_event());
        let direct =
            enqueue!(clEnqueueFillBuffer(queue.raw(), buffer.raw(), void(&9u32), 4, 0, 4) after forgotten, failing);
        let indirect = launch(queue.raw(), &affine(&buffer, 0, 0), 1, Some(&direct));
        enqueue!(clEnqueueBarrierWithWaitList(queue.raw()));
        let unrelated = launch(queue.raw(), &affine(&buffer, 2, 5), 1, None);
        call!(clSetUserEventStatus(failing.raw(), -7));
        call_fails!(CL_INVALID_OPERATION, clSetUserEventStatus(failing.raw(), CL_COMPLETE));

        const FAILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        call_fails!(FAILED, clWaitForEvents(1, &indirect.raw()));
        let mut host = 0u32;
        let out = void_mut(&mut host);
        call_fails!(
            FAILED,
            clEnqueueReadBuffer(queue.raw(), buffer.raw(), CL_TRUE, 0, 4, out, 1, &direct.raw(), null_mut())
        );
        call!(clFinish(queue.raw()));
        assert_eq!([&failing, &direct, &indirect, &unrelated].map(status_of), [-7, FAILED, FAILED, CL_COMPLETE]);
        assert_eq!((host, buffer.read()), (0, vec![7]));
    }
}

unsafe fn a_failed_barrier_still_orders_what_came_before_it() {
    // The gate holds up an earlier barrier, with several failing ones after it, or a command in the barrier's own list.
    for in_its_list in [false, true] {
        let (queue, buffer, gate, failing) =
            (new_queue(OUT_OF_ORDER), Buffer::new(&[1u32]), user_event(), user_event());
        let failed = if in_its_list {
            let held = enqueue!(clEnqueueMarkerWithWaitList(queue.raw()) after gate);
            enqueue!(clEnqueueBarrierWithWaitList(queue.raw()) after failing, held)
        } else {
            enqueue!(clEnqueueBarrierWithWaitList(queue.raw()) after gate);
            enqueue!(clEnqueueMarkerWithWaitList(queue.raw()) after failing);
            call!(clEnqueueWaitForEvents(queue.raw(), 1, &failing.raw()));
            enqueue!(clEnqueueBarrierWithWaitList(queue.raw()) after failing)
        };
        let before_failure = launch(queue.raw(), &affine(&buffer, 1, 0), 1, None);
        call!(clSetUserEventStatus(failing.raw(), -1));
        call_fails!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &failed.raw()));
        let after_failure = launch(queue.raw(), &affine(&buffer, 1, 1), 1, Some(&before_failure));
        let marker = enqueue!(clEnqueueMarkerWithWaitList(queue.raw()));
        std::thread::sleep(Duration::from_millis(100));
        assert_eq!([&before_failure, &after_failure, &marker].map(status_of), [CL_QUEUED; 3]);
        complete(&gate);
        wait(&marker);
        assert_eq!(buffer.read(), [2]);
    }
}

unsafe fn callbacks_come_in_the_order_of_their_statuses() {
    let (inbox, gate) = (Inbox::new(), user_event());
    let marker = enqueue!(clEnqueueMarkerWithWaitList(queue()) after gate);
    for trigger in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
        let sender = inbox.sender();
        on_status(marker.raw(), trigger, move |event, status| {
            sender.send((status, info!(u32, clGetEventInfo(event, CL_EVENT_COMMAND_TYPE)))).unwrap();
        });
    }
    drop(marker);
    complete(&gate);
    let expected = [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].map(|status| (status, CL_COMMAND_MARKER));
    assert_eq!([(); 3].map(|()| inbox.next()), expected);
}

unsafe fn callbacks_hear_of_failure_even_when_they_come_late() {
    let (inbox, gate) = (Inbox::new(), user_event());
    let listen = |event: &Owned| {
        let sender = inbox.sender();
        on_status(event.raw(), CL_COMPLETE, move |_, status| sender.send(status).unwrap());
    };
    listen(&gate);
    listen(&enqueue!(clEnqueueMarkerWithWaitList(queue()) after gate));
    call!(clSetUserEventStatus(gate.raw(), -7));
    listen(&gate);
    let mut heard = [(); 3].map(|()| inbox.next());
    heard.sort_unstable();
    assert_eq!(heard, [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -7, -7]);
}

unsafe fn a_callback_may_take_a_lock_that_the_waiter_holds() {
    let (inbox, gate, lock) = (Inbox::new(), user_event(), Arc::new(parking_lot::Mutex::new(1)));
    let mut held = lock.lock();
    let (sender, shared) = (inbox.sender(), Arc::clone(&lock));
    let marker = enqueue!(clEnqueueMarkerWithWaitList(queue()) after gate);
    on_status(marker.raw(), CL_COMPLETE, move |_, _| sender.send(*shared.lock()).unwrap());
    complete(&gate);
    call!(clFinish(queue()));
    *held = 2;
    drop(held);
    assert_eq!(inbox.next(), 2);
}

unsafe fn profiling_times_lie_in_order_on_the_hosts_clock() {
    let clock = || {
        let mut time = 0;
        call!(clGetHostTimer(device(), &mut time));
        time
    };
    let (profiled, buffer, before) = (new_queue(CL_QUEUE_PROFILING_ENABLE), Buffer::<u32>::zeros(4096), clock());
    let event = launch(profiled.raw(), &affine(&buffer, 1, 1), 4096, None);
    wait(&event);
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    let times = Vec::from_iter(names.map(|name| info!(u64, clGetEventProfilingInfo(event.raw(), name))));
    assert!([&[before], &times[..], &[clock()]].concat().is_sorted() && times[2] < times[3], "{times:?}");

    let plain = enqueue!(clEnqueueMarkerWithWaitList(queue()));
    wait(&plain);
    let name = CL_PROFILING_COMMAND_END;
    call_fails!(CL_PROFILING_INFO_NOT_AVAILABLE, clGetEventProfilingInfo(plain.raw(), name, 0, null_mut(), null_mut()));
}

cases![once:
    a_queue_keeps_its_order_and_each_launch_its_arguments,
    a_long_chain_through_several_queues_runs_in_order,
    out_of_order_commands_pass_a_blocked_one_but_no_barrier,
    commands_run_with_no_waiter_and_no_flush,
    a_failed_event_fails_what_waits_for_it_and_nothing_else,
    a_failed_barrier_still_orders_what_came_before_it,
    callbacks_come_in_the_order_of_their_statuses,
    callbacks_hear_of_failure_even_when_they_come_late,
    a_callback_may_take_a_lock_that_the_waiter_holds,
    profiling_times_lie_in_order_on_the_hosts_clock,
];
