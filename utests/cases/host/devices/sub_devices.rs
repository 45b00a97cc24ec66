//! Sub-devices. Each case runs in a child with a set number of compute units, whatever the machine has.

use super::*;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

cases![once:
    each_scheme_divides_the_units,
    affinity_domains_divide_the_units,
    bad_partitions_are_refused,
    a_sub_device_lives_while_it_is_needed,
    programs_and_queues_work_on_parts_and_parents,
    a_parents_build_serves_the_parts_that_have_none,
    commands_run_on_the_sub_devices_own_workers,
    a_launch_takes_all_of_its_sub_devices_units_and_no_more,
];

const EQUALLY: isize = CL_DEVICE_PARTITION_EQUALLY;
const COUNTS: isize = CL_DEVICE_PARTITION_BY_COUNTS;
const DOMAIN: isize = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;

fn with_units(units: usize, case: fn()) {
    cpu_only("only the CPU can be partitioned");
    Child::new(case).env("CRULLER_THREADS", units.to_string()).run();
}

/// `scheme` is given without the 0 that ends it.
fn try_split(parent: cl_device_id, scheme: &[isize]) -> Result<Vec<Owned>, cl_int> {
    let (scheme, mut count) = ([scheme, &[0]].concat(), 0);
    // SAFETY: the list is terminated, there is room for `count` devices, and each is new.
    unsafe {
        client::try_call!(clCreateSubDevices(parent, scheme.as_ptr(), 0, null_mut(), &mut count))
            .map_err(|error| error.status)?;
        let mut parts = vec![null_mut(); count as usize];
        call!(clCreateSubDevices(parent, scheme.as_ptr(), count, parts.as_mut_ptr(), null_mut()));
        Ok(parts.into_iter().map(|part| Owned::new(part, |part| raw!(clReleaseDevice(part)))).collect())
    }
}

fn split(parent: cl_device_id, scheme: &[isize]) -> Vec<Owned> {
    try_split(parent, scheme).unwrap()
}

fn number(device: cl_device_id, name: cl_device_info) -> u32 {
    // SAFETY: the handle is the runtime's, and the query gives room for its answer.
    unsafe { info!(u32, clGetDeviceInfo(device, name)) }
}

fn words(device: cl_device_id, name: cl_device_info) -> Vec<isize> {
    // SAFETY: as above.
    unsafe { info!([isize], clGetDeviceInfo(device, name)) }
}

fn units(parts: &[Owned]) -> Vec<u32> {
    parts.iter().map(|part| number(part.raw(), CL_DEVICE_MAX_COMPUTE_UNITS)).collect()
}

/// In the shared context, which holds only the whole device.
fn queue_on(part: &Owned, flags: cl_command_queue_properties) -> Owned {
    // SAFETY: the handles are live.
    unsafe { own!(clCreateCommandQueue(context(), part.raw(), flags), clReleaseCommandQueue) }
}

fn each_scheme_divides_the_units() {
    with_units(7, || {
        assert_eq!(words(device(), CL_DEVICE_PARTITION_PROPERTIES), [EQUALLY, COUNTS, DOMAIN]);
        assert_eq!(
            (number(device(), CL_DEVICE_PARTITION_MAX_SUB_DEVICES), words(device(), CL_DEVICE_PARENT_DEVICE)),
            (7, vec![0])
        );
        assert_eq!(units(&split(device(), &[EQUALLY, 2])), [2; 3]);
        let parts = split(device(), &[COUNTS, 1, 5, 0]);
        let smaller = split(parts[1].raw(), &[EQUALLY, 2]);
        assert_eq!([units(&parts), units(&smaller)], [[1, 5], [2, 2]]);
        assert_eq!(words(parts[0].raw(), CL_DEVICE_PARTITION_TYPE), [COUNTS, 1, 5, 0, 0]);
        assert_eq!(words(smaller[1].raw(), CL_DEVICE_PARTITION_TYPE), [EQUALLY, 2, 0]);
        assert_eq!(words(smaller[1].raw(), CL_DEVICE_PARENT_DEVICE), [parts[1].raw() as isize]);
        assert_eq!(words(parts[0].raw(), CL_DEVICE_PARTITION_PROPERTIES), [0]);
        let all = parts.iter().chain(&smaller).map(Owned::raw).chain([device()]);
        assert_eq!(BTreeSet::from_iter(all.map(|device| words(device, CL_DEVICE_UUID))).len(), 5);
    });
}

/// The machine's own domains can be any. The runtime's unit tests have one with two nodes.
fn affinity_domains_divide_the_units() {
    with_units(4, || {
        let offered = words(device(), CL_DEVICE_PARTITION_AFFINITY_DOMAIN)[0];
        let [numa, next] =
            [CL_DEVICE_AFFINITY_DOMAIN_NUMA, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE].map(|bit| bit as isize);
        assert_ne!(offered & numa, 0);
        for domain in (0..6).map(|bit| 1 << bit) {
            let parts = try_split(device(), &[DOMAIN, domain]);
            assert_eq!(parts.is_ok(), offered & domain != 0, "domain {domain}");
            let Ok(parts) = parts else { continue };
            assert!(units(&parts).iter().sum::<u32>() == 4 && (parts.len() > 1 || domain == numa));
            let used = words(parts[0].raw(), CL_DEVICE_PARTITION_TYPE)[1];
            assert!(used != next && offered & used != 0 && [next, used].contains(&domain));
            assert_eq!(try_split(parts[0].raw(), &[DOMAIN, used]).err(), Some(CL_DEVICE_PARTITION_FAILED));
        }
    });
}

unsafe fn bad_partitions_are_refused() {
    if !on_cpu() {
        assert_eq!(words(device(), CL_DEVICE_PARTITION_PROPERTIES), [0]);
        return assert_eq!(try_split(device(), &[EQUALLY, 1]).err(), Some(CL_INVALID_VALUE));
    }
    with_units(4, || {
        for (status, scheme) in [
            (CL_INVALID_VALUE, &[][..]),
            (CL_INVALID_VALUE, &[1, 1]),
            (CL_INVALID_VALUE, &[EQUALLY, 0]),
            (CL_INVALID_VALUE, &[COUNTS, 0]),
            (CL_INVALID_VALUE, &[EQUALLY, 1, EQUALLY, 2]),
            (CL_INVALID_VALUE, &[DOMAIN, 3]),
            (CL_DEVICE_PARTITION_FAILED, &[EQUALLY, 4]),
            (CL_INVALID_DEVICE_PARTITION_COUNT, &[EQUALLY, 5]),
            (CL_INVALID_DEVICE_PARTITION_COUNT, &[COUNTS, 2, 3, 0]),
            (CL_INVALID_DEVICE_PARTITION_COUNT, &[COUNTS, 2, -1, 0]),
        ] {
            assert_eq!(try_split(device(), scheme).err(), Some(status), "{scheme:?}");
        }
        let (single, mut room) = (split(device(), &[EQUALLY, 1]), [null_mut(); 3]);
        assert_eq!(try_split(single[0].raw(), &[COUNTS, 1, 0]).err(), Some(CL_DEVICE_PARTITION_FAILED));
        assert_eq!(try_split(context(), &[EQUALLY, 1]).err(), Some(CL_INVALID_DEVICE));
        for scheme in [[EQUALLY, 1, 0].as_ptr(), null()] {
            call_fails!(CL_INVALID_VALUE, clCreateSubDevices(device(), scheme, 3, room.as_mut_ptr(), null_mut()));
        }
    });
}

unsafe fn a_sub_device_lives_while_it_is_needed() {
    with_units(4, || {
        let mut halves = split(device(), &[EQUALLY, 2]);
        let (half, quarter) = (halves[0].raw(), split(halves[0].raw(), &[EQUALLY, 1]).remove(0));
        for (device, count) in [(half, 2), (device(), 1)] {
            call!(clRetainDevice(device));
            assert_eq!(number(device, CL_DEVICE_REFERENCE_COUNT), count);
            call!(clReleaseDevice(device));
        }
        let (queue, buffer) = (queue_on(&quarter, 0), Buffer::new(&[3u32]));
        halves.clear();
        drop(quarter);
        wait(&launch(queue.raw(), &affine(&buffer, 2, 1), 1, None));
        assert_eq!((buffer.read(), number(half, CL_DEVICE_MAX_COMPUTE_UNITS)), (vec![7], 2));
        call_fails!(CL_INVALID_DEVICE, clReleaseDevice(half));
        drop(queue);
        // The worker may hold the queue for a moment after the command has ended.
        while raw!(clGetDeviceInfo(half, CL_DEVICE_TYPE, 0, null_mut(), null_mut())) != CL_INVALID_DEVICE {
            std::thread::yield_now();
        }
    });
}

unsafe fn programs_and_queues_work_on_parts_and_parents() {
    with_units(3, || {
        let parts = split(device(), &[EQUALLY, 1]);
        let [first, second, third] = [0, 1, 2].map(|index| parts[index].raw());
        let context = own!(clCreateContext(null(), 2, [first, second].as_ptr(), None, null_mut()), clReleaseContext);
        for outsider in [device(), third] {
            create_fails!(CL_INVALID_DEVICE, clCreateCommandQueue(context.raw(), outsider, 0));
        }
        let queues =
            [first, second].map(|part| own!(clCreateCommandQueue(context.raw(), part, 0), clReleaseCommandQueue));
        let mut source = c"kernel void run(global int *p) { *p = *p * 10 + DIGIT; }".as_ptr();
        let program = own!(clCreateProgramWithSource(context.raw(), 1, &mut source, null()), clReleaseProgram);
        for (part, options) in [(first, c"-DDIGIT=1"), (second, c"-DDIGIT=2")] {
            call!(clBuildProgram(program.raw(), 1, &part, options.as_ptr(), None, null_mut()));
        }
        let run = own!(clCreateKernel(program.raw(), c"run".as_ptr()), clReleaseKernel);
        let value = create!(clSharedMemAllocINTEL(context.raw(), first, null(), 4, 0)).cast::<i32>();
        value.write(7);
        call!(clSetKernelArgMemPointerINTEL(run.raw(), 0, value.cast()));
        let earlier = enqueue!(clEnqueueTask(queues[1].raw(), run.raw()));
        wait(&enqueue!(clEnqueueTask(queues[0].raw(), run.raw()) after earlier));
        assert_eq!(value.read(), 721);

        let commands = own!(clCreateCommandBufferKHR(1, &queues[0].raw(), null()), clReleaseCommandBufferKHR);
        call!(clFinalizeCommandBufferKHR(commands.raw()));
        enqueue_fails!(CL_INVALID_DEVICE, clEnqueueCommandBufferKHR(1, &mut queues[1].raw(), commands.raw()));

        // A program for the whole device serves its parts, also in a forked child.
        let (queue, buffer) = (queue_on(&parts[2], OUT_OF_ORDER), Buffer::<u32>::zeros(100_000));
        let add = affine(&buffer, 1, 1);
        wait(&launch(queue.raw(), &add, 100_000, None));
        process::in_fork(|| {
            wait(&launch(queue.raw(), &add, 100_000, None));
            assert_eq!(buffer.read(), [2; 100_000]);
        });
        wait(&launch(queue.raw(), &add, 100_000, None));
        assert_eq!(buffer.read(), [2; 100_000]);
    });
}

unsafe fn a_parents_build_serves_the_parts_that_have_none() {
    with_units(2, || {
        let parts = split(device(), &[EQUALLY, 1]);
        let devices = [parts[0].raw(), device(), parts[1].raw()];
        let context = own!(clCreateContext(null(), 3, devices.as_ptr(), None, null_mut()), clReleaseContext);
        let mut source = c"OUTER; kernel void run(global int *p) { *p = VALUE; }".as_ptr();
        let program = own!(clCreateProgramWithSource(context.raw(), 1, &mut source, null()), clReleaseProgram);
        let value = create!(clHostMemAllocINTEL(context.raw(), null(), 4, 0)).cast::<i32>();
        let values_after = |built, options: &std::ffi::CStr| {
            call!(clBuildProgram(program.raw(), 1, &built, options.as_ptr(), None, null_mut()));
            let run = own!(clCreateKernel(program.raw(), c"run".as_ptr()), clReleaseKernel);
            call!(clSetKernelArgMemPointerINTEL(run.raw(), 0, value.cast()));
            devices.map(|device| {
                let status = info!(i32, clGetProgramBuildInfo(program.raw(), device, CL_PROGRAM_BUILD_STATUS));
                assert_eq!(status, CL_BUILD_SUCCESS);
                let queue = own!(clCreateCommandQueue(context.raw(), device, 0), clReleaseCommandQueue);
                wait(&enqueue!(clEnqueueTask(queue.raw(), run.raw())));
                value.read()
            })
        };
        assert_eq!(values_after(device(), c"-DOUTER= -DVALUE=5"), [5; 3]);
        // Each device has its own variables.
        assert_eq!(values_after(device(), c"-cl-std=CL3.0 -D 'OUTER=int count = 6' -DVALUE=++count"), [7; 3]);
        assert_eq!(values_after(devices[2], c"-DOUTER= -DVALUE=1"), [8, 8, 1]);
        assert_eq!(values_after(device(), c"-DOUTER= -DVALUE=2"), [2, 2, 1]);
    });
}

fn commands_run_on_the_sub_devices_own_workers() {
    /// The thread's id, and the CPUs that it may use.
    type Place = (i32, String);
    unsafe extern "C" fn tell(args: *mut c_void) {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        let field = |name| status_field(&status, name).unwrap().to_owned();
        // SAFETY: the arguments hold the address of a sender, which outlives the command.
        let sender = unsafe { *args.cast::<&Sender<Place>>() };
        sender.send((field("Pid").parse().unwrap(), field("Cpus_allowed_list"))).unwrap();
    }
    with_units(2, || {
        let places = split(device(), &[EQUALLY, 1]).into_iter().map(|part| {
            let inbox = Inbox::<Place>::new();
            let queues = [0, 0, OUT_OF_ORDER].map(|flags| queue_on(&part, flags));
            // SAFETY: the arguments have that size, and the handles are live.
            unsafe {
                for queue in queues.iter().cycle().take(30) {
                    enqueue!(clEnqueueNativeKernel(queue.raw(), Some(tell), void(&&inbox.0), 8, 0, null(), null_mut()));
                }
                queues.iter().for_each(|queue| call!(clFinish(queue.raw())));
            }
            let mut places = inbox.drain();
            assert_eq!(places.len(), 30);
            places.dedup();
            assert!(places.len() == 1 && places[0].0 != std::process::id() as i32, "{places:?}");
            places.remove(0)
        });
        let [first, second] = <[Place; 2]>::try_from(Vec::from_iter(places)).unwrap();
        assert_ne!(first.0, second.0);
        assert!(first.1 != second.1 || std::thread::available_parallelism().unwrap().get() == 1, "{first:?}");
    });
}

/// Each group stays until the host lets it go, so those that have come are as many as there are threads.
unsafe fn a_launch_takes_all_of_its_sub_devices_units_and_no_more() {
    with_units(6, || {
        let source = "kernel void stay(global atomic_ulong *come, global atomic_ulong *may_go) {
            atomic_fetch_add(come, 1ul);
            while (!atomic_load(may_go)) {}
        }";
        let stay = build_with(source, "-cl-std=CL3.0").kernel("stay");
        let (parts, flags) = (split(device(), &[COUNTS, 2, 3, 0]), [0, 0].map(AtomicUsize::new));
        (0..2).for_each(|index| call!(clSetKernelArgSVMPointer(stay.raw(), index, void(&flags[index as usize]))));
        let queues = [(); 2].map(|()| queue_on(&parts[1], 0));
        let launches = queues
            .each_ref()
            .map(|queue| enqueue!(clEnqueueNDRangeKernel(queue.raw(), stay.raw(), 1, null(), &65536, &1)));
        std::thread::scope(|scope| {
            scope.spawn(|| wait(&launches[0]));
            while flags[0].load(SeqCst) < 3 {
                std::thread::yield_now();
            }
            std::thread::sleep(Duration::from_millis(30));
            assert_eq!(flags[0].load(SeqCst) + flags[1].swap(1, SeqCst), 3);
        });
        wait(&launches[1]);
        assert_eq!(flags[0].load(SeqCst), 2 * 65536);
    });
}
