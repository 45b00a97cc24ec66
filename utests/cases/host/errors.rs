//! A failing call says why, and sizes that cannot work are errors.

use super::*;
use std::ffi::{CStr, c_char};

unsafe fn the_context_callback_hears_the_cause() {
    unsafe extern "C" fn hear(text: *const c_char, _: *const c_void, _: usize, sender: *mut c_void) {
        // SAFETY: the text is a C string, and the sender outlives the context.
        unsafe { (*sender.cast::<Sender<String>>()).send(CStr::from_ptr(text).to_string_lossy().into()).unwrap() };
    }
    let inbox = Inbox::<String>::new();
    let context = own!(clCreateContext(null(), 1, &device(), Some(hear), void(&inbox.0)), clReleaseContext);
    let queue = own!(clCreateCommandQueue(context.raw(), device(), 0), clReleaseCommandQueue);
    let buffer = own!(clCreateBuffer(context.raw(), 0, 100, null_mut()), clReleaseMemObject);
    assert_eq!(inbox.drain(), [""; 0]);

    enqueue_fails!(
        CL_INVALID_VALUE,
        clEnqueueReadBuffer(queue.raw(), buffer.raw(), CL_TRUE, 96, 8, void_mut(&mut 0u64))
    );
    let expected = "clEnqueueReadBuffer: 8 bytes at offset 96 do not fit in a buffer of 100 (CL_INVALID_VALUE)";
    assert_eq!(inbox.drain(), [expected]);
}

fn the_log_goes_to_standard_error_only_when_asked_for() {
    fn fail() {
        // SAFETY: the handles are live, and the call is given no host memory.
        unsafe { create_fails!(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context(), 0, 0, null_mut())) };
    }
    assert_contains(
        &Child::new(fail).env("CRULLER_LOG", "error").run().stderr,
        "cruller: clCreateBuffer: size 0 is not",
    );
    assert_eq!(Child::new(fail).env("CRULLER_LOG", "").run().stderr, "");
}

fn a_build_with_no_room_for_the_compiler_is_out_of_host_memory() {
    cpu_only("a GPU's driver maps memory as it likes");
    Child::new(|| {
        let program = ok(session().program_from_source(b"kernel void run() {}"));
        set_limit(libc::RLIMIT_AS, (memory_kib("VmSize") << 10) + (100 << 20));
        assert_eq!(program.build("").map_err(|error| error.status), Err(CL_OUT_OF_HOST_MEMORY));
        assert_contains(&ok(program.log()), "error: no memory for the compiler's stack");
    })
    .env("CRULLER_CACHE", "off")
    .run();
}

unsafe fn sizes_that_overflow_are_refused() {
    const HUGE: usize = usize::MAX - 3;
    let (buffer, mut host) = (Buffer::<u8>::zeros(256), [0u8; 256]);
    let (queue, memory, host) = (queue(), buffer.raw(), void_mut(&mut host));
    create_fails!(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context(), 0, HUGE, null_mut()));
    let region = cl_buffer_region { origin: 128, size: HUGE };
    create_fails!(CL_INVALID_VALUE, clCreateSubBuffer(memory, 0, CL_BUFFER_CREATE_TYPE_REGION, void(&region)));
    for (offset, size) in [(HUGE, 8), (8, HUGE)] {
        enqueue_fails!(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, size, host));
        enqueue_fails!(CL_INVALID_VALUE, clEnqueueCopyBuffer(queue, memory, memory, 0, offset, size));
        enqueue_fails!(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, memory, host, 4, offset, size));
        create_fails!(
            CL_INVALID_VALUE,
            clEnqueueMapBuffer(queue, memory, CL_TRUE, 1, offset, size, 0, null(), null_mut())
        );
    }
    let zero = [0; 3];
    for (origin, region, pitch) in
        [([0, 1 << 62, 0], [4, 1, 1], 4), (zero, [1 << 32, 1 << 32, 1], 0), (zero, [1, 3, 1], 1 << 63)]
    {
        let (origin, zero, region) = (origin.as_ptr(), zero.as_ptr(), region.as_ptr());
        enqueue_fails!(
            CL_INVALID_VALUE,
            clEnqueueReadBufferRect(queue, memory, 1, origin, zero, region, pitch, 0, 0, 0, host)
        );
        enqueue_fails!(
            CL_INVALID_VALUE,
            clEnqueueReadBufferRect(queue, memory, 1, zero, origin, region, 0, 0, pitch, 0, host)
        );
    }
    let affine = affine(&buffer, 1, 1);
    let (kernel, sizes) = (affine.raw(), [1 << 32; 2]);
    enqueue_fails!(
        CL_INVALID_GLOBAL_WORK_SIZE,
        clEnqueueNDRangeKernel(queue, kernel, 2, null(), sizes.as_ptr(), null())
    );
    enqueue_fails!(CL_INVALID_GLOBAL_OFFSET, clEnqueueNDRangeKernel(queue, kernel, 1, &HUGE, &8, null()));
    assert!(raw!(clSVMAlloc(context(), 0, HUGE, 0)).is_null());
}

unsafe fn buffers_past_the_size_of_memory_are_refused() {
    cpu_only("a GPU's memory is taken at first use");
    let largest = info!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    // Two of these fit, and they are never touched.
    let size = largest / 8 * 7;
    let buffers = [new_buffer(0, size), new_buffer(0, size)];
    create_fails!(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(context(), 0, size, null_mut()));
    drop(buffers);
    new_buffer(0, size);
}

unsafe fn a_limit_on_address_space_gives_an_error() {
    Child::new(|| {
        let buffer = Buffer::new(&[3u32; 4]);
        let mut affine = affine(&buffer, 2, 1);
        affine.run(4, &[]);
        set_limit(libc::RLIMIT_AS, (memory_kib("VmSize") << 10) + (300 << 20));
        create_fails!(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(context(), 0, 512 << 20, null_mut()));
        affine.run(4, &[]);
        assert_eq!(buffer.read(), [15; 4]);
    })
    .run();
}

unsafe fn property_lists_are_checked_and_kept() {
    let twice = |name: u32, value: u32| [name, value, name, value, 0].map(u64::from);
    let (for_queue, for_sampler) = (twice(CL_QUEUE_PROPERTIES, 0), twice(CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR));
    let for_context = twice(CL_CONTEXT_INTEROP_USER_SYNC as u32, CL_TRUE).map(|word| word as isize);
    create_fails!(CL_INVALID_PROPERTY, clCreateContext(for_context.as_ptr(), 1, &device(), None, null_mut()));
    create_fails!(CL_INVALID_VALUE, clCreateCommandQueueWithProperties(context(), device(), for_queue.as_ptr()));
    create_fails!(CL_INVALID_VALUE, clCreateSamplerWithProperties(context(), for_sampler.as_ptr()));
    create_fails!(CL_INVALID_VALUE, clCreateSamplerWithProperties(context(), for_queue[2..].as_ptr()));

    let sampler = own!(clCreateSamplerWithProperties(context(), for_sampler[2..].as_ptr()), clReleaseSampler);
    assert_eq!(info!(u32, clGetSamplerInfo(sampler.raw(), CL_SAMPLER_FILTER_MODE)), CL_FILTER_LINEAR);
    assert_eq!(info!([u64], clGetSamplerInfo(sampler.raw(), CL_SAMPLER_PROPERTIES)), for_sampler[2..]);
}

unsafe fn absent_features_say_so() {
    create_fails!(CL_INVALID_OPERATION, clCreateFromGLBuffer(context(), 0, 1));
    call_fails!(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue(context(), device(), queue()));
    let on_device = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_ON_DEVICE | OUT_OF_ORDER, 0];
    create_fails!(
        CL_INVALID_QUEUE_PROPERTIES,
        clCreateCommandQueueWithProperties(context(), device(), on_device.as_ptr())
    );
}

cases![once:
    the_context_callback_hears_the_cause,
    the_log_goes_to_standard_error_only_when_asked_for,
    a_build_with_no_room_for_the_compiler_is_out_of_host_memory,
    sizes_that_overflow_are_refused,
    buffers_past_the_size_of_memory_are_refused,
    a_limit_on_address_space_gives_an_error,
    property_lists_are_checked_and_kept,
    absent_features_say_so,
];
