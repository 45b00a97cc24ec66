//! Bad handles give error codes, and objects live for as long as they are needed.

use super::*;

/// An object type's error code, a call that retains or releases one, and a function that makes one.
struct Kind {
    invalid: cl_int,
    retain: fn(*mut c_void) -> cl_int,
    release: fn(*mut c_void) -> cl_int,
    make: fn() -> *mut c_void,
}

macro_rules! kind {
    ($invalid:expr, $retain:ident, $release:ident, $make:expr) => {
        Kind { invalid: $invalid, retain: |it| raw!($retain(it)), release: |it| raw!($release(it)), make: || $make }
    };
}

fn kinds() -> [Kind; 7] {
    // SAFETY: the cases give these only null and handles that the runtime has made, which the loader can always
    // read.
    unsafe {
        [
            kind!(CL_INVALID_CONTEXT, clRetainContext, clReleaseContext, {
                create!(clCreateContext(null(), 1, &device(), None, null_mut()))
            }),
            kind!(CL_INVALID_COMMAND_QUEUE, clRetainCommandQueue, clReleaseCommandQueue, {
                create!(clCreateCommandQueue(context(), device(), 0))
            }),
            kind!(CL_INVALID_MEM_OBJECT, clRetainMemObject, clReleaseMemObject, {
                create!(clCreateBuffer(context(), 0, 16, null_mut()))
            }),
            kind!(CL_INVALID_SAMPLER, clRetainSampler, clReleaseSampler, {
                create!(clCreateSamplerWithProperties(context(), null()))
            }),
            kind!(CL_INVALID_PROGRAM, clRetainProgram, clReleaseProgram, {
                create!(clCreateProgramWithSource(context(), 1, &mut c"".as_ptr(), null()))
            }),
            kind!(
                CL_INVALID_KERNEL,
                clRetainKernel,
                clReleaseKernel,
                create!(clCloneKernel(kernel("host", "affine").raw()))
            ),
            kind!(CL_INVALID_EVENT, clRetainEvent, clReleaseEvent, create!(clCreateUserEvent(context()))),
        ]
    }
}

unsafe fn null_and_wrong_type_handles_are_refused() {
    let kinds = kinds();
    for (index, kind) in kinds.iter().enumerate() {
        let object = (kind.make)();
        assert_eq!((kind.retain)(null_mut()), kind.invalid);
        assert_eq!((kind.retain)(device()), kind.invalid);
        assert_eq!(raw!(clRetainDevice(object)), CL_INVALID_DEVICE);
        for (_, other) in kinds.iter().enumerate().filter(|(other, _)| *other != index) {
            assert_eq!([(other.retain)(object), (other.release)(object)], [other.invalid; 2]);
        }
        assert_eq!((kind.release)(object), CL_SUCCESS);
    }
}

fn released_handles_stay_invalid_while_others_come_and_go() {
    for kind in kinds() {
        let object = (kind.make)();
        assert_eq!([(kind.retain)(object), (kind.release)(object), (kind.release)(object)], [CL_SUCCESS; 3]);
        for _ in 0..100 {
            let other = (kind.make)();
            assert_eq!([(kind.retain)(object), (kind.release)(object)], [kind.invalid; 2]);
            assert_eq!((kind.release)(other), CL_SUCCESS);
        }
    }
}

/// The loader reads through only a call's first handle. The others may be anything.
unsafe fn stray_pointers_are_never_read() {
    let affine = kernel("host", "affine");
    for stray in [1, 0xDEAD_BEEF_0000, usize::MAX, Buffer::<u8>::zeros(1).raw() as usize + 8].map(|n| n as *mut c_void)
    {
        call_fails!(CL_INVALID_MEM_OBJECT, clSetKernelArg(affine.raw(), 0, 8, void(&stray)));
        call_fails!(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue(), 1, &stray, null_mut()));
        enqueue_fails!(CL_INVALID_KERNEL, clEnqueueTask(queue(), stray));
        create_fails!(CL_INVALID_DEVICE, clCreateCommandQueue(context(), stray, 0));
    }
}

unsafe fn objects_of_another_context_are_refused() {
    let other = new_context();
    let buffer = own!(clCreateBuffer(other.raw(), 0, 4, null_mut()), clReleaseMemObject);
    let event = own!(clCreateUserEvent(other.raw()), clReleaseEvent);
    enqueue_fails!(CL_INVALID_CONTEXT, clEnqueueFillBuffer(queue(), buffer.raw(), void(&0u8), 1, 0, 4));
    call_fails!(CL_INVALID_CONTEXT, clEnqueueMarkerWithWaitList(queue(), 1, &event.raw(), null_mut()));
    call_fails!(CL_INVALID_CONTEXT, clWaitForEvents(2, [user_event().raw(), event.raw()].as_ptr()));
}

unsafe fn a_kernel_keeps_its_program() {
    let mut answer = build("kernel void answer(global int *p) { *p = 42; }").kernel("answer");
    let program = info!(usize, clGetKernelInfo(answer.raw(), CL_KERNEL_PROGRAM)) as cl_program;
    assert_eq!(info!(String, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)), "answer");
    call_fails!(CL_INVALID_PROGRAM, clReleaseProgram(program));
    assert_eq!(answer.map::<i32>(1, &[]), [42]);
    drop(answer);
    call_fails!(CL_INVALID_PROGRAM, clRetainProgram(program));
}

unsafe fn a_pending_command_keeps_all_that_it_uses() {
    let (gate, result) = (user_event(), Buffer::new(&[5u32; 64]));
    let done = {
        let (queue, part) = (new_queue(0), sub_buffer(result.raw(), 0, 128, 128));
        let mut double = build("kernel void twice(global uint *p) { p[get_global_id(0)] *= 2; }").kernel("twice");
        double.set(&[&Handle(part.raw())]);
        launch(queue.raw(), &double, 32, Some(&gate))
    };
    call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
    wait(&done);
    assert_same(result.read(), (0..64).map(|i| if i < 32 { 5 } else { 10 }));
}

unsafe fn a_released_argument_is_an_error_at_the_launch() {
    let affine = affine(&Buffer::<u32>::zeros(1), 1, 1);
    enqueue_fails!(CL_INVALID_MEM_OBJECT, clEnqueueTask(queue(), affine.raw()));
}

unsafe fn destructors_run_last_first_when_the_last_user_is_gone() {
    static ORDER: parking_lot::Mutex<Vec<usize>> = parking_lot::Mutex::new(Vec::new());
    unsafe extern "C" fn note(_: *mut c_void, number: *mut c_void) {
        ORDER.lock().push(number as usize);
    }
    let context = new_context();
    let buffer = own!(clCreateBuffer(context.raw(), 0, 256, null_mut()), clReleaseMemObject);
    let part = sub_buffer(buffer.raw(), 0, 0, 128);
    call!(clSetContextDestructorCallback(context.raw(), Some(note), 4 as _));
    call!(clSetMemObjectDestructorCallback(buffer.raw(), Some(note), 3 as _));
    call!(clSetMemObjectDestructorCallback(buffer.raw(), Some(note), 2 as _));
    call!(clSetMemObjectDestructorCallback(part.raw(), Some(note), std::ptr::without_provenance_mut(1)));
    drop((context, buffer));
    assert_eq!(*ORDER.lock(), []);
    drop(part);
    assert_eq!(*ORDER.lock(), [1, 2, 3, 4]);
}

cases![once:
    null_and_wrong_type_handles_are_refused,
    released_handles_stay_invalid_while_others_come_and_go,
    stray_pointers_are_never_read,
    objects_of_another_context_are_refused,
    a_kernel_keeps_its_program,
    a_pending_command_keeps_all_that_it_uses,
    a_released_argument_is_an_error_at_the_launch,
    destructors_run_last_first_when_the_last_user_is_gone,
];
