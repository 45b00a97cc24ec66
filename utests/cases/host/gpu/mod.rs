//! What only a GPU has: memory of its own, a pipeline, faults that spare the process, and a driver that forks break.
//!
//! The cases that need no more than the API promises run on the CPU too.

mod channels;
mod code;
mod memory;

use super::*;

cases![once:
    a_fault_is_an_error_with_a_message,
    exhausted_memory_is_an_error_and_passes,
    a_forked_child_gets_errors,
    buffers_follow_their_commands_between_cpu_and_gpu,
    a_mapped_part_survives_a_kernel_on_another,
    a_long_pipeline_keeps_its_order_and_its_times,
];

pub fn gpu_only() {
    if on_cpu() {
        skip("this is about a GPU");
    }
    session();
}

unsafe fn a_fault_is_an_error_with_a_message() {
    gpu_only();
    let child = Child::new(|| {
        let mut stray = build("kernel void run(ulong address) { *(global int *)address = 1; }").kernel("run");
        stray.set(&[&16_u64]);
        let event = launch(queue(), &stray, 1, None);
        call_fails!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event.raw()));
        assert_eq!(status_of(&event), CL_OUT_OF_RESOURCES);
        launch(queue(), &stray, 1, None);
        call_fails!(CL_OUT_OF_RESOURCES, clFinish(queue()));
    });
    assert_contains(&child.env("CRULLER_LOG", "error").run().stderr, "a kernel faulted");
}

unsafe fn exhausted_memory_is_an_error_and_passes() {
    gpu_only();
    let child = Child::new(|| {
        let size = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) as usize;
        let total = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_GLOBAL_MEM_SIZE)) as usize;
        let touch = |buffer: &Owned| {
            enqueue!(clEnqueueFillBuffer(queue(), buffer.raw(), void(&7_u32), 4, 0, 4));
            raw!(clFinish(queue()))
        };
        let buffers = Vec::from_iter((0..=total / size).map(|_| new_buffer(0, size)));
        assert!(buffers.iter().map(touch).any(|status| status == CL_MEM_OBJECT_ALLOCATION_FAILURE));
        drop(buffers);
        assert_eq!(touch(&new_buffer(0, size)), CL_SUCCESS);
    });
    assert_contains(&child.env("CRULLER_LOG", "error").run().stderr, "the GPU has no room");
}

unsafe fn a_forked_child_gets_errors() {
    gpu_only();
    let child = Child::new(|| {
        let buffer = Buffer::<u32>::zeros(64);
        let affine = affine(&buffer, 1, 1);
        launch(queue(), &affine, 64, None);
        process::in_fork(|| {
            enqueue_fails!(CL_OUT_OF_RESOURCES, clEnqueueNDRangeKernel(queue(), affine.raw(), 1, null(), &64, null()));
            assert!(session().read::<u32>(&ok(session().buffer(&[0; 4]))).is_err());
        });
        assert_eq!(buffer.read(), [1; 64]);
    });
    assert_contains(&child.env("CRULLER_LOG", "error").run().stderr, "the child cannot use the GPU");
}

/// A context with both devices, a queue for each, and the kernel `p[i] = p[i] * 3 + term`.
pub struct Pair {
    pub context: Owned,
    pub cpu: Owned,
    pub gpu: Owned,
    pub kernel: Owned,
}

impl Pair {
    pub fn new() -> Pair {
        gpu_only();
        let devices = [ok(platform().devices(CL_DEVICE_TYPE_CPU))[0].raw(), device()];
        let source =
            c"kernel void run(global uint *p, uint term) { p[get_global_id(0)] = p[get_global_id(0)] * 3 + term; }";
        // SAFETY: there are two devices and one string, and each handle is live.
        unsafe {
            let context = own!(clCreateContext(null(), 2, devices.as_ptr(), None, null_mut()), clReleaseContext);
            let [cpu, gpu] =
                devices.map(|device| own!(clCreateCommandQueue(context.raw(), device, 0), clReleaseCommandQueue));
            let program =
                own!(clCreateProgramWithSource(context.raw(), 1, &mut source.as_ptr(), null()), clReleaseProgram);
            call!(clBuildProgram(program.raw(), 0, null(), null(), None, null_mut()));
            Pair { context, cpu, gpu, kernel: own!(clCreateKernel(program.raw(), c"run".as_ptr()), clReleaseKernel) }
        }
    }

    /// # Safety
    /// The kernel's first argument must hold `items` elements.
    unsafe fn start(&self, queue: &Owned, items: usize, term: u32) -> Owned {
        // SAFETY: the caller's promise.
        unsafe {
            call!(clSetKernelArg(self.kernel.raw(), 1, 4, void(&term)));
            enqueue!(clEnqueueNDRangeKernel(queue.raw(), self.kernel.raw(), 1, null(), &items, null()))
        }
    }
}

unsafe fn buffers_follow_their_commands_between_cpu_and_gpu() {
    const HALF: usize = 1 << 16;
    let pair = Pair::new();
    let Pair { context, cpu, gpu, kernel } = &pair;
    let start = |queue: &Owned, buffer: &Owned, items: usize, term: u32| {
        call!(clSetKernelArg(kernel.raw(), 0, 8, void(&buffer.raw())));
        pair.start(queue, items, term)
    };

    let mut values = vec![1_u32; 2 * HALF];
    let whole =
        own!(clCreateBuffer(context.raw(), CL_MEM_COPY_HOST_PTR, 8 * HALF, void(&values[..])), clReleaseMemObject);
    let [low, high] = [0, 1].map(|index| sub_buffer(whole.raw(), 0, index * 4 * HALF, 4 * HALF));
    wait(&start(gpu, &whole, 2 * HALF, 1));
    wait(&start(cpu, &whole, 2 * HALF, 2));
    [start(cpu, &low, HALF, 3), start(gpu, &high, HALF, 4)].iter().for_each(wait);
    wait(&start(gpu, &whole, 2 * HALF, 5));
    enqueue!(clEnqueueReadBuffer(cpu.raw(), whole.raw(), CL_TRUE, 0, 8 * HALF, void_mut(&mut values[..])));
    assert_same(values, [140; HALF].into_iter().chain([143; HALF]));
}

unsafe fn a_mapped_part_survives_a_kernel_on_another() {
    let whole = Buffer::<u32>::new(&[1; 128]);
    let [low, high] = [0, 256].map(|origin| sub_buffer(whole.raw(), 0, origin, 256));
    launch(queue(), &affine(&whole, 2, 0), 128, None);
    let mapped = create!(clEnqueueMapBuffer(queue(), low.raw(), CL_TRUE, CL_MAP_WRITE, 4, 8, 0, null(), null_mut()));
    wait(&launch(queue(), &affine(&Handle(high.raw()), 5, 0), 64, None));
    // SAFETY: two elements are mapped.
    unsafe { *mapped.cast::<u32>() += 1 };
    enqueue!(clEnqueueUnmapMemObject(queue(), low.raw(), mapped));
    launch(queue(), &affine(&whole, 1, 100), 128, None);
    assert_same(whole.read(), [102, 103].into_iter().chain([102; 62]).chain([110; 64]));
}

unsafe fn a_long_pipeline_keeps_its_order_and_its_times() {
    const LAUNCHES: u32 = 2000;
    let (queue, buffer, scratch) =
        (new_queue(CL_QUEUE_PROFILING_ENABLE), Buffer::<u32>::zeros(64), Buffer::<u32>::zeros(1));
    let (mut slow, mut step) = (kernel("host", "churn"), affine(&buffer, 3, 0));
    slow.set(&[&scratch, &5_000_000_u32]);
    let mut events = vec![launch(queue.raw(), &slow, 1, None)];
    for term in 0..LAUNCHES {
        step.set(&[&buffer, &3_u32, &term]);
        events.push(launch(queue.raw(), &step, 64, None));
    }
    call!(clFinish(queue.raw()));
    assert_eq!(buffer.read(), [(0..LAUNCHES).fold(0_u32, |x, term| x.wrapping_mul(3).wrapping_add(term)); 64]);
    let ends = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END];
    let times = |event: &Owned| ends.map(|end| info!(u64, clGetEventProfilingInfo(event.raw(), end)));
    assert!(events.iter().flat_map(times).is_sorted());
}
